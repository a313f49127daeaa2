/* Windows bitmaps, through gdk-pixbuf. */
#include "core/io/common/cursor.h"
#include "core/io/common/decoded-image.h"
#include "core/io/common/format.h"
#include "core/io/decoder/decoder.h"

#define NAME "BMP"
#define FILE_HEADER_BYTES 14
#define OLD_HEADER_BYTES 12
#define HEADER_WITH_MASKS_BYTES 52

enum {
    UNCOMPRESSED,
    RLE_8,
    RLE_4,
    BIT_FIELDS,
    JPEG,
    PNG,
};

typedef struct {
    int64_t offset, header_bytes, width, height, planes, bits, compression, packed_bytes;
    int mask_bits;               /* of the widest colour, with BIT_FIELDS */
    double density_x, density_y; /* per metre */
} Header;

static Header read_header(const SlFile *file)
{
    SlCursor cursor = {.file = file, .offset = 10};
    Header header = {.offset = sl_cursor_unsigned(&cursor, 4)};
    header.header_bytes = sl_cursor_unsigned(&cursor, 4);
    bool is_old = header.header_bytes == OLD_HEADER_BYTES;
    header.width = sl_cursor_signed(&cursor, is_old ? 2 : 4);
    header.height =
        llabs(sl_cursor_signed(&cursor, is_old ? 2 : 4)); /* below 0 if the top is first */
    header.planes = sl_cursor_unsigned(&cursor, 2);
    header.bits = sl_cursor_unsigned(&cursor, 2);
    header.compression = is_old ? UNCOMPRESSED : sl_cursor_unsigned(&cursor, 4);
    header.packed_bytes = is_old ? 0 : sl_cursor_unsigned(&cursor, 4);
    header.density_x = is_old ? 0 : sl_cursor_number(&cursor, SL_DTYPE_INT32);
    header.density_y = is_old ? 0 : sl_cursor_number(&cursor, SL_DTYPE_INT32);
    sl_cursor_skip(&cursor, 8);
    for (int c = 0; c < 3 && header.compression == BIT_FIELDS; c++) {
        int bits = __builtin_popcountll(sl_cursor_unsigned(&cursor, 4));
        header.mask_bits = MAX(header.mask_bits, bits);
    }
    return header;
}

/* The headers are followed by a palette, here a full one, or by bit masks for which they have no
 * room. */
static int64_t find_end_of_tables(Header header)
{
    int64_t end = FILE_HEADER_BYTES + header.header_bytes;
    if (header.bits <= 8)
        end += ((int64_t)1 << header.bits) * (header.header_bytes == OLD_HEADER_BYTES ? 3 : 4);
    else if (header.compression == BIT_FIELDS)
        end = MAX(end, FILE_HEADER_BYTES + HEADER_WITH_MASKS_BYTES);
    return end;
}

static bool is_bmp(const SlFile *file)
{
    Header header = read_header(file);
    return sl_file_has_bytes(file, 0, "BM", 2) && header.planes == 1 &&
           header.header_bytes >= OLD_HEADER_BYTES && header.header_bytes <= 124;
}

/* The library would leave the rows that are missing black. */
static bool check_header(const SlFile *file, Header header, GError **error)
{
    if (header.compression > BIT_FIELDS) {
        g_autofree char *code =
            g_strdup_printf("biCompression %lld", (long long)header.compression);
        return sl_fail_variant(file->path, NAME,
                               header.compression == JPEG  ? "JPEG"
                               : header.compression == PNG ? "PNG"
                                                           : code,
                               error);
    }
    if (header.mask_bits > 8 || header.bits > 32)
        return sl_fail_variant(file->path, NAME, _("more than 8 bits a colour"), error);
    if (header.offset < FILE_HEADER_BYTES + header.header_bytes)
        return sl_fail_invalid(file->path, NAME, "bfOffBits", error);
    if (!sl_shape_check((SlShape){1, 1, 1, header.height, header.width}, file->path, error))
        return false;
    bool is_packed = header.compression == RLE_8 || header.compression == RLE_4;
    int64_t size = is_packed ? header.packed_bytes
                             : (header.width * header.bits + 31) / 32 * 4 * header.height;
    return header.offset + size <= file->size || sl_fail_truncated(file->path, error);
}

/* The library gives colours. A palette of greys is one channel, and one of black and white a mask.
 */
static void reduce_to_gray(SlDecodedImage *image, int64_t bits)
{
    int64_t count = image->shape.y * image->shape.x, step = image->shape.c;
    bool is_binary = bits == 1;
    for (const uint8_t *pixel = image->pixels; pixel < image->pixels + count * step;
         pixel += step) {
        if (pixel[0] != pixel[1] || pixel[0] != pixel[2])
            return;
        is_binary &= pixel[0] == 0 || pixel[0] == UINT8_MAX;
    }
    for (int64_t i = 0; i < count; i++)
        image->pixels[i] = image->pixels[i * step];
    image->shape.c = 1;
    image->storage.dtype = is_binary ? SL_DTYPE_BOOL : SL_DTYPE_UINT8;
}

static SlSource *open_bmp(const SlFile *file, G_GNUC_UNUSED const SlOpenOptions *options,
                          GError **error)
{
    Header header = read_header(file);
    g_auto(SlDecoded) decoded = {0};
    if (!check_header(file, header, error) ||
        !sl_decoder_run(SL_DECODE_BMP, file,
                        g_variant_new("(xx)", find_end_of_tables(header), header.offset), NAME,
                        &decoded, error))
        return NULL;
    SlDecodedImage image = {.shape = {1, 1, 1, 1, 1}, .storage.dtype = SL_DTYPE_UINT8};
    g_variant_get(decoded.values, "(xxx)", &image.shape.x, &image.shape.y, &image.shape.c);
    image.pixels = g_steal_pointer(&decoded.bytes);
    if (header.bits <= 8)
        reduce_to_gray(&image, header.bits);
    SlSource *source = sl_decoded_image_to_source(&image, "bmp", file->path);
    if (image.shape.c == 4)
        source->alpha = SL_ALPHA_STATED;
    source->info.pixel_size = sl_pixel_size_of_density(header.density_x, header.density_y);
    return source;
}

const SlFormat sl_bmp_format = {
    .name = NAME,
    .extensions = "bmp",
    .mime_type = "image/bmp",
    .reads = "1 to 32 bits a pixel, also run-length coded; a palette of greys gives one channel",
    .calibration = "a density above that of print",
    .recognizes = is_bmp,
    .open = open_bmp,
    .is_self_contained = true,
};
