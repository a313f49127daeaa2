#include "ui/gtk/document/document.h"

G_DEFINE_FINAL_TYPE(SlDocument, sl_document, G_TYPE_OBJECT)

/* An initialiser with the parts that are GObjects. */
#define PARTS(self)                                                                                \
    {                                                                                              \
        (self)->notifier, (self)->model, (self)->history, (self)->toolbox, (self)->scheduler,      \
            (self)->pointer, (self)->row_choice, (self)->saver, (self)->exporter, (self)->opener   \
    }

GObject *sl_document_find_emitter(SlDocument *self, const char *signal)
{
    void *parts[] = PARTS(self);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (g_signal_lookup(signal, G_OBJECT_TYPE(parts[i])))
            return parts[i];
    g_return_val_if_reached(NULL);
}

static void sl_document_finalize(GObject *object)
{
    SlDocument *self = SL_DOCUMENT(object);
    sl_file_watch_free(self->file_watch);
    void *parts[] = PARTS(self);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        g_object_unref(parts[i]);
    G_OBJECT_CLASS(sl_document_parent_class)->finalize(object);
}

static void sl_document_class_init(SlDocumentClass *class)
{
    G_OBJECT_CLASS(class)->finalize = sl_document_finalize;
}

static void sl_document_init(G_GNUC_UNUSED SlDocument *self)
{
}

SlDocument *sl_document_new(const SlEngineOptions *options)
{
    SlDocument *self = g_object_new(SL_TYPE_DOCUMENT, NULL);
    self->notifier = sl_notifier_new();
    self->model = sl_model_new();
    self->history = sl_history_new(self->model);
    self->toolbox = sl_toolbox_new(self->model);
    self->scheduler = sl_scheduler_new(self->model, options);
    self->pointer = sl_pointer_new(self->model, self->scheduler);
    self->row_choice = sl_row_choice_new(self->model, self->scheduler, self->pointer);
    self->saver = sl_saver_new(self->notifier, self->model);
    self->exporter = sl_exporter_new(self->notifier, self->model, self->scheduler, self->saver);
    self->opener =
        sl_opener_new(self->notifier, self->model, self->history, self->scheduler, self->saver);
    self->file_watch = sl_file_watch_new(self->notifier, self->model, self->scheduler);
    return self;
}
