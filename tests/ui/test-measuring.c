/* The three tutorials that end in a figure and a number, and the plot beside a table. */
#include "core/recipe/condition.h"
#include "tests/ui/images.h"
#include "tests/ui/pointer.h"
#include "tests/ui/suites.h"
#include "ui/gtk/widgets/plot.h"

#include <math.h>

static const SlFindings *findings_of(SlDriver *driver, int step)
{
    sl_driver_settle(driver);
    return sl_scheduler_get_findings(driver->document->scheduler, step);
}

static double value_of(SlDriver *driver, int step, const char *name)
{
    return sl_findings_value(findings_of(driver, step), name);
}

static const SlTablePlot *plot_of(SlDriver *driver)
{
    sl_driver_settle(driver);
    return sl_plot_get(sl_driver_find(driver, "large-plot"));
}

static void export_plot(SlDriver *driver, const char *name)
{
    g_autofree char *folder = g_dir_make_tmp("plot-XXXXXX", NULL);
    g_autofree char *path = g_build_filename(folder, name, NULL), *text = NULL;
    sl_exporter_export_plot(driver->document->exporter, plot_of(driver), path);
    g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
    g_assert_nonnull(strstr(text, "<svg"));
    g_assert_cmpint(remove(path) + remove(folder), ==, 0);
}

/* With the real pointer, between shares of the plot's width and height. */
static void brush(SlDriver *driver, SlPoint from, SlPoint to)
{
    sl_driver_settle(driver);
    GtkWidget *plot = sl_driver_find(driver, "large-plot");
    double width = gtk_widget_get_width(plot), height = gtk_widget_get_height(plot);
    sl_point_at(sl_on_screen(plot, from.x * width, from.y * height), "mousedown 1");
    sl_point_at(sl_on_screen(plot, (from.x + to.x) / 2 * width, (from.y + to.y) / 2 * height),
                "sleep 0");
    sl_driver_settle(driver);
    sl_point_at(sl_on_screen(plot, to.x * width, to.y * height), "sleep 0");
    sl_driver_settle(driver);
    sl_xdotool("mouseup 1");
    sl_driver_settle(driver);
}

static const char *formula_of(SlDriver *driver, int step)
{
    return sl_step_text(sl_model_get_step(driver->document->model, step), "where");
}

SL_DRIVER_TEST(test_cells)
{
    sl_driver_open(driver, "sample:cells");
    const char *steps[] = {"gaussian", "subtract-background", "threshold", "watershed", "measure"};
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++)
        sl_driver_add_step(driver, steps[i]);
    sl_driver_type(driver, "step-0 sigma", "1");
    g_assert_cmpfloat(value_of(driver, 4, "count"), ==, 64);
    sl_driver_click(driver, "table");
    g_assert_cmpint(plot_of(driver)->style, ==, SL_DRAW_BARS);
    sl_driver_save_screenshot(driver, "cells-measured");

    sl_driver_choose(driver, "plot-x", "mean_1");
    brush(driver, (SlPoint){0.5, 0.5}, (SlPoint){1.01, 0.5});
    sl_driver_assert_steps(driver,
                           "gaussian subtract-background threshold watershed measure select");
    g_assert_true(g_regex_match_simple("^mean_1 >= [0-9]+$", formula_of(driver, 5), 0, 0));
    g_assert_cmpfloat(value_of(driver, 5, "share"), ==, 0.25);
    sl_driver_save_screenshot(driver, "cells-selected");

    /* A scatter plot of a costly column adds two more bounds, and one undo takes them back. */
    sl_driver_choose(driver, "plot-x", "size");
    sl_driver_choose(driver, "plot-y", "circularity");
    SL_WAIT_UNTIL(plot_of(driver)->style == SL_DRAW_POINTS);
    g_assert_cmpint(plot_of(driver)->table->rows, ==, 64);
    brush(driver, (SlPoint){0.5, 0.02}, (SlPoint){1.01, 0.55});
    const SlTable *kept = findings_of(driver, 5)->results.table;
    double least = sl_condition_interval(formula_of(driver, 5), "circularity").low;
    g_assert_true(kept->rows > 0 && kept->rows < 16 && least > 0.5);
    for (int64_t row = 0; row < kept->rows; row++)
        g_assert_cmpfloat(sl_table_row(kept, row)[sl_table_find(kept, "circularity")], >=, least);
    sl_driver_save_screenshot(driver, "cells-scatter");
    sl_driver_act(driver, "win.undo", NULL);
    g_assert_cmpfloat(value_of(driver, 5, "count"), ==, 16);

    sl_driver_choose(driver, "plot-color", "mean_1");
    const SlFrame *frame = sl_driver_settle(driver);
    g_assert_cmpstr(frame->info.unit, ==, "mean_1");
    kept = findings_of(driver, 6)->results.table;
    const double *first = sl_table_row(kept, 0);
    g_assert_cmpfloat_with_epsilon(sl_driver_probe(driver, (int)first[1], (int)first[2]),
                                   first[sl_table_find(kept, "mean_1")], 1e-3);
    sl_driver_save_screenshot(driver, "cells-colored");
    export_plot(driver, "cells.svg");
    sl_driver_compare_with_cli(driver, "csv", NULL);
}

