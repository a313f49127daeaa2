#include "ui/gtk/explain/kernel-editor.h"

#include "core/view/kernel-view.h"
#include "ui/gtk/widgets/field.h"
#include "ui/gtk/widgets/heat-map.h"
#include "ui/gtk/widgets/track.h"

#include <math.h>

#define GRID_SIDE 7
#define GAIN_DIGITS 3

struct _SlKernelEditor {
    GtkBox parent_instance;
    GtkWidget *sizes;
    GtkGrid *grid;
    SlHeatMap *weights, *response;
    GtkLabel *summary, *gains;
    SlField *cells[GRID_SIDE * GRID_SIDE]; /* made when first needed */

    SlDocument *document;
    SlStencil *stencil; /* as written; NULL if it cannot be shown */
};

G_DEFINE_FINAL_TYPE(SlKernelEditor, sl_kernel_editor, GTK_TYPE_BOX)

static const SlStep *filter_in_view(SlKernelEditor *self)
{
    SlView view = sl_model_get_view(self->document->model);
    const SlStep *step = sl_model_get_step(self->document->model, view.content.step);
    return view.panes.explains && sl_step_has_kernel(step) ? step : NULL;
}

static void set_kernel(SlKernelEditor *self, const SlStencil *stencil)
{
    const SlStep *step = filter_in_view(self);
    const char *key = step ? step->op->hooks.filter->weights_key : NULL;
    if (!key)
        return;
    g_autofree char *text = sl_stencil_format(stencil);
    g_autoptr(GError) error = NULL;
    if (!sl_document_set_param(self->document,
                               sl_model_get_view(self->document->model).content.step, key, text,
                               &error))
        sl_notifier_tell(self->document->notifier, error->message);
}

/* NULL once the kernel has shrunk, or gone, from under a cell that was being edited. */
static double *weight_of(SlKernelEditor *self, SlField *cell)
{
    int x, y;
    gtk_grid_query_child(self->grid, GTK_WIDGET(cell), &x, &y, NULL, NULL);
    bool exists = self->stencil && gtk_widget_get_visible(GTK_WIDGET(self->grid)) &&
                  x < self->stencil->width && y < self->stencil->height;
    return exists ? &self->stencil->weights[y * self->stencil->width + x] : NULL;
}

static void on_typed(SlKernelEditor *self, const char *typed, SlField *cell)
{
    double *weight = weight_of(self, cell);
    g_autofree char *text = g_strdelimit(g_strdup(typed), ",", '.');
    g_autofree SlStencil *fraction = sl_stencil_parse(text, NULL);
    if (weight && fraction && fraction->width * fraction->height == 1)
        *weight = fraction->weights[0];
    else if (!weight || !sl_read_number(self->document, typed, weight))
        return;
    set_kernel(self, self->stencil);
}

/* Whole weights move by 1, and others by a tenth of the largest one's first digit. */
static bool nudge(SlKernelEditor *self, SlField *cell, int direction)
{
    double *weight = weight_of(self, cell), largest = 0;
    if (!weight || direction == 0)
        return false;
    bool is_whole = true;
    for (int i = 0; i < self->stencil->width * self->stencil->height; i++) {
        largest = fmax(largest, fabs(self->stencil->weights[i]));
        is_whole &= self->stencil->weights[i] == round(self->stencil->weights[i]);
    }
    double step = is_whole ? 1 : pow(10, floor(log10(largest)) - 1);
    *weight = sl_round_to_resolution(*weight + direction * step, step / 1000) + 0.0;
    set_kernel(self, self->stencil);
    return true;
}

static SlField *cell_of(GtkEventController *controller)
{
    return SL_FIELD(gtk_event_controller_get_widget(controller));
}

static gboolean on_key(GtkEventController *keys, guint key, G_GNUC_UNUSED guint code,
                       GdkModifierType modifiers, SlKernelEditor *self)
{
    return !(modifiers & GDK_ALT_MASK) &&
           nudge(self, cell_of(keys), (key == GDK_KEY_Up) - (key == GDK_KEY_Down));
}

static gboolean on_scroll(GtkEventController *wheel, G_GNUC_UNUSED double dx, double dy,
                          SlKernelEditor *self)
{
    return nudge(self, cell_of(wheel), (dy < 0) - (dy > 0));
}

static void on_resize(GtkWidget *widget, G_GNUC_UNUSED const char *action, GVariant *side)
{
    SlKernelEditor *self = SL_KERNEL_EDITOR(widget);
    g_autofree SlStencil *identity = sl_stencil_parse("1", NULL);
    g_autofree SlStencil *resized =
        sl_stencil_resize(self->stencil ? self->stencil : identity, g_variant_get_int32(side));
    set_kernel(self, resized);
}

static SlField *new_cell(SlKernelEditor *self, int x, int y)
{
    g_autofree char *name = g_strdup_printf("weight-%d-%d", x, y);
    g_autofree char *title = g_strdup_printf(_("Weight in row %d, column %d"), y + 1, x + 1);
    SlField *cell = g_object_new(SL_TYPE_FIELD, "name", name, "width-chars", 2, "max-width-chars",
                                 6, "xalign", 0.5, NULL);
    sl_widget_set_accessible_name(cell, title);
    g_signal_connect_swapped(cell, "committed", G_CALLBACK(on_typed), self);
    GtkEventController *keys = gtk_event_controller_key_new();
    gtk_event_controller_set_propagation_phase(keys, GTK_PHASE_CAPTURE);
    g_signal_connect(keys, "key-pressed", G_CALLBACK(on_key), self);
    gtk_widget_add_controller(GTK_WIDGET(cell), keys);
    GtkEventController *wheel = gtk_event_controller_scroll_new(
        GTK_EVENT_CONTROLLER_SCROLL_VERTICAL | GTK_EVENT_CONTROLLER_SCROLL_DISCRETE);
    g_signal_connect(wheel, "scroll", G_CALLBACK(on_scroll), self);
    gtk_widget_add_controller(GTK_WIDGET(cell), wheel);
    gtk_grid_attach(self->grid, GTK_WIDGET(cell), x, y, 1, 1);
    return cell;
}

