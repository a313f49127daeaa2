/* The direct projectors. Both directions add one linearly resampled line to another. */
#include "kernels/filter/cpu/border.h"
#include "kernels/runtime/cpu/cpu.h"
#include "kernels/tomography/cpu/detector-window.h"
#include "kernels/tomography/kernels.h"

#define BAND_ROWS 8
#define ANGLE_GROUP 4
#define LANES 8
/* Zeros on each side of a line, so that whole vectors can be loaded near its ends. */
#define GUARD 32

typedef float Vector __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
typedef int32_t Indices __attribute__((vector_size(4 * LANES)));

#ifdef __clang__
#define PICK(result, low, high, indices)                                                           \
    for (int lane = 0; lane < LANES; lane++)                                                       \
    (result)[lane] =                                                                               \
        (indices)[lane] < LANES ? (low)[(indices)[lane]] : (high)[(indices)[lane] - LANES]
#else
#define PICK(result, low, high, indices) (result) = __builtin_shuffle(low, high, indices)
#endif

/* sums[i] += line(start + step i) for i in [first, end), for |step| <= sqrt 2. It may add up to
 * LANES - 1 further sums. Eight neighbours read at most 12 consecutive samples, so two loads and a
 * shuffle replace a gather. The line is interpolated linearly if `steepness` is 0, and else by
 * tents of that height and the area 1. */
SL_INLINE void add_resampled(float *sums, int first, int end, const float *line, int length,
                             double start, double step, float steepness)
{
    if (fabs(step) > 1e-9) {
        double enter = (-1 - start) / step, leave = (length - start) / step;
        double from = step > 0 ? enter : leave, to = step > 0 ? leave : enter;
        if (from >= end || to < first)
            return;
        first = from > first ? (int)from : first;
        end = to < end - 1 ? (int)to + 1 : end;
    } else if (!(start > -1 && start < length)) {
        return;
    }
    /* Lanes count from the one that reads lowest. */
    Vector lanes = {0, 1, 2, 3, 4, 5, 6, 7};
    double lowest_lane = step < 0 ? LANES - 1 : 0;
    Vector offsets = (lanes - (float)lowest_lane) * (float)step;
    double lowest = start + step * (first + lowest_lane) + GUARD;
    for (int i = first; i < end; i += LANES) {
        int base = (int)lowest;
        Vector positions = offsets + (float)(lowest - base), left, right;
        Indices indices = __builtin_convertvector(positions, Indices);
        const float *samples = line + base - GUARD;
        const Vector *at = (const Vector *)samples, *next = (const Vector *)(samples + 1);
        if (fabs(step) < 0.999) { /* then all indices are below LANES, even after rounding */
            PICK(left, at[0], at[0], indices);
            PICK(right, next[0], next[0], indices);
        } else {
            PICK(left, at[0], at[1], indices);
            PICK(right, next[0], next[1], indices);
        }
        Vector shares = positions - __builtin_convertvector(indices, Vector);
        if (steepness == 0) {
            *(Vector *)(sums + i) += left + shares * (right - left);
        } else {
            Vector near = 1 - steepness * shares, far = 1 - steepness * (1 - shares);
            near = (Vector)((Indices)near & (near > 0));
            far = (Vector)((Indices)far & (far > 0));
            *(Vector *)(sums + i) += steepness * (near * left + far * right);
        }
        lowest += step * LANES;
    }
}

/* Lines with GUARD zeros on each side. */
typedef struct {
    SlBuffer buffer;
    int length, count;
} Lines;

static float *line_at(const Lines *lines, int64_t index)
{
    return (float *)lines->buffer.data + index * (lines->length + 2 * GUARD) + GUARD;
}

static void release_lines(Lines *lines)
{
    sl_buffer_release(&lines->buffer);
}

#define SCRATCH_LINES __attribute__((cleanup(release_lines))) Lines

/* Sample i of line k is source[k line_stride + i stride]. */
static SlStatus copy_lines(SlDevice *device, Lines *lines, const float *source, int64_t line_stride,
                           int64_t stride)
{
    enum {
        GROUP = 16 /* a cache line of the source, when transposing */
    };
    int64_t pitch = lines->length + 2 * GUARD;
    SL_TRY(sl_buffer_allocate(&lines->buffer, device, lines->count * pitch, sizeof(float)));
    SL_PARALLEL_FOR(device, 1)
    for (int first = 0; first < lines->count; first += GROUP) {
        int group = sl_min(GROUP, lines->count - first);
        float *copy = line_at(lines, first);
        memset(copy - GUARD, 0, (size_t)(group * pitch) * sizeof(float));
        for (int k = 0; stride == 1 && k < group; k++)
            memcpy(copy + k * pitch, source + (first + k) * line_stride,
                   (size_t)lines->length * sizeof(float));
        for (int i = 0; stride != 1 && i < lines->length; i++)
            for (int k = 0; k < group; k++)
                copy[k * pitch + i] = source[(first + k) * line_stride + i * stride];
    }
    return SL_OK;
}

int sl_cpu_disc_start(int line, int lines, int length, int radius)
{
    if (radius <= 0)
        return 0;
    double across = line - (lines - 1) / 2.0;
    double half = sqrt(fmax((double)radius * radius - across * across, 0));
    int start = sl_max((int)((length - 1) / 2.0 - half), 0);
    while (2 * start < length && !sl_in_disc(start, line, length, lines, radius))
        start++;
    return start;
}

