#include "core/recipe/sweep.h"

#include "core/data/number.h"
#include "core/io/common/format.h"

#include <math.h>
#include <string.h>

#define ROWS "rows"

static int count_steps_of(const SlRecipe *recipe, const char *id, int *last)
{
    int count = 0;
    for (int step = 0; step < sl_recipe_length(recipe); step++)
        if (g_str_equal(sl_recipe_step(recipe, step)->op->id, id)) {
            *last = step;
            count++;
        }
    return count;
}

static bool find_step(const SlRecipe *recipe, const char *word, int *step, GError **error)
{
    int length = sl_recipe_length(recipe);
    if (sl_recipe_find_name(recipe, word, length, step) && *step != SL_STEP_INPUT)
        return true;
    int64_t position;
    if (length > 0 && g_ascii_string_to_signed(word, 10, 1, length, &position, NULL)) {
        *step = (int)position - 1;
        return true;
    }
    int count = count_steps_of(recipe, word, step);
    return count == 1 ||
           sl_fail(error, SL_ERROR_USAGE,
                   count == 0
                       ? _("the recipe has no step '%s'")
                       : _("several steps are '%s'; give one's name, or its position from 1"),
                   word);
}

static bool parse_range(const char *text, SlSweep *sweep, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text, ":", 0);
    guint length = g_strv_length(parts);
    sweep->is_logarithmic = length == 4 && g_ascii_strcasecmp(parts[3], "log") == 0;
    if (length != 3U + sweep->is_logarithmic || !sl_number_parse(parts[0], &sweep->from) ||
        !sl_number_parse(parts[1], &sweep->to) || sweep->from == sweep->to)
        return sl_fail(error, SL_ERROR_USAGE,
                       _("'%s' is not FROM:TO:COUNT with two different ends"), text);
    int64_t count;
    if (!g_ascii_string_to_signed(parts[2], 10, 2, SL_SWEEP_MAX_COUNT, &count, NULL))
        return sl_fail(error, SL_ERROR_USAGE,
                       _("the count '%s' is not a whole number from 2 to %d"), parts[2],
                       SL_SWEEP_MAX_COUNT);
    sweep->count = (int)count;
    return !sweep->is_logarithmic || (sweep->from > 0 && sweep->to > 0) ||
           sl_fail(error, SL_ERROR_USAGE, _("the ends of a logarithmic sweep must be above 0"));
}

static bool check_end(const SlSweep *sweep, const SlRecipe *recipe, double end, GError **error)
{
    g_autoptr(SlRecipe) swept = sl_sweep_recipe(sweep, recipe, end, error);
    if (!swept)
        return false;
    const SlStep *step = sl_recipe_step(swept, sweep->step);
    return (!step->is_bypassed && sl_param_applies(sweep->param, step->params)) ||
           sl_fail(error, SL_ERROR_USAGE, _("%s: %s has no effect with the step's other settings"),
                   step->op->id, sweep->param->key);
}

bool sl_sweep_parse(const char *text, const SlRecipe *recipe, SlSweep *sweep, GError **error)
{
    const char *equals = strrchr(text, '=');
    g_autofree char *name = g_strndup(text, equals ? (size_t)(equals - text) : 0);
    char *dot = strrchr(name, '.');
    bool has_axis =
        dot && dot != strchr(name, '.') && (g_str_equal(dot, ".x") || g_str_equal(dot, ".y"));
    if (has_axis) {
        sweep->axis = dot[1] == 'y';
        *dot = '\0';
        dot = strrchr(name, '.');
    }
    if (!equals || !dot)
        return sl_fail(error, SL_ERROR_USAGE, _("'%s' is not STEP.KEY=FROM:TO:COUNT"), text);
    *dot = '\0';
    if (!find_step(recipe, name, &sweep->step, error))
        return false;
    sweep->param = sl_op_find_param(sl_recipe_step(recipe, sweep->step)->op, dot + 1, error);
    if (!sweep->param)
        return false;
    SlParamType type = sweep->param->type;
    if (has_axis ? type != SL_PARAM_POINT : type != SL_PARAM_REAL && type != SL_PARAM_INTEGER)
        return sl_fail(error, SL_ERROR_USAGE, _("%s is not a number, or a point's .x or .y"),
                       sweep->param->key);
    return parse_range(equals + 1, sweep, error) && check_end(sweep, recipe, sweep->from, error) &&
           check_end(sweep, recipe, sweep->to, error);
}

/* Rounded to what a person would type: 0.3, not 0.30000000000000004. */
static double value_between(const SlSweep *sweep, double share)
{
    if (sweep->is_logarithmic)
        return sl_round_digits(exp((1 - share) * log(sweep->from) + share * log(sweep->to)), 12);
    double value = (1 - share) * sweep->from + share * sweep->to;
    bool is_zero = fabs(value) < 1e-14 * fmax(fabs(sweep->from), fabs(sweep->to));
    return is_zero ? 0 : sl_round_digits(value, 12);
}

GArray *sl_sweep_values(const SlSweep *sweep)
{
    GArray *values = g_array_new(FALSE, FALSE, sizeof(double));
    for (int i = 0; i < sweep->count; i++) {
        double value = i == 0                  ? sweep->from
                       : i == sweep->count - 1 ? sweep->to
                                               : value_between(sweep, i / (sweep->count - 1.0));
        value = CLAMP(value, fmin(sweep->from, sweep->to), fmax(sweep->from, sweep->to));
        if (sweep->param->type == SL_PARAM_INTEGER)
            value = round(value);
        if (i == 0 || value != g_array_index(values, double, values->len - 1))
            g_array_append_val(values, value);
    }
    return values;
}

