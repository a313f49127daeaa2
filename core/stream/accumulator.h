/* Gathers what each step finds in the boxes of an export, in time and memory that grow in
 * proportion to their number. */
#pragma once

#include "core/engine/evaluate.h"

typedef struct SlAccumulator SlAccumulator;

SlAccumulator *sl_accumulator_new(const SlPlan *plan, int steps);
void sl_accumulator_free(SlAccumulator *accumulator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlAccumulator, sl_accumulator_free)

/* A box that is already there is not added again. Fails for lack of memory, and may be retried. */
SL_MUST_CHECK SlStatus sl_accumulator_add(SlAccumulator *accumulator, SlProvenance *provenance);

/* Adds that of another worker on the same recipe, and puts all boxes in order. */
SL_MUST_CHECK SlStatus sl_accumulator_absorb(SlAccumulator *accumulator,
                                             const SlAccumulator *other);

/* Forgets a step's boxes, and accepts no more for any other until the next call. */
void sl_accumulator_restart(SlAccumulator *accumulator, int step);

bool sl_accumulator_has(const SlAccumulator *accumulator, int step);

/* The step's table so far, or NULL. */
const SlTable *sl_accumulator_table(const SlAccumulator *accumulator, int step);

/* True if boxes with tables or counts overlap, as after a halo. `slices` gets all that they span.
 */
bool sl_accumulator_overlaps(const SlAccumulator *accumulator, int step, SlSpan *slices);

/* NULL if the step has not run. It leaves out the overlays, which only a picture draws. */
SlFindings *sl_accumulator_sum(SlAccumulator *accumulator, int step, SlStepCost cost);
