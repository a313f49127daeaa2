#include "ui/gtk/display/status-bar.h"

#include "core/data/class-list.h"
#include "core/jobs/time-estimate.h"
#include "ui/gtk/display/device-chooser.h"
#include "ui/gtk/widgets/track.h"

struct _SlStatusBar {
    GtkBox parent_instance;
    GtkInscription *readout, *memory;
    GtkWidget *work;
    GtkLabel *work_title, *device, *reason;
    GtkProgressBar *progress;
    SlDeviceChooser *chooser;

    SlDocument *document;
    int64_t pass_start_us; /* of the export, or of the part of it that reports now */
    double fraction;
};

G_DEFINE_FINAL_TYPE(SlStatusBar, sl_status_bar, GTK_TYPE_BOX)

/* Where the step in view has names for its classes. */
static void append_class_name(GString *text, const SlFrame *frame, double number)
{
    const SlStep *step =
        frame->shown_step < 0 ? NULL : sl_recipe_step(frame->recipe, frame->shown_step);
    if (!step || !step->op->hooks.paint || frame->info.kind != SL_KIND_CLASSES)
        return;
    g_autoptr(GArray) classes =
        sl_class_list_parse(sl_step_text(step, step->op->hooks.paint->classes_key), NULL);
    const char *name = number >= 0 && number < classes->len
                           ? g_array_index(classes, SlChannel, (guint)number).name
                           : NULL;
    g_autofree char *valid = g_utf8_make_valid(name ? name : "", -1);
    g_string_append_printf(text, name ? "  %s" : "%s", valid);
}

static void update_readout(SlStatusBar *self)
{
    const SlFrame *frame = sl_scheduler_get_frame(self->document->scheduler);
    SlProbe probe = sl_pointer_get_probe(self->document->pointer);
    g_autoptr(GString) text = g_string_new(NULL);
    if (probe.count > 0) {
        const char *axes = sl_plane_names[frame ? frame->view.content.plane : SL_PLANE_XY];
        g_string_printf(text, "%c %lld   %c %lld   =", axes[0], (long long)probe.x, axes[1],
                        (long long)probe.y);
        if (frame && frame->view.volume.mode != SL_MODE_SLICE)
            g_string_printf(text, "x %.0f   y %.0f   z %.0f   =", probe.voxel.x, probe.voxel.y,
                            probe.voxel.z);
        for (int i = 0; i < probe.count; i++)
            g_string_append_printf(text, "  %s", sl_number_format_readout(probe.values[i]).text);
        if (frame && frame->info.unit)
            g_string_append_printf(text, " %s", frame->info.unit);
        if (frame)
            append_class_name(text, frame, probe.values[0]);
        if (probe.is_outside)
            g_string_append_printf(text, "   %s", _("(no data)"));
    } else if (frame && frame->surface) {
        g_string_printf(text, _("%lld wide, %lld high"), (long long)frame->info.shape.x,
                        (long long)frame->info.shape.y);
        if (frame->view.volume.mode != SL_MODE_SLICE)
            g_string_append_printf(text, _(", %lld deep"), (long long)frame->info.shape.z);
        if (frame->info.pixel_size.x > 0)
            g_string_append_printf(text, _(", %s µm per pixel"),
                                   sl_number_format_digits(frame->info.pixel_size.x, 4).text);
    }
    gtk_inscription_set_text(self->readout, text->str);
}

static char *describe_export(SlStatusBar *self, double fraction)
{
    if (fraction == 0 || fraction < self->fraction / 2)
        self->pass_start_us = g_get_monotonic_time();
    self->fraction = fraction;
    g_autofree char *left = sl_time_left_describe(self->pass_start_us, fraction);
    return g_strjoin(" ", _("Exporting…"), left, NULL);
}

static void update_work(SlStatusBar *self)
{
    SlActivity activity = sl_scheduler_get_activity(self->document->scheduler);
    bool can_cancel = activity.exports > 0 || activity.is_slow;
    g_autofree char *export =
        activity.exports > 0 ? describe_export(self, activity.fraction) : NULL;
    const char *title = NULL;
    if (export)
        title = export;
    else if (activity.is_slow)
        title =
            activity.fraction > 0 ? sl_step_title(self->document, activity.step) : _("Computing…");
    else if (sl_opener_is_busy(self->document->opener))
        title = _("Opening…");
    sl_label_show(self->work_title, title);
    gtk_widget_set_visible(self->work, can_cancel);
    if (can_cancel)
        gtk_progress_bar_set_fraction(self->progress, activity.fraction);
}

static void update_device(SlStatusBar *self)
{
    const SlDeviceStatus *device = sl_scheduler_get_device(self->document->scheduler);
    if (!device)
        return;
    g_autofree char *name =
        device->is_cuda ? g_strdup_printf("CUDA: %s", device->name)
                        : g_strdup_printf(g_dngettext(GETTEXT_PACKAGE, "CPU, %d thread",
                                                      "CPU, %d threads", (gulong)device->threads),
                                          device->threads);
    g_autofree char *used = g_format_size(device->memory_used);
    g_autofree char *total = g_format_size(device->memory_total);
    /* Translators: memory in use, and in all. */
    g_autofree char *memory = g_strdup_printf(_("%s of %s"), used, total);
    gtk_inscription_set_text(self->memory, memory);
    if (g_str_equal(name, gtk_label_get_text(self->device)) &&
        g_str_equal(device->reason, gtk_label_get_text(self->reason)))
        return;
    sl_label_show(self->device, name);
    sl_label_show(self->reason, device->reason);
    gtk_widget_set_tooltip_text(GTK_WIDGET(self->device), device->name);
    gtk_widget_set_tooltip_text(GTK_WIDGET(self->reason), device->reason);
}

void sl_status_bar_set_document(SlStatusBar *self, SlDocument *document)
{
    self->document = sl_widget_follow(self, document, G_CALLBACK(update_readout), "probed",
                                      "frame-changed", NULL);
    sl_device_chooser_set_document(self->chooser, document);
    sl_widget_follow(self, document, G_CALLBACK(update_work), "activity-changed", "opening-changed",
                     NULL);
    sl_widget_follow(self, document, G_CALLBACK(update_device), "activity-changed", NULL);
}

static void sl_status_bar_class_init(SlStatusBarClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    g_type_ensure(SL_TYPE_DEVICE_CHOOSER);
    gtk_widget_class_set_template_from_resource(widget_class, SL_RESOURCE_PATH "/ui/status-bar.ui");
    gtk_widget_class_bind_template_child(widget_class, SlStatusBar, readout);
    gtk_widget_class_bind_template_child(widget_class, SlStatusBar, work_title);
    gtk_widget_class_bind_template_child(widget_class, SlStatusBar, work);
    gtk_widget_class_bind_template_child(widget_class, SlStatusBar, progress);
    gtk_widget_class_bind_template_child(widget_class, SlStatusBar, reason);
    gtk_widget_class_bind_template_child(widget_class, SlStatusBar, device);
    gtk_widget_class_bind_template_child(widget_class, SlStatusBar, memory);
    gtk_widget_class_bind_template_child(widget_class, SlStatusBar, chooser);
}

static void sl_status_bar_init(SlStatusBar *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
