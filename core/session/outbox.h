/* Carries the worker's answers to the main context. Of most kinds only the newest is kept. */
#pragma once

#include "core/session/worker.h"

typedef struct SlOutbox SlOutbox;

/* On the thread that is to receive. */
SlOutbox *sl_outbox_new(const SlWorkerCallbacks *callbacks, void *data);
void sl_outbox_free(SlOutbox *outbox);

/* From any thread. These take the frame, the path, the notes and the errors. */
void sl_outbox_post_ready(SlOutbox *outbox, SlDeviceStatus device, GError *error);
void sl_outbox_post_frame(SlOutbox *outbox, SlFrame *frame);
void sl_outbox_post_progress(SlOutbox *outbox, int step, double fraction, bool is_export);
void sl_outbox_post_probe(SlOutbox *outbox, SlProbe probe);
void sl_outbox_post_exported(SlOutbox *outbox, char *path, GPtrArray *notes, GError *error);

/* Drops the frame and the progress that have not been received yet. */
void sl_outbox_drop_frame(SlOutbox *outbox);
