#include "ui/gtk/results/sweep-tile.h"

#include "ui/gtk/widgets/picture.h"

#include <math.h>

GtkWidget *sl_sweep_tile_new(const char *caption)
{
    GtkWidget *overlay = g_object_new(GTK_TYPE_OVERLAY, "vexpand", TRUE, "hexpand", TRUE, NULL);
    GtkWidget *label =
        g_object_new(GTK_TYPE_LABEL, "label", caption, "ellipsize", PANGO_ELLIPSIZE_START, NULL);
    GtkWidget *box = gtk_box_new(GTK_ORIENTATION_VERTICAL, 2);
    gtk_box_append(GTK_BOX(box), overlay);
    gtk_box_append(GTK_BOX(box), label);
    GtkWidget *tile = g_object_new(GTK_TYPE_BUTTON, "child", box, "has-frame", FALSE, NULL);
    gtk_widget_add_css_class(tile, "tile");
    sl_widget_set_accessible_name(tile, caption);
    return tile;
}

/* As an overlay, the picture takes the room that there is, and asks for none. */
void sl_sweep_tile_show(GtkWidget *tile, const SlFrame *frame, const char *error)
{
    GtkWidget *content;
    if (error) {
        content = g_object_new(GTK_TYPE_LABEL, "wrap", TRUE, "wrap-mode", PANGO_WRAP_WORD_CHAR,
                               "lines", 4, "ellipsize", PANGO_ELLIPSIZE_END, NULL);
        gtk_widget_add_css_class(content, "error");
        sl_label_show(GTK_LABEL(content), error);
    } else {
        g_autoptr(GdkTexture) texture = sl_texture_from_surface(frame->surface);
        content = gtk_picture_new_for_paintable(GDK_PAINTABLE(texture));
    }
    gtk_overlay_add_overlay(
        GTK_OVERLAY(gtk_widget_get_first_child(gtk_button_get_child(GTK_BUTTON(tile)))), content);
}

static void render(SlEngine *engine, const SlMonitor *monitor, GTask *task)
{
    SlFrame *frame = sl_render_frame(engine, g_task_get_task_data(task), monitor);
    if (!frame) {
        g_task_return_new_error(task, SL_ERROR, SL_ERROR_CANCELLED, "%s", _("stopped"));
        return;
    }
    if (frame->surface && frame->view.content.overlays) {
        cairo_t *cr = cairo_create(frame->surface);
        sl_overlays_draw(cr, frame->overlays, &frame->viewport,
                         fmax(frame->viewport.width / 300.0, 0.75));
        cairo_destroy(cr);
    }
    g_task_return_pointer(task, frame, (GDestroyNotify)sl_frame_free);
}

static void free_request(void *request)
{
    sl_request_unref(request);
    g_free(request);
}

void sl_sweep_tile_render(SlDocument *document, const SlRequest *request, GTask *task)
{
    SlRequest *copy = g_memdup2(request, sizeof *request);
    sl_request_ref(copy);
    g_task_set_task_data(task, copy, free_request);
    sl_scheduler_run(document->scheduler, task, render);
}

int sl_sweep_count_columns(int count, double aspect, double room_width, double room_height)
{
    int best = 1;
    double widest = 0;
    for (int columns = 1; columns <= count; columns++) {
        double width =
            fmin(room_width / columns, aspect * room_height / ceil((double)count / columns));
        best = width > widest ? columns : best;
        widest = fmax(width, widest);
    }
    return best;
}
