#include "core/io/common/meaning.h"

#include "core/data/number.h"
#include "core/io/common/file.h"

#include <string.h>

#define GROUP "Slicelens"
#define FORMAT_VERSION 1
/* What parsing takes at most: each short line or list item becomes blocks of its own. */
#define BYTES_PER_LETTER 64

typedef enum {
    FLAG,
    COUNT,  /* int64_t, from 0 */
    LENGTH, /* double, from 0 */
    NUMBER,
} Type;

#define FIELD(key, type, member)                                                                   \
    {                                                                                              \
        key, type, offsetof(SlImageInfo, member)                                                   \
    }

/* Each is left out where it is 0. */
static const struct Field {
    const char *key;
    Type type;
    size_t offset;
} fields[] = {
    FIELD("color", FLAG, is_color),
    FIELD("classes", COUNT, class_count),
    FIELD("flat-objects", FLAG, has_flat_objects),
    FIELD("time-step", LENGTH, time_step),
    FIELD("black", NUMBER, black),
    FIELD("white", NUMBER, white),
    FIELD("disc-radius", LENGTH, disc_radius),
    FIELD("clipped", FLAG, is_clipped),
    FIELD("spectrum", FLAG, is_spectrum),
    FIELD("polar-width", COUNT, polar.width),
    FIELD("polar-height", COUNT, polar.height),
    FIELD("polar-center-x", NUMBER, polar.center_x),
    FIELD("polar-center-y", NUMBER, polar.center_y),
    FIELD("polar-radius", LENGTH, polar.radius),
    FIELD("polar-pixel-x", LENGTH, polar.pixel_size.x),
    FIELD("polar-pixel-y", LENGTH, polar.pixel_size.y),
    FIELD("polar-pixel-z", LENGTH, polar.pixel_size.z),
    FIELD("unmatched-angles", COUNT, unmatched_angles),
    FIELD("early-flats", COUNT, flat_drift.early_frames),
    FIELD("flat-drift-start", NUMBER, flat_drift.start),
    FIELD("flat-drift-step", NUMBER, flat_drift.step),
    FIELD("energy-kev", LENGTH, energy_kev),
    FIELD("distance-mm", LENGTH, distance_mm),
    FIELD("source-axis-mm", LENGTH, beam.source_axis_mm),
    FIELD("source-detector-mm", LENGTH, beam.source_detector_mm),
    FIELD("row-offset", NUMBER, beam.row_offset),
    FIELD("tilt", NUMBER, beam.tilt),
};

bool sl_kind_parse(const char *name, SlKind *kind)
{
    for (SlKind known = SL_KIND_INTENSITY; known <= SL_KIND_VOLUME; known++)
        if (g_ascii_strcasecmp(name, sl_kind_name(known)) == 0) {
            *kind = known;
            return true;
        }
    return false;
}

static double get_field(const SlImageInfo *info, const struct Field *field)
{
    const void *member = (const char *)info + field->offset;
    if (field->type == FLAG)
        return *(const bool *)member;
    return field->type == COUNT ? (double)*(const int64_t *)member : *(const double *)member;
}

static bool set_field(SlImageInfo *info, const struct Field *field, double value)
{
    void *member = (char *)info + field->offset;
    if ((field->type != NUMBER && value < 0) || (field->type == COUNT && value > 0x1p32))
        return false;
    if (field->type == FLAG)
        *(bool *)member = value != 0;
    else if (field->type == COUNT)
        *(int64_t *)member = (int64_t)value;
    else
        *(double *)member = value;
    return true;
}

static int64_t count_angles(const SlImageInfo *info)
{
    if (info->kind == SL_KIND_SINOGRAM)
        return info->shape.y;
    return info->kind == SL_KIND_PROJECTIONS ? info->shape.z : 0;
}

static char *format_shape(SlShape shape)
{
    return g_strdup_printf("%lld;%lld;%lld;%lld;%lld;", (long long)shape.t, (long long)shape.z,
                           (long long)shape.c, (long long)shape.y, (long long)shape.x);
}

static void put_channels(GKeyFile *file, const SlImageInfo *info)
{
    g_autofree const char **names = g_new(const char *, info->shape.c);
    g_autoptr(GString) colors = g_string_new(NULL);
    for (int64_t c = 0; c < info->shape.c; c++) {
        names[c] = info->channels[c].name ? info->channels[c].name : "";
        g_string_append_printf(colors, "%06x;", info->channels[c].color);
    }
    g_key_file_set_string_list(file, GROUP, "channel-names", names, info->shape.c);
    g_key_file_set_value(file, GROUP, "channel-colors", colors->str);
}

char *sl_meaning_format(const SlImageInfo *info)
{
    g_autoptr(GKeyFile) file = g_key_file_new();
    g_autofree char *shape = format_shape(info->shape);
    g_key_file_set_integer(file, GROUP, "version", FORMAT_VERSION);
    g_key_file_set_value(file, GROUP, "shape", shape);
    g_key_file_set_value(file, GROUP, "kind", sl_kind_name(info->kind));
    for (const struct Field *field = fields; field < fields + G_N_ELEMENTS(fields); field++) {
        double value = get_field(info, field);
        if (value != 0 && isfinite(value))
            g_key_file_set_value(file, GROUP, field->key, sl_number_format(value).text);
    }
    if (info->unit)
        g_key_file_set_string(file, GROUP, "unit", info->unit);
    if (info->channels)
        put_channels(file, info);
    if (info->angles && count_angles(info) > 0)
        g_key_file_set_double_list(file, GROUP, "angles", (double *)info->angles,
                                   count_angles(info));
    if (info->beam.shifts && info->kind == SL_KIND_PROJECTIONS)
        g_key_file_set_double_list(file, GROUP, "shifts", (double *)info->beam.shifts,
                                   2 * info->shape.z);
    return g_key_file_to_data(file, NULL, NULL);
}

