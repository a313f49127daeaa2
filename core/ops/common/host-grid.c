#include "core/ops/common/host-grid.h"

/* Lines across the rows are taken so many side by side. */
#define LANES 16

typedef struct {
    double sum, count;
} Running;

static void blur_lines(float *values, int64_t length, int64_t stride, int64_t lanes, int reach,
                       Running *running)
{
    for (int64_t i = 0; i < length; i++)
        for (int64_t k = 0; k < lanes; k++) {
            float value = values[i * stride + k];
            Running before = running[i * LANES + k];
            running[(i + 1) * LANES + k] =
                sl_is_finite(value) ? (Running){before.sum + value, before.count + 1} : before;
        }
    for (int64_t i = 0; i < length; i++) {
        const Running *first = running + MAX(i - reach, 0) * LANES,
                      *end = running + MIN(i + reach + 1, length) * LANES;
        for (int64_t k = 0; k < lanes; k++)
            values[i * stride + k] =
                (float)((end[k].sum - first[k].sum) / (end[k].count - first[k].count));
    }
}

SlStatus sl_grid_blur(float *values, SlExtent extent, const int reach[3])
{
    const int64_t lengths[] = {extent.width, extent.height, extent.depth};
    g_autofree Running *running = NULL;
    SL_TRY(SL_ALLOCATE_ZEROED(running, (MAX(MAX(lengths[0], lengths[1]), lengths[2]) + 1) * LANES));
    for (int64_t axis = 0, stride = 1; axis < 3; stride *= lengths[axis++]) {
        if (reach[axis] == 0 || lengths[axis] == 1)
            continue;
        for (int64_t start = 0; start < sl_extent_voxels(extent); start += stride * lengths[axis])
            for (int64_t lane = 0; lane < stride; lane += LANES)
                blur_lines(values + start + lane, lengths[axis], stride, MIN(LANES, stride - lane),
                           reach[axis], running);
    }
    return SL_OK;
}

void sl_solve_normal_equations(double equations[][SL_MAX_UNKNOWNS + 1], int count, double *unknowns)
{
    double diagonal[SL_MAX_UNKNOWNS];
    for (int i = 0; i < count; i++)
        diagonal[i] = equations[i][i];
    for (int i = 0; i < count; i++) {
        if (!(equations[i][i] > 1e-9 * diagonal[i])) {
            equations[i][i] = INFINITY;
            continue;
        }
        for (int row = 0; row < count; row++) {
            double share = row == i ? 0 : equations[row][i] / equations[i][i];
            for (int column = i; column <= SL_MAX_UNKNOWNS; column++)
                equations[row][column] -= share * equations[i][column];
        }
    }
    for (int i = 0; i < count; i++)
        unknowns[i] = equations[i][SL_MAX_UNKNOWNS] / equations[i][i];
}
