#include "core/figure/plot.h"

#include "core/ops/measure/distribution.h"

/* Of an axis's length, at each end, so that no point lies on the frame. */
#define MARGIN 0.04

void sl_table_plot_clear(SlTablePlot *plot)
{
    g_clear_pointer(&plot->table, sl_table_unref);
    g_clear_pointer(&plot->chosen, sl_table_unref);
    g_free(plot->order);
    *plot = (SlTablePlot){0};
}

static int find_unit(const SlTable *table, SlColumnUnit unit)
{
    for (int column = 0; column < table->columns; column++)
        if (table->schema[column].unit == unit)
            return column;
    return -1;
}

static int find_time(const SlTable *table)
{
    int seconds = find_unit(table, SL_UNIT_SECONDS);
    return seconds >= 0 ? seconds : sl_table_find_role(table, SL_COLUMN_T);
}

bool sl_table_plot_suggest(const SlTable *table, int *x, int *y)
{
    *x = sl_table_find_plot(table, SL_PLOT_X);
    *y = sl_table_find_plot(table, SL_PLOT_Y);
    if (*x >= 0 && *y >= 0)
        return true;
    *y = -1;
    if (sl_table_find_role(table, SL_COLUMN_LENGTH) >= 0) {
        *x = find_unit(table, SL_UNIT_DIRECTION);
    } else if (table->has_traces && find_time(table) >= 0) {
        *x = find_time(table);
        *y = find_unit(table, SL_UNIT_VALUE);
    } else {
        *x = sl_table_find_role(table, SL_COLUMN_DIAMETER);
    }
    return *x >= 0;
}

/* As people write it: "2θ (°)" and "radius (µm)". */
static const char *title_of(const SlTable *table, int column)
{
    g_autoptr(GString) title = g_string_new(table->names[column]);
    const char *unit = sl_table_column_unit(table, column);
    if (g_str_has_suffix(title->str, "_um") || g_str_has_suffix(title->str, "_px")) {
        unit = g_str_has_suffix(title->str, "_um") ? "µm" : "px";
        g_string_truncate(title, title->len - strlen("_um"));
    }
    g_string_replace(title, "two_theta", "2θ", 0);
    g_strdelimit(title->str, "_", ' ');
    if (unit)
        g_string_append_printf(title, " (%s)", unit);
    return g_intern_string(title->str);
}

static SlAxis axis_of(const SlTable *table, int first, int count)
{
    SlAxis axis = {.min = INFINITY, .max = -INFINITY};
    g_autoptr(GString) title = g_string_new(NULL);
    for (int column = first; column < first + count; column++) {
        g_string_append_printf(title, "%s%s", column > first ? ",  " : "", title_of(table, column));
        for (int64_t row = 0; row < table->rows; row++) {
            double value = sl_table_row(table, row)[column];
            if (isfinite(value))
                axis = (SlAxis){.min = MIN(axis.min, value), .max = MAX(axis.max, value)};
        }
    }
    axis.title = g_intern_string(title->str);
    return axis;
}

static void begin(SlTablePlot *plot, SlTable *table, SlPlotStyle style, int x, int y, int count)
{
    sl_table_ref(table);
    sl_table_plot_clear(plot);
    *plot = (SlTablePlot){table,
                          NULL,
                          style,
                          x,
                          -1,
                          y,
                          count,
                          .color = -1,
                          .x_axis = axis_of(table, x, 1),
                          .y_axis = axis_of(table, y, count)};
}

static int compare_keys(const void *first, const void *second, void *data)
{
    const SlTablePlot *plot = data;
    int64_t a = *(const int64_t *)first, b = *(const int64_t *)second;
    for (int i = 0; i < plot->key_count; i++) {
        double lead = sl_table_row(plot->table, a)[plot->keys[i]] -
                      sl_table_row(plot->table, b)[plot->keys[i]];
        if (lead != 0)
            return lead > 0 ? 1 : -1;
    }
    return (a > b) - (a < b);
}

