#include "core/io/common/cursor.h"

#include <string.h>

#define MAX_LINE_BYTES 65536
#define REPLACEMENT_CHARACTER 0xfffd

int64_t sl_cursor_left(const SlCursor *cursor)
{
    int64_t size = cursor->memory ? (int64_t)g_bytes_get_size(cursor->memory) : cursor->file->size;
    return cursor->has_failed || cursor->offset < 0 ? 0 : MAX(size - cursor->offset, 0);
}

void sl_cursor_skip(SlCursor *cursor, int64_t count)
{
    if (count >= 0 && count <= sl_cursor_left(cursor)) {
        cursor->offset += count;
    } else if (!cursor->has_failed) {
        cursor->has_failed = true;
        cursor->held = (SlSpan){0};
    }
}

static bool fetch(SlCursor *cursor, int64_t start, void *bytes, int64_t size)
{
    if (cursor->memory) {
        memcpy(bytes, (const char *)g_bytes_get_data(cursor->memory, NULL) + start, size);
        return true;
    }
    if (size > (int64_t)sizeof cursor->window) {
        cursor->held = (SlSpan){start, 0};
        return sl_file_read(cursor->file, start, bytes, size, NULL);
    }
    if (start < cursor->held.start || start + size > sl_span_end(cursor->held)) {
        cursor->held =
            (SlSpan){start, MIN((int64_t)sizeof cursor->window, cursor->file->size - start)};
        if (!sl_file_read(cursor->file, start, cursor->window, cursor->held.count, NULL))
            return false;
    }
    memcpy(bytes, cursor->window + (start - cursor->held.start), size);
    return true;
}

void sl_cursor_read(SlCursor *cursor, void *bytes, int64_t size)
{
    int64_t start = cursor->offset;
    sl_cursor_skip(cursor, size);
    if (size > 0 && (cursor->has_failed || !fetch(cursor, start, bytes, size))) {
        cursor->has_failed = true;
        memset(bytes, 0, size);
    }
}

int64_t sl_cursor_unsigned(SlCursor *cursor, int size)
{
    uint64_t value = 0;
    sl_cursor_read(cursor, &value, size);
    return (int64_t)(cursor->is_big_endian ? GUINT64_SWAP_LE_BE(value) >> (64 - 8 * size) : value);
}

int64_t sl_cursor_signed(SlCursor *cursor, int size)
{
    uint64_t sign = (uint64_t)1 << (8 * size - 1);
    return (int64_t)(((uint64_t)sl_cursor_unsigned(cursor, size) ^ sign) - sign);
}

double sl_cursor_number(SlCursor *cursor, SlDtype dtype)
{
    int size = (int)sl_dtype_size(dtype);
    if (sl_dtype_kind(dtype) == 'i')
        return (double)sl_cursor_signed(cursor, size);
    union {
        uint64_t bits;
        double wide;
        float narrow;
    } value = {(uint64_t)sl_cursor_unsigned(cursor, size)};
    if (sl_dtype_kind(dtype) != 'f')
        return (double)value.bits;
    return size == sizeof(double) ? value.wide : value.narrow;
}

char *sl_cursor_utf16(SlCursor *cursor, int64_t length)
{
    GString *text = g_string_new(NULL);
    for (int64_t i = 0; i < length && !cursor->has_failed; i++) {
        gunichar letter = (gunichar)sl_cursor_unsigned(cursor, 2);
        if (letter == 0)
            break;
        if (letter >> 10 == 0xd800 >> 10 && ++i < length) /* a surrogate pair */
            letter = 0x10000 + ((letter & 0x3ff) << 10) + (sl_cursor_unsigned(cursor, 2) & 0x3ff);
        g_string_append_unichar(text, g_unichar_validate(letter) ? letter : REPLACEMENT_CHARACTER);
    }
    return g_string_free(text, FALSE);
}

char *sl_cursor_line(SlCursor *cursor)
{
    if (sl_cursor_left(cursor) == 0)
        return NULL;
    GString *line = g_string_new(NULL);
    for (char letter;
         sl_cursor_left(cursor) > 0 && (letter = (char)sl_cursor_unsigned(cursor, 1)) != '\n';)
        if (letter != '\r' && line->len < MAX_LINE_BYTES)
            g_string_append_c(line, letter);
    return g_string_free(line, FALSE);
}

/* The read that failed is repeated for its message. */
bool sl_cursor_check(const SlCursor *cursor, GError **error)
{
    char byte;
    return !cursor->has_failed ||
           (sl_file_read(cursor->file, cursor->held.start, &byte, 1, error) &&
            sl_fail_truncated(cursor->file->path, error));
}

bool sl_fail_invalid(const char *path, const char *format, const char *part, GError **error)
{
    return sl_fail(error, SL_ERROR_DATA,
                   _("%s: the %s file is damaged: \"%s\" is missing or invalid"), path, format,
                   part);
}

bool sl_fail_variant(const char *path, const char *format, const char *variant, GError **error)
{
    g_autofree char *start = g_strndup(variant, 100);
    g_autofree char *text = g_utf8_make_valid(start, -1);
    /* Translators: as in "a.czi: CZI with complex numbers is not supported". */
    return sl_fail(error, SL_ERROR_DATA, _("%s: %s with %s is not supported"), path, format, text);
}
