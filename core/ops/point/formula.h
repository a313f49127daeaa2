/* Reads a per-pixel formula into a tree. */
#pragma once

#include "core/data/base.h"
#include "kernels/point/expression.h"

#define SL_LONGEST_FORMULA 2000
#define SL_DEEPEST_FORMULA 32

/* Returns an array of SlTerm. A message gives the column, from 1. */
GArray *sl_formula_parse(const char *text, GError **error);

/* `uniform` matters only for SL_TERM_UNIFORM. */
bool sl_formula_uses(const GArray *terms, SlTermKind kind, int uniform);
