/* Gives a notice when a file of the input changes on disk or vanishes, and renders again when a
 * file that a step reads does. What is on screen may come from the cache, so no read need ever show
 * it. */
#pragma once

#include "ui/gtk/document/notifier.h"
#include "ui/gtk/document/scheduler.h"

typedef struct SlFileWatch SlFileWatch;

/* It borrows all three. */
SlFileWatch *sl_file_watch_new(SlNotifier *notifier, SlModel *model, SlScheduler *scheduler);
void sl_file_watch_free(SlFileWatch *self);
