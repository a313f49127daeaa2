#include "ui/gtk/document/edits.h"

#include "core/ops/search.h"
#include "core/recipe/placement.h"

void sl_document_select(SlDocument *self, int step)
{
    if (step == sl_model_get_view(self->model).content.step || step < SL_STEP_INPUT ||
        step >= sl_model_count_steps(self->model))
        return;
    /* Sinograms stay in view, so that they can be compared before and after a step. */
    const SlStepReport *report = sl_scheduler_get_report(self->scheduler, step);
    const SlFrame *frame = sl_scheduler_get_frame(self->scheduler);
    bool is_scan = report ? report->kind == SL_KIND_PROJECTIONS : step == SL_STEP_INPUT;
    bool keeps_sinogram = is_scan && frame && frame->view.content.show == SL_SHOW_SINOGRAM;
    sl_model_show_step(self->model, step, keeps_sinogram ? SL_SHOW_SINOGRAM : SL_SHOW_AUTO);
}

/* Of the input, then of each step's result. */
static SlKind *list_kinds(SlDocument *self)
{
    SlSource *input = sl_model_get_input(self->model);
    SlKind *kinds = g_new(SlKind, sl_model_count_steps(self->model) + 1);
    kinds[0] = input ? input->info.kind : SL_KIND_INTENSITY;
    for (int index = 0; index < sl_model_count_steps(self->model); index++) {
        const SlStep *step = sl_model_get_step(self->model, index);
        const SlStepReport *report = sl_scheduler_get_report(self->scheduler, index);
        kinds[index + 1] = kinds[index];
        if (!step->is_bypassed && report && report->shape.x > 0)
            kinds[index + 1] = report->kind;
        /* No frame has reported on it yet, and a second edge detector would trace its edges. */
        else if (!step->is_bypassed && step->op->gives != SL_KIND_INTENSITY)
            kinds[index + 1] = step->op->gives;
    }
    return kinds;
}

/* For the first of the new steps, which reads the channels. */
static void take_channel_in_view(SlDocument *self, SlStep *step, int index)
{
    const SlFrame *frame = sl_scheduler_get_frame(self->scheduler);
    const SlStepReport *read =
        index > 0 ? sl_scheduler_get_report(self->scheduler, index - 1) : NULL;
    const SlParam *param = sl_op_channel_param(step->op);
    const char *key = param && !param->is_of_raw ? param->key : step->op->hooks.channel_key;
    if (!key || !frame || frame->info.is_color || frame->info.shape.c == 1 ||
        (read && read->shape.c != frame->info.shape.c))
        return;
    g_autofree char *number =
        g_strdup_printf("%lld", (long long)MIN(sl_model_get_view(self->model).content.channel,
                                               frame->info.shape.c - 1));
    sl_step_set(step, key, number, NULL);
}

static bool apply_settings(SlStep *step, const char *settings, GError **error)
{
    g_autoptr(GArray) list = sl_settings_split(settings);
    for (guint i = 0; i < list->len; i++) {
        SlSetting setting = g_array_index(list, SlSetting, i);
        if (!sl_step_set(step, setting.key, setting.value, error))
            return false;
    }
    return true;
}

/* Those that the two have in common: all, or only what says how the scan was taken. */
static void copy_params(SlStep *to, const SlStep *from, bool is_geometry_only)
{
    for (int i = 0; i < from->op->param_count; i++) {
        const SlParam *param = &from->op->params[i];
        g_autofree char *text = sl_param_format(param, from->params);
        if (!is_geometry_only || param->is_of_scan)
            sl_step_set(to, param->key, text, NULL);
    }
}

static void replace_step(SlDocument *self, int index, const SlOp *op, const char *settings)
{
    const SlStep *old = sl_model_get_step(self->model, index);
    g_autofree char *line =
        g_strdup_printf(_("%s has replaced %s"), _(op->title), _(old->op->title));
    g_autoptr(SlRecipe) recipe = sl_recipe_copy(sl_model_get_recipe(self->model));
    sl_recipe_remove(recipe, index);
    SlStep *step = sl_recipe_insert(recipe, index, op, NULL);
    copy_params(step, old, true);
    step->name = g_strdup(old->name);
    step->from = g_strdup(old->from);
    apply_settings(step, settings, NULL);
    bool changes = !sl_step_equal(step, old);
    sl_model_set_recipe(self->model, recipe, index);
    if (changes)
        sl_notifier_tell_replacement(self->notifier, line);
}

