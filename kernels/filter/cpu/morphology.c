/* Horner's scheme: a row of the result starts from the source rows under the widest chords, and is
 * eroded along x by the step down to the next reach before the rows under those chords join it. The
 * cost grows with the number of chords, not with the footprint's area. */
#include "kernels/filter/kernels.h"
#include "kernels/runtime/cpu/cpu.h"

#include <stdlib.h>

/* The rows of a band take a few chords each in turn, and so find each other's sources cached. */
#define BAND_ROWS 16
#define CHORDS_IN_TURN 32
#define ROWS_AT_ONCE 4
#define LINE_FLOATS 16

typedef struct {
    SlErode job;         /* its chords by falling reach */
    const float *source; /* sl_erosion_input() of every voxel */
    int width, margin;   /* rows at work are infinite for `margin` beyond both ends */
} Erosion;

static int compare_reaches(const void *first, const void *second)
{
    return ((const SlChord *)second)->reach - ((const SlChord *)first)->reach;
}

SL_VECTORIZED static void load_row(SlErode job, int64_t row, float *values)
{
    SlExtent extent = job.voxels.extent;
    int64_t z = row / extent.height;
    int start = (int)(row % extent.height) * extent.width;
    if (job.voxels.mask) {
        for (int x = 0; x < extent.width; x++)
            values[x] = sl_erosion_input(&job, z, start + x);
        return;
    }
    const float *source = (const float *)job.voxels.values + z * job.voxels.stride + start;
    float sign = job.is_dilation ? -1 : 1;
#pragma omp simd
    for (int x = 0; x < extent.width; x++)
        values[x] = sl_minf(sign * source[x], INFINITY);
}

/* to = from, eroded by `step` and lowered by two rows at most; or, for step 0, by ROWS_AT_ONCE. */
SL_INLINE void lower(float *to, const float *from, int width, int step, const float *const *rows,
                     int count)
{
    const float *a = count > 0 ? rows[0] : from, *b = count > 1 ? rows[1] : a;
    const float *c = count > 2 ? rows[2] : step > 0 ? from - step : a;
    const float *d = count > 3 ? rows[3] : step > 0 ? from + step : a;
#pragma omp simd
    for (int x = 0; x < width; x++)
        to[x] = sl_minf(sl_minf(sl_minf(a[x], b[x]), sl_minf(c[x], d[x])), from[x]);
}

/* Steps at most double the reach gained, so that none jumps over the end of the row. The last one
 * takes two rows along. */
SL_INLINE void widen(float **least, float **spare, int width, int reach, const float *const *rows,
                     int count)
{
    for (int gained = 0; gained < reach;) {
        int step = sl_min(gained + 1, reach - gained);
        gained += step;
        float *from = *least;
        lower(*spare, from, width, step, rows, gained == reach ? count : 0);
        *least = *spare;
        *spare = from;
    }
}

SL_VECTORIZED static void take_chords(const Erosion *erosion, int first, int end, int64_t z, int y,
                                      float **least, float **spare)
{
    const SlChord *chords = erosion->job.chords;
    SlExtent extent = erosion->job.voxels.extent;
    for (int i = first; i < end;) {
        int reach = chords[i].reach, drop = i > 0 ? chords[i - 1].reach - reach : 0, count = 0;
        const float *rows[ROWS_AT_ONCE];
        for (; i < end && chords[i].reach == reach && count < (drop > 0 ? 2 : ROWS_AT_ONCE); i++) {
            int64_t slice = z + chords[i].dz, row = y + chords[i].dy;
            if (slice >= 0 && slice < extent.depth && row >= 0 && row < extent.height)
                rows[count++] = erosion->source + (slice * extent.height + row) * extent.width;
        }
        if (drop > 0)
            widen(least, spare, extent.width, drop, rows, count);
        else if (count > 0)
            lower(*least, *least, extent.width, 0, rows, count);
    }
    if (end == erosion->job.chord_count)
        widen(least, spare, extent.width, chords[end - 1].reach, NULL, 0);
}

