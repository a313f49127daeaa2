/* An input that changes or vanishes while it is open. */
#include "tests/ui/driver.h"
#include "tests/ui/images.h"
#include "tests/ui/pointer.h"
#include "tests/ui/suites.h"

#include <glib/gstdio.h>
#include <unistd.h>

/* So many slices that the first is not read for the display range. */
#define DEPTH 2000

static float ramp(int64_t x, int64_t y, int64_t z)
{
    return (float)(x + y + z);
}

static void keep_notice(GString *notices, const char *line)
{
    g_string_append(notices, line);
}

static void wait_for_notice(SlDriver *driver, const char *words)
{
    g_autoptr(GString) notices = g_string_new(NULL);
    gulong handler = g_signal_connect_swapped(driver->document->notifier, "notice",
                                              G_CALLBACK(keep_notice), notices);
    SL_WAIT_UNTIL(notices->len > 0);
    g_signal_handler_disconnect(driver->document->notifier, handler);
    g_assert_nonnull(strstr(notices->str, words));
}

SL_DRIVER_TEST(test_file_is_replaced)
{
    g_autofree char *path = sl_test_write_image("a.npy", 20, 10, DEPTH, ramp);
    sl_driver_start(driver, path, "gray");
    g_free(sl_test_write_image("a.npy", 30, 10, DEPTH, ramp));
    wait_for_notice(driver, "a.npy has changed");

    sl_driver_type(driver, "slice", "0");
    g_assert_nonnull(strstr(sl_driver_settle(driver)->error, "changed"));
    sl_driver_open(driver, path);
    g_assert_cmpint(sl_driver_settle(driver)->info.shape.x, ==, 30);
    sl_driver_assert_steps(driver, "gray");
}

SL_DRIVER_TEST(test_slice_vanishes)
{
    g_autofree char *folder = sl_test_scratch_path("folder");
    g_assert_no_errno(g_mkdir(folder, 0700));
    g_autofree char *first = sl_test_write_image("folder/s1.npy", 20, 10, 1, ramp);
    g_free(sl_test_write_image("folder/s2.npy", 20, 10, 1, ramp));
    sl_driver_open(driver, folder);
    g_free(sl_test_write_image("folder/result.npy", 20, 10, 1, ramp)); /* is no part of it */
    g_assert_no_errno(g_unlink(first));
    wait_for_notice(driver, "s1.npy has been moved or deleted");
}

SL_DRIVER_TEST(test_link_target_changes)
{
    g_autofree char *store = sl_test_scratch_path("store"),
                    *link = sl_test_scratch_path("link.npy");
    g_assert_no_errno(g_mkdir(store, 0700));
    g_autofree char *target = sl_test_write_image("store/target.npy", 20, 10, 1, ramp);
    g_assert_no_errno(symlink(target, link));
    sl_driver_open(driver, link);
    g_free(sl_test_write_image("store/target.npy", 30, 10, 1, ramp));
    wait_for_notice(driver, "target.npy has changed");
}

static float one(G_GNUC_UNUSED int64_t x, G_GNUC_UNUSED int64_t y, G_GNUC_UNUSED int64_t z)
{
    return 1;
}

static float four(G_GNUC_UNUSED int64_t x, G_GNUC_UNUSED int64_t y, G_GNUC_UNUSED int64_t z)
{
    return 4;
}

SL_DRIVER_TEST(test_frame_of_the_flats_changes)
{
    g_autofree char *flats = sl_test_scratch_path("flats");
    g_assert_no_errno(g_mkdir(flats, 0700));
    g_free(sl_test_write_image("flats/f1.npy", 20, 10, 1, one));
    g_autofree char *second = sl_test_write_image("flats/f2.npy", 20, 10, 1, one);
    g_autofree char *input = sl_test_write_image("counts.npy", 20, 10, 1, ramp);
    sl_driver_start(driver, input, "");
    sl_driver_add_step(driver, "flat-field");
    sl_driver_type(driver, "step-0 flat", flats);
    g_assert_cmpfloat(sl_driver_probe(driver, 6, 4), ==, 10);

    driver->problems_expected = 1;
    sl_exporter_save_recipe(driver->document->exporter, second);
    g_assert_nonnull(strstr(driver->problem, "flat-field reads this"));
    sl_driver_answer("Close");

    g_free(sl_test_write_image("flats/f2.npy", 20, 10, 1, four));
    wait_for_notice(driver, "f2.npy has changed");
    g_assert_cmpfloat(sl_driver_probe(driver, 6, 4), ==, 4);
}

int sl_suite_changing(int argc, char **argv)
{
    sl_driver_init(&argc, &argv);
    sl_driver_add("/changing/file-is-replaced", test_file_is_replaced, NULL);
    sl_driver_add("/changing/slice-vanishes", test_slice_vanishes, NULL);
    sl_driver_add("/changing/link-target", test_link_target_changes, NULL);
    sl_driver_add("/changing/frame-of-the-flats", test_frame_of_the_flats_changes, NULL);
    return g_test_run();
}
