/* Nikon's ND2, versions 2 and 3. Nested loops number the frames, each of which has all channels. */
#include "core/io/common/chunked.h"
#include "core/io/common/codecs.h"
#include "core/io/common/format.h"
#include "core/io/common/time-stamps.h"
#include "core/io/formats/nd2/nd2-chunks.h"

#include <string.h>

#define NAME "ND2"
#define STAMP_BYTES 8
#define MAX_LOOPS 8
#define MAX_SCENES 100000
/* A measured time step within this share of the set one is that, with jitter. */
#define PERIOD_TOLERANCE 0.02

/* Values of eType and eCompression. */
enum {
    LOOP_TIME = 1,
    LOOP_POSITIONS = 2,
    LOOP_Z = 4,
    LOOP_SPECTRUM = 6,
    LOOP_PHASES = 8,
    LOOP_ACCURATE_Z = 10,
};
enum {
    COMPRESSION_LOSSLESS,
    COMPRESSION_LOSSY,
    COMPRESSION_NONE,
};

typedef struct {
    char axis;             /* T, Z, or S where each step is another scene */
    int64_t count, stride; /* in frames */
    double step;           /* as set, in micrometres or milliseconds; NaN if it varies */
    const SlTag *tag;
} Loop;

typedef struct {
    SlNd2 *nd2;
    Loop loops[MAX_LOOPS + 1]; /* the outermost first */
    int loop_count;
    Loop t, z;
    SlShape shape;
    SlDtype dtype;
    int64_t row_bytes, scenes, first_frame;
    bool is_compressed;
    GArray *colors; /* int64_t: the first components of the channels stored as blue, green, red */
} Reader;

static void free_reader(void *data)
{
    Reader *reader = data;
    g_clear_pointer(&reader->nd2, sl_nd2_free);
    g_array_unref(reader->colors);
    g_free(reader);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reader, free_reader)

static const SlTag *settings_of(const SlTag *loop)
{
    return sl_nd2_unwrap(sl_tag_find(loop, "uLoopPars"));
}

/* The items of a list that were not switched off. */
static GPtrArray *list_valid(const SlTag *item, const SlTag *flag)
{
    GPtrArray *items = g_ptr_array_new();
    for (; item; item = item->next, flag = flag ? flag->next : NULL)
        if (sl_tag_number(flag, "", 1) != 0)
            g_ptr_array_add(items, (SlTag *)item);
    return items;
}

static GPtrArray *list_positions(const SlTag *loop)
{
    const SlTag *settings = settings_of(loop), *points = sl_tag_first(settings, "Points");
    return list_valid(points ? points : sl_tag_first(settings, "dPosX"),
                      sl_tag_first(loop, "pItemValid"));
}

static Loop read_loop(const SlTag *tag)
{
    const SlTag *settings = settings_of(tag);
    int64_t type = sl_tag_integer(tag, "eType", 0);
    Loop loop = {'S', sl_tag_integer(settings, "uiCount", 0), 0, 0, tag};
    g_autoptr(GPtrArray) items = NULL;
    if (type == LOOP_TIME) {
        loop.axis = 'T';
        loop.step = sl_tag_number(settings, "dPeriod", 0);
    } else if (type == LOOP_Z || type == LOOP_ACCURATE_Z) {
        double range = sl_tag_number(settings, "dZHigh", 0) - sl_tag_number(settings, "dZLow", 0);
        loop.axis = 'Z';
        loop.step = fabs(sl_tag_number(settings, "dZStep", 0));
        loop.step = loop.step > 0 ? loop.step : fabs(range) / (double)MAX(loop.count - 1, 1);
    } else if (type == LOOP_POSITIONS) {
        items = list_positions(tag);
        loop.count = items->len ? items->len : loop.count;
    } else if (type == LOOP_PHASES) {
        items =
            list_valid(sl_tag_first(settings, "pPeriod"), sl_tag_first(settings, "pPeriodValid"));
        loop = (Loop){'T', .tag = tag};
        for (guint i = 0; i < items->len; i++) {
            double period = sl_tag_number(items->pdata[i], "dPeriod", 0);
            loop.step = i == 0 || period == loop.step ? period : NAN;
            loop.count += CLAMP(sl_tag_integer(items->pdata[i], "uiCount", 0), 0, INT32_MAX);
        }
    } else if (type == LOOP_SPECTRUM || type == 0) {
        loop.count = 0;
    }
    return loop;
}

