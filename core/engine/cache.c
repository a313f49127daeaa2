#include "core/engine/cache.h"

/* On each device, and of fits. */
#define MAX_ENTRIES 256
/* Dragging a slider keeps this many of a step's results, which is enough to toggle and to undo. */
#define MAX_PER_LINEAGE 4
/* Results that the current recipe does not use stay only within these. */
#define SPARE_HOST_BYTES ((size_t)448 << 20)
#define SPARE_DEVICE_SHARE 4

SlEntry *sl_entry_new(void)
{
    SlEntry *entry = g_new0(SlEntry, 1);
    entry->findings = sl_findings_new();
    entry->provenance = sl_provenance_new();
    entry->references = 1;
    return entry;
}

SlEntry *sl_entry_ref(SlEntry *entry)
{
    entry->references++;
    return entry;
}

void sl_entry_unref(SlEntry *entry)
{
    if (--entry->references > 0)
        return;
    if (entry->owner)
        sl_entry_unref(entry->owner);
    else
        sl_buffer_release(&entry->pixels);
    for (int64_t i = 0; i < entry->state.count; i++)
        sl_buffer_release(&entry->state.items[i]);
    sl_list_free(&entry->state);
    sl_findings_unref(entry->findings);
    sl_provenance_unref(entry->provenance);
    g_free(entry->fit);
    g_free(entry);
}

const SlFindings *sl_entry_findings(const SlEntry *entry)
{
    const SlRecord *record = sl_provenance_last(entry->provenance);
    return record && sl_key_equal(record->key, entry->key) ? record->all : entry->findings;
}

void sl_cache_init(SlCache *cache)
{
    *cache = (SlCache){g_ptr_array_new_with_free_func((GDestroyNotify)sl_entry_unref), 0};
}

void sl_cache_finish(SlCache *cache)
{
    g_ptr_array_unref(cache->entries);
}

static SlEntry *entry_at(const SlCache *cache, guint index)
{
    return cache->entries->pdata[index];
}

static SlEntry *use(SlCache *cache, SlEntry *entry)
{
    if (!entry)
        return NULL;
    entry->last_use = ++cache->clock;
    return sl_entry_ref(entry);
}

/* Tables and counts describe the whole box, so such an entry cannot serve a part of it. */
static bool serves(const SlEntry *entry, SlBox box)
{
    return sl_provenance_has_box_results(entry->provenance) ? sl_box_equal(entry->box, box)
                                                            : sl_box_contains(entry->box, box);
}

SlEntry *sl_cache_find(SlCache *cache, SlKey key, SlBox box)
{
    for (guint i = cache->entries->len; i-- > 0;)
        if (sl_key_equal(entry_at(cache, i)->key, key) && serves(entry_at(cache, i), box))
            return use(cache, entry_at(cache, i));
    return NULL;
}

SlEntry *sl_cache_find_pixels(SlCache *cache, SlKey key, SlBox box)
{
    for (guint i = cache->entries->len; i-- > 0;)
        if (sl_key_equal(entry_at(cache, i)->key, key) &&
            sl_box_contains(entry_at(cache, i)->box, box))
            return use(cache, entry_at(cache, i));
    return NULL;
}

SlEntry *sl_cache_find_fit(SlCache *cache, SlKey key)
{
    for (guint i = cache->entries->len; i-- > 0;)
        if (sl_key_equal(entry_at(cache, i)->key, key))
            return use(cache, entry_at(cache, i));
    return NULL;
}

SlEntry *sl_cache_find_earlier(SlCache *cache, const SlNode *node, SlBox box, SlDevice *device)
{
    SlEntry *best = NULL;
    for (guint i = 0; i < cache->entries->len; i++) {
        SlEntry *entry = entry_at(cache, i);
        if (entry->pixels.device == device && sl_key_equal(entry->resume_key, node->resume_key) &&
            sl_box_equal(entry->box, box) && entry->iterations < node->iterations &&
            (!best || entry->iterations > best->iterations))
            best = entry;
    }
    return use(cache, best);
}

typedef struct {
    const SlDevice *device;
    const SlPlan *spared; /* or NULL */
    const SlKey *lineage; /* or NULL for any */
    SlBox box;            /* with the lineage */
} Choice;

static bool is_chosen(const SlEntry *entry, const Choice *choice)
{
    return entry->references == 1 && entry->pixels.device == choice->device &&
           (!choice->lineage || (sl_key_equal(entry->lineage, *choice->lineage) &&
                                 sl_box_equal(entry->box, choice->box))) &&
           (!choice->spared ||
            !sl_plan_has_key(choice->spared, entry->is_downsampled ? entry->original : entry->key));
}

/* Drops the least recently used of the chosen entries, if there are more than `kept` of them. */
static bool drop_oldest(SlCache *cache, Choice choice, int kept)
{
    int count = 0;
    guint oldest = 0;
    for (guint i = 0; i < cache->entries->len; i++) {
        if (!is_chosen(entry_at(cache, i), &choice))
            continue;
        if (count++ == 0 || entry_at(cache, i)->last_use < entry_at(cache, oldest)->last_use)
            oldest = i;
    }
    if (count > kept)
        g_ptr_array_remove_index(cache->entries, oldest);
    return count > kept;
}

bool sl_cache_evict(SlCache *cache, const SlDevice *device, const SlPlan *plan)
{
    return drop_oldest(cache, (Choice){.device = device, .spared = plan}, 0) ||
           drop_oldest(cache, (Choice){.device = device}, 0);
}

void sl_cache_make_room(SlCache *cache, const SlNode *node, SlBox box, SlDevice *device)
{
    drop_oldest(cache, (Choice){device, node->plan, &node->lineage, box}, MAX_PER_LINEAGE - 1);

    size_t wanted =
        node->passes_image ? 0 : (size_t)sl_box_samples(box, node->info.shape) * sizeof(float);
    size_t spare = device->is_cuda ? device->memory_budget / SPARE_DEVICE_SHARE : SPARE_HOST_BYTES;
    while (device->memory_used + wanted > spare &&
           drop_oldest(cache, (Choice){.device = device, .spared = node->plan}, 0))
        continue;
    /* Other slices of the current recipe go too, in the end: scrolling must not fill the memory. */
    while (device->memory_used + wanted > 2 * spare &&
           drop_oldest(cache, (Choice){.device = device}, 2 * MAX_PER_LINEAGE))
        continue;
}

/* A fit may hold a table of millions of rows, which no budget counts. */
void sl_cache_make_room_for_fit(SlCache *cache, const SlNode *node)
{
    drop_oldest(cache, (Choice){.spared = node->plan, .lineage = &node->lineage},
                MAX_PER_LINEAGE - 1);
}

void sl_cache_add(SlCache *cache, SlEntry *entry)
{
    drop_oldest(cache, (Choice){.device = entry->pixels.device}, MAX_ENTRIES);
    g_ptr_array_add(cache->entries, use(cache, entry));
}

void sl_cache_drop_transient(SlCache *cache, uint64_t unused_since)
{
    for (guint i = cache->entries->len; i-- > 0;)
        if (entry_at(cache, i)->is_transient && entry_at(cache, i)->last_use <= unused_since)
            g_ptr_array_remove_index(cache->entries, i);
}

void sl_cache_drop(SlCache *cache, SlKey key)
{
    for (guint i = cache->entries->len; i-- > 0;)
        if (sl_key_equal(entry_at(cache, i)->key, key))
            g_ptr_array_remove_index(cache->entries, i);
}

void sl_cache_clear(SlCache *cache)
{
    g_ptr_array_set_size(cache->entries, 0);
}
