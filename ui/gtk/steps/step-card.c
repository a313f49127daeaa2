#include "ui/gtk/steps/step-card.h"

#include "ui/gtk/dialogs/dialogs.h"
#include "ui/gtk/document/painting.h"
#include "ui/gtk/steps/beam-view.h"
#include "ui/gtk/steps/paint-panel.h"
#include "ui/gtk/steps/param-editor.h"
#include "ui/gtk/steps/step-summary.h"
#include "ui/gtk/widgets/plot.h"
#include "ui/gtk/widgets/track.h"

#include <math.h>

struct _SlStepCard {
    GtkBox parent_instance;
    GtkWidget *select_button, *body;
    GtkLabel *title, *summary, *reading, *values, *notes, *error;
    GtkInscription *time;
    SlPlot *plot;
    GtkSwitch *enabled;
    GtkButton *fold_button;
    GtkMenuButton *menu_button;
    GtkBox *basic, *advanced;
    GtkBox *of_beam; /* in one of those two */
    SlBeamView *beam;
    SlPaintPanel *paint; /* or NULL */

    SlDocument *document;
    int index;
    const SlOp *op;
    bool is_folded;
};

G_DEFINE_FINAL_TYPE(SlStepCard, sl_step_card, GTK_TYPE_BOX)

static void on_select(SlStepCard *self)
{
    sl_document_select(self->document, self->index);
}

static void on_enabled(SlStepCard *self)
{
    sl_document_set_param(self->document, self->index, "bypass",
                          gtk_switch_get_active(self->enabled) ? "false" : "true", NULL);
}

static void on_move(GtkWidget *widget, const char *action, G_GNUC_UNUSED GVariant *parameter)
{
    SlStepCard *self = SL_STEP_CARD(widget);
    int offset = g_str_equal(action, "step.move-up") ? -1 : 1;
    sl_document_move_step(self->document, self->index, self->index + offset);
}

static void on_remove(GtkWidget *widget, G_GNUC_UNUSED const char *action,
                      G_GNUC_UNUSED GVariant *parameter)
{
    SlStepCard *self = SL_STEP_CARD(widget);
    sl_document_remove_step(self->document, self->index);
}

static void on_reset(GtkWidget *widget, G_GNUC_UNUSED const char *action,
                     G_GNUC_UNUSED GVariant *parameter)
{
    sl_document_reset_step(SL_STEP_CARD(widget)->document, SL_STEP_CARD(widget)->index);
}

static void on_help(GtkWidget *widget, G_GNUC_UNUSED const char *action,
                    G_GNUC_UNUSED GVariant *parameter)
{
    const SlOp *op = SL_STEP_CARD(widget)->op;
    sl_show_alert(GTK_WINDOW(gtk_widget_get_root(widget)), _(op->title), _(op->help));
}

static void on_fold(SlStepCard *self)
{
    sl_step_card_set_folded(self, !self->is_folded);
}

static void update_fold(SlStepCard *self, bool is_bypassed)
{
    bool is_open = !self->is_folded && !is_bypassed;
    gtk_widget_set_sensitive(GTK_WIDGET(self->fold_button), !is_bypassed);
    if (is_open == (bool)gtk_widget_get_visible(self->body))
        return;
    gtk_widget_set_visible(self->body, is_open);
    gtk_button_set_icon_name(self->fold_button, is_open ? "pan-down-symbolic" : "pan-end-symbolic");
    gtk_accessible_update_state(GTK_ACCESSIBLE(self->fold_button), GTK_ACCESSIBLE_STATE_EXPANDED,
                                is_open, -1);
}

void sl_step_card_set_folded(SlStepCard *self, bool is_folded)
{
    self->is_folded = is_folded;
    sl_step_card_update(self);
}

static GdkContentProvider *on_drag_prepare(SlStepCard *self, double x, double y,
                                           GtkDragSource *source)
{
    g_autoptr(GdkPaintable) icon = gtk_widget_paintable_new(self->select_button);
    gtk_drag_source_set_icon(source, icon, (int)x, (int)y);
    /* A bare address: a drag can outlive the window, and must not keep its document alive. */
    return gdk_content_provider_new_typed(G_TYPE_POINTER, self);
}

