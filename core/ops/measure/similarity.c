#include "core/engine/share.h"
#include "core/engine/validity.h"
#include "core/io/text/text.h"
#include "core/ops/common/planes.h"
#include "core/ops/measure/truth.h"
#include "kernels/measure/kernels.h"

#define LARGEST_MATRIX 32768
/* With labels, more vectors than this give their histograms by default. */
#define LARGEST_USUAL_MATRIX 4096

enum {
    OUTPUT_AUTO,
    OUTPUT_MATRIX,
    OUTPUT_HISTOGRAMS
};

#define PARAMS(P)                                                                                  \
    P(CHOICE, is_dice, "metric", .label = N_("Metric"), .initial = "cosine",                       \
      .choices = SL_CHOICES("cosine", "dice"),                                                     \
      .help = N_("dice takes each value as a bit: 0 or not"))                                      \
    P(TEXT, labels, "labels", .label = N_("Labels"), .initial = "", .role = sl_role_numbers,       \
      .help = N_("A number for each vector, in a text file or an array"))                          \
    P(CHOICE, output, "output", .label = N_("Output"), .initial = "auto",                          \
      .choices = SL_CHOICES("auto", "matrix", "histograms"), .is_advanced = true,                  \
      .help = N_("histograms need labels, and no room for the matrix; auto takes them for more "   \
                 "than 4096 labelled vectors"))
SL_DECLARE_PARAMS(PARAMS);

static const SlColumn columns[] = {
    {"threshold", .type = SL_CELL_REAL},
    {"fpr", .plot = SL_PLOT_X},
    {"tpr", .plot = SL_PLOT_Y},
    {"same", .type = SL_CELL_INTEGER},
    {"different", .type = SL_CELL_INTEGER},
};

typedef struct {
    int count;
    bool gives_matrix;
    const GArray *label_list; /* either may be NULL */
    const SlNode *label_image;
} Setup;

static bool open_labels(SlNode *node, Setup *setup, GError **error)
{
    const char *path = ((const Params *)node->params)->labels;
    int64_t count = 0;
    if (sl_role_numbers(path) == SL_TEXT_FILE) {
        const char *text = sl_node_read_text(node, "labels", path, error);
        GArray *list = text ? sl_number_list_parse(text, path, error) : NULL;
        if (!list)
            return false;
        setup->label_list = sl_node_keep(node, list, (GDestroyNotify)g_array_unref);
        count = list->len;
    } else {
        setup->label_image = sl_node_open_image(node, "labels", path, error);
        if (!setup->label_image)
            return false;
        SlShape shape = setup->label_image->info.shape;
        count = sl_box_samples(sl_box_whole(shape, 0), shape);
    }
    return count == setup->count ||
           sl_fail(error, SL_ERROR_DATA, _("labels: %s has %lld for %d vectors"), path,
                   (long long)count, setup->count);
}

static bool prepare(SlNode *node, GError **error)
{
    node->input = sl_fill_invalid(node->input, 0); /* which adds nothing to any product */
    const Params *params = node->params;
    SlShape shape = node->info.shape;
    if (shape.z == 1 && shape.c > 1)
        return sl_fail(error, SL_ERROR_DATA,
                       _("a plane's rows are compared in one channel; put gray or channel first"));
    Setup *setup = sl_node_allocate(node, 1, sizeof *setup);
    node->prepared = setup;
    setup->count = (int)MIN(shape.z > 1 ? shape.z : shape.y, INT32_MAX);
    if (*params->labels && !open_labels(node, setup, error))
        return false;
    setup->gives_matrix = params->output == OUTPUT_AUTO
                              ? !*params->labels || setup->count <= LARGEST_USUAL_MATRIX
                              : params->output == OUTPUT_MATRIX;
    if (!setup->gives_matrix && !*params->labels)
        return sl_fail(error, SL_ERROR_DATA, _("output: histograms need labels"));
    if (setup->gives_matrix && setup->count > LARGEST_MATRIX)
        return sl_fail(error, SL_ERROR_DATA,
                       _("%d vectors are too many for a matrix; with labels they give histograms"),
                       setup->count);
    sl_node_set_grid(node, setup->gives_matrix ? setup->count : SL_PAIR_BINS,
                     setup->gives_matrix ? setup->count : 2);
    sl_node_set_channels(node, 1);
    node->info.shape.z = 1;
    return true;
}