SlRecipe *sl_sweep_recipe(const SlSweep *sweep, const SlRecipe *recipe, double value,
                          GError **error)
{
    g_autoptr(SlRecipe) copy = sl_recipe_copy(recipe);
    SlStep *step = sl_recipe_step(copy, sweep->step);
    bool is_point = sweep->param->type == SL_PARAM_POINT;
    SlPoint point = is_point ? sl_param_point(sweep->param, step->params) : (SlPoint){0};
    if (isnan(point.x)) {
        sl_fail(error, SL_ERROR_USAGE, _("%s: give it as X,Y, for the other coordinate"),
                sweep->param->key);
        return NULL;
    }
    *(is_point && sweep->axis == 1 ? &point.y : &point.x) = value;
    g_autofree char *text = g_strconcat(sl_number_format(point.x).text, is_point ? "," : NULL,
                                        sl_number_format(point.y).text, NULL);
    return sl_step_set(step, sweep->param->key, text, error) ? g_steal_pointer(&copy) : NULL;
}

char *sl_sweep_key(const SlSweep *sweep)
{
    bool is_point = sweep->param->type == SL_PARAM_POINT;
    return g_strconcat(sweep->param->key, !is_point ? "" : sweep->axis == 1 ? ".y" : ".x", NULL);
}

char *sl_sweep_caption(const SlSweep *sweep, double value)
{
    double size = fmax(fabs(sweep->from), fabs(sweep->to)) / fabs(sweep->to - sweep->from);
    int digits =
        (int)CLAMP(ceil(log10(size * sweep->count)) + 1, 4, 15); /* tell neighbours apart */
    g_autofree char *key = sl_sweep_key(sweep);
    return g_strdup_printf("%s = %s", key, sl_number_format_digits(value, digits).text);
}

typedef struct {
    int step;
    const char *name;
} Column;

static const SlFindings *findings_at(const GPtrArray *findings, guint row, int step)
{
    const GPtrArray *steps = findings->pdata[row];
    return (guint)step < steps->len ? steps->pdata[step] : NULL;
}

static int count_columns(const GArray *columns, int first_step, const char *name)
{
    int count = 0;
    for (guint i = 0; i < columns->len; i++) {
        Column column = g_array_index(columns, Column, i);
        count += column.step >= first_step && g_str_equal(column.name, name);
    }
    return count;
}

static void add_column(GArray *columns, int step, const char *name)
{
    if (count_columns(columns, step, name) == 0)
        g_array_append_vals(columns, &(Column){step, name}, 1);
}

static GArray *list_columns(const SlRecipe *recipe, const GPtrArray *findings)
{
    GArray *columns = g_array_new(FALSE, FALSE, sizeof(Column));
    for (int step = 0; step < sl_recipe_length(recipe); step++)
        for (guint row = 0; row < findings->len; row++) {
            const SlFindings *found = findings_at(findings, row, step);
            for (guint i = 0; found && i < found->results.values->len; i++)
                add_column(columns, step,
                           g_array_index(found->results.values, SlNamedValue, i).name);
            if (found && found->results.table && found->results.values->len == 0)
                add_column(columns, step, ROWS);
        }
    return columns;
}

/* STEP.KEY, as sl_sweep_parse() reads it. */
static char *qualify(const SlRecipe *recipe, int index, const char *key)
{
    const SlStep *step = sl_recipe_step(recipe, index);
    if (step->name || count_steps_of(recipe, step->op->id, &(int){0}) == 1)
        return g_strdup_printf("%s.%s", step->name ? step->name : step->op->id, key);
    return g_strdup_printf("%d.%s", index + 1, key);
}

static double cell_of(const SlFindings *found, const char *name)
{
    if (found && found->results.table && g_str_equal(name, ROWS))
        return (double)found->results.table->rows;
    return found ? sl_findings_value(found, name) : NAN;
}

SlTable *sl_sweep_tabulate(const SlSweep *sweep, const SlRecipe *recipe, const GArray *values,
                           const GPtrArray *findings)
{
    g_autoptr(GArray) columns = list_columns(recipe, findings);
    g_auto(GStrv) names = g_new0(char *, columns->len + 2);
    g_autofree char *key = sl_sweep_key(sweep);
    names[0] = qualify(recipe, sweep->step, key);
    for (guint i = 0; i < columns->len; i++) {
        Column column = g_array_index(columns, Column, i);
        names[i + 1] = count_columns(columns, 0, column.name) > 1
                           ? qualify(recipe, column.step, column.name)
                           : g_strdup(column.name);
    }
    g_autoptr(SlTable) table = sl_table_new((const char *const *)names);
    g_autofree double *cells = g_new(double, table->columns);
    for (guint row = 0; row < findings->len; row++) {
        cells[0] = g_array_index(values, double, row);
        for (guint i = 0; i < columns->len; i++) {
            Column column = g_array_index(columns, Column, i);
            cells[i + 1] = cell_of(findings_at(findings, row, column.step), column.name);
        }
        if (sl_table_add_row(table, cells) != SL_OK)
            return NULL;
    }
    return g_steal_pointer(&table);
}
