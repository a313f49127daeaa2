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
#define TAG_TESCAN 50431
#define TAG_GATAN_UNITS 65003 /* of x, and the next two of y and z */
#define TAG_GATAN_STEPS 65009

/* Zeiss's "Pixel Size" is that of a picture this wide, whatever was stored. */
#define ZEISS_NOMINAL_WIDTH 1024

/* Positions in an LSM's record, in bytes. */
#define LSM_SLICES 16
#define LSM_TIMES 24
#define LSM_VOXEL 40 /* x, y and z in metres, as doubles */
#define LSM_TIME_STEP 112

#define CM_PER_INCH 2.54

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

/* Its text may hold zeros and binary parts. */
static char *read_lines(const SlTiff *tiff, uint32_t tag)
{
    uint32_t size = 0;
    char *text = sl_tiff_private_tag(tiff, tag, &size);
    for (uint32_t i = 0; text && i < size; i++)
        text[i] = text[i] ? text[i] : '\n';
    return text;
}

static void describe_tescan(const SlTiff *tiff, SlTiffDescription *description)
{
    g_autofree char *text = read_lines(tiff, TAG_TESCAN);
    if (!text)
        return;
    description->pixel_size.x = parse_length("(?m)^PixelSizeX=(\\S+)", text, "m");
    description->pixel_size.y = parse_length("(?m)^PixelSizeY=(\\S+)", text, "m");
    g_autofree char *rows = sl_match_group("(?m)^ImageStripSize=(\\d+)", text);
    description->scanned_rows = tiff->page.height - sl_tiff_parse_count(rows, 0);
}

static void describe_zeiss_sem(const SlTiff *tiff, SlTiffDescription *description)
{
    g_autofree char *text = read_lines(tiff, TAG_ZEISS_SEM);
    if (!text)
        return;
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
    if (description->t == 0 && slices * times > 0 && tiff->pages->len % (slices * times) == 0) {
        description->positions = (int64_t)(tiff->pages->len / (slices * times));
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
    if (unit == RESUNIT_INCH && density > SL_MAX_PRINT_DPI)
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

/* SightX gives the density on the screen, and the magnification beside it. */
static void describe_jeol(const SlTiff *tiff, SlTiffDescription *description)
{
    const char *xml = sl_tiff_text_tag(tiff, TIFFTAG_IMAGEDESCRIPTION);
    const char *optics = strstr(xml, "<TemReporter") ? strstr(xml, "<ImageFormingSystem>") : NULL;
    if (!optics)
        return;
    description->has_no_length = true;
    g_autofree char *mode = sl_match_group("<ModeString>([^<]*)", optics);
    g_autofree char *magnification = sl_match_group("<SelectorValue>([^<]*)", optics);
    if (!mode || !strstr(mode, "MAG") || !magnification || !strstr(xml, "<EosMode>eosTEM"))
        return;
    bool is_inch = sl_tiff_short_tag(tiff, TIFFTAG_RESOLUTIONUNIT) == RESUNIT_INCH;
    double unit = sl_length_or_unknown((is_inch ? CM_PER_INCH : 1) * sl_unit_micrometres("cm") /
                                       g_ascii_strtod(magnification, NULL));
    description->pixel_size.x = pixel_length(tiff, TIFFTAG_XRESOLUTION, unit);
    description->pixel_size.y = pixel_length(tiff, TIFFTAG_YRESOLUTION, unit);
}

static void describe_digital_micrograph(const SlTiff *tiff, SlTiffDescription *description)
{
    double *lengths[] = {&description->pixel_size.x, &description->pixel_size.y,
                         &description->pixel_size.z};
    for (uint32_t axis = 0; axis < G_N_ELEMENTS(lengths); axis++) {
        g_autofree char *unit = sl_tiff_private_tag(tiff, TAG_GATAN_UNITS + axis, &(uint32_t){0});
        double step = sl_round_digits(sl_tiff_private_double(tiff, TAG_GATAN_STEPS + axis), 7);
        if (!unit || !(step > 0))
            return;
        description->has_no_length = true;
        *lengths[axis] = sl_length_micrometres(step, sl_unit_micrometres(unit));
        if (axis == 2 && description->t == 0 && sl_duration_seconds(step, unit) > 0) {
            description->time_step = sl_duration_seconds(step, unit);
            description->t = tiff->pages->len;
            description->z = description->c = 1;
        }
    }
}

static void describe_metaseries(const SlTiff *tiff, SlTiffDescription *description)
{
#define PROPERTY(name) "id=\"spatial-calibration-" name "\"[^>]* value=\"([^\"]*)"
    const char *xml = sl_tiff_text_tag(tiff, TIFFTAG_IMAGEDESCRIPTION);
    if (!g_str_has_prefix(xml, "<MetaData>") || !sl_matches(PROPERTY("state") "(?<=on)\"", xml))
        return;
    g_autofree char *unit = sl_match_group(PROPERTY("units"), xml);
    description->pixel_size.x = parse_length(PROPERTY("x"), xml, unit ? unit : "");
    description->pixel_size.y = parse_length(PROPERTY("y"), xml, unit ? unit : "");
}

static void describe_dectris(const SlTiff *tiff, SlTiffDescription *description)
{
    const char *text = sl_tiff_text_tag(tiff, TIFFTAG_IMAGEDESCRIPTION);
    description->flags_gaps =
        g_str_has_prefix(text, "# Pixel_size") ||
        sl_matches("(?i)^(pilatus|eiger)", sl_tiff_text_tag(tiff, TIFFTAG_MODEL)) ||
        (*text == '#' && sl_matches("(?i)# Detector: *(dectris |pilatus|eiger)", text));
    if (description->flags_gaps)
        description->pixel_size.x = parse_length("# Pixel_size +(\\S+ m)", text, "");
}

void sl_tiff_describe_scale(const SlTiff *tiff, SlTiffDescription *description)
{
    static void (*const makers[])(const SlTiff *, SlTiffDescription *) = {
        describe_fei,        describe_tescan, describe_zeiss_sem,
        describe_zeiss_lsm,  describe_jeol,   describe_digital_micrograph,
        describe_metaseries, describe_dectris};
    SlPixelSize *size = &description->pixel_size;
    for (size_t i = 0; i < G_N_ELEMENTS(makers) && size->x == 0; i++)
        makers[i](tiff, description);
    if (size->x == 0 && !description->has_no_length) {
        /* A resolution per centimetre stays one, in whatever unit ImageJ shows lengths. */
        bool is_metric = sl_tiff_short_tag(tiff, TIFFTAG_RESOLUTIONUNIT) == RESUNIT_CENTIMETER;
        bool has_own_unit = description->unit > 0 && !is_metric;
        double unit = has_own_unit            ? description->unit
                      : description->unit > 0 ? sl_unit_micrometres("cm")
                                              : resolution_unit(tiff);
        size->x = pixel_length(tiff, TIFFTAG_XRESOLUTION, unit);
        size->y =
            pixel_length(tiff, TIFFTAG_YRESOLUTION, has_own_unit ? description->unit_y : unit);
    }
    size->y = size->y > 0 ? size->y : size->x;
    if (size->x == 0)
        *size = (SlPixelSize){0};
}
