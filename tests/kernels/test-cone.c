/* The kernels of diverging beams, against the same sums in double precision. */
#include "kernels/tomography/kernels.h"
#include "tests/kernels/trial.h"

typedef struct {
    double center, center_row, spread, roll, tilt; /* radians */
} Beam;

static Beam draw_beam(Trial *trial, SlConePose pose, int bins, int rows, int side)
{
    return (Beam){(bins - 1) / 2.0 + pick_real(trial, -3, 3),
                  (rows - 1) / 2.0 + (rows > 1) * pick_real(trial, -2, 2),
                  trial->round % 5 == 4
                      ? 0
                      : 1 / (pick_real(trial, 1.5, 4) * (MAX(side, MAX(bins, rows)) + 6)),
                  pose >= SL_POSE_ROLLED ? pick_real(trial, -0.2, 0.2) : 0,
                  pose == SL_POSE_TILTED ? pick_real(trial, -1.1, 1.1) : 0};
}

static SlConeView view_at(Beam beam, double angle)
{
    const double across[] = {cos(angle), -sin(angle), 0}, along[] = {-sin(angle), -cos(angle), 0};
    SlConeView view = {.center = (float)beam.center, .center_row = (float)beam.center_row};
    for (int i = 0; i < 3; i++) {
        double up = sin(beam.tilt) * along[i] - cos(beam.tilt) * (i == 2);
        view.forward[i] = (float)(cos(beam.tilt) * along[i] + sin(beam.tilt) * (i == 2));
        view.across[i] = (float)(cos(beam.roll) * across[i] + sin(beam.roll) * up);
        view.down[i] = (float)(sin(beam.roll) * across[i] - cos(beam.roll) * up);
        view.matrix.m[2][i] = (float)(beam.spread * view.forward[i]);
        view.matrix.m[0][i] = (float)(view.across[i] + beam.center * view.matrix.m[2][i]);
        view.matrix.m[1][i] = (float)(view.down[i] + beam.center_row * view.matrix.m[2][i]);
    }
    view.matrix.m[0][3] = view.center;
    view.matrix.m[1][3] = view.center_row;
    view.matrix.m[2][3] = 1;
    return view;
}

/* The first are along the axes and a diagonal, where the choice of planes is closest. */
static SlConeView *draw_views(Trial *trial, Beam beam, int count)
{
    SlConeView *views = ZEROS(trial, SlConeView, count);
    for (int i = 0; i < count; i++)
        views[i] = view_at(beam, i < 3 ? i * SL_PI / 4 : pick_real(trial, 0, 2 * SL_PI));
    return views;
}

static double parker_ramp(double way, double length)
{
    return way < length ? pow(sin(SL_PI / 2 * way / length), 2) : 1;
}

static void test_weights(Trial *trial)
{
    int views = pick_length(trial, 9), rows = pick_length(trial, 40),
        bins = pick_length(trial, 300);
    int64_t plane = (int64_t)rows * bins;
    const float *source = noise(trial, 2 * plane * views, -1, 1);
    SlViewWeight *weights = ZEROS(trial, SlViewWeight, views);
    for (int i = 0; i < views; i++)
        weights[i] =
            (SlViewWeight){(float)pick_real(trial, 0.5, 1), (float)pick_real(trial, 0, SL_PI + 1)};
    SlWeighViews job = {UPLOAD(trial, source, 2 * plane * views),
                        OUTPUT(trial, plane * views),
                        2 * plane,
                        views,
                        7,
                        rows,
                        bins,
                        UPLOAD(trial, weights, views),
                        (float)bins / 2,
                        20,
                        0.5F / (float)bins,
                        0.01F,
                        trial->round % 2,
                        0.5F};
    RUN(trial, weigh_views, &job);
    double *expected = ZEROS(trial, double, plane *views);
    for (int64_t i = 0; i < plane * views; i++) {
        int64_t view = i / plane, row = i % plane / bins;
        double u = ((double)(i % bins) - job.center) * job.spread, v = (double)(row - 13) * 0.01;
        double beta = weights[view].radians;
        expected[i] = source[view * plane + i] * weights[view].share / sqrt(1 + u * u + v * v);
        if (job.is_short)
            expected[i] *=
                parker_ramp(beta, 1 + 2 * atan(u)) * parker_ramp(SL_PI + 1 - beta, 1 - 2 * atan(u));
    }
    assert_close(trial, FETCH(trial, job.result, plane * views), expected, plane * views, 3e-6);
}

