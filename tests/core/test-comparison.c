/* The comparison of the two back ends can fail: it catches a planted fault of each kind. */
#include "tests/core/compare.h"

typedef struct {
    const char *name;
    void (*plant)(Result *result);
} Fault;

static double *last_cell(const Result *result)
{
    const SlTable *table = result->findings->results.table;
    return (double *)sl_table_row(table, table->rows - 1) + table->columns - 1;
}

static double *first_value(const Result *result)
{
    return &g_array_index(result->findings->results.values, SlNamedValue, 0).value;
}

static void lose_row(Result *result)
{
    result->findings->results.table->rows--;
}

static void lose_table(Result *result)
{
    g_clear_pointer(&result->findings->results.table, sl_table_unref);
}

static void change_cell(Result *result)
{
    *last_cell(result) *= 1.01;
}

static void make_cell_nan(Result *result)
{
    *last_cell(result) = NAN;
}

static void make_cell_infinite(Result *result)
{
    *last_cell(result) = INFINITY;
}

static void change_value(Result *result)
{
    *first_value(result) += 1;
}

static void make_value_nan(Result *result)
{
    *first_value(result) = NAN;
}

static void lose_value(Result *result)
{
    g_array_remove_index(result->findings->results.values, 0);
}

static void move_overlay(Result *result)
{
    result->findings->results.overlays.items[0].y += 1;
}

static void lose_overlay(Result *result)
{
    result->findings->results.overlays.count--;
}

static void add_warning(Result *result)
{
    sl_findings_add_note(result->findings, "planted");
}

static void make_row_nan(Result *result)
{
    for (int64_t x = 0; x < result->shape.x; x++)
        result->samples[x] = NAN;
}

static void test_fault(const void *data)
{
    const SlOp lenient = {.tolerance = {.error = 2e-3, .flipped = 1e-3}}; /* as any operation is */
    g_autoptr(SlEngine) first = open_engine(SL_BACKEND_CPU, 0);
    g_autoptr(SlEngine) second = open_engine(SL_BACKEND_CPU, 0);
    g_autoptr(SlSource) input = new_blobs((SlShape){1, 1, 1, 45, 67});
    g_autoptr(SlRecipe) recipe = recipe_of("peaks");
    g_auto(Result) sound = compute(first, input, recipe, NULL);
    g_auto(Result) faulty = compute(second, input, recipe, NULL);
    g_assert_true(whole_results_agree(&faulty, &sound, &lenient));
    ((const Fault *)data)->plant(&faulty);
    g_assert_false(whole_results_agree(&faulty, &sound, &lenient));
    g_assert_false(whole_results_agree(&sound, &faulty, &lenient));
}

int main(int argc, char **argv)
{
    static const Fault faults[] = {
        {"/planted/lose-row", lose_row},
        {"/planted/lose-table", lose_table},
        {"/planted/change-cell", change_cell},
        {"/planted/make-cell-nan", make_cell_nan},
        {"/planted/make-cell-infinite", make_cell_infinite},
        {"/planted/change-value", change_value},
        {"/planted/make-value-nan", make_value_nan},
        {"/planted/lose-value", lose_value},
        {"/planted/move-overlay", move_overlay},
        {"/planted/lose-overlay", lose_overlay},
        {"/planted/add-warning", add_warning},
        {"/planted/make-row-nan", make_row_nan},
    };
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++)
        g_test_add_data_func(faults[i].name, &faults[i], test_fault);
    return g_test_run();
}
