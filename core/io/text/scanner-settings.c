#include "core/io/text/scanner-settings.h"

#include "core/data/number.h"
#include "core/io/common/format.h"

#include <string.h>

#define MAX_VALUE_LENGTH 1024
/* SkyScan's programs take a source this far away for a parallel beam. */
#define PARALLEL_MM 10000

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, " \t");
}

/* The first value of the key, whatever its letter case, or NULL. GKeyFile would refuse these files
 * for their comments and for keys with brackets. */
static char *find_text(const char *text, const char *key)
{
    size_t length = strlen(key);
    for (const char *line = text; line; line = strchr(line, '\n'), line = line ? line + 1 : NULL) {
        const char *start = skip_blanks(line);
        if (g_ascii_strncasecmp(start, key, length) != 0 || *skip_blanks(start + length) != '=')
            continue;
        start = skip_blanks(start + length) + 1;
        return g_strstrip(g_strndup(start, MIN(strcspn(start, "\n"), MAX_VALUE_LENGTH)));
    }
    return NULL;
}

static double find_number(const char *text, const char *key, double otherwise)
{
    g_autofree char *value = find_text(text, key);
    double number;
    return value && sl_number_parse(g_strdelimit(value, ",", '.'), &number) && fabs(number) < 1e9
               ? number
               : otherwise;
}

static double find_positive(const char *text, const char *key)
{
    return fmax(find_number(text, key, 0), 0);
}

static bool starts_with(const char *text, const char *key, const char *start)
{
    g_autofree char *value = find_text(text, key);
    return value && g_ascii_strncasecmp(value, start, strlen(start)) == 0;
}

/* The text from that heading on, or all of it. */
static const char *from_section(const char *text, const char *heading)
{
    const char *found = strcasestr(text, heading);
    return found ? found : text;
}

/* Both makers state the voxel as it was scanned, but the detector's pixel before any binning. */
static double pitch_of_voxel(const SlScannerSettings *settings, double voxel, double otherwise)
{
    return voxel > 0 && settings->source_axis_mm > 0 && settings->source_detector_mm > 0
               ? sl_round_digits(voxel * settings->source_detector_mm / settings->source_axis_mm, 7)
               : otherwise;
}

static void parse_nikon(const char *text, SlScannerSettings *settings)
{
    g_autofree char *name = find_text(text, "Name");
    g_autofree char *separator = find_text(text, "InputSeparator");
    g_autofree char *unit = find_text(text, "Units");
    double micrometres = unit && *unit ? sl_unit_micrometres(unit) : 1000;
    *settings = (SlScannerSettings){
        .prefix = name ? g_strconcat(name, separator ? separator : "_", NULL) : NULL,
        .projections = (int64_t)find_positive(text, "Projections"),
        .width = (int64_t)find_positive(text, "DetectorPixelsX"),
        .height = (int64_t)find_positive(text, "DetectorPixelsY"),
        .slices = (int64_t)find_positive(text, "VoxelsZ"),
        .slice_width = (int64_t)find_positive(text, "VoxelsX"),
        .first_angle = 0 - find_number(text, "InitialAngle", 0),
        .angle_step = 0 - find_number(text, "AngularStep", 0),
        .source_axis_mm = find_positive(text, "SrcToObject") * (micrometres / 1000),
        .source_detector_mm = find_positive(text, "SrcToDetector") * (micrometres / 1000),
        .pixel_size =
            {sl_length_micrometres(find_positive(text, "DetectorPixelSizeX"), micrometres),
             sl_length_micrometres(find_positive(text, "DetectorPixelSizeY"), micrometres), 0},
        .center_row = NAN,
        .tilt = find_number(text, "ObjectTilt", 0),
        .open_beam = find_positive(text, "WhiteLevel"),
    };
}

