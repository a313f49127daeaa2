/* Filtered back-projection for a diverging beam or a tilted axis (Feldkamp, Davis and Kress 1984).
 */
#pragma once

#include "core/ops/tomography/fbp.h"

/* For prepare(). Gives the node its secondary input "filtered", which is cached apart from the
 * slices, and lets it read that in parts. `geometry` must live as long as the node. */
void sl_fdk_prepare(SlNode *node, const SlScanGeometry *geometry, SlFbpOptions options);

/* The detector rows to read for some slices. Neighbouring slices get the same ones. */
SlSpan sl_fdk_rows(const SlScanGeometry *geometry, SlSpan slices);

/* The run() of such a node, whose region's input has those rows. */
SlStatus sl_fdk_run(SlRun *run, const SlScanGeometry *geometry);

/* Fills the whole grid, margins included, from finite views that are each one row of `views`. */
SlStatus sl_fdk(SlRun *run, const SlScanGeometry *geometry, SlFbpOptions options, SlSinogram views,
                float *volume);
