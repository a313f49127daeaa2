/* Sorts the sub-blocks of a CZI file into scenes, and lays those of one scene out as tiles. */
#include "core/io/formats/czi/czi.h"

#include "core/io/common/chunked.h"
#include "core/io/common/format.h"

#include <string.h>

#define MAX_CHANNELS 4096

typedef struct {
    SlFile *file;
    GArray *blocks; /* of the scene, in the order of the tiles */
} Reader;

/* A run of the sorted blocks. */
typedef struct {
    const SlCziBlock *blocks;
    int64_t count;
    SlSpan t, z, y, x;
    GArray *channels; /* int64_t, ascending */
} Scene;

static void clear_scene(Scene *scene)
{
    g_clear_pointer(&scene->channels, g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scene, clear_scene)

static int compare_lists(const int64_t *first, const int64_t *second, int count)
{
    for (int i = 0; i < count; i++)
        if (first[i] != second[i])
            return first[i] > second[i] ? 1 : -1;
    return 0;
}

static int compare_numbers(const void *a, const void *b)
{
    return compare_lists(a, b, 1);
}

/* Channels of another pixel type form a scene of their own, and so does each tile of a mosaic whose
 * tiles were given no places. */
static int compare_scenes(const SlCziBlock *first, const SlCziBlock *second, bool splits_tiles)
{
    int order = compare_lists(first->scene, second->scene, SL_CZI_SCENE_DIMENSIONS);
    return order ? order
                 : compare_lists((const int64_t[]){first->pixel_type, first->tile},
                                 (const int64_t[]){second->pixel_type, second->tile},
                                 1 + splits_tiles);
}

static int compare_blocks(const void *a, const void *b)
{
    return compare_scenes(a, b, true);
}

static int64_t count_alike(const GArray *blocks, int64_t start, bool splits_tiles)
{
    const SlCziBlock *first = &g_array_index(blocks, SlCziBlock, start);
    int64_t count = 1;
    while (start + count < blocks->len && compare_scenes(first, first + count, splits_tiles) == 0)
        count++;
    return count;
}

static bool are_tiles_unplaced(const SlCziBlock *blocks, int64_t count)
{
    bool has_twin = false;
    for (const SlCziBlock *block = blocks; block < blocks + count; block++) {
        if (block->x.start != blocks->x.start || block->y.start != blocks->y.start)
            return false;
        has_twin |= block->tile != blocks->tile && block->t.start == blocks->t.start &&
                    block->z.start == blocks->z.start && block->c.start == blocks->c.start;
    }
    return has_twin;
}

static SlSpan join(SlSpan a, SlSpan b)
{
    int64_t start = MIN(a.start, b.start);
    return (SlSpan){start, MAX(sl_span_end(a), sl_span_end(b)) - start};
}

static Scene describe_scene(const SlCziBlock *blocks, int64_t count)
{
    Scene scene = {blocks,
                   count,
                   blocks->t,
                   blocks->z,
                   blocks->y,
                   blocks->x,
                   g_array_new(FALSE, FALSE, sizeof(int64_t))};
    for (const SlCziBlock *block = blocks; block < blocks + count; block++) {
        scene.t = join(scene.t, block->t);
        scene.z = join(scene.z, block->z);
        scene.y = join(scene.y, block->y);
        scene.x = join(scene.x, block->x);
        for (int64_t c = block->c.start;
             c < sl_span_end(block->c) && scene.channels->len <= MAX_CHANNELS; c++) {
            guint place = scene.channels->len;
            if (g_array_binary_search(scene.channels, &c, compare_numbers, NULL))
                continue;
            while (place > 0 && g_array_index(scene.channels, int64_t, place - 1) > c)
                place--;
            g_array_insert_val(scene.channels, place, c);
        }
    }
    return scene;
}

static SlShape shape_of(const Scene *scene)
{
    return (SlShape){scene->t.count, scene->z.count,
                     (int64_t)scene->channels->len * sl_czi_channels(scene->blocks->pixel_type),
                     scene->y.count, scene->x.count};
}

/* The scene's own name, then its place on each other dimension that varies, as "A1 V1 H0". */
static char *name_scene(const SlCziBlock *block, const bool *varies, bool is_tile,
                        const SlTag *metadata)
{
    GString *name = g_string_new(sl_czi_scene_name(metadata, block->scene[0]));
    for (int i = name->len > 0; i < SL_CZI_SCENE_DIMENSIONS; i++)
        if (varies[i])
            g_string_append_printf(name, " %c%lld", SL_CZI_SCENE_LETTERS[i],
                                   (long long)block->scene[i]);
    if (is_tile)
        g_string_append_printf(name, " M%lld", (long long)block->tile);
    return g_string_free(name, FALSE);
}

/* Sorts the blocks, and returns the SlSpan of each data set among them. */
static GArray *list_scenes(GArray *blocks, const SlTag *metadata, GPtrArray *datasets)
{
    g_array_sort(blocks, compare_blocks);
    const SlCziBlock *all = &g_array_index(blocks, SlCziBlock, 0);
    bool varies[SL_CZI_SCENE_DIMENSIONS] = {0};
    for (guint b = 0; b < blocks->len; b++)
        for (int i = 0; i < SL_CZI_SCENE_DIMENSIONS; i++)
            varies[i] |= all[b].scene[i] != all->scene[i];
    GArray *runs = g_array_new(FALSE, FALSE, sizeof(SlSpan));
    for (int64_t start = 0; start < blocks->len;) {
        int64_t end = start + count_alike(blocks, start, false);
        bool splits_tiles = are_tiles_unplaced(all + start, end - start);
        while (start < end) {
            SlSpan run = {start, count_alike(blocks, start, splits_tiles)};
            g_auto(Scene) scene = describe_scene(all + start, run.count);
            g_autofree char *name = name_scene(all + start, varies, splits_tiles, metadata);
            sl_datasets_add(datasets, name, shape_of(&scene), sl_czi_dtype(all[start].pixel_type));
            g_array_append_val(runs, run);
            start += run.count;
        }
    }
    return runs;
}

static bool read_tile(const void *data, SlChunkRequest *request, GError **error)
{
    const Reader *reader = data;
    return sl_czi_read_block(reader->file,
                             &g_array_index(reader->blocks, SlCziBlock, request->index),
                             request->wanted, request->bytes, error);
}

static bool check_file(const void *data, GError **error)
{
    return sl_file_check_unchanged(((const Reader *)data)->file, error);
}

static void free_reader(void *data)
{
    Reader *reader = data;
    sl_file_unref(reader->file);
    g_array_unref(reader->blocks);
    g_free(reader);
}

static SlSpan within(SlSpan span, SlSpan whole)
{
    return (SlSpan){span.start - whole.start, span.count};
}

static GArray *place_tiles(const Scene *scene, bool has_channels)
{
    GArray *tiles = g_array_new(FALSE, FALSE, sizeof(SlChunk));
    int64_t colors = sl_czi_channels(scene->blocks->pixel_type);
    for (const SlCziBlock *block = scene->blocks; block < scene->blocks + scene->count; block++) {
        guint c = 0;
        g_array_binary_search(scene->channels, &block->c.start, compare_numbers, &c);
        SlChunk tile = {
            {within(block->t, scene->t), within(block->z, scene->z),
             has_channels ? (SlSpan){c * colors, block->c.count * colors} : (SlSpan){0, 1},
             within(block->y, scene->y), within(block->x, scene->x)}};
        g_array_append_val(tiles, tile);
    }
    return tiles;
}

static bool cover(G_GNUC_UNUSED const void *data, SlChunkRequest *request,
                  G_GNUC_UNUSED GError **error)
{
    memset(request->bytes + request->wanted.start, 1, request->wanted.count);
    return true;
}

/* What no tile of a mosaic covers is 0 and invalid. In other scenes, a plane that is absent is NaN.
 */
static SlSource *open_scene(const SlFile *file, const Scene *scene, GError **error)
{
    bool is_mosaic = false;
    for (const SlCziBlock *block = scene->blocks; block < scene->blocks + scene->count; block++) {
        if (!sl_czi_check_block(block, file->path, error))
            return NULL;
        is_mosaic |= block->x.count < scene->x.count || block->y.count < scene->y.count;
    }
    if (scene->channels->len > MAX_CHANNELS) {
        sl_fail_invalid(file->path, SL_CZI, "C", error);
        return NULL;
    }
    Reader reader = {sl_file_ref(file), g_array_new(FALSE, FALSE, sizeof(SlCziBlock))};
    g_array_append_vals(reader.blocks, scene->blocks, (guint)scene->count);
    SlShape shape = shape_of(scene);
    SlChunkLayout layout = {.axes = {5, "TZCYX", {shape.t, shape.z, shape.c, shape.y, shape.x}},
                            .storage.dtype = sl_czi_dtype(scene->blocks->pixel_type),
                            .tiles = place_tiles(scene, true),
                            .fill = is_mosaic ? 0 : NAN,
                            .decode = read_tile,
                            .check = check_file,
                            .data = g_memdup2(&reader, sizeof reader),
                            .free_data = free_reader};
    g_autoptr(SlSource) source = sl_chunked_open("czi", file->path, &layout, error);
    if (!source || !is_mosaic)
        return g_steal_pointer(&source);
    SlChunkLayout mask = {.axes = {5, "TZCYX", {shape.t, shape.z, 1, shape.y, shape.x}},
                          .storage.dtype = SL_DTYPE_BOOL,
                          .tiles = place_tiles(scene, false),
                          .decode = cover};
    source->valid = sl_chunked_open("czi", file->path, &mask, error);
    return source->valid ? g_steal_pointer(&source) : NULL;
}

static SlSource *open_czi(const SlFile *file, const SlOpenOptions *options, GError **error)
{
    g_autoptr(GArray) blocks = sl_czi_read_directory(file, error);
    g_autoptr(SlTag) metadata = blocks ? sl_czi_read_metadata(file, error) : NULL;
    if (!metadata)
        return NULL;
    g_autoptr(GPtrArray) datasets = sl_datasets_new();
    g_autoptr(GArray) runs = list_scenes(blocks, metadata, datasets);
    int64_t index = sl_datasets_choose(datasets, options->dataset, file->path, error);
    if (index < 0)
        return NULL;
    SlSpan run = g_array_index(runs, SlSpan, index);
    g_auto(Scene) scene = describe_scene(&g_array_index(blocks, SlCziBlock, run.start), run.count);
    SlSource *source = open_scene(file, &scene, error);
    if (source) {
        sl_czi_calibrate(source, file, metadata, scene.channels);
        sl_source_warn_of_datasets(source, datasets, options->dataset);
    }
    return source;
}

static void list_czi(const SlFile *file, GPtrArray *datasets)
{
    g_autoptr(GArray) blocks = sl_czi_read_directory(file, NULL);
    g_autoptr(SlTag) metadata = sl_czi_read_metadata(file, NULL);
    if (blocks)
        g_array_unref(list_scenes(blocks, metadata, datasets));
}

static bool is_czi(const SlFile *file)
{
    return sl_file_has_bytes(file, 0, "ZISRAWFILE", 11);
}

const SlFormat sl_czi_format = {
    .name = SL_CZI,
    .extensions = "czi",
    .mime_type = SL_OWN_MIME "czi",
    .reads =
        "Zeiss's scenes at full resolution: uncompressed, Zstandard and JPEG XR. Tiles are laid "
        "at their places, and the gaps between them are invalid. Each view, phase or pixel type "
        "is a scene of its own",
    .calibration = "`Scaling`",
    .recognizes = is_czi,
    .list_datasets = list_czi,
    .open = open_czi,
    .is_self_contained = true,
};
