/* Uncompressed TIFF as ImageJ lays it out. ImageJ reads a stack from its first directory alone and
 * needs the planes back to back, which libtiff cannot write: it puts a directory after each.
 *
 * The file is: header, resolutions, bit depths, description, recipe, meaning, ImageJ's channels,
 * first directory, planes, the other directories, and a valid region. */
#include "core/data/number.h"
#include "core/io/common/embedded-text.h"
#include "core/io/common/sink.h"
#include "core/io/formats/tiff/tiff-imagej.h"

#include <math.h>
#include <string.h>
#include <tiff.h>

#define RESOLUTION_OFFSET 16
#define DEPTHS_OFFSET 32
#define DESCRIPTION_OFFSET 40
#define FLUSH_BYTES (1 << 20)

typedef struct {
    bool is_big;
    int channels; /* in one page: 3 for 8-bit RGB, else 1 */
    int64_t pages, page_bytes;
    char *description, *meaning_text;
    GArray *item_sizes;
    GByteArray *items;
    uint32_t resolutions[2][2]; /* pixels per micrometre along x and y, as fractions */
    int64_t embedded_text, meaning, sizes_offset, items_offset;
    int64_t first_directory, first_plane, second_directory;
} Layout;

static void put(GByteArray *bytes, uint64_t value, int size)
{
    g_byte_array_append(bytes, (const guint8 *)&value, size);
}

static void pad_to(GByteArray *bytes, int64_t size)
{
    while (bytes->len < size)
        put(bytes, 0, 1);
}

/* The closest fraction of 32-bit terms, by continued fractions. */
static void to_fraction(double value, uint32_t fraction[2])
{
    double last[2] = {1, 0};
    double before[2] = {0, 1};
    double rest = CLAMP(value, 1e-9, 1e9);
    do {
        double whole = floor(rest);
        double next[2] = {whole * last[0] + before[0], whole * last[1] + before[1]};
        if (MAX(next[0], next[1]) > INT32_MAX) /* ImageJ once read the terms as signed */
            break;
        memcpy(before, last, sizeof last);
        memcpy(last, next, sizeof last);
        rest = 1 / (rest - whole);
    } while (isfinite(rest));
    fraction[0] = (uint32_t)last[0];
    fraction[1] = (uint32_t)last[1];
}

static char *describe(const SlImageInfo *info, const Layout *layout)
{
    SlShape shape = info->shape;
    int64_t channels = shape.c / layout->channels;
    GString *text = g_string_new("ImageJ=1.11a\n");
    const char *const keys[] = {"images", "channels", "slices", "frames"};
    const int64_t counts[] = {layout->pages, channels, shape.z, shape.t};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (counts[i] > 1)
            g_string_append_printf(text, "%s=%lld\n", keys[i], (long long)counts[i]);
    if (channels > 1 || shape.t > 1)
        g_string_append(text, "hyperstack=true\n");
    if (channels > 1)
        g_string_append(text, info->is_color ? "mode=composite\nrgb=true\n" : "mode=grayscale\n");
    if (info->pixel_size.x > 0)
        g_string_append(text, "unit=micron\n");
    if (info->pixel_size.x > 0 && info->pixel_size.z > 0)
        g_string_append_printf(text, "spacing=%s\n", sl_number_format(info->pixel_size.z).text);
    if (info->time_step > 0)
        g_string_append_printf(text, "finterval=%s\n", sl_number_format(info->time_step).text);
    return g_string_free(text, FALSE);
}

typedef struct {
    uint16_t tag, type;
    uint64_t count, value;
} Entry;

/* Values that fit the entry's last field lie in it; others lie at an offset. */
static uint64_t value_or_offset(const Layout *layout, const void *value, size_t size,
                                uint64_t offset)
{
    if (!layout->is_big)
        return offset;
    uint64_t field = 0;
    memcpy(&field, value, size);
    return field;
}

static int64_t embedded_size(const SlSink *sink)
{
    return sink->embedded_text ? (int64_t)strlen(sink->embedded_text) + 1 : 0;
}

