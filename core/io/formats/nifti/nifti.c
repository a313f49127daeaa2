/* NIfTI-1, NIfTI-2 and their forerunner Analyze 7.5. libnifti2 tells them apart and swaps their
 * bytes. It would load a whole volume, so the samples are read here. */
#include "core/io/formats/nifti/nifti.h"

#include "core/io/common/cursor.h"
#include "core/io/common/format.h"
#include "core/io/common/meaning.h"
#include "core/io/common/raw.h"
#include "core/io/formats/formats.h"

#define NAME "NIfTI"
#define MAX_DIMENSIONS 7
#define MAX_MEANING_BYTES (64 << 20)

static const int codes[] = {
    [SL_DTYPE_UINT8] = DT_UINT8,     [SL_DTYPE_INT8] = DT_INT8,     [SL_DTYPE_UINT16] = DT_UINT16,
    [SL_DTYPE_INT16] = DT_INT16,     [SL_DTYPE_UINT32] = DT_UINT32, [SL_DTYPE_INT32] = DT_INT32,
    [SL_DTYPE_UINT64] = DT_UINT64,   [SL_DTYPE_INT64] = DT_INT64,   [SL_DTYPE_FLOAT32] = DT_FLOAT32,
    [SL_DTYPE_FLOAT64] = DT_FLOAT64,
};

int sl_nifti_code(SlDtype dtype)
{
    return codes[dtype];
}

SlDtype sl_nifti_dtype(int code)
{
    for (SlDtype dtype = 0; dtype < G_N_ELEMENTS(codes); dtype++)
        if (codes[dtype] == code)
            return dtype;
    return SL_DTYPE_AUTO;
}

typedef struct {
    nifti_2_header fields;
    bool is_big_endian, is_single_file;
} Header;

/* Analyze names its unit in four letters. */
static int read_analyze_unit(const SlFile *file)
{
    char name[5] = "";
    sl_file_read(file, offsetof(nifti_1_header, intent_p1), name, sizeof name - 1, NULL);
    return sl_unit_micrometres(g_strdelimit(name, ".", ' ')) == 1 ? NIFTI_UNITS_MICRON
                                                                  : NIFTI_UNITS_MM;
}

/* SPM keeps the scale of an Analyze file where NIfTI later put it. */
static nifti_2_header widen(const nifti_1_header *old)
{
    nifti_2_header wide = {.sizeof_hdr = old->sizeof_hdr,
                           .datatype = old->datatype,
                           .vox_offset =
                               fabsf(old->vox_offset) < 0x1p53F ? (int64_t)old->vox_offset : -1,
                           .scl_slope = old->scl_slope,
                           .scl_inter = old->scl_inter,
                           .xyzt_units = old->xyzt_units};
    for (int i = 0; i <= MAX_DIMENSIONS; i++) {
        wide.dim[i] = old->dim[i];
        wide.pixdim[i] = sl_round_digits(old->pixdim[i], 7);
    }
    return wide;
}

static bool read_header(const SlFile *file, Header *header)
{
    union {
        nifti_1_header first;
        nifti_2_header second;
    } stored = {0};
    int64_t size = MIN(file->size, (int64_t)sizeof stored);
    if (size < (int64_t)sizeof stored.first || !sl_file_read(file, 0, &stored, size, NULL))
        return false;
    nifti_set_debug_level(0);
    int version = nifti_header_version((const char *)&stored, sizeof stored);
    if (version < 0)
        return false;
    header->is_big_endian = (uint32_t)stored.first.sizeof_hdr > sizeof stored;
    if (header->is_big_endian)
        swap_nifti_header(&stored, MAX(version, 1));
    header->is_single_file =
        version > 0 && (version == 2 ? stored.second.magic : stored.first.magic)[1] == '+';
    header->fields = version == 2 ? stored.second : widen(&stored.first);
    if (version == 0)
        header->fields.xyzt_units = read_analyze_unit(file);
    return version > 0 || (stored.first.dim[0] >= 1 && stored.first.dim[0] <= MAX_DIMENSIONS &&
                           nifti_is_valid_datatype(stored.first.datatype));
}

