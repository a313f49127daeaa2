/* Fails each allocation that may fail, in turn, while a recipe runs from file to file. A site is an
 * allocation together with the calls that led to it. The run must give the right bytes, or else
 * say that memory is short and write nothing; either way the engine must work afterwards. */
#include "core/io/open.h"
#include "core/ops/registry.h"
#include "tests/core/fixtures.h"
#include "tests/support/support.h"

#include <execinfo.h>

#define SITE_DEPTH 8

static struct {
    GMutex lock;
    GHashTable *tried; /* NULL while nothing is to fail */
    bool lasts;        /* after the first failure, all others fail too */
    bool has_failed;
} faults;

/* True at the first site of a run that has not been tried yet. */
G_GNUC_NO_INLINE static bool should_fail(void)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&faults.lock);
    if (!faults.tried || faults.has_failed)
        return faults.tried && faults.lasts;
    void *calls[SITE_DEPTH] = {0};
    backtrace(calls, SITE_DEPTH);
    return faults.has_failed = g_hash_table_add(faults.tried, g_bytes_new(calls, sizeof calls));
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define WRAP(name, parameters, arguments)                                                          \
    void *__real_##name parameters;                                                                \
    void *__wrap_##name parameters;                                                                \
    void *__wrap_##name parameters                                                                 \
    {                                                                                              \
        return should_fail() ? NULL : __real_##name arguments;                                     \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
WRAP(aligned_alloc, (size_t alignment, size_t size), (alignment, size))
WRAP(calloc, (size_t count, size_t size), (count, size))
WRAP(malloc, (size_t size), (size))
WRAP(g_try_malloc, (size_t size), (size))
WRAP(g_try_malloc0, (size_t size), (size))
WRAP(g_try_malloc_n, (size_t count, size_t size), (count, size))
WRAP(g_try_malloc0_n, (size_t count, size_t size), (count, size))
WRAP(g_try_realloc_n, (void *block, size_t count, size_t size), (block, count, size))

static void set_faults(GHashTable *tried, bool lasts)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&faults.lock);
    faults.tried = tried;
    faults.lasts = lasts;
    faults.has_failed = false;
}

typedef struct {
    const char *input, *steps, *output;
} Sample;

static const Sample samples[] = {
    {"plane.npy", "gaussian median convolve kernel=@input deconvolve iterations=2", "a.tif"},
    {"plane.tif", "morphology equalize clahe balance poisson expression formula=v+at(1,0) spectrum",
     "a.npy"},
    {"plane.png", "canny as=edges hough-lines peaks hough-circles from=edges max-radius=12",
     "a.png"},
    {"plane.h5",
     "cfar match-template from=input template=rect:2,3,7,6 as=found roi-pool from=input "
     "boxes=@found",
     "a.h5"},
    {"stack.tif", "gaussian threshold as=mask watershed label measure intensity=@input distance",
     "a.h5"},
    {"stack.h5",
     "gmm iterations=3 as=classes fraction class=0 dice truth=@input statistics roc truth=@classes",
     "a.npy"},
    {"stack.npy", "similarity", "a.svg"},
    {"stack.npy", "crop width=20 bin project gray channel radial-profile", "a.png"},
    {"plane.npy", "polar log-polar transform from=input angle=9 register reference=@input",
     "a.npy"},
    {"stack.npy",
     "flat-field flat=@input remove-outliers from=input paganin energy=20 distance=9 minus-log "
     "remove-stripes method=all",
     "a.h5"},
    {"plane.npy",
     "reconstruct method=direct radon count=20 projector=gridding reconstruct method=log-polar "
     "center=16",
     "a.npy"},
    {"plane.npy",
     "em iterations=2 subsets=2 center=16 radon count=20 projector=log-polar reconstruct "
     "method=gridding center=16",
     "a.npy"},
};

static char *write_input(const char *name)
{
    g_autoptr(SlEngine) engine = open_engine(SL_BACKEND_CPU, 0);
    g_autoptr(SlSource) blobs =
        new_blobs((SlShape){1, g_str_has_prefix(name, "stack") ? 6 : 1, 1, 32, 36});
    g_autoptr(SlRecipe) none = sl_recipe_new();
    char *path = sl_test_scratch_path(name);
    SlExport job = {
        .input = blobs, .recipe = none, .view.content.step = SL_STEP_INPUT, .image_path = path};
    g_autoptr(GPtrArray) findings = sl_engine_export(engine, &job, NULL, NULL, NULL);
    g_assert_nonnull(findings);
    return path;
}

static GBytes *run(SlEngine *engine, const char *path, SlExport job, GError **error)
{
    g_autoptr(SlSource) input = job.input =
        sl_source_open(path, &(SlOpenOptions){.pixel_size = {1, 1, 1}}, error);
    return input ? export_bytes(engine, job, NULL, error) : NULL;
}

/* HDF5 and SVG files hold a time or a serial number. */
static bool agree(const char *name, GBytes *a, GBytes *b)
{
    if (g_str_has_suffix(name, ".h5") || g_str_has_suffix(name, ".svg"))
        return g_bytes_get_size(a) / 64 == g_bytes_get_size(b) / 64;
    return g_bytes_equal(a, b);
}

static void test_sample(const void *data)
{
    const Sample *sample = data;
    g_autofree char *path = write_input(sample->input),
                    *output = sl_test_scratch_path(sample->output);
    g_autofree char *report = sl_test_scratch_path("report.json"); /* so that every step runs */
    g_autoptr(SlRecipe) recipe = recipe_of(sample->steps);
    SlExport job = {.recipe = recipe,
                    .image_path = output,
                    .report_path = report,
                    .view = {.content.overlays = true, .style.label_style = SL_LABELS_TINT},
                    .figure = {.has_color_bar = true}};
    g_autoptr(GError) error = NULL;
    g_autoptr(SlEngine) first = open_engine(SL_BACKEND_CPU, 0);
    g_autoptr(GBytes) expected = run(first, path, job, &error);
    g_assert_no_error(error);
    for (int lasts = 0; lasts < 2; lasts++) {
        g_autoptr(GHashTable) tried =
            g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
        for (guint sites = 0; sites == g_hash_table_size(tried); sites++) {
            g_autoptr(SlEngine) engine =
                sl_engine_new(&(SlEngineOptions){.backend = SL_BACKEND_CPU, .threads = 1}, NULL);
            set_faults(tried, lasts);
            g_autoptr(GBytes) bytes = run(engine, path, job, &error);
            set_faults(NULL, false);
            if (!bytes) {
                g_assert_error(error, SL_ERROR, SL_ERROR_MEMORY);
                g_clear_error(&error);
                bytes = run(engine, path, job, &error);
            }
            g_assert_no_error(error);
            g_assert_true(agree(output, bytes, expected));
        }
        g_test_message("%u sites", g_hash_table_size(tried));
        g_assert_cmpuint(g_hash_table_size(tried), >, 0);
    }
}

static void test_every_operation_is_in_a_sample(void)
{
    g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(samples); i++) {
        g_autoptr(SlRecipe) recipe = recipe_of(samples[i].steps);
        for (int step = 0; step < sl_recipe_length(recipe); step++)
            g_hash_table_add(used, (void *)sl_recipe_step(recipe, step)->op);
    }
    g_assert_cmpuint(g_hash_table_size(used), ==, sl_op_count());
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/every-operation", test_every_operation_is_in_a_sample);
    for (size_t i = 0; i < G_N_ELEMENTS(samples); i++) {
        g_autofree char *name = g_strdup_printf("/sample/%zu", i);
        g_test_add_data_func(name, &samples[i], test_sample);
    }
    return g_test_run();
}
