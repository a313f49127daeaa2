#include "core/io/open-record.h"

#include "core/data/number.h"
#include "core/io/common/axes.h"
#include "core/io/common/meaning.h"
#include "core/io/text/words.h"

#include <string.h>

#define FOUND "found-"
/* Files of one series may differ in the last digits of their pixel size. */
#define SAME_LENGTH 1e-4

static bool set_found(SlFound *found, const char *key, const char *text, GError **error)
{
    bool is_valid = false;
    if (g_str_equal(key, FOUND "pixel-size"))
        return sl_pixel_size_parse(text, &found->pixel_size, error);
    if (g_str_equal(key, FOUND "axes"))
        is_valid = g_strlcpy(found->axes, text, sizeof found->axes) < sizeof found->axes;
    else if (g_str_equal(key, FOUND "kind"))
        is_valid = sl_kind_parse(text, &found->kind);
    else if (g_str_equal(key, FOUND "bytes"))
        is_valid = g_ascii_string_to_signed(text, 10, 0, INT64_MAX, &found->bytes, NULL);
    else
        return sl_fail(error, SL_ERROR_DATA, _("'%s' is not a known setting"), key);
    return is_valid ||
           sl_fail(error, SL_ERROR_DATA, _("%s: '%s' is not a possible value"), key, text);
}

static bool check_axes(const char *letters, GError **error)
{
    SlAxes axes = {.rank = (int)strlen(letters), .lengths = {1, 1, 1, 1, 1}};
    return sl_axes_name(&axes, letters, "axes", error);
}

bool sl_open_record_parse(const char *text, SlOpenRecord *record, GError **error)
{
    if (!sl_split_words(text, &record->words, error))
        return false;
    for (char **word = record->words; *word; word++) {
        const char *value = sl_split_setting(*word, error);
        if (!value || !(g_str_has_prefix(*word, FOUND)
                            ? set_found(&record->found, *word, value, error)
                            : sl_open_options_set(&record->options, *word, value, error)))
            return false;
    }
    return !record->options.axes || check_axes(record->options.axes, error);
}

void sl_open_record_clear(SlOpenRecord *record)
{
    g_clear_pointer(&record->words, g_strfreev);
}

char *sl_open_record_format(const SlOpenOptions *options, const SlFound *found)
{
    g_autofree char *size = sl_open_options_pixel_size(options);
    g_autofree char *found_size =
        sl_open_options_pixel_size(&(SlOpenOptions){.pixel_size = found->pixel_size});
    SlNumberText bytes = sl_number_format((double)found->bytes);
    const char *settings[][2] = {
        {"dataset", options->dataset},
        {"raw", options->raw},
        {"axes", options->axes},
        {"pixel-size", size},
        {"kind", options->kind},
        {FOUND "bytes", found->bytes > 0 ? bytes.text : NULL},
        {FOUND "axes", options->axes && *found->axes ? found->axes : NULL},
        {FOUND "pixel-size", options->axes || size ? found_size : NULL},
        {FOUND "kind",
         options->kind && found->kind != SL_KIND_INTENSITY ? sl_kind_name(found->kind) : NULL},
    };
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        if (settings[i][1])
            sl_append_setting(text, settings[i][0], settings[i][1]);
    return text->len > 0 ? g_strdelimit(g_strdup(text->str + 1), "\r\n", ' ') : NULL;
}

SlFound sl_found_in(const SlSource *source)
{
    SlFound found = {.pixel_size = source->info.pixel_size, .kind = source->info.kind};
    g_strlcpy(found.axes, sl_axes_of_shape(source->info.shape, false).letters, sizeof found.axes);
    return found;
}

/* A spacing shows that the file means its slices. */
bool sl_open_record_has_axes_for(const SlOpenRecord *record, const SlFound *found)
{
    const SlFound *then = &record->found;
    return !*then->axes || !*found->axes ||
           (g_str_equal(then->axes, found->axes) &&
            (found->pixel_size.z == 0 || then->pixel_size.z > 0));
}

static bool is_same_length(double a, double b)
{
    return fabs(a - b) <= SAME_LENGTH * a;
}

bool sl_open_record_has_pixel_size_for(const SlOpenRecord *record, const SlFound *found)
{
    SlPixelSize then = record->found.pixel_size, now = found->pixel_size;
    return now.x == 0 || now.y == 0 ||
           (is_same_length(now.x, then.x) && is_same_length(now.y, then.y) &&
            (record->options.pixel_size.z == 0 || now.z == 0 || is_same_length(now.z, then.z)));
}

bool sl_open_record_has_kind_for(const SlOpenRecord *record, const SlFound *found)
{
    return found->kind == SL_KIND_INTENSITY || found->kind == record->found.kind ||
           g_str_equal(sl_kind_name(found->kind), record->options.kind);
}
