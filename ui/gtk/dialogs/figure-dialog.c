#include "ui/gtk/dialogs/figure-dialog.h"

#include "core/data/number.h"
#include "ui/gtk/dialogs/dialogs.h"
#include "ui/gtk/dialogs/figure-texture.h"
#include "ui/gtk/widgets/field.h"
#include "ui/gtk/widgets/view-actions.h"

#include <math.h>

#define USUAL_WIDTH 1200
#define MIN_WIDTH 16
#define WIDEST_PREVIEW 1200
#define USUAL_FRAMES 36

struct _SlFigureDialog {
    AdwWindow parent_instance;
    GtkPicture *preview;
    GtkLabel *error;
    GtkWidget *buttons, *zoomed_row, *length_row, *numbering_row, *frames_row;
    AdwActionRow *width_row;
    SlField *width, *length, *frames;
    GtkSwitch *zoomed, *scale_bar, *color_bar;
    GtkDropDown *format, *numbering;

    SlDocument *document;
    GCancellable *cancellable; /* of the preview */
    int wanted_width, turntable_frames;
    SlNumbering numberings[3]; /* that are offered */
    double bar_length;
};

G_DEFINE_FINAL_TYPE(SlFigureDialog, sl_figure_dialog, ADW_TYPE_WINDOW)

static const char *const extensions[] = {"png", "pdf", "svg"};

/* The pixels between two image positions. */
static SlSpan span_between(double first, double last, int64_t length)
{
    int64_t start = (int64_t)CLAMP(round(first), 0, (double)length - 1);
    return (SlSpan){start,
                    (int64_t)CLAMP(round(last), (double)start, (double)length - 1) - start + 1};
}

static bool shows_volume(SlFigureDialog *self)
{
    return sl_scheduler_get_frame(self->document->scheduler)->view.volume.mode != SL_MODE_SLICE;
}

/* That of a volume has the canvas's proportions. */
static void set_width(SlFigureDialog *self, SlFigure *figure, int width)
{
    const SlViewport *canvas = &sl_scheduler_get_frame(self->document->scheduler)->viewport;
    double height = round((double)width * canvas->height / canvas->width);
    figure->width = width;
    figure->height = shows_volume(self) ? (int)CLAMP(height, MIN_WIDTH, SL_FIGURE_MAX_SIDE) : 0;
}

static SlNumbering chosen_numbering(SlFigureDialog *self)
{
    return self->numberings[gtk_drop_down_get_selected(self->numbering)];
}

static void set_choices(GtkDropDown *drop_down, const char *const *titles)
{
    g_autoptr(GtkStringList) list = gtk_string_list_new(titles);
    gtk_drop_down_set_model(drop_down, G_LIST_MODEL(list));
}

static void offer_numberings(SlFigureDialog *self, const SlFrame *frame)
{
    const char *titles[G_N_ELEMENTS(self->numberings) + 1] = {_("One")};
    int count = 1;
    if (sl_mode_casts_rays(frame->view.volume.mode)) {
        titles[count] = _("Turntable");
        self->numberings[count++] = SL_NUMBER_TURNS;
    } else if (!shows_volume(self)) {
        titles[count] = _("One per Slice");
        self->numberings[count++] = SL_NUMBER_SLICES;
    }
    if (frame->info.shape.t > 1) {
        titles[count] = _("One per Time");
        self->numberings[count++] = SL_NUMBER_TIMES;
    }
    set_choices(self->numbering, titles);
    gtk_widget_set_visible(self->numbering_row,
                           count > 1 && frame->info.shape.z * frame->info.shape.t > 1);
}

static SlFigure figure_as_zoomed(SlFigureDialog *self)
{
    const SlViewport *viewport = &sl_scheduler_get_frame(self->document->scheduler)->viewport;
    SlPoint first = {0, 0}, last = {viewport->width, viewport->height};
    sl_viewport_to_image(viewport, &first.x, &first.y);
    sl_viewport_to_image(viewport, &last.x, &last.y);
    return (SlFigure){.x = span_between(first.x, last.x, viewport->image_width),
                      .y = span_between(first.y, last.y, viewport->image_height)};
}

