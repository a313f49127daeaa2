/* The targets for files. SLICELENS_FUZZ_TARGET chooses among all. */
#include "core/io/common/format.h"
#include "core/io/formats/hdf5/bitshuffle.h"
#include "core/io/meaning/settle.h"
#include "core/io/text/scanner-settings.h"
#include "core/io/text/text.h"
#include "core/jobs/table-join.h"
#include "tests/io/fuzz.h"

#include <glib/gstdio.h>

#define MAX_FILES 8
#define MAX_READ_SAMPLES (1 << 20)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

void check_outcome(bool done, GError **error)
{
    g_assert_true(done == !*error);
    if (*error)
        assert_message(*error, "", "");
    g_clear_error(error);
}

void read_corner(SlSource *source, bool is_last)
{
    SlShape shape = source->info.shape;
    g_assert_true(sl_shape_check(shape, source->name, NULL));
    int64_t rows = MIN(MAX_READ_SAMPLES / (shape.c * shape.x), shape.y);
    if (rows == 0)
        return;
    SlBox box = {0, {0, 1}, {0, rows}};
    if (is_last)
        box = (SlBox){shape.t - 1, {shape.z - 1, 1}, {shape.y - 1, 1}};
    g_autofree float *samples = g_new(float, sl_box_samples(box, shape));
    GError *error = NULL;
    check_outcome(sl_source_read(source, box, samples, &error), &error);
}

static void fuzz_format(const SlFormat *format, const uint8_t *data, size_t size)
{
    g_autofree char *path = save_bytes("input", data, (int64_t)size);
    g_autoptr(SlFile) file = sl_file_open(path, NULL);
    if (!format->recognizes(file))
        return;
    GError *error = NULL;
    g_autoptr(GPtrArray) datasets = sl_datasets_new();
    if (format->list_datasets && size % 2 == 1)
        format->list_datasets(file, datasets);
    const SlDatasetInfo *last = datasets->len ? datasets->pdata[datasets->len - 1] : NULL;
    g_autoptr(SlSource) source =
        format->open(file, &(SlOpenOptions){.dataset = last ? last->path : NULL}, &error);
    check_outcome(source != NULL, &error);
    if (!source)
        return;
    g_autoptr(SlSource) settled = sl_source_settle(source, &(SlOpenOptions){0}, &error);
    check_outcome(settled != NULL, &error);
    for (int is_last = 0; settled && is_last < 2; is_last++) {
        read_corner(settled, is_last);
        if (settled->valid)
            read_corner(settled->valid, is_last);
    }
}

static void fuzz_text(const uint8_t *data, size_t size)
{
    g_autofree char *path = save_bytes("input", data, (int64_t)size);
    g_autofree char *text = g_strndup((const char *)data, size);
    GError *error = NULL;
    g_autoptr(GArray) angles = sl_angles_read(path, &error);
    check_outcome(angles != NULL, &error);
    g_autoptr(SlTable) table = sl_table_parse(text, "table", &error);
    check_outcome(table != NULL, &error);
    if (strstr(text, "--")) /* other words would only cost a search for similar names */
        try_flags(text);
    g_auto(SlScannerSettings) settings = {0};
    if (sl_scanner_settings_parse(text, &settings))
        g_assert_true(settings.pixel_size.x >= 0 && settings.source_axis_mm >= 0);

    g_autoptr(GPtrArray) shards = g_ptr_array_new();
    g_ptr_array_add(shards, text);
    g_ptr_array_add(shards, text + strlen(text) / 2);
    g_autoptr(SlOutput) nowhere = sl_output_new("/dev/null", NULL);
    g_assert_true(sl_tables_join(shards, nowhere, NULL));
}

/* The first three bytes are the settings. */
static void fuzz_bitshuffle(const uint8_t *data, size_t size)
{
    if (size < 3)
        return;
    SlBitshuffle settings = {data[0], data[1], data[2]};
    size_t decoded_size = sl_bitshuffle_size(settings, data + 3, size - 3);
    if (decoded_size == 0 || decoded_size > MAX_READ_SAMPLES)
        return;
    g_autofree uint8_t *decoded = g_malloc(decoded_size);
    sl_bitshuffle_decode(settings, data + 3, size - 3, (SlSpan){0, (int64_t)decoded_size}, decoded);
}

