#include "core/io/formats/tiff/tiff-page.h"

#include "core/data/source.h"
#include "core/io/common/decode.h"

/* A tile may overhang its page, but no real one is both this large and larger than the page. */
#define LARGE_TILE_BYTES ((int64_t)1 << 28)

SlDtype sl_tiff_page_dtype(const SlTiffPage *page)
{
    int size = 1;
    while (8 * size < page->bits)
        size *= 2;
    switch (page->sample_format) {
    case SAMPLEFORMAT_UINT:
    case SAMPLEFORMAT_VOID:
        return sl_dtype_find(page->bits == 1 ? 'b' : 'u', size);
    case SAMPLEFORMAT_INT:
        return sl_dtype_find('i', size);
    case SAMPLEFORMAT_IEEEFP:
        return 8 * size == page->bits ? sl_dtype_find('f', size) : SL_DTYPE_AUTO;
    default:
        return SL_DTYPE_AUTO;
    }
}

bool sl_tiff_check_supported(const SlTiff *tiff, GError **error)
{
    const char *path = tiff->file->path;
    const SlTiffPage *page = &tiff->page;
    uint16_t compression = COMPRESSION_NONE;
    uint32_t depth = 1;
    TIFFGetField(tiff->tiff, TIFFTAG_COMPRESSION, &compression);
    TIFFGetField(tiff->tiff, TIFFTAG_IMAGEDEPTH, &depth);
    if (!TIFFIsCODECConfigured(compression))
        return sl_fail(error, SL_ERROR_DATA, _("%s: TIFF compression %d is not supported"), path,
                       compression);
    if (sl_tiff_has_stray_predictor(tiff))
        return sl_fail(error, SL_ERROR_DATA,
                       _("%s: TIFF compression %d takes no predictor, but one is named, so the "
                         "values are uncertain; save it without"),
                       path, compression);
    if (sl_tiff_page_dtype(page) == SL_DTYPE_AUTO || page->bits == 0)
        return sl_fail(error, SL_ERROR_DATA,
                       _("%s: TIFF samples of format %d and %d bits are not supported"), path,
                       page->sample_format, page->bits);
    bool is_known =
        page->photometric <= PHOTOMETRIC_SEPARATED || page->photometric == PHOTOMETRIC_CFA;
    if (page->photometric == PHOTOMETRIC_PALETTE)
        is_known =
            page->samples == 1 && page->bits <= 16 && page->sample_format == SAMPLEFORMAT_UINT;
    else if (page->photometric == PHOTOMETRIC_YCBCR)
        is_known = page->samples == 3 && page->bits == 8;
    if (!is_known)
        return sl_fail(error, SL_ERROR_DATA,
                       _("%s: TIFF colour model %d is not supported with %d samples of %d bits"),
                       path, page->photometric, page->samples, page->bits);
    return depth == 1 ||
           sl_fail(error, SL_ERROR_DATA, _("%s: TIFF pages with a depth are not supported"), path);
}

bool sl_tiff_is_plain(const SlTiff *tiff)
{
    return sl_tiff_short_tag(tiff, TIFFTAG_COMPRESSION) == COMPRESSION_NONE &&
           !TIFFIsTiled(tiff->tiff) &&
           sl_tiff_short_tag(tiff, TIFFTAG_FILLORDER) == FILLORDER_MSB2LSB &&
           tiff->page.photometric != PHOTOMETRIC_YCBCR;
}

/* How a page is cut into blocks: strips or tiles. */
typedef struct {
    SlTiff *tiff;
    SlTiffPage page;
    SlStorage storage;
    bool is_plain, is_tiled, stops_early;
    int64_t shift;
    int interleaved; /* samples of a pixel that lie together */
    int64_t width, height, row_bytes;
    uint8_t *bytes;
} Blocks;

/* Samples that do not fill a C type are packed from the high bit on, but for those of 24 bits,
 * which have a byte order. */
