/* Where the voxels of a volume fall on the detector. Everything that depends on the beam's shape
 * goes through one matrix for each view. Lengths count in voxels, which are as wide as a detector
 * column seen at the axis. */
#pragma once

#include "core/ops/tomography/angles.h"
#include "kernels/tomography/cone-pair.h"

typedef struct {
    SlAngles angles;
    int bins, rows; /* of the detector; each row gives a slice */
    /* Where the ray lands that meets the axis at a right angle. */
    double center, center_row;
    double roll;   /* degrees; positive if the axis leans to the right towards row 0 */
    double tilt;   /* degrees; positive if it leans towards the source there */
    double spread; /* 1 over the distance from the source to the axis; 0 for a parallel beam */
    double aspect; /* a row's height over a column's width, and so the slices' spacing */
    const SlShift *shifts; /* of each view; or NULL */
    int size;              /* of the square slices */
    int radius;            /* of the disc that was measured; 0 for the whole square */
    int margin;            /* a solver's further slices, above and below those of the rows */
    /* A full turn about an axis off the middle: rays near the axis are measured twice, and those
     * further out once. */
    bool is_offset;
    double path_length; /* see sl_path_length() */
} SlScanGeometry;

/* Whether each detector row is the parallel-beam sinogram of one slice, once the roll and the
 * shifts are undone. Otherwise the volume is reconstructed through the matrices. */
static inline bool sl_geometry_is_planar(const SlScanGeometry *geometry)
{
    return geometry->spread == 0 && geometry->tilt == 0;
}

/* The rows of each view and the slices that are solved together. */
static inline int sl_geometry_view_rows(const SlScanGeometry *geometry)
{
    return sl_geometry_is_planar(geometry) ? 1 : geometry->rows;
}

static inline int sl_geometry_depth(const SlScanGeometry *geometry)
{
    return sl_geometry_view_rows(geometry) + 2 * geometry->margin;
}

/* From (x, y, z, 1), as in kernels/tomography/cone.h, to (column, row, 1), up to a factor. */
typedef struct {
    double m[3][4];
} SlViewMatrix;

/* Without a view's shift. */
SlViewMatrix sl_geometry_matrix(const SlScanGeometry *geometry, SlDirection direction);

/* The matrix and the rays of one of the angles. Its columns count from `first_bin`. */
SlConeView sl_geometry_view(const SlScanGeometry *geometry, int view, int first_bin);
SlConePose sl_geometry_pose(const SlScanGeometry *geometry);

/* The column (x) and the row (y) on the detector. */
SlPoint sl_view_project(const SlViewMatrix *view, double x, double y, double z);

/* The detector rows that some slices need, as far as `radius` from the axis. */
SlSpan sl_geometry_rows(const SlScanGeometry *geometry, SlSpan slices, double radius);

/* From the axis to the further end of the detector, in bins. */
double sl_geometry_reach(const SlScanGeometry *geometry);

/* How far from the axis the rays pass that land `bins` from it, and the inverse. */
double sl_geometry_radius_of(const SlScanGeometry *geometry, double bins);
double sl_geometry_shadow_of(const SlScanGeometry *geometry, double radius);

/* The largest radius that a grid may have, so that it keeps clear of the source. */
double sl_geometry_max_radius(const SlScanGeometry *geometry);

/* For each slice, the disc that stays between the detector's top and bottom through a whole turn.
 * It is at most the geometry's radius, and may be 0. */
void sl_geometry_seen_radii(const SlScanGeometry *geometry, int *radii);

/* The slices that rays cross above or below those of the rows, within the geometry's radius. */
int sl_geometry_margin(const SlScanGeometry *geometry);

/* The length of a pixel of the step's input in the unit that attenuation is given per: centimetres,
 * or pixels if their size is unknown. */
double sl_path_length(const SlNode *node);