static gboolean on_drop(SlStepCard *self, const GValue *value)
{
    GtkWidget *card = gtk_widget_get_first_child(gtk_widget_get_parent(GTK_WIDGET(self)));
    while (card && card != g_value_get_pointer(value))
        card = gtk_widget_get_next_sibling(card);
    if (card)
        sl_document_move_step(self->document, SL_STEP_CARD(card)->index, self->index);
    return card != NULL;
}

static void update_time(SlStepCard *self, const SlFindings *findings)
{
    const SlDeviceStatus *device = sl_scheduler_get_device(self->document->scheduler);
    g_autoptr(GString) text = g_string_new(NULL);
    if (findings && device && findings->diagnostics.ran_on_cuda != device->is_cuda)
        g_string_append(text, findings->diagnostics.ran_on_cuda ? "CUDA " : "CPU ");
    if (findings && findings->diagnostics.ms >= 1000)
        g_string_append_printf(text, _("%.1f s"), findings->diagnostics.ms / 1000);
    else if (findings && !isnan(findings->diagnostics.ms))
        g_string_append_printf(text, _("%.*f ms"), findings->diagnostics.ms < 10,
                               findings->diagnostics.ms);
    gtk_inscription_set_text(self->time, text->str);
}

static void start_line(GString *text)
{
    if (text->len > 0)
        g_string_append_c(text, '\n');
}

static void update_beam(SlStepCard *self, const SlBeamDiagram *beam)
{
    sl_beam_view_show(self->beam, beam);
    GtkWidget *editors = GTK_WIDGET(self->of_beam);
    GtkBox *present = GTK_BOX(gtk_widget_get_parent(editors));
    GtkBox *wanted = beam->source_axis_mm > 0 ? self->basic : self->advanced;
    if (present == wanted)
        return;
    g_object_ref(editors);
    gtk_box_remove(present, editors);
    (wanted == self->basic ? gtk_box_append : gtk_box_prepend)(wanted, editors);
    g_object_unref(editors);
}

/* A value that is followed by its standard error, as by reflected_error, is rounded to suit that.
 */
static bool append_with_error(GString *text, const GArray *values, guint index)
{
    const SlNamedValue *named = &g_array_index(values, SlNamedValue, index);
    g_autofree char *error_name = g_strconcat(named->name, "_error", NULL);
    if (index + 1 == values->len || !g_str_equal(named[1].name, error_name))
        return false;
    double error = named[1].value;
    double digits = floor(log10(fabs(named->value))) - floor(log10(error)) + 2;
    g_string_append_printf(
        text, "%s: %s ± %s", named->name,
        sl_number_format_digits(named->value, (int)fmax(fmin(digits, 7), 1)).text,
        sl_number_format_digits(error, 2).text);
    return true;
}

static void update_findings(SlStepCard *self, const SlFindings *findings)
{
    g_autoptr(GString) values = g_string_new(NULL);
    g_autoptr(GString) notes = g_string_new(NULL);
    for (guint i = 0; findings && i < findings->results.values->len; i++) {
        SlNamedValue named = g_array_index(findings->results.values, SlNamedValue, i);
        const SlHint *in_field = sl_findings_hint(findings, named.name);
        if (isnan(named.value) || (in_field && in_field->value[0] == named.value))
            continue;
        start_line(values);
        if (append_with_error(values, findings->results.values, i))
            i++;
        else
            g_string_append_printf(values, "%s: %s", named.name,
                                   sl_number_format_readout(named.value).text);
    }
    g_strdelimit(values->str, "_", ' ');
    if (findings && findings->results.table &&
        sl_table_find_plot(findings->results.table, SL_PLOT_X) < 0) {
        int64_t rows = findings->results.table->rows;
        start_line(values);
        g_string_append_printf(
            values, g_dngettext(GETTEXT_PACKAGE, "table: %lld row", "table: %lld rows", rows),
            (long long)rows);
    }
    for (guint i = 0; findings && i < findings->diagnostics.notes->len; i++) {
        start_line(notes);
        g_string_append(notes, findings->diagnostics.notes->pdata[i]);
    }
    /* A first iteration makes no curve yet; the plot must not vanish and move the steps below. */
    bool is_starting = findings && findings->results.table && findings->results.table->rows < 2 &&
                       isnan(findings->diagnostics.ms);
    if (!is_starting)
        sl_plot_show(self->plot, findings ? findings->results.table : NULL);
    /* It stays through an error, which one of its sliders may mend. */
    if (findings)
        update_beam(self, &findings->diagnostics.beam);
    sl_label_show(self->reading, findings ? findings->diagnostics.reading : NULL);
    sl_label_show(self->values, values->str);
    sl_label_show(self->notes, notes->str);
}

