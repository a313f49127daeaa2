#include "kernels/detect/kernels.h"
#include "kernels/runtime/cpu/cpu.h"

#define BAND_ROWS 32
/* Thinning needs magnitudes one pixel out, and they need the blur one pixel further. */
#define HALO 2

/* Rows [top - HALO, top + rows + HALO) of the plane, with HALO more columns on each side. */
SL_VECTORIZED static void load_band(const SlSmoothed *plane, int top, int rows, float *band)
{
    int64_t width = plane->width;
    for (int i = 0; i < rows + 2 * HALO; i++) {
        int y = sl_clamp(top + i - HALO, 0, plane->height - 1);
        const float *source = plane->blurred + y * width, *gain_x = plane->gain_x;
        float gain_y = plane->gain_y[y], *row = band + i * (width + 2L * HALO) + HALO;
#pragma omp simd
        for (int x = 0; x < width; x++)
            row[x] = source[x] * (gain_x[x] * gain_y);
        for (int x = 1; x <= HALO; x++) {
            row[-x] = row[0];
            row[width - 1 + x] = row[width - 1];
        }
    }
}

SL_VECTORIZED static void band_energy(const float *band, int width, int rows, double *sums)
{
    int64_t stride = width + 2 * HALO;
    double sum = 0;
    int lost = 0;
    for (int y = 0; y < rows; y++) {
        const float *row = band + (y + HALO) * stride + HALO;
#pragma omp simd reduction(+ : sum, lost)
        for (int x = 0; x < width; x++) {
            float square =
                sl_gradient_square(sl_sobel(row + x - stride, row + x, row + x + stride));
            sum += square <= FLT_MAX ? square : 0;
            lost += !(square <= FLT_MAX);
        }
    }
    sums[0] = sum;
    sums[1] = lost;
}

static int64_t band_size(const SlSmoothed *plane)
{
    return (int64_t)(BAND_ROWS + 2 * HALO) * (plane->width + 2 * HALO);
}

SlStatus sl_cpu_gradient_energy(SlDevice *device, const SlGradientEnergy *job)
{
    const SlSmoothed *plane = &job->plane;
    int bands = (int)sl_divide_up(plane->height, BAND_ROWS);
    SL_SCRATCH samples = {0};
    SL_SCRATCH energies = {0};
    SL_TRY(sl_cpu_allocate_per_thread(&samples, device, band_size(plane), sizeof(float)));
    SL_TRY(sl_buffer_allocate(&energies, device, bands, sizeof(double[2])));
    double(*sums)[2] = energies.data;
    SL_PARALLEL_FOR(device, 1)
    for (int band = 0; band < bands; band++) {
        int rows = sl_min(BAND_ROWS, plane->height - band * BAND_ROWS);
        load_band(plane, band * BAND_ROWS, rows, sl_cpu_own_part(&samples));
        band_energy(sl_cpu_own_part(&samples), plane->width, rows, sums[band]);
    }
    job->sums[0] = job->sums[1] = 0;
    for (int band = 0; band < bands; band++) {
        job->sums[0] += sums[band][0];
        job->sums[1] += sums[band][1];
    }
    return SL_OK;
}

SL_VECTORIZED static void thin_band(const SlTraceEdges *job, int top, int rows, const float *band,
                                    float *magnitudes)
{
    int width = job->plane.width, stride = width + 2 * HALO;
    for (int64_t y = HALO - 1; y <= rows + HALO; y++) {
        const float *row = band + y * stride + HALO;
        float *magnitude = magnitudes + y * stride + HALO;
#pragma omp simd
        for (int x = 0; x < width; x++)
            magnitude[x] =
                sqrtf(sl_gradient_square(sl_sobel(row + x - stride, row + x, row + x + stride)));
    }
    for (int64_t y = 0; y < rows; y++) {
        float *result = job->result + (top + y) * width;
        memset(result, 0, (size_t)width * sizeof(float));
        if (top + y == 0 || top + y == job->plane.height - 1)
            continue;
        const float *row = band + (y + HALO) * stride + HALO;
        const float *magnitude = magnitudes + (y + HALO) * stride + HALO;
        for (int x = 1; x < width - 1; x++)
            if (magnitude[x] >= job->low)
                result[x] = sl_classify_edge(magnitude + x, stride,
                                             sl_sobel(row + x - stride, row + x, row + x + stride),
                                             job->low, job->high);
    }
}

/* Walks the chain of weak pixels that holds `start`, and keeps it if it touches a strong one. Edges
 * never lie on the outermost ring, so all eight neighbours exist. */
static void settle_chain(float *edges, int width, int start, int32_t *chain)
{
    const int neighbours[] = {-width - 1, -width, -width + 1, -1, 1, width - 1, width, width + 1};
    int length = 1;
    bool is_anchored = false;
    chain[0] = start;
    edges[start] = 0;
    for (int next = 0; next < length; next++) {
        for (int i = 0; i < 8; i++) {
            int other = chain[next] + neighbours[i];
            is_anchored |= edges[other] > 0;
            if (edges[other] < 0) {
                edges[other] = 0;
                chain[length++] = other;
            }
        }
    }
    for (int i = 0; is_anchored && i < length; i++)
        edges[chain[i]] = 1;
}

SlStatus sl_cpu_trace_edges(SlDevice *device, const SlTraceEdges *job)
{
    const SlSmoothed *plane = &job->plane;
    int pixels = plane->width * plane->height;
    SL_SCRATCH samples = {0};
    SL_SCRATCH chain = {0};
    SL_TRY(sl_cpu_allocate_per_thread(&samples, device, 2 * band_size(plane), sizeof(float)));
    SL_TRY(sl_buffer_allocate(&chain, device, pixels, sizeof(int32_t)));
    SL_PARALLEL_FOR(device, 1)
    for (int top = 0; top < plane->height; top += BAND_ROWS) {
        int rows = sl_min(BAND_ROWS, plane->height - top);
        float *band = sl_cpu_own_part(&samples);
        load_band(plane, top, rows, band);
        thin_band(job, top, rows, band, band + band_size(plane));
    }
    for (int pixel = 0; pixel < pixels; pixel++)
        if (job->result[pixel] < 0)
            settle_chain(job->result, plane->width, pixel, chain.data);
    return SL_OK;
}
