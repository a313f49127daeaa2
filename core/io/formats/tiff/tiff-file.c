#include "core/io/formats/tiff/tiff-file.h"

#include "core/io/common/decode.h"

#include <string.h>

#define MAX_ALLOCATION ((tmsize_t)1 << 33)
#define MAX_MIXED_SERIES 64 /* whose pages may alternate */

G_GNUC_PRINTF(4, 0)
static int on_error(G_GNUC_UNUSED TIFF *handle, void *data, G_GNUC_UNUSED const char *module,
                    const char *format, va_list arguments)
{
    SlTiff *tiff = data;
    if (!tiff->complaint)
        tiff->complaint = g_strdelimit(g_strdup_vprintf(format, arguments), "\n", ' ');
    return 1;
}

/* The codecs of JPEG and fax only warn of lost data. Other warnings are about tags. */
G_GNUC_PRINTF(4, 0)
static int on_warning(TIFF *handle, void *data, const char *module, const char *format,
                      va_list arguments)
{
    if (module && (g_str_equal(module, "JPEGLib") || g_str_has_prefix(module, "Fax")))
        on_error(handle, data, module, format, arguments);
    return 1;
}

bool sl_tiff_fail(SlTiff *tiff, GError **error)
{
    g_autofree char *complaint = g_steal_pointer(&tiff->complaint);
    if (tiff->ran_past_end)
        return sl_fail_truncated(tiff->file->path, error);
    return sl_fail(error, SL_ERROR_DATA, _("%s: invalid or truncated TIFF: %s"), tiff->file->path,
                   complaint ? complaint : _("its data cannot be read"));
}

/* libtiff drops a tag or the rest of the pages when the file ends early, so we watch for that. */
static tmsize_t read_bytes(thandle_t data, void *bytes, tmsize_t size)
{
    SlTiff *tiff = data;
    int64_t offset = (int64_t)MIN(tiff->position, (uint64_t)tiff->file->size);
    int64_t available = MIN(size, tiff->file->size - offset);
    tiff->ran_past_end |= available < size;
    tiff->position += available;
    return sl_file_read(tiff->file, offset, bytes, available, NULL) ? available : -1;
}

static tmsize_t write_nothing(G_GNUC_UNUSED thandle_t data, G_GNUC_UNUSED void *bytes,
                              G_GNUC_UNUSED tmsize_t size)
{
    return -1;
}

static toff_t file_size(thandle_t data)
{
    return ((const SlTiff *)data)->file->size;
}

static toff_t seek(thandle_t data, toff_t offset, int whence)
{
    SlTiff *tiff = data;
    if (whence != SEEK_SET)
        offset += whence == SEEK_END ? file_size(data) : tiff->position;
    return tiff->position = offset;
}

static int close_nothing(G_GNUC_UNUSED thandle_t data)
{
    return 0;
}

uint16_t sl_tiff_short_tag(const SlTiff *tiff, uint32_t tag)
{
    uint16_t value = 0;
    TIFFGetFieldDefaulted(tiff->tiff, tag, &value);
    return value;
}

const uint32_t *sl_tiff_private_numbers(const SlTiff *tiff, uint32_t tag, uint32_t *count)
{
    const TIFFField *field = TIFFFindField(tiff->tiff, tag, TIFF_ANY);
    const uint32_t *stored = NULL;
    return field && TIFFFieldIsAnonymous(field) && TIFFFieldDataType(field) == TIFF_LONG &&
                   TIFFGetField(tiff->tiff, tag, count, &stored)
               ? stored
               : NULL;
}

char *sl_tiff_private_tag(const SlTiff *tiff, uint32_t tag, uint32_t *size)
{
    const TIFFField *field = TIFFFindField(tiff->tiff, tag, TIFF_ANY);
    const char *stored = NULL;
    if (!field || !TIFFFieldIsAnonymous(field) || TIFFDataWidth(TIFFFieldDataType(field)) != 1 ||
        !TIFFGetField(tiff->tiff, tag, size, &stored) || !stored)
        return NULL;
    char *copy = g_try_malloc0((size_t)*size + 1);
    return copy ? memcpy(copy, stored, *size) : NULL;
}

double sl_tiff_private_double(const SlTiff *tiff, uint32_t tag)
{
    const TIFFField *field = TIFFFindField(tiff->tiff, tag, TIFF_ANY);
    const double *stored = NULL;
    uint32_t count = 0;
    return field && TIFFFieldIsAnonymous(field) && TIFFFieldDataType(field) == TIFF_DOUBLE &&
                   TIFFGetField(tiff->tiff, tag, &count, &stored) && count == 1 && stored
               ? *stored
               : 0;
}

const char *sl_tiff_text_tag(const SlTiff *tiff, uint32_t tag)
{
    const char *text = NULL;
    TIFFGetField(tiff->tiff, tag, &text);
    return text ? text : "";
}

