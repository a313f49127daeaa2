#include "core/data/outline.h"
#include "core/ops/common/apply-stencil.h"
#include "core/ops/common/mask.h"
#include "core/ops/common/planes.h"
#include "core/ops/common/prominence.h"
#include "core/ops/detect/non-maximum-suppression.h"
#include "kernels/detect/kernels.h"
#include "kernels/filter/kernels.h"
#include "kernels/point/kernels.h"

/* Of the plane's range. Float32 correlation cannot resolve a window that varies less. */
#define MIN_CONTRAST 1e-5

static bool check_template(const char *text, GError **error)
{
    g_autofree SlOutline *outline = sl_outline_parse(text, NULL);
    return !*text || (outline && outline->shape == SL_OUTLINE_RECT) ||
           sl_fail(error, SL_ERROR_USAGE, _("template: '%s' is not rect:X,Y,WIDTH,HEIGHT"), text);
}

#define PARAMS(P)                                                                                  \
    P(TEXT, template, "template", .label = N_("Template"), .initial = "", .role = sl_mask_role,    \
      .check = check_template, .takes_outline = true,                                              \
      .help = N_("An image, or rect:X,Y,WIDTH,HEIGHT on the input's middle slice"))                \
    P(REAL, threshold, "threshold", .label = N_("Threshold"), .initial = "0.8", .min = 0,          \
      .max = 1, .slider_min = 0.1, .slider_max = 1, .help = N_("A match scores more than this"))   \
    P(REAL, overlap, "overlap", .label = N_("Maximum overlap"), .initial = "0.3", .min = 0,        \
      .max = 1, .slider_min = 0, .slider_max = 1,                                                  \
      .help = N_("A box is dropped when its intersection over union with a better one is higher")) \
    SL_CHANNEL_PARAM(P)
SL_DECLARE_PARAMS(PARAMS);

static const SlColumn columns[] = {
    {"x", SL_CELL_INTEGER, SL_UNIT_PIXELS, .role = SL_COLUMN_X},
    {"y", SL_CELL_INTEGER, SL_UNIT_PIXELS, .role = SL_COLUMN_Y},
    {"width", SL_CELL_INTEGER, SL_UNIT_PIXELS, .role = SL_COLUMN_WIDTH},
    {"height", SL_CELL_INTEGER, SL_UNIT_PIXELS, .role = SL_COLUMN_HEIGHT},
    {"score", .type = SL_CELL_REAL},
};

typedef struct {
    const SlNode *image;
    SlSpan x, y;
} Template;

/* The pixels whose centres lie in a stretch that starts at the edge of pixel `start`. */
static SlSpan pixels_within(double start, double length)
{
    double first = ceil(start - 0.5);
    return (SlSpan){(int64_t)first, (int64_t)(ceil(start + length - 0.5) - first)};
}

static bool find_template(SlNode *node, const char *text, Template *template, GError **error)
{
    if (sl_outline_is_meant(text)) {
        g_autofree SlOutline *outline = sl_outline_parse(text, NULL);
        const double *box = outline->numbers;
        *template = (Template){sl_node_use_upstream(node, "template", node->input),
                               pixels_within(box[0], box[2]), pixels_within(box[1], box[3])};
        return true;
    }
    const SlNode *image = sl_node_open_image(node, "template", text, error);
    if (!image)
        return false;
    image = sl_node_use_upstream(node, "template", sl_blank_invalid(image));
    SlShape shape = image->info.shape;
    *template = (Template){image, {0, shape.x}, {0, shape.y}};
    return shape.t * shape.z == 1 ||
           sl_fail(error, SL_ERROR_DATA, _("template: %s is a stack"), text);
}

static bool prepare(SlNode *node, GError **error)
{
    const char *text = ((const Params *)node->params)->template;
    if (!*text)
        return sl_fail(error, SL_ERROR_DATA, _("template: give an image, or draw a rectangle"));
    sl_node_blank_input(node);
    Template *template = sl_node_allocate(node, 1, sizeof *template);
    node->prepared = template;
    if (!find_template(node, text, template, error))
        return false;
    SlImageInfo input = node->info;
    SlSpan x = template->x, y = template->y;
    if (x.start < 0 || y.start < 0 || x.count * y.count == 0 || sl_span_end(x) > input.shape.x ||
        sl_span_end(y) > input.shape.y)
        return sl_fail(error, SL_ERROR_DATA, _("template: %s does not fit in the image"), text);
    sl_node_set_grid(node, input.shape.x - x.count + 1, input.shape.y - y.count + 1);
    sl_node_set_channels(node, 1);
    node->info.pixel_size = input.pixel_size;
    node->info.black = -1;
    node->info.white = 1;
    return true;
}

