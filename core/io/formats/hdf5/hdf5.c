/* HDF5: finds the data set to open. */
#include "core/io/common/format.h"
#include "core/io/formats/hdf5/hdf5-dataset.h"
#include "core/io/formats/hdf5/hdf5-meaning.h"

#include <string.h>

#define SIGNATURE "\x89HDF\r\n\x1a\n"
#define LISTED_IN_MESSAGE 6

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
            (!test || test(index, entry)) && g_hash_table_add(seen, GINT_TO_POINTER(entry->object)))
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
    found = found ? found : find_only(index, is_keyed);
    found = found ? found : find_lost_data(index);
    found = found ? found : find_only(index, is_called_data);
    return found ? found : find_only(index, NULL);
}

static char *describe_lengths(const SlAxes *axes)
{
    GString *text = g_string_new(NULL);
    for (int axis = 0; axis < axes->rank; axis++)
        g_string_append_printf(text, "%s%lld", axis ? " x " : "", (long long)axes->lengths[axis]);
    return g_string_free(text, FALSE);
}

/* NULL if the file has no image. */
static char *list_images(const GPtrArray *index)
{
    g_autoptr(GPtrArray) images = find_images(index, NULL);
    GString *list = g_string_new(NULL);
    for (guint i = 0; i < MIN(images->len, LISTED_IN_MESSAGE); i++) {
        const SlHdf5Entry *entry = images->pdata[i];
        g_autofree char *lengths = describe_lengths(&entry->axes);
        g_string_append_printf(list, "%s%s (%s)", i ? ", " : "", entry->path, lengths);
    }
    if (images->len > LISTED_IN_MESSAGE)
        g_string_append_printf(list, _(" and %u more"), images->len - LISTED_IN_MESSAGE);
    return g_string_free(list, images->len == 0);
}

static SlSource *open_chosen(const SlHdf5File *file, const SlOpenOptions *options, GError **error)
{
    g_autofree char *path = g_canonicalize_filename(options->dataset, "/");
    const SlHdf5Entry *entry = sl_hdf5_index_find(file->index, path);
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

    const SlHdf5Entry *entry = find_evident(index);
    if (entry)
        return sl_hdf5_open_with_meaning(&file, entry, options->axes, error);
    g_autofree char *images = list_images(index);
    if (images)
        sl_fail(error, SL_ERROR_DATA, _("%s: choose one of its data sets: %s"), file.name, images);
    else
        sl_fail(error, SL_ERROR_DATA, _("%s: no data set in it is an image"), file.name);
    return NULL;
}

const SlFormat sl_hdf5_format = {.recognizes = is_hdf5,
                                 .open = open_hdf5,
                                 .applies_axes = true,
                                 .has_datasets = true,
                                 .needs_path = true};

static void free_dataset_info(void *data)
{
    SlDatasetInfo *info = data;
    g_free(info->path);
    g_free(info->lengths);
    g_free(info);
}

GPtrArray *sl_list_datasets(const char *path)
{
    GPtrArray *datasets = g_ptr_array_new_with_free_func(free_dataset_info);
    g_autoptr(SlFile) input = sl_file_open(path, NULL);
    if (!input || !is_hdf5(input))
        return datasets;

    SL_HDF5_LOCK_SCOPE();
    g_auto(SlHid) file = sl_hdf5_open_file(path, NULL);
    g_autoptr(GPtrArray) index = sl_hdf5_index_new(file);
    g_autoptr(GPtrArray) images = find_images(index, NULL);
    for (guint i = 0; i < images->len; i++) {
        const SlHdf5Entry *entry = images->pdata[i];
        SlDatasetInfo info = {g_strdup(entry->path), describe_lengths(&entry->axes), entry->dtype};
        g_ptr_array_add(datasets, g_memdup2(&info, sizeof info));
    }
    return datasets;
}
