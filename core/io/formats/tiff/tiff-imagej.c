/* The header is a magic number, and a type and a count for each run of items: all 32 bits, in the
 * file's byte order. A label is UTF-16, and a table 256 reds, greens and blues. */
#include "core/io/formats/tiff/tiff-imagej.h"

#include "core/io/common/decode.h"

#include <string.h>

#define MAGIC 0x494a494a  /* "IJIJ" */
#define LABELS 0x6c61626c /* "labl" */
#define TABLES 0x6c757473 /* "luts" */
#define LEVELS ((size_t)256)
#define MAX_LABEL_LETTERS 200
#define MAX_LABELLED_PLANES (1 << 16)

typedef struct {
    const uint8_t *bytes; /* of the first */
    const uint32_t *sizes;
    int64_t count;
} Items;

typedef struct {
    const uint8_t *bytes;
    const uint32_t *sizes;
    uint32_t count;
    bool is_big_endian;
} Metadata;

static Items find_items(const Metadata *metadata, uint32_t type)
{
    Items items = {metadata->bytes + metadata->sizes[0], metadata->sizes + 1, 0};
    for (size_t at = 4; at + 8 <= metadata->sizes[0]; at += 8) {
        items.count = sl_decode_unsigned(metadata->bytes + at + 4, 4, metadata->is_big_endian);
        if (items.count > metadata->sizes + metadata->count - items.sizes)
            break;
        if (sl_decode_unsigned(metadata->bytes + at, 4, metadata->is_big_endian) == type)
            return items;
        for (int64_t i = 0; i < items.count; i++)
            items.bytes += *items.sizes++;
    }
    return (Items){0};
}

/* The first line: further ones hold the plane's own header. */
static char *decode_label(const uint8_t *bytes, uint32_t size, bool is_big_endian)
{
    gunichar2 letters[MAX_LABEL_LETTERS + 1] = {0};
    for (size_t i = 0; i < MIN(size / 2, MAX_LABEL_LETTERS); i++) {
        gunichar2 letter = (gunichar2)sl_decode_unsigned(bytes + 2 * i, 2, is_big_endian);
        letters[i] = letter == '\n' ? 0 : letter;
    }
    char *label = g_utf16_to_utf8(letters, -1, NULL, NULL, NULL);
    return label ? label : g_strdup("");
}

/* NULL unless the planes of each channel agree. */
static GStrv read_names(const Metadata *metadata, int64_t channels)
{
    Items labels = find_items(metadata, LABELS);
    if (labels.count < channels)
        return NULL;
    g_auto(GStrv) names = g_new0(char *, channels + 1);
    for (int64_t i = 0; i < labels.count; labels.bytes += labels.sizes[i++]) {
        g_autofree char *label =
            decode_label(labels.bytes, labels.sizes[i], metadata->is_big_endian);
        if (i < channels)
            names[i] = g_steal_pointer(&label);
        else if (*label && g_strcmp0(label, names[i % channels]) != 0)
            return NULL;
    }
    return g_steal_pointer(&names);
}

/* That of the brightest level. Grey is ImageJ's way to give none. */
static uint32_t color_of_table(const uint8_t *table, uint32_t size)
{
    if (size != 3 * LEVELS)
        return 0;
    uint32_t red = table[LEVELS - 1], green = table[2 * LEVELS - 1], blue = table[3 * LEVELS - 1];
    return red == green && red == blue ? 0 : red << 16 | green << 8 | blue;
}

void sl_imagej_read_channels(const SlTiff *tiff, SlSource *source)
{
    uint32_t size = 0;
    g_autofree uint8_t *bytes = (uint8_t *)sl_tiff_private_tag(tiff, SL_IMAGEJ_ITEMS_TAG, &size);
    Metadata metadata = {.bytes = bytes, .is_big_endian = TIFFIsBigEndian(tiff->tiff)};
    metadata.sizes = sl_tiff_private_numbers(tiff, SL_IMAGEJ_SIZES_TAG, &metadata.count);
    int64_t channels = source->info.shape.c;
    if (!bytes || !metadata.sizes || channels < 2 || channels > MAX_LABELLED_PLANES)
        return;
    uint64_t total = 0;
    for (uint32_t i = 0; i < metadata.count; i++)
        total += metadata.sizes[i];
    if (total < 4 || total > size || sl_decode_unsigned(bytes, 4, metadata.is_big_endian) != MAGIC)
        return;
    g_auto(GStrv) names = read_names(&metadata, channels);
    Items tables = find_items(&metadata, TABLES);
    for (int64_t c = 0; c < channels; c++) {
        SlChannel channel = {.name = names ? names[c] : NULL};
        if (c < tables.count) {
            channel.color = color_of_table(tables.bytes, tables.sizes[c]);
            tables.bytes += tables.sizes[c];
        }
        sl_source_set_channel(source, c, channel);
    }
}

static void add_item(GArray *sizes, GByteArray *items, const void *bytes, size_t size)
{
    g_array_append_vals(sizes, &(uint32_t){(uint32_t)size}, 1);
    g_byte_array_append(items, bytes, (guint)size);
}

static void add_label(GArray *sizes, GByteArray *items, const char *name)
{
    glong length = 0;
    g_autofree gunichar2 *letters = g_utf8_to_utf16(name ? name : "", -1, NULL, &length, NULL);
    add_item(sizes, items, letters, (size_t)length * sizeof *letters);
}

static void add_table(GArray *sizes, GByteArray *items, uint32_t color)
{
    uint8_t table[3 * LEVELS];
    for (size_t i = 0; i < sizeof table; i++)
        table[i] = (uint8_t)(i % LEVELS * (color >> (16 - 8 * (i / LEVELS)) & 0xff) / UINT8_MAX);
    add_item(sizes, items, table, sizeof table);
}

void sl_imagej_format_channels(const SlImageInfo *info, GArray *sizes, GByteArray *items)
{
    SlShape shape = info->shape;
    if (!info->channels || info->is_color || shape.c < 2)
        return;
    bool has_names = false, has_colors = false;
    for (int64_t c = 0; c < shape.c; c++) {
        has_names |= info->channels[c].name != NULL;
        has_colors |= info->channels[c].color != 0;
    }
    int64_t planes = shape.t * shape.z * shape.c;
    uint32_t labels = has_names && planes <= MAX_LABELLED_PLANES ? (uint32_t)planes : 0;
    uint32_t header[5] = {MAGIC};
    size_t used = 1;
    const uint32_t runs[][2] = {{LABELS, labels}, {TABLES, has_colors ? (uint32_t)shape.c : 0}};
    for (size_t i = 0; i < G_N_ELEMENTS(runs); i++)
        if (runs[i][1] > 0) {
            header[used++] = runs[i][0];
            header[used++] = runs[i][1];
        }
    if (used == 1)
        return;
    add_item(sizes, items, header, used * sizeof *header);
    for (uint32_t i = 0; i < labels; i++)
        add_label(sizes, items, info->channels[i % shape.c].name);
    for (int64_t c = 0; has_colors && c < shape.c; c++)
        add_table(sizes, items, info->channels[c].color ? info->channels[c].color : 0xffffff);
}
