/* Every public file against the shape, type and statistics that other readers gave it. */
#include "core/io/formats/formats.h"
#include "core/io/text/text.h"
#include "tests/io/files.h"

#include <math.h>
#include <string.h>

enum {
    COLUMN_PATH = 0,
    COLUMN_SHAPE = 4,
    COLUMN_DTYPE,
    COLUMN_MIN,
    COLUMN_MAX,
    COLUMN_MEAN,
    COLUMN_NOTE,
    COLUMN_COUNT,
};

typedef struct {
    double min, max, sum;
    int64_t count;
} Statistics;

static void add_value(Statistics *statistics, double value)
{
    statistics->min = statistics->count ? MIN(statistics->min, value) : value;
    statistics->max = statistics->count ? MAX(statistics->max, value) : value;
    statistics->sum += value;
    statistics->count++;
}

static void add_source(Statistics *statistics, SlSource *source)
{
    if (!source)
        return;
    g_autofree float *samples = read_all(source);
    for (int64_t i = 0; i < count_samples(source->info.shape); i++)
        add_value(statistics, samples[i]);
    assert_samples(source, samples);
}

/* The manifest counts an NXtomo file's flats and darks among its frames. */
static int64_t add_keyed_frames(Statistics *statistics, const SlImageInfo *info)
{
    add_source(statistics, info->flats);
    add_source(statistics, info->darks);
    return (info->flats ? info->flats->info.shape.z : 0) +
           (info->darks ? info->darks->info.shape.z : 0);
}

/* The manifest gives stored values: this turns one into what is read. */
static double as_read(GStrv row, double stored)
{
    if (strstr(row[COLUMN_NOTE], "stats not inverted"))
        return (strstr(row[COLUMN_NOTE], "12 bit") ? 4095 : 1) - stored;
    return g_str_has_suffix(row[COLUMN_PATH], "CT_small.dcm") ? stored - 1024 : stored;
}

static void assert_statistics(GStrv row, Statistics found)
{
    double first = as_read(row, g_ascii_strtod(row[COLUMN_MIN], NULL));
    double last = as_read(row, g_ascii_strtod(row[COLUMN_MAX], NULL));
    double mean = as_read(row, g_ascii_strtod(row[COLUMN_MEAN], NULL));
    double rounding = 1e-7 * MAX(fabs(first), fabs(last)) + 1e-9; /* of float32 */
    g_assert_cmpfloat_with_epsilon(found.min, MIN(first, last), rounding);
    g_assert_cmpfloat_with_epsilon(found.max, MAX(first, last), rounding);
    g_assert_cmpfloat_with_epsilon(found.sum / (double)found.count, mean, rounding);
}

static void assert_lengths(GStrv row, SlShape shape)
{
    GString *text = g_string_new(NULL);
    bool is_planar = strstr(row[COLUMN_NOTE], "SYX") || strstr(row[COLUMN_NOTE], "CYX");
    const int64_t outer[] = {shape.t, shape.z, is_planar ? shape.c : 1};
    for (size_t i = 0; i < G_N_ELEMENTS(outer); i++)
        if (outer[i] > 1)
            g_string_append_printf(text, "%dx", (int)outer[i]);
    g_string_append_printf(text, "%dx%d", (int)shape.y, (int)shape.x);
    if (!is_planar && shape.c > 1)
        g_string_append_printf(text, "x%d", (int)shape.c);
    g_autofree char *lengths = g_string_free(text, FALSE);
    g_assert_cmpstr(lengths, ==, row[COLUMN_SHAPE]);
}

static void assert_dtype(GStrv row, SlDtype dtype)
{
    const char *name = row[COLUMN_DTYPE];
    if (*name == '>') {
        g_assert_cmpmem(sl_dtype_name(dtype), 1, name + 1, 1);
        g_assert_cmpuint(sl_dtype_size(dtype), ==, name[2] - '0');
    } else {
        g_assert_cmpstr(sl_dtype_name(dtype), ==, name);
    }
}

