/* Leica's LIF: XML that describes a tree of images, then a block of bare samples for each. */
#include "core/io/common/cursor.h"
#include "core/io/common/format.h"
#include "core/io/common/strided.h"
#include "core/io/common/tags.h"

#include <string.h>

#define NAME "LIF"
#define BLOCK_MARK 0x70
#define FIELD_MARK 0x2a
#define MAX_DIMENSIONS 12
#define MAX_CHANNELS 4096
#define MAX_SCENES 100000
#define MAX_PATH_BYTES 300
#define DESCRIPTION "Data/Image/ImageDescription/"

/* Values of DimID. The others count tiles, rotations and repeats. */
enum {
    DIMENSION_Z = 3,
    DIMENSION_T = 4,
    DIMENSION_EMISSION = 5,
    DIMENSION_XT_SLICES = 7,
    DIMENSION_T_SLICES = 8,
    DIMENSION_EXCITATION = 9,
};

typedef struct {
    int64_t id, length, stride;
    double step; /* in `unit` */
    const char *unit;
} Dimension;

typedef struct {
    Dimension t, z, spectrum, y, x;
    Dimension others[MAX_DIMENSIONS]; /* each place on them is a scene */
    int other_count;
    int64_t channels, scenes;
} Image;

typedef struct {
    const SlTag *element;
    int64_t place; /* on the other dimensions */
} Scene;

static int compare_strides(const void *a, const void *b)
{
    const Dimension *first = a, *second = b;
    return (first->stride > second->stride) - (first->stride < second->stride);
}

/* The plane that was scanned is shown as rows and columns, also if it is XZ or XT. */
static Dimension *find_axis(Image *image, Dimension dimension)
{
    bool is_space = dimension.id <= DIMENSION_Z;
    if (dimension.id == 1 && !image->x.id)
        return &image->x;
    if (!image->y.id && (is_space || dimension.id == DIMENSION_T))
        return &image->y;
    Dimension *axis = is_space ? &image->z : NULL;
    if (dimension.id == DIMENSION_T || dimension.id == DIMENSION_XT_SLICES ||
        dimension.id == DIMENSION_T_SLICES)
        axis = &image->t;
    else if (dimension.id == DIMENSION_EMISSION || dimension.id == DIMENSION_EXCITATION)
        axis = &image->spectrum;
    return axis && !axis->id ? axis : &image->others[image->other_count++];
}

/* False if the element is no image. */
static bool describe(const SlTag *element, Image *image)
{
    const Dimension single = {.length = 1, .unit = ""};
    *image = (Image){single, single, single, single, single, .scenes = 1};
    Dimension all[MAX_DIMENSIONS];
    int count = 0;
    SL_FOR_EACH_TAG (tag, element, DESCRIPTION "Dimensions") {
        int64_t length = sl_tag_integer(tag, "NumberOfElements", 0);
        if (count == MAX_DIMENSIONS || length < 1 || length > INT32_MAX)
            return false;
        /* Length runs from the first sample to the last. */
        double step = length > 1 ? fabs(sl_tag_number(tag, "Length", 0)) / (double)(length - 1) : 0;
        all[count] = (Dimension){sl_tag_integer(tag, "DimID", 0), length,
                                 sl_tag_integer(tag, "BytesInc", -1), sl_round_digits(step, 7),
                                 sl_tag_text(tag, "Unit")};
        count += length > 1 || all[count].id == 2;
    }
    qsort(all, count, sizeof *all, compare_strides);
    for (int i = 0; i < count; i++)
        *find_axis(image, all[i]) = all[i];
    for (int i = 0; i < image->other_count; i++)
        image->scenes = MIN(image->scenes * image->others[i].length, MAX_SCENES + 1);
    SL_FOR_EACH_TAG (tag, element, DESCRIPTION "Channels")
        image->channels++;
    return count > 0 && image->channels > 0 && sl_tag_integer(element, "Memory/Size", 0) > 0;
}

