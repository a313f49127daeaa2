#include "kernels/render/kernels.h"
#include "tests/kernels/trial.h"

#include <string.h>

#define SIDE 40
#define BLACK 0xff000000U

static SlVoxelGrid pick_grid(Trial *trial, int min_side, int max_width, int max_side)
{
    SlVoxelGrid grid = {.width = pick(trial, min_side, max_width),
                        .height = pick(trial, min_side, max_side),
                        .depth = pick(trial, min_side, max_side)};
    grid.stride = (int64_t)pick(trial, 1, 2) * grid.width * grid.height;
    return grid;
}

/* Returns it with its voxels on the device. */
static SlFindBricks find_bricks(Trial *trial, SlVoxelGrid grid)
{
    grid.voxels = to_device(trial, grid.voxels, grid.stride * grid.depth, sizeof(float));
    SlFindBricks job = {grid, new_output(trial, sl_brick_count(&grid), sizeof(SlBrick)),
                        new_output(trial, sl_brick_count(&grid), sizeof(SlBrick))};
    RUN(trial, find_bricks, &job);
    return job;
}

static double sample_at(const SlVoxelGrid *grid, int x, int y, int z)
{
    SlSample32 sample = ((const SlSample32 *)grid->voxels)[sl_grid_row(grid, y, z) + x];
    return grid->holds_labels ? (double)sample.label : isfinite(sample.value) ? sample.value : NAN;
}

static void check_brick(const SlVoxelGrid *grid, const int first[3], SlBrick brick, SlBrick pair)
{
    double low = INFINITY, high = -INFINITY, pair_high = -INFINITY;
    for (int z = first[2]; z <= MIN(first[2] + 8, grid->depth - 1); z++) {
        for (int y = first[1]; y <= MIN(first[1] + 8, grid->height - 1); y++) {
            for (int x = first[0]; x <= MIN(first[0] + 8, grid->width - 1); x++) {
                double own = sample_at(grid, x, y, z);
                double next = sample_at(grid, MIN(x + 1, grid->width - 1), y, z);
                low = fmin(low, own);
                high = fmax(high, own);
                if (x < first[0] + 8 && !isnan(own + next))
                    pair_high = fmax(pair_high, fmin(own, next));
            }
        }
    }
    g_assert_cmpfloat(grid->holds_labels ? (double)brick.low.label : brick.low.value, ==, low);
    g_assert_cmpfloat(grid->holds_labels ? (double)brick.high.label : brick.high.value, ==, high);
    g_assert_true(grid->holds_labels || pair.high.value == pair_high);
}

static void test_bricks(Trial *trial)
{
    SlVoxelGrid grid = pick_grid(trial, 1, 150, 20);
    float *values = noise(trial, grid.stride * grid.depth, -3, 5);
    grid.voxels = values;
    grid.holds_labels = trial->round % 2; /* any bits will do */
    for (int64_t i = 0; i < grid.stride * grid.depth; i += pick(trial, 1, 40))
        values[i] = i % 3 ? NAN : INFINITY;
    SlFindBricks job = find_bricks(trial, grid);
    const SlBrick *bricks = FETCH(trial, job.bricks, sl_brick_count(&grid));
    const SlBrick *pairs = FETCH(trial, job.pairs, sl_brick_count(&grid));
    for (int z = 0; z < grid.depth; z += 8)
        for (int y = 0; y < grid.height; y += 8)
            for (int x = 0; x < grid.width; x += 8)
                check_brick(&grid, (const int[]){x, y, z}, *bricks++, *pairs++);
}

