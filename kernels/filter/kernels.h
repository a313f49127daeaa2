/* The table of kernels of filters. */
#pragma once

#include "kernels/filter/background.h"
#include "kernels/filter/deconvolution.h"
#include "kernels/filter/filter.h"
#include "kernels/filter/fourier.h"
#include "kernels/filter/median.h"
#include "kernels/filter/missing.h"
#include "kernels/filter/morphology.h"
#include "kernels/runtime/kernel-table.h"

#define SL_FILTER_KERNELS(K)                                                                       \
    K(filter_columns, SlColumnFilter)                                                              \
    K(filter_separable, SlFilter)                                                                  \
    K(filter_dense, SlFilter)                                                                      \
    K(filter_fft, SlFilter)                                                                        \
    K(median, SlMedian)                                                                            \
    K(filter_volume, SlVolumeFilter)                                                               \
    K(blur_residual, SlBlurResidual)                                                               \
    K(blur_update, SlBlurUpdate)                                                                   \
    K(split_finite, SlSplitFinite)                                                                 \
    K(divide_by_weights, SlDivideByWeights)                                                        \
    K(erode, SlErode)                                                                              \
    K(block_means, SlBlockMeans)                                                                   \
    K(subtract_background, SlSubtractBackground)                                                   \
    K(local_contrast, SlLocalContrast)                                                             \
    K(taper, SlTaper)                                                                              \
    K(spectrum, SlSpectrum)                                                                        \
    K(correlate, SlCorrelate)

SL_BEGIN_C
SL_FILTER_KERNELS(SL_DECLARE_KERNEL)
SL_END_C
