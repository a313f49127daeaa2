/* Finds the grid of numbers in a text: its header, its columns and its rows. */
#pragma once

#include "core/data/table.h"

/* See sl_lines_split for `wants_list`. */
SlTable *sl_grid_parse(const char *text, const char *subject, bool wants_list, GError **error);

/* The cells of a table with one column or one row. */
GArray *sl_grid_as_list(const SlTable *table, const char *subject, GError **error);
