/* A bad file gives one line that names it and the cause, and never other values. */
#include "tests/io/files.h"

#include <glib/gstdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const SlImageInfo stack = {.shape = {1, 3, 1, 20, 30}};

static char *save_stack(const char *name)
{
    g_autofree float *samples = pattern_new(stack.shape);
    return save_image(name, &stack, (SlEncoding){0}, samples);
}

static void test_no_image(void)
{
    g_autofree char *absent = sl_test_scratch_path("absent.png");
    g_autofree char *empty = save_bytes("empty.tif", "", 0);
    g_autofree char *text = save_bytes("notes/text.npy", "some notes\n", -1);
    g_autofree char *folder = g_path_get_dirname(text);
    g_autofree char *pipe = sl_test_scratch_path("pipe.tif");
    g_assert_no_errno(mkfifo(pipe, 0600));
    assert_refused(absent, "No such file");
    assert_refused(empty, "empty");
    assert_refused(text, "not in a format");
    assert_refused(folder, "no numbered images");
    assert_refused(pipe, "not a regular file");
}

static void test_content_decides(void)
{
    g_autofree char *path = save_stack("honest.tif");
    g_autofree char *renamed = sl_test_scratch_path("misnamed.png");
    g_assert_no_errno(g_rename(path, renamed));
    g_autoptr(SlSource) source = must_open(renamed, NULL);
    g_assert_cmpstr(source->class->format, ==, "tiff");
}

/* A cut may go unnoticed only where it takes nothing of the image. */
static void check_cuts(const char *path)
{
    g_autoptr(SlSource) whole = must_open(path, NULL);
    g_autofree float *expected = read_all(whole);
    g_autoptr(GBytes) bytes = load_bytes(path);
    int64_t size = (int64_t)g_bytes_get_size(bytes);
    int refusals = 0;
    for (int64_t lost = 1; lost <= size; lost += 1 + MIN(lost / 4, size / 40)) {
        g_autofree char *cut = save_bytes("cut", g_bytes_get_data(bytes, NULL), size - lost);
        g_autoptr(GError) error = NULL;
        g_autoptr(SlSource) source = sl_source_open(cut, NULL, &error);
        refusals += !source;
        if (!source) {
            assert_message(error, cut, size - lost > 2048 ? "truncated" : "");
            continue;
        }
        g_test_message("%s opens without its last %d bytes", path, (int)lost);
        assert_shape(source, whole->info.shape);
        assert_samples(source, expected);
    }
    g_assert_cmpint(refusals, >, 20);
}

static void test_truncated_own(const void *name)
{
    g_autofree char *path = save_stack(name);
    check_cuts(path);
}

static void test_truncated_public(void)
{
    static const char *const names[] = {
        "images/lines_circles/text.png",
        "images/microscopy/retina.jpg",
        "images/psf_blur/Bead_Image1_crop.tif",
        "formats/pngsuite/basi2c16.png",
        "formats/tiff/shapes_tiled_multi.tif",
        "formats/tiff/coins_tzcyx.ome.tif",
        "formats/tiff/BigTIFF.tif",
        "formats/mrc/EMD-3197.map",
        "formats/fits/simple.fits",
        "formats/edf/face.edf",
        "formats/dicom/CT_small.dcm",
        "formats/dicom/MR_small_implicit.dcm",
        "tomo/savu_rows68-79_nxtomo.nxs",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *path = sl_test_data_path(names[i]);
        if (path)
            check_cuts(path);
    }
}

static void test_damaged_png(void)
{
    g_autofree char *path = sl_test_scratch_path("whole.png");
    g_autoptr(SlOutput) output = sl_output_new(path, NULL);
    g_assert_true(sl_write_png(output, (const uint32_t[]){0xff010203, 0xff040506}, 2, 1,
                               (SlPixelSize){0}, NULL, NULL));
    g_assert_true(sl_output_commit(output, NULL));
    gsize size = 0;
    g_autofree char *bytes = g_bytes_unref_to_data(load_bytes(path), &size);
    bytes[size - 22] ^= 1; /* in the compressed pixels */
    g_autofree char *damaged = save_bytes("damaged.png", bytes, (int64_t)size);
    assert_refused(damaged, "invalid PNG");
}

