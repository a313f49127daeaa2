#include "core/data/orientation.h"
#include "core/engine/validity.h"
#include "core/ops/common/planes.h"
#include "core/ops/common/volume.h"
#include "kernels/geometry/kernels.h"

/* An input within this share of the memory is read whole, and then serves every slice. */
#define WHOLE_DIVISOR 4

#define PARAMS(P)                                                                                  \
    P(REAL, azimuth, "azimuth", .label = N_("Azimuth"), .initial = "0", .min = -3600, .max = 3600, \
      .slider_min = -180, .slider_max = 180, .unit = "°",                                          \
      .help = N_("About the z axis. At an elevation of 0, 0 gives XZ slices and -90 YZ slices"))   \
    P(REAL, elevation, "elevation", .label = N_("Elevation"), .initial = "90", .min = -90,         \
      .max = 90, .slider_min = -90, .slider_max = 90, .unit = "°",                                 \
      .help = N_("90 looks down on the slices as they are, and 0 looks from the side"))            \
    P(CHOICE, is_nearest, "interpolation", .label = N_("Interpolation"), .initial = "linear",      \
      .choices = SL_CHOICES("linear", "nearest"), .is_advanced = true,                             \
      .help = N_("Labels and masks always take the nearest pixel"))
SL_DECLARE_PARAMS(PARAMS);

typedef struct {
    SlReslice job;
    bool reads_whole;
} Prepared;

/* The middles of the two volumes coincide. `steps` are those of the result's axes along this one.
 */
static SlResliceAxis place_axis(int64_t length, SlVector steps, SlShape result)
{
    SlVector last = {(double)result.x - 1, (double)result.y - 1, (double)result.z - 1};
    return (SlResliceAxis){((double)length - 1 - sl_vector_dot(steps, last)) / 2, steps.x, steps.y,
                           steps.z, .length = (int)length};
}

static int64_t count_voxels(SlVector sides, SlVector direction)
{
    return (int64_t)CLAMP(ceil(sl_box_length_along(sides, direction) - 1e-6), 1, INT32_MAX);
}

static bool lay_out_grid(SlNode *node, SlReslice *job, GError **error)
{
    const Params *params = node->params;
    SlImageInfo *info = &node->info;
    SlShape from = info->shape, *to = &info->shape;
    if (from.z > 1 && info->pixel_size.x > 0 && !(info->pixel_size.z > 0))
        return sl_fail(error, SL_ERROR_DATA,
                       _("the distance between slices is not known; give it, as with "
                         "--pixel-size 0.5,0.5,2um"));
    SlPixelSize size = sl_voxel_size(info);
    double side = fmin(fmin(size.x, size.y), size.z);
    SlVector voxel = {size.x / side, size.y / side, size.z / side};
    SlVector sides =
        sl_vector_multiply(voxel, (SlVector){(double)from.x, (double)from.y, (double)from.z});
    SlViewAxes axes = sl_orientation_axes((SlOrientation){params->azimuth, params->elevation});
    to->x = count_voxels(sides, axes.right);
    to->y = count_voxels(sides, axes.down);
    to->z = count_voxels(sides, axes.forward);
    SlVector right = sl_vector_divide(axes.right, voxel), down = sl_vector_divide(axes.down, voxel),
             forward = sl_vector_divide(axes.forward, voxel);
    job->x = place_axis(from.x, (SlVector){right.x, down.x, forward.x}, *to);
    job->y = place_axis(from.y, (SlVector){right.y, down.y, forward.y}, *to);
    job->z = place_axis(from.z, (SlVector){right.z, down.z, forward.z}, *to);
    if (info->pixel_size.x > 0)
        info->pixel_size = (SlPixelSize){side, side, side};
    node->fills_in = fmod(params->azimuth, 90) != 0 || fmod(params->elevation, 90) != 0;
    return sl_shape_check(*to, "pixel size", error);
}

