#include "core/ops/common/mask.h"
#include "core/ops/common/planes.h"
#include "core/ops/geometry/alignment.h"
#include "kernels/geometry/kernels.h"

#define SURE_CONFIDENCE 0.4

#define PARAMS(P)                                                                                  \
    P(TEXT, reference, "reference", .label = N_("Reference"), .initial = "",                       \
      .role = sl_role_image,                                                                       \
      .help = N_("An image of the same size; by default a stack's first plane"))                   \
    P(CHOICE, may_turn, "model", .label = N_("Model"), .initial = "similarity",                    \
      .choices = SL_CHOICES("shift", "similarity"),                                                \
      .help = N_("similarity also finds a rotation and a scale"))                                  \
    SL_CHANNEL_PARAM(P)
SL_DECLARE_PARAMS(PARAMS);

static const SlColumn columns[] = {
    {"angle", .unit = SL_UNIT_DEGREES},   {"scale", .type = SL_CELL_REAL},
    {"dx", .unit = SL_UNIT_PIXELS},       {"dy", .unit = SL_UNIT_PIXELS},
    {"confidence", .type = SL_CELL_REAL},
};

static bool prepare(SlNode *node, GError **error)
{
    const Params *params = node->params;
    SlShape shape = node->info.shape;
    if (MIN(shape.x, shape.y) < SL_MIN_ALIGNED_SIDE)
        return sl_fail(error, SL_ERROR_DATA, _("the image is narrower than %d pixels"),
                       SL_MIN_ALIGNED_SIDE);
    sl_node_leave_frame(node);
    node->fills_in = true;
    if (!*params->reference) {
        sl_node_use_upstream(node, "reference", node->input);
        return shape.t * shape.z > 1 ||
               sl_fail(error, SL_ERROR_DATA, _("reference: give an image to align to"));
    }
    const SlNode *reference = sl_node_open_aligned(node, "reference", params->reference, error);
    if (reference && (params->may_turn || reference->info.pixel_size.x > 0)) {
        node->info.pixel_size.x = reference->info.pixel_size.x;
        node->info.pixel_size.y = reference->info.pixel_size.y;
    }
    return reference != NULL;
}

/* By default it is the first time point, or the first slice. */
static SlBox reference_region(const SlNode *node, SlShape shape, SlRegion region)
{
    if (*((const Params *)node->params)->reference)
        return sl_input_aligned(node, shape, region);
    return (SlBox){0, shape.t > 1 ? region.input.z : (SlSpan){0, 1}, region.input.y};
}

static SlStatus finite_gray(SlRun *run, const SlNode *node, const float *slice, SlBuffer *scratch,
                            const float **plane)
{
    SlRange range;
    SL_TRY(sl_gray_plane(run, &node->info, slice, scratch, plane));
    SL_TRY(sl_run_find_range(run, *plane, sl_plane_pixels(node->info.shape), &range));
    if (range.not_finite > 0)
        return sl_run_fail(run, _("the image or its reference has values that are not finite"));
    return SL_OK;
}

static SlStatus align_slice(SlRun *run, int64_t z, const float *slice, SlAlignment *alignment)
{
    const SlNode *input = run->node->input, *reference = sl_node_input(run->node, "reference");
    SlShape shape = input->info.shape;
    SlRegion region = {.input = sl_box_slice(shape, run->region.input.t, z)};
    SL_BLOCK block = {0};
    SL_SCRATCH reference_gray = {0};
    SL_SCRATCH moved_gray = {0};
    const float *fixed, *moved;
    SL_TRY(sl_run_fetch(run, reference, reference_region(run->node, reference->info.shape, region),
                        &block));
    SL_TRY(finite_gray(run, reference, block.data, &reference_gray, &fixed));
    SL_TRY(finite_gray(run, input, slice, &moved_gray, &moved));
    return sl_align(run, fixed, moved, (int)shape.x, (int)shape.y,
                    ((const Params *)run->params)->may_turn, alignment);
}

