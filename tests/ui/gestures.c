/* The driver's pointer on the canvas, and its menus. */
#include "tests/ui/driver.h"
#include "tests/ui/images.h"

#define HIGHLIGHT_COLOR 0xffffd933

void sl_driver_drag(SlDriver *driver, SlPoint from, SlPoint to)
{
    SlViewport viewport = sl_driver_settle(driver)->viewport;
    sl_viewport_to_surface(&viewport, &from.x, &from.y);
    sl_viewport_to_surface(&viewport, &to.x, &to.y);
    GObject *drag = sl_driver_find_controller(driver, "canvas", GTK_TYPE_GESTURE_DRAG);
    /* The pointer's position is that of a screen pixel's corner. */
    g_signal_emit_by_name(drag, "drag-begin", from.x - 0.5, from.y - 0.5);
    for (int half = 1; half <= 2; half++)
        g_signal_emit_by_name(drag, "drag-update", (to.x - from.x) * half / 2,
                              (to.y - from.y) * half / 2);
    g_signal_emit_by_name(drag, "drag-end", to.x - from.x, to.y - from.y);
    sl_driver_settle(driver);
}

static SlPoint on_canvas(SlDriver *driver, const char *canvas, SlPoint point)
{
    const SlFrame *frame = sl_driver_settle(driver);
    const SlSidePicture *side = sl_scheduler_get_side_picture(driver->document->scheduler);
    sl_viewport_to_surface(g_str_equal(canvas, "canvas") ? &frame->viewport : &side->viewport,
                           &point.x, &point.y);
    return point;
}

void sl_driver_hover(SlDriver *driver, const char *canvas, SlPoint point)
{
    point = on_canvas(driver, canvas, point);
    g_signal_emit_by_name(
        sl_driver_find_controller(driver, canvas, GTK_TYPE_EVENT_CONTROLLER_MOTION), "motion",
        point.x - 0.5, point.y - 0.5);
}

uint32_t sl_driver_color_at(SlDriver *driver, const char *canvas, SlPoint point)
{
    point = on_canvas(driver, canvas, point);
    cairo_surface_t *screen = sl_driver_capture(driver, sl_driver_find(driver, canvas));
    uint32_t color = sl_test_pixel(screen, (int)point.x, (int)point.y);
    cairo_surface_destroy(screen);
    return color & 0xffffff;
}

bool sl_driver_is_highlighted(SlDriver *driver, SlPoint point)
{
    return sl_driver_is_highlighted_on(driver, "canvas", point);
}

bool sl_driver_is_highlighted_on(SlDriver *driver, const char *canvas, SlPoint point)
{
    point = on_canvas(driver, canvas, point);
    cairo_surface_t *screen = sl_driver_capture(driver, sl_driver_find(driver, canvas));
    bool is_found = false;
    for (int near = 0; near < 25; near++)
        is_found |= sl_test_pixel(screen, (int)point.x + near % 5 - 2,
                                  (int)point.y + near / 5 - 2) == HIGHLIGHT_COLOR;
    cairo_surface_destroy(screen);
    return is_found;
}

static GtkWidget *find_label(GtkWidget *widget, const char *text)
{
    if (!gtk_widget_get_visible(widget))
        return NULL;
    GtkWidget *found =
        GTK_IS_LABEL(widget) && g_str_equal(gtk_label_get_text(GTK_LABEL(widget)), text) ? widget
                                                                                         : NULL;
    for (GtkWidget *child = gtk_widget_get_first_child(widget); child && !found;
         child = gtk_widget_get_next_sibling(child))
        found = find_label(child, text);
    return found;
}

void sl_driver_choose(SlDriver *driver, const char *path, const char *item)
{
    g_autofree char *button_path = g_strconcat(path, " GtkMenuButton", NULL);
    GtkMenuButton *button = sl_driver_find(driver, path);
    if (!GTK_IS_MENU_BUTTON(button))
        button = sl_driver_find(driver, button_path);
    gtk_menu_button_popup(button);
    GtkWidget *label = find_label(GTK_WIDGET(gtk_menu_button_get_popover(button)), item);
    if (!label)
        g_error("no item %s in the menu of %s", item, path);
    g_assert_true(gtk_widget_activate(gtk_widget_get_parent(label)));
    sl_driver_settle(driver);
}

void sl_driver_act(SlDriver *driver, const char *action, const char *argument)
{
    g_assert_true(
        gtk_widget_activate_action(driver->window, action, argument ? "s" : NULL, argument));
    sl_driver_settle(driver);
}

GtkWidget *sl_driver_find_text(const char *text)
{
    GListModel *windows = gtk_window_get_toplevels();
    for (guint i = g_list_model_get_n_items(windows); i-- > 0;) {
        g_autoptr(GtkWidget) window = g_list_model_get_item(windows, i);
        GtkWidget *label = find_label(window, text);
        if (label)
            return label;
    }
    return NULL;
}

void sl_driver_answer(const char *button)
{
    SL_WAIT_UNTIL(sl_driver_find_text(button));
    g_signal_emit_by_name(gtk_widget_get_ancestor(sl_driver_find_text(button), GTK_TYPE_BUTTON),
                          "clicked");
}

double sl_driver_probe(SlDriver *driver, int x, int y)
{
    sl_driver_settle(driver);
    sl_pointer_probe(driver->document->pointer, -1, -1);
    SL_WAIT_UNTIL(sl_pointer_get_probe(driver->document->pointer).count == 0);
    sl_pointer_probe(driver->document->pointer, x, y);
    SL_WAIT_UNTIL(sl_pointer_get_probe(driver->document->pointer).count > 0);
    return sl_pointer_get_probe(driver->document->pointer).values[0];
}