static SlFigure chosen_figure(SlFigureDialog *self)
{
    SlFigure figure = gtk_switch_get_active(self->zoomed) ? figure_as_zoomed(self) : (SlFigure){0};
    set_width(self, &figure, self->wanted_width);
    figure.has_scale_bar = gtk_switch_get_active(self->scale_bar);
    figure.has_color_bar = gtk_switch_get_active(self->color_bar);
    figure.bar_length = self->bar_length;
    figure.bar_is_in_pixels =
        sl_scheduler_get_frame(self->document->scheduler)->info.pixel_size.x <= 0;
    return figure;
}

static void on_previewed(G_GNUC_UNUSED GObject *source, GAsyncResult *result, void *data)
{
    if (g_cancellable_is_cancelled(g_task_get_cancellable(G_TASK(result))))
        return;
    SlFigureDialog *self = data;
    g_autoptr(GError) error = NULL;
    g_autoptr(GdkTexture) texture = g_task_propagate_pointer(G_TASK(result), &error);
    gtk_picture_set_paintable(self->preview, GDK_PAINTABLE(texture));
    sl_label_show(self->error, error ? error->message : NULL);
    gtk_widget_set_sensitive(self->buttons, !error);
}

static void update_size(SlFigureDialog *self, SlFigure figure)
{
    const SlFrame *frame = sl_scheduler_get_frame(self->document->scheduler);
    SlLayout layout = {.width = figure.width, .height = figure.height};
    bool fits =
        shows_volume(self) ||
        (sl_figure_resolve(&figure, frame->info.shape,
                           sl_viewport_row_zoom(&frame->viewport) / frame->viewport.zoom, NULL) &&
         sl_figure_lay_out(&figure, 1, &layout, NULL));
    g_autofree char *size =
        fits ? g_strdup_printf(gtk_drop_down_get_selected(self->format) == 0 ? _("%d × %d pixels")
                                                                             : _("%d × %d points"),
                               layout.width, layout.height)
             : NULL;
    adw_action_row_set_subtitle(self->width_row, size ? size : "");
}

static void update(SlFigureDialog *self)
{
    if (!self->cancellable)
        return;
    SlFigure figure = chosen_figure(self);
    sl_field_show(self->width, sl_number_format(self->wanted_width).text);
    sl_field_show(self->frames, sl_number_format(self->turntable_frames).text);
    gtk_widget_set_visible(self->frames_row, chosen_numbering(self) == SL_NUMBER_TURNS);
    gtk_widget_set_sensitive(self->length_row, figure.has_scale_bar);
    update_size(self, figure);
    sl_cancel_and_clear(&self->cancellable);
    self->cancellable = g_cancellable_new();
    set_width(self, &figure, MIN(figure.width, WIDEST_PREVIEW));
    g_autoptr(GTask) task = g_task_new(NULL, self->cancellable, on_previewed, self);
    sl_figure_render(self->document, figure, task);
}

static void on_typed(SlFigureDialog *self, const char *text, SlField *field)
{
    double value = 0;
    if (!self->cancellable || (*text && !sl_read_number(self->document, text, &value)))
        return;
    if (field == self->width)
        self->wanted_width = (int)CLAMP(value, MIN_WIDTH, SL_FIGURE_MAX_SIDE);
    else if (field == self->frames)
        self->turntable_frames = (int)CLAMP(value, 1, SL_MAX_TURNTABLE_FRAMES);
    else
        self->bar_length = fmax(value, 0);
    update(self);
}

static void on_copy(SlFigureDialog *self)
{
    sl_figure_copy(GTK_WIDGET(self), self->document, chosen_figure(self));
    gtk_window_close(GTK_WINDOW(self));
}

void sl_figure_dialog_export(GtkWidget *dialog, const char *path)
{
    SlFigureDialog *self = SL_FIGURE_DIALOG(dialog);
    sl_exporter_export(self->document->exporter,
                       (SlExport){.image_path = path,
                                  .figure = chosen_figure(self),
                                  .numbering = chosen_numbering(self),
                                  .turntable_frames = self->turntable_frames});
    gtk_window_close(GTK_WINDOW(self));
}

static void on_export(SlFigureDialog *self)
{
    g_autofree char *name =
        sl_suggest_file_name(self->document, extensions[gtk_drop_down_get_selected(self->format)]);
    sl_choose_file(GTK_WIDGET(self), SL_CHOOSE_NEW_FILE, _("Export the Figure"), name,
                   sl_figure_dialog_export);
}