static double sample_view(const SlConeBackprojection *job, const float *view,
                          const SlConeMatrix *matrix, const double *voxel)
{
    double image[3];
    for (int i = 0; i < 3; i++)
        image[i] = matrix->m[i][0] * voxel[0] + matrix->m[i][1] * voxel[1] +
                   matrix->m[i][2] * voxel[2] + matrix->m[i][3];
    double column = CLAMP(image[0] / image[2], 0, job->bins - 2),
           row = CLAMP(image[1] / image[2], 0, job->rows - 1), sum = 0;
    for (int y = (int)row; y <= MIN((int)row + 1, job->rows - 1); y++)
        for (int x = (int)column; x <= (int)column + 1; x++)
            sum += (1 - fabs(x - column)) * (1 - fabs(y - row)) * view[y * job->bins + x];
    return sum / (image[2] * image[2]);
}

static void test_backprojection(Trial *trial)
{
    int size = pick_length(trial, trial->round == 1 ? 20 : 70),
        slices = trial->round % 2 ? pick(trial, 8, 70) : pick_length(trial, 12),
        count = trial->round == 1 ? 130 : pick(trial, 2, 5);
    int bins = pick(trial, 4, 80), rows = pick_length(trial, 40);
    SlConePose pose = trial->round % 3;
    Beam beam = draw_beam(trial, pose, bins, rows, MAX(size, 2 * slices));
    const SlConeView *poses = draw_views(trial, beam, count);
    SlConeMatrix *matrices = ZEROS(trial, SlConeMatrix, count);
    for (int i = 0; i < count; i++)
        matrices[i] = poses[i].matrix;
    int *radii = ZEROS(trial, int, slices);
    for (int z = 0; z < slices; z++)
        radii[z] = pick(trial, 0, size);
    int64_t plane = (int64_t)rows * bins + 3, pixels = (int64_t)size * size,
            voxels = pixels * slices;
    const float *views = noise(trial, plane * count, -1, 1);
    /* The matrices are read as vectors. */
    SL_SCRATCH uploaded = {0};
    assert_ok(trial, sl_buffer_upload(&uploaded, trial->device, matrices, count, sizeof *matrices));
    SlConeBackprojection job = {UPLOAD(trial, views, plane * count),
                                plane,
                                count,
                                bins,
                                rows,
                                0,
                                rows,
                                uploaded.data,
                                pose,
                                OUTPUT(trial, voxels),
                                pixels,
                                size,
                                2,
                                slices,
                                2 + (float)slices / 2,
                                UPLOAD(trial, radii, slices),
                                false};
    RUN(trial, backproject_cone, &job);
    const float *whole = FETCH(trial, job.volume, voxels);
    double *expected = ZEROS(trial, double, voxels);
    for (int64_t i = 0; i < voxels; i++) {
        int64_t z = i / pixels, y = i % pixels / size;
        const double voxel[] = {(double)(i % size) - (size - 1) / 2.0, (double)y - (size - 1) / 2.0,
                                (double)z - slices / 2.0};
        for (int view = 0; view < count && radii[z] > 0 && hypot(voxel[0], voxel[1]) <= radii[z];
             view++)
            expected[i] += sample_view(&job, views + view * plane, &matrices[view], voxel);
    }
    assert_close(trial, whole, expected, voxels, 1e-4 * sqrt(count));

    /* One slice, from the first view and then the others, has the same bits. */
    int z = pick(trial, 0, slices - 1);
    SlConeBackprojection part = job;
    part.volume = OUTPUT(trial, pixels);
    part.first_slice += z;
    part.radii += z;
    part.slices = part.count = 1;
    RUN(trial, backproject_cone, &part);
    part.views += plane;
    part.matrices++;
    part.count = count - 1;
    part.adds = true;
    RUN(trial, backproject_cone, &part);
    for (int64_t i = 0; i < pixels; i++)
        expected[i] = whole[z * pixels + i];
    assert_close(trial, FETCH(trial, part.volume, pixels), expected, pixels, 0);
}

