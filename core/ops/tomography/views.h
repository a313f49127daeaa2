/* A sinogram made ready for comparing views with their mirror images: at even angles, free of its
 * unit, and without specks. */
#pragma once

#include "core/ops/tomography/angles.h"
#include "kernels/runtime/status.h"

typedef struct {
    float *values; /* g_free() */
    int rows, bins;
    double step; /* degrees between the rows */
} SlViews;

void sl_views_clear(SlViews *views);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SlViews, sl_views_clear)

/* Fills `views`, whose rows, bins and step are set, from the start of the arc on. Each row is the
 * mean of the sinogram's rows in its step. */
SlStatus sl_views_resample(SlViews *views, const float *sinogram, const SlArc *arc);

/* Subtracts each column's mean. */
SlStatus sl_views_remove_means(SlViews *views);

/* The view at a fractional row, which may lie beyond the ends, by a straight-line fit in a Gaussian
 * window of `sigma` rows. */
void sl_views_blend(const SlViews *views, double row, double sigma, float *result);
