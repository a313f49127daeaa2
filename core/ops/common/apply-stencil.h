/* Convolves with any kernel, by the fastest method that gives the right result. */
#pragma once

#include "core/engine/run.h"
#include "core/ops/common/stencil.h"
#include "kernels/filter/filter.h"

/* `job` lacks only its weights. */
SlStatus sl_convolve(SlRun *run, const SlStencil *stencil, SlFilter job);