static void test_shrink(Trial *trial)
{
    SlShrinkVolume job = {NULL,
                          NULL,
                          pick(trial, 1, 70),
                          pick(trial, 1, 40),
                          pick(trial, 1, 9),
                          pick(trial, 1, 3),
                          pick(trial, 1, 4),
                          pick(trial, 1, 4),
                          pick(trial, 1, 4),
                          false};
    int64_t pixels = (int64_t)job.width * job.height, count = pixels * job.channels * job.depth;
    int64_t width = sl_divide_up(job.width, job.factor_x);
    int64_t height = sl_divide_up(job.height, job.factor_y);
    int64_t results = width * height * job.channels * sl_divide_up(job.depth, job.factor_z);
    float *values = noise(trial, count, -3, 5);
    double *sums = ZEROS(trial, double, results), *counts = ZEROS(trial, double, results);
    for (int64_t i = 0; i < count; i++) {
        int64_t plane =
            i / pixels / job.channels / job.factor_z * job.channels + i / pixels % job.channels;
        int64_t block = (plane * height + i % pixels / job.width / job.factor_y) * width +
                        i % job.width / job.factor_x;
        values[i] = i % 11 == 3 ? NAN : values[i];
        sums[block] += isnan(values[i]) ? 0 : values[i];
        counts[block] += !isnan(values[i]);
    }
    for (int64_t i = 0; i < results; i++)
        sums[i] /= counts[i];
    job.source = UPLOAD(trial, values, count);
    job.result = OUTPUT(trial, results);
    RUN(trial, shrink_volume, &job);
    assert_close(trial, FETCH(trial, job.result, results), sums, results, 1e-5);
}

