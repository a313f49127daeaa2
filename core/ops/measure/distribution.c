#include "core/ops/measure/distribution.h"

#define MAX_AUTO_BINS 256
#define HALF_TURN 180.0
#define DIRECTION_BINS 18

void sl_distribution_clear(SlDistribution *bins)
{
    g_free(bins->counts);
    g_free(bins->weights);
}

/* 1, 2 or 5 times a power of ten, and at least `width`. */
static double round_up(double width)
{
    double power = pow(10, floor(log10(width))), ratio = width / power;
    return power * (ratio <= 1 ? 1 : ratio <= 2 ? 2 : ratio <= 5 ? 5 : 10);
}

/* A third of the narrower of Scott's and Sturges' bins, widened to round edges. No value lies on
 * the last edge. */
static void choose_bins(SlDistribution *bins, const SlSummary *values, double grain, bool is_free)
{
    double count = (double)MAX(values->count, 1), span = bins->high - bins->low;
    double scott = 3.49 * sqrt(values->squares / count) / cbrt(count);
    double width = fmax(fmin(scott, span / (log2(count) + 1)) / 3, span / MAX_AUTO_BINS);
    if (!is_free) {
        bins->count = (int)ceil(span / width);
        return;
    }
    bool is_whole = grain == 0 && values->fractional == 0;
    grain = is_whole ? 1 : grain;
    width = grain > 0 ? grain * round_up(fmax(width / grain, 1)) : round_up(width);
    double shift = grain / 2; /* so that values on the grain lie inside their bins */
    bins->low = floor((bins->low + shift) / width) * width - shift;
    bins->count = (int)floor((bins->high - bins->low) / width) + 1;
    bins->high = bins->low + bins->count * width;
}

SlStatus sl_distribution_begin(SlDistribution *bins, SlBinRule rule, const SlSummary *values,
                               double grain)
{
    bool is_free = isnan(rule.low) && isnan(rule.high);
    bins->low = !isnan(rule.low)    ? rule.low
                : values->count > 0 ? values->min
                                    : fmin(rule.high - 1, 0);
    bins->high = !isnan(rule.high)   ? rule.high
                 : values->count > 0 ? values->max
                                     : fmax(rule.low, 0) + 1;
    bins->count = rule.count;
    if (bins->low > bins->high)
        return SL_FAILED;
    if (bins->low == bins->high) { /* as in NumPy */
        double half = fmax(0.5, fabs(bins->low) / 1024);
        bins->low -= half;
        bins->high += half;
        bins->count = MAX(bins->count, 1);
    }
    if (bins->count == 0)
        choose_bins(bins, values, grain, is_free);
    return SL_ALLOCATE_ZEROED(bins->counts, bins->count);
}

static double edge_of(const SlDistribution *bins, int index)
{
    return index < bins->count ? bins->low + index * ((bins->high - bins->low) / bins->count)
                               : bins->high;
}

typedef struct {
    double value, weight;
} Sample;

static void add_sample(SlDistribution *bins, Sample sample)
{
    if (sample.value < bins->low || sample.value > bins->high)
        return;
    int bin = (int)fmin((sample.value - bins->low) / (bins->high - bins->low) * bins->count,
                        bins->count - 1);
    bin -= bin > 0 && sample.value < edge_of(bins, bin);
    bin += bin + 1 < bins->count && sample.value >= edge_of(bins, bin + 1);
    bins->counts[bin]++;
    if (bins->weights)
        bins->weights[bin] += sample.weight;
}

static int compare_samples(const void *first, const void *second)
{
    double a = ((const Sample *)first)->value, b = ((const Sample *)second)->value;
    return (a > b) - (a < b);
}

static void add_middles(SlFindings *findings, Sample *samples, int64_t count, bool is_axial)
{
    double total = 0, sum = 0, cosines = 0, sines = 0, turn = 2 * G_PI / HALF_TURN;
    for (int64_t i = 0; i < count; i++) {
        total += samples[i].weight;
        sum += samples[i].weight * samples[i].value;
        cosines += is_axial ? samples[i].weight * cos(turn * samples[i].value) : 0;
        sines += is_axial ? samples[i].weight * sin(turn * samples[i].value) : 0;
    }
    if (!(total > 0))
        return;
    sl_findings_add_value(findings, "mean",
                          is_axial ? fmod(atan2(sines, cosines) / turn + HALF_TURN, HALF_TURN)
                                   : sum / total,
                          SL_MERGE_SAME);
    if (is_axial) {
        sl_findings_add_value(findings, "alignment", hypot(sines, cosines) / total, SL_MERGE_SAME);
        return;
    }
    qsort(samples, (size_t)count, sizeof *samples, compare_samples);
    int64_t middle = 0;
    double below = samples[0].weight;
    while (below < total / 2 && middle + 1 < count)
        below += samples[++middle].weight;
    int64_t next = below == total / 2 ? MIN(middle + 1, count - 1) : middle;
    sl_findings_add_value(findings, "median", (samples[middle].value + samples[next].value) / 2,
                          SL_MERGE_SAME);
}

