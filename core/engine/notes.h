/* What a recipe holds beside its steps: marks that were drawn on the picture, and what the user has
 * said about the input. A note is written and edited as a step is, but computes nothing. */
#pragma once

#include "core/data/mark.h"
#include "core/engine/node.h"
#include "core/engine/recipe.h"

extern const SlOp sl_note_mark, sl_note_acquisition;

/* The kind of note that this word starts, or NULL. */
const SlOp *sl_note_find(const char *word);

/* The parameters of a mark. */
typedef struct {
    char *shape, *text;
    /* Where it shows. Each may be SL_AUTO_INTEGER, for all. */
    int64_t width, height, z, t;
    int plane; /* an SlPlane */
} SlMark;

/* NULL if that note is no mark. */
const SlMark *sl_recipe_mark(const SlRecipe *recipe, int index);

/* The index of the last note of this kind, or -1. */
int sl_recipe_find_note(const SlRecipe *recipe, const SlOp *kind);

/* Seconds, for an input whose file says `own`, or 0. */
double sl_recipe_time_step(const SlRecipe *recipe, double own);

/* For the plan: gives the input's node the time step and the channels of the recipe's note. */
void sl_node_take_acquisition(SlNode *input, const SlRecipe *recipe);
