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

/* The gaps between a detector's modules run across it. */
static bool has_gap_row(const float *samples, SlShape shape)
{
    for (int64_t y = 0; y < shape.y; y++) {
        int64_t x = 0;
        while (x < shape.x && samples[y * shape.x + x] == -1)
            x++;
        if (x == shape.x && shape.x > 1)
            return true;
    }
    return false;
}

/* A counting detector writes -1 in its gaps and -2 for faulty pixels, or without a sign, the type's
 * maximum. Other files have negative values of their own. */
static void mark_invalid(float *samples, SlShape shape, SlDtype dtype, const char *header,
                         double undefined)
{
    char kind = sl_dtype_kind(dtype);
    bool is_counting = kind != 'f' && (sl_matches("(?i)pilatus|eiger|dectris", header) ||
                                       has_gap_row(samples, shape));
    float top = kind == 'u' ? (float)(ldexp(1, 8 * (int)sl_dtype_size(dtype)) - 1) : INFINITY;
    for (int64_t i = 0; i < shape.y * shape.x; i++)
        if ((is_counting && (samples[i] < 0 || samples[i] == top)) ||
            (undefined != 0 && samples[i] == undefined))
            samples[i] = NAN;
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
    SlDecodedImage image = {.shape = {1, 1, 1, 1, 1}, .storage.dtype = SL_DTYPE_FLOAT32};
    int64_t arrays, depth, size;
    char kind;
    const char *header;
    double pitch_x, pitch_y, undefined;
    g_variant_get(decoded.values, "(xxxxyx^&ayddd)", &arrays, &depth, &image.shape.y,
                  &image.shape.x, &kind, &size, &header, &pitch_x, &pitch_y, &undefined);
    SlDtype dtype = sl_dtype_find(kind, size);
    if (arrays > 1 || depth > 1) {
        sl_fail_variant(file->path, NAME, _("several frames or panels"), error);
        return NULL;
    }
    if (!sl_shape_check(image.shape, file->path, error))
        return NULL;
    int64_t count = image.shape.y * image.shape.x;
    if (dtype == SL_DTYPE_AUTO || count * size != decoded.size) {
        sl_fail_invalid(file->path, NAME, "X-Binary-Number-of-Elements", error);
        return NULL;
    }
    if (!sl_decoded_image_allocate(&image, file->path, error))
        return NULL;
    sl_decode((SlStorage){.dtype = dtype}, decoded.bytes, 1, count, (float *)image.pixels);
    mark_invalid((float *)image.pixels, image.shape, dtype, header, undefined);
    SlSource *source = sl_decoded_image_to_source(&image, "cbf", file->path);
    source->dtype = dtype;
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
