/* The Hough transform for circles. Edges are bits, and a centre's votes are the edges under a ring
 * around it, added up for 32 centres at once in counters that are sliced into bits. */
#pragma once

#include "kernels/detect/hough.h"
#include "kernels/detect/maxima.h"
#include "kernels/runtime/device.h"

/* In one call. */
#define SL_MAX_RINGS 32
#define SL_VOTE_BITS 16
/* Rows hold a multiple of this many words, besides their margins. */
#define SL_EDGE_WORD_GROUP 8

/* The lowest bit of a word is its first pixel. Zeros surround the plane. */
typedef struct {
    uint32_t *words;
    int width, height;
    int margin; /* pixels; at least the greatest radius */
} SlEdgeBits;

SL_INLINE int sl_edge_words(SlEdgeBits edges)
{
    return (int)sl_divide_up(edges.width, (int64_t)32 * SL_EDGE_WORD_GROUP) * SL_EDGE_WORD_GROUP;
}

SL_INLINE int sl_edge_pitch(SlEdgeBits edges)
{
    return sl_edge_words(edges) + 2 * (edges.margin / 32 + 1);
}

SL_INLINE int64_t sl_edge_word_count(SlEdgeBits edges)
{
    return (int64_t)sl_edge_pitch(edges) * (edges.height + 2 * edges.margin);
}

SL_INLINE uint32_t *sl_edge_row(SlEdgeBits edges, int y)
{
    return edges.words + (int64_t)(y + edges.margin) * sl_edge_pitch(edges) + edges.margin / 32 + 1;
}

/* Sets the bits of the pixels that are neither 0 nor NaN, and clears all others. */
typedef struct {
    const float *source;
    SlEdgeBits edges;
} SlMarkVoters;

/* An offset of 32 `words` + `shift` bits, with a shift from 0 to 31. */
typedef struct {
    int32_t words, shift;
} SlRingTap;

SL_INLINE SlRingTap sl_ring_tap(SlEdgeBits edges, int dx, int dy)
{
    SlRingTap tap = {dy * sl_edge_pitch(edges) + (dx - (dx & 31)) / 32, dx & 31};
    return tap;
}

/* For each ring a plane, of `height` rows that lie sl_vote_pitch() apart. */
typedef struct {
    uint16_t *counts;
    int width, height, rings;
} SlCircleVotes;

SL_INLINE int64_t sl_vote_pitch(SlCircleVotes votes)
{
    return 32 * sl_divide_up(votes.width, 32);
}

SL_INLINE uint16_t *sl_vote_row(SlCircleVotes votes, int ring, int y)
{
    return votes.counts + ((int64_t)ring * votes.height + y) * sl_vote_pitch(votes);
}

/* Counts the votes, and raises `best` to each ring's gain times its votes. */
typedef struct {
    SlEdgeBits edges;
    SlCircleVotes votes;
    const SlRingTap *taps;
    /* Of groups of taps; multiples of 4. Ring k has the groups 2k, 2k + 1 and 2k + 2, so what it
     * shares with the next ring is counted once. */
    int starts[2 * SL_MAX_RINGS + 2];
    float gains[SL_MAX_RINGS];
    float *best;
} SlVoteCircles;

/* Finds the centres with more votes than their ring's threshold and no fewer than any within 2
 * pixels. A threshold of UINT16_MAX skips the ring. */
typedef struct {
    SlCircleVotes votes;
    uint16_t thresholds[SL_MAX_RINGS];
    int capacity;       /* for each ring */
    SlMaximum *centers; /* host; `capacity` for each ring, in no particular order */
    int *counts;        /* host; above `capacity` for a ring whose centres are left out */
} SlFindCenters;

SL_INLINE bool sl_is_center(SlCircleVotes votes, int ring, int x, int y)
{
    int own = sl_vote_row(votes, ring, y)[x], most = 0;
    for (int dy = -2; dy <= 2; dy++) {
        const uint16_t *row = sl_vote_row(votes, ring, sl_clamp(y + dy, 0, votes.height - 1));
        for (int dx = -2; dx <= 2; dx++)
            most = sl_max(most, row[sl_clamp(x + dx, 0, votes.width - 1)]);
    }
    return own == most;
}

/* The pixels of a thin, 8-connected circle. */
SL_INLINE double sl_thin_ring_pixels(double radius)
{
    return 4 * sqrt(2.0) * radius;
}

typedef struct {
    double x, y, radius;
    double score; /* the share of the perimeter that has edges */
} SlCircle;

/* In their order, each proposal is fitted to the edges that no earlier circle has claimed, and
 * scored on those alone. All of it is in the host's memory. */
typedef struct {
    SlEdgeBits edges;  /* the circles' edges are cleared */
    SlCircle *circles; /* proposals on entry, and those that hold on return */
    int64_t *count;
    double least_radius, most_radius, threshold;
    double proposal_share; /* of a thin ring's pixels, that a proposal must still find */
} SlChooseCircles;

SL_BEGIN_C

/* The result does not depend on the number of the host's threads. */
SlStatus sl_choose_circles(SlDevice *host, const SlChooseCircles *job);

SL_END_C
