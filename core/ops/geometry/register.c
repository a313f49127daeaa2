#include "core/ops/common/gaps.h"
#include "core/ops/common/planes.h"
#include "core/ops/common/volume.h"
#include "core/ops/geometry/alignment.h"
#include "kernels/geometry/kernels.h"
#include "kernels/point/kernels.h"

#define PARAMS(P)                                                                                  \
    P(TEXT, reference, "reference", .label = N_("Reference"), .initial = "",                       \
      .placeholder = N_("The first frame"), .role = sl_role_image,                                 \
      .help = N_(                                                                                  \
          "An image of the same size; by default the first time point, or a stack's first slice")) \
    P(CHOICE, may_turn, "model", .label = N_("Model"), .initial = "similarity",                    \
      .choices = SL_CHOICES("shift", "similarity"),                                                \
      .help = N_("similarity also finds a rotation and a scale"))                                  \
    P(CHOICE, axes, "axes", .label = N_("Axes"), .initial = "auto",                                \
      .choices = SL_CHOICES("auto", "xy", "xyz"), .is_advanced = true,                             \
      .help = N_("auto moves a volume as one if its reference is a volume; xy aligns each slice "  \
                 "by itself"))                                                                     \
    SL_CHANNEL_PARAM(P)
SL_DECLARE_PARAMS(PARAMS);

static const SlColumn columns[] = {
    {"angle", .unit = SL_UNIT_DEGREES},
    {"scale", .type = SL_CELL_REAL},
    {"dx", .unit = SL_UNIT_PIXELS},
    {"dy", .unit = SL_UNIT_PIXELS},
    {"confidence", .type = SL_CELL_REAL},
    {"dz", .unit = SL_UNIT_PIXELS},
    {"t", SL_CELL_INTEGER, .role = SL_COLUMN_T},
};

/* How many of them a slice has, and a volume before its t. */
#define SLICE_COLUMNS 5
#define VOLUME_COLUMNS 6

static bool has_volume_as_reference(const SlNode *node)
{
    SlShape shape = sl_node_input(node, "reference")->info.shape;
    return shape.z > 1 && (*((const Params *)node->params)->reference || shape.t > 1);
}

static bool moves_volumes(const SlNode *node)
{
    return !sl_node_is_flat(node, ((const Params *)node->params)->axes) &&
           has_volume_as_reference(node);
}

static bool prepare(SlNode *node, GError **error)
{
    const Params *params = node->params;
    SlShape shape = node->info.shape;
    if (MIN(shape.x, shape.y) < SL_MIN_ALIGNED_SIDE)
        return sl_fail(error, SL_ERROR_DATA, _("the image is narrower than %d pixels"),
                       SL_MIN_ALIGNED_SIDE);
    if (!*params->reference && shape.t * shape.z == 1)
        return sl_fail(error, SL_ERROR_DATA, _("reference: give an image to align to"));
    const SlNode *reference =
        *params->reference ? sl_node_open_aligned(node, "reference", params->reference, error)
                           : node->input;
    if (!reference || !sl_node_open_mask(node, "", error))
        return false;
    sl_node_use_upstream(node, "reference", sl_blank_invalid(reference));
    if (params->axes == SL_AXES_XYZ && shape.z > 1 && !has_volume_as_reference(node))
        return sl_fail(error, SL_ERROR_DATA, _("reference: give a volume to align to"));
    if (params->may_turn || reference->info.pixel_size.x > 0) {
        node->info.pixel_size.x = reference->info.pixel_size.x;
        node->info.pixel_size.y = reference->info.pixel_size.y;
    }
    sl_node_leave_frame(node);
    node->fills_in = true;
    return true;
}

static SlRegion region(const SlNode *node, SlBox wanted)
{
    return moves_volumes(node) ? sl_region_volume(node, wanted) : sl_region_planes(node, wanted);
}

/* By default it is the first time point, or the first slice. */
static SlBox reference_region(const SlNode *node, SlShape shape, SlRegion region)
{
    if (*((const Params *)node->params)->reference)
        return sl_input_aligned(node, shape, region);
    return (SlBox){0, shape.t > 1 ? region.input.z : (SlSpan){0, 1}, region.input.y};
}

/* The chosen channel of so many slices, one after the other. */
static SlStatus make_gray(SlRun *run, const SlImageInfo *info, int64_t slices, SlBuffer *copy,
                          const float **values)
{
    if (info->shape.c == 1)
        return SL_OK;
    int64_t pixels = sl_plane_pixels(info->shape);
    SL_SCRATCH mixed = {0};
    SL_TRY(sl_buffer_allocate(copy, run->device, slices * pixels, sizeof(float)));
    for (int64_t z = 0; z < slices; z++) {
        const float *plane;
        SL_TRY(sl_gray_plane(run, info, *values + z * info->shape.c * pixels, &mixed, &plane));
        SL_TRY(sl_device_copy(run->device, (float *)copy->data + z * pixels, plane,
                              pixels * sizeof(float)));
    }
    *values = copy->data;
    return SL_OK;
}