static void unpack(const Blocks *blocks, const uint8_t *row, int sample, int64_t count,
                   float *samples)
{
    int bits = blocks->page.bits;
    for (int64_t x = 0; x < count; x++) {
        int64_t first = (x * blocks->interleaved + sample) * bits;
        uint64_t value = 0;
        if (bits == 24)
            value = sl_decode_unsigned(row + first / 8, 3, blocks->storage.is_big_endian);
        else
            for (int64_t bit = first; bit < first + bits; bit++)
                value = value << 1 | (row[bit / 8] >> (7 - bit % 8) & 1);
        bool is_negative = blocks->page.sample_format == SAMPLEFORMAT_INT && value >> (bits - 1);
        double number = is_negative ? -(double)((UINT64_C(1) << bits) - value) : (double)value;
        samples[x] = blocks->storage.gives_residuals ? sl_residual(number) : (float)number;
    }
}

static void decode_row(const Blocks *blocks, const uint8_t *row, int sample, int64_t count,
                       float *samples)
{
    size_t size = sl_dtype_size(blocks->storage.dtype);
    if (blocks->page.bits == 8 * size)
        sl_decode(blocks->storage, row + sample * size, blocks->interleaved, count, samples);
    else
        unpack(blocks, row, sample, count, samples);
}

/* libtiff would take the file's header for the samples of an uncompressed block at offset 0. */
static bool check_written(const SlTiff *tiff, uint32_t index, GError **error)
{
    return TIFFGetStrileOffset(tiff->tiff, index) != 0 ||
           sl_fail(error, SL_ERROR_DATA, _("%s: strip or tile %u was never written"),
                   tiff->file->path, index);
}

/* Loads some rows of a block, counted from its top. Returns the first of them. */
static const uint8_t *load_block(const Blocks *blocks, uint32_t index, SlSpan rows, GError **error)
{
    SlTiff *tiff = blocks->tiff;
    if (!check_written(tiff, index, error))
        return NULL;
    if (blocks->is_plain) {
        uint64_t offset = TIFFGetStrileOffset(tiff->tiff, index);
        if (offset > (uint64_t)tiff->file->size) {
            sl_fail_truncated(tiff->file->path, error);
            return NULL;
        }
        int64_t start = (int64_t)offset + blocks->shift + rows.start * blocks->row_bytes;
        return sl_file_read(tiff->file, start, blocks->bytes, rows.count * blocks->row_bytes, error)
                   ? blocks->bytes
                   : NULL;
    }
    /* A strip is decoded only as far as it is needed, where its codec can stop there. */
    int64_t size = (blocks->stops_early ? sl_span_end(rows) : blocks->height) * blocks->row_bytes;
    tmsize_t got = blocks->is_tiled ? TIFFReadEncodedTile(tiff->tiff, index, blocks->bytes, size)
                                    : TIFFReadEncodedStrip(tiff->tiff, index, blocks->bytes, size);
    if (got < sl_span_end(rows) * blocks->row_bytes || tiff->complaint) {
        sl_tiff_fail(tiff, error);
        return NULL;
    }
    return blocks->bytes + rows.start * blocks->row_bytes;
}

/* Reads one layer: every sample if they are interleaved, else just one. */
static bool read_layer(const Blocks *blocks, uint16_t layer, SlSpan rows, float *samples,
                       GError **error)
{
    TIFF *handle = blocks->tiff->tiff;
    int64_t width = blocks->page.width;
    for (int64_t top = rows.start; top < sl_span_end(rows);) {
        SlSpan part = {top % blocks->height, 0};
        part.count = MIN(blocks->height - part.start, sl_span_end(rows) - top);
        for (int64_t left = 0; left < width; left += blocks->width) {
            uint32_t index = blocks->is_tiled ? TIFFComputeTile(handle, left, top, 0, layer)
                                              : TIFFComputeStrip(handle, top, layer);
            const uint8_t *bytes = load_block(blocks, index, part, error);
            if (!bytes)
                return false;
            for (int sample = 0; sample < blocks->interleaved; sample++)
                for (int64_t y = 0; y < part.count; y++)
                    decode_row(blocks, bytes + y * blocks->row_bytes, sample,
                               MIN(blocks->width, width - left),
                               samples + (sample * rows.count + top - rows.start + y) * width +
                                   left);
        }
        top += part.count;
    }
    return true;
}

