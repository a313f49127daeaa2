/* Diffraction frames in imgCIF/CBF, through CBFlib. */
#include "core/io/common/cursor.h"
#include "core/io/common/decoded-image.h"
#include "core/io/common/format.h"
#include "core/io/common/pattern.h"
#include "core/io/decoder/decoder.h"

#include <string.h>

#define NAME "CBF"
#define SIGNATURE "###CBF"
#define NUMBER "([-+.\\deE]+)"
#define KEV_ANGSTROMS 12.3984198 /* h c */

/* From the lines that Dectris's detectors write, as "# Wavelength 1.542 A". 0 if it is absent. */
static double find_number(const char *pattern, const char *header)
{
    g_autofree char *text = sl_match_group(pattern, header);
    return text ? sl_length_or_unknown(g_ascii_strtod(text, NULL)) : 0;
}

static void calibrate(SlImageInfo *info, const char *header, double pitch_x, double pitch_y)
{
    if (!(pitch_x > 0 && pitch_y > 0)) {
        pitch_x = find_number("Pixel_size[ :=]+" NUMBER " *m\\b", header);
        pitch_y = find_number("Pixel_size[ :=]+\\S+ *m +x +" NUMBER " *m\\b", header);
    }
    double metre = sl_unit_micrometres("m");
    SlPixelSize size = {sl_length_micrometres(pitch_x, metre),
                        sl_length_micrometres(pitch_y, metre), 0};
    if (size.x > 0 && size.y > 0)
        info->pixel_size = size;
    info->distance_mm =
        sl_length_micrometres(find_number("Detector_distance[ :=]+" NUMBER " *m\\b", header), 1e3);
    double wavelength = find_number("Wavelength[ :=]+" NUMBER " *A\\b", header);
    info->energy_kev = wavelength > 0 ? sl_length_or_unknown(KEV_ANGSTROMS / wavelength) : 0;
}

static SlSource *open_cbf(const SlFile *file, G_GNUC_UNUSED const SlOpenOptions *options,
                          GError **error)
{
    g_auto(SlDecoded) decoded = {0};
    if (!sl_decoder_run(SL_DECODE_CBF, file, NULL, NAME, &decoded, error))
        return NULL;
    SlDecodedImage image = {.shape = {1, 1, 1, 1, 1}};
    int64_t arrays, depth, size;
    char kind;
    const char *header;
    double pitch_x, pitch_y, undefined;
    gboolean is_big_endian; /* which CBFlib reports, but does not follow */
    g_variant_get(decoded.values, "(xxxxyx^&aydddb)", &arrays, &depth, &image.shape.y,
                  &image.shape.x, &kind, &size, &header, &pitch_x, &pitch_y, &undefined,
                  &is_big_endian);
    image.storage.dtype = sl_dtype_find(kind, size);
    if (arrays > 1 || depth > 1 || is_big_endian) {
        sl_fail_variant(file->path, NAME,
                        is_big_endian ? "BIG_ENDIAN" : _("several frames or panels"), error);
        return NULL;
    }
    if (!sl_shape_check(image.shape, file->path, error))
        return NULL;
    if (image.storage.dtype == SL_DTYPE_AUTO ||
        image.shape.y * image.shape.x * size != decoded.size) {
        sl_fail_invalid(file->path, NAME, "X-Binary-Number-of-Elements", error);
        return NULL;
    }
    image.pixels = g_steal_pointer(&decoded.bytes);
    SlSource *source = sl_decoded_image_to_source(&image, "cbf", file->path);
    /* Other files have negative values of their own. */
    if (undefined < 0 || sl_matches("(?i)pilatus|eiger|dectris", header))
        source->gaps = SL_GAPS_FLAGGED;
    calibrate(&source->info, header, pitch_x, pitch_y);
    return source;
}

static bool is_cbf(const SlFile *file)
{
    char start[sizeof SIGNATURE] = "";
    return sl_file_read(file, 0, start, strlen(SIGNATURE), NULL) &&
           g_ascii_strcasecmp(start, SIGNATURE) == 0;
}

const SlFormat sl_cbf_format = {
    .name = NAME,
    .extensions = "cbf",
    .mime_type = SL_OWN_MIME "cbf",
    .reads =
        "one frame in any compression of CBFlib. The gaps and faulty pixels of Pilatus and Eiger "
        "detectors are NaN",
    .calibration = "`Pixel_size` or `array_element_size`",
    .recognizes = is_cbf,
    .open = open_cbf,
    .is_self_contained = true,
};
