#include "kernels/runtime/cuda/fft.cuh"
#include "kernels/tomography/cuda/detector-window.cuh"
#include "kernels/tomography/kernels.h"
#include "kernels/tomography/log-polar.h"

namespace
{

/* Row i of `samples` is for the frequency first + i along rho. */
__global__ void sample_integrands(SlPatches patches, SlLogPolarGrid shape, int first,
                                  float2 *samples)
{
    patches.fill(samples, patches.width, [&](int point, int row) {
        SlLogPolarIntegrand integrand = sl_log_polar_integrand(shape, point, patches.width);
        double turns = integrand.turns * (first + row);
        float sine, cosine;
        sincospif(2 * (float)(turns - rint(turns)), &sine, &cosine);
        return float2{integrand.size * cosine, integrand.size * sine};
    });
}

/* The response has a row for each frequency along t, as the grid's spectrum has. */
__global__ void store_response(SlPatches patches, SlLogPolarGrid shape, int first, int points,
                               const float2 *integrals, float2 *response)
{
    patches.fill(response + first, shape.columns / 2 + 1, [&](int column, int m) {
        float2 integral = integrals[(int64_t)column * points + m];
        float gain = sl_log_polar_gain(shape, first + column, m, points);
        return float2{gain * integral.x, gain * integral.y};
    });
}

SlStatus build_response(SlDevice *device, SlDevicePlan *plan)
{
    SlLogPolarGrid shape = sl_log_polar_spectrum_shape(&plan->key);
    int points = sl_log_polar_quadrature_length(shape);
    int columns = shape.columns / 2 + 1, rows = shape.rows / 2 + 1;
    int batch = sl_fft_batch(columns, points * sizeof(float2));
    SL_SCRATCH storage = {};
    SL_TRY(sl_buffer_allocate(&plan->tables[0], device, (int64_t)columns * rows, sizeof(float2)));
    SL_TRY(sl_buffer_allocate(&storage, device, (int64_t)batch * points, sizeof(float2)));
    auto *samples = (float2 *)storage.data;
    for (int first = 0; first < columns; first += batch) {
        SlPatches integrands(points, batch), results(sl_min(batch, columns - first), rows);
        SL_TRY(sl_cuda_launch(device, sample_integrands, integrands.grid(), integrands, shape,
                              first, samples));
        SL_TRY(sl_cuda_fft(device, {points, 1, batch}, samples));
        SL_TRY(sl_cuda_launch(device, store_response, results.grid(), results, shape, first, points,
                              samples, (float2 *)plan->tables[0].data));
    }
    return SL_OK;
}

const SlPlanType RESPONSE = {0, build_response, nullptr};

/* The response is even along t, so one of its numbers serves two rows. */
__global__ void apply_response(SlLogPolarGrid shape, const float2 *response, float2 *spectrum)
{
    int64_t columns = shape.columns / 2 + 1,
            i = (int64_t)blockIdx.x * SL_BLOCK_THREADS + threadIdx.x;
    int64_t m = i / columns;
    if (m > shape.rows / 2)
        return;
    int64_t mirrored = m > 0 ? i + (shape.rows - 2 * m) * columns : i;
    float2 gain = response[i], own = spectrum[i], other = spectrum[mirrored];
    spectrum[i] = sl_multiply(own, gain);
    spectrum[mirrored] = sl_multiply(other, gain);
}

SlStatus convolve(SlDevice *device, const SlLogPolarSpan *span)
{
    SlLogPolarGrid shape = span->shape;
    SlPlanKey key = sl_log_polar_spectrum_key(shape);
    SlFftShape used = {shape.columns, 1, shape.used_rows};
    int64_t columns = shape.columns / 2 + 1;
    SL_HELD_PLAN plan = nullptr;
    SL_SCRATCH storage = {};
    SL_TRY(sl_plan_acquire(&plan, device, &RESPONSE, &key));
    SL_TRY(sl_buffer_allocate(&storage, device, shape.rows * columns, sizeof(float2)));
    auto *spectrum = (float2 *)storage.data;
    SL_TRY(sl_cuda_real_fft(device, used, span->grid, spectrum));
    SL_TRY(sl_cuda_clear(device, spectrum + shape.used_rows * columns,
                         (shape.rows - shape.used_rows) * columns * sizeof(float2)));
    SL_TRY(sl_cuda_fft_columns(device, (int)columns, shape.rows, false, spectrum));
    SL_TRY(sl_cuda_launch(device, apply_response,
                          {sl_divide_up((shape.rows / 2 + 1) * columns, SL_BLOCK_THREADS)}, shape,
                          (const float2 *)plan->tables[0].data, spectrum));
    SL_TRY(sl_cuda_fft_columns(device, (int)columns, shape.rows, true, spectrum));
    return sl_cuda_inverse_real_fft(device, used, spectrum, span->grid);
}

__global__ void sample_image(SlPatches patches, SlLogPolarSpan span)
{
    patches.fill(span.grid, span.shape.columns,
                 [&](int column, int row) { return sl_log_polar_image_node(&span, column, row); });
}

__global__ void sample_sinogram(SlPatches patches, SlLogPolarSpan span)
{
    patches.fill(span.grid, span.shape.columns, [&](int column, int row) {
        return sl_log_polar_sinogram_node(&span, column, row);
    });
}

__global__ void store_views(SlTiles tiles, SlLogPolarSpan span)
{
    SlTiles::Place place = tiles.place();
    if (int bin = place.left + threadIdx.x; bin < span.job.sinogram.bins)
        sl_log_polar_store_bin(&span, span.views[span.first_view + place.top], bin);
}

/* A warp takes 8 x 4 pixels, which touch fewer rows of the grid than a line of them does. */
constexpr int SIDE = 16;

__global__ void store_pixels(SlTiles tiles, SlLogPolarSpan span)
{
    SlTiles::Place place = tiles.place();
    int x = place.left + threadIdx.x / (8 * SIDE) * 8 + threadIdx.x % 8;
    int y = place.top + threadIdx.x / 8 % SIDE;
    if (x >= span.job.width || y >= span.job.height)
        return;
    float *pixel = span.job.image + y * span.job.width + x, earlier = span.adds ? *pixel : 0;
    *pixel = earlier + sl_log_polar_pixel(&span, x, y);
}

SlStatus run_span(SlDevice *device, const SlLogPolarSpan *span)
{
    bool is_forward = span->shape.is_forward;
    SlPatches nodes(span->shape.columns, span->shape.used_rows);
    SL_TRY(sl_cuda_launch(device, is_forward ? sample_image : sample_sinogram, nodes.grid(), nodes,
                          *span));
    SL_TRY(convolve(device, span));
    SlTiles tiles = is_forward
                        ? SlTiles::cover(span->job.sinogram.bins, span->end_view - span->first_view,
                                         SL_BLOCK_THREADS, 1)
                        : SlTiles::cover(span->job.width, span->job.height, SIDE, SIDE);
    return sl_cuda_launch(device, is_forward ? store_views : store_pixels, {tiles.count()}, tiles,
                          *span);
}

const SlLogPolarLoops LOOPS = {sl_cuda_cut_windows, run_span};

} // namespace

SlStatus sl_cuda_project_log_polar(SlDevice *device, const SlProjection *job)
{
    return sl_log_polar_run(device, job, true, &LOOPS);
}

SlStatus sl_cuda_backproject_log_polar(SlDevice *device, const SlProjection *job)
{
    return sl_log_polar_run(device, job, false, &LOOPS);
}
