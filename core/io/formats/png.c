/* PNG, through libpng. Gamma, profiles and tRNS say how to show the values, and are ignored. */
#include "core/io/common/decoded-image.h"
#include "core/io/common/embedded-text.h"
#include "core/io/common/format.h"
#include "core/io/common/sink.h"

#include <png.h>

/* What libpng's callbacks reach. It lives outside the function that calls setjmp. */
typedef struct {
    const char *path;
    GError *error;
    const SlFile *file;
    int64_t offset;
    SlOutput *output;
} Stream;

static void on_error(png_structp png, const char *message)
{
    Stream *stream = png_get_error_ptr(png);
    if (!stream->error)
        sl_fail(&stream->error, SL_ERROR_DATA, _("%s: invalid PNG: %s"), stream->path, message);
    png_longjmp(png, 1);
}

static void on_warning(G_GNUC_UNUSED png_structp png, G_GNUC_UNUSED const char *message)
{
}

static void read_bytes(png_structp png, png_bytep bytes, size_t size)
{
    Stream *stream = png_get_io_ptr(png);
    if (!sl_file_read(stream->file, stream->offset, bytes, (int64_t)size, &stream->error))
        png_longjmp(png, 1);
    stream->offset += (int64_t)size;
}

static bool has_gray_palette(png_structp png, png_infop info)
{
    png_colorp palette;
    int count;
    if (png_get_color_type(png, info) != PNG_COLOR_TYPE_PALETTE ||
        !png_get_PLTE(png, info, &palette, &count))
        return false;
    for (int i = 0; i < count; i++)
        if (palette[i].red != palette[i].green || palette[i].red != palette[i].blue)
            return false;
    return true;
}

static void keep_first_channel(SlDecodedImage *picture)
{
    for (int64_t i = 0; i < picture->shape.y * picture->shape.x; i++)
        picture->pixels[i] = picture->pixels[i * picture->shape.c];
    picture->shape.c = 1;
}

static bool decode(png_structp png, png_infop info, Stream *stream, SlDecodedImage *picture)
{
    png_set_read_fn(png, stream, read_bytes);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_read_info(png, info);
    picture->shape =
        (SlShape){1, 1, 1, png_get_image_height(png, info), png_get_image_width(png, info)};
    if (!sl_shape_check(picture->shape, stream->path, &stream->error))
        return false;

    bool is_gray_palette = has_gray_palette(png, info);
    int depth = png_get_bit_depth(png, info);
    picture->storage = (SlStorage){depth == 16 ? SL_DTYPE_UINT16 : SL_DTYPE_UINT8, true};
    if (png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE) {
        png_set_palette_to_rgb(png);
        png_set_strip_alpha(png);
    } else if (depth < 8) {
        png_set_expand_gray_1_2_4_to_8(png);
        picture->storage.dtype = depth == 1 ? SL_DTYPE_BOOL : SL_DTYPE_UINT8;
    }
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    picture->shape.c = png_get_channels(png, info);
    if (!sl_decoded_image_allocate(picture, stream->path, &stream->error))
        return false;

    for (int pass = 0; pass < passes; pass++)
        for (int64_t y = 0; y < picture->shape.y; y++)
            png_read_row(png, picture->pixels + y * sl_decoded_image_row_bytes(picture), NULL);
    png_read_end(png, NULL);
    if (is_gray_palette)
        keep_first_channel(picture);
    return true;
}

static bool try_decode(png_structp png, png_infop info, Stream *stream, SlDecodedImage *picture)
{
    if (setjmp(png_jmpbuf(png)))
        return false;
    return decode(png, info, stream, picture);
}

/* Hands on the stream's error. Without one, libpng could not allocate its own state. */
static bool fail_with(Stream *stream, GError **error)
{
    if (!stream->error)
        return sl_fail(error, SL_ERROR_MEMORY, _("%s: not enough memory"), stream->path);
    g_propagate_error(error, stream->error);
    return false;
}

static SlSource *open_png(const SlFile *file, G_GNUC_UNUSED const SlOpenOptions *options,
                          GError **error)
{
    Stream stream = {.path = file->path, .file = file};
    SlDecodedImage picture = {0};
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &stream, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    bool done = info && try_decode(png, info, &stream, &picture);
    png_destroy_read_struct(&png, &info, NULL);
    if (done)
        return sl_decoded_image_to_source(&picture, "png", file->path);
    g_free(picture.pixels);
    fail_with(&stream, error);
    return NULL;
}

static bool try_read_head(png_structp png, png_infop info, Stream *stream)
{
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_set_read_fn(png, stream, read_bytes);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_read_info(png, info);
    return true;
}

