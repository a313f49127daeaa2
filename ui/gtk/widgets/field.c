#include "ui/gtk/widgets/field.h"

#include <stdbool.h>

struct _SlField {
    GtkEntry parent_instance;
    char *shown;
    bool is_edited;
};

G_DEFINE_FINAL_TYPE(SlField, sl_field, GTK_TYPE_ENTRY)

static void on_changed(SlField *self)
{
    self->is_edited = true;
}

static void restore(SlField *self)
{
    g_autofree char *in_use = g_steal_pointer(&self->shown);
    if (in_use)
        sl_field_show(self, in_use);
}

static void commit(SlField *self)
{
    /* A field also loses the focus when its step is removed. */
    if (!self->is_edited || !gtk_widget_get_root(GTK_WIDGET(self)))
        return;
    self->is_edited = false;
    g_autofree char *text = g_strdup(gtk_editable_get_text(GTK_EDITABLE(self)));
    g_object_ref(self);
    g_signal_emit_by_name(self, "committed", text);
    /* What was refused, or was cut back to the value in use, must not stay on show. */
    restore(self);
    g_object_unref(self);
}

void sl_field_show(SlField *self, const char *text)
{
    if (g_strcmp0(text, self->shown) == 0)
        return;
    g_free(self->shown);
    self->shown = g_strdup(text);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    if (!g_str_equal(valid, gtk_editable_get_text(GTK_EDITABLE(self))))
        gtk_editable_set_text(GTK_EDITABLE(self), valid);
    self->is_edited = false;
}

/* The text widget would swallow these keys. Undo first takes back what is typed but not entered. */
static gboolean on_history_key(GtkWidget *widget, GVariant *action, G_GNUC_UNUSED void *data)
{
    SlField *self = SL_FIELD(widget);
    if (self->is_edited)
        restore(self);
    else
        gtk_widget_activate_action(widget, g_variant_get_string(action, NULL), NULL);
    return TRUE;
}

static void add_history_key(GtkEventController *keys, const char *trigger, const char *action)
{
    gtk_shortcut_controller_add_shortcut(
        GTK_SHORTCUT_CONTROLLER(keys),
        gtk_shortcut_new_with_arguments(gtk_shortcut_trigger_parse_string(trigger),
                                        gtk_callback_action_new(on_history_key, NULL, NULL), "s",
                                        action));
}

static void sl_field_finalize(GObject *object)
{
    g_free(SL_FIELD(object)->shown);
    G_OBJECT_CLASS(sl_field_parent_class)->finalize(object);
}

static void sl_field_class_init(SlFieldClass *class)
{
    G_OBJECT_CLASS(class)->finalize = sl_field_finalize;
    g_signal_new("committed", SL_TYPE_FIELD, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1,
                 G_TYPE_STRING);
}

static void sl_field_init(SlField *self)
{
    GtkEventController *focus = gtk_event_controller_focus_new();
    g_signal_connect_swapped(focus, "leave", G_CALLBACK(commit), self);
    gtk_widget_add_controller(GTK_WIDGET(self), focus);
    GtkEventController *keys = gtk_shortcut_controller_new();
    gtk_event_controller_set_propagation_phase(keys, GTK_PHASE_CAPTURE);
    add_history_key(keys, "<Control>z", "win.undo");
    add_history_key(keys, "<Control><Shift>z|<Control>y", "win.redo");
    gtk_widget_add_controller(GTK_WIDGET(self), keys);
    gtk_editable_set_enable_undo(GTK_EDITABLE(self), FALSE);
    g_signal_connect(self, "activate", G_CALLBACK(commit), NULL);
    g_signal_connect(self, "changed", G_CALLBACK(on_changed), NULL);
}
