/* OME-XML: the axes of an image, and the files and directories that hold its planes. */
#include "core/io/common/format.h"
#include "core/io/formats/tiff/tiff-description.h"
#include "core/io/text/text.h"

#include <string.h>

typedef struct {
    const SlTiff *tiff;
    char *own_uuid;      /* of the file opened */
    char *metadata_name; /* of the file with the XML, where this one has only pixels */
    char *folder;
    SlTiffDescription image; /* the one being parsed */
    SlTiffDescription *chosen;
    GHashTable *file_numbers; /* by name, within the image */
    char *file_name;          /* of the UUID being parsed */
    int64_t images, wanted;   /* the latter is -1 for the first that the file holds */
    GPtrArray *datasets;      /* or NULL */
    char *image_name;
    double first_time; /* of the image's first plane, in seconds */
    bool states_time_step;
    bool has_chosen, has_own_planes;
} Parser;

typedef struct {
    const char **names, **values;
} Attributes;

static const char *attribute(Attributes attributes, const char *name)
{
    for (int i = 0; attributes.names[i]; i++)
        if (g_str_equal(attributes.names[i], name))
            return attributes.values[i];
    return NULL;
}

static int64_t count(Attributes attributes, const char *name, int64_t absent)
{
    return sl_tiff_parse_count(attribute(attributes, name), absent);
}

static double physical_size(Attributes attributes, const char *name)
{
    g_autofree char *unit_name = g_strconcat(name, "Unit", NULL);
    const char *size = attribute(attributes, name);
    const char *unit = attribute(attributes, unit_name);
    return size ? sl_length_micrometres(g_ascii_strtod(size, NULL),
                                        unit ? sl_unit_micrometres(unit) : 1)
                : 0;
}

static double duration(Attributes attributes, const char *name, const char *unit_name)
{
    const char *time = attribute(attributes, name);
    return time ? sl_duration_seconds(g_ascii_strtod(time, NULL), attribute(attributes, unit_name))
                : 0;
}

static void clear_channel(void *channel)
{
    g_free((char *)((SlChannel *)channel)->name);
}

/* The colour is RGBA in a signed integer. White is the default, and says nothing. */
static void add_channel(SlTiffDescription *image, Attributes attributes)
{
    const char *name = attribute(attributes, "Name"), *color = attribute(attributes, "Color");
    uint32_t rgb = color ? (uint32_t)g_ascii_strtoll(color, NULL, 10) >> 8 : 0;
    SlChannel channel = {g_strdup(name ? name : attribute(attributes, "Fluor")),
                         rgb == 0xffffff ? 0 : rgb};
    if (!image->channels) {
        image->channels = g_array_new(FALSE, FALSE, sizeof channel);
        g_array_set_clear_func(image->channels, clear_channel);
    }
    g_array_append_val(image->channels, channel);
}

/* Without a stated time step, the mean one from the first time point to the last that is listed. */
static void add_plane_time(Parser *parser, Attributes attributes)
{
    if (parser->states_time_step || count(attributes, "TheZ", 0) > 0 ||
        count(attributes, "TheC", 0) > 0)
        return;
    int64_t t = count(attributes, "TheT", 0);
    double time = duration(attributes, "DeltaT", "DeltaTUnit");
    if (t == 0)
        parser->first_time = time;
    else
        parser->image.time_step =
            sl_duration_seconds((time - parser->first_time) / (double)t, NULL);
}

static void list_image(Parser *parser, Attributes attributes)
{
    static const char *const types[][2] = {
        {"bit", "bool"}, {"float", "float32"}, {"double", "float64"}};
    const char *type = attribute(attributes, "Type");
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        type = g_strcmp0(type, types[i][0]) == 0 ? types[i][1] : type;
    SlDtype dtype = SL_DTYPE_FLOAT64;
    while (dtype > SL_DTYPE_BOOL && g_strcmp0(type, sl_dtype_name(dtype)) != 0)
        dtype--;
    SlShape shape = {count(attributes, "SizeT", 1), count(attributes, "SizeZ", 1),
                     count(attributes, "SizeC", 1), count(attributes, "SizeY", 1),
                     count(attributes, "SizeX", 1)};
    sl_datasets_add(parser->datasets, parser->image_name, shape, dtype);
}

