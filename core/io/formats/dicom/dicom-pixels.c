/* How a DICOM file stores its samples (PS3.5, 8.1) and its colours (PS3.3, C.7.6.3). */
#include "core/io/formats/dicom/dicom-pixels.h"

#include <math.h>

static const struct {
    const char *name;
    int samples;
} models[] = {
    [SL_DICOM_GRAY] = {"", 1},
    [SL_DICOM_RGB] = {"RGB", 3},
    [SL_DICOM_PALETTE] = {"PALETTE COLOR", 1},
    [SL_DICOM_YBR] = {"YBR_FULL", 3},
    [SL_DICOM_YBR_422] = {"YBR_FULL_422", 3},
};

static bool is_ybr(SlDicomModel model)
{
    return model == SL_DICOM_YBR || model == SL_DICOM_YBR_422;
}

static bool find_model(SlDicomPixels *self, GError **error)
{
    const SlDicomHeader *header = self->header;
    const char *name =
        g_str_has_prefix(header->photometric, "MONOCHROME") ? "" : header->photometric;
    if (sl_dicom_is_compressed(header) && g_str_has_prefix(name, "YBR"))
        name = "RGB"; /* each frame is converted as its codec leaves it */
    for (self->model = 0; self->model < G_N_ELEMENTS(models); self->model++)
        if (g_str_equal(name, models[self->model].name) &&
            header->samples == models[self->model].samples)
            return true;
    return sl_fail(error, SL_ERROR_DATA,
                   _("%s: DICOM colour model %s with %d samples is not supported"),
                   self->file->path, header->photometric, header->samples);
}

static bool check_bits(const SlDicomPixels *self, GError **error)
{
    const SlDicomHeader *header = self->header;
    int bits = header->bits_allocated;
    if (header->has_reals && self->model == SL_DICOM_GRAY && (bits == 32 || bits == 64))
        return true;
    bool is_known = bits == 8 || (bits == 16 && !is_ybr(self->model)) ||
                    (bits == 32 && self->model <= SL_DICOM_RGB) ||
                    (bits == 1 && self->model == SL_DICOM_GRAY && !header->is_signed &&
                     !sl_dicom_is_compressed(header));
    return (is_known && !header->has_reals && header->high_bit < bits &&
            header->bits_stored <= header->high_bit + 1) ||
           sl_fail(error, SL_ERROR_DATA, _("%s: DICOM samples of %d bits in %d are not supported"),
                   self->file->path, header->bits_stored, bits);
}

/* A big-endian file may hold its bytes as words, which swaps each pair. */
static bool has_swapped_bytes(const SlDicomHeader *header)
{
    return header->is_big_endian && header->has_words && header->bits_allocated <= 8;
}

static int64_t frame_samples(const SlDicomPixels *self)
{
    const SlDicomHeader *header = self->header;
    return (int64_t)header->rows * header->columns *
           (self->model == SL_DICOM_YBR_422 ? 2 : header->samples);
}

/* Entries of 8 bits come one or two to a word. */
static bool load_palette(SlDicomPixels *self, GError **error)
{
    const SlDicomHeader *header = self->header;
    const SlDicomPalette *palette = &header->palette;
    int64_t count = self->palette_length =
        palette->descriptor[0] ? palette->descriptor[0] : 1 << 16;
    self->palette = g_new(float, 3 * count);
    for (int c = 0; c < 3; c++) {
        gsize size = 0;
        const uint8_t *bytes =
            palette->tables[c] ? g_bytes_get_data(palette->tables[c], &size) : NULL;
        bool is_wide = (int64_t)size == 2 * count;
        if (!bytes ||
            (!is_wide && (palette->descriptor[2] != 8 || (int64_t)size != count + count % 2)))
            return sl_fail(error, SL_ERROR_DATA,
                           _("%s: the DICOM palette is missing, segmented or invalid"),
                           self->file->path);
        sl_decode((SlStorage){.dtype = is_wide ? SL_DTYPE_UINT16 : SL_DTYPE_UINT8}, bytes, 1, count,
                  self->palette + c * count);
    }
    self->shape.c = 3;
    self->dtype = palette->descriptor[2] == 8 ? SL_DTYPE_UINT8 : SL_DTYPE_UINT16;
    return true;
}

