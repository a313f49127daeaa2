/* How the values of a scene are spread, counted where its pixels lie. */
#pragma once

#include "core/view/scene.h"

#define SL_DISPLAY_BINS 256

typedef struct {
    double low, high; /* the bins are equal, and fill this range */
    int planes;       /* 3 for a colour image; 0 if nothing was counted */
    uint32_t color;   /* of the channel, in a composite */
    int64_t counts[3][SL_DISPLAY_BINS];
} SlHistogram;

/* A large image is sampled on evenly spaced rows. */
SlStatus sl_histogram_count(SlHistogram *histogram, const SlScene *scene, double low, double high);

/* The scene's extremes without the darkest and brightest 0.1% of its values. */
SlStatus sl_histogram_trim(const SlScene *scene, double *low, double *high);

/* Over the values that a display range could sensibly take. Needs the extremes. */
SlStatus sl_histogram_survey(SlHistogram *histogram, const SlScene *scene);
