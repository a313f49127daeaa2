/* Cost grows in proportion to the data, and what grows with them may fail. The linker sends the
 * allocators and the comparisons of boxes through counters here. */
#include "core/ops/registry.h"
#include "tests/core/fixtures.h"
#include "tests/support/support.h"

#include <stdatomic.h>

#define KIBIBYTE ((size_t)1 << 10)
/* Ten times the data may cost this much more: lists grow in steps, and bisection takes longer. */
#define MAX_RATIO 16
/* A little above the piece in which a table is written. */
#define MAX_INFALLIBLE (80 * KIBIBYTE)

typedef struct {
    size_t bytes;       /* all that were asked for */
    size_t comparisons; /* of boxes */
    size_t largest;     /* of the blocks whose allocation would abort on failure */
} Cost;

static atomic_size_t bytes, comparisons, largest;

static void note_infallible(size_t added, size_t size)
{
    bytes += added;
    for (size_t known = largest;
         known < size && !atomic_compare_exchange_weak(&largest, &known, size);)
        continue;
}

static void note_array(GArray *array, size_t length)
{
    size_t item = g_array_get_element_size(array);
    note_infallible((MAX(length, array->len) - array->len) * item, length * item);
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define WRAP(Type, name, parameters, arguments, note)                                              \
    Type __real_##name parameters;                                                                 \
    Type __wrap_##name parameters;                                                                 \
    Type __wrap_##name parameters                                                                  \
    {                                                                                              \
        note;                                                                                      \
        return __real_##name arguments;                                                            \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format off */
WRAP(void *, aligned_alloc, (size_t step, size_t size), (step, size), bytes += size)
WRAP(void *, g_try_malloc_n, (size_t n, size_t size), (n, size), bytes += n * size)
WRAP(void *, g_try_malloc0_n, (size_t n, size_t size), (n, size), bytes += n * size)
WRAP(void *, g_try_realloc_n, (void *old, size_t n, size_t size), (old, n, size), bytes += n * size)
WRAP(void *, g_malloc, (size_t size), (size), note_infallible(size, size))
WRAP(void *, g_malloc0, (size_t size), (size), note_infallible(size, size))
WRAP(void *, g_malloc_n, (size_t n, size_t size), (n, size), note_infallible(n * size, n * size))
WRAP(void *, g_malloc0_n, (size_t n, size_t size), (n, size), note_infallible(n * size, n * size))
WRAP(void *, g_memdup2, (const void *old, size_t size), (old, size), note_infallible(size, size))
WRAP(GArray *, g_array_set_size, (GArray *array, guint n), (array, n), note_array(array, n))
WRAP(GArray *, g_array_append_vals, (GArray *array, const void *items, guint n), (array, items, n),
     note_array(array, array->len + n))
WRAP(GString *, g_string_append, (GString *text, const char *more), (text, more),
     note_infallible(0, text->len))
WRAP(bool, sl_box_equal, (SlBox a, SlBox b), (a, b), comparisons++)
WRAP(bool, sl_box_overlaps, (SlBox a, SlBox b), (a, b), comparisons++)
/* clang-format on */

/* Exports the image, the table and the report. False if the steps refuse this input. */
static bool measure_cost(SlSource *input, const char *words, size_t memory, Cost *cost)
{
    g_autoptr(SlEngine) engine =
        sl_engine_new(&(SlEngineOptions){SL_BACKEND_CPU, .threads = 1, .memory = memory}, NULL);
    g_autoptr(SlRecipe) recipe = recipe_of(words);
    g_autofree char *image = sl_test_scratch_path("image.npy");
    g_autofree char *table = sl_test_scratch_path("table.csv");
    g_autofree char *report = sl_test_scratch_path("report.json");
    SlExport job = {.input = input,
                    .recipe = recipe,
                    .view.content.step = sl_recipe_length(recipe) - 1,
                    .image_path = image,
                    .table_path = table,
                    .table_is_optional = true,
                    .report_path = report};
    input->info.pixel_size = (SlPixelSize){1, 1, 1};
    g_autoptr(GError) error = NULL;
    bytes = comparisons = largest = 0;
    g_autoptr(GPtrArray) findings = sl_engine_export(engine, &job, NULL, NULL, &error);
    *cost = (Cost){bytes, comparisons, largest};
    if (!findings)
        g_assert_error(error, SL_ERROR, SL_ERROR_DATA);
    return findings != NULL;
}

/* Every plane is the same, and so holds as many objects. */
static Cost cost_on_blobs(SlShape shape, const char *words, size_t memory)
{
    shape.c = g_str_has_prefix(words, "unmix") ? 3 : 1;
    g_autoptr(SlSource) plane = new_blobs((SlShape){1, 1, shape.c, shape.y, shape.x});
    int64_t pixels = shape.c * shape.y * shape.x, planes = shape.t * shape.z;
    float *samples = g_new(float, planes *pixels);
    for (int64_t i = 0; i < planes; i++)
        g_assert_true(
            sl_source_read(plane, sl_box_whole(plane->info.shape, 0), samples + i * pixels, NULL));
    g_autoptr(SlSource) input = sl_source_new_from_memory("blobs", shape, samples);
    Cost cost;
    g_assert_true(measure_cost(input, words, memory, &cost));
    return cost;
}

static void test_frames(const void *words)
{
    Cost few = cost_on_blobs((SlShape){6, 1, 1, 16, 20}, words, 0);
    Cost many = cost_on_blobs((SlShape){60, 1, 1, 16, 20}, words, 0);
    g_assert_cmpuint(many.bytes, <=, MAX_RATIO * few.bytes);
}

/* More boxes than the cache has entries, as time points and as the slabs of a small budget. */
static void test_long_series(const void *words)
{
    for (int is_stack = 0; is_stack < 2; is_stack++) {
        Cost costs[2];
        for (int i = 0, length = 400; i < 2; i++, length *= 10) {
            SlShape shape = {is_stack ? 1 : length, is_stack ? length : 1, 1, 8, 8};
            costs[i] = cost_on_blobs(shape, words, is_stack ? 24 * KIBIBYTE : 0);
        }
        g_assert_cmpuint(costs[1].bytes, <=, MAX_RATIO * costs[0].bytes);
        g_assert_cmpuint(costs[1].comparisons, <=, MAX_RATIO * costs[0].comparisons);
        g_assert_cmpuint(costs[1].largest, <=, MAX_INFALLIBLE);
    }
}

/* The noise of the blobs gives thousands of objects and peaks. */
static void test_large_plane(const void *words)
{
    Cost small = cost_on_blobs((SlShape){1, 1, 1, 80, 80}, words, 0);
    Cost large = cost_on_blobs((SlShape){1, 1, 1, 256, 256}, words, 0);
    g_assert_cmpuint(large.largest, <=, MAX(small.largest, MAX_INFALLIBLE));
}

static void test_large_label(const void *words)
{
    static const float labels[] = {2, 16e6F, 4e9F};
    SlShape shape = {1, 1, 1, 16, 20};
    Cost costs[G_N_ELEMENTS(labels)];
    for (size_t i = 0; i < G_N_ELEMENTS(labels); i++) {
        float *samples = g_new0(float, shape.y *shape.x);
        samples[3] = 1;
        samples[50] = samples[51] = labels[i];
        g_autoptr(SlSource) input = sl_source_new_from_memory("labels", shape, samples);
        bool is_taken = measure_cost(input, words, 0, &costs[i]);
        g_assert_true(is_taken || labels[i] > 0x1p24F); /* which float32 may have rounded */
        g_assert_cmpuint(costs[i].bytes, <=, costs[0].bytes + 8 * KIBIBYTE * KIBIBYTE);
    }
}

static void add_cases(const char *group, const char *const *recipes, GTestDataFunc test)
{
    for (int i = 0; recipes[i]; i++) {
        g_autofree char *name = g_strdup_printf("/%s/%d", group, i);
        g_test_add_data_func(name, recipes[i], test);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (int i = 0; i < sl_op_count(); i++) {
        const SlOp *op = sl_op_get(i);
        g_autofree char *frames = g_strdup_printf("/frames/%s", op->id);
        g_autofree char *plane = g_strdup_printf("/large-plane/%s", op->id);
        g_test_add_data_func(frames, sl_op_example(op), test_frames);
        g_test_add_data_func(plane, sl_op_example(op), test_large_plane);
    }
    add_cases("long-series",
              SL_CHOICES("threshold label measure", "peaks threshold fraction",
                         "peaks as=a project as=b expression from=a formula=v-w other=@b"),
              test_long_series);
    add_cases(
        "large-plane",
        SL_CHOICES(
            "threshold value=60 as=a expression formula=v*((x+y)%2) label measure",
            "peaks threshold=0 min-x-distance=0 min-y-distance=0", "cfar pfa=0.5 local-max=false",
            "match-template template=rect:2,3,3,3 threshold=0 overlap=1 as=a roi-pool boxes=@a",
            "convolve kernel=@input", "deconvolve psf=@input iterations=1"),
        test_large_plane);
    add_cases("large-label",
              SL_CHOICES("measure", "label measure", "fraction", "fraction class=16000000",
                         "dice truth=@input", "roc truth=@input", "statistics", "watershed",
                         "distance", "morphology action=fill-holes"),
              test_large_label);
    return g_test_run();
}
