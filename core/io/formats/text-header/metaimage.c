/* ITK's MetaImage: lines of "Key = value", of which ElementDataFile is the last. */
#include "core/io/common/format.h"
#include "core/io/common/pattern.h"
#include "core/io/common/tags.h"
#include "core/io/formats/text-header/array-data.h"

#include <string.h>

#define NAME "MetaImage"
#define MAX_FIELDS 10000
#define MAX_AXES 4
#define PROBED_BYTES 1024

/* Headers are often typed, so a key may have any letter case. Takes the key. */
static char *spell_key(char *key)
{
    static const char *const keys[] = {"BinaryData",      "BinaryDataByteOrderMSB",
                                       "CompressedData",  "DimSize",
                                       "DistanceUnits",   "ElementByteOrderMSB",
                                       "ElementDataFile", "ElementNumberOfChannels",
                                       "ElementSize",     "ElementSpacing",
                                       "ElementType",     "HeaderSize",
                                       "NDims",           "ObjectType"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (g_ascii_strcasecmp(key, keys[i]) == 0)
            memcpy(key, keys[i], strlen(keys[i]) + 1);
    return key;
}

static SlTag *read_fields(SlCursor *cursor)
{
    SlTag *fields = sl_tag_add(NULL, NULL);
    for (int count = 0; count < MAX_FIELDS; count++) {
        g_autofree char *line = sl_cursor_line(cursor);
        if (!line)
            break;
        char *sign = strchr(line, '=');
        if (!sign)
            continue;
        SlTag *field = sl_tag_add(fields, spell_key(g_strstrip(g_strndup(line, sign - line))));
        field->text = g_strdup(g_strstrip(sign + 1));
        if (g_str_equal(field->name, "ElementDataFile"))
            break;
    }
    return fields;
}

static bool is_set(const SlTag *fields, const char *name)
{
    return sl_matches("^[Tt1]", sl_tag_text(fields, name));
}

/* MET_LONG has 32 bits on every machine. */
static SlDtype find_dtype(const char *type)
{
    static const struct {
        const char *name;
        SlDtype dtype;
    } types[] = {
        {"CHAR", SL_DTYPE_INT8},         {"UCHAR", SL_DTYPE_UINT8},   {"SHORT", SL_DTYPE_INT16},
        {"USHORT", SL_DTYPE_UINT16},     {"INT", SL_DTYPE_INT32},     {"UINT", SL_DTYPE_UINT32},
        {"LONG", SL_DTYPE_INT32},        {"ULONG", SL_DTYPE_UINT32},  {"LONG_LONG", SL_DTYPE_INT64},
        {"ULONG_LONG", SL_DTYPE_UINT64}, {"FLOAT", SL_DTYPE_FLOAT32}, {"DOUBLE", SL_DTYPE_FLOAT64},
    };
    g_autofree char *name = sl_match_group("(?i)^MET_(\\w+?)(_ARRAY)?$", type);
    for (size_t i = 0; name && i < G_N_ELEMENTS(types); i++)
        if (g_ascii_strcasecmp(name, types[i].name) == 0)
            return types[i].dtype;
    return SL_DTYPE_AUTO;
}

static bool read_axes(const SlTag *fields, SlAxes *axes, const char *path, GError **error)
{
    g_auto(GStrv) sizes = sl_header_words(sl_tag_text(fields, "DimSize"));
    int64_t count = sl_tag_integer(fields, "NDims", 0);
    if (count < 1 || count > g_strv_length(sizes))
        return sl_fail_invalid(path, NAME, "DimSize", error);
    while (count > MAX_AXES && sl_word_integer(sizes[count - 1], 0) == 1)
        count--;
    if (count > MAX_AXES)
        return sl_fail_variant(path, NAME, _("more axes than T, Z, C, Y and X"), error);
    while (axes->rank < count) {
        axes->lengths[axes->rank] = sl_word_integer(sizes[count - 1 - axes->rank], 0);
        axes->rank++;
    }
    int64_t channels = sl_header_integer(fields, "ElementNumberOfChannels", 1);
    if (channels < 1)
        return sl_fail_invalid(path, NAME, "ElementNumberOfChannels", error);
    if (channels != 1)
        axes->lengths[axes->rank++] = channels;
    g_autofree char *letters =
        g_strconcat(&"TZYX"[MAX_AXES - count], channels != 1 ? "C" : "", NULL);
    return sl_axes_name(axes, letters, path, error);
}

static bool read_coding(const SlTag *fields, SlArrayData *data, const char *path, GError **error)
{
    const char *type = sl_tag_text(fields, "ElementType"),
               *object = sl_tag_text(fields, "ObjectType");
    const char *order = sl_tag_find(fields, "BinaryDataByteOrderMSB") ? "BinaryDataByteOrderMSB"
                                                                      : "ElementByteOrderMSB";
    *data = (SlArrayData){.storage = {find_dtype(type), is_set(fields, order), false}};
    if (*object && g_ascii_strcasecmp(object, "Image") != 0) {
        g_autofree char *field = g_strdup_printf("\"ObjectType = %s\"", object);
        return sl_fail_variant(path, NAME, field, error);
    }
    if (data->storage.dtype == SL_DTYPE_AUTO)
        return *type ? sl_fail_variant(path, NAME, type, error)
                     : sl_fail_invalid(path, NAME, "ElementType", error);
    if (is_set(fields, "CompressedData"))
        data->coding = SL_ARRAY_PACKED;
    else if (sl_tag_find(fields, "BinaryData") && !is_set(fields, "BinaryData"))
        data->coding = SL_ARRAY_DECIMAL;
    int64_t skipped = sl_header_integer(fields, "HeaderSize", 0);
    if (skipped < -1)
        return sl_fail_invalid(path, NAME, "HeaderSize", error);
    data->file_bytes = MAX(skipped, 0);
    data->content_bytes = skipped < 0 ? -1 : 0;
    return *sl_tag_text(fields, "ElementDataFile") ||
           sl_fail_invalid(path, NAME, "ElementDataFile", error);
}

/* The format's default spacing is 1, and its usual unit the millimetre. */
static bool read_pixel_size(const SlTag *fields, SlPixelSize *size, const char *path,
                            GError **error)
{
    const char *key = sl_tag_find(fields, "ElementSpacing") ? "ElementSpacing" : "ElementSize";
    g_auto(GStrv) words = sl_header_words(sl_tag_text(fields, key));
    int64_t axes = MIN(sl_tag_integer(fields, "NDims", 0), 3);
    if (!sl_header_has_numbers(sl_tag_text(fields, key)) || (*words && g_strv_length(words) < axes))
        return sl_fail_invalid(path, NAME, key, error);
    double unit = sl_unit_micrometres(sl_tag_text(fields, "DistanceUnits")), lengths[3] = {0};
    for (guint i = 0; i < axes; i++)
        lengths[i] =
            sl_length_micrometres(*words ? sl_round_digits(fabs(sl_word_number(words[i])), 9) : 1,
                                  unit > 0 ? unit : sl_unit_micrometres("mm"));
    if (lengths[0] > 0 && lengths[1] > 0)
        *size = (SlPixelSize){lengths[0], lengths[1], lengths[2]};
    return true;
}

static SlSource *open_metaimage(const SlFile *file, G_GNUC_UNUSED const SlOpenOptions *options,
                                GError **error)
{
    SlCursor cursor = sl_header_start(file);
    g_autoptr(SlTag) fields = read_fields(&cursor);
    SlArrayData data;
    SlPixelSize size = {0};
    if (!read_coding(fields, &data, file->path, error) ||
        !read_axes(fields, &data.axes, file->path, error) ||
        !read_pixel_size(fields, &size, file->path, error))
        return NULL;
    const char *place = sl_tag_text(fields, "ElementDataFile");
    bool is_local = g_ascii_strcasecmp(place, "LOCAL") == 0;
    if (is_local) /* HeaderSize counts from the start of the file */
        data.file_bytes = MAX(data.file_bytes - cursor.offset, 0);
    SlSource *source =
        sl_array_data_open("metaimage", &cursor, is_local ? NULL : place, &data, error);
    if (!source)
        return NULL;
    sl_source_set_appearance(source,
                             sl_axes_suggest_color(&data.axes) && source->dtype == SL_DTYPE_UINT8);
    source->info.pixel_size = size;
    return source;
}

static bool is_metaimage(const SlFile *file)
{
    char start[PROBED_BYTES + 1] = "";
    return sl_file_read(file, 0, start, MIN(file->size, PROBED_BYTES), NULL) &&
           strcasestr(start, "NDims") &&
           sl_matches("(?mi)^(\\xef\\xbb\\xbf)?[ \\t]*NDims[ \\t]*=", start);
}

const SlFormat sl_metaimage_format = {
    .name = NAME,
    .extensions = "mha mhd",
    .mime_type = SL_OWN_MIME "metaimage",
    .reads =
        "raw, compressed and text, in the file or in data files beside it; up to four axes, in "
        "the order stored, and channels",
    .calibration = "`ElementSpacing`, by default 1; millimetres unless a unit is given",
    .recognizes = is_metaimage,
    .open = open_metaimage,
};
