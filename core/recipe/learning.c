#include "core/recipe/learning.h"

#include "core/engine/evaluate.h"
#include "core/engine/notes.h"

bool sl_step_is_tied_to_input(const SlStep *step)
{
    const SlPaintHooks *hooks = step->op->hooks.paint;
    return hooks && !step->is_bypassed && hooks->is_tied_to_input(step->params);
}

const SlStep *sl_recipe_find_tied_step(const SlRecipe *recipe)
{
    for (int index = 0; index < sl_recipe_length(recipe); index++)
        if (sl_step_is_tied_to_input(sl_recipe_step(recipe, index)))
            return sl_recipe_step(recipe, index);
    return NULL;
}

SlRecipe *sl_recipe_learn(SlEngine *engine, SlSource *input, SlRecipe *recipe,
                          const SlMonitor *monitor)
{
    if (!sl_recipe_find_tied_step(recipe))
        return sl_recipe_ref(recipe);
    SlRecipe *copy = sl_recipe_copy(recipe);
    g_auto(SlEvaluation) evaluation;
    sl_evaluation_begin(&evaluation, engine, input, recipe, monitor);
    for (int index = 0; index < sl_recipe_length(copy); index++) {
        SlStep *step = sl_recipe_step(copy, index);
        const SlPaintHooks *hooks = step->op->hooks.paint;
        const SlNode *node = sl_plan_node(evaluation.plan, index);
        g_autofree char *model = node && sl_step_is_tied_to_input(step)
                                     ? hooks->format_model((SlNode *)node, NULL)
                                     : NULL;
        if (!model || !sl_step_set(step, hooks->model_key, model, NULL))
            continue;
        const SlParam *examples = sl_op_find_param(step->op, hooks->examples_key, NULL);
        if (sl_param_role(examples, step->params) != SL_TEXT_LITERAL)
            sl_step_set(step, hooks->examples_key, "", NULL);
    }
    return copy;
}

SlRecipe *sl_recipe_for_other_image(const SlRecipe *learned)
{
    SlRecipe *copy = sl_recipe_copy(learned);
    for (int index = 0; index < sl_recipe_length(copy); index++) {
        SlStep *step = sl_recipe_step(copy, index);
        const SlPaintHooks *hooks = step->op->hooks.paint;
        if (!hooks || *sl_step_text(step, hooks->examples_key) == '@')
            continue;
        if (hooks->is_tied_to_input(step->params))
            sl_step_set(step, hooks->model_key, "", NULL);
        sl_step_set(step, hooks->examples_key, "", NULL);
    }
    for (int note = sl_recipe_count_notes(copy) - 1; note >= 0; note--)
        if (sl_recipe_mark(copy, note) && !sl_outline_is_meant(sl_recipe_mark(copy, note)->shape))
            sl_recipe_remove_note(copy, note);
    return copy;
}
