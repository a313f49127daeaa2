/* How the axes of a stored array map to T, Z, C, Y and X. */
#pragma once

#include "core/data/info.h"

#define SL_MAX_RANK 5

/* In the order of storage: the last axis varies fastest. */
typedef struct {
    int rank;
    char letters[SL_MAX_RANK + 1];
    int64_t lengths[SL_MAX_RANK];
} SlAxes;

/* Adds an axis for each run of digits. The rank may come to more than SL_MAX_RANK. */
void sl_axes_parse_lengths(SlAxes *axes, const char *text);

/* Names axes whose rank and lengths are set, and checks their shape. Without `letters` they are
 * X, YX, ZYX, TZYX or TZCYX, but a last axis of 3 or 4 after two others is C, and so is one of 1 or
 * 2 after two that are longer than 4. */
bool sl_axes_name(SlAxes *axes, const char *letters, const char *subject, GError **error);

/* The axes longer than 1 and always Y and X, with C either before or after these two. */
SlAxes sl_axes_of_shape(SlShape shape, bool channels_last);

SlShape sl_axes_shape(const SlAxes *axes);

/* True if there are 3 or 4 channels, on the last axis. */
bool sl_axes_suggest_color(const SlAxes *axes);

/* The part of each axis that a box covers. */
void sl_axes_select(const SlAxes *axes, SlBox box, SlSpan spans[SL_MAX_RANK]);

/* Copies a box into (z, c, y, x) order from `stored`, which points at the box's first sample and
 * has the given distance between neighbours along each axis. */
void sl_axes_gather(const SlAxes *axes, SlBox box, const float *stored, const int64_t *strides,
                    float *samples);

/* Fills `stored` with the spans, packed in the order of storage. */
typedef bool (*SlReadSpans)(const void *data, const SlSpan *spans, float *stored, GError **error);

/* The samples that the spans cover. */
int64_t sl_axes_count(const SlAxes *axes, const SlSpan *spans);

/* Reads a box with one call of `read_spans`. */
bool sl_axes_read(const SlAxes *axes, SlBox box, SlReadSpans read_spans, const void *data,
                  const char *subject, float *samples, GError **error);

/* The same for an SlReadPart. */
bool sl_axes_read_part(const SlAxes *axes, SlBox box, SlSpan channels, SlSpan columns,
                       SlReadSpans read_spans, const void *data, const char *subject,
                       float *samples, GError **error);

/* Mirrors planes in place. For a box, the caller reads the mirrored span of rows. */
void sl_flip_planes(float *samples, int64_t planes, int64_t rows, int64_t width, bool flips_rows,
                    bool flips_columns);
