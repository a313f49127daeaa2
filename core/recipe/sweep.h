/* One parameter of a recipe taken through a range of values. */
#pragma once

#include "core/data/findings.h"
#include "core/engine/recipe.h"

#define SL_SWEEP_MAX_COUNT 1000

typedef struct {
    int step;
    const SlParam *param; /* a real, an integer or a point of that step */
    double from, to;      /* both are included */
    int count;            /* 0 for no sweep */
    bool is_logarithmic;
    int axis; /* of a point: 0 for x, 1 for y. The recipe must give the other */
} SlSweep;

/* Reads STEP.KEY=FROM:TO:COUNT[:log]. STEP is a name, an operation, or a position from 1.
 * The KEY of a point ends in .x or .y. */
bool sl_sweep_parse(const char *text, const SlRecipe *recipe, SlSweep *sweep, GError **error);

/* The values in order, as doubles. Integers are rounded and not repeated, so there may be fewer. */
GArray *sl_sweep_values(const SlSweep *sweep);

/* A copy of the recipe with the parameter at that value. */
SlRecipe *sl_sweep_recipe(const SlSweep *sweep, const SlRecipe *recipe, double value,
                          GError **error);

/* As "sigma" or "center.x". */
char *sl_sweep_key(const SlSweep *sweep);

/* As "sigma = 1.5". */
char *sl_sweep_caption(const SlSweep *sweep, double value);

/* The steps' numbers against the parameter. `findings` holds, for each value, an array with each
 * step's SlFindings or NULL. A step that has only a table gives the number of its `rows`. NULL for
 * lack of memory. */
SlTable *sl_sweep_tabulate(const SlSweep *sweep, const SlRecipe *recipe, const GArray *values,
                           const GPtrArray *findings);