static double joseph(const SlConePair *job, const float *volume, const SlConeView *view, int row,
                     int bin)
{
    const int lengths[] = {job->width, job->height, job->slices};
    const double middles[] = {(job->width - 1) / 2.0, (job->height - 1) / 2.0, job->source_slice};
    double point[3], way[3], sum = 0;
    int axis = 0;
    for (int i = 0; i < 3; i++) {
        point[i] = (bin - (double)view->center) * view->across[i] +
                   (row - (double)view->center_row) * view->down[i];
        way[i] = view->forward[i] + job->spread * point[i];
        axis =
            fabs(way[i]) > 257.0 / 256 * fabs(way[axis]) && (i < 2 || !job->is_upright) ? i : axis;
    }
    for (int i = 0; i < 4 * lengths[axis]; i++) {
        int voxel[3], plane = i / 4;
        double weight = 1, t = (plane - middles[axis] - point[axis]) / way[axis];
        for (int k = 0; k < 3; k++) {
            int other = (axis + k) % 3;
            double at = k == 0 ? plane : middles[other] + point[other] + t * way[other];
            voxel[other] = (int)floor(at) + (k > 0 && (i & k));
            weight *= voxel[other] >= 0 && voxel[other] < lengths[other]
                          ? 1 - fabs(voxel[other] - at)
                          : 0;
        }
        sum += weight > 0
                   ? weight * volume[(voxel[2] * job->height + voxel[1]) * job->width + voxel[0]]
                   : 0;
    }
    return job->scale * sum * hypot(hypot(way[0], way[1]), way[2]) / fabs(way[axis]);
}

static double product(const float *first, const float *second, int64_t count)
{
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += (double)first[i] * second[i];
    return sum;
}

static void test_pair(Trial *trial)
{
    bool is_deep = trial->round % 4 == 0;
    int width = pick(trial, 3, is_deep ? 12 : 30),
        height = trial->round % 3 ? width : pick(trial, 3, 20);
    /* A GPU takes runs of another length at each of these depths. */
    int rows = is_deep                 ? pick(trial, 120, 150) + 70 * (trial->round / 4 % 3)
               : trial->round % 4 == 2 ? 1
                                       : pick(trial, 2, 28);
    int slices = rows + (rows > 1 ? 4 : 0), bins = pick(trial, 3, 34), count = pick(trial, 3, 18);
    SlConePose pose = trial->round % 2 ? trial->round / 2 % 3 : SL_POSE_UPRIGHT;
    Beam beam = draw_beam(trial, pose, bins, rows, MAX(width, height));
    const SlConeView *poses = draw_views(trial, beam, count);
    int64_t pixels = (int64_t)width * height, voxels = pixels * slices,
            plane = (int64_t)rows * bins, samples = plane * count;
    int radius = trial->round % 3 == 1 ? width / 2 : 0;
    float *volume = noise(trial, voxels, -1, 1);
    for (int64_t i = 0; radius > 0 && i < voxels; i++)
        volume[i] *=
            (float)sl_in_disc((int)(i % width), (int)(i % pixels / width), width, height, radius);
    SlConePair job = {UPLOAD(trial, volume, voxels),
                      pixels,
                      width,
                      height,
                      slices,
                      radius,
                      (float)beam.center_row + (float)(slices - rows) / 2,
                      1,
                      OUTPUT(trial, samples),
                      plane,
                      count,
                      rows,
                      bins,
                      UPLOAD(trial, poses, count),
                      (float)beam.spread,
                      pose == SL_POSE_UPRIGHT,
                      (float)beam.center_row,
                      0.5F};
    RUN(trial, project_cone, &job);
    const float *projected = FETCH(trial, job.views, samples);
    double *expected = ZEROS(trial, double, samples);
    for (int64_t i = 0; i < samples; i++)
        expected[i] =
            joseph(&job, volume, &poses[i / plane], (int)(i % plane / bins), (int)(i % bins));
    assert_close(trial, projected, expected, samples, 3e-4);

    /* <A x, A x> = <x, A' A x>, and likewise for other noise */
    for (int turn = 0; turn < 2; turn++) {
        const float *views = turn ? noise(trial, samples, -1, 1) : projected;
        job.views = UPLOAD(trial, views, samples);
        job.volume = OUTPUT(trial, voxels);
        RUN(trial, transpose_cone, &job);
        double difference = product(projected, views, samples) -
                            product(volume, FETCH(trial, job.volume, voxels), voxels);
        assert_below(
            trial, "the transpose's error", fabs(difference),
            1e-5 * sqrt(product(projected, projected, samples) * product(views, views, samples)) +
                1e-30);
    }
}