void sl_document_show_through(SlDocument *self)
{
    SlView view = sl_model_get_view(self->model);
    view.content.plane = SL_PLANE_XY;
    view.volume.mode = SL_MODE_SLICE;
    if (view.style.label_style == SL_LABELS_FILL)
        view.style.label_style = SL_LABELS_TINT;
    sl_model_set_view(self->model, view);
}

void sl_document_add_step(SlDocument *self, const SlOp *op, const char *settings)
{
    int rival = sl_recipe_find_rival(sl_model_get_recipe(self->model), op);
    if (rival >= 0) {
        replace_step(self, rival, op, settings);
        return;
    }
    g_autoptr(SlRecipe) recipe = sl_recipe_copy(sl_model_get_recipe(self->model));
    g_autoptr(GError) error = NULL;
    g_autofree SlKind *kinds = list_kinds(self);
    int place = sl_recipe_find_place(recipe, kinds, op);
    int index = sl_recipe_insert_with_needs(recipe, place, op, kinds[place], &error);
    if (index >= 0)
        take_channel_in_view(self, sl_recipe_step(recipe, place), place);
    if (index < 0 || !apply_settings(sl_recipe_step(recipe, index), settings, &error)) {
        sl_notifier_report(self->notifier, _("Could Not Add the Step"), error->message);
        return;
    }
    sl_model_set_recipe(self->model, recipe, index);
    if (op->hooks.rectangle_keys)
        sl_model_show(self->model, SL_SHOW_PICTURE); /* where its rectangle is */
    if (op->hooks.counterpart || op->hooks.spans_decades) {
        SlView view = sl_model_get_view(self->model);
        view.panes.explains |= op->hooks.counterpart != NULL;
        view.style.is_log |= op->hooks.spans_decades;
        sl_model_set_view(self->model, view);
    }
    if (op->hooks.paint) {
        sl_document_show_through(self);
        sl_toolbox_take(self->toolbox, SL_HAND_BRUSH);
    }
}

void sl_document_remove_step(SlDocument *self, int index)
{
    if (!sl_model_get_step(self->model, index))
        return;
    g_autoptr(SlRecipe) recipe = sl_recipe_copy(sl_model_get_recipe(self->model));
    sl_recipe_remove(recipe, index);
    int in_view = sl_model_get_view(self->model).content.step;
    sl_model_set_recipe(self->model, recipe, in_view >= index ? in_view - 1 : in_view);
}

void sl_document_remove_all_steps(SlDocument *self)
{
    g_autoptr(SlRecipe) recipe = sl_recipe_new();
    sl_recipe_copy_notes(recipe, sl_model_get_recipe(self->model));
    sl_model_set_recipe(self->model, recipe, SL_STEP_INPUT);
}

int sl_document_find_slices(SlDocument *self)
{
    for (int index = sl_model_get_view(self->model).content.step + 1;
         index < sl_model_count_steps(self->model); index++) {
        const SlStepReport *report = sl_scheduler_get_report(self->scheduler, index);
        if (report && report->shape.x > 0 && report->kind != SL_KIND_PROJECTIONS)
            return index;
    }
    return SL_STEP_INPUT;
}

/* The end of the chain stays in view if it was; otherwise the view follows its step. */
static int in_view_after_move(SlDocument *self, int from, int to)
{
    int in_view = sl_model_get_view(self->model).content.step;
    if (in_view == sl_model_count_steps(self->model) - 1)
        return in_view;
    if (in_view == from)
        return to;
    in_view -= in_view > from;
    return in_view + (in_view >= to);
}

void sl_document_move_step(SlDocument *self, int from, int to)
{
    if (from == to || !sl_model_get_step(self->model, from) || !sl_model_get_step(self->model, to))
        return;
    g_autoptr(SlRecipe) recipe = sl_recipe_copy(sl_model_get_recipe(self->model));
    sl_recipe_move(recipe, from, to);
    sl_model_set_recipe(self->model, recipe, in_view_after_move(self, from, to));
}

