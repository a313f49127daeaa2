/* The table of kernels of detectors. */
#pragma once

#include "kernels/detect/boxes.h"
#include "kernels/detect/cfar.h"
#include "kernels/detect/circles.h"
#include "kernels/detect/edges.h"
#include "kernels/detect/hough.h"
#include "kernels/detect/line-ends.h"
#include "kernels/detect/plateaus.h"
#include "kernels/runtime/kernel-table.h"

#define SL_DETECT_KERNELS(K)                                                                       \
    K(mark_voters, SlMarkVoters)                                                                   \
    K(vote_circles, SlVoteCircles)                                                                 \
    K(find_centers, SlFindCenters)                                                                 \
    K(gradient_energy, SlGradientEnergy)                                                           \
    K(trace_edges, SlTraceEdges)                                                                   \
    K(vote_lines, SlVoteLines)                                                                     \
    K(find_line_ends, SlFindLineEnds)                                                              \
    K(find_maxima, SlFindMaxima)                                                                   \
    K(join_plateaus, SlJoinPlateaus)                                                               \
    K(raise_points, SlRaisePoints)                                                                 \
    K(weigh_cells, SlWeighCells)                                                                   \
    K(cfar, SlCfar)                                                                                \
    K(normalize_matches, SlNormalizeMatches)                                                       \
    K(pool_rois, SlPoolRois)

SL_BEGIN_C
SL_DETECT_KERNELS(SL_DECLARE_KERNEL)
SL_END_C
