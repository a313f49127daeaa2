#include "core/io/formats/tiff/tiff-description.h"

#include "core/io/common/axes.h"
#include "core/io/common/format.h"
#include "core/io/common/pattern.h"

#include <math.h>
#include <string.h>

/* What tifffile and our own writer call themselves. */
#define IMAGEJ_IMITATION "1.11a"

int64_t sl_tiff_parse_count(const char *text, int64_t absent)
{
    return text ? CLAMP(g_ascii_strtoll(text, NULL, 10), 0, SL_TIFF_MAX_COUNT) : absent;
}

static const char *imagej_value(GStrv lines, const char *key)
{
    for (; *lines; lines++)
        if (g_str_has_prefix(*lines, key) && (*lines)[strlen(key)] == '=')
            return *lines + strlen(key) + 1;
    return NULL;
}

static double imagej_number(GStrv lines, const char *key)
{
    const char *text = imagej_value(lines, key);
    return text ? g_ascii_strtod(text, NULL) : 0;
}

static double imagej_unit(GStrv lines, const char *key, double absent)
{
    const char *unit = imagej_value(lines, key);
    if (g_strcmp0(unit, "inch") == 0) /* a print density that ImageJ took over */
        return 0;
    return unit ? sl_unit_micrometres(unit) : absent;
}

static void parse_imagej_values(GStrv lines, SlTiffDescription *description)
{
    const char *function = imagej_value(lines, "cf"), *unit = imagej_value(lines, "vunit");
    SlValueCalibration *values = &description->values;
    values->is_set = function != NULL;
    values->function = (int)sl_tiff_parse_count(function, 0);
    values->clips_at_zero = g_strcmp0(imagej_value(lines, "zeroclip"), "true") == 0;
    for (size_t i = 0; i < G_N_ELEMENTS(values->coefficients); i++)
        values->coefficients[i] = imagej_number(lines, (char[]){'c', (char)('0' + i), '\0'});
    if (unit && g_ascii_strcasecmp(unit, "gray value") != 0)
        description->value_unit = g_strdup(unit);
}

static void parse_imagej(const char *text, const SlTiff *tiff, SlTiffDescription *description)
{
    g_auto(GStrv) lines = g_strsplit_set(text, "\r\n", -1);
    description->is_imagej = true;
    description->is_color = g_strcmp0(imagej_value(lines, "rgb"), "true") == 0;
    description->t = sl_tiff_parse_count(imagej_value(lines, "frames"), 1);
    description->c = sl_tiff_parse_count(imagej_value(lines, "channels"), 1);
    description->z = sl_tiff_parse_count(imagej_value(lines, "slices"), 1);
    int64_t images = sl_tiff_parse_count(imagej_value(lines, "images"), 0);
    /* Colour of 48 bits is shown as three channels, but stored in one page. */
    if (description->c > 1 && description->c == tiff->page.samples &&
        (tiff->page.bits > 8 || description->t * description->z == tiff->pages->len)) {
        images = images > tiff->pages->len ? images / description->c : images;
        description->c = 1;
    }
    if (images > 0 && images != description->t * description->z * description->c) {
        description->t = description->c = 1;
        description->z = images;
    }

    parse_imagej_values(lines, description);
    description->time_step =
        sl_duration_seconds(imagej_number(lines, "finterval"), imagej_value(lines, "tunit"));
    description->unit = imagej_unit(lines, "unit", 0);
    description->unit_y = imagej_unit(lines, "yunit", description->unit);
    /* ImageJ leaves out a spacing of 1; its imitations leave out one that is not known. */
    bool is_one = !imagej_value(lines, "spacing") && description->z > 1 &&
                  g_strcmp0(imagej_value(lines, "ImageJ"), IMAGEJ_IMITATION) != 0;
    description->pixel_size.z =
        sl_length_micrometres(is_one ? 1 : fabs(imagej_number(lines, "spacing")),
                              imagej_unit(lines, "zunit", description->unit));
}

