/* The contact sheet and its plot. */
#include "tests/ui/driver.h"
#include "tests/ui/images.h"
#include "tests/ui/suites.h"

static float columns(int64_t x, G_GNUC_UNUSED int64_t y, G_GNUC_UNUSED int64_t z)
{
    return (float)x;
}

static void start(SlDriver *driver, const char *steps)
{
    g_autofree char *path = sl_test_write_image("columns.npy", 100, 80, 1, columns);
    sl_driver_start(driver, path, steps);
}

/* Its picture or its error, once there is one. */
static GtkWidget *content_of(SlDriver *driver, int tile)
{
    g_autofree char *path = g_strdup_printf("tile-%d GtkOverlay", tile);
    GtkWidget *overlay = sl_driver_find(driver, path);
    SL_WAIT_UNTIL(gtk_widget_get_first_child(overlay));
    return gtk_widget_get_first_child(overlay);
}

static double white_share(SlDriver *driver, int tile)
{
    GdkTexture *texture =
        GDK_TEXTURE(gtk_picture_get_paintable(GTK_PICTURE(content_of(driver, tile))));
    size_t width = (size_t)gdk_texture_get_width(texture),
           count = width * (size_t)gdk_texture_get_height(texture);
    g_autofree uint32_t *pixels = g_new(uint32_t, count);
    gdk_texture_download(texture, (guchar *)pixels, 4 * width);
    double white = 0;
    for (size_t i = 0; i < count; i++)
        white += pixels[i] == 0xffffffff;
    return white / (double)count;
}

static void set_range(SlDriver *driver, const char *from, const char *to, const char *count)
{
    sl_driver_type(driver, "sweep-from", from);
    sl_driver_type(driver, "sweep-to", to);
    sl_driver_type(driver, "sweep-count", count);
}

SL_DRIVER_TEST(test_a_click_adopts_a_value)
{
    start(driver, "threshold method=manual value=5 fraction");
    sl_driver_click(driver, "step-0 value sweep");
    set_range(driver, "19,5", "79.5", "4");
    for (int tile = 0; tile < 4; tile++)
        g_assert_cmpfloat_with_epsilon(white_share(driver, tile), 0.8 - 0.2 * tile, 0.02);
    g_assert_true(gtk_widget_get_mapped(sl_driver_find(driver, "sweep-plot")));
    GtkStringObject *number =
        gtk_drop_down_get_selected_item(sl_driver_find(driver, "sweep-number"));
    g_assert_cmpstr(gtk_string_object_get_string(number), ==, "fraction");
    g_assert_cmpfloat(sl_driver_param(driver, 0, "value"), ==, 5);

    sl_driver_click(driver, "tile-2");
    g_assert_cmpfloat(sl_driver_param(driver, 0, "value"), ==, 59.5);
    g_assert_true(gtk_widget_get_mapped(sl_driver_find(driver, "canvas")));
    g_assert_cmpfloat(sl_driver_probe(driver, 70, 5), ==, 1);
}

SL_DRIVER_TEST(test_a_click_on_the_plot_adopts_one_too)
{
    start(driver, "threshold method=manual value=5 fraction");
    sl_driver_click(driver, "step-0 value sweep");
    set_range(driver, "10", "90", "5");
    content_of(driver, 4);
    sl_driver_settle(driver);
    double width = gtk_widget_get_width(sl_driver_find(driver, "sweep-plot"));
    g_signal_emit_by_name(sl_driver_find_controller(driver, "sweep-plot", GTK_TYPE_GESTURE_CLICK),
                          "released", 1, width - 6, 50.0);
    g_assert_cmpfloat(sl_driver_param(driver, 0, "value"), ==, 90);
}

SL_DRIVER_TEST(test_a_point_and_an_impossible_value)
{
    start(driver, "crop width=50 polar");
    sl_driver_click(driver, "step-1 center sweep");
    set_range(driver, "0", "40", "3");
    g_assert_false(gtk_widget_get_mapped(sl_driver_find(driver, "sweep-plot")));
    sl_driver_click(driver, "tile-2");
    SlPoint center;
    g_assert_true(sl_document_get_point(driver->document, &center));
    g_assert_true(center.x == 40 && center.y == 39.5);

    sl_driver_click(driver, "step-0 x sweep");
    set_range(driver, "0", "90", "2");
    g_assert_true(GTK_IS_PICTURE(content_of(driver, 0)));
    g_assert_nonnull(strstr(gtk_label_get_text(GTK_LABEL(content_of(driver, 1))), "outside"));
    sl_driver_act(driver, "win.remove-all-steps", NULL);
    g_assert_true(gtk_widget_get_mapped(sl_driver_find(driver, "canvas")));
}

SL_DRIVER_TEST(test_a_value_is_not_plotted_against_itself)
{
    start(driver, "statistics threshold");
    sl_driver_click(driver, "step-1 value sweep");
    content_of(driver, 10);
    g_assert_false(gtk_widget_get_mapped(sl_driver_find(driver, "sweep-plot")));
}

SL_DRIVER_TEST(test_closing_the_window_ends_a_long_sweep)
{
    sl_driver_start(driver, "sample:shapes", "deconvolve iterations=1");
    sl_driver_click(driver, "step-0 iterations sweep");
    set_range(driver, "9000", "10000", "8");
    sl_driver_wait_ms(100);
    g_assert_null(gtk_widget_get_first_child(sl_driver_find(driver, "tile-0 GtkOverlay")));
}

int sl_suite_sweep(int argc, char **argv)
{
    sl_driver_init(&argc, &argv);
    sl_driver_add("/sweep/tiles", test_a_click_adopts_a_value, NULL);
    sl_driver_add("/sweep/plot", test_a_click_on_the_plot_adopts_one_too, NULL);
    sl_driver_add("/sweep/point-and-error", test_a_point_and_an_impossible_value, NULL);
    sl_driver_add("/sweep/no-echo", test_a_value_is_not_plotted_against_itself, NULL);
    sl_driver_add("/sweep/closing", test_closing_the_window_ends_a_long_sweep, NULL);
    return g_test_run();
}