static void test_bad_npy_headers(void)
{
    static const char *const cases[][3] = {
        {"'<f4'", "(500000, 500000)", "too large"},
        {"'<f4'", "(99999999999999999999, 2)", "too large"},
        {"'<f4'", "(4000000000000, 4000000000000, 9, 9)", "too many planes"},
        {"'<f4'", "(100, 100)", "truncated"},
        {"'<f4'", "(0, 5)", "no pixels"},
        {"'<f4'", "()", "0 axes"},
        {"'<f4'", "(1, 1, 1, 1, 1, 1)", "6 axes"},
        {"'<f4'", "(-1, 5)", "header is invalid"},
        {"'<c8'", "(1, 1)", "<c8"},
        {"'|O'", "(1, 1)", "|O"},
        {"[('a', '<f4')]", "(1, 1)", "records"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        char bytes[256] = "\x93NUMPY\1\0\xb6";
        g_snprintf(bytes + 10, 182, "{'descr': %s, 'fortran_order': False, 'shape': %s}",
                   cases[i][0], cases[i][1]);
        g_autofree char *path = save_bytes("bad.npy", bytes, sizeof bytes);
        assert_refused(path, cases[i][2]);
    }
}

static void test_bad_options(void)
{
    static const struct {
        SlOpenOptions options;
        const char *subject, *cause;
    } cases[] = {
        {{.axes = "YX"}, "options.npy", "has 3 axes"},
        {{.axes = "ZZX"}, "axes", "each at most once"},
        {{.dataset = "data"}, "options.npy", "holds one image"},
    };
    g_autofree char *path = save_stack("options.npy");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(sl_source_open(path, &cases[i].options, &error));
        assert_message(error, cases[i].subject, cases[i].cause);
    }
}

static void assert_read_fails(SlSource *source, const char *cause)
{
    g_autoptr(GError) error = NULL;
    g_autofree float *samples = g_new(float, count_samples(stack.shape));
    g_assert_false(sl_source_read(source, sl_box_whole(stack.shape, 0), samples, &error));
    assert_message(error, source->name, cause);
}

static void test_changed_while_open(const void *name)
{
    g_autofree char *path = save_stack(name);
    g_autoptr(SlSource) replaced = must_open(path, NULL);
    g_autofree char *other = save_stack("other.npy");
    g_autofree char *moved = sl_test_scratch_path("moved");
    g_assert_no_errno(g_rename(path, moved));
    assert_read_fails(replaced, "is gone");
    g_assert_no_errno(g_rename(other, path));
    assert_read_fails(replaced, "has changed");

    g_autoptr(SlSource) shortened = must_open(moved, NULL);
    g_assert_no_errno(truncate(moved, 3000));
    assert_read_fails(shortened, "has changed");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/bad-files/no-image", test_no_image);
    g_test_add_func("/bad-files/content-decides", test_content_decides);
    g_test_add_data_func("/bad-files/truncated/npy", "whole.npy", test_truncated_own);
    g_test_add_data_func("/bad-files/truncated/tiff", "whole.tif", test_truncated_own);
    g_test_add_data_func("/bad-files/truncated/hdf5", "whole.h5", test_truncated_own);
    g_test_add_func("/bad-files/truncated/public", test_truncated_public);
    g_test_add_func("/bad-files/damaged-png", test_damaged_png);
    g_test_add_func("/bad-files/npy-headers", test_bad_npy_headers);
    g_test_add_func("/bad-files/options", test_bad_options);
    g_test_add_data_func("/bad-files/changed/npy", "open.npy", test_changed_while_open);
    g_test_add_data_func("/bad-files/changed/tiff", "open.tif", test_changed_while_open);
    g_test_add_data_func("/bad-files/changed/hdf5", "open.h5", test_changed_while_open);
    return g_test_run();
}
