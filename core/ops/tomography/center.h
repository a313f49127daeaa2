/* Finds the rotation axis of a sinogram, and whether it is a full turn. Sinograms are on the host,
 * with finite values and no gaps between their rows. */
#pragma once

#include "core/ops/tomography/angles.h"
#include "kernels/runtime/device.h"

typedef struct {
    double position; /* on the detector */
    double spread;   /* the standard deviation that noise gives it */
    bool is_matched; /* the views mirror each other there, as noise would not */
    double score;    /* how well; it compares two readings of the same data */
} SlCenter;

/* Otherwise the user is warned. */
static inline bool sl_center_is_sure(SlCenter center)
{
    return center.is_matched && center.spread < 0.2;
}

SlStatus sl_center_find(SlDevice *host, const float *sinogram, int bins, const SlAngles *angles,
                        SlCenter *center);

typedef enum {
    SL_TURN_UNCLEAR, /* a half turn gives no evidence */
    SL_TURN_FULL,
    SL_TURN_CLOSED, /* full, and the last view repeats the first */
} SlTurn;

/* For evenly spaced views in their order. */
SlStatus sl_turn_find(SlDevice *host, const float *sinogram, int rows, int bins, SlTurn *turn);

/* The same for any beam, by whether the last view leads on to the first. A half turn of a symmetric
 * sample passes for a full one. */
SlTurn sl_turn_find_at_seam(const float *sinogram, int rows, int bins);
