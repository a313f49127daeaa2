/* The buttons and keys that the window watches, whichever widget they are for. */
#include "ui/gtk/window/window-private.h"

static bool is_peek_key(guint key)
{
    return gdk_keyval_to_lower(key) == GDK_KEY_b;
}

/* All that happens while a button or a repeating key is down is one gesture. */
static gboolean on_event(SlWindow *self, GdkEvent *event)
{
    GdkEventType type = gdk_event_get_event_type(event);
    bool is_key = type == GDK_KEY_PRESS || type == GDK_KEY_RELEASE;
    guint key = is_key ? gdk_key_event_get_keyval(event) : 0;
    if (type == GDK_KEY_RELEASE && is_peek_key(key))
        sl_scheduler_peek(self->document->scheduler, false);
    if (is_key && (gdk_key_event_is_modifier(event) || is_peek_key(key)) && self->held_key == 0 &&
        !(gdk_event_get_modifier_state(event) & GDK_CONTROL_MASK))
        return GDK_EVENT_PROPAGATE; /* these may come in the middle of a drag */
    if (type == GDK_BUTTON_PRESS || type == GDK_TOUCH_BEGIN ||
        (type == GDK_KEY_PRESS && key != self->held_key))
        sl_history_begin_gesture(self->document->history);
    else if (type == GDK_BUTTON_RELEASE || type == GDK_TOUCH_END || type == GDK_KEY_RELEASE)
        sl_history_end_gesture(self->document->history);
    if (is_key)
        self->held_key = type == GDK_KEY_PRESS ? key : 0;
    return GDK_EVENT_PROPAGATE;
}

static gboolean on_unused_key(SlWindow *self, guint key, G_GNUC_UNUSED guint code,
                              GdkModifierType modifiers)
{
    if (modifiers & (GDK_CONTROL_MASK | GDK_ALT_MASK))
        return GDK_EVENT_PROPAGATE;
    if (!is_peek_key(key))
        return sl_viewer_take_tool_key(self->viewer, key);
    sl_scheduler_peek(self->document->scheduler, true);
    return GDK_EVENT_STOP;
}

/* The release then goes to another window. */
static void on_activation_changed(SlWindow *self)
{
    if (gtk_window_is_active(GTK_WINDOW(self)))
        return;
    self->held_key = 0;
    sl_scheduler_peek(self->document->scheduler, false);
}

void sl_window_watch_input(SlWindow *self)
{
    GtkEventController *events = gtk_event_controller_legacy_new();
    gtk_event_controller_set_propagation_phase(events, GTK_PHASE_CAPTURE);
    g_signal_connect_swapped(events, "event", G_CALLBACK(on_event), self);
    gtk_widget_add_controller(GTK_WIDGET(self), events);
    GtkEventController *keys = gtk_event_controller_key_new();
    g_signal_connect_swapped(keys, "key-pressed", G_CALLBACK(on_unused_key), self);
    gtk_widget_add_controller(GTK_WIDGET(self), keys);
    g_signal_connect(self, "notify::is-active", G_CALLBACK(on_activation_changed), NULL);
}
