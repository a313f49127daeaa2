#include "ui/gtk/window/viewer.h"

#include "ui/gtk/canvas/captions.h"
#include "ui/gtk/canvas/inset.h"
#include "ui/gtk/canvas/mark-handles.h"
#include "ui/gtk/canvas/tool-bar.h"
#include "ui/gtk/display/show-switch.h"
#include "ui/gtk/document/painting.h"
#include "ui/gtk/explain/explain-bar.h"
#include "ui/gtk/explain/explain-panel.h"
#include "ui/gtk/results/mark-table.h"
#include "ui/gtk/results/plot-pane.h"
#include "ui/gtk/results/profile-pane.h"
#include "ui/gtk/results/table-view.h"

struct _SlViewer {
    GtkBox parent_instance;
    GtkLabel *title, *error, *advice;
    GtkInscription *zoom;
    GtkWidget *advice_bar, *lower_panes, *table_pane, *explain_button, *profile_button;
    GtkToggleButton *overlays_button, *table_button, *marks_button;
    GtkMenuButton *compare_button;
    GMenu *references;
    SlShowSwitch *show_switch;
    SlCanvas *canvas, *side_canvas;
    SlCaptions *captions;
    SlInset *inset;
    SlExplainPanel *explain_panel;
    SlExplainBar *explain_bar;
    SlTableView *table;
    SlPlotPane *plot;
    SlProfilePane *profile;
    SlMarkTable *marks;
    SlToolBar *tool_bar;

    SlDocument *document;
};

G_DEFINE_FINAL_TYPE(SlViewer, sl_viewer, GTK_TYPE_BOX)

/* Anew each time, as the steps change. */
static void list_references(G_GNUC_UNUSED GtkMenuButton *button, void *data)
{
    SlViewer *self = data;
    g_menu_remove_all(self->references);
    for (int step = SL_STEP_BEFORE; step < sl_model_count_steps(self->document->model); step++) {
        g_autofree char *label = step == SL_STEP_BEFORE ? g_strdup(_("The Step Before"))
                                                        : sl_step_caption(self->document, step);
        sl_menu_add(self->references, label, "view.reference", g_variant_new_printf("%d", step));
    }
}

static void update_lower_panes(SlViewer *self)
{
    gtk_widget_set_visible(self->lower_panes,
                           gtk_widget_get_visible(self->table_pane) ||
                               gtk_widget_get_visible(GTK_WIDGET(self->marks)) ||
                               gtk_widget_get_visible(GTK_WIDGET(self->profile)));
}

/* The table opens with the tool, so that the picture does not move while marks are drawn. */
static void update_marks(SlViewer *self)
{
    bool has_marks =
        self->document && (sl_mark_table_update(self->marks) ||
                           sl_hand_count_points(sl_toolbox_get(self->document->toolbox).hand) > 0);
    gtk_widget_set_sensitive(GTK_WIDGET(self->marks_button), has_marks);
    gtk_widget_set_visible(GTK_WIDGET(self->marks),
                           has_marks && gtk_toggle_button_get_active(self->marks_button));
    update_lower_panes(self);
}

static void on_text_wanted(SlViewer *self)
{
    gtk_toggle_button_set_active(self->marks_button, TRUE);
    sl_mark_table_edit_chosen(self->marks);
}

static void update_table(SlViewer *self)
{
    int step = sl_model_get_view(self->document->model).content.step;
    const SlFindings *findings = sl_scheduler_get_findings(self->document->scheduler, step);
    /* Coming and going during a run would resize the canvas again and again. */
    if (!findings && sl_scheduler_get_activity(self->document->scheduler).is_pending)
        return;
    SlTable *table = findings ? findings->results.table : NULL;
    bool is_shown = table && gtk_toggle_button_get_active(self->table_button);
    gtk_widget_set_sensitive(GTK_WIDGET(self->table_button), table != NULL);
    gtk_widget_set_visible(self->table_pane, is_shown);
    update_lower_panes(self);
    sl_table_view_show(self->table, is_shown ? table : NULL);
    sl_plot_pane_show(self->plot, is_shown ? table : NULL);
    if (!gtk_toggle_button_get_active(self->table_button))
        sl_scheduler_forget_columns(self->document->scheduler);
}