static void check_image(GStrv row, const char *path)
{
    const char *note = row[COLUMN_NOTE];
    const char *dataset = strstr(note, "[h5py: ");
    g_autofree char *name = dataset ? g_strndup(dataset + 7, strcspn(dataset + 7, "]")) : NULL;
    g_autoptr(SlSource) source = must_open(path, &(SlOpenOptions){.dataset = name});
    if (source->alpha == SL_ALPHA_REMOVED) { /* the manifest counts it as a channel */
        sl_source_unref(source);
        source = sl_format_open(path, NULL);
    }
    SlShape shape = source->info.shape;
    Statistics found = {0};
    add_source(&found, source);
    if (g_str_has_suffix(path, ".nxs"))
        shape.z += add_keyed_frames(&found, &source->info);

    /* The manifest has indices where we have their colours, and in one file an alpha channel made
     * from a transparent colour. tests/cli/formats/test_picture_files.py checks the values of
     * these. */
    bool has_colors = strstr(note, "palette indices") && !strstr(note, "ImageJ");
    bool has_color_key = g_str_has_suffix(path, "tbbn2c16.png");
    if (has_colors || has_color_key)
        shape.c = has_colors ? 1 : shape.c + 1;
    if (strchr(row[COLUMN_SHAPE], 'x'))
        assert_lengths(row, shape);
    else
        g_assert_cmpint(count_samples(shape), ==, g_ascii_strtoll(row[COLUMN_SHAPE], NULL, 10));
    assert_dtype(row, source->dtype);
    if (!has_colors && !has_color_key)
        assert_statistics(row, found);
}

static void check_list(GStrv row, const char *path)
{
    g_autofree char *text = sl_text_read(path, NULL);
    g_autoptr(GArray) numbers = sl_number_list_parse(text, path, NULL);
    g_assert_cmpint(numbers->len, ==, g_ascii_strtoll(row[COLUMN_SHAPE], NULL, 10));
    Statistics found = {0};
    for (guint i = 0; i < numbers->len; i++)
        add_value(&found, g_array_index(numbers, double, i));
    assert_statistics(row, found);
}

static void test_manifest(void)
{
    g_autofree char *manifest = sl_test_data_path("MANIFEST.tsv");
    if (!manifest)
        return;
    g_autofree char *text = sl_text_read(manifest, NULL);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", -1);
    g_assert_cmpuint(g_strv_length(lines), >, 1);
    for (GStrv line = lines + 1; *line; line++) {
        g_auto(GStrv) row = g_strsplit(*line, "\t", -1);
        g_assert_cmpuint(g_strv_length(row), ==, COLUMN_COUNT);
        g_autofree char *path = sl_test_data_path(row[COLUMN_PATH]);
        g_assert_nonnull(path);
        g_test_message("%s", row[COLUMN_PATH]);
        (g_str_has_suffix(path, ".txt") ? check_list : check_image)(row, path);
    }
}

static SlSource *open_public(const char *name)
{
    g_autofree char *path = sl_test_data_path(name);
    return path ? must_open(path, NULL) : NULL;
}