void sl_figure_dialog_present(GtkWindow *parent, SlDocument *document)
{
    SlFigureDialog *self = g_object_new(SL_TYPE_FIGURE_DIALOG, "transient-for", parent, NULL);
    self->document = sl_widget_follow(self, document, G_CALLBACK(update), "view-changed", NULL);
    sl_view_actions_install(GTK_WIDGET(self), document);
    const SlFrame *frame = sl_scheduler_get_frame(document->scheduler);
    SlShape shape = frame->info.shape;
    SlFigure zoomed = figure_as_zoomed(self);
    bool is_zoomed = !shows_volume(self) && (zoomed.x.count < shape.x || zoomed.y.count < shape.y);
    bool is_calibrated = frame->info.pixel_size.x > 0;
    bool has_levels = !sl_kind_is_segmentation(frame->info.kind) && !frame->info.is_color &&
                      !frame->view.content.is_composite;
    self->wanted_width =
        (int)CLAMP(is_zoomed ? zoomed.x.count : shape.x, USUAL_WIDTH, SL_FIGURE_MAX_SIDE);
    gtk_widget_set_visible(self->zoomed_row, is_zoomed);
    gtk_switch_set_active(self->zoomed, is_zoomed);
    gtk_switch_set_active(self->scale_bar, is_calibrated);
    gtk_switch_set_active(self->color_bar,
                          has_levels && frame->view.volume.mode != SL_MODE_SURFACE);
    gtk_widget_set_sensitive(GTK_WIDGET(self->color_bar), has_levels);
    adw_action_row_set_subtitle(ADW_ACTION_ROW(self->length_row),
                                is_calibrated ? _("In micrometres")
                                              : _("In pixels: their size is unknown"));
    set_choices(self->format, SL_CHOICES("PNG", "PDF", "SVG"));
    self->turntable_frames = USUAL_FRAMES;
    offer_numberings(self, frame);
    self->cancellable = g_cancellable_new();
    update(self);
    gtk_window_present(GTK_WINDOW(self));
}

static void sl_figure_dialog_dispose(GObject *object)
{
    sl_cancel_and_clear(&SL_FIGURE_DIALOG(object)->cancellable);
    G_OBJECT_CLASS(sl_figure_dialog_parent_class)->dispose(object);
}

static void sl_figure_dialog_class_init(SlFigureDialogClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = sl_figure_dialog_dispose;
    g_type_ensure(SL_TYPE_FIELD);
    gtk_widget_class_add_binding_action(widget_class, GDK_KEY_Escape, 0, "window.close", NULL);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                SL_RESOURCE_PATH "/ui/figure-dialog.ui");
    gtk_widget_class_bind_template_child(widget_class, SlFigureDialog, preview);
    gtk_widget_class_bind_template_child(widget_class, SlFigureDialog, error);
    gtk_widget_class_bind_template_child(widget_class, SlFigureDialog, buttons);
    gtk_widget_class_bind_template_child(widget_class, SlFigureDialog, zoomed_row);
    gtk_widget_class_bind_template_child(widget_class, SlFigureDialog, length_row);
    gtk_widget_class_bind_template_child(widget_class, SlFigureDialog, numbering_row);
    gtk_widget_class_bind_template_child(widget_class, SlFigureDialog, width_row);
    gtk_widget_class_bind_template_child(widget_class, SlFigureDialog, width);
    gtk_widget_class_bind_template_child(widget_class, SlFigureDialog, length);
    gtk_widget_class_bind_template_child(widget_class, SlFigureDialog, frames_row);
    gtk_widget_class_bind_template_child(widget_class, SlFigureDialog, frames);
    gtk_widget_class_bind_template_child(widget_class, SlFigureDialog, zoomed);
    gtk_widget_class_bind_template_child(widget_class, SlFigureDialog, scale_bar);
    gtk_widget_class_bind_template_child(widget_class, SlFigureDialog, color_bar);
    gtk_widget_class_bind_template_child(widget_class, SlFigureDialog, format);
    gtk_widget_class_bind_template_child(widget_class, SlFigureDialog, numbering);
    gtk_widget_class_bind_template_callback(widget_class, update);
    gtk_widget_class_bind_template_callback(widget_class, on_typed);
    gtk_widget_class_bind_template_callback(widget_class, on_copy);
    gtk_widget_class_bind_template_callback(widget_class, on_export);
}

static void sl_figure_dialog_init(SlFigureDialog *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