bool sl_dicom_pixels_init(SlDicomPixels *self, const SlDicomHeader *header, GError **error)
{
    const SlFile *file = header->pixel_file;
    *self = (SlDicomPixels){.file = file, .header = header};
    if (!sl_dicom_check_syntax(header, error))
        return false;
    if (header->pixels.count == 0)
        return sl_fail(error, SL_ERROR_DATA, _("%s: the DICOM file has no image, or is truncated"),
                       file->path);
    if (!find_model(self, error) || !check_bits(self, error))
        return false;
    int64_t frames = (int64_t)CLAMP(header->frame_count, 1, UINT32_MAX);
    self->shape = (SlShape){1, frames, header->samples, header->rows, header->columns};
    if (!sl_shape_check(self->shape, file->path, error))
        return false;
    if (self->model == SL_DICOM_YBR_422 && header->columns % 2 != 0)
        return sl_fail(error, SL_ERROR_DATA, _("%s: DICOM colour model %s needs an even width"),
                       file->path, header->photometric);
    self->dtype = sl_dicom_dtype(header);
    self->layout = (SlRawLayout){header->pixels.start,
                                 {self->dtype, header->is_big_endian, false},
                                 sl_axes_of_shape(self->shape, !header->is_planar)};
    int64_t size = (frames * frame_samples(self) * header->bits_allocated + 7) / 8;
    size += has_swapped_bytes(header) ? size % 2 : 0;
    if (sl_dicom_is_compressed(header)) {
        if (!sl_dicom_fragments_find(&self->fragments, header, frames, error))
            return false;
    } else if (size > MIN(header->pixels.count, file->size - header->pixels.start)) {
        return sl_fail_truncated(file->path, error);
    }
    return self->model != SL_DICOM_PALETTE || load_palette(self, error);
}

void sl_dicom_pixels_clear(SlDicomPixels *self)
{
    g_clear_pointer(&self->palette, g_free);
    sl_dicom_fragments_clear(&self->fragments);
}

/* Within its frame. In 4:2:2, two pixels are stored as Y, Y, Cb, Cr. */
static int64_t sample_index(const SlDicomPixels *self, int64_t pixel, int c)
{
    const SlDicomHeader *header = self->header;
    if (self->model == SL_DICOM_YBR_422)
        return pixel / 2 * 4 + (c == 0 ? pixel % 2 : c + 1);
    return header->is_planar ? c * self->shape.y * self->shape.x + pixel
                             : pixel * header->samples + c;
}

/* For samples of 8 bits or 1 that form no plain array. Bits go from the lowest, and run on from
 * frame to frame. */
static bool pick_samples(const SlDicomPixels *self, int64_t frame, SlSpan rows, float *samples,
                         GError **error)
{
    const SlDicomHeader *header = self->header;
    int bits = header->bits_allocated, swap = has_swapped_bytes(header);
    int64_t first = frame * frame_samples(self);
    int64_t start = (first * bits / 8) & ~(int64_t)swap;
    int64_t end = (((first + frame_samples(self)) * bits + 7) / 8 + swap) & ~(int64_t)swap;
    g_autofree uint8_t *bytes = sl_try_allocate(end - start, 1, self->file->path, error);
    if (!bytes || !sl_file_check_unchanged(self->file, error) ||
        !sl_file_read(self->file, header->pixels.start + start, bytes, end - start, error))
        return false;
    for (int c = 0; c < header->samples; c++)
        for (int64_t pixel = rows.start * header->columns;
             pixel < sl_span_end(rows) * header->columns; pixel++) {
            int64_t bit = (first + sample_index(self, pixel, c)) * bits;
            int value = bytes[(bit / 8 - start) ^ swap] >> bit % 8 & ((1 << bits) - 1);
            *samples++ = (float)(header->is_signed && value > INT8_MAX ? value - 256 : value);
        }
    return true;
}

