/* A recipe applied to an input, without pixels: each step's shape, inputs, keys or fault. */
#pragma once

#include "core/engine/node.h"
#include "core/engine/open-files.h"
#include "core/engine/recipe.h"

/* Serves sl_node_fit() and sl_node_wants_column() while the plan is being made, and
 * sl_node_memory_budget(). */
typedef struct {
    bool (*fit)(void *data, const SlNode *node, void *copy, size_t size, GError **error);
    void *data;
    size_t memory_budget;
    const char *wanted_columns; /* as in SlEngine */
} SlFitter;

/* `downsampling` may be NULL. Where a step's is above 1, the step gets a preview node. */
SlPlan *sl_plan_new(SlSource *input, SlRecipe *recipe, SlOpenFiles *files, SlFitter fitter,
                    const int *downsampling);
void sl_plan_free(SlPlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlPlan, sl_plan_free)

/* The result of a step or of SL_STEP_INPUT. A bypassed step gives the node that it reads. NULL if
 * the step, or one that it reads, cannot be planned. */
const SlNode *sl_plan_node(const SlPlan *plan, int step);

/* Why a step has no node, and which step is at fault. */
const GError *sl_plan_error(const SlPlan *plan, int step, int *culprit);

bool sl_plan_has_key(const SlPlan *plan, SlKey key);

const SlRecipe *sl_plan_recipe(const SlPlan *plan);