static void try_folder(const char *member)
{
    g_autofree char *folder = g_path_get_dirname(member);
    GError *error = NULL;
    g_autoptr(SlSource) source = sl_source_open(folder, NULL, &error);
    check_outcome(source != NULL, &error);
    if (source)
        read_corner(source, true);
}

/* Two files in a row are a series. */
static void fuzz_dicom(const uint8_t *data, size_t size)
{
    const int64_t preamble = 128, skipped = preamble + 4 + preamble;
    const uint8_t *mark =
        (int64_t)size > skipped ? memmem(data + skipped, size - skipped, "DICM", 4) : NULL;
    if (!mark) {
        fuzz_format(&sl_dicom_format, data, size);
        return;
    }
    int64_t cut = mark - data - preamble;
    g_autofree char *first = save_bytes("series/a", data, cut);
    g_free(save_bytes("series/b", data + cut, (int64_t)size - cut));
    try_folder(first);
}

/* The header may name the data files d1 and d2, and none outside its folder. */
static void fuzz_text_header(const SlFormat *format, const uint8_t *data, size_t size)
{
    static const char samples[] = "1 2 3 4\n5 6 7 8\n9 10 11 12 13 14 15 16";
    g_free(save_bytes("d1", samples, sizeof samples - 1));
    g_free(save_bytes("d2", samples, sizeof samples - 1));
    g_autofree uint8_t *local = g_malloc(size + 1);
    for (size_t i = 0; i < size; i++)
        local[i] = data[i] == '/' ? '_' : data[i];
    fuzz_format(format, local, size);
}

static void fuzz_metaimage(const uint8_t *data, size_t size)
{
    fuzz_text_header(&sl_metaimage_format, data, size);
}

static void fuzz_nrrd(const uint8_t *data, size_t size)
{
    fuzz_text_header(&sl_nrrd_format, data, size);
}

/* Each line names an image in a folder. */
static void fuzz_folder(const uint8_t *data, size_t size)
{
    static const char image[] =
        "\x93NUMPY\1\0\x37\0{'descr':'|u1','fortran_order':False,'shape':(1,1)}   \nA";
    g_autofree char *text = g_strdelimit(g_strndup(size ? (const char *)data : "", size), "/", '_');
    g_auto(GStrv) names = g_strsplit(text, "\n", MAX_FILES);
    g_autofree char *model = save_bytes("folder/.model", image, sizeof image - 1);
    g_autofree char *folder = g_path_get_dirname(model);
    g_autoptr(GPtrArray) made = g_ptr_array_new_with_free_func(g_free);
    for (char **name = names; *name; name++) {
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        if (link(model, path) == 0)
            g_ptr_array_add(made, g_steal_pointer(&path));
    }
    try_folder(model);
    for (guint i = 0; i < made->len; i++)
        g_unlink(made->pdata[i]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct {
        const char *name;
        const SlFormat *format;
    } formats[] = {
        {"edf", &sl_edf_format},     {"jpeg", &sl_jpeg_format},     {"mrc", &sl_mrc_format},
        {"npy", &sl_npy_format},     {"png", &sl_png_format},       {"tiff", &sl_tiff_format},
        {"bmp", &sl_bmp_format},     {"cbf", &sl_cbf_format},       {"czi", &sl_czi_format},
        {"dm", &sl_dm_format},       {"lif", &sl_lif_format},       {"nd2", &sl_nd2_format},
        {"nifti", &sl_nifti_format}, {"xradia", &sl_xradia_format},
    };
    static const struct {
        const char *name;
        void (*run)(const uint8_t *data, size_t size);
    } others[] = {
        {"bitshuffle", fuzz_bitshuffle},
        {"dicom", fuzz_dicom},
        {"folder", fuzz_folder},
        {"formula", fuzz_formula},
        {"metaimage", fuzz_metaimage},
        {"nrrd", fuzz_nrrd},
        {"recipe", fuzz_recipe},
        {"saved", fuzz_saved},
        {"text", fuzz_text},
        {"hdf5", fuzz_hdf5},
        {"zarr", fuzz_zarr},
    };
    const char *target = g_getenv("SLICELENS_FUZZ_TARGET");
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (g_strcmp0(target, formats[i].name) == 0) {
            fuzz_format(formats[i].format, data, size);
            return 0;
        }
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        if (g_strcmp0(target, others[i].name) == 0) {
            others[i].run(data, size);
            return 0;
        }
    g_error("SLICELENS_FUZZ_TARGET names no target");
}
