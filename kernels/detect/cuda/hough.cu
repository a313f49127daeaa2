#include "kernels/detect/kernels.h"
#include "kernels/runtime/cuda/cuda.cuh"

namespace
{

/* Each entry is y << x_bits | x, in no particular order. */
struct Voters {
    unsigned *count, *entries;
    int x_bits;
};

constexpr int PIXELS_PER_THREAD = 16;

__global__ void list_voters(const float *edges, int width, int pixels, Voters voters)
{
    int first = blockIdx.x * (SL_BLOCK_THREADS * PIXELS_PER_THREAD) + threadIdx.x;
    unsigned found = 0;
#pragma unroll
    for (int i = 0; i < PIXELS_PER_THREAD; i++) {
        int pixel = first + i * SL_BLOCK_THREADS;
        found |= sl_is_voter(pixel < pixels ? edges[pixel] : 0) << i;
    }
    unsigned slot = sl_block_reserve(voters.count, __popc(found));
    for (; found != 0; found &= found - 1) {
        int pixel = first + (__ffs(found) - 1) * SL_BLOCK_THREADS;
        voters.entries[slot++] = (unsigned)(pixel / width) << voters.x_bits | pixel % width;
    }
}

/* A block counts `group` angles in shared memory. At one angle the distances span no more than the
 * diagonal; if even that does not fit, it is cut into windows with a block each. */
struct Ballot {
    SlVoteLines job; /* with the directions on the device */
    Voters voters;
    int group, windows, window_length;
    float sure_within; /* of an integer, float32 rounds a distance as double does */
};

constexpr int VOTING_THREADS = 1024;
constexpr int MAX_GROUP = 16;
constexpr int VOTERS_PER_THREAD = 4;
/* Adding this rounds a float to an integer, which its low bits then hold. */
constexpr float ROUNDER = 0x1.8p23F;
constexpr int ROUNDER_BITS = 0x4b400000;

struct alignas(16) Column {
    float cosine, sine;
    int first_distance;
};

template <int COUNT>
__device__ void cast_votes(const Ballot &ballot, unsigned first_voter, const Column *columns,
                           const SlDirection *directions, int angles, unsigned *counts)
{
    float x[COUNT], y[COUNT];
#pragma unroll
    for (int i = 0; i < COUNT; i++) {
        unsigned entry = ballot.voters.entries[first_voter + i * VOTING_THREADS];
        x[i] = (float)(entry & ((1U << ballot.voters.x_bits) - 1));
        y[i] = (float)(entry >> ballot.voters.x_bits);
    }
    for (int angle = 0; angle < angles; angle++, counts += ballot.window_length) {
        Column column = columns[angle];
        int distances[COUNT];
        float worst = 0;
#pragma unroll
        for (int i = 0; i < COUNT; i++) {
            float distance = x[i] * column.cosine + y[i] * column.sine;
            float rounded = distance + ROUNDER;
            distances[i] = __float_as_int(rounded) - ROUNDER_BITS;
            worst = fmaxf(worst, fabsf(distance - (rounded - ROUNDER)));
        }
        if (worst >= ballot.sure_within) {
#pragma unroll
            for (int i = 0; i < COUNT; i++)
                distances[i] = sl_line_distance((int)x[i], (int)y[i], directions[angle]);
        }
#pragma unroll
        for (int i = 0; i < COUNT; i++)
            if (unsigned bin = distances[i] - column.first_distance; bin < ballot.window_length)
                atomicAdd(&counts[bin], 1);
    }
}

__global__ void __launch_bounds__(VOTING_THREADS) vote(Ballot ballot, int first_block)
{
    extern __shared__ unsigned counts[];
    __shared__ Column columns[MAX_GROUP];
    __shared__ SlDirection directions[MAX_GROUP];
    const SlVoteLines &job = ballot.job;
    int block = first_block + blockIdx.x, first_angle = block / ballot.windows * ballot.group;
    int angles = min(ballot.group, job.angles - first_angle), size = angles * ballot.window_length;
    if (threadIdx.x < angles) {
        SlDirection direction = directions[threadIdx.x] = job.directions[first_angle + threadIdx.x];
        int least = sl_line_distance(direction.cosine < 0 ? job.width - 1 : 0,
                                     direction.sine < 0 ? job.height - 1 : 0, direction);
        columns[threadIdx.x] = {(float)direction.cosine, (float)direction.sine,
                                least + block % ballot.windows * ballot.window_length};
    }
    for (int i = threadIdx.x; i < size; i += VOTING_THREADS)
        counts[i] = 0;
    __syncthreads();

    unsigned count = *ballot.voters.count, voter = threadIdx.x;
    for (; voter + (VOTERS_PER_THREAD - 1) * VOTING_THREADS < count;
         voter += VOTERS_PER_THREAD * VOTING_THREADS)
        cast_votes<VOTERS_PER_THREAD>(ballot, voter, columns, directions, angles, counts);
    for (; voter < count; voter += VOTING_THREADS)
        cast_votes<1>(ballot, voter, columns, directions, angles, counts);
    __syncthreads();

    /* Neighbouring threads take neighbouring angles of one distance, as the accumulator has them.
     */
    int angle = threadIdx.x % angles, rows = VOTING_THREADS / angles;
    if (threadIdx.x >= rows * angles)
        return;
    int first = columns[angle].first_distance;
    int bin = ((int)threadIdx.x / angles - first % rows + rows) % rows;
    for (; bin < ballot.window_length; bin += rows)
        if (unsigned votes = counts[angle * ballot.window_length + bin]; votes > 0)
            job.votes[(int64_t)(job.offset + first + bin) * job.angles + first_angle + angle] =
                (float)votes;
}

Ballot plan_ballot(const SlCudaDevice *cuda, const SlVoteLines &job, Voters voters)
{
    constexpr int STATIC_SHARED_BYTES = 1024;
    int room = (cuda->shared_limit - STATIC_SHARED_BYTES) / (int)sizeof(unsigned);
    int span = (int)hypot(job.width, job.height) + 3;
    Ballot ballot = {job, voters};
    ballot.windows = (int)sl_divide_up(span, room);
    ballot.window_length = (int)sl_divide_up(span, ballot.windows);
    int most = sl_min(room / ballot.window_length, MAX_GROUP);
    int64_t rounds = sl_divide_up(job.angles, (int64_t)most * cuda->multiprocessors);
    ballot.group = (int)sl_divide_up(job.angles, rounds * cuda->multiprocessors);
    /* The direction, the products and their sum each err by at most 2^-24 (x + y). */
    ballot.sure_within = 0.5F - 0x1p-22F * (float)(job.width + job.height);
    return ballot;
}

} // namespace

