#include "core/session/outbox.h"

typedef enum {
    READY,
    PROGRESS,
    FRAME,
    PROBE,
    EXPORTED,
} Kind;

typedef struct {
    Kind kind;
    SlDeviceStatus device;
    SlFrame *frame;
    int step;
    double fraction;
    bool is_export;
    SlProbe probe;
    char *path;
    GPtrArray *notes;
    GError *error;
} Message;

struct SlOutbox {
    GSource source;
    SlWorkerCallbacks callbacks;
    void *data;
    GMutex lock;
    GQueue messages;
};

static void free_message(void *data)
{
    Message *message = data;
    g_clear_pointer(&message->frame, sl_frame_free);
    g_clear_pointer(&message->notes, g_ptr_array_unref);
    g_clear_error(&message->error);
    g_free(message->path);
    g_free(message);
}

static void deliver(const SlWorkerCallbacks *callbacks, Message *message, void *data)
{
    if (message->kind == READY && callbacks->ready)
        callbacks->ready(&message->device, message->error, data);
    else if (message->kind == PROGRESS && callbacks->progress)
        callbacks->progress(message->step, message->fraction, message->is_export, data);
    else if (message->kind == FRAME && callbacks->frame)
        callbacks->frame(g_steal_pointer(&message->frame), data);
    else if (message->kind == PROBE && callbacks->probe)
        callbacks->probe(&message->probe, data);
    else if (message->kind == EXPORTED && callbacks->exported)
        callbacks->exported(message->path, message->notes, message->error, data);
}

/* One message a turn: its callback may free the worker, or cancel what is still to come. */
static gboolean dispatch(GSource *source, G_GNUC_UNUSED GSourceFunc callback,
                         G_GNUC_UNUSED void *data)
{
    SlOutbox *outbox = (SlOutbox *)source;
    g_mutex_lock(&outbox->lock);
    Message *message = g_queue_pop_head(&outbox->messages);
    if (g_queue_is_empty(&outbox->messages))
        g_source_set_ready_time(source, -1);
    g_mutex_unlock(&outbox->lock);
    if (message) {
        deliver(&outbox->callbacks, message, outbox->data);
        free_message(message);
    }
    return G_SOURCE_CONTINUE;
}

static void finalize(GSource *source)
{
    SlOutbox *outbox = (SlOutbox *)source;
    g_queue_clear_full(&outbox->messages, free_message);
    g_mutex_clear(&outbox->lock);
}

SlOutbox *sl_outbox_new(const SlWorkerCallbacks *callbacks, void *data)
{
    static GSourceFuncs functions = {.dispatch = dispatch, .finalize = finalize};
    SlOutbox *outbox = (SlOutbox *)g_source_new(&functions, sizeof *outbox);
    outbox->callbacks = *callbacks;
    outbox->data = data;
    g_mutex_init(&outbox->lock);
    g_queue_init(&outbox->messages);
    g_source_attach(&outbox->source, g_main_context_get_thread_default());
    return outbox;
}

void sl_outbox_free(SlOutbox *outbox)
{
    g_source_destroy(&outbox->source);
    g_source_unref(&outbox->source);
}

static void drop_waiting(SlOutbox *outbox, Kind kind)
{
    for (GList *link = outbox->messages.head; link; link = link->next) {
        if (((Message *)link->data)->kind == kind) {
            free_message(link->data);
            g_queue_delete_link(&outbox->messages, link);
            return;
        }
    }
}

static void post(SlOutbox *outbox, Message message)
{
    g_mutex_lock(&outbox->lock);
    if (message.kind != EXPORTED)
        drop_waiting(outbox, message.kind);
    g_queue_push_tail(&outbox->messages, g_memdup2(&message, sizeof message));
    g_source_set_ready_time(&outbox->source, 0);
    g_mutex_unlock(&outbox->lock);
}

void sl_outbox_post_ready(SlOutbox *outbox, SlDeviceStatus device, GError *error)
{
    post(outbox, (Message){.kind = READY, .device = device, .error = error});
}

void sl_outbox_post_frame(SlOutbox *outbox, SlFrame *frame)
{
    post(outbox, (Message){.kind = FRAME, .frame = frame});
}

void sl_outbox_post_progress(SlOutbox *outbox, int step, double fraction, bool is_export)
{
    post(outbox,
         (Message){.kind = PROGRESS, .step = step, .fraction = fraction, .is_export = is_export});
}

void sl_outbox_post_probe(SlOutbox *outbox, SlProbe probe)
{
    post(outbox, (Message){.kind = PROBE, .probe = probe});
}

void sl_outbox_post_exported(SlOutbox *outbox, char *path, GPtrArray *notes, GError *error)
{
    post(outbox, (Message){.kind = EXPORTED, .path = path, .notes = notes, .error = error});
}

void sl_outbox_drop_frame(SlOutbox *outbox)
{
    g_mutex_lock(&outbox->lock);
    drop_waiting(outbox, FRAME);
    drop_waiting(outbox, PROGRESS);
    g_mutex_unlock(&outbox->lock);
}
