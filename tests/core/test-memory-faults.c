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

/* Beside each operation's example: the formats, and the methods that no example takes. */
static const Sample samples[] = {
    {"plane.npy", "convolve kernel=@input deconvolve psf=@input iterations=2", "a.tif"},
    {"plane.tif", "convolve kernel=gabor expression formula=v+at(1,0)", "a.npy"},
    {"plane.png", "threshold peaks min-x-distance=0 canny from=input hough-lines", "a.png"},
    {"plane.h5", "cfar window=box pfa=0.4 mask=rect:2,2,20,20", "a.h5"},
    {"stack.tif", "expression formula=floor(x/6)*60000 measure intensity=@input", "a.h5"},
    {"stack.h5", "gmm iterations=3 fraction class=0 dice truth=@input", "a.npy"},
    {"rings.npy", "radial-profile center=rings threshold method=li histogram column=feret",
     "a.npy"},
    {"stack.npy", "similarity", "a.svg"},
    {"stack.npy", "gaussian as=mask threshold mask=@mask label min-size=2 measure", "a.png"},
    {"stack.npy", "flat-field flat=@input remove-stripes from=input method=all", "a.h5"},
    {"series.h5", "peaks as=each project as=all expression from=each formula=v-w other=@all",
     "a.npy"},
    {"plane.npy", "radon count=20 projector=gridding reconstruct method=log-polar center=16",
     "a.npy"},
    {"plane.npy",
     "em iterations=2 subsets=2 center=16 radon count=20 projector=log-polar "
     "reconstruct method=gridding center=16",
     "a.npy"},
};

static char *write_input(const char *name)
{
    g_autoptr(SlEngine) engine = open_engine(SL_BACKEND_CPU, 0);
    g_autoptr(SlSource) blobs = new_blobs(
        (SlShape){g_str_has_prefix(name, "series") ? 3 : 1, g_str_has_prefix(name, "stack") ? 6 : 1,
                  g_str_has_prefix(name, "color") ? 3 : 1, 32, 36});
    /* The rings have a beam stop. */
    g_autoptr(SlRecipe) steps =
        g_str_has_prefix(name, "rings")
            ? recipe_of("expression formula=(2+cos(1.2*hypot(x-17,y-15)))*(hypot(x-17,y-15)>3)")
            : sl_recipe_new();
    char *path = sl_test_scratch_path(name);
    SlExport job = {.input = blobs,
                    .recipe = steps,
                    .view.content.step = sl_recipe_length(steps) - 1,
                    .image_path = path};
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

/* `tried` has the sites so far, for single failures and for lasting ones. */
static void try_sample(const Sample *sample, GHashTable *tried[2])
{
    g_autofree char *path = write_input(sample->input),
                    *output = sl_test_scratch_path(sample->output);
    g_autofree char *report = sl_test_scratch_path("report.json"); /* so that every step runs */
    g_autofree char *table = sl_test_scratch_path("table.csv");
    g_autoptr(SlRecipe) recipe = recipe_of(sample->steps);
    SlExport job = {.recipe = recipe,
                    .image_path = output,
                    .table_path = table,
                    .table_is_optional = true,
                    .report_path = report,
                    .view = {.content.overlays = true, .style.label_style = SL_LABELS_TINT},
                    .figure = {.has_color_bar = true}};
    g_autoptr(GError) error = NULL;
    g_autoptr(SlEngine) first = open_engine(SL_BACKEND_CPU, 0);
    g_autoptr(GBytes) expected = run(first, path, job, &error);
    g_assert_no_error(error);
    for (int lasts = 0; lasts < 2; lasts++) {
        for (guint sites = g_hash_table_size(tried[lasts]);
             sites == g_hash_table_size(tried[lasts]); sites++) {
            g_autoptr(SlEngine) engine =
                sl_engine_new(&(SlEngineOptions){.backend = SL_BACKEND_CPU, .threads = 1}, NULL);
            set_faults(tried[lasts], lasts);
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
        g_test_message("%u sites", g_hash_table_size(tried[lasts]));
        g_assert_cmpuint(g_hash_table_size(tried[lasts]), >, 0);
    }
}

static GHashTable *new_sites(void)
{
    return g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
}

static void test_sample(const void *sample)
{
    g_autoptr(GHashTable) single = new_sites();
    g_autoptr(GHashTable) lasting = new_sites();
    try_sample(sample, (GHashTable *[]){single, lasting});
}

/* The examples share their sites, so that those of the engine and the files are tried once. */
static void test_example(const void *op)
{
    static GHashTable *tried[2];
    for (int i = 0; i < 2; i++)
        tried[i] = tried[i] ? tried[i] : new_sites();
    const char *id = ((const SlOp *)op)->id;
    bool takes_color = g_str_equal(id, "unmix"), takes_time = g_str_equal(id, "track");
    try_sample(&(Sample){takes_color ? "color.npy" : "plane.npy", sl_op_example(op), "a.npy"},
               tried);
    if (!takes_color)
        try_sample(&(Sample){takes_time ? "series.h5" : "stack.npy", sl_op_example(op), "a.npy"},
                   tried);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (int i = 0; i < sl_op_count(); i++) {
        g_autofree char *name = g_strdup_printf("/example/%s", sl_op_get(i)->id);
        g_test_add_data_func(name, sl_op_get(i), test_example);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(samples); i++) {
        g_autofree char *name = g_strdup_printf("/sample/%zu", i);
        g_test_add_data_func(name, &samples[i], test_sample);
    }
    return g_test_run();
}