/* The dimensions are x, y, z, t and the components of a vector, of which the last vary slowest. */
static bool find_layout(const Header *header, SlRawLayout *layout, const char *path, GError **error)
{
    const nifti_2_header *fields = &header->fields;
    if (fields->dim[0] < 1 || fields->dim[0] > MAX_DIMENSIONS)
        return sl_fail_invalid(path, NAME, "dim", error);
    int64_t lengths[MAX_DIMENSIONS + 1];
    for (int i = 1; i <= MAX_DIMENSIONS; i++) /* Analyze has 0 for an axis that it lacks */
        lengths[i] = i > fields->dim[0] || (i > 2 && fields->dim[i] == 0) ? 1 : fields->dim[i];
    int colors = fields->datatype == DT_RGB24 ? 3 : fields->datatype == DT_RGBA32 ? 4 : 0;
    if (lengths[6] != 1 || lengths[7] != 1 || (colors && lengths[5] != 1))
        return sl_fail_variant(path, NAME, _("more axes than T, Z, C, Y and X"), error);
    *layout = (SlRawLayout){
        fields->vox_offset,
        {colors ? SL_DTYPE_UINT8 : sl_nifti_dtype(fields->datatype), header->is_big_endian, false},
        colors ? (SlAxes){5, "", {lengths[4], lengths[3], lengths[2], lengths[1], colors}}
               : (SlAxes){5, "", {lengths[5], lengths[4], lengths[3], lengths[2], lengths[1]}}};
    if (layout->storage.dtype == SL_DTYPE_AUTO)
        return sl_fail_variant(path, NAME, nifti_datatype_to_string(fields->datatype), error);
    if (layout->offset < 0 || layout->offset > INT64_MAX / 2)
        return sl_fail_invalid(path, NAME, "vox_offset", error);
    if (header->is_single_file)
        layout->offset = MAX(layout->offset, fields->sizeof_hdr + SL_NIFTI_EXTENDER_BYTES);
    return sl_axes_name(&layout->axes, colors ? "TZYXC" : "CTZYX", path, error);
}

/* NAME.img beside NAME.hdr. Either may be gzipped. */
static SlFile *open_image_file(const char *path, GError **error)
{
    static const char *const extensions[] = {"img", "img.gz", "IMG", "IMG.GZ"};
    g_autofree char *lower = g_ascii_strdown(path, -1);
    const char *ending = g_strrstr(lower, ".hdr");
    int stem = (int)(ending ? (size_t)(ending - lower) : strlen(path));
    for (size_t i = 0; i < G_N_ELEMENTS(extensions); i++) {
        g_autofree char *name = g_strdup_printf("%.*s.%s", stem, path, extensions[i]);
        if (sl_path_is_taken(name)) /* bare samples may start as gzip does */
            return i % 2 ? sl_format_open_content(name, error) : sl_file_open(name, error);
    }
    sl_fail(error, SL_ERROR_DATA, _("%s: its samples belong in %.*s.img, which is absent"), path,
            stem, path);
    return NULL;
}

typedef struct {
    SlSource *stored;
    double slope, intercept;
} Scaled;

static bool read_scaled(SlSource *source, SlBox box, float *samples, GError **error)
{
    const Scaled *scaled = source->state;
    int64_t count = sl_box_samples(box, source->info.shape);
    g_autofree float *residuals = sl_try_allocate(count, sizeof(float), source->name, error);
    if (!residuals || !sl_source_read_values(scaled->stored, box, samples, error) ||
        !sl_source_read_residuals(scaled->stored, box, residuals, error))
        return false;
    for (int64_t i = 0; i < count; i++)
        samples[i] =
            (float)(scaled->slope * ((double)samples[i] + residuals[i]) + scaled->intercept);
    return true;
}

static void free_scaled(void *data)
{
    sl_source_unref(((Scaled *)data)->stored);
    g_free(data);
}

/* Takes the source. */
static SlSource *scale(SlSource *stored, const nifti_2_header *fields)
{
    static const SlSourceClass class = {"nifti", read_scaled, free_scaled, NULL};
    Scaled scaled = {stored, fields->scl_slope,
                     isfinite(fields->scl_inter) ? fields->scl_inter : 0};
    if (!isfinite(scaled.slope) || scaled.slope == 0 ||
        (scaled.slope == 1 && scaled.intercept == 0))
        return stored;
    SlSource *source = sl_source_new(&class, stored->name, g_memdup2(&scaled, sizeof scaled));
    source->info.shape = stored->info.shape;
    return source;
}

