#include "core/io/text/text.h"

#include "core/io/common/file.h"

#include <string.h>

#define MAX_TEXT_BYTES ((int64_t)64 << 20)
#define BYTE_ORDER_MARK "\ufeff"
#define DOS_END_OF_FILE '\x1a'

/* A stray byte becomes three, in a string that doubles as it grows and is copied meanwhile. */
#define REPAIR_BYTES_PER_BYTE 9

/* In place. Marks also turn up inside a text, where files were joined. */
static void tidy(char *text)
{
    char *end = text;
    for (const char *at = text; *at; at++) {
        if (g_str_has_prefix(at, BYTE_ORDER_MARK))
            at += strlen(BYTE_ORDER_MARK) - 1;
        else if (*at == '\r' && at[1] != '\n')
            *end++ = '\n';
        else if (*at != '\r' && *at != DOS_END_OF_FILE)
            *end++ = *at;
    }
    *end = '\0';
}

char *sl_text_read(const char *path, GError **error)
{
    g_autoptr(SlFile) file = sl_file_open(path, error);
    if (!file)
        return NULL;
    if (file->size > MAX_TEXT_BYTES) {
        sl_fail(error, SL_ERROR_DATA, _("%s: too large for a text file (the limit is %d MB)"), path,
                (int)(MAX_TEXT_BYTES >> 20));
        return NULL;
    }
    g_autofree char *bytes = sl_try_allocate(file->size, 1, path, error);
    if (!bytes || !sl_file_read(file, 0, bytes, file->size, error))
        return NULL;
    if (memchr(bytes, '\0', (size_t)file->size)) {
        sl_fail(error, SL_ERROR_DATA, _("%s: not a text file; save it as UTF-8"), path);
        return NULL;
    }
    char *text = sl_text_make_valid(bytes, file->size, path, error);
    if (text)
        tidy(text);
    return text;
}

char *sl_text_make_valid(const char *bytes, int64_t size, const char *subject, GError **error)
{
    size_t growth = g_utf8_validate(bytes, size, NULL) ? 1 : REPAIR_BYTES_PER_BYTE;
    return sl_check_memory(size + 1, growth, subject, error) ? g_utf8_make_valid(bytes, size)
                                                             : NULL;
}
