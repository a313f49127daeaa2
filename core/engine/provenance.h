/* What each step that went into a result has found. A result shares the provenance of those that it
 * read, so that findings outlive their pixels and are never copied. One thread uses it. */
#pragma once

#include "core/data/findings.h"
#include "core/data/info.h"
#include "core/data/key.h"

/* What one step found in one box. */
typedef struct {
    SlKey key;
    SlBox box;
    SlFindings *fitted; /* holds for every box; NULL if the step has no fit */
    SlFindings *found;  /* in this box */
    SlFindings *all;    /* both, with the time taken */
} SlRecord;

typedef struct SlProvenance SlProvenance;

SlProvenance *sl_provenance_new(void);
SlProvenance *sl_provenance_ref(SlProvenance *provenance);
void sl_provenance_unref(SlProvenance *provenance);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlProvenance, sl_provenance_unref)

/* Only until it is shared. Files and derived nodes have no record of their own. */
SL_MUST_CHECK SlStatus sl_provenance_add_input(SlProvenance *provenance, SlProvenance *input);
void sl_provenance_set_record(SlProvenance *provenance, SlRecord record);

/* Its own record, or else the last one of its inputs. NULL if there is none. */
const SlRecord *sl_provenance_last(const SlProvenance *provenance);

/* The first record with that key, or NULL. */
const SlRecord *sl_provenance_find(SlProvenance *provenance, SlKey key);

/* True if a step has results for its box as a whole, which then hold for no part of it. */
bool sl_provenance_has_box_results(const SlProvenance *provenance);

typedef SlStatus (*SlRecordVisitor)(const SlRecord *record, void *data);

/* Visits the records in the order in which they were read. It skips what the same `pass` has seen,
 * unless another pass came between. */
uint64_t sl_provenance_begin_pass(void);
SlStatus sl_provenance_visit(SlProvenance *provenance, uint64_t pass, SlRecordVisitor visit,
                             void *data);
