/* The E step and the sums of the M step in one pass; responsibilities never reach memory. Short
 * sums are float32, and are added up in double. Each block leaves a column of partial sums. */
#include "kernels/segment/cuda/mixture.cuh"
#include "kernels/segment/kernels.h"

namespace
{

constexpr int WARPS = SL_BLOCK_THREADS / SL_WARP;

/* With few channels, a team of 1 to 32 lanes shares each sample. Each lane keeps the terms and the
 * sums of OWN classes in registers. A mixture is padded with channels that are 0 and classes that
 * have no weight, to the next shape that is compiled. */
template <int CHANNEL_COUNT, bool FULL, int OWN_COUNT> struct TeamJob {
    static constexpr int CHANNELS = CHANNEL_COUNT, OWN = OWN_COUNT;
    static constexpr bool IS_FULL = FULL;
    static constexpr int TERMS = 1 + CHANNELS + (FULL ? CHANNELS * (CHANNELS + 1) / 2 : CHANNELS);
    /* Samples in flight for each lane, as the registers allow. */
    static constexpr int DEPTH = OWN * TERMS <= 28 ? 2 : 1;

    const float *samples;
    int64_t count;
    int channels, classes, team;
    int turns; /* samples for each team */
    double *partial;
    float terms[SL_MIXTURE_MAX_CLASSES][TERMS];
};

template <typename Job>
__device__ __forceinline__ void add_moments(float *sums, float share, const float *z)
{
    float *products = sums + 1 + Job::CHANNELS;
    sums[0] += share;
#pragma unroll
    for (int row = 0; row < Job::CHANNELS; row++) {
        float weighted = share * z[row];
        sums[1 + row] += weighted;
#pragma unroll
        for (int column = Job::IS_FULL ? 0 : row; column <= row; column++)
            *products++ += weighted * z[column];
    }
}

/* Combines each value over the lanes whose numbers differ only in the bits [low, high). */
template <int COUNT, typename Combine>
__device__ __forceinline__ void across_lanes(float (&values)[COUNT], int low, int high,
                                             Combine combine)
{
#pragma unroll 1
    for (int step = low; step < high; step *= 2)
#pragma unroll
        for (int i = 0; i < COUNT; i++)
            values[i] = combine(values[i], __shfl_xor_sync(SL_ALL_LANES, values[i], step));
}

struct Add {
    __device__ float operator()(float a, float b) const
    {
        return a + b;
    }
};

/* What a lane keeps. */
template <typename Job> struct Tally {
    float terms[Job::OWN][Job::TERMS], sums[Job::OWN][Job::TERMS], likelihood[1];

    __device__ __forceinline__ void add(const float (&x)[Job::DEPTH][Job::CHANNELS],
                                        const bool *is_valid, int team)
    {
        float z[Job::DEPTH][Job::OWN][Job::CHANNELS], densities[Job::DEPTH][Job::OWN];
        float greatest[Job::DEPTH], totals[Job::DEPTH];
#pragma unroll
        for (int i = 0; i < Job::DEPTH; i++) {
#pragma unroll
            for (int k = 0; k < Job::OWN; k++) {
                densities[i][k] = sl_whiten(z[i][k], x[i], terms[k], Job::CHANNELS, Job::IS_FULL);
                greatest[i] = k > 0 ? fmaxf(greatest[i], densities[i][k]) : densities[i][k];
            }
        }
        across_lanes(greatest, 1, team, [](float a, float b) { return fmaxf(a, b); });
#pragma unroll
        for (int i = 0; i < Job::DEPTH; i++) {
#pragma unroll
            for (int k = 0; k < Job::OWN; k++) {
                densities[i][k] = sl_power_of_two(densities[i][k] - greatest[i]);
                totals[i] = k > 0 ? totals[i] + densities[i][k] : densities[i][k];
            }
        }
        across_lanes(totals, 1, team, Add{});
#pragma unroll
        for (int i = 0; i < Job::DEPTH; i++) {
            /* A total lies in [1, 32], where these err by 2 units in the last place. */
            float inverse, logarithm;
            asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(totals[i]));
            asm("lg2.approx.ftz.f32 %0, %1;" : "=f"(logarithm) : "f"(totals[i]));
            likelihood[0] += is_valid[i] ? greatest[i] + logarithm : 0;
#pragma unroll
            for (int k = 0; k < Job::OWN; k++)
                add_moments<Job>(sums[k], densities[i][k] * (is_valid[i] ? inverse : 0), z[i][k]);
        }
    }
};

