/* HDF5 output: /data, or Data Exchange for projections and sinograms. What only we read
 * lies in an attribute of the data, and in the group /slicelens. */
#include "core/data/source.h"
#include "core/io/common/axes.h"
#include "core/io/common/file.h"
#include "core/io/common/meaning.h"
#include "core/io/common/sink.h"
#include "core/io/formats/hdf5/hdf5-meaning.h"

#include <string.h>

typedef struct {
    SlHid file, dataset, raw;
    SlAxes axes, raw_axes;
} Hdf5Sink;

static bool check(const SlSink *sink, int64_t status, GError **error)
{
    return status >= 0 || sl_hdf5_fail(sl_output_path(sink->output), _("cannot be written"), error);
}

static SlHid memory_type(SlDtype dtype)
{
    switch (dtype) {
    case SL_DTYPE_UINT8:
        return H5T_NATIVE_UINT8;
    case SL_DTYPE_UINT16:
        return H5T_NATIVE_UINT16;
    case SL_DTYPE_UINT32:
        return H5T_NATIVE_UINT32;
    case SL_DTYPE_FLOAT64:
        return H5T_NATIVE_DOUBLE;
    default:
        return H5T_NATIVE_FLOAT;
    }
}

static bool put_attribute(const SlSink *sink, SlHid object, const char *name, SlHid type,
                          hsize_t count, const void *values, GError **error)
{
    g_auto(SlHid) space = count == 1 ? H5Screate(H5S_SCALAR) : H5Screate_simple(1, &count, NULL);
    g_auto(SlHid) attribute = H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    return check(sink, attribute, error) && check(sink, H5Awrite(attribute, type, values), error);
}

static bool put_text(const SlSink *sink, SlHid object, const char *name, const char *text,
                     GError **error)
{
    g_auto(SlHid) type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, H5T_VARIABLE);
    if (!g_str_is_ascii(text))
        H5Tset_cset(type, H5T_CSET_UTF8);
    return put_attribute(sink, object, name, type, 1, &text, error);
}

static SlHid space_of(const SlAxes *axes)
{
    hsize_t lengths[SL_MAX_RANK];
    for (int axis = 0; axis < axes->rank; axis++)
        lengths[axis] = axes->lengths[axis];
    return H5Screate_simple(axes->rank, lengths, NULL);
}

/* `layout` is a list of creation properties, or negative for the usual ones. */
static SlHid create_laid_out(const SlSink *sink, const char *path, SlDtype dtype,
                             const SlAxes *axes, SlHid layout, GError **error)
{
    g_auto(SlHid) space = space_of(axes);
    g_auto(SlHid) links = H5Pcreate(H5P_LINK_CREATE);
    H5Pset_create_intermediate_group(links, true);
    g_auto(SlHid) creation = layout < 0 ? H5Pcreate(H5P_DATASET_CREATE) : H5Pcopy(layout);
    H5Pset_obj_track_times(creation, false); /* the same values give the same bytes */
    SlHid dataset = H5Dcreate2(((const Hdf5Sink *)sink->state)->file, path, memory_type(dtype),
                               space, links, creation, H5P_DEFAULT);
    check(sink, dataset, error);
    return dataset;
}

static SlHid create_dataset(const SlSink *sink, const char *path, SlDtype dtype, const SlAxes *axes,
                            GError **error)
{
    return create_laid_out(sink, path, dtype, axes, H5I_INVALID_HID, error);
}

static bool write_box(const SlSink *sink, SlHid dataset, const SlAxes *axes, SlBox box,
                      SlDtype dtype, const void *stored, GError **error)
{
    SlSpan spans[SL_MAX_RANK];
    sl_axes_select(axes, box, spans);
    g_auto(SlHid) space = H5Dget_space(dataset);
    g_auto(SlHid) memory = sl_hdf5_packed_space(axes->rank, spans);
    sl_hdf5_select(space, H5S_SELECT_SET, axes->rank, spans);
    return check(sink, H5Dwrite(dataset, memory_type(dtype), memory, space, H5P_DEFAULT, stored),
                 error);
}

static bool write_numbers(const SlSink *sink, const char *path, const double *numbers,
                          int64_t count, const char *unit, GError **error)
{
    SlAxes axes = {1, "X", {count}};
    g_auto(SlHid) dataset = create_dataset(sink, path, SL_DTYPE_FLOAT64, &axes, error);
    return dataset >= 0 && put_text(sink, dataset, "units", unit, error) &&
           write_box(sink, dataset, &axes, (SlBox){0}, SL_DTYPE_FLOAT64, numbers, error);
}

