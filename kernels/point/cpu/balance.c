#include "kernels/point/kernels.h"
#include "kernels/runtime/cpu/cpu.h"

#define STRIP 256

SL_VECTORIZED static double sum_row(const float *row, const double *gains, int width)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int x = 0; x < width; x++)
        sum += sl_balance_term(row[x], gains[x]);
    return sum;
}

SL_VECTORIZED static void balance_strip(const SlBalance *job, int left, const double *row_gains,
                                        double *column_gains)
{
    double sums[STRIP] = {0};
    int count = sl_min(STRIP, job->width - left);
    for (int64_t y = 0; y < job->height; y++) {
        const float *row = job->source + y * job->width + left;
#pragma omp simd
        for (int x = 0; x < count; x++)
            sums[x] += sl_balance_term(row[x], row_gains[y]);
    }
    for (int x = 0; x < count; x++)
        column_gains[left + x] = sl_balance_gain(sums[x]);
}

SlStatus sl_cpu_balance(SlDevice *device, const SlBalance *job)
{
    int width = job->width;
    SL_SCRATCH gains = {0};
    SL_TRY(sl_buffer_allocate(&gains, device, width + job->height, sizeof(double)));
    double *column_gains = gains.data, *row_gains = column_gains + width;
    for (int i = 0; i < width + job->height; i++)
        column_gains[i] = 1;
    for (int pass = 0; pass < job->passes && !sl_device_is_cancelled(device); pass += 2) {
        SL_PARALLEL_FOR(device, 16)
        for (int64_t y = 0; y < job->height; y++)
            row_gains[y] = sl_balance_gain(sum_row(job->source + y * width, column_gains, width));
        if (pass + 1 == job->passes)
            break;
        SL_PARALLEL_FOR(device, 1)
        for (int left = 0; left < width; left += STRIP)
            balance_strip(job, left, row_gains, column_gains);
    }
    SL_PARALLEL_FOR(device, 16)
    for (int64_t y = 0; y < job->height; y++)
        for (int x = 0; x < width; x++)
            job->result[y * width + x] =
                (float)(job->source[y * width + x] * (row_gains[y] * column_gains[x]));
    return sl_cpu_outcome(device);
}
