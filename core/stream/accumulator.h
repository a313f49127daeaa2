/* Adds up what each step found in the slabs of an export, counting no pixel twice. */
#pragma once

#include "core/engine/evaluate.h"

typedef struct SlTally SlTally;

SlTally *sl_tally_new(const SlPlan *plan, int steps);
void sl_tally_free(SlTally *tally);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlTally, sl_tally_free)

void sl_tally_add(SlTally *tally, const GArray *trail);

/* Adds the tally of another worker on the same recipe, and puts all boxes in order. */
void sl_tally_absorb(SlTally *tally, const SlTally *other);

/* Forgets a step's boxes, and accepts no more for any other until the next call. */
void sl_tally_restart(SlTally *tally, int step);

bool sl_tally_has(const SlTally *tally, int step);

/* True if the step's table has rows for each slice, rather than one fit for all. */
bool sl_tally_has_slice_table(const SlTally *tally, int step);

/* True if boxes with tables or counts overlap, as after a halo. `slices` gets all that they span.
 */
bool sl_tally_overlaps(const SlTally *tally, int step, SlSpan *slices);

/* NULL if the step has not run. It leaves out the overlays of single slices. */
SlFindings *sl_tally_sum(const SlTally *tally, int step, SlStepCost cost);

/* The JSON of `--report`, from an array of SlFindings with one place for each step. */
char *sl_report_format(const SlRecipe *recipe, const GPtrArray *findings);