/* Data Exchange lists its groups. */
static bool write_implements(const SlSink *sink, GError **error)
{
    const char *groups = sink->info.energy_kev != 0 || sink->info.distance_mm != 0
                             ? "exchange:measurement"
                             : "exchange";
    g_auto(SlHid) type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, strlen(groups) + 1);
    g_auto(SlHid) space = H5Screate(H5S_SCALAR);
    g_auto(SlHid) creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_obj_track_times(creation, false);
    g_auto(SlHid) dataset = H5Dcreate2(((const Hdf5Sink *)sink->state)->file, "implements", type,
                                       space, H5P_DEFAULT, creation, H5P_DEFAULT);
    return check(sink, dataset, error) &&
           check(sink, H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, groups), error);
}

static bool write_setup(const SlSink *sink, GError **error)
{
    const SlImageInfo *info = &sink->info;
    int64_t count = info->kind == SL_KIND_SINOGRAM ? info->shape.y : info->shape.z;
    return write_implements(sink, error) &&
           (!info->angles || write_numbers(sink, SL_HDF5_EXCHANGE "/theta", info->angles, count,
                                           "degrees", error)) &&
           (info->energy_kev == 0 ||
            write_numbers(sink, SL_HDF5_ENERGY, &info->energy_kev, 1, "keV", error)) &&
           (info->distance_mm == 0 ||
            write_numbers(sink, SL_HDF5_DISTANCE, &info->distance_mm, 1, "mm", error));
}

/* The frames are read without the library's lock: another reader may hold theirs and await it. */
static bool write_frames(const SlSink *sink, const char *path, SlSource *frames, GError **error)
{
    /* Beside rescaled data they would correct it wrongly. */
    if (!frames || frames->info.shape.c > 1 || sink->is_rescaled)
        return true;
    SlShape shape = frames->info.shape;
    SlAxes axes = {3, "ZYX", {shape.z, shape.y, shape.x}};
    g_autofree float *plane =
        sl_try_allocate(shape.y * shape.x, sizeof(float), frames->name, error);
    for (int64_t z = 0; z < shape.z; z++) {
        SlBox box = sl_box_slice(shape, 0, z);
        if (!plane || !sl_source_read_values(frames, box, plane, error))
            return false;
        SL_HDF5_LOCK_SCOPE();
        g_auto(SlHid) dataset =
            z == 0 ? create_dataset(sink, path, SL_DTYPE_FLOAT32, &axes, error)
                   : sl_hdf5_open_dataset(((const Hdf5Sink *)sink->state)->file,
                                          sl_output_path(sink->output), path, error);
        if (dataset < 0 || !write_box(sink, dataset, &axes, box, SL_DTYPE_FLOAT32, plane, error))
            return false;
    }
    return true;
}

static bool write_attributes(const SlSink *sink, GError **error)
{
    const Hdf5Sink *state = sink->state;
    const SlImageInfo *info = &sink->info;
    bool is_plain_scan =
        info->kind == SL_KIND_PROJECTIONS && g_str_equal(state->axes.letters, "ZYX");
    uint8_t is_sinogram = info->kind == SL_KIND_SINOGRAM;
    /* Fiji and ilastik need all three. */
    SlPixelSize size = info->pixel_size;
    const double sizes[] = {size.z > 0 ? size.z : size.x, size.y, size.x};
    uint8_t is_color = info->is_color;
    return put_text(sink, state->dataset, SL_HDF5_AXES,
                    is_plain_scan ? "theta:y:x" : state->axes.letters, error) &&
           put_text(sink, state->dataset, SL_HDF5_MEANING, sink->meaning, error) &&
           (!is_sinogram || put_attribute(sink, state->dataset, SL_HDF5_IS_SINOGRAM,
                                          H5T_NATIVE_UINT8, 1, &is_sinogram, error)) &&
           (info->shape.c == 1 || put_attribute(sink, state->dataset, SL_HDF5_IS_COLOR,
                                                H5T_NATIVE_UINT8, 1, &is_color, error)) &&
           (size.x == 0 || put_attribute(sink, state->dataset, SL_HDF5_PIXEL_SIZE,
                                         H5T_NATIVE_DOUBLE, 3, sizes, error)) &&
           (size.x == 0 || size.z > 0 ||
            put_attribute(sink, state->dataset, SL_HDF5_HAS_SPACING, H5T_NATIVE_UINT8, 1,
                          &(uint8_t){0}, error));
}

static bool is_exchange(const SlImageInfo *info)
{
    return info->kind == SL_KIND_PROJECTIONS || (info->angles && info->kind == SL_KIND_SINOGRAM);
}

