/* Aligns by least squares, where phase correlation falls short: the window that it needs outweighs
 * a smooth image, the rim of a gap pulls it, and it knows no depth. */
#pragma once

#include "core/ops/geometry/alignment.h"

/* Whether the detail that the two planes share, after the move, is fine enough for phase
 * correlation. */
SlStatus sl_has_fine_detail(SlRun *run, const SlAlignedPair *images, SlAlignment alignment,
                            bool *has_detail);

/* Sets dz, to about a slice, from the move within the slices. */
SlStatus sl_find_depth_shift(SlRun *run, const SlAlignedPair *images, SlAlignment *alignment);

/* Refines the alignment, and each of the other starts unless one fits nearly perfectly. The best
 * replaces it, if the images then differ by little more than a gain and an offset. */
SlStatus sl_refine_alignment(SlRun *run, const SlAlignedPair *images, const SlAlignment *others,
                             int count, SlAlignment *alignment);
