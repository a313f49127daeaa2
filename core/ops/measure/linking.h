/* Joins the objects of successive time points into tracks, by their centroids and sizes. */
#pragma once

#include "core/engine/run.h"

/* Lengths are in widths of a pixel. */
typedef struct {
    double at[3], diameter;
    int64_t t;
    int64_t track; /* the result: counted from 0, in the order of first appearance */
} SlSpot;

typedef struct {
    SlSpot first, last;
    double velocity[3]; /* of its last step, per time point */
    double path;
    int64_t spots;
} SlTrack;

typedef SL_LIST(SlTrack) SlTracks;

typedef struct {
    SlSpot *spots; /* in the order of time */
    int64_t count;
    double extent[3];    /* of the image; the depth of a plane is 0 */
    double max_distance; /* NaN to have it chosen, and then it is set */
    int64_t max_gap;     /* time points that a track may be missing from */
} SlLinking;

SlStatus sl_link_spots(SlRun *run, SlLinking *job, SlTracks *tracks);
