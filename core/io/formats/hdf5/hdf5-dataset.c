#include "core/io/formats/hdf5/hdf5-dataset.h"

#include "core/io/common/decode.h"
#include "core/io/common/format.h"
#include "core/io/formats/hdf5/hdf5-check.h"
#include "core/io/formats/hdf5/hdf5-chunks.h"

#include <string.h>

#define CHUNK_CACHE_BYTES ((size_t)128 << 20)
#define CHUNK_CACHE_SLOTS 10007

typedef struct {
    SlHid dataset;
    SlAxes axes;
    GArray *frames; /* NULL for all */
    SlFile *file;   /* the one that holds the data set */
    SlHdf5Storage storage;
    SlChunked *chunks; /* NULL if the library decodes them */
    bool flips_rows, flips_columns;
    GBytes *mask;     /* or NULL */
    GArray *scalings; /* or NULL */
    int scaled_rank;
} Dataset;

SlDtype sl_hdf5_describe(SlHid dataset, SlAxes *axes)
{
    hsize_t lengths[H5S_MAX_RANK];
    g_auto(SlHid) space = H5Dget_space(dataset);
    *axes = (SlAxes){.rank = H5Sget_simple_extent_dims(space, lengths, NULL)};
    for (int axis = 0; axis < MIN(axes->rank, SL_MAX_RANK); axis++)
        axes->lengths[axis] = (int64_t)MIN(lengths[axis], INT64_MAX);

    g_auto(SlHid) type = H5Dget_type(dataset);
    int64_t size = (int64_t)H5Tget_size(type);
    switch (H5Tget_class(type)) {
    case H5T_INTEGER:
        return sl_dtype_find(H5Tget_sign(type) == H5T_SGN_NONE ? 'u' : 'i', size);
    case H5T_FLOAT:
        return sl_dtype_find('f', size);
    case H5T_ENUM: /* as h5py stores booleans */
        return H5Tget_nmembers(type) == 2 ? sl_dtype_find('b', size) : SL_DTYPE_AUTO;
    default:
        return SL_DTYPE_AUTO;
    }
}

GArray *sl_hdf5_read_numbers(SlHid file, const char *name, const char *path, char **unit,
                             GError **error)
{
    g_auto(SlHid) dataset = sl_hdf5_open_dataset(file, name, path, error);
    g_auto(SlHdf5Storage) storage = {0};
    if (dataset < 0 || !sl_hdf5_storage_check(dataset, name, &storage, error))
        return NULL;
    g_auto(SlHid) space = H5Dget_space(dataset);
    hssize_t count = H5Sget_simple_extent_npoints(space);
    if (count < 0 || count > SL_HDF5_MAX_NUMBERS) {
        sl_fail(error, SL_ERROR_DATA, _("%s: %s holds %lld values; the limit is %d"), name, path,
                (long long)count, SL_HDF5_MAX_NUMBERS);
        return NULL;
    }
    if (!sl_check_memory(count, SL_HDF5_BYTES_PER_NUMBER, name, error))
        return NULL;
    g_autoptr(GArray) numbers = g_array_sized_new(TRUE, TRUE, sizeof(double), 1);
    g_array_set_size(numbers, count);
    if (H5Dread(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, numbers->data) < 0) {
        sl_hdf5_fail(name, path, error);
        return NULL;
    }
    if (unit) {
        *unit = sl_hdf5_text_attribute(dataset, "units");
        *unit = *unit ? *unit : sl_hdf5_text_attribute(dataset, "unit");
    }
    return g_steal_pointer(&numbers);
}

/* The stored frames that follow one another from the `first` of these kept ones on. */
static SlSpan find_run(const Dataset *state, SlSpan kept, int64_t first)
{
    const int64_t *frames = &g_array_index(state->frames, int64_t, kept.start);
    int64_t end = first + 1;
    while (end < kept.count && frames[end] == frames[end - 1] + 1)
        end++;
    return (SlSpan){frames[first], end - first};
}

