/* The coordinate mapping between a picture and its transform, such as a sinogram. */
#pragma once

#include "core/data/info.h"
#include "core/engine/param.h"

typedef struct SlMapping SlMapping;

/* A line segment, or the circle about `from` that passes through `to`. */
typedef struct {
    bool is_circle;
    SlPoint from, to;
} SlGuide;

#define SL_MAX_GUIDES 2

typedef struct {
    const char *picture_title, *transform_title; /* untranslated; the latter names the axes */
    bool has_peaks; /* its few bright cells need a trimmed range and a colour map */

    /* The angle in degrees (x) and the distance in pixels (y) of a cell of the transform. */
    SlPoint (*coordinates)(const SlMapping *mapping, int column, int row);
    /* These append SlPoint to `curve`. */
    void (*trace_in_picture)(const SlMapping *mapping, SlPoint coordinates, GArray *curve);
    void (*trace_in_transform)(const SlMapping *mapping, SlPoint pixel, GArray *curve);
    /* A translated line about a cell's coordinates, or about a pixel's position. */
    char *(*describe)(const char *x, const char *y, bool is_in_transform);
    /* Optional: the grid lines through a point. Returns their number. */
    int (*guides)(const SlMapping *mapping, SlPoint point, bool is_in_transform,
                  SlGuide guides[SL_MAX_GUIDES]);
} SlMappingClass;

/* Each class's own struct starts with this. It borrows nothing from a plan. Free with g_free(). */
struct SlMapping {
    const SlMappingClass *methods;
    SlShape picture, transform; /* only x and y count */
    bool makes_picture;         /* the step leads from the transform to the picture */
    bool reads_sinogram;        /* the step's input is shown as its sinograms */
};

/* Where a point of one image lies in the other: an array of SlPoint that makes a curve, or holds
 * one point, or none. */
GArray *sl_mapping_trace(const SlMapping *mapping, SlPoint point, bool is_in_transform);

/* What the point stands for, as a line for the user. */
char *sl_mapping_describe(const SlMapping *mapping, SlPoint point, bool is_in_transform);

/* For the classes. */
void sl_curve_add_point(GArray *curve, double x, double y);

/* The points p with (p - origin) . (cos, sin) = distance, as far as the picture reaches. */
void sl_curve_add_line(GArray *curve, SlShape picture, SlPoint origin, double radians,
                       double distance);
