/* A GPU that runs out of memory or is lost. The CPU's kernels play its part, so no GPU is needed
 * and every result must come out bit for bit. */
#include "core/engine/evaluate.h"
#include "core/view/renderer.h"
#include "tests/core/fixtures.h"
#include "tests/support/support.h"

#define KIBIBYTE ((size_t)1 << 10)
#define STEPS "gaussian sigma=1 median threshold label"

typedef struct {
    SlDeviceClass real, methods;
    size_t capacity; /* other programs have the rest, so the budget says nothing of it */
    int calls_left;  /* until it is lost */
    int refusals;
} Gpu;

static Gpu gpu;

static bool is_lost(SlDevice *device)
{
    if (g_atomic_int_add(&gpu.calls_left, -1) > 0)
        return false;
    g_strlcpy(device->failure, "fell off the bus", sizeof device->failure);
    return true;
}

static void *allocate(SlDevice *device, size_t bytes)
{
    bool is_full = device->memory_used + bytes > gpu.capacity;
    gpu.refusals += is_full;
    return is_lost(device) || is_full ? NULL : gpu.real.allocate(device, bytes);
}

static SlStatus copy(SlDevice *device, const SlCopy *rows)
{
    return is_lost(device) ? SL_DEVICE_LOST : gpu.real.copy(device, rows);
}

static SlStatus finish(SlDevice *device)
{
    return is_lost(device) ? SL_DEVICE_LOST : SL_OK;
}

SlCudaProbe __wrap_sl_cuda_open(int index, SlDevice **device, char *detail, size_t detail_size);
/* NOLINTNEXTLINE(readability-non-const-parameter) */
SlCudaProbe __wrap_sl_cuda_open(G_GNUC_UNUSED int index, SlDevice **device,
                                G_GNUC_UNUSED char *detail, G_GNUC_UNUSED size_t detail_size)
{
    *device = sl_cpu_open(1);
    gpu.real = gpu.methods = *(*device)->methods;
    gpu.methods.allocate = allocate;
    gpu.methods.copy = copy;
    gpu.methods.finish = finish;
    (*device)->methods = &gpu.methods;
    (*device)->is_cuda = true;
    return SL_CUDA_READY;
}

static SlEngine *open_gpu(SlBackend backend, size_t capacity, int calls)
{
    gpu = (Gpu){.capacity = capacity, .calls_left = calls};
    SlEngine *engine = open_engine(backend, 0);
    g_assert_true(sl_engine_status(engine).is_cuda);
    return engine;
}

typedef struct {
    SlExport job;
    GBytes *expected;
} Case;

static Case new_case(SlShape shape, const char *steps, const char *name)
{
    Case self = {.job = {.input = new_blobs(shape),
                         .recipe = recipe_of(steps),
                         .image_path = sl_test_scratch_path(name)}};
    g_autoptr(SlEngine) cpu = open_engine(SL_BACKEND_CPU, 0);
    self.expected = export_bytes(cpu, self.job, NULL, NULL);
    g_assert_nonnull(self.expected);
    return self;
}

static void clear_case(Case *self)
{
    sl_source_unref(self->job.input);
    sl_recipe_unref(self->job.recipe);
    g_free((char *)self->job.image_path);
    g_bytes_unref(self->expected);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Case, clear_case)

/* Returns the notes, a line each. */
static char *export_rightly(SlEngine *engine, const Case *self)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) notes = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    g_autoptr(GBytes) bytes = export_bytes(engine, self->job, notes, &error);
    g_assert_no_error(error);
    g_assert_true(g_bytes_equal(bytes, self->expected));
    return g_strjoinv("\n", (char **)notes->pdata);
}

static void test_old_results_make_room(void)
{
    g_autoptr(SlEngine) engine = open_gpu(SL_BACKEND_AUTO, 400 * KIBIBYTE, INT_MAX);
    for (int size = 1; size < 9; size++) {
        g_autofree char *steps = g_strdup_printf("gaussian sigma=%d", size);
        g_auto(Case) self = new_case((SlShape){1, 1, 1, 128, 128}, steps, "a.npy");
        g_autofree char *notes = export_rightly(engine, &self);
        g_assert_cmpstr(notes, ==, "");
    }
    g_assert_cmpint(gpu.refusals, >, 0);
}

static void test_a_stack_goes_in_thinner_slabs(void)
{
    g_auto(Case) self =
        new_case((SlShape){1, 40, 1, 64, 64}, "canny sigma=1 low=5 high=9", "a.npy");
    g_autoptr(SlEngine) engine = open_gpu(SL_BACKEND_AUTO, 400 * KIBIBYTE, INT_MAX);
    g_autofree char *notes = export_rightly(engine, &self);
    g_assert_cmpstr(notes, ==, "");
    g_assert_cmpint(gpu.refusals, >, 0);
}

static void test_the_cpu_steps_in_and_says_so(const void *name)
{
    g_auto(Case) self = new_case((SlShape){1, 1, 1, 128, 128}, STEPS, name);
    for (size_t capacity = 0; capacity < 128 * KIBIBYTE; capacity += 30 * KIBIBYTE) {
        g_autoptr(SlEngine) engine = open_gpu(SL_BACKEND_AUTO, capacity, INT_MAX);
        g_autofree char *notes = export_rightly(engine, &self);
        g_assert_nonnull(strstr(notes, "gaussian: ran on the CPU for lack of GPU memory"));
    }
    g_autoptr(SlEngine) strict = open_gpu(SL_BACKEND_CUDA, 100 * KIBIBYTE, INT_MAX);
    g_autoptr(GError) error = NULL;
    g_assert_null(export_bytes(strict, self.job, NULL, &error));
    g_assert_error(error, SL_ERROR, SL_ERROR_MEMORY);
    g_assert_nonnull(strstr(error->message, "GPU memory"));
}

