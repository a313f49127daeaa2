/* NRRD, versions 1 to 5: teem.sourceforge.net/nrrd/format.html. */
#include "core/io/common/format.h"
#include "core/io/common/pattern.h"
#include "core/io/common/tags.h"
#include "core/io/formats/text-header/array-data.h"

#include <string.h>

#define NAME "NRRD"
#define MAX_AXES 16
#define MAX_FIELDS 1000

typedef struct {
    int64_t length;
    char letter;  /* 0 for an axis of space that has none yet */
    bool is_told; /* the header says what it is */
    bool is_color;
    double step; /* 0 if it is not given */
    char *unit;
} Axis;

typedef struct {
    int count;
    Axis axes[MAX_AXES]; /* the fastest first */
} Axes;

static void clear_axes(Axes *axes)
{
    for (int i = 0; i < axes->count; i++)
        g_free(axes->axes[i].unit);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Axes, clear_axes)

/* Names are kept in lower case and without spaces, since both "data file" and "datafile" occur. */
static SlTag *read_fields(SlCursor *cursor)
{
    SlTag *fields = sl_tag_add(NULL, NULL);
    g_free(sl_cursor_line(cursor));
    for (int count = 0; count < MAX_FIELDS;) {
        g_autofree char *line = sl_cursor_line(cursor);
        if (!line || (!*g_strchomp(line) && !sl_tag_find(fields, "datafile")))
            break;
        char *colon = strchr(line, ':');
        if (*line == '#' || !colon || colon[1] == '=')
            continue;
        *colon = '\0';
        g_auto(GStrv) words = sl_header_words(line);
        g_autofree char *name = g_strjoinv("", words);
        SlTag *field = sl_tag_add(fields, g_ascii_strdown(name, -1));
        field->text = g_strdup(g_strstrip(colon + 1));
        count++;
        if (g_str_equal(field->name, "datafile") && sl_matches("^LIST( |$)", field->text))
            break;
    }
    return fields;
}

