#include "kernels/detect/kernels.h"
#include "kernels/runtime/cuda/cuda.cuh"

namespace
{

constexpr int WARPS = SL_BLOCK_THREADS / SL_WARP;
/* Votes that a thread loads at once. */
constexpr int EIGHT = sizeof(uint4) / sizeof(uint16_t);

/* A warp makes up to 32 words of a row. */
__global__ void mark_voters(SlMarkVoters job, SlTiles tiles)
{
    SlTiles::Place place = tiles.place();
    int lane = threadIdx.x % SL_WARP, y = place.top + threadIdx.x / SL_WARP;
    int width = job.edges.width;
    if (y >= job.edges.height)
        return;
    unsigned own = 0;
#pragma unroll 8
    for (int word = 0; word < SL_WARP; word++) {
        int x = place.left + word * 32 + lane;
        unsigned bits = __ballot_sync(SL_ALL_LANES,
                                      x < width && sl_is_voter(job.source[(int64_t)y * width + x]));
        own = word == lane ? bits : own;
    }
    if (place.left + lane * 32 < width)
        sl_edge_row(job.edges, y)[place.left / 32 + lane] = own;
}

/* Counters for the 32 pixels of a word, a word for each of their bits. */
struct Counters {
    const unsigned *words;
    unsigned bits[SL_VOTE_BITS];

    __device__ unsigned under_tap(int offset, int shift) const
    {
        return __funnelshift_r(__ldg(words + offset), __ldg(words + offset + 1), shift);
    }

    /* Adds two bits to the one at `place`, and returns the carry. */
    __device__ unsigned add_bits(int place, unsigned a, unsigned b)
    {
        unsigned carry = (a & b) | ((a ^ b) & bits[place]);
        bits[place] ^= a ^ b;
        return carry;
    }

    /* Adds 2^LEVEL taps, or the `left` that there are, and returns the carry into bit LEVEL. */
    template <int LEVEL> __device__ unsigned add_taps(const SlRingTap *taps, int left)
    {
        if constexpr (LEVEL == 1) {
            int4 pair = __ldg((const int4 *)taps);
            return add_bits(0, under_tap(pair.x, pair.y), under_tap(pair.z, pair.w));
        } else {
            constexpr int HALF = 1 << (LEVEL - 1);
            unsigned first = add_taps<LEVEL - 1>(taps, left);
            return add_bits(LEVEL - 1, first,
                            left > HALF ? add_taps<LEVEL - 1>(taps + HALF, left - HALF) : 0);
        }
    }

    __device__ void add_sixteen(const SlRingTap *taps, int left)
    {
        unsigned carry = add_taps<4>(taps, left);
#pragma unroll
        for (int place = 4; place < SL_VOTE_BITS; place++)
            carry = add_bits(place, carry, 0);
    }

    /* Transposes the two squares of 16 x 16 bits. Word i then holds the counts i and i + 16. */
    __device__ void unslice()
    {
#pragma unroll
        for (int step = 8; step > 0; step /= 2) {
            unsigned mask = UINT32_MAX / ((1U << step) + 1);
#pragma unroll
            for (int i = 0; i < SL_VOTE_BITS; i++)
                if ((i & step) == 0) {
                    unsigned differing = ((bits[i] >> step) ^ bits[i + step]) & mask;
                    bits[i] ^= differing << step;
                    bits[i + step] ^= differing;
                }
        }
    }
};

__device__ void store_counts(Counters counters, uint4 *counts)
{
    counters.unslice();
#pragma unroll
    for (int part = 0; part < 4; part++) {
        auto pair = [&](int i) {
            int first = part % 2 * EIGHT + 2 * i;
            return __byte_perm(counters.bits[first], counters.bits[first + 1],
                               part < 2 ? 0x5410 : 0x7632);
        };
        counts[part] = {pair(0), pair(1), pair(2), pair(3)};
    }
}

/* A thread takes `run` rings in turn. The largest come first, so that the last blocks are short. */
__global__ void __launch_bounds__(SL_BLOCK_THREADS)
    vote(const __grid_constant__ SlVoteCircles job, SlTiles tiles, int run)
{
    SlTiles::Place place = tiles.place();
    int word = place.left + threadIdx.x % tiles.width, y = place.top + threadIdx.x / tiles.width;
    int end = job.votes.rings - (int)place.plane * run, first = max(end - run, 0);
    if (word * 32 >= job.votes.width || y >= job.votes.height)
        return;
    const unsigned *words = sl_edge_row(job.edges, y) + word;
    Counters own = {words, {}}, earlier = own;
    for (int group = 2 * first; group <= 2 * end; group++) {
        int tap = job.starts[group], last = job.starts[group + 1];
        for (; tap + 16 <= last; tap += 16)
            own.add_sixteen(job.taps + tap, 16);
        if (tap < last)
            own.add_sixteen(job.taps + tap, last - tap);
        if (group % 2) {
            earlier = own;
            own = {words, {}};
        } else if (group > 2 * first) {
            unsigned carry = 0;
#pragma unroll
            for (int bit = 0; bit < SL_VOTE_BITS; bit++)
                carry = earlier.add_bits(bit, own.bits[bit], carry);
            store_counts(earlier, (uint4 *)(sl_vote_row(job.votes, group / 2 - 1, y) + word * 32));
        }
    }
}

struct EightVotes {
    uint4 words;

