#include "kernels/runtime/cuda/fft.cuh"
#include "kernels/tomography/kernels.h"

namespace
{

__global__ void sample_response(SlPatches patches, SlPaganin job, SlPaganinPadding padding,
                                float2 *samples)
{
    patches.fill(samples, patches.width, [&](int x, int y) {
        return float2{sl_paganin_gain(&job, padding, x, y), 0};
    });
}

__global__ void place_taps(SlPatches patches, SlPaganinPadding padding, const float2 *taps,
                           float2 *response)
{
    patches.fill(response, patches.width, [&](int x, int y) {
        SlPaganinTap tap = sl_paganin_tap(padding, y);
        return float2{tap.share * taps[(int64_t)tap.index * patches.width + x].x, 0};
    });
}

/* 2 reach rows of them, with a column for each of the spectrum. */
SlStatus find_taps(SlDevice *device, const SlPaganin &job, SlPaganinPadding padding, SlBuffer *taps)
{
    SlPatches samples(padding.width / 2 + 1, 2 * padding.reach);
    SL_TRY(
        sl_buffer_allocate(taps, device, (int64_t)samples.width * samples.height, sizeof(float2)));
    SL_TRY(sl_cuda_launch(device, sample_response, samples.grid(), samples, job, padding,
                          (float2 *)taps->data));
    return sl_cuda_fft_columns(device, samples.width, samples.height, true, (float2 *)taps->data);
}

SlStatus build_response(SlDevice *device, const SlPaganin &job, SlPaganinPadding padding,
                        float2 *response)
{
    int columns = padding.width / 2 + 1;
    SlPatches all(columns, padding.height);
    SL_SCRATCH storage = {};
    SL_TRY(find_taps(device, job, padding, &storage));
    auto *taps = (float2 *)storage.data;
    SL_TRY(sl_cuda_launch(device, place_taps, all.grid(), all, padding, taps, response));
    return sl_cuda_fft_columns(device, columns, padding.height, false, response);
}

/* The last batch is filled up with the last plane. */
__global__ void pad_planes(SlPatches patches, SlPaganin job, SlPaganinPadding padding,
                           int64_t first_plane, float *padded)
{
    int64_t plane = min(first_plane + patches.tiles.place().plane, job.planes - 1);
    const float *source = job.source + plane * job.width * job.height;
    patches.fill(padded, padding.width, [&](int x, int y) {
        int row = sl_clamp(job.first_row - padding.reach + y, 0, job.height - 1);
        return source[row * job.width + sl_clamp(x - padding.left, 0, job.width - 1)];
    });
}

/* The taps are even, so the response is real. */
__global__ void apply_response(SlPatches patches, const float2 *response, float2 *spectra)
{
    const float2 *spectrum = spectra + patches.tiles.place().plane * patches.width * patches.height;
    patches.fill(spectra, patches.width, [&](int x, int y) {
        int64_t i = (int64_t)y * patches.width + x;
        return float2{response[i].x * spectrum[i].x, response[i].x * spectrum[i].y};
    });
}

__global__ void crop_planes(SlPatches patches, SlPaganinPadding padding, const float *padded,
                            float *result)
{
    padded += (patches.tiles.place().plane * padding.height + padding.reach) * padding.width;
    patches.fill(result, patches.width, [&](int x, int y) {
        return padded[(int64_t)y * padding.width + padding.left + x];
    });
}

/* A block's warps share the taps of 32 frequencies of one row of the result. */
__global__ void apply_taps(SlTiles tiles, SlPaganinPadding padding, const float2 *taps,
                           const float2 *spectra, float2 *sums)
{
    constexpr int WARPS = SL_BLOCK_THREADS / SL_WARP;
    __shared__ float2 parts[WARPS][SL_WARP];
    SlTiles::Place place = tiles.place();
    int lane = threadIdx.x % SL_WARP, warp = threadIdx.x / SL_WARP, x = place.left + lane;
    int64_t columns = padding.width / 2 + 1;
    spectra += (place.plane * padding.height + place.top + padding.reach) * columns + x;
    float2 sum = {};
#pragma unroll 4
    for (int y = warp - padding.reach; x < columns && y <= padding.reach; y += WARPS) {
        float tap = sl_paganin_share(padding, abs(y)) * taps[abs(y) * columns + x].x;
        float2 value = spectra[y * columns];
        sum = {sum.x + tap * value.x, sum.y + tap * value.y};
    }
    parts[warp][lane] = sum;
    __syncthreads();
    if (warp > 0 || x >= columns)
        return;
    for (int i = 1; i < WARPS; i++)
        sum = {sum.x + parts[i][lane].x, sum.y + parts[i][lane].y};
    sums[(place.plane * tiles.down + place.top) * columns + x] = sum;
}

SlStatus filter_few_rows(SlDevice *device, const SlPaganin &job, SlPaganinPadding padding)
{
    constexpr size_t BATCH_BYTES = size_t{256} << 20; /* fewer launches beat staying in the cache */
    constexpr int BATCHES_PER_POLL = 4;
    SlPatches samples(padding.width, padding.height), results(job.width, job.rows);
    SlTiles tiles = SlTiles::cover(padding.width / 2 + 1, job.rows, SL_WARP, 1);
    int64_t area = (int64_t)(padding.width / 2 + 1) * padding.height;
    int batch = sl_fft_batch(job.planes, 2 * area * sizeof(float2),
                             std::min(BATCH_BYTES, device->memory_budget / 16));
    SL_SCRATCH taps = {};
    SL_SCRATCH storage = {};
    SL_TRY(find_taps(device, job, padding, &taps));
    SL_TRY(sl_buffer_allocate(&storage, device, 2 * batch * area, sizeof(float2)));
    float2 *first = (float2 *)storage.data, *second = first + batch * area;
    SlPaganinPadding filtered = {padding.width, job.rows, padding.left, 0};
    for (int64_t plane = 0, turn = 1; plane < job.planes; plane += batch, turn++) {
        if (turn % BATCHES_PER_POLL == 0)
            SL_TRY(sl_cuda_pace(device));
        SL_TRY(sl_cuda_launch(device, pad_planes, samples.grid(batch), samples, job, padding, plane,
                              (float *)first));
        SL_TRY(sl_cuda_real_fft(device, {padding.width, 1, batch * padding.height}, (float *)first,
                                second));
        SL_TRY(sl_cuda_launch(device, apply_taps, {tiles.count(batch)}, tiles, padding,
                              (const float2 *)taps.data, second, first));
        SL_TRY(sl_cuda_inverse_real_fft(device, {padding.width, 1, batch * job.rows}, first,
                                        (float *)second));
        SL_TRY(sl_cuda_launch(
            device, crop_planes, results.grid(std::min<int64_t>(batch, job.planes - plane)),
            results, filtered, (float *)second, job.result + plane * job.width * job.rows));
    }
    return SL_OK;
}

} // namespace