static void on_row_chosen(SlViewer *self)
{
    SlOverlay object;
    SlVector center;
    if (sl_row_choice_get_object(self->document->row_choice, &object) ||
        sl_row_choice_get_ball(self->document->row_choice, &center, &object.size))
        gtk_toggle_button_set_active(self->table_button, TRUE);
}

static void update_zoom(SlViewer *self)
{
    double percent = 100 * sl_canvas_get_zoom(self->canvas);
    g_autofree char *text = g_strdup_printf("%.*f%%", percent < 10, percent);
    gtk_inscription_set_text(self->zoom, percent > 0 ? text : "");
}

/* They keep their places from step to step. */
static void update_buttons(SlViewer *self, const SlFrame *frame)
{
    SlView view = sl_model_get_view(self->document->model);
    const SlStep *step = sl_model_get_step(self->document->model, view.content.step);
    bool draws = step && !step->is_bypassed && step->op->draws_on_input;
    g_autofree SlOutline *outline = sl_document_get_outline(self->document);
    gtk_widget_set_sensitive(GTK_WIDGET(self->overlays_button),
                             draws || outline || frame->overlays->len > 0);
    gtk_widget_set_sensitive(self->explain_button, sl_step_can_be_explained(step));
    gtk_widget_set_sensitive(self->profile_button, !sl_kind_holds_labels(frame->info.kind));
    sl_widget_set_css_class(self->compare_button, "engaged",
                            view.content.compare != SL_COMPARE_OFF);
}

/* The title names what the frame shows, which is an earlier step when the one asked for fails, or
 * when the scan is shown in place of its slices. */
static void update(SlViewer *self)
{
    const SlFrame *frame = sl_scheduler_get_frame(self->document->scheduler);
    if (!frame)
        return;
    bool shows_scan = frame->view.content.show == SL_SHOW_PROJECTION ||
                      frame->view.content.show == SL_SHOW_SINOGRAM;
    int step = shows_scan && frame->surface ? frame->shown_step : frame->view.content.step;
    bool awaits_paint = sl_document_awaits_paint(self->document, frame->view.content.step + 1);
    g_autofree char *title = sl_step_distinct_title(frame->recipe, step);
    sl_label_show(self->title, title);
    sl_label_show(self->error, awaits_paint ? NULL : frame->error);
    gtk_widget_set_visible(GTK_WIDGET(self->side_canvas),
                           sl_scheduler_get_side_picture(self->document->scheduler) != NULL);
    update_buttons(self, frame);
    sl_profile_pane_update(self->profile);
    update_marks(self);
    update_zoom(self);
    update_table(self);
}

void sl_viewer_set_document(SlViewer *self, SlDocument *document)
{
    sl_canvas_set_document(self->canvas, document, false);
    sl_canvas_set_document(self->side_canvas, document, true);
    sl_captions_set_document(self->captions, document);
    sl_explain_panel_set_document(self->explain_panel, document);
    sl_explain_bar_set_document(self->explain_bar, document);
    sl_show_switch_set_document(self->show_switch, document);
    sl_inset_set_document(self->inset, document);
    sl_table_view_set_document(self->table, document);
    sl_plot_pane_set_document(self->plot, document);
    sl_mark_table_set_document(self->marks, document);
    sl_profile_pane_set_document(self->profile, document);
    sl_tool_bar_set_document(self->tool_bar, document);
    self->document =
        sl_widget_follow(self, document, G_CALLBACK(update), "frame-changed", "view-changed", NULL);
    sl_widget_follow(self, document, G_CALLBACK(on_row_chosen), "row-chosen", NULL);
    sl_widget_follow(self, document, G_CALLBACK(update_marks), "recipe-changed", "tool-changed",
                     NULL);
    sl_widget_follow(self, document, G_CALLBACK(on_text_wanted), "text-wanted", NULL);
    sl_widget_follow(self, document, G_CALLBACK(update_zoom), "viewport-changed", NULL);
}

SlCanvas *sl_viewer_get_canvas(SlViewer *self)
{
    return self->canvas;
}

void sl_viewer_advise(SlViewer *self, const char *advice)
{
    sl_label_show(self->advice, advice);
    gtk_widget_set_visible(self->advice_bar, advice != NULL);
}

