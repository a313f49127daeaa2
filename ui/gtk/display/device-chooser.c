#include "ui/gtk/display/device-chooser.h"

struct _SlDeviceChooser {
    GtkPopover parent_instance;
    GtkBox *list;
    GtkLabel *note;
    GtkWidget *group; /* never shown: it makes a radio button of a lone device too */

    SlDocument *document;
    GArray *devices; /* SlDeviceStatus; NULL until they are listed */
    bool is_listed_or_listing, is_updating;
};

G_DEFINE_FINAL_TYPE(SlDeviceChooser, sl_device_chooser, GTK_TYPE_POPOVER)

static void update(SlDeviceChooser *self)
{
    const SlDeviceStatus *used = sl_scheduler_get_device(self->document->scheduler);
    GtkWidget *button = gtk_widget_get_first_child(GTK_WIDGET(self->list));
    self->is_updating = true;
    for (guint i = 0; used && button; i++, button = gtk_widget_get_next_sibling(button)) {
        const SlDeviceStatus *device = &g_array_index(self->devices, SlDeviceStatus, i);
        if (device->is_cuda == used->is_cuda && (!used->is_cuda || device->index == used->index))
            gtk_check_button_set_active(GTK_CHECK_BUTTON(button), TRUE);
    }
    self->is_updating = false;
    gtk_widget_set_sensitive(GTK_WIDGET(self->list),
                             sl_scheduler_get_activity(self->document->scheduler).exports == 0);
}

static void on_toggled(SlDeviceChooser *self, GtkCheckButton *button)
{
    if (self->is_updating || !gtk_check_button_get_active(button))
        return;
    const SlDeviceStatus *device = g_object_get_data(G_OBJECT(button), "device");
    SlEngineOptions options = sl_scheduler_get_engine_options(self->document->scheduler);
    /* A GPU that fails then gives way to the CPU, and says why. */
    options.backend = device->is_cuda ? SL_BACKEND_AUTO : SL_BACKEND_CPU;
    options.device = device->index;
    sl_scheduler_set_engine_options(self->document->scheduler, &options);
    gtk_popover_popdown(GTK_POPOVER(self));
}

static void add_device(SlDeviceChooser *self, SlDeviceStatus *device)
{
    g_autofree char *memory = g_format_size(device->memory_total);
    g_autofree char *title =
        device->is_cuda ? g_strdup_printf("GPU %d: %s, %s", device->index, device->name, memory)
                        : g_strdup_printf("CPU: %s, %s", device->name, memory);
    GtkWidget *button = g_object_new(GTK_TYPE_CHECK_BUTTON, "name", device->is_cuda ? "gpu" : "cpu",
                                     "label", title, "group", self->group, NULL);
    g_object_set_data(G_OBJECT(button), "device", device);
    g_signal_connect_swapped(button, "toggled", G_CALLBACK(on_toggled), self);
    gtk_box_append(self->list, button);
}

static void on_listed(G_GNUC_UNUSED GObject *source, GAsyncResult *result, void *data)
{
    g_autoptr(SlDeviceChooser) self = data;
    self->devices = g_task_propagate_pointer(G_TASK(result), NULL);
    if (!gtk_widget_get_root(GTK_WIDGET(self)))
        return;
    for (guint i = 0; i < self->devices->len; i++)
        add_device(self, &g_array_index(self->devices, SlDeviceStatus, i));
    const char *reason =
        self->devices->len > 0 ? g_array_index(self->devices, SlDeviceStatus, 0).reason : "";
    g_autofree char *note = *reason ? g_strdup_printf(_("No GPU can be used: %s."), reason) : NULL;
    sl_label_show(self->note, note);
    update(self);
    gtk_widget_child_focus(GTK_WIDGET(self->list), GTK_DIR_TAB_FORWARD);
}

static void list_in_thread(GTask *task, G_GNUC_UNUSED void *source, G_GNUC_UNUSED void *data,
                           G_GNUC_UNUSED GCancellable *cancellable)
{
    g_task_return_pointer(task, sl_list_devices(), (GDestroyNotify)g_array_unref);
}

/* Opening each GPU takes a moment, so they are listed once, and only on demand. */
static void on_map(SlDeviceChooser *self)
{
    update(self);
    if (self->is_listed_or_listing)
        return;
    self->is_listed_or_listing = true;
    g_autoptr(GTask) task = g_task_new(NULL, NULL, on_listed, g_object_ref(self));
    g_task_run_in_thread(task, list_in_thread);
}

void sl_device_chooser_set_document(SlDeviceChooser *self, SlDocument *document)
{
    self->document = sl_widget_follow(self, document, NULL, NULL);
}

static void sl_device_chooser_finalize(GObject *object)
{
    g_clear_pointer(&SL_DEVICE_CHOOSER(object)->devices, g_array_unref);
    g_object_unref(SL_DEVICE_CHOOSER(object)->group);
    G_OBJECT_CLASS(sl_device_chooser_parent_class)->finalize(object);
}

static void sl_device_chooser_class_init(SlDeviceChooserClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->finalize = sl_device_chooser_finalize;
    gtk_widget_class_set_template_from_resource(widget_class,
                                                SL_RESOURCE_PATH "/ui/device-chooser.ui");
    gtk_widget_class_bind_template_child(widget_class, SlDeviceChooser, list);
    gtk_widget_class_bind_template_child(widget_class, SlDeviceChooser, note);
    gtk_widget_class_bind_template_callback(widget_class, on_map);
}

static void sl_device_chooser_init(SlDeviceChooser *self)
{
    self->group = g_object_ref_sink(gtk_check_button_new());
    gtk_widget_init_template(GTK_WIDGET(self));
}
