/* Writes NIfTI-1, or NIfTI-2 where an axis is too long for that. */
#include "core/io/common/gzip.h"
#include "core/io/formats/nifti/nifti.h"

#include <zlib.h>

#define BLOCK_BYTES (1 << 18)
#define EXTENSION_ALIGNMENT 16
#define GZIP (MAX_WBITS + 16)
#define MEMORY_LEVEL 8

typedef struct {
    bool is_packed;
    z_stream stream;
    uint8_t block[BLOCK_BYTES];
    SlFile *later; /* the channels but the first, slice by slice: they follow all of that one */
} Writer;

static bool fail_memory(const SlSink *sink, GError **error)
{
    return sl_fail(error, SL_ERROR_MEMORY, _("%s: not enough memory"),
                   sl_output_path(sink->output));
}

static bool drain(SlSink *sink, int flush, GError **error)
{
    Writer *writer = sink->state;
    do {
        writer->stream.next_out = writer->block;
        writer->stream.avail_out = BLOCK_BYTES;
        deflate(&writer->stream, flush);
        if (!sl_output_write(sink->output, writer->block, BLOCK_BYTES - writer->stream.avail_out,
                             error))
            return false;
    } while (writer->stream.avail_out == 0);
    return true;
}

static bool put(SlSink *sink, const void *bytes, int64_t size, GError **error)
{
    Writer *writer = sink->state;
    if (!writer->is_packed)
        return sl_output_write(sink->output, bytes, size, error);
    for (int64_t done = 0; done < size; done += BLOCK_BYTES) {
        writer->stream.next_in = (uint8_t *)bytes + done;
        writer->stream.avail_in = (uInt)MIN(size - done, BLOCK_BYTES);
        if (!drain(sink, Z_NO_FLUSH, error))
            return false;
    }
    return true;
}

/* Lengths are in millimetres, which many programs assume whatever the header says. No position or
 * orientation is known, so neither transform is set. */
static nifti_image *describe(const SlSink *sink)
{
    const SlImageInfo *info = &sink->info;
    SlShape shape = info->shape;
    int64_t dims[] = {5, shape.x, shape.y, shape.z, shape.t, sink->channels_last ? 1 : shape.c,
                      1, 1};
    while (dims[0] > 2 && dims[dims[0]] == 1)
        dims[0]--;
    nifti_image *image = nifti_make_new_nim(
        dims, sink->channels_last ? DT_RGB24 : sl_nifti_code(sink->dtype), false);
    if (!image)
        return NULL;
    image->nifti_type = NIFTI_FTYPE_NIFTI1_1;
    image->nz = shape.z;
    image->nt = shape.t;
    image->nu = dims[5];
    image->nv = image->nw = 1;
    image->dx = image->dy = image->dz = image->dt = image->du = 1;
    if (info->pixel_size.x > 0) {
        image->xyz_units = NIFTI_UNITS_MM;
        image->dx = info->pixel_size.x / 1000;
        image->dy = info->pixel_size.y / 1000;
        image->dz = dims[0] > 2 ? info->pixel_size.z / 1000 : 1;
    }
    if (info->time_step > 0) {
        image->time_units = NIFTI_UNITS_SEC;
        image->dt = info->time_step;
    }
    if (dims[5] > 1)
        image->intent_code = NIFTI_INTENT_VECTOR;
    else if (sl_kind_holds_labels(info->kind))
        image->intent_code = NIFTI_INTENT_LABEL;
    return image;
}

