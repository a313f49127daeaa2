/* OME-Zarr 0.1 to 0.5, and plain Zarr arrays: the axes, scale and channels of an image. */
#include "core/io/formats/zarr/zarr.h"

#include "core/io/common/meaning.h"
#include "core/io/common/pattern.h"
#include "core/io/common/relabel.h"
#include "core/io/common/valid-region.h"

#include <string.h>

/* By its name, or else its type. '?' for an axis that is neither of ours. */
static char axis_letter(JsonNode *axis)
{
    const char *name = sl_json_text(axis, sl_json_text(sl_json_member(axis, "name"), ""));
    const char *type = sl_json_text(sl_json_member(axis, "type"), name);
    if (g_ascii_strcasecmp(type, "time") == 0)
        return 'T';
    if (g_ascii_strcasecmp(type, "channel") == 0)
        return 'C';
    return sl_matches("(?i)^[tzcyx]$", name) ? g_ascii_toupper(*name) : '?';
}

/* Before 0.3 an image had five axes, and did not list them. Unknown ones take the free letters. */
static bool name_axes(const SlZarrImage *image, const SlZarrNode *node, SlAxes *axes,
                      const char *subject, GError **error)
{
    JsonNode *listed = sl_json_member(image->multiscale, "axes");
    listed = listed ? listed : sl_json_member(node->array, "dimension_names");
    listed = listed ? listed : sl_json_member(node->attributes, "_ARRAY_DIMENSIONS");
    if (axes->rank > SL_MAX_RANK || sl_json_length(listed) != axes->rank)
        return sl_axes_name(axes, image->multiscale && axes->rank == SL_MAX_RANK ? "TCZYX" : NULL,
                            subject, error);
    char letters[SL_MAX_RANK + 1] = "";
    for (int axis = 0; axis < axes->rank; axis++) {
        char letter = axis_letter(sl_json_element(listed, axis));
        letters[axis] = strchr(letters, letter) ? '?' : letter;
    }
    if (!strpbrk(letters, "TZCYX"))
        return sl_axes_name(axes, NULL, subject, error);
    for (int axis = axes->rank - 1; axis >= 0; axis--)
        if (letters[axis] == '?')
            letters[axis] = "XYZTC"[strspn("XYZTC", letters)];
    return sl_axes_name(axes, letters, subject, error);
}

static double scale_of(JsonNode *holder, int axis)
{
    JsonNode *steps = sl_json_member(holder, "coordinateTransformations");
    double scale = 1;
    for (int64_t i = 0; i < sl_json_length(steps); i++)
        scale *= sl_json_number(
            sl_json_element(sl_json_member(sl_json_element(steps, i), "scale"), axis), 1);
    return fabs(scale);
}

/* A scale without a unit is no length. */
static void calibrate(SlImageInfo *info, const SlZarrImage *image, const SlAxes *axes)
{
    JsonNode *level = sl_json_element(sl_json_member(image->multiscale, "datasets"), image->level);
    SlPixelSize size = {0};
    for (int axis = 0; axis < axes->rank; axis++) {
        const char *unit = sl_json_text(
            sl_json_member(sl_json_element(sl_json_member(image->multiscale, "axes"), axis),
                           "unit"),
            "");
        double step = scale_of(level, axis) * scale_of(image->multiscale, axis);
        double length = sl_length_micrometres(step, sl_unit_micrometres(unit));
        size.x = axes->letters[axis] == 'X' ? length : size.x;
        size.y = axes->letters[axis] == 'Y' ? length : size.y;
        size.z = axes->letters[axis] == 'Z' ? length : size.z;
        if (axes->letters[axis] == 'T' && axes->lengths[axis] > 1)
            info->time_step = sl_duration_seconds(step, unit);
    }
    if (size.x > 0 && size.y > 0)
        info->pixel_size = size;
}

/* White says nothing, as in OME-XML. */
static void name_channels(SlSource *source, JsonNode *channels)
{
    for (int64_t c = 0;
         sl_json_length(channels) == source->info.shape.c && c < source->info.shape.c; c++) {
        JsonNode *channel = sl_json_element(channels, c);
        const char *digits = sl_json_text(sl_json_member(channel, "color"), "");
        uint32_t color = (uint32_t)g_ascii_strtoull(digits + (*digits == '#'), NULL, 16) & 0xffffff;
        sl_source_set_channel(source, c,
                              (SlChannel){sl_json_text(sl_json_member(channel, "label"), NULL),
                                          color == 0xffffff ? 0 : color});
    }
}

static bool add_valid_part(SlValidRegion *region, const char *folder, const char *name,
                           GError **error)
{
    char *end;
    SlSpan slices = {g_ascii_strtoll(name, &end, 10), 0};
    slices.count = *end ? g_ascii_strtoll(end + 1, NULL, 10) : 0;
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autoptr(SlFile) file = sl_file_open(path, error);
    void *stored = file ? sl_try_allocate(file->size + 1, 1, path, error) : NULL;
    if (!stored)
        return false;
    g_autoptr(GBytes) bytes = g_bytes_new_take(stored, file->size);
    return sl_file_read(file, 0, stored, file->size, error) &&
           sl_valid_region_add_part(region, bytes, slices, path, error);
}

