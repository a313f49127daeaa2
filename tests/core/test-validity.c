/* Walks the registry: what invalid pixels hold changes no fit, count or measurement. */
#include "core/ops/registry.h"
#include "tests/core/compare.h"

static bool holds_data(SlShape shape, int64_t x, int64_t y)
{
    return x < 3 * shape.x / 4 && hypot((double)x - 25, (double)y - 20) > 5;
}

/* The same data, with other values outside them for each seed. */
static SlSource *new_input(SlShape shape, SlKind kind, uint64_t seed)
{
    g_autoptr(SlSource) blobs = new_blobs(shape);
    int64_t pixels = shape.y * shape.x, count = shape.z * shape.c * pixels;
    float *samples = g_new(float, count), *valid = g_new(float, pixels);
    g_assert_true(sl_source_read(blobs, sl_box_whole(shape, 0), samples, NULL));
    for (int64_t i = 0; i < count; i++) {
        valid[i % pixels] = holds_data(shape, i % shape.x, i % pixels / shape.x);
        if (valid[i % pixels] == 0)
            samples[i] = (float)(sl_random_uniform(seed, i) * (seed % 2 ? 3000 : 150));
        if (kind == SL_KIND_MASK)
            samples[i] = samples[i] > 100;
    }
    SlSource *input = sl_source_new_from_memory("partly valid", shape, samples);
    input->info.kind = kind;
    input->valid = sl_source_new_from_memory("valid", (SlShape){1, 1, 1, shape.y, shape.x}, valid);
    return input;
}

static void clear_outside(Result *result)
{
    for (int64_t i = 0; i < sl_box_samples(result->box, result->shape); i++)
        if (!holds_data(result->shape, i % result->shape.x, i / result->shape.x % result->shape.y))
            result->samples[i] = 0;
}

/* False if the step does not take this input. */
static bool check_on(const SlOp *op, SlRecipe *recipe, SlShape shape, SlKind kind)
{
    g_autoptr(SlEngine) engine = open_engine(SL_BACKEND_CPU, 0);
    g_autoptr(SlSource) first = new_input(shape, kind, 1);
    g_autoptr(SlSource) second = new_input(shape, kind, 2);
    g_auto(Result) one = compute(engine, first, recipe, NULL);
    g_auto(Result) other = compute(engine, second, recipe, NULL);
    g_assert_cmpstr(one.error, ==, other.error);
    if (one.error || other.error)
        return false;
    if (one.shape.x == shape.x && one.shape.y == shape.y) {
        clear_outside(&one);
        clear_outside(&other);
    }
    if (!whole_results_agree(&one, &other, op)) {
        g_autofree char *size = sl_shape_describe(shape);
        g_test_fail_printf("on %s of %s", sl_kind_name(kind), size);
    }
    return true;
}

static void test_operation(const void *data)
{
    const SlOp *op = data;
    g_autoptr(SlRecipe) recipe = recipe_of(sl_op_example(op));
    int runs = check_on(op, recipe, (SlShape){1, 1, 1, 45, 67}, SL_KIND_INTENSITY) +
               check_on(op, recipe, (SlShape){1, 5, 2, 40, 53}, SL_KIND_INTENSITY) +
               check_on(op, recipe, (SlShape){1, 3, 1, 37, 53}, SL_KIND_MASK);
    g_autoptr(SlRecipe) alone = recipe_of(op->id);
    runs += check_on(op, alone, (SlShape){1, 1, 1, 45, 67}, SL_KIND_MASK);
    g_assert_cmpint(runs, >, 0);
}

/* Steps that move pixels, and filters that mix neighbours, keep their documented rules. The
 * others have the valid region as an input that no parameter names. */
static bool fits_or_counts(const SlOp *op)
{
    return op->family == SL_FAMILY_DETECT || op->family == SL_FAMILY_SEGMENT ||
           op->family == SL_FAMILY_MEASURE ||
           (op->family == SL_FAMILY_FILTER && op->nan_rule == SL_NAN_STAYS && op->inputs[0].key &&
            !sl_op_find_param(op, op->inputs[0].key, NULL));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_set_nonfatal_assertions();
    for (int i = 0; i < sl_op_count(); i++) {
        g_autofree char *path = g_strdup_printf("/invalid-pixels/%s", sl_op_get(i)->id);
        if (fits_or_counts(sl_op_get(i)))
            g_test_add_data_func(path, sl_op_get(i), test_operation);
    }
    return g_test_run();
}
