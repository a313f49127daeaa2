/* Bounds on columns, as the terms of a formula such as "size >= 50 && size <= 80 && mean > 300". */
#pragma once

#include "core/data/base.h"

/* Infinite where there is no bound. */
typedef struct {
    double low, high;
} SlInterval;

SlInterval sl_condition_interval(const char *formula, const char *column);

/* The formula with these bounds on the column in place of those that it had. Its other terms stay.
 */
char *sl_condition_with_interval(const char *formula, const char *column, SlInterval interval);
