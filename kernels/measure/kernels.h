/* The table of kernels that measure and score. */
#pragma once

#include "kernels/measure/label-map.h"
#include "kernels/measure/measure.h"
#include "kernels/measure/scores.h"
#include "kernels/measure/shapes.h"
#include "kernels/measure/summary.h"
#include "kernels/measure/thickness.h"
#include "kernels/measure/vectors.h"
#include "kernels/runtime/kernel-table.h"

#define SL_MEASURE_KERNELS(K)                                                                      \
    K(summarize_slices, SlSummarize)                                                               \
    K(count_bins, SlCountBins)                                                                     \
    K(apply_threshold, SlApplyThreshold)                                                           \
    K(measure_objects, SlMeasureObjects)                                                           \
    K(measure_shapes, SlMeasureShapes)                                                             \
    K(list_corners, SlListCorners)                                                                 \
    K(map_labels, SlMapLabels)                                                                     \
    K(local_thickness, SlLocalThickness)                                                           \
    K(count_overlaps, SlCountOverlaps)                                                             \
    K(split_scores, SlSplitScores)                                                                 \
    K(trace_roc, SlTraceRoc)                                                                       \
    K(compare_vectors, SlCompareVectors)

SL_BEGIN_C
SL_MEASURE_KERNELS(SL_DECLARE_KERNEL)
SL_END_C
