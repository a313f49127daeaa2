/* Text files in whatever encoding they were saved. */
#include "core/io/text/text.h"

#include "core/io/common/file.h"

#include <string.h>

#define MAX_TEXT_BYTES ((int64_t)64 << 20)
#define BYTE_ORDER_MARK "\ufeff"
#define DOS_END_OF_FILE '\x1a'

static bool starts_with(const char *bytes, int64_t size, const char *mark, int64_t mark_size)
{
    return size >= mark_size && memcmp(bytes, mark, mark_size) == 0;
}

/* By the byte-order mark. Without one, UTF-16 shows in the zero half of its first letter. */
static const char *guess_encoding(const char *bytes, int64_t size)
{
    if (starts_with(bytes, size, "\xff\xfe\0\0", 4))
        return "UTF-32LE";
    if (starts_with(bytes, size, "\0\0\xfe\xff", 4))
        return "UTF-32BE";
    if (starts_with(bytes, size, "\xff\xfe", 2) || (size >= 2 && bytes[0] && !bytes[1]))
        return "UTF-16LE";
    if (starts_with(bytes, size, "\xfe\xff", 2) || (size >= 2 && !bytes[0] && bytes[1]))
        return "UTF-16BE";
    return g_utf8_validate(bytes, size, NULL) ? "UTF-8" : "WINDOWS-1252";
}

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
    gsize length = 0;
    g_autofree char *text = g_convert(bytes, file->size, "UTF-8", guess_encoding(bytes, file->size),
                                      NULL, &length, NULL);
    if (!text || strlen(text) != length) {
        sl_fail(error, SL_ERROR_DATA, _("%s: not a text file"), path);
        return NULL;
    }
    tidy(text);
    return g_steal_pointer(&text);
}
