/* What the window's menus, buttons and shortcuts do. */
#include "core/ops/registry.h"
#include "ui/gtk/dialogs/dialogs.h"
#include "ui/gtk/dialogs/shortcuts.h"
#include "ui/gtk/window/window-private.h"

#define ZOOM_STEP G_SQRT2

static int step_in_view(SlWindow *self)
{
    return sl_model_get_view(self->document->model).content.step;
}

static void choose_step(SlWindow *self, G_GNUC_UNUSED const char *argument)
{
    sl_step_list_offer_operations(self->steps);
}

/* The operation's name, then any settings: "morphology action=erode". */
static void add_step(SlWindow *self, const char *words)
{
    g_auto(GStrv) parts = g_strsplit(words, " ", 2);
    const SlOp *op = parts[0] ? sl_op_find(parts[0], NULL) : NULL;
    g_return_if_fail(op);
    sl_document_add_step(self->document, op, parts[1]);
}

static void remove_step(SlWindow *self, G_GNUC_UNUSED const char *argument)
{
    sl_document_remove_step(self->document, step_in_view(self));
}

static void keep_both(SlWindow *self, G_GNUC_UNUSED const char *argument)
{
    sl_document_keep_both(self->document);
}

static void remove_all_steps(SlWindow *self, G_GNUC_UNUSED const char *argument)
{
    sl_document_remove_all_steps(self->document);
}

static void use_scan_steps(SlWindow *self, G_GNUC_UNUSED const char *argument)
{
    sl_opener_use_scan_steps(self->document->opener);
}

static void bypass_step(SlWindow *self, G_GNUC_UNUSED const char *argument)
{
    const SlStep *step = sl_model_get_step(self->document->model, step_in_view(self));
    if (step)
        sl_document_set_param(self->document, step_in_view(self), "bypass",
                              step->is_bypassed ? "false" : "true", NULL);
}

static int neighbour(SlWindow *self, const char *direction)
{
    return step_in_view(self) + (g_str_equal(direction, "up") ? -1 : 1);
}

static void move_step(SlWindow *self, const char *direction)
{
    int to = neighbour(self, direction);
    if (!sl_model_get_step(self->document->model, step_in_view(self)) ||
        !sl_model_get_step(self->document->model, to))
        return;
    sl_document_move_step(self->document, step_in_view(self), to);
    sl_document_select(self->document, to);
}

static void select_step(SlWindow *self, const char *direction)
{
    sl_document_select(self->document, neighbour(self, direction));
}

static void zoom(SlWindow *self, const char *how)
{
    SlCanvas *canvas = sl_viewer_get_canvas(self->viewer);
    if (g_str_equal(how, "in"))
        sl_canvas_set_zoom(canvas, sl_canvas_get_zoom(canvas) * ZOOM_STEP);
    else if (g_str_equal(how, "out"))
        sl_canvas_set_zoom(canvas, sl_canvas_get_zoom(canvas) / ZOOM_STEP);
    else
        sl_canvas_set_zoom(canvas, g_str_equal(how, "fit") ? 0 : 1);
}

static void toggle(SlWindow *self, const char *what)
{
    if (g_str_equal(what, "table"))
        sl_viewer_toggle_table(self->viewer);
    else if (g_str_equal(what, "overlays"))
        sl_viewer_toggle_overlays(self->viewer);
    else if (g_str_equal(what, "play"))
        sl_axis_bar_toggle_playing(self->axis_bar);
    else if (g_str_equal(what, "compare"))
        gtk_widget_activate_action(
            GTK_WIDGET(self), "view.compare", "s",
            sl_compare_names[(sl_model_get_view(self->document->model).content.compare + 1) %
                             (SL_COMPARE_DIFFERENCE + 1)]);
    else
        sl_viewer_show_next(self->viewer);
}

static void leave_mode(SlWindow *self)
{
    SlActivity activity = sl_scheduler_get_activity(self->document->scheduler);
    bool is_busy = activity.is_slow || activity.exports > 0;
    if (!is_busy && sl_toolbox_get(self->document->toolbox).hand != SL_HAND_MOVE)
        sl_toolbox_take(self->document->toolbox, SL_HAND_MOVE);
    else if (!is_busy && sl_window_is_presenting(self))
        sl_window_set_presenting(self, false);
    else
        sl_scheduler_cancel(self->document->scheduler);
}

static void toggle_full_screen(SlWindow *self, G_GNUC_UNUSED const char *argument)
{
    sl_window_set_presenting(self, !sl_window_is_presenting(self));
}

static void cancel(SlWindow *self, G_GNUC_UNUSED const char *argument)
{
    if (gtk_widget_get_visible(self->back_button))
        sl_window_show_gallery(self, false);
    else if (sl_model_is_drawing(self->document->model, NULL))
        sl_model_show(self->document->model, SL_SHOW_AUTO);
    else if (!sl_sweep_sheet_close(self->sweep_sheet))
        leave_mode(self);
}

static void about(SlWindow *self, G_GNUC_UNUSED const char *argument)
{
    sl_show_about(GTK_WINDOW(self));
}

static void undo(SlWindow *self, G_GNUC_UNUSED const char *argument)
{
    sl_history_undo(self->document->history);
}

static void redo(SlWindow *self, G_GNUC_UNUSED const char *argument)
{
    sl_history_redo(self->document->history);
}