static void test_the_cause_of_a_lack_is_named(void)
{
    g_autoptr(SlSource) input = new_blobs((SlShape){1, 1, 1, 128, 128});
    g_autoptr(SlRecipe) recipe = recipe_of("gaussian");
    g_autoptr(SlEngine) engine = open_gpu(SL_BACKEND_CUDA, 100 * KIBIBYTE, INT_MAX);
    g_auto(Result) crowded = compute(engine, input, recipe, NULL);
    g_assert_cmpstr(crowded.error, ==,
                    "gaussian: not enough GPU memory is free; other programs may be using it");
    engine->device->memory_budget = gpu.capacity;
    g_auto(Result) limited = compute(engine, input, recipe, NULL);
    g_assert_true(g_str_has_prefix(limited.error, "gaussian: not enough GPU memory (at most 100"));
}

static void assert_told_of_loss(const SlEngine *engine)
{
    SlDeviceStatus status = sl_engine_status(engine);
    g_assert_false(status.is_cuda);
    g_assert_nonnull(strstr(status.reason, "fell off the bus"));
}

/* The loss comes at each call in turn, until the work ends before it. */
static void test_an_export_outlives_the_gpu(const void *name)
{
    g_auto(Case) self = new_case((SlShape){1, 3, 1, 24, 32}, STEPS, name);
    for (int calls = 0;; calls++) {
        g_autoptr(SlEngine) engine = open_gpu(SL_BACKEND_AUTO, SIZE_MAX, calls);
        g_free(export_rightly(engine, &self));
        if (gpu.calls_left >= 0) {
            g_assert_cmpint(calls, >, 10);
            return;
        }
        assert_told_of_loss(engine);
        g_autoptr(SlEngine) strict = open_gpu(SL_BACKEND_CUDA, SIZE_MAX, calls);
        g_autoptr(GError) error = NULL;
        g_assert_null(export_bytes(strict, self.job, NULL, &error));
        g_assert_error(error, SL_ERROR, SL_ERROR_DEVICE);
    }
}

static GBytes *render(SlEngine *engine, SlSource *input, SlRecipe *recipe)
{
    SlRequest request = {.input = input,
                         .recipe = recipe,
                         .viewport = {40, 40},
                         .view = {.content.step = sl_recipe_length(recipe) - 1,
                                  .style.label_style = SL_LABELS_TINT}};
    g_autoptr(SlFrame) frame = sl_render_frame(engine, &request, NULL);
    g_assert_cmpstr(frame->error, ==, NULL);
    return g_bytes_new(cairo_image_surface_get_data(frame->surface), sizeof(uint32_t[40][40]));
}

/* The centre of a full turn is sought while the plan is made, which is a way of its own. */
static void test_a_frame_outlives_the_gpu(const void *steps)
{
    g_autoptr(SlSource) input = new_blobs((SlShape){1, 1, 1, 40, 48});
    g_autoptr(SlRecipe) recipe = recipe_of(steps);
    g_autoptr(SlEngine) cpu = open_engine(SL_BACKEND_CPU, 0);
    g_autoptr(GBytes) expected = render(cpu, input, recipe);
    for (int calls = 0;; calls++) {
        g_autoptr(SlEngine) engine = open_gpu(SL_BACKEND_AUTO, SIZE_MAX, calls);
        g_autoptr(GBytes) pixels = render(engine, input, recipe);
        g_assert_true(g_bytes_equal(pixels, expected));
        if (gpu.calls_left >= 0)
            return;
        assert_told_of_loss(engine);
    }
}

static int trims;

static void count_trim(G_GNUC_UNUSED SlDevice *device)
{
    trims++;
}

static void test_a_new_input_frees_the_hosts_pool_too(void)
{
    g_autoptr(SlEngine) engine = open_gpu(SL_BACKEND_AUTO, SIZE_MAX, INT_MAX);
    SlDeviceClass counting = gpu.real;
    counting.trim = count_trim;
    const SlDeviceClass *usual = engine->cpu->methods;
    engine->cpu->methods = &counting;
    sl_engine_forget(engine);
    engine->cpu->methods = usual;
    g_assert_cmpint(trims, ==, 1);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/full/old-results-make-room", test_old_results_make_room);
    g_test_add_func("/full/thinner-slabs", test_a_stack_goes_in_thinner_slabs);
    g_test_add_data_func("/full/cpu-steps-in/values", "a.npy", test_the_cpu_steps_in_and_says_so);
    g_test_add_data_func("/full/cpu-steps-in/figure", "a.png", test_the_cpu_steps_in_and_says_so);
    g_test_add_func("/full/cause", test_the_cause_of_a_lack_is_named);
    g_test_add_func("/forget/host-pool", test_a_new_input_frees_the_hosts_pool_too);
    g_test_add_data_func("/lost/export/values", "a.npy", test_an_export_outlives_the_gpu);
    g_test_add_data_func("/lost/export/figure", "a.png", test_an_export_outlives_the_gpu);
    g_test_add_data_func("/lost/frame/objects", STEPS, test_a_frame_outlives_the_gpu);
    g_test_add_data_func("/lost/frame/scan", "reconstruct angles=0:360 method=direct",
                         test_a_frame_outlives_the_gpu);
    return g_test_run();
}
