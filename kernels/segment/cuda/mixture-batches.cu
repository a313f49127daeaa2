/* The moments of a full covariance over more channels than fit in registers. A block whitens a
 * batch of samples for one class at a time. Then each sum is a product of three rows in shared
 * memory, and takes a few lanes. */
#include "kernels/segment/cuda/mixture.cuh"

namespace
{

constexpr int BATCH = SL_BLOCK_THREADS, LANES_PER_SUM = 8;

/* The rows whose product is the sum `index` of a class. Row 0 holds ones, row 1 + i holds z[i]. */
__device__ int2 factors_of(int index, int channels, bool is_full)
{
    if (index <= channels)
        return {index, 0};
    index -= channels + 1;
    if (!is_full)
        return {index + 1, index + 1};
    int row = (int)((sqrtf(8.0F * index + 2) - 1) / 2);
    return {row + 1, index - row * (row + 1) / 2 + 1};
}

__global__ void __launch_bounds__(BATCH)
    sum_in_batches(SlMixtureMoments job, int64_t start, int64_t end, double *partial)
{
    __shared__ float rows[SL_MIXTURE_MAX_CHANNELS + 1][BATCH + LANES_PER_SUM], shares[BATCH];
    const SlMixture &mixture = job.mixture;
    int channels = mixture.channels, terms = sl_mixture_terms(channels, mixture.is_full);
    float x[SL_MIXTURE_MAX_CHANNELS], z[SL_MIXTURE_MAX_CHANNELS];
    double likelihood = 0;
    partial += blockIdx.x;
    rows[0][threadIdx.x] = 1;
    for (start += blockIdx.x * BATCH; start < end; start += gridDim.x * BATCH) {
        bool is_valid = sl_load_sample(x, channels, job.samples, job.count, start + threadIdx.x);
        float greatest = -FLT_MAX, total = 0;
        for (int k = 0; k < mixture.classes; k++) {
            float density = sl_whiten(z, x, mixture.terms + k * terms, channels, mixture.is_full);
            float higher = fmaxf(density, greatest);
            total = total * sl_power_of_two(greatest - higher) + sl_power_of_two(density - higher);
            greatest = higher;
        }
        likelihood += is_valid ? greatest + log2f(total) : 0;
        for (int k = 0; k < mixture.classes; k++) {
            float density = sl_whiten(z, x, mixture.terms + k * terms, channels, mixture.is_full);
            __syncthreads();
            shares[threadIdx.x] = is_valid ? sl_power_of_two(density - greatest) / total : 0;
            for (int channel = 0; channel < channels; channel++)
                rows[1 + channel][threadIdx.x] = z[channel];
            __syncthreads();
            for (int first = 0; first < terms; first += BATCH / LANES_PER_SUM) {
                int index = first + threadIdx.x / LANES_PER_SUM, lane = threadIdx.x % LANES_PER_SUM;
                int2 factors = factors_of(index, channels, mixture.is_full);
                float sum = 0;
                for (int i = lane; index < terms && i < BATCH; i += LANES_PER_SUM)
                    sum += shares[i] * rows[factors.x][i] * rows[factors.y][i];
                for (int step = 1; step < LANES_PER_SUM; step *= 2)
                    sum += __shfl_xor_sync(SL_ALL_LANES, sum, step);
                if (lane == 0 && index < terms)
                    partial[(k * terms + index) * gridDim.x] += sum;
            }
        }
    }
    likelihood = sl_block_sum(likelihood);
    if (threadIdx.x == 0)
        partial[mixture.classes * terms * gridDim.x] += likelihood;
}

} // namespace

SlStatus sl_cuda_mixture_moments_in_batches(SlDevice *device, const SlMixtureMoments *job)
{
    constexpr int MAX_BLOCKS = 512;
    constexpr int64_t SAMPLES_PER_LAUNCH = 8 * MAX_BLOCKS * BATCH;
    SlMixtureMoments on_device = *job;
    const SlMixture &mixture = job->mixture;
    int length = mixture.classes * sl_mixture_terms(mixture.channels, mixture.is_full) + 1;
    int64_t blocks = std::min<int64_t>(sl_divide_up(job->count, BATCH), MAX_BLOCKS);
    SL_SCRATCH terms = {};
    SL_SCRATCH partial = {};
    SL_TRY(sl_upload_terms(&terms, device, &on_device.mixture));
    SL_TRY(sl_cuda_allocate_zeros(&partial, device, length * blocks, sizeof(double)));
    for (int64_t start = 0; start < job->count; start += SAMPLES_PER_LAUNCH) {
        if (start > 0)
            SL_TRY(sl_cuda_pace(device));
        SL_TRY(sl_cuda_launch(device, sum_in_batches, {blocks, BATCH}, on_device, start,
                              std::min(start + SAMPLES_PER_LAUNCH, job->count),
                              (double *)partial.data));
    }
    return sl_cuda_sum_rows(device, (double *)partial.data, length, blocks, job->sums);
}
