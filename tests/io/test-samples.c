/* The generated samples hold what their descriptions say. */
#include "core/io/samples/samples.h"
#include "tests/io/files.h"

#include <math.h>

#define SIDE 512

/* The sum of density times pi a b over the ten ellipses of the modified Shepp-Logan phantom. */
#define PHANTOM_MASS 0.495265
/* The skull's 1.99428, less 0.4 of the brain's area 1.81879, and twice the features' -0.04398. */
#define SCAN_MASS 1.1788

static double mean_around(const float *plane, int x, int y, int reach)
{
    double sum = 0;
    for (int row = y - reach; row <= y + reach; row++)
        for (int column = x - reach; column <= x + reach; column++)
            sum += plane[row * SIDE + column];
    return sum / pow(2 * reach + 1, 2);
}

static float *picture_new(const char *name, int channels)
{
    g_autoptr(SlSource) source = must_open(name, NULL);
    assert_shape(source, (SlShape){1, 1, channels, SIDE, SIDE});
    g_assert_cmpint(source->info.is_color, ==, channels == 3);
    return read_all(source);
}

static void test_each_is_repeatable(void)
{
    g_assert_cmpint(sl_sample_count(), >=, 5);
    for (int i = 0; i < sl_sample_count(); i++) {
        g_autoptr(SlSource) first = sl_sample_open(sl_sample_get(i)->name, NULL);
        g_autoptr(SlSource) second = must_open(first->name, NULL);
        g_autofree float *samples = read_all(first);
        assert_samples(second, samples);
    }
}

static void test_unknown_name(void)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(sl_source_open("sample:fantom", NULL, &error));
    assert_message(error, "sample:fantom", "phantom");
}

static void test_phantom(void)
{
    g_autofree float *pixels = picture_new("sample:phantom", 1);
    g_assert_cmpfloat(pixels[0], ==, 0);
    g_assert_cmpfloat_with_epsilon(mean_around(pixels, 256, 26, 2), 1, 1e-6);    /* skull */
    g_assert_cmpfloat_with_epsilon(mean_around(pixels, 256, 166, 9), 0.3, 1e-6); /* upper ellipse */
    g_assert_cmpfloat_with_epsilon(mean_around(pixels, 256, 346, 9), 0.2, 1e-6); /* brain */
    g_assert_cmpfloat(mean_around(pixels, 176, 180, 2), ==, 0); /* the larger ventricle is left */
    double sum = 0;
    for (int i = 0; i < SIDE * SIDE; i++)
        sum += pixels[i];
    g_assert_cmpfloat_with_epsilon(sum * 4 / (SIDE * SIDE), PHANTOM_MASS, 1e-4);
}

static double *mean_row_new(SlSource *frames, int64_t row)
{
    SlShape shape = frames->info.shape;
    g_autofree float *rows = read_box(frames, (SlBox){0, {0, shape.z}, {row, 1}});
    double *mean = g_new0(double, shape.x);
    for (int64_t i = 0; i < shape.z * shape.x; i++)
        mean[i % shape.x] += rows[i] / (double)shape.z;
    return mean;
}

/* Every projection holds the whole mass, and the centroids of opposite ones straddle the axis. */
static void test_scan(void)
{
    enum {
        VIEWS = 360,
        BINS = 384,
        MIDDLE_ROW = 4
    };
    g_autoptr(SlSource) scan = must_open("sample:scan", NULL);
    assert_shape(scan, (SlShape){1, VIEWS, 1, 8, BINS});
    g_assert_cmpint(scan->info.kind, ==, SL_KIND_PROJECTIONS);
    g_autofree double *flat = mean_row_new(scan->info.flats, MIDDLE_ROW);
    g_autofree double *dark = mean_row_new(scan->info.darks, MIDDLE_ROW);
    g_autofree float *counts = read_box(scan, (SlBox){0, {0, VIEWS}, {MIDDLE_ROW, 1}});
    double centroids[VIEWS];
    for (int view = 0; view < VIEWS; view++) {
        double mass = 0;
        double moment = 0;
        for (int bin = 0; bin < BINS; bin++) {
            double integral =
                -log((counts[view * BINS + bin] - dark[bin]) / (flat[bin] - dark[bin]));
            mass += integral;
            moment += integral * bin;
        }
        centroids[view] = moment / mass;
        g_assert_cmpfloat(scan->info.angles[view], ==, view * 0.5);
        g_assert_cmpfloat_with_epsilon(mass / (0.01 * 184 * 184), SCAN_MASS, 0.005);
    }
    g_assert_cmpfloat_with_epsilon((centroids[0] + centroids[VIEWS - 1]) / 2, 196.25, 0.25);
}

static void test_shapes(void)
{
    g_autofree float *pixels = picture_new("sample:shapes", 1);
    g_assert_cmpfloat_with_epsilon(mean_around(pixels, 460, 110, 10), 225, 1);
    g_assert_cmpfloat_with_epsilon(mean_around(pixels, 20, 300, 10), 53.8, 1);
    double along_line = 0;
    for (int y = 0; y < SIDE; y++) {
        double x = (110 - y * sin(12 * G_PI / 180)) / cos(12 * G_PI / 180);
        along_line += pixels[(int64_t)y * SIDE + lround(x)];
    }
    g_assert_cmpfloat_with_epsilon(along_line / SIDE, 235, 1);
}

/* Noise of deviation 11 leaves 97% of a colour's pixels within 33 of it. */
static void test_mixture(void)
{
    static const float colors[][3] = {
        {38, 66, 96}, {48, 152, 146}, {238, 228, 204}, {236, 178, 84}, {204, 84, 66}};
    g_autofree float *pixels = picture_new("sample:mixture", 3);
    double total = 0;
    for (size_t color = 0; color < G_N_ELEMENTS(colors); color++) {
        double share = 0;
        for (int i = 0; i < SIDE * SIDE; i++) {
            double squared = 0;
            for (int c = 0; c < 3; c++)
                squared += pow(pixels[c * SIDE * SIDE + i] - colors[color][c], 2);
            share += (squared < 33 * 33) / (double)(SIDE * SIDE);
        }
        g_assert_cmpfloat(share, >, 0.05);
        total += share;
    }
    g_assert_cmpfloat(total, >, 0.93);
}

/* Bright at the middle, first dark at r = sqrt(1024) and bright again at sqrt(2048). */
static void test_zone_plate(void)
{
    g_autofree float *pixels = picture_new("sample:zone-plate", 1);
    g_assert_cmpfloat(pixels[255 * SIDE + 255], >, 254);
    g_assert_cmpfloat(pixels[255 * SIDE + 287], <, 1);
    g_assert_cmpfloat(pixels[255 * SIDE + 301], >, 254);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/samples/each-is-repeatable", test_each_is_repeatable);
    g_test_add_func("/samples/unknown-name", test_unknown_name);
    g_test_add_func("/samples/phantom", test_phantom);
    g_test_add_func("/samples/scan", test_scan);
    g_test_add_func("/samples/shapes", test_shapes);
    g_test_add_func("/samples/mixture", test_mixture);
    g_test_add_func("/samples/zone-plate", test_zone_plate);
    return g_test_run();
}
