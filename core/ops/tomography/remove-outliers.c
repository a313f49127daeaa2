#include "core/ops/common/planes.h"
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
    float sorted[2 * MAX_SAMPLES];
    int32_t origins[2 * MAX_SAMPLES];
    int count;
} Samples;

static SlStatus sample_band(SlRun *run, int band, Samples *samples)
{
    SlShape shape = run->node->info.shape;
    int64_t rows = MIN(2, shape.y), slice = band % SAMPLED_SLICES;
    SlBox box = {0,
                 {(2 * slice + 1) * shape.z / SAMPLED_SLICES / 2, 1},
                 {(2 * band + 1) * (shape.y - rows + 1) / BANDS / 2, rows}};
    SL_BLOCK block = {0};
    SL_TRY(sl_run_fetch_to_host(run, run->node->input, box, &block));
    const float *values = block.data;
    int64_t pairs = sl_box_samples(box, shape) - 1, count = MIN(pairs, SAMPLES_PER_BAND);
    for (int64_t i = 0; i < count; i++) {
        const float *pair = values + i * pairs / count;
        float step = fabsf(pair[1] - pair[0]);
        if (isfinite(step)) {
            samples->pairs[samples->count][0] = pair[0];
            samples->pairs[samples->count++][1] = step;
        }
    }
    return SL_OK;
}

/* The fit is the automatic threshold. */
static SlStatus fit(SlRun *run)
{
    g_autofree Samples *samples = g_new0(Samples, 1);
    for (int band = 0; band < BANDS; band++)
        SL_TRY(sample_band(run, band, samples));
    int count = MAX(samples->count, 1), tail = count / 100;
    SlDevice *host = sl_run_host(run);
    SlSortColumns both = {{count, 2, 1, 2}, *samples->pairs, samples->sorted, samples->origins};
    SL_TRY(sl_kernel_sort_columns(host, &both));
    const float *values = samples->sorted, *steps = values + count;
    double range = (double)values[count - 1 - tail] - values[tail];
    double noise = steps[count / 2] / MEDIAN_STEP;
    double threshold = fmin(fmax(AUTO_DEVIATIONS * noise, AUTO_SHARE_OF_RANGE * range), FLT_MAX);
    run->fit = g_memdup2(&threshold, sizeof threshold);
    return SL_OK;
}

static SlRegion region(const SlNode *node, SlBox wanted)
{
    const Params *params = node->params;
    return (SlRegion){sl_region_halo(node, wanted, 0, params->size / 2).input, wanted, wanted};
}

static SlStatus run_remove_outliers(SlRun *run)
{
    const Params *params = run->params;
    SlShape shape = run->node->info.shape;
    SlRegion boxes = run->region;
    double typical = *(const double *)run->fit;
    float threshold = (float)(isnan(params->threshold) ? typical : params->threshold);
    int64_t replaced = 0;
    SlRemoveOutliers job = {
        .source = run->input,
        .result = run->output,
        .planes = boxes.output.z.count * shape.c,
        .width = (int)shape.x,
        .height = (int)boxes.input.y.count,
        .first_row = (int)(boxes.output.y.start - boxes.input.y.start),
        .rows = (int)boxes.output.y.count,
        .size = (int)params->size | 1,
        .above = params->polarity == POLARITY_DARK ? INFINITY : threshold,
        .below = params->polarity == POLARITY_BRIGHT ? INFINITY : threshold,
        .replaced = &replaced,
    };
    SL_TRY(SL_KERNEL(run, remove_outliers, &job));
    sl_run_hint(run, "threshold", threshold, 0, 5 * typical);
    sl_findings_add_value(run->findings, "threshold", threshold, SL_MERGE_SAME);
    sl_findings_add_value(run->findings, "outliers", (double)replaced, SL_MERGE_SUM);
    return SL_OK;
}

const SlOp sl_op_remove_outliers = {
    .id = "remove-outliers",
    .version = 1,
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
           "1st and the 99th percentile if that is more. It is found once, from 32 rows "
           "spread over the data. The values threshold and outliers give the threshold used "
           "and the number of samples replaced."),
    SL_OP_PARAMS,
    .nan_rule = SL_NAN_REPLACED,
    .preview = SL_PREVIEW_SAMPLES,
    .expects = SL_KIND_PROJECTIONS,
    .region = region,
    .fit = fit,
    .run = run_remove_outliers,
};
