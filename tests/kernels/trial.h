/* A kernel's test is a function that draws one random case, runs it and checks it. It is called for
 * several rounds on each back end. Each round runs twice, on the CPU with different numbers of
 * threads, and all that it fetches must be the same both times.
 *
 * SLICELENS_TEST_SEED draws other cases, and SLICELENS_TEST_ROUND runs one round alone. Without a
 * GPU the CUDA tests are skipped, or fail if SLICELENS_REQUIRE_CUDA is 1. */
#pragma once

#include "kernels/runtime/device.h"

#include <glib.h>

typedef struct {
    SlDevice *device;
    int round;
    GRand *random;
    GPtrArray *host_arrays;
    GArray *device_arrays;
    GByteArray *fetched;
} Trial;

void add_trials(const char *path, int rounds, void (*run)(Trial *trial));

/* Both ends are included. */
int pick(Trial *trial, int low, int high);
double pick_real(Trial *trial, double low, double high);
/* From 1 to `most`; often tiny, or next to a power of two. */
int pick_length(Trial *trial, int most);

/* Arrays last until the round ends. Those on the device have guard zones, which are checked then,
 * and no more alignment than their items need. */
void *host_array(Trial *trial, int64_t count, size_t item_size);
float *noise(Trial *trial, int64_t count, double low, double high);
void *to_device(Trial *trial, const void *items, int64_t count, size_t item_size);
/* Filled with NaN. */
void *new_output(Trial *trial, int64_t count, size_t item_size);
void *fetch(Trial *trial, const void *data, int64_t count, size_t item_size);
/* For results that a kernel writes to the host. */
void record(Trial *trial, const void *result, size_t bytes);

#define ZEROS(trial, Type, count) ((Type *)host_array(trial, count, sizeof(Type)))
#define UPLOAD(trial, items, count) to_device(trial, items, count, sizeof *(items))
#define OUTPUT(trial, count) ((float *)new_output(trial, count, sizeof(float)))
#define FETCH(trial, data, count) fetch(trial, data, count, sizeof *(data))

void assert_ok(const Trial *trial, SlStatus status);
#define RUN(trial, kernel, job) assert_ok(trial, sl_kernel_##kernel((trial)->device, job))

/* NaN must be where it is expected, and nowhere else. */
void assert_close(const Trial *trial, const float *actual, const double *expected, int64_t count,
                  double tolerance);
void assert_below(const Trial *trial, const char *what, double value, double limit);

void add_alignment_tests(void);
void add_circles_tests(void);
void add_classes_tests(void);
void add_cleaning_tests(void);
void add_cone_tests(void);
void add_device_tests(void);
void add_edges_tests(void);
void add_filter_tests(void);
void add_hough_tests(void);
void add_measuring_tests(void);
void add_mixture_tests(void);
void add_objects_tests(void);
void add_pixels_tests(void);
void add_polar_tests(void);
void add_projection_tests(void);
void add_radon_tests(void);
void add_rays_tests(void);
void add_resize_tests(void);
void add_shapes_tests(void);
void add_simulation_tests(void);
void add_sinogram_tests(void);
void add_solver_tests(void);
