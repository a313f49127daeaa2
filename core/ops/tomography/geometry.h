/* Where the voxels of a volume fall on the detector. Everything that depends on the beam's shape
 * goes through one matrix for each view, so a diverging beam only adds to this file. */
#pragma once

#include "core/ops/tomography/angles.h"

typedef struct {
    SlAngles angles;
    int bins, rows; /* of the detector; each row gives a slice */
    double center;  /* the column where the axis crosses the middle row */
    double roll;    /* degrees; positive if the axis leans to the right towards row 0 */
    int size;       /* of the square slices */
    int radius;     /* of the disc that was measured; 0 for the whole square */
    /* A full turn about an axis off the middle: rays near the axis are measured twice, and those
     * further out once. */
    bool is_offset;
    double path_length; /* see sl_path_length() */
} SlScanGeometry;

/* From (x, y, z, 1) to (column, row, 1), up to a factor. Voxels count from the volume's middle,
 * with y and z upwards. */
typedef struct {
    double m[3][4];
} SlViewMatrix;

SlViewMatrix sl_geometry_matrix(const SlScanGeometry *geometry, SlDirection direction);

/* The column (x) and the row (y) on the detector. */
SlPoint sl_view_project(const SlViewMatrix *view, double x, double y, double z);

/* The detector rows that some slices need. */
SlSpan sl_geometry_rows(const SlScanGeometry *geometry, SlSpan slices);

/* From the axis to the further end of the detector, in bins. */
double sl_geometry_reach(const SlScanGeometry *geometry);

/* The length of a pixel of the step's input in the unit that attenuation is given per: centimetres,
 * or pixels if their size is unknown. */
double sl_path_length(const SlNode *node);
