#include "ui/gtk/document/gating.h"

#include "core/ops/registry.h"
#include "core/view/colormap.h"
#include "ui/gtk/document/edits.h"

#define NONE (-1)

static int step_in_view(SlDocument *self)
{
    return sl_model_get_view(self->model).content.step;
}

SlTable *sl_document_table_up_to(SlDocument *self, int index)
{
    for (; index >= 0; index--) {
        const SlFindings *findings = sl_scheduler_get_findings(self->scheduler, index);
        if (findings && findings->results.table)
            return findings->results.table;
    }
    return NULL;
}

/* The step whose objects are in view, past one that only colours them. */
static int find_list(SlDocument *self)
{
    for (int index = step_in_view(self); index >= 0; index--) {
        const SlStep *step = sl_model_get_step(self->model, index);
        if (step->is_bypassed)
            continue;
        if (step->op->lists_objects && !(step->op->hooks.color_key && index > 0 && !step->from))
            return index;
        if (step->from || !(step->op->passes_image || step->op->hooks.color_key))
            return NONE;
    }
    return NONE;
}

bool sl_document_has_objects(SlDocument *self)
{
    return find_list(self) != NONE;
}

static const char *key_of(const SlOp *op, bool colors)
{
    return colors ? op->hooks.color_key : op->hooks.where_key;
}

/* The step that selects or colours the objects in view: their own, or one soon after it. */
static int find_step(SlDocument *self, bool colors)
{
    int first = find_list(self);
    for (int index = first; index >= 0 && index < sl_model_count_steps(self->model); index++) {
        const SlStep *step = sl_model_get_step(self->model, index);
        if (index > first && (step->from || !(step->op->passes_image || step->op->lists_objects)))
            return NONE;
        if (!step->is_bypassed && key_of(step->op, colors))
            return index;
    }
    return NONE;
}

static const char *get_text(SlDocument *self, bool colors)
{
    const SlStep *step = sl_model_get_step(self->model, find_step(self, colors));
    return step ? sl_step_text(step, key_of(step->op, colors)) : "";
}

/* A selection comes before a colouring, and a colouring after all that measure. */
static int place_new_step(SlDocument *self, bool colors)
{
    int place = step_in_view(self) + 1;
    if (!colors)
        return place - (sl_model_get_step(self->model, place - 1)->op->hooks.color_key != NULL);
    for (const SlStep *next; (next = sl_model_get_step(self->model, place)) && !next->from &&
                             (next->op->passes_image || next->op->lists_objects);)
        place++;
    return place;
}

static void set_text(SlDocument *self, bool colors, const char *text)
{
    int index = find_step(self, colors), in_view = step_in_view(self);
    if (index != NONE) {
        sl_document_set_param(
            self, index, key_of(sl_model_get_step(self->model, index)->op, colors), text, NULL);
        if (index > step_in_view(self))
            sl_document_select(self, index);
        return;
    }
    if (!*text || !sl_document_has_objects(self))
        return;
    int found = 0;
    while (!key_of(sl_op_get(found), colors))
        found++;
    index = place_new_step(self, colors);
    g_autoptr(SlRecipe) recipe = sl_recipe_copy(sl_model_get_recipe(self->model));
    SlStep *step = sl_recipe_insert(recipe, index, sl_op_get(found), NULL);
    if (step && sl_step_set(step, key_of(step->op, colors), text, NULL))
        sl_model_set_recipe(self->model, recipe, MAX(index, in_view + 1));
}

const char *sl_document_get_condition(SlDocument *self)
{
    return get_text(self, false);
}

void sl_document_set_condition(SlDocument *self, const char *formula)
{
    set_text(self, false, formula);
}

const char *sl_document_get_color_column(SlDocument *self)
{
    return get_text(self, true);
}

void sl_document_color_objects(SlDocument *self, const char *column)
{
    if (!*column) {
        sl_document_remove_step(self, find_step(self, true));
        return;
    }
    sl_history_begin_gesture(self->history);
    set_text(self, true, column);
    SlView view = sl_model_get_view(self->model);
    sl_style_forget_ranges(&view.style);
    if (view.style.colormap == 0) /* the picture around them is grey */
        view.style.colormap = sl_colormap_find("viridis", NULL);
    sl_model_set_view(self->model, view);
    sl_history_end_gesture(self->history);
}