/* Each object, channel, slice and time point has a curve of its own, unless it is the axis. */
static void part_curves(SlTablePlot *plot)
{
    static const SlColumnRole roles[] = {SL_COLUMN_LABEL, SL_COLUMN_CHANNEL, SL_COLUMN_Z,
                                         SL_COLUMN_T};
    const SlTable *table = plot->table;
    for (size_t i = 0; i < G_N_ELEMENTS(roles); i++) {
        int column = sl_table_find_role(table, roles[i]);
        if (column < 0 || column == plot->x || table->schema[column].type != SL_CELL_INTEGER ||
            (roles[i] == SL_COLUMN_T && plot->x == find_time(table)))
            continue;
        plot->keys[plot->key_count++] = column;
        if (plot->color < 0 && (roles[i] == SL_COLUMN_LABEL || roles[i] == SL_COLUMN_CHANNEL))
            plot->color = column;
    }
    if (plot->key_count == 0)
        return;
    if (SL_ALLOCATE(plot->order, table->rows) != SL_OK) {
        sl_table_plot_clear(plot);
        return;
    }
    for (int64_t row = 0; row < table->rows; row++)
        plot->order[row] = row;
    qsort_r(plot->order, (size_t)table->rows, sizeof *plot->order, compare_keys, plot);
}

void sl_table_plot_set_curves(SlTablePlot *plot, SlTable *table, int x, int y, int count)
{
    begin(plot, table, SL_DRAW_CURVES, x, y, count);
    if (plot->y_axis.min > 0 && plot->y_axis.min < MARGIN * plot->y_axis.max)
        plot->y_axis.min = 0;
    part_curves(plot);
}

static void set_bars(SlTablePlot *plot, SlTable *table, int y)
{
    begin(plot, table, SL_DRAW_BARS, sl_table_find_plot(table, SL_PLOT_X), y, 1);
    plot->x_end = sl_table_find_plot(table, SL_PLOT_X_END);
    plot->x_axis.max = axis_of(table, plot->x_end, 1).max;
    plot->x_axis.title = table->subject;
    if (table->weight_title && table->schema[y].plot == SL_PLOT_Y)
        plot->y_axis.title = table->weight_title;
    plot->y_axis.min = fmin(plot->y_axis.min, 0);
    plot->y_axis.max *= 1 + MARGIN;
}

/* NULL for lack of memory. */
static SlTable *count_column(const SlTable *table, int column, SlBinRule *rule)
{
    g_auto(SlDistribution) bins = {0};
    int weight = sl_natural_weight(table, column);
    if (sl_distribution_of_column(&bins, *rule, table, column, weight, NULL) != SL_OK)
        return NULL;
    if (table->schema[column].unit != SL_UNIT_DIRECTION)
        *rule = (SlBinRule){bins.count, bins.low, bins.high};
    return sl_distribution_tabulate(&bins, title_of(table, column), table->schema[column].unit,
                                    table, weight);
}

static void widen(SlAxis *axis)
{
    sl_axis_give_length(axis);
    double margin = MARGIN * (axis->max - axis->min);
    axis->min -= margin;
    axis->max += margin;
}

void sl_table_plot_set(SlTablePlot *plot, SlTable *table, int x, int y)
{
    g_autoptr(SlTable) kept = sl_table_ref(table);
    SlTable *all = table->whole ? table->whole : table;
    bool is_own_axis = table->schema[x].plot == SL_PLOT_X;
    if (y < 0) {
        SlBinRule rule = {0, NAN, NAN};
        g_autoptr(SlTable) bars = count_column(all, x, &rule);
        if (bars)
            set_bars(plot, bars, sl_table_find_plot(bars, SL_PLOT_Y));
        else
            sl_table_plot_clear(plot);
        plot->chosen = bars && table->whole ? count_column(table, x, &rule) : NULL;
    } else if (is_own_axis && sl_table_find_plot(table, SL_PLOT_X_END) >= 0) {
        set_bars(plot, table, y);
    } else if ((sl_table_find_plot(table, SL_PLOT_X) >= 0 && table->schema[x].plot != SL_PLOT_Y) ||
               (table->has_traces &&
                (x == find_time(table) || table->schema[x].role == SL_COLUMN_T))) {
        sl_table_plot_set_curves(plot, table, x, y, 1);
    } else {
        begin(plot, all, SL_DRAW_POINTS, x, y, 1);
        plot->chosen = table->whole ? sl_table_ref(table) : NULL;
        widen(&plot->x_axis);
        widen(&plot->y_axis);
    }
}
