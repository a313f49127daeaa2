/* Small kernels on whole arrays. */
#pragma once

#include "kernels/common.h"

typedef struct {
    const uint32_t *labels;
    float *result;
    int64_t count;
} SlLabelsToFloat;

/* result = the sum over k of weights[k] times plane k. With no planes it is 0. */
typedef struct {
    const float *source;
    float *result; /* may be the source */
    int64_t pixels;
    int planes;
    const float *weights; /* host */
} SlMixPlanes;

/* Of the finite values; min > max if there are none. */
typedef struct {
    float min, max;
    int64_t not_finite;
} SlRange;

typedef struct {
    const float *source;
    int64_t width, rows, stride;
    SlRange *range; /* host */
} SlFindRange;