static void put_directory(GByteArray *bytes, const SlSink *sink, const Layout *layout, int64_t page,
                          int64_t next)
{
    static const uint16_t rgb_depths[] = {8, 8, 8};
    SlShape shape = sink->info.shape;
    bool is_rgb = layout->channels == 3;
    uint16_t offset_type = layout->is_big ? TIFF_LONG8 : TIFF_LONG;
    const Entry entries[] = {
        {TIFFTAG_IMAGEWIDTH, TIFF_LONG, 1, shape.x},
        {TIFFTAG_IMAGELENGTH, TIFF_LONG, 1, shape.y},
        {TIFFTAG_BITSPERSAMPLE, TIFF_SHORT, layout->channels,
         is_rgb ? value_or_offset(layout, rgb_depths, sizeof rgb_depths, DEPTHS_OFFSET)
                : 8 * sl_dtype_size(sink->dtype)},
        {TIFFTAG_COMPRESSION, TIFF_SHORT, 1, COMPRESSION_NONE},
        {TIFFTAG_PHOTOMETRIC, TIFF_SHORT, 1, is_rgb ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK},
        {TIFFTAG_IMAGEDESCRIPTION, TIFF_ASCII, page == 0 ? strlen(layout->description) + 1 : 0,
         DESCRIPTION_OFFSET},
        {TIFFTAG_STRIPOFFSETS, offset_type, 1, layout->first_plane + page * layout->page_bytes},
        {TIFFTAG_SAMPLESPERPIXEL, TIFF_SHORT, 1, layout->channels},
        {TIFFTAG_ROWSPERSTRIP, TIFF_LONG, 1, shape.y},
        {TIFFTAG_STRIPBYTECOUNTS, offset_type, 1, layout->page_bytes},
        {TIFFTAG_XRESOLUTION, TIFF_RATIONAL, 1,
         value_or_offset(layout, layout->resolutions[0], 8, RESOLUTION_OFFSET)},
        {TIFFTAG_YRESOLUTION, TIFF_RATIONAL, 1,
         value_or_offset(layout, layout->resolutions[1], 8, RESOLUTION_OFFSET + 8)},
        {TIFFTAG_RESOLUTIONUNIT, TIFF_SHORT, 1, RESUNIT_NONE},
        {TIFFTAG_SAMPLEFORMAT, TIFF_SHORT, sink->dtype == SL_DTYPE_FLOAT32, SAMPLEFORMAT_IEEEFP},
        {SL_IMAGEJ_SIZES_TAG, TIFF_LONG, page == 0 ? layout->item_sizes->len : 0,
         layout->sizes_offset},
        {SL_IMAGEJ_ITEMS_TAG, TIFF_BYTE, page == 0 ? layout->items->len : 0, layout->items_offset},
        {SL_EMBEDDED_TIFF_TAG, TIFF_ASCII, page == 0 ? embedded_size(sink) : 0,
         layout->embedded_text},
        {SL_MEANING_TIFF_TAG, TIFF_ASCII, page == 0 ? strlen(layout->meaning_text) + 1 : 0,
         layout->meaning},
    };
    int field_size = layout->is_big ? 8 : 4;
    int present = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(entries); i++)
        present += entries[i].count > 0;
    put(bytes, present, layout->is_big ? 8 : 2);
    for (size_t i = 0; i < G_N_ELEMENTS(entries); i++) {
        if (entries[i].count == 0)
            continue;
        put(bytes, entries[i].tag, 2);
        put(bytes, entries[i].type, 2);
        put(bytes, entries[i].count, field_size);
        put(bytes, entries[i].value, field_size);
    }
    put(bytes, page + 1 < layout->pages ? next : 0, field_size);
}

static int64_t directory_size(const SlSink *sink, const Layout *layout, int64_t page)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    put_directory(bytes, sink, layout, page, 0);
    return bytes->len;
}

static int64_t round_up(int64_t offset)
{
    return (offset + 15) / 16 * 16;
}

/* Sets the offsets and returns the size of the file. */
static int64_t place_parts(const SlSink *sink, Layout *layout)
{
    layout->embedded_text = round_up(DESCRIPTION_OFFSET + (int64_t)strlen(layout->description) + 1);
    layout->meaning = round_up(layout->embedded_text + embedded_size(sink));
    layout->sizes_offset = round_up(layout->meaning + (int64_t)strlen(layout->meaning_text) + 1);
    layout->items_offset = round_up(layout->sizes_offset + 4 * (int64_t)layout->item_sizes->len);
    layout->first_directory = round_up(layout->items_offset + layout->items->len);
    layout->first_plane = round_up(layout->first_directory + directory_size(sink, layout, 0));
    layout->second_directory = round_up(layout->first_plane + layout->pages * layout->page_bytes);
    return layout->second_directory + (layout->pages - 1) * directory_size(sink, layout, 1);
}