/* The bits above those stored may hold anything, such as an overlay. */
static void keep_stored_bits(const SlDicomHeader *header, int64_t count, float *samples)
{
    int shift = header->high_bit + 1 - header->bits_stored;
    uint32_t range = 1U << header->bits_stored;
    for (int64_t i = 0; i < count; i++) {
        uint32_t bits = ((uint32_t)(int32_t)samples[i] >> shift) & (range - 1);
        bool is_negative = header->is_signed && bits >= range / 2;
        samples[i] = is_negative ? (float)bits - (float)range : (float)bits;
    }
}

/* A value outside the palette takes the nearest entry. */
static void look_up_colors(const SlDicomPixels *self, int64_t pixels, float *planes)
{
    const SlDicomHeader *header = self->header;
    int first =
        header->is_signed ? (int16_t)header->palette.descriptor[1] : header->palette.descriptor[1];
    for (int64_t i = 0; i < pixels; i++) {
        int64_t entry = CLAMP((int64_t)planes[i] - first, 0, self->palette_length - 1);
        for (int c = 0; c < 3; c++)
            planes[c * pixels + i] = self->palette[c * self->palette_length + entry];
    }
}

/* Full-range BT.601, as in JPEG. */
static void convert_ybr(int64_t pixels, float *planes)
{
    for (int64_t i = 0; i < pixels; i++) {
        double luma = planes[i], blue = planes[pixels + i] - 128.0,
               red = planes[2 * pixels + i] - 128.0;
        const double rgb[] = {luma + 1.402 * red, luma - 0.344136 * blue - 0.714136 * red,
                              luma + 1.772 * blue};
        for (int c = 0; c < 3; c++)
            planes[c * pixels + i] = (float)CLAMP(round(rgb[c]), 0, UINT8_MAX);
    }
}

static bool unpack_frame(const SlDicomPixels *self, int64_t frame, SlSpan rows, float *samples,
                         bool *has_chroma, GError **error)
{
    const SlDicomHeader *header = self->header;
    g_autofree uint8_t *bytes =
        sl_dicom_decompress(&self->fragments, header, frame, has_chroma, error);
    int64_t pixels = rows.count * header->columns, size = header->bits_allocated / 8;
    for (int c = 0; bytes && c < header->samples; c++)
        sl_decode(self->layout.storage,
                  bytes + (rows.start * header->columns * header->samples + c) * size,
                  header->samples, pixels, samples + c * pixels);
    return bytes != NULL;
}

bool sl_dicom_pixels_read(const SlDicomPixels *self, int64_t frame, SlSpan rows, float *samples,
                          GError **error)
{
    const SlDicomHeader *header = self->header;
    bool is_array =
        header->bits_allocated > 1 && !has_swapped_bytes(header) && self->model != SL_DICOM_YBR_422;
    bool has_chroma = is_ybr(self->model);
    if (sl_dicom_is_compressed(header)
            ? !unpack_frame(self, frame, rows, samples, &has_chroma, error)
        : is_array ? !sl_raw_read_box(self->file, &self->layout, (SlBox){0, {frame, 1}, rows},
                                      samples, error)
                   : !pick_samples(self, frame, rows, samples, error))
        return false;
    int64_t pixels = rows.count * header->columns;
    if (header->bits_stored < header->bits_allocated && header->bits_allocated <= 16)
        keep_stored_bits(header, pixels * header->samples, samples);
    if (self->model == SL_DICOM_PALETTE)
        look_up_colors(self, pixels, samples);
    else if (has_chroma && header->samples == 3)
        convert_ybr(pixels, samples);
    return true;
}
