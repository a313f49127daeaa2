/* Whole jobs, from a picture to a number, done with the window's controls and replayed. */
#include "tests/ui/driver.h"
#include "tests/ui/images.h"
#include "tests/ui/suites.h"

#include <math.h>
#include <string.h>

/* Adds a step, and types each "key=value" of the words after its name into its card. */
static void add(SlDriver *driver, const char *line)
{
    g_auto(GStrv) words = g_strsplit_set(line, " =", -1);
    sl_driver_add_step(driver, words[0]);
    int step = sl_model_count_steps(driver->document->model) - 1;
    for (char **word = words + 1; *word; word += 2) {
        g_autofree char *path = g_strdup_printf("step-%d %s", step, word[0]);
        sl_driver_type(driver, path, word[1]);
    }
    sl_driver_settle(driver);
}

/* As the card of the step in view writes it. */
static double value_on_card(SlDriver *driver, const char *name)
{
    const SlFrame *frame = sl_driver_settle(driver);
    g_assert_cmpstr(frame->error, ==, NULL);
    g_autofree char *path = g_strdup_printf("step-%d values", frame->view.content.step);
    g_autofree char *start = g_strconcat(name, ": ", NULL);
    const char *found = strstr(sl_driver_read(driver, path), start);
    g_assert_nonnull(found);
    return g_ascii_strtod(found + strlen(start), NULL);
}

static double chosen_cell(SlDriver *driver, const char *column)
{
    int step = sl_driver_settle(driver)->view.content.step;
    const SlTable *table =
        sl_scheduler_get_findings(driver->document->scheduler, step)->results.table;
    int64_t row = sl_row_choice_find(driver->document->row_choice, table);
    g_assert_cmpint(row, >=, 0);
    return sl_table_row(table, row)[sl_table_find(table, column)];
}

/* A label is looked up by the worker, so the choice comes a little later. */
static void click_object(SlDriver *driver, SlPoint point)
{
    SlOverlay object;
    sl_row_choice_set(driver->document->row_choice, NULL, -1);
    sl_driver_drag(driver, point, point);
    SL_WAIT_UNTIL(sl_row_choice_get_object(driver->document->row_choice, &object));
}

static bool open_public(SlDriver *driver, const char *name)
{
    g_autofree char *path = sl_test_data_path(name);
    if (path)
        sl_driver_open(driver, path);
    return path != NULL;
}

/* A cylinder of radius 28 in air, with eight pores of radius 6 that take 925 voxels each. */
static float porous_cylinder(int64_t x, int64_t y, int64_t z)
{
    int64_t dx = x - (x < 32 ? 21 : 42);
    int64_t dy = y - (y < 32 ? 21 : 42);
    int64_t dz = z - (z < 32 ? 16 : 48);
    bool is_solid =
        hypot((double)x - 31.5, (double)y - 31.5) <= 28 && dx * dx + dy * dy + dz * dz > 36;
    return (is_solid ? 100.0F : 0.0F) + (float)((x * 7 + y * 13 + z * 29) % 11);
}

static void draw_cylinder(SlDriver *driver, const char *mask)
{
    sl_driver_choose(driver, mask, "Ellipse");
    sl_driver_drag(driver, (SlPoint){3.5, 3.5}, (SlPoint){59.5, 59.5});
}

SL_DRIVER_TEST(test_porosity)
{
    g_autofree char *path = sl_test_write_image("porous.npy", 64, 64, 64, porous_cylinder);
    sl_driver_open(driver, path);
    add(driver, "gmm classes=2");
    add(driver, "fraction class=0");
    draw_cylinder(driver, "step-1 mask");
    g_assert_cmpfloat(value_on_card(driver, "total"), ==, 158208);
    g_assert_cmpfloat_with_epsilon(value_on_card(driver, "fraction"), 7400 / 158208.0, 1e-8);
    g_assert_true(gtk_widget_get_mapped(sl_driver_find(driver, "step-1 plot")));
    sl_driver_compare_with_cli(driver, "csv", NULL);

    add(driver, "label class=0");
    draw_cylinder(driver, "step-2 mask");
    add(driver, "measure");
    g_assert_cmpfloat(value_on_card(driver, "count"), ==, 8);
    sl_driver_type(driver, "slice", "45");
    click_object(driver, (SlPoint){44, 20});
    g_assert_cmpfloat(chosen_cell(driver, "size"), ==, 925);
    g_assert_cmpfloat(chosen_cell(driver, "z"), ==, 48);
    g_assert_cmpint(sl_driver_settle(driver)->view.content.z, ==, 45);

    GtkSelectionModel *rows = gtk_column_view_get_model(sl_driver_find(driver, "table-columns"));
    gtk_selection_model_select_item(rows, 0, TRUE);
    g_assert_cmpfloat(chosen_cell(driver, "label"), ==, 1);
    g_assert_cmpint(sl_driver_settle(driver)->view.content.z, ==, 16);
    sl_driver_compare_with_cli(driver, "csv", NULL);
}

