/* Finds the rotation axis of a sinogram. */
#pragma once

#include "core/ops/tomography/angles.h"
#include "kernels/runtime/device.h"

typedef struct {
    double position;   /* on the detector, a multiple of 0.05 */
    double confidence; /* from 0 to 1 */
    double spread;     /* of a seam: noise moves the position by about a third of this */
    double match;      /* 1 where the mirror images are equal, and 0 for noise */
} SlCenter;

/* Below this, the user is warned. */
#define SL_SURE_CENTER 0.5

/* `sinogram` is on the host: a row of `bins` finite values for each angle. */
SlStatus sl_center_find(SlDevice *host, const float *sinogram, int bins, const SlAngles *angles,
                        SlCenter *center);