static SlRegion region(const SlNode *node, SlBox wanted)
{
    SlBox output = sl_box_whole(node->info.shape, wanted.t);
    return (SlRegion){sl_box_whole(node->input->info.shape, wanted.t), output, output};
}

static SlStatus upload_labels(SlRun *run, SlBuffer *buffer)
{
    const Setup *setup = run->prepared;
    SL_BLOCK image = {0};
    if (setup->label_image)
        SL_TRY(sl_run_fetch_to_host(run, setup->label_image,
                                    sl_box_whole(setup->label_image->info.shape, 0), &image));
    g_autofree int *labels = NULL;
    SL_TRY(SL_ALLOCATE(labels, setup->count));
    for (int i = 0; i < setup->count; i++) {
        double label = setup->label_image ? ((const float *)image.data)[i]
                                          : g_array_index(setup->label_list, double, i);
        if (label != floor(label) || fabs(label) > (setup->label_image ? 1 << 24 : INT32_MAX))
            return sl_run_fail(run, _("labels: number %d is missing, too large or not whole"),
                               i + 1);
        labels[i] = (int)label;
    }
    return sl_buffer_upload(buffer, run->device, labels, setup->count, sizeof *labels);
}

static SlStatus record_roc(SlRun *run, const uint64_t *different, const uint64_t *same)
{
    double positives = 0, negatives = 0;
    for (int bin = 0; bin < SL_PAIR_BINS; bin++) {
        positives += (double)same[bin];
        negatives += (double)different[bin];
    }
    if (positives == 0 || negatives == 0)
        return sl_run_fail(run, _("labels: some must be equal, and some different"));
    sl_run_begin_table(run, columns, G_N_ELEMENTS(columns));
    double true_count = 0, false_count = 0, area = 0, rates[SL_ROC_RATES] = {0};
    for (int bin = SL_PAIR_BINS; bin >= 0; bin--) {
        double hits = bin < SL_PAIR_BINS ? (double)same[bin] : 0,
               misses = bin < SL_PAIR_BINS ? (double)different[bin] : 0;
        area += misses * (true_count + hits / 2);
        true_count += hits;
        false_count += misses;
        SL_TRY(sl_run_add_row(run, 0,
                              (double[]){(bin - 1000) / 1000.0, false_count / negatives,
                                         true_count / positives, hits, misses},
                              5));
        double scaled = 10 * false_count;
        for (int i = 0; i < SL_ROC_RATES && scaled <= negatives; i++) {
            rates[i] = true_count / positives;
            scaled *= 10;
        }
    }
    sl_findings_add_value(run->findings, "auc", area / positives / negatives, SL_MERGE_SAME);
    for (int i = 0; i < SL_ROC_RATES; i++)
        sl_findings_add_value(run->findings, sl_roc_rate_name(i), rates[i], SL_MERGE_SAME);
    return SL_OK;
}

typedef struct {
    SlCompareVectors job;                     /* on the run's device */
    const void *vectors, *labels;             /* the same on the host */
    uint64_t (*histograms)[2 * SL_PAIR_BINS]; /* of each worker */
} Shared;

static SlStatus compare_share(SlDevice *device, int worker, void *data)
{
    const Shared *shared = data;
    SlCompareVectors job = shared->job;
    job.share = worker;
    job.histograms = shared->histograms[worker];
    SL_SCRATCH vectors = {0};
    SL_SCRATCH labels = {0};
    if (worker > 0 && device->is_cuda) {
        SL_TRY(sl_buffer_upload(&vectors, device, shared->vectors, job.count * job.length,
                                sizeof(float)));
        SL_TRY(sl_buffer_upload(&labels, device, shared->labels, job.count, sizeof(int)));
        job.source = vectors.data;
        job.labels = labels.data;
    }
    return sl_kernel_compare_vectors(device, &job);
}