static bool put_header(SlSink *sink, int64_t extension_bytes, GError **error)
{
    nifti_image *image = describe(sink);
    if (!image)
        return fail_memory(sink, error);
    SlShape shape = sink->info.shape;
    bool is_wide = MAX(MAX(MAX(shape.t, shape.z), shape.c), MAX(shape.y, shape.x)) > INT16_MAX;
    union {
        nifti_1_header first;
        nifti_2_header second;
    } header;
    int64_t size = is_wide ? sizeof header.second : sizeof header.first;
    image->iname_offset = size + SL_NIFTI_EXTENDER_BYTES + extension_bytes;
    if (is_wide) {
        nifti_convert_nim2n2hdr(image, &header.second);
        memcpy(header.second.magic, "n+2\0\r\n\032\n", sizeof header.second.magic);
    } else {
        nifti_convert_nim2n1hdr(image, &header.first);
    }
    nifti_image_free(image);
    return put(sink, &header, size, error) &&
           put(sink, (const uint8_t[SL_NIFTI_EXTENDER_BYTES]){1}, SL_NIFTI_EXTENDER_BYTES, error);
}

static bool begin(SlSink *sink, GError **error)
{
    const char *path = sl_output_path(sink->output);
    Writer *writer = sink->state = g_new0(Writer, 1);
    writer->is_packed = g_ascii_strcasecmp(strrchr(path, '.'), ".gz") == 0;
    if (writer->is_packed && deflateInit2(&writer->stream, Z_BEST_SPEED, Z_DEFLATED, GZIP,
                                          MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        return fail_memory(sink, error);
    sink->channels_last =
        sink->info.is_color && sink->info.shape.c == 3 && sink->dtype == SL_DTYPE_UINT8;
    if (sink->info.shape.c > 1 && !sink->channels_last &&
        !(writer->later = sl_file_new_copy(&(SlFile){.path = (char *)path}, error)))
        return false;

    int32_t start[] = {0, NIFTI_ECODE_COMMENT};
    int64_t length = (int64_t)strlen(sink->meaning), used = (int64_t)sizeof start + length;
    start[0] = (int32_t)(used / EXTENSION_ALIGNMENT + 1) * EXTENSION_ALIGNMENT;
    return put_header(sink, start[0], error) && put(sink, start, sizeof start, error) &&
           put(sink, sink->meaning, length, error) &&
           put(sink, (const char[EXTENSION_ALIGNMENT]){0}, start[0] - used, error);
}

static int64_t plane_bytes(const SlSink *sink)
{
    return sink->info.shape.y * sink->info.shape.x * (int64_t)sl_dtype_size(sink->dtype);
}

static bool write_slice(SlSink *sink, G_GNUC_UNUSED int64_t index, const void *stored,
                        GError **error)
{
    Writer *writer = sink->state;
    int64_t plane = plane_bytes(sink), all = sink->info.shape.c * plane;
    if (!writer->later)
        return put(sink, stored, all, error);
    return put(sink, stored, plane, error) &&
           sl_file_append(writer->later, (const char *)stored + plane, all - plane, error);
}

static bool put_later_channels(SlSink *sink, GError **error)
{
    const SlFile *later = ((Writer *)sink->state)->later;
    int64_t plane = plane_bytes(sink), slice = (sink->info.shape.c - 1) * plane;
    g_autofree char *bytes = sl_try_allocate(plane, 1, later->path, error);
    for (int64_t first = 0; bytes && first < slice; first += plane)
        for (int64_t offset = first; offset < later->size; offset += slice)
            if (!sl_file_read(later, offset, bytes, plane, error) ||
                !put(sink, bytes, plane, error))
                return false;
    return bytes != NULL;
}

static bool finish(SlSink *sink, GError **error)
{
    const Writer *writer = sink->state;
    return (!writer->later || put_later_channels(sink, error)) &&
           (!sink->valid || put(sink, g_bytes_get_data(sink->valid, NULL),
                                (int64_t)g_bytes_get_size(sink->valid), error)) &&
           (!writer->is_packed || drain(sink, Z_FINISH, error));
}

static void free_writer(void *data)
{
    Writer *writer = data;
    deflateEnd(&writer->stream);
    sl_file_unref(writer->later);
    g_free(writer);
}

const SlSinkClass sl_nifti_sink = {
    .begin = begin, .write_slice = write_slice, .finish = finish, .free_state = free_writer};
