/* Gatan DigitalMicrograph's DM3 and DM4: a tree of tags, some of which hold the images. */
#include "core/data/list.h"
#include "core/io/common/cursor.h"
#include "core/io/common/format.h"
#include "core/io/common/raw.h"
#include "core/io/common/strided.h"
#include "core/io/common/tags.h"

#include <string.h>

#define NAME "DigitalMicrograph"
#define KIND_GROUP 20
#define KIND_VALUE 21
#define TYPE_STRUCT 15
#define TYPE_STRING 18
#define TYPE_ARRAY 20
#define MAX_TEXT_LENGTH 256
#define MAX_DEFINITION_WORDS 1024
#define FORMAT "ImageTags/Meta Data/Format"

/* The structure is big-endian, and the values are in the order that the header names. */
typedef struct {
    SlCursor cursor;
    int word; /* the bytes of a count: 4 in DM3 and 8 in DM4 */
    bool has_big_values;
    int64_t tags;
} Parser;

static SlDtype value_dtype(int64_t type)
{
    static const SlDtype dtypes[] = {[2] = SL_DTYPE_INT16, SL_DTYPE_INT32,   SL_DTYPE_UINT16,
                                     SL_DTYPE_UINT32,      SL_DTYPE_FLOAT32, SL_DTYPE_FLOAT64,
                                     SL_DTYPE_UINT8,       SL_DTYPE_INT8,    SL_DTYPE_UINT8,
                                     SL_DTYPE_INT64,       SL_DTYPE_UINT64};
    return type >= 0 && type < (int64_t)G_N_ELEMENTS(dtypes) ? dtypes[type] : SL_DTYPE_AUTO;
}

static int64_t next_word(Parser *parser, int64_t *words_left)
{
    return --*words_left >= 0 ? sl_cursor_unsigned(&parser->cursor, parser->word) : -1;
}

/* Reads the definition of a type, and gives the bytes of a value; negative if it is invalid.
 * `element` becomes the last simple type in it. */
static double measure_type(Parser *parser, int64_t *words_left, SlDtype *element)
{
    int64_t type = next_word(parser, words_left);
    if (type == TYPE_STRING)
        return (double)next_word(parser, words_left);
    if (type == TYPE_ARRAY) {
        double size = measure_type(parser, words_left, element);
        int64_t count = next_word(parser, words_left);
        return size < 0 ? -1 : size * (double)count;
    }
    if (type != TYPE_STRUCT) {
        *element = value_dtype(type);
        return *element == SL_DTYPE_AUTO ? -1 : (double)sl_dtype_size(*element);
    }
    next_word(parser, words_left); /* names have no letters */
    double size = 0;
    for (int64_t fields = next_word(parser, words_left); fields > 0 && size >= 0; fields--) {
        next_word(parser, words_left);
        double field = measure_type(parser, words_left, element);
        size = field < 0 ? -1 : size + field;
    }
    return size;
}

static bool read_value(Parser *parser, SlTag *tag)
{
    SlCursor *cursor = &parser->cursor;
    char mark[4];
    sl_cursor_read(cursor, mark, sizeof mark);
    int64_t words = sl_cursor_unsigned(cursor, parser->word), left = words;
    if (memcmp(mark, "%%%%", sizeof mark) != 0 || words < 1 || words > MAX_DEFINITION_WORDS)
        return false;
    SlDtype element = SL_DTYPE_AUTO;
    double size = measure_type(parser, &left, &element);
    if (!(size >= 0) || left != 0)
        return false;
    tag->bytes = (SlSpan){cursor->offset, (int64_t)MIN(size, 0x1p62)};
    cursor->is_big_endian = parser->has_big_values;
    if (words == 1)
        tag->number = sl_cursor_number(cursor, element);
    else if (words == 3 && element == SL_DTYPE_UINT16)
        tag->text = sl_cursor_utf16(cursor, MIN(tag->bytes.count / 2, MAX_TEXT_LENGTH));
    cursor->is_big_endian = true;
    cursor->offset = tag->bytes.start;
    sl_cursor_skip(cursor, tag->bytes.count);
    return true;
}

static bool read_group(Parser *parser, SlTag *group, int depth, GError **error)
{
    SlCursor *cursor = &parser->cursor;
    sl_cursor_skip(cursor, 2); /* whether it is sorted, and open */
    for (int64_t count = sl_cursor_unsigned(cursor, parser->word); count > 0; count--) {
        if (++parser->tags % 256 == 0 && sl_check_headroom() != SL_OK)
            return sl_fail(error, SL_ERROR_MEMORY, _("%s: not enough memory"), cursor->file->path);
        int64_t kind = sl_cursor_unsigned(cursor, 1), length = sl_cursor_unsigned(cursor, 2);
        SlTag *tag = sl_tag_add(group, g_malloc0(length + 1));
        sl_cursor_read(cursor, tag->name, length);
        sl_cursor_skip(cursor, parser->word == 8 ? 8 : 0); /* the tag's size */
        if (kind == KIND_GROUP && depth < SL_MAX_TAG_DEPTH) {
            if (!read_group(parser, tag, depth + 1, error))
                return false;
        } else if (kind != KIND_VALUE || !read_value(parser, tag)) {
            return sl_cursor_check(cursor, error) &&
                   sl_fail_invalid(cursor->file->path, NAME, "TagGroup", error);
        }
    }
    return sl_cursor_check(cursor, error);
}