/* Selects the spans in `space`, where those of the first axis count kept frames. */
static void select_spans(const Dataset *state, const SlSpan *spans, SlHid space)
{
    int rank = state->axes.rank;
    if (!state->frames) {
        sl_hdf5_select(space, H5S_SELECT_SET, rank, spans);
        return;
    }
    for (int64_t first = 0; first < spans[0].count;) {
        const SlSpan run[] = {find_run(state, spans[0], first), spans[1], spans[2]};
        sl_hdf5_select(space, first ? H5S_SELECT_OR : H5S_SELECT_SET, 3, run);
        first += run[0].count;
    }
}

/* Kept frames are read in runs. */
static bool read_chunks(const Dataset *state, const SlSpan *spans, float *stored)
{
    if (!state->frames)
        return sl_chunked_read(state->chunks, spans, false, stored, NULL);
    for (int64_t first = 0; first < spans[0].count;) {
        const SlSpan run[] = {find_run(state, spans[0], first), spans[1], spans[2]};
        if (!sl_chunked_read(state->chunks, run, false,
                             stored + first * run[1].count * run[2].count, NULL))
            return false;
        first += run[0].count;
    }
    return true;
}

static bool read_as(const SlSource *source, SlHid type, const SlSpan *spans, void *stored,
                    GError **error)
{
    SL_HDF5_LOCK_SCOPE();
    const Dataset *state = source->state;
    g_auto(SlHid) memory = sl_hdf5_packed_space(state->axes.rank, spans);
    g_auto(SlHid) space = H5Dget_space(state->dataset);
    select_spans(state, spans, space);
    return H5Dread(state->dataset, type, memory, space, H5P_DEFAULT, stored) >= 0 ||
           sl_hdf5_fail(source->name, _("the data cannot be read"), error);
}

static void rescale(const Dataset *state, const SlSpan *spans, float *stored)
{
    int64_t blocks = 1;
    for (int axis = 0; axis < state->scaled_rank; axis++)
        blocks *= spans[axis].count;
    int64_t count = sl_axes_count(&state->axes, spans) / blocks;
    for (int64_t block = 0; block < blocks; block++) {
        int64_t index = 0, stride = 1, rest = block;
        for (int axis = state->scaled_rank - 1; axis >= 0; axis--) {
            index += (spans[axis].start + rest % spans[axis].count) * stride;
            rest /= spans[axis].count;
            stride *= state->axes.lengths[axis];
        }
        SlHdf5Scaling scaling = g_array_index(state->scalings, SlHdf5Scaling, index);
        for (int64_t i = block * count; i < (block + 1) * count; i++)
            stored[i] = (float)(scaling.scale * stored[i] + scaling.offset);
    }
}

static bool read_spans(const void *data, const SlSpan *spans, float *stored, GError **error)
{
    const SlSource *source = data;
    const Dataset *state = source->state;
    if (!(state->chunks && read_chunks(state, spans, stored)) &&
        !read_as(source, H5T_NATIVE_FLOAT, spans, stored, error))
        return false;
    if (state->scalings)
        rescale(state, spans, stored);
    return true;
}

static bool read_residual_spans(const void *data, const SlSpan *spans, float *stored,
                                GError **error)
{
    const SlSource *source = data;
    int64_t count = sl_axes_count(&((const Dataset *)source->state)->axes, spans);
    g_autofree double *values = sl_try_allocate(count, sizeof *values, source->name, error);
    if (!values || !read_as(source, H5T_NATIVE_DOUBLE, spans, values, error))
        return false;
    sl_decode((SlStorage){SL_DTYPE_FLOAT64, .gives_residuals = true}, values, 1, count, stored);
    return true;
}

static bool check_unchanged(const Dataset *state, GError **error)
{
    return sl_file_check_unchanged(state->file, error) &&
           sl_hdf5_storage_check_unchanged(&state->storage, error);
}