SlStatus sl_cuda_paganin(SlDevice *device, const SlPaganin *job)
{
    constexpr int BATCHES_PER_POLL = 32;
    SlPaganinPadding padding = sl_paganin_padding(job);
    if (sl_paganin_is_direct(job))
        return filter_few_rows(device, *job, padding);
    SlPatches samples(padding.width, padding.height), results(job->width, job->rows);
    SlPatches frequencies(padding.width / 2 + 1, padding.height);
    int64_t area = (int64_t)frequencies.width * frequencies.height;
    int batch = sl_fft_batch(job->planes, 2 * area * sizeof(float2));
    SL_SCRATCH storage = {};
    SL_TRY(sl_buffer_allocate(&storage, device, (2 * batch + 1) * area, sizeof(float2)));
    float2 *spectra = (float2 *)storage.data, *response = spectra + 2 * batch * area;
    auto *padded = (float *)(spectra + batch * area);
    SL_TRY(build_response(device, *job, padding, response));

    SlFftShape shape = {padding.width, padding.height, batch};
    for (int64_t first = 0, turn = 1; first < job->planes; first += batch, turn++) {
        if (turn % BATCHES_PER_POLL == 0)
            SL_TRY(sl_cuda_pace(device));
        SL_TRY(sl_cuda_launch(device, pad_planes, samples.grid(batch), samples, *job, padding,
                              first, padded));
        SL_TRY(sl_cuda_real_fft(device, shape, padded, spectra));
        SL_TRY(sl_cuda_launch(device, apply_response, frequencies.grid(batch), frequencies,
                              response, spectra));
        SL_TRY(sl_cuda_inverse_real_fft(device, shape, spectra, padded));
        SL_TRY(sl_cuda_launch(device, crop_planes,
                              results.grid(std::min<int64_t>(batch, job->planes - first)), results,
                              padding, padded, job->result + first * job->width * job->rows));
    }
    return SL_OK;
}
