#include "kernels/tomography/cuda/detector-window.cuh"

namespace
{

__global__ void cut(SlPatches patches, SlSinogram sinogram, SlDetectorWindow window, float *samples)
{
    patches.fill(samples, window.length, [&](int sample, int row) {
        return sl_window_sample(window, sinogram.data + row * sinogram.stride, sinogram.bins,
                                sample);
    });
}

__global__ void paste(SlPatches patches, SlSinogram sinogram, SlDetectorWindow window,
                      const float *samples)
{
    patches.fill(sinogram.data, sinogram.stride, [&](int bin, int row) {
        return sl_window_bin(window, samples + (int64_t)row * window.length, bin);
    });
}

} // namespace

SlStatus sl_cuda_cut_windows(SlDevice *device, const SlSinogram *sinogram, SlDetectorWindow window,
                             float *samples)
{
    SlPatches patches(window.length, sinogram->rows);
    return sl_cuda_launch(device, cut, patches.grid(), patches, *sinogram, window, samples);
}

SlStatus sl_cuda_paste_windows(SlDevice *device, const SlSinogram *sinogram,
                               SlDetectorWindow window, const float *samples)
{
    SlPatches patches(sinogram->bins, sinogram->rows);
    return sl_cuda_launch(device, paste, patches.grid(), patches, *sinogram, window, samples);
}
