#include "kernels/runtime/cpu/cpu.h"
#include "kernels/segment/kernels.h"

/* Threads that work far apart seldom meet in the forest. */
#define BAND_ROWS 64

SL_VECTORIZED static void pack_row(const SlLabelObjects *job, const SlRuns *runs, int64_t row)
{
    const SlVoxels *voxels = &job->voxels;
    SlWordPlace place = sl_word_place(runs, voxels->extent.height, row, 0);
    bool is_plain = !voxels->holds_labels && !voxels->mask && job->object_class == SL_ANY_CLASS;
    uint32_t keys[1 + SL_WORD_BITS] = {0}; /* after that of the voxel before */
    for (int column = 0; column < runs->words_per_row; column++) {
        int count = sl_min(SL_WORD_BITS, voxels->extent.width - column * SL_WORD_BITS);
        int start = place.y * voxels->extent.width + column * SL_WORD_BITS;
        uint32_t members = 0, starts = 0;
        if (is_plain) {
            const float *values = (const float *)voxels->values + place.z * voxels->stride + start;
#pragma omp simd reduction(| : members)
            for (int i = 0; i < count; i++)
                members |= (uint32_t)(fabsf(values[i]) > 0) << i;
            starts = members & ~(members << 1 | keys[0]);
            keys[0] = members >> 31;
        } else {
            for (int i = 0; i < count; i++) {
                keys[1 + i] = sl_object_key(job, place.z, start + i);
                members |= (uint32_t)(keys[1 + i] != 0) << i;
                starts |= (uint32_t)(keys[1 + i] != 0 && keys[1 + i] != keys[i]) << i;
            }
            keys[0] = keys[count];
        }
        runs->members[place.word + column] = members;
        runs->starts[place.word + column] = starts;
    }
}

SL_VECTORIZED static int64_t count_runs(const SlRuns *runs, int64_t words)
{
    int64_t count = 0;
    for (int64_t word = 0; word < words; word++) {
        runs->runs_before[word] = (uint32_t)count;
        count += sl_count_bits(runs->starts[word]);
    }
    return count;
}

SL_VECTORIZED static void link_row(const SlLabelObjects *job, const SlRuns *runs, int64_t row)
{
    SlWordPlace place = sl_word_place(runs, job->voxels.extent.height, row, 0);
    for (; place.column < runs->words_per_row; place.column++, place.word++)
        sl_link_word(job, runs, place);
}

SL_VECTORIZED static void weigh_row(const SlLabelObjects *job, const SlRuns *runs, int64_t row)
{
    SlWordPlace place = sl_word_place(runs, job->voxels.extent.height, row, 0);
    for (; place.column < runs->words_per_row; place.column++, place.word++)
        sl_weigh_word(job, runs, place);
}

/* Every run has its number by now, not the roots alone. */
SL_VECTORIZED static void paint_row(const SlLabelObjects *job, const SlRuns *runs, int64_t row)
{
    int width = job->voxels.extent.width;
    for (int column = 0; column < runs->words_per_row; column++) {
        int64_t word = row * runs->words_per_row + column;
        uint32_t members = runs->members[word], starts = runs->starts[word];
        uint32_t run = runs->runs_before[word] - 1;
        int left = column * SL_WORD_BITS, count = sl_min(SL_WORD_BITS, width - left);
        uint32_t *result = job->result + row * width + left;
        if (starts == 0) {
            uint32_t number = members != 0 ? runs->numbers[run] : 0;
#pragma omp simd
            for (int i = 0; i < count; i++)
                result[i] = members >> i & 1 ? number : 0;
            continue;
        }
        memset(result, 0, (size_t)count * sizeof *result);
        for (; members != 0; members &= members - 1) {
            int bit = sl_lowest_bit(members);
            run += starts >> bit & 1;
            result[bit] = runs->numbers[run];
        }
    }
}

SlStatus sl_cpu_label_objects(SlDevice *device, const SlLabelObjects *job)
{
    SlExtent extent = job->voxels.extent;
    SlRuns runs = {.words_per_row = (int)sl_divide_up(extent.width, SL_WORD_BITS)};
    int64_t rows = extent.depth * extent.height, words = rows * runs.words_per_row;
    SL_SCRATCH of_words = {0};
    SL_TRY(sl_buffer_allocate(&of_words, device, 3 * words, sizeof(uint32_t)));
    runs.members = of_words.data;
    runs.starts = runs.members + words;
    runs.runs_before = runs.starts + words;
    SL_PARALLEL_FOR(device, BAND_ROWS)
    for (int64_t row = 0; row < rows; row++)
        pack_row(job, &runs, row);
    int64_t count = count_runs(&runs, words);
    if (count > UINT32_MAX)
        return SL_OUT_OF_MEMORY;

    SL_SCRATCH of_runs = {0};
    SL_SCRATCH sizes = {0};
    SL_TRY(sl_buffer_allocate(&of_runs, device, 2 * count, sizeof(uint32_t)));
    runs.parents = of_runs.data;
    runs.numbers = runs.parents + count;
    for (uint32_t run = 0; run < count; run++)
        runs.parents[run] = run;
    SL_PARALLEL_FOR(device, BAND_ROWS)
    for (int64_t row = 0; row < rows; row++)
        link_row(job, &runs, row);
    SL_TRY(sl_cpu_outcome(device));
    for (uint32_t run = 0; run < count; run++)
        runs.parents[run] = runs.parents[runs.parents[run]];

    if (sl_filters_objects(job)) {
        SL_TRY(sl_buffer_allocate(&sizes, device, count, sizeof(uint64_t)));
        runs.sizes = memset(sizes.data, 0, sizes.bytes);
        SL_PARALLEL_FOR(device, BAND_ROWS)
        for (int64_t row = 0; row < rows; row++)
            weigh_row(job, &runs, row);
    }
    uint32_t objects = 0;
    for (uint32_t run = 0; run < count; run++) {
        runs.numbers[run] = sl_run_starts_object(job, &runs, run) ? ++objects : 0;
        runs.numbers[run] = runs.numbers[runs.parents[run]];
    }
    *job->count = objects;
    SL_PARALLEL_FOR(device, BAND_ROWS)
    for (int64_t row = 0; row < rows; row++)
        paint_row(job, &runs, row);
    return SL_OK;
}

SlStatus sl_cpu_fill_holes(SlDevice *device, const SlFillHoles *job)
{
    SlExtent extent = job->voxels.extent;
    SL_PARALLEL_FOR(device, BAND_ROWS)
    for (int64_t row = 0; row < extent.depth * extent.height; row++) {
        int64_t z = row / extent.height;
        int start = (int)(row % extent.height) * extent.width;
        for (int x = 0; x < extent.width; x++)
            job->result[row * extent.width + x] = sl_filled_at(job, z, start + x);
    }
    return SL_OK;
}