bool sl_meaning_is_plain(const SlImageInfo *info)
{
    g_autofree char *own = sl_meaning_format(info);
    /* Any stack notes how a crop has moved its middle, which alone is not worth a record. */
    g_autofree char *plain = sl_meaning_format(
        &(SlImageInfo){.shape = info->shape, .beam.row_offset = info->beam.row_offset});
    return g_str_equal(own, plain);
}

static bool take_fields(SlImageInfo *info, GKeyFile *file)
{
    for (const struct Field *field = fields; field < fields + G_N_ELEMENTS(fields); field++) {
        g_autofree char *text = g_key_file_get_value(file, GROUP, field->key, NULL);
        double value;
        if (text && (!sl_number_parse(text, &value) || !set_field(info, field, value)))
            return false;
    }
    if (!info->flats || info->flat_drift.early_frames >= info->flats->info.shape.z)
        info->flat_drift = (SlFlatDrift){0};
    const SlPolarOrigin *polar = &info->polar;
    return (!info->is_color || info->shape.c >= 3) && info->disc_radius <= SL_MAX_SIDE &&
           fabs(info->beam.tilt) <= SL_MAX_TILT && fabs(info->beam.row_offset) <= SL_MAX_SIDE &&
           ((polar->width == 0 && polar->height == 0) ||
            (sl_shape_check((SlShape){1, 1, 1, polar->height, polar->width}, "", NULL) &&
             polar->radius > 0));
}

static void take_channels(SlSource *source, GKeyFile *file)
{
    gsize name_count = 0, color_count = 0;
    g_auto(GStrv) names =
        g_key_file_get_string_list(file, GROUP, "channel-names", &name_count, NULL);
    g_auto(GStrv) colors =
        g_key_file_get_string_list(file, GROUP, "channel-colors", &color_count, NULL);
    for (gsize c = 0; c < MIN(name_count, color_count); c++)
        sl_source_set_channel(
            source, (int64_t)c,
            (SlChannel){names[c], (uint32_t)g_ascii_strtoull(colors[c], NULL, 16) & 0xffffff});
}

/* Those of the format's own layout come first, as a user may have corrected them. */
static bool take_angles(SlImageInfo *info, GKeyFile *file)
{
    if (info->angles || !g_key_file_has_key(file, GROUP, "angles", NULL))
        return true;
    gsize count = 0;
    g_autofree double *angles = g_key_file_get_double_list(file, GROUP, "angles", &count, NULL);
    if (!angles || (int64_t)count != count_angles(info))
        return false;
    for (gsize i = 0; i < count; i++)
        if (!isfinite(angles[i]))
            return false;
    info->angles = g_steal_pointer(&angles);
    return true;
}

static bool take_shifts(SlImageInfo *info, GKeyFile *file)
{
    if (info->beam.shifts || !g_key_file_has_key(file, GROUP, "shifts", NULL))
        return true;
    gsize count = 0;
    g_autofree double *values = g_key_file_get_double_list(file, GROUP, "shifts", &count, NULL);
    if (!values || (int64_t)count != 2 * info->shape.z)
        return false;
    for (gsize i = 0; i < count; i++)
        if (!(fabs(values[i]) < (double)SL_MAX_SIDE))
            return false;
    info->beam.shifts = (const SlShift *)g_steal_pointer(&values);
    return true;
}

static bool take_all(SlSource *source, GKeyFile *file)
{
    SlImageInfo *info = &source->info;
    g_autofree char *name = g_key_file_get_value(file, GROUP, "kind", NULL);
    SlKind kind;
    if (!name || !sl_kind_parse(name, &kind))
        return false;
    if (kind != info->kind)
        g_free((double *)g_steal_pointer(&info->angles));
    info->kind = kind;
    info->is_color = false;
    g_autofree char *unit = g_key_file_get_string(file, GROUP, "unit", NULL);
    sl_source_set_unit(source, unit);
    take_channels(source, file);
    source->alpha = SL_ALPHA_NONE;
    source->states_meaning = true;
    return take_fields(info, file) && take_angles(info, file) && take_shifts(info, file);
}

bool sl_meaning_apply(SlSource *source, const char *text, GError **error)
{
    if (!sl_check_memory((int64_t)strlen(text), BYTES_PER_LETTER, source->name, error))
        return false;
    g_autoptr(GKeyFile) file = g_key_file_new();
    bool is_read = g_utf8_validate(text, -1, NULL) &&
                   g_key_file_load_from_data(file, text, strlen(text), G_KEY_FILE_NONE, NULL);
    int version = is_read ? g_key_file_get_integer(file, GROUP, "version", NULL) : 0;
    if (version > FORMAT_VERSION)
        return sl_fail(error, SL_ERROR_DATA, _("%s: was written by a newer Slicelens"),
                       source->name);
    g_autofree char *shape = g_key_file_get_value(file, GROUP, "shape", NULL);
    g_autofree char *own_shape = format_shape(source->info.shape);
    return (version > 0 && shape && (!g_str_equal(shape, own_shape) || take_all(source, file))) ||
           sl_fail(error, SL_ERROR_DATA, _("%s: its record of what the image means is damaged"),
                   source->name);
}
