/* Reads a formula over pixels, or over the columns of a table, into a tree. */
#pragma once

#include "core/data/base.h"
#include "kernels/point/expression.h"

#define SL_LONGEST_FORMULA 2000
#define SL_DEEPEST_FORMULA 32

/* Returns an array of SlTerm. A message gives the column, from 1. */
GArray *sl_formula_parse(const char *text, GError **error);

/* `uniform` matters only for SL_TERM_UNIFORM. */
bool sl_formula_uses(const GArray *terms, SlTermKind kind, int uniform);

/* The same over columns. Each name and each number becomes an SL_TERM_UNIFORM, whose `uniform` is
 * the index of its text in `words`. Messages start with `key`. */
GArray *sl_formula_parse_columns(const char *key, const char *text, GPtrArray *words,
                                 GError **error);

/* The value of such a formula, given that of each word. */
double sl_formula_evaluate(const GArray *terms, const double *values);
