#include "kernels/filter/kernels.h"
#include "kernels/runtime/cuda/fft.cuh"

namespace
{

__global__ void pad_volume(SlPatches patches, SlVolumeFilter job, int channel, float *padded)
{
    int slice = (int)patches.tiles.place().plane;
    int64_t z = sl_border_index(slice - job.z.before, job.z.length, job.border);
    int64_t start = (z * job.channels + channel) * job.y.length * job.x.length;
    patches.fill(padded, patches.width, [&](int x, int y) {
        int column = sl_border_index(x - job.x.before, job.x.length, job.border);
        int row = sl_border_index(y - job.y.before, job.y.length, job.border);
        return z < 0 || row < 0 || column < 0
                   ? 0
                   : job.source[start + (int64_t)row * job.x.length + column];
    });
}

/* A correlation multiplies by the conjugate of the weights' spectrum. */
__global__ void multiply_conjugate(float2 *spectrum, const float2 *response, int64_t count,
                                   float scale)
{
    sl_map(count, spectrum, [&](int64_t i) {
        return sl_multiply(spectrum[i], {scale * response[i].x, -scale * response[i].y});
    });
}

__global__ void crop_volume(SlPatches patches, SlVolumeFilter job, int channel, SlFftShape circle,
                            const float *padded)
{
    /* fill() moves on by one plane for each slice, and this adds the other channels. */
    int64_t z = patches.tiles.place().plane, skipped = z * (job.channels - 1) + channel;
    patches.fill(job.result + skipped * patches.width * patches.height, patches.width,
                 [&](int x, int y) { return padded[(z * circle.height + y) * circle.width + x]; });
}

int plane_frequencies(SlFftShape circle)
{
    return (circle.width / 2 + 1) * circle.height;
}

SlStatus transform(SlDevice *device, const SlVolumeFilter &job, int channel, SlFftShape circle,
                   float *padded, float2 *spectrum)
{
    SlPatches patches(circle.width, circle.height);
    SL_TRY(sl_cuda_launch(device, pad_volume, patches.grid(circle.count), patches, job, channel,
                          padded));
    SL_TRY(sl_cuda_real_fft(device, circle, padded, spectrum));
    return sl_cuda_fft_columns(device, plane_frequencies(circle), circle.count, false, spectrum);
}

SlStatus transform_weights(SlDevice *device, const SlVolumeFilter *job, SlFftShape circle,
                           float *padded)
{
    SL_SCRATCH weights = {};
    SL_SCRATCH response = {};
    SL_TRY(sl_buffer_upload(&weights, device, job->weights,
                            (int64_t)job->x.taps * job->y.taps * job->z.taps, sizeof(float)));
    SL_TRY(sl_buffer_allocate(&response, device, (int64_t)plane_frequencies(circle) * circle.count,
                              sizeof(float2)));
    SL_TRY(transform(device, sl_weights_as_source(job, (const float *)weights.data), 0, circle,
                     padded, (float2 *)response.data));
    std::swap(response, *job->response);
    return SL_OK;
}

} // namespace

SlStatus sl_cuda_filter_volume(SlDevice *device, const SlVolumeFilter *job)
{
    SlFftShape circle = {sl_circle_length(job->x, job->border),
                         sl_circle_length(job->y, job->border),
                         sl_circle_length(job->z, job->border)};
    if ((int64_t)circle.width * circle.height > INT32_MAX / 2)
        return SL_OUT_OF_MEMORY;
    int64_t count = (int64_t)plane_frequencies(circle) * circle.count;
    SL_SCRATCH storage = {};
    SL_TRY(sl_buffer_allocate(&storage, device, 2 * count, sizeof(float2)));
    auto *spectrum = (float2 *)storage.data;
    auto *padded = (float *)(spectrum + count);
    if (!job->response->data)
        SL_TRY(transform_weights(device, job, circle, padded));

    float scale = 1 / ((float)circle.width * circle.height * circle.count);
    SlPatches results(job->x.result_length, job->y.result_length);
    for (int channel = 0; channel < job->channels; channel++) {
        SL_TRY(sl_cuda_pace(device));
        SL_TRY(transform(device, *job, channel, circle, padded, spectrum));
        SL_TRY(sl_cuda_launch(device, multiply_conjugate, sl_grid_for_each(count), spectrum,
                              (const float2 *)job->response->data, count, scale));
        SL_TRY(
            sl_cuda_fft_columns(device, plane_frequencies(circle), circle.count, true, spectrum));
        SL_TRY(sl_cuda_inverse_real_fft(device, circle, spectrum, padded));
        SL_TRY(sl_cuda_launch(device, crop_volume, results.grid(job->z.result_length), results,
                              *job, channel, circle, padded));
    }
    return SL_OK;
}