/* A grid of 6 x 6 pairs of discs that touch, each pair brighter than the one before. */
static float touching_cells(int64_t x, int64_t y, G_GNUC_UNUSED int64_t z)
{
    double distance = hypot(fabs((double)(x % 50) - 25) - 9, (double)(y % 30) - 15);
    int64_t pair = y / 30 * 6 + x / 50;
    return distance <= 10 ? (float)(100 + pair) : 5.0F;
}

SL_DRIVER_TEST(test_counting_cells)
{
    g_autofree char *path = sl_test_write_image("cells.npy", 300, 180, 1, touching_cells);
    sl_driver_open(driver, path);
    add(driver, "gaussian sigma=0.5");
    add(driver, "threshold");
    add(driver, "watershed");
    add(driver, "measure");
    g_assert_cmpfloat(value_on_card(driver, "count"), ==, 72);

    /* The last row is far down the table, which must scroll to it. */
    click_object(driver, (SlPoint){288, 168});
    g_assert_cmpfloat(chosen_cell(driver, "max"), ==, 135);
    g_assert_cmpfloat_with_epsilon(chosen_cell(driver, "x"), 284, 0.5);
    GtkAdjustment *scroll = gtk_scrollable_get_vadjustment(sl_driver_find(driver, "table-columns"));
    SL_WAIT_UNTIL(gtk_adjustment_get_value(scroll) > 0.8 * gtk_adjustment_get_upper(scroll));

    sl_driver_choose(driver, "step-3 intensity", "2. Threshold");
    sl_driver_click(driver, "picture");
    click_object(driver, (SlPoint){16, 15});
    g_assert_cmpfloat(chosen_cell(driver, "mean"), ==, 1);
    sl_driver_compare_with_cli(driver, "csv", NULL);
}

SL_DRIVER_TEST(test_circles)
{
    sl_driver_open(driver, "sample:shapes");
    add(driver, "hough-circles min-radius=15 max-radius=70 threshold=0.6");
    sl_driver_assert_steps(driver, "canny hough-circles");
    g_assert_cmpfloat(value_on_card(driver, "count"), ==, 6);
    click_object(driver, (SlPoint){330, 300});
    g_assert_cmpfloat_with_epsilon(chosen_cell(driver, "radius"), 60, 0.5);
    sl_driver_compare_with_cli(driver, "csv", NULL);
}

static float ring(int64_t x, int64_t y, G_GNUC_UNUSED int64_t z)
{
    return round(hypot((double)x - 40, (double)y - 50)) == 20 ? 1.0F : 0.0F;
}

SL_DRIVER_TEST(test_radial_profile)
{
    g_autofree char *path = sl_test_write_image("ring.npy", 101, 91, 1, ring);
    sl_driver_open(driver, path);
    add(driver, "radial-profile");
    sl_driver_drag(driver, (SlPoint){50, 45}, (SlPoint){39.9, 49.9});
    sl_driver_type(driver, "step-0 center", "40");
    SlPoint center;
    g_assert_true(sl_document_get_point(driver->document, &center));
    g_assert_cmpfloat_with_epsilon(center.y, 50, 0.25);
    sl_driver_click(driver, "table");
    sl_driver_settle(driver);
    g_assert_true(gtk_widget_get_mapped(sl_driver_find(driver, "large-plot")));
    g_assert_cmpfloat(
        sl_table_row(sl_scheduler_get_findings(driver->document->scheduler, 0)->results.table,
                     20)[1],
        >, 0.8);
    sl_driver_compare_with_cli(driver, "csv", NULL);
}

SL_DRIVER_TEST(test_rotation)
{
    sl_driver_open(driver, "sample:shapes");
    add(driver, "transform angle=204 scale=1.2 dx=7");
    add(driver, "register");
    g_assert_nonnull(strstr(sl_driver_read(driver, "step-1 step-error"), "reference"));
    sl_driver_choose(driver, "step-1 reference", "Input");
    g_assert_cmpfloat_with_epsilon(remainder(value_on_card(driver, "angle") - 204, 360), 0, 0.3);
    g_assert_cmpfloat_with_epsilon(value_on_card(driver, "scale"), 1.2, 0.02);
    sl_driver_compare_with_cli(driver, "npy", NULL);
}

