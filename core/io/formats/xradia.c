/* Zeiss Xradia's XRM (a frame), TXRM (a scan) and TXM (a volume): OLE compound files with a stream
 * for each image and for each setting. libgsf reads the streams. */
#include "core/io/common/cursor.h"
#include "core/io/common/format.h"
#include "core/io/common/pattern.h"
#include "core/io/decoder/decoder.h"

#define NAME "Xradia"
#define IMAGES_PER_FOLDER 100
#define MAX_IMAGES 100000
#define MAX_REQUEST_BYTES ((int64_t)1 << 27)
#define CONE_BEAM 1

/* Each holds 32-bit numbers: one, or one for each image. */
typedef enum {
    WIDTH,
    HEIGHT,
    PLANNED,
    TAKEN,
    TYPE,
    GEOMETRY,
    IS_CORRECTED,
    FLAT_TYPE,
    FLATS,
    FLATS_TYPE,
    PIXEL_SIZE, /* from here on they are floats */
    ANGLES,
    SOURCE_DISTANCE,
    DETECTOR_DISTANCE,
    X_SHIFTS,
    Y_SHIFTS,
    SETTING_COUNT,
} Setting;

static const char *const streams[SETTING_COUNT + 1] = {
    [WIDTH] = "ImageInfo/ImageWidth",
    [HEIGHT] = "ImageInfo/ImageHeight",
    [PLANNED] = "ImageInfo/NoOfImages",
    [TAKEN] = "ImageInfo/ImagesTaken",
    [TYPE] = "ImageInfo/DataType",
    [GEOMETRY] = "ImageInfo/XrayGeometry",
    [IS_CORRECTED] = "ImageInfo/OriginalDataRefCorrected",
    [FLAT_TYPE] = "ReferenceData/DataType",
    [FLATS] = "MultiReferenceData/TotalRefImages",
    [FLATS_TYPE] = "MultiReferenceData/DataType",
    [PIXEL_SIZE] = "ImageInfo/PixelSize",
    [ANGLES] = "ImageInfo/Angles",
    [SOURCE_DISTANCE] = "ImageInfo/StoRADistance",
    [DETECTOR_DISTANCE] = "ImageInfo/DtoRADistance",
    [X_SHIFTS] = "Alignment/X-Shifts",
    [Y_SHIFTS] = "Alignment/Y-Shifts",
};

typedef struct {
    SlDecoded decoded;
    SlSpan spans[SETTING_COUNT]; /* in its bytes */
} Settings;

static void clear_settings(Settings *settings)
{
    sl_decoded_clear(&settings->decoded);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Settings, clear_settings)

/* Gives the size of each stream, or -1. They belong to `decoded`. */
static const int64_t *read_streams(const SlFile *file, const char *const *paths, SlSpan span,
                                   SlDecoded *decoded, GError **error)
{
    GVariant *arguments = g_variant_new("(^asxx)", paths, span.start, span.count);
    return sl_decoder_run(SL_DECODE_OLE_STREAMS, file, arguments, NAME, decoded, error)
               ? g_variant_get_fixed_array(decoded->values, &(gsize){0}, sizeof(int64_t))
               : NULL;
}

static bool read_settings(const SlFile *file, Settings *settings, GError **error)
{
    const SlSpan wanted = {0, MAX_IMAGES * sizeof(float)};
    const int64_t *sizes = read_streams(file, streams, wanted, &settings->decoded, error);
    for (int64_t i = 0, offset = 0; sizes && i < SETTING_COUNT;
         offset += settings->spans[i++].count)
        settings->spans[i] = (SlSpan){offset, CLAMP(sizes[i], 0, wanted.count)};
    return sizes != NULL;
}

/* 0 if it is absent. */
static double get(const Settings *settings, Setting setting, int64_t index)
{
    SlSpan span = settings->spans[setting];
    float value = 0;
    if (4 * index + 4 <= span.count)
        sl_decode((SlStorage){.dtype = setting < PIXEL_SIZE ? SL_DTYPE_UINT32 : SL_DTYPE_FLOAT32},
                  settings->decoded.bytes + span.start + 4 * index, 1, 1, &value);
    return setting < PIXEL_SIZE ? value : sl_round_digits(value, 7);
}