/* Leaves the cursor at the root group. */
static bool read_start(const SlFile *file, Parser *parser)
{
    *parser = (Parser){.cursor = {.file = file, .is_big_endian = true}};
    int64_t version = sl_cursor_unsigned(&parser->cursor, 4);
    parser->word = version == 3 ? 4 : 8;
    sl_cursor_skip(&parser->cursor, parser->word);
    int64_t order = sl_cursor_unsigned(&parser->cursor, 4);
    parser->has_big_values = order == 0;
    return (version == 3 || version == 4) && order <= 1;
}

static bool is_dm(const SlFile *file)
{
    Parser parser;
    if (!read_start(file, &parser))
        return false;
    sl_cursor_skip(&parser.cursor, 2 + parser.word);
    int64_t kind = sl_cursor_unsigned(&parser.cursor, 1);
    return kind == KIND_GROUP || kind == KIND_VALUE;
}

typedef struct {
    SlAxes axes;
    SlDtype dtype;                    /* auto if it is not read */
    bool is_color;                    /* blue, green, red and a byte that is not used */
    const SlTag *scales[SL_MAX_RANK]; /* from the fastest axis on */
} Image;

static double length_of(const SlTag *scale)
{
    return sl_length_micrometres(sl_round_digits(fabs(sl_tag_number(scale, "Scale", 0)), 7),
                                 sl_unit_micrometres(sl_tag_text(scale, "Units")));
}

static double duration_of(const SlTag *scale)
{
    return sl_duration_seconds(sl_round_digits(sl_tag_number(scale, "Scale", 0), 7),
                               sl_tag_text(scale, "Units"));
}

static const char *name_axes(const SlTag *tag, const Image *image)
{
    static const char *const letters[] = {"", "X", "YX", "ZYX", "TZYX", "TZCYX"};
    const SlTag *third = image->scales[2];
    if (image->axes.rank != 3)
        return letters[MIN(image->axes.rank, SL_MAX_RANK)];
    if (!image->is_color && (g_str_has_suffix(sl_tag_text(third, "Units"), "eV") ||
                             g_str_equal(sl_tag_text(tag, FORMAT), "Spectrum image")))
        return "CYX";
    return duration_of(third) > 0 || sl_tag_integer(tag, "ImageTags/Meta Data/IsSequence", 0)
               ? "TYX"
               : "ZYX";
}

static bool describe(const SlTag *tag, Image *image, const char *path, GError **error)
{
    static const SlDtype dtypes[] = {
        [1] = SL_DTYPE_INT16,   [2] = SL_DTYPE_FLOAT32, [6] = SL_DTYPE_UINT8,
        [7] = SL_DTYPE_INT32,   [8] = SL_DTYPE_UINT8,   [9] = SL_DTYPE_INT8,
        [10] = SL_DTYPE_UINT16, [11] = SL_DTYPE_UINT32, [12] = SL_DTYPE_FLOAT64,
        [14] = SL_DTYPE_BOOL,   [23] = SL_DTYPE_UINT8,  [39] = SL_DTYPE_INT64,
        [40] = SL_DTYPE_UINT64};
    int64_t type = sl_tag_integer(tag, "ImageData/DataType", 0);
    *image = (Image){.dtype = type > 0 && type < (int64_t)G_N_ELEMENTS(dtypes) ? dtypes[type] : 0,
                     .is_color = type == 8 || type == 23};
    SL_FOR_EACH_TAG (length, tag, "ImageData/Dimensions")
        image->axes.rank++;
    const SlTag *length = sl_tag_first(tag, "ImageData/Dimensions");
    const SlTag *scale = sl_tag_first(tag, "ImageData/Calibrations/Dimension");
    for (int i = 0; length && image->axes.rank <= SL_MAX_RANK; i++, length = length->next) {
        image->axes.lengths[image->axes.rank - 1 - i] = sl_tag_integer(length, "", 0);
        image->scales[i] = scale;
        scale = scale ? scale->next : NULL;
    }
    if (!sl_axes_name(&image->axes, name_axes(tag, image), path, error))
        return false;
    bool is_complex = type == 3 || type == 5 || type == 13 || type == 27 || type == 28;
    g_autofree char *code = g_strdup_printf("DataType %lld", (long long)type);
    return (image->dtype != SL_DTYPE_AUTO &&
            !(image->is_color && image->axes.rank == SL_MAX_RANK)) ||
           sl_fail_variant(path, NAME, is_complex ? _("complex numbers") : code, error);
}

