#include "core/stream/read-ahead.h"

#include "core/stream/transfer-thread.h"

typedef struct {
    SlTransferThread *transfer;
    SlSource *source;
    SlBox slab;
    SlEntry *entry; /* NULL while idle */
    bool is_complete;
} Read;

struct SlReadAhead {
    SlEngine *engine;
    SlDevice *device;
    const SlNode *node, *file;
    Read reads[SL_MAX_READ_AHEAD];
};

SlReadAhead *sl_read_ahead_new(SlEvaluation *evaluation, const SlNode *node)
{
    SlReadAhead *reader = g_new(SlReadAhead, 1);
    *reader = (SlReadAhead){evaluation->engine, evaluation->engine->device, node, node, {{0}}};
    while (reader->file->op)
        reader->file = reader->file->input;
    return reader;
}

static void forget(Read *read)
{
    if (read->entry)
        sl_transfer_thread_wait(read->transfer);
    g_clear_pointer(&read->entry, sl_entry_unref);
}

void sl_read_ahead_drop(SlReadAhead *reader)
{
    for (int i = 0; i < SL_MAX_READ_AHEAD; i++)
        forget(&reader->reads[i]);
}

void sl_read_ahead_free(SlReadAhead *reader)
{
    sl_read_ahead_drop(reader);
    for (int i = 0; i < SL_MAX_READ_AHEAD; i++)
        g_clear_pointer(&reader->reads[i].transfer, sl_transfer_thread_free);
    g_free(reader);
}

/* It has no slices if some step fetches its input by itself. */
static SlBox box_of_file(const SlNode *node, SlBox box)
{
    for (; node->op && box.z.count > 0; node = node->input)
        box = node->op->region(node, box).input;
    return box;
}

static void read_box(SlDevice *stream, void *data)
{
    Read *read = data;
    SlBuffer pixels = read->entry->pixels;
    float *samples = stream ? sl_transfer_thread_memory(read->transfer, pixels.bytes) : pixels.data;
    read->is_complete =
        samples && sl_source_read(read->source, read->entry->box, samples, NULL) &&
        (!stream || (sl_device_copy(stream, pixels.data, samples, pixels.bytes) == SL_OK &&
                     stream->methods->finish(stream) == SL_OK));
}

static Read *find_idle(SlReadAhead *reader)
{
    for (int i = 0; i < (reader->device->is_cuda ? SL_MAX_READ_AHEAD : 1); i++) {
        Read *read = &reader->reads[i];
        if (!read->transfer)
            read->transfer = sl_transfer_thread_new(reader->device);
        if (read->transfer && !read->entry)
            return read;
    }
    return NULL;
}

static Read *find_started(SlReadAhead *reader, SlBox slab)
{
    for (int i = 0; i < SL_MAX_READ_AHEAD; i++)
        if (reader->reads[i].entry && sl_box_equal(reader->reads[i].slab, slab))
            return &reader->reads[i];
    return NULL;
}

void sl_read_ahead_start(SlReadAhead *reader, SlBox slab, SlBox before)
{
    SlDevice *device = reader->device;
    SlBox box = box_of_file(reader->node, slab);
    if (device != reader->engine->device || box.z.count == 0 || find_started(reader, slab) ||
        sl_box_contains(box_of_file(reader->node, before), box))
        return;
    Read *read = find_idle(reader);
    g_autoptr(SlEntry) entry = sl_entry_new();
    /* The stream may write to the memory only once the kernels that last used it have ended. */
    if (!read ||
        sl_buffer_allocate(&entry->pixels, device, sl_box_samples(box, reader->file->info.shape),
                           sizeof(float)) != SL_OK ||
        device->methods->finish(device) != SL_OK)
        return;
    entry->key = reader->file->key;
    entry->lineage = reader->file->lineage;
    entry->box = box;
    entry->is_transient = true;
    *read = (Read){read->transfer, reader->file->source, slab, g_steal_pointer(&entry), false};
    sl_transfer_thread_start(read->transfer, read_box, read);
}

void sl_read_ahead_collect(SlReadAhead *reader, SlBox slab)
{
    Read *read = find_started(reader, slab);
    if (!read)
        return;
    sl_transfer_thread_wait(read->transfer);
    if (read->is_complete && reader->device == reader->engine->device)
        sl_cache_add(&reader->engine->cache, read->entry);
    forget(read);
}