/* The warps add their sums one after the other. */
template <typename Job>
__device__ __forceinline__ void store_sums(const Job &job, Tally<Job> &tally)
{
    __shared__ double totals[SL_MIXTURE_MAX_CLASSES * Job::TERMS + 1];
    int lane = threadIdx.x % SL_WARP, length = job.classes * Job::TERMS + 1;
#pragma unroll
    for (int k = 0; k < Job::OWN; k++)
        across_lanes(tally.sums[k], job.team, SL_WARP, Add{});
    across_lanes(tally.likelihood, job.team, SL_WARP, Add{});
    for (int i = threadIdx.x; i < length; i += SL_BLOCK_THREADS)
        totals[i] = 0;
#pragma unroll 1
    for (int warp = 0; warp < WARPS; warp++) {
        __syncthreads();
        if (warp != threadIdx.x / SL_WARP || lane >= job.team)
            continue;
#pragma unroll
        for (int k = 0; k < Job::OWN; k++)
#pragma unroll
            for (int i = 0; i < Job::TERMS; i++)
                if (lane * Job::OWN + k < job.classes)
                    totals[(lane * Job::OWN + k) * Job::TERMS + i] += tally.sums[k][i];
        if (lane == 0)
            totals[length - 1] += tally.likelihood[0];
    }
    __syncthreads();
    for (int i = threadIdx.x; i < length; i += SL_BLOCK_THREADS)
        job.partial[(int64_t)i * gridDim.x + blockIdx.x] = totals[i];
}

template <typename Job>
__global__ void __launch_bounds__(SL_BLOCK_THREADS) sum_in_teams(const __grid_constant__ Job job)
{
    constexpr int NEVER_PADDED = 4;
    Tally<Job> tally = {};
#pragma unroll
    for (int k = 0; k < Job::OWN; k++)
#pragma unroll
        for (int i = 0; i < Job::TERMS; i++)
            tally.terms[k][i] = job.terms[threadIdx.x % job.team * Job::OWN + k][i];

    unsigned teams = SL_BLOCK_THREADS / job.team, index = threadIdx.x / job.team;
    int64_t start = (int64_t)blockIdx.x * teams * job.turns;
    unsigned last = min(job.count - start, (int64_t)teams * job.turns) - 1;
    float next[Job::DEPTH][Job::CHANNELS] = {};
    auto load_next = [&] {
#pragma unroll
        for (int i = 0; i < Job::DEPTH; i++)
#pragma unroll
            for (int channel = 0; channel < Job::CHANNELS; channel++)
                if (Job::CHANNELS <= NEVER_PADDED || channel < job.channels)
                    next[i][channel] = __ldg(job.samples + (channel * job.count + start) +
                                             min(index + i * teams, last));
    };
    load_next();
#pragma unroll 1
    for (int turn = 0; turn < job.turns; turn += Job::DEPTH) {
        float x[Job::DEPTH][Job::CHANNELS];
        bool is_valid[Job::DEPTH];
#pragma unroll
        for (int i = 0; i < Job::DEPTH; i++, index += teams) {
            is_valid[i] = index <= last;
#pragma unroll
            for (int channel = 0; channel < Job::CHANNELS; channel++)
                is_valid[i] &= sl_is_finite(next[i][channel]);
#pragma unroll
            for (int channel = 0; channel < Job::CHANNELS; channel++)
                x[i][channel] = is_valid[i] ? next[i][channel] : 0;
        }
        load_next();
        tally.add(x, is_valid, job.team);
    }
    store_sums(job, tally);
}

int team_size(int classes, int own)
{
    int team = 1;
    while (team * own < classes)
        team *= 2;
    return team;
}

