/* Which points of a picture and of its transform belong together. */
#pragma once

#include "core/engine/node.h"
#include "kernels/geometry/polar.h"

typedef enum {
    SL_LINK_HOUGH,
    SL_LINK_POLAR,
    SL_LINK_SINOGRAM,
} SlLinkKind;

/* Free with g_free(). */
typedef struct {
    SlLinkKind kind;
    bool makes_picture;    /* the step leads from the transform to the picture */
    int64_t width, height; /* of the picture */
    int64_t columns, rows; /* of the transform */
    SlPolar polar;
    double center;    /* of a sinogram, on the detector */
    double degrees[]; /* of a sinogram, one per row */
} SlLink;

bool sl_op_has_link(const SlOp *op);

/* NULL unless the step is such a transform. A reconstruction needs the `center` that it used. */
SlLink *sl_link_new(const SlNode *node, double center);

/* Where a point of one image lies in the other: an array of SlPoint that makes a curve, or holds
 * one point, or none. */
GArray *sl_link_trace(const SlLink *link, SlPoint point, bool is_in_transform);

/* What the point stands for, as a line for the user. */
char *sl_link_describe(const SlLink *link, SlPoint point, bool is_in_transform);
