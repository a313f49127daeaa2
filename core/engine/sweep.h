/* One parameter of a recipe taken through a range of values. */
#pragma once

#include "core/data/findings.h"
#include "core/engine/recipe.h"

#define SL_SWEEP_MAX_COUNT 1000

typedef struct {
    int step;
    const SlParam *param; /* a real or an integer of that step */
    double from, to;      /* both are included */
    int count;            /* 0 for no sweep */
    bool is_logarithmic;
} SlSweep;

/* Reads STEP.KEY=FROM:TO:COUNT[:log]. STEP is a name, an operation, or a position from 1. */
bool sl_sweep_parse(const char *text, const SlRecipe *recipe, SlSweep *sweep, GError **error);

/* The values in order, as doubles. Integers are rounded and not repeated, so there may be fewer. */
GArray *sl_sweep_values(const SlSweep *sweep);

/* A copy of the recipe with the parameter at that value. */
SlRecipe *sl_sweep_recipe(const SlSweep *sweep, const SlRecipe *recipe, double value,
                          GError **error);

/* As "sigma = 1.5". */
char *sl_sweep_caption(const SlSweep *sweep, double value);

/* The steps' numbers against the parameter. `findings` holds, for each value, an array with each
 * step's SlFindings or NULL. A step that has only a table gives the number of its `rows`. */
SlTable *sl_sweep_tabulate(const SlSweep *sweep, const SlRecipe *recipe, const GArray *values,
                           const GPtrArray *findings);