static void on_advice_dismissed(SlViewer *self)
{
    sl_viewer_advise(self, NULL);
}

void sl_viewer_toggle_table(SlViewer *self)
{
    sl_toggle_if_shown(self->table_button);
}

void sl_viewer_toggle_overlays(SlViewer *self)
{
    sl_toggle_if_shown(self->overlays_button);
}

bool sl_viewer_take_tool_key(SlViewer *self, guint key)
{
    return sl_tool_bar_take_key(self->tool_bar, key);
}

void sl_viewer_show_next(SlViewer *self)
{
    sl_show_switch_choose_next(self->show_switch);
}

static void sl_viewer_class_init(SlViewerClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    g_type_ensure(SL_TYPE_CANVAS);
    g_type_ensure(SL_TYPE_CAPTIONS);
    g_type_ensure(SL_TYPE_EXPLAIN_BAR);
    g_type_ensure(SL_TYPE_EXPLAIN_PANEL);
    g_type_ensure(SL_TYPE_INSET);
    g_type_ensure(SL_TYPE_MARK_TABLE);
    g_type_ensure(SL_TYPE_PLOT_PANE);
    g_type_ensure(SL_TYPE_PROFILE_PANE);
    g_type_ensure(SL_TYPE_TOOL_BAR);
    g_type_ensure(SL_TYPE_SHOW_SWITCH);
    g_type_ensure(SL_TYPE_TABLE_VIEW);
    gtk_widget_class_set_template_from_resource(widget_class, SL_RESOURCE_PATH "/ui/viewer.ui");
    gtk_widget_class_bind_template_child(widget_class, SlViewer, title);
    gtk_widget_class_bind_template_child(widget_class, SlViewer, error);
    gtk_widget_class_bind_template_child(widget_class, SlViewer, advice);
    gtk_widget_class_bind_template_child(widget_class, SlViewer, zoom);
    gtk_widget_class_bind_template_child(widget_class, SlViewer, advice_bar);
    gtk_widget_class_bind_template_child(widget_class, SlViewer, lower_panes);
    gtk_widget_class_bind_template_child(widget_class, SlViewer, table_pane);
    gtk_widget_class_bind_template_child(widget_class, SlViewer, explain_button);
    gtk_widget_class_bind_template_child(widget_class, SlViewer, profile_button);
    gtk_widget_class_bind_template_child(widget_class, SlViewer, overlays_button);
    gtk_widget_class_bind_template_child(widget_class, SlViewer, table_button);
    gtk_widget_class_bind_template_child(widget_class, SlViewer, compare_button);
    gtk_widget_class_bind_template_child(widget_class, SlViewer, references);
    gtk_widget_class_bind_template_child(widget_class, SlViewer, show_switch);
    gtk_widget_class_bind_template_child(widget_class, SlViewer, canvas);
    gtk_widget_class_bind_template_child(widget_class, SlViewer, side_canvas);
    gtk_widget_class_bind_template_child(widget_class, SlViewer, captions);
    gtk_widget_class_bind_template_child(widget_class, SlViewer, inset);
    gtk_widget_class_bind_template_child(widget_class, SlViewer, explain_panel);
    gtk_widget_class_bind_template_child(widget_class, SlViewer, explain_bar);
    gtk_widget_class_bind_template_child(widget_class, SlViewer, table);
    gtk_widget_class_bind_template_child(widget_class, SlViewer, plot);
    gtk_widget_class_bind_template_child(widget_class, SlViewer, profile);
    gtk_widget_class_bind_template_child(widget_class, SlViewer, marks);
    gtk_widget_class_bind_template_child(widget_class, SlViewer, marks_button);
    gtk_widget_class_bind_template_child(widget_class, SlViewer, tool_bar);
    gtk_widget_class_bind_template_callback(widget_class, update_table);
    gtk_widget_class_bind_template_callback(widget_class, update_marks);
    gtk_widget_class_bind_template_callback(widget_class, on_advice_dismissed);
}

static void sl_viewer_init(SlViewer *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    gtk_menu_button_set_create_popup_func(self->compare_button, list_references, self, NULL);
    sl_widget_set_accessible_name(self->side_canvas, _("Second Picture"));
}
