#include "core/stream/read-ahead.h"

#include "core/engine/regions.h"
#include "core/stream/transfer-thread.h"

/* Boxes of files for one slab. The evaluator reads any further ones itself. */
#define MAX_PIECES 8

typedef struct {
    SlSource *source;
    SlEntry *entry;
    bool is_complete;
} Piece;

typedef struct {
    SlTransferThread *transfer;
    SlBox slab;
    Piece pieces[MAX_PIECES];
    int count; /* 0 while idle */
} Read;

struct SlReadAhead {
    SlEngine *engine;
    SlDevice *device;
    const SlNode *node;
    Read reads[SL_MAX_READ_AHEAD];
};

SlReadAhead *sl_read_ahead_new(SlEvaluation *evaluation, const SlNode *node)
{
    SlReadAhead *reader = g_new(SlReadAhead, 1);
    *reader = (SlReadAhead){evaluation->engine, evaluation->engine->device, node, {{0}}};
    return reader;
}

static void release_pieces(Read *read)
{
    while (read->count > 0)
        sl_entry_unref(read->pieces[--read->count].entry);
}

void sl_read_ahead_drop(SlReadAhead *reader)
{
    for (int i = 0; i < SL_MAX_READ_AHEAD; i++) {
        if (reader->reads[i].count > 0)
            sl_transfer_thread_wait(reader->reads[i].transfer);
        release_pieces(&reader->reads[i]);
    }
}

void sl_read_ahead_free(SlReadAhead *reader)
{
    sl_read_ahead_drop(reader);
    for (int i = 0; i < SL_MAX_READ_AHEAD; i++)
        g_clear_pointer(&reader->reads[i].transfer, sl_transfer_thread_free);
    g_free(reader);
}

static void read_pieces(SlDevice *stream, void *data)
{
    Read *read = data;
    for (Piece *piece = read->pieces; piece < read->pieces + read->count; piece++) {
        SlBuffer pixels = piece->entry->pixels;
        float *samples =
            stream ? sl_transfer_thread_memory(read->transfer, pixels.bytes) : pixels.data;
        piece->is_complete =
            samples && sl_source_read(piece->source, piece->entry->box, samples, NULL) &&
            (!stream || (sl_device_copy(stream, pixels.data, samples, pixels.bytes) == SL_OK &&
                         stream->methods->finish(stream) == SL_OK));
    }
}

static Read *find_idle(SlReadAhead *reader)
{
    for (int i = 0; i < (reader->device->is_cuda ? SL_MAX_READ_AHEAD : 1); i++) {
        Read *read = &reader->reads[i];
        if (!read->transfer)
            read->transfer = sl_transfer_thread_new(reader->device);
        if (read->transfer && read->count == 0)
            return read;
    }
    return NULL;
}

static Read *find_started(SlReadAhead *reader, SlBox slab)
{
    for (int i = 0; i < SL_MAX_READ_AHEAD; i++)
        if (reader->reads[i].count > 0 && sl_box_equal(reader->reads[i].slab, slab))
            return &reader->reads[i];
    return NULL;
}

/* The boxes of files that the slab reads, and the one before it does not. */
static GArray *list_new_reads(const SlNode *node, SlBox slab, SlBox before)
{
    g_autoptr(GArray) earlier = sl_trace_regions(node, before);
    GArray *reads = sl_trace_regions(node, slab);
    for (guint i = reads->len; i-- > 0;) {
        SlNodeBox read = g_array_index(reads, SlNodeBox, i);
        if (read.node->op || read.is_in_parts || sl_regions_contain(earlier, read.node, read.box))
            g_array_remove_index(reads, i);
    }
    return reads;
}

static void add_piece(Read *read, SlDevice *device, SlNodeBox wanted)
{
    const SlNode *file = wanted.node;
    g_autoptr(SlEntry) entry = sl_entry_new();
    if (sl_buffer_allocate(&entry->pixels, device, sl_box_samples(wanted.box, file->info.shape),
                           sizeof(float)) != SL_OK)
        return;
    entry->key = file->key;
    entry->lineage = file->lineage;
    entry->box = wanted.box;
    entry->is_transient = true;
    read->pieces[read->count++] = (Piece){file->source, g_steal_pointer(&entry), false};
}

void sl_read_ahead_start(SlReadAhead *reader, SlBox slab, SlBox before)
{
    SlDevice *device = reader->device;
    if (device != reader->engine->device || find_started(reader, slab))
        return;
    g_autoptr(GArray) wanted = list_new_reads(reader->node, slab, before);
    int64_t samples = 0;
    for (guint i = 0; i < wanted->len; i++) {
        SlNodeBox piece = g_array_index(wanted, SlNodeBox, i);
        samples += sl_box_samples(piece.box, piece.node->info.shape);
    }
    Read *read =
        samples > 0 && sl_transfer_needs_thread(device, samples) ? find_idle(reader) : NULL;
    if (!read)
        return;
    read->slab = slab;
    for (guint i = 0; i < MIN(wanted->len, MAX_PIECES); i++)
        add_piece(read, device, g_array_index(wanted, SlNodeBox, i));
    /* The stream may write to the memory only once the kernels that last used it have ended. */
    if (read->count > 0 && device->methods->finish(device) == SL_OK)
        sl_transfer_thread_start(read->transfer, read_pieces, read);
    else
        release_pieces(read);
}

void sl_read_ahead_collect(SlReadAhead *reader, SlBox slab)
{
    Read *read = find_started(reader, slab);
    if (!read)
        return;
    sl_transfer_thread_wait(read->transfer);
    for (int i = 0; i < read->count; i++)
        if (read->pieces[i].is_complete && reader->device == reader->engine->device)
            sl_cache_add(&reader->engine->cache, read->pieces[i].entry);
    release_pieces(read);
}