/* `values` are those of the box, which is a slice or a volume. */
static SlStatus align(SlRun *run, SlBox box, const float *values, SlAlignment *alignment)
{
    const SlNode *input = run->node->input, *reference = sl_node_input(run->node, "reference");
    SL_BLOCK block = {0};
    SL_SCRATCH reference_gray = {0};
    SL_SCRATCH moved_gray = {0};
    SL_SCRATCH blanked = {0};
    SL_TRY(sl_run_fetch(
        run, reference,
        reference_region(run->node, reference->info.shape, (SlRegion){.input = box}), &block));
    SlAlignedPair images = {block.data,
                            values,
                            {(int)input->info.shape.x, (int)input->info.shape.y, box.z.count},
                            ((const Params *)run->params)->may_turn};
    SL_TRY(make_gray(run, &reference->info, box.z.count, &reference_gray, &images.reference));
    SL_TRY(make_gray(run, &input->info, box.z.count, &moved_gray, &images.moved));
    SL_TRY(sl_blank_outside_mask(run, box, 1, &blanked, &images.moved));
    return sl_align(run, &images, alignment);
}

static SlStatus record(SlRun *run, int64_t z, SlAlignment alignment)
{
    SlSimilarity move = alignment.move;
    /* The seam lies where neither a slight turn nor a half turn falls. */
    double angle = move.angle < -135 ? move.angle + 360 : move.angle;
    double values[] = {angle, move.scale, move.dx, move.dy, alignment.confidence, alignment.dz};
    int count = moves_volumes(run->node) ? VOLUME_COLUMNS : SLICE_COLUMNS;
    SL_TRY(sl_run_add_row(run, z, values, count));
    for (int i = 0; i < count; i++)
        sl_findings_add_value(run->findings, columns[i].name, values[i], SL_MERGE_SAME);
    if (alignment.confidence < SL_SURE_CONFIDENCE)
        sl_findings_add_note(run->findings,
                             _("another alignment fits almost as well; check the result"));
    return SL_OK;
}

/* Fills slice i of the run's output. The input's slices lie `stride` apart. An end slice reaches
 * half a slice beyond its middle, so that the least shift in depth does not cost a whole one. */
static SlStatus move_back(SlRun *run, int64_t i, int64_t stride, SlAlignment alignment)
{
    SlShape shape = run->node->info.shape;
    int64_t samples = shape.c * sl_plane_pixels(shape);
    double z = (double)i + alignment.dz, last = (double)run->region.output.z.count - 1;
    SlWarpAffine job = {.result = (float *)run->output + i * samples, .planes = shape.c};
    if (z < -0.5 || z > last + 0.5)
        return SL_KERNEL(run, mix_planes, &(SlMixPlanes){job.result, job.result, samples, 0, NULL});
    z = CLAMP(z, 0, last);
    job.source = run->input + (int64_t)z * stride;
    SL_SCRATCH blend = {0};
    if (z > floor(z) && stride > 0) {
        const float weights[] = {(float)(ceil(z) - z), (float)(z - floor(z))};
        SL_TRY(sl_buffer_allocate(&blend, run->device, samples, sizeof(float)));
        SL_TRY(SL_KERNEL(run, mix_planes,
                         &(SlMixPlanes){job.source, blend.data, samples, 2, weights}));
        job.source = blend.data;
    }
    job.width = job.result_width = (int)shape.x;
    job.height = job.result_height = (int)shape.y;
    sl_similarity_apply(sl_similarity_inverse(alignment.move), &job);
    return SL_KERNEL(run, warp_affine, &job);
}

static SlStatus run_register(SlRun *run)
{
    SlShape shape = run->node->info.shape;
    SlBox box = run->region.output;
    int64_t samples = shape.c * sl_plane_pixels(shape);
    bool is_volume = moves_volumes(run->node);
    if (is_volume) /* which has one row, and no z */
        run->findings->results.table =
            sl_table_new_typed(SL_SCOPE_SLICE, columns, VOLUME_COLUMNS + (shape.t > 1));
    else
        sl_run_begin_table(run, columns, SLICE_COLUMNS);
    SlAlignment alignment = {0};
    for (int64_t i = 0; i < box.z.count; i++) {
        if (i == 0 || !is_volume) {
            SlBox part = is_volume ? box : sl_box_slice(shape, box.t, box.z.start + i);
            SL_TRY(align(run, part, run->input + i * samples, &alignment));
            SL_TRY(record(run, part.z.start, alignment));
        }
        SL_TRY(move_back(run, i, samples, alignment));
        SL_TRY(sl_run_progress(run, (double)(i + 1) / (double)box.z.count));
    }
    return SL_OK;
}