    __device__ int operator[](int i) const
    {
        const unsigned pairs[] = {words.x, words.y, words.z, words.w};
        return pairs[i / 2] >> i % 2 * 16 & UINT16_MAX;
    }
};

/* A thread's first pixel, in tiles from cover_votes(). */
__device__ int2 own_eight(SlTiles::Place place)
{
    return {place.left + (int)threadIdx.x % SL_WARP * EIGHT,
            place.top + (int)threadIdx.x / SL_WARP};
}

SlTiles cover_votes(SlCircleVotes votes)
{
    return SlTiles::cover(votes.width, votes.height, SL_WARP * EIGHT, WARPS);
}

__global__ void keep_best_votes(const __grid_constant__ SlVoteCircles job, SlTiles tiles)
{
    auto [x, y] = own_eight(tiles.place());
    if (x >= job.votes.width || y >= job.votes.height)
        return;
    float most[EIGHT] = {};
#pragma unroll 4
    for (int ring = 0; ring < job.votes.rings; ring++) {
        EightVotes votes = {__ldg((const uint4 *)(sl_vote_row(job.votes, ring, y) + x))};
#pragma unroll
        for (int i = 0; i < EIGHT; i++)
            most[i] = sl_maxf(job.gains[ring] * votes[i], most[i]);
    }
    float *best = job.best + (int64_t)y * job.votes.width + x;
#pragma unroll
    for (int i = 0; i < EIGHT; i++)
        if (x + i < job.votes.width)
            best[i] = sl_maxf(most[i], best[i]);
}

__global__ void list_centers(const __grid_constant__ SlFindCenters job, SlTiles tiles)
{
    SlTiles::Place place = tiles.place();
    auto [left, y] = own_eight(place);
    int ring = (int)place.plane, threshold = job.thresholds[ring];
    if (left >= job.votes.width || y >= job.votes.height || threshold == UINT16_MAX)
        return;
    const uint16_t *row = sl_vote_row(job.votes, ring, y);
    EightVotes votes = {__ldg((const uint4 *)(row + left))};
    unsigned above = 0;
#pragma unroll
    for (int i = 0; i < EIGHT; i++)
        above |= (votes[i] > threshold && left + i < job.votes.width) << i;
    for (; above; above &= above - 1) {
        int x = left + __ffs(above) - 1;
        if (!sl_is_center(job.votes, ring, x, y))
            continue;
        int slot = atomicAdd(&job.counts[ring], 1);
        if (slot >= job.capacity)
            return;
        job.centers[(int64_t)ring * job.capacity + slot] = {x, y, (float)row[x]};
    }
}

} // namespace

SlStatus sl_cuda_mark_voters(SlDevice *device, const SlMarkVoters *job)
{
    SlEdgeBits edges = job->edges;
    SL_TRY(sl_cuda_clear(device, edges.words, sl_edge_word_count(edges) * sizeof *edges.words));
    SlTiles tiles = SlTiles::cover(edges.width, edges.height, 32 * SL_WARP, WARPS);
    return sl_cuda_launch(device, mark_voters, {tiles.count()}, *job, tiles);
}

SlStatus sl_cuda_vote_circles(SlDevice *device, const SlVoteCircles *job)
{
    int words = (int)sl_divide_up(job->votes.width, 32), across = words > 16 ? 32 : 8;
    SlTiles tiles = SlTiles::cover(words, job->votes.height, across, SL_BLOCK_THREADS / across);
    int rings = job->votes.rings; /* a small plane needs them apart, to fill the GPU */
    int run =
        sl_clamp((int)(tiles.count(rings) / (8 * sl_cuda(device)->multiprocessors)), 1, rings);
    SL_TRY(sl_cuda_launch(device, vote, {tiles.count(sl_divide_up(rings, run))}, *job, tiles, run));
    tiles = cover_votes(job->votes);
    return sl_cuda_launch(device, keep_best_votes, {tiles.count()}, *job, tiles);
}

SlStatus sl_cuda_find_centers(SlDevice *device, const SlFindCenters *job)
{
    int rings = job->votes.rings;
    SL_SCRATCH counts = {};
    SL_SCRATCH centers = {};
    SL_TRY(sl_cuda_allocate_zeros(&counts, device, rings, sizeof(int)));
    SL_TRY(sl_buffer_allocate(&centers, device, (int64_t)rings * job->capacity, sizeof(SlMaximum)));
    SlFindCenters search = *job;
    search.counts = (int *)counts.data;
    search.centers = (SlMaximum *)centers.data;
    SlTiles tiles = cover_votes(job->votes);
    SL_TRY(sl_cuda_launch(device, list_centers, {tiles.count(rings)}, search, tiles));
    SL_TRY(sl_device_copy(device, job->counts, counts.data, rings * sizeof(int)));
    for (int64_t ring = 0; ring < rings; ring++)
        if (job->counts[ring] > 0 && job->counts[ring] <= job->capacity)
            SL_TRY(sl_device_copy(device, job->centers + ring * job->capacity,
                                  search.centers + ring * job->capacity,
                                  job->counts[ring] * sizeof(SlMaximum)));
    return SL_OK;
}