static void update_grid(SlKernelEditor *self)
{
    const SlStencil *stencil = self->stencil;
    for (int i = 0; i < GRID_SIDE * GRID_SIDE; i++) {
        int x = i % GRID_SIDE, y = i / GRID_SIDE;
        bool is_used = x < stencil->width && y < stencil->height;
        if (is_used && !self->cells[i])
            self->cells[i] = new_cell(self, x, y);
        if (self->cells[i])
            gtk_widget_set_visible(GTK_WIDGET(self->cells[i]), is_used);
        if (!is_used)
            continue;
        double weight = stencil->weights[y * stencil->width + x];
        sl_field_show(
            self->cells[i],
            sl_number_format_digits(weight, weight == round(weight) ? 6 : GAIN_DIGITS).text);
        sl_widget_set_css_class(self->cells[i], "positive", weight > 0);
        sl_widget_set_css_class(self->cells[i], "negative", weight < 0);
    }
}

static void update_weights(SlKernelEditor *self)
{
    const SlStep *step = filter_in_view(self);
    g_free(self->stencil);
    const SlStencil *stencil = self->stencil = step ? sl_step_stencil(step, false) : NULL;
    if (!step)
        return;
    bool is_editable = step->op->hooks.filter->weights_key != NULL;
    bool has_grid = is_editable && stencil && MAX(stencil->width, stencil->height) <= GRID_SIDE;
    gtk_widget_set_visible(self->sizes, is_editable);
    gtk_widget_set_visible(GTK_WIDGET(self->grid), has_grid);
    gtk_widget_set_visible(GTK_WIDGET(self->weights), stencil && !has_grid);
    if (has_grid)
        update_grid(self);
    else
        sl_heat_map_show(self->weights, stencil, SL_HEAT_SIGNED, NULL);
    g_autofree char *summary =
        stencil ? g_strdup_printf(
                      _("%d × %d weights that sum to %s"), stencil->width, stencil->height,
                      sl_number_format_digits(
                          sl_round_to_resolution(sl_stencil_sum(stencil), 1e-6) + 0.0, GAIN_DIGITS)
                          .text)
                : g_strdup(_("This kernel is too large to show, or comes from a file."));
    sl_label_show(self->summary, summary);
}

static void update_response(SlKernelEditor *self)
{
    if (!filter_in_view(self))
        return;
    const SlStencil *response = sl_scheduler_get_panel_data(self->document->scheduler)->response;
    sl_heat_map_show(self->response, response, SL_HEAT_GAIN, NULL);
    int count = SL_RESPONSE_SIDE * SL_RESPONSE_SIDE;
    double max_gain = 0;
    for (int i = 0; response && i < count; i++)
        max_gain = fmax(max_gain, response->weights[i]);
    g_autofree char *gains =
        response ? g_strdup_printf(
                       _("The gain is %s for flat areas, in the middle. Finer detail lies further "
                         "out. Yellow is a gain of %s."),
                       sl_number_format_digits(
                           sl_round_to_resolution(response->weights[count / 2], 1e-6), GAIN_DIGITS)
                           .text,
                       sl_number_format_digits(max_gain, GAIN_DIGITS).text)
                 : NULL;
    sl_label_show(self->gains, gains);
}

void sl_kernel_editor_set_document(SlKernelEditor *self, SlDocument *document)
{
    self->document = sl_widget_follow(self, document, G_CALLBACK(update_weights), "recipe-changed",
                                      "view-changed", NULL);
    sl_widget_follow(self, document, G_CALLBACK(update_response), "frame-changed", NULL);
}

static void sl_kernel_editor_finalize(GObject *object)
{
    g_free(SL_KERNEL_EDITOR(object)->stencil);
    G_OBJECT_CLASS(sl_kernel_editor_parent_class)->finalize(object);
}

static void sl_kernel_editor_class_init(SlKernelEditorClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->finalize = sl_kernel_editor_finalize;
    g_type_ensure(SL_TYPE_HEAT_MAP);
    gtk_widget_class_install_action(widget_class, "kernel.resize", "i", on_resize);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                SL_RESOURCE_PATH "/ui/kernel-editor.ui");
    gtk_widget_class_bind_template_child(widget_class, SlKernelEditor, sizes);
    gtk_widget_class_bind_template_child(widget_class, SlKernelEditor, grid);
    gtk_widget_class_bind_template_child(widget_class, SlKernelEditor, weights);
    gtk_widget_class_bind_template_child(widget_class, SlKernelEditor, response);
    gtk_widget_class_bind_template_child(widget_class, SlKernelEditor, summary);
    gtk_widget_class_bind_template_child(widget_class, SlKernelEditor, gains);
}

static void sl_kernel_editor_init(SlKernelEditor *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