/* Of several loops on one level, the longest counts. Phases may each hold the inner loops. */
static const SlTag *find_inner_loop(const SlTag *tag)
{
    const SlTag *inner = NULL;
    if (!sl_tag_first(tag, "ppNextLevelEx"))
        tag = sl_nd2_unwrap(sl_tag_first(settings_of(tag), "pSubLoops"));
    int64_t longest = -1;
    SL_FOR_EACH_TAG (item, tag, "ppNextLevelEx") {
        int64_t count = read_loop(sl_nd2_unwrap(item)).count;
        inner = count > longest ? sl_nd2_unwrap(item) : inner;
        longest = MAX(longest, count);
    }
    return inner;
}

/* The outermost loop is fitted to the frames that there are: a run may have been stopped early or
 * have gone on, and frames outside any loop are time points. */
static bool read_loops(Reader *reader, GError **error)
{
    const SlNd2 *nd2 = reader->nd2;
    double planned = 1;
    int count = 1;
    for (const SlTag *tag = nd2->experiment; tag && count <= MAX_LOOPS;
         tag = find_inner_loop(tag)) {
        reader->loops[count] = read_loop(tag);
        planned *= (double)MAX(reader->loops[count].count, 1);
        count += reader->loops[count].count > 1;
    }
    int64_t frames = sl_tag_integer(nd2->attributes, "uiSequenceCount", 0), stride = 1;
    if (frames < 1 || frames > INT32_MAX || planned > 0x1p53 || nd2->frames->len == 0)
        return sl_fail_invalid(nd2->file->path, NAME, "uiSequenceCount", error);
    int64_t last = g_array_index(nd2->frames, SlNd2Frame, nd2->frames->len - 1).index;
    frames = MIN(frames - 1, MAX(last, (int64_t)planned - 1)) + 1;
    reader->loops[0] = (Loop){'T', .count = 1};
    reader->loops[count > 1 && reader->loops[1].axis == 'T'].count *=
        (frames - 1) / (int64_t)planned + 1;
    reader->loop_count = count;
    reader->t = reader->z = (Loop){.count = 1};
    reader->scenes = 1;
    for (int i = count - 1; i >= 0; i--) {
        Loop *loop = &reader->loops[i], *axis = loop->axis == 'T' ? &reader->t : &reader->z;
        loop->stride = stride;
        stride *= loop->count;
        loop->count = MIN(loop->count, (frames - 1) / loop->stride + 1);
        if (loop->axis != 'S' && axis->count == 1)
            *axis = *loop;
        else
            loop->axis = 'S';
        reader->scenes *= loop->axis == 'S' ? loop->count : 1;
    }
    return reader->scenes <= MAX_SCENES ||
           sl_fail_variant(nd2->file->path, NAME, _("more than 100000 images"), error);
}

static const SlTag *first_channel(const SlNd2 *nd2)
{
    const SlTag *first = sl_tag_first(nd2->picture, "sPicturePlanes/sPlaneNew");
    return first ? first : sl_tag_first(nd2->picture, "sPicturePlanes/sPlane");
}

static bool read_attributes(Reader *reader, GError **error)
{
    const SlTag *attributes = reader->nd2->attributes;
    const char *path = reader->nd2->file->path;
    SlShape shape = reader->shape = (SlShape){
        reader->t.count, reader->z.count, sl_tag_integer(attributes, "uiComp", 0),
        sl_tag_integer(attributes, "uiHeight", 0), sl_tag_integer(attributes, "uiWidth", 0)};
    int64_t bits = sl_tag_integer(attributes, "uiBpcInMemory", 0);
    int64_t compression = sl_tag_integer(attributes, "eCompression", COMPRESSION_NONE);
    reader->dtype = sl_dtype_find(bits == 32 ? 'f' : 'u', bits / 8);
    reader->row_bytes = sl_tag_integer(attributes, "uiWidthBytes", 0);
    reader->is_compressed = compression == COMPRESSION_LOSSLESS;
    if (compression == COMPRESSION_LOSSY)
        return sl_fail_variant(path, NAME, _("lossy compression"), error);
    if (reader->dtype == SL_DTYPE_AUTO || bits % 8 != 0)
        return sl_fail_invalid(path, NAME, "uiBpcInMemory", error);
    if (!sl_shape_check(shape, path, error))
        return false;
    if (reader->row_bytes / shape.x / (bits / 8) < shape.c ||
        reader->row_bytes > SL_MAX_CHUNK_BYTES / shape.y)
        return sl_fail_invalid(path, NAME, "uiWidthBytes", error);
    int64_t c = 0;
    for (const SlTag *channel = first_channel(reader->nd2); channel && c < shape.c;
         channel = channel->next) {
        int64_t components = CLAMP(sl_tag_integer(channel, "uiCompCount", 1), 1, shape.c - c);
        if (components == 3)
            g_array_append_val(reader->colors, c);
        c += components;
    }
    return true;
}

