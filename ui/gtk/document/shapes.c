#include "ui/gtk/document/shapes.h"

#include "core/data/number.h"
#include "ui/gtk/document/edits.h"

#include <math.h>

static bool has_rectangle(const SlStep *step)
{
    return step && !step->is_bypassed && step->op->hooks.rectangle_keys;
}

static const SlParam *find_outline_param(const SlStep *step)
{
    for (int i = 0; step && !step->is_bypassed && i < step->op->param_count; i++)
        if (step->op->params[i].takes_outline &&
            sl_param_applies(&step->op->params[i], step->params))
            return &step->op->params[i];
    return NULL;
}

/* A side that is `auto` is known while the step's input is in view. */
static SlOutline *rectangle_outline(SlDocument *self, const SlStep *step)
{
    const SlFrame *frame = sl_scheduler_get_frame(self->scheduler);
    SlShape shape = frame ? frame->info.shape : (SlShape){0};
    double numbers[4];
    for (int i = 0; i < 4; i++)
        numbers[i] = sl_step_number(step, step->op->hooks.rectangle_keys[i]);
    numbers[2] = isnan(numbers[2]) ? fmax((double)shape.x - numbers[0], 1) : numbers[2];
    numbers[3] = isnan(numbers[3]) ? fmax((double)shape.y - numbers[1], 1) : numbers[3];
    g_autofree char *text = sl_outline_format(SL_OUTLINE_RECT, numbers, 4);
    return sl_outline_parse(text, NULL);
}

static void set_rectangle(SlDocument *self, int index, const char *text)
{
    g_autofree SlOutline *outline = sl_outline_parse(text, NULL);
    if (!outline)
        return;
    g_autoptr(SlRecipe) recipe = sl_recipe_copy(sl_model_get_recipe(self->model));
    SlShape shape = sl_scheduler_get_frame(self->scheduler)->info.shape;
    for (int axis = 0; axis < 2; axis++) {
        double whole = (double)(axis == 0 ? shape.x : shape.y);
        double start = CLAMP(outline->numbers[axis], 0, whole - 1);
        double end = CLAMP(outline->numbers[axis] + outline->numbers[2 + axis], start + 1, whole);
        SlStep *step = sl_recipe_step(recipe, index);
        sl_step_set(step, step->op->hooks.rectangle_keys[axis], sl_number_format(start).text, NULL);
        sl_step_set(step, step->op->hooks.rectangle_keys[2 + axis],
                    sl_number_format(end - start).text, NULL);
    }
    sl_model_set_recipe(self->model, recipe, index);
}

SlOutline *sl_document_get_outline(SlDocument *self)
{
    const SlStep *step =
        sl_model_get_step(self->model, sl_model_get_view(self->model).content.step);
    if (has_rectangle(step))
        return rectangle_outline(self, step);
    const SlParam *param = find_outline_param(step);
    const char *text = param ? sl_param_text(param, step->params) : "";
    return sl_outline_is_meant(text) ? sl_outline_parse(text, NULL) : NULL;
}

void sl_document_set_outline(SlDocument *self, const char *text)
{
    int index = sl_model_get_view(self->model).content.step;
    const SlParam *param = find_outline_param(sl_model_get_step(self->model, index));
    /* An outline that is dragged past all bounds simply stays where it is. */
    if (param)
        sl_document_set_param(self, index, param->key, text, NULL);
    else if (has_rectangle(sl_model_get_step(self->model, index)))
        set_rectangle(self, index, text);
    if (sl_model_is_drawing(self->model, NULL))
        sl_model_show(self->model, SL_SHOW_AUTO);
}

bool sl_document_get_point(SlDocument *self, SlPoint *point)
{
    const SlParam *param = sl_model_get_point_param(self->model);
    if (!param)
        return false;
    int index = sl_model_get_view(self->model).content.step;
    *point = sl_param_point(param, sl_model_get_step(self->model, index)->params);
    const SlFindings *findings = sl_scheduler_get_findings(self->scheduler, index);
    const SlHint *hint = findings ? sl_findings_hint(findings, param->key) : NULL;
    if (isnan(point->x) && hint)
        *point = (SlPoint){hint->value[0], hint->value[1]};
    return !isnan(point->x);
}

void sl_document_set_point(SlDocument *self, SlPoint point)
{
    const SlParam *param = sl_model_get_point_param(self->model);
    if (!param)
        return;
    g_autofree char *text =
        g_strdup_printf("%s,%s", sl_number_format(point.x).text, sl_number_format(point.y).text);
    /* Past the hard range the point simply stays where it is. */
    sl_document_set_param(self, sl_model_get_view(self->model).content.step, param->key, text,
                          NULL);
}
