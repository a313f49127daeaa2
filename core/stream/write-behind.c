#include "core/stream/write-behind.h"

#include "core/engine/block.h"
#include "core/stream/transfer-thread.h"

/* Of a piece that is downloaded while the one before is stored; at least a slice. */
#define PIECE_BYTES ((int64_t)32 << 20)

struct SlWriteBehind {
    SlEvaluation *evaluation;
    SlShape shape;
    SlSliceSink sink;
    SlDevice *device; /* that the thread was made for */
    SlTransferThread *transfer;

    /* The transfer thread's while it runs. */
    SlBlock block;
    SlBox box;
    SlStatus status;
    GError *error;
    char failure[sizeof((SlDevice){0}.failure)];
};

SlWriteBehind *sl_write_behind_new(SlEvaluation *evaluation, SlShape shape, SlSliceSink sink)
{
    SlWriteBehind *writer = g_new(SlWriteBehind, 1);
    *writer = (SlWriteBehind){evaluation, shape, sink, .device = evaluation->engine->device};
    return writer;
}

void sl_write_behind_free(SlWriteBehind *writer)
{
    g_clear_pointer(&writer->transfer, sl_transfer_thread_free);
    sl_block_release(&writer->block);
    g_clear_error(&writer->error);
    g_free(writer);
}

static SlStatus store(SlWriteBehind *writer, SlBox box, const void *samples)
{
    return writer->sink.take(writer->sink.data, box, samples, &writer->error) ? SL_OK : SL_FAILED;
}

static SlStatus download_in_pieces(SlWriteBehind *writer, SlDevice *stream)
{
    SlBox piece = writer->box;
    int64_t slices = piece.z.count;
    int64_t slice = sl_box_samples(piece, writer->shape) / slices * (int64_t)sizeof(float);
    int64_t per_piece = CLAMP(PIECE_BYTES / slice, 1, slices);
    char *halves = sl_transfer_thread_memory(writer->transfer, 2 * per_piece * slice);
    if (!halves)
        return SL_OUT_OF_MEMORY;
    for (int64_t next = 0; next < slices + per_piece; next += per_piece) {
        SL_TRY(stream->methods->finish(stream));
        if (next < slices)
            SL_TRY(sl_device_copy(stream, halves + next % (2 * per_piece) * slice,
                                  (const char *)writer->block.data + next * slice,
                                  MIN(per_piece, slices - next) * slice));
        int64_t first = next - per_piece;
        piece.z = (SlSpan){writer->box.z.start + first, MIN(per_piece, slices - first)};
        if (first >= 0)
            SL_TRY(store(writer, piece, halves + first % (2 * per_piece) * slice));
    }
    return SL_OK;
}

static void write_block(SlDevice *stream, void *data)
{
    SlWriteBehind *writer = data;
    if (!stream || !writer->block.device->is_cuda) {
        writer->status = store(writer, writer->box, writer->block.data);
        return;
    }
    writer->status = download_in_pieces(writer, stream);
    stream->methods->finish(stream); /* after a failure a piece may still be on its way */
    g_strlcpy(writer->failure, stream->failure, sizeof writer->failure);
}

SlStatus sl_write_behind_finish(SlWriteBehind *writer)
{
    if (writer->transfer)
        sl_transfer_thread_wait(writer->transfer);
    sl_block_release(&writer->block);
    if (writer->error && !writer->evaluation->error)
        writer->evaluation->error = g_steal_pointer(&writer->error);
    if (writer->status == SL_DEVICE_LOST)
        g_strlcpy(writer->device->failure, writer->failure, sizeof writer->failure);
    return writer->status;
}

/* For a single or tiny slab, or with no thread or stream to be had. */
static SlStatus write_now(SlWriteBehind *writer, const SlBlock *block, SlBox box)
{
    SL_BLOCK on_host = {0};
    SL_TRY(
        sl_block_cut(&on_host, block->entry, writer->shape, box, writer->evaluation->engine->cpu));
    writer->status = store(writer, box, on_host.data);
    return sl_write_behind_finish(writer);
}

SlStatus sl_write_behind_start(SlWriteBehind *writer, SlBlock *block, SlBox box, bool is_last)
{
    SL_TRY(sl_write_behind_finish(writer));
    if (!sl_transfer_needs_thread(writer->device, sl_box_samples(box, writer->shape)))
        return write_now(writer, block, box);
    if (!writer->transfer && !is_last)
        writer->transfer = sl_transfer_thread_new(writer->device);
    if (!writer->transfer)
        return write_now(writer, block, box);
    SL_TRY(block->device->methods->finish(block->device));
    writer->block = *block;
    writer->box = box;
    *block = (SlBlock){0};
    sl_transfer_thread_start(writer->transfer, write_block, writer);
    return SL_OK;
}
