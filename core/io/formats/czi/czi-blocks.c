/* The pixels of a sub-block. */
#include "core/io/common/codecs.h"
#include "core/io/decoder/decoder.h"
#include "core/io/formats/czi/czi.h"

#include <string.h>

#define MIN_HEADER_BYTES 256

enum {
    UNCOMPRESSED = 0,
    JPEG = 1,
    LZW = 2,
    JPEG_XR = 4,
    ZSTD = 5,
    ZSTD_WITH_HEADER = 6,
};

/* Colours are stored as blue, green, red, and perhaps a sample that is not used. */
static const struct {
    SlDtype dtype;
    int samples;
} types[] = {
    [0] = {SL_DTYPE_UINT8, 1}, [1] = {SL_DTYPE_UINT16, 1}, [2] = {SL_DTYPE_FLOAT32, 1},
    [3] = {SL_DTYPE_UINT8, 3}, [4] = {SL_DTYPE_UINT16, 3}, [8] = {SL_DTYPE_FLOAT32, 3},
    [9] = {SL_DTYPE_UINT8, 4}, [12] = {SL_DTYPE_INT32, 1},
};

SlDtype sl_czi_dtype(int pixel_type)
{
    return (size_t)pixel_type < G_N_ELEMENTS(types) ? types[pixel_type].dtype : SL_DTYPE_AUTO;
}

int sl_czi_channels(int pixel_type)
{
    return sl_czi_dtype(pixel_type) != SL_DTYPE_AUTO && types[pixel_type].samples > 1 ? 3 : 1;
}

bool sl_czi_check_block(const SlCziBlock *block, const char *path, GError **error)
{
    int method = block->compression;
    int extra_axes = (block->t.count > 1) + (block->z.count > 1) + (block->c.count > 1);
    g_autofree char *variant = NULL;
    if (block->pixel_type == 10 || block->pixel_type == 11)
        variant = g_strdup(_("complex numbers"));
    else if (sl_czi_dtype(block->pixel_type) == SL_DTYPE_AUTO)
        variant = g_strdup_printf("PixelType %d", block->pixel_type);
    else if (method == JPEG || method == LZW)
        variant = g_strdup(method == JPEG ? "JPEG" : "LZW");
    else if (method != UNCOMPRESSED && (method < JPEG_XR || method > ZSTD_WITH_HEADER))
        variant = g_strdup_printf("Compression %d", method);
    else if (extra_axes > (sl_czi_channels(block->pixel_type) == 1 && method != JPEG_XR))
        variant = g_strdup(_("blocks that span several axes"));
    return !variant || sl_fail_variant(path, SL_CZI, variant, error);
}

/* The header repeats the directory's entry, and is followed by XML and then the pixels. */
static bool find_pixels(const SlFile *file, const SlCziBlock *block, SlSpan *pixels, GError **error)
{
    SlCursor cursor = {.file = file};
    if (!sl_czi_enter(&cursor, block->offset, "ZISRAWSUBBLOCK", error))
        return false;
    int64_t start = cursor.offset, xml_bytes = sl_cursor_unsigned(&cursor, 4);
    sl_cursor_skip(&cursor, 4);
    pixels->count = sl_cursor_signed(&cursor, 8);
    sl_cursor_skip(&cursor, 28);
    int64_t dimensions = sl_cursor_unsigned(&cursor, 4);
    pixels->start = MAX(cursor.offset + 20 * dimensions, start + MIN_HEADER_BYTES) + xml_bytes;
    cursor.offset = pixels->start;
    sl_cursor_skip(&cursor, pixels->count);
    return sl_cursor_check(&cursor, error);
}

/* A header of 3 bytes may say that the low bytes of all samples come before the high ones. */
static bool read_zstd(const SlFile *file, const SlCziBlock *block, SlSpan pixels, uint8_t *bytes,
                      int64_t size, GError **error)
{
    g_autofree uint8_t *packed = sl_try_allocate(pixels.count, 1, file->path, error);
    if (!packed || !sl_file_read(file, pixels.start, packed, pixels.count, error))
        return false;
    int64_t header = block->compression == ZSTD_WITH_HEADER && pixels.count > 3 ? packed[0] : 0;
    bool is_split = header == 3 && packed[1] == 1 && (packed[2] & 1);
    g_autofree uint8_t *halves = is_split ? sl_try_allocate(size, 1, file->path, error) : NULL;
    if (is_split && !halves)
        return false;
    if (header > 3 || (is_split && size % 2 != 0) ||
        !sl_decompress(SL_CODEC_ZSTD, packed + header, pixels.count - header,
                       is_split ? halves : bytes, size))
        return sl_fail(error, SL_ERROR_DATA, _("%s: the %s data is damaged"), file->path,
                       "Zstandard");
    if (is_split)
        sl_unshuffle(halves, size, 2, (SlSpan){0, size}, bytes);
    return true;
}

static bool read_jpeg_xr(const SlFile *file, const SlCziBlock *block, SlSpan pixels, uint8_t *bytes,
                         int64_t size, bool *is_bgr, GError **error)
{
    g_auto(SlDecoded) decoded = {0};
    GVariant *arguments = g_variant_new("(xxxxx)", pixels.start, pixels.count, block->x.count,
                                        block->y.count, size / block->y.count);
    if (!sl_decoder_run(SL_DECODE_JPEG_XR, file, arguments, "JPEG XR", &decoded, error))
        return false;
    if (decoded.size != size)
        return sl_fail_invalid(file->path, SL_CZI, "JPEG XR", error);
    memcpy(bytes, decoded.bytes, size);
    *is_bgr = g_variant_get_boolean(decoded.values);
    return true;
}

static bool read_stored(const SlFile *file, const SlCziBlock *block, SlSpan wanted, uint8_t *bytes,
                        int64_t size, bool *is_bgr, GError **error)
{
    SlSpan pixels = {0};
    if (!find_pixels(file, block, &pixels, error))
        return false;
    if (block->compression == JPEG_XR)
        return read_jpeg_xr(file, block, pixels, bytes, size, is_bgr, error);
    if (block->compression != UNCOMPRESSED)
        return read_zstd(file, block, pixels, bytes, size, error);
    if (pixels.count < size)
        return sl_fail_invalid(file->path, SL_CZI, "DataSize", error);
    return sl_file_read(file, pixels.start + wanted.start, bytes + wanted.start, wanted.count,
                        error);
}

bool sl_czi_read_block(const SlFile *file, const SlCziBlock *block, SlSpan wanted, uint8_t *samples,
                       GError **error)
{
    int64_t width = (int64_t)sl_dtype_size(types[block->pixel_type].dtype);
    int64_t step = types[block->pixel_type].samples;
    int64_t count =
        block->t.count * block->z.count * block->c.count * block->y.count * block->x.count;
    int64_t size = count * step * width;
    bool is_bgr = true;
    if (step == 1)
        return read_stored(file, block, wanted, samples, size, &is_bgr, error);
    g_autofree uint8_t *stored = sl_try_allocate(size, 1, file->path, error);
    if (!stored || !read_stored(file, block, (SlSpan){0, size}, stored, size, &is_bgr, error))
        return false;
    for (int c = 0; c < 3; c++)
        for (int64_t i = 0, from = (is_bgr ? 2 - c : c) * width; i < count;
             i++, from += step * width)
            for (int64_t byte = 0; byte < width; byte++)
                *samples++ = stored[from + byte];
    return true;
}
