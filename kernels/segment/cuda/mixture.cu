#include "kernels/segment/cuda/mixture.cuh"
#include "kernels/segment/kernels.h"

#include <iterator>

namespace
{

/* CHANNELS is 0 for any number. */
template <int CHANNELS>
__global__ void __launch_bounds__(SL_BLOCK_THREADS) apply(SlMixtureApply job)
{
    constexpr int ROOM = CHANNELS > 0 ? CHANNELS : SL_MIXTURE_MAX_CHANNELS;
    const SlMixture &mixture = job.mixture;
    int64_t index = (int64_t)blockIdx.x * SL_BLOCK_THREADS + threadIdx.x;
    if (index >= job.count)
        return;
    int channels = CHANNELS > 0 ? CHANNELS : mixture.channels;
    int terms = sl_mixture_terms(channels, mixture.is_full);
    float x[ROOM], z[ROOM];
    bool is_valid = sl_load_sample(x, channels, job.samples, job.count, index);
    auto density_of = [&](int k) {
        const float *own = mixture.terms + k * terms;
        return mixture.is_full ? sl_whiten(z, x, own, channels, true)
                               : sl_whiten(z, x, own, channels, false);
    };

    float *result = (float *)job.result + index;
    bool is_posterior = job.output == SL_MIXTURE_POSTERIOR;
    int best = 0;
    float greatest = -FLT_MAX, total = 0;
    for (int k = 0; k < mixture.classes; k++) {
        float density = density_of(k);
        if (is_posterior) /* reading it again costs less than a full covariance */
            result[k * job.count] = density;
        best = density > greatest ? k : best;
        greatest = fmaxf(density, greatest);
    }
    if (is_posterior || job.output == SL_MIXTURE_SCORE)
        for (int k = 0; k < mixture.classes; k++)
            total +=
                sl_power_of_two((is_posterior ? result[k * job.count] : density_of(k)) - greatest);

    switch (job.output) {
    case SL_MIXTURE_LABELS:
        ((uint32_t *)job.result)[index] = is_valid ? best : 0;
        break;
    case SL_MIXTURE_MEAN_COLOR:
        for (int channel = 0; channel < channels; channel++)
            result[channel * job.count] =
                is_valid ? mixture.terms[best * terms + 1 + channel] : NAN;
        break;
    case SL_MIXTURE_POSTERIOR:
        for (int k = 0; k < mixture.classes; k++)
            result[k * job.count] =
                is_valid ? sl_power_of_two(result[k * job.count] - greatest) / total : NAN;
        break;
    case SL_MIXTURE_SCORE:
        *result = is_valid ? -(float)SL_LN_2 * (greatest + log2f(total)) : NAN;
        break;
    }
}

} // namespace

SlStatus sl_cuda_mixture_apply(SlDevice *device, const SlMixtureApply *job)
{
    /* 6, 9 and 12 are the features that classify makes of 1, 2 and 3 channels. */
    static constexpr void (*KERNELS[])(SlMixtureApply) = {
        apply<0>, apply<1>, apply<2>, apply<3>, apply<4>, apply<5>, apply<6>,
        apply<0>, apply<0>, apply<9>, apply<0>, apply<0>, apply<12>};
    SlMixtureApply on_device = *job;
    SL_SCRATCH terms = {};
    SL_TRY(sl_upload_terms(&terms, device, &on_device.mixture));
    size_t channels = job->mixture.channels;
    return sl_cuda_launch(device, KERNELS[channels < std::size(KERNELS) ? channels : 0],
                          {sl_divide_up(job->count, SL_BLOCK_THREADS)}, on_device);
}
