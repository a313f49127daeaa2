#include "core/ops/common/gaps.h"
#include "core/ops/common/planes.h"
#include "core/ops/common/selection.h"
#include "kernels/tomography/kernels.h"

enum {
    POLARITY_BOTH,
    POLARITY_BRIGHT,
    POLARITY_DARK
};

#define PARAMS(P)                                                                                  \
    P(REAL, threshold, "threshold", .label = N_("Threshold"), .initial = "auto",                   \
      .allows_auto = true, .min = 0, .max = FLT_MAX, .slider_max = 1, .skips_fit = true,           \
      .help = N_("How far from the median a sample may lie, in the data's units"))                 \
    P(INTEGER, size, "size", .label = N_("Size"), .initial = "3", .min = 3,                        \
      .max = SL_OUTLIERS_MAX_SIZE, .slider_min = 3, .slider_max = 9, .is_length = true,            \
      .skips_fit = true,                                                                           \
      .help = N_("The side of the median's square; an even one counts as the next odd one"))       \
    P(CHOICE, polarity, "polarity", .label = N_("Outliers"), .initial = "both",                    \
      .choices = SL_CHOICES("both", "bright", "dark"), .skips_fit = true,                          \
      .help = N_("Zingers are bright in counts and in transmission, and dark after minus-log"))
SL_DECLARE_PARAMS(PARAMS);

/* The fit reads pairs of rows, spread over the height and over a few slices. */
#define BANDS 16
#define SAMPLED_SLICES 4
#define SAMPLES_PER_BAND 256

#define AUTO_DEVIATIONS 8
#define AUTO_SHARE_OF_RANGE 0.1
/* The median of |a - b| for independent normal a and b, in standard deviations. */
#define MEDIAN_STEP 0.9539

#define MAX_SAMPLES (BANDS * SAMPLES_PER_BAND)

typedef struct {
    float pairs[MAX_SAMPLES][2]; /* a value, and the size of the step to the next one */
    int count;
} Samples;

typedef struct {
    float values[2 * MAX_SAMPLES];
    int32_t origins[2 * MAX_SAMPLES];
} Sorted;

static bool prepare(SlNode *node, GError **error)
{
    return sl_node_open_mask(node, "", error);
}

/* `samples` has those of each channel. */
static SlStatus sample_band(SlRun *run, int band, Samples *samples)
{
    SlShape shape = run->node->info.shape;
    int64_t rows = MIN(2, shape.y), pixels = rows * shape.x;
    SlBox box = sl_spread_slice(shape, band % SAMPLED_SLICES, SAMPLED_SLICES);
    box.y = (SlSpan){(2 * band + 1) * (shape.y - rows + 1) / BANDS / 2, rows};
    SL_BLOCK block = {0};
    SL_SCRATCH blanked = {0};
    SL_SCRATCH on_host = {0};
    SL_TRY(sl_run_fetch(run, run->node->input, box, &block));
    const float *planes = block.data;
    SL_TRY(sl_blank_outside_mask(run, box, shape.c, &blanked, &planes));
    const void *values = planes;
    SL_TRY(sl_run_bring_to_host(run, &values, shape.c * pixels, &on_host));
    int64_t pairs = pixels - 1, count = MIN(pairs, SAMPLES_PER_BAND);
    for (int64_t channel = 0; channel < shape.c; channel++, samples++) {
        for (int64_t i = 0; i < count; i++) {
            const float *pair = (const float *)values + channel * pixels + i * pairs / count;
            float step = fabsf(pair[1] - pair[0]);
            if (isfinite(step)) {
                samples->pairs[samples->count][0] = pair[0];
                samples->pairs[samples->count++][1] = step;
            }
        }
    }
    return SL_OK;
}

static SlStatus find_threshold(SlRun *run, const Samples *samples, double *threshold)
{
    int count = MAX(samples->count, 1), tail = count / 100;
    g_autofree Sorted *sorted = g_new(Sorted, 1);
    SlSortColumns both = {{count, 2, 1, 2}, *samples->pairs, sorted->values, sorted->origins};
    SL_TRY(sl_kernel_sort_columns(sl_run_host(run), &both));
    const float *values = sorted->values, *steps = values + count;
    double range = (double)values[count - 1 - tail] - values[tail];
    double noise = steps[count / 2] / MEDIAN_STEP;
    *threshold = fmin(fmax(AUTO_DEVIATIONS * noise, AUTO_SHARE_OF_RANGE * range), FLT_MAX);
    return SL_OK;
}