SL_VECTORIZED static void store_row(SlErode job, int64_t slice, int y, const float *least)
{
    int width = job.voxels.extent.width, start = y * width;
    float *result = job.result + slice * job.result_stride + start;
    if (job.is_unfinished || job.voxels.mask) {
        for (int x = 0; x < width; x++)
            result[x] = sl_erosion_output(&job, slice, start + x, least[x]);
        return;
    }
    const float *own =
        (const float *)job.voxels.values + (job.first_slice + slice) * job.voxels.stride + start;
    float sign = job.is_dilation ? -1 : 1;
#pragma omp simd
    for (int x = 0; x < width; x++)
        result[x] = fabsf(own[x]) >= 0 ? sign * least[x] : own[x];
    if (!job.minuend)
        return;
#pragma omp simd
    for (int x = 0; x < width; x++)
        result[x] = job.minuend[slice * job.result_stride + start + x] - result[x];
}

static int64_t row_pitch(const Erosion *erosion)
{
    return sl_divide_up(erosion->width, LINE_FLOATS) * LINE_FLOATS + 2 * (int64_t)erosion->margin;
}

static void erode_band(const SlDevice *device, const Erosion *erosion, int64_t slice, int top,
                       float *memory)
{
    const SlErode *job = &erosion->job;
    int rows = sl_min(BAND_ROWS, job->voxels.extent.height - top);
    int64_t pitch = row_pitch(erosion);
#pragma omp simd
    for (int64_t i = 0; i < (rows + 1) * pitch; i++)
        memory[i] = INFINITY;
    float *least[BAND_ROWS], *spare = memory + rows * pitch + erosion->margin;
    for (int i = 0; i < rows; i++)
        least[i] = memory + i * pitch + erosion->margin;
    for (int first = 0; first < job->chord_count; first += CHORDS_IN_TURN) {
        if (sl_device_is_cancelled(device))
            return;
        for (int i = 0; i < rows; i++)
            take_chords(erosion, first, sl_min(first + CHORDS_IN_TURN, job->chord_count),
                        job->first_slice + slice, top + i, &least[i], &spare);
    }
    for (int i = 0; i < rows; i++)
        store_row(*job, slice, top + i, least[i]);
}

SlStatus sl_cpu_erode(SlDevice *device, const SlErode *job)
{
    SlExtent extent = job->voxels.extent;
    Erosion erosion = {*job, job->first_pass, extent.width,
                       (int)sl_divide_up(sl_widest_reach(job), LINE_FLOATS) * LINE_FLOATS};
    SL_SCRATCH chords = {0};
    SL_SCRATCH source = {0};
    SL_SCRATCH rows = {0};
    SL_TRY(sl_buffer_upload(&chords, device, job->chords, job->chord_count, sizeof(SlChord)));
    qsort(chords.data, (size_t)job->chord_count, sizeof(SlChord), compare_reaches);
    erosion.job.chords = chords.data;
    if (!job->first_pass) {
        SL_TRY(sl_buffer_allocate(&source, device, sl_extent_voxels(extent), sizeof(float)));
        erosion.source = source.data;
        SL_PARALLEL_FOR(device, BAND_ROWS)
        for (int64_t row = 0; row < extent.depth * extent.height; row++)
            load_row(*job, row, (float *)source.data + row * extent.width);
    }
    SL_TRY(sl_cpu_allocate_per_thread(&rows, device, (BAND_ROWS + 1) * row_pitch(&erosion),
                                      sizeof(float)));
    int64_t bands = sl_divide_up(extent.height, BAND_ROWS);
    SL_PARALLEL_FOR(device, 1)
    for (int64_t i = 0; i < job->slices * bands; i++)
        erode_band(device, &erosion, i / bands, (int)(i % bands) * BAND_ROWS,
                   sl_cpu_own_part(&rows));
    return sl_cpu_outcome(device);
}
