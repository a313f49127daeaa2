/* Small boxes go through compiled networks, and all others by ranks. */
#include "kernels/filter/cpu/median.h"
#include "kernels/filter/kernels.h"

/* `values` is NULL for the constant. */
SL_INLINE void load_row(const SlMedian *job, const float *values, int left, int count,
                        int32_t *keys)
{
    if (!values) {
        memset(keys, 0, (size_t)count * sizeof *keys);
        return;
    }
    int length = job->x.length;
    int first = sl_clamp(-left, 0, count), end = sl_clamp(length - left, first, count);
#pragma omp simd
    for (int x = first; x < end; x++)
        keys[x] = sl_order_key(values[left + x]);
    for (int i = 0; i < first + count - end; i++) {
        int x = i < first ? i : i - first + end;
        int column = sl_border_index(left + x, length, job->border);
        keys[x] = column < 0 ? 0 : sl_order_key(values[column]);
    }
}

SL_INLINE void split_phases(const int32_t *row, int count, int across, int pitch, int32_t *keys)
{
#pragma omp simd
    for (int64_t x = 0; x < count / across; x++) {
#pragma GCC unroll 4
        for (int64_t phase = 0; phase < across; phase++)
            keys[phase * pitch + x] = row[x * across + phase];
    }
}

SL_VECTORIZED static void load_keys(const SlMedian *job, SlMedianTile tile, int columns, int rows,
                                    SlKeyLayout layout, int32_t *keys)
{
    int32_t whole[SL_MAX_PHASED_KEYS];
    for (int z = 0; z < job->z.taps; z++) {
        const float *plane = sl_median_plane(job, tile.plane, z);
        for (int y = 0; y < rows; y++) {
            int64_t row = sl_border_index(tile.top + y - job->y.before, job->y.length, job->border);
            int32_t *line = keys + sl_key_offset(layout, 0, y, z);
            load_row(job, plane && row >= 0 ? plane + row * job->x.length : NULL,
                     tile.left - job->x.before, columns, layout.across == 1 ? line : whole);
            if (layout.across == 2)
                split_phases(whole, columns, 2, layout.phase_pitch, line);
        }
    }
}

void sl_cpu_load_keys(const SlMedian *job, SlMedianTile tile, int columns, int rows,
                      SlKeyLayout layout, int32_t *keys)
{
    load_keys(job, tile, columns, rows, layout, keys);
}

SlStatus sl_cpu_median_of_tiles(SlDevice *device, const SlMedian *job, SlMedianMethod method)
{
    SL_SCRATCH memory = {0};
    SL_TRY(sl_cpu_allocate_per_thread(&memory, device, method.bytes, 1));
    int width = job->x.result_length, height = job->y.result_length;
    int64_t across = sl_divide_up(width, method.width), down = sl_divide_up(height, method.height);
    SL_PARALLEL_FOR(device, 2)
    for (int64_t index = 0; index < across * down * job->channels * job->z.result_length; index++) {
        if (sl_device_is_cancelled(device))
            continue;
        SlMedianTile tile = {index / (across * down), (int)(index % across) * method.width,
                             (int)(index / across % down) * method.height,
                             .memory = sl_cpu_own_part(&memory), .plan = method.plan};
        tile.width = sl_min(method.width, width - tile.left);
        tile.height = sl_min(method.height, height - tile.top);
        tile.result = job->result + (tile.plane * height + tile.top) * width + tile.left;
        method.filter(job, tile);
    }
    return sl_cpu_outcome(device);
}

SlStatus sl_cpu_median(SlDevice *device, const SlMedian *job)
{
    SlMedianMethod compiled = sl_cpu_compiled_median(job);
    return compiled.filter ? sl_cpu_median_of_tiles(device, job, compiled)
                           : sl_cpu_median_by_ranks(device, job);
}
