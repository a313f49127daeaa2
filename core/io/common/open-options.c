#include "core/io/common/open-options.h"

#include "core/data/number.h"
#include "core/io/common/meaning.h"

#include <string.h>

static bool set_pixel_size(SlOpenOptions *options, const char *text, GError **error)
{
    if (!sl_pixel_size_parse(text, &options->pixel_size, error))
        return false;
    options->default_spacing = strchr(text, ',') ? 0 : options->pixel_size.z;
    options->pixel_size.z -= options->default_spacing;
    return true;
}

static bool set_kind(SlOpenOptions *options, const char *text, GError **error)
{
    SlKind kind;
    if (!sl_kind_parse(text, &kind))
        return sl_fail(error, SL_ERROR_USAGE,
                       _("kind: \"%s\" is not intensity, mask, labels, classes, projections, "
                         "sinogram or volume"),
                       text);
    options->kind = sl_kind_name(kind);
    return true;
}

bool sl_open_options_set(SlOpenOptions *options, const char *key, const char *text, GError **error)
{
    if (g_str_equal(key, "pixel-size"))
        return set_pixel_size(options, text, error);
    if (g_str_equal(key, "kind"))
        return set_kind(options, text, error);
    if (g_str_equal(key, "dataset"))
        options->dataset = text;
    else if (g_str_equal(key, "axes"))
        options->axes = text;
    else if (g_str_equal(key, "raw"))
        options->raw = text;
    else
        return sl_fail(error, SL_ERROR_DATA, _("'%s' is not a known setting"), key);
    return true;
}

char *sl_open_options_pixel_size(const SlOpenOptions *options)
{
    SlPixelSize size = options->pixel_size;
    if (size.x <= 0 || size.y <= 0)
        return NULL;
    GString *text = g_string_new(sl_number_format(size.x).text);
    if (options->default_spacing <= 0)
        g_string_append_printf(text, "um,%s", sl_number_format(size.y).text);
    if (size.z > 0)
        g_string_append_printf(text, "um,%s", sl_number_format(size.z).text);
    return g_string_free(g_string_append(text, "um"), FALSE);
}