/* tifffile notes an array's shape, as {"shape": [2, 5, 64, 64], "axes": "TZYX"}. */
static void parse_shaped(const char *text, const SlTiff *tiff, SlTiffDescription *description)
{
    g_autofree char *lengths = sl_match_group("\"shape\": *\\[([0-9, ]+)\\]", text);
    g_autofree char *named = sl_match_group("\"axes\": *\"([TZC]+)(YX|YXS|SYX)\"", text);
    SlAxes axes = {0};
    sl_axes_parse_lengths(&axes, lengths ? lengths : "");
    SlAxes plain = axes;
    description->has_thin_pages = axes.rank == 3 && !strstr(text, "\"axes\"") &&
                                  tiff->page.samples == 1 && tiff->page.width == 2 &&
                                  axes.lengths[0] == tiff->pages->len &&
                                  sl_axes_name(&plain, NULL, "", NULL) && plain.letters[2] == 'C';
    int outer = axes.rank - 2 - (tiff->page.samples > 1);
    if (outer < 1 || outer > 3 || axes.rank > SL_MAX_RANK || (named && (int)strlen(named) != outer))
        return;
    const char *letters = named ? named : (const char *[]){"Z", "TZ", "TZC"}[outer - 1];
    axes.rank = outer;
    if (!sl_axes_name(&axes, letters, "", NULL))
        return;
    SlShape shape = sl_axes_shape(&axes);
    if (shape.t * shape.z * shape.c != tiff->pages->len && !strstr(text, "\"truncated\": true"))
        return;
    description->t = shape.t;
    description->z = shape.z;
    description->c = shape.c;
    char *order = description->order;
    for (int axis = outer - 1; axis >= 0; axis--)
        *order++ = letters[axis];
    for (const char *letter = "CZT"; *letter; letter++)
        if (!strchr(letters, *letter))
            *order++ = *letter;
}

SlTiffDescription sl_tiff_describe(const SlTiff *tiff, int64_t image, GPtrArray *datasets)
{
    SlTiffDescription description = {.order = "CZT"};
    const char *text = sl_tiff_text_tag(tiff, TIFFTAG_IMAGEDESCRIPTION);
    if (g_str_has_prefix(text, "ImageJ="))
        parse_imagej(text, tiff, &description);
    else if (strstr(text, "<OME") || strstr(text, ":OME "))
        sl_tiff_describe_ome(tiff, text, image, datasets, &description);
    else if (*text == '{')
        parse_shaped(text, tiff, &description);
    if (!description.is_imagej && !description.is_ome && description.t == 0) {
        sl_tiff_describe_scanimage(tiff, &description);
        sl_tiff_describe_metamorph(tiff, &description);
    }
    sl_tiff_describe_scale(tiff, &description);
    return description;
}

void sl_tiff_description_clear(SlTiffDescription *description)
{
    g_clear_pointer(&description->channels, g_array_unref);
    g_clear_pointer(&description->runs, g_array_unref);
    g_clear_pointer(&description->other_files, g_ptr_array_unref);
    g_clear_pointer(&description->value_unit, g_free);
    g_clear_pointer(&description->missing_metadata, g_free);
}

/* The place of a plane in the description's order. */
static int64_t stored_index(const SlTiffDescription *description, int64_t t, int64_t z, int64_t c)
{
    int64_t index = 0;
    for (int axis = 2; axis >= 0; axis--)
        if (description->order[axis] == 'T')
            index = index * description->t + t;
        else if (description->order[axis] == 'Z')
            index = index * description->z + z;
        else
            index = index * description->c + c;
    return index;
}

int64_t sl_tiff_stored_plane(const SlTiffDescription *description, int64_t plane)
{
    int64_t slice = plane / description->c;
    return stored_index(description, slice / description->z, slice % description->z,
                        plane % description->c);
}

/* In the description's order. A plane that no run reaches has directory -1. */
static SlTiffPlace *place_planes(const SlTiffDescription *description, const SlTiff *tiff,
                                 int64_t planes)
{
    SlTiffPlace *places = g_new0(SlTiffPlace, planes);
    for (int64_t plane = 0; plane < planes; plane++)
        places[plane].directory =
            description->runs ? -1 : g_array_index(tiff->pages, int64_t, plane);
    for (guint i = 0; description->runs && i < description->runs->len; i++) {
        SlTiffRun run = g_array_index(description->runs, SlTiffRun, i);
        int64_t first = stored_index(description, run.t, run.z, run.c);
        for (int64_t step = 0; first + step < planes && step != run.count; step++)
            places[first + step] = (SlTiffPlace){run.file, run.directory + step};
    }
    return places;
}

GArray *sl_tiff_description_map(const SlTiffDescription *description, const SlTiff *tiff)
{
    int64_t planes = description->t * description->z * description->c;
    if (planes < 1 || planes > (description->other_files ? SL_TIFF_MAX_COUNT
                                : description->runs      ? tiff->directories->len
                                                         : tiff->pages->len))
        return NULL;
    g_autofree SlTiffPlace *places = place_planes(description, tiff, planes);
    g_autoptr(GArray) map = g_array_new(FALSE, FALSE, sizeof(SlTiffPlace));
    for (int64_t plane = 0; plane < planes; plane++) {
        SlTiffPlace place = places[sl_tiff_stored_plane(description, plane)];
        if (place.directory < 0 || (place.file == 0 && place.directory >= tiff->directories->len))
            return NULL;
        g_array_append_val(map, place);
    }
    return g_steal_pointer(&map);
}