static const char *data_path(const SlImageInfo *info)
{
    return is_exchange(info) ? SL_HDF5_EXCHANGE "/data" : "/data";
}

static SlAxes stored_axes(SlShape shape, SlKind kind)
{
    SlAxes axes = sl_axes_of_shape(shape, true);
    return kind == SL_KIND_PROJECTIONS && axes.rank == 2 ? (SlAxes){3, "ZYX", {1, shape.y, shape.x}}
                                                         : axes;
}

static bool map_parts(const SlSink *sink, bool is_raw, SlHid layout, const SlHdf5Part *parts,
                      int64_t count, GError **error)
{
    const Hdf5Sink *state = sink->state;
    const SlAxes *axes = is_raw ? &state->raw_axes : &state->axes;
    SlShape shape = sl_axes_shape(axes);
    g_auto(SlHid) whole = space_of(axes);
    for (int64_t i = 0, first = 0; i < count; first += parts[i++].slices) {
        SlSpan spans[SL_MAX_RANK];
        for (int axis = 0; axis < axes->rank; axis++)
            spans[axis] = axes->letters[axis] == 'Z' ? (SlSpan){first, parts[i].slices}
                                                     : (SlSpan){0, axes->lengths[axis]};
        sl_hdf5_select(whole, H5S_SELECT_SET, axes->rank, spans);
        shape.z = parts[i].slices;
        SlAxes part_axes =
            is_raw ? sl_axes_of_shape(shape, false) : stored_axes(shape, sink->info.kind);
        g_auto(SlHid) part = space_of(&part_axes);
        g_autoptr(GString) path = g_string_new(parts[i].path);
        g_string_replace(path, "%", "%%", 0); /* HDF5 takes the name as a pattern */
        if (!check(sink,
                   H5Pset_virtual(layout, whole, path->str,
                                  is_raw ? SL_HDF5_RAW : data_path(&sink->info), part),
                   error))
            return false;
    }
    return true;
}

static bool create_raw(SlSink *sink, const SlHdf5Part *parts, int64_t count, GError **error)
{
    Hdf5Sink *state = sink->state;
    state->raw_axes = sl_axes_of_shape(sink->raw->shape, false);
    g_auto(SlHid) layout = H5Pcreate(H5P_DATASET_CREATE);
    if (count == 0) /* so that its place does not depend on which thread writes first */
        H5Pset_alloc_time(layout, H5D_ALLOC_TIME_EARLY);
    if (!map_parts(sink, true, layout, parts, count, error))
        return false;
    state->raw =
        create_laid_out(sink, SL_HDF5_RAW, SL_DTYPE_FLOAT32, &state->raw_axes, layout, error);
    g_autofree char *meaning = sl_meaning_format(sink->raw);
    return state->raw >= 0 &&
           put_text(sink, state->raw, SL_HDF5_AXES, state->raw_axes.letters, error) &&
           put_text(sink, state->raw, SL_HDF5_MEANING, meaning, error) &&
           put_attribute(sink, state->raw, SL_HDF5_RAW_CHANNEL, H5T_NATIVE_INT64, 1,
                         &sink->raw_channel, error);
}

static bool create_file(SlSink *sink, const SlHdf5Part *parts, int64_t count, GError **error)
{
    SL_HDF5_LOCK_SCOPE();
    const SlImageInfo *info = &sink->info;
    Hdf5Sink *state = g_new(Hdf5Sink, 1);
    *state = (Hdf5Sink){H5I_INVALID_HID, H5I_INVALID_HID, H5I_INVALID_HID,
                        .axes = stored_axes(info->shape, info->kind)};
    sink->state = state;
    sink->channels_last = true;

    g_auto(SlHid) access = sl_hdf5_file_access();
    state->file =
        H5Fcreate(sl_output_temporary_path(sink->output), H5F_ACC_TRUNC, H5P_DEFAULT, access);
    if (!check(sink, state->file, error))
        return false;
    g_auto(SlHid) layout = H5Pcreate(H5P_DATASET_CREATE);
    if (!map_parts(sink, false, layout, parts, count, error))
        return false;
    state->dataset =
        create_laid_out(sink, data_path(info), sink->dtype, &state->axes, layout, error);
    return state->dataset >= 0 && write_attributes(sink, error) &&
           (!sink->embedded_text ||
            put_text(sink, state->file, SL_HDF5_RECIPE, sink->embedded_text, error)) &&
           (!is_exchange(info) || write_setup(sink, error)) &&
           (!sink->raw || create_raw(sink, parts, count, error));
}

