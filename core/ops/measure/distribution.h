/* The bins of a histogram, and its table. */
#pragma once

#include "core/data/findings.h"
#include "kernels/measure/summary.h"

#define SL_MAX_DISTRIBUTION_BINS 65536

/* What the user has set: 0 and NaN leave it open. */
typedef struct {
    int count;
    double low, high;
} SlBinRule;

typedef struct {
    int count;
    double low, high;
    int64_t *counts;
    double *weights; /* or NULL */
} SlDistribution;

void sl_distribution_clear(SlDistribution *bins);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SlDistribution, sl_distribution_clear)

/* Empty bins for such values. Automatic ones are a multiple of `grain` wide, unless that is 0.
 * SL_FAILED means that the rule's one edge lies beyond all values. */
SlStatus sl_distribution_begin(SlDistribution *bins, SlBinRule rule, const SlSummary *values,
                               double grain);

/* The column of lengths for one of directions, and else -1. */
int sl_natural_weight(const SlTable *table, int column);

/* Begins and fills them. `weight` is a column, or -1. `findings` gets the mean and the median, and
 * may be NULL. */
SlStatus sl_distribution_of_column(SlDistribution *bins, SlBinRule rule, const SlTable *table,
                                   int column, int weight, SlFindings *findings);

/* `subject` and `unit` are those of the values. `source` is their table, or NULL for pixels. It
 * gives NULL for lack of memory. */
SlTable *sl_distribution_tabulate(const SlDistribution *bins, const char *subject,
                                  SlColumnUnit unit, const SlTable *source, int weight);
