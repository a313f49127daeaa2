#include "ui/gtk/results/plot-pane.h"

#include "ui/gtk/dialogs/dialogs.h"
#include "ui/gtk/document/gating.h"
#include "ui/gtk/widgets/plot.h"
#include "ui/gtk/widgets/table-rows.h"

struct _SlPlotPane {
    GtkBox parent_instance;
    GtkMenuButton *x_button, *y_button, *color_button;
    GtkLabel *x_label, *y_label, *joint;
    SlPlot *plot;

    SlDocument *document;
    SlTable *table;
    /* Interned. The user's choice, which holds for any table that has those columns; NULL for the
     * table's own. An empty `y` is a histogram. */
    const char *chosen_x, *chosen_y;
    const char *x, *y;             /* as shown */
    const char *gated_x, *gated_y; /* the objects' columns that a drag bounds, or NULL */
};

G_DEFINE_FINAL_TYPE(SlPlotPane, sl_plot_pane, GTK_TYPE_BOX)

/* The column that the step in view bins, if it is a histogram of one. */
static const char *binned_column(SlPlotPane *self)
{
    const SlStep *step = sl_model_get_step(self->document->model,
                                           sl_model_get_view(self->document->model).content.step);
    for (int i = 0; step && i < step->op->param_count; i++) {
        const SlParam *param = &step->op->params[i];
        if (param->names_columns)
            return *sl_param_text(param, step->params)
                       ? g_intern_string(sl_param_text(param, step->params))
                       : NULL;
    }
    return NULL;
}

static void update_gate(SlPlotPane *self)
{
    bool is_list = self->table && sl_table_find_role(self->table, SL_COLUMN_LABEL) >= 0;
    bool has_objects = self->table && sl_document_has_objects(self->document);
    self->gated_x = self->gated_y = NULL;
    if (has_objects && is_list) {
        self->gated_x = self->x;
        self->gated_y = self->y && *self->y && self->y != self->x ? self->y : NULL;
    } else if (has_objects && self->table->subject &&
               sl_plot_get(self->plot)->x_axis.title == self->table->subject) {
        self->gated_x = binned_column(self);
    }
    const char *formula = sl_document_get_condition(self->document);
    SlBrush brush = {.bounds_x = self->gated_x != NULL, .bounds_y = self->gated_y != NULL};
    brush.x = sl_condition_interval(formula, brush.bounds_x ? self->gated_x : "?");
    brush.y = sl_condition_interval(formula, brush.bounds_y ? self->gated_y : "?");
    sl_plot_set_brush(self->plot, brush);
    gtk_widget_set_visible(GTK_WIDGET(self->color_button), has_objects && is_list);
    gtk_widget_set_tooltip_text(GTK_WIDGET(self->plot),
                                brush.bounds_x ? _("Drag to select objects") : NULL);
}

static bool is_deferred(const SlTable *table, const char *name)
{
    g_auto(GStrv) names = g_strsplit(table->deferred ? table->deferred : "", " ", 0);
    return g_strv_contains((const char *const *)names, name);
}

static void update(SlPlotPane *self)
{
    int x, y;
    bool has_plot = self->table && sl_table_plot_suggest(self->table, &x, &y) &&
                    (self->table->rows > 1 || self->table->whole);
    gtk_widget_set_visible(GTK_WIDGET(self), has_plot);
    if (!has_plot)
        return;
    const char *wanted[] = {self->chosen_x, self->chosen_y};
    bool has_choice = self->chosen_x != NULL, is_coming = false;
    for (int i = 0; self->chosen_x && i < 2 && *wanted[i]; i++) {
        bool is_costly = is_deferred(self->table, wanted[i]);
        if (is_costly)
            sl_scheduler_want_column(self->document->scheduler, wanted[i]);
        is_coming |= is_costly;
        has_choice &= is_costly || sl_table_find(self->table, wanted[i]) >= 0;
    }
    if (has_choice && is_coming)
        return;
    if (has_choice) {
        x = sl_table_find(self->table, self->chosen_x);
        y = sl_table_find(self->table, self->chosen_y);
    }
    self->x = g_intern_string(self->table->names[x]);
    self->y = g_intern_string(y >= 0 ? self->table->names[y] : "");
    gtk_label_set_text(self->x_label, self->x);
    gtk_label_set_text(self->y_label, y >= 0 ? self->y : _("Histogram"));
    /* Translators: between two menus, as in "mean against time" and "Histogram of size". */
    gtk_label_set_text(self->joint, y >= 0 ? _("against") : _("of"));
    sl_plot_show_choice(self->plot, self->table, x, y);
    update_gate(self);
}

void sl_plot_pane_show(SlPlotPane *self, SlTable *table)
{
    g_autoptr(SlTable) earlier = self->table;
    self->table = table ? sl_table_ref(table) : NULL;
    update(self);
}