static SlDtype find_dtype(const char *type)
{
    static const struct {
        const char *pattern;
        SlDtype dtype;
    } types[] = {
        {"(?i)^(signed char|int8(_t)?)$", SL_DTYPE_INT8},
        {"(?i)^(uchar|unsigned char|uint8(_t)?)$", SL_DTYPE_UINT8},
        {"(?i)^((signed )?short( int)?|int16(_t)?)$", SL_DTYPE_INT16},
        {"(?i)^(ushort|unsigned short( int)?|uint16(_t)?)$", SL_DTYPE_UINT16},
        {"(?i)^((signed )?int|int32(_t)?)$", SL_DTYPE_INT32},
        {"(?i)^(uint|unsigned int|uint32(_t)?)$", SL_DTYPE_UINT32},
        {"(?i)^((signed )?long ?long( int)?|int64(_t)?)$", SL_DTYPE_INT64},
        {"(?i)^(ulonglong|unsigned long long( int)?|uint64(_t)?)$", SL_DTYPE_UINT64},
        {"(?i)^float$", SL_DTYPE_FLOAT32},
        {"(?i)^double$", SL_DTYPE_FLOAT64},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (sl_matches(types[i].pattern, type))
            return types[i].dtype;
    return SL_DTYPE_AUTO;
}

static bool fail_field(const SlTag *fields, const char *name, const char *path, GError **error)
{
    if (!*sl_tag_text(fields, name))
        return sl_fail_invalid(path, NAME, name, error);
    g_autofree char *field = g_strdup_printf("\"%s: %s\"", name, sl_tag_text(fields, name));
    return sl_fail_variant(path, NAME, field, error);
}

static bool read_coding(const SlTag *fields, SlArrayData *data, const char *path, GError **error)
{
    static const char *const codings[] = {
        [SL_ARRAY_RAW] = "(?i)^raw$",
        [SL_ARRAY_PACKED] = "(?i)^(gz|gzip|bz2|bzip2)$",
        [SL_ARRAY_DECIMAL] = "(?i)^(txt|text|ascii)$",
        [SL_ARRAY_HEX] = "(?i)^hex$",
    };
    const char *order = sl_tag_text(fields, "endian");
    *data = (SlArrayData){.storage = {find_dtype(sl_tag_text(fields, "type")),
                                      g_ascii_strcasecmp(order, "big") == 0, false},
                          .lines = sl_header_integer(fields, "lineskip", 0),
                          .content_bytes = sl_header_integer(fields, "byteskip", 0)};
    if (data->storage.dtype == SL_DTYPE_AUTO)
        return fail_field(fields, "type", path, error);
    while (!sl_matches(codings[data->coding], sl_tag_text(fields, "encoding")))
        if (++data->coding == G_N_ELEMENTS(codings))
            return fail_field(fields, "encoding", path, error);
    if (sl_dtype_size(data->storage.dtype) > 1 && data->coding != SL_ARRAY_DECIMAL &&
        !sl_matches("(?i)^(little|big)$", order))
        return fail_field(fields, "endian", path, error);
    if (data->lines < 0)
        return sl_fail_invalid(path, NAME, "line skip", error);
    return data->content_bytes >= -1 || sl_fail_invalid(path, NAME, "byte skip", error);
}

/* The next of the texts in quotes; NULL if there is none. */
static char *next_quoted(const char **text)
{
    const char *start = strchr(*text, '"'), *end = start ? strchr(start + 1, '"') : NULL;
    if (!end)
        return NULL;
    *text = end + 1;
    return g_strndup(start + 1, end - start - 1);
}

/* Of the space, as "left-posterior-superior" or "RAST"; 0 if the header names none. */
static guint count_coordinates(const SlTag *fields)
{
    const char *space = sl_tag_text(fields, "space");
    if (*space)
        return sl_matches("(?i)(time|^(RAS|LAS|LPS)T)$", space) ? 4 : 3;
    return (guint)CLAMP(sl_tag_integer(fields, "spacedimension", 0), 0, MAX_AXES);
}

/* Reads "(1,0,0)" or "none". In a space with time, that is the fourth coordinate. Decimal commas
 * show as too many coordinates. */
static bool read_direction(const char **text, const SlTag *fields, Axis *axis)
{
    *text += strspn(*text, " \t");
    if (!**text)
        return true;
    axis->is_told = true;
    if (**text != '(') {
        *text += strcspn(*text, " \t");
        axis->letter = 'C';
        return true;
    }
    size_t length = strcspn(*text, ")");
    g_autofree char *inside = g_strndup(*text + 1, length - 1);
    *text += length + ((*text)[length] == ')');
    g_auto(GStrv) parts = g_strsplit(inside, ",", MAX_AXES);
    const char *units = sl_tag_text(fields, "spaceunits");
    double largest = 0;
    axis->step = 0;
    for (int i = 0; parts[i]; i++) {
        g_autofree char *unit = next_quoted(&units);
        double part = fabs(sl_word_number(parts[i]));
        axis->step = hypot(axis->step, part);
        if (part > largest) {
            largest = part;
            axis->letter = i == 3 ? 'T' : 0;
            g_free(axis->unit);
            axis->unit = g_steal_pointer(&unit);
        }
    }
    guint expected = count_coordinates(fields);
    return (expected == 0 || g_strv_length(parts) == expected) &&
           sl_header_has_numbers(g_strdelimit(inside, ",", ' '));
}

static void read_kind(const char *kind, Axis *axis)
{
    if (sl_matches("(?i)^(none|\\?\\?\\?)$", kind))
        return;
    axis->is_told = true;
    axis->is_color = sl_matches("(?i)^(RGBA?|3|4)-color$", kind);
    if (g_ascii_strcasecmp(kind, "time") == 0)
        axis->letter = 'T';
    else if (!sl_matches("(?i)^(domain|space)$", kind))
        axis->letter = 'C';
}

static bool read_axes(const SlTag *fields, Axes *axes, const char *path, GError **error)
{
    g_auto(GStrv) sizes = sl_header_words(sl_tag_text(fields, "sizes"));
    g_auto(GStrv) kinds = sl_header_words(sl_tag_text(fields, "kinds"));
    g_auto(GStrv) spacings = sl_header_words(sl_tag_text(fields, "spacings"));
    guint count = g_strv_length(sizes);
    if (count < 1 || count > MAX_AXES || count != sl_tag_integer(fields, "dimension", 0))
        return sl_fail_invalid(path, NAME, "sizes", error);
    if (sl_matches("(?i)\\bcomplex\\b", sl_tag_text(fields, "kinds")))
        return sl_fail_variant(path, NAME, _("complex numbers"), error);
    if (!sl_header_has_numbers(sl_tag_text(fields, "spacings")))
        return sl_fail_invalid(path, NAME, "spacings", error);
    const char *directions = sl_tag_text(fields, "spacedirections");
    const char *units = sl_tag_text(fields, "units");
    axes->count = (int)count;
    for (guint i = 0; i < count; i++) {
        Axis *axis = &axes->axes[i];
        *axis = (Axis){.length = sl_word_integer(sizes[i], 0), .unit = next_quoted(&units)};
        if (i < g_strv_length(spacings)) {
            axis->step = sl_length_or_unknown(fabs(sl_word_number(spacings[i])));
            axis->is_told = axis->step > 0;
        }
        if (!read_direction(&directions, fields, axis))
            return sl_fail_invalid(path, NAME, "space directions", error);
        if (i < g_strv_length(kinds))
            read_kind(kinds[i], axis);
    }
    return true;
}

/* Axes of space become X, Y, Z and T in turn. A list that varies slowest behind a volume, as in
 * diffusion imaging, is T. Single places on axes that are no space are dropped. */
static bool name_axes(Axes *axes, SlAxes *named, const char *path, GError **error)
{
    Axis *first = &axes->axes[0], *last = &axes->axes[axes->count - 1];
    if (!first->is_told && axes->count >= 3 && (first->length == 3 || first->length == 4)) {
        first->letter = 'C';
        first->is_color = true;
    }
    if (last->letter == 'C' && !last->is_color && axes->count >= 4)
        last->letter = 'T';
    char letters[MAX_AXES + 1] = "";
    for (Axis *axis = first; axis <= last; axis++) {
        bool is_spare =
            axis->length == 1 && axes->count > 1 && (axis->letter || strchr(letters, 'Z'));
        const char *choices = axis->letter == 'T' ? "TC" : axis->letter ? "CT" : "XYZTC";
        axis->letter = is_spare ? '-' : choices[strspn(choices, letters)];
        if (!axis->letter)
            return sl_fail_variant(path, NAME, _("more axes than T, Z, C, Y and X"), error);
        if (!is_spare)
            letters[named->rank++] = axis->letter;
    }
    for (int i = axes->count - 1, rank = 0; i >= 0; i--)
        if (axes->axes[i].letter != '-')
            named->lengths[rank++] = axes->axes[i].length;
    return sl_axes_name(named, g_strreverse(letters), path, error);
}

/* Without a unit, lengths are millimetres, as ITK and 3D Slicer have them. */
static void calibrate(SlSource *source, const Axes *axes)
{
    SlPixelSize size = {0};
    bool is_color = false;
    for (const Axis *axis = axes->axes; axis < axes->axes + axes->count; axis++) {
        bool has_unit = axis->unit && *axis->unit;
        double length = sl_length_micrometres(sl_round_digits(axis->step, 9),
                                              sl_unit_micrometres(has_unit ? axis->unit : "mm"));
        size.x = axis->letter == 'X' ? length : size.x;
        size.y = axis->letter == 'Y' ? length : size.y;
        size.z = axis->letter == 'Z' ? length : size.z;
        if (axis->letter == 'T' && has_unit)
            source->info.time_step = sl_duration_seconds(axis->step, axis->unit);
        is_color |= axis->letter == 'C' && (axis->length == 3 || axis->length == 4) &&
                    (axis->is_color || source->dtype == SL_DTYPE_UINT8);
    }
    if (size.x > 0 && size.y > 0)
        source->info.pixel_size = size;
    sl_source_set_appearance(source, is_color);
}

static SlSource *open_nrrd(const SlFile *file, G_GNUC_UNUSED const SlOpenOptions *options,
                           GError **error)
{
    SlCursor cursor = sl_header_start(file);
    g_autoptr(SlTag) fields = read_fields(&cursor);
    g_auto(Axes) axes = {0};
    SlArrayData data;
    if (!read_coding(fields, &data, file->path, error) ||
        !read_axes(fields, &axes, file->path, error) ||
        !name_axes(&axes, &data.axes, file->path, error))
        return NULL;
    const char *place = sl_tag_text(fields, "datafile");
    SlSource *source = sl_array_data_open("nrrd", &cursor, *place ? place : NULL, &data, error);
    if (source)
        calibrate(source, &axes);
    return source;
}

static bool is_nrrd(const SlFile *file)
{
    return sl_file_has_bytes(file, sl_header_start(file).offset, "NRRD00", 6);
}

const SlFormat sl_nrrd_format = {
    .name = NAME,
    .extensions = "nrrd nhdr",
    .mime_type = SL_OWN_MIME "nrrd",
    .reads =
        "raw, gzip, bzip2, text and hex, in the file or in data files beside it; axes by their "
        "kinds, and in the order stored",
    .calibration = "`space directions` or `spacings`; millimetres unless a unit is given",
    .recognizes = is_nrrd,
    .open = open_nrrd,
};
