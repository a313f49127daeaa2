/* Fits a circle to the edges near it. */
#pragma once

#include "kernels/detect/circles.h"

/* The edges in a band around a circle, gathered once for the many passes of a fit. */
typedef struct {
    SlEdgeBits edges;
    float *xs, *ys; /* from the origin */
    uint8_t *sectors;
    int count;
    SlCircle origin; /* whole numbers */
    double reach;    /* to either side of the origin's perimeter; 0 before the first pass */
    SlCircle seen;   /* all pixels that were looked at lie within it */
} SlNearbyEdges;

/* The memory that sl_nearby_edges() needs. */
int64_t sl_nearby_bytes(double most_radius);

/* For a new proposal, with a radius of at most `most_radius`. */
SlNearbyEdges sl_nearby_edges(SlEdgeBits edges, void *memory, double most_radius, SlCircle circle);

/* The edges within a pixel of the circle. */
int sl_circle_count(SlNearbyEdges *nearby, SlCircle circle);

/* Moves a circle that is within a pixel or two of a ring of edges onto its middle, and scores it.
 * Returns half the thickness of the band that the ring takes up. */
double sl_circle_fit(SlNearbyEdges *nearby, SlCircle *circle);

/* What a circle scores by chance there: the mean score just inside and just outside its band. */
double sl_circle_clutter(SlNearbyEdges *nearby, SlCircle circle, double reach);

/* Clears the edges within `reach` of the circle. */
void sl_circle_claim(SlNearbyEdges *nearby, SlCircle circle, double reach);
