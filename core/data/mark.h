/* Something drawn on a picture by hand. Its shape is written as "ruler:X,Y,X,Y",
 * "angle:X,Y,X,Y,X,Y" with the vertex in the middle, "arrow:X,Y,X,Y" from the tail to the head,
 * "text:X,Y", or as an outline (outline.h), which makes a region. */
#pragma once

#include "core/data/outline.h"

#define SL_MAX_MARK_POINTS 3

typedef enum {
    SL_MARK_RULER,
    SL_MARK_ANGLE,
    SL_MARK_ARROW,
    SL_MARK_TEXT,
    SL_MARK_REGION,
} SlMarkKind;

typedef struct {
    SlMarkKind kind;
    double xy[SL_MAX_MARK_POINTS][2];
    SlOutline *outline; /* of a region, which has no points */
} SlMarkShape;

int sl_mark_count_points(SlMarkKind kind);

/* "ruler", "angle", "arrow", "text" or "region". */
const char *sl_mark_kind_name(SlMarkKind kind);

/* `shape` starts as {0}. Fails with the cause alone. */
bool sl_mark_shape_parse(const char *text, SlMarkShape *shape, GError **error);
char *sl_mark_shape_format(const SlMarkShape *shape);
void sl_mark_shape_clear(SlMarkShape *shape);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SlMarkShape, sl_mark_shape_clear)

/* Lengths are in micrometres where the pixel size is known, and else in pixels. Each is NaN for a
 * shape that has none. */

/* Of a ruler, both arms of an angle, or a region's outline. */
double sl_mark_length(const SlMarkShape *shape, SlPixelSize size);
/* Degrees: a ruler's direction, counter-clockwise from x, or that between an angle's arms. */
double sl_mark_angle(const SlMarkShape *shape, SlPixelSize size);

static inline bool sl_pixel_size_is_known(SlPixelSize size)
{
    return size.x > 0 && size.y > 0;
}

/* For people to read, as "12.5 µm", "1.2 mm" or "40 px". With `power` 2 it is an area. */
char *sl_length_describe(double length, int power, SlPixelSize size);
char *sl_angle_describe(double degrees);
