/* Folders of numbered images, and the flats, darks and angles that lie with them. */
#include "tests/io/files.h"

#include <glib/gstdio.h>
#include <string.h>

/* Each entry is "NAME=VALUE" for an image of 1 x 2 pixels, or "NAME:TEXT" for another file. */
static char *save_folder(const char *const *entries)
{
    static int count;
    g_autofree char *folder = g_strdup_printf("folder%d", count++);
    for (; *entries; entries++) {
        int length = (int)strcspn(*entries, "=:");
        const char *content = *entries + length + 1;
        g_autofree char *name = g_strdup_printf("%s/%.*s", folder, length, *entries);
        float value = (float)g_ascii_strtod(content, NULL);
        const SlImageInfo info = {.shape = {1, 1, 1, 1, 2}};
        g_free(content[-1] == ':'
                   ? save_bytes(name, content, -1)
                   : save_image(name, &info, (SlEncoding){0}, (const float[]){value, value}));
    }
    return sl_test_scratch_path(folder);
}

static SlSource *open_folder(const char *const *entries)
{
    g_autofree char *path = save_folder(entries);
    return must_open(path, NULL);
}

#define ENTRIES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The slices hold first, first + 1 and so on. */
static void assert_slices(SlSource *source, int first, int64_t count)
{
    g_assert_nonnull(source);
    assert_shape(source, (SlShape){1, count, 1, 1, 2});
    g_autofree float *samples = read_all(source);
    for (int64_t z = 0; z < count; z++)
        g_assert_cmpfloat(samples[2 * z], ==, first + z);
}

static void test_numeric_order(void)
{
    g_autoptr(SlSource) source = open_folder(ENTRIES(
        "\u00c9t\u00e9 2 s10.tif=3", "\u00e9t\u00e9 2 s9.TIF=2", "e\u0301te\u0301 2 s008.tiff=1",
        "\u00e9t\u00e9 2 s 11.tif=4", "._\u00e9t\u00e9 2 s9.tif:fork", ".DS_Store:x", "Thumbs.db:x",
        "log 1.txt:x", "old 1/s1.tif=9"));
    assert_slices(source, 1, 4);
    g_assert_cmpint(source->info.kind, ==, SL_KIND_INTENSITY);
    g_assert_cmpuint(source->warnings->len, ==, 0);
}

static void test_warnings(void)
{
    g_autoptr(SlSource) gap = open_folder(ENTRIES("1.tif=1", "2.tif=2", "4.tif=3"));
    assert_slices(gap, 1, 3);
    g_assert_true(has_warning(gap, "4.tif: the numbering skips"));
    g_autoptr(SlSource) stray = open_folder(ENTRIES("a.tif=0", "a1.tif=1", "a2.tif=2"));
    assert_slices(stray, 1, 2);
    g_assert_true(has_warning(stray, "such as a.tif, are left out: 1"));
    g_autoptr(SlSource) grid = open_folder(ENTRIES("a1b1.tif=1", "a1b2.tif=2", "a2b1.tif=3"));
    g_assert_true(has_warning(grid, "more than one number varies"));
}

static void check_refused(const char *const *entries, const char *cause)
{
    g_autofree char *path = save_folder(entries);
    assert_refused(path, cause);
}

static void test_refusals(void)
{
    check_refused(ENTRIES("a1.tif=1", "a01.tif=2"), "the same number");
    check_refused(ENTRIES("a1.tif=1", "b1.tif=2"), "equally long");
    check_refused(ENTRIES("a1.tif=1", "a2.tif:", "a3.tif=3"), "a2.tif: the file is empty");
    check_refused(ENTRIES("first/a1.tif=1", "first/a2.tif=1", "second/a1.tif=2"), "no numbered");
}

