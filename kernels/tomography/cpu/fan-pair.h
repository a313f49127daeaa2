/* The pair of cone-pair.h for a fan beam, whose one row gives no runs to vectorise along. */
#pragma once

#include "kernels/runtime/device.h"
#include "kernels/tomography/cone-pair.h"

static inline bool sl_is_fan_beam(const SlConePair *job)
{
    return job->is_upright && job->rows == 1 && job->slices == 1 && job->center_row == 0 &&
           job->source_slice == 0;
}

SlStatus sl_cpu_project_fan(SlDevice *device, const SlConePair *job);
SlStatus sl_cpu_transpose_fan(SlDevice *device, const SlConePair *job);
