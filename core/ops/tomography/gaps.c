#include "core/ops/tomography/gaps.h"

#include "kernels/tomography/kernels.h"

SlStatus sl_fill_gaps(SlRun *run, const float **values, int64_t rows, int bins, SlBuffer *filled)
{
    SlRange range;
    SL_TRY(sl_run_find_range(run, *values, rows * bins, &range));
    if (range.not_finite == 0)
        return SL_OK;
    sl_findings_add_note(run->findings,
                         _("values that are not finite were interpolated along the detector"));
    SL_TRY(sl_buffer_allocate(filled, run->device, rows * bins, sizeof(float)));
    SlFillGaps job = {{(int)rows, bins, 1, bins}, *values, filled->data, NULL, NULL};
    *values = filled->data;
    return SL_KERNEL(run, fill_gaps, &job);
}
