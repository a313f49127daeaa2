#include "core/io/common/format.h"
#include "core/io/common/tags.h"
#include "core/io/common/time-stamps.h"
#include "core/io/formats/czi/czi.h"

#include <math.h>
#include <string.h>

#define HEADER_BYTES 256 /* of the metadata, of an attachment and of their directory */
#define ATTACHMENT_NAME_BYTES 80
#define METADATA "ImageDocument/Metadata/"
#define DIMENSIONS METADATA "Information/Image/Dimensions/"

static bool read_xml(const SlFile *file, int64_t offset, SlTag *root, GError **error)
{
    SlCursor cursor = {.file = file};
    if (!sl_czi_enter(&cursor, offset, "ZISRAWMETADATA", error))
        return false;
    int64_t size = sl_cursor_unsigned(&cursor, 4), start = cursor.offset + HEADER_BYTES - 4;
    if (size > file->size - start)
        return sl_fail_truncated(file->path, error);
    g_autofree char *xml = sl_try_allocate(size, 1, file->path, error);
    return xml && sl_file_read(file, start, xml, size, error) &&
           (size == 0 || sl_tag_add_xml(root, xml, size, file->path, error));
}

SlTag *sl_czi_read_metadata(const SlFile *file, GError **error)
{
    g_autoptr(SlTag) root = sl_tag_add(NULL, NULL);
    int64_t offset = sl_czi_read_header(file).metadata;
    return offset == 0 || read_xml(file, offset, root, error) ? g_steal_pointer(&root) : NULL;
}

const char *sl_czi_scene_name(const SlTag *metadata, int64_t scene)
{
    g_autofree char *index = g_strdup_printf("%lld", (long long)scene);
    return sl_tag_text(sl_tag_with(sl_tag_find(metadata, DIMENSIONS "S/Scenes"), "Index", index),
                       "Name");
}

/* `data` is a cursor at the first stamp. */
static double read_time(const void *data, int64_t t)
{
    SlCursor cursor = *(const SlCursor *)data;
    sl_cursor_skip(&cursor, t * (int64_t)sizeof(double));
    double seconds = sl_cursor_number(&cursor, SL_DTYPE_FLOAT64);
    return cursor.has_failed ? NAN : seconds;
}

/* The attachment TimeStamps holds its size, a count, and the seconds of each time point. */
static bool measure_time_step(SlSource *source, const SlFile *file)
{
    SlCursor cursor = {.file = file};
    if (!sl_czi_enter(&cursor, sl_czi_read_header(file).attachments, "ZISRAWATTDIR", NULL))
        return false;
    int64_t count = sl_cursor_unsigned(&cursor, 4);
    sl_cursor_skip(&cursor, HEADER_BYTES - 4);
    for (; count > 0 && !cursor.has_failed; count--) {
        char name[ATTACHMENT_NAME_BYTES + 1] = "";
        sl_cursor_skip(&cursor, 12);
        int64_t offset = sl_cursor_signed(&cursor, 8);
        sl_cursor_skip(&cursor, 28);
        sl_cursor_read(&cursor, name, ATTACHMENT_NAME_BYTES);
        if (!g_str_equal(name, "TimeStamps"))
            continue;
        if (!sl_czi_enter(&cursor, offset, "ZISRAWATTACH", NULL))
            return false;
        sl_cursor_skip(&cursor, HEADER_BYTES + 4);
        return sl_cursor_unsigned(&cursor, 4) == source->info.shape.t &&
               sl_source_measure_time_step(source, read_time, &cursor);
    }
    return false;
}

static double read_length(const SlTag *metadata, const char *axis)
{
    const SlTag *distance =
        sl_tag_with(sl_tag_find(metadata, METADATA "Scaling/Items"), "Id", axis);
    return sl_length_micrometres(sl_tag_number(distance, "Value", 0), sl_unit_micrometres("m"));
}

/* Colours are #RRGGBB or #AARRGGBB. The display's come before those of the acquisition. */
static void name_channels(SlSource *source, const SlTag *metadata, const GArray *channels)
{
    const SlTag *taken = sl_tag_seek(sl_tag_first(metadata, DIMENSIONS "Channels"), "Channel");
    const SlTag *shown =
        sl_tag_seek(sl_tag_first(metadata, METADATA "DisplaySetting/Channels"), "Channel");
    guint c = 0;
    for (int64_t number = 0; c < channels->len && (taken || shown); number++) {
        const char *name = sl_tag_text(*sl_tag_text(taken, "Name") ? taken : shown, "Name");
        const char *color = sl_tag_text(*sl_tag_text(shown, "Color") ? shown : taken, "Color");
        uint32_t rgb =
            *color == '#' ? (uint32_t)g_ascii_strtoull(color + 1, NULL, 16) & 0xffffff : 0;
        bool is_present = g_array_index(channels, int64_t, c) == number;
        if (is_present && source->info.shape.c > channels->len)
            sl_source_set_color_channels(source, 3 * (int64_t)c, name);
        else if (is_present)
            sl_source_set_channel(source, c, (SlChannel){name, rgb});
        c += is_present;
        taken = taken ? sl_tag_seek(taken->next, "Channel") : NULL;
        shown = shown ? sl_tag_seek(shown->next, "Channel") : NULL;
    }
}

void sl_czi_calibrate(SlSource *source, const SlFile *file, const SlTag *metadata,
                      const GArray *channels)
{
    SlImageInfo *info = &source->info;
    SlPixelSize size = {read_length(metadata, "X"), read_length(metadata, "Y"),
                        read_length(metadata, "Z")};
    size.y = size.y > 0 ? size.y : size.x; /* a line scan has none */
    if (size.x > 0)
        info->pixel_size = size;
    if (info->shape.t > 1 && !measure_time_step(source, file))
        info->time_step = sl_duration_seconds(
            sl_tag_number(metadata, DIMENSIONS "T/Positions/Interval/Increment", 0), "s");
    sl_source_set_appearance(source, info->shape.c == 3 && channels->len == 1);
    if (!info->is_color)
        name_channels(source, metadata, channels);
}
