#include "ui/gtk/widgets/widgets.h"

#include "core/data/number.h"
#include "resources/resources.h"

#include <string.h>

void sl_widgets_init(void)
{
    sl_register_resource();
    GdkDisplay *display = gdk_display_get_default();
    gtk_icon_theme_add_resource_path(gtk_icon_theme_get_for_display(display),
                                     SL_RESOURCE_PATH "/icons");
    gtk_window_set_default_icon_name(SL_APP_ID);
    g_autoptr(GtkCssProvider) style = gtk_css_provider_new();
    gtk_css_provider_load_from_resource(style, SL_RESOURCE_PATH "/window.css");
    gtk_style_context_add_provider_for_display(display, GTK_STYLE_PROVIDER(style),
                                               GTK_STYLE_PROVIDER_PRIORITY_APPLICATION);
}

typedef struct {
    GtkWidget *widget;
    SlDocument *document;
} Follower;

/* The set of widgets that hold the document. */
static GHashTable *followers_of(SlDocument *document)
{
    if (!g_object_get_data(G_OBJECT(document), "sl-followers"))
        g_object_set_data_full(G_OBJECT(document), "sl-followers", g_hash_table_new(NULL, NULL),
                               (GDestroyNotify)g_hash_table_unref);
    return g_object_get_data(G_OBJECT(document), "sl-followers");
}

static void free_follower(void *data)
{
    g_autofree Follower *follower = data;
    g_hash_table_remove(followers_of(follower->document), follower->widget);
    g_object_unref(follower->document);
}

SlDocument *sl_widget_follow(void *widget, SlDocument *document, GCallback update, ...)
{
    va_list signals;
    va_start(signals, update);
    for (const char *name = va_arg(signals, const char *); name;
         name = va_arg(signals, const char *))
        g_signal_connect_object(sl_document_find_emitter(document, name), name, update, widget,
                                G_CONNECT_SWAPPED);
    va_end(signals);
    if (g_hash_table_add(followers_of(document), widget))
        g_object_set_data_full(
            widget, "sl-document",
            g_memdup2(&(Follower){widget, g_object_ref(document)}, sizeof(Follower)),
            free_follower);
    return document;
}

void sl_widgets_dispose_strays(SlDocument *document)
{
    g_autoptr(GList) widgets = g_hash_table_get_keys(followers_of(document));
    for (GList *link = widgets; link; link = link->next) {
        while (g_hash_table_contains(followers_of(document), link->data) &&
               !gtk_widget_get_root(link->data)) {
            GtkWidget *top = link->data;
            while (gtk_widget_get_parent(top))
                top = gtk_widget_get_parent(top);
            g_autoptr(GObject) stray = g_object_ref(G_OBJECT(top));
            g_object_run_dispose(stray);
            g_object_set_data(stray, "sl-document", NULL);
        }
    }
}

void sl_widget_set_accessible_name(void *widget, const char *name)
{
    gtk_accessible_update_property(widget, GTK_ACCESSIBLE_PROPERTY_LABEL, name, -1);
}

void sl_widget_set_css_class(void *widget, const char *css_class, bool is_set)
{
    if (is_set == (bool)gtk_widget_has_css_class(widget, css_class))
        return;
    if (is_set)
        gtk_widget_add_css_class(widget, css_class);
    else
        gtk_widget_remove_css_class(widget, css_class);
}

/* By the property, so that a program built for an older GTK also finds it. */
double sl_widget_get_device_scale(GtkWidget *widget)
{
    GtkNative *native = gtk_widget_get_native(widget);
    GdkSurface *surface = native ? gtk_native_get_surface(native) : NULL;
    double scale = gtk_widget_get_scale_factor(widget);
    if (surface && g_object_class_find_property(G_OBJECT_GET_CLASS(surface), "scale"))
        g_object_get(surface, "scale", &scale, NULL);
    return scale;
}

GtkWidget *sl_icon_button_new(GType type, const char *name, const char *icon, const char *title)
{
    GtkWidget *button = g_object_new(type, "name", name, "icon-name", icon, "tooltip-text", title,
                                     "has-frame", FALSE, NULL);
    sl_widget_set_accessible_name(button, title);
    return button;
}

GtkWidget *sl_color_button_new(const char *title)
{
    GtkWidget *button = g_object_new(GTK_TYPE_COLOR_BUTTON, "title", title, "tooltip-text", title,
                                     "use-alpha", FALSE, NULL);
    sl_widget_set_accessible_name(gtk_widget_get_first_child(button), title);
    return button;
}

uint32_t sl_color_button_get(GtkWidget *button)
{
    GdkRGBA color;
    gtk_color_chooser_get_rgba(GTK_COLOR_CHOOSER(button), &color);
    return (uint32_t)(lroundf(255 * color.red) << 16 | lroundf(255 * color.green) << 8 |
                      lroundf(255 * color.blue));
}

void sl_color_button_show(GtkWidget *button, uint32_t color)
{
    if (sl_color_button_get(button) != (color & 0xffffff))
        gtk_color_chooser_set_rgba(GTK_COLOR_CHOOSER(button),
                                   &(GdkRGBA){(float)(color >> 16 & 0xff) / 255,
                                              (float)(color >> 8 & 0xff) / 255,
                                              (float)(color & 0xff) / 255, 1});
}

GtkCheckButton *sl_swatch_check_button_new(const char *name, const char *title)
{
    GtkWidget *label =
        g_object_new(GTK_TYPE_LABEL, "ellipsize", PANGO_ELLIPSIZE_END, "max-width-chars", 12, NULL);
    GtkCheckButton *check = g_object_new(GTK_TYPE_CHECK_BUTTON, "name", name, "child", label,
                                         "tooltip-text", title, NULL);
    sl_widget_set_accessible_name(check, title);
    return check;
}

