#include "core/io/formats/nd2/nd2-chunks.h"

#include "core/io/common/format.h"
#include "core/io/common/gzip.h"

#include <string.h>

#define NAME "ND2"
#define MAP_END "ND2 CHUNK MAP SIGNATURE 0000001!"
#define FRAME_PREFIX "ImageDataSeq|"
#define MAX_NAME_BYTES 255
#define MAX_METADATA_BYTES (256 << 20)
#define MAX_FLAGS 100000

/* Of the binary metadata of version 3. */
enum {
    TYPE_STRING = 8,
    TYPE_BYTES = 9,
    TYPE_LEVEL = 11,
    TYPE_COMPRESSED = 76,
};

static bool find_data(const SlFile *file, int64_t offset, SlSpan *data, GError **error)
{
    SlCursor cursor = {.file = file, .offset = offset};
    char magic[4];
    sl_cursor_read(&cursor, magic, sizeof magic);
    if (memcmp(magic, SL_ND2_MAGIC, sizeof magic) != 0)
        return sl_cursor_check(&cursor, error) && sl_fail_invalid(file->path, NAME, "chunk", error);
    int64_t name_size = sl_cursor_unsigned(&cursor, 4);
    data->count = sl_cursor_unsigned(&cursor, 8);
    sl_cursor_skip(&cursor, name_size);
    data->start = cursor.offset;
    sl_cursor_skip(&cursor, data->count);
    return sl_cursor_check(&cursor, error);
}

/* Arrays of bytes matter only as the flags that say which items of a loop were taken. */
static void read_bytes(SlCursor *cursor, SlTag *tag)
{
    int64_t count = sl_cursor_unsigned(cursor, 8);
    if (!g_str_has_suffix(tag->name, "Valid") || count < 0 || count > MAX_FLAGS) {
        sl_cursor_skip(cursor, count);
        return;
    }
    for (int64_t i = 0; i < count && !cursor->has_failed; i++)
        sl_tag_add(tag, g_strdup(""))->number = sl_cursor_number(cursor, SL_DTYPE_UINT8);
}

/* An item has a type, a name and a value. A level's items are followed by a table of their offsets.
 */
static bool read_item(SlCursor *cursor, SlTag *parent, int depth)
{
    static const SlDtype dtypes[] = {SL_DTYPE_AUTO,    SL_DTYPE_UINT8, SL_DTYPE_INT32,
                                     SL_DTYPE_UINT32,  SL_DTYPE_INT64, SL_DTYPE_UINT64,
                                     SL_DTYPE_FLOAT64, SL_DTYPE_UINT64};
    int64_t type = sl_cursor_unsigned(cursor, 1), length = sl_cursor_unsigned(cursor, 1);
    int64_t value_offset = cursor->offset + 2 * length;
    SlTag *tag = sl_tag_add(parent, sl_cursor_utf16(cursor, length));
    cursor->offset = value_offset;
    if (type > 0 && type < (int64_t)G_N_ELEMENTS(dtypes)) {
        tag->number = sl_cursor_number(cursor, dtypes[type]);
    } else if (type == TYPE_STRING) {
        tag->text = sl_cursor_utf16(cursor, INT64_MAX);
    } else if (type == TYPE_BYTES) {
        read_bytes(cursor, tag);
    } else if (type == TYPE_LEVEL && depth < SL_MAX_TAG_DEPTH) {
        int64_t start = value_offset - 2 * length - 2, count = sl_cursor_unsigned(cursor, 4);
        int64_t size = sl_cursor_unsigned(cursor, 8);
        for (int64_t i = 0; i < count; i++)
            if (!read_item(cursor, tag, depth + 1))
                return false;
        sl_cursor_skip(cursor, MAX(size, 0) - (cursor->offset - start));
        sl_cursor_skip(cursor, MIN(8 * count, sl_cursor_left(cursor)));
    } else {
        return false;
    }
    return !cursor->has_failed;
}

/* Version 2 has <name runtype="..." value="..."/>, which this makes a tag like those of version 3.
 */
static void take_values(SlTag *tag)
{
    SlTag **link = &tag->first;
    tag->last = NULL;
    while (*link) {
        SlTag *child = *link;
        bool is_value = g_str_equal(child->name, "value");
        if (!is_value && !g_str_equal(child->name, "runtype") &&
            !g_str_equal(child->name, "version")) {
            take_values(child);
            tag->last = child;
            link = &child->next;
            continue;
        }
        if (is_value && child->text) {
            g_free(tag->text);
            tag->text = g_steal_pointer(&child->text);
            if (g_str_equal(tag->text, "true") || g_str_equal(tag->text, "false"))
                tag->number = *tag->text == 't';
        }
        *link = child->next;
        sl_tag_free(child);
    }
}

static bool parse_metadata(const SlFile *file, SlSpan data, SlTag *root, GError **error)
{
    if (data.count > MAX_METADATA_BYTES)
        return sl_fail_invalid(file->path, NAME, root->name, error);
    char *bytes = sl_try_allocate(data.count, 1, file->path, error);
    g_autoptr(GBytes) memory = g_bytes_new_take(bytes, bytes ? data.count : 0);
    if (!bytes || !sl_file_read(file, data.start, bytes, data.count, error) ||
        !sl_tags_check_memory(data.count, file->path, error))
        return false;
    if (data.count == 0 || *bytes != '<')
        return read_item(&(SlCursor){.file = file, .memory = memory}, root, 0) ||
               sl_fail_invalid(file->path, NAME, root->name, error);
    bool done = sl_tag_add_xml(root, bytes, data.count, file->path, error);
    take_values(root);
    return done;
}

