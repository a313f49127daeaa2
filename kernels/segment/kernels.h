/* The table of kernels of segmentation. */
#pragma once

#include "kernels/runtime/kernel-table.h"
#include "kernels/segment/classes.h"
#include "kernels/segment/distance.h"
#include "kernels/segment/labels.h"
#include "kernels/segment/mixture.h"
#include "kernels/segment/samples.h"
#include "kernels/segment/watershed.h"

#define SL_SEGMENT_KERNELS(K)                                                                      \
    K(gather_samples, SlGatherSamples)                                                             \
    K(collect_rare, SlCollectRare)                                                                 \
    K(sift_samples, SlSiftSamples)                                                                 \
    K(mixture_moments, SlMixtureMoments)                                                           \
    K(mixture_apply, SlMixtureApply)                                                               \
    K(combine_pair, SlCombinePair)                                                                 \
    K(gather_pixels, SlGatherPixels)                                                               \
    K(score_classes, SlScoreClasses)                                                               \
    K(boundary_costs, SlBoundaryCosts)                                                             \
    K(smooth_scores, SlSmoothScores)                                                               \
    K(choose_classes, SlChooseClasses)                                                             \
    K(label_objects, SlLabelObjects)                                                               \
    K(fill_holes, SlFillHoles)                                                                     \
    K(distance, SlDistance)                                                                        \
    K(erode_mask, SlErodeMask)                                                                     \
    K(smooth_heights, SlSmoothHeights)                                                             \
    K(flood_basins, SlFloodBasins)

SL_BEGIN_C
SL_SEGMENT_KERNELS(SL_DECLARE_KERNEL)
SL_END_C