SlStatus sl_cuda_vote_lines(SlDevice *device, const SlVoteLines *job)
{
    int pixels = job->width * job->height;
    SL_SCRATCH count = {};
    SL_SCRATCH entries = {};
    SL_SCRATCH directions = {};
    SL_TRY(sl_cuda_allocate_zeros(&count, device, 1, sizeof(unsigned)));
    SL_TRY(sl_buffer_allocate(&entries, device, pixels, sizeof(unsigned)));
    Voters voters = {(unsigned *)count.data, (unsigned *)entries.data, 0};
    while (1 << voters.x_bits < job->width)
        voters.x_bits++;
    SL_TRY(sl_cuda_launch(device, list_voters,
                          {sl_divide_up(pixels, SL_BLOCK_THREADS * PIXELS_PER_THREAD)}, job->edges,
                          job->width, pixels, voters));
    SL_TRY(sl_cuda_clear(device, job->votes,
                         (2 * (size_t)job->offset + 1) * job->angles * sizeof(float)));
    SL_TRY(
        sl_buffer_upload(&directions, device, job->directions, job->angles, sizeof(SlDirection)));

    const SlCudaDevice *cuda = sl_cuda(device);
    Ballot ballot = plan_ballot(cuda, *job, voters);
    ballot.job.directions = (const SlDirection *)directions.data;
    int blocks = (int)sl_divide_up(job->angles, ballot.group) * ballot.windows;
    size_t bytes = (size_t)ballot.group * ballot.window_length * sizeof(unsigned);
    for (int first = 0, each = 2 * cuda->multiprocessors; first < blocks; first += each) {
        if (first > 0)
            SL_TRY(sl_cuda_pace(device));
        SL_TRY(sl_cuda_launch(device, vote, {sl_min(each, blocks - first), VOTING_THREADS, bytes},
                              ballot, first));
    }
    unsigned total;
    SL_TRY(sl_device_copy(device, &total, count.data, sizeof total));
    *job->voters = total;
    return SL_OK;
}