/* The cut into blocks depends on the data's size alone, not on the GPU. */
template <int CHANNELS, bool IS_FULL, int OWN>
SlStatus run_teams(SlDevice *device, const SlMixtureMoments *request)
{
    using Job = TeamJob<CHANNELS, IS_FULL, OWN>;
    constexpr int WANTED_BLOCKS = 1024, MIN_TURNS = 8, MAX_TURNS = 256;
    const SlMixture &mixture = request->mixture;
    int terms = sl_mixture_terms(mixture.channels, mixture.is_full);
    auto padded = [&](int i) { return i > mixture.channels ? i + CHANNELS - mixture.channels : i; };
    Job job = {request->samples, request->count, mixture.channels, mixture.classes,
               team_size(mixture.classes, OWN)};
    for (int i = 0; i < mixture.classes * terms; i++)
        job.terms[i / terms][padded(i % terms)] = mixture.terms[i];
    for (int k = mixture.classes; k < SL_MIXTURE_MAX_CLASSES; k++)
        job.terms[k][0] = -INFINITY;

    int64_t teams = SL_BLOCK_THREADS / job.team;
    job.turns = (int)std::clamp<int64_t>(sl_divide_up(job.count, teams * WANTED_BLOCKS), MIN_TURNS,
                                         MAX_TURNS);
    int64_t blocks = sl_divide_up(job.count, teams * job.turns);
    int length = mixture.classes * Job::TERMS + 1;
    double sums[SL_MIXTURE_MAX_CLASSES * Job::TERMS + 1];
    SL_SCRATCH partial = {};
    SL_TRY(sl_buffer_allocate(&partial, device, length * blocks, sizeof(double)));
    job.partial = (double *)partial.data;
    SL_TRY(sl_cuda_launch(device, sum_in_teams<Job>, {blocks}, job));
    SL_TRY(sl_cuda_sum_rows(device, job.partial, length, blocks, sums));
    for (int i = 0; i < mixture.classes * terms; i++)
        request->sums[i] = sums[i / terms * Job::TERMS + padded(i % terms)];
    request->sums[mixture.classes * terms] = sums[length - 1];
    return SL_OK;
}

struct TeamShape {
    int channels;
    bool is_full;
    int own;
    SlStatus (*run)(SlDevice *, const SlMixtureMoments *);
};

template <int CHANNELS, bool IS_FULL, int OWN>
constexpr TeamShape SHAPE = {CHANNELS, IS_FULL, OWN, run_teams<CHANNELS, IS_FULL, OWN>};

/* By rising number of channels. */
constexpr TeamShape SHAPES[] = {
    SHAPE<1, false, 4>,  SHAPE<1, false, 3>,  SHAPE<2, false, 4>,  SHAPE<2, true, 4>,
    SHAPE<3, false, 4>,  SHAPE<3, false, 3>,  SHAPE<3, false, 5>,  SHAPE<3, true, 4>,
    SHAPE<3, true, 3>,   SHAPE<4, false, 4>,  SHAPE<4, true, 2>,   SHAPE<6, false, 2>,
    SHAPE<6, true, 2>,   SHAPE<8, false, 2>,  SHAPE<8, true, 1>,   SHAPE<10, true, 1>,
    SHAPE<12, false, 2>, SHAPE<16, false, 1>, SHAPE<24, false, 1>, SHAPE<32, false, 1>,
};

/* The one with the least padding, or NULL. */
const TeamShape *choose_shape(const SlMixture &mixture)
{
    const TeamShape *best = nullptr;
    int best_room = SL_MIXTURE_MAX_CLASSES + 1;
    for (const TeamShape &shape : SHAPES) {
        int room = team_size(mixture.classes, shape.own) * shape.own;
        if (shape.channels >= mixture.channels && (!best || shape.channels == best->channels) &&
            shape.is_full == (mixture.is_full && mixture.channels > 1) && room < best_room) {
            best = &shape;
            best_room = room;
        }
    }
    return best;
}

} // namespace

SlStatus sl_cuda_mixture_moments(SlDevice *device, const SlMixtureMoments *job)
{
    const TeamShape *shape = choose_shape(job->mixture);
    return shape ? shape->run(device, job) : sl_cuda_mixture_moments_in_batches(device, job);
}
