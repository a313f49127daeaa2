#include "core/engine/validity.h"
#include "core/ops/common/planes.h"

#define START(P, field, key, name, text, ...)                                                      \
    P(INTEGER, field, key, .label = (name), .initial = "0", .min = 0, .max = INT32_MAX,            \
      .slider_min = 0, .slider_max = 1024, .help = (text), __VA_ARGS__)
#define LENGTH(P, field, key, name, text, ...)                                                     \
    P(INTEGER, field, key, .label = (name), .initial = "auto", .allows_auto = true, .min = 1,      \
      .max = INT32_MAX, .slider_min = 1, .slider_max = 1024, .help = (text), __VA_ARGS__)

#define PARAMS(P)                                                                                  \
    START(P, x, "x", N_("Left"), N_("The first column"), .is_length = true)                        \
    START(P, y, "y", N_("Top"), N_("The first row"), .is_length = true)                            \
    LENGTH(P, width, "width", N_("Width"), N_("auto reaches the right edge"), .is_length = true)   \
    LENGTH(P, height, "height", N_("Height"), N_("auto reaches the bottom"), .is_length = true)    \
    START(P, z, "z", N_("First slice"), N_("Counted from 0"), .is_advanced = true)                 \
    LENGTH(P, depth, "depth", N_("Slices"), N_("auto reaches the last"), .is_advanced = true)
SL_DECLARE_PARAMS(PARAMS);

static bool fit_axis(const char *start_key, int64_t start, const char *length_key, int64_t wanted,
                     int64_t *length, GError **error)
{
    if (start >= *length)
        return sl_fail(error, SL_ERROR_DATA, _("%s: %lld is outside the image, which ends at %lld"),
                       start_key, (long long)start, (long long)*length - 1);
    if (wanted > *length - start)
        return sl_fail(error, SL_ERROR_DATA,
                       _("%s: %lld reaches outside the image; there is room for %lld"), length_key,
                       (long long)wanted, (long long)(*length - start));
    *length = wanted == SL_AUTO_INTEGER ? *length - start : wanted;
    return true;
}

static bool prepare(SlNode *node, GError **error)
{
    const Params *params = node->params;
    const SlImageInfo *input = &node->input->info;
    SlShape shape = input->shape;
    if (!fit_axis("x", params->x, "width", params->width, &shape.x, error) ||
        !fit_axis("y", params->y, "height", params->height, &shape.y, error) ||
        !fit_axis("z", params->z, "depth", params->depth, &shape.z, error))
        return false;
    sl_node_reads_only(node, (SlSpan){0, shape.c}, (SlSpan){params->x, shape.x});
    node->info.kind = input->kind;
    node->info.shape = shape;
    node->reads_labels = true;
    if (shape.x != input->shape.x || shape.y != input->shape.y)
        sl_node_leave_frame(node);
    node->info.flat_drift.start += (double)params->z * input->flat_drift.step;
    if (input->angles)
        node->info.angles += input->shape.z > 1 ? params->z : params->y;
    if (input->beam.shifts)
        node->info.beam.shifts += params->z;
    if (input->shape.z > 1 && input->kind != SL_KIND_VOLUME)
        node->info.beam.row_offset += (double)(input->shape.y - shape.y) / 2 - (double)params->y;
    if (input->shape.z > 1 && shape.z == 1) { /* one projection is a picture, not a sinogram */
        node->info.angles = NULL;
        node->info.beam = (SlBeam){0};
        node->info.kind = input->kind == SL_KIND_PROJECTIONS ? SL_KIND_INTENSITY : input->kind;
    }
    return true;
}

static const SlNode *follow(const SlNode *leader, const SlNode *image, GError **error)
{
    Params params = *(const Params *)leader->params;
    if (image->info.shape.z == 1) {
        params.z = 0;
        params.depth = SL_AUTO_INTEGER;
    }
    return sl_follow_with(leader, &params, image, error);
}

static SlRegion region(const SlNode *node, SlBox wanted)
{
    const Params *params = node->params;
    SlBox input = wanted;
    input.z.start += params->z;
    input.y.start += params->y;
    return (SlRegion){input, wanted, wanted};
}

/* A start leaves room for a typed length, and a length fits after the start. */
static void hint_axis(SlRun *run, const char *start_key, int64_t start, const char *length_key,
                      int64_t typed, int64_t whole)
{
    bool is_auto = typed == SL_AUTO_INTEGER;
    sl_run_hint(run, start_key, (double)start, 0, (double)(whole - (is_auto ? 1 : typed)));
    sl_run_hint(run, length_key, (double)(is_auto ? whole - start : typed), 1,
                (double)(whole - start));
}

static SlStatus run_crop(SlRun *run)
{
    const Params *params = run->params;
    SlShape whole = run->node->input->info.shape;
    hint_axis(run, "x", params->x, "width", params->width, whole.x);
    hint_axis(run, "y", params->y, "height", params->height, whole.y);
    hint_axis(run, "z", params->z, "depth", params->depth, whole.z);
    size_t bytes = run->node->info.shape.x * sizeof(float);
    SlCopy copy = {
        .to = run->output,
        .from = run->input + params->x,
        .bytes = bytes,
        .rows = run->region.output.z.count * whole.c * run->region.output.y.count,
        .to_stride = bytes,
        .from_stride = whole.x * sizeof(float),
    };
    return run->device->methods->copy(run->device, &copy);
}

const SlOp sl_op_crop = {
    .id = "crop",
    .version = 1,
    .family = SL_FAMILY_GEOMETRY,
    .title = N_("Crop"),
    .summary = N_("Keeps a rectangle, or a range of slices"),
    .keywords = SL_KEYWORDS({N_("ROI, region of interest, trim, substack, subvolume"), NULL}),
    .help = N_("Values, labels and the pixel size are kept, and positions count from the new "
               "corner. On a raw scan, put flat-field first."),
    SL_OP_PARAMS,
    .suits_objects = true,
    .nan_rule = SL_NAN_SPREADS,
    .example = "crop x=1",
    .hooks.rectangle_keys = SL_CHOICES("x", "y", "width", "height"),
    .prepare = prepare,
    .region = region,
    .follow = follow,
    .run = run_crop,
};