void sl_cpu_cut_window(const SlSinogram *sinogram, int row, SlDetectorWindow window, float *samples)
{
    sl_cpu_pad_row(samples, window.length, sinogram->data + row * sinogram->stride, sinogram->bins,
                   window.first_bin, SL_BORDER_CONSTANT);
    int faded = window.length / 2 - window.radius + SL_WINDOW_MARGIN;
    for (int i = 0; i < 2 * faded; i++) {
        int sample = i < faded ? i : window.length - 2 * faded + i;
        float weight = sl_window_weight(window, sample);
        samples[sample] = weight > 0 ? weight * samples[sample] : 0;
    }
}

SL_VECTORIZED static void backproject_band(const SlProjection *job, const Lines *rows, int top,
                                           float *sums)
{
    int band = sl_min(BAND_ROWS, job->height - top), starts[BAND_ROWS];
    int64_t pitch = job->width + LANES;
    memset(sums, 0, (size_t)(band * pitch) * sizeof(float));
    for (int y = 0; y < band; y++)
        starts[y] = sl_cpu_disc_start(top + y, job->height, job->width, job->disc_radius);
    for (int angle = 0; angle < rows->count; angle++) {
        SlDirection direction = job->directions[angle];
        double corner = job->center - direction.cosine * (job->width - 1) / 2 +
                        direction.sine * (job->height - 1) / 2;
        float steepness = (float)(1 / fmax(fabs(direction.cosine), fabs(direction.sine)));
        for (int y = 0; y < band; y++) {
            const float *row = line_at(rows, angle);
            double start = corner - direction.sine * (top + y);
            int end = job->width - starts[y];
            if (job->is_transpose) /* two calls, so that each is compiled for its case */
                add_resampled(sums + y * pitch, starts[y], end, row, rows->length, start,
                              direction.cosine, steepness);
            else
                add_resampled(sums + y * pitch, starts[y], end, row, rows->length, start,
                              direction.cosine, 0);
        }
    }
    for (int y = 0; y < band; y++) {
        float *result = job->image + (int64_t)(top + y) * job->width;
        memset(result, 0, (size_t)job->width * sizeof(float));
        for (int x = starts[y]; x < job->width - starts[y]; x++)
            result[x] = job->scale * sums[y * pitch + x];
    }
}

static SlStatus backproject_slice(SlDevice *device, const SlProjection *job)
{
    SCRATCH_LINES rows = {.length = job->sinogram.bins, .count = job->sinogram.rows};
    SL_SCRATCH sums = {0};
    SL_TRY(copy_lines(device, &rows, job->sinogram.data, job->sinogram.stride, 1));
    SL_TRY(sl_cpu_allocate_per_thread(&sums, device, (int64_t)BAND_ROWS * (job->width + LANES),
                                      sizeof(float)));
    SL_PARALLEL_FOR(device, 1)
    for (int top = 0; top < job->height; top += BAND_ROWS)
        if (!sl_device_is_cancelled(device))
            backproject_band(job, &rows, top, sl_cpu_own_part(&sums));
    return sl_cpu_outcome(device);
}

/* `lines` holds the image's columns, then its rows. */
SL_VECTORIZED static void project_group(const SlProjection *job, const Lines lines[2], int first,
                                        float *sums)
{
    int bins = job->sinogram.bins, group = sl_min(ANGLE_GROUP, job->sinogram.rows - first);
    int64_t pitch = bins + LANES;
    SlRayFamily rays[ANGLE_GROUP];
    memset(sums, 0, (size_t)(group * pitch) * sizeof(float));
    for (int i = 0; i < group; i++)
        rays[i] = sl_ray_family(job->directions[first + i], job->width, job->height);
    for (int line = 0; line < sl_max(job->width, job->height); line++) {
        for (int i = 0; i < group; i++) {
            const Lines *crossed = &lines[rays[i].is_steep];
            if (line < crossed->count)
                add_resampled(sums + i * pitch, 0, bins, line_at(crossed, line), crossed->length,
                              rays[i].start - rays[i].bin_step * job->center +
                                  rays[i].line_step * line,
                              rays[i].bin_step, 0);
        }
    }
    for (int i = 0; i < group; i++) {
        float *result = job->sinogram.data + (first + i) * job->sinogram.stride;
        float scale = job->scale * (float)rays[i].length;
        for (int bin = 0; bin < bins; bin++)
            result[bin] = scale * sums[i * pitch + bin];
    }
}

static SlStatus project_slice(SlDevice *device, const SlProjection *job)
{
    SCRATCH_LINES columns = {.length = job->height, .count = job->width};
    SCRATCH_LINES rows = {.length = job->width, .count = job->height};
    SL_SCRATCH sums = {0};
    SL_TRY(copy_lines(device, &columns, job->image, 1, job->width));
    SL_TRY(copy_lines(device, &rows, job->image, job->width, 1));
    SL_TRY(sl_cpu_allocate_per_thread(
        &sums, device, (int64_t)ANGLE_GROUP * (job->sinogram.bins + LANES), sizeof(float)));
    const Lines lines[2] = {columns, rows};
    SL_PARALLEL_FOR(device, 1)
    for (int first = 0; first < job->sinogram.rows; first += ANGLE_GROUP)
        if (!sl_device_is_cancelled(device))
            project_group(job, lines, first, sl_cpu_own_part(&sums));
    return sl_cpu_outcome(device);
}

static SlStatus for_each_slice(SlDevice *device, const SlProjection *job,
                               SlStatus (*run)(SlDevice *, const SlProjection *))
{
    for (int index = 0; index < sl_slice_count(job); index++) {
        SlProjection slice = sl_projection_slice(job, index);
        SL_TRY(run(device, &slice));
    }
    return SL_OK;
}

SlStatus sl_cpu_backproject_direct(SlDevice *device, const SlProjection *job)
{
    return for_each_slice(device, job, backproject_slice);
}

SlStatus sl_cpu_project_direct(SlDevice *device, const SlProjection *job)
{
    return for_each_slice(device, job, project_slice);
}
