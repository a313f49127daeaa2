#include "core/io/formats/hdf5/hdf5-detector.h"

#include "core/io/common/decode.h"
#include "core/io/common/format.h"
#include "core/io/common/pattern.h"
#include "core/io/formats/hdf5/hdf5-dataset.h"
#include "core/io/formats/hdf5/hdf5-setup.h"

#include <string.h>

#define SERIES_PATH "/entry/data/data_%06u"
#define DECTRIS "(?i)dectris|pilatus|eiger"
/* NeXus's higher bits only describe a pixel. */
#define EXCLUDING_BITS 0xffff

static const SlHdf5Entry *find_mask(const SlHdf5File *file, const SlHdf5Entry *data, SlShape shape)
{
    static const char *const names[] = {"pixel_mask", "detectorSpecific/pixel_mask"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const SlHdf5Entry *mask = sl_hdf5_find_of_detector(file->index, data, names[i]);
        if (mask && mask->axes.rank == 2 && mask->axes.lengths[0] == shape.y &&
            mask->axes.lengths[1] == shape.x && mask->dtype <= SL_DTYPE_INT64 &&
            mask->object != data->object)
            return mask;
    }
    return NULL;
}

/* Leaves *bytes NULL if no pixel is excluded. */
static bool read_mask(const SlHdf5File *file, const SlHdf5Entry *mask, GBytes **bytes,
                      GError **error)
{
    int64_t count = mask->axes.lengths[0] * mask->axes.lengths[1];
    g_auto(SlHid) dataset = sl_hdf5_open_dataset(file->file, file->name, mask->path, error);
    g_autofree uint32_t *flags =
        dataset < 0 ? NULL : sl_try_allocate(count, sizeof *flags, file->name, error);
    g_autofree uint8_t *is_excluded = flags ? sl_try_allocate(count, 1, file->name, error) : NULL;
    if (!is_excluded)
        return false;
    g_autofree char *holder = sl_hdf5_holder_path(dataset);
    sl_note_read(holder);
    SlHid type = sl_dtype_kind(mask->dtype) == 'i' ? H5T_NATIVE_INT32 : H5T_NATIVE_UINT32;
    if (H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, flags) < 0)
        return sl_hdf5_fail(file->name, mask->path, error);
    for (int64_t i = 0; i < count; i++)
        is_excluded[i] = (flags[i] & EXCLUDING_BITS) != 0;
    if (memchr(is_excluded, 1, count))
        *bytes = g_bytes_new_take(g_steal_pointer(&is_excluded), count);
    return true;
}

static bool is_dectris(const SlHdf5File *file, const SlHdf5Entry *data)
{
    if (sl_matches(DECTRIS, data->path) ||
        sl_hdf5_entry_numbers(file, data, "image_nr_low", &(double){0}, 1) ||
        sl_hdf5_find_of_detector(file->index, data, "detectorSpecific/pixel_mask"))
        return true;
    g_auto(SlHid) group = sl_hdf5_open_parent(file->file, data->path);
    static const char *const paths[] = {"description", "local_name", "type",
                                        "/entry/instrument/detector/description"};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        g_auto(SlHid) field = H5Oopen(group, paths[i], H5P_DEFAULT);
        g_autofree char *text = sl_hdf5_text_attribute(field, NULL);
        if (text && sl_matches(DECTRIS, text))
            return true;
    }
    return false;
}

bool sl_hdf5_mask_pixels(const SlHdf5File *file, const SlHdf5Entry *data, SlSource *source,
                         GError **error)
{
    if (!g_str_has_prefix(data->name, "data"))
        return true;
    const SlHdf5Entry *mask = find_mask(file, data, source->info.shape);
    g_autoptr(GBytes) bytes = NULL;
    if (mask && !read_mask(file, mask, &bytes, error))
        return false;
    if (source->dtype <= SL_DTYPE_INT64 && is_dectris(file, data))
        source->gaps = SL_GAPS_FLAGGED;
    SlSource *all[] = {source, source->info.flats, source->info.darks};
    for (size_t i = 0; bytes && i < G_N_ELEMENTS(all); i++)
        if (all[i])
            sl_hdf5_source_blank(all[i], bytes);
    return true;
}

/* The axis, from 0 for x, about which it turns the detector by 180 degrees; else -1. */
static int find_half_turn(const SlHdf5File *file, const SlHdf5Entry *step)
{
    g_autofree char *type = sl_hdf5_entry_text(file, step, "transformation_type");
    g_autofree char *unit = sl_hdf5_entry_text(file, step, "units");
    double vector[3], angle = fabs(sl_hdf5_entry_value(file, step, 0));
    if (!g_str_equal(type, "rotation") ||
        sl_hdf5_entry_numbers(file, step, "vector", vector, 3) != 3 ||
        fabs(angle / (g_str_has_prefix(unit, "rad") ? G_PI : 180) - 1) > 1e-4)
        return -1;
    for (int axis = 0; axis < 3; axis++)
        if (vector[axis] != 0 && vector[(axis + 1) % 3] == 0 && vector[(axis + 2) % 3] == 0)
            return axis;
    return -1;
}

/* In NeXus y points up and z along the beam. The ESRF's converter once had z up and x along the
 * beam, which shows in the names that it gave. */