static void update_editors(GtkBox *box)
{
    for (GtkWidget *editor = gtk_widget_get_first_child(GTK_WIDGET(box)); editor;
         editor = gtk_widget_get_next_sibling(editor))
        if (GTK_IS_BOX(editor) && !SL_IS_PARAM_EDITOR(editor))
            update_editors(GTK_BOX(editor));
        else
            sl_param_editor_update(SL_PARAM_EDITOR(editor));
}

static void update_title(SlStepCard *self, const SlStep *step, const SlFindings *findings)
{
    g_autofree char *title =
        sl_step_distinct_title(sl_model_get_recipe(self->document->model), self->index);
    g_autofree char *summary =
        self->is_folded && !step->is_bypassed ? sl_step_describe_settings(step, findings) : NULL;
    bool is_new = !g_str_equal(title, gtk_label_get_text(self->title));
    sl_label_show(self->title, title);
    sl_label_show(self->summary, summary);
    if (is_new)
        sl_widget_set_accessible_name(self->select_button, gtk_label_get_text(self->title));
}

void sl_step_card_update(SlStepCard *self)
{
    const SlStep *step = sl_model_get_step(self->document->model, self->index);
    const SlStepReport *report = sl_scheduler_get_report(self->document->scheduler, self->index);
    const SlFindings *findings = report && !step->is_bypassed ? report->findings : NULL;
    GtkWidget *widget = GTK_WIDGET(self);

    sl_widget_set_css_class(self, "in-view",
                            sl_model_get_view(self->document->model).content.step == self->index);
    sl_widget_set_css_class(self, "bypassed", step->is_bypassed);
    gtk_switch_set_active(self->enabled, !step->is_bypassed);
    update_fold(self, step->is_bypassed);
    gtk_widget_action_set_enabled(widget, "step.move-up", self->index > 0);
    gtk_widget_action_set_enabled(widget, "step.move-down",
                                  self->index + 1 < sl_model_count_steps(self->document->model));
    update_title(self, step, findings);
    if (self->paint)
        sl_paint_panel_update(self->paint);
    update_editors(self->basic);
    update_editors(self->advanced);
    update_time(self, findings);
    /* Lines that came and went with partial frames would move the sliders below them. */
    if (findings || !sl_scheduler_get_activity(self->document->scheduler).is_pending)
        update_findings(self, findings);
    sl_label_show(self->error,
                  report && report->error && !sl_document_awaits_paint(self->document, self->index)
                      ? sl_without_subject(report->error, self->op->id)
                      : NULL);
}

const SlOp *sl_step_card_get_op(SlStepCard *self)
{
    return self->op;
}

static void add_editor(SlStepCard *self, const SlParam *param)
{
    gtk_box_append(param->is_of_beam    ? self->of_beam
                   : param->is_advanced ? self->advanced
                                        : self->basic,
                   sl_param_editor_new(self->document, self->index, param));
}

GtkWidget *sl_step_card_new(SlDocument *document, int index)
{
    const SlOp *op = sl_model_get_step(document->model, index)->op;
    g_autofree char *name = g_strdup_printf("step-%d", index);
    SlStepCard *self = g_object_new(SL_TYPE_STEP_CARD, "name", name, NULL);
    self->document = sl_widget_follow(self, document, NULL, NULL);
    self->index = index;
    self->op = op;

    g_autofree char *tooltip =
        g_strdup_printf("%s\n\n%s", _(op->summary), _("Click to view, drag to reorder"));
    g_autofree char *switch_name = g_strdup_printf(_("Apply %s"), _(op->title));
    gtk_widget_set_tooltip_text(self->select_button, tooltip);
    sl_widget_set_accessible_name(self->enabled, switch_name);
    if (op->hooks.paint) {
        self->paint = SL_PAINT_PANEL(sl_paint_panel_new(document, index));
        gtk_box_prepend(GTK_BOX(self->body), GTK_WIDGET(self->paint));
    }
    for (int i = 0; i < op->param_count; i++)
        add_editor(self, &op->params[i]);
    add_editor(self, &sl_name_param);
    add_editor(self, &sl_from_param);
    sl_step_card_update(self);
    return GTK_WIDGET(self);
}

