#include "core/io/formats/hdf5/hdf5-dimensions.h"

#include "core/io/common/decode.h"
#include "core/io/common/format.h"
#include "core/io/common/json-tree.h"
#include "core/io/common/pattern.h"
#include "core/io/formats/hdf5/hdf5-dataset.h"

#include <string.h>

#define VELOX_GROUP "^/Data/Image/[^/]+/"
#define MAX_VELOX_METADATA (1 << 22)

typedef struct {
    char letter;                 /* 0 if its name gives none */
    double micrometres, seconds; /* of a step; 0 if it is none */
} Dimension;

typedef struct {
    Dimension axes[SL_MAX_RANK];
    bool names_axes; /* else the array's usual letters hold */
} Dimensions;

bool sl_hdf5_is_setting(const SlHdf5Entry *entry)
{
    return sl_matches(VELOX_GROUP
                      "Metadata$|^/minc-2.0/image/\\d+/image-m(in|ax)$|/detectorSpecific/",
                      entry->path);
}

/* EMD writes its units as "[n_m]". */
static void set_step(Dimension *dimension, double step, const char *unit)
{
    g_autoptr(GString) plain = g_string_new(unit);
    g_string_replace(plain, "_", "", 0);
    g_strstrip(g_strdelimit(plain->str, "[]", ' '));
    dimension->micrometres = sl_length_micrometres(fabs(step), sl_unit_micrometres(plain->str));
    dimension->seconds = sl_duration_seconds(fabs(step), plain->str);
}

/* From the coordinates along an axis. EMD may give only the first two, and NeXus the bins' edges.
 */
static void measure_axis(const SlHdf5File *file, const SlHdf5Entry *entry, Dimension *dimension)
{
    g_autofree char *unit = NULL;
    g_autoptr(GArray) places =
        entry ? sl_hdf5_read_numbers(file->file, file->name, entry->path, &unit, NULL) : NULL;
    if (!places || places->len < 2 || !unit)
        return;
    const double *at = (const void *)places->data;
    double step = (at[places->len - 1] - at[0]) / (places->len - 1);
    if (fabs(at[1] - at[0] - step) < 0.05 * fabs(step))
        set_step(dimension, sl_round_digits(step, entry->dtype == SL_DTYPE_FLOAT32 ? 6 : 12), unit);
}

/* The last axes with such names take these letters. */
static void name_plane(Dimensions *dimensions, char *const *names, int rank)
{
    static const char *const patterns[] = {"(?i)(^|[_ ]|^[qrk])x$", "(?i)(^|[_ ]|^[qrk])y$",
                                           "(?i)(^|[_ ])z$"};
    for (int i = 0; i < 3; i++)
        for (int axis = rank - 1; axis >= 0; axis--)
            if (sl_matches(patterns[i], names[axis])) {
                dimensions->axes[axis].letter = "XYZ"[i];
                break;
            }
}

static bool describe_berkeley(const SlHdf5File *file, const SlHdf5Entry *data,
                              Dimensions *dimensions)
{
    g_auto(SlHid) group = sl_hdf5_open_parent(file->file, data->path);
    if (H5Aexists(group, "emd_group_type") <= 0)
        return false;
    int first = sl_hdf5_index_sibling(file->index, data, "dim0") ? 0 : 1;
    g_auto(GStrv) names = g_new0(char *, data->axes.rank + 1);
    for (int axis = 0; axis < data->axes.rank; axis++) {
        g_autofree char *name = g_strdup_printf("dim%d", first + axis);
        const SlHdf5Entry *entry = sl_hdf5_index_sibling(file->index, data, name);
        names[axis] = sl_hdf5_entry_text(file, entry, "name");
        measure_axis(file, entry, &dimensions->axes[axis]);
    }
    name_plane(dimensions, names, data->axes.rank);
    dimensions->names_axes = true;
    return true;
}

/* Each frame has a column of JSON. */
static JsonNode *read_velox_metadata(const SlHdf5File *file, const SlHdf5Entry *data)
{
    const SlHdf5Entry *entry = sl_hdf5_index_sibling(file->index, data, "Metadata");
    if (!entry || entry->axes.rank != 2 || entry->axes.lengths[0] > MAX_VELOX_METADATA)
        return NULL;
    const SlSpan spans[] = {{0, entry->axes.lengths[0]}, {0, 1}};
    g_auto(SlHid) dataset = sl_hdf5_open_dataset(file->file, file->name, entry->path, NULL);
    g_auto(SlHid) space = H5Dget_space(dataset);
    g_auto(SlHid) memory = sl_hdf5_packed_space(2, spans);
    sl_hdf5_select(space, H5S_SELECT_SET, 2, spans);
    g_autofree char *text = g_malloc0(spans[0].count + 1);
    return H5Dread(dataset, H5T_NATIVE_UINT8, memory, space, H5P_DEFAULT, text) >= 0
               ? sl_json_parse(text, (int64_t)strlen(text), file->name, NULL)
               : NULL;
}

