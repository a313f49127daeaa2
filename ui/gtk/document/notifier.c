#include "ui/gtk/document/notifier.h"

#include "ui/gtk/document/signals.h"

struct _SlNotifier {
    GObject parent_instance;
};

G_DEFINE_FINAL_TYPE(SlNotifier, sl_notifier, G_TYPE_OBJECT)

void sl_notifier_tell(SlNotifier *self, const char *line)
{
    g_signal_emit_by_name(self, "notice", line);
}

void sl_notifier_tell_undoable(SlNotifier *self, const char *line)
{
    g_signal_emit_by_name(self, "undoable-notice", line);
}

void sl_notifier_tell_proposal(SlNotifier *self, const char *line)
{
    g_signal_emit_by_name(self, "steps-proposed", line);
}

void sl_notifier_tell_replacement(SlNotifier *self, const char *line)
{
    g_signal_emit_by_name(self, "step-replaced", line);
}

void sl_notifier_report(SlNotifier *self, const char *heading, const char *cause)
{
    g_signal_emit_by_name(self, "problem", heading, cause);
}

void sl_notifier_note_file(SlNotifier *self, const char *path)
{
    g_signal_emit_by_name(self, "file-used", path);
}

static void sl_notifier_class_init(SlNotifierClass *class)
{
    sl_signal_add(class, "notice", 1, G_TYPE_STRING);
    sl_signal_add(class, "undoable-notice", 1, G_TYPE_STRING);
    sl_signal_add(class, "steps-proposed", 1, G_TYPE_STRING);
    sl_signal_add(class, "step-replaced", 1, G_TYPE_STRING);
    sl_signal_add(class, "problem", 2, G_TYPE_STRING);
    sl_signal_add(class, "file-used", 1, G_TYPE_STRING);
}

static void sl_notifier_init(G_GNUC_UNUSED SlNotifier *self)
{
}

SlNotifier *sl_notifier_new(void)
{
    return g_object_new(SL_TYPE_NOTIFIER, NULL);
}
