/* Finds the polynomial of the line integrals that makes a sample of one material even. */
#pragma once

#include "kernels/runtime/status.h"

#include <stdbool.h>

#define SL_CUPPING_POWERS 3

typedef enum {
    SL_CUPPING_EMPTY, /* no solid sample with air around it */
    SL_CUPPING_MIXED, /* several materials */
    SL_CUPPING_FITTED,
} SlCuppingVerdict;

typedef struct {
    SlCuppingVerdict verdict;
    double coefficients[SL_CUPPING_POWERS]; /* the first is 1 */
} SlCupping;

/* `slices` holds the square reconstructions of p, p^2 and p^3, valid within the radius. The result
 * rises well beyond the `largest` p. */
SlStatus sl_cupping_fit(const float *slices, int size, int radius, double largest,
                        SlCupping *cupping);

/* Whether the polynomial with these coefficients of p, p^2, ... rises from 0 to `end`. */
bool sl_polynomial_rises(const double *coefficients, int count, double end);