static SlShape shape_of(const Image *image)
{
    return (SlShape){image->t.length, image->z.length, image->channels * image->spectrum.length,
                     image->y.length, image->x.length};
}

static SlDtype dtype_of(const SlTag *channel)
{
    int64_t bits = sl_tag_integer(channel, "Resolution", 0), size = 1;
    while (8 * size < bits)
        size *= 2;
    return sl_dtype_find(sl_tag_integer(channel, "DataType", 0) == 1 ? 'f' : 'u', size);
}

/* The outermost element bears the name of the file, and is left out of the scenes' names. */
static void list_scenes(const SlTag *element, const char *name, GPtrArray *datasets, GArray *scenes)
{
    Image image;
    int64_t count = describe(element, &image) ? image.scenes : 0;
    for (int64_t i = 0; i < count && scenes->len <= MAX_SCENES; i++) {
        g_autofree char *numbered = g_strdup_printf("%s/%lld", name, (long long)i);
        sl_datasets_add(datasets, count > 1 ? numbered : name, shape_of(&image),
                        dtype_of(sl_tag_first(element, DESCRIPTION "Channels")));
        g_array_append_vals(scenes, &(Scene){element, i}, 1);
    }
    SL_FOR_EACH_TAG (child, element, "Children") {
        g_autofree char *path =
            g_strdup_printf("%.*s%s%.*s", MAX_PATH_BYTES, name, *name ? "/" : "", MAX_PATH_BYTES,
                            sl_tag_text(child, "Name"));
        list_scenes(child, path, datasets, scenes);
    }
}

/* Leaves the cursor at the first block of samples. */
static SlTag *read_header(SlCursor *cursor, GError **error)
{
    const char *path = cursor->file->path;
    sl_cursor_skip(cursor, 9);
    int64_t length = sl_cursor_unsigned(cursor, 4), start = cursor->offset;
    sl_cursor_skip(cursor, 2 * length);
    if (!sl_cursor_check(cursor, error) || !sl_tags_check_memory(length, path, error))
        return NULL;
    g_autofree char *xml =
        sl_cursor_utf16(&(SlCursor){.file = cursor->file, .offset = start}, length);
    g_autoptr(SlTag) root = sl_tag_add(NULL, NULL);
    if (g_str_equal(xml, "LMS_Object_File"))
        sl_fail_variant(path, NAME, _("a single object (LOF)"), error);
    else if (sl_tag_add_xml(root, xml, (int64_t)strlen(xml), path, error))
        return g_steal_pointer(&root);
    return NULL;
}

static bool find_block(SlCursor *cursor, int size_bytes, const char *wanted, SlSpan *block,
                       GError **error)
{
    while (true) {
        bool is_valid = sl_cursor_unsigned(cursor, 4) == BLOCK_MARK;
        sl_cursor_skip(cursor, 4);
        is_valid &= sl_cursor_unsigned(cursor, 1) == FIELD_MARK;
        block->count = sl_cursor_unsigned(cursor, size_bytes);
        is_valid &= sl_cursor_unsigned(cursor, 1) == FIELD_MARK;
        int64_t length = sl_cursor_unsigned(cursor, 4);
        if (!is_valid || length > MAX_PATH_BYTES)
            return sl_cursor_check(cursor, error) &&
                   sl_fail_invalid(cursor->file->path, NAME, "MemoryBlock", error);
        block->start = cursor->offset + 2 * length;
        g_autofree char *name = sl_cursor_utf16(cursor, length);
        cursor->offset = block->start;
        sl_cursor_skip(cursor, block->count);
        if (g_str_equal(name, wanted))
            return sl_cursor_check(cursor, error);
    }
}

static uint32_t color_of(const SlTag *channel)
{
    static const SlChannel colors[] = {
        {"Red", 0xff0000},     {"Green", 0x00ff00},  {"Blue", 0x0000ff}, {"Cyan", 0x00ffff},
        {"Magenta", 0xff00ff}, {"Yellow", 0xffff00}, {"Gray", 0xffffff}};
    for (size_t i = 0; i < G_N_ELEMENTS(colors); i++)
        if (g_ascii_strcasecmp(sl_tag_text(channel, "LUTName"), colors[i].name) == 0)
            return colors[i].color;
    return 0;
}

