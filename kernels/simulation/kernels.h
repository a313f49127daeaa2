/* The table of kernels that simulate light and draw random fields. */
#pragma once

#include "kernels/runtime/kernel-table.h"
#include "kernels/simulation/hologram.h"
#include "kernels/simulation/photons.h"
#include "kernels/simulation/random-field.h"

#define SL_SIMULATION_KERNELS(K)                                                                   \
    K(assign_media, SlAssignMedia)                                                                 \
    K(trace_photons, SlTracePhotons)                                                               \
    K(scale_tracks, SlScaleTracks)                                                                 \
    K(tabulate_waves, SlSuperpose)                                                                 \
    K(superpose, SlSuperpose)                                                                      \
    K(superpose_on_grid, SlSuperpose)                                                              \
    K(far_field, SlFarField)                                                                       \
    K(field_gains, SlFieldGains)                                                                   \
    K(filter_field, SlFilterField)                                                                 \
    K(perturb_data, SlPerturbData)                                                                 \
    K(add_scaled, SlAddScaled)                                                                     \
    K(add_squares, SlAddSquares)

SL_BEGIN_C
SL_SIMULATION_KERNELS(SL_DECLARE_KERNEL)
SL_END_C
