#include "tests/core/compare.h"

typedef struct {
    double error;  /* as a share of a quantity's magnitude */
    double extent; /* the image's longer side: the magnitude of a position */
    const char *iterations_key;
} Limits;

static double magnitude(double value)
{
    return isfinite(value) ? fabs(value) : 0;
}

/* NaN equals only NaN, and an infinity only itself. */
static bool numbers_agree(const char *name, double actual, double expected, double allowed)
{
    if (actual == expected || (isnan(actual) && isnan(expected)) ||
        fabs(actual - expected) <= allowed)
        return true;
    g_test_message("%s is %.9g, not %.9g within %g", name, actual, expected, allowed);
    return false;
}

static bool counts_agree(const char *name, int64_t actual, int64_t expected)
{
    return numbers_agree(name, (double)actual, (double)expected, 0);
}

static bool tables_agree(const SlTable *actual, const SlTable *expected, Limits limits)
{
    if (!actual || !expected)
        return counts_agree("the number of tables", actual != NULL, expected != NULL);
    if (!counts_agree("the number of rows", actual->rows, expected->rows) ||
        !counts_agree("the number of columns", actual->columns, expected->columns))
        return false;
    for (int column = 0; column < expected->columns; column++) {
        double largest = 0;
        for (int64_t row = 0; row < expected->rows; row++)
            largest = fmax(largest, magnitude(sl_table_row(expected, row)[column]));
        for (int64_t row = 0; row < expected->rows; row++)
            if (!numbers_agree(expected->names[column], sl_table_row(actual, row)[column],
                               sl_table_row(expected, row)[column], limits.error * largest))
                return false;
    }
    return true;
}

/* Where a value is chosen from a range about 0, its own size says nothing of the rounding. */
static double scale_of(const SlFindings *findings, SlNamedValue value)
{
    const SlHint *hint = sl_findings_hint(findings, value.name);
    if (hint && hint->slider_min < 0 && hint->slider_max > 0)
        return fmax(magnitude(value.value), magnitude(fmin(-hint->slider_min, hint->slider_max)));
    return magnitude(value.value);
}

static bool values_agree(const SlFindings *actual, const SlFindings *expected, Limits limits)
{
    bool agrees = counts_agree("the number of values", actual->results.values->len,
                               expected->results.values->len);
    for (guint i = 0; agrees && i < expected->results.values->len; i++) {
        SlNamedValue got = g_array_index(actual->results.values, SlNamedValue, i);
        SlNamedValue wanted = g_array_index(expected->results.values, SlNamedValue, i);
        /* Rounding decides just when a slow fit stops. What it found is held to the tolerance. */
        double share = g_strcmp0(wanted.name, limits.iterations_key) == 0 ? 0.1 : limits.error;
        agrees =
            g_str_equal(got.name, wanted.name) &&
            numbers_agree(wanted.name, got.value, wanted.value, share * scale_of(expected, wanted));
    }
    return agrees;
}

static bool hints_agree(const SlFindings *actual, const SlFindings *expected, Limits limits)
{
    bool agrees = counts_agree("the number of hints", actual->diagnostics.hints->len,
                               expected->diagnostics.hints->len);
    for (guint i = 0; agrees && i < expected->diagnostics.hints->len; i++) {
        SlHint got = g_array_index(actual->diagnostics.hints, SlHint, i);
        SlHint wanted = g_array_index(expected->diagnostics.hints, SlHint, i);
        double allowed = limits.error * fmax(magnitude(wanted.value[0]),
                                             magnitude(wanted.slider_max - wanted.slider_min));
        agrees = g_str_equal(got.key, wanted.key) &&
                 numbers_agree(wanted.key, got.value[0], wanted.value[0], allowed) &&
                 numbers_agree(wanted.key, got.value[1], wanted.value[1], allowed);
    }
    return agrees;
}

static bool overlays_agree(const SlFindings *actual, const SlFindings *expected, Limits limits)
{
    bool agrees = counts_agree("the number of overlays", actual->results.overlays.count,
                               expected->results.overlays.count);
    double allowed = limits.error * limits.extent;
    for (int64_t i = 0; agrees && i < expected->results.overlays.count; i++) {
        SlOverlay got = actual->results.overlays.items[i];
        SlOverlay wanted = expected->results.overlays.items[i];
        agrees = counts_agree("an overlay's shape", got.shape, wanted.shape) &&
                 counts_agree("an overlay's picture", got.is_on_input, wanted.is_on_input) &&
                 counts_agree("an overlay's slice", got.z, wanted.z) &&
                 numbers_agree("an overlay's x", got.x, wanted.x, allowed) &&
                 numbers_agree("an overlay's y", got.y, wanted.y, allowed) &&
                 numbers_agree("an overlay's size", got.size, wanted.size, allowed) &&
                 numbers_agree("an overlay's height", got.height, wanted.height, allowed);
    }
    return agrees;
}

bool whole_results_agree(const Result *actual, const Result *expected, const SlOp *op)
{
    const SlFindings *got = actual->findings, *wanted = expected->findings;
    SlTolerance tolerance = op->tolerance;
    Limits limits = {fmax(tolerance.error, FLT_EPSILON),
                     (double)MAX(expected->shape.x, expected->shape.y), op->hooks.iterations_key};
    return sl_shape_equal(actual->shape, expected->shape) &&
           results_agree(actual, expected, tolerance) &&
           tables_agree(got->results.table, wanted->results.table, limits) &&
           values_agree(got, wanted, limits) && hints_agree(got, wanted, limits) &&
           overlays_agree(got, wanted, limits) &&
           counts_agree("the number of warnings", got->diagnostics.notes->len,
                        wanted->diagnostics.notes->len);
}
