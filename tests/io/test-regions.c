/* One detector row of a scan costs about one row of each projection, in bytes read. */
#include "core/io/formats/hdf5/hdf5-filters.h"
#include "core/io/formats/hdf5/hdf5-library.h"
#include "tests/io/files.h"

#include <string.h>
#include <tiffio.h>

enum {
    VIEWS = 12,
    ROWS = 256,
    BINS = 1000
};

static const SlImageInfo scan = {.shape = {1, VIEWS, 1, ROWS, BINS}};

/* By this process, as Linux counts them; negative where it does not. */
static int64_t bytes_read(void)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents("/proc/self/io", &text, NULL, NULL))
        return -1;
    return g_ascii_strtoll(text + strlen("rchar:"), NULL, 10);
}

/* Opening counts too. A row is 1/256 of the scan, and 1/16 leaves room for headers and strips. */
static void check_one_row(const char *path, const float *whole)
{
    int64_t before = bytes_read();
    g_autoptr(SlSource) source = must_open(path, NULL);
    g_free(read_box(source, (SlBox){0, {0, VIEWS}, {100, 1}}));
    int64_t spent = bytes_read() - before;
    assert_samples(source, whole);
    if (before < 0) {
        g_test_skip("this system does not count bytes read");
        return;
    }
    g_test_message("%lld bytes for %d", (long long)spent, VIEWS * BINS * 4);
    g_assert_cmpint(spent, <, count_samples(scan.shape) * 4 / 16);
}

/* Noise, so that compressed files are no smaller than their samples. */
static float *noise_new(void)
{
    g_autoptr(GRand) generator = g_rand_new_with_seed(1);
    float *samples = g_new(float, count_samples(scan.shape));
    for (int64_t i = 0; i < count_samples(scan.shape); i++)
        samples[i] = (float)g_rand_double(generator);
    return samples;
}

static void test_own_file(const void *name)
{
    g_autofree float *samples = noise_new();
    g_autofree char *path = save_image(name, &scan, (SlEncoding){0}, samples);
    check_one_row(path, samples);
}

static void save_projection(const char *path, float *plane, int compression, int strip_rows)
{
    TIFF *tiff = TIFFOpen(path, "w");
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, BINS);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, ROWS);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 32);
    TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_IEEEFP);
    TIFFSetField(tiff, TIFFTAG_COMPRESSION, compression);
    TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, strip_rows);
    for (int64_t y = 0; y < ROWS; y++)
        g_assert_cmpint(TIFFWriteScanline(tiff, plane + y * BINS, y, 0), ==, 1);
    TIFFClose(tiff);
}

static void test_tiff_folder(const void *compression)
{
    g_autofree float *samples = noise_new();
    g_autofree char *folder = sl_test_scratch_path("projections");
    g_assert_no_errno(g_mkdir_with_parents(folder, 0700));
    for (int64_t view = 0; view < VIEWS; view++) {
        g_autofree char *path = g_strdup_printf("%s/%d.tif", folder, (int)view);
        save_projection(path, samples + view * ROWS * BINS, GPOINTER_TO_INT(compression),
                        GPOINTER_TO_INT(compression) == COMPRESSION_NONE ? ROWS : 4);
    }
    check_one_row(folder, samples);
}

/* With whole frames as chunks, or with compressed chunks of a few rows. */
static void test_chunked_hdf5(const void *is_compressed)
{
    g_autofree float *samples = noise_new();
    g_autofree char *path = sl_test_scratch_path(is_compressed ? "packed.h5" : "chunked.h5");
    {
        SL_HDF5_LOCK_SCOPE();
        g_auto(SlHid) file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
        g_auto(SlHid) space = H5Screate_simple(3, (const hsize_t[]){VIEWS, ROWS, BINS}, NULL);
        g_auto(SlHid) creation = H5Pcreate(H5P_DATASET_CREATE);
        H5Pset_chunk(creation, 3, (const hsize_t[]){1, is_compressed ? 4 : ROWS, BINS});
        if (is_compressed)
            H5Pset_deflate(creation, 1);
        g_auto(SlHid) data =
            H5Dcreate2(file, "data", H5T_NATIVE_FLOAT, space, H5P_DEFAULT, creation, H5P_DEFAULT);
        g_assert_cmpint(H5Dwrite(data, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, samples),
                        >=, 0);
    }
    check_one_row(path, samples);

    g_autoptr(GPtrArray) datasets = sl_list_datasets(path);
    g_assert_cmpuint(datasets->len, ==, 1);
    const SlDatasetInfo *listed = datasets->pdata[0];
    g_assert_cmpstr(listed->path, ==, "/data");
    g_assert_cmpstr(listed->lengths, ==, "12 x 256 x 1000");
    g_assert_cmpint(listed->dtype, ==, SL_DTYPE_FLOAT32);
}