static SlStatus compare_on_all(SlRun *run, SlCompareVectors job)
{
    job.shares = sl_run_count_workers(run);
    g_autofree void *histograms = g_new(uint64_t, job.shares * 2 * SL_PAIR_BINS);
    Shared shared = {job, job.source, job.labels, histograms};
    SL_SCRATCH vectors = {0};
    SL_SCRATCH labels = {0};
    SL_TRY(sl_run_bring_to_host(run, &shared.vectors, job.count * job.length, &vectors));
    SL_TRY(sl_run_bring_to_host(run, &shared.labels, job.count, &labels));
    SL_TRY(sl_run_share(run, compare_share, &shared));
    for (int worker = 0; worker < job.shares; worker++)
        for (int bin = 0; bin < 2 * SL_PAIR_BINS; bin++)
            job.histograms[bin] += shared.histograms[worker][bin];
    return SL_OK;
}

static SlStatus run_similarity(SlRun *run)
{
    const Params *params = run->params;
    const Setup *setup = run->prepared;
    int64_t samples = sl_box_samples(run->region.input, run->node->input->info.shape);
    if (!run->device->is_cuda && !sl_cpu_has_blas())
        return sl_run_fail(run, _("OpenBLAS (libopenblas.so.0) cannot be loaded; install it"));
    SlRange range;
    SL_TRY(sl_run_find_range(run, run->input, samples, &range));
    if (range.not_finite > 0)
        return sl_run_fail(run, _("the vectors have values that are not finite"));
    SL_SCRATCH labels = {0};
    if (*params->labels)
        SL_TRY(upload_labels(run, &labels));
    uint64_t histograms[2 * SL_PAIR_BINS] = {0};
    SlCompareVectors job = {.source = run->input,
                            .count = setup->count,
                            .length = samples / setup->count,
                            .is_dice = params->is_dice,
                            .matrix = setup->gives_matrix ? run->output : NULL,
                            .labels = labels.data,
                            .histograms = histograms};
    /* A matrix would take longer to gather than to compute. */
    bool is_shared = !job.matrix && sl_run_count_workers(run) > 1;
    SL_TRY(is_shared ? compare_on_all(run, job) : SL_KERNEL(run, compare_vectors, &job));
    if (job.labels)
        SL_TRY(record_roc(run, histograms, histograms + SL_PAIR_BINS));
    if (setup->gives_matrix)
        return SL_OK;
    float rows[2 * SL_PAIR_BINS];
    for (int i = 0; i < 2 * SL_PAIR_BINS; i++)
        rows[i] = (float)histograms[i];
    return sl_device_copy(run->device, run->output, rows, sizeof rows);
}

const SlOp sl_op_similarity = {
    .id = "similarity",
    .version = 1,
    .family = SL_FAMILY_MEASURE,
    .title = N_("Similarity"),
    .summary = N_("Compares all slices of a stack, or all rows of a plane, in pairs"),
    .keywords = SL_KEYWORDS({N_("similarity matrix, pairwise comparison"), NULL},
                            {N_("cosine similarity"), "metric=cosine"}),
    .help = N_("The result is the matrix of all pairs. An empty vector has a cosine of 0 with any, "
               "and two have a Dice of 1. All vectors must fit in memory twice.\n\n"
               "With labels, each pair of different vectors is counted in bins of 0.001. The table "
               "threshold,fpr,tpr,same,different gives the ROC of telling equal labels from "
               "unequal ones, and both histograms. The values are auc and tpr_1e-1 to tpr_1e-6, as "
               "in roc but to that resolution. As an image, the histograms are two rows: different "
               "labels, then equal ones."),
    SL_OP_PARAMS,
    .inputs = {{"labels", sl_input_whole}},
    .nan_rule = SL_NAN_REFUSED,
    .tolerance = {.error = 5e-6},
    .prepare = prepare,
    .region = region,
    .run = run_similarity,
};
