/* Finds the lines that have far more edges than chance would give them. */
#pragma once

#include "core/engine/run.h"
#include "kernels/detect/hough.h"

/* The points with x cos(angle) + y sin(angle) = rho. */
typedef struct {
    double angle; /* degrees, from -90 up to 90 */
    double rho, votes;
} SlLine;

typedef SL_LIST(SlLine) SlLines;

typedef struct {
    const SlVoteLines *vote; /* which has been run */
    double density;          /* the share of the pixels with data that are edges */
    /* A stretch that lies this near to a line of about its direction belongs to that line. */
    double min_distance, min_angle;
} SlLineSearch;

/* Replaces the content of `lines`, the most votes first. */
SlStatus sl_find_lines(SlRun *run, const SlLineSearch *search, SlLines *lines);
