/* The rotation axis of a fan-beam sinogram. Sinograms are on the host, with finite values and no
 * gaps between their rows. */
#pragma once

#include "core/ops/tomography/center.h"
#include "core/ops/tomography/geometry.h"

/* As sl_center_find(), for the geometry's angles, bins, spread and tilt. */
SlStatus sl_fan_center_find(SlDevice *host, const float *sinogram, const SlScanGeometry *geometry,
                            SlCenter *center);

/* Gives each row of a column of a sinogram that is `bins` wide the value so many degrees further
 * along the arc. One that is no full turn repeats its first and last rows. */
void sl_shear_column(const float *column, int bins, const SlArc *arc, double degrees,
                     float *result);
