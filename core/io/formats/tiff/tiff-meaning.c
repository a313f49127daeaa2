#include "core/io/formats/tiff/tiff-meaning.h"

#include "core/io/common/embedded-text.h"
#include "core/io/common/meaning.h"
#include "core/io/common/pattern.h"
#include "core/io/common/valid-region.h"
#include "core/io/formats/tiff/tiff-imagej.h"

/* tifffile calls any fourth sample alpha, also a stain, so only that of a plain picture is trusted.
 */
static SlAlpha find_alpha(const SlSource *source, const SlTiff *tiff,
                          const SlTiffDescription *description)
{
    uint16_t count = 0, *types = NULL;
    TIFFGetField(tiff->tiff, TIFFTAG_EXTRASAMPLES, &count, &types);
    if (count != 1 || source->info.shape.c != tiff->page.samples || tiff->page.samples < 2 ||
        (types[0] != EXTRASAMPLE_ASSOCALPHA && types[0] != EXTRASAMPLE_UNASSALPHA))
        return tiff->page.samples == 4 && source->info.shape.c == 4 ? source->alpha : SL_ALPHA_NONE;
    bool is_picture = source->dtype == SL_DTYPE_UINT8 && description->t == 0 &&
                      sl_tiff_short_tag(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_CONTIG;
    return is_picture || tiff->page.samples == 2 || types[0] == EXTRASAMPLE_ASSOCALPHA
               ? SL_ALPHA_STATED
               : SL_ALPHA_POSSIBLE;
}

static void name_channels(SlSource *source, const SlTiff *tiff,
                          const SlTiffDescription *description)
{
    const GArray *channels = description->channels;
    if (description->is_imagej && tiff->page.samples == 1)
        sl_imagej_read_channels(tiff, source);
    for (guint c = 0; channels && channels->len == source->info.shape.c && c < channels->len; c++)
        sl_source_set_channel(source, c, g_array_index(channels, SlChannel, c));
}

static bool read_stored(SlSource *source, const SlTiff *tiff, GError **error)
{
    g_autofree char *text = sl_tiff_private_tag(tiff, SL_MEANING_TIFF_TAG, &(uint32_t){0});
    if (!text || !g_str_has_prefix(text, SL_MEANING_START))
        return true;
    if (!sl_meaning_apply(source, text, error))
        return false;
    g_autofree char *digits =
        sl_match_group("(?m)^" SL_MEANING_TIFF_VALID_KEY "=(\\d{1,18})$", text);
    int64_t offset = digits ? g_ascii_strtoll(digits, NULL, 10) : 0;
    source->may_have_valid = digits && source->states_meaning;
    /* Programs that edit a tag in place add to the end of the file. */
    return !source->may_have_valid || !sl_file_has_valid_region(tiff->file, offset) ||
           sl_source_read_valid_region(source, tiff->file, offset, error);
}

static bool read_scanned(SlSource *mask, SlBox box, float *samples, G_GNUC_UNUSED GError **error)
{
    for (int64_t y = box.y.start; y < sl_span_end(box.y); y++)
        for (int64_t x = 0; x < mask->info.shape.x; x++)
            *samples++ = y < *(const int64_t *)mask->state;
    return true;
}

static void exclude_data_bar(SlSource *source, int64_t scanned_rows)
{
    static const SlSourceClass class = {"valid", read_scanned, g_free, NULL};
    SlShape shape = source->info.shape;
    if (source->valid || scanned_rows <= 0 || scanned_rows >= shape.y)
        return;
    source->valid =
        sl_source_new(&class, source->name, g_memdup2(&scanned_rows, sizeof scanned_rows));
    source->valid->info.shape = (SlShape){1, 1, 1, shape.y, shape.x};
    source->valid->dtype = SL_DTYPE_BOOL;
}

bool sl_tiff_read_meaning(SlSource *source, const SlTiff *tiff,
                          const SlTiffDescription *description, GError **error)
{
    source->alpha = find_alpha(source, tiff, description);
    name_channels(source, tiff, description);
    if (!read_stored(source, tiff, error))
        return false;
    exclude_data_bar(source, description->scanned_rows);
    return true;
}