static void sl_step_card_class_init(SlStepCardClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    g_type_ensure(SL_TYPE_BEAM_VIEW);
    g_type_ensure(SL_TYPE_PLOT);
    gtk_widget_class_install_action(widget_class, "step.move-up", NULL, on_move);
    gtk_widget_class_install_action(widget_class, "step.move-down", NULL, on_move);
    gtk_widget_class_install_action(widget_class, "step.remove", NULL, on_remove);
    gtk_widget_class_install_action(widget_class, "step.reset", NULL, on_reset);
    gtk_widget_class_install_action(widget_class, "step.help", NULL, on_help);
    gtk_widget_class_set_template_from_resource(widget_class, SL_RESOURCE_PATH "/ui/step-card.ui");
    gtk_widget_class_bind_template_child(widget_class, SlStepCard, select_button);
    gtk_widget_class_bind_template_child(widget_class, SlStepCard, title);
    gtk_widget_class_bind_template_child(widget_class, SlStepCard, summary);
    gtk_widget_class_bind_template_child(widget_class, SlStepCard, time);
    gtk_widget_class_bind_template_child(widget_class, SlStepCard, enabled);
    gtk_widget_class_bind_template_child(widget_class, SlStepCard, body);
    gtk_widget_class_bind_template_child(widget_class, SlStepCard, basic);
    gtk_widget_class_bind_template_child(widget_class, SlStepCard, advanced);
    gtk_widget_class_bind_template_child(widget_class, SlStepCard, of_beam);
    gtk_widget_class_bind_template_child(widget_class, SlStepCard, beam);
    gtk_widget_class_bind_template_child(widget_class, SlStepCard, plot);
    gtk_widget_class_bind_template_child(widget_class, SlStepCard, reading);
    gtk_widget_class_bind_template_child(widget_class, SlStepCard, values);
    gtk_widget_class_bind_template_child(widget_class, SlStepCard, notes);
    gtk_widget_class_bind_template_child(widget_class, SlStepCard, error);
    gtk_widget_class_bind_template_child(widget_class, SlStepCard, fold_button);
    gtk_widget_class_bind_template_child(widget_class, SlStepCard, menu_button);
    gtk_widget_class_bind_template_callback(widget_class, on_fold);
    gtk_widget_class_bind_template_callback(widget_class, on_select);
    gtk_widget_class_bind_template_callback(widget_class, on_enabled);
    gtk_widget_class_bind_template_callback(widget_class, on_drag_prepare);
}

static GMenuModel *new_menu(void)
{
    static const struct {
        const char *label, *action;
    } sections[][2] = {
        {{N_("_About This Step"), "step.help"}, {N_("Reset to De_faults"), "step.reset"}},
        {{N_("Move _Up"), "step.move-up"}, {N_("Move _Down"), "step.move-down"}},
        {{N_("_Remove"), "step.remove"}},
    };
    GMenu *menu = g_menu_new();
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        g_autoptr(GMenu) section = g_menu_new();
        for (size_t k = 0; k < G_N_ELEMENTS(*sections) && sections[i][k].label; k++)
            g_menu_append(section, _(sections[i][k].label), sections[i][k].action);
        g_menu_append_section(menu, NULL, G_MENU_MODEL(section));
    }
    return G_MENU_MODEL(menu);
}

static void sl_step_card_init(SlStepCard *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    static GMenuModel *menu; /* one for all cards: GTK 4.8 never lets go of a menu */
    menu = menu ? menu : new_menu();
    gtk_menu_button_set_menu_model(self->menu_button, menu);
    GtkDropTarget *target = gtk_drop_target_new(G_TYPE_POINTER, GDK_ACTION_MOVE);
    g_signal_connect_swapped(target, "drop", G_CALLBACK(on_drop), self);
    gtk_widget_add_controller(GTK_WIDGET(self), GTK_EVENT_CONTROLLER(target));
}