static bool read_with(SlReadSpans read, SlSource *source, SlBox box, float *samples, GError **error)
{
    const Dataset *state = source->state;
    SlShape shape = source->info.shape;
    if (state->flips_rows)
        box.y.start = shape.y - sl_span_end(box.y);
    if (!check_unchanged(state, error) ||
        !sl_axes_read(&state->axes, box, read, source, source->name, samples, error))
        return false;
    int64_t planes = box.z.count * shape.c, count = box.y.count * shape.x;
    for (int64_t plane = 0; state->mask && read == read_spans && plane < planes; plane++) {
        const uint8_t *mask =
            (const uint8_t *)g_bytes_get_data(state->mask, NULL) + box.y.start * shape.x;
        for (int64_t i = 0; i < count; i++)
            samples[plane * count + i] = mask[i] ? NAN : samples[plane * count + i];
    }
    sl_flip_planes(samples, planes, box.y.count, shape.x, state->flips_rows, state->flips_columns);
    return true;
}

static bool read_dataset(SlSource *source, SlBox box, float *samples, GError **error)
{
    return read_with(read_spans, source, box, samples, error);
}

static bool read_residuals(SlSource *source, SlBox box, float *samples, GError **error)
{
    return read_with(read_residual_spans, source, box, samples, error);
}

static bool read_part(SlSource *source, SlBox box, SlSpan channels, SlSpan columns, float *samples,
                      GError **error)
{
    const Dataset *state = source->state;
    return check_unchanged(state, error) &&
           sl_axes_read_part(&state->axes, box, channels, columns, read_spans, source, source->name,
                             samples, error);
}

static void offer_parts(SlSource *source, const Dataset *state)
{
    g_auto(SlHid) creation = H5Dget_create_plist(state->dataset);
    hsize_t lengths[H5S_MAX_RANK];
    SlAxes chunk = state->axes;
    if (H5Pget_chunk(creation, H5S_MAX_RANK, lengths) != chunk.rank)
        return;
    for (int axis = 0; axis < chunk.rank; axis++)
        chunk.lengths[axis] = (int64_t)CLAMP(lengths[axis], 1, (hsize_t)chunk.lengths[axis]);
    sl_source_offer_parts(source, read_part, &chunk);
}

static void free_dataset(void *data)
{
    SL_HDF5_LOCK_SCOPE();
    Dataset *state = data;
    sl_chunked_free(state->chunks);
    sl_hdf5_close(state->dataset);
    g_clear_pointer(&state->frames, g_array_unref);
    g_clear_pointer(&state->scalings, g_array_unref);
    g_bytes_unref(state->mask);
    sl_hdf5_storage_clear(&state->storage);
    sl_file_unref(state->file);
    g_free(state);
}

/* From an attribute such as "ZYX" or Data Exchange's "theta:y:x"; NULL if it names other axes. */
static char *stored_letters(SlHid dataset, const SlAxes *axes)
{
    g_autofree char *text = sl_hdf5_text_attribute(dataset, SL_HDF5_AXES);
    if (!text)
        return NULL;
    g_autoptr(GString) letters = g_string_new(text);
    const char *const angle_names[] = {"theta_white", "theta_dark", "theta"};
    for (size_t i = 0; i < G_N_ELEMENTS(angle_names); i++)
        g_string_replace(letters, angle_names[i], "z", 0);
    g_string_replace(letters, ":", "", 0);
    SlAxes named = *axes;
    return sl_axes_name(&named, letters->str, "", NULL) ? g_strdup(named.letters) : NULL;
}

static void read_appearance(SlSource *source, const Dataset *state)
{
    double is_color = sl_axes_suggest_color(&state->axes);
    sl_hdf5_number_attribute(state->dataset, SL_HDF5_IS_COLOR, &is_color, 1);
    sl_source_set_appearance(source, is_color != 0 && source->info.shape.c >= 3);

    double is_sinogram = 0;
    sl_hdf5_number_attribute(state->dataset, SL_HDF5_IS_SINOGRAM, &is_sinogram, 1);
    if (is_sinogram != 0)
        source->info.kind = SL_KIND_SINOGRAM;

    double sizes[3];
    int count = sl_hdf5_number_attribute(state->dataset, SL_HDF5_PIXEL_SIZE, sizes, 3);
    double has_spacing = count == 3;
    sl_hdf5_number_attribute(state->dataset, SL_HDF5_HAS_SPACING, &has_spacing, 1);
    if (count >= 2)
        source->info.pixel_size = (SlPixelSize){
            sl_length_or_unknown(sizes[count - 1]), sl_length_or_unknown(sizes[count - 2]),
            count == 3 && has_spacing != 0 ? sl_length_or_unknown(sizes[0]) : 0};
}