static bool begin_with(SlSink *sink, const SlHdf5Part *parts, int64_t count, GError **error)
{
    return create_file(sink, parts, count, error) &&
           (sink->info.kind != SL_KIND_PROJECTIONS ||
            (write_frames(sink, SL_HDF5_EXCHANGE "/data_white", sink->info.flats, error) &&
             write_frames(sink, SL_HDF5_EXCHANGE "/data_dark", sink->info.darks, error)));
}

static bool begin(SlSink *sink, GError **error)
{
    return begin_with(sink, NULL, 0, error);
}

static bool write_slice(SlSink *sink, int64_t index, const void *stored, GError **error)
{
    SL_HDF5_LOCK_SCOPE();
    const Hdf5Sink *state = sink->state;
    SlShape shape = sink->info.shape;
    return write_box(sink, state->dataset, &state->axes,
                     sl_box_slice(shape, index / shape.z, index % shape.z), sink->dtype, stored,
                     error);
}

static bool write_raw(SlSink *sink, SlBox box, const float *samples, GError **error)
{
    SL_HDF5_LOCK_SCOPE();
    const Hdf5Sink *state = sink->state;
    return write_box(sink, state->raw, &state->raw_axes, box, SL_DTYPE_FLOAT32, samples, error);
}

static bool write_valid(const SlSink *sink, GError **error)
{
    size_t size;
    const void *bytes = g_bytes_get_data(sink->valid, &size);
    SlAxes axes = {1, "X", {(int64_t)size}};
    g_auto(SlHid) dataset = create_dataset(sink, SL_HDF5_VALID, SL_DTYPE_UINT8, &axes, error);
    return dataset >= 0 &&
           write_box(sink, dataset, &axes, (SlBox){0}, SL_DTYPE_UINT8, bytes, error);
}

static bool finish(SlSink *sink, GError **error)
{
    SL_HDF5_LOCK_SCOPE();
    Hdf5Sink *state = sink->state;
    if ((sink->valid && !write_valid(sink, error)) ||
        !check(sink, H5Fflush(state->file, H5F_SCOPE_LOCAL), error))
        return false;
    SlHid file = state->file;
    sl_hdf5_close(state->dataset);
    sl_hdf5_close(state->raw);
    state->file = state->dataset = state->raw = H5I_INVALID_HID;
    return check(sink, H5Fclose(file), error);
}

static void free_sink(void *data)
{
    SL_HDF5_LOCK_SCOPE();
    Hdf5Sink *state = data;
    sl_hdf5_close(state->dataset);
    sl_hdf5_close(state->raw);
    sl_hdf5_close(state->file);
    g_free(state);
}

const SlSinkClass sl_hdf5_sink = {.begin = begin,
                                  .write_slice = write_slice,
                                  .finish = finish,
                                  .free_state = free_sink,
                                  .write_raw = write_raw};

/* `slices` are those of the whole that the part holds. */
static bool add_valid_of_part(SlValidRegion *whole, SlSpan slices, const char *path, GError **error)
{
    SL_HDF5_LOCK_SCOPE();
    g_auto(SlHid) file = sl_hdf5_open_file(path, error);
    g_autoptr(GBytes) bytes = NULL;
    return file >= 0 && sl_hdf5_read_valid(file, path, &bytes, error) &&
           (!bytes || sl_valid_region_add_part(whole, bytes, slices, path, error));
}

static bool join_valid(SlSink *sink, const SlHdf5Part *parts, int64_t count, GError **error)
{
    const char *name = sl_output_path(sink->output);
    g_autofree char *folder = g_path_get_dirname(name);
    g_autoptr(SlValidRegion) whole = sl_valid_region_new(sink->info.shape, name, error);
    for (int64_t i = 0, first = 0; whole && i < count; first += parts[i++].slices) {
        g_autofree char *path = g_build_filename(folder, parts[i].path, NULL);
        if (!add_valid_of_part(whole, (SlSpan){first, parts[i].slices}, path, error))
            return false;
    }
    return whole && sl_valid_region_encode(whole, &sink->valid, error);
}

bool sl_write_hdf5_joined(SlOutput *output, const SlImageInfo *info, SlEncoding encoding,
                          const SlHdf5Part *parts, int64_t count, GError **error)
{
    SlSink sink = {0};
    bool is_written = sl_sink_init(&sink, output, info, encoding, error) &&
                      (!sink.has_valid_region || join_valid(&sink, parts, count, error)) &&
                      begin_with(&sink, parts, count, error) && finish(&sink, error);
    g_clear_pointer(&sink.state, free_sink);
    sl_sink_clear(&sink);
    return is_written;
}