static SlRayVector cross(SlRayVector a, SlRayVector b)
{
    return (SlRayVector){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static SlRayVector normalized(SlRayVector vector)
{
    return sl_ray_advance((SlRayVector){0}, vector, 1 / sqrtf(sl_ray_dot(vector, vector)));
}

/* A ball about the picture's middle. Its values fall from 1 at the centre by 1/2 in a radius. */
typedef struct {
    SlRayVector center;
    double radius;
} Ball;

static SlVoxelGrid draw_ball(Trial *trial, Ball *ball, bool as_label)
{
    SlVoxelGrid grid = pick_grid(trial, 30, 37, 37);
    SlSample32 *samples = ZEROS(trial, SlSample32, grid.stride * grid.depth);
    *ball = (Ball){{(float)pick_real(trial, 14, 16), (float)pick_real(trial, 14, 16),
                    (float)pick_real(trial, 14, 16)},
                   pick_real(trial, 9, 12)};
    for (int z = 0; z < grid.depth; z++) {
        for (int y = 0; y < grid.height; y++) {
            for (int x = 0; x < grid.width; x++) {
                SlRayVector from = sl_ray_advance((SlRayVector){x, y, z}, ball->center, -1);
                double value = 1 - sqrtf(sl_ray_dot(from, from)) / (2 * ball->radius);
                samples[sl_grid_row(&grid, y, z) + x] =
                    as_label ? (SlSample32){.label = value > 0.5 ? 300 : 0}
                             : (SlSample32){(float)value};
            }
        }
    }
    grid.voxels = samples;
    grid.holds_labels = as_label;
    return grid;
}

/* From a random side, with grey levels. Every other round uses a GPU's texture. */
static SlCastRays aim_at(Trial *trial, Ball *ball, SlRayMode mode)
{
    static uint64_t stamp;
    SlFindBricks found = find_bricks(trial, draw_ball(trial, ball, mode == SL_RAYS_OBJECTS));
    const float *way = noise(trial, 3, -1, 1);
    SlRayVector forward = trial->round % 5 == 0 ? (SlRayVector){0, -1, 0}
                                                : normalized((SlRayVector){way[0], way[1], way[2]});
    SlRayVector right = normalized(cross(forward, (SlRayVector){0.3F, 0.5F, 0.8F}));
    SlRayVector down = cross(forward, right), back = sl_ray_advance((SlRayVector){0}, forward, -1);
    SlVoxelGrid grid = found.grid;
    SlCastRays job = {.grid = grid,
                      .bricks = found.bricks,
                      .mode = mode,
                      .origin = sl_ray_advance(sl_ray_advance(ball->center, right, -SIDE / 2.0F),
                                               down, -SIDE / 2.0F),
                      .right = right,
                      .down = down,
                      .forward = forward,
                      .end = {grid.width - 0.5F, grid.height - 0.5F, grid.depth - 0.5F},
                      .density = {1, 1, 1},
                      .to_viewer = back,
                      .to_light = back,
                      .radius = 1e9F,
                      .substeps = pick(trial, 1, 2),
                      .rays_per_side = 1,
                      .gain = 255,
                      .level = 0.5F,
                      .surface_color = 0xff0000ffU,
                      .object_opacity = 1,
                      .hidden_count = 1,
                      .background = BLACK,
                      .stamp = trial->round % 2 ? ++stamp : 0,
                      .result = ZEROS(trial, uint32_t, (int64_t)SIDE * (SIDE + 3)),
                      .result_width = SIDE,
                      .result_height = SIDE,
                      .result_stride = SIDE + 3};
    for (uint32_t level = 0; level < SL_PALETTE_SIZE; level++)
        job.tables.palette[level] = BLACK | (mode == SL_RAYS_OBJECTS ? 255 * (level == 45) : level);
    return job;
}

/* `expected` gives the level of blue at a distance from the ball's centre, as a share of its
 * radius, or NaN for any. */
static void check_picture(Trial *trial, const SlCastRays *job, Ball ball,
                          double (*expected)(double distance), double tolerance)
{
    RUN(trial, cast_rays, job);
    record(trial, job->result, (size_t)job->result_stride * SIDE * sizeof *job->result);
    double worst = 0;
    for (int y = 0; y < SIDE; y++) {
        const uint32_t *row = job->result + (int64_t)y * job->result_stride;
        for (int x = 0; x < SIDE; x++) {
            double distance = hypot(x + 0.5 - SIDE / 2.0, y + 0.5 - SIDE / 2.0) / ball.radius;
            worst = fmax(worst, fabs((row[x] & 0xff) - expected(distance)));
        }
        g_assert_cmpuint(row[SIDE], ==, 0);
    }
    assert_below(trial, "the largest error in levels", worst, tolerance);
}

/* Near the tip of the cone, interpolation flattens it. */
static double cone(double distance)
{
    return distance > 0.3 && distance < 1.1 ? 255 * (1 - distance / 2) : NAN;
}

static void test_maximum(Trial *trial)
{
    Ball ball;
    SlCastRays job = aim_at(trial, &ball, trial->round < 6 ? SL_RAYS_MAXIMUM : SL_RAYS_PLANE);
    check_picture(trial, &job, ball, cone, 3);
}

/* Both lights are at the viewer. */
static double lit_ball(double distance)
{
    double facing = sqrt(1 - distance * distance);
    return distance > 1.1 ? 0
           : distance > 0.9
               ? NAN
               : 255 * 0.88 * fmin(0.2 + 0.88 * facing + 0.2 * pow(facing, 32), 1 / 0.88);
}

static void test_surface(Trial *trial)
{
    Ball ball;
    SlCastRays job = aim_at(trial, &ball, SL_RAYS_SURFACE);
    job.rays_per_side = 1 + trial->round % 3 / 2;
    check_picture(trial, &job, ball, lit_ball, 4);
    SlRayHit hit;
    job.origin = ball.center;
    job.hit = &hit;
    RUN(trial, cast_rays, &job);
    assert_below(trial, "the depth's error", fabs(hit.t + sqrt(ball.radius * ball.radius - 0.5)),
                 0.1);
}

static double nothing(G_GNUC_UNUSED double distance)
{
    return 0;
}

static void test_objects(Trial *trial)
{
    Ball ball;
    SlCastRays job = aim_at(trial, &ball, SL_RAYS_OBJECTS);
    /* Voxels turn the normals by up to 12 degrees, which is 37 levels at the rim. */
    check_picture(trial, &job, ball, lit_ball, 37);
    job.hidden[job.hidden_count++] = 300;
    check_picture(trial, &job, ball, nothing, 0.5);
}

/* The cut through the middle faces the viewer, and shows the values. */
static double lit_cut(double distance)
{
    return distance > 1.05   ? 0
           : distance > 0.95 ? NAN
                             : cone(distance) * 0.88 * 1.08 + 255 * 0.88 * 0.2;
}

static void test_clipping(Trial *trial)
{
    Ball ball;
    SlCastRays job = aim_at(trial, &ball, SL_RAYS_SURFACE);
    job.clip = job.forward;
    job.clip_offset = sl_ray_dot(job.forward, ball.center);
    check_picture(trial, &job, ball, lit_cut, 3);
}

/* Beer's law, for a black ball that absorbs 1 in its radius, before a blue ground. */
static double shadow(double distance)
{
    return distance > 1.1   ? 255
           : distance > 0.9 ? NAN
                            : 255 * exp(-2 * sqrt(1 - distance * distance));
}

static void test_translucent(Trial *trial)
{
    Ball ball;
    SlCastRays job = aim_at(trial, &ball, SL_RAYS_TRANSLUCENT);
    job.substeps = 2;
    job.rays_per_side = 2;
    job.background = 0xff0000ffU;
    job.to_viewer = job.to_light = (SlRayVector){0}; /* no gloss */
    job.clear_below = 0.49F;
    job.clear_above = INFINITY;
    for (int level = 0; level < SL_PALETTE_SIZE; level++) {
        job.tables.palette[level] = BLACK;
        job.tables.opacity[level] =
            level < 128 ? 0 : (float)-expm1(-sl_ray_step(&job) / ball.radius);
    }
    check_picture(trial, &job, ball, shadow, 6);
}

/* In noise, with bricks that let no ray skip anything. */
static void test_skipping(Trial *trial)
{
    Ball ball;
    SlCastRays job = aim_at(trial, &ball, SL_RAYS_MAXIMUM + trial->round % 3);
    SlVoxelGrid grid = job.grid;
    int64_t count = grid.stride * grid.depth, pixels = (int64_t)job.result_stride * SIDE;
    float *values = noise(trial, count, 0, 0.3);
    for (int64_t i = 0; i < count; i += pick(trial, 1, 3000))
        values[i] = 4;
    grid.voxels = values;
    SlFindBricks found = find_bricks(trial, grid);
    job.grid = found.grid;
    job.bricks = found.bricks;
    job.clear_below = 0.49F;
    job.clear_above = INFINITY;
    for (int level = 128; level < SL_PALETTE_SIZE; level++)
        job.tables.opacity[level] = 0.01F;
    RUN(trial, cast_rays, &job);
    const uint32_t *skipped = job.result;

    SlBrick *full = ZEROS(trial, SlBrick, sl_brick_count(&grid));
    for (int64_t i = 0; i < sl_brick_count(&grid); i++)
        full[i] = (SlBrick){{-9}, {9}};
    job.bricks = UPLOAD(trial, full, sl_brick_count(&grid));
    job.result = ZEROS(trial, uint32_t, pixels);
    RUN(trial, cast_rays, &job);
    int lit = 0;
    for (int64_t i = 0; i < pixels; i++)
        lit += (skipped[i] & 0xff) > 0;
    g_assert_cmpint(lit, >, 10);
    g_assert_cmpmem(skipped, pixels * sizeof *skipped, job.result, pixels * sizeof *skipped);
}

void add_rays_tests(void)
{
    add_trials("/rays/bricks", 12, test_bricks);
    add_trials("/rays/shrink", 10, test_shrink);
    add_trials("/rays/maximum", 10, test_maximum);
    add_trials("/rays/surface", 6, test_surface);
    add_trials("/rays/objects", 6, test_objects);
    add_trials("/rays/clipping", 6, test_clipping);
    add_trials("/rays/translucent", 6, test_translucent);
    add_trials("/rays/skipping", 12, test_skipping);
}
