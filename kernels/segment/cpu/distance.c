/* The lower envelope of parabolas, in time linear in the length of a line. */
#include "kernels/runtime/cpu/cpu.h"
#include "kernels/segment/kernels.h"

/* Neighbouring lines that share cache lines. */
#define BUNDLE 16

/* Lowest from sample `from` on. */
typedef struct {
    int64_t apex, square, from;
} Parabola;

SL_INLINE int64_t height_at(Parabola parabola, int64_t weight, int64_t i)
{
    return parabola.square + weight * (i - parabola.apex) * (i - parabola.apex);
}

static void sweep_stretch(int64_t *line, int64_t length, int64_t weight, Parabola *envelope)
{
    int64_t count = 0;
    for (int64_t i = 0; i < length; i++) {
        Parabola next = {i, line[i], 0};
        if (next.square >= SL_FAR)
            continue;
        for (; count > 0; count--) {
            Parabola last = envelope[count - 1];
            int64_t excess =
                height_at(next, weight, last.from) - height_at(last, weight, last.from);
            if (excess > 0) {
                next.from = last.from + sl_divide_up(excess, 2 * weight * (i - last.apex));
                break;
            }
        }
        if (next.from < length)
            envelope[count++] = next;
    }
    for (int64_t i = length - 1; i >= 0 && count > 0; i--) {
        line[i] = height_at(envelope[count - 1], weight, i);
        count -= i == envelope[count - 1].from;
    }
}

/* Nothing behind the background is nearer than that, so objects are swept one by one. */
static void sweep_line(int64_t *line, int64_t length, int64_t weight, Parabola *envelope)
{
    for (int64_t i = 0; i < length; i++) {
        if (line[i] == 0)
            continue;
        int64_t first = i > 0 ? i - 1 : 0;
        while (i < length - 1 && line[i] != 0)
            i++;
        sweep_stretch(line + first, i + 1 - first, weight, envelope);
    }
}

static void sweep_bundle(int64_t *squares, SlDistanceAxis axis, int lines, int64_t *copies,
                         Parabola *envelope)
{
    for (int64_t i = 0; i < axis.length; i++)
        for (int line = 0; line < lines; line++)
            copies[line * axis.length + i] = squares[i * axis.stride + line];
    for (int line = 0; line < lines; line++)
        sweep_line(copies + line * axis.length, axis.length, axis.weight, envelope);
    for (int64_t i = 0; i < axis.length; i++)
        for (int line = 0; line < lines; line++)
            squares[i * axis.stride + line] = copies[line * axis.length + i];
}

static SlStatus sweep_axis(SlDevice *device, int64_t *squares, int64_t count, SlDistanceAxis axis)
{
    int64_t bundles = sl_divide_up(axis.stride, BUNDLE), sheet = axis.length * axis.stride;
    int most = (int)(axis.stride < BUNDLE ? axis.stride : BUNDLE);
    SL_SCRATCH copies = {0};
    SL_SCRATCH envelopes = {0};
    SL_TRY(sl_cpu_allocate_per_thread(&copies, device, most * axis.length, sizeof(int64_t)));
    SL_TRY(sl_cpu_allocate_per_thread(&envelopes, device, axis.length, sizeof(Parabola)));
    SL_PARALLEL_FOR(device, 4)
    for (int64_t i = 0; i < count / sheet * bundles; i++) {
        int64_t first = i % bundles * BUNDLE;
        if (!sl_device_is_cancelled(device))
            sweep_bundle(squares + i / bundles * sheet + first, axis,
                         sl_min(most, (int)(axis.stride - first)), sl_cpu_own_part(&copies),
                         sl_cpu_own_part(&envelopes));
    }
    return sl_cpu_outcome(device);
}

SlStatus sl_cpu_distance(SlDevice *device, const SlDistance *job)
{
    SlExtent extent = job->voxels.extent;
    SlMetric metric = sl_metric_of(job);
    int64_t count = sl_extent_voxels(extent);
    SL_SCRATCH storage = {0};
    SL_TRY(sl_buffer_allocate(&storage, device, count, sizeof(int64_t)));
    int64_t *squares = storage.data;
    SL_PARALLEL_FOR(device, 16)
    for (int64_t row = 0; row < extent.depth * extent.height; row++) {
        int64_t z = row / extent.height;
        int start = (int)(row % extent.height) * extent.width;
        for (int x = 0; x < extent.width; x++)
            squares[row * extent.width + x] = sl_first_square(job, z, start + x);
    }
    for (int i = 0; i < metric.axis_count; i++)
        if (metric.axes[i].length > 1)
            SL_TRY(sweep_axis(device, squares, count, metric.axes[i]));
#pragma omp parallel for num_threads(device->threads)
    for (int64_t i = 0; i < count; i++)
        job->result[i] = squares[i] == 0 ? 0 : sl_distance_of(&metric, squares[i]);
    return SL_OK;
}

/* False if the mask has other values. */
static bool seed_erosion(const SlDevice *device, const SlErodeMask *job, int64_t *squares)
{
    SlExtent extent = job->erosion.voxels.extent;
    float spreading = sl_spreading_value(job);
    int others = 0;
#pragma omp parallel for num_threads(device->threads) reduction(| : others)
    for (int64_t row = 0; row < extent.depth * extent.height; row++) {
        int64_t z = row / extent.height;
        int start = (int)(row % extent.height) * extent.width;
        for (int x = 0; x < extent.width; x++) {
            others |= sl_is_other_value(job, z, start + x);
            squares[row * extent.width + x] =
                sl_erosion_input(&job->erosion, z, start + x) == spreading ? 0 : SL_FAR;
        }
    }
    return !others;
}

SlStatus sl_cpu_erode_mask(SlDevice *device, const SlErodeMask *job)
{
    const SlErode *erosion = &job->erosion;
    SlExtent extent = erosion->voxels.extent;
    SlMetric metric = sl_metric_of_erosion(job);
    int64_t count = sl_extent_voxels(extent), limit = sl_footprint_square(job, &metric);
    SL_SCRATCH storage = {0};
    SL_TRY(sl_buffer_allocate(&storage, device, count, sizeof(int64_t)));
    int64_t *squares = storage.data;
    *job->has_other_values = !seed_erosion(device, job, squares);
    if (*job->has_other_values)
        return SL_OK;
    for (int axis = 0; axis < metric.axis_count; axis++) {
        if (metric.axes[axis].length > 1)
            SL_TRY(sweep_axis(device, squares, count, metric.axes[axis]));
        if (!job->is_box)
            continue;
#pragma omp parallel for num_threads(device->threads)
        for (int64_t i = 0; i < count; i++)
            squares[i] = squares[i] <= limit ? 0 : SL_FAR;
    }
    squares += erosion->first_slice * sl_extent_pixels(extent);
    SL_PARALLEL_FOR(device, 16)
    for (int64_t row = 0; row < erosion->slices * extent.height; row++) {
        int64_t slice = row / extent.height;
        int start = (int)(row % extent.height) * extent.width;
        for (int x = 0; x < extent.width; x++)
            erosion->result[slice * erosion->result_stride + start + x] =
                sl_eroded_mask(job, slice, start + x, squares[row * extent.width + x] <= limit);
    }
    return SL_OK;
}
