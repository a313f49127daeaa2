/* A shape drawn on a picture, written as "rect:X,Y,WIDTH,HEIGHT", "ellipse:X,Y,RX,RY" or
 * "polygon:X,Y,X,Y,X,Y...". A rectangle's X,Y is its first pixel, as in crop; an ellipse's is its
 * centre. A pixel is inside when its centre is. */
#pragma once

#include "core/data/source.h"

typedef enum {
    SL_OUTLINE_RECT,
    SL_OUTLINE_ELLIPSE,
    SL_OUTLINE_POLYGON,
} SlOutlineShape;

/* Free with g_free(). */
typedef struct {
    SlOutlineShape shape;
    int count;
    double numbers[];
} SlOutline;

/* True for a text that starts as an outline does, whether or not it is well formed. */
bool sl_outline_is_meant(const char *text);

/* Fails with the cause alone. */
SlOutline *sl_outline_parse(const char *text, GError **error);
char *sl_outline_format(SlOutlineShape shape, const double *numbers, int count);

/* The rows of a plane that may have pixels inside. */
SlSpan sl_outline_rows(const SlOutline *outline, int64_t height);

/* A plane of 1 inside and 0 outside. Equal outlines on equal planes share their cached results. */
SlSource *sl_outline_source(const SlOutline *outline, int64_t width, int64_t height);