static SlBox template_region(G_GNUC_UNUSED const SlNode *node, SlShape shape,
                             G_GNUC_UNUSED SlRegion region)
{
    return sl_box_slice(shape, 0, shape.z / 2);
}

/* With a mean of 0 and a length of 1, and flipped, since convolution flips it back. */
static SlStatus load_template(SlRun *run, SlStencil *stencil)
{
    const Template *template = run->prepared;
    const SlImageInfo *info = &template->image->info;
    int count = stencil->width * stencil->height;
    SL_BLOCK block = {0};
    SL_SCRATCH gray = {0};
    const float *plane;
    SL_TRY(sl_run_fetch(run, template->image, template_region(run->node, info->shape, run->region),
                        &block));
    SL_TRY(sl_gray_plane(run, info, block.data, &gray, &plane));
    g_autofree float *values = NULL;
    SL_TRY(SL_ALLOCATE(values, count));
    size_t bytes = stencil->width * sizeof(float);
    SlCopy copy = {values, plane + template->y.start * info->shape.x + template->x.start,
                   bytes,  stencil->height,
                   bytes,  info->shape.x * sizeof(float)};
    SL_TRY(run->device->methods->copy(run->device, &copy));
    double first = NAN, sum = 0, finite = 0, squares = 0;
    for (int i = 0; i < count; i++) {
        if (!isfinite(values[i]))
            continue;
        first = isnan(first) ? values[i] : first;
        sum += values[i] - first;
        finite++;
    }
    for (int i = 0; i < count; i++) {
        double weight = isfinite(values[i]) ? values[i] - first - sum / finite : 0;
        stencil->weights[count - 1 - i] = weight;
        squares += weight * weight;
    }
    if (!(squares > 0))
        return sl_run_fail(run, _("template: it is constant, or not finite"));
    for (int i = 0; i < count; i++)
        stencil->weights[i] /= sqrt(squares);
    return SL_OK;
}

/* A mean over each window spreads what is not finite to the windows that hold it. */
static SlStatus clear_incomplete(SlRun *run, SlFilter filter, const float *plane)
{
    int64_t count = (int64_t)filter.x.result_length * filter.y.result_length;
    float *scores = filter.result;
    g_autofree float *weights = NULL;
    SL_SCRATCH means = {0};
    SL_TRY(SL_ALLOCATE(weights, filter.x.taps + filter.y.taps));
    SL_TRY(sl_buffer_allocate(&means, run->device, count, sizeof(float)));
    for (int i = 0; i < filter.x.taps + filter.y.taps; i++)
        weights[i] = 0.5F / (float)(i < filter.x.taps ? filter.x.taps : filter.y.taps);
    filter.source = plane;
    filter.result = means.data;
    filter.weights = weights;
    SL_TRY(SL_KERNEL(run, filter_separable, &filter));
    SlRestrictValid complete = {.tested = means.data,
                                .test = SL_VALID_FINITE,
                                .channels = 1,
                                .width = filter.x.result_length,
                                .height = filter.y.result_length,
                                .rows = filter.y.result_length,
                                .slices = 1};
    SL_SCRATCH valid = {0};
    SL_TRY(sl_buffer_allocate(&valid, run->device, count, sizeof(float)));
    complete.result = valid.data;
    SL_TRY(SL_KERNEL(run, restrict_valid, &complete));
    return SL_KERNEL(run, blank_invalid,
                     &(SlBlankInvalid){scores, valid.data, scores, 1, 0, 1, (int)count, 0});
}

static SlStatus correlate(SlRun *run, const SlStencil *stencil, const float *plane, float *scores)
{
    SlShape input = run->node->input->info.shape, output = run->node->info.shape;
    int width = (int)input.x, height = (int)input.y;
    SlRange range;
    SL_TRY(sl_run_find_range(run, plane, sl_plane_pixels(input), &range));
    if (range.min > range.max)
        range.min = range.max = 0;
    double span = (double)range.max - range.min;
    double gain = span > 0 ? ldexp(1, -CLAMP(ilogb(span), -100, 100)) : 1;
    /* An offset would cost digits in both sums, and an extreme unit would overflow them. */
    SL_SCRATCH lowered = {0};
    SL_TRY(sl_buffer_allocate(&lowered, run->device, sl_plane_pixels(input), sizeof(float)));
    SL_TRY(SL_KERNEL(run, split_finite,
                     &(SlSplitFinite){plane, lowered.data, NULL, sl_plane_pixels(input),
                                      CLAMP(0, range.min, range.max), (float)gain}));
    SlFilter filter = {
        .source = lowered.data,
        .planes = 1,
        .x = {width, (int)output.x, stencil->width, 0},
        .y = {height, (int)output.y, stencil->height, 0},
        .border = SL_BORDER_CONSTANT,
    };
    filter.result = scores;
    SL_TRY(sl_convolve(run, stencil, filter));
    double min_deviation = MIN_CONTRAST * span * gain * sqrt(stencil->width * stencil->height);
    SL_TRY(SL_KERNEL(run, normalize_matches,
                     &(SlNormalizeMatches){lowered.data, scores, width, height, stencil->width,
                                           stencil->height, min_deviation}));
    return range.not_finite > 0 ? clear_incomplete(run, filter, plane) : SL_OK;
}

