#include "kernels/runtime/cpu/cpu.h"
#include "kernels/runtime/cpu/fft.h"
#include "kernels/simulation/kernels.h"

SlStatus sl_cpu_field_gains(SlDevice *device, const SlFieldGains *job)
{
    SL_PARALLEL_FOR(device, 16)
    for (int row = 0; row < job->side; row++)
        if (!sl_device_is_cancelled(device))
            for (int u = 0; u <= job->side / 2; u++)
                sl_field_gains_at(job, u, row);
    return sl_cpu_outcome(device);
}

SL_VECTORIZED static void apply_gains(float *pairs, const float *gains, int64_t count)
{
#pragma omp simd
    for (int64_t i = 0; i < count; i++) {
        pairs[2 * i] *= gains[i];
        pairs[2 * i + 1] *= gains[i];
    }
}

static void load_row(const SlFilterField *job, int y, float *row)
{
    int copied = job->source ? job->size : 0;
    if (copied > 0)
        memcpy(row, job->source + (int64_t)y * job->size, (size_t)copied * sizeof *row);
    for (int x = copied; x < job->side; x++)
        row[x] = sl_field_sample(job, x, y);
}

static double store_row(const SlFilterField *shared, int y, const float *row)
{
    const SlFilterField job = *shared; /* which no store can then change */
    double product = 0;
    for (int x = 0; x < job.size; x++)
        product += sl_field_store(&job, x, y, row[x]);
    return product;
}

SlStatus sl_cpu_filter_field(SlDevice *device, const SlFilterField *job)
{
    int side = job->side, columns = side / 2 + 1;
    int64_t pitch = sl_divide_up(columns, 8) * 8;
    SlCpuFft fft;
    SL_SCRATCH half = {0};
    SL_SCRATCH rows = {0};
    SL_SCRATCH partial = {0};
    SL_TRY(sl_cpu_fft_real(side, 1, &fft));
    SL_TRY(sl_buffer_allocate(&half, device, pitch * side, sizeof(fftwf_complex)));
    SL_TRY(sl_cpu_allocate_per_thread(&rows, device, side, sizeof(float)));
    SL_TRY(sl_buffer_allocate(&partial, device, job->size, sizeof(double)));
    SlCpuRows all = {half.data, pitch, 0, side}, slice = {half.data, pitch, 0, job->size};
    SlCpuRows filled = job->source ? slice : all;
    double *products = partial.data;

    SL_PARALLEL_FOR(device, 16)
    for (int y = 0; y < filled.count; y++) {
        load_row(job, y, sl_cpu_own_part(&rows));
        fftwf_execute_dft_r2c(fft.forward, sl_cpu_own_part(&rows), all.data + y * pitch);
    }
    SL_TRY(sl_cpu_fft_columns(device, &(SlCpuColumnFft){filled, all, columns, side, false, NULL}));
    SL_PARALLEL_FOR(device, 64)
    for (int64_t y = 0; y < side; y++)
        apply_gains(all.data[y * pitch], job->gains + y * columns, columns);
    SL_TRY(sl_cpu_fft_columns(device, &(SlCpuColumnFft){all, slice, columns, side, true, NULL}));
    SL_PARALLEL_FOR(device, 16)
    for (int y = 0; y < job->size; y++) {
        fftwf_execute_dft_c2r(fft.inverse, all.data + y * pitch, sl_cpu_own_part(&rows));
        products[y] = store_row(job, y, sl_cpu_own_part(&rows));
    }
    for (int y = 0; job->product && y < job->size; y++)
        *job->product += products[y];
    return SL_OK;
}

SlStatus sl_cpu_perturb_data(SlDevice *device, const SlPerturbData *job)
{
    SL_PARALLEL_FOR(device, 16)
    for (int64_t row = 0; row < job->rows; row++)
        for (int bin = 0; bin < job->bins; bin++)
            job->result[row * job->bins + bin] = sl_perturb_datum(job, row, bin);
    return SL_OK;
}

SL_VECTORIZED static void add_scaled(SlAddScaled job, int64_t start, int count)
{
#pragma omp simd
    for (int64_t i = start; i < start + count; i++)
        job.result[i] = (job.first ? job.first[i] : 0) + job.factor * job.second[i];
}

SlStatus sl_cpu_add_scaled(SlDevice *device, const SlAddScaled *job)
{
    SL_PARALLEL_FOR(device, 1)
    for (int64_t start = 0; start < job->count; start += SL_CPU_CHUNK)
        add_scaled(*job, start, sl_cpu_chunk_length(start, job->count));
    return SL_OK;
}

SlStatus sl_cpu_add_squares(SlDevice *device, const SlAddSquares *job)
{
    SL_PARALLEL_FOR(device, SL_CPU_CHUNK)
    for (int64_t i = 0; i < job->count; i++) {
        job->squares[i] += job->values[i] * job->values[i];
        job->root[i] = job->scale * sqrtf(job->squares[i]);
    }
    return SL_OK;
}
