#include "tests/kernels/trial.h"
#include "kernels/runtime/plan-cache.h"

#include <string.h>

#define GUARD_ITEMS 1025
#define POISON 0xff

typedef struct {
    void (*run)(Trial *trial);
    int rounds;
    gboolean is_cuda;
} Test;

typedef struct {
    SlBuffer buffer;
    size_t guard_bytes;
} Guarded;

static SlDevice *cpus[2], *gpu;

int pick(Trial *trial, int low, int high)
{
    return g_rand_int_range(trial->random, low, high + 1);
}

double pick_real(Trial *trial, double low, double high)
{
    return g_rand_double_range(trial->random, low, high);
}

int pick_length(Trial *trial, int most)
{
    int kind = pick(trial, 0, 5);
    if (kind == 0)
        return pick(trial, 1, sl_min(3, most));
    if (kind == 1) {
        int power = 1 << pick(trial, 4, 8);
        return sl_min(power + pick(trial, -1, 1), most);
    }
    return pick(trial, 1, most);
}

void *host_array(Trial *trial, int64_t count, size_t item_size)
{
    void *items = g_malloc0_n((gsize)count + 1, item_size);
    g_ptr_array_add(trial->host_arrays, items);
    return items;
}

float *noise(Trial *trial, int64_t count, double low, double high)
{
    float *values = ZEROS(trial, float, count);
    uint64_t seed = g_rand_int(trial->random);
    for (int64_t i = 0; i < count; i++)
        values[i] = (float)(low + (high - low) * sl_random_uniform(seed, (uint64_t)i));
    return values;
}

void assert_ok(const Trial *trial, SlStatus status)
{
    if (status != SL_OK)
        g_error("round %d: status %d %s", trial->round, status, trial->device->failure);
}

void *new_output(Trial *trial, int64_t count, size_t item_size)
{
    Guarded array = {.guard_bytes = GUARD_ITEMS * item_size};
    int64_t total = count + GUARD_ITEMS + GUARD_ITEMS;
    g_autofree void *poison = g_malloc_n((gsize)total, item_size);
    memset(poison, POISON, (size_t)total * item_size);
    assert_ok(trial, sl_buffer_upload(&array.buffer, trial->device, poison, total, item_size));
    g_array_append_val(trial->device_arrays, array);
    return (char *)array.buffer.data + array.guard_bytes;
}

void *to_device(Trial *trial, const void *items, int64_t count, size_t item_size)
{
    void *data = new_output(trial, count, item_size);
    assert_ok(trial, sl_device_copy(trial->device, data, items, (size_t)count * item_size));
    return data;
}

void record(Trial *trial, const void *result, size_t bytes)
{
    g_byte_array_append(trial->fetched, result, (guint)bytes);
}

void *fetch(Trial *trial, const void *data, int64_t count, size_t item_size)
{
    void *items = host_array(trial, count, item_size);
    assert_ok(trial, sl_device_copy(trial->device, items, data, (size_t)count * item_size));
    record(trial, items, (size_t)count * item_size);
    return items;
}

void assert_close(const Trial *trial, const float *actual, const double *expected, int64_t count,
                  double tolerance)
{
    for (int64_t i = 0; i < count; i++)
        if (isnan(expected[i])
                ? !isnan(actual[i])
                : !(actual[i] == expected[i] || fabs(actual[i] - expected[i]) <= tolerance))
            g_error("round %d: item %" G_GINT64_FORMAT " is %.9g, not %.9g within %g", trial->round,
                    i, actual[i], expected[i], tolerance);
}

void assert_below(const Trial *trial, const char *what, double value, double limit)
{
    if (!(value <= limit))
        g_error("round %d: %s is %g, above %g", trial->round, what, value, limit);
}

static void check_and_release(Trial *trial, Guarded *array)
{
    const char *start = array->buffer.data;
    const char *guards[] = {start, start + array->buffer.bytes - array->guard_bytes};
    for (int side = 0; side < 2; side++) {
        const guint8 *bytes = fetch(trial, guards[side], (int64_t)array->guard_bytes, 1);
        for (size_t i = 0; i < array->guard_bytes; i++)
            if (bytes[i] != POISON)
                g_error("round %d: written %s an array", trial->round, side ? "after" : "before");
    }
    sl_buffer_release(&array->buffer);
}