/* The fit is each channel's automatic threshold. */
static SlStatus fit(SlRun *run)
{
    int64_t channels = run->node->info.shape.c;
    g_autofree Samples *samples = NULL;
    SL_TRY(SL_ALLOCATE_ZEROED(samples, channels));
    SL_TRY(sl_allocate(&run->fit, channels, sizeof(double), false));
    for (int band = 0; band < BANDS; band++)
        SL_TRY(sample_band(run, band, samples));
    for (int64_t channel = 0; channel < channels; channel++)
        SL_TRY(find_threshold(run, &samples[channel], (double *)run->fit + channel));
    return SL_OK;
}

static SlRegion region(const SlNode *node, SlBox wanted)
{
    const Params *params = node->params;
    return (SlRegion){sl_region_halo(node, wanted, 0, params->size / 2).input, wanted, wanted};
}

/* In `planes` planes from the `first` on. */
static SlStatus replace(SlRun *run, int64_t first, int64_t planes, float threshold)
{
    const Params *params = run->params;
    SlRegion boxes = run->region;
    int64_t width = run->node->info.shape.x, replaced = 0;
    SlRemoveOutliers job = {
        .source = run->input + first * boxes.input.y.count * width,
        .result = (float *)run->output + first * boxes.output.y.count * width,
        .planes = planes,
        .width = (int)width,
        .height = (int)boxes.input.y.count,
        .first_row = (int)(boxes.output.y.start - boxes.input.y.start),
        .rows = (int)boxes.output.y.count,
        .size = (int)params->size | 1,
        .above = params->polarity == POLARITY_DARK ? INFINITY : threshold,
        .below = params->polarity == POLARITY_BRIGHT ? INFINITY : threshold,
        .replaced = &replaced,
    };
    SL_TRY(SL_KERNEL(run, remove_outliers, &job));
    sl_findings_add_value(run->findings, "outliers", (double)replaced, SL_MERGE_SUM);
    return SL_OK;
}

static SlStatus run_remove_outliers(SlRun *run)
{
    const Params *params = run->params;
    const double *typical = run->fit;
    int64_t channels = run->node->info.shape.c, planes = run->region.output.z.count * channels;
    float threshold = (float)(isnan(params->threshold) ? *typical : params->threshold);
    sl_run_hint(run, "threshold", threshold, 0, 5 * *typical);
    if (channels == 1 || !isnan(params->threshold)) {
        sl_findings_add_value(run->findings, "threshold", threshold, SL_MERGE_SAME);
        return replace(run, 0, planes, threshold);
    }
    for (int64_t channel = 0; channel < channels; channel++) {
        g_autofree char *name = g_strdup_printf("threshold_%lld", (long long)channel);
        sl_findings_add_value(run->findings, g_intern_string(name), (float)typical[channel],
                              SL_MERGE_SAME);
    }
    for (int64_t plane = 0; plane < planes; plane++)
        SL_TRY(replace(run, plane, 1, (float)typical[plane % channels]));
    return SL_OK;
}

const SlOp sl_op_remove_outliers = {
    .id = "remove-outliers",
    .version = 2,
    .family = SL_FAMILY_TOMOGRAPHY,
    .title = N_("Remove outliers"),
    .summary = N_("Replaces zingers and hot pixels, and leaves the rest as it is"),
    .keywords =
        SL_KEYWORDS({N_("zinger removal, dezinger, hot pixels, dead pixels, cosmic rays"), NULL}),
    .help =
        N_("A sample that lies more than the threshold from the median of the square about it "
           "is replaced by that median, in each slice and channel. Borders reflect. A sample that "
           "is not finite is replaced too, unless all in its square are the same. Real detail that "
           "is brighter or darker by the threshold and fills less than half of the square, "
           "such as a thin line or a sharp corner, goes too.\n\n"
           "The automatic threshold is 8 times the noise, or a tenth of the range between the "
           "1st and the 99th percentile if that is more. It is found once for each channel, from "
           "32 rows "
           "spread over the data. The values threshold and outliers give the threshold used "
           "and the number of samples replaced. With several channels the automatic thresholds are "
           "threshold_0, threshold_1 and so on."),
    SL_OP_PARAMS,
    .inputs = {SL_FIT_MASK_INPUT},
    .nan_rule = SL_NAN_REPLACED,
    .preview = SL_PREVIEW_SAMPLES,
    .scan_order = 1,
    .expects = SL_KIND_PROJECTIONS,
    .prepare = prepare,
    .region = region,
    .fit = fit,
    .run = run_remove_outliers,
};