static void test_changed_files(void)
{
    g_autofree char *path = save_folder(ENTRIES("1.npy=1", "2.npy=2"));
    g_autofree char *second = g_build_filename(path, "2.npy", NULL);
    g_autoptr(SlSource) source = must_open(path, NULL);
    const SlImageInfo wider = {.shape = {1, 1, 1, 1, 3}};
    float samples[4] = {0};
    g_assert_true(try_save_image(second, &wider, (SlEncoding){0}, samples, NULL));
    g_autoptr(GError) error = NULL;
    g_assert_false(sl_source_read(source, (SlBox){0, {0, 2}, {0, 1}}, samples, &error));
    assert_message(error, second, "has changed");
    assert_refused(path, "2.npy: is 1 x 3");

    g_assert_no_errno(g_unlink(second));
    g_clear_error(&error);
    g_assert_false(sl_source_read(source, (SlBox){0, {0, 2}, {0, 1}}, samples, &error));
    assert_message(error, second, "is gone");
}

static void test_flats_and_darks(void)
{
    g_autoptr(SlSource) source =
        open_folder(ENTRIES("tomo_1.tif=1", "tomo_2.tif=2", "Flat_after_1.tif=11",
                            "Flat_after_2.tif=12", "flat_before_1.tif=10", "dark.tif=20"));
    assert_slices(source, 1, 2);
    assert_slices(source->info.flats, 10, 3);
    assert_slices(source->info.darks, 20, 1);
    g_assert_cmpint(source->info.kind, ==, SL_KIND_PROJECTIONS);
    g_assert_cmpuint(source->warnings->len, ==, 0);
}

static void test_subfolders(void)
{
    g_autoptr(SlSource) source =
        open_folder(ENTRIES("radios/1.tif=1", "radios/2.tif=2", "flats/1.tif=10", "flats/2.tif=11",
                            "flats/3.tif=12", "darks/1.tif=20"));
    assert_slices(source, 1, 2);
    assert_slices(source->info.flats, 10, 3);
    assert_slices(source->info.darks, 20, 1);
    g_assert_true(has_warning(source, "/radios"));
}

static void test_name_alone_makes_no_flats(void)
{
    g_autoptr(SlSource) source =
        open_folder(ENTRIES("white_matter1.tif=1", "white_matter2.tif=2", "white_matter3.tif=3",
                            "white_matter4.tif=4", "white_matter5.tif=5", "overview1.tif=0"));
    assert_slices(source, 1, 5);
    g_assert_null(source->info.flats);
}

static void test_angles(void)
{
    g_autoptr(SlSource) source =
        open_folder(ENTRIES("1.tif=1", "2.tif=2", "angles.txt:0\n1\n2", "theta.csv:-5\n90.5"));
    g_assert_cmpint(source->info.kind, ==, SL_KIND_PROJECTIONS);
    g_assert_cmpfloat(source->info.angles[1], ==, 90.5);
    g_assert_true(has_warning(source, "taken from theta.csv"));

    g_autoptr(SlSource) unfit = open_folder(ENTRIES("1.tif=1", "2.tif=2", "angles.txt:0\n1\n2"));
    g_assert_null(unfit->info.angles);
    g_assert_true(has_warning(unfit, "3 angles for 2 images"));
    g_autoptr(SlSource) two =
        open_folder(ENTRIES("1.tif=1", "2.tif=2", "angles.txt:0\n1", "tilts.txt:5\n6"));
    g_assert_null(two->info.angles);
    g_assert_true(has_warning(two, "neither is used"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/folders/numeric-order", test_numeric_order);
    g_test_add_func("/folders/warnings", test_warnings);
    g_test_add_func("/folders/refusals", test_refusals);
    g_test_add_func("/folders/changed-files", test_changed_files);
    g_test_add_func("/folders/flats-and-darks", test_flats_and_darks);
    g_test_add_func("/folders/subfolders", test_subfolders);
    g_test_add_func("/folders/name-alone-makes-no-flats", test_name_alone_makes_no_flats);
    g_test_add_func("/folders/angles", test_angles);
    return g_test_run();
}
