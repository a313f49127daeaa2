#include "ui/gtk/steps/paint-panel.h"

#include "core/view/colormap.h"
#include "ui/gtk/document/painting.h"
#include "ui/gtk/widgets/field.h"
#include "ui/gtk/widgets/slider.h"

typedef struct {
    SlPaintPanel *panel;
    int number;
    GtkWidget *box, *choice, *color, *remove;
    SlField *name;
} Row;

struct _SlPaintPanel {
    GtkBox parent_instance;
    GtkWidget *model_box, *edit_button, *add_button, *clear_button;
    GtkBox *list;
    SlSlider *size;
    Row rows[SL_MAX_BRUSH_CLASSES]; /* made when first shown */

    SlDocument *document;
    int index;
    const SlOp *op;
};

G_DEFINE_FINAL_TYPE(SlPaintPanel, sl_paint_panel, GTK_TYPE_BOX)

/* NULL once the step has gone. */
static const SlStep *find_step(SlPaintPanel *self)
{
    const SlStep *step = sl_model_get_step(self->document->model, self->index);
    return step && step->op == self->op ? step : NULL;
}

static void on_chosen(Row *row)
{
    sl_document_paint_class(row->panel->document, row->panel->index, row->number);
}

static void on_removed(Row *row)
{
    sl_document_remove_class(row->panel->document, row->panel->index, row->number);
}

/* NULL leaves the name, and 0 the colour. */
static void edit_class(Row *row, const char *name, uint32_t color)
{
    SlPaintPanel *self = row->panel;
    g_autoptr(GArray) classes =
        find_step(self) ? sl_document_list_classes(self->document, self->index) : NULL;
    if (!classes || row->number >= (int)classes->len)
        return;
    SlChannel *class = &g_array_index(classes, SlChannel, row->number);
    g_autofree char *earlier = (char *)class->name;
    *class = (SlChannel){g_strdup(name ? name : earlier), color ? color : class->color};
    sl_document_set_classes(self->document, self->index, classes);
}

static void on_named(Row *row, const char *name)
{
    edit_class(row, name, 0);
}

static void on_colored(Row *row)
{
    edit_class(row, NULL, MAX(sl_color_button_get(row->color), 1));
}

static void on_add(SlPaintPanel *self)
{
    g_autoptr(GArray) classes = sl_document_list_classes(self->document, self->index);
    sl_document_paint_class(self->document, self->index, (int)classes->len);
}

static void on_clear(SlPaintPanel *self)
{
    sl_document_set_strokes(self->document, self->index, "");
}

static void on_edit(SlPaintPanel *self)
{
    sl_document_set_param(self->document, self->index, self->op->hooks.paint->model_key, "", NULL);
    sl_document_paint_class(self->document, self->index, 1);
}

static void on_size_edited(SlPaintPanel *self, const char *text)
{
    SlToolSettings settings = sl_toolbox_get(self->document->toolbox);
    if (sl_read_number(self->document, text, &settings.brush_size))
        sl_toolbox_set(self->document->toolbox, settings);
}

static void add_row(SlPaintPanel *self, Row *row)
{
    *row =
        (Row){self, (int)(row - self->rows) + 1, .box = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 4)};
    g_autofree char *id = g_strdup_printf("class-%d", row->number);
    g_autofree char *title = g_strdup_printf(_("Class %d"), row->number);
    g_autofree char *paint = g_strdup_printf(_("Paint Class %d"), row->number);
    g_autofree char *color = g_strdup_printf(_("Colour of Class %d"), row->number);
    g_autofree char *remove = g_strdup_printf(_("Remove Class %d"), row->number);
    gtk_widget_set_name(row->box, id);
    row->choice =
        sl_icon_button_new(GTK_TYPE_TOGGLE_BUTTON, "choose", "slicelens-brush-symbolic", paint);
    row->color = sl_color_button_new(color);
    row->name = g_object_new(SL_TYPE_FIELD, "placeholder-text", title, "hexpand", TRUE,
                             "width-chars", 6, NULL);
    row->remove = sl_icon_button_new(GTK_TYPE_BUTTON, "remove", "window-close-symbolic", remove);
    gtk_widget_add_css_class(row->remove, "minor");
    sl_widget_set_accessible_name(row->name, title);
    g_signal_connect_swapped(row->choice, "clicked", G_CALLBACK(on_chosen), row);
    g_signal_connect_swapped(row->color, "color-set", G_CALLBACK(on_colored), row);
    g_signal_connect_swapped(row->name, "committed", G_CALLBACK(on_named), row);
    g_signal_connect_swapped(row->remove, "clicked", G_CALLBACK(on_removed), row);
    GtkWidget *parts[] = {row->choice, row->color, GTK_WIDGET(row->name), row->remove};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        gtk_box_append(GTK_BOX(row->box), parts[i]);
    gtk_box_append(self->list, row->box);
}

