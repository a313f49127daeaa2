/* The table of kernels of tomography. */
#pragma once

#include "kernels/runtime/kernel-table.h"
#include "kernels/tomography/cone-pair.h"
#include "kernels/tomography/flat-field.h"
#include "kernels/tomography/outliers.h"
#include "kernels/tomography/paganin.h"
#include "kernels/tomography/projection.h"
#include "kernels/tomography/resample-views.h"
#include "kernels/tomography/solver.h"
#include "kernels/tomography/stripes.h"

#define SL_TOMOGRAPHY_KERNELS(K)                                                                   \
    K(flat_field, SlFlatField)                                                                     \
    K(follow_drift, SlFollowDrift)                                                                 \
    K(remove_outliers, SlRemoveOutliers)                                                           \
    K(fill_gaps, SlFillGaps)                                                                       \
    K(column_roughness, SlColumnRoughness)                                                         \
    K(sort_columns, SlSortColumns)                                                                 \
    K(unsort_columns, SlUnsortColumns)                                                             \
    K(median_of_columns, SlMedianOfColumns)                                                        \
    K(trimmed_sums, SlTrimmedSums)                                                                 \
    K(level_columns, SlLevelColumns)                                                               \
    K(segment_means, SlSegmentMeans)                                                               \
    K(limit_correction, SlLimitCorrection)                                                         \
    K(resample_views, SlResampleViews)                                                             \
    K(paganin, SlPaganin)                                                                          \
    K(filter_sinogram, SlSinogramFilter)                                                           \
    K(project_direct, SlProjection)                                                                \
    K(backproject_direct, SlProjection)                                                            \
    K(project_gridding, SlProjection)                                                              \
    K(backproject_gridding, SlProjection)                                                          \
    K(project_log_polar, SlProjection)                                                             \
    K(backproject_log_polar, SlProjection)                                                         \
    K(weigh_views, SlWeighViews)                                                                   \
    K(backproject_cone, SlConeBackprojection)                                                      \
    K(project_cone, SlConePair)                                                                    \
    K(transpose_cone, SlConePair)                                                                  \
    K(em_residual, SlEmResidual)                                                                   \
    K(em_update, SlEmUpdate)                                                                       \
    K(extrapolate, SlExtrapolate)                                                                  \
    K(misfit, SlMisfit)                                                                            \
    K(add_measured, SlAddMeasured)                                                                 \
    K(map_disc, SlMapDisc)                                                                         \
    K(tv_step, SlTvStep)                                                                           \
    K(tv_step_volume, SlTvStep)

SL_BEGIN_C
SL_TOMOGRAPHY_KERNELS(SL_DECLARE_KERNEL)
SL_END_C
