#include "ui/cli/bench/check.h"

#include "core/data/number.h"
#include "core/view/renderer.h"

/* Of a step's named values, which add up the samples' own errors. */
#define VALUE_ERROR 1e-3
/* A picture may differ by more than so many grey levels in this share of its pixels. */
#define LEVELS 2
#define PICTURE_SHARE 0.01

static SlTolerance chain_tolerance(const SlRecipe *recipe)
{
    SlTolerance sum = {0};
    for (int step = 0; step < sl_recipe_length(recipe); step++) {
        sum.error += sl_recipe_step(recipe, step)->op->tolerance.error;
        sum.flipped += sl_recipe_step(recipe, step)->op->tolerance.flipped;
    }
    return sum;
}

static int64_t count_wrong_samples(const float *found, const float *expected, int64_t count,
                                   double error)
{
    float largest = 0;
    for (int64_t i = 0; i < count; i++)
        largest = fabsf(expected[i]) > largest ? fabsf(expected[i]) : largest;
    int64_t wrong = 0;
    for (int64_t i = 0; i < count; i++)
        wrong += !(fabsf(found[i] - expected[i]) <= error * largest);
    return wrong;
}

static int64_t count_wrong_labels(const uint32_t *found, const uint32_t *expected, int64_t count)
{
    int64_t wrong = 0;
    for (int64_t i = 0; i < count; i++)
        wrong += found[i] != expected[i];
    return wrong;
}

/* An error of `share` of a bin in the values carries that share of a bin's count over its edge. */
static int64_t count_wrong_bins(const float *found, const float *expected, SlShape shape,
                                double share)
{
    int64_t wrong = 0;
    for (int64_t row = 0; row < shape.y; row++, found += shape.x, expected += shape.x) {
        double carried = 0;
        for (int64_t x = 0; x < shape.x; x++) {
            carried += (double)found[x] - expected[x];
            double near_edge = x + 1 < shape.x ? fmaxf(expected[x], expected[x + 1]) : 0;
            wrong += !(fabs(carried) <= ceil(share * near_edge));
        }
    }
    return wrong;
}

static bool check_share(int64_t wrong, int64_t count, double share, GError **error)
{
    return (double)wrong <= share * (double)count ||
           sl_fail(error, SL_ERROR_DATA,
                   _("the result differs from the CPU's in %lld of %lld samples"), (long long)wrong,
                   (long long)count);
}

static bool check_values(const SlFindings *found, const SlFindings *expected, GError **error)
{
    for (guint i = 0; i < expected->results.values->len; i++) {
        SlNamedValue named = g_array_index(expected->results.values, SlNamedValue, i);
        double value = sl_findings_value(found, named.name);
        if (!isnan(named.value) && !(fabs(value - named.value) <= VALUE_ERROR * fabs(named.value)))
            return sl_fail(error, SL_ERROR_DATA, _("%s is %s, but %s on the CPU"), named.name,
                           sl_number_format(value).text, sl_number_format(named.value).text);
    }
    return true;
}

bool sl_trial_check_samples(const SlBenchTrial *trial, SlBox box, const void *samples,
                            const SlFindings *findings, GError **error)
{
    g_auto(SlEvaluation) evaluation;
    sl_evaluation_begin(&evaluation, trial->setup->reference, trial->input, trial->recipe, NULL);
    const SlNode *node = sl_trial_node(&evaluation, sl_recipe_length(trial->recipe) - 1, error);
    SL_BLOCK expected = {0};
    if (!node)
        return false;
    if (sl_evaluate(&evaluation, node, box, &expected) != SL_OK)
        return sl_fail(error, SL_ERROR_DATA, "%s", evaluation.error->message);
    SlTolerance tolerance = chain_tolerance(trial->recipe);
    int64_t count = sl_box_samples(box, node->info.shape);
    int64_t wrong = sl_kind_holds_labels(node->info.kind)
                        ? count_wrong_labels(samples, expected.data, count)
                    : trial->bench.bin_width > 0
                        ? count_wrong_bins(samples, expected.data, node->info.shape,
                                           node->op->tolerance.error / trial->bench.bin_width)
                        : count_wrong_samples(samples, expected.data, count, tolerance.error);
    return check_share(wrong, count, tolerance.flipped, error) &&
           (!findings || check_values(findings, sl_entry_findings(expected.entry), error));
}

bool sl_trial_check_some_slices(const SlBenchTrial *trial, SlShape shape, const float *samples,
                                GError **error)
{
    for (int64_t eighths = 1; eighths < 8; eighths += 2) {
        SlBox slice = sl_box_slice(shape, 0, eighths * shape.z / 8);
        if (!sl_trial_check_samples(
                trial, slice, samples + slice.z.start * sl_box_samples(slice, shape), NULL, error))
            return false;
    }
    return true;
}

bool sl_trial_check_frame(const SlBenchTrial *trial, const SlRequest *request, const SlFrame *frame,
                          GError **error)
{
    g_autoptr(SlFrame) expected = sl_render_frame(trial->setup->reference, request, NULL);
    if (expected->error)
        return sl_fail(error, SL_ERROR_DATA, "%s", expected->error);
    const uint8_t *found = cairo_image_surface_get_data(frame->surface);
    const uint8_t *wanted = cairo_image_surface_get_data(expected->surface);
    int64_t count = (int64_t)4 * frame->viewport.width * frame->viewport.height, wrong = 0;
    for (int64_t i = 0; i < count; i++)
        wrong += abs(found[i] - wanted[i]) > LEVELS;
    int last = request->view.content.step;
    return check_share(wrong, count, PICTURE_SHARE, error) &&
           (last == SL_STEP_INPUT ||
            check_values(frame->steps[last].findings, expected->steps[last].findings, error));
}