/* Version 1 is a JPEG 2000 container, which only its name tells from others. */
static bool is_legacy(const SlFile *file)
{
    return sl_file_has_bytes(file, 0, "\0\0\0\x0cjP  ", 8) &&
           (g_str_has_suffix(file->path, ".nd2") || g_str_has_suffix(file->path, ".ND2"));
}

static Reader *new_reader(const SlFile *file, GError **error)
{
    if (is_legacy(file)) {
        sl_fail_variant(file->path, NAME, _("JPEG 2000 frames (version 1)"), error);
        return NULL;
    }
    g_autoptr(Reader) reader = g_new0(Reader, 1);
    reader->colors = g_array_new(FALSE, FALSE, sizeof(int64_t));
    reader->nd2 = sl_nd2_open(file, error);
    return reader->nd2 && read_loops(reader, error) && read_attributes(reader, error)
               ? g_steal_pointer(&reader)
               : NULL;
}

static void list_scenes(const Reader *reader, GPtrArray *datasets)
{
    g_autoptr(GPtrArray) positions = NULL;
    for (int i = 0; i < reader->loop_count && !positions; i++)
        if (reader->loops[i].axis == 'S' && reader->loops[i].count == reader->scenes)
            positions = list_positions(reader->loops[i].tag);
    for (int64_t i = 0; i < reader->scenes; i++) {
        const SlTag *point = positions && i < positions->len ? positions->pdata[i] : NULL;
        sl_datasets_add(
            datasets, sl_tag_text(point, sl_tag_find(point, "dPosName") ? "dPosName" : "pPosName"),
            reader->shape, reader->dtype);
    }
}

static bool inflate_frame(const Reader *reader, SlSpan data, uint8_t *rows, GError **error)
{
    const SlFile *file = reader->nd2->file;
    g_autofree uint8_t *packed = sl_try_allocate(data.count, 1, file->path, error);
    if (!packed || !sl_file_read(file, data.start, packed, data.count, error))
        return false;
    return sl_decompress(SL_CODEC_ZLIB, packed, data.count, rows,
                         reader->shape.y * reader->row_bytes) ||
           sl_fail_invalid(file->path, NAME, "ImageDataSeq", error);
}

static void swap_red_and_blue(const Reader *reader, uint8_t *row)
{
    int64_t size = (int64_t)sl_dtype_size(reader->dtype);
    for (guint i = 0; i < reader->colors->len; i++)
        for (int64_t x = 0; x < reader->shape.x; x++) {
            uint8_t *blue =
                row + (x * reader->shape.c + g_array_index(reader->colors, int64_t, i)) * size;
            uint8_t kept[sizeof(double)];
            memcpy(kept, blue, size);
            memcpy(blue, blue + 2 * size, size);
            memcpy(blue + 2 * size, kept, size);
        }
}

/* A chunk is a frame if that is compressed, and else a band of its rows. Rows may be padded. */
static bool read_chunk(const void *data, SlChunkRequest *request, GError **error)
{
    const Reader *reader = data;
    const SlFile *file = reader->nd2->file;
    const SlSpan *spans = request->chunk.spans;
    SlSpan frame;
    if (!sl_nd2_find_frame(reader->nd2,
                           reader->first_frame + spans[0].start * reader->t.stride +
                               spans[1].start * reader->z.stride,
                           &frame, error))
        return false;
    request->is_absent = frame.count == 0;
    if (request->is_absent)
        return true;
    frame = (SlSpan){frame.start + STAMP_BYTES, frame.count - STAMP_BYTES};
    if (frame.count < (reader->is_compressed ? 1 : reader->shape.y * reader->row_bytes))
        return sl_fail_invalid(file->path, NAME, "ImageDataSeq", error);
    int64_t count = MIN(spans[2].count, reader->shape.y - spans[2].start);
    g_autofree uint8_t *rows = sl_try_allocate(count, reader->row_bytes, file->path, error);
    if (!rows || !(reader->is_compressed
                       ? inflate_frame(reader, frame, rows, error)
                       : sl_file_read(file, frame.start + spans[2].start * reader->row_bytes, rows,
                                      count * reader->row_bytes, error)))
        return false;
    int64_t used = request->size / spans[2].count;
    for (int64_t y = 0; y < count; y++)
        swap_red_and_blue(reader,
                          memcpy(request->bytes + y * used, rows + y * reader->row_bytes, used));
    return true;
}

static bool check_file(const void *data, GError **error)
{
    return sl_file_check_unchanged(((const Reader *)data)->nd2->file, error);
}

static double read_time(const void *data, int64_t t)
{
    const Reader *reader = data;
    SlSpan frame;
    if (!sl_nd2_find_frame(reader->nd2, reader->first_frame + t * reader->t.stride, &frame, NULL) ||
        frame.count < STAMP_BYTES)
        return NAN;
    SlCursor cursor = {.file = reader->nd2->file, .offset = frame.start};
    return sl_cursor_number(&cursor, SL_DTYPE_FLOAT64) * sl_duration_seconds(1, "ms");
}