SL_DRIVER_TEST(test_impossible_crop)
{
    sl_driver_open(driver, "sample:shapes");
    add(driver, "gaussian");
    g_autoptr(GBytes) blurred = sl_driver_picture(driver);
    add(driver, "crop x=600");
    g_assert_nonnull(strstr(sl_driver_read(driver, "step-1 step-error"), "outside"));
    g_assert_true(sl_driver_shows(driver, blurred));
}

SL_DRIVER_TEST(test_seeded_noise_replays)
{
    sl_driver_open(driver, "sample:shapes");
    add(driver, "crop x=30 width=301");
    add(driver, "poisson factor=0.37 seed=7");
    add(driver, "gmm output=score");
    sl_driver_compare_with_cli(driver, "npy", NULL);
}

SL_DRIVER_TEST(test_score_follows_a_slider)
{
    sl_driver_start(driver, "sample:phantom",
                    "threshold value=0.25 as=truth poisson from=input factor=100 "
                    "expression formula=v>a a=25 dice truth=@truth");
    double score = value_on_card(driver, "dice");
    g_assert_cmpfloat(score, >, 0.6);
    sl_driver_type(driver, "step-2 a", "15");
    g_assert_cmpfloat(value_on_card(driver, "dice"), <, score - 0.1);
    sl_driver_compare_with_cli(driver, "csv", NULL);
}

/* The ellipse holds the pulp cavity and next to no outside air. */
SL_DRIVER_TEST(test_tooth)
{
    if (!open_public(driver, "tomo/tooth.h5"))
        return;
    add(driver, "median");
    add(driver, "gmm classes=3");
    add(driver, "fraction class=0");
    double with_outside = value_on_card(driver, "fraction");
    sl_driver_choose(driver, "step-6 mask", "Ellipse");
    sl_driver_drag(driver, (SlPoint){245, 230}, (SlPoint){425, 450});
    g_assert_cmpfloat(value_on_card(driver, "fraction"), >, 0);
    g_assert_cmpfloat(value_on_card(driver, "fraction"), <, with_outside / 4);
    sl_driver_compare_with_cli(driver, "csv", NULL);
}

/* The published mask has 125 nuclei. */
SL_DRIVER_TEST(test_nuclei)
{
    if (!open_public(driver, "images/microscopy/dsb2018_nuclei.tif"))
        return;
    add(driver, "gaussian sigma=1");
    add(driver, "threshold");
    add(driver, "watershed");
    add(driver, "label min-size=20");
    add(driver, "measure");
    g_assert_cmpfloat_with_epsilon(value_on_card(driver, "count"), 125, 0.15 * 125);
    sl_driver_compare_with_cli(driver, "csv", NULL);
}

SL_DRIVER_TEST(test_measured_psf)
{
    if (!open_public(driver, "images/psf_blur/DeconvolutionSampleVerticalGrid1AU-crop.tif"))
        return;
    g_autofree char *bead = sl_test_data_path("images/psf_blur/Bead_Image1_crop.tif");
    add(driver, "deconvolve iterations=5");
    sl_driver_type(driver, "step-0 psf", bead);
    sl_driver_type(driver, "step-0 iterations", "10");
    g_assert_cmpfloat(value_on_card(driver, "psf z"), >, 0);
    sl_driver_compare_with_cli(driver, "npy", NULL);
}

SL_DRIVER_TEST(test_coins)
{
    if (!open_public(driver, "images/lines_circles/coins.png"))
        return;
    add(driver, "canny sigma=3");
    add(driver, "hough-circles min-radius=15 max-radius=40");
    g_assert_cmpfloat(value_on_card(driver, "count"), ==, 24);
    sl_driver_compare_with_cli(driver, "csv", NULL);
}

int sl_suite_jobs(int argc, char **argv)
{
    sl_driver_init(&argc, &argv);
    sl_driver_add("/jobs/porosity", test_porosity, NULL);
    sl_driver_add("/jobs/counting-cells", test_counting_cells, NULL);
    sl_driver_add("/jobs/circles", test_circles, NULL);
    sl_driver_add("/jobs/radial-profile", test_radial_profile, NULL);
    sl_driver_add("/jobs/rotation", test_rotation, NULL);
    sl_driver_add("/jobs/impossible-crop", test_impossible_crop, NULL);
    sl_driver_add("/jobs/seeded-noise-replays", test_seeded_noise_replays, NULL);
    sl_driver_add("/jobs/score-follows-a-slider", test_score_follows_a_slider, NULL);
    sl_driver_add("/jobs/tooth", test_tooth, NULL);
    sl_driver_add("/jobs/nuclei", test_nuclei, NULL);
    sl_driver_add("/jobs/measured-psf", test_measured_psf, NULL);
    sl_driver_add("/jobs/coins", test_coins, NULL);
    return g_test_run();
}