/* A confocal channel is an active detector, and is named for the dye of its band. */
static void add_detectors(const SlTag *setting, const SlTag *bands, GPtrArray *names)
{
    SL_FOR_EACH_TAG (detector, setting, "DetectorList") {
        if (sl_tag_integer(detector, "IsActive", 0) != 1)
            continue;
        const SlTag *own = sl_tag_find(setting, "Spectro");
        const SlTag *band =
            sl_tag_with(own ? own : bands, "Channel", sl_tag_text(detector, "Channel"));
        const char *dye = sl_tag_text(band, "DyeName");
        dye += g_str_has_prefix(dye, "Leica/") ? strlen("Leica/") : 0;
        g_ptr_array_add(names, (char *)(*dye ? dye : sl_tag_text(detector, "Name")));
    }
}

static GPtrArray *find_channel_names(const SlTag *element)
{
    GPtrArray *names = g_ptr_array_new();
    const SlTag *hardware =
        sl_tag_with(sl_tag_find(element, "Data/Image"), "Name", "HardwareSetting");
    const SlTag *setting = sl_tag_find(hardware, "ATLConfocalSettingDefinition");
    SL_FOR_EACH_TAG (step, hardware, "LDM_Block_Sequential/LDM_Block_Sequential_List")
        add_detectors(step, sl_tag_find(setting, "Spectro"), names);
    if (names->len == 0)
        add_detectors(setting, NULL, names);
    SL_FOR_EACH_TAG (tag, hardware, "ATLCameraSettingDefinition/WideFieldChannelConfigurator")
        if (g_str_equal(tag->name, "WideFieldChannelInfo"))
            g_ptr_array_add(names, (char *)sl_tag_text(tag, *sl_tag_text(tag, "UserDefName")
                                                                ? "UserDefName"
                                                                : "FluoCubeName"));
    return names;
}

static void name_channels(SlSource *source, const SlTag *element, const Image *image)
{
    g_autoptr(GPtrArray) names = find_channel_names(element);
    int64_t c = 0;
    SL_FOR_EACH_TAG (channel, element, DESCRIPTION "Channels") {
        const char *name = sl_tag_text(sl_tag_with(channel, "Key", "DyeName"), "Value");
        if (!*name && names->len == image->channels)
            name = names->pdata[c];
        sl_source_set_channel(source, c++, (SlChannel){name, color_of(channel)});
    }
}

/* ChannelTag is 1, 2 and 3 for red, green and blue. */
static bool is_color(const SlTag *element, const Image *image)
{
    const SlTag *channels = sl_tag_find(element, DESCRIPTION "Channels");
    return shape_of(image).c == 3 && sl_tag_with(channels, "ChannelTag", "1") &&
           sl_tag_with(channels, "ChannelTag", "2") && sl_tag_with(channels, "ChannelTag", "3");
}

static SlSource *open_pixels(const SlFile *file, Scene scene, const Image *image, SlSpan block,
                             GError **error)
{
    SlShape shape = shape_of(image);
    if (shape.c > MAX_CHANNELS) {
        sl_fail_invalid(file->path, NAME, "Channels", error);
        return NULL;
    }
    double start = (double)block.start;
    for (int i = 0; i < image->other_count; i++) {
        start += (double)(scene.place % image->others[i].length) * (double)image->others[i].stride;
        scene.place /= image->others[i].length;
    }
    g_autofree SlStridedChannel *channels = g_new0(SlStridedChannel, shape.c);
    bool is_rgb = is_color(scene.element, image);
    int64_t c = 0;
    for (int64_t band = 0; band < image->spectrum.length; band++)
        SL_FOR_EACH_TAG (tag, scene.element, DESCRIPTION "Channels") {
            double offset = start + (double)band * (double)image->spectrum.stride +
                            sl_tag_number(tag, "BytesInc", 0);
            if (dtype_of(tag) == SL_DTYPE_AUTO || offset < (double)block.start ||
                offset > (double)file->size || sl_tag_integer(tag, "BitInc", 0) != 0) {
                sl_fail_invalid(file->path, NAME, "ChannelDescription", error);
                return NULL;
            }
            channels[is_rgb ? sl_tag_integer(tag, "ChannelTag", 1) - 1 : c++] =
                (SlStridedChannel){(int64_t)offset, {.dtype = dtype_of(tag)}};
        }
    SlShape strides = {image->t.stride, image->z.stride, 0, image->y.stride, image->x.stride};
    return sl_strided_open("lif", file, shape, strides, channels, sl_span_end(block), error);
}

