/* Reads and uploads the files of the next slabs while one is computed. It only ever saves time:
 * whatever it fails to bring, the evaluator reads itself, and reports. */
#pragma once

#include "core/engine/evaluate.h"

/* Slabs on their way at once. On a GPU one is uploaded while the next is read. */
#define SL_MAX_READ_AHEAD 2

typedef struct SlReadAhead SlReadAhead;

/* For slabs of `node`. */
SlReadAhead *sl_read_ahead_new(SlEvaluation *evaluation, const SlNode *node);
void sl_read_ahead_free(SlReadAhead *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlReadAhead, sl_read_ahead_free)

/* Starts on a slab that will be wanted, unless the one before it reads the same. */
void sl_read_ahead_start(SlReadAhead *reader, SlBox slab, SlBox before);

/* Waits for the slab's input, and puts it into the cache. */
void sl_read_ahead_collect(SlReadAhead *reader, SlBox slab);

/* Frees what is on its way. */
void sl_read_ahead_drop(SlReadAhead *reader);