static SlStatus record(SlRun *run, int64_t z, SlAlignment alignment)
{
    SlSimilarity move = alignment.move;
    /* The seam lies where neither a slight turn nor a half turn falls. */
    double angle = move.angle < -135 ? move.angle + 360 : move.angle;
    double values[] = {angle, move.scale, move.dx, move.dy, alignment.confidence};
    SL_TRY(sl_run_add_row(run, z, values, G_N_ELEMENTS(values)));
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        sl_findings_add_value(run->findings, columns[i].name, values[i], SL_MERGE_SAME);
    if (alignment.confidence < SURE_CONFIDENCE)
        sl_findings_add_note(run->findings,
                             _("another alignment fits almost as well; check the result"));
    return SL_OK;
}

static SlStatus run_register(SlRun *run)
{
    SlShape shape = run->node->info.shape;
    SlSpan slices = run->region.output.z;
    int64_t samples = shape.c * sl_plane_pixels(shape);
    SlWarpAffine job = {.planes = shape.c};
    job.width = job.result_width = (int)shape.x;
    job.height = job.result_height = (int)shape.y;
    sl_run_begin_table(run, columns, G_N_ELEMENTS(columns));
    for (int64_t i = 0; i < slices.count; i++) {
        job.source = run->input + i * samples;
        job.result = (float *)run->output + i * samples;
        SlAlignment alignment;
        SL_TRY(align_slice(run, slices.start + i, job.source, &alignment));
        SL_TRY(record(run, slices.start + i, alignment));
        sl_similarity_apply(sl_similarity_inverse(alignment.move), &job);
        SL_TRY(SL_KERNEL(run, warp_affine, &job));
        SL_TRY(sl_run_progress(run, (double)(i + 1) / (double)slices.count));
    }
    return SL_OK;
}

/* The follower reads each slice's move from the step's table. */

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
    SlRegion region = sl_region_planes(node, wanted);
    region.input = sl_input_aligned(node, node->input->info.shape, region);
    return region;
}

static SlBox leader_region(G_GNUC_UNUSED const SlNode *node, G_GNUC_UNUSED SlShape shape,
                           SlRegion region)
{
    return region.output;
}

static SlStatus run_follower(SlRun *run)
{
    SlShape shape = run->node->info.shape;
    SlSpan slices = run->region.output.z;
    g_autoptr(SlTable) table = NULL;
    SL_TRY(sl_run_fetch_table(run, run->node->leader, run->region.output, &table));
    int z = sl_table_find_role(table, SL_COLUMN_Z);
    int64_t first_row = z < 0 ? 0 : slices.start - (int64_t)sl_table_row(table, 0)[z];
    int64_t samples = shape.c * sl_plane_pixels(shape);
    SlWarpAffine job = {.planes = shape.c};
    job.width = job.result_width = (int)shape.x;
    job.height = job.result_height = (int)shape.y;
    for (int64_t i = 0; i < slices.count; i++) {
        const double *move = sl_table_row(table, first_row + i);
        job.source = run->input + (run->node->input->info.shape.z > 1 ? i * samples : 0);
        job.result = (float *)run->output + i * samples;
        sl_similarity_apply(
            sl_similarity_inverse((SlSimilarity){move[0], move[1], move[2], move[3]}), &job);
        SL_TRY(SL_KERNEL(run, warp_affine, &job));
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
    .version = 2,
    .version_1_settings = "channel=mean",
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
        "coordinates, resolves the ambiguity of 180°, and then finds the shift. The result is the "
        "input moved onto the reference, with zeros outside. Each plane of a stack is "
        "aligned by itself.\n\n"
        "The values and the table give angle, scale, dx and dy, which as the parameters of "
        "transform map the reference to the input. angle runs from -135 to 225. confidence "
        "is 1 - the next best match over the best: near 0 for unrelated, repeating or "
        "symmetric images, with a warning below 0.4. The two should share more than half "
        "their view and differ in scale by less than 2."),
    SL_OP_PARAMS,
    .inputs = {{"reference", reference_region}},
    .nan_rule = SL_NAN_REFUSED,
    .example = "transform dx=2 register reference=@input",
    .preview = SL_PREVIEW_IMAGE,
    .tolerance = {.error = 2e-3},
    .prepare = prepare,
    .region = sl_region_planes,
    .follow = follow,
    .run = run_register,
};