typedef struct {
    SlFile *file;
    GPtrArray *paths; /* of the images' streams */
} Frames;

static bool read_frames(SlSource *source, SlBox box, float *samples, GError **error)
{
    const Frames *frames = source->state;
    SlShape shape = source->info.shape;
    int64_t row = shape.x * (int64_t)sl_dtype_size(source->dtype);
    int64_t batch = MAX(MAX_REQUEST_BYTES / (box.y.count * row), 1);
    if (!sl_file_check_unchanged(frames->file, error))
        return false;
    for (int64_t done = 0; done < box.z.count; done += batch) {
        int64_t count = MIN(batch, box.z.count - done), plane = box.y.count * shape.x;
        g_autofree const char **paths = g_new0(const char *, count + 1);
        memcpy(paths, frames->paths->pdata + box.z.start + done, count * sizeof *paths);
        g_auto(SlDecoded) decoded = {0};
        const int64_t *sizes = read_streams(
            frames->file, paths, (SlSpan){box.y.start * row, box.y.count * row}, &decoded, error);
        if (!sizes)
            return false;
        for (int64_t i = 0; i < count; i++)
            if (sizes[i] != shape.y * row)
                return sl_fail_invalid(source->name, NAME, paths[i], error);
        sl_decode((SlStorage){.dtype = source->dtype}, decoded.bytes, 1, count * plane,
                  samples + done * plane);
    }
    return true;
}

static void free_frames(void *data)
{
    Frames *frames = data;
    sl_file_unref(frames->file);
    g_ptr_array_unref(frames->paths);
    g_free(frames);
}

/* `type` tells the images from the flat fields. */
static SlSource *open_frames(const SlFile *file, const Settings *settings, Setting type,
                             double count, GError **error)
{
    static const SlSourceClass class = {"xradia", read_frames, free_frames, NULL};
    static const SlDtype dtypes[] = {
        [3] = SL_DTYPE_UINT8, [4] = SL_DTYPE_INT16, [5] = SL_DTYPE_UINT16, [10] = SL_DTYPE_FLOAT32};
    size_t code = (size_t)get(settings, type, 0);
    if (code >= G_N_ELEMENTS(dtypes) || dtypes[code] == SL_DTYPE_AUTO || count > MAX_IMAGES) {
        g_autofree char *variant = g_strdup_printf("DataType %zu", code);
        sl_fail_variant(file->path, NAME,
                        count > MAX_IMAGES ? _("more than 100000 images") : variant, error);
        return NULL;
    }
    Frames frames = {sl_file_ref(file), g_ptr_array_new_with_free_func(g_free)};
    for (int i = 0; i < count; i++)
        g_ptr_array_add(
            frames.paths,
            type == TYPE ? g_strdup_printf("ImageData%d/Image%d", i / IMAGES_PER_FOLDER + 1, i + 1)
            : type == FLATS_TYPE ? g_strdup_printf("MultiReferenceData/Image%d", i + 1)
                                 : g_strdup("ReferenceData/Image"));
    g_autoptr(SlSource) source =
        sl_source_new(&class, file->path, g_memdup2(&frames, sizeof frames));
    source->dtype = dtypes[code];
    source->info.shape = (SlShape){1, (int64_t)count, 1, (int64_t)get(settings, HEIGHT, 0),
                                   (int64_t)get(settings, WIDTH, 0)};
    return sl_shape_check(source->info.shape, file->path, error) ? g_steal_pointer(&source) : NULL;
}

/* The file has the pixel size at the axis. Its shifts move each image into place, so the image has
 * slipped by their negative. */