/* As bitshuffle stores it without compression, in blocks of 512 samples. */
static void shuffle_bits(const uint16_t *samples, int64_t count, uint8_t *stored)
{
    memset(stored, 0, count * sizeof *samples);
    for (int64_t i = 0; i < count; i++)
        for (int64_t bit = 0; bit < 16; bit++)
            stored[i / 512 * 1024 + bit * 64 + i % 512 / 8] |= (samples[i] >> bit & 1) << i % 8;
}

/* Frames compressed one by one. Each chunk is a whole frame, of which only a part is decoded. */
static void test_rows_of_compressed_frames(void)
{
    /* Too much for the library's cache. */
    enum {
        SIDE = 1024,
        FRAMES = 80
    };
    const int64_t count = (int64_t)SIDE * SIDE;
    g_autofree uint16_t *frame = g_new(uint16_t, count);
    g_autofree uint8_t *stored = g_new(uint8_t, 2 * count);
    for (int64_t i = 0; i < count; i++)
        frame[i] = (uint16_t)(i % 65521);
    shuffle_bits(frame, count, stored);
    g_autofree char *path = sl_test_scratch_path("frames.h5");
    {
        SL_HDF5_LOCK_SCOPE();
        H5Zunregister(SL_HDF5_BITSHUFFLE); /* the library creates nothing with a mere decoder */
        g_auto(SlHid) file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
        g_auto(SlHid) space = H5Screate_simple(3, (const hsize_t[]){FRAMES, SIDE, SIDE}, NULL);
        g_auto(SlHid) creation = H5Pcreate(H5P_DATASET_CREATE);
        H5Pset_chunk(creation, 3, (const hsize_t[]){1, SIDE, SIDE});
        H5Pset_filter(creation, SL_HDF5_BITSHUFFLE, H5Z_FLAG_OPTIONAL, 5,
                      (const unsigned[]){0, 4, sizeof *frame, 512, 0});
        g_auto(SlHid) data =
            H5Dcreate2(file, "data", H5T_NATIVE_UINT16, space, H5P_DEFAULT, creation, H5P_DEFAULT);
        for (hsize_t z = 0; z < FRAMES; z++)
            g_assert_cmpint(
                H5Dwrite_chunk(data, H5P_DEFAULT, 0, (const hsize_t[]){z, 0, 0}, 2 * count, stored),
                >=, 0);
    }
    {
        SL_HDF5_LOCK_SCOPE();
        sl_hdf5_register_filters(); /* only now: closing would write its name into too little room
                                     */
    }
    g_autoptr(SlSource) source = must_open(path, NULL);
    g_autofree float *rows = read_box(source, (SlBox){0, {0, FRAMES}, {701, 2}});
    for (int i = 0; i < FRAMES * 2 * SIDE; i++)
        g_assert_cmpfloat(rows[i], ==, frame[701 * SIDE + i % (2 * SIDE)]);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/regions/npy", "scan.npy", test_own_file);
    g_test_add_data_func("/regions/tiff", "scan.tif", test_own_file);
    g_test_add_data_func("/regions/hdf5", "scan.h5", test_own_file);
    g_test_add_data_func("/regions/hdf5-chunked", NULL, test_chunked_hdf5);
    g_test_add_data_func("/regions/hdf5-compressed", "yes", test_chunked_hdf5);
    g_test_add_data_func("/regions/folder", GINT_TO_POINTER(COMPRESSION_NONE), test_tiff_folder);
    g_test_add_data_func("/regions/folder-lzw", GINT_TO_POINTER(COMPRESSION_LZW), test_tiff_folder);
    g_test_add_func("/regions/rows-of-compressed-frames", test_rows_of_compressed_frames);
    return g_test_run();
}
