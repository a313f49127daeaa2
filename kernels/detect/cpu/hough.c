#include "kernels/detect/kernels.h"
#include "kernels/runtime/cpu/cpu.h"

/* Angles that a thread counts together, so that it writes whole cache lines of the accumulator. */
#define ANGLE_GROUP 16
#define BATCH 256

typedef struct {
    int32_t *x, *y;
    int64_t count;
} Voters;

SL_VECTORIZED static int count_voters(const float *row, int width)
{
    int count = 0;
#pragma omp simd reduction(+ : count)
    for (int x = 0; x < width; x++)
        count += sl_is_voter(row[x]);
    return count;
}

static SlStatus list_voters(SlDevice *device, const SlVoteLines *job, SlBuffer *storage,
                            Voters *voters)
{
    SL_SCRATCH row_starts = {0};
    SL_TRY(sl_buffer_allocate(&row_starts, device, job->height + 1, sizeof(int)));
    int *starts = row_starts.data;
    starts[0] = 0;
    SL_PARALLEL_FOR(device, 64)
    for (int64_t y = 0; y < job->height; y++)
        starts[y + 1] = count_voters(job->edges + y * job->width, job->width);
    for (int y = 0; y < job->height; y++)
        starts[y + 1] += starts[y];

    voters->count = starts[job->height];
    SL_TRY(sl_buffer_allocate(storage, device, 2 * voters->count, sizeof(int32_t)));
    voters->x = storage->data;
    voters->y = voters->x + voters->count;
    SL_PARALLEL_FOR(device, 64)
    for (int y = 0; y < job->height; y++) {
        const float *row = job->edges + (int64_t)y * job->width;
        for (int x = 0, next = starts[y]; next < starts[y + 1]; x++) {
            voters->x[next] = x;
            voters->y[next] = y;
            next += sl_is_voter(row[x]);
        }
    }
    return SL_OK;
}

/* `counts` points at the distance 0. */
SL_VECTORIZED static void vote_at_angle(const Voters *voters, SlDirection direction,
                                        int32_t *counts)
{
    int distances[BATCH];
    for (int64_t start = 0; start < voters->count; start += BATCH) {
        int count = sl_min(BATCH, sl_cpu_chunk_length(start, voters->count));
        const int32_t *x = voters->x + start, *y = voters->y + start;
#pragma omp simd
        for (int i = 0; i < count; i++)
            distances[i] = sl_line_distance(x[i], y[i], direction);
        for (int i = 0; i < count; i++)
            counts[distances[i]]++;
    }
}

SlStatus sl_cpu_vote_lines(SlDevice *device, const SlVoteLines *job)
{
    int64_t distances = 2 * job->offset + 1;
    Voters voters;
    SL_SCRATCH storage = {0};
    SL_SCRATCH columns = {0};
    SL_TRY(list_voters(device, job, &storage, &voters));
    SL_TRY(sl_cpu_allocate_per_thread(&columns, device, ANGLE_GROUP * distances, sizeof(int32_t)));
    *job->voters = voters.count;
    SL_PARALLEL_FOR(device, 1)
    for (int first = 0; first < job->angles; first += ANGLE_GROUP) {
        int group = sl_min(ANGLE_GROUP, job->angles - first);
        int32_t *counts = sl_cpu_own_part(&columns);
        memset(counts, 0, (size_t)(group * distances) * sizeof *counts);
        for (int i = 0; i < group && !sl_device_is_cancelled(device); i++)
            vote_at_angle(&voters, job->directions[first + i],
                          counts + i * distances + job->offset);
        for (int64_t row = 0; row < distances; row++)
            for (int i = 0; i < group; i++)
                job->votes[row * job->angles + first + i] = (float)counts[i * distances + row];
    }
    return sl_cpu_outcome(device);
}
