/* Small kernels on whole arrays. */
#pragma once

#include "kernels/runtime/common.h"

typedef struct {
    const uint32_t *labels;
    float *result;
    int64_t count;
} SlLabelsToFloat;

/* The values are whole numbers from 0; NaN gives 0. */
typedef struct {
    const float *values;
    uint32_t *result;
    int64_t count;
} SlFloatToLabels;

SL_INLINE uint32_t sl_label_of_float(float value)
{
    return (uint32_t)sl_minf(sl_maxf(value, 0), 4294967040.0F);
}

/* result = the sum over k of weights[k] times plane k. With no planes it is 0. */
typedef struct {
    const float *source;
    float *result; /* may be the source */
    int64_t pixels;
    int planes;
    const float *weights; /* host */
} SlMixPlanes;

typedef struct {
    const float *source;
    int64_t width, rows, stride;
    SlRange *range; /* host */
} SlFindRange;