static void on_column_chosen(GtkWidget *widget, const char *action, GVariant *argument)
{
    SlPlotPane *self = SL_PLOT_PANE(widget);
    const char *name = g_intern_string(g_variant_get_string(argument, NULL));
    bool is_x = g_str_equal(action, "plot.x");
    self->chosen_x = is_x ? name : self->x;
    self->chosen_y = is_x ? self->y : name;
    update(self);
}

static void on_color_chosen(GtkWidget *widget, G_GNUC_UNUSED const char *action, GVariant *argument)
{
    sl_document_color_objects(SL_PLOT_PANE(widget)->document, g_variant_get_string(argument, NULL));
}

static void fill_menu(GtkMenuButton *button, void *data)
{
    SlPlotPane *self = data;
    const char *action = button == self->x_button   ? "plot.x"
                         : button == self->y_button ? "plot.y"
                                                    : "plot.color";
    g_autoptr(GMenu) menu = g_menu_new();
    if (button != self->x_button)
        sl_menu_add(menu, button == self->y_button ? _("Histogram") : _("Their Numbers"), action,
                    g_variant_new_string(""));
    sl_menu_add_columns(menu, self->table, action);
    gtk_menu_button_set_menu_model(button, G_MENU_MODEL(menu));
}

static void on_brushed(SlPlotPane *self, const SlBrush *brush)
{
    if (!self->gated_x)
        return;
    self->chosen_y = self->table->subject ? "" : self->y;
    self->chosen_x = self->gated_x;
    g_autofree char *across = sl_condition_with_interval(sl_document_get_condition(self->document),
                                                         self->gated_x, brush->x);
    g_autofree char *both =
        self->gated_y ? sl_condition_with_interval(across, self->gated_y, brush->y) : NULL;
    sl_document_set_condition(self->document, both ? both : across);
}

static void on_brushing(SlPlotPane *self, gboolean has_begun)
{
    (has_begun ? sl_history_begin_gesture : sl_history_end_gesture)(self->document->history);
}

static void on_row_chosen(SlPlotPane *self, int row)
{
    const SlTablePlot *plot = sl_plot_get(self->plot);
    if (plot->style != SL_DRAW_BARS)
        sl_row_choice_set(self->document->row_choice, plot->table, row);
}

static void export_to(GtkWidget *widget, const char *path)
{
    SlPlotPane *self = SL_PLOT_PANE(widget);
    sl_exporter_export_plot(self->document->exporter, sl_plot_get(self->plot), path);
}

static void on_export(GtkWidget *widget, G_GNUC_UNUSED const char *action, GVariant *argument)
{
    g_autofree char *ending = g_strconcat("plot.", g_variant_get_string(argument, NULL), NULL);
    g_autofree char *name = sl_suggest_file_name(SL_PLOT_PANE(widget)->document, ending);
    sl_choose_file(widget, SL_CHOOSE_NEW_FILE, _("Export the Plot"), name, export_to);
}

void sl_plot_pane_set_document(SlPlotPane *self, SlDocument *document)
{
    self->document =
        sl_widget_follow(self, document, G_CALLBACK(update_gate), "recipe-changed", NULL);
}

static void sl_plot_pane_finalize(GObject *object)
{
    g_clear_pointer(&SL_PLOT_PANE(object)->table, sl_table_unref);
    G_OBJECT_CLASS(sl_plot_pane_parent_class)->finalize(object);
}

static void sl_plot_pane_class_init(SlPlotPaneClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->finalize = sl_plot_pane_finalize;
    g_type_ensure(SL_TYPE_PLOT);
    gtk_widget_class_install_action(widget_class, "plot.x", "s", on_column_chosen);
    gtk_widget_class_install_action(widget_class, "plot.y", "s", on_column_chosen);
    gtk_widget_class_install_action(widget_class, "plot.color", "s", on_color_chosen);
    gtk_widget_class_install_action(widget_class, "plot.export", "s", on_export);
    gtk_widget_class_set_template_from_resource(widget_class, SL_RESOURCE_PATH "/ui/plot-pane.ui");
    gtk_widget_class_bind_template_child(widget_class, SlPlotPane, x_button);
    gtk_widget_class_bind_template_child(widget_class, SlPlotPane, y_button);
    gtk_widget_class_bind_template_child(widget_class, SlPlotPane, color_button);
    gtk_widget_class_bind_template_child(widget_class, SlPlotPane, x_label);
    gtk_widget_class_bind_template_child(widget_class, SlPlotPane, y_label);
    gtk_widget_class_bind_template_child(widget_class, SlPlotPane, joint);
    gtk_widget_class_bind_template_child(widget_class, SlPlotPane, plot);
    gtk_widget_class_bind_template_callback(widget_class, on_brushed);
    gtk_widget_class_bind_template_callback(widget_class, on_brushing);
    gtk_widget_class_bind_template_callback(widget_class, on_row_chosen);
}

static void sl_plot_pane_init(SlPlotPane *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    gtk_menu_button_set_create_popup_func(self->x_button, fill_menu, self, NULL);
    gtk_menu_button_set_create_popup_func(self->y_button, fill_menu, self, NULL);
    gtk_menu_button_set_create_popup_func(self->color_button, fill_menu, self, NULL);
}