void sl_paint_panel_update(SlPaintPanel *self)
{
    const SlStep *step = find_step(self);
    if (!step)
        return;
    SlDocument *document = self->document;
    SlToolSettings settings = sl_toolbox_get(document->toolbox);
    g_autoptr(GArray) classes = sl_document_list_classes(document, self->index);
    bool applies_model = sl_document_applies_model(document, self->index);
    bool has_strokes = *sl_document_get_strokes(document, self->index) != '\0';
    bool is_painted = settings.hand == SL_HAND_BRUSH &&
                      sl_toolbox_find_step(document->toolbox, SL_HAND_BRUSH) == self->index;
    const char *examples = sl_step_text(step, self->op->hooks.paint->examples_key);
    for (guint number = 1; number <= SL_MAX_BRUSH_CLASSES; number++) {
        Row *row = &self->rows[number - 1];
        if (!row->box && number < classes->len)
            add_row(self, row);
        if (row->box)
            gtk_widget_set_visible(row->box, number < classes->len);
        if (number >= classes->len)
            continue;
        const char *name = g_array_index(classes, SlChannel, number).name;
        sl_field_show(row->name, name ? name : "");
        sl_color_button_show(row->color,
                             sl_class_color((SlChannel *)classes->data, classes->len, number));
        gtk_toggle_button_set_active(GTK_TOGGLE_BUTTON(row->choice),
                                     is_painted && settings.brush_class == (int)number);
        gtk_widget_set_sensitive(row->remove, has_strokes || (!applies_model && !*examples));
    }
    gtk_widget_set_visible(self->model_box, applies_model);
    gtk_widget_set_visible(self->edit_button, sl_strokes_are_meant(examples));
    gtk_widget_set_sensitive(self->add_button, classes->len <= SL_MAX_BRUSH_CLASSES);
    gtk_widget_set_sensitive(self->clear_button, has_strokes);
    sl_slider_show(self->size, (SlTrack){1, SL_MAX_BRUSH_SIZE, true, .is_integer = true},
                   settings.brush_size, false);
}

GtkWidget *sl_paint_panel_new(SlDocument *document, int index)
{
    SlPaintPanel *self = g_object_new(SL_TYPE_PAINT_PANEL, NULL);
    self->document =
        sl_widget_follow(self, document, G_CALLBACK(sl_paint_panel_update), "tool-changed", NULL);
    self->index = index;
    self->op = sl_model_get_step(document->model, index)->op;
    return GTK_WIDGET(self);
}

static void sl_paint_panel_class_init(SlPaintPanelClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    g_type_ensure(SL_TYPE_SLIDER);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                SL_RESOURCE_PATH "/ui/paint-panel.ui");
    gtk_widget_class_bind_template_child(widget_class, SlPaintPanel, model_box);
    gtk_widget_class_bind_template_child(widget_class, SlPaintPanel, edit_button);
    gtk_widget_class_bind_template_child(widget_class, SlPaintPanel, add_button);
    gtk_widget_class_bind_template_child(widget_class, SlPaintPanel, clear_button);
    gtk_widget_class_bind_template_child(widget_class, SlPaintPanel, list);
    gtk_widget_class_bind_template_child(widget_class, SlPaintPanel, size);
    gtk_widget_class_bind_template_callback(widget_class, on_add);
    gtk_widget_class_bind_template_callback(widget_class, on_clear);
    gtk_widget_class_bind_template_callback(widget_class, on_edit);
    gtk_widget_class_bind_template_callback(widget_class, on_size_edited);
}

static void sl_paint_panel_init(SlPaintPanel *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    sl_slider_set_label(self->size, _("Brush size"), _("px"));
    sl_slider_stack(self->size);
}
