/* HDF5: finds the data set to open. */
#include "core/io/common/format.h"
#include "core/io/common/relabel.h"
#include "core/io/common/sink.h"
#include "core/io/formats/hdf5/hdf5-dataset.h"
#include "core/io/formats/hdf5/hdf5-detector.h"
#include "core/io/formats/hdf5/hdf5-dimensions.h"
#include "core/io/formats/hdf5/hdf5-meaning.h"

#include <string.h>

#define SIGNATURE "\x89HDF\r\n\x1a\n"

/* The signature may follow a user block of 512 bytes, 1024, 2048 and so on. */
static bool is_hdf5(const SlFile *file)
{
    for (int64_t offset = 0; offset < file->size; offset = MAX(2 * offset, 512))
        if (sl_file_has_bytes(file, offset, SIGNATURE, 8))
            return true;
    return false;
}

static bool is_image(const SlHdf5Entry *entry)
{
    SlAxes axes = entry->axes;
    if (axes.rank < 2 || !sl_axes_name(&axes, NULL, "", NULL))
        return axes.rank >= 2 && axes.rank <= SL_MAX_RANK && axes.lengths[0] > 0;
    SlShape shape = sl_axes_shape(&axes);
    return axes.rank > 2 || (shape.y > 1 && shape.x > 1) || g_str_equal(entry->name, "data");
}

static bool is_keyed(const GPtrArray *index, const SlHdf5Entry *entry)
{
    return g_str_equal(entry->name, "data") && sl_hdf5_index_sibling(index, entry, "image_key");
}

static bool is_called_data(G_GNUC_UNUSED const GPtrArray *index, const SlHdf5Entry *entry)
{
    return g_str_equal(entry->name, "data");
}

/* One entry for each image that passes the test, which may be NULL. */
static GPtrArray *find_images(const GPtrArray *index,
                              bool (*test)(const GPtrArray *, const SlHdf5Entry *))
{
    GPtrArray *images = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < index->len; i++) {
        SlHdf5Entry *entry = index->pdata[i];
        if (is_image(entry) && !g_str_equal(entry->path, SL_HDF5_RAW) &&
            !sl_hdf5_is_setting(entry) && (!test || test(index, entry)) &&
            g_hash_table_add(seen, GINT_TO_POINTER(entry->object)))
            g_ptr_array_add(images, entry);
    }
    return images;
}

static const SlHdf5Entry *find_only(const GPtrArray *index,
                                    bool (*test)(const GPtrArray *, const SlHdf5Entry *))
{
    g_autoptr(GPtrArray) images = find_images(index, test);
    return images->len == 1 ? images->pdata[0] : NULL;
}

/* A lost link that may have been the image: opening something else instead would mislead. */
static const SlHdf5Entry *find_lost_data(const GPtrArray *index)
{
    g_autoptr(GPtrArray) named = find_images(index, is_called_data);
    g_autoptr(GPtrArray) images = find_images(index, NULL);
    for (guint i = 0; named->len == 0 && i < index->len; i++) {
        const SlHdf5Entry *entry = index->pdata[i];
        if (!entry->object && (images->len == 0 || is_called_data(index, entry)))
            return entry;
    }
    return NULL;
}

static const SlHdf5Entry *find_evident(const GPtrArray *index)
{
    const SlHdf5Entry *found = sl_hdf5_index_find(index, SL_HDF5_EXCHANGE "/data");
    found = found ? found : sl_hdf5_index_find(index, SL_HDF5_MINC_IMAGE);
    found = found ? found : find_only(index, is_keyed);
    found = found ? found : find_lost_data(index);
    found = found ? found : find_only(index, is_called_data);
    return found ? found : find_only(index, NULL);
}

/* NXdata names its image in the attribute `signal`. NULL unless there is just one such. */
static const SlHdf5Entry *find_signal(const SlHdf5File *file)
{
    g_autoptr(GPtrArray) images = find_images(file->index, NULL);
    const SlHdf5Entry *found = NULL;
    for (guint i = 0; i < images->len; i++) {
        const SlHdf5Entry *entry = images->pdata[i];
        g_auto(SlHid) group = sl_hdf5_open_parent(file->file, entry->path);
        g_autofree char *signal = sl_hdf5_text_attribute(group, "signal");
        if (g_strcmp0(signal, entry->name) != 0)
            continue;
        if (found)
            return NULL;
        found = entry;
    }
    return found;
}

