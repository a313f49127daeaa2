#include "core/ops/common/objects.h"
#include "core/ops/common/planes.h"
#include "core/ops/common/selection.h"
#include "core/ops/common/volume.h"
#include "kernels/filter/kernels.h"
#include "kernels/segment/kernels.h"

/* Keeps a voxel that lies on the rim inside, however its size was rounded. */
#define RIM (1 + 1e-9)
#define MAX_CHORDS (1 << 22)

enum {
    ERODE,
    DILATE,
    OPEN,
    CLOSE,
    TOP_HAT,
    FILL_HOLES
};

static bool has_footprint(const void *params);

#define PARAMS(P)                                                                                  \
    P(CHOICE, action, "action", .label = N_("Action"), .initial = "open",                          \
      .choices = SL_CHOICES("erode", "dilate", "open", "close", "top-hat", "fill-holes"),          \
      .help = N_("open removes bright things that the footprint does not fit into, close removes " \
                 "such dark ones, and top-hat keeps what open removes"))                           \
    P(REAL, radius, "radius", .label = N_("Radius"), .initial = "1", .min = 0, .max = 1000,        \
      .slider_min = 1, .slider_max = 200, .is_logarithmic = true, .is_length = true,               \
      .applies = has_footprint, .help = N_("Of the footprint, along x"))                           \
    P(CHOICE, is_square, "shape", .label = N_("Shape"), .initial = "disc",                         \
      .choices = SL_CHOICES("disc", "square"), .is_advanced = true, .applies = has_footprint,      \
      .help = N_("In a volume, a ball or a cube"))                                                 \
    SL_VOLUME_AXES_PARAM(P)                                                                        \
    SL_MASK_PARAM(P, N_("Pixels outside take no part, and are not changed"))
SL_DECLARE_PARAMS(PARAMS);

typedef struct {
    int x, y, z;
} Reach;

static bool has_footprint(const void *params)
{
    return ((const Params *)params)->action != FILL_HOLES;
}

static int steps_within(double distance, double step, int64_t length)
{
    return (int)fmin(floor(distance / step), (double)MIN(length - 1, SL_MAX_SIDE));
}

/* Of the footprint, which is cut to what the image can hold. */
static Reach reach_of(const SlNode *node)
{
    const Params *params = node->params;
    SlShape shape = node->info.shape;
    SlPixelSize voxel = sl_voxel_size(&node->info);
    double radius = params->radius * voxel.x * RIM;
    return (Reach){steps_within(radius, voxel.x, shape.x), steps_within(radius, voxel.y, shape.y),
                   sl_node_is_flat(node, params->axes) ? 0
                                                       : steps_within(radius, voxel.z, shape.z)};
}

static bool prepare(SlNode *node, GError **error)
{
    const Params *params = node->params;
    if (params->action == FILL_HOLES) {
        sl_node_set_channels(node, 1);
        node->info.kind = SL_KIND_MASK;
        node->info.white = 1;
        node->reads_labels = true;
        return sl_node_require_foreground(node, error) &&
               sl_node_open_own_mask(node, params->mask, error);
    }
    Reach reach = reach_of(node);
    if (!params->is_square && (2 * (int64_t)reach.y + 1) * (2 * reach.z + 1) > MAX_CHORDS)
        return sl_fail(error, SL_ERROR_DATA,
                       _("radius: at this voxel size the ball is too large; set axes=xy"));
    if (params->action == TOP_HAT && sl_kind_holds_labels(node->input->info.kind))
        return sl_fail(error, SL_ERROR_DATA,
                       _("action: labels cannot be subtracted; put threshold first"));
    sl_node_keep_segmentation(node);
    if (params->action == TOP_HAT && node->info.kind != SL_KIND_MASK)
        node->info.black = node->info.white = 0;
    return sl_node_open_own_mask(node, params->mask, error);
}

static SlRegion region(const SlNode *node, SlBox wanted)
{
    const Params *params = node->params;
    SlRegion planes = sl_region_planes(node, wanted);
    if (params->action == FILL_HOLES)
        return sl_node_is_flat(node, params->axes) ? planes : sl_region_volume(node, wanted);
    int64_t halo = (params->action >= OPEN ? 2 : 1) * (int64_t)reach_of(node).z;
    planes.input.z = sl_span_grow(wanted.z, halo, halo, node->info.shape.z);
    return planes;
}