/* The follower reads each move from the step's table. */

static bool prepare_follower(SlNode *node, G_GNUC_UNUSED GError **error)
{
    int64_t channels = node->info.shape.c;
    node->info.shape = node->leader->info.shape;
    node->info.shape.c = channels;
    node->moves_pixels = true;
    return true;
}

static SlRegion follower_region(const SlNode *node, SlBox wanted)
{
    SlRegion boxes = region(node->leader, wanted);
    boxes.input = sl_input_aligned(node, node->input->info.shape, boxes);
    return boxes;
}

static SlBox leader_region(G_GNUC_UNUSED const SlNode *node, G_GNUC_UNUSED SlShape shape,
                           SlRegion region)
{
    return region.output;
}

static SlStatus run_follower(SlRun *run)
{
    SlShape shape = run->node->input->info.shape;
    SlSpan slices = run->region.output.z;
    bool is_volume = moves_volumes(run->node->leader);
    g_autoptr(SlTable) table = NULL;
    SL_TRY(sl_run_fetch_table(run, run->node->leader, run->region.output, &table));
    int z = sl_table_find_role(table, SL_COLUMN_Z);
    int64_t first_row = z < 0 ? 0 : slices.start - (int64_t)sl_table_row(table, 0)[z];
    for (int64_t i = 0; i < slices.count; i++) {
        const double *cells = sl_table_row(table, is_volume ? 0 : first_row + i);
        SlAlignment alignment = {{cells[0], cells[1], cells[2], cells[3]},
                                 .dz = is_volume ? cells[SLICE_COLUMNS] : 0};
        SL_TRY(move_back(run, i, shape.z > 1 ? shape.c * sl_plane_pixels(shape) : 0, alignment));
    }
    return SL_OK;
}

static const SlNode *follow(const SlNode *leader, const SlNode *image, GError **error)
{
    static const SlOp follower_op = {.id = "register",
                                     .inputs = {{"leader", leader_region}},
                                     .prepare = prepare_follower,
                                     .region = follower_region,
                                     .run = run_follower};
    SlNode *follower = sl_node_new_helper(leader, &follower_op, NULL, image);
    follower->leader = sl_node_use_upstream(follower, "leader", leader);
    return sl_node_prepare_helper(follower, error) ? follower : NULL;
}

const SlOp sl_op_register = {
    .id = "register",
    .version = 3,
    .version_1_settings = "channel=mean axes=xy",
    .family = SL_FAMILY_GEOMETRY,
    .title = N_("Register"),
    .summary = N_("Aligns an image to a reference"),
    .keywords = SL_KEYWORDS({N_("registration, align, alignment"), NULL},
                            {N_("drift, drift correction, correct drift, motion correction, "
                                "stabilize, phase correlation, phase_cross_correlation"),
                             "model=shift"},
                            {N_("Fourier-Mellin"), "model=similarity"}),
    .help = N_(
        "Finds the rotation and scale by phase correlation of the spectra in log-polar "
        "coordinates, resolves the ambiguity of 180°, and then finds the shift. Smooth images, "
        "volumes and images with gaps are then refined by least squares. The result is the input "
        "moved onto the reference, with zeros outside. Pixels without data are left out.\n\n"
        "The volumes of a series, or a volume whose reference is one, move as a whole: they turn "
        "and scale within their slices, and also shift by dz slices. Otherwise each plane of a "
        "stack is aligned by itself.\n\n"
        "The values and the table give angle, scale, dx and dy, which as the parameters of "
        "transform map the reference to the input. angle runs from -135 to 225. confidence "
        "is 1 - the next best match over the best: near 0 for unrelated, repeating or "
        "symmetric images, with a warning below 0.4. The two should share more than half "
        "their view and differ in scale by less than 2."),
    SL_OP_PARAMS,
    .inputs = {{"reference", reference_region}, SL_MASK_INPUT},
    .nan_rule = SL_NAN_SPREADS,
    .nan_remark = "leaves the sample out when it finds the move",
    .example = "transform dx=2 register reference=@input",
    .preview = SL_PREVIEW_IMAGE,
    .tolerance = {.error = 2e-3},
    .prepare = prepare,
    .region = region,
    .follow = follow,
    .run = run_register,
};
