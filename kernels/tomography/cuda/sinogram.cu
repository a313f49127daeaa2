#include "kernels/runtime/cuda/fft.cuh"
#include "kernels/tomography/kernels.h"

namespace
{

/* The filter is real and even, so two rows go through each complex transform, as its real and
 * imaginary parts. A tile is a piece of one pair of rows. */
constexpr int PIECE = SL_BLOCK_THREADS * SL_ITEMS_PER_THREAD;

__global__ void pad_rows(SlSinogramFilter job, SlTiles tiles, int first_row, float2 *padded)
{
    SlTiles::Place place = tiles.place();
    float values[SL_ITEMS_PER_THREAD][2] = {};
#pragma unroll
    for (int half = 0; half < 2; half++) {
        int row = first_row + 2 * place.top + half;
        if (row >= job.source.rows)
            break;
        const float *source = job.source.data + row * job.source.stride;
#pragma unroll
        for (int i = 0; i < SL_ITEMS_PER_THREAD; i++)
            values[i][half] =
                sl_row_weight(&job, row) *
                sl_padded_bin(&job, source, place.left + i * SL_BLOCK_THREADS + threadIdx.x);
    }
#pragma unroll
    for (int i = 0; i < SL_ITEMS_PER_THREAD; i++)
        if (int x = place.left + i * SL_BLOCK_THREADS + threadIdx.x; x < job.length)
            padded[(int64_t)place.top * job.length + x] = {values[i][0], values[i][1]};
}

__global__ void apply_response(SlSinogramFilter job, int count, float2 *spectra)
{
    sl_map(count, spectra, [&](int64_t i) {
        int frequency = (int)i % job.length;
        float gain = job.response[min(frequency, job.length - frequency)];
        return float2{gain * spectra[i].x, gain * spectra[i].y};
    });
}

__global__ void crop_rows(SlSinogramFilter job, int first_row, int pairs,
                          const float2 *__restrict__ padded)
{
    SL_FOR_EACH (i, pairs * job.result.bins) {
        int pair = (int)i / job.result.bins, x = (int)i % job.result.bins;
        int row = first_row + 2 * pair;
        float2 value = padded[pair * job.length + x];
        if (row < job.source.rows)
            job.result.data[row * job.result.stride + x] = value.x;
        if (row + 1 < job.source.rows)
            job.result.data[(row + 1) * job.result.stride + x] = value.y;
    }
}

} // namespace

SlStatus sl_cuda_filter_sinogram(SlDevice *device, const SlSinogramFilter *job)
{
    int pairs = sl_fft_batch(sl_divide_up(job->source.rows, 2), job->length * sizeof(float2));
    int count = pairs * job->length;
    SlFftShape shape = {job->length, 1, pairs};
    SlTiles tiles = SlTiles::cover(job->length, pairs, PIECE, 1);
    SL_SCRATCH storage = {};
    SL_TRY(sl_buffer_allocate(&storage, device, count, sizeof(float2)));
    auto *padded = (float2 *)storage.data;
    for (int first = 0; first < job->source.rows; first += 2 * pairs) {
        SL_TRY(sl_cuda_launch(device, pad_rows, {tiles.count()}, *job, tiles, first, padded));
        SL_TRY(sl_cuda_fft(device, shape, padded));
        SL_TRY(
            sl_cuda_launch(device, apply_response, sl_grid_for_each(count), *job, count, padded));
        SL_TRY(sl_cuda_inverse_fft(device, shape, padded));
        SL_TRY(sl_cuda_launch(device, crop_rows, sl_grid_for_each(pairs * job->result.bins), *job,
                              first, pairs, padded));
    }
    return SL_OK;
}