static bool prepare(SlNode *node, GError **error)
{
    const Params *params = node->params;
    SlImageInfo *info = &node->info;
    SlShape from = info->shape;
    Prepared *prepared = sl_node_allocate(node, 1, sizeof *prepared);
    node->prepared = prepared;
    info->kind = node->input->info.kind;
    if (node->leader) { /* its image may have one slice for all */
        SlShape led = node->leader->info.shape;
        prepared->job = ((const Prepared *)node->leader->prepared)->job;
        info->shape = (SlShape){from.t, led.z, from.c, led.y, led.x};
        info->pixel_size = node->leader->info.pixel_size;
    } else if (!lay_out_grid(node, &prepared->job, error)) {
        return false;
    }
    prepared->job.is_nearest |= params->is_nearest || sl_kind_is_segmentation(info->kind);
    prepared->reads_whole = (size_t)sl_box_samples(sl_box_whole(from, 0), from) <=
                            sl_node_memory_budget(node) / WHOLE_DIVISOR / sizeof(float);
    sl_node_leave_frame(node);
    node->reads_labels = true;
    info->has_flat_objects &= params->elevation == 90;
    return true;
}

static const SlNode *follow(const SlNode *leader, const SlNode *image, GError **error)
{
    return sl_follow_with(leader, leader->params, image, error);
}

/* The voxels that the box's corners lie between, with one to spare. */
static SlSpan span_read(const SlResliceAxis *axis, SlBox box, int64_t width, int64_t length)
{
    double low = INFINITY, high = -INFINITY;
    for (int corner = 0; corner < 8; corner++) {
        double position =
            sl_reslice_position(axis, corner & 1 ? (int)width - 1 : 0,
                                (int)(corner & 2 ? sl_span_end(box.y) - 1 : box.y.start),
                                (int)(corner & 4 ? sl_span_end(box.z) - 1 : box.z.start));
        low = fmin(low, position);
        high = fmax(high, position);
    }
    int64_t first = (int64_t)CLAMP(low - 1, 0, (double)length - 1);
    return (SlSpan){first, (int64_t)CLAMP(high + 2, 0, (double)length - 1) - first + 1};
}

static SlRegion region(const SlNode *node, SlBox wanted)
{
    const Prepared *prepared = node->prepared;
    SlShape from = node->input->info.shape;
    SlBox input = sl_box_whole(from, wanted.t);
    if (!prepared->reads_whole) {
        input.y = span_read(&prepared->job.y, wanted, node->info.shape.x, from.y);
        input.z = span_read(&prepared->job.z, wanted, node->info.shape.x, from.z);
    }
    return (SlRegion){input, wanted, wanted};
}

static SlStatus run_reslice(SlRun *run)
{
    SlReslice job = ((const Prepared *)run->prepared)->job;
    SlBox from = run->region.input, to = run->region.output;
    job.source = run->input;
    job.result = run->output;
    job.x.held = job.x.length;
    job.y.first = (int)from.y.start;
    job.y.held = (int)from.y.count;
    job.z.first = (int)from.z.start;
    job.z.held = (int)from.z.count;
    job.channels = (int)run->node->info.shape.c;
    job.result_width = (int)run->node->info.shape.x;
    job.result_height = (int)to.y.count;
    job.result_slices = (int)to.z.count;
    job.top = (int)to.y.start;
    job.front = (int)to.z.start;
    return SL_KERNEL(run, reslice, &job);
}

const SlOp sl_op_reslice = {
    .id = "reslice",
    .version = 1,
    .family = SL_FAMILY_GEOMETRY,
    .title = N_("Reslice"),
    .summary = N_("Cuts a volume into slices along any plane"),
    .keywords = SL_KEYWORDS({N_("oblique, multiplanar reformation, MPR, reorient"), NULL},
                            {N_("isotropic, cubic voxels"), NULL}),
    .help = N_("Gives the volume as a viewer at these angles sees it, from the nearest slice to "
               "the farthest. Its voxels are cubes of the input's shortest side, interpolated "
               "trilinearly. The result holds the whole volume, with zeros around it, which are "
               "no part of the valid region. With cubic voxels, multiples of 90° copy values "
               "exactly."),
    SL_OP_PARAMS,
    .accepts = ~(SL_KIND_BIT(SL_KIND_PROJECTIONS) | SL_KIND_BIT(SL_KIND_SINOGRAM)),
    .refusal = N_("a scan is no volume; reconstruct it first"),
    .suits_objects = true,
    .nan_rule = SL_NAN_SPREADS,
    .example = "reslice azimuth=20 elevation=80",
    .prepare = prepare,
    .region = region,
    .follow = follow,
    .run = run_reslice,
};
