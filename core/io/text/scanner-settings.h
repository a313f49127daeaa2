/* The text file that a CT scanner saves beside its projections: Nikon's .xtekct, Bruker SkyScan's
 * .log and Waygate's .pca. */
#pragma once

#include "core/data/info.h"

#define SL_SCANNER_FILE "(?i)^[^.].*\\.(xtekct|pca|log)$"

/* Numbers are 0 where the file has none. */
typedef struct {
    char *prefix; /* of the projections' names; NULL for the file's own stem */
    int64_t projections, width, height;
    int64_t slices, slice_width;    /* of the volume that the scanner would make */
    double first_angle, angle_step; /* degrees */
    double source_axis_mm, source_detector_mm;
    SlPixelSize pixel_size; /* of the detector */
    double center_row;      /* NaN for the middle */
    double tilt;            /* degrees, of unknown sign */
    double open_beam;       /* the counts without a sample */
    bool is_helical;
} SlScannerSettings;

void sl_scanner_settings_clear(SlScannerSettings *settings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SlScannerSettings, sl_scanner_settings_clear)

/* False if the text is no scanner's. */
bool sl_scanner_settings_parse(const char *text, SlScannerSettings *settings);
