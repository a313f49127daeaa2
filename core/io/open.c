#include "core/io/open.h"

#include "core/io/common/relabel.h"
#include "core/io/formats/formats.h"
#include "core/io/samples/samples.h"
#include "core/io/series/folder.h"

#define PROBED_SAMPLES ((int64_t)1 << 24)
#define MAX_PROBES 256

static void probe_slice(SlSource *source, int64_t slice, int64_t most_samples)
{
    SlShape shape = source->info.shape;
    int64_t rows = MIN(most_samples / (shape.c * shape.x), shape.y);
    SlBox box = {slice / shape.z, {slice % shape.z, 1}, {(shape.y - rows) / 2, rows}};
    g_autofree float *samples = g_try_new(float, sl_box_samples(box, shape));
    if (samples)
        sl_source_read(source, box, samples, NULL);
}

/* Any read notices integers that are rounded. These reads bring the warning before the work. */
static void probe_for_rounding(SlSource *source)
{
    if (!sl_source_may_round(source))
        return;
    SlShape shape = source->info.shape;
    int64_t slices = shape.t * shape.z;
    int64_t probes = CLAMP(PROBED_SAMPLES / (shape.c * shape.y * shape.x), 3, MAX_PROBES);
    probes = MIN(probes, slices);
    for (int64_t probe = 0; probe < probes && !source->has_rounded; probe++)
        probe_slice(source, probe * (slices - 1) / MAX(probes - 1, 1), PROBED_SAMPLES / probes);
}

static SlSource *open_named(const char *name, SlOpenOptions *options, GError **error)
{
    if (g_str_has_prefix(name, SL_SAMPLE_PREFIX))
        return sl_sample_open(name, error);
    if (g_file_test(name, G_FILE_TEST_IS_DIR))
        return sl_folder_open(name, error);
    return sl_format_open_with(name, options, error);
}

SlSource *sl_source_open(const char *name, const SlOpenOptions *options, GError **error)
{
    SlOpenOptions wanted = options ? *options : (SlOpenOptions){0};
    g_autoptr(SlSource) stored = open_named(name, &wanted, error);
    if (!stored)
        return NULL;
    if (wanted.dataset) {
        sl_fail(error, SL_ERROR_DATA, _("%s: not an HDF5 file, so it has no data set \"%s\""), name,
                wanted.dataset);
        return NULL;
    }
    if (wanted.raw) {
        sl_fail(error, SL_ERROR_DATA, _("%s: only a single file can be read as raw data"), name);
        return NULL;
    }
    SlSource *source =
        wanted.axes ? sl_source_relabel(stored, wanted.axes, error) : sl_source_ref(stored);
    if (!source)
        return NULL;

    SlPixelSize *size = &source->info.pixel_size;
    size->x = wanted.pixel_size.x > 0 ? wanted.pixel_size.x : size->x;
    size->y = wanted.pixel_size.y > 0 ? wanted.pixel_size.y : size->y;
    size->z = wanted.pixel_size.z > 0 ? wanted.pixel_size.z : size->z;
    probe_for_rounding(source);
    return source;
}

GHashTable *sl_source_list_files(const SlSource *source)
{
    GHashTable *files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const SlSource *parts[] = {source, source->info.flats, source->info.darks};
    for (size_t part = 0; part < G_N_ELEMENTS(parts); part++)
        for (guint i = 0; parts[part] && i < parts[part]->files->len; i++)
            g_hash_table_add(files, g_canonicalize_filename(parts[part]->files->pdata[i], NULL));
    g_hash_table_add(files, g_canonicalize_filename(source->name, NULL));
    return files;
}