/* True while projections or sinograms from before the step are shown in place of its result. */
static bool is_hidden_by_scan(SlDocument *self, int index)
{
    SlShow show = sl_model_get_view(self->model).content.show;
    const SlFrame *frame = sl_scheduler_get_frame(self->scheduler);
    if ((show != SL_SHOW_PROJECTION && show != SL_SHOW_SINOGRAM) || !frame ||
        index <= frame->shown_step)
        return false;
    /* A bypassed step of the scan's own is passed over, not hidden. */
    return !sl_model_get_step(self->model, index)->is_bypassed;
}

/* `recipe` is a copy of the document's. */
static bool set_param_in(SlDocument *self, SlRecipe *recipe, int index, const char *key,
                         const char *text, GError **error)
{
    SlStep *step = sl_recipe_step(recipe, index);
    if (!sl_step_set(step, key, text, error))
        return false;
    if (sl_step_equal(step, sl_model_get_step(self->model, index)))
        return true;
    if (is_hidden_by_scan(self, index) || sl_model_is_drawing(self->model, NULL))
        sl_model_show(self->model, SL_SHOW_AUTO);
    sl_model_set_recipe(self->model, recipe,
                        MAX(index, sl_model_get_view(self->model).content.step));
    return true;
}

bool sl_document_set_param(SlDocument *self, int index, const char *key, const char *text,
                           GError **error)
{
    g_autoptr(SlRecipe) recipe = sl_recipe_copy(sl_model_get_recipe(self->model));
    return set_param_in(self, recipe, index, key, text, error);
}

void sl_document_reset_step(SlDocument *self, int index)
{
    g_autoptr(SlRecipe) recipe = sl_recipe_copy(sl_model_get_recipe(self->model));
    SlStep *step = sl_recipe_step(recipe, index);
    for (int i = 0; i < step->op->param_count; i++)
        sl_step_set(step, step->op->params[i].key, step->op->params[i].initial, NULL);
    sl_model_set_recipe(self->model, recipe,
                        MAX(index, sl_model_get_view(self->model).content.step));
}

/* The operation's own name, with a number if another step has that. */
static const char *give_name(SlRecipe *recipe, int index)
{
    SlStep *step = sl_recipe_step(recipe, index);
    for (int number = 1; !step->name; number++) {
        g_autofree char *name =
            number > 1 ? g_strdup_printf("%s-%d", step->op->id, number) : g_strdup(step->op->id);
        int holder;
        if (!sl_recipe_find_name(recipe, name, sl_recipe_length(recipe), &holder))
            step->name = g_steal_pointer(&name);
    }
    return step->name;
}

bool sl_document_refer_to_step(SlDocument *self, int index, const char *key, int earlier,
                               GError **error)
{
    g_autoptr(SlRecipe) recipe = sl_recipe_copy(sl_model_get_recipe(self->model));
    g_autofree char *text =
        g_strconcat("@", earlier == SL_STEP_INPUT ? "input" : give_name(recipe, earlier), NULL);
    return set_param_in(self, recipe, index, key, text, error);
}

void sl_document_keep_both(SlDocument *self)
{
    g_autoptr(SlRecipe) replaced = sl_recipe_ref(sl_model_get_recipe(self->model));
    sl_history_undo(self->history);
    g_autoptr(SlRecipe) recipe = sl_recipe_copy(sl_model_get_recipe(self->model));
    int index = sl_recipe_common_steps(recipe, replaced);
    const SlStep *chosen =
        index < sl_recipe_length(replaced) ? sl_recipe_step(replaced, index) : NULL;
    if (!chosen || sl_recipe_find_rival(recipe, chosen->op) != index ||
        !sl_recipe_insert(recipe, index + 1, chosen->op, NULL))
        return;
    SlStep *step = sl_recipe_step(recipe, index + 1);
    copy_params(step, chosen, false);
    step->from = g_strdup(chosen->from ? chosen->from
                          : index > 0  ? give_name(recipe, index - 1)
                                       : "input");
    sl_model_set_recipe(self->model, recipe, index + 1);
    SlView view = sl_model_get_view(self->model);
    view.content.compare = SL_COMPARE_SIDE_BY_SIDE;
    view.content.reference = index;
    sl_model_set_view(self->model, view);
}
