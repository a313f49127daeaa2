/* The parameters that place the source and the detector, for reconstructing and for projecting. */
#pragma once

#include "core/ops/tomography/geometry.h"

typedef enum {
    SL_DIRECTION_AUTO,
    SL_DIRECTION_AS_GIVEN,
    SL_DIRECTION_REVERSED,
} SlTurnDirection;

#define SL_DISTANCE_PARAM(P, field, key, name, text)                                               \
    P(REAL, field, key, .label = (name), .unit = "mm", .initial = "auto", .allows_auto = true,     \
      .min = 0, .max = 1e9, .slider_min = 0, .slider_max = 1000, .is_of_scan = true,               \
      .is_advanced = true, .help = (text))

#define SL_BEAM_PARAMS(P)                                                                          \
    P(CHOICE, direction, "direction", .label = N_("Direction"), .initial = "auto",                 \
      .choices = SL_CHOICES("auto", "1", "-1"), .is_of_scan = true, .is_advanced = true,           \
      .is_of_beam = true,                                                                          \
      .help = N_("-1 negates the angles; in a diverging beam, auto finds which the data need"))    \
    SL_DISTANCE_PARAM(P, source_axis, "source-axis", N_("To the axis"),                            \
                      N_("From the source; auto is the scan's own, and 0 a parallel beam"))        \
    SL_DISTANCE_PARAM(                                                                             \
        P, source_detector, "source-detector", N_("To the detector"),                              \
        N_("From the source; the two distances and the pixel size give the voxel size"))           \
    P(REAL, center_row, "center-row", .label = N_("Central row"), .initial = "auto",               \
      .allows_auto = true, .min = -1e6, .max = 1e6, .slider_min = 0, .slider_max = 2048,           \
      .is_of_scan = true, .is_advanced = true,                                                     \
      .help = N_("The detector row that is level with the source; auto is the scan's own, or the " \
                 "middle"))                                                                        \
    P(REAL, tilt, "tilt", .label = N_("Tilt"), .unit = "°", .initial = "auto",                     \
      .allows_auto = true, .min = -SL_MAX_TILT, .max = SL_MAX_TILT, .slider_min = -45,             \
      .slider_max = 45, .is_of_scan = true, .is_advanced = true,                                   \
      .help = N_("How far the top of the axis leans towards the source, as in laminography; auto " \
                 "is the scan's own, or 0"))

/* NaN where they are auto. */
typedef struct {
    double source_axis, source_detector, center_row, tilt;
    SlTurnDirection direction;
} SlBeamSettings;

#define SL_BEAM_SETTINGS(params)                                                                   \
    ((SlBeamSettings){(params)->source_axis, (params)->source_detector, (params)->center_row,      \
                      (params)->tilt, (params)->direction})

/* Overrules a scan's own `beam` by the settings, and refuses what is impossible. The detector has
 * so many rows. */
bool sl_beam_resolve(SlBeam *beam, SlBeamSettings settings, int rows, GError **error);

/* A voxel's size over a detector pixel's. */
static inline double sl_beam_scale(const SlBeam *beam)
{
    return beam->source_axis_mm > 0 ? beam->source_axis_mm / beam->source_detector_mm : 1;
}

/* Sets the geometry's central row, tilt, spread and aspect, from its bins and rows and the size of
 * the detector's pixels. */
bool sl_beam_apply(const SlBeam *beam, SlPixelSize pitch, SlScanGeometry *geometry, GError **error);

/* Refuses a geometry in which some ray is too far from the central one. */
bool sl_beam_check_fan(const SlScanGeometry *geometry, GError **error);

/* The shifts in a text file with the columns dx and dy, for as long as the node lives. */
const SlShift *sl_beam_read_shifts(SlNode *node, const char *path, int views, GError **error);

/* Gives the sliders of SL_BEAM_PARAMS their values and ranges, and the findings their diagram. */
void sl_beam_describe(SlRun *run, const SlBeam *beam, const SlScanGeometry *geometry,
                      double voxel_um);
