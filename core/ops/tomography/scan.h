/* What the reconstructions share: their parameters, the geometry that those and the data give, and
 * where the sinograms lie. */
#pragma once

#include "core/ops/tomography/beam.h"
#include "core/ops/tomography/projector.h"

typedef enum {
    SL_WIDTH_AUTO,
    SL_WIDTH_SINGLE,
    SL_WIDTH_DOUBLE,
} SlSliceWidth;

#define SL_AXIS_PARAMS(P)                                                                          \
    P(REAL, center, "center", .label = N_("Centre"), .initial = "auto", .allows_auto = true,       \
      .min = -1e7, .max = 1e7, .slider_min = 0, .slider_max = 2048, .is_length = true,             \
      .is_position = true, .is_of_scan = true,                                                     \
      .help = N_("The rotation axis, as a position on the detector from 0; auto finds it"))        \
    P(REAL, roll, "roll", .label = N_("Roll"), .unit = "°", .initial = "auto",                     \
      .allows_auto = true, .min = -45, .max = 45, .slider_min = -3, .slider_max = 3,               \
      .is_of_scan = true, .is_advanced = true, .is_of_beam = true,                                 \
      .help = N_("How far the axis leans to the right towards the detector's top; auto finds it"))

#define SL_PROJECTOR_PARAM(P)                                                                      \
    P(CHOICE, projector, "projector", .label = N_("Projector"), .initial = "auto",                 \
      .choices = SL_PROJECTOR_NAMES, .is_advanced = true, .skips_fit = true,                       \
      .help = SL_PROJECTOR_HELP)

#define SL_ADVANCED_SCAN_PARAMS(P)                                                                 \
    SL_BEAM_PARAMS(P)                                                                              \
    P(TEXT, shifts, "shifts", .label = N_("Shifts"), .initial = "", .role = sl_role_file,          \
      .is_of_scan = true, .is_advanced = true,                                                     \
      .help =                                                                                      \
          N_("A table dx,dy of how far each projection has slipped, in pixels; by default the "    \
             "scan's own"))                                                                        \
    P(CHOICE, width, "width", .label = N_("Slice width"), .initial = "auto",                       \
      .choices = SL_CHOICES("auto", "single", "double"), .is_of_scan = true, .is_advanced = true,  \
      .skips_fit = true,                                                                           \
      .help = N_("In detector widths; auto holds all that a full turn about an offset axis has "   \
                 "measured"))                                                                      \
    P(CHOICE, signal, "signal", .label = N_("Signal"), .initial = "auto",                          \
      .choices = SL_CHOICES("auto", "linear"), .is_of_scan = true, .is_advanced = true,            \
      .skips_fit = true,                                                                           \
      .help = N_("auto refuses counts whose air is bright; linear takes any values as line "       \
                 "integrals"))

typedef struct {
    const char *angles, *shifts;
    double center, roll; /* NaN to find them */
    SlSliceWidth width;
    bool is_linear;
    SlBeamSettings beam;
    bool takes_any_pose; /* it needs no upright views, unless the roll is large */
} SlScanSettings;

#define SL_SCAN_SETTINGS(params)                                                                   \
    ((SlScanSettings){(params)->angles, (params)->shifts, (params)->center, (params)->roll,        \
                      (params)->width, (params)->signal == 1, SL_BEAM_SETTINGS(params), false})

/* The initialisers of a step that is made for projections. */
#define SL_TAKES_SCAN                                                                              \
    .expects = SL_KIND_PROJECTIONS, .accepts = ~SL_KIND_BIT(SL_KIND_VOLUME),                       \
    .refusal = N_("its input is a volume of slices, not a scan; put the step before the "          \
                  "reconstruction, or open the projections")

/* Those of one that makes slices of them. */
#define SL_RECONSTRUCTION                                                                          \
    SL_TAKES_SCAN, .gives = SL_KIND_VOLUME, .nan_rule = SL_NAN_REPLACED,                           \
                   .preview = SL_PREVIEW_SCAN, .fit = sl_scan_report

/* The state that sl_scan_prepare() leaves in node->prepared. */
typedef struct {
    SlScanGeometry geometry; /* of the node's input, which may have been set upright */
    SlBeam beam;
    double roll; /* of the detector, whether undone or not */
    bool is_reversed, is_center_doubtful;
    SlProjectorMethod method;
} SlScan;

/* Finds what the settings leave open, and sets the result's shape and node->prepared. The method is
 * left to the caller. */
SlScan *sl_scan_prepare(SlNode *node, SlScanSettings settings, GError **error);

/* For a step that prepares a scan: the geometry that its file and its data give. The node itself is
 * left as it is. */
const SlScan *sl_scan_survey(SlNode *node, GError **error);

/* For such a step too: a helper node that reconstructs `projections` by `op`, with the angles and
 * the beam that are typed in the next reconstruction of the recipe. */
const SlNode *sl_scan_reconstruct_ahead(SlNode *node, const SlOp *op, const SlNode *projections,
                                        GError **error);

/* For the detector rows that the wanted slices are made from. */
SlRegion sl_scan_region(const SlNode *node, SlBox wanted, SlSpan rows);

/* A fit() that reports the axis and the angles. */
SlStatus sl_scan_report(SlRun *run);

/* Of a slice, counted from the start of the region. The next slice's starts `bins` further. Where
 * the slices are solved together, a row of it is a whole view. */
SlSinogram sl_scan_sinogram(const SlRun *run, int64_t slice, int64_t channel);