void sl_hdf5_undo_flips(const SlHdf5File *file, const SlHdf5Entry *data, SlSource *source)
{
    const GPtrArray *index = file->index;
    bool has_z_up = sl_hdf5_index_find_beside(index, data, "transformations/rz") &&
                    sl_hdf5_index_find_beside(index, data, "transformations/gravity") &&
                    !sl_hdf5_index_find_beside(index, data, "transformations/rx");
    bool flips_rows = false, flips_columns = false, has_steps = false;
    for (guint i = 0; i < index->len; i++) {
        const SlHdf5Entry *step = index->pdata[i];
        g_autofree char *name = strstr(step->path, "/transformations/")
                                    ? g_strconcat("transformations/", step->name, NULL)
                                    : NULL;
        if (!name || sl_hdf5_index_find_beside(index, data, name) != step)
            continue;
        int axis = find_half_turn(file, step);
        axis = has_z_up && axis >= 0 ? (axis + 2) % 3 : axis;
        flips_rows ^= axis == 0 || axis == 2;
        flips_columns ^= axis == 1 || axis == 2;
        has_steps |= axis >= 0;
    }
    if (!has_steps) {
        flips_columns =
            sl_hdf5_entry_value(file, sl_hdf5_index_find_beside(index, data, "x_flipped"), 0) != 0;
        flips_rows =
            sl_hdf5_entry_value(file, sl_hdf5_index_find_beside(index, data, "y_flipped"), 0) != 0;
    }
    SlSource *all[] = {source, source->info.flats, source->info.darks};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        if (all[i])
            sl_hdf5_source_flip(all[i], flips_rows, flips_columns);
}

static const SlHdf5Entry *find_part(const GPtrArray *index, guint number)
{
    g_autofree char *path = g_strdup_printf(SERIES_PATH, number);
    return sl_hdf5_index_find(index, path);
}

const SlHdf5Entry *sl_hdf5_find_series(const GPtrArray *index)
{
    return find_part(index, 1);
}

static bool read_parts(SlReadBox read, SlSource *source, SlBox box, float *samples, GError **error)
{
    const GPtrArray *parts = source->state;
    for (guint i = 0; i < parts->len && box.z.count > 0; i++) {
        SlSource *part = parts->pdata[i];
        SlBox own = box;
        own.z.count = CLAMP(part->info.shape.z - box.z.start, 0, box.z.count);
        if (own.z.count > 0 && !read(part, own, samples, error))
            return false;
        samples += sl_box_samples(own, part->info.shape);
        box.z = (SlSpan){MAX(box.z.start - part->info.shape.z, 0), box.z.count - own.z.count};
    }
    return true;
}

static bool read_series(SlSource *source, SlBox box, float *samples, GError **error)
{
    return read_parts(sl_source_read_values, source, box, samples, error);
}

static bool add_part(const SlHdf5File *file, const SlHdf5Entry *entry, SlSource *source,
                     GError **error)
{
    GPtrArray *parts = source->state;
    /* With two thresholds, a frame has a plane for each. */
    SlSource *part = sl_hdf5_source_new(file->file, file->name, entry->path, NULL,
                                        entry->axes.rank == 4 ? "ZCYX" : "ZYX", error);
    if (!part)
        return false;
    g_ptr_array_add(parts, part);
    SlShape *shape = &source->info.shape, own = part->info.shape;
    if (parts->len == 1) {
        *shape = (SlShape){1, 0, own.c, own.y, own.x};
        source->dtype = part->dtype;
    }
    shape->z += own.z;
    own.z = shape->z;
    return (sl_shape_equal(own, *shape) && part->dtype == source->dtype) ||
           sl_fail(error, SL_ERROR_DATA, _("%s: differs in size or type from %s"), file->name,
                   entry->path);
}

/* The master is written first, so after an abort its last links lead nowhere. */
static guint count_written_parts(const GPtrArray *index, guint *linked)
{
    guint written = 1;
    for (const SlHdf5Entry *part; (part = find_part(index, *linked + 1)); ++*linked)
        written = part->object ? *linked + 1 : written;
    return written;
}

SlSource *sl_hdf5_open_series(const SlHdf5File *file, const SlHdf5Entry *first, GError **error)
{
    static const SlSourceClass class = {"hdf5", read_series, (GDestroyNotify)g_ptr_array_unref,
                                        NULL};
    GPtrArray *parts = g_ptr_array_new_with_free_func((GDestroyNotify)sl_source_unref);
    g_autoptr(SlSource) source = sl_source_new(&class, file->name, parts);
    guint linked = 0, written = count_written_parts(file->index, &linked);
    for (guint number = 1; number <= written; number++)
        if (!add_part(file, find_part(file->index, number), source, error))
            return NULL;
    const SlHdf5Entry *mask = find_mask(file, first, source->info.shape);
    g_autoptr(GBytes) bytes = NULL;
    if (mask && !read_mask(file, mask, &bytes, error))
        return NULL;
    for (guint i = 0; bytes && i < parts->len; i++)
        sl_hdf5_source_blank(parts->pdata[i], bytes);
    source->gaps = SL_GAPS_FLAGGED;
    if (written < linked)
        sl_source_warn(source, _("%s: only %u of its %u data files are there"), file->name, written,
                       linked);
    sl_source_set_appearance(source, false);
    sl_hdf5_read_setup(file, first, &source->info);
    return sl_shape_check(source->info.shape, file->name, error) ? g_steal_pointer(&source) : NULL;
}
