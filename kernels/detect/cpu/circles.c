#include "kernels/detect/kernels.h"
#include "kernels/runtime/cpu/cpu.h"

/* Pixels whose votes are compared with the threshold together. */
#define GLANCE 32

typedef uint32_t Words __attribute__((vector_size(4 * SL_EDGE_WORD_GROUP)));

SL_VECTORIZED static void mark_row(const float *values, int width, uint32_t *words)
{
    for (int left = 0; left < width; left += 32) {
        uint32_t word = 0;
        int count = sl_min(32, width - left);
#pragma omp simd reduction(| : word)
        for (int i = 0; i < count; i++)
            word |= (uint32_t)sl_is_voter(values[left + i]) << i;
        words[left / 32] = word;
    }
}

SlStatus sl_cpu_mark_voters(SlDevice *device, const SlMarkVoters *job)
{
    SlEdgeBits edges = job->edges;
    memset(edges.words, 0, (size_t)sl_edge_word_count(edges) * sizeof *edges.words);
    SL_PARALLEL_FOR(device, 32)
    for (int y = 0; y < edges.height; y++)
        mark_row(job->source + (int64_t)y * edges.width, edges.width, sl_edge_row(edges, y));
    return SL_OK;
}

SL_INLINE Words under_tap(const uint32_t *words, SlRingTap tap)
{
    Words low, high;
    memcpy(&low, words + tap.words, sizeof low);
    memcpy(&high, words + tap.words + 1, sizeof high);
    return low >> tap.shift | high << 1 << (31 - tap.shift);
}

/* Adds two bits to the one in `sum`, and returns the carry. */
SL_INLINE Words add_bits(Words *sum, Words a, Words b)
{
    Words odd = a ^ b, carry = (a & b) | (odd & *sum);
    *sum ^= odd;
    return carry;
}

/* Returns the carry out of the counters' lowest two bits. */
SL_INLINE Words add_four(Words *bits, const uint32_t *words, const SlRingTap *taps, int left)
{
    if (left <= 0)
        return (Words){0};
    Words first = add_bits(&bits[0], under_tap(words, taps[0]), under_tap(words, taps[1]));
    Words second = add_bits(&bits[0], under_tap(words, taps[2]), under_tap(words, taps[3]));
    return add_bits(&bits[1], first, second);
}

SL_INLINE Words add_eight(Words *bits, const uint32_t *words, const SlRingTap *taps, int left)
{
    Words first = add_four(bits, words, taps, left);
    return add_bits(&bits[2], first, add_four(bits, words, taps + 4, left - 4));
}

/* The counts of the 16 pixels from bit `first` on. */
SL_INLINE void unslice(const Words *bits, int depth, int word, int first, uint16_t *counts)
{
    static const uint16_t masks[16] = {1,   2,   4,    8,    16,   32,   64,    128,
                                       256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
    uint16_t sums[16] = {0};
    for (int bit = depth - 1; bit >= 0; bit--) {
        uint16_t half = (uint16_t)(bits[bit][word] >> first);
#pragma omp simd
        for (int i = 0; i < 16; i++)
            sums[i] = (uint16_t)(2 * sums[i] + ((half & masks[i]) != 0));
    }
    memcpy(counts, sums, sizeof sums);
}

/* Adds the edges under a group of taps to counters of `depth` bits. */
SL_INLINE void add_group(const SlVoteCircles *job, int group, const uint32_t *words, int depth,
                         Words *bits)
{
    const SlRingTap *taps = job->taps + job->starts[group];
    int count = job->starts[group + 1] - job->starts[group];
    Words low[4] = {bits[0], bits[1], bits[2], bits[3]};
    for (int i = 0; i < count; i += 16) {
        Words first = add_eight(low, words, taps + i, count - i);
        Words carry = add_bits(&low[3], first, add_eight(low, words, taps + i + 8, count - i - 8));
        for (int bit = 4; bit < depth; bit++)
            carry = add_bits(&bits[bit], carry, (Words){0});
    }
    memcpy(bits, low, sizeof low);
}

SL_VECTORIZED static void vote_in_row(const SlVoteCircles *job, int y, int left)
{
    const uint32_t *words = sl_edge_row(job->edges, y) + left / 32;
    int width = sl_min(job->votes.width - left, 32 * SL_EDGE_WORD_GROUP);
    Words bits[SL_VOTE_BITS] = {0};
    for (int ring = 0, group = 0; ring < job->votes.rings; ring++, group += 2) {
        int depth = 32 - __builtin_clz((job->starts[group + 3] - job->starts[group]) | 1);
        Words shared[SL_VOTE_BITS] = {0}, carry = {0};
        for (int own = ring == 0 ? 0 : group + 1; own < group + 3; own++)
            add_group(job, own, words, depth, own == group + 2 ? shared : bits);
        for (int bit = 0; bit < depth; bit++)
            carry = add_bits(&bits[bit], shared[bit], carry);
        uint16_t *counts = sl_vote_row(job->votes, ring, y) + left;
        for (int x = 0; x < width; x += 32) {
            unslice(bits, depth, x / 32, 0, counts + x);
            unslice(bits, depth, x / 32, 16, counts + x + 16);
        }
        memcpy(bits, shared, sizeof bits);
        float *best = job->best + (int64_t)y * job->votes.width + left, gain = job->gains[ring];
#pragma omp simd
        for (int x = 0; x < width; x++)
            best[x] = sl_maxf(gain * (float)counts[x], best[x]);
    }
}

SlStatus sl_cpu_vote_circles(SlDevice *device, const SlVoteCircles *job)
{
    SL_PARALLEL_FOR(device, 4)
    for (int y = 0; y < job->votes.height; y++)
        for (int left = 0; left < job->votes.width && !sl_device_is_cancelled(device);
             left += 32 * SL_EDGE_WORD_GROUP)
            vote_in_row(job, y, left);
    return sl_cpu_outcome(device);
}

SL_VECTORIZED static void find_in_row(const SlFindCenters *job, int ring, int y)
{
    const uint16_t *counts = sl_vote_row(job->votes, ring, y);
    uint16_t threshold = job->thresholds[ring];
    for (int left = 0; left < job->votes.width; left += GLANCE) {
        uint16_t most = 0;
        for (int i = 0; i < GLANCE; i++)
            most = counts[left + i] > most ? counts[left + i] : most;
        for (int x = left; most > threshold && x < sl_min(left + GLANCE, job->votes.width); x++) {
            if (counts[x] <= threshold || !sl_is_center(job->votes, ring, x, y))
                continue;
            int slot = __atomic_fetch_add(&job->counts[ring], 1, __ATOMIC_RELAXED);
            if (slot >= job->capacity)
                return;
            job->centers[(int64_t)ring * job->capacity + slot] = (SlMaximum){x, y, counts[x]};
        }
    }
}

SlStatus sl_cpu_find_centers(SlDevice *device, const SlFindCenters *job)
{
    memset(job->counts, 0, job->votes.rings * sizeof *job->counts);
    SL_PARALLEL_FOR(device, 16)
    for (int y = 0; y < job->votes.height; y++)
        for (int ring = 0; ring < job->votes.rings; ring++)
            if (job->thresholds[ring] < UINT16_MAX)
                find_in_row(job, ring, y);
    return sl_cpu_outcome(device);
}
