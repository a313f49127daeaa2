/* OME-Zarr 0.4, which most viewers read. A chunk is a part of one plane and each level halves only
 * y and x, so any run of slices is written without the others. */
#include "core/data/number.h"
#include "core/io/common/parallel.h"
#include "core/io/common/pattern.h"
#include "core/io/common/sink.h"
#include "core/io/common/tree.h"
#include "core/io/formats/zarr/zarr.h"

#include <blosc.h>
#include <errno.h>
#include <glib/gstdio.h>
#include <string.h>

#define MAX_CHUNK_SIDE 1024
#define SMALLEST_LEVEL_SIDE 64
#define MAX_LEVELS 24
#define COMPRESSOR "zstd"
#define COMPRESSION_LEVEL 1
#define OWN_FILE "^(\\.zattrs|\\.zgroup|\\d+/(\\.zarray|[\\d/]+|\\" SL_ZARR_VALID "/\\d+-\\d+))$"

typedef struct {
    int64_t rows, columns, chunk_rows, chunk_columns;
    int64_t chunks_across, chunks;
    void *plane; /* NULL in the first level */
} Level;

typedef struct {
    SlAxes axes; /* of the whole image's first level */
    int count;
    Level levels[MAX_LEVELS];
} Pyramid;

static int64_t divide_up(int64_t length, int64_t part)
{
    return (length + part - 1) / part;
}

static Pyramid plan_levels(const SlSink *sink)
{
    SlShape shape = sink->info.shape;
    const int64_t lengths[] = {shape.t, shape.c, MAX(shape.z, sink->part.all_slices), shape.y,
                               shape.x};
    Pyramid pyramid = {0};
    for (int i = 0; i < SL_MAX_RANK; i++)
        if (lengths[i] > 1 || i >= SL_MAX_RANK - 2) {
            pyramid.axes.letters[pyramid.axes.rank] = "tczyx"[i];
            pyramid.axes.lengths[pyramid.axes.rank++] = lengths[i];
        }
    for (int64_t rows = shape.y, columns = shape.x;;
         rows = divide_up(rows, 2), columns = divide_up(columns, 2)) {
        int64_t down = divide_up(rows, MAX_CHUNK_SIDE), across = divide_up(columns, MAX_CHUNK_SIDE);
        Level level = {rows, columns, divide_up(rows, down), divide_up(columns, across), 0,
                       0,    NULL};
        level.chunks_across = divide_up(columns, level.chunk_columns);
        level.chunks = level.chunks_across * divide_up(rows, level.chunk_rows);
        pyramid.levels[pyramid.count++] = level;
        if (MAX(rows, columns) <= SMALLEST_LEVEL_SIDE)
            return pyramid;
    }
}

