#include "core/io/open.h"

#include "core/io/common/relabel.h"
#include "core/io/formats/formats.h"
#include "core/io/samples/samples.h"
#include "core/io/series/folder.h"

#define PROBED_SAMPLES ((int64_t)1 << 24)
#define MAX_PROBES 256

static void probe_slice(SlSource *source, int64_t slice, int64_t max_samples)
{
    SlShape shape = source->info.shape;
    int64_t rows = MIN(max_samples / (shape.c * shape.x), shape.y);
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

static SlSource *open_recorded(const char *name, SlOpenOptions *options, SlFileSet *files,
                               GError **error)
{
    SlFileSet *outer = sl_file_set_record(files);
    SlSource *source = open_named(name, options, error);
    sl_file_set_record(outer);
    return source;
}

static char *describe_options(const SlOpenOptions *options)
{
    return g_strdup_printf("%s\n%s\n%s", options->dataset ? options->dataset : "",
                           options->axes ? options->axes : "", options->raw ? options->raw : "");
}

SlSource *sl_source_open(const char *name, const SlOpenOptions *options, GError **error)
{
    SlOpenOptions wanted = options ? *options : (SlOpenOptions){0};
    g_autofree char *opened_as = describe_options(&wanted);
    g_autoptr(SlFileSet) files = sl_file_set_new();
    g_autoptr(SlSource) stored = open_recorded(name, &wanted, files, error);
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

    source->files = g_steal_pointer(&files);
    source->opened_as = g_steal_pointer(&opened_as);
    SlPixelSize *size = &source->info.pixel_size;
    size->x = wanted.pixel_size.x > 0 ? wanted.pixel_size.x : size->x;
    size->y = wanted.pixel_size.y > 0 ? wanted.pixel_size.y : size->y;
    size->z = wanted.pixel_size.z > 0 ? wanted.pixel_size.z : size->z;
    probe_for_rounding(source);
    return source;
}

SlFileSet *sl_source_find_files(const char *name, const SlOpenOptions *options)
{
    SlFileSet *files = sl_file_set_new();
    if (g_str_has_prefix(name, SL_SAMPLE_PREFIX))
        return files;
    SlOpenOptions wanted = options ? *options : (SlOpenOptions){0};
    sl_file_set_add(files, name, NULL);
    const SlFormat *format = sl_format_find(name);
    if (wanted.raw || (format && format->is_self_contained))
        return files;
    G_GNUC_UNUSED g_autoptr(SlSource) source = open_recorded(name, &wanted, files, NULL);
    return files;
}
