/* The linear assignment problem, where each row may take only a few columns, or none. */
#pragma once

#include "core/data/list.h"

#define SL_MAX_CHOICES 8
#define SL_UNASSIGNED (-1)

typedef struct {
    int count;
    int64_t columns[SL_MAX_CHOICES];
    double costs[SL_MAX_CHOICES]; /* at least 0 */
} SlChoices;

/* Keeps the cheapest of those offered. */
void sl_choices_offer(SlChoices *choices, int64_t column, double cost);

/* Gives each row a column of its own, or SL_UNASSIGNED for `idle_cost`, at the least total cost. */
SL_MUST_CHECK SlStatus sl_assign(const SlChoices *rows, int64_t row_count, int64_t column_count,
                                 double idle_cost, int64_t *assigned);
