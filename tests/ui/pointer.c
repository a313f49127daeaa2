#include "tests/ui/pointer.h"

SlPoint sl_on_screen(GtkWidget *widget, double x, double y)
{
    GtkNative *native = gtk_widget_get_native(widget);
    graphene_point_t point;
    g_assert_true(gtk_widget_get_mapped(widget));
    g_assert_true(gtk_widget_compute_point(widget, GTK_WIDGET(native),
                                           &GRAPHENE_POINT_INIT((float)x, (float)y), &point));
    gtk_native_get_surface_transform(native, &x, &y);
    int scale = gtk_widget_get_scale_factor(widget);
    return (SlPoint){(point.x + x) * scale, (point.y + y) * scale};
}

static void on_exited(GObject *process, GAsyncResult *result, void *has_exited)
{
    g_assert_true(g_subprocess_wait_check_finish(G_SUBPROCESS(process), result, NULL));
    *(bool *)has_exited = true;
}

void sl_xdotool(const char *commands)
{
    g_autofree char *line = g_strconcat("xdotool ", commands, NULL);
    g_auto(GStrv) words = g_strsplit(line, " ", -1);
    g_autoptr(GError) error = NULL;
    g_autoptr(GSubprocess) process =
        g_subprocess_newv((const char *const *)words, G_SUBPROCESS_FLAGS_NONE, &error);
    g_assert_no_error(error);
    bool has_exited = false;
    g_subprocess_wait_check_async(process, NULL, on_exited, &has_exited);
    SL_WAIT_UNTIL(has_exited);
}

void sl_point_at(SlPoint point, const char *then)
{
    g_autofree char *commands =
        g_strdup_printf("mousemove %.0f %.0f sleep 0.1 %s sleep 0.1", point.x, point.y, then);
    sl_xdotool(commands);
}

void sl_press_keys(SlDriver *driver, const char *keys)
{
    g_auto(GStrv) each = g_strsplit(keys, " ", -1);
    for (char **key = each; *key; key++) {
        g_autofree char *commands = g_strdup_printf("key %s sleep 0.05", *key);
        sl_xdotool(commands);
        sl_driver_settle(driver);
    }
}