static GByteArray *run_round(const Test *test, SlDevice *device, int round)
{
    const char *seed = g_getenv("SLICELENS_TEST_SEED");
    const guint32 seeds[] = {seed ? g_str_hash(seed) : 0, (guint32)round};
    Trial trial = {device,
                   round,
                   g_rand_new_with_seed_array(seeds, G_N_ELEMENTS(seeds)),
                   g_ptr_array_new_with_free_func(g_free),
                   g_array_new(FALSE, FALSE, sizeof(Guarded)),
                   g_byte_array_new()};
    test->run(&trial);
    assert_ok(&trial, device->methods->finish(device));
    for (guint i = 0; i < trial.device_arrays->len; i++)
        check_and_release(&trial, &g_array_index(trial.device_arrays, Guarded, i));
    g_array_unref(trial.device_arrays);
    g_ptr_array_unref(trial.host_arrays);
    g_rand_free(trial.random);
    return trial.fetched;
}

static gboolean open_gpu(void)
{
    char detail[256];
    SlCudaProbe probe = gpu ? SL_CUDA_READY : sl_cuda_open(0, &gpu, detail, sizeof detail);
    if (probe == SL_CUDA_READY)
        return TRUE;
    if (g_strcmp0(g_getenv("SLICELENS_REQUIRE_CUDA"), "1") == 0)
        g_test_fail_printf("CUDA is required, but its probe gave %d %s", probe, detail);
    else
        g_test_skip("No usable GPU");
    return FALSE;
}

static void run_test(gconstpointer data)
{
    const Test *test = data;
    if (test->is_cuda && !open_gpu())
        return;
    SlDevice *devices[] = {test->is_cuda ? gpu : cpus[0], test->is_cuda ? gpu : cpus[1]};
    const char *only = g_getenv("SLICELENS_TEST_ROUND");
    int first_round = only ? (int)g_ascii_strtoll(only, NULL, 10) : 0;
    int end_round = only ? MIN(first_round + 1, test->rounds) : test->rounds;
    if (first_round < 0 || first_round >= end_round) {
        g_test_skip("No such round");
        return;
    }
    for (int round = first_round; round < end_round; round++) {
        g_autoptr(GByteArray) first = run_round(test, devices[0], round);
        g_autoptr(GByteArray) second = run_round(test, devices[1], round);
        g_assert_cmpmem(first->data, (int)first->len, second->data, (int)second->len);
    }
    for (int i = 0; i < 2; i++) {
        while (sl_plan_drop_oldest(devices[i]))
            continue;
        g_assert_cmpuint(devices[i]->memory_used, ==, 0);
    }
}

/* GLib would free only those that it runs. */
static GSList *tests;

void add_trials(const char *path, int rounds, void (*run)(Trial *trial))
{
    for (int is_cuda = 0; is_cuda < 2; is_cuda++) {
        g_autofree char *name = g_strconcat(path, is_cuda ? "/cuda" : "/cpu", NULL);
        tests = g_slist_prepend(tests, g_memdup2(&(Test){run, rounds, is_cuda}, sizeof(Test)));
        g_test_add_data_func(name, tests->data, run_test);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    cpus[0] = sl_cpu_open(1);
    cpus[1] = sl_cpu_open(3);
    add_alignment_tests();
    add_circles_tests();
    add_classes_tests();
    add_cleaning_tests();
    add_cone_tests();
    add_device_tests();
    add_edges_tests();
    add_filter_tests();
    add_hough_tests();
    add_measuring_tests();
    add_mixture_tests();
    add_objects_tests();
    add_pixels_tests();
    add_polar_tests();
    add_projection_tests();
    add_radon_tests();
    add_rays_tests();
    add_resize_tests();
    add_shapes_tests();
    add_simulation_tests();
    add_sinogram_tests();
    add_solver_tests();
    int result = g_test_run();
    g_slist_free_full(tests, g_free);
    sl_device_close(cpus[0]);
    sl_device_close(cpus[1]);
    if (gpu)
        sl_device_close(gpu);
    return result;
}
