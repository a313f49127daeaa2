/* JPEG, through libjpeg, turned as its EXIF orientation says. */
#include "core/io/common/decoded-image.h"
#include "core/io/common/format.h"

#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#include <jpeglib.h>

#include <jerror.h> /* its codes depend on the version that jpeglib.h defines */

#define EXIF_MARKER (JPEG_APP0 + 1)
#define EXIF_PREFIX "Exif\0\0"
#define EXIF_PREFIX_SIZE 6
#define EXIF_ENTRY_SIZE 12
#define EXIF_ORIENTATION 0x0112

typedef struct {
    struct jpeg_decompress_struct jpeg;
    struct jpeg_error_mgr errors;
    jmp_buf escape;
    const SlFile *file;
    GError **error;
    SlDecodedImage picture;
} Decoder;

static void on_error(j_common_ptr jpeg)
{
    Decoder *decoder = jpeg->client_data;
    char message[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, message);
    if (jpeg->err->msg_code == JWRN_JPEG_EOF)
        sl_fail_truncated(decoder->file->path, decoder->error);
    else
        sl_fail(decoder->error, SL_ERROR_DATA, _("%s: invalid JPEG: %s"), decoder->file->path,
                message);
    longjmp(decoder->escape, 1);
}

/* libjpeg only warns when it fills lost data with grey. The warnings let through lose nothing. */
static void on_message(j_common_ptr jpeg, int level)
{
    int code = jpeg->err->msg_code;
    if (level < 0 && code != JWRN_EXTRANEOUS_DATA && code != JWRN_JFIF_MAJOR &&
        code != JWRN_ADOBE_XFORM && code != JWRN_NOT_SEQUENTIAL)
        on_error(jpeg);
}

/* From 1 to 8. EXIF data is a small TIFF file, with the tag in its first directory. */
static int find_orientation(const uint8_t *tiff, int64_t size)
{
    bool is_big_endian = tiff[0] == 'M';
    int64_t entry = (int64_t)sl_decode_unsigned(tiff + 4, 4, is_big_endian) + 2;
    int64_t count = entry <= size ? sl_decode_unsigned(tiff + entry - 2, 2, is_big_endian) : 0;
    for (; count > 0 && entry + EXIF_ENTRY_SIZE <= size; count--, entry += EXIF_ENTRY_SIZE)
        if (sl_decode_unsigned(tiff + entry, 2, is_big_endian) == EXIF_ORIENTATION) {
            uint32_t orientation = sl_decode_unsigned(tiff + entry + 8, 2, is_big_endian);
            return orientation >= 1 && orientation <= 8 ? (int)orientation : 1;
        }
    return 1;
}

static int read_orientation(const struct jpeg_decompress_struct *jpeg)
{
    for (jpeg_saved_marker_ptr marker = jpeg->marker_list; marker; marker = marker->next)
        if (marker->data_length >= EXIF_PREFIX_SIZE + 8 &&
            memcmp(marker->data, EXIF_PREFIX, EXIF_PREFIX_SIZE) == 0)
            return find_orientation(marker->data + EXIF_PREFIX_SIZE,
                                    marker->data_length - EXIF_PREFIX_SIZE);
    return 1;
}

/* In place. Adobe stores the inks inverted. */
static void inks_to_rgb(uint8_t *row, int64_t width, bool is_inverted)
{
    int flip = is_inverted ? 0 : UINT8_MAX;
    for (int64_t x = 0; x < width; x++) {
        int black = row[4 * x + 3] ^ flip;
        for (int c = 0; c < 3; c++)
            row[3 * x + c] = ((row[4 * x + c] ^ flip) * black + 127) / 255;
    }
}

/* Orientations 5 to 8 store the picture's columns as rows. Then some mirror x, some y. */
static void place_row(SlDecodedImage *picture, int orientation, const uint8_t *row, int64_t index)
{
    SlShape shape = picture->shape;
    bool is_column = orientation >= 5;
    bool mirrors_x = orientation % 4 >= 2;
    bool mirrors_y = (orientation - 1) % 4 >= 2;
    for (int64_t i = 0; i < (is_column ? shape.y : shape.x); i++) {
        int64_t x = is_column ? index : i;
        int64_t y = is_column ? i : index;
        int64_t pixel =
            (mirrors_y ? shape.y - 1 - y : y) * shape.x + (mirrors_x ? shape.x - 1 - x : x);
        for (int c = 0; c < shape.c; c++)
            picture->pixels[pixel * shape.c + c] = row[i * shape.c + c];
    }
}

static bool decode(Decoder *decoder, const uint8_t *bytes)
{
    struct jpeg_decompress_struct *jpeg = &decoder->jpeg;
    jpeg_create_decompress(jpeg);
    jpeg_mem_src(jpeg, bytes, decoder->file->size);
    jpeg_save_markers(jpeg, EXIF_MARKER, UINT16_MAX);
    jpeg_read_header(jpeg, TRUE);

    int orientation = read_orientation(jpeg);
    bool has_inks = jpeg->out_color_space == JCS_CMYK;
    SlDecodedImage *picture = &decoder->picture;
    picture->storage.dtype = SL_DTYPE_UINT8;
    picture->shape = (SlShape){1, 1, has_inks ? 3 : jpeg->num_components,
                               orientation >= 5 ? jpeg->image_width : jpeg->image_height,
                               orientation >= 5 ? jpeg->image_height : jpeg->image_width};
    if (!sl_decoded_image_allocate(picture, decoder->file->path, decoder->error))
        return false;

    jpeg_start_decompress(jpeg);
    JSAMPARRAY rows = jpeg->mem->alloc_sarray((j_common_ptr)jpeg, JPOOL_IMAGE,
                                              jpeg->output_width * jpeg->output_components, 1);
    for (int64_t index = 0; index < jpeg->output_height; index++) {
        jpeg_read_scanlines(jpeg, rows, 1);
        if (has_inks)
            inks_to_rgb(rows[0], jpeg->output_width, jpeg->saw_Adobe_marker);
        place_row(picture, orientation, rows[0], index);
    }
    return true;
}

static bool try_decode(Decoder *decoder, const uint8_t *bytes)
{
    if (setjmp(decoder->escape))
        return false;
    return decode(decoder, bytes);
}

static SlSource *open_jpeg(const SlFile *file, G_GNUC_UNUSED const SlOpenOptions *options,
                           GError **error)
{
    g_autofree uint8_t *bytes = sl_try_allocate(file->size, 1, file->path, error);
    if (!bytes || !sl_file_read(file, 0, bytes, file->size, error))
        return NULL;
    Decoder decoder = {.file = file, .error = error};
    decoder.jpeg.err = jpeg_std_error(&decoder.errors);
    decoder.jpeg.client_data = &decoder;
    decoder.errors.error_exit = on_error;
    decoder.errors.emit_message = on_message;
    bool done = try_decode(&decoder, bytes);
    jpeg_destroy_decompress(&decoder.jpeg);
    if (done)
        return sl_decoded_image_to_source(&decoder.picture, "jpeg", file->path);
    g_free(decoder.picture.pixels);
    return NULL;
}

static bool is_jpeg(const SlFile *file)
{
    return sl_file_has_bytes(file, 0, "\xff\xd8\xff", 3);
}

const SlFormat sl_jpeg_format = {
    .name = "JPEG",
    .extensions = "jpg jpeg",
    .mime_type = "image/jpeg",
    .reads = "baseline and progressive, turned by its EXIF orientation",
    .recognizes = is_jpeg,
    .open = open_jpeg,
    .is_self_contained = true,
};