/* Statistics cannot tell a transposed or scrambled picture from the right one. */
static void test_same_picture(void)
{
    static const char *const pairs[][2] = {
        {"tiff/shapes_uncompressed.tif", "tiff/shapes_deflate.tif"},
        {"tiff/shapes_uncompressed.tif", "tiff/shapes_lzw.tif"},
        {"tiff/shapes_uncompressed.tif", "tiff/shapes_zstd.tif"},
        {"tiff/seq-1c-8b-packbits-20f3db0c.tiff", "tiff/seq-1c-8b-tiled-bigtiff-20f3db0c.tiff"},
        {"npy/coins_bigendian_u2.npy", "npy/coins_fortran_f4.npy"},
        {"npy/coins_bigendian_u2.npy", "npy/coins_fortran_bigendian_f8.npy"},
        {"npy/c-order.npy", "npy/f-order.npy"},
        {"pngsuite/basn2c16.png", "pngsuite/basi2c16.png"},
        {"pngsuite/basn3p04.png", "pngsuite/basi3p04.png"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        g_autofree char *first_name = g_strconcat("formats/", pairs[i][0], NULL);
        g_autofree char *second_name = g_strconcat("formats/", pairs[i][1], NULL);
        g_autoptr(SlSource) first = open_public(first_name);
        g_autoptr(SlSource) second = open_public(second_name);
        if (!first || !second)
            return;
        g_autofree float *samples = read_all(first);
        assert_shape(second, first->info.shape);
        assert_samples(second, samples);
    }
}

static void test_pixel_sizes(void)
{
    static const struct {
        const char *name;
        SlPixelSize size;
    } files[] = {
        {"formats/tiff/coins_tzcyx.ome.tif", {0.5, 0.5, 2}},
        {"images/psf_blur/Bead_Image1_crop.tif", {0.0224919, 0.0224919, 0.125}},
        {"formats/mrc/EMD-3197.map", {11.4e-4, 11.4e-4, 11.4e-4}},
        {"formats/dicom/CT_small.dcm", {661.468, 661.468, 5000}},
        {"formats/tiff/shapes_lzw.tif", {0, 0, 0}}, /* a print density */
        {"formats/pngsuite/cdun2c08.png", {0, 0, 0}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autoptr(SlSource) source = open_public(files[i].name);
        if (!source)
            return;
        SlPixelSize size = files[i].size;
        double tolerance = 1e-5 * size.x + 1e-12;
        g_assert_cmpfloat_with_epsilon(source->info.pixel_size.x, size.x, tolerance);
        g_assert_cmpfloat_with_epsilon(source->info.pixel_size.y, size.y, tolerance);
        g_assert_cmpfloat_with_epsilon(source->info.pixel_size.z, size.z, tolerance);
    }
}

static void assert_scan(const SlSource *scan, SlShape shape, int64_t references, double first_angle,
                        double last_angle)
{
    assert_shape(scan, shape);
    g_assert_cmpint(scan->info.kind, ==, SL_KIND_PROJECTIONS);
    g_assert_nonnull(scan->info.angles);
    g_assert_cmpfloat_with_epsilon(scan->info.angles[0], first_angle, 1e-3);
    g_assert_cmpfloat_with_epsilon(scan->info.angles[shape.z - 1], last_angle, 1e-3);
    shape.z = references;
    assert_shape(scan->info.flats, shape);
    assert_shape(scan->info.darks, shape);
}

static void test_tooth(void)
{
    g_autoptr(SlSource) tooth = open_public("tomo/tooth.h5");
    if (!tooth)
        return;
    assert_scan(tooth, (SlShape){1, 181, 1, 2, 640}, 10, 0, 179.006);
    g_assert_cmpuint(tooth->warnings->len, ==, 0);
}

/* The NXtomo file holds rows 68 to 79 of the same scan, with the flat and dark rounded. */
static void test_savu(void)
{
    g_autoptr(SlSource) tiffs = open_public("tomo/savu_tiff_series");
    g_autoptr(SlSource) nxtomo = open_public("tomo/savu_rows68-79_nxtomo.nxs");
    if (!tiffs || !nxtomo)
        return;
    assert_scan(tiffs, (SlShape){1, 91, 1, 135, 160}, 1, -88.2, 91.8);
    assert_scan(nxtomo, (SlShape){1, 91, 1, 12, 160}, 1, -88.2, 91.8);
    g_autofree float *rows = read_box(tiffs, (SlBox){0, {0, 91}, {68, 12}});
    assert_samples(nxtomo, rows);
    SlSource *const references[][2] = {{tiffs->info.flats, nxtomo->info.flats},
                                       {tiffs->info.darks, nxtomo->info.darks}};
    for (size_t i = 0; i < G_N_ELEMENTS(references); i++) {
        g_autofree float *exact = read_box(references[i][0], (SlBox){0, {0, 1}, {68, 12}});
        g_autofree float *rounded = read_all(references[i][1]);
        for (int pixel = 0; pixel < 12 * 160; pixel++)
            g_assert_cmpfloat(fabsf(exact[pixel] - rounded[pixel]), <=, 0.5);
    }
}

static void test_beamline_nexus(void)
{
    g_autoptr(SlSource) scan = open_public("tomo/diad_nexus/k11-18014.nxs");
    g_autofree char *motor = sl_test_data_path("tomo/diad_nexus/k11-18014/k11-18014-pcompPanda.h5");
    if (!scan || !motor)
        return;
    g_autoptr(SlSource) angles =
        must_open(motor, &(SlOpenOptions){.dataset = "entry/gts_theta.value/gts_theta.value"});
    g_autofree float *degrees = read_all(angles);
    assert_scan(scan, (SlShape){1, 3001, 1, 22, 26}, 100, degrees[100], degrees[3100]);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/public-data/manifest", test_manifest);
    g_test_add_func("/public-data/same-picture", test_same_picture);
    g_test_add_func("/public-data/pixel-sizes", test_pixel_sizes);
    g_test_add_func("/public-data/tooth", test_tooth);
    g_test_add_func("/public-data/savu", test_savu);
    g_test_add_func("/public-data/beamline-nexus", test_beamline_nexus);
    return g_test_run();
}
