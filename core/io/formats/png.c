/* PNG, through libpng. Gamma and profiles say how to show the values, and are ignored. */
#include "core/data/number.h"
#include "core/io/common/decoded-image.h"
#include "core/io/common/embedded-text.h"
#include "core/io/common/format.h"
#include "core/io/common/sink.h"

#include <png.h>
#include <string.h>

#define MICROMETRES_PER_METRE 1e6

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

typedef struct {
    SlDecodedImage image; /* with a palette, its indices */
    png_color palette[PNG_MAX_PALETTE_LENGTH];
    uint8_t opacities[PNG_MAX_PALETTE_LENGTH];
    bool has_palette, has_transparent_color;
    float transparent[3]; /* the samples of that colour, without a palette */
    SlPixelSize pixel_size;
} Picture;

static void read_colors(png_structp png, png_infop info, Picture *picture)
{
    png_colorp palette = NULL;
    png_bytep opacities = NULL;
    png_color_16p color = NULL;
    int count = 0;
    picture->has_palette = png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE;
    if (picture->has_palette && png_get_PLTE(png, info, &palette, &count))
        memcpy(picture->palette, palette, (size_t)count * sizeof *palette);
    memset(picture->opacities, UINT8_MAX, sizeof picture->opacities);
    picture->has_transparent_color = png_get_tRNS(png, info, &opacities, &count, &color);
    if (!picture->has_transparent_color)
        return;
    if (picture->has_palette) {
        memcpy(picture->opacities, opacities, (size_t)count);
        return;
    }
    int depth = png_get_bit_depth(png, info);
    int spread = depth == 2 || depth == 4 ? UINT8_MAX / ((1 << depth) - 1) : 1;
    bool is_gray = png_get_color_type(png, info) == PNG_COLOR_TYPE_GRAY;
    picture->transparent[0] = (float)(is_gray ? color->gray * spread : color->red);
    picture->transparent[1] = color->green;
    picture->transparent[2] = color->blue;
}

/* sCAL is the scale of the subject. pHYs is more often a density for screens or print. */
static SlPixelSize read_pixel_size(png_structp png, png_infop info)
{
    char *width, *height;
    int unit;
    double metres[2] = {0};
    png_uint_32 across = 0, down = 0;
    if (png_get_sCAL_s(png, info, &unit, &width, &height) && unit == PNG_SCALE_METER) {
        metres[0] = g_ascii_strtod(width, NULL);
        metres[1] = g_ascii_strtod(height, NULL);
    } else if (png_get_pHYs(png, info, &across, &down, &unit) && unit == PNG_RESOLUTION_METER) {
        return sl_pixel_size_of_density(across, down);
    }
    SlPixelSize size = {sl_length_micrometres(metres[0], MICROMETRES_PER_METRE),
                        sl_length_micrometres(metres[1], MICROMETRES_PER_METRE), 0};
    return size.x > 0 && size.y > 0 ? size : (SlPixelSize){0};
}