static char *read_embedded_text(const SlFile *file, GError **error)
{
    Stream stream = {.path = file->path, .file = file};
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &stream, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    png_textp texts = NULL;
    int count = 0;
    if (info && try_read_head(png, info, &stream))
        png_get_text(png, info, &texts, &count);
    else
        fail_with(&stream, error);
    char *embedded_text = NULL;
    for (int i = 0; i < count && !embedded_text; i++)
        if (g_str_equal(texts[i].key, SL_EMBEDDED_PNG_KEYWORD))
            embedded_text = g_strdup(texts[i].text);
    png_destroy_read_struct(&png, &info, NULL);
    return embedded_text;
}

static bool is_png(const SlFile *file)
{
    return sl_file_has_bytes(file, 0, "\x89PNG", 4);
}

static void write_bytes(png_structp png, png_bytep bytes, size_t size)
{
    Stream *stream = png_get_io_ptr(png);
    if (!sl_output_write(stream->output, bytes, size, &stream->error))
        png_longjmp(png, 1);
}

static void flush_nothing(G_GNUC_UNUSED png_structp png)
{
}

static bool is_all_gray(const uint32_t *pixels, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        if ((pixels[i] & 0xffffff) != (pixels[i] & 0xff) * 0x010101)
            return false;
    return true;
}

/* Either 8-bit screen pixels, or 16-bit values as (y, x, c). */
typedef struct {
    SlShape shape;
    const uint32_t *pixels;
    const uint16_t *values;
    const char *embedded_text;
} Content;

static const uint8_t *stored_row(const Content *content, int64_t y, uint8_t *row)
{
    SlShape shape = content->shape;
    if (!content->pixels)
        return (const uint8_t *)(content->values + y * shape.x * shape.c);
    for (int64_t x = 0; x < shape.x; x++)
        for (int64_t c = 0; c < shape.c; c++)
            row[x * shape.c + c] = (uint8_t)(content->pixels[y * shape.x + x] >> (16 - 8 * c));
    return row;
}

static void encode(png_structp png, png_infop info, const Content *content, uint8_t *row)
{
    SlShape shape = content->shape;
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_compression_level(png, 2);
    png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_SUB);
    png_set_IHDR(png, info, shape.x, shape.y, content->values ? 16 : 8,
                 shape.c == 1 ? PNG_COLOR_TYPE_GRAY : PNG_COLOR_TYPE_RGB, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_BASE, PNG_FILTER_TYPE_BASE);
    const png_text text = {.compression = PNG_ITXT_COMPRESSION_NONE,
                           .key = (char *)SL_EMBEDDED_PNG_KEYWORD,
                           .text = (char *)content->embedded_text};
    png_set_text(png, info, &text, content->embedded_text != NULL);
    png_write_info(png, info);
    if (G_BYTE_ORDER == G_LITTLE_ENDIAN)
        png_set_swap(png);
    for (int64_t y = 0; y < shape.y; y++)
        png_write_row(png, stored_row(content, y, row));
    png_write_end(png, NULL);
}

static bool try_encode(png_structp png, png_infop info, const Content *content, uint8_t *row)
{
    if (setjmp(png_jmpbuf(png)))
        return false;
    encode(png, info, content, row);
    return true;
}

static bool write_content(SlOutput *output, const Content *content, GError **error)
{
    Stream stream = {.path = sl_output_path(output), .output = output};
    g_autofree uint8_t *row = g_try_malloc_n(content->shape.x, content->shape.c);
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, &stream, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    png_set_write_fn(png, &stream, write_bytes, flush_nothing);
    bool done = row && info && try_encode(png, info, content, row);
    png_destroy_write_struct(&png, &info);
    return done || fail_with(&stream, error);
}

bool sl_write_png(SlOutput *output, const uint32_t *pixels, int64_t width, int64_t height,
                  const char *embedded_text, GError **error)
{
    Content content = {
        .shape = {1, 1, 1, height, width}, .pixels = pixels, .embedded_text = embedded_text};
    if (!sl_shape_check(content.shape, sl_output_path(output), error))
        return false;
    content.shape.c = is_all_gray(pixels, width * height) ? 1 : 3;
    return write_content(output, &content, error);
}

static bool begin_values(SlSink *sink, GError **error)
{
    SlShape shape = sink->info.shape;
    sink->channels_last = true;
    return (sink->dtype == SL_DTYPE_UINT16 && shape.t * shape.z == 1 &&
            (shape.c == 1 || shape.c == 3)) ||
           sl_fail(error, SL_ERROR_USAGE,
                   _("%s: a PNG holds the values of one grey or colour slice, as uint16"),
                   sl_output_path(sink->output));
}

static bool write_values(SlSink *sink, G_GNUC_UNUSED int64_t index, const void *stored,
                         GError **error)
{
    Content content = {
        .shape = sink->info.shape, .values = stored, .embedded_text = sink->embedded_text};
    return write_content(sink->output, &content, error);
}

const SlSinkClass sl_png_sink = {.begin = begin_values, .write_slice = write_values};

const SlFormat sl_png_format = {.recognizes = is_png,
                                .open = open_png,
                                .read_embedded_text = read_embedded_text,
                                .is_self_contained = true};
