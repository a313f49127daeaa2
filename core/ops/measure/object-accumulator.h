/* Sums over each labelled object, slab by slab. Time and memory follow the number of objects, and
 * not their labels. */
#pragma once

#include "core/ops/common/selection.h"
#include "kernels/measure/shapes.h"

typedef struct {
    uint32_t label;
    float min, max;
    int64_t count, not_finite, first_z, last_z;
    double x, y, z;
    double total, squares; /* of the finite intensities, and of their deviations from the mean */
} SlObject;

static inline double sl_object_mean(const SlObject *object)
{
    return object->count > object->not_finite
               ? object->total / (double)(object->count - object->not_finite)
               : NAN;
}

typedef struct {
    uint32_t label;
    SlShapeSums sums;
} SlObjectShape;

/* Each includes those before. */
typedef enum {
    SL_DETAIL_BASIC,
    SL_DETAIL_SHAPE, /* moments, bounds and surface */
    SL_DETAIL_HULL,
} SlObjectDetail;

/* It starts as {0}, but for the detail. */
typedef struct {
    SlObjectDetail detail;
    SL_LIST(SlObject) list;        /* an object has an entry from each slab until they are merged */
    SL_LIST(SlObjectShape) shapes; /* one for each of those, from SL_DETAIL_SHAPE on */
    SL_LIST(SlCorner) corners;     /* for SL_DETAIL_HULL */
    SlBuffer last_slice;           /* its labels, for the next slab */
    int64_t merged;                /* the length after the last merge */
    int64_t before_last;           /* the length before the last slab */
} SlObjectAccumulator;

void sl_object_accumulator_clear(SlObjectAccumulator *objects);

/* `intensity` is on the device, with its slices `stride` apart. A failure adds nothing. */
SlStatus sl_object_accumulator_add(SlObjectAccumulator *objects, SlRun *run,
                                   const SlSelection *slab, const float *intensity, int64_t stride);

/* Takes back the slab that was added last. Only for SL_DETAIL_BASIC. */
static inline void sl_object_accumulator_undo(SlObjectAccumulator *objects)
{
    objects->list.count = objects->before_last;
}

/* Leaves one entry for each object, by rising label. */
SL_MUST_CHECK SlStatus sl_object_accumulator_merge(SlObjectAccumulator *objects);
