/* The table of kernels. Both back ends implement every row, or the program does not link.
 *
 * Pointers in the arguments are to the device's memory unless marked "host". A kernel may return
 * before it has run, but what it writes to the host is there on return. */
#pragma once

#include "kernels/balance.h"
#include "kernels/boxes.h"
#include "kernels/cfar.h"
#include "kernels/circles.h"
#include "kernels/contrast.h"
#include "kernels/deconvolution.h"
#include "kernels/device.h"
#include "kernels/distance.h"
#include "kernels/edges.h"
#include "kernels/expression.h"
#include "kernels/filter.h"
#include "kernels/fourier.h"
#include "kernels/hough.h"
#include "kernels/labels.h"
#include "kernels/maxima.h"
#include "kernels/measure.h"
#include "kernels/median.h"
#include "kernels/mixture.h"
#include "kernels/morphology.h"
#include "kernels/outliers.h"
#include "kernels/paganin.h"
#include "kernels/pixels.h"
#include "kernels/poisson.h"
#include "kernels/polar.h"
#include "kernels/projection.h"
#include "kernels/render.h"
#include "kernels/resample.h"
#include "kernels/resize.h"
#include "kernels/scan.h"
#include "kernels/scores.h"
#include "kernels/stripes.h"
#include "kernels/summary.h"
#include "kernels/vectors.h"
#include "kernels/watershed.h"

#define SL_KERNELS(K)                                                                              \
    K(labels_to_float, SlLabelsToFloat)                                                            \
    K(mix_planes, SlMixPlanes)                                                                     \
    K(find_range, SlFindRange)                                                                     \
    K(render, SlRender)                                                                            \
    K(filter_columns, SlColumnFilter)                                                              \
    K(filter_separable, SlFilter)                                                                  \
    K(filter_dense, SlFilter)                                                                      \
    K(filter_fft, SlFilter)                                                                        \
    K(median, SlMedian)                                                                            \
    K(filter_volume, SlVolumeFilter)                                                               \
    K(blur_residual, SlBlurResidual)                                                               \
    K(blur_update, SlBlurUpdate)                                                                   \
    K(mark_voters, SlMarkVoters)                                                                   \
    K(vote_circles, SlVoteCircles)                                                                 \
    K(find_centers, SlFindCenters)                                                                 \
    K(gradient_energy, SlGradientEnergy)                                                           \
    K(trace_edges, SlTraceEdges)                                                                   \
    K(vote_lines, SlVoteLines)                                                                     \
    K(find_maxima, SlFindMaxima)                                                                   \
    K(raise_points, SlRaisePoints)                                                                 \
    K(gather_samples, SlGatherSamples)                                                             \
    K(mixture_moments, SlMixtureMoments)                                                           \
    K(mixture_apply, SlMixtureApply)                                                               \
    K(summarize_slices, SlSummarize)                                                               \
    K(count_bins, SlCountBins)                                                                     \
    K(apply_threshold, SlApplyThreshold)                                                           \
    K(label_objects, SlLabelObjects)                                                               \
    K(fill_holes, SlFillHoles)                                                                     \
    K(measure_objects, SlMeasureObjects)                                                           \
    K(erode, SlErode)                                                                              \
    K(distance, SlDistance)                                                                        \
    K(flood_basins, SlFloodBasins)                                                                 \
    K(warp_polar, SlPolar)                                                                         \
    K(unwarp_polar, SlPolar)                                                                       \
    K(warp_affine, SlWarpAffine)                                                                   \
    K(reduce_slices, SlReduceSlices)                                                               \
    K(bin_pixels, SlBinPixels)                                                                     \
    K(shrink, SlResize)                                                                            \
    K(enlarge, SlResize)                                                                           \
    K(ring_sums, SlRingSums)                                                                       \
    K(taper, SlTaper)                                                                              \
    K(spectrum, SlSpectrum)                                                                        \
    K(correlate, SlCorrelate)                                                                      \
    K(weigh_cells, SlWeighCells)                                                                   \
    K(cfar, SlCfar)                                                                                \
    K(count_tiles, SlCountTiles)                                                                   \
    K(apply_curve, SlApplyCurve)                                                                   \
    K(blend_tiles, SlBlendTiles)                                                                   \
    K(poisson, SlPoisson)                                                                          \
    K(balance, SlBalance)                                                                          \
    K(count_overlaps, SlCountOverlaps)                                                             \
    K(split_scores, SlSplitScores)                                                                 \
    K(trace_roc, SlTraceRoc)                                                                       \
    K(compare_vectors, SlCompareVectors)                                                           \
    K(normalize_matches, SlNormalizeMatches)                                                       \
    K(pool_rois, SlPoolRois)                                                                       \
    K(expression, SlExpression)                                                                    \
    K(flat_field, SlFlatField)                                                                     \
    K(minus_log, SlMinusLog)                                                                       \
    K(remove_outliers, SlRemoveOutliers)                                                           \
    K(fill_gaps, SlFillGaps)                                                                       \
    K(column_roughness, SlColumnRoughness)                                                         \
    K(sort_columns, SlSortColumns)                                                                 \
    K(unsort_columns, SlUnsortColumns)                                                             \
    K(median_of_columns, SlMedianOfColumns)                                                        \
    K(trimmed_sums, SlTrimmedSums)                                                                 \
    K(level_columns, SlLevelColumns)                                                               \
    K(paganin, SlPaganin)                                                                          \
    K(filter_sinogram, SlSinogramFilter)                                                           \
    K(project_direct, SlProjection)                                                                \
    K(backproject_direct, SlProjection)                                                            \
    K(project_gridding, SlProjection)                                                              \
    K(backproject_gridding, SlProjection)                                                          \
    K(project_log_polar, SlProjection)                                                             \
    K(backproject_log_polar, SlProjection)                                                         \
    K(em_residual, SlEmResidual)                                                                   \
    K(em_update, SlEmUpdate)

SL_BEGIN_C

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a name */
#define SL_KERNEL_ENTRY(name, Arguments) SlStatus (*name)(SlDevice *, const Arguments *);
struct SlKernels {
    SL_KERNELS(SL_KERNEL_ENTRY)
};

#define SL_KERNEL_PROTOTYPES(name, Arguments)                                                      \
    SlStatus sl_cpu_##name(SlDevice *device, const Arguments *job);                                \
    SlStatus sl_cuda_##name(SlDevice *device, const Arguments *job);
SL_KERNELS(SL_KERNEL_PROTOTYPES)

SL_END_C