/* Compressed chunks are worth keeping. Plain ones are not: without room for them, the library
 * reads just the rows asked for. */
static void size_chunk_cache(Dataset *state, SlHid file, const char *path)
{
    g_auto(SlHid) access = sl_hdf5_dataset_access();
    size_t bytes = CHUNK_CACHE_BYTES / MAX(state->storage.compressed_datasets, 1);
    H5Pset_chunk_cache(access, CHUNK_CACHE_SLOTS, state->storage.compressed_datasets ? bytes : 0,
                       0);
    sl_hdf5_close(state->dataset);
    state->dataset = H5Dopen2(file, path, access);
}

SlSource *sl_hdf5_source_new(SlHid file, const char *name, const char *path, const char *letters,
                             const char *fallback_letters, GError **error)
{
    static const SlSourceClass class = {"hdf5", read_dataset, free_dataset, read_residuals};
    Dataset *state = g_new0(Dataset, 1);
    state->dataset = sl_hdf5_open_dataset(file, name, path, error);
    g_autoptr(SlSource) source = sl_source_new(&class, name, state);
    if (state->dataset < 0 || !sl_hdf5_storage_check(state->dataset, name, &state->storage, error))
        return NULL;
    source->dtype = sl_hdf5_describe(state->dataset, &state->axes);
    if (source->dtype == SL_DTYPE_AUTO) {
        sl_fail(error, SL_ERROR_DATA, _("%s: %s does not hold real numbers"), name, path);
        return NULL;
    }

    g_autofree char *own_letters = stored_letters(state->dataset, &state->axes);
    const char *chosen = letters ? letters : own_letters;
    if (!chosen && fallback_letters && (int)strlen(fallback_letters) == state->axes.rank)
        chosen = fallback_letters;
    if (!sl_axes_name(&state->axes, chosen, name, error))
        return NULL;
    g_autofree char *holder = sl_hdf5_holder_path(state->dataset);
    state->file = sl_file_open(holder, error);
    if (!state->file)
        return NULL;
    source->info.shape = sl_axes_shape(&state->axes);
    read_appearance(source, state);
    if (state->storage.has_unwritten_parts)
        sl_source_warn(source, _("%s: parts of %s were never written; they read as its fill value"),
                       name, path);
    size_chunk_cache(state, file, path);
    offer_parts(source, state);
    state->chunks = sl_hdf5_chunks_new(state->dataset, &state->axes, source->dtype);
    return g_steal_pointer(&source);
}

SlAxes sl_hdf5_source_axes(const SlSource *source)
{
    return ((const Dataset *)source->state)->axes;
}

void sl_hdf5_source_keep_frames(SlSource *source, GArray *frames)
{
    Dataset *state = source->state;
    state->frames = g_array_ref(frames);
    state->axes.lengths[0] = frames->len;
    source->info.shape.z = frames->len;
}

void sl_hdf5_source_flip(SlSource *source, bool flips_rows, bool flips_columns)
{
    Dataset *state = source->state;
    state->flips_rows = flips_rows;
    state->flips_columns = flips_columns;
    source->read_part = flips_rows || flips_columns ? NULL : source->read_part;
}

void sl_hdf5_source_blank(SlSource *source, GBytes *mask)
{
    ((Dataset *)source->state)->mask = g_bytes_ref(mask);
    source->gaps = MAX(source->gaps, SL_GAPS_NAN);
    source->read_part = NULL;
}

void sl_hdf5_source_rescale(SlSource *source, GArray *scalings, int rank)
{
    Dataset *state = source->state;
    state->scalings = g_array_ref(scalings);
    state->scaled_rank = rank;
    source->dtype = SL_DTYPE_FLOAT32;
    source->info.white = 0;
}