static double length_of(Dimension axis)
{
    return sl_length_micrometres(axis.step, sl_unit_micrometres(axis.unit));
}

static void calibrate(SlSource *source, const SlTag *element, const Image *image)
{
    SlPixelSize size = {length_of(image->x), length_of(image->y), length_of(image->z)};
    if (size.x > 0 && size.y > 0)
        source->info.pixel_size = size;
    source->info.time_step = sl_duration_seconds(image->t.step, image->t.unit);
    sl_source_set_appearance(source, is_color(element, image));
    if (!source->info.is_color && image->spectrum.length == 1)
        name_channels(source, element, image);
}

static void list_lif(const SlFile *file, GPtrArray *datasets)
{
    g_autoptr(SlTag) root = read_header(&(SlCursor){.file = file}, NULL);
    g_autoptr(GArray) scenes = g_array_new(FALSE, FALSE, sizeof(Scene));
    list_scenes(sl_tag_find(root, "LMSDataContainerHeader/Element"), "", datasets, scenes);
}

static SlSource *open_lif(const SlFile *file, const SlOpenOptions *options, GError **error)
{
    SlCursor cursor = {.file = file};
    g_autoptr(SlTag) root = read_header(&cursor, error);
    if (!root)
        return NULL;
    const SlTag *header = sl_tag_find(root, "LMSDataContainerHeader");
    g_autoptr(GPtrArray) datasets = sl_datasets_new();
    g_autoptr(GArray) scenes = g_array_new(FALSE, FALSE, sizeof(Scene));
    list_scenes(sl_tag_find(header, "Element"), "", datasets, scenes);
    if (scenes->len > MAX_SCENES) {
        sl_fail_variant(file->path, NAME, _("more than 100000 images"), error);
        return NULL;
    }
    int64_t index = sl_datasets_choose(datasets, options->dataset, file->path, error);
    if (index < 0)
        return NULL;
    Scene scene = g_array_index(scenes, Scene, index);
    Image image;
    SlSpan block = {0};
    describe(scene.element, &image);
    if (!find_block(&cursor, sl_tag_integer(header, "Version", 1) == 1 ? 4 : 8,
                    sl_tag_text(scene.element, "Memory/MemoryBlockID"), &block, error))
        return NULL;
    SlSource *source = open_pixels(file, scene, &image, block, error);
    if (source) {
        calibrate(source, scene.element, &image);
        sl_source_warn_of_datasets(source, datasets, options->dataset);
    }
    return source;
}

static bool is_lif(const SlFile *file)
{
    return sl_file_has_bytes(file, 0, (const char[]){BLOCK_MARK, 0, 0, 0}, 4) &&
           sl_file_has_bytes(file, 8, (const char[]){FIELD_MARK}, 1) &&
           (sl_file_has_bytes(file, 13, "<", 2) || sl_file_has_bytes(file, 13, "L\0M", 4));
}

const SlFormat sl_lif_format = {
    .name = NAME,
    .extensions = "lif",
    .mime_type = SL_OWN_MIME "lif",
    .reads = "Leica's images, each tile as a scene, and each wavelength of a spectral scan as a "
             "channel. An XZ or XT scan has that plane as its rows and columns",
    .calibration = "the length of each dimension",
    .recognizes = is_lif,
    .list_datasets = list_lif,
    .open = open_lif,
    .is_self_contained = true,
};
