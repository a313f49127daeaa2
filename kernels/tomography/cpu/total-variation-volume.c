#include "kernels/runtime/cpu/cpu.h"
#include "kernels/tomography/kernels.h"

/* A neighbour beyond the volume's faces is read from a row of zeros. */

SL_VECTORIZED static void find_primal(SlTvStep job, int64_t line, const float *zeros)
{
    int size = job.size;
    int64_t start = line * size, plane = (int64_t)size * size, voxels = plane * job.slices;
    const float *x = job.dual + start, *y = x + voxels, *z = y + voxels;
    const float *above = line % size > 0 ? y - size : zeros,
                *behind = line >= size ? z - plane : zeros;
    const float *image = job.image + start, *ascent = job.ascent + start,
                *gains = job.gains + start;
    float *result = job.result + start;
    result[0] = sl_tv_voxel(&job, image[0], ascent[0], gains[0],
                            x[0] + (y[0] - above[0]) + (z[0] - behind[0]));
#pragma omp simd
    for (int i = 1; i < size; i++)
        result[i] = sl_tv_voxel(&job, image[i], ascent[i], gains[i],
                                (x[i] - x[i - 1]) + (y[i] - above[i]) + (z[i] - behind[i]));
}

SL_INLINE void find_lengths(SlTvStep job, int64_t start, bool exists, float *lengths)
{
    int count = exists ? job.size : 0;
    const float *image = job.image + (exists ? start : 0),
                *gains = job.gains + (exists ? start : 0);
    for (int i = count; i <= job.size; i++)
        lengths[i] = -1;
#pragma omp simd
    for (int i = 0; i < count; i++)
        lengths[i] = sl_tv_length(&job, image[i], gains[i]);
}

SL_VECTORIZED static void move_dual(SlTvStep job, int64_t line, float *scratch)
{
    int size = job.size;
    int64_t start = line * size, plane = (int64_t)size * size, voxels = plane * job.slices;
    bool has_below = line % size < size - 1, has_next = line / size < job.slices - 1;
    float *own = scratch, *below = own + size + 1, *next = below + size + 1,
          *primal = next + size + 1;
    find_lengths(job, start, true, own);
    find_lengths(job, start + size, has_below, below);
    find_lengths(job, start + plane, has_next, next);
    memcpy(primal, job.result + start, (size_t)size * sizeof *primal);
    primal[size] = 0;
    const float *lower = has_below ? job.result + start + size : primal;
    const float *further = has_next ? job.result + start + plane : primal;
    float *x = job.next_dual + start, *y = x + voxels, *z = y + voxels;
#pragma omp simd
    for (int i = 0; i < size; i++)
        sl_tv_move(x + i, y + i, z + i, own[i], own[i + 1], below[i], next[i],
                   primal[i + 1] - primal[i], lower[i] - primal[i], further[i] - primal[i]);
}

SlStatus sl_cpu_tv_step_volume(SlDevice *device, const SlTvStep *job)
{
    SL_SCRATCH zeros = {0};
    SL_SCRATCH rows = {0};
    SL_TRY(sl_buffer_allocate(&zeros, device, job->size, sizeof(float)));
    SL_TRY(sl_cpu_allocate_per_thread(&rows, device, 4 * ((int64_t)job->size + 1), sizeof(float)));
    memset(zeros.data, 0, zeros.bytes);
    int64_t lines = (int64_t)job->slices * job->size;
    for (int step = 0; step <= SL_TV_STEPS; step++) {
        SL_PARALLEL_FOR(device, 64)
        for (int64_t line = 0; line < lines; line++)
            find_primal(*job, line, zeros.data);
        SL_PARALLEL_FOR(device, 64)
        for (int64_t line = 0; line < (step < SL_TV_STEPS ? lines : 0); line++)
            move_dual(*job, line, sl_cpu_own_part(&rows));
    }
    return SL_OK;
}
