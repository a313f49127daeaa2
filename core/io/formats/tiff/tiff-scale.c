/* The pixel size of a TIFF, from its maker's own tags or else from its resolution. */
#include "core/io/common/decode.h"
#include "core/io/common/format.h"
#include "core/io/common/pattern.h"
#include "core/io/formats/tiff/tiff-description.h"

#include <math.h>
#include <string.h>

#define TAG_ZEISS_SEM 34118
#define TAG_ZEISS_LSM 34412
#define TAG_FEI_SFEG 34680
#define TAG_FEI_HELIOS 34682

/* Zeiss's "Pixel Size" is that of a picture this wide, whatever was stored. */
#define ZEISS_NOMINAL_WIDTH 1024

/* Positions in an LSM's record, in bytes. */
#define LSM_SLICES 16
#define LSM_TIMES 24
#define LSM_VOXEL 40 /* x, y and z in metres, as doubles */
#define LSM_TIME_STEP 112

#define CM_PER_INCH 2.54
#define MAX_PRINT_DPI 2400

static double parse_length(const char *pattern, const char *text, const char *usual_unit)
{
    g_autofree char *value = sl_match_group(pattern, text);
    char *unit = NULL;
    double number = value ? g_ascii_strtod(value, &unit) : 0;
    return value ? sl_length_micrometres(number, sl_unit_micrometres(*unit ? unit : usual_unit))
                 : 0;
}

static void describe_fei(const SlTiff *tiff, SlTiffDescription *description)
{
    g_autofree char *text = sl_tiff_private_tag(tiff, TAG_FEI_HELIOS, &(uint32_t){0});
    text = text ? text : sl_tiff_private_tag(tiff, TAG_FEI_SFEG, &(uint32_t){0});
    if (!text)
        return;
    description->pixel_size.x = parse_length("(?m)^PixelWidth *= *(\\S+)", text, "m");
    description->pixel_size.y = parse_length("(?m)^PixelHeight *= *(\\S+)", text, "m");
    g_autofree char *rows = sl_match_group("(?m)^ResolutionY *= *(\\d+)", text);
    description->scanned_rows = sl_tiff_parse_count(rows, 0);
}

static void describe_zeiss_sem(const SlTiff *tiff, SlTiffDescription *description)
{
    uint32_t size = 0;
    g_autofree char *text = sl_tiff_private_tag(tiff, TAG_ZEISS_SEM, &size);
    if (!text)
        return;
    for (uint32_t i = 0; i < size; i++)
        text[i] = text[i] ? text[i] : '\n';
    double length = parse_length("(?m)^Image Pixel Size *= *([^\\r\\n]+)", text, "");
    if (length == 0)
        length = parse_length("(?m)^Pixel Size *= *([^\\r\\n]+)", text, "") * ZEISS_NOMINAL_WIDTH /
                 tiff->page.width;
    description->pixel_size.x = length;
}

static void describe_zeiss_lsm(const SlTiff *tiff, SlTiffDescription *description)
{
    uint32_t size = 0;
    double metres[3];
    g_autofree uint8_t *record = (uint8_t *)sl_tiff_private_tag(tiff, TAG_ZEISS_LSM, &size);
    if (!record || size < LSM_VOXEL + sizeof metres)
        return;
    description->is_lsm = true;
    memcpy(metres, record + LSM_VOXEL, sizeof metres);
    double unit = sl_unit_micrometres("m");
    description->pixel_size = (SlPixelSize){sl_length_micrometres(metres[0], unit),
                                            sl_length_micrometres(metres[1], unit),
                                            sl_length_micrometres(metres[2], unit)};
    double seconds = 0;
    if (size >= LSM_TIME_STEP + sizeof seconds)
        memcpy(&seconds, record + LSM_TIME_STEP, sizeof seconds);
    description->time_step = sl_duration_seconds(seconds, NULL);
    uint64_t slices = sl_decode_unsigned(record + LSM_SLICES, 4, false);
    uint64_t times = sl_decode_unsigned(record + LSM_TIMES, 4, false);
    if (description->t == 0 && slices * times == tiff->pages->len) {
        description->t = (int64_t)times;
        description->z = (int64_t)slices;
        description->c = 1;
    }
}

/* Micrometres in the unit of the resolution; 0 if that is a density meant for screens or print. */
static double resolution_unit(const SlTiff *tiff)
{
    static const double print_dpi[] = {2.54, 72,  75,  96,  120, 144, 150,
                                       180,  200, 240, 300, 400, 600};
    float density = 0;
    TIFFGetField(tiff->tiff, TIFFTAG_XRESOLUTION, &density);
    uint16_t unit = sl_tiff_short_tag(tiff, TIFFTAG_RESOLUTIONUNIT);
    if (unit == RESUNIT_INCH && density > MAX_PRINT_DPI)
        return CM_PER_INCH * sl_unit_micrometres("cm");
    for (size_t i = 0; i < G_N_ELEMENTS(print_dpi); i++)
        if (fabs(density - print_dpi[i] / CM_PER_INCH) < 0.02 ||
            density == floor(print_dpi[i] / CM_PER_INCH))
            return 0;
    return unit == RESUNIT_CENTIMETER ? sl_unit_micrometres("cm") : 0;
}

/* libtiff hands resolutions over as float32, so take the shortest decimal that gives the same. */
static double pixel_length(const SlTiff *tiff, uint32_t tag, double unit)
{
    float resolution = 0;
    if (unit == 0 || !TIFFGetField(tiff->tiff, tag, &resolution) || !(resolution > 0))
        return 0;
    double length = 0;
    for (int digits = 1; digits <= 8 && (digits == 1 || (float)(unit / length) != resolution);
         digits++)
        length = sl_round_digits(unit / resolution, digits);
    return sl_length_or_unknown(length);
}

void sl_tiff_describe_scale(const SlTiff *tiff, SlTiffDescription *description)
{
    static void (*const makers[])(const SlTiff *, SlTiffDescription *) = {
        describe_fei, describe_zeiss_sem, describe_zeiss_lsm};
    SlPixelSize *size = &description->pixel_size;
    for (size_t i = 0; i < G_N_ELEMENTS(makers) && size->x == 0; i++)
        makers[i](tiff, description);
    if (size->x == 0) {
        bool has_own_unit = description->unit > 0;
        double unit = has_own_unit ? description->unit : resolution_unit(tiff);
        size->x = pixel_length(tiff, TIFFTAG_XRESOLUTION, unit);
        size->y =
            pixel_length(tiff, TIFFTAG_YRESOLUTION, has_own_unit ? description->unit_y : unit);
    }
    size->y = size->y > 0 ? size->y : size->x;
    if (size->x == 0)
        *size = (SlPixelSize){0};
}
