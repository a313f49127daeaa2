/* Strokes of a round brush, written as "strokes:CLASS,RADIUS,Z,T,X,Y,X,Y...;CLASS,...". A later
 * stroke covers an earlier one, and class 0 erases. */
#pragma once

#include "core/data/info.h"

#define SL_MAX_CLASS_NUMBER 255

typedef struct {
    int number; /* of the class */
    double radius;
    int64_t z, t;
    int points;
    double *xy;
} SlStroke;

/* True for a text that starts as strokes do, whether or not it is well formed. */
bool sl_strokes_are_meant(const char *text);

/* An array of SlStroke, which is empty for the empty text. Fails with the cause alone. */
GArray *sl_strokes_parse(const char *text, GError **error);

/* Adds a stroke to such a text, which may be empty. */
void sl_strokes_append(GString *text, const SlStroke *stroke);

/* The rows that the stroke may touch. */
SlSpan sl_stroke_rows(const SlStroke *stroke, int64_t height);

/* Sets the pixels whose centres lie under the stroke, and at least those under its points, to its
 * class. `pixels` has these rows of a plane. */
void sl_stroke_paint(const SlStroke *stroke, int64_t width, SlSpan rows, uint8_t *pixels);