typedef SL_LIST(SlChord) Chords;

static SlStatus list_chords(const SlNode *node, Chords *chords)
{
    const Params *params = node->params;
    SlPixelSize voxel = sl_voxel_size(&node->info);
    Reach reach = reach_of(node);
    for (int dz = -reach.z; dz <= reach.z; dz++) {
        for (int dy = -reach.y; dy <= reach.y; dy++) {
            double square = pow(params->radius * RIM, 2) - pow(dy * voxel.y / voxel.x, 2) -
                            pow(dz * voxel.z / voxel.x, 2);
            SlChord chord = {dz, dy, params->is_square ? reach.x : (int)sqrt(fmax(square, 0))};
            chord.reach = MIN(chord.reach, reach.x);
            if (params->is_square ? dz == 0 : square >= 0)
                SL_TRY(SL_LIST_ADD(chords, chord));
        }
    }
    return SL_OK;
}

static SlErode with_halo(SlErode job, int reach)
{
    SlSpan slices =
        sl_span_grow((SlSpan){job.first_slice, job.slices}, reach, reach, job.voxels.extent.depth);
    job.first_slice = slices.start;
    job.slices = slices.count;
    return job;
}

/* From about so many rows of a footprint on, the distance transform is the quicker way. */
static bool is_large(const SlRun *run, int chord_count)
{
    int reach = ((const Params *)run->params)->is_square ? reach_of(run->node).z : 0;
    return chord_count + 2 * reach > (run->device->is_cuda ? 30 : 300);
}

/* The two values of an image that may have no others. */
typedef struct {
    SlRange range;
    bool has_others;
} TwoValues;

static SlStatus erode_mask(SlRun *run, SlErode erosion, TwoValues *values)
{
    const Params *params = run->params;
    SlPixelSize voxel = sl_voxel_size(&run->node->info);
    SlErodeMask job = {.erosion = erosion,
                       .spacing = {voxel.x, voxel.y, voxel.z},
                       .is_flat = reach_of(run->node).z == 0,
                       .is_box = params->is_square,
                       .radius = params->radius * RIM,
                       .low = values->range.min,
                       .high = values->range.max,
                       .has_other_values = &values->has_others};
    return SL_KERNEL(run, erode_mask, &job);
}

/* A cube is a square in each slice, then a line across them. */
static SlStatus erode_by_footprint(SlRun *run, SlErode job, TwoValues *values)
{
    if (!values->has_others)
        SL_TRY(erode_mask(run, job, values));
    if (!values->has_others)
        return SL_OK;
    int reach = ((const Params *)run->params)->is_square ? reach_of(run->node).z : 0;
    if (reach == 0)
        return SL_KERNEL(run, erode, &job);
    SL_SCRATCH squares = {0};
    SL_TRY(sl_buffer_allocate(&squares, run->device, sl_extent_voxels(job.voxels.extent),
                              sizeof(float)));
    SlErode in_planes = with_halo(job, reach);
    in_planes.is_unfinished = true;
    in_planes.result_stride = sl_extent_pixels(job.voxels.extent);
    in_planes.result = (float *)squares.data + in_planes.first_slice * in_planes.result_stride;
    SL_TRY(SL_KERNEL(run, erode, &in_planes));

    g_autofree SlChord *line = NULL;
    SL_TRY(SL_ALLOCATE(line, 2 * reach + 1));
    for (int dz = -reach; dz <= reach; dz++)
        line[dz + reach] = (SlChord){dz, 0, 0};
    job.first_pass = squares.data;
    job.chords = line;
    job.chord_count = 2 * reach + 1;
    return SL_KERNEL(run, erode, &job);
}

static SlStatus filter_channel(SlRun *run, SlErode job, TwoValues *values)
{
    const Params *params = run->params;
    job.is_dilation = params->action == DILATE || params->action == CLOSE;
    if (params->action < OPEN)
        return erode_by_footprint(run, job, values);

    SlErode first = with_halo(job, reach_of(run->node).z);
    int64_t pixels = sl_extent_pixels(job.voxels.extent);
    SL_SCRATCH halfway = {0};
    SL_TRY(sl_buffer_allocate(&halfway, run->device, first.slices * pixels, sizeof(float)));
    first.result = halfway.data;
    first.result_stride = pixels;
    first.minuend = NULL;
    SL_TRY(erode_by_footprint(run, first, values));

    job.voxels.extent.depth = first.slices;
    job.voxels.values = halfway.data;
    job.voxels.stride = pixels;
    if (job.voxels.mask)
        job.voxels.mask += first.first_slice * job.voxels.mask_stride;
    job.first_slice -= first.first_slice;
    job.is_dilation = !job.is_dilation;
    return erode_by_footprint(run, job, values);
}

