/* What is written reads back the same. */
#include "tests/io/files.h"

#include <math.h>

static const char *const names[] = {"out.npy", "out.tif", "out.h5", NULL};

static SlSource *round_trip(const char *name, const SlImageInfo *info, SlEncoding encoding,
                            const void *samples)
{
    g_autofree char *path = save_image(name, info, encoding, samples);
    SlSource *source = must_open(path, NULL);
    assert_shape(source, info->shape);
    return source;
}

/* Among them are stacks 3 pixels wide, which look like colour, and channels that are none. */
static void test_shapes(void)
{
    static const struct {
        SlShape shape;
        bool is_color;
    } cases[] = {
        {.shape = {1, 1, 1, 1, 1}},
        {.shape = {1, 1, 1, 1, 7}},
        {.shape = {1, 1, 1, 7, 1}},
        {.shape = {1, 1, 1, 5, 3}},
        {.shape = {1, 4, 1, 5, 3}},
        {.shape = {1, 3, 1, 5, 7}},
        {.shape = {3, 1, 1, 5, 7}},
        {.shape = {1, 1, 2, 5, 7}},
        {.shape = {1, 1, 3, 5, 7}},
        {.shape = {2, 3, 5, 6, 7}},
        {.shape = {1, 1, 3, 5, 7}, .is_color = true},
        {.shape = {1, 1, 4, 5, 7}, .is_color = true},
        {.shape = {2, 4, 3, 5, 7}, .is_color = true},
    };
    static const SlDtype dtypes[] = {SL_DTYPE_UINT8, SL_DTYPE_UINT16, SL_DTYPE_FLOAT32};
    for (const char *const *name = names; *name; name++)
        for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
            for (size_t type = 0; type < G_N_ELEMENTS(dtypes); type++) {
                const SlImageInfo info = {.shape = cases[i].shape, .is_color = cases[i].is_color};
                g_autofree float *samples = pattern_new(info.shape);
                g_autoptr(SlSource) source =
                    round_trip(*name, &info, (SlEncoding){.dtype = dtypes[type]}, samples);
                assert_samples(source, samples);
                g_assert_cmpint(source->dtype, ==, dtypes[type]);
                g_assert_cmpint(source->info.is_color, ==, info.is_color);
                g_assert_cmpfloat(source->info.pixel_size.x, ==, 0);
                g_assert_cmpuint(source->warnings->len, ==, 0);
            }
}

static void test_special_values(void)
{
    const float samples[] = {NAN, INFINITY, -INFINITY, -0.0F, FLT_TRUE_MIN, FLT_MAX};
    const SlImageInfo info = {.shape = {1, 1, 1, 3, 2}};
    for (const char *const *name = names; *name; name++) {
        g_autoptr(SlSource) source = round_trip(*name, &info, (SlEncoding){0}, samples);
        assert_samples(source, samples);
    }
}

static void test_pixel_size(void)
{
    const SlImageInfo info = {.shape = {1, 2, 1, 5, 7}, .pixel_size = {0.65, 0.0123, 2.5}};
    g_autofree float *samples = pattern_new(info.shape);
    for (const char *const *name = names; *name; name++) {
        g_autoptr(SlSource) source = round_trip(*name, &info, (SlEncoding){0}, samples);
        g_assert_cmpfloat(source->info.pixel_size.x, ==, 0.65);
        g_assert_cmpfloat(source->info.pixel_size.y, ==, 0.0123);
        g_assert_cmpfloat(source->info.pixel_size.z, ==, 2.5);
    }
}

static void test_labels(void)
{
    const uint32_t labels[] = {0, 1, 70000, 16777217};
    const SlImageInfo info = {.shape = {1, 1, 1, 2, 2}, .kind = SL_KIND_LABELS};
    for (const char *const *name = names; *name; name++) {
        g_autoptr(SlSource) source = round_trip(*name, &info, (SlEncoding){0}, labels);
        g_assert_cmpint(source->dtype, ==, SL_DTYPE_UINT32);
        g_assert_cmpint(source->info.kind, ==, SL_KIND_LABELS);
        uint32_t read[4];
        g_assert_true(sl_source_read(source, sl_box_whole(info.shape, 0), read, NULL));
        g_assert_cmpmem(read, sizeof read, labels, sizeof labels);
    }
}

static void test_one_scale_for_the_stack(void)
{
    const float samples[] = {-1, 0, NAN, 0.25F, 1, 7};
    const SlImageInfo info = {.shape = {1, 3, 1, 1, 2}};
    for (const char *const *name = names; *name; name++) {
        g_autoptr(SlSource) source =
            round_trip(*name, &info, (SlEncoding){.dtype = SL_DTYPE_UINT8, 0, 1, NULL}, samples);
        assert_samples(source, (const float[]){0, 0, 0, 64, 255, 255});
    }
}