SL_DRIVER_TEST(test_porosity)
{
    sl_driver_start(driver, "sample:pores",
                    "gaussian sigma=0.6 threshold invert=true mask=ellipse:63.5,63.5,54,54");
    const char *steps[] = {"fraction", "thickness", "histogram"};
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++)
        sl_driver_add_step(driver, steps[i]);
    sl_driver_settle(driver);
    sl_driver_click(driver, "table");
    g_assert_cmpfloat_with_epsilon(value_of(driver, 2, "fraction"), 0.0808, 0.003);
    g_assert_cmpfloat(value_of(driver, 4, "count"), ==, value_of(driver, 2, "counted"));
    g_assert_cmpstr(plot_of(driver)->x_axis.title, ==, "local thickness (µm)");
    sl_driver_save_screenshot(driver, "porosity");
    export_plot(driver, "pores.svg");
}

SL_DRIVER_TEST(test_rings)
{
    sl_driver_open(driver, "sample:rings");
    sl_driver_add_step(driver, "radial-profile");
    gtk_switch_set_active(sl_driver_find(driver, "step-0 center GtkSwitch"), TRUE);
    g_assert_cmpfloat_with_epsilon(value_of(driver, 0, "center_x"), 228.4, 0.05);
    g_assert_cmpfloat_with_epsilon(value_of(driver, 0, "peak_d"), 4.1569 / G_SQRT2, 0.002);
    sl_driver_click(driver, "table");
    g_assert_cmpstr(plot_of(driver)->x_axis.title, ==, "2θ (°)");
    sl_driver_save_screenshot(driver, "rings");
    sl_driver_choose(driver, "plot-x", "q");
    g_assert_cmpint(plot_of(driver)->style, ==, SL_DRAW_CURVES);
    export_plot(driver, "rings.svg");
}

static float two_squares(int64_t x, int64_t y, G_GNUC_UNUSED int64_t z)
{
    return (float)(y > 10 && y < 20 && ((x > 10 && x < 20) || (x > 30 && x < 55)));
}

SL_DRIVER_TEST(test_costly_columns)
{
    g_autofree char *path = sl_test_write_image("squares.npy", 64, 32, 1, two_squares);
    sl_driver_start(driver, path, "label measure");
    sl_driver_click(driver, "table");
    g_assert_cmpint(sl_table_find(findings_of(driver, 1)->results.table, "major"), <, 0);
    GtkAdjustment *scroll = gtk_scrollable_get_hadjustment(sl_driver_find(driver, "table-columns"));
    gtk_adjustment_set_value(scroll, gtk_adjustment_get_upper(scroll));
    g_assert_cmpint(sl_table_find(findings_of(driver, 1)->results.table, "feret"), >, 0);
    sl_driver_save_screenshot(driver, "costly");
    g_assert_cmpfloat(gtk_adjustment_get_value(scroll), >, 0);
}

static void test_conditions(void)
{
    static const char *const cases[][2] = {
        {"", "size >= 2.5"},
        {"size<9 and size_2 > 1&&SIZE >= 1", "size_2 > 1 && size >= 2.5"},
        {"x < 1 || size > 3", "(x < 1 || size > 3) && size >= 2.5"},
        {"(x < 1)or(size > 3)", "((x < 1)or(size > 3)) && size >= 2.5"},
        {"minor > 1 and(major > 2)", "minor > 1 && (major > 2) && size >= 2.5"},
        {"!(x < 1 && size > 3) && size > 2 * x",
         "!(x < 1 && size > 3) && size > 2 * x && size >= 2.5"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *changed =
            sl_condition_with_interval(cases[i][0], "size", (SlInterval){2.5, INFINITY});
        g_assert_cmpstr(changed, ==, cases[i][1]);
        SlInterval read = sl_condition_interval(changed, "size");
        g_assert_true(read.low == 2.5 && read.high == INFINITY);
    }
}

int sl_suite_measuring(int argc, char **argv)
{
    sl_driver_init(&argc, &argv);
    sl_driver_add("/measuring/cells", test_cells, NULL);
    sl_driver_add("/measuring/porosity", test_porosity, NULL);
    sl_driver_add("/measuring/rings", test_rings, NULL);
    sl_driver_add("/measuring/costly-columns", test_costly_columns, NULL);
    g_test_add_func("/measuring/conditions", test_conditions);
    return g_test_run();
}