/* An entry has a tag and a type of 2 bytes each, and a count and a value of one word each. */
SlTiffEntry sl_tiff_find_entry(const SlTiff *tiff, uint32_t tag)
{
    bool is_big_endian = TIFFIsBigEndian(tiff->tiff);
    int word = TIFFIsBigTIFF(tiff->tiff) ? 8 : 4, count_size = word == 8 ? 8 : 2;
    int64_t offset = (int64_t)TIFFCurrentDirOffset(tiff->tiff);
    uint8_t bytes[20];
    SlTiffEntry entry = {0};
    if (!sl_file_read(tiff->file, offset, bytes, count_size, NULL))
        return entry;
    uint32_t entries =
        sl_decode_unsigned(bytes + (is_big_endian ? count_size - 2 : 0), 2, is_big_endian);
    for (offset += count_size; entries > 0; entries--, offset += 4 + 2 * word)
        if (sl_file_read(tiff->file, offset, bytes, 4 + 2 * word, NULL) &&
            sl_decode_unsigned(bytes, 2, is_big_endian) == tag) {
            entry.type = sl_decode_unsigned(bytes + 2, 2, is_big_endian);
            entry.count = sl_decode_unsigned(bytes + (is_big_endian ? word : 4), 4, is_big_endian);
            memcpy(entry.value, bytes + 4 + word, word);
            break;
        }
    return entry;
}

bool sl_tiff_has_stray_predictor(const SlTiff *tiff)
{
    uint16_t compression = sl_tiff_short_tag(tiff, TIFFTAG_COMPRESSION);
    if (compression != COMPRESSION_PACKBITS && compression != COMPRESSION_LERC)
        return false;
    SlTiffEntry entry = sl_tiff_find_entry(tiff, TIFFTAG_PREDICTOR);
    return sl_decode_unsigned(entry.value, 2, TIFFIsBigEndian(tiff->tiff)) > PREDICTOR_NONE;
}

static SlTiffPage current_page(const SlTiff *tiff)
{
    SlTiffPage page = {.samples = sl_tiff_short_tag(tiff, TIFFTAG_SAMPLESPERPIXEL),
                       .bits = sl_tiff_short_tag(tiff, TIFFTAG_BITSPERSAMPLE),
                       .sample_format = sl_tiff_short_tag(tiff, TIFFTAG_SAMPLEFORMAT),
                       .photometric = PHOTOMETRIC_MINISBLACK};
    TIFFGetField(tiff->tiff, TIFFTAG_IMAGEWIDTH, &page.width);
    TIFFGetField(tiff->tiff, TIFFTAG_IMAGELENGTH, &page.height);
    TIFFGetField(tiff->tiff, TIFFTAG_PHOTOMETRIC, &page.photometric);
    return page;
}

static bool is_like_first_page(const SlTiff *tiff)
{
    SlTiffPage page = current_page(tiff);
    return memcmp(&page, &tiff->page, sizeof page) == 0;
}

bool sl_tiff_go_to(SlTiff *tiff, int64_t directory, GError **error)
{
    if (directory >= tiff->directories->len)
        return sl_fail(error, SL_ERROR_DATA, _("%s: page %lld is missing"), tiff->file->path,
                       (long long)directory + 1);
    uint64_t offset = g_array_index(tiff->directories, uint64_t, directory);
    if (TIFFCurrentDirOffset(tiff->tiff) != offset && !TIFFSetSubDirectory(tiff->tiff, offset))
        return sl_tiff_fail(tiff, error);
    return is_like_first_page(tiff) ||
           sl_fail(error, SL_ERROR_DATA, _("%s: page %lld differs in size or type from the first"),
                   tiff->file->path, (long long)directory + 1);
}

static bool is_thumbnail(TIFF *handle)
{
    uint32_t type = 0;
    TIFFGetField(handle, TIFFTAG_SUBFILETYPE, &type);
    return type & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK);
}

static void clear_series(void *series)
{
    g_array_unref(((SlTiffSeries *)series)->pages);
}

/* tifffile starts each array that it writes with a note of its shape. */
static void add_to_series(SlTiff *tiff, int64_t directory)
{
    SlTiffSeries own = {current_page(tiff), NULL};
    bool starts = g_str_has_prefix(sl_tiff_text_tag(tiff, TIFFTAG_IMAGEDESCRIPTION), "{\"shape\"");
    for (guint back = 1; !starts && !own.pages && back <= MIN(tiff->series->len, MAX_MIXED_SERIES);
         back++) {
        const SlTiffSeries *series =
            &g_array_index(tiff->series, SlTiffSeries, tiff->series->len - back);
        if (memcmp(&series->page, &own.page, sizeof own.page) == 0)
            own.pages = series->pages;
    }
    if (!own.pages) {
        own.pages = g_array_new(FALSE, FALSE, sizeof directory);
        g_array_append_val(tiff->series, own);
    }
    g_array_append_val(own.pages, directory);
}