static bool describe_velox(const SlHdf5File *file, const SlHdf5Entry *data, Dimensions *dimensions)
{
    if (data->axes.rank != 3 || !sl_matches(VELOX_GROUP "Data$", data->path))
        return false;
    *dimensions = (Dimensions){{{.letter = 'Y'}, {.letter = 'X'}, {.letter = 'T'}}, true};
    g_autoptr(JsonNode) root = read_velox_metadata(file, data);
    JsonNode *result = sl_json_member(root, "BinaryResult");
    set_step(&dimensions->axes[0], sl_json_number(sl_json_member(result, "PixelSize/height"), 0),
             sl_json_text(sl_json_member(result, "PixelUnitY"), ""));
    set_step(&dimensions->axes[1], sl_json_number(sl_json_member(result, "PixelSize/width"), 0),
             sl_json_text(sl_json_member(result, "PixelUnitX"), ""));
    if (data->axes.lengths[2] > 1)
        set_step(&dimensions->axes[2], sl_json_number(sl_json_member(root, "Scan/FrameTime"), 0),
                 "s");
    return true;
}

/* The spatial axes stay in the order of storage. */
static bool describe_minc(const SlHdf5File *file, const SlHdf5Entry *data, Dimensions *dimensions)
{
    g_autofree char *order = sl_hdf5_entry_text(file, data, "dimorder");
    g_auto(GStrv) names = g_strsplit(order, ",", -1);
    if (!g_str_equal(data->path, SL_HDF5_MINC_IMAGE) ||
        (int)g_strv_length(names) != data->axes.rank)
        return false;
    const char *spatial = "XYZ";
    for (int axis = data->axes.rank - 1; axis >= 0; axis--) {
        Dimension *dimension = &dimensions->axes[axis];
        g_autofree char *path = g_strconcat("/minc-2.0/dimensions/", names[axis], NULL);
        const SlHdf5Entry *entry = sl_hdf5_index_find(file->index, path);
        g_autofree char *unit = sl_hdf5_entry_text(file, entry, "units");
        bool is_spatial = g_str_has_suffix(names[axis], "space"),
             is_time = g_str_equal(names[axis], "time");
        double step = is_spatial;
        sl_hdf5_entry_numbers(file, entry, "step", &step, 1);
        set_step(dimension, step, *unit ? unit : is_spatial ? "mm" : "s");
        if (is_spatial && *spatial)
            dimension->letter = *spatial++;
        else if (is_time || g_str_equal(names[axis], "vector_dimension"))
            dimension->letter = is_time ? 'T' : 'C';
    }
    dimensions->names_axes = true;
    return true;
}

static void describe_nxdata(const SlHdf5File *file, const SlHdf5Entry *data, Dimensions *dimensions)
{
    g_auto(SlHid) group = sl_hdf5_open_parent(file->file, data->path);
    g_auto(GStrv) listed = sl_hdf5_texts(group, "axes");
    g_autofree char *joined =
        *listed ? g_strjoinv(":", listed) : sl_hdf5_entry_text(file, data, "axes");
    g_auto(GStrv) names = g_strsplit_set(joined, ":,", -1);
    for (int axis = 0; (int)g_strv_length(names) == data->axes.rank && axis < data->axes.rank;
         axis++) {
        const SlHdf5Entry *entry =
            sl_hdf5_index_sibling(file->index, data, g_strstrip(names[axis]));
        if (entry && entry->axes.rank == 1 &&
            ABS(entry->axes.lengths[0] - data->axes.lengths[axis]) <= 1)
            measure_axis(file, entry, &dimensions->axes[axis]);
    }
}

/* Axes without a name: the last two lengths are the plane, a time is T, and the rest count as
 * usual. */
