/* A table holds the minimum of `span` voxels from each one on, and any chord up to twice as long is
 * the lesser of two entries. The span doubles from pass to pass. A few short chords are read voxel
 * by voxel instead, which spares the first passes. */
#include "kernels/filter/kernels.h"
#include "kernels/runtime/cuda/voxels.cuh"

#include <memory>
#include <new>

namespace
{

/* Bounds the time of one launch, so that a large ball can be cancelled. */
constexpr int64_t LOOKUPS_PER_LAUNCH = int64_t{1} << 35;

/* Chords up to this length are read voxel by voxel, if that takes few more lookups. */
constexpr int LONGEST_READ = 9, SPARE_LOOKUPS = 64;
/* The span that can follow 1 when they are. */
constexpr int JUMP = 8;

/* Its rows have `margin` more voxels at each end. */
struct Table {
    float *values;
    SlExtent extent;
    int margin, span;
};

__global__ void load_table(SlErode job, Table table, SlRowPieces pieces)
{
    int width = job.voxels.extent.width;
    pieces.fill(table.values, (int64_t)table.extent.width * table.extent.height,
                [&](int padded_x, int y, int64_t z) {
                    int x = padded_x - table.margin;
                    float value = sl_erosion_input(&job, z, y * width + sl_clamp(x, 0, width - 1));
                    return x >= 0 && x < width ? value : INFINITY;
                });
}

/* Entries that run past the end of their row are never looked up. A factor above 2 starts from
 * a span of 1. */
template <int FACTOR>
__global__ void widen_span(const float *__restrict__ from, float *to, int64_t count, int span)
{
    sl_map(count, to, [=](int64_t i) {
        const float *first = from + min(i, count - 1 - (FACTOR - 1) * span);
        float least = *first;
#pragma unroll
        for (int k = 1; k < FACTOR; k++)
            least = fminf(least, first[k * (FACTOR == 2 ? span : 1)]);
        return least;
    });
}

struct Pass {
    const SlChord *chords;
    int count;
    bool is_first, is_last;
};

template <bool IS_SPAN_ONE>
__global__ void __launch_bounds__(SL_BLOCK_THREADS)
    look_up_chords(SlErode job, Table table, Pass pass, SlTiles tiles)
{
    constexpr int ROWS = SlPatches::ROWS;
    SlExtent extent = job.voxels.extent;
    SlTiles::Place place = tiles.place();
    int x = place.left + threadIdx.x % SL_WARP, top = place.top + threadIdx.x / SL_WARP * ROWS;
    if (x >= extent.width || top >= extent.height)
        return;
    float *result = job.result + place.plane * job.result_stride;
    float least[ROWS];
#pragma unroll
    for (int i = 0; i < ROWS; i++)
        least[i] =
            pass.is_first ? INFINITY : result[min(top + i, extent.height - 1) * extent.width + x];
    for (int k = 0; k < pass.count; k++) {
        SlChord chord = pass.chords[k];
        int64_t z = job.first_slice + place.plane + chord.dz;
        if (z < 0 || z >= extent.depth)
            continue;
        int first_y = top + chord.dy, second = 2 * chord.reach + 1 - table.span;
        const float *entry = table.values + (z * extent.height + first_y) * table.extent.width +
                             table.margin + x - chord.reach;
#pragma unroll
        for (int i = 0; i < ROWS; i++, entry += table.extent.width) {
            if ((unsigned)(first_y + i) >= (unsigned)extent.height)
                continue;
            if constexpr (IS_SPAN_ONE) {
#pragma unroll
                for (int step = 0; step < LONGEST_READ; step++)
                    least[i] = fminf(least[i], step <= second ? __ldg(entry + step) : INFINITY);
            } else {
                least[i] = fminf(least[i], fminf(__ldg(entry), __ldg(entry + second)));
            }
        }
    }
#pragma unroll
    for (int i = 0; i < ROWS; i++)
        if (int pixel = (top + i) * extent.width + x; top + i < extent.height)
            result[pixel] =
                pass.is_last ? sl_erosion_output(&job, place.plane, pixel, least[i]) : least[i];
}

bool has_few_short_chords(const SlErode &job)
{
    int lookups = 0;
    for (int i = 0; i < job.chord_count; i++)
        if (int length = 2 * job.chords[i].reach + 1; length <= LONGEST_READ)
            lookups += length - 1;
    return lookups <= SPARE_LOOKUPS;
}

} // namespace

SlStatus sl_cuda_erode(SlDevice *device, const SlErode *job)
{
    int count = job->chord_count, margin = sl_widest_reach(job);
    int second = has_few_short_chords(*job) ? JUMP : 2;
    bool reads_all = second == JUMP && 2 * margin + 1 <= LONGEST_READ;
    auto span_of = [=](SlChord chord) {
        int length = 2 * chord.reach + 1;
        return reads_all || length < second ? 1 : 1 << (31 - __builtin_clz(length));
    };
    std::unique_ptr<SlChord[]> sorted(new (std::nothrow) SlChord[count]);
    if (!sorted)
        return SL_OUT_OF_MEMORY;
    std::copy_n(job->chords, count, sorted.get());
    std::stable_sort(&sorted[0], &sorted[count],
                     [&](SlChord a, SlChord b) { return span_of(a) < span_of(b); });

    SlExtent extent = job->voxels.extent;
    SlExtent padded = {extent.width + 2 * margin, extent.height, extent.depth};
    int64_t entries = padded.depth * padded.height * padded.width;
    SL_SCRATCH chords = {};
    SL_SCRATCH storage = {};
    SL_TRY(sl_buffer_upload(&chords, device, sorted.get(), count, sizeof(SlChord)));
    SL_TRY(sl_buffer_allocate(&storage, device, (span_of(sorted[count - 1]) > 1 ? 2 : 1) * entries,
                              sizeof(float)));
    Table table = {(float *)storage.data, padded, margin, 1};
    float *spare = table.values + entries;
    SlRowPieces pieces(padded);
    SL_TRY(sl_cuda_launch(device, load_table, pieces.grid(), *job, table, pieces));

    SlPatches patches(extent.width, extent.height);
    int64_t most = sl_divide_up(LOOKUPS_PER_LAUNCH, job->slices * sl_extent_pixels(extent));
    for (int first = 0, end = 0; first < count; first = end) {
        while (table.span < span_of(sorted[first])) {
            int factor = table.span == 1 ? second : 2;
            SL_TRY(sl_cuda_launch(device, factor == 2 ? widen_span<2> : widen_span<JUMP>,
                                  sl_grid_for_each(entries), table.values, spare, entries,
                                  table.span));
            std::swap(table.values, spare);
            table.span *= factor;
        }
        while (end < count && end - first < most && span_of(sorted[end]) == table.span)
            end++;
        Pass pass = {(const SlChord *)chords.data + first, end - first, first == 0, end == count};
        SL_TRY(sl_cuda_launch(device,
                              table.span == 1 ? look_up_chords<true> : look_up_chords<false>,
                              patches.grid(job->slices), *job, table, pass, patches.tiles));
        if (end - first == most)
            SL_TRY(sl_cuda_pace(device));
    }
    return SL_OK;
}