int sl_natural_weight(const SlTable *table, int column)
{
    return table->schema[column].unit == SL_UNIT_DIRECTION
               ? sl_table_find_role(table, SL_COLUMN_LENGTH)
               : -1;
}

SlStatus sl_distribution_of_column(SlDistribution *bins, SlBinRule rule, const SlTable *table,
                                   int column, int weight, SlFindings *findings)
{
    g_autofree Sample *samples = NULL;
    SL_TRY(SL_ALLOCATE(samples, table->rows));
    SlSummary all = sl_summary_empty();
    for (int64_t row = 0; row < table->rows; row++) {
        const double *cells = sl_table_row(table, row), value = cells[column];
        Sample sample = {value, weight < 0 ? 1 : cells[weight]};
        if (!isfinite(value + sample.weight))
            continue;
        samples[all.count] = sample;
        sl_summary_merge(&all, &(SlSummary){.count = 1,
                                            .fractional = value != floor(value),
                                            .sum = value,
                                            .min = value,
                                            .max = value});
    }
    bool is_axial = table->schema[column].unit == SL_UNIT_DIRECTION;
    bool wraps = is_axial && isnan(rule.low) && isnan(rule.high);
    double shift = rule.count == 0 ? HALF_TURN / DIRECTION_BINS / 2 : 0;
    if (wraps)
        rule =
            (SlBinRule){rule.count > 0 ? rule.count : DIRECTION_BINS, 0 - shift, HALF_TURN - shift};
    SL_TRY(sl_distribution_begin(bins, rule, &all, 0));
    if (weight >= 0)
        SL_TRY(SL_ALLOCATE_ZEROED(bins->weights, bins->count));
    for (int64_t i = 0; i < all.count; i++) {
        samples[i].value -= wraps && samples[i].value >= bins->high ? HALF_TURN : 0;
        add_sample(bins, samples[i]);
    }
    if (findings)
        add_middles(findings, samples, all.count, is_axial);
    return SL_OK;
}

SlTable *sl_distribution_tabulate(const SlDistribution *bins, const char *subject,
                                  SlColumnUnit unit, const SlTable *source, int weight)
{
    bool is_weighted = bins->weights != NULL;
    const SlColumn columns[] = {
        {"from", .unit = unit, .plot = SL_PLOT_X},
        {"to", .unit = unit, .plot = SL_PLOT_X_END},
        {"count", SL_CELL_INTEGER, .plot = is_weighted ? SL_PLOT_NONE : SL_PLOT_Y},
        {"share", .unit = SL_UNIT_NONE},
        {"cumulative", .unit = SL_UNIT_NONE},
        {is_weighted ? "weight" : NULL,
         .unit = is_weighted ? source->schema[weight].unit : SL_UNIT_NONE, .plot = SL_PLOT_Y},
    };
    g_autoptr(SlTable) table =
        sl_table_new_typed(SL_SCOPE_DATA_SET, columns, G_N_ELEMENTS(columns));
    g_autofree char *weight_title = is_weighted ? sl_table_column_title(source, weight) : NULL;
    table->subject = g_intern_string(subject);
    table->weight_title = g_intern_string(weight_title);
    table->value_unit = source ? source->value_unit : NULL;
    double total = 0, running = 0;
    for (int i = 0; i < bins->count; i++)
        total += is_weighted ? bins->weights[i] : (double)bins->counts[i];
    for (int i = 0; i < bins->count; i++) {
        double own = is_weighted ? bins->weights[i] : (double)bins->counts[i];
        running += own;
        const double row[] = {edge_of(bins, i), edge_of(bins, i + 1), (double)bins->counts[i],
                              own / total,      running / total,      own};
        if (sl_table_add_row(table, row) != SL_OK)
            return NULL;
    }
    return g_steal_pointer(&table);
}