static bool describe_beam(SlImageInfo *info, const Settings *settings, GError **error)
{
    double axis = sl_length_or_unknown(fabs(get(settings, SOURCE_DISTANCE, 0)));
    if (get(settings, GEOMETRY, 0) == CONE_BEAM && axis > 0) {
        info->distance_mm = sl_length_or_unknown(fabs(get(settings, DETECTOR_DISTANCE, 0)));
        info->beam =
            (SlBeam){.source_axis_mm = axis, .source_detector_mm = axis + info->distance_mm};
        info->pixel_size.x = info->pixel_size.y *= info->beam.source_detector_mm / axis;
    }
    g_autofree SlShift *shifts = sl_try_allocate(info->shape.z, sizeof *shifts, NAME, error);
    double largest = 0;
    for (int64_t z = 0; shifts && z < info->shape.z; z++) {
        shifts[z] = (SlShift){0 - get(settings, X_SHIFTS, z), 0 - get(settings, Y_SHIFTS, z)};
        if (!(hypot(shifts[z].x, shifts[z].y) < (double)SL_MAX_SIDE))
            shifts[z] = (SlShift){0};
        largest = fmax(largest, hypot(shifts[z].x, shifts[z].y));
    }
    if (largest > 0)
        info->beam.shifts = g_steal_pointer(&shifts);
    return shifts || info->beam.shifts;
}

static bool describe_scan(SlSource *source, const SlFile *file, const Settings *settings,
                          GError **error)
{
    SlImageInfo *info = &source->info;
    g_autoptr(GArray) angles = g_array_new(FALSE, FALSE, sizeof(double));
    for (int64_t z = 0; z < MIN(info->shape.z, settings->spans[ANGLES].count / 4); z++)
        g_array_append_vals(angles, &(double){get(settings, ANGLES, z)}, 1);
    info->kind = SL_KIND_PROJECTIONS;
    sl_source_set_angles(source, angles, streams[ANGLES]);
    if (!describe_beam(info, settings, error))
        return false;
    bool has_several = get(settings, FLATS, 0) > 0;
    if (get(settings, IS_CORRECTED, 0) != 0 || (!has_several && get(settings, FLAT_TYPE, 0) == 0))
        return true;
    info->flats = open_frames(file, settings, has_several ? FLATS_TYPE : FLAT_TYPE,
                              has_several ? get(settings, FLATS, 0) : 1, error);
    return info->flats != NULL;
}

static SlSource *open_xradia(const SlFile *file, G_GNUC_UNUSED const SlOpenOptions *options,
                             GError **error)
{
    g_auto(Settings) settings = {0};
    if (!read_settings(file, &settings, error))
        return NULL;
    if (get(&settings, WIDTH, 0) == 0) {
        sl_fail_invalid(file->path, NAME, streams[WIDTH], error);
        return NULL;
    }
    double planned = MAX(get(&settings, PLANNED, 0), 1), taken = get(&settings, TAKEN, 0);
    g_autoptr(SlSource) source =
        open_frames(file, &settings, TYPE, taken > 0 ? MIN(taken, planned) : planned, error);
    if (!source)
        return NULL;
    sl_source_set_appearance(source, false);
    SlImageInfo *info = &source->info;
    double length = sl_length_or_unknown(get(&settings, PIXEL_SIZE, 0));
    info->pixel_size = (SlPixelSize){length, length, 0};
    if (sl_matches("(?i)\\.txm$", file->path)) {
        info->kind = SL_KIND_VOLUME;
        info->pixel_size.z = length;
    } else if (get(&settings, ANGLES, 0) != get(&settings, ANGLES, info->shape.z / 2) &&
               !describe_scan(source, file, &settings, error)) {
        return NULL;
    }
    return g_steal_pointer(&source);
}

/* Office's documents and Windows's Thumbs.db are compound files too. */
static bool is_xradia(const SlFile *file)
{
    g_auto(Settings) settings = {0};
    return sl_file_has_bytes(file, 0, "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", 8) &&
           (sl_matches("(?i)\\.(txrm|xrm|txm)(\\.gz)?$", file->path) ||
            (read_settings(file, &settings, NULL) && get(&settings, WIDTH, 0) > 0));
}

const SlFormat sl_xradia_format = {
    .name = NAME,
    .extensions = "txrm xrm txm",
    .mime_type = SL_OWN_MIME "xradia",
    .reads = "Zeiss's TXRM scans with their angles, distances, shifts and flat fields, XRM frames "
             "and TXM volumes, with "
             "rows as stored",
    .calibration =
        "`PixelSize`, which is the voxel's; for a cone beam it is scaled to the detector",
    .recognizes = is_xradia,
    .open = open_xradia,
    .is_self_contained = true,
};
