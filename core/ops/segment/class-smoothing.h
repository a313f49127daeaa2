/* Applies a mixture so that pixels agree with their neighbours, except across edges. */
#pragma once

#include "core/engine/run.h"
#include "kernels/segment/classes.h"

/* The row of a parameter table, with its default and further fields. */
#define SL_SMOOTH_PARAM(P, ...)                                                                    \
    P(REAL, smooth, "smooth", .label = N_("Smoothing"), .min = 0, .max = 100, .slider_min = 0,     \
      .slider_max = 4, .skips_fit = true,                                                          \
      .help = N_("How strongly pixels take the class of their neighbours, except across edges; "   \
                 "1 is the usual strength"),                                                       \
      .initial = __VA_ARGS__)

typedef struct {
    double strength;
    double depth; /* the width of a voxel over its depth; 0 where slices do not touch */
    SlMixture mixture;
    SlScoreClasses scoring; /* its classes and ends */
    SlChooseClasses choice; /* its output and numbers; for colours, the mixture's means serve */
    /* Edges are sought in the first `edge_channels` of the samples, after this blur. A step of
     * 1 / gain in each of them halves the cost of a boundary. */
    int edge_channels;
    double edge_sigma;
    float edge_gains[SL_MIXTURE_MAX_CHANNELS];
} SlClassSmoothing;

/* Whole planes, with the slices next to them if those count. */
SlRegion sl_class_smoothing_region(const SlNode *node, SlBox wanted, double strength, double depth);

/* Fills the run's output. `samples` have the mixture's channels, and these slices. */
SlStatus sl_smooth_classes(SlRun *run, const SlClassSmoothing *method, const float *samples,
                           SlSpan slices);

/* For `depth`: at most 1, and 0 for a single slice or the angles of a scan. */
double sl_voxel_aspect(const SlNode *node, int axes);
