/* Comparing a result with the truth. A pixel that is NaN in either is left out. */
#pragma once

#include "kernels/runtime/atomics.h"

/* Planes of a result, and the same number of the truth or one for all. */
typedef struct {
    const float *result, *truth;
    int64_t count, truth_count;
    const float *valid; /* likewise; where it is 0 the truth counts as NaN. May be NULL */
    int64_t valid_count;
} SlTrial;

SL_INLINE float sl_truth_at(const SlTrial *trial, int64_t index)
{
    if (trial->valid &&
        trial->valid[index < trial->valid_count ? index : index % trial->valid_count] == 0)
        return NAN;
    return trial->truth[index < trial->truth_count ? index : index % trial->truth_count];
}

/* For one class, or for "not 0". */
typedef struct {
    uint64_t both, only_result, only_truth;
} SlOverlap;

/* overlaps[k] is added to for each class k, overlaps[classes] for all other values together, and
 * overlaps[classes + 1] for "not 0". */
typedef struct {
    SlTrial trial;
    int classes;
    SlOverlap *overlaps;
} SlCountOverlaps;

SL_INLINE int sl_class_of(float value, int classes)
{
    return value >= 0 && value < (float)classes && value == floorf(value) ? (int)value : classes;
}

/* Room for all the scores of a data set. Positives fill it from the start, and negatives from the
 * end. */
typedef struct {
    uint32_t *ranks; /* see sl_float_rank() */
    int64_t capacity;
    uint64_t *counts; /* of the positives, then the negatives */
} SlScores;

typedef struct {
    SlTrial trial;
    SlScores scores;
} SlSplitScores;

SL_INLINE uint32_t sl_score_rank(float score)
{
    return sl_float_rank(score == 0 ? 0 : score); /* -0 ties with 0 */
}

/* The scores at or above a threshold. */
typedef struct {
    float threshold;
    uint32_t false_count, true_count;
} SlRocPoint;

#define SL_ROC_RATES 6
#define SL_ROC_POINTS 32768

typedef struct {
    uint64_t wins;                  /* pairs with the positive above count 2, and ties 1 */
    uint64_t found[SL_ROC_RATES];   /* positives that pass at the false rates 1e-1, 1e-2, ... */
    uint64_t point_count, distinct; /* the positives' different scores plus the negatives' */
} SlRocSummary;

/* Sorts the scores. The points are at every score if there are at most SL_ROC_POINTS different
 * ones, and else at fewer; a score may come twice. */
typedef struct {
    uint32_t *positives, *negatives;
    int64_t positive_count, negative_count; /* at least 1, and under 2^31 */
    SlRocSummary *summary;                  /* host */
    SlRocPoint *points;                     /* host; in no particular order */
} SlTraceRoc;

SL_INLINE int64_t sl_count_below(const uint32_t *ranks, int64_t count, uint64_t rank)
{
    int64_t low = 0;
    while (low < count) {
        int64_t middle = (low + count) / 2;
        if (ranks[middle] < rank)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

SL_INLINE uint64_t sl_roc_wins(const SlTraceRoc *job, int64_t index)
{
    uint32_t rank = job->positives[index];
    int64_t below = sl_count_below(job->negatives, job->negative_count, rank);
    bool has_ties = below < job->negative_count && job->negatives[below] == rank;
    return (uint64_t)(below + (has_ties ? sl_count_below(job->negatives, job->negative_count,
                                                         rank + (uint64_t)1)
                                        : below));
}

SL_INLINE uint64_t sl_roc_found(const SlTraceRoc *job, int rate)
{
    int64_t allowed = job->negative_count;
    for (int i = 0; i <= rate; i++)
        allowed /= 10;
    uint64_t refused = job->negatives[job->negative_count - 1 - allowed];
    return (uint64_t)(job->positive_count -
                      sl_count_below(job->positives, job->positive_count, refused + 1));
}

/* `index` runs through the positives, then the negatives. A thinned curve takes about 1000 scores
 * of each kind at even steps, and more towards the highest, where rates are small. */
SL_INLINE bool sl_roc_takes(const SlTraceRoc *job, int64_t index, bool is_thinned, uint32_t *rank)
{
    bool is_positive = index < job->positive_count;
    const uint32_t *ranks = is_positive ? job->positives : job->negatives;
    uint32_t count = (uint32_t)(is_positive ? job->positive_count : job->negative_count);
    uint32_t own = (uint32_t)(is_positive ? index : index - job->positive_count);
    *rank = ranks[own];
    if (own == 0 || !is_thinned)
        return own == 0 || ranks[own - 1] != *rank;
    uint32_t above = count - 1 - own, step = above & (0 - above);
    return above == 0 || step > above / 32 || step > count / 2048;
}

SL_INLINE SlRocPoint sl_roc_point(const SlTraceRoc *job, uint32_t rank)
{
    SlRocPoint point = {
        sl_ranked_float(rank),
        (uint32_t)(job->negative_count - sl_count_below(job->negatives, job->negative_count, rank)),
        (uint32_t)(job->positive_count -
                   sl_count_below(job->positives, job->positive_count, rank))};
    return point;
}