static void start_image(Parser *parser, Attributes attributes)
{
    SlTiffDescription *image = &parser->image;
    sl_tiff_description_clear(image);
    *image = (SlTiffDescription){0};
    g_hash_table_remove_all(parser->file_numbers);
    parser->images++;
    if (parser->datasets)
        list_image(parser, attributes);
    const char *order = attribute(attributes, "DimensionOrder");
    if (!order || strlen(order) != 5 || !strchr(order + 2, 'Z') || !strchr(order + 2, 'C') ||
        !strchr(order + 2, 'T'))
        return;
    g_strlcpy(image->order, order + 2, sizeof image->order);
    image->time_step = duration(attributes, "TimeIncrement", "TimeIncrementUnit");
    parser->states_time_step = image->time_step > 0;
    parser->first_time = 0;
    image->t = count(attributes, "SizeT", 1);
    image->z = count(attributes, "SizeZ", 1);
    image->c = count(attributes, "SizeC", 1); /* with the samples of a page */
    image->pixel_size = (SlPixelSize){physical_size(attributes, "PhysicalSizeX"),
                                      physical_size(attributes, "PhysicalSizeY"),
                                      physical_size(attributes, "PhysicalSizeZ")};
}

static bool has_own_planes(const SlTiffDescription *image)
{
    for (guint i = 0; image->runs && i < image->runs->len; i++)
        if (g_array_index(image->runs, SlTiffRun, i).file == 0)
            return true;
    return !image->runs;
}

/* Each file of a set may describe every stage position: ours is the first with planes in it. */
static void end_image(Parser *parser)
{
    bool is_own = has_own_planes(&parser->image);
    if (parser->wanted >= 0 ? parser->images - 1 != parser->wanted
                            : parser->has_own_planes || (parser->has_chosen && !is_own))
        return;
    sl_tiff_description_clear(parser->chosen);
    *parser->chosen = parser->image;
    parser->image = (SlTiffDescription){0};
    parser->has_chosen = true;
    parser->has_own_planes = is_own;
}

static void add_run(SlTiffDescription *image, Attributes attributes)
{
    SlTiffRun run = {count(attributes, "FirstT", 0),
                     count(attributes, "FirstZ", 0),
                     count(attributes, "FirstC", 0),
                     count(attributes, "IFD", 0),
                     count(attributes, "PlaneCount", attribute(attributes, "IFD") ? 1 : -1),
                     0};
    if (!image->runs)
        image->runs = g_array_new(FALSE, FALSE, sizeof run);
    g_array_append_val(image->runs, run);
}

/* A file that was renamed still knows its UUID. */
static void set_run_file(Parser *parser, const char *uuid)
{
    SlTiffDescription *image = &parser->image;
    g_autofree char *own_name = g_path_get_basename(parser->tiff->file->path);
    if (!image->runs || !*parser->file_name || g_str_equal(parser->file_name, own_name) ||
        g_strcmp0(uuid, parser->own_uuid) == 0)
        return;
    int number = GPOINTER_TO_INT(g_hash_table_lookup(parser->file_numbers, parser->file_name));
    if (number == 0) {
        if (!image->other_files)
            image->other_files = g_ptr_array_new_with_free_func(g_free);
        g_ptr_array_add(image->other_files,
                        g_build_filename(parser->folder, parser->file_name, NULL));
        number = (int)image->other_files->len;
        g_hash_table_insert(parser->file_numbers, g_strdup(parser->file_name),
                            GINT_TO_POINTER(number));
    }
    g_array_index(image->runs, SlTiffRun, image->runs->len - 1).file = number;
}

static bool is_element(const char *element, const char *name)
{
    return g_str_equal(strchr(element, ':') ? strchr(element, ':') + 1 : element, name);
}

static char *copy_name(const char *name)
{
    return name ? g_strdelimit(g_strdup(name), "\r\n", ' ') : NULL;
}

static void name_image(Parser *parser, Attributes attributes)
{
    g_free(parser->image_name);
    parser->image_name = copy_name(attribute(attributes, "Name"));
}