/* A microscope may not keep up with the period that was set. */
static void set_time_step(SlSource *source, const Reader *reader)
{
    double period = sl_duration_seconds(reader->t.step, "ms");
    if (reader->t.count > 1 && (!sl_source_measure_time_step(source, read_time, reader) ||
                                fabs(source->info.time_step - period) < PERIOD_TOLERANCE * period))
        source->info.time_step = period;
}

static void calibrate(SlSource *source, const Reader *reader)
{
    const int64_t time_axis = 2;
    const SlTag *picture = reader->nd2->picture;
    double length = sl_tag_number(picture, "dCalibration", 0),
           aspect = sl_tag_number(picture, "dAspect", 1);
    if (sl_tag_number(picture, "bCalibrated", 1) != 0 && length > 0 &&
        sl_tag_integer(picture, "ePictureXAxis", 0) != time_axis &&
        sl_tag_integer(picture, "ePictureYAxis", 0) != time_axis)
        source->info.pixel_size =
            (SlPixelSize){sl_length_micrometres(length, 1),
                          sl_length_micrometres(length, aspect > 0 ? aspect : 1),
                          sl_length_micrometres(reader->z.step, 1)};
    set_time_step(source, reader);
    sl_source_set_appearance(source, reader->shape.c == 3 && reader->colors->len == 1);
    int64_t c = 0;
    for (const SlTag *channel = first_channel(reader->nd2);
         channel && !source->info.is_color && c < reader->shape.c; channel = channel->next) {
        int64_t components =
            CLAMP(sl_tag_integer(channel, "uiCompCount", 1), 1, reader->shape.c - c);
        const char *name = sl_tag_text(channel, "sDescription");
        uint32_t abgr = (uint32_t)sl_tag_integer(channel, "uiColor", 0);
        if (components == 3)
            sl_source_set_color_channels(source, c, name);
        else
            sl_source_set_channel(source, c, (SlChannel){name, GUINT32_SWAP_LE_BE(abgr) >> 8});
        c += components;
    }
}

static SlSource *open_nd2(const SlFile *file, const SlOpenOptions *options, GError **error)
{
    const int64_t band_bytes = 1 << 18;
    g_autoptr(Reader) reader = new_reader(file, error);
    if (!reader)
        return NULL;
    g_autoptr(GPtrArray) datasets = sl_datasets_new();
    list_scenes(reader, datasets);
    int64_t scene = sl_datasets_choose(datasets, options->dataset, file->path, error);
    if (scene < 0)
        return NULL;
    for (int i = reader->loop_count - 1; i >= 0; i--)
        if (reader->loops[i].axis == 'S') {
            reader->first_frame += scene % reader->loops[i].count * reader->loops[i].stride;
            scene /= reader->loops[i].count;
        }
    SlShape shape = reader->shape;
    int64_t rows =
        reader->is_compressed ? shape.y : CLAMP(band_bytes / reader->row_bytes, 1, shape.y);
    SlChunkLayout layout = {.axes = {5, "TZYXC", {shape.t, shape.z, shape.y, shape.x, shape.c}},
                            .storage.dtype = reader->dtype,
                            .chunk_lengths = {1, 1, rows, shape.x, shape.c},
                            .fill = NAN,
                            .decode = read_chunk,
                            .check = check_file,
                            .data = g_steal_pointer(&reader),
                            .free_data = free_reader};
    layout.axes.rank -= shape.c == 1; /* spares a transposition */
    layout.axes.letters[layout.axes.rank] = '\0';
    SlSource *source = sl_chunked_open("nd2", file->path, &layout, error);
    if (source) {
        calibrate(source, layout.data);
        sl_source_warn_of_datasets(source, datasets, options->dataset);
    }
    return source;
}

static void list_nd2(const SlFile *file, GPtrArray *datasets)
{
    g_autoptr(Reader) reader = new_reader(file, NULL);
    if (reader)
        list_scenes(reader, datasets);
}

static bool is_nd2(const SlFile *file)
{
    return sl_file_has_bytes(file, 0, SL_ND2_MAGIC, 4) || is_legacy(file);
}

const SlFormat sl_nd2_format = {
    .name = NAME,
    .extensions = "nd2",
    .mime_type = SL_OWN_MIME "nd2",
    .reads =
        "Nikon's versions 2 and 3, uncompressed or lossless; each stage position is a scene, and "
        "a frame that was never taken is NaN",
    .calibration = "the calibration and the step of the Z loop",
    .recognizes = is_nd2,
    .list_datasets = list_nd2,
    .open = open_nd2,
    .is_self_contained = true,
};