static void test_value_that_does_not_fit(void)
{
    const float values[] = {-1, 256, NAN};
    const SlImageInfo info = {.shape = {1, 1, 1, 1, 1}};
    g_autofree char *path = sl_test_scratch_path("unfit.tif");
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
        g_autoptr(GError) error = NULL;
        try_save_image(path, &info, (SlEncoding){.dtype = SL_DTYPE_UINT8}, &values[i], &error);
        assert_message(error, path, "does not fit uint8");
        g_assert_false(g_file_test(path, G_FILE_TEST_EXISTS));
    }
}

static void test_missing_slices(void)
{
    const SlImageInfo info = {.shape = {1, 2, 1, 1, 1}};
    g_autofree char *path = sl_test_scratch_path("short.npy");
    g_autoptr(SlOutput) output = sl_output_new(path, NULL);
    g_autoptr(SlWriter) writer =
        sl_writer_new(output, &sl_npy_format, &info, (SlEncoding){0}, NULL);
    g_autoptr(GError) error = NULL;
    g_assert_true(sl_writer_append(writer, (const float[]){1}, 1, NULL));
    g_assert_false(sl_writer_finish(writer, &error));
    assert_message(error, path, "1 slices were given for an image of 2");
}

static void assert_same(SlSource *found, SlSource *expected)
{
    g_autofree float *samples = read_all(expected);
    assert_shape(found, expected->info.shape);
    assert_samples(found, samples);
}

static void test_scan(void)
{
    g_autoptr(SlSource) scan = must_open("sample:scan", NULL);
    g_autofree float *samples = read_all(scan);
    SlImageInfo info = scan->info;
    info.energy_kev = 25.5;
    info.distance_mm = 60;
    g_autoptr(SlSource) copy = round_trip("scan.h5", &info, (SlEncoding){0}, samples);
    g_assert_cmpint(copy->info.kind, ==, SL_KIND_PROJECTIONS);
    assert_same(copy, scan);
    assert_same(copy->info.flats, info.flats);
    assert_same(copy->info.darks, info.darks);
    g_assert_cmpmem(copy->info.angles, info.shape.z * sizeof(double), info.angles,
                    info.shape.z * sizeof(double));
    g_assert_cmpfloat(copy->info.energy_kev, ==, 25.5);
    g_assert_cmpfloat(copy->info.distance_mm, ==, 60);
}

static void test_sinogram(void)
{
    const double angles[] = {0, 1, 3.5};
    for (int64_t slices = 1; slices <= 2; slices++) {
        const SlImageInfo info = {
            .shape = {1, slices, 1, 3, 5}, .kind = SL_KIND_SINOGRAM, .angles = angles};
        g_autofree float *samples = pattern_new(info.shape);
        g_autoptr(SlSource) copy = round_trip("sinogram.h5", &info, (SlEncoding){0}, samples);
        g_assert_cmpint(copy->info.kind, ==, SL_KIND_SINOGRAM);
        g_assert_cmpmem(copy->info.angles, sizeof angles, angles, sizeof angles);
        assert_samples(copy, samples);
    }
}

static SlSource *png_round_trip(const uint32_t pixels[2])
{
    g_autofree char *path = sl_test_scratch_path("picture.png");
    g_autoptr(SlOutput) output = sl_output_new(path, NULL);
    g_assert_true(sl_write_png(output, pixels, 2, 1, (SlPixelSize){0}, NULL, NULL) &&
                  sl_output_commit(output, NULL));
    return must_open(path, NULL);
}

static void test_png(void)
{
    g_autoptr(SlSource) color = png_round_trip((const uint32_t[]){0xff010203, 0xfffffefd});
    assert_shape(color, (SlShape){1, 1, 3, 1, 2});
    assert_samples(color, (const float[]){1, 255, 2, 254, 3, 253});
    g_autoptr(SlSource) gray = png_round_trip((const uint32_t[]){0xff070707, 0xffffffff});
    assert_shape(gray, (SlShape){1, 1, 1, 1, 2});
    assert_samples(gray, (const float[]){7, 255});
}

static void test_file_types(void)
{
    const SlFormat *type = &sl_png_format;
    g_autoptr(GError) error = NULL;
    g_assert_true(sl_format_for_output("a.b/OUT.TIFF", &type, NULL));
    g_assert_true(type == &sl_tiff_format);
    g_assert_false(sl_format_for_output("out.bmp", &type, &error));
    g_assert_error(error, SL_ERROR, SL_ERROR_USAGE);
    assert_message(error, "out.bmp", ".png");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/writers/shapes", test_shapes);
    g_test_add_func("/writers/special-values", test_special_values);
    g_test_add_func("/writers/pixel-size", test_pixel_size);
    g_test_add_func("/writers/labels", test_labels);
    g_test_add_func("/writers/one-scale-for-the-stack", test_one_scale_for_the_stack);
    g_test_add_func("/writers/value-that-does-not-fit", test_value_that_does_not_fit);
    g_test_add_func("/writers/missing-slices", test_missing_slices);
    g_test_add_func("/writers/sinogram", test_sinogram);
    g_test_add_func("/writers/png", test_png);
    g_test_add_func("/writers/file-types", test_file_types);
    g_test_add_func("/writers/scan", test_scan);
    return g_test_run();
}
