/* Tells numbered objects from a grey image of whole numbers: inside an object, neighbours are
 * equal. */
#pragma once

#include "core/data/base.h"

/* Pairs of neighbours along a row of which neither is 0. It starts as {0}. */
typedef struct {
    int64_t equal, unequal;
} SlLabelEvidence;

void sl_label_evidence_add(SlLabelEvidence *evidence, const float *samples, int64_t rows,
                           int64_t width);

/* The most pairs that differ are those of a tessellation with cells 4 pixels wide. */
static inline bool sl_label_evidence_holds(SlLabelEvidence evidence)
{
    return 3 * evidence.unequal <= evidence.equal;
}
