/* The direct projectors against their definitions. */
#include "kernels/tomography/kernels.h"
#include "tests/kernels/trial.h"

static SlProjection pick_projection(Trial *trial)
{
    bool is_long = trial->round % 10 == 9;
    SlProjection job = {.scale = 0.5F, .slices = trial->round % 3};
    job.width = pick_length(trial, is_long ? 5000 : 150);
    job.height = pick_length(trial, is_long ? 4 : 150);
    job.sinogram.bins = pick_length(trial, is_long ? 5000 : 200);
    job.sinogram.rows = pick_length(trial, 70);
    job.sinogram.stride = job.sinogram.bins + pick(trial, 0, 2);
    job.center = trial->round == 4 ? -1e12 : pick_real(trial, -0.2, 1.2) * job.sinogram.bins;
    job.image_slice_stride = (int64_t)job.width * job.height + 1;
    job.sinogram_slice_stride = job.sinogram.rows * job.sinogram.stride + 2;
    SlDirection *directions = ZEROS(trial, SlDirection, job.sinogram.rows);
    for (int i = 0; i < job.sinogram.rows; i++) {
        double angle = i < 8 ? i * SL_PI / 4 : pick_real(trial, 0, 2 * SL_PI);
        directions[i] = (SlDirection){cos(angle), sin(angle)};
    }
    job.host_directions = directions;
    job.directions = UPLOAD(trial, directions, job.sinogram.rows);
    return job;
}

static double *all_nan(Trial *trial, int64_t count)
{
    double *values = ZEROS(trial, double, count);
    for (int64_t i = 0; i < count; i++)
        values[i] = NAN;
    return values;
}

/* Links each pixel to the bins under a tent at its position. Joseph's tent has the half-width
 * max(|cos|, |sin|) and the area 1; that of the back-projection has the half-width 1,
 * unless it is the transpose. */
static void transfer(const SlProjection *job, bool is_forward, const float *source, double *result)
{
    for (int pixel = 0; pixel < job->width * job->height; pixel++) {
        int column = pixel % job->width, row = pixel / job->width;
        double x = column - (job->width - 1) / 2.0, y = (job->height - 1) / 2.0 - row;
        if (job->disc_radius > 0 && hypot(x, y) > job->disc_radius)
            continue;
        for (int angle = 0; angle < job->sinogram.rows; angle++) {
            SlDirection direction = job->host_directions[angle];
            double position = job->center + x * direction.cosine + y * direction.sine;
            double reach = is_forward || job->is_transpose
                               ? fmax(fabs(direction.cosine), fabs(direction.sine))
                               : 1;
            int64_t first = (int64_t)floor(position);
            for (int64_t bin = MAX(first, 0); bin < MIN(first + 2, job->sinogram.bins); bin++) {
                double weight =
                    job->scale * fmax(1 - fabs((double)bin - position) / reach, 0) / reach;
                if (is_forward)
                    result[angle * job->sinogram.stride + bin] += weight * source[pixel];
                else
                    result[pixel] += weight * source[angle * job->sinogram.stride + bin];
            }
        }
    }
}

static void test_project(Trial *trial)
{
    SlProjection job = pick_projection(trial);
    int slices = sl_slice_count(&job);
    int64_t count = slices * job.sinogram_slice_stride;
    const float *image = noise(trial, slices * job.image_slice_stride, -1, 1);
    job.image = UPLOAD(trial, image, slices * job.image_slice_stride);
    job.sinogram.data = OUTPUT(trial, count);
    RUN(trial, project_direct, &job);

    double *expected = all_nan(trial, count);
    for (int slice = 0; slice < slices; slice++) {
        double *sinogram = expected + slice * job.sinogram_slice_stride;
        for (int i = 0; i < job.sinogram.rows * job.sinogram.bins; i++)
            sinogram[i / job.sinogram.bins * job.sinogram.stride + i % job.sinogram.bins] = 0;
        transfer(&job, true, image + slice * job.image_slice_stride, sinogram);
    }
    assert_close(trial, FETCH(trial, job.sinogram.data, count), expected, count,
                 3e-6 * sqrt(MAX(job.width, job.height)));
}

static void test_backproject(Trial *trial)
{
    SlProjection job = pick_projection(trial);
    int slices = sl_slice_count(&job);
    int64_t count = slices * job.image_slice_stride;
    const float *sinogram = noise(trial, slices * job.sinogram_slice_stride, -1, 1);
    job.disc_radius = trial->round % 2 ? pick(trial, 1, 80) : 0;
    job.sinogram.data = UPLOAD(trial, sinogram, slices * job.sinogram_slice_stride);
    job.is_transpose = trial->round % 4 >= 2;
    job.image = OUTPUT(trial, count);
    RUN(trial, backproject_direct, &job);

    double *expected = all_nan(trial, count);
    for (int slice = 0; slice < slices; slice++) {
        double *image = expected + slice * job.image_slice_stride;
        for (int i = 0; i < job.width * job.height; i++)
            image[i] = 0;
        transfer(&job, false, sinogram + slice * job.sinogram_slice_stride, image);
    }
    assert_close(trial, FETCH(trial, job.image, count), expected, count,
                 (job.is_transpose ? 1e-5 : 5e-6) * sqrt(job.sinogram.rows));
}

void add_projection_tests(void)
{
    add_trials("/projection/direct/forward", 40, test_project);
    add_trials("/projection/direct/back", 40, test_backproject);
}
