#include "kernels/runtime/cpu/cpu.h"
#include "kernels/tomography/cpu/fan-pair.h"
#include "kernels/tomography/kernels.h"

typedef struct {
    SlUprightPair held;
    SlBuffer fans, columns;
} Upright;

static void clear_upright(Upright *upright)
{
    sl_buffer_release(&upright->fans);
    sl_buffer_release(&upright->columns);
}

static SlStatus open_upright(Upright *upright, SlDevice *device, const SlConePair *job,
                             int64_t columns, int border, int pitch)
{
    SL_TRY(
        sl_buffer_allocate(&upright->fans, device, (int64_t)job->count * job->bins, sizeof(SlFan)));
    SL_TRY(sl_buffer_allocate(&upright->columns, device, columns * pitch, sizeof(float)));
    memset(upright->columns.data, 0, upright->columns.bytes);
    upright->held = (SlUprightPair){upright->fans.data, upright->columns.data, pitch, border};
    SL_PARALLEL_FOR(device, 4)
    for (int view = 0; view < job->count; view++)
        for (int bin = 0; bin < job->bins; bin++)
            upright->held.fans[(int64_t)view * job->bins + bin] = sl_fan(job, view, bin);
    return SL_OK;
}

SL_VECTORIZED static void project_column(SlConePair job, SlUprightPair held, int view, int bin)
{
    SlFan fan = held.fans[(int64_t)view * job.bins + bin];
    for (int first = 0; first < job.rows; first += SL_RUN) {
        float sums[SL_RUN];
        int count = sl_min(SL_RUN, job.rows - first);
        sl_project_run(&job, &held, fan, first, 1, count, sums);
        for (int i = 0; i < count; i++)
            job.views[view * job.view_stride + (int64_t)(first + i) * job.bins + bin] =
                sums[i] * sl_cone_ray(&job, &job.poses[view], bin, (float)(first + i)).length;
    }
}

SL_VECTORIZED static void project_any_column(SlConePair job, int view, int bin)
{
    for (int row = 0; row < job.rows; row++)
        job.views[view * job.view_stride + (int64_t)row * job.bins + bin] =
            sl_project_any_ray(&job, view, row, bin);
}

SlStatus sl_cpu_project_cone(SlDevice *device, const SlConePair *job)
{
    if (sl_is_fan_beam(job))
        return sl_cpu_project_fan(device, job);
    __attribute__((cleanup(clear_upright))) Upright upright = {0};
    const SlUprightPair *held = &upright.held;
    if (job->is_upright) {
        SL_TRY(open_upright(&upright, device, job, (int64_t)(job->width + 2) * (job->height + 2), 1,
                            job->slices + 3));
        SL_PARALLEL_FOR(device, 1)
        for (int y = 0; y < job->height; y++)
            for (int z = 0; z < job->slices; z++)
                for (int x = 0; x < job->width; x++)
                    held->columns[sl_volume_column(job, x, y) * held->pitch + 1 + z] =
                        job->volume[z * job->slice_stride + (int64_t)y * job->width + x];
    }
    SL_PARALLEL_FOR(device, 16)
    for (int64_t i = 0; i < (int64_t)job->count * job->bins; i++) {
        if (i % 16 == 0 && sl_device_is_cancelled(device))
            continue;
        if (job->is_upright)
            project_column(*job, *held, (int)(i / job->bins), (int)(i % job->bins));
        else
            project_any_column(*job, (int)(i / job->bins), (int)(i % job->bins));
    }
    return sl_cpu_outcome(device);
}

SL_VECTORIZED static void transpose_line(SlConePair job, SlUprightPair held, int y)
{
    for (int x = 0; x < job.width; x++)
        for (int first = 0; first < job.slices; first += SL_RUN) {
            float sums[SL_RUN];
            int count = sl_min(SL_RUN, job.slices - first);
            if (!job.is_upright)
                for (int i = 0; i < count; i++)
                    sums[i] = sl_transpose_any_voxel(&job, x, y, first + i);
            else
                sl_transpose_run(&job, &held, x, y, first, 1, count, sums);
            for (int i = 0; i < count; i++)
                job.volume[(first + i) * job.slice_stride + (int64_t)y * job.width + x] = sums[i];
        }
}

SL_VECTORIZED static void hold_view(SlConePair job, SlUprightPair held, int view)
{
    for (int row = 0; row < job.rows; row++)
        for (int bin = 0; bin < job.bins; bin++)
            held.columns[((int64_t)view * job.bins + bin) * held.pitch + held.border + row] =
                job.views[view * job.view_stride + (int64_t)row * job.bins + bin] *
                sl_cone_ray(&job, &job.poses[view], bin, (float)row).length;
}

SlStatus sl_cpu_transpose_cone(SlDevice *device, const SlConePair *job)
{
    if (sl_is_fan_beam(job))
        return sl_cpu_transpose_fan(device, job);
    __attribute__((cleanup(clear_upright))) Upright upright = {0};
    if (job->is_upright) {
        int border = sl_upright_border(job);
        SL_TRY(open_upright(&upright, device, job, (int64_t)job->count * job->bins, border,
                            job->rows + 2 * border));
        SL_PARALLEL_FOR(device, 1)
        for (int view = 0; view < job->count; view++)
            hold_view(*job, upright.held, view);
    }
    SL_PARALLEL_FOR(device, 1)
    for (int y = 0; y < job->height; y++)
        if (!sl_device_is_cancelled(device))
            transpose_line(*job, upright.held, y);
    return sl_cpu_outcome(device);
}
