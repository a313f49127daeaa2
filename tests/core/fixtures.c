#include "tests/core/fixtures.h"

#include "core/recipe/recipe-words.h"

#include <glib/gstdio.h>

#define BLOBS 12

SlEngine *open_engine(SlBackend backend, size_t memory)
{
    g_autoptr(GError) error = NULL;
    SlEngine *engine =
        sl_engine_new(&(SlEngineOptions){.backend = backend, .memory = memory}, &error);
    if (backend != SL_BACKEND_CUDA || g_strcmp0(g_getenv("SLICELENS_REQUIRE_CUDA"), "1") == 0)
        g_assert_no_error(error);
    if (!engine)
        g_test_skip(error->message);
    return engine;
}

typedef struct {
    void (*test)(SlBackend backend);
    SlBackend backend;
} BackendTest;

static void run_backend_test(const void *data)
{
    const BackendTest *each = data;
    each->test(each->backend);
}

void add_on_each_backend(const char *path, void (*test)(SlBackend backend))
{
    for (SlBackend backend = SL_BACKEND_CPU; backend <= SL_BACKEND_CUDA; backend++) {
        g_autofree char *name =
            g_strconcat(path, backend == SL_BACKEND_CPU ? "/cpu" : "/cuda", NULL);
        g_test_add_data_func_full(name,
                                  g_memdup2(&(BackendTest){test, backend}, sizeof(BackendTest)),
                                  run_backend_test, g_free);
    }
}

SlRecipe *recipe_of(const char *words)
{
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) list = g_strsplit(words, " ", 0);
    SlRecipe *recipe = sl_recipe_new();
    sl_recipe_append_words(recipe, (const char *const *)list, &error);
    g_assert_no_error(error);
    return recipe;
}

SlSource *new_blobs(SlShape shape)
{
    int64_t count = shape.t * shape.z * shape.c * shape.y * shape.x;
    float *samples = g_new(float, count);
    for (int64_t i = 0; i < count; i++) {
        int64_t row = i / shape.x, plane = row / shape.y, slice = plane / shape.c;
        double value = 50 + 20 * sl_random_uniform(0, i);
        for (int blob = 0; blob < BLOBS; blob++) {
            double x = (double)(i % shape.x) / (double)shape.x - sl_random_uniform(1, blob);
            double y = (double)(row % shape.y) / (double)shape.y - sl_random_uniform(2, blob);
            double z = (double)slice / (double)shape.z - sl_random_uniform(3, blob);
            value += 150 * sl_random_uniform(4 + plane % shape.c, blob) *
                     exp(-100 * (x * x + y * y) - z * z);
        }
        samples[i] = (float)value;
    }
    return sl_source_new_from_memory("blobs", shape, samples);
}

static void keep_samples(Result *result, const SlBlock *block, bool holds_labels)
{
    int64_t count = sl_box_samples(result->box, result->shape);
    result->samples = g_new(float, count);
    g_assert_cmpint(
        sl_device_copy(block->device, result->samples, block->data, count * sizeof(float)), ==,
        SL_OK);
    for (int64_t i = 0; holds_labels && i < count; i++) {
        uint32_t label;
        memcpy(&label, &result->samples[i], sizeof label);
        result->samples[i] = (float)label;
    }
}

Result compute(SlEngine *engine, SlSource *input, SlRecipe *recipe, const SlBox *box)
{
    g_auto(SlEvaluation) evaluation;
    sl_evaluation_begin(&evaluation, engine, input, recipe, NULL);
    int last = sl_recipe_length(recipe) - 1;
    const SlNode *node = sl_plan_node(evaluation.plan, last);
    if (!node)
        return (Result){.error = g_strdup(sl_plan_error(evaluation.plan, last, NULL)->message)};
    Result result = {.shape = node->info.shape,
                     .box = box ? *box : sl_box_whole(node->info.shape, 0)};
    SL_BLOCK block = {0};
    if (sl_evaluate(&evaluation, node, result.box, &block) != SL_OK) {
        result.error = g_strdup(evaluation.error->message);
        return result;
    }
    g_assert_true(block.device == engine->device);
    keep_samples(&result, &block, sl_kind_holds_labels(node->info.kind));
    result.findings = sl_findings_ref(sl_provenance_last(block.entry->provenance)->all);
    for (int step = 0; step <= last; step++)
        result.computed_steps +=
            evaluation.costs[step].ran_on_cpu || evaluation.costs[step].ran_on_cuda;
    return result;
}

void clear_result(Result *result)
{
    g_free(result->samples);
    g_free(result->error);
    g_clear_pointer(&result->findings, sl_findings_unref);
}

GBytes *export_bytes(SlEngine *engine, SlExport job, GPtrArray *notes, GError **error)
{
    job.view.content.step = sl_recipe_length(job.recipe) - 1;
    g_autoptr(GPtrArray) findings = sl_engine_export(engine, &job, NULL, notes, error);
    char *bytes = NULL;
    gsize size = 0;
    g_assert_true(g_file_get_contents(job.image_path, &bytes, &size, NULL) == (findings != NULL));
    g_unlink(job.image_path);
    return findings ? g_bytes_new_take(bytes, size) : NULL;
}

bool results_agree(const Result *part, const Result *whole, SlTolerance tolerance)
{
    int64_t count = sl_box_samples(part->box, part->shape), differing = 0;
    g_autofree float *expected = g_new(float, count);
    sl_copy_box(whole->samples, whole->shape, part->box, expected);
    double largest = 0, worst = 0;
    for (int64_t i = 0; i < sl_box_samples(whole->box, whole->shape); i++)
        largest = isfinite(whole->samples[i]) ? fmax(largest, fabsf(whole->samples[i])) : largest;
    for (int64_t i = 0; i < count; i++) {
        float actual = part->samples[i];
        differing += !(actual == expected[i] || (isnan(actual) && isnan(expected[i])) ||
                       fabsf(actual - expected[i]) <= tolerance.error * largest);
        worst = fmax(worst, fabsf(actual - expected[i]));
    }
    bool agrees = (double)differing <= ceil(tolerance.flipped * (double)count);
    if (!agrees)
        g_test_message("%lld of %lld samples differ, by up to %g of the largest",
                       (long long)differing, (long long)count, worst / largest);
    return agrees;
}