static SlShape shape_of(const Image *image)
{
    SlShape shape = sl_axes_shape(&image->axes);
    shape.c = image->is_color ? 3 : shape.c;
    return shape;
}

static bool is_thumbnail(const SlTag *root, int64_t index)
{
    SL_FOR_EACH_TAG (thumbnail, root, "Thumbnails")
        if (sl_tag_integer(thumbnail, "ImageIndex", -1) == index)
            return true;
    return false;
}

/* Fails with the fault of an image only if no other can be read. */
static bool list_images(const SlTag *root, GPtrArray *datasets, GPtrArray *tags, const char *path,
                        GError **error)
{
    g_autoptr(GError) fault = NULL;
    int64_t index = 0;
    SL_FOR_EACH_TAG (tag, root, "ImageList") {
        Image image;
        if (is_thumbnail(root, index++) || !describe(tag, &image, path, fault ? NULL : &fault))
            continue;
        sl_datasets_add(datasets, sl_tag_text(tag, "Name"), shape_of(&image), image.dtype);
        g_ptr_array_add(tags, (SlTag *)tag);
    }
    if (tags->len > 0 || !fault)
        return true;
    g_propagate_error(error, g_steal_pointer(&fault));
    return false;
}

static SlTag *read_tags(const SlFile *file, Parser *parser, GError **error)
{
    g_autoptr(SlTag) root = sl_tag_add(NULL, NULL);
    read_start(file, parser);
    return read_group(parser, root, 0, error) ? g_steal_pointer(&root) : NULL;
}

static void list_dm(const SlFile *file, GPtrArray *datasets)
{
    Parser parser;
    g_autoptr(SlTag) root = read_tags(file, &parser, NULL);
    g_autoptr(GPtrArray) tags = g_ptr_array_new();
    list_images(root, datasets, tags, file->path, NULL);
}

static SlSource *open_pixels(const SlFile *file, const Image *image, SlSpan bytes,
                             bool is_big_endian, GError **error)
{
    SlRawLayout layout = {bytes.start, {image->dtype, is_big_endian, false}, image->axes};
    if ((sl_raw_end(&layout) - bytes.start) * (image->is_color ? 4 : 1) > bytes.count) {
        sl_fail_invalid(file->path, NAME, "Data", error);
        return NULL;
    }
    if (!image->is_color)
        return sl_raw_open("dm", file, &layout, error);
    SlShape shape = shape_of(image);
    int64_t plane = 4 * shape.y * shape.x;
    SlStridedChannel colors[3];
    for (int c = 0; c < 3; c++)
        colors[c] =
            (SlStridedChannel){bytes.start + (is_big_endian ? 1 + c : 2 - c), layout.storage};
    return sl_strided_open("dm", file, shape, (SlShape){shape.z * plane, plane, 0, 4 * shape.x, 4},
                           colors, sl_span_end(bytes), error);
}

static SlSource *open_dm(const SlFile *file, const SlOpenOptions *options, GError **error)
{
    Parser parser;
    g_autoptr(SlTag) root = read_tags(file, &parser, error);
    g_autoptr(GPtrArray) datasets = sl_datasets_new(), tags = g_ptr_array_new();
    if (!root || !list_images(root, datasets, tags, file->path, error))
        return NULL;
    int64_t index = sl_datasets_choose(datasets, options->dataset, file->path, error);
    Image image;
    if (index < 0 || !describe(tags->pdata[index], &image, file->path, error))
        return NULL;
    const SlTag *data = sl_tag_find(tags->pdata[index], "ImageData/Data");
    SlSource *source =
        open_pixels(file, &image, data ? data->bytes : (SlSpan){0}, parser.has_big_values, error);
    if (!source)
        return NULL;
    sl_source_set_appearance(source, image.is_color);
    sl_source_warn_of_datasets(source, datasets, options->dataset);
    SlPixelSize size = {length_of(image.scales[0]), length_of(image.scales[1]),
                        g_str_equal(image.axes.letters, "ZYX") ? length_of(image.scales[2]) : 0};
    /* The rows of a line of optical spectra run along wavelengths. */
    bool has_spectra = image.axes.rank == 2 &&
                       g_str_has_prefix(sl_tag_text(tags->pdata[index], FORMAT), "Spectrum");
    if (size.x > 0 && size.y > 0 && !has_spectra)
        source->info.pixel_size = size;
    if (image.axes.letters[0] == 'T')
        source->info.time_step = duration_of(image.scales[image.axes.rank - 1]);
    return source;
}

const SlFormat sl_dm_format = {
    .name = NAME,
    .extensions = "dm3 dm4",
    .mime_type = SL_OWN_MIME "dm",
    .reads = "DM3 and DM4, with the values as stored and without thumbnails. A sequence has the "
             "axis T, and a spectrum image a channel for each energy",
    .calibration = "each axis's scale, if its unit is a length",
    .recognizes = is_dm,
    .list_datasets = list_dm,
    .open = open_dm,
    .is_self_contained = true,
};
