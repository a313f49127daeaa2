/* Brings cached pixels into the form that a reader needs, copying only where it must. */
#pragma once

#include "core/engine/cache.h"

/* `box` of the entry, without gaps, on `device`. */
SlStatus sl_block_cut(SlBlock *block, SlEntry *entry, SlShape shape, SlBox box, SlDevice *device);

/* Replaces `count` labels by their values as float32. */
SlStatus sl_block_convert_labels(SlBlock *block, int64_t count);

/* Gives an entry the pixels of a block of its own box, without a copy. */
void sl_entry_share(SlEntry *entry, const SlBlock *block, SlShape shape);

/* Leaves only `box` in an entry that is not yet shared. */
SlStatus sl_entry_crop(SlEntry *entry, SlShape shape, SlBox box);
