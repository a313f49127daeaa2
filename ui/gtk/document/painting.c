#include "ui/gtk/document/painting.h"

#include "core/data/class-list.h"
#include "core/ops/registry.h"
#include "core/view/colormap.h"
#include "ui/gtk/document/edits.h"
#include "ui/gtk/document/volume-edits.h"

static const SlPaintHooks *hooks_of(SlDocument *self, int index)
{
    return sl_model_get_step(self->model, index)->op->hooks.paint;
}

static const char *text_of(SlDocument *self, int index, const char *key)
{
    return sl_step_text(sl_model_get_step(self->model, index), key);
}

void sl_document_take_tool(SlDocument *self, SlHand hand)
{
    if (hand != SL_HAND_MOVE)
        sl_document_show_slice(self);
    for (int i = 0; i < sl_op_count() && sl_toolbox_find_step(self->toolbox, hand) < 0; i++)
        if (sl_hand_suits(hand, sl_op_get(i)))
            sl_document_add_step(self, sl_op_get(i), NULL);
    int index = sl_toolbox_find_step(self->toolbox, hand);
    if (index >= 0 && (index > sl_model_get_view(self->model).content.step ||
                       !sl_document_shows_pixels_of(self, index)))
        sl_model_show_step(self->model, index, SL_SHOW_AUTO);
    if (index >= 0)
        sl_document_show_through(self);
    if (hand != SL_HAND_MOVE)
        sl_toolbox_choose_mark(self->toolbox, -1);
    sl_toolbox_take(self->toolbox, hand);
}

bool sl_document_shows_pixels_of(SlDocument *self, int index)
{
    const SlFrame *frame = sl_scheduler_get_frame(self->scheduler);
    if (index < 0 || !frame || !frame->surface || sl_model_is_drawing(self->model, NULL))
        return false;
    if (index == frame->asked_step)
        return sl_scheduler_shows_input_pixels(self->scheduler);
    const SlStepReport *before = sl_scheduler_get_report(self->scheduler, index - 1);
    SlShape read = before ? before->shape : sl_model_get_input(self->model)->info.shape;
    read.c = frame->info.shape.c;
    return sl_shape_equal(read, frame->info.shape) && frame->view.content.plane == SL_PLANE_XY &&
           frame->view.content.show != SL_SHOW_SINOGRAM && frame->view.volume.mode == SL_MODE_SLICE;
}

bool sl_document_applies_model(SlDocument *self, int index)
{
    const SlPaintHooks *hooks = hooks_of(self, index);
    return *text_of(self, index, hooks->model_key) &&
           *text_of(self, index, hooks->examples_key) != '@' &&
           !hooks->is_tied_to_input(sl_model_get_step(self->model, index)->params);
}

const char *sl_document_get_strokes(SlDocument *self, int index)
{
    const char *text = text_of(self, index, hooks_of(self, index)->examples_key);
    return sl_strokes_are_meant(text) && !sl_document_applies_model(self, index) ? text : "";
}

static void set_paint(SlDocument *self, int index, const char *strokes, const GArray *classes)
{
    const SlPaintHooks *hooks = hooks_of(self, index);
    g_autoptr(SlRecipe) recipe = sl_recipe_copy(sl_model_get_recipe(self->model));
    SlStep *step = sl_recipe_step(recipe, index);
    g_autofree char *list = classes ? sl_class_list_format(classes) : NULL;
    if (sl_step_set(step, hooks->examples_key, strokes, NULL) &&
        sl_step_set(step, hooks->model_key, "", NULL) &&
        (!list || sl_step_set(step, hooks->classes_key, list, NULL)))
        sl_model_set_recipe(self->model, recipe,
                            MAX(index, sl_model_get_view(self->model).content.step));
}

void sl_document_set_strokes(SlDocument *self, int index, const char *strokes)
{
    set_paint(self, index, strokes, NULL);
}

/* Returns the highest number of a class, and sets whether there is another. */
static int survey_strokes(const char *text, bool *has_several)
{
    g_autoptr(GArray) strokes = sl_strokes_parse(text, NULL);
    int lowest = SL_MAX_CLASS_NUMBER, highest = 0;
    for (guint i = 0; i < strokes->len; i++) {
        int number = g_array_index(strokes, SlStroke, i).number;
        lowest = number > 0 ? MIN(lowest, number) : lowest;
        highest = MAX(highest, number);
    }
    *has_several = lowest < highest;
    return highest;
}

bool sl_document_awaits_paint(SlDocument *self, int index)
{
    const SlStepReport *report = sl_scheduler_get_report(self->scheduler, index);
    if (!report || !report->error || !hooks_of(self, index) ||
        sl_document_applies_model(self, index))
        return false;
    const char *text = text_of(self, index, hooks_of(self, index)->examples_key);
    bool has_several = *text != '\0';
    if (sl_strokes_are_meant(text))
        survey_strokes(text, &has_several);
    return !has_several;
}

GArray *sl_document_list_classes(SlDocument *self, int index)
{
    GArray *classes =
        sl_class_list_parse(text_of(self, index, hooks_of(self, index)->classes_key), NULL);
    bool has_several;
    guint highest =
        (guint)MAX(survey_strokes(sl_document_get_strokes(self, index), &has_several), 2);
    return g_array_set_size(classes, MAX(classes->len, highest + 1));
}

void sl_document_set_classes(SlDocument *self, int index, const GArray *classes)
{
    g_autofree char *list = sl_class_list_format(classes);
    sl_document_set_param(self, index, hooks_of(self, index)->classes_key, list, NULL);
}

void sl_document_paint_class(SlDocument *self, int index, int number)
{
    g_autoptr(GArray) classes = sl_document_list_classes(self, index);
    if (number > (int)classes->len)
        return;
    if (number == (int)classes->len)
        sl_document_set_classes(self, index, g_array_set_size(classes, number + 1));
    if (sl_toolbox_find_step(self->toolbox, SL_HAND_BRUSH) != index)
        sl_document_select(self, index);
    SlToolSettings settings = sl_toolbox_get(self->toolbox);
    settings.brush_class = number;
    sl_toolbox_set(self->toolbox, settings);
    sl_document_take_tool(self, SL_HAND_BRUSH);
}

/* Its strokes become those of the eraser, so that what they covered stays covered. */
void sl_document_remove_class(SlDocument *self, int index, int number)
{
    g_autoptr(GArray) classes = sl_document_list_classes(self, index);
    g_autoptr(GArray) strokes = sl_strokes_parse(sl_document_get_strokes(self, index), NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < strokes->len; i++) {
        SlStroke stroke = g_array_index(strokes, SlStroke, i);
        stroke.number = stroke.number == number ? 0 : stroke.number - (stroke.number > number);
        sl_strokes_append(text, &stroke);
    }
    for (guint later = number + 1; later < classes->len; later++)
        g_array_index(classes, SlChannel, later).color =
            sl_class_color((SlChannel *)classes->data, classes->len, later) & 0xffffff;
    set_paint(self, index, text->str, g_array_remove_index(classes, number));
    SlToolSettings settings = sl_toolbox_get(self->toolbox);
    settings.brush_class = 1;
    sl_toolbox_set(self->toolbox, settings);
}
