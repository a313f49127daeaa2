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

SlPoint sl_image_on_screen(SlDriver *driver, SlPoint point)
{
    sl_viewport_to_surface(&sl_driver_settle(driver)->viewport, &point.x, &point.y);
    return sl_on_screen(sl_driver_find(driver, "canvas"), point.x - 0.5, point.y - 0.5);
}

/* The window reads its events in order, so all were handled once it has drawn again. */
static void send(SlDriver *driver, const char *commands)
{
    sl_xdotool(commands);
    gdk_display_sync(gtk_widget_get_display(driver->window));
    sl_driver_settle(driver);
    sl_driver_settle(driver);
}

/* The toolkit merges the motions within one frame. */
void sl_pointer_drag(SlDriver *driver, const char *points)
{
    g_auto(GStrv) each = g_strsplit(points, " ", -1);
    for (int i = 0; each[i]; i++) {
        char *comma;
        double x = g_ascii_strtod(each[i], &comma);
        SlPoint at = sl_image_on_screen(driver, (SlPoint){x, g_ascii_strtod(comma + 1, NULL)});
        g_autofree char *commands =
            g_strdup_printf("mousemove %.0f %.0f%s%s", at.x, at.y, i == 0 ? " mousedown 1" : "",
                            each[i + 1] ? "" : " mouseup 1");
        send(driver, commands);
    }
}

void sl_pointer_click(SlDriver *driver, const char *path)
{
    sl_driver_settle(driver);
    GtkWidget *widget = sl_driver_find(driver, path);
    SlPoint at = sl_on_screen(widget, gtk_widget_get_width(widget) / 2.0,
                              gtk_widget_get_height(widget) / 2.0);
    g_autofree char *commands = g_strdup_printf("mousemove %.0f %.0f click 1", at.x, at.y);
    send(driver, commands);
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