static void advance(SlWindow *self, const char *direction)
{
    sl_axis_bar_advance(self->axis_bar, g_str_equal(direction, "back") ? -1 : 1);
}

static void fold_others(SlWindow *self, G_GNUC_UNUSED const char *argument)
{
    sl_step_list_fold_all_but(self->steps, step_in_view(self));
}

static void focus_picture(SlWindow *self, G_GNUC_UNUSED const char *argument)
{
    gtk_widget_grab_focus(GTK_WIDGET(sl_viewer_get_canvas(self->viewer)));
}

static void toggle_gallery(SlWindow *self, G_GNUC_UNUSED const char *argument)
{
    sl_window_show_gallery(self, !gtk_widget_get_visible(self->back_button));
}

static void show_shortcuts(SlWindow *self, G_GNUC_UNUSED const char *argument)
{
    sl_shortcuts_present(GTK_WINDOW(self));
}

static const SlWindowAction actions[] = {
    {"win.undo", false, undo},
    {"win.redo", false, redo},
    {"win.advance", true, advance},
    {"win.fold-others", false, fold_others},
    {"win.focus-picture", false, focus_picture},
    {"win.gallery", false, toggle_gallery},
    {"win.shortcuts", false, show_shortcuts},
    {"win.choose-step", false, choose_step},
    {"win.add-step", true, add_step},
    {"win.remove-step", false, remove_step},
    {"win.remove-all-steps", false, remove_all_steps},
    {"win.keep-both", false, keep_both},
    {"win.use-scan-steps", false, use_scan_steps},
    {"win.bypass-step", false, bypass_step},
    {"win.move-step", true, move_step},
    {"win.select-step", true, select_step},
    {"win.zoom", true, zoom},
    {"win.toggle", true, toggle},
    {"win.cancel", false, cancel},
    {"win.full-screen", false, toggle_full_screen},
    {"win.about", false, about},
    {0},
};

static const SlWindowAction *const tables[] = {actions, sl_window_file_actions};

static void activate(GtkWidget *window, const char *name, GVariant *argument)
{
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        for (const SlWindowAction *action = tables[i]; action->name; action++)
            if (g_str_equal(name, action->name))
                action->run(SL_WINDOW(window),
                            argument ? g_variant_get_string(argument, NULL) : NULL);
}

/* The step, the parameter's key, a point's axis, the two ends, and whether it is logarithmic. */
static void sweep(GtkWidget *window, G_GNUC_UNUSED const char *name, GVariant *arguments)
{
    SlWindow *self = SL_WINDOW(window);
    SlSweep wanted = {0};
    const char *key;
    gboolean is_logarithmic;
    g_variant_get(arguments, "(i&siddb)", &wanted.step, &key, &wanted.axis, &wanted.from,
                  &wanted.to, &is_logarithmic);
    wanted.param =
        sl_op_find_param(sl_model_get_step(self->document->model, wanted.step)->op, key, NULL);
    wanted.is_logarithmic = is_logarithmic;
    gtk_stack_set_visible_child(self->pictures, GTK_WIDGET(self->sweep_sheet));
    sl_sweep_sheet_open(self->sweep_sheet, wanted);
}

void sl_window_install_actions(GtkWidgetClass *class)
{
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        for (const SlWindowAction *action = tables[i]; action->name; action++)
            gtk_widget_class_install_action(class, action->name, action->has_argument ? "s" : NULL,
                                            activate);
    gtk_widget_class_install_action(class, "win.sweep", "(isiddb)", sweep);
    sl_shortcuts_install(class);
}

void sl_window_update_actions(SlWindow *self)
{
    SlDocument *document = self->document;
    const SlFrame *frame = sl_scheduler_get_frame(document->scheduler);
    const SlFindings *findings = sl_scheduler_get_findings(document->scheduler, step_in_view(self));
    bool has_input = sl_model_get_input(document->model) != NULL,
         has_picture = frame && frame->surface;
    bool has_steps = sl_model_count_steps(document->model) > 0;
    const GArray *measured = sl_scheduler_get_panel_data(document->scheduler)->measurements.rows;
    const struct {
        const char *name;
        bool is_enabled;
    } states[] = {
        {"win.export", has_input},
        {"win.export-values-png", has_input},
        {"win.export-table", findings && findings->results.table},
        {"win.export-profile", sl_scheduler_get_panel_data(document->scheduler)->profile != NULL},
        {"win.export-measurements", measured && measured->len > 0},
        {"win.figure", has_picture},
        {"win.copy", has_picture},
        {"win.sweep", has_picture},
        {"win.open-dataset", sl_opener_get_datasets(document->opener) != NULL},
        {"win.use-scan-steps", has_input},
        {"win.choose-step", has_input},
        {"win.save", has_input},
        {"win.save-as", has_input},
        {"win.save-recipe",
         has_steps || sl_recipe_count_notes(sl_model_get_recipe(document->model)) > 0},
        {"win.batch", has_steps},
        {"win.undo", sl_history_can_undo(document->history)},
        {"win.redo", sl_history_can_redo(document->history)},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(states); i++) {
        if (states[i].is_enabled == !(self->disabled_actions >> i & 1))
            continue;
        self->disabled_actions ^= 1U << i;
        gtk_widget_action_set_enabled(GTK_WIDGET(self), states[i].name, states[i].is_enabled);
    }
}
