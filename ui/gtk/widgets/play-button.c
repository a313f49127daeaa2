#include "ui/gtk/widgets/play-button.h"

struct _SlPlayButton {
    GtkToggleButton parent_instance;
    SlDocument *document;
    int interval_ms;
    guint timer;
};

G_DEFINE_FINAL_TYPE(SlPlayButton, sl_play_button, GTK_TYPE_TOGGLE_BUTTON)

static void stop(SlPlayButton *self)
{
    gtk_toggle_button_set_active(GTK_TOGGLE_BUTTON(self), FALSE);
}

static gboolean on_timer(void *data)
{
    SlPlayButton *self = data;
    SlActivity activity = sl_scheduler_get_activity(self->document->scheduler);
    if (activity.is_stopped)
        stop(self);
    else if (!activity.is_pending)
        g_signal_emit_by_name(self, "tick");
    return G_SOURCE_CONTINUE;
}

static void update(SlPlayButton *self)
{
    bool plays = gtk_toggle_button_get_active(GTK_TOGGLE_BUTTON(self));
    gtk_button_set_icon_name(GTK_BUTTON(self), plays ? "media-playback-pause-symbolic"
                                                     : "media-playback-start-symbolic");
    g_clear_handle_id(&self->timer, g_source_remove);
    if (plays)
        self->timer = g_timeout_add((guint)self->interval_ms, on_timer, self);
}

void sl_play_button_set_document(SlPlayButton *self, SlDocument *document, int interval_ms)
{
    self->document = sl_widget_follow(self, document, G_CALLBACK(stop), "input-changed", NULL);
    self->interval_ms = interval_ms;
}

static void sl_play_button_class_init(G_GNUC_UNUSED SlPlayButtonClass *class)
{
    g_signal_new("tick", SL_TYPE_PLAY_BUTTON, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
                 0);
}

static void sl_play_button_init(SlPlayButton *self)
{
    gtk_widget_add_css_class(GTK_WIDGET(self), "flat");
    g_signal_connect(self, "toggled", G_CALLBACK(update), NULL);
    g_signal_connect(self, "unmap", G_CALLBACK(stop), NULL);
    update(self);
}
