#include "core/view/volume-view.h"

#include "core/data/number.h"

#include <math.h>

const char *const sl_mode_names[] = {"slice", "ortho", "max", "surface", "volume", NULL};

SlVolumeView sl_volume_view_initial(void)
{
    SlOrientation oblique = {SL_INITIAL_AZIMUTH, SL_INITIAL_ELEVATION};
    return (SlVolumeView){.camera.orientation = oblique, .plane = oblique, .has_box = true};
}

bool sl_volume_look_equal(const SlVolumeLook *a, const SlVolumeLook *b)
{
    if (a->has_level != b->has_level || (a->has_level && a->level != b->level) ||
        a->opacity_count != b->opacity_count || a->hidden_count != b->hidden_count ||
        a->shows_class_zero != b->shows_class_zero)
        return false;
    for (int i = 0; i < a->opacity_count; i++)
        if (a->opacity[i] != b->opacity[i])
            return false;
    return memcmp(a->hidden, b->hidden, (size_t)a->hidden_count * sizeof *a->hidden) == 0;
}

double sl_volume_look_opacity(const SlVolumeLook *look, double share)
{
    int last = look->opacity_count - 1;
    double place = CLAMP(share, 0, 1) * last;
    int below = (int)place, above = MIN(below + 1, last);
    return look->opacity[below] + (place - below) * (look->opacity[above] - look->opacity[below]);
}

static int find_hidden(const SlVolumeLook *look, uint32_t label)
{
    for (int i = 0; i < look->hidden_count; i++)
        if (look->hidden[i] == label)
            return i;
    return -1;
}

bool sl_volume_look_hides(const SlVolumeLook *look, uint32_t label)
{
    return label == 0 ? !look->shows_class_zero : find_hidden(look, label) >= 0;
}

bool sl_volume_look_set_hidden(SlVolumeLook *look, uint32_t label, bool is_hidden)
{
    if (is_hidden == sl_volume_look_hides(look, label))
        return true;
    if (label == 0) {
        look->shows_class_zero = !is_hidden;
    } else if (!is_hidden) {
        int place = find_hidden(look, label);
        look->hidden[place] = look->hidden[--look->hidden_count];
    } else if (look->hidden_count < SL_MAX_HIDDEN) {
        look->hidden[look->hidden_count++] = label;
    }
    return is_hidden == sl_volume_look_hides(look, label);
}

bool sl_volume_look_parse_opacity(SlVolumeLook *look, const char *text, GError **error)
{
    g_auto(GStrv) words = g_strsplit(text, ",", SL_OPACITY_POINTS + 1);
    SlVolumeLook parsed = *look;
    parsed.opacity_count = (int)g_strv_length(words);
    if (parsed.opacity_count > SL_OPACITY_POINTS)
        return sl_fail(error, SL_ERROR_USAGE, _("at most %d numbers can be given"),
                       SL_OPACITY_POINTS);
    for (int i = 0; words[i]; i++)
        if (!sl_number_parse(words[i], &parsed.opacity[i]) || parsed.opacity[i] < 0 ||
            parsed.opacity[i] > 1)
            return sl_fail(error, SL_ERROR_USAGE, _("'%s' is not a number from 0 to 1"), words[i]);
    *look = parsed;
    return true;
}

bool sl_volume_look_parse_hidden(SlVolumeLook *look, const char *text, GError **error)
{
    g_auto(GStrv) words = g_strsplit(text, ",", 0);
    SlVolumeLook parsed = *look;
    parsed.hidden_count = 0;
    for (int i = 0; words[i]; i++) {
        double label;
        if (!sl_number_parse(words[i], &label) || label < 0 || label > UINT32_MAX ||
            label != floor(label))
            return sl_fail(error, SL_ERROR_USAGE, _("'%s' is not the number of a label or class"),
                           words[i]);
        if (!sl_volume_look_set_hidden(&parsed, (uint32_t)label, true))
            return sl_fail(error, SL_ERROR_USAGE, _("at most %d numbers can be given"),
                           SL_MAX_HIDDEN);
    }
    *look = parsed;
    return true;
}

char *sl_volume_look_format_opacity(const SlVolumeLook *look)
{
    GString *text = g_string_new(NULL);
    for (int i = 0; i < look->opacity_count; i++)
        g_string_append_printf(text, i > 0 ? ",%s" : "%s", sl_number_format(look->opacity[i]).text);
    return g_string_free(text, FALSE);
}

char *sl_volume_look_format_hidden(const SlVolumeLook *look)
{
    GString *text = g_string_new(NULL);
    for (int i = 0; i < look->hidden_count; i++)
        g_string_append_printf(text, i > 0 ? ",%u" : "%u", look->hidden[i]);
    return g_string_free(text, FALSE);
}
