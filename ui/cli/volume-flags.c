#include "ui/cli/volume-flags.h"

#include "core/data/number.h"
#include "ui/cli/options.h"

#define MAX_AZIMUTH 3600

/* Without a text the value stays. */
static bool parse_within(const char *flag, const char *text, double min, double max, double *value,
                         GError **error)
{
    return !text || (sl_number_parse(text, value) && *value >= min && *value <= max) ||
           sl_fail(error, SL_ERROR_USAGE, _("%s: '%s' is not a number from %s to %s"), flag, text,
                   sl_number_format_digits(min, 6).text, sl_number_format_digits(max, 6).text);
}

static bool parse_point(const char *flag, const char *text, SlVolumePoint *point, GError **error)
{
    if (!text)
        return true;
    g_auto(GStrv) parts = g_strsplit(text, ",", 0);
    double *fields[] = {&point->at.x, &point->at.y, &point->at.z};
    point->is_set = g_strv_length(parts) == G_N_ELEMENTS(fields);
    for (size_t i = 0; point->is_set && i < G_N_ELEMENTS(fields); i++)
        point->is_set = sl_number_parse(parts[i], fields[i]) && *fields[i] >= 0;
    return point->is_set ||
           sl_fail(error, SL_ERROR_USAGE, _("%s: '%s' is not the X,Y,Z of a voxel"), flag, text);
}

static bool parse_cut(const char *text, SlOrientation *plane, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text, ",", 0);
    if (g_strv_length(parts) != 2)
        return sl_fail(error, SL_ERROR_USAGE, _("--cut: '%s' is not AZIMUTH,ELEVATION"), text);
    return parse_within("--cut", parts[0], -MAX_AZIMUTH, MAX_AZIMUTH, &plane->azimuth, error) &&
           parse_within("--cut", parts[1], -90, 90, &plane->elevation, error);
}

static bool parse_camera(const SlCliVolumeFlags *given, SlCamera *camera, GError **error)
{
    SlOrientation *angles = &camera->orientation;
    return parse_within("--azimuth", given->azimuth, -MAX_AZIMUTH, MAX_AZIMUTH, &angles->azimuth,
                        error) &&
           parse_within("--elevation", given->elevation, -90, 90, &angles->elevation, error) &&
           parse_within("--zoom", given->zoom, SL_MIN_CAMERA_ZOOM, SL_MAX_CAMERA_ZOOM,
                        &camera->zoom, error) &&
           parse_point("--focus", given->focus, &camera->focus, error);
}

static bool parse_look(const SlCliVolumeFlags *given, SlVolumeLook *look, GError **error)
{
    look->has_level = given->level != NULL;
    look->shows_class_zero = given->class_zero != NULL;
    if (given->opacity && !sl_volume_look_parse_opacity(look, given->opacity, error))
        return sl_cli_blame("--opacity", error);
    if (given->hide && !sl_volume_look_parse_hidden(look, given->hide, error))
        return sl_cli_blame("--hide", error);
    return parse_within("--level", given->level, -FLT_MAX, FLT_MAX, &look->level, error);
}

/* A flag that would do nothing is a mistake, since the picture would not be the one meant. */
static bool check_mode(const SlCliVolumeFlags *given, SlViewMode mode, GError **error)
{
    const unsigned ortho = 1U << SL_MODE_ORTHO, translucent = 1U << SL_MODE_TRANSLUCENT;
    const unsigned shaded = 1U << SL_MODE_SURFACE | translucent;
    const unsigned rays = shaded | 1U << SL_MODE_MAXIMUM, all = rays | ortho;
    const struct {
        const char *flag, *text;
        unsigned modes;
    } uses[] = {
        {"--azimuth", given->azimuth, all},
        {"--elevation", given->elevation, all},
        {"--zoom", given->zoom, all},
        {"--focus", given->focus, all},
        {"--level", given->level, shaded},
        {"--opacity", given->opacity, translucent},
        {"--hide", given->hide, rays},
        {"--class-zero", given->class_zero, rays},
        {"--clip", given->clip, rays},
        {"--cut", given->cut, all},
        {"--crosshair", given->crosshair, ortho},
        {"--box", given->box, all},
        {"--turntable", given->turntable, rays},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(uses); i++) {
        if (!uses[i].text || uses[i].modes >> mode & 1)
            continue;
        g_autoptr(GString) names = g_string_new(NULL);
        for (int other = 0; sl_mode_names[other]; other++)
            if (uses[i].modes >> other & 1)
                g_string_append_printf(names, names->len > 0 ? "|%s" : "%s", sl_mode_names[other]);
        return sl_fail(error, SL_ERROR_USAGE, _("%s: it needs --view %s"), uses[i].flag,
                       names->str);
    }
    return true;
}

static bool parse_turntable(const char *text, SlExport *job, GError **error)
{
    int64_t frames = 0;
    if (job->numbering != SL_NUMBER_NONE)
        return sl_fail(error, SL_ERROR_USAGE, _("--turntable: give either this or --numbered"));
    if (!sl_cli_parse_integer("--turntable", text, 1, SL_MAX_TURNTABLE_FRAMES, &frames, error))
        return false;
    job->numbering = SL_NUMBER_TURNS;
    job->turntable_frames = (int)frames;
    return true;
}

bool sl_cli_parse_volume(const SlCliVolumeFlags *given, SlExport *job, GError **error)
{
    int mode = given->view ? sl_cli_parse_choice("--view", given->view, sl_mode_names, error)
                           : SL_MODE_SLICE;
    SlVolumeView *view = &job->view.volume;
    *view = sl_volume_view_initial();
    if (mode < 0 || !check_mode(given, (SlViewMode)mode, error) ||
        !parse_camera(given, &view->camera, error))
        return false;
    view->mode = (SlViewMode)mode;
    view->has_box = given->box != NULL;
    view->plane = view->camera.orientation;
    return parse_look(given, &view->look, error) &&
           parse_within("--clip", given->clip, 0, 1, &view->clip, error) &&
           (!given->cut || parse_cut(given->cut, &view->plane, error)) &&
           parse_point("--crosshair", given->crosshair, &view->crosshair, error) &&
           (!given->turntable || parse_turntable(given->turntable, job, error));
}