static void on_start(G_GNUC_UNUSED GMarkupParseContext *context, const char *element,
                     const char **names, const char **values, void *data,
                     G_GNUC_UNUSED GError **error)
{
    Parser *parser = data;
    Attributes attributes = {names, values};
    g_clear_pointer(&parser->file_name, g_free);
    if (is_element(element, "OME") && !parser->own_uuid)
        parser->own_uuid = g_strdup(attribute(attributes, "UUID"));
    else if (is_element(element, "BinaryOnly") && !parser->metadata_name)
        parser->metadata_name = copy_name(attribute(attributes, "MetadataFile"));
    else if (is_element(element, "Image"))
        name_image(parser, attributes);
    else if (is_element(element, "Pixels"))
        start_image(parser, attributes);
    else if (is_element(element, "Channel"))
        add_channel(&parser->image, attributes);
    else if (is_element(element, "Plane"))
        add_plane_time(parser, attributes);
    else if (is_element(element, "TiffData"))
        add_run(&parser->image, attributes);
    else if (is_element(element, "UUID"))
        parser->file_name = copy_name(attribute(attributes, "FileName"));
}

static void on_text(G_GNUC_UNUSED GMarkupParseContext *context, const char *text, gsize length,
                    void *data, G_GNUC_UNUSED GError **error)
{
    Parser *parser = data;
    g_autofree char *uuid = parser->file_name ? g_strstrip(g_strndup(text, length)) : NULL;
    if (uuid)
        set_run_file(parser, uuid);
    g_clear_pointer(&parser->file_name, g_free);
}

static void on_end(G_GNUC_UNUSED GMarkupParseContext *context, const char *element, void *data,
                   G_GNUC_UNUSED GError **error)
{
    Parser *parser = data;
    if (parser->file_name)
        set_run_file(parser, "");
    g_clear_pointer(&parser->file_name, g_free);
    if (is_element(element, "Pixels"))
        end_image(parser);
}

static void parse(Parser *parser, const char *xml)
{
    static const GMarkupParser callbacks = {
        .start_element = on_start, .end_element = on_end, .text = on_text};
    g_autoptr(GMarkupParseContext) context =
        g_markup_parse_context_new(&callbacks, 0, parser, NULL);
    g_autofree char *valid = sl_text_make_valid(xml, (int64_t)strlen(xml), "", NULL);
    if (valid)
        g_markup_parse_context_parse(context, valid, -1, NULL);
}

/* From a companion file of XML, or from another TIFF of the set. */
static char *read_metadata(const char *path)
{
    g_autoptr(SlFile) file = sl_file_open(path, NULL);
    if (!file || !sl_tiff_format.recognizes(file))
        return sl_text_read(path, NULL);
    g_autoptr(SlTiff) tiff = sl_tiff_open(file, NULL);
    const char *xml = NULL;
    if (tiff)
        TIFFGetField(tiff->tiff, TIFFTAG_IMAGEDESCRIPTION, &xml);
    return g_strdup(xml);
}

/* The one file that a description names is this one, under the name it had when written. */
static void adopt_only_file(SlTiffDescription *description)
{
    if (!description->other_files || description->other_files->len > 1 ||
        has_own_planes(description))
        return;
    g_clear_pointer(&description->other_files, g_ptr_array_unref);
    for (guint i = 0; i < description->runs->len; i++)
        g_array_index(description->runs, SlTiffRun, i).file = 0;
}

void sl_tiff_describe_ome(const SlTiff *tiff, const char *xml, int64_t image, GPtrArray *datasets,
                          SlTiffDescription *description)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *folder = g_path_get_dirname(tiff->file->path);
    Parser parser = {.tiff = tiff,
                     .folder = folder,
                     .chosen = description,
                     .file_numbers = numbers,
                     .wanted = image,
                     .datasets = datasets};
    parse(&parser, xml);
    if (parser.metadata_name && !parser.has_chosen) {
        g_autofree char *path = g_build_filename(folder, parser.metadata_name, NULL);
        g_autofree char *metadata = read_metadata(path);
        parser.own_uuid = parser.own_uuid ? parser.own_uuid : g_strdup("none");
        if (metadata)
            parse(&parser, metadata);
        if (!parser.has_chosen)
            description->missing_metadata = g_steal_pointer(&path);
    }
    if (parser.images == 1 || image < 0)
        adopt_only_file(description);
    description->is_ome = true;
    sl_tiff_description_clear(&parser.image);
    g_free(parser.own_uuid);
    g_free(parser.metadata_name);
    g_free(parser.file_name);
    g_free(parser.image_name);
}