static void parse_skyscan(const char *text, SlScannerSettings *settings)
{
    const char *scan = from_section(text, "[Acquisition]");
    *settings = (SlScannerSettings){
        .prefix = find_text(scan, "Filename Prefix"),
        .projections = (int64_t)find_positive(scan, "Number Of Files"),
        .width = (int64_t)find_positive(scan, "Number Of Columns"),
        .height = (int64_t)find_positive(scan, "Number Of Rows"),
        .angle_step = find_number(scan, "Rotation Step (deg)", 0) *
                      (starts_with(scan, "Rotation Direction", "CW") ? -1 : 1),
        .source_axis_mm = find_positive(scan, "Object to Source (mm)"),
        .source_detector_mm = find_positive(scan, "Camera to Source (mm)"),
        .center_row = find_number(scan, "Optical Axis (line)", NAN),
        .open_beam = find_positive(scan, "Reference Intensity"),
        .is_helical = starts_with(scan, "Scanning Trajectory", "SPIRAL") ||
                      starts_with(scan, "Scanning Trajectory", "HELI"),
    };
    g_autofree char *binning = find_text(scan, "Camera binning");
    double voxel = find_positive(scan, "Image Pixel Size (um)");
    double pitch = find_positive(text, "Camera Pixel Size (um)") *
                   (double)CLAMP(binning ? g_ascii_strtoll(binning, NULL, 10) : 1, 1, 64);
    pitch = pitch_of_voxel(settings, voxel, pitch);
    /* Older logs give the voxel and the camera's pixel, but not the camera's distance. */
    if (settings->source_detector_mm == 0 && voxel > 0)
        settings->source_detector_mm = settings->source_axis_mm * fmax(pitch / voxel, 1);
    if (settings->source_axis_mm >= PARALLEL_MM)
        settings->source_axis_mm = settings->source_detector_mm = 0;
    pitch = settings->source_axis_mm > 0 ? fmax(pitch, voxel) : voxel;
    settings->pixel_size = (SlPixelSize){pitch, pitch, 0};
}

static void parse_waygate(const char *text, SlScannerSettings *settings)
{
    const char *scan = from_section(text, "[CT]"), *image = from_section(text, "[Image]");
    const char *trajectory = strcasestr(text, "[Trajectory]");
    *settings = (SlScannerSettings){
        .projections = (int64_t)find_positive(scan, "NumberImages"),
        .width = (int64_t)find_positive(image, "DimX"),
        .height = (int64_t)find_positive(image, "DimY"),
        .source_axis_mm = find_positive(text, "FOD"),
        .source_detector_mm = find_positive(text, "FDD"),
        .center_row = find_number(text, "cy", NAN),
        .tilt = find_number(text, "Tilt", 0),
        .open_beam = find_positive(image, "FreeRay"),
        .is_helical = trajectory && find_number(trajectory, "Active", 0) != 0,
    };
    settings->angle_step =
        find_number(scan, "RotationSector", 0) / (double)MAX(settings->projections, 1);
    settings->pixel_size = (SlPixelSize){
        pitch_of_voxel(settings, 1000 * find_positive(text, "VoxelSizeX"),
                       sl_length_micrometres(find_positive(text, "PixelsizeX"), 1000)),
        pitch_of_voxel(settings, 1000 * find_positive(text, "VoxelSizeY"),
                       sl_length_micrometres(find_positive(text, "PixelsizeY"), 1000)),
        0};
}

void sl_scanner_settings_clear(SlScannerSettings *settings)
{
    g_clear_pointer(&settings->prefix, g_free);
}

bool sl_scanner_settings_parse(const char *text, SlScannerSettings *settings)
{
    if (find_positive(text, "SrcToObject") > 0)
        parse_nikon(text, settings);
    else if (find_positive(text, "Object to Source (mm)") > 0)
        parse_skyscan(text, settings);
    else if (find_positive(text, "FOD") > 0)
        parse_waygate(text, settings);
    else
        return false;
    SlPixelSize *size = &settings->pixel_size;
    size->x = sl_length_or_unknown(size->x);
    size->y = sl_length_or_unknown(size->y) > 0 && size->x > 0 ? size->y : size->x;
    return true;
}
