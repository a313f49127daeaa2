#include "kernels/runtime/cpu/cpu.h"
#include "kernels/tomography/kernels.h"

/* A tile's shadow in one view stays in the first-level cache. */
#define TILE_WIDTH 64
#define TILE_HEIGHT 8
#define TILE_DEPTH 8

SL_VECTORIZED static void weigh_view(SlWeighViews job, int view, float *weights)
{
    for (int bin = 0; bin < job.bins; bin++)
        weights[bin] = sl_column_weight(&job, view, bin);
    for (int row = 0; row < job.rows; row++) {
        const float *source = job.source + view * job.source_stride + (int64_t)row * job.bins;
        float *result = job.result + ((int64_t)view * job.rows + row) * job.bins;
#pragma omp simd
        for (int bin = 0; bin < job.bins; bin++)
            result[bin] = source[bin] * weights[bin] * sl_ray_cosine(&job, row, bin);
    }
}

SlStatus sl_cpu_weigh_views(SlDevice *device, const SlWeighViews *job)
{
    SL_SCRATCH weights = {0};
    SL_TRY(sl_cpu_allocate_per_thread(&weights, device, job->bins, sizeof(float)));
    SL_PARALLEL_FOR(device, 1)
    for (int view = 0; view < job->views; view++)
        weigh_view(*job, view, sl_cpu_own_part(&weights));
    return SL_OK;
}

/* Two neighbours in one load. */
typedef double __attribute__((aligned(4), may_alias)) Pair;

SL_INLINE float blend_pair(Pair pair, float share)
{
    uint64_t bits;
    memcpy(&bits, &pair, sizeof bits);
    uint32_t low = (uint32_t)bits, high = (uint32_t)(bits >> 32);
    float left, right;
    memcpy(&left, __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? &low : &high, sizeof left);
    memcpy(&right, __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? &high : &low, sizeof right);
    return left + share * (right - left);
}

/* Three loops, since the loads between them do not vectorise. */
SL_INLINE void add_line(const SlConeBackprojection *job, const float *view, SlConeMatrix matrix,
                        const float *voxel, float *sums)
{
    float starts[3], weights[TILE_WIDTH], rights[TILE_WIDTH], downs[TILE_WIDTH];
    for (int i = 0; i < 3; i++)
        starts[i] = sl_matrix_base(&matrix, i, voxel[0], voxel[1]) + matrix.m[i][2] * voxel[2];
    int bins = job->bins, first = job->first_row, last = first + job->rows - 1;
    int uppers[TILE_WIDTH], lowers[TILE_WIDTH];
#pragma omp simd
    for (int x = 0; x < TILE_WIDTH; x++) {
        float inverse = 1 / (starts[2] + matrix.m[2][0] * (float)x);
        float column = (starts[0] + matrix.m[0][0] * (float)x) * inverse;
        float row = (starts[1] + matrix.m[1][0] * (float)x) * inverse;
        column = sl_minf(sl_maxf(column, 0), (float)(bins - 2));
        row = sl_minf(sl_maxf(row, (float)first), (float)last);
        int left = (int)column, top = (int)row;
        weights[x] = inverse * inverse;
        rights[x] = column - (float)left;
        downs[x] = row - (float)top;
        uppers[x] = (top - first) * bins + left;
        lowers[x] = uppers[x] + (top < last ? bins : 0);
    }
    Pair above[TILE_WIDTH], below[TILE_WIDTH];
    for (int x = 0; x < TILE_WIDTH; x++) {
        above[x] = *(const Pair *)(view + uppers[x]);
        below[x] = *(const Pair *)(view + lowers[x]);
    }
#pragma omp simd
    for (int x = 0; x < TILE_WIDTH; x++) {
        float upper = blend_pair(above[x], rights[x]), lower = blend_pair(below[x], rights[x]);
        sums[x] += weights[x] * (upper + downs[x] * (lower - upper));
    }
}

SL_VECTORIZED static void add_tile(SlConeBackprojection job, int left, int top, int first_slice)
{
    float sums[TILE_DEPTH * TILE_HEIGHT][TILE_WIDTH] = {0}, voxels[TILE_DEPTH * TILE_HEIGHT][3];
    struct {
        float *values;
        int y, radius;
    } lines[TILE_DEPTH * TILE_HEIGHT];
    int count = 0, width = sl_min(TILE_WIDTH, job.size - left);
    int innermost = sl_clamp(job.size / 2, left, left + width - 1);
    float middle = (float)(job.size - 1) / 2;
    for (int z = first_slice; z < sl_min(first_slice + TILE_DEPTH, job.slices); z++)
        for (int y = top; y < sl_min(top + TILE_HEIGHT, job.size); y++) {
            float *values = job.volume + z * job.slice_stride + (int64_t)y * job.size + left;
            if (!sl_is_seen(innermost, y, job.size, job.radii[z])) {
                memset(values, 0, (size_t)width * sizeof *values);
                continue;
            }
            if (job.adds)
                memcpy(sums[count], values, (size_t)width * sizeof *values);
            voxels[count][0] = (float)left - middle;
            voxels[count][1] = (float)y - middle;
            voxels[count][2] = (float)(job.first_slice + z) - job.source_slice;
            lines[count].values = values;
            lines[count].y = y;
            lines[count++].radius = job.radii[z];
        }
    for (int view = 0; view < job.count; view++)
        for (int i = 0; i < count; i++)
            add_line(&job, job.views + view * job.view_stride, job.matrices[view], voxels[i],
                     sums[i]);
    for (int i = 0; i < count; i++)
        for (int x = 0; x < width; x++)
            lines[i].values[x] =
                sl_is_seen(left + x, lines[i].y, job.size, lines[i].radius) ? sums[i][x] : 0;
}

SlStatus sl_cpu_backproject_cone(SlDevice *device, const SlConeBackprojection *job)
{
    int64_t across = sl_divide_up(job->size, TILE_WIDTH),
            down = sl_divide_up(job->size, TILE_HEIGHT);
    int64_t tiles = across * down * sl_divide_up(job->slices, TILE_DEPTH);
    SL_PARALLEL_FOR(device, 1)
    for (int64_t tile = 0; tile < tiles; tile++)
        if (!sl_device_is_cancelled(device))
            add_tile(*job, (int)(tile % across) * TILE_WIDTH,
                     (int)(tile / across % down) * TILE_HEIGHT,
                     (int)(tile / across / down) * TILE_DEPTH);
    return sl_cpu_outcome(device);
}