static bool save(const SlSink *sink, const char *name, const void *bytes, size_t size,
                 GError **error)
{
    g_autofree char *path = g_build_filename(sl_output_temporary_path(sink->output), name, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    FILE *file = g_mkdir_with_parents(folder, 0777) == 0 ? g_fopen(path, "wbe") : NULL;
    bool is_written = file && fwrite(bytes, 1, size, file) == size;
    return (file && fclose(file) == 0 && is_written) ||
           sl_fail(error, SL_ERROR_IO, _("%s: cannot be written: %s"), sl_output_path(sink->output),
                   g_strerror(errno));
}

/* The mean of the pixels that are not NaN. At an odd edge the last one counts twice. */
#define DEFINE_HALVING(name, Type, rounding)                                                       \
    static void name(const Type *from, const Level *large, const Level *small)                     \
    {                                                                                              \
        for (int64_t y = 0; y < small->rows; y++)                                                  \
            for (int64_t x = 0; x < small->columns; x++) {                                         \
                float sum = 0, count = 0;                                                          \
                for (int i = 0; i < 4; i++) {                                                      \
                    float value = from[MIN(2 * y + i / 2, large->rows - 1) * large->columns +      \
                                       MIN(2 * x + i % 2, large->columns - 1)];                    \
                    sum += isnan(value) ? 0 : value / 4;                                           \
                    count += isnan(value) ? 0 : 0.25F;                                             \
                }                                                                                  \
                ((Type *)small->plane)[y * small->columns + x] = (Type)(sum / count + (rounding)); \
            }                                                                                      \
    }

DEFINE_HALVING(halve_uint8, uint8_t, 0.5F)
DEFINE_HALVING(halve_uint16, uint16_t, 0.5F)
DEFINE_HALVING(halve_float, float, 0)

static void halve(const SlSink *sink, const void *from, const Level *large, const Level *small)
{
    size_t width = sl_dtype_size(sink->dtype);
    if (sl_kind_is_segmentation(sink->info.kind) || sink->dtype == SL_DTYPE_UINT32) {
        for (int64_t y = 0; y < small->rows; y++)
            for (int64_t x = 0; x < small->columns; x++)
                memcpy((char *)small->plane + (y * small->columns + x) * width,
                       (const char *)from + 2 * (y * large->columns + x) * width, width);
    } else if (sink->dtype == SL_DTYPE_UINT8) {
        halve_uint8(from, large, small);
    } else if (sink->dtype == SL_DTYPE_UINT16) {
        halve_uint16(from, large, small);
    } else {
        halve_float(from, large, small);
    }
}

typedef struct {
    const SlSink *sink;
    const void *stored;
    const char *place; /* the start of its keys, as "0/12/" */
} Plane;

/* Chunks are counted through all levels. */
static bool write_chunk(const void *data, int64_t index, GError **error)
{
    const Plane *plane = data;
    const SlSink *sink = plane->sink;
    const Level *first = ((const Pyramid *)sink->state)->levels, *level = first;
    while (index >= level->chunks)
        index -= level++->chunks;
    int64_t down = index / level->chunks_across, across = index % level->chunks_across;
    int64_t top = down * level->chunk_rows, left = across * level->chunk_columns;
    size_t width = sl_dtype_size(sink->dtype),
           size = level->chunk_rows * level->chunk_columns * width;
    const char *path = sl_output_path(sink->output),
               *from = level->plane ? level->plane : plane->stored;
    g_autofree char *chunk = sl_try_allocate(2, size + BLOSC_MAX_OVERHEAD, path, error);
    if (!chunk)
        return false;
    memset(chunk, 0, size);
    for (int64_t y = 0; y < MIN(level->chunk_rows, level->rows - top); y++)
        memcpy(chunk + y * level->chunk_columns * width,
               from + ((top + y) * level->columns + left) * width,
               MIN(level->chunk_columns, level->columns - left) * width);
    int packed = blosc_compress_ctx(COMPRESSION_LEVEL, BLOSC_SHUFFLE, width, size, chunk,
                                    chunk + size, size + BLOSC_MAX_OVERHEAD, COMPRESSOR, 0, 1);
    g_autofree char *key = g_strdup_printf("%d/%s%lld/%lld", (int)(level - first), plane->place,
                                           (long long)down, (long long)across);
    return packed > 0 ? save(sink, key, chunk + size, packed, error)
                      : sl_fail(error, SL_ERROR_MEMORY, _("%s: not enough memory"), path);
}

static bool write_slice(SlSink *sink, int64_t index, const void *stored, GError **error)
{
    const Pyramid *pyramid = sink->state;
    const Level *levels = pyramid->levels;
    SlShape shape = sink->info.shape;
    for (int64_t c = 0; c < shape.c; c++) {
        const int64_t numbers[] = {index / shape.z, c, sink->part.first_slice + index % shape.z};
        g_autoptr(GString) place = g_string_new(NULL);
        for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
            if (strchr(pyramid->axes.letters, "tcz"[i]))
                g_string_append_printf(place, "%lld/", (long long)numbers[i]);
        Plane plane = {sink,
                       (const char *)stored + c * shape.y * shape.x * sl_dtype_size(sink->dtype),
                       place->str};
        int64_t chunks = levels[0].chunks;
        for (int i = 1; i < pyramid->count; i++) {
            halve(sink, i == 1 ? plane.stored : levels[i - 1].plane, &levels[i - 1], &levels[i]);
            chunks += levels[i].chunks;
        }
        if (!sl_run_tasks(chunks, write_chunk, &plane, error))
            return false;
    }
    return true;
}

static void add_text(GString *json, const char *text)
{
    g_autoptr(JsonNode) node = json_node_init_string(json_node_alloc(), text);
    g_autofree char *quoted = json_to_string(node, FALSE);
    g_string_append(json, quoted);
}

static bool describe_level(const SlSink *sink, const Pyramid *pyramid, int number, GError **error)
{
    const Level *level = &pyramid->levels[number];
    g_autoptr(GString) shape = g_string_new(NULL);
    g_autoptr(GString) chunk = g_string_new(NULL);
    for (int axis = 0; axis < pyramid->axes.rank - 2; axis++) {
        g_string_append_printf(shape, "%lld, ", (long long)pyramid->axes.lengths[axis]);
        g_string_append(chunk, "1, ");
    }
    int width = (int)sl_dtype_size(sink->dtype);
    g_autofree char *json = g_strdup_printf(
        "{\"zarr_format\": 2, \"shape\": [%s%lld, %lld], \"chunks\": [%s%lld, %lld],\n"
        " \"dtype\": \"%c%c%d\", \"fill_value\": 0, \"order\": \"C\", \"dimension_separator\": "
        "\"/\",\n"
        " \"filters\": null, \"compressor\": {\"id\": \"blosc\", \"cname\": \"%s\", \"clevel\": %d,"
        " \"shuffle\": 1, \"blocksize\": 0}}\n",
        shape->str, (long long)level->rows, (long long)level->columns, chunk->str,
        (long long)level->chunk_rows, (long long)level->chunk_columns, width == 1 ? '|' : '<',
        sl_dtype_kind(sink->dtype), width, COMPRESSOR, COMPRESSION_LEVEL);
    g_autofree char *name = g_strdup_printf("%d/.zarray", number);
    return save(sink, name, json, strlen(json), error);
}

/* 0 where it is not known. */
static double step_of(const SlImageInfo *info, char letter)
{
    SlPixelSize size = info->pixel_size;
    const double steps[] = {info->time_step, 0, info->kind == SL_KIND_PROJECTIONS ? 0 : size.z,
                            size.y, size.x};
    return steps[strcspn("tczyx", (char[]){letter, '\0'})];
}

/* A mean of pixels lies between their centres. */
static void add_level(GString *json, const SlSink *sink, const char *letters, int number)
{
    g_autoptr(GString) scales = g_string_new(NULL);
    g_autoptr(GString) shifts = g_string_new(NULL);
    for (const char *letter = letters; *letter; letter++) {
        double step = step_of(&sink->info, *letter) > 0 ? step_of(&sink->info, *letter) : 1;
        double factor = strchr("yx", *letter) ? exp2(number) : 1;
        double shift = sl_kind_is_segmentation(sink->info.kind) ? 0 : step * (factor - 1) / 2;
        g_string_append_printf(scales, "%s%s", sl_number_format(step * factor).text,
                               letter[1] ? ", " : "");
        g_string_append_printf(shifts, "%s%s", sl_number_format(shift).text, letter[1] ? ", " : "");
    }
    g_string_append_printf(json,
                           "%s\n  {\"path\": \"%d\", \"coordinateTransformations\": [{\"type\": "
                           "\"scale\", \"scale\": [%s]},"
                           " {\"type\": \"translation\", \"translation\": [%s]}]}",
                           number > 0 ? "," : "", number, scales->str, shifts->str);
}

/* The convention asks for a display window with each channel. */
static void add_channels(GString *json, const SlImageInfo *info, SlDtype dtype)
{
    double white = info->white > info->black ? info->white
                   : dtype == SL_DTYPE_UINT8 ? UINT8_MAX
                                             : UINT16_MAX;
    SlNumberText low = sl_number_format(info->white > info->black ? info->black : 0),
                 high = sl_number_format(white);
    g_string_append(json, " \"omero\": {\"channels\": [");
    for (int64_t c = 0; c < info->shape.c; c++) {
        SlChannel channel = info->channels[c];
        g_string_append_printf(json, "%s\n  {\"active\": true, \"color\": \"%06X\", \"label\": ",
                               c > 0 ? "," : "", channel.color ? channel.color : 0xffffff);
        add_text(json, channel.name ? channel.name : "");
        g_string_append_printf(
            json, ", \"window\": {\"min\": %s, \"start\": %s, \"end\": %s, \"max\": %s}}", low.text,
            low.text, high.text, high.text);
    }
    g_string_append(json, "]},\n");
}

static bool describe(const SlSink *sink, const Pyramid *pyramid, GError **error)
{
    static const char group[] = "{\"zarr_format\": 2}\n";
    g_autoptr(GString) json = g_string_new("{\"multiscales\": [{\"version\": \"0.4\", \"axes\": [");
    for (const char *letter = pyramid->axes.letters; *letter; letter++) {
        const char *unit = *letter == 't' ? ", \"unit\": \"second\"" : ", \"unit\": \"micrometer\"";
        g_string_append_printf(json, "\n  {\"name\": \"%c\", \"type\": \"%s\"%s}%s", *letter,
                               *letter == 't'   ? "time"
                               : *letter == 'c' ? "channel"
                                                : "space",
                               step_of(&sink->info, *letter) > 0 ? unit : "",
                               letter[1] ? "," : "],\n \"datasets\": [");
    }
    for (int i = 0; i < pyramid->count; i++) {
        add_level(json, sink, pyramid->axes.letters, i);
        if (!describe_level(sink, pyramid, i, error))
            return false;
    }
    g_string_append(json, "]}],\n");
    if (sink->info.channels)
        add_channels(json, &sink->info, sink->dtype);
    g_string_append(json, " \"" SL_ZARR_OWN "\": {\"meaning\": ");
    add_text(json, sink->meaning);
    if (sink->embedded_text)
        add_text(g_string_append(json, ",\n  \"recipe\": "), sink->embedded_text);
    g_string_append(json, "}}\n");
    return save(sink, ".zgroup", group, strlen(group), error) &&
           save(sink, ".zattrs", json->str, json->len, error);
}

static bool begin(SlSink *sink, GError **error)
{
    const char *path = sl_output_path(sink->output);
    Pyramid *pyramid = sink->state = g_new(Pyramid, 1);
    *pyramid = plan_levels(sink);
    for (Level *level = pyramid->levels + 1; level < pyramid->levels + pyramid->count; level++) {
        level->plane =
            sl_try_allocate(level->rows * level->columns, sl_dtype_size(sink->dtype), path, error);
        if (!level->plane)
            return false;
    }
    return sink->part.all_slices > 0 || describe(sink, pyramid, error);
}

static bool finish(SlSink *sink, GError **error)
{
    g_autofree char *name =
        g_strdup_printf("0/" SL_ZARR_VALID "/%lld-%lld", (long long)sink->part.first_slice,
                        (long long)sink->info.shape.z);
    return !sink->valid || save(sink, name, g_bytes_get_data(sink->valid, NULL),
                                g_bytes_get_size(sink->valid), error);
}

static void free_pyramid(void *data)
{
    Pyramid *pyramid = data;
    for (int i = 0; i < pyramid->count; i++)
        g_free(pyramid->levels[i].plane);
    g_free(pyramid);
}

/* Only a store of ours to which nothing was added. */
static bool check_replaceable(const char *path, GError **error)
{
    g_autoptr(GPtrArray) files = sl_tree_list(path, error);
    if (!files)
        return false;
    g_auto(SlZarrNode) root = {0};
    bool is_ours =
        sl_zarr_node_load(path, &root, NULL) && sl_json_member(root.attributes, SL_ZARR_OWN);
    for (guint i = 0; i < files->len; i++)
        if (!is_ours || !sl_matches(OWN_FILE, files->pdata[i]))
            return sl_fail(error, SL_ERROR_USAGE,
                           _("%s: holds %s, which no run is known to have written; move it away or "
                             "choose another name"),
                           path, (const char *)files->pdata[i]);
    return true;
}

const SlSinkClass sl_zarr_sink = {.begin = begin,
                                  .write_slice = write_slice,
                                  .finish = finish,
                                  .free_state = free_pyramid,
                                  .check_folder = check_replaceable};

bool sl_write_zarr_description(SlOutput *output, const SlImageInfo *info, SlEncoding encoding,
                               GError **error)
{
    SlSink sink = {0};
    bool is_written = sl_sink_init(&sink, output, info, encoding, error);
    if (is_written) {
        Pyramid pyramid = plan_levels(&sink);
        is_written = describe(&sink, &pyramid, error);
    }
    sl_sink_clear(&sink);
    return is_written;
}