/* Lengths without a unit are millimetres by custom, unless they are the default of 1. */
static void calibrate(SlImageInfo *info, const nifti_2_header *fields)
{
    static const char *const units[] = {
        [NIFTI_UNITS_METER] = "m",       [NIFTI_UNITS_MM] = "mm",   [NIFTI_UNITS_MICRON] = "um",
        [NIFTI_UNITS_SEC] = "s",         [NIFTI_UNITS_MSEC] = "ms", [NIFTI_UNITS_USEC] = "us",
        [XYZT_TO_TIME(UINT8_MAX)] = NULL};
    const char *length = units[XYZT_TO_SPACE(fields->xyzt_units)];
    const char *time = units[XYZT_TO_TIME(fields->xyzt_units)];
    double unit = sl_unit_micrometres(length ? length : "mm");
    double x = fabs(fields->pixdim[1]), y = fabs(fields->pixdim[2]);
    double z = fields->dim[0] >= 3 ? fabs(fields->pixdim[3]) : 0;
    SlPixelSize size = {sl_length_micrometres(x, unit), sl_length_micrometres(y, unit),
                        sl_length_micrometres(z, unit)};
    if (size.x > 0 && size.y > 0 && (length || x != 1 || y != 1 || (z != 1 && z != 0)))
        info->pixel_size = size;
    if (time && info->shape.t > 1)
        info->time_step = sl_duration_seconds(fields->pixdim[4], time);
}

/* Ours is the first extension, and the valid region follows the samples. */
static bool read_meaning(SlSource *source, const SlFile *file, const Header *header,
                         const SlRawLayout *layout, GError **error)
{
    SlCursor cursor = {.file = file,
                       .offset = header->fields.sizeof_hdr + SL_NIFTI_EXTENDER_BYTES,
                       .is_big_endian = header->is_big_endian};
    int64_t size = sl_cursor_unsigned(&cursor, 4) - 8;
    if (sl_cursor_unsigned(&cursor, 4) != NIFTI_ECODE_COMMENT || size < 0 ||
        size > MIN(layout->offset - cursor.offset, MAX_MEANING_BYTES) ||
        !sl_file_has_bytes(file, cursor.offset, SL_MEANING_START, (int)strlen(SL_MEANING_START)))
        return true;
    g_autofree char *text = sl_try_allocate(size + 1, 1, file->path, error);
    if (!text || !sl_file_read(file, cursor.offset, text, size, error))
        return false;
    text[size] = '\0';
    return sl_meaning_apply(source, text, error) &&
           (!source->states_meaning || !sl_file_has_valid_region(file, sl_raw_end(layout)) ||
            sl_source_read_valid_region(source, file, sl_raw_end(layout), error));
}

static SlSource *open_nifti(const SlFile *file, G_GNUC_UNUSED const SlOpenOptions *options,
                            GError **error)
{
    Header header = {0};
    SlRawLayout layout = {0};
    read_header(file, &header);
    if (!find_layout(&header, &layout, file->path, error))
        return NULL;
    g_autoptr(SlFile) samples =
        header.is_single_file ? sl_file_ref(file) : open_image_file(file->path, error);
    g_autoptr(SlSource) source = samples ? sl_raw_open("nifti", samples, &layout, error) : NULL;
    if (!source)
        return NULL;
    g_free(source->name);
    source->name = g_strdup(file->path);
    bool is_color = sl_axes_suggest_color(&layout.axes);
    source = is_color ? source : scale(source, &header.fields);
    sl_source_set_appearance(source, is_color);
    calibrate(&source->info, &header.fields);
    return !header.is_single_file || read_meaning(source, file, &header, &layout, error)
               ? g_steal_pointer(&source)
               : NULL;
}

static bool is_nifti(const SlFile *file)
{
    return read_header(file, &(Header){0});
}

const SlFormat sl_nifti_format = {
    .name = NAME,
    .extensions = "nii nii.gz hdr",
    .mime_type = SL_OWN_MIME "nifti",
    .reads =
        "versions 1 and 2 and Analyze 7.5, scaled, with the axes as stored; of a pair, open the "
        "`.hdr`. The components of a vector are channels",
    .calibration = "`pixdim`; without a unit millimetres, unless all are 1",
    .recognizes = is_nifti,
    .open = open_nifti,
    .written_as = "nii nii.gz",
    .sink = &sl_nifti_sink,
};