static SlStatus record_matches(SlRun *run, int64_t z, const SlStencil *size, const SlMaxima *peaks)
{
    for (int64_t i = 0; i < peaks->count; i++) {
        SlMaximum box = peaks->items[i];
        SL_TRY(sl_run_add_row(run, z,
                              (double[]){box.x, box.y, size->width, size->height, box.value}, 5));
        if (i < SL_MAX_PEAK_OVERLAYS)
            SL_TRY(sl_findings_add_overlay(
                run->findings,
                (SlOverlay){SL_OVERLAY_BOX, true, z, box.x, box.y, size->width, size->height}));
    }
    sl_findings_add_value(run->findings, "count", (double)peaks->count, SL_MERGE_SUM);
    return SL_OK;
}

static SlStatus run_match_template(SlRun *run)
{
    const Template *template = run->prepared;
    const SlImageInfo *input = &run->node->input->info;
    SlShape shape = run->node->info.shape;
    g_autofree SlStencil *stencil = sl_stencil_new((int)template->x.count, (int)template->y.count);
    SL_TRY(stencil ? load_template(run, stencil) : SL_OUT_OF_MEMORY);
    SlPeakSearch search = {
        .width = (int)shape.x,
        .height = (int)shape.y,
        .reach_x = 1,
        .reach_y = 1,
        .threshold = ((const Params *)run->params)->threshold,
        .is_absolute = true,
        .max_peaks = SL_AUTO_INTEGER,
    };
    SL_LOCAL SlMaxima peaks = {0};
    SL_SCRATCH gray = {0};
    sl_run_begin_table(run, columns, G_N_ELEMENTS(columns));
    for (int64_t i = 0; i < run->region.output.z.count; i++) {
        const float *plane,
            *slice = run->input + i * input->shape.c * sl_plane_pixels(input->shape);
        float *scores = (float *)run->output + i * sl_plane_pixels(shape);
        SL_TRY(sl_gray_plane(run, input, slice, &gray, &plane));
        SL_TRY(correlate(run, stencil, plane, scores));
        search.plane = scores;
        SL_TRY(sl_find_peaks(run, &search, &peaks));
        SL_TRY(sl_drop_overlaps(&peaks, shape, stencil->width, stencil->height,
                                ((const Params *)run->params)->overlap));
        SL_TRY(record_matches(run, run->region.output.z.start + i, stencil, &peaks));
    }
    return SL_OK;
}

const SlOp sl_op_match_template = {
    .id = "match-template",
    .version = 3,
    .version_1_settings = "channel=mean",
    .family = SL_FAMILY_DETECT,
    .title = N_("Match template"),
    .summary = N_("Finds the places that look like a small image"),
    .keywords = SL_KEYWORDS(
        {N_("template matching, normalized cross-correlation, NCC, pattern matching"), NULL}),
    .help =
        N_("The result is the normalised correlation of skimage.feature.match_template, from -1 "
           "to 1, at each place of the template's top left pixel. A window whose standard "
           "deviation is "
           "under 1e-5 of the plane's range scores 0, and so does one that has a pixel without "
           "data.\n\n"
           "The table x,y,width,height,score lists the local maxima above the threshold, the "
           "best first, without those that overlap a better one. The value count is their "
           "number."),
    SL_OP_PARAMS,
    .inputs = {{"template", template_region}},
    .nan_rule = SL_NAN_LEFT_OUT,
    .nan_remark = "scores 0 for each window that holds the sample",
    .example = "match-template template=rect:2,3,7,6",
    .draws_on_input = true,
    .tolerance = {.error = 1e-4},
    .prepare = prepare,
    .region = sl_region_planes,
    .run = run_match_template,
};
