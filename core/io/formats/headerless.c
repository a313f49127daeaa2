/* A bare array, laid out as the user says: "100x512x512,uint16,big,offset=512". */
#include "core/io/common/format.h"
#include "core/io/common/pattern.h"
#include "core/io/common/raw.h"

#include <string.h>

#define OFFSET_PREFIX "offset="

static bool parse_word(const char *word, SlRawLayout *layout)
{
    for (SlDtype dtype = SL_DTYPE_UINT8; dtype <= SL_DTYPE_FLOAT64; dtype++)
        if (g_str_equal(word, sl_dtype_name(dtype)) && layout->storage.dtype == SL_DTYPE_AUTO) {
            layout->storage.dtype = dtype;
            return true;
        }
    if (sl_matches("^\\d+( *x *\\d+)*$", word) && layout->axes.rank == 0) {
        sl_axes_parse_lengths(&layout->axes, word);
        return true;
    }
    if (g_str_has_prefix(word, OFFSET_PREFIX))
        return g_ascii_string_to_signed(word + strlen(OFFSET_PREFIX), 10, 0, INT64_MAX / 2,
                                        &layout->offset, NULL);
    layout->storage.is_big_endian |= g_str_equal(word, "big");
    return g_str_equal(word, "big") || g_str_equal(word, "little");
}

static bool parse_layout(const char *text, SlRawLayout *layout, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);
    bool is_valid = true;
    for (char *rest = lower; is_valid && rest;)
        is_valid = parse_word(g_strstrip(strsep(&rest, ",:")), layout);
    if (is_valid && layout->axes.rank > 0 && layout->storage.dtype != SL_DTYPE_AUTO)
        return true;
    return sl_fail(error, SL_ERROR_USAGE,
                   _("raw: \"%s\" is not a shape and a type, such as 100x512x512,uint16 or "
                     "512x512,float32,big,offset=1024"),
                   text);
}

/* A wrong shape or type would read without complaint, so they must account for every byte. */
static SlSource *open_headerless(const SlFile *file, const SlOpenOptions *options, GError **error)
{
    SlRawLayout layout = {0};
    if (!parse_layout(options->raw, &layout, error) ||
        !sl_axes_name(&layout.axes, options->axes, file->path, error))
        return NULL;
    int64_t end = sl_raw_end(&layout);
    if (end > file->size || (end < file->size && !strcasestr(options->raw, OFFSET_PREFIX))) {
        sl_fail(error, SL_ERROR_DATA, _("%s: has %lld bytes, but %s makes %lld"), file->path,
                (long long)file->size, options->raw, (long long)end);
        return NULL;
    }
    SlSource *source = sl_raw_open("raw", file, &layout, error);
    if (!source)
        return NULL;
    sl_source_set_appearance(source, sl_axes_suggest_color(&layout.axes));
    if (end < file->size)
        sl_source_warn(source, _("%s: the last %lld bytes are left out"), file->path,
                       (long long)(file->size - end));
    return source;
}

const SlFormat sl_headerless_format = {.open = open_headerless, .applies_axes = true};