static bool decode(png_structp png, png_infop info, Stream *stream, Picture *whole)
{
    SlDecodedImage *picture = &whole->image;
    png_set_read_fn(png, stream, read_bytes);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_read_info(png, info);
    picture->shape =
        (SlShape){1, 1, 1, png_get_image_height(png, info), png_get_image_width(png, info)};
    if (!sl_shape_check(picture->shape, stream->path, &stream->error))
        return false;

    read_colors(png, info, whole);
    whole->pixel_size = read_pixel_size(png, info);
    int depth = png_get_bit_depth(png, info);
    picture->storage = (SlStorage){depth == 16 ? SL_DTYPE_UINT16 : SL_DTYPE_UINT8, true, false};
    if (whole->has_palette) {
        png_set_packing(png);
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
    return true;
}

static bool try_decode(png_structp png, png_infop info, Stream *stream, Picture *picture)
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

static bool is_opaque_at(const Picture *picture, int64_t pixel)
{
    const SlDecodedImage *image = &picture->image;
    if (picture->has_palette)
        return picture->opacities[image->pixels[pixel]] > 0;
    float samples[3];
    size_t size = (size_t)image->shape.c * sl_dtype_size(image->storage.dtype);
    sl_decode(image->storage, image->pixels + pixel * size, 1, image->shape.c, samples);
    for (int c = 0; c < image->shape.c; c++)
        if (samples[c] != picture->transparent[c])
            return true;
    return false;
}

static SlSource *find_valid(const Picture *picture, const char *path, GError **error)
{
    SlDecodedImage mask = {.shape = picture->image.shape, .storage.dtype = SL_DTYPE_BOOL};
    mask.shape.c = 1;
    if (!sl_decoded_image_allocate(&mask, path, error))
        return NULL;
    for (int64_t i = 0; i < mask.shape.y * mask.shape.x; i++)
        mask.pixels[i] = is_opaque_at(picture, i);
    return sl_decoded_image_to_source(&mask, "png", path);
}

/* A palette of greys gives one channel, and no indices. */
static SlSource *apply_palette(Picture *picture, const char *path, GError **error)
{
    SlDecodedImage colors = {.shape = picture->image.shape, .storage = picture->image.storage};
    for (const png_color *color = picture->palette;
         color < picture->palette + PNG_MAX_PALETTE_LENGTH; color++)
        if (color->red != color->green || color->red != color->blue)
            colors.shape.c = 3;
    if (!sl_decoded_image_allocate(&colors, path, error))
        return NULL;
    for (int64_t i = 0; i < colors.shape.y * colors.shape.x; i++) {
        png_color color = picture->palette[picture->image.pixels[i]];
        const uint8_t samples[] = {color.red, color.green, color.blue};
        for (int c = 0; c < (colors.shape.c == 1 ? 1 : 3); c++)
            colors.pixels[i * colors.shape.c + c] = samples[c];
    }
    SlSource *source = sl_decoded_image_to_source(&colors, "png", path);
    if (source->info.is_color)
        source->indices = sl_decoded_image_to_source(&picture->image, "png", path);
    return source;
}

/* The indices get no valid region: in a mask, what is transparent is the background. */
static SlSource *make_source(Picture *picture, const char *path, GError **error)
{
    int64_t channels = picture->image.shape.c;
    bool has_alpha = channels % 2 == 0, has_valid = picture->has_transparent_color && !has_alpha;
    g_autoptr(SlSource) valid = has_valid ? find_valid(picture, path, error) : NULL;
    if (has_valid && !valid)
        return NULL;
    SlSource *source = picture->has_palette
                           ? apply_palette(picture, path, error)
                           : sl_decoded_image_to_source(&picture->image, "png", path);
    if (source && source->indices)
        source->indices->info.pixel_size = picture->pixel_size;
    if (source) {
        source->info.pixel_size = picture->pixel_size;
        source->valid = g_steal_pointer(&valid);
        source->alpha = has_alpha ? SL_ALPHA_STATED : SL_ALPHA_NONE;
    }
    return source;
}

static SlSource *open_png(const SlFile *file, G_GNUC_UNUSED const SlOpenOptions *options,
                          GError **error)
{
    Stream stream = {.path = file->path, .file = file};
    Picture picture = {0};
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &stream, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    bool done = info && try_decode(png, info, &stream, &picture);
    png_destroy_read_struct(&png, &info, NULL);
    SlSource *source = done ? make_source(&picture, file->path, error) : NULL;
    g_free(picture.image.pixels);
    if (!done)
        fail_with(&stream, error);
    return source;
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
    SlPixelSize pixel_size;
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

/* A figure gets no density, by which a document would shrink it to the size of the sample. */
static void put_pixel_size(png_structp png, png_infop info, const Content *content)
{
    double width = content->pixel_size.x / MICROMETRES_PER_METRE;
    double height = content->pixel_size.y / MICROMETRES_PER_METRE;
    if (!(width > 0 && height > 0))
        return;
    png_set_sCAL_s(png, info, PNG_SCALE_METER, sl_number_format_digits(width, 15).text,
                   sl_number_format_digits(height, 15).text);
    if (content->values && 1 / fmin(width, height) < PNG_UINT_31_MAX && fmax(width, height) < 1)
        png_set_pHYs(png, info, (png_uint_32)lround(1 / width), (png_uint_32)lround(1 / height),
                     PNG_RESOLUTION_METER);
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
    put_pixel_size(png, info, content);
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
                  SlPixelSize pixel_size, const char *embedded_text, GError **error)
{
    Content content = {.shape = {1, 1, 1, height, width},
                       .pixels = pixels,
                       .embedded_text = embedded_text,
                       .pixel_size = pixel_size};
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
    Content content = {.shape = sink->info.shape,
                       .values = stored,
                       .embedded_text = sink->embedded_text,
                       .pixel_size = sink->info.pixel_size};
    return write_content(sink->output, &content, error);
}

const SlSinkClass sl_png_sink = {.begin = begin_values, .write_slice = write_values};

const SlFormat sl_png_format = {
    .name = "PNG",
    .extensions = "png",
    .mime_type = "image/png",
    .reads = "every colour type and depth, with no gamma or profile applied; grey of 2 or 4 bits "
             "is spread over 0 to 255; of an animation, the first picture",
    .calibration = "`sCAL`; else `pHYs` above 2400 pixels an inch",
    .recognizes = is_png,
    .open = open_png,
    .read_embedded_text = read_embedded_text,
    .is_self_contained = true,
    .written_as = "png",
    .sink = &sl_png_sink,
};
