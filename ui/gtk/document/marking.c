#include "ui/gtk/document/marking.h"

#include "core/data/class-list.h"
#include "core/data/number.h"
#include "core/view/colormap.h"

static void commit(SlDocument *self, SlRecipe *recipe)
{
    if (!sl_recipe_equal(recipe, sl_model_get_recipe(self->model)))
        sl_model_set_recipe(self->model, recipe, sl_model_get_view(self->model).content.step);
}

static bool has_text(const SlRecipe *recipe, const char *text)
{
    for (int note = 0; note < sl_recipe_count_notes(recipe); note++)
        if (sl_recipe_mark(recipe, note) && g_str_equal(sl_recipe_mark(recipe, note)->text, text))
            return true;
    return false;
}

static char *choose_text(const SlRecipe *recipe, SlMarkKind kind)
{
    if (kind == SL_MARK_ARROW || kind == SL_MARK_TEXT)
        return g_strdup(kind == SL_MARK_TEXT ? _("Text") : "");
    const char *stem = kind == SL_MARK_RULER   ? _("Ruler")
                       : kind == SL_MARK_ANGLE ? _("Angle")
                                               : _("Region");
    for (int number = 1;; number++) {
        g_autofree char *name = g_strdup_printf("%s %d", stem, number);
        if (!has_text(recipe, name))
            return g_steal_pointer(&name);
    }
}

void sl_document_add_mark(SlDocument *self, const SlMarkShape *shape)
{
    const SlFrame *frame = sl_scheduler_get_frame(self->scheduler);
    g_autoptr(SlRecipe) recipe = sl_recipe_copy(sl_model_get_recipe(self->model));
    g_autofree char *text = choose_text(recipe, shape->kind), *own = sl_mark_shape_format(shape);
    SlStep *note = sl_recipe_add_note(recipe, &sl_note_mark);
    if (!sl_step_set(note, "shape", own, NULL) || !sl_step_set(note, "text", text, NULL))
        return;
    SlMark *mark = note->params;
    SlShape size = frame->info.shape;
    mark->width = size.x;
    mark->height = size.y;
    mark->plane = (int)frame->view.content.plane;
    mark->z = size.z > 1 && !shape->outline ? frame->view.content.z : SL_AUTO_INTEGER;
    mark->t = size.t > 1 && !shape->outline ? frame->view.content.t : SL_AUTO_INTEGER;
    commit(self, recipe);
    sl_toolbox_choose_mark(self->toolbox, sl_recipe_count_notes(recipe) - 1);
    if (shape->kind == SL_MARK_TEXT)
        sl_toolbox_ask_for_text(self->toolbox);
}

static bool has_note(SlDocument *self, int note)
{
    return note >= 0 && note < sl_recipe_count_notes(sl_model_get_recipe(self->model));
}

void sl_document_set_note(SlDocument *self, int note, const char *key, const char *text)
{
    g_autoptr(SlRecipe) recipe = sl_recipe_copy(sl_model_get_recipe(self->model));
    if (has_note(self, note) && sl_step_set(sl_recipe_note(recipe, note), key, text, NULL))
        commit(self, recipe);
}

void sl_document_remove_note(SlDocument *self, int note)
{
    g_autoptr(SlRecipe) recipe = sl_recipe_copy(sl_model_get_recipe(self->model));
    if (has_note(self, note))
        sl_recipe_remove_note(recipe, note);
    commit(self, recipe);
}

const SlMark *sl_document_get_mark(SlDocument *self, int note, bool is_strict)
{
    const SlFrame *frame = sl_scheduler_get_frame(self->scheduler);
    const SlMark *mark = frame && frame->surface && has_note(self, note)
                             ? sl_recipe_mark(sl_model_get_recipe(self->model), note)
                             : NULL;
    return mark && (is_strict ? sl_mark_is_in_view : sl_mark_fits)(mark, frame->info.shape,
                                                                   &frame->view.content)
               ? mark
               : NULL;
}

static SlStep *acquisition_of(SlRecipe *copy)
{
    int note = sl_recipe_find_note(copy, &sl_note_acquisition);
    return note < 0 ? sl_recipe_add_note(copy, &sl_note_acquisition) : sl_recipe_note(copy, note);
}

double sl_document_get_time_step(SlDocument *self)
{
    return sl_recipe_time_step(sl_model_get_recipe(self->model),
                               sl_model_get_input(self->model)->info.time_step);
}

void sl_document_set_time_step(SlDocument *self, double seconds)
{
    g_autoptr(SlRecipe) recipe = sl_recipe_copy(sl_model_get_recipe(self->model));
    SlStep *note = acquisition_of(recipe);
    SlNumberText found = sl_number_format(sl_model_get_input(self->model)->info.time_step);
    if (sl_step_set(note, "time-step", isnan(seconds) ? "auto" : sl_number_format(seconds).text,
                    NULL) &&
        sl_step_set(note, "found-time-step", found.text, NULL))
        commit(self, recipe);
}

static GArray *list_channels(const SlRecipe *recipe, int channel)
{
    int note = sl_recipe_find_note(recipe, &sl_note_acquisition);
    GArray *list = sl_class_list_parse(
        note < 0 ? "" : sl_step_text(sl_recipe_note(recipe, note), "channels"), NULL);
    return g_array_set_size(list, MAX(list->len, (guint)channel + 2));
}

uint32_t sl_document_get_channel_color(SlDocument *self, int channel)
{
    g_autoptr(GArray) list = list_channels(sl_model_get_recipe(self->model), channel);
    uint32_t own = g_array_index(list, SlChannel, channel + 1).color;
    return own ? own
               : sl_channel_color(sl_model_get_input(self->model)->info.channels, channel) &
                     0xffffff;
}

void sl_document_set_channel_color(SlDocument *self, int channel, uint32_t color)
{
    g_autoptr(SlRecipe) recipe = sl_recipe_copy(sl_model_get_recipe(self->model));
    g_autoptr(GArray) list = list_channels(recipe, channel);
    g_array_index(list, SlChannel, channel + 1).color = MAX(color, 1);
    g_autofree char *text = sl_class_list_format(list);
    if (sl_step_set(acquisition_of(recipe), "channels", text, NULL))
        commit(self, recipe);
}
