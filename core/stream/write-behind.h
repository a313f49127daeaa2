/* Downloads and stores a finished slab while the next is computed. */
#pragma once

#include "core/engine/evaluate.h"

/* Takes whole slices in host memory, in the order they were given. It runs on another thread. */
typedef struct {
    bool (*take)(void *data, SlBox box, const void *samples, GError **error);
    void *data;
} SlSliceSink;

typedef struct SlWriteBehind SlWriteBehind;

SlWriteBehind *sl_write_behind_new(SlEvaluation *evaluation, SlShape shape, SlSliceSink sink);
void sl_write_behind_free(SlWriteBehind *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlWriteBehind, sl_write_behind_free)

/* Takes over the block. Both wait for the slab before, and report its failure. */
SlStatus sl_write_behind_start(SlWriteBehind *writer, SlBlock *block, SlBox box, bool is_last);
SlStatus sl_write_behind_finish(SlWriteBehind *writer);
