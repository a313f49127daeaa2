#include "core/io/formats/hdf5/hdf5-meaning.h"

#include "core/io/common/meaning.h"
#include "core/io/common/relabel.h"
#include "core/io/common/valid-region.h"
#include "core/io/formats/hdf5/hdf5-dataset.h"

static bool has_link(SlHid file, const char *path)
{
    return H5Lexists(file, path, H5P_DEFAULT) > 0;
}

bool sl_hdf5_read_valid(SlHid file, const char *name, GBytes **bytes, GError **error)
{
    *bytes = NULL;
    if (!has_link(file, SL_HDF5_VALID))
        return true;
    g_auto(SlHid) dataset = sl_hdf5_open_dataset(file, name, SL_HDF5_VALID, error);
    if (dataset < 0)
        return false;
    g_auto(SlHid) space = H5Dget_space(dataset);
    hssize_t size = MAX(H5Sget_simple_extent_npoints(space), 0);
    g_autofree void *stored = sl_try_allocate(size + 1, 1, name, error);
    if (!stored)
        return false;
    if (H5Dread(dataset, H5T_NATIVE_UINT8, H5S_ALL, H5S_ALL, H5P_DEFAULT, stored) < 0)
        return sl_hdf5_fail(name, SL_HDF5_VALID, error);
    *bytes = g_bytes_new_take(g_steal_pointer(&stored), (size_t)size);
    return true;
}

static char *read_meaning(const SlHdf5File *file, const char *path)
{
    g_auto(SlHid) dataset = sl_hdf5_open_dataset(file->file, file->name, path, NULL);
    return dataset < 0 ? NULL : sl_hdf5_text_attribute(dataset, SL_HDF5_MEANING);
}

static bool attach_raw(const SlHdf5File *file, SlSource *source, GError **error)
{
    if (!has_link(file->file, SL_HDF5_RAW))
        return true;
    g_autoptr(SlSource) raw =
        sl_hdf5_source_new(file->file, file->name, SL_HDF5_RAW, NULL, NULL, error);
    g_autofree char *meaning = read_meaning(file, SL_HDF5_RAW);
    if (!raw || (meaning && !sl_meaning_apply(raw, meaning, error)))
        return false;
    SlShape shape = source->info.shape;
    shape.c = raw->info.shape.c;
    if (!sl_shape_equal(shape, raw->info.shape))
        return sl_fail(error, SL_ERROR_DATA, _("%s: %s differs in size from the data"), file->name,
                       SL_HDF5_RAW);
    g_auto(SlHid) dataset = sl_hdf5_open_dataset(file->file, file->name, SL_HDF5_RAW, NULL);
    double channel = -1;
    sl_hdf5_number_attribute(dataset, SL_HDF5_RAW_CHANNEL, &channel, 1);
    source->raw_channel = channel >= 0 && channel < (double)shape.c ? (int64_t)channel : -1;
    source->raw = g_steal_pointer(&raw);
    return true;
}

/* They belong to the result, and not to another data set that a user has added or chosen. */
static bool attach_companions(const SlHdf5File *file, const SlHdf5Entry *data, SlSource *source,
                              GError **error)
{
    g_autoptr(GBytes) valid = NULL;
    return !source->states_meaning || !g_str_equal(data->name, "data") ||
           (sl_hdf5_read_valid(file->file, file->name, &valid, error) &&
            (!valid || sl_source_set_valid_region(source, valid, error)) &&
            attach_raw(file, source, error));
}

SlSource *sl_hdf5_open_with_meaning(const SlHdf5File *file, const SlHdf5Entry *data,
                                    const char *letters, GError **error)
{
    g_autofree char *meaning = read_meaning(file, data->path);
    if (!meaning)
        return sl_hdf5_open_entry(file, data, letters, error);
    /* The meaning is given to the axes that it was written for, and then follows them. */
    g_autoptr(SlSource) source = sl_hdf5_open_entry(file, data, NULL, error);
    if (!source || !sl_meaning_apply(source, meaning, error) ||
        !attach_companions(file, data, source, error))
        return NULL;
    if (!letters)
        return g_steal_pointer(&source);
    SlAxes stored = sl_hdf5_source_axes(source);
    bool is_scan =
        source->info.kind == SL_KIND_PROJECTIONS || source->info.kind == SL_KIND_SINOGRAM;
    return is_scan && g_ascii_strcasecmp(letters, stored.letters) != 0
               ? sl_hdf5_open_entry(file, data, letters, error)
               : sl_source_relabel_axes(source, &stored, letters, error);
}
