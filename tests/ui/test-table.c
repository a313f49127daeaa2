/* The table's order, and the link between its rows and their objects. */
#include "tests/ui/driver.h"
#include "tests/ui/images.h"
#include "tests/ui/suites.h"

static GtkSingleSelection *selection_of(SlDriver *driver)
{
    return GTK_SINGLE_SELECTION(gtk_column_view_get_model(sl_driver_find(driver, "table-columns")));
}

static void sort_by(SlDriver *driver, guint index, GtkSortType direction)
{
    GtkColumnView *columns = sl_driver_find(driver, "table-columns");
    g_autoptr(GObject) column = g_list_model_get_item(gtk_column_view_get_columns(columns), index);
    gtk_column_view_sort_by_column(columns, GTK_COLUMN_VIEW_COLUMN(column), direction);
    sl_driver_settle(driver);
}

static const char *first_cell(SlDriver *driver)
{
    return gtk_inscription_get_text(sl_driver_find(driver, "table-columns GtkInscription"));
}

/* Peaks of 30, 20 and 10, strongest first, at x = 100, 9 and 40. */
static float three_peaks(int64_t x, int64_t y, G_GNUC_UNUSED int64_t z)
{
    return (float)(30 * (x == 100 && y == 20) + 20 * (x == 9 && y == 50) +
                   10 * (x == 40 && y == 70));
}

static void show_peaks(SlDriver *driver)
{
    g_autofree char *path = sl_test_write_image("peaks.npy", 120, 90, 1, three_peaks);
    sl_driver_start(driver, path, "peaks threshold=0.1");
}

/* The ring lies 6 screen pixels outside the object. */
static bool is_ringed(SlDriver *driver, SlPoint point)
{
    point.x += 6 / sl_driver_settle(driver)->viewport.zoom;
    return sl_driver_is_highlighted(driver, point);
}

SL_DRIVER_TEST(test_sorted_row_shows_its_object)
{
    show_peaks(driver);
    sl_driver_click(driver, "table");
    sl_driver_settle(driver);
    g_assert_cmpstr(first_cell(driver), ==, "100");
    const char *firsts[] = {"9", "100", "9"};
    for (size_t i = 0; i < G_N_ELEMENTS(firsts); i++) {
        gtk_widget_activate_action(sl_driver_find(driver, "table-sort"), "table.sort", "i", 0);
        g_assert_cmpstr(first_cell(driver), ==, firsts[i]);
    }
    gtk_single_selection_set_selected(selection_of(driver), 0);
    g_assert_true(is_ringed(driver, (SlPoint){9, 50}));
    g_assert_false(is_ringed(driver, (SlPoint){100, 20}));

    /* The choice goes with its object through another order, and through another table. */
    sort_by(driver, 1, GTK_SORT_DESCENDING);
    g_assert_cmpstr(first_cell(driver), ==, "40");
    g_assert_cmpuint(gtk_single_selection_get_selected(selection_of(driver)), ==, 1);
    sl_driver_type(driver, "step-0 threshold", "0.5");
    SL_WAIT_UNTIL(g_str_equal(sl_driver_read(driver, "table-summary"), "2 rows"));
    g_assert_cmpuint(gtk_single_selection_get_selected(selection_of(driver)), ==, 0);
    g_assert_true(is_ringed(driver, (SlPoint){9, 50}));
    sl_driver_type(driver, "step-0 threshold", "0.9");
    SL_WAIT_UNTIL(g_str_equal(sl_driver_read(driver, "table-summary"), "1 row"));
    g_assert_null(gtk_single_selection_get_selected_item(selection_of(driver)));
    g_assert_false(is_ringed(driver, (SlPoint){9, 50}));
}

SL_DRIVER_TEST(test_row_brings_its_object_into_view)
{
    show_peaks(driver);
    sl_driver_click(driver, "table");
    for (int i = 0; i < 6; i++)
        gtk_widget_activate_action(driver->window, "win.zoom", "s", "in");
    sl_driver_settle(driver);
    gtk_single_selection_set_selected(selection_of(driver), 0);
    g_assert_true(is_ringed(driver, (SlPoint){100, 20}));
}

SL_DRIVER_TEST(test_click_chooses_a_row)
{
    show_peaks(driver);
    sl_driver_drag(driver, (SlPoint){40.4, 70}, (SlPoint){40.4, 70});
    g_assert_true(gtk_widget_get_mapped(sl_driver_find(driver, "table-columns")));
    g_assert_cmpuint(gtk_single_selection_get_selected(selection_of(driver)), ==, 2);
    sl_driver_drag(driver, (SlPoint){70, 40}, (SlPoint){70, 40});
    g_assert_null(gtk_single_selection_get_selected_item(selection_of(driver)));
}

static float two_lines(int64_t x, int64_t y, G_GNUC_UNUSED int64_t z)
{
    return (float)(y == 30 || x == 80);
}

SL_DRIVER_TEST(test_click_chooses_a_line)
{
    g_autofree char *path = sl_test_write_image("lines.npy", 120, 90, 1, two_lines);
    sl_driver_start(driver, path, "hough-lines");
    sl_driver_drag(driver, (SlPoint){80, 70}, (SlPoint){80, 70});
    g_assert_cmpuint(gtk_single_selection_get_selected(selection_of(driver)), ==, 1);
    g_assert_true(sl_driver_is_highlighted(driver, (SlPoint){80, 10}));
    gtk_single_selection_set_selected(selection_of(driver), 0);
    g_assert_true(sl_driver_is_highlighted(driver, (SlPoint){10, 30}));
    g_assert_false(sl_driver_is_highlighted(driver, (SlPoint){80, 10}));
}

int sl_suite_table(int argc, char **argv)
{
    sl_driver_init(&argc, &argv);
    sl_driver_add("/table/sorted-row", test_sorted_row_shows_its_object, NULL);
    sl_driver_add("/table/row-into-view", test_row_brings_its_object_into_view, NULL);
    sl_driver_add("/table/click", test_click_chooses_a_row, NULL);
    sl_driver_add("/table/line", test_click_chooses_a_line, NULL);
    return g_test_run();
}