static SlStatus fill_holes(SlRun *run, SlVoxels voxels)
{
    const Params *params = run->params;
    SL_SCRATCH holes = {0};
    SL_TRY(
        sl_buffer_allocate(&holes, run->device, sl_extent_voxels(voxels.extent), sizeof(uint32_t)));
    int64_t count;
    SlLabelObjects job = {
        .voxels = voxels,
        .object_class = SL_NO_CLASS,
        .connectivity = 1,
        .is_flat = sl_node_is_flat(run->node, params->axes),
        .drops_border = true,
        .result = holes.data,
        .count = &count,
    };
    job.voxels.mask = NULL;
    SL_TRY(SL_KERNEL(run, label_objects, &job));
    return SL_KERNEL(run, fill_holes, &(SlFillHoles){voxels, holes.data, run->output});
}

static SlStatus run_morphology(SlRun *run)
{
    const Params *params = run->params;
    g_auto(SlSelection) input = {0};
    SL_TRY(sl_select_input(run, &input));
    if (params->action == FILL_HOLES)
        return fill_holes(run, input.voxels);

    SlShape shape = run->node->info.shape;
    SL_TRY(sl_run_check_label_order(run, run->input, sl_box_samples(run->region.input, shape)));
    input.voxels.holds_labels = false;
    SL_LOCAL Chords chords = {0};
    SL_TRY(list_chords(run->node, &chords));
    SlErode job = {
        .voxels = input.voxels,
        .chords = chords.items,
        .chord_count = (int)chords.count,
        .first_slice = run->region.output.z.start - run->region.input.z.start,
        .slices = run->region.output.z.count,
        .result_stride = input.voxels.stride,
    };
    TwoValues values = {.has_others = !is_large(run, job.chord_count) ||
                                      sl_kind_holds_labels(run->node->input->info.kind)};
    if (!values.has_others)
        SL_TRY(sl_run_find_range(run, run->input, sl_box_samples(run->region.input, shape),
                                 &values.range));
    for (int64_t c = 0; c < shape.c; c++) {
        const float *channel = run->input + c * sl_plane_pixels(shape);
        job.voxels.values = channel;
        job.result = (float *)run->output + c * sl_plane_pixels(shape);
        if (params->action == TOP_HAT)
            job.minuend = channel + job.first_slice * job.result_stride;
        SL_TRY(filter_channel(run, job, &values));
    }
    return SL_OK;
}

const SlOp sl_op_morphology = {
    .id = "morphology",
    .version = 2,
    .family = SL_FAMILY_FILTER,
    .title = N_("Morphology"),
    .summary = N_("Shrinks, grows or cleans shapes, flattens a background, or fills holes"),
    .keywords = SL_KEYWORDS(
        {N_("binary morphology, greyscale morphology, grayscale morphology"), NULL},
        {N_("erode, erosion, minimum filter, shrink"), "action=erode"},
        {N_("dilate, dilation, maximum filter, grow"), "action=dilate"},
        {N_("open, opening"), "action=open"}, {N_("close, closing"), "action=close"},
        {N_("top-hat, white top-hat"), "action=top-hat"}, {N_("fill holes"), "action=fill-holes"}),
    .help = N_("Equals scipy.ndimage.grey_erosion, grey_dilation, grey_opening, grey_closing and "
               "white_tophat on each channel, for masks and grey images alike. The footprint is "
               "scikit-image's disk or ball, scaled by the voxel size where that is known. NaN and "
               "what lies beyond the image take no part. For a mask the time does not grow with "
               "the radius. For other images it does, and for a ball with its square.\n\n"
               "fill-holes equals scipy.ndimage.binary_fill_holes and gives a mask. It holds a "
               "whole volume in memory unless axes=xy."),
    SL_OP_PARAMS,
    .inputs = {SL_MASK_INPUT},
    .suits_objects = true,
    .nan_rule = SL_NAN_STAYS,
    .preview = SL_PREVIEW_IMAGE,
    .prepare = prepare,
    .region = region,
    .run = run_morphology,
};
