/* Reads the fields of a header one after another. After a failure every read gives zeros, so a
 * parser need only check where it loops or allocates, and at its end. */
#pragma once

#include "core/io/common/decode.h"
#include "core/io/common/file.h"

typedef struct {
    const SlFile *file;
    int64_t offset;
    bool is_big_endian;
    GBytes *memory; /* borrowed: read in place of the file, unless it is NULL */

    bool has_failed;
    SlSpan held; /* of the file: in the window, or where it could not be read */
    uint8_t window[512];
} SlCursor;

int64_t sl_cursor_left(const SlCursor *cursor);
void sl_cursor_read(SlCursor *cursor, void *bytes, int64_t size);

/* Fails for a count below 0 or beyond the end. */
void sl_cursor_skip(SlCursor *cursor, int64_t count);

/* Of 1 to 8 bytes. One of 8 bytes is signed either way. */
int64_t sl_cursor_unsigned(SlCursor *cursor, int size);
int64_t sl_cursor_signed(SlCursor *cursor, int size);

/* Any type but float16. */
double sl_cursor_number(SlCursor *cursor, SlDtype dtype);

/* As UTF-8, and never NULL. It stops after so many units of UTF-16, or after a zero. */
char *sl_cursor_utf16(SlCursor *cursor, int64_t length);

/* Without its line end, and cut off after 64 KB. NULL at the end of the file. */
char *sl_cursor_line(SlCursor *cursor);

/* False, with the cause, if a read has failed. */
bool sl_cursor_check(const SlCursor *cursor, GError **error);

/* `part` is the format's own name for a field or block. */
bool sl_fail_invalid(const char *path, const char *format, const char *part, GError **error);

/* "PATH: FORMAT with VARIANT is not supported". */
bool sl_fail_variant(const char *path, const char *format, const char *variant, GError **error);
