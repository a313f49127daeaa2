/* Filtered back-projection: the result of `reconstruct`, and where the solvers start. */
#pragma once

#include "core/ops/tomography/projector.h"
#include "core/ops/tomography/ramp.h"

typedef struct {
    SlRampFilter filter;
    bool pads_edges;
    /* Above 0, in cycles per bin: the response falls from there to 0 at twice that. */
    double band_limit;
    double scale; /* of values per pixel */
} SlFbpOptions;

/* Completes a job whose length is set with its margin and its tables: the response, the weights of
 * an offset detector's columns, and those of the angles unless they are NULL. */
SlStatus sl_fbp_design(SlRun *run, const SlScanGeometry *geometry, SlFbpOptions options,
                       const SlArc *weighted, SlBuffer *tables, SlSinogramFilter *job);

/* Slice i is made of the sinogram that starts i rows' widths after `first`, and lies `image_stride`
 * after the one before. The projector has one subset. */
SlStatus sl_fbp(SlRun *run, const SlProjector *projector, SlFbpOptions options, SlSinogram first,
                int64_t slices, float *images, int64_t image_stride);
