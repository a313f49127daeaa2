/* Gives each labelled object a new label, or a value. */
#pragma once

#include "kernels/runtime/common.h"

typedef struct {
    uint32_t label;
    uint32_t word; /* a label, or the bits of a float */
} SlLabelPair;

/* The result is 0 for label 0, and for those that are not listed. */
typedef struct {
    const uint32_t *labels;
    uint32_t *result;
    int64_t count;
    const SlLabelPair *pairs; /* by rising label, each above 0 */
    int64_t pair_count;
} SlMapLabels;

SL_INLINE uint32_t sl_map_label(const SlMapLabels *job, uint32_t label)
{
    /* Label k is among the first k, and the last of them unless numbers are missing. */
    int64_t low = 0, high = label < job->pair_count ? label : job->pair_count;
    if (high > 0 && job->pairs[high - 1].label == label)
        return job->pairs[high - 1].word;
    while (low < high) {
        int64_t middle = (low + high) / 2;
        SlLabelPair pair = job->pairs[middle];
        if (pair.label == label)
            return pair.word;
        if (pair.label < label)
            low = middle + 1;
        else
            high = middle;
    }
    return 0;
}