/* The offset has a fixed width, so that it does not move what follows it. */
static char *format_meaning(const SlSink *sink, int64_t end)
{
    return sink->has_valid_region ? g_strdup_printf("%s" SL_MEANING_TIFF_VALID_KEY "=%018lld\n",
                                                    sink->meaning, (long long)end)
                                  : g_strdup(sink->meaning);
}

static Layout *plan_layout(const SlSink *sink)
{
    SlShape shape = sink->info.shape;
    SlPixelSize size = sink->info.pixel_size;
    Layout *layout = g_new0(Layout, 1);
    layout->channels = sink->info.is_color && shape.c == 3 && sink->dtype == SL_DTYPE_UINT8 ? 3 : 1;
    layout->pages = shape.t * shape.z * shape.c / layout->channels;
    layout->page_bytes = shape.y * shape.x * layout->channels * (int64_t)sl_dtype_size(sink->dtype);
    layout->description = describe(&sink->info, layout);
    to_fraction(size.x > 0 ? 1 / size.x : 1, layout->resolutions[0]);
    to_fraction(size.y > 0 ? 1 / size.y : 1, layout->resolutions[1]);
    layout->item_sizes = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    layout->items = g_byte_array_new();
    sl_imagej_format_channels(&sink->info, layout->item_sizes, layout->items);
    G_GNUC_UNUSED g_autofree char *unplaced = layout->meaning_text = format_meaning(sink, 0);
    layout->is_big = place_parts(sink, layout) > UINT32_MAX;
    layout->meaning_text = format_meaning(sink, place_parts(sink, layout));
    return layout;
}

static bool write_head(SlSink *sink, GError **error)
{
    Layout *layout = plan_layout(sink);
    sink->state = layout;
    sink->channels_last = layout->channels > 1;

    g_autoptr(GByteArray) bytes = g_byte_array_new();
    put(bytes, TIFF_LITTLEENDIAN, 2);
    put(bytes, layout->is_big ? TIFF_VERSION_BIG : TIFF_VERSION_CLASSIC, 2);
    if (layout->is_big)
        put(bytes, 8, 4); /* the size of an offset */
    put(bytes, layout->first_directory, layout->is_big ? 8 : 4);
    pad_to(bytes, RESOLUTION_OFFSET);
    g_byte_array_append(bytes, (const guint8 *)layout->resolutions, sizeof layout->resolutions);
    for (int channel = 0; channel < 3; channel++)
        put(bytes, 8, 2);
    pad_to(bytes, DESCRIPTION_OFFSET);
    g_byte_array_append(bytes, (const guint8 *)layout->description, strlen(layout->description));
    pad_to(bytes, layout->embedded_text);
    g_byte_array_append(bytes, (const guint8 *)sink->embedded_text, embedded_size(sink));
    pad_to(bytes, layout->meaning);
    g_byte_array_append(bytes, (const guint8 *)layout->meaning_text, strlen(layout->meaning_text));
    pad_to(bytes, layout->sizes_offset);
    g_byte_array_append(bytes, (const guint8 *)layout->item_sizes->data,
                        4 * layout->item_sizes->len);
    pad_to(bytes, layout->items_offset);
    g_byte_array_append(bytes, layout->items->data, layout->items->len);
    pad_to(bytes, layout->first_directory);
    put_directory(bytes, sink, layout, 0, layout->second_directory);
    pad_to(bytes, layout->first_plane);
    return sl_output_write(sink->output, bytes->data, bytes->len, error);
}

static bool write_tail(SlSink *sink, GError **error)
{
    const Layout *layout = sink->state;
    int64_t size = directory_size(sink, layout, 1);
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    pad_to(bytes,
           layout->second_directory - layout->first_plane - layout->pages * layout->page_bytes);
    for (int64_t page = 1; page < layout->pages; page++) {
        put_directory(bytes, sink, layout, page, layout->second_directory + page * size);
        if (bytes->len < FLUSH_BYTES)
            continue;
        if (!sl_output_write(sink->output, bytes->data, bytes->len, error))
            return false;
        g_byte_array_set_size(bytes, 0);
    }
    return (bytes->len == 0 || sl_output_write(sink->output, bytes->data, bytes->len, error)) &&
           sl_sink_append_valid(sink, error);
}

static void free_layout(void *state)
{
    Layout *layout = state;
    g_free(layout->description);
    g_free(layout->meaning_text);
    g_array_unref(layout->item_sizes);
    g_byte_array_unref(layout->items);
    g_free(layout);
}

const SlSinkClass sl_tiff_sink = {
    .begin = write_head, .finish = write_tail, .free_state = free_layout};