/* For subsampled YCbCr, which only libtiff's picture interface converts. */
static bool read_converted(SlTiff *tiff, SlTiffPage page, SlSpan rows, float *samples,
                           GError **error)
{
    TIFF *handle = tiff->tiff;
    uint32_t blocks = TIFFIsTiled(handle) ? TIFFNumberOfTiles(handle) : TIFFNumberOfStrips(handle);
    for (uint32_t index = 0; index < blocks; index++)
        if (!check_written(tiff, index, error))
            return false;
    g_autofree uint32_t *pixels = sl_try_allocate((int64_t)page.width * page.height,
                                                  sizeof(uint32_t), tiff->file->path, error);
    if (!pixels)
        return false;
    if (!TIFFReadRGBAImageOriented(handle, page.width, page.height, pixels,
                                   sl_tiff_short_tag(tiff, TIFFTAG_ORIENTATION), 1))
        return sl_tiff_fail(tiff, error);
    int64_t count = rows.count * page.width;
    const uint8_t *first = (const uint8_t *)(pixels + rows.start * page.width);
    for (int c = 0; c < page.samples; c++)
        sl_decode((SlStorage){SL_DTYPE_UINT8, false, false}, first + c, 4, count,
                  samples + c * count);
    return true;
}

static bool measure_blocks(Blocks *blocks, GError **error)
{
    TIFF *handle = blocks->tiff->tiff;
    uint32_t width = blocks->page.width;
    uint32_t height = 0;
    if (blocks->is_tiled) {
        TIFFGetField(handle, TIFFTAG_TILEWIDTH, &width);
        TIFFGetField(handle, TIFFTAG_TILELENGTH, &height);
    } else {
        TIFFGetFieldDefaulted(handle, TIFFTAG_ROWSPERSTRIP, &height);
        height = MIN(height, blocks->page.height);
    }
    blocks->width = width;
    blocks->height = height;
    blocks->row_bytes = (blocks->width * blocks->interleaved * blocks->page.bits + 7) / 8;
    bool overhangs =
        (uint64_t)width * height > 2 * (uint64_t)blocks->page.width * blocks->page.height;
    if (width == 0 || height == 0 || (overhangs && blocks->row_bytes > LARGE_TILE_BYTES / height))
        return sl_fail(error, SL_ERROR_DATA, _("%s: strips or tiles of %u x %u cannot be read"),
                       blocks->tiff->file->path, height, width);
    return true;
}

bool sl_tiff_read_rows(SlTiff *tiff, SlSpan rows, int64_t shift, bool gives_residuals,
                       float *samples, GError **error)
{
    g_clear_pointer(&tiff->complaint, g_free);
    tiff->ran_past_end = false;
    SlTiffPage page = tiff->page;
    bool is_interleaved = sl_tiff_short_tag(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_CONTIG;
    uint16_t compression = sl_tiff_short_tag(tiff, TIFFTAG_COMPRESSION);
    if (page.photometric == PHOTOMETRIC_YCBCR) {
        if (compression != COMPRESSION_JPEG || !is_interleaved)
            return read_converted(tiff, page, rows, samples, error);
        TIFFSetField(tiff->tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    }

    bool is_plain = sl_tiff_is_plain(tiff);
    Blocks blocks = {.tiff = tiff,
                     .page = page,
                     .storage = {sl_tiff_page_dtype(&page), is_plain && TIFFIsBigEndian(tiff->tiff),
                                 gives_residuals},
                     .is_plain = is_plain,
                     .is_tiled = TIFFIsTiled(tiff->tiff),
                     .stops_early =
                         compression == COMPRESSION_LZW || compression == COMPRESSION_PACKBITS,
                     .shift = shift,
                     .interleaved = is_interleaved ? page.samples : 1};
    if (!measure_blocks(&blocks, error))
        return false;
    g_autofree uint8_t *bytes =
        sl_try_allocate(is_plain ? MIN(blocks.height, rows.count) : blocks.height, blocks.row_bytes,
                        tiff->file->path, error);
    blocks.bytes = bytes;
    for (int layer = 0; layer < page.samples; layer += blocks.interleaved)
        if (!bytes ||
            !read_layer(&blocks, layer, rows, samples + layer * rows.count * page.width, error))
            return false;
    return true;
}