static void add_images(const GPtrArray *index, GPtrArray *datasets)
{
    g_autoptr(GPtrArray) images = find_images(index, NULL);
    for (guint i = 0; i < images->len; i++) {
        const SlHdf5Entry *entry = images->pdata[i];
        sl_datasets_add_array(datasets, entry->path, &entry->axes, entry->dtype);
    }
}

/* NULL if the file has no image. */
static char *list_images(const GPtrArray *index)
{
    g_autoptr(GPtrArray) datasets = sl_datasets_new();
    add_images(index, datasets);
    return datasets->len > 0 ? sl_datasets_describe(datasets) : NULL;
}

static SlSource *open_chosen(const SlHdf5File *file, const SlOpenOptions *options, GError **error)
{
    g_autofree char *path = g_canonicalize_filename(options->dataset, "/");
    const SlHdf5Entry *entry = sl_hdf5_index_find(file->index, path);
    g_autoptr(GPtrArray) all = find_images(file->index, NULL);
    guint64 number;
    if (!entry && all->len > 0 &&
        g_ascii_string_to_unsigned(options->dataset, 10, 0, all->len - 1, &number, NULL))
        entry = all->pdata[number];
    if (entry)
        return sl_hdf5_open_with_meaning(file, entry, options->axes, error);

    /* The index lists a group under one of its paths only. */
    g_autoptr(GError) failure = NULL;
    SlSource *source =
        sl_hdf5_source_new(file->file, file->name, path, options->axes, NULL, &failure);
    g_autofree char *images = source ? NULL : list_images(file->index);
    if (images)
        sl_fail(error, failure->code, _("%s; its images are %s"), failure->message, images);
    else if (failure)
        g_propagate_error(error, g_steal_pointer(&failure));
    return source;
}

static SlSource *open_hdf5(const SlFile *input, const SlOpenOptions *options, GError **error)
{
    SL_HDF5_LOCK_SCOPE();
    g_auto(SlHid) id = sl_hdf5_open_file(input->path, error);
    if (id < 0)
        return NULL;
    g_autoptr(GPtrArray) index = sl_hdf5_index_new(id);
    SlHdf5File file = {id, input->path, index};
    if (options->dataset)
        return open_chosen(&file, options, error);

    const SlHdf5Entry *entry = sl_hdf5_find_series(index);
    if (entry) {
        g_autoptr(SlSource) series = sl_hdf5_open_series(&file, entry, error);
        return series && options->axes ? sl_source_relabel(series, options->axes, error)
                                       : g_steal_pointer(&series);
    }
    entry = find_evident(index);
    entry = entry ? entry : find_signal(&file);
    if (entry)
        return sl_hdf5_open_with_meaning(&file, entry, options->axes, error);
    g_autofree char *images = list_images(index);
    if (images)
        sl_fail(error, SL_ERROR_DATA, _("%s: choose one of its data sets: %s"), file.name, images);
    else
        sl_fail(error, SL_ERROR_DATA, _("%s: no data set in it is an image"), file.name);
    return NULL;
}

static void list_datasets(const SlFile *input, GPtrArray *datasets)
{
    SL_HDF5_LOCK_SCOPE();
    g_auto(SlHid) file = sl_hdf5_open_file(input->path, NULL);
    g_autoptr(GPtrArray) index = sl_hdf5_index_new(file);
    add_images(index, datasets);
}

static char *read_embedded_text(const SlFile *input, GError **error)
{
    SL_HDF5_LOCK_SCOPE();
    g_auto(SlHid) file = sl_hdf5_open_file(input->path, error);
    return sl_hdf5_text_attribute(file, SL_HDF5_RECIPE);
}

const SlFormat sl_hdf5_format = {
    .name = "HDF5",
    .extensions = "h5 hdf5 hdf nx nxs emd mnc",
    .mime_type = "application/x-hdf",
    .reads = "data sets of up to 5 axes, also in NeXus, Eiger master files, Velox and Berkeley "
             "EMD, and MINC2 (see [HDF5](formats.md#hdf5)); soft and external links, virtual data "
             "sets, external storage; gzip, szip, LZF, Zstandard, bitshuffle and, through HDF5's "
             "plug-ins, LZ4, Blosc and bzip2",
    .calibration = "`element_size_um`, the layout's own axes, or the detector",
    .recognizes = is_hdf5,
    .list_datasets = list_datasets,
    .open = open_hdf5,
    .read_embedded_text = read_embedded_text,
    .applies_axes = true,
    .needs_path = true,
    .written_as = "h5 hdf5",
    .sink = &sl_hdf5_sink,
};
