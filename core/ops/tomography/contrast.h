/* Tells counts from line integrals, by the air beside the sample. */
#pragma once

#include "core/data/info.h"
#include "kernels/runtime/status.h"

typedef enum {
    SL_SIGNAL_UNCLEAR, /* as where the sample is wider than the view */
    SL_SIGNAL_COUNTS,  /* the air is bright: counts or transmission */
    SL_SIGNAL_LINEAR,  /* it is dark: attenuation, emission or dark field */
} SlSignal;

typedef struct {
    SlSignal signal;
    SlSpan air;       /* columns that the sample never covers; may be empty */
    double air_level; /* their median */
    double range;     /* of the values, without the extremes */
} SlContrast;

/* `values` is on the host: `rows` detector rows of `bins` finite values, from any angles. */
SlStatus sl_contrast_find(const float *values, int64_t rows, int bins, SlContrast *contrast);