static bool list_pages(SlTiff *tiff, GError **error)
{
    bool has_full_page = false;
    for (int64_t directory = 0;; directory++) {
        uint64_t offset = TIFFCurrentDirOffset(tiff->tiff);
        g_array_append_val(tiff->directories, offset);
        bool is_full = !is_thumbnail(tiff->tiff);
        if (directory == 0 || (is_full && !has_full_page)) {
            g_array_set_size(tiff->pages, 0);
            tiff->page = current_page(tiff);
            has_full_page = is_full;
        }
        if (is_full == has_full_page && is_like_first_page(tiff))
            g_array_append_val(tiff->pages, directory);
        if (is_full)
            add_to_series(tiff, directory);
        if (TIFFLastDirectory(tiff->tiff))
            return !tiff->ran_past_end || sl_tiff_fail(tiff, error);
        g_clear_pointer(&tiff->complaint, g_free);
        if (!TIFFReadDirectory(tiff->tiff))
            return sl_tiff_fail(tiff, error);
    }
}

/* Finds a cut at the end of the data now, not when that slice is reached. */
static bool check_last_block(SlTiff *tiff, GError **error)
{
    if (!sl_tiff_go_to(tiff, g_array_index(tiff->pages, int64_t, tiff->pages->len - 1), error))
        return false;
    TIFF *handle = tiff->tiff;
    uint32_t last =
        (TIFFIsTiled(handle) ? TIFFNumberOfTiles(handle) : TIFFNumberOfStrips(handle)) - 1;
    int has_no_offset = 0, has_no_size = 0;
    uint64_t end = TIFFGetStrileOffsetWithErr(handle, last, &has_no_offset) +
                   TIFFGetStrileByteCountWithErr(handle, last, &has_no_size);
    if (has_no_offset || has_no_size)
        return sl_tiff_fail(tiff, error);
    return end <= (uint64_t)tiff->file->size || sl_fail_truncated(tiff->file->path, error);
}

static bool start_reading(SlTiff *tiff, GError **error)
{
    return sl_shape_check((SlShape){1, 1, tiff->page.samples, tiff->page.height, tiff->page.width},
                          tiff->file->path, error) &&
           check_last_block(tiff, error) &&
           sl_tiff_go_to(tiff, g_array_index(tiff->pages, int64_t, 0), error);
}

bool sl_tiff_choose_pages(SlTiff *tiff, const int64_t *directories, guint count, GError **error)
{
    GArray *pages =
        g_array_append_vals(g_array_new(FALSE, FALSE, sizeof *directories), directories, count);
    uint64_t offset = g_array_index(tiff->directories, uint64_t, *directories);
    g_array_unref(tiff->pages);
    tiff->pages = pages;
    if (!TIFFSetSubDirectory(tiff->tiff, offset))
        return sl_tiff_fail(tiff, error);
    tiff->page = current_page(tiff);
    return start_reading(tiff, error);
}

SlTiff *sl_tiff_open(const SlFile *file, GError **error)
{
    g_autoptr(SlTiff) tiff = g_new0(SlTiff, 1);
    tiff->file = sl_file_ref(file);
    tiff->directories = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    tiff->pages = g_array_new(FALSE, FALSE, sizeof(int64_t));
    tiff->series = g_array_new(FALSE, FALSE, sizeof(SlTiffSeries));
    g_array_set_clear_func(tiff->series, clear_series);
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, tiff);
    TIFFOpenOptionsSetWarningHandlerExtR(options, on_warning, tiff);
    TIFFOpenOptionsSetMaxSingleMemAlloc(options, MAX_ALLOCATION);
    /* m: no memory map, which a shrinking file turns into a crash. c: strips as they are stored.
     * O: their offsets on demand. */
    tiff->tiff = TIFFClientOpenExt("TIFF", "rmcO", tiff, read_bytes, write_nothing, seek,
                                   close_nothing, file_size, NULL, NULL, options);
    TIFFOpenOptionsFree(options);
    if (!tiff->tiff) {
        sl_tiff_fail(tiff, error);
        return NULL;
    }
    return list_pages(tiff, error) && start_reading(tiff, error) ? g_steal_pointer(&tiff) : NULL;
}

void sl_tiff_close(SlTiff *tiff)
{
    if (!tiff)
        return;
    if (tiff->tiff)
        TIFFClose(tiff->tiff);
    sl_file_unref(tiff->file);
    g_array_unref(tiff->directories);
    g_array_unref(tiff->pages);
    g_array_unref(tiff->series);
    g_free(tiff->complaint);
    g_free(tiff);
}