static void step_plainly(const SlTvStep *job, const double *targets, const double *lengths,
                         double *dual, double *primal)
{
    const int64_t steps[] = {1, job->size, (int64_t)job->size * job->size,
                             (int64_t)job->size * job->size * job->slices};
    int64_t count = steps[3];
    for (int step = 0; step <= SL_TV_STEPS; step++) {
        for (int64_t i = 0; i < count; i++) {
            double divergence = 0;
            for (int k = 0; k < 3; k++)
                divergence += dual[k * count + i] -
                              (i % steps[k + 1] >= steps[k] ? dual[k * count + i - steps[k]] : 0);
            primal[i] = lengths[i] < 0
                            ? 0
                            : CLAMP(targets[i] + lengths[i] * divergence, job->low, job->high);
        }
        for (int64_t i = 0; step < SL_TV_STEPS && i < count; i++) {
            double next[3], square = 0;
            for (int k = 0; k < 3; k++)
                next[k] = i % steps[k + 1] + steps[k] < steps[k + 1] ? lengths[i + steps[k]] : -1;
            double rate = 0.4 * 2 / 3 / (lengths[i] + fmax(fmax(next[0], next[1]), next[2]));
            for (int k = 0; k < 3; k++) {
                dual[k * count + i] +=
                    lengths[i] >= 0 && next[k] >= 0 ? rate * (primal[i + steps[k]] - primal[i]) : 0;
                square += pow(dual[k * count + i], 2);
            }
            for (int k = 0; k < 3; k++)
                dual[k * count + i] /= sqrt(fmax(square, 1));
        }
    }
}

static void test_tv_step(Trial *trial)
{
    int size = pick_length(trial, 70), slices = pick_length(trial, 9);
    int64_t count = (int64_t)size * size * slices;
    const float *image = noise(trial, count, 0, 1), *ascent = noise(trial, count, -0.2, 0.2);
    const float *dual = noise(trial, 3 * count, -0.55, 0.55);
    float *gains = noise(trial, count, 0.5, 1), *moved = UPLOAD(trial, dual, 3 * count);
    for (int64_t i = 0; i < count / 20; i++)
        gains[pick(trial, 0, (int)count - 1)] = 0;
    SlTvStep job = {size,
                    UPLOAD(trial, image, count),
                    UPLOAD(trial, ascent, count),
                    UPLOAD(trial, gains, count),
                    trial->round % 2,
                    0.5F,
                    0.25F,
                    0.2F,
                    0.7F,
                    moved,
                    moved,
                    OUTPUT(trial, count),
                    slices};
    RUN(trial, tv_step_volume, &job);

    double *targets = ZEROS(trial, double, count), *lengths = ZEROS(trial, double, count);
    double *expected = ZEROS(trial, double, count), *duals = ZEROS(trial, double, 3 * count);
    for (int64_t i = 0; i < count; i++) {
        double length = gains[i] * (job.is_multiplicative ? image[i] + 0.5 : 1);
        targets[i] = image[i] + length * ascent[i];
        lengths[i] = gains[i] > 0 ? 0.25 * length : -1;
    }
    for (int64_t i = 0; i < 3 * count; i++)
        duals[i] = dual[i];
    step_plainly(&job, targets, lengths, duals, expected);
    assert_close(trial, FETCH(trial, job.result, count), expected, count, 3e-6);
    assert_close(trial, FETCH(trial, moved, 3 * count), duals, 3 * count, 1e-5);
}

void add_cone_tests(void)
{
    add_trials("/cone/weights", 6, test_weights);
    add_trials("/cone/backprojection", 15, test_backprojection);
    add_trials("/cone/pair", 20, test_pair);
    add_trials("/cone/total-variation", 6, test_tv_step);
}
