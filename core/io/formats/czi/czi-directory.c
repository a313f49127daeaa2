#include "core/io/formats/czi/czi.h"

#include <string.h>

#define SEGMENT_HEADER_BYTES 32
#define DIRECTORY_HEADER_BYTES 128
#define MIN_ENTRY_BYTES 72 /* with X and Y */

SlCziHeader sl_czi_read_header(const SlFile *file)
{
    SlCursor cursor = {.file = file, .offset = SEGMENT_HEADER_BYTES + 52};
    SlCziHeader header;
    header.directory = sl_cursor_signed(&cursor, 8);
    header.metadata = sl_cursor_signed(&cursor, 8);
    sl_cursor_skip(&cursor, 4);
    header.attachments = sl_cursor_signed(&cursor, 8);
    return header;
}

bool sl_czi_enter(SlCursor *cursor, int64_t offset, const char *name, GError **error)
{
    char found[17] = "";
    cursor->offset = offset;
    sl_cursor_read(cursor, found, 16);
    sl_cursor_skip(cursor, SEGMENT_HEADER_BYTES - 16);
    return sl_cursor_check(cursor, error) &&
           (g_str_equal(found, name) || sl_fail_invalid(cursor->file->path, SL_CZI, name, error));
}

/* *scale becomes the stored width less the width covered: below 0 on a pyramid's lower levels. */
static bool read_entry(SlCursor *cursor, SlCziBlock *block, int64_t *scale, GError **error)
{
    const char *path = cursor->file->path;
    const SlSpan single = {0, 1};
    *block = (SlCziBlock){.t = single, .z = single, .c = single, .y = single, .x = single};
    char schema[3] = "";
    sl_cursor_read(cursor, schema, 2);
    block->pixel_type = (int)sl_cursor_signed(cursor, 4);
    block->offset = sl_cursor_signed(cursor, 8);
    int64_t part = sl_cursor_signed(cursor, 4);
    block->compression = (int)sl_cursor_signed(cursor, 4);
    sl_cursor_skip(cursor, 6);
    bool is_valid = g_str_equal(schema, "DV");
    for (int64_t count = sl_cursor_unsigned(cursor, 4); count > 0 && is_valid; count--) {
        char letter = (char)sl_cursor_unsigned(cursor, 4);
        SlSpan span = {sl_cursor_signed(cursor, 4), 0};
        span.count = sl_cursor_signed(cursor, 4);
        sl_cursor_skip(cursor, 4);
        int64_t stored = sl_cursor_signed(cursor, 4);
        SlSpan *axes[] = {&block->t, &block->z, &block->c, &block->y, &block->x};
        const char *const letters = "TZCYXM" SL_CZI_SCENE_LETTERS;
        size_t index = strcspn(letters, (const char[]){letter, 0});
        is_valid = letters[index] && (span.count > 0 || index >= G_N_ELEMENTS(axes));
        if (index < G_N_ELEMENTS(axes))
            *axes[index] = span;
        else if (letter == 'M')
            block->tile = span.start;
        else if (is_valid)
            block->scene[index - G_N_ELEMENTS(axes) - 1] = span.start;
        if ((letter == 'X' || letter == 'Y') && stored != 0 && stored != span.count)
            *scale = stored - span.count;
    }
    if (!sl_cursor_check(cursor, error))
        return false;
    if (!is_valid)
        return sl_fail_invalid(path, SL_CZI, "DirectoryEntry", error);
    return part == 0 || sl_fail_variant(path, SL_CZI, _("parts in several files"), error);
}

GArray *sl_czi_read_directory(const SlFile *file, GError **error)
{
    SlCursor cursor = {.file = file};
    if (!sl_czi_enter(&cursor, sl_czi_read_header(file).directory, "ZISRAWDIRECTORY", error))
        return NULL;
    int64_t count = sl_cursor_unsigned(&cursor, 4);
    sl_cursor_skip(&cursor, DIRECTORY_HEADER_BYTES - 4);
    if (count > sl_cursor_left(&cursor) / MIN_ENTRY_BYTES) {
        sl_fail_truncated(file->path, error);
        return NULL;
    }
    /* With the tiles and data sets that are made from them. */
    if (!sl_check_memory(count, 8 * sizeof(SlCziBlock), file->path, error))
        return NULL;
    g_autoptr(GArray) blocks = g_array_sized_new(FALSE, FALSE, sizeof(SlCziBlock), (guint)count);
    for (int64_t i = 0; i < count; i++) {
        SlCziBlock block;
        int64_t scale = 0;
        if (!read_entry(&cursor, &block, &scale, error))
            return NULL;
        if (scale > 0) {
            sl_fail_variant(file->path, SL_CZI, _("blocks finer than its pixels (PALM)"), error);
            return NULL;
        }
        if (scale == 0)
            g_array_append_val(blocks, block);
    }
    if (blocks->len > 0)
        return g_steal_pointer(&blocks);
    sl_fail_variant(file->path, SL_CZI, _("no block of full resolution"), error);
    return NULL;
}
