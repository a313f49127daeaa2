#include "kernels/runtime/cpu/cpu.h"
#include "kernels/tomography/kernels.h"

/* Returns the number of bad samples at live pixels. */
SL_VECTORIZED static int correct_row(const float *row, const float *flat, const float *dark,
                                     float *result, int width)
{
    int suspects = 0, bad = 0;
#pragma omp simd reduction(+ : suspects)
    for (int x = 0; x < width; x++) {
        float span = flat[x] - dark[x], transmission = (row[x] - dark[x]) / span;
        result[x] = transmission;
        suspects +=
            !((span > 0) & (span <= FLT_MAX) & (row[x] > dark[x]) & (transmission <= FLT_MAX));
    }
    for (int x = 0; suspects > 0 && x < width; x++) {
        if (!sl_needs_repair(row, flat, dark, x, width))
            continue;
        result[x] = sl_repair_sample(row, flat, dark, x, width);
        bad += sl_is_live_pixel(flat[x], dark[x]);
    }
    return bad;
}

SlStatus sl_cpu_flat_field(SlDevice *device, const SlFlatField *job)
{
    int64_t dead = 0, bad = 0;
    for (int64_t i = 0; i < job->field_rows * job->width; i++)
        dead += !sl_is_live_pixel(job->flat[i], job->dark[i]);
#pragma omp parallel for num_threads(device->threads) reduction(+ : bad)
    for (int64_t row = 0; row < job->rows; row++) {
        int64_t field = row % job->field_rows * job->width;
        bad += correct_row(job->source + row * job->width, job->flat + field, job->dark + field,
                           job->result + row * job->width, job->width);
    }
    job->counts[0] = dead;
    job->counts[1] = bad;
    return SL_OK;
}

SL_VECTORIZED static void follow_in_frame(SlFollowDrift job, int64_t frame)
{
    float *values = job.transmission + frame * job.frame_pixels,
          share = sl_drift_share(&job, frame);
#pragma omp simd
    for (int64_t i = 0; i < job.frame_pixels; i++)
        values[i] *= sl_drift_gain(job.early[i], job.late[i], job.dark[i], share);
}

SlStatus sl_cpu_follow_drift(SlDevice *device, const SlFollowDrift *job)
{
    SL_PARALLEL_FOR(device, 1)
    for (int64_t frame = 0; frame < job->frames; frame++)
        follow_in_frame(*job, frame);
    return SL_OK;
}
