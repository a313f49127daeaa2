#include "ui/gtk/explain/explain-bar.h"

#include "core/data/number.h"
#include "ui/gtk/widgets/play-button.h"

#include <math.h>

#define PLAY_INTERVAL_MS 200

struct _SlExplainBar {
    GtkBox parent_instance;
    GtkInscription *meaning, *iteration;
    GtkWidget *stepper;
    SlPlayButton *play;

    SlDocument *document;
};

G_DEFINE_FINAL_TYPE(SlExplainBar, sl_explain_bar, GTK_TYPE_BOX)

typedef struct {
    const SlParam *param; /* NULL unless the step in view iterates */
    int step;
    double done;
    bool has_settled; /* it stopped of its own accord */
} Iterations;

static Iterations find_iterations(SlExplainBar *self)
{
    Iterations found = {.step = sl_model_get_view(self->document->model).content.step};
    const SlStep *step = sl_model_get_step(self->document->model, found.step);
    const char *key = step && !step->is_bypassed ? step->op->hooks.iterations_key : NULL;
    if (!key)
        return found;
    found.param = sl_op_find_param(step->op, key, NULL);
    const SlFindings *findings = sl_scheduler_get_findings(self->document->scheduler, found.step);
    double asked = sl_param_number(found.param, step->params);
    bool is_current = findings && !sl_scheduler_get_activity(self->document->scheduler).is_pending;
    found.done = fmin(asked, is_current ? sl_findings_value(findings, key) : NAN);
    found.has_settled = found.done < asked;
    return found;
}

static void go_to(SlExplainBar *self, Iterations iterations, double count)
{
    if (iterations.param && count >= iterations.param->min)
        sl_document_set_param(self->document, iterations.step, iterations.param->key,
                              sl_number_format(count).text, NULL);
}

static void on_first(SlExplainBar *self)
{
    Iterations iterations = find_iterations(self);
    go_to(self, iterations, iterations.param ? iterations.param->min : 0);
}

static void on_previous(SlExplainBar *self)
{
    Iterations iterations = find_iterations(self);
    go_to(self, iterations, iterations.done - 1);
}

static void on_next(SlExplainBar *self)
{
    Iterations iterations = find_iterations(self);
    go_to(self, iterations, iterations.done + 1);
}

static bool is_at_end(Iterations iterations)
{
    return !iterations.param || iterations.has_settled ||
           iterations.done >= iterations.param->slider_max;
}

static void on_tick(SlExplainBar *self)
{
    if (is_at_end(find_iterations(self)))
        gtk_toggle_button_set_active(GTK_TOGGLE_BUTTON(self->play), FALSE);
    else
        on_next(self);
}

/* A whole run is one entry for undo. */
static void on_play_toggled(SlExplainBar *self, GtkToggleButton *play)
{
    if (!gtk_toggle_button_get_active(play)) {
        sl_history_end_gesture(self->document->history);
        return;
    }
    sl_history_begin_gesture(self->document->history);
    if (is_at_end(find_iterations(self)))
        on_first(self);
}

static void update_meaning(SlExplainBar *self)
{
    const SlMapping *mapping = sl_scheduler_get_mapping(self->document->scheduler);
    SlPointerPosition pointer = sl_pointer_get_position(self->document->pointer);
    bool is_in_transform =
        sl_scheduler_get_panel_data(self->document->scheduler)->shows_transform !=
        pointer.is_on_side;
    g_autofree char *text =
        !mapping ? g_strdup(_("Step through the iterations, or play them."))
        : pointer.is_set
            ? sl_mapping_describe(mapping, pointer.at, is_in_transform)
            : g_strdup(_("Point at either picture to see what belongs to it in the other."));
    gtk_inscription_set_text(self->meaning, text);
}

static void update(SlExplainBar *self)
{
    Iterations iterations = find_iterations(self);
    bool is_shown = sl_model_get_view(self->document->model).panes.explains &&
                    (iterations.param || sl_scheduler_get_mapping(self->document->scheduler));
    gtk_widget_set_visible(GTK_WIDGET(self), is_shown);
    if (!is_shown)
        return;
    gtk_widget_set_visible(self->stepper, iterations.param != NULL);
    g_autofree char *text = g_strdup_printf(
        iterations.has_settled ? _("Settled after %.0f") : _("Iteration %.0f"), iterations.done);
    gtk_inscription_set_text(self->iteration, text);
    update_meaning(self);
}

void sl_explain_bar_set_document(SlExplainBar *self, SlDocument *document)
{
    self->document = sl_widget_follow(self, document, G_CALLBACK(update), "view-changed",
                                      "frame-changed", "pointed", NULL);
    sl_play_button_set_document(self->play, document, PLAY_INTERVAL_MS);
}

static void sl_explain_bar_class_init(SlExplainBarClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    g_type_ensure(SL_TYPE_PLAY_BUTTON);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                SL_RESOURCE_PATH "/ui/explain-bar.ui");
    gtk_widget_class_bind_template_child(widget_class, SlExplainBar, meaning);
    gtk_widget_class_bind_template_child(widget_class, SlExplainBar, iteration);
    gtk_widget_class_bind_template_child(widget_class, SlExplainBar, stepper);
    gtk_widget_class_bind_template_child(widget_class, SlExplainBar, play);
    gtk_widget_class_bind_template_callback(widget_class, on_first);
    gtk_widget_class_bind_template_callback(widget_class, on_previous);
    gtk_widget_class_bind_template_callback(widget_class, on_next);
    gtk_widget_class_bind_template_callback(widget_class, on_tick);
    gtk_widget_class_bind_template_callback(widget_class, on_play_toggled);
}

static void sl_explain_bar_init(SlExplainBar *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
