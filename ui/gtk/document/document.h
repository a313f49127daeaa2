/* The work in one window, as parts that each have their own state and signals. A part uses only
 * those listed before it, and none knows a widget. */
#pragma once

#include "ui/gtk/document/exporter.h"
#include "ui/gtk/document/file-watch.h"
#include "ui/gtk/document/opener.h"
#include "ui/gtk/document/row-choice.h"
#include "ui/gtk/document/toolbox.h"

#define SL_TYPE_DOCUMENT (sl_document_get_type())
G_DECLARE_FINAL_TYPE(SlDocument, sl_document, SL, DOCUMENT, GObject)

struct _SlDocument {
    GObject parent_instance;
    SlNotifier *notifier;
    SlModel *model;
    SlHistory *history;
    SlToolbox *toolbox;
    SlScheduler *scheduler;
    SlPointer *pointer;
    SlRowChoice *row_choice;
    SlSaver *saver;
    SlExporter *exporter;
    SlOpener *opener;
    SlFileWatch *file_watch;
};

SlDocument *sl_document_new(const SlEngineOptions *options);

/* The part that has a signal of this name. No two parts share one. */
GObject *sl_document_find_emitter(SlDocument *self, const char *signal);
