/* A thread takes a band of rows through all the steps while it is in the cache. Each step spoils
 * one more row at either end, so the band has a halo. */
#include "kernels/runtime/cpu/cpu.h"
#include "kernels/tomography/kernels.h"

#define BAND_ROWS 48
#define HALO (SL_TV_STEPS + 1)
#define HELD_ROWS (BAND_ROWS + 2 * HALO)

enum {
    TARGET,
    LENGTH,
    RATE_X,
    RATE_Y,
    DUAL_X,
    DUAL_Y,
    PRIMAL,
    PLANES
};

/* The rows of the planes are interleaved, and have a cell that lies outside at either end. */
typedef struct {
    float *cells;
    int64_t pitch;
    int top; /* of the halo, in the image */
} Band;

SL_INLINE float *row_of(Band band, int plane, int y)
{
    return band.cells + ((int64_t)(y - band.top) * PLANES + plane) * band.pitch + 1;
}

SL_INLINE void load_row(SlTvStep job, Band band, int y)
{
    float *target = row_of(band, TARGET, y), *length = row_of(band, LENGTH, y);
    if (y < 0 || y >= job.size) {
        memset(target - 1, 0, (size_t)(PLANES * band.pitch) * sizeof(float));
        for (int x = -1; x <= job.size; x++)
            length[x] = -1;
        return;
    }
    int64_t start = (int64_t)y * job.size, pixels = (int64_t)job.size * job.size;
    const float *image = job.image + start, *ascent = job.ascent + start;
    const float *gains = job.gains + start;
    for (int x = 0; x < job.size; x++) {
        SlTvPixel pixel = sl_tv_pixel(&job, image[x], ascent[x], gains[x]);
        target[x] = pixel.target;
        length[x] = pixel.length;
    }
    length[job.size] = -1;
    row_of(band, DUAL_X, y)[-1] = row_of(band, PRIMAL, y)[job.size] = 0;
    memcpy(row_of(band, DUAL_X, y), job.dual + start, (size_t)job.size * sizeof(float));
    memcpy(row_of(band, DUAL_Y, y), job.dual + pixels + start, (size_t)job.size * sizeof(float));
}

SL_INLINE void find_rates(Band band, int size, int y)
{
    const float *own = row_of(band, LENGTH, y), *below = row_of(band, LENGTH, y + 1);
    float *rate_x = row_of(band, RATE_X, y), *rate_y = row_of(band, RATE_Y, y);
#pragma omp simd
    for (int x = 0; x < size; x++) {
        rate_x[x] = sl_tv_rate(own[x], own[x + 1], below[x]);
        rate_y[x] = sl_tv_rate(own[x], below[x], own[x + 1]);
    }
}

SL_INLINE void find_primal(SlTvStep job, Band band, int y, float *primal)
{
    const float *target = row_of(band, TARGET, y), *length = row_of(band, LENGTH, y);
    const float *dual_x = row_of(band, DUAL_X, y), *dual_y = row_of(band, DUAL_Y, y);
    const float *above = row_of(band, DUAL_Y, y - 1);
#pragma omp simd
    for (int x = 0; x < job.size; x++)
        primal[x] = sl_tv_primal(&job, target[x], length[x],
                                 (dual_x[x] - dual_x[x - 1]) + (dual_y[x] - above[x]));
}

SL_INLINE void move_dual(Band band, int size, int y)
{
    const float *own = row_of(band, PRIMAL, y), *below = row_of(band, PRIMAL, y + 1);
    const float *rate_x = row_of(band, RATE_X, y), *rate_y = row_of(band, RATE_Y, y);
    float *dual_x = row_of(band, DUAL_X, y), *dual_y = row_of(band, DUAL_Y, y);
#pragma omp simd
    for (int x = 0; x < size; x++) {
        float across = dual_x[x] + rate_x[x] * (own[x + 1] - own[x]);
        float down = dual_y[x] + rate_y[x] * (below[x] - own[x]);
        float shrinkage = sl_tv_shrinkage(across, down);
        dual_x[x] = across * shrinkage;
        dual_y[x] = down * shrinkage;
    }
}

SL_VECTORIZED static void step_band(SlTvStep job, int first, float *cells)
{
    int end = sl_min(first + BAND_ROWS, job.size), top = first - HALO, bottom = end + HALO;
    Band band = {NULL, job.size + 2, top};
    band.cells = cells;
    for (int y = top; y < bottom; y++)
        load_row(job, band, y);
    for (int y = top; y < bottom - 1; y++)
        find_rates(band, job.size, y);
    for (int step = 1; step <= SL_TV_STEPS; step++) {
        find_primal(job, band, top + step, row_of(band, PRIMAL, top + step));
        for (int y = top + step; y < bottom - step; y++) {
            find_primal(job, band, y + 1, row_of(band, PRIMAL, y + 1));
            move_dual(band, job.size, y);
        }
    }
    size_t bytes = (size_t)job.size * sizeof(float);
    for (int y = first; y < end; y++) {
        int64_t start = (int64_t)y * job.size;
        find_primal(job, band, y, job.result + start);
        memcpy(job.next_dual + start, row_of(band, DUAL_X, y), bytes);
        memcpy(job.next_dual + (int64_t)job.size * job.size + start, row_of(band, DUAL_Y, y),
               bytes);
    }
}

SlStatus sl_cpu_tv_step(SlDevice *device, const SlTvStep *job)
{
    SL_SCRATCH cells = {0};
    SL_TRY(sl_cpu_allocate_per_thread(&cells, device, (int64_t)HELD_ROWS * PLANES * (job->size + 2),
                                      sizeof(float)));
    SL_PARALLEL_FOR(device, 1)
    for (int first = 0; first < job->size; first += BAND_ROWS)
        step_band(*job, first, sl_cpu_own_part(&cells));
    return SL_OK;
}