static bool read_meaning(SlSource *source, const SlZarrImage *image, GError **error)
{
    const char *text =
        sl_json_text(sl_json_member(image->attributes, SL_ZARR_OWN "/meaning"), NULL);
    if (text && !sl_meaning_apply(source, text, error))
        return false;
    g_autofree char *folder = g_build_filename(image->folder, SL_ZARR_VALID, NULL);
    if (!source->states_meaning || !g_file_test(folder, G_FILE_TEST_EXISTS))
        return true;
    g_autoptr(GPtrArray) names = sl_folder_list(folder, error);
    g_autoptr(SlValidRegion) region =
        names ? sl_valid_region_new(source->info.shape, source->name, error) : NULL;
    for (guint i = 0; region && i < names->len; i++)
        if (!add_valid_part(region, folder, names->pdata[i], error))
            return false;
    g_autoptr(GBytes) bytes = NULL;
    return region && sl_valid_region_encode(region, &bytes, error) &&
           (!bytes || sl_source_set_valid_region(source, bytes, error));
}

static SlSource *open_image(const SlZarrImage *image, const char *name, const char *letters,
                            GError **error)
{
    g_auto(SlZarrNode) node = {0};
    if (!sl_zarr_node_load(image->folder, &node, error))
        return NULL;
    if (!node.array) {
        sl_fail(error, SL_ERROR_DATA, _("%s: this Zarr array is missing"), image->folder);
        return NULL;
    }
    SlAxes axes;
    sl_zarr_describe(&node, &axes);
    g_autoptr(SlSource) source = name_axes(image, &node, &axes, name, error)
                                     ? sl_zarr_open_array(&node, &axes, name, error)
                                     : NULL;
    if (!source)
        return NULL;
    sl_source_set_appearance(source, sl_axes_suggest_color(&axes));
    calibrate(&source->info, image, &axes);
    name_channels(source, sl_zarr_ome(image->attributes, "omero/channels"));
    if (image->is_labels && source->dtype != SL_DTYPE_BOOL && source->dtype <= SL_DTYPE_INT64) {
        source->info.kind = SL_KIND_LABELS;
        source->info.white = 0;
    }
    if (!read_meaning(source, image, error))
        return NULL;
    if (!letters)
        return g_steal_pointer(&source);
    return (int)strlen(letters) == axes.rank ? sl_source_relabel_axes(source, &axes, letters, error)
                                             : sl_source_relabel(source, letters, error);
}

/* A plate has thousands of arrays, so opening reads only the chosen one's description. */
static void add_image(GPtrArray *datasets, const SlZarrImage *image, bool reads_size)
{
    g_auto(SlZarrNode) node = {0};
    SlAxes axes = {0};
    SlDtype dtype = reads_size && sl_zarr_node_load(image->folder, &node, NULL)
                        ? sl_zarr_describe(&node, &axes).dtype
                        : SL_DTYPE_AUTO;
    axes.rank = MIN(axes.rank, SL_MAX_RANK);
    sl_datasets_add_array(datasets, image->name, &axes,
                          dtype == SL_DTYPE_AUTO ? SL_DTYPE_FLOAT32 : dtype);
}

static void list_datasets(const SlFile *file, GPtrArray *datasets)
{
    g_autofree char *folder = g_path_get_dirname(file->path);
    g_autoptr(GArray) images = sl_zarr_list_images(folder, NULL);
    for (guint i = 0; images && i < images->len; i++)
        add_image(datasets, &g_array_index(images, SlZarrImage, i), true);
}

static SlSource *open_zarr(const SlFile *file, const SlOpenOptions *options, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(file->path);
    g_autoptr(GArray) images = sl_zarr_list_images(folder, error);
    if (!images)
        return NULL;
    g_autoptr(GPtrArray) all = sl_datasets_new();
    g_autoptr(GPtrArray) scenes = sl_datasets_new();
    for (guint i = 0; i < images->len; i++) {
        const SlZarrImage *image = &g_array_index(images, SlZarrImage, i);
        add_image(all, image, i < SL_DATASETS_IN_MESSAGE);
        if (image->level == 0 && !image->is_labels)
            add_image(scenes, image, scenes->len < SL_DATASETS_IN_MESSAGE);
    }
    int64_t index = sl_datasets_choose(all, options->dataset, folder, error);
    SlSource *source = index < 0 ? NULL
                                 : open_image(&g_array_index(images, SlZarrImage, index), folder,
                                              options->axes, error);
    if (source)
        sl_source_warn_of_datasets(source, scenes, options->dataset);
    return source;
}

static char *read_embedded_text(const SlFile *file, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(file->path);
    g_auto(SlZarrNode) root = {0};
    return sl_zarr_node_load(folder, &root, error)
               ? g_strdup(
                     sl_json_text(sl_json_member(root.attributes, SL_ZARR_OWN "/recipe"), NULL))
               : NULL;
}

/* Its descriptions have no signature but their names. */
static bool is_zarr(const SlFile *file)
{
    return sl_matches("(^|/)(zarr\\.json|\\.z(array|attrs|group))$", file->path);
}

const SlFormat sl_zarr_format = {
    .name = "OME-Zarr",
    .extensions = "zarr",
    .reads =
        "a folder of version 0.1 to 0.5, or a plain Zarr 2 or 3 array, with shards, levels, labels "
        "and plates; Blosc, Zstandard, gzip, zlib and LZ4; see [OME-Zarr](formats.md#ome-zarr)",
    .calibration = "the scale, where its axes have a unit",
    .recognizes = is_zarr,
    .find_in_folder = sl_zarr_find_description,
    .list_datasets = list_datasets,
    .open = open_zarr,
    .read_embedded_text = read_embedded_text,
    .applies_axes = true,
    .written_as = "ome.zarr zarr",
    .sink = &sl_zarr_sink,
};
