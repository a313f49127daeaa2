/* The filters of filtered back-projection. */
#pragma once

#include "core/engine/param.h"
#include "kernels/runtime/device.h"

typedef enum {
    SL_RAMP,
    SL_RAMP_SHEPP_LOGAN,
    SL_RAMP_COSINE,
    SL_RAMP_HAMMING,
    SL_RAMP_HANN,
    SL_RAMP_PARZEN,
    SL_RAMP_NONE,
} SlRampFilter;

#define SL_RAMP_NAMES                                                                              \
    SL_CHOICES("ramp", "shepp-logan", "cosine", "hamming", "hann", "parzen", "none")

/* Writes the length / 2 + 1 gains that filter_sinogram takes. */
SlStatus sl_ramp_response(SlDevice *host, SlRampFilter filter, int length, float *response);
