/* What the reconstructions share: the scan's geometry, its axis, and where its sinograms lie. */
#pragma once

#include "core/ops/tomography/projector.h"

typedef enum {
    SL_WIDTH_AUTO,
    SL_WIDTH_SINGLE,
    SL_WIDTH_DOUBLE,
} SlSliceWidth;

#define SL_CENTER_PARAM(P)                                                                         \
    P(REAL, center, "center", .label = N_("Centre"), .initial = "auto", .allows_auto = true,       \
      .min = -1e7, .max = 1e7, .slider_min = 0, .slider_max = 2048, .is_length = true,             \
      .is_position = true,                                                                         \
      .help = N_("The rotation axis, as a position on the detector from 0; auto finds it"))

#define SL_WIDTH_PARAM(P)                                                                          \
    P(CHOICE, width, "width", .label = N_("Slice width"), .initial = "auto",                       \
      .choices = SL_CHOICES("auto", "single", "double"), .is_advanced = true, .skips_fit = true,   \
      .help = N_("In detector widths; auto is double for a full turn whose axis lies in an outer " \
                 "quarter of the detector"))

/* The state that sl_scan_prepare() leaves in node->prepared. */
typedef struct {
    SlAngles angles;
    int bins, size;     /* of the detector, and of the square slice */
    double center;      /* NaN if the fit finds it */
    double path_length; /* see sl_path_length() */
    SlProjector projector;
} SlScan;

/* Sets the result's shape and node->prepared. The projector is left to the caller. */
SlScan *sl_scan_prepare(SlNode *node, const char *angles, double center, SlSliceWidth width,
                        GError **error);

SlRegion sl_scan_region(const SlNode *node, SlBox wanted);

/* Finds the axis if need be, and reports it and the angles. */
SlStatus sl_scan_fit(SlRun *run);

/* For run(). */
double sl_scan_center(const SlRun *run);

/* Of a slice, counted from the start of the region. The next slice's starts `bins` further. */
SlSinogram sl_scan_sinogram(const SlRun *run, int64_t slice, int64_t channel);
