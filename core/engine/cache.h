/* Finished results, by key. Nothing is ever invalid: a changed input changes the key. */
#pragma once

#include "core/engine/plan.h"
#include "core/engine/provenance.h"
#include "core/engine/run.h"

/* Never written once it is in the cache. It holds either pixels or a fit. */
struct SlEntry {
    SlKey key, lineage, resume_key;
    int64_t iterations;
    SlBox box;
    SlBuffer pixels;
    SlEntry *owner; /* of the pixels, where a step passes its input through; else NULL */
    void *fit;
    SL_LIST(SlBuffer) state; /* with which a solver continues; see sl_run_keep_state() */
    SlFindings *findings;
    SlProvenance *provenance;
    uint64_t last_use;
    bool is_transient;   /* made for a slab of an export */
    bool is_downsampled; /* a preview's smaller copy, which is in use while its original is */
    SlKey original;
    int references;
};

SlEntry *sl_entry_new(void);
SlEntry *sl_entry_ref(SlEntry *entry);
void sl_entry_unref(SlEntry *entry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlEntry, sl_entry_unref)

/* Of the step that made it, with those of its fit. */
const SlFindings *sl_entry_findings(const SlEntry *entry);

typedef struct {
    GPtrArray *entries;
    uint64_t clock; /* counts uses */
} SlCache;

void sl_cache_init(SlCache *cache);
void sl_cache_finish(SlCache *cache);

/* These return a new reference, or NULL. */
SlEntry *sl_cache_find(SlCache *cache, SlKey key, SlBox box);
/* For a reader of pixels alone, whom any entry that contains the box will serve. */
SlEntry *sl_cache_find_pixels(SlCache *cache, SlKey key, SlBox box);
SlEntry *sl_cache_find_fit(SlCache *cache, SlKey key);
/* The furthest that the node's iterations have got before, on this device. */
SlEntry *sl_cache_find_earlier(SlCache *cache, const SlNode *node, SlBox box, SlDevice *device);

/* Drops what a result about to be made would push out, so that it can reuse the memory. */
void sl_cache_make_room(SlCache *cache, const SlNode *node, SlBox box, SlDevice *device);
void sl_cache_make_room_for_fit(SlCache *cache, const SlNode *node);
void sl_cache_add(SlCache *cache, SlEntry *entry);

/* Frees the idle entry on the device that is least likely to be wanted. `plan` may be NULL. */
bool sl_cache_evict(SlCache *cache, const SlDevice *device, const SlPlan *plan);
void sl_cache_drop_transient(SlCache *cache, uint64_t unused_since);
void sl_cache_drop(SlCache *cache, SlKey key);
void sl_cache_clear(SlCache *cache);