static bool read_metadata(const SlFile *file, int64_t offset, SlTag *root, GError **error)
{
    const int64_t compressed_header = 12;
    SlSpan data = {0};
    if (!find_data(file, offset, &data, error))
        return false;
    if (!sl_file_has_bytes(file, data.start, (const char[]){TYPE_COMPRESSED}, 1))
        return parse_metadata(file, data, root, error);
    g_autoptr(SlFile) copy =
        sl_file_unpack_from(file, data.start + compressed_header, MAX_METADATA_BYTES, error);
    return copy && parse_metadata(copy, (SlSpan){0, copy->size}, root, error);
}

const SlTag *sl_nd2_unwrap(const SlTag *tag)
{
    while (tag && tag->first && tag->first == tag->last && tag->first->first &&
           (!*tag->first->name || g_str_equal(tag->first->name, "variant") ||
            g_str_equal(tag->first->name, "no_name") || g_str_has_prefix(tag->first->name, "SLx")))
        tag = tag->first;
    return tag;
}

static bool take_chunk(SlNd2 *nd2, const char *name, int64_t offset, GError **error)
{
    const struct {
        const char *name, *old_name;
        const SlTag **tag;
    } parts[] = {{"ImageAttributesLV!", "ImageAttributes!", &nd2->attributes},
                 {"ImageMetadataLV!", "ImageMetadata!", &nd2->experiment},
                 {"ImageMetadataSeqLV|0!", "ImageMetadataSeq|0!", &nd2->picture}};
    if (g_str_has_prefix(name, FRAME_PREFIX))
        g_array_append_vals(
            nd2->frames,
            &(SlNd2Frame){g_ascii_strtoll(name + strlen(FRAME_PREFIX), NULL, 10), offset}, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (*parts[i].tag ||
            (!g_str_equal(name, parts[i].name) && !g_str_equal(name, parts[i].old_name)))
            continue;
        SlTag *root = sl_tag_add(nd2->tags, g_strdup(name));
        if (!read_metadata(nd2->file, offset, root, error))
            return false;
        *parts[i].tag = sl_nd2_unwrap(root);
    }
    return true;
}

/* The file ends with a signature and the offset of the map, which lists name, offset and size. */
static bool read_map(SlNd2 *nd2, GError **error)
{
    const SlFile *file = nd2->file;
    char name[MAX_NAME_BYTES + 1] = "";
    SlCursor cursor = {.file = file, .offset = file->size - (int64_t)strlen(MAP_END) - 8};
    sl_cursor_read(&cursor, name, strlen(MAP_END));
    if (!g_str_equal(name, MAP_END))
        return sl_fail_truncated(file->path, error);
    SlSpan map = {0};
    if (!find_data(file, sl_cursor_unsigned(&cursor, 8), &map, error) ||
        !sl_check_memory(map.count, 2, file->path, error))
        return false;
    for (cursor.offset = map.start; cursor.offset < sl_span_end(map);) {
        int length = 0;
        do
            name[length] = (char)sl_cursor_unsigned(&cursor, 1);
        while (name[length++] != '!' && length < MAX_NAME_BYTES);
        name[length] = '\0';
        if (g_str_equal(name, MAP_END))
            break;
        int64_t offset = sl_cursor_unsigned(&cursor, 8);
        sl_cursor_skip(&cursor, 8);
        if (!sl_cursor_check(&cursor, error) || !take_chunk(nd2, name, offset, error))
            return false;
    }
    return nd2->attributes || sl_fail_invalid(file->path, NAME, "ImageAttributes", error);
}

static int compare_frames(const void *a, const void *b)
{
    const SlNd2Frame *first = a, *second = b;
    return (first->index > second->index) - (first->index < second->index);
}

SlNd2 *sl_nd2_open(const SlFile *file, GError **error)
{
    g_autoptr(SlNd2) nd2 = g_new(SlNd2, 1);
    *nd2 = (SlNd2){.file = sl_file_ref(file),
                   .tags = sl_tag_add(NULL, NULL),
                   .frames = g_array_new(FALSE, FALSE, sizeof(SlNd2Frame))};
    if (!read_map(nd2, error))
        return NULL;
    g_array_sort(nd2->frames, compare_frames);
    return g_steal_pointer(&nd2);
}

void sl_nd2_free(SlNd2 *nd2)
{
    sl_file_unref(nd2->file);
    sl_tag_free(nd2->tags);
    g_array_unref(nd2->frames);
    g_free(nd2);
}

bool sl_nd2_find_frame(const SlNd2 *nd2, int64_t index, SlSpan *data, GError **error)
{
    guint place;
    *data = (SlSpan){0};
    return !g_array_binary_search(nd2->frames, &(SlNd2Frame){index, 0}, compare_frames, &place) ||
           find_data(nd2->file, g_array_index(nd2->frames, SlNd2Frame, place).offset, data, error);
}