static void complete_letters(const Dimensions *dimensions, int rank, char *letters)
{
    for (int axis = 0; axis < rank; axis++)
        letters[axis] = dimensions->axes[axis].letter ? dimensions->axes[axis].letter : '?';
    for (int pass = 0; pass < 2; pass++)
        for (int axis = rank - 1; axis >= 0; axis--) {
            const Dimension *dimension = &dimensions->axes[axis];
            const char *free = pass                                 ? "XYZTC"
                               : dimension->micrometres > 0         ? "XYZ"
                               : dimension->seconds > 0 && rank > 2 ? "T"
                                                                    : "";
            free += strspn(free, letters);
            if (letters[axis] == '?' && *free)
                letters[axis] = *free;
        }
}

static void calibrate(SlSource *source, const Dimensions *dimensions)
{
    SlAxes axes = sl_hdf5_source_axes(source);
    SlPixelSize size = {0};
    for (int axis = 0; axis < axes.rank; axis++) {
        const Dimension *dimension = &dimensions->axes[axis];
        size.x = axes.letters[axis] == 'X' ? dimension->micrometres : size.x;
        size.y = axes.letters[axis] == 'Y' ? dimension->micrometres : size.y;
        size.z = axes.letters[axis] == 'Z' ? dimension->micrometres : size.z;
        if (strchr("TZ", axes.letters[axis]) && dimension->seconds > 0)
            source->info.time_step = dimension->seconds;
    }
    if (size.x > 0 && size.y > 0)
        source->info.pixel_size = size;
}

/* MINC spreads the valid range of its integers over each slice's own range of real values. */
static bool rescale_minc(const SlHdf5File *file, const SlHdf5Entry *data, SlSource *source,
                         GError **error)
{
    const SlHdf5Entry *lows = sl_hdf5_index_sibling(file->index, data, "image-min");
    const SlHdf5Entry *highs = sl_hdf5_index_sibling(file->index, data, "image-max");
    if (!lows || !highs || source->dtype >= SL_DTYPE_FLOAT16)
        return true;
    g_autoptr(GArray) low = sl_hdf5_read_numbers(file->file, file->name, lows->path, NULL, error);
    g_autoptr(GArray) high =
        low ? sl_hdf5_read_numbers(file->file, file->name, highs->path, NULL, error) : NULL;
    if (!high)
        return false;
    int rank = low->len == 1 ? 0 : lows->axes.rank;
    if (rank > data->axes.rank || low->len == 0 || high->len != low->len ||
        memcmp(lows->axes.lengths, data->axes.lengths, rank * sizeof(int64_t)) != 0)
        return sl_fail(error, SL_ERROR_DATA, _("%s: %s differs in size from the data"), file->name,
                       lows->path);
    double levels = exp2(8.0 * (double)sl_dtype_size(source->dtype));
    double bottom = sl_dtype_kind(source->dtype) == 'i' ? -levels / 2 : 0;
    double range[] = {bottom, bottom + levels - 1};
    sl_hdf5_entry_numbers(file, data, "valid_range", range, 2);
    g_autoptr(GArray) scalings = g_array_new(FALSE, FALSE, sizeof(SlHdf5Scaling));
    bool is_identity = true;
    for (guint i = 0; i < low->len; i++) {
        double first = g_array_index(low, double, i);
        double scale = range[0] == range[1]
                           ? 0
                           : (g_array_index(high, double, i) - first) / fabs(range[1] - range[0]);
        SlHdf5Scaling scaling = {scale, first - scale * fmin(range[0], range[1])};
        g_array_append_val(scalings, scaling);
        is_identity &= scaling.scale == 1 && scaling.offset == 0;
    }
    if (!is_identity)
        sl_hdf5_source_rescale(source, scalings, rank);
    return true;
}

SlSource *sl_hdf5_open_described(const SlHdf5File *file, const SlHdf5Entry *data,
                                 const char *letters, GError **error)
{
    Dimensions dimensions = {0};
    char own[SL_MAX_RANK + 1] = "";
    if (data->axes.rank <= SL_MAX_RANK && !describe_velox(file, data, &dimensions) &&
        !describe_minc(file, data, &dimensions) && !describe_berkeley(file, data, &dimensions))
        describe_nxdata(file, data, &dimensions);
    if (dimensions.names_axes)
        complete_letters(&dimensions, data->axes.rank, own);
    g_autoptr(SlSource) source =
        sl_hdf5_source_new(file->file, file->name, data->path, letters, *own ? own : NULL, error);
    if (!source ||
        (g_str_equal(data->path, SL_HDF5_MINC_IMAGE) && !rescale_minc(file, data, source, error)))
        return NULL;
    calibrate(source, &dimensions);
    return g_steal_pointer(&source);
}