void sl_check_button_show_swatch(GtkCheckButton *check, int index, SlChannel channel)
{
    g_autofree char *number = g_strdup_printf("%d", index);
    g_autofree char *markup = g_markup_printf_escaped(
        "<span color='#%06x'>■</span> %s", channel.color, channel.name ? channel.name : number);
    GtkLabel *label = GTK_LABEL(gtk_check_button_get_child(check));
    if (!g_str_equal(gtk_label_get_label(label), markup))
        gtk_label_set_markup(label, markup);
}

void sl_toggle_if_shown(void *button)
{
    if (gtk_widget_is_visible(button) && gtk_widget_is_sensitive(button))
        g_signal_emit_by_name(button, "clicked");
}

void sl_cancel_and_clear(GCancellable **cancellable)
{
    g_cancellable_cancel(*cancellable);
    g_clear_object(cancellable);
}

void sl_menu_add(GMenu *menu, const char *label, const char *action, GVariant *target)
{
    /* In a menu, a single underscore would mark a mnemonic. */
    g_autoptr(GString) plain = g_string_new(label);
    g_string_replace(plain, "_", "__", 0);
    g_autoptr(GMenuItem) item = g_menu_item_new(plain->str, NULL);
    g_menu_item_set_action_and_target_value(item, action, target);
    g_menu_append_item(menu, item);
}

bool sl_read_number(SlDocument *document, const char *text, double *value)
{
    g_autofree char *with_point = g_strdelimit(g_strdup(text), ",", '.');
    if (sl_number_parse(with_point, value))
        return true;
    g_autofree char *message = g_strdup_printf(_("“%s” is not a number"), text);
    sl_notifier_tell(document->notifier, message);
    return false;
}

void sl_label_show(GtkLabel *label, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text ? text : "", -1);
    if (!g_str_equal(valid, gtk_label_get_text(label)))
        gtk_label_set_text(label, valid);
    gtk_widget_set_visible(GTK_WIDGET(label), *valid != '\0');
}

const char *sl_without_subject(const char *message, const char *subject)
{
    size_t length = strlen(subject);
    return g_str_has_prefix(message, subject) && g_str_has_prefix(message + length, ": ")
               ? message + length + 2
               : message;
}

const char *sl_step_title(SlDocument *document, int step)
{
    const SlStep *found = sl_model_get_step(document->model, step);
    return found ? _(found->op->title) : _("Input");
}

char *sl_step_distinct_title(const SlRecipe *recipe, int step)
{
    if (step < 0)
        return g_strdup(_("Input"));
    const SlStep *own = sl_recipe_step(recipe, step);
    int count = 0, number = 0;
    for (int i = 0; i < sl_recipe_length(recipe); i++) {
        count += sl_recipe_step(recipe, i)->op == own->op;
        number = i == step ? count : number;
    }
    if (count == 1)
        return g_strdup(_(own->op->title));
    return own->name ? g_strdup_printf("%s (%s)", _(own->op->title), own->name)
                     : g_strdup_printf("%s %d", _(own->op->title), number);
}

char *sl_step_caption(SlDocument *document, int step)
{
    const char *title = sl_step_title(document, step);
    return sl_model_get_step(document->model, step) ? g_strdup_printf("%d. %s", step + 1, title)
                                                    : g_strdup(title);
}

char *sl_suggest_file_name(SlDocument *document, const char *extension)
{
    SlSource *input = sl_model_get_input(document->model);
    const SlStep *step =
        sl_model_get_step(document->model, sl_model_get_view(document->model).content.step);
    g_autofree char *stem = g_filename_display_basename(input ? input->name : "steps");
    char *dot = strrchr(stem, '.');
    if (dot && dot != stem)
        *dot = '\0';
    return g_strdup_printf("%s-%s.%s", g_strdelimit(stem, ":", '-'), step ? step->op->id : "input",
                           extension);
}

char *sl_source_title(const SlSource *source)
{
    if (g_str_has_prefix(source->name, SL_SAMPLE_PREFIX))
        for (int i = 0; i < sl_sample_count(); i++)
            if (g_str_equal(source->name + strlen(SL_SAMPLE_PREFIX), sl_sample_get(i)->name))
                return g_strdup(_(sl_sample_get(i)->title));
    return g_filename_display_basename(source->name);
}

char *sl_lengths_summary(const char *lengths, SlDtype dtype)
{
    GString *text = g_string_new(lengths);
    g_string_replace(text, " x ", " × ", 0);
    g_string_append_printf(text, ", %s", sl_dtype_name(dtype));
    return g_string_free(text, FALSE);
}

static char *list_letters(SlShape shape)
{
    return g_strconcat(shape.t > 1 ? "T" : "", shape.z > 1 ? "Z" : "", shape.c > 1 ? "C" : "", "YX",
                       NULL);
}

char *sl_source_letters(const SlSource *source)
{
    SlShape shape = source->info.shape;
    shape.c = source->info.is_color ? 1 : shape.c;
    g_autofree char *letters = list_letters(shape);
    return g_strconcat(letters, source->info.is_color ? "C" : "", NULL);
}

char *sl_source_summary(const SlSource *source)
{
    SlShape shape = source->info.shape;
    const char *colors = !source->info.is_color ? NULL
                         : shape.c == 3         ? " RGB"
                         : shape.c == 4         ? " RGBA"
                                                : NULL;
    shape.c = colors ? 1 : shape.c;
    g_autofree char *lengths = sl_shape_describe(shape);
    g_autofree char *summary = sl_lengths_summary(lengths, source->dtype);
    g_autofree char *letters = list_letters(shape);
    return g_strconcat(letters, " ", summary, colors, NULL);
}
