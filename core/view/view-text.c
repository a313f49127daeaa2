#include "core/view/view-text.h"

#include "core/data/number.h"
#include "core/engine/recipe.h"
#include "core/view/colormap.h"

#include <float.h>
#include <math.h>

typedef struct {
    SlView view;
    SlViewport viewport;
} Look;

typedef enum {
    FLAG,
    INT, /* or an enumeration, where there are names */
    INDEX,
    REAL,
} Type;

typedef struct {
    const char *key;
    Type type;
    size_t offset;
    double min, max;
    const char *const *names;
} Field;

#define AT(member) offsetof(Look, member)
#define MAX_INDEX 1e15
#define CHANNEL(number)                                                                             \
    {"has-range-" #number, FLAG, AT(view.style.channel_ranges[number].is_set), 0, 1, NULL},         \
        {"low-" #number, REAL, AT(view.style.channel_ranges[number].low), -DBL_MAX, DBL_MAX, NULL}, \
    {                                                                                               \
        "high-" #number, REAL, AT(view.style.channel_ranges[number].high), -DBL_MAX, DBL_MAX, NULL  \
    }

#define AT_POINT(member, field) (AT(member) + offsetof(SlVolumePoint, field))
#define POINT(key, member)                                                                         \
    {"has-" key, FLAG, AT_POINT(member, is_set), 0, 1, NULL},                                      \
        {key "-x", REAL, AT_POINT(member, at.x), 0, MAX_INDEX, NULL},                              \
        {key "-y", REAL, AT_POINT(member, at.y), 0, MAX_INDEX, NULL},                              \
    {                                                                                              \
        key "-z", REAL, AT_POINT(member, at.z), 0, MAX_INDEX, NULL                                 \
    }

static const char *const flag_names[] = {"false", "true", NULL};

/* What is as in sl_volume_view_initial(), and else 0, is not written. */
static const Field fields[] = {
    {"step", INT, AT(view.content.step), SL_STEP_INPUT, SL_RECIPE_MAX_STEPS, NULL},
    {"show", INT, AT(view.content.show), 0, 0, sl_show_names},
    {"plane", INT, AT(view.content.plane), 0, 0, sl_plane_names},
    {"time", INDEX, AT(view.content.t), 0, MAX_INDEX, NULL},
    {"slice", INDEX, AT(view.content.z), SL_MIDDLE_SLICE, MAX_INDEX, NULL},
    {"depth", INDEX, AT(view.content.depth), 0, MAX_INDEX, NULL},
    {"other-slice", INDEX, AT(view.content.other.z), SL_MIDDLE_SLICE, MAX_INDEX, NULL},
    {"other-depth", INDEX, AT(view.content.other.depth), 0, MAX_INDEX, NULL},
    {"channel", INDEX, AT(view.content.channel), 0, MAX_INDEX, NULL},
    {"has-range", FLAG, AT(view.style.has_range), 0, 1, NULL},
    {"low", REAL, AT(view.style.low), -DBL_MAX, DBL_MAX, NULL},
    {"high", REAL, AT(view.style.high), -DBL_MAX, DBL_MAX, NULL},
    {"auto-contrast", FLAG, AT(view.style.trims), 0, 1, NULL},
    {"gamma", REAL, AT(view.style.gamma), 0, SL_MAX_GAMMA, NULL},
    {"log", FLAG, AT(view.style.is_log), 0, 1, NULL},
    {"overlays", FLAG, AT(view.content.overlays), 0, 1, NULL},
    {"composite", FLAG, AT(view.content.is_composite), 0, 1, NULL},
    {"hidden-channels", INT, AT(view.style.hidden_channels), 0, (1 << SL_COMPOSITE_CHANNELS) - 1,
     NULL},
    CHANNEL(0),
    CHANNEL(1),
    CHANNEL(2),
    CHANNEL(3),
    CHANNEL(4),
    CHANNEL(5),
    {"labels", INT, AT(view.style.label_style), 0, 0, sl_label_style_names},
    {"numbers", FLAG, AT(view.style.has_numbers), 0, 1, NULL},
    {"uncertainty", FLAG, AT(view.style.shows_uncertainty), 0, 1, NULL},
    {"compare", INT, AT(view.content.compare), 0, 0, sl_compare_names},
    {"reference", INT, AT(view.content.reference), SL_STEP_BEFORE, SL_RECIPE_MAX_STEPS, NULL},
    {"explain", FLAG, AT(view.panes.explains), 0, 1, NULL},
    {"profile", FLAG, AT(view.panes.has_profile), 0, 1, NULL},
    {"from-x", REAL, AT(view.panes.profile[0]), 0, SL_MAX_SIDE, NULL},
    {"from-y", REAL, AT(view.panes.profile[1]), 0, SL_MAX_SIDE, NULL},
    {"to-x", REAL, AT(view.panes.profile[2]), 0, SL_MAX_SIDE, NULL},
    {"to-y", REAL, AT(view.panes.profile[3]), 0, SL_MAX_SIDE, NULL},
    {"profile-width", INT, AT(view.panes.profile_width), 0, SL_MAX_PROFILE_WIDTH, NULL},
    {"mode", INT, AT(view.volume.mode), 0, 0, sl_mode_names},
    {"azimuth", REAL, AT(view.volume.camera.orientation.azimuth), -360, 360, NULL},
    {"elevation", REAL, AT(view.volume.camera.orientation.elevation), -90, 90, NULL},
    {"camera-zoom", REAL, AT(view.volume.camera.zoom), SL_MIN_CAMERA_ZOOM, SL_MAX_CAMERA_ZOOM,
     NULL},
    POINT("focus", view.volume.camera.focus),
    POINT("crosshair", view.volume.crosshair),
    {"cut-azimuth", REAL, AT(view.volume.plane.azimuth), -360, 360, NULL},
    {"cut-elevation", REAL, AT(view.volume.plane.elevation), -90, 90, NULL},
    {"clip", REAL, AT(view.volume.clip), 0, 1, NULL},
    {"box", FLAG, AT(view.volume.has_box), 0, 1, NULL},
    {"has-level", FLAG, AT(view.volume.look.has_level), 0, 1, NULL},
    {"level", REAL, AT(view.volume.look.level), -DBL_MAX, DBL_MAX, NULL},
    {"class-zero", FLAG, AT(view.volume.look.shows_class_zero), 0, 1, NULL},
    {"zoom", REAL, AT(viewport.zoom), 1e-6, 1e4, NULL},
    {"center-x", REAL, AT(viewport.center_x), -1, SL_MAX_SIDE, NULL},
    {"center-y", REAL, AT(viewport.center_y), -1, SL_MAX_SIDE, NULL},
    {"width", INDEX, AT(viewport.image_width), 0, SL_MAX_SIDE, NULL},
    {"height", INDEX, AT(viewport.image_height), 0, SL_MAX_SIDE, NULL},
};

static const char *const *names_of(const Field *field)
{
    return field->type == FLAG ? flag_names : field->names;
}

static double get_number(const Look *look, const Field *field)
{
    const void *at = (const char *)look + field->offset;
    if (field->type == FLAG)
        return *(const bool *)at;
    if (field->type == INT)
        return *(const int *)at;
    return field->type == INDEX ? (double)*(const int64_t *)at : *(const double *)at;
}

static void set_number(Look *look, const Field *field, double number)
{
    void *at = (char *)look + field->offset;
    if (field->type == FLAG)
        *(bool *)at = number != 0;
    else if (field->type == INT)
        *(int *)at = (int)number;
    else if (field->type == INDEX)
        *(int64_t *)at = (int64_t)number;
    else
        *(double *)at = number;
}

static char *format_field(const Look *look, const Field *field)
{
    double number = get_number(look, field);
    return g_strdup(names_of(field) ? names_of(field)[(int)number] : sl_number_format(number).text);
}

static const Field *find_field(const char *key)
{
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        if (g_str_equal(key, fields[i].key))
            return &fields[i];
    return NULL;
}

char *sl_view_get(const SlView *view, const char *key)
{
    return format_field(&(Look){.view = *view}, find_field(key));
}

void sl_view_append_words(GString *text, const SlView *view, const SlViewport *viewport)
{
    Look look = {*view, viewport->zoom > 0 ? *viewport : (SlViewport){0}};
    const Look unsaid = {.view.volume = sl_volume_view_initial()};
    if (look.view.content.show == SL_SHOW_INPUT)
        look.view.content.show = SL_SHOW_AUTO;
    g_string_append_printf(text, " colormap=%s", sl_colormap_name(view->style.colormap));
    for (const Field *field = fields; field < fields + G_N_ELEMENTS(fields); field++) {
        g_autofree char *value = format_field(&look, field);
        if (get_number(&look, field) != get_number(&unsaid, field))
            g_string_append_printf(text, " %s=%s", field->key, value);
    }
    g_autofree char *opacity = sl_volume_look_format_opacity(&view->volume.look);
    g_autofree char *hidden = sl_volume_look_format_hidden(&view->volume.look);
    if (*opacity)
        g_string_append_printf(text, " opacity=%s", opacity);
    if (*hidden)
        g_string_append_printf(text, " hidden=%s", hidden);
}

static bool read_number(const Field *field, const char *value, double *number)
{
    const char *const *names = names_of(field);
    for (int i = 0; names && names[i]; i++) {
        *number = i;
        if (g_str_equal(names[i], value))
            return true;
    }
    return !names && sl_number_parse(value, number) && *number >= field->min &&
           *number <= field->max && (field->type == REAL || *number == floor(*number));
}

bool sl_view_set(SlView *view, SlViewport *viewport, const char *key, const char *value,
                 GError **error)
{
    if (g_str_equal(key, "colormap")) {
        int colormap = sl_colormap_find(value, error);
        view->style.colormap = MAX(colormap, 0);
        return colormap >= 0;
    }
    bool is_opacity = g_str_equal(key, "opacity");
    if (is_opacity || g_str_equal(key, "hidden"))
        return (is_opacity ? sl_volume_look_parse_opacity
                           : sl_volume_look_parse_hidden)(&view->volume.look, value, NULL) ||
               sl_fail(error, SL_ERROR_DATA, _("%s: '%s' is not a possible value"), key, value);
    const Field *field = find_field(key);
    double number = 0;
    if (!field)
        return sl_fail(error, SL_ERROR_DATA, _("'%s' is not a known setting"), key);
    if (!read_number(field, value, &number))
        return sl_fail(error, SL_ERROR_DATA, _("%s: '%s' is not a possible value"), key, value);
    Look look = {*view, *viewport};
    set_number(&look, field, number);
    *view = look.view;
    *viewport = look.viewport;
    return true;
}
