#include "ui/gtk/steps/input-settings.h"

#include "core/data/number.h"
#include "ui/gtk/document/marking.h"
#include "ui/gtk/widgets/field.h"

#define SIZE_DIGITS 6

static const struct {
    SlKind kind;
    const char *title;
} kinds[] = {
    {SL_KIND_INTENSITY, N_("Intensities")},
    {SL_KIND_VOLUME, N_("Volume")},
    {SL_KIND_PROJECTIONS, N_("Projections")},
    {SL_KIND_SINOGRAM, N_("Sinogram")},
    {SL_KIND_MASK, N_("Mask")},
    {SL_KIND_LABELS, N_("Labels")},
    {SL_KIND_CLASSES, N_("Classes")},
};

struct _SlInputSettings {
    GtkBox parent_instance;
    SlField *pixel_size, *known_length, *axes, *time_step;
    GtkWidget *line_button, *time_label, *colors_label;
    GtkLabel *line_label, *error;
    GtkDropDown *kind;
    GtkBox *colors;
    GtkWidget *color_buttons[SL_COMPOSITE_CHANNELS];

    SlDocument *document;
    bool is_updating;
};

G_DEFINE_FINAL_TYPE(SlInputSettings, sl_input_settings, GTK_TYPE_BOX)

/* An empty text leaves it to the file. */
static void reopen_with(SlInputSettings *self, const char *key, const char *text)
{
    SlModel *model = self->document->model;
    g_autoptr(SlLocation) present =
        sl_location_of(sl_model_get_input(model), sl_model_get_location(model)->name);
    SlOpenOptions options = present->options;
    g_autoptr(GError) error = NULL;
    if (g_str_equal(key, "axes"))
        options.axes = NULL;
    if (g_str_equal(key, "pixel-size")) {
        options.pixel_size = (SlPixelSize){0};
        options.default_spacing = 0;
    }
    if (!*text || sl_open_options_set(&options, key, text, &error))
        sl_opener_reopen(self->document->opener, &options);
    sl_label_show(self->error, error ? error->message : NULL);
}

/* A single comma between digits is a decimal comma, unless the text has a point too. */
static char *with_point(const char *text)
{
    const char *comma = strchr(text, ',');
    bool is_decimal = comma && comma == strrchr(text, ',') && comma > text && !strchr(text, '.') &&
                      g_ascii_isdigit(comma[-1]) && g_ascii_isdigit(comma[1]);
    return g_strstrip(g_strdelimit(g_strdup(text), is_decimal ? "," : "", '.'));
}

static void on_pixel_size(SlInputSettings *self, const char *text)
{
    g_autofree char *size = with_point(text);
    reopen_with(self, "pixel-size", size);
}

static void on_axes(SlInputSettings *self, const char *text)
{
    g_autofree char *letters = g_strstrip(g_ascii_strup(text, -1));
    reopen_with(self, "axes", letters);
}

static void on_kind(SlInputSettings *self)
{
    guint chosen = gtk_drop_down_get_selected(self->kind);
    if (self->document && !self->is_updating && chosen < G_N_ELEMENTS(kinds))
        reopen_with(self, "kind", sl_kind_name(kinds[chosen].kind));
}

/* The chosen ruler or else the last, of those on the input's own pixels. NULL if there is none. */
static const SlMark *find_ruler(SlInputSettings *self, SlMarkShape *ruler)
{
    const SlRecipe *recipe = sl_model_get_recipe(self->document->model);
    const SlMark *found = NULL;
    for (int note = 0; note < sl_recipe_count_notes(recipe); note++) {
        const SlMark *mark = sl_recipe_mark(recipe, note);
        g_auto(SlMarkShape) shape = {0};
        if (!mark ||
            !sl_mark_fits(mark, sl_model_get_input(self->document->model)->info.shape,
                          &(SlContent){.plane = SL_PLANE_XY}) ||
            !sl_mark_shape_parse(mark->shape, &shape, NULL) || shape.kind != SL_MARK_RULER ||
            sl_mark_length(&shape, (SlPixelSize){0}) == 0)
            continue;
        found = mark;
        *ruler = shape;
        if (note == sl_toolbox_get(self->document->toolbox).mark)
            break;
    }
    return found;
}

/* Pixels that are known not to be square keep their proportions. */
static void on_known_length(SlInputSettings *self, const char *text)
{
    SlMarkShape ruler;
    SlPixelSize length, size = sl_model_get_input(self->document->model)->info.pixel_size;
    g_autofree char *typed = with_point(text);
    g_autoptr(GError) error = NULL;
    if (!*typed || !find_ruler(self, &ruler))
        return;
    if (!sl_pixel_size_parse(typed, &length, &error)) {
        sl_label_show(self->error, error->message);
        return;
    }
    size = sl_pixel_size_is_known(size) ? size : (SlPixelSize){1, 1, 1};
    double factor = length.x / sl_mark_length(&ruler, size);
    SlNumberText x = sl_number_format_digits(factor * size.x, SIZE_DIGITS);
    SlNumberText y = sl_number_format_digits(factor * size.y, SIZE_DIGITS);
    g_autofree char *both = size.x == size.y ? g_strdup_printf("%sum", x.text)
                                             : g_strdup_printf("%s,%sum", x.text, y.text);
    reopen_with(self, "pixel-size", both);
}

static void on_draw_line(SlInputSettings *self)
{
    sl_document_select(self->document, SL_STEP_INPUT);
    sl_toolbox_take(self->document->toolbox, SL_HAND_RULER);
}

static void on_time_step(SlInputSettings *self, const char *text)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"", 1},           {"s", 1},    {"ms", 1e-3}, {"us", 1e-6},
                 {"\u00b5s", 1e-6}, {"min", 60}, {"h", 3600}};
    g_autofree char *typed = with_point(text);
    char *unit;
    double value = g_ascii_strtod(typed, &unit), seconds = NAN;
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (g_ascii_strcasecmp(unit + strspn(unit, " "), units[i].name) == 0 && value > 0)
            seconds = value * units[i].seconds;
    bool is_valid = !*typed || isfinite(seconds);
    if (is_valid)
        sl_document_set_time_step(self->document, seconds);
    sl_label_show(self->error,
                  is_valid ? NULL : _("A time step is a number above 0, in s, ms, µs, min or h."));
}

static void on_colored(SlInputSettings *self, GtkWidget *button)
{
    for (int channel = 0; channel < SL_COMPOSITE_CHANNELS; channel++)
        if (button == self->color_buttons[channel])
            sl_document_set_channel_color(self->document, channel, sl_color_button_get(button));
}

static char *describe_pixel_size(const SlImageInfo *info)
{
    SlPixelSize size = info->pixel_size;
    bool has_depth = info->shape.z > 1 && size.z > 0 && size.z != size.x;
    if (!sl_pixel_size_is_known(size))
        return g_strdup("");
    GString *text = g_string_new(sl_number_format_digits(size.x, SIZE_DIGITS).text);
    if (has_depth || size.y != size.x)
        g_string_append_printf(text, ", %s", sl_number_format_digits(size.y, SIZE_DIGITS).text);
    if (has_depth)
        g_string_append_printf(text, ", %s", sl_number_format_digits(size.z, SIZE_DIGITS).text);
    return g_string_free(g_string_append(text, " \u00b5m"), FALSE);
}

static void update_line(SlInputSettings *self, const SlImageInfo *info)
{
    SlMarkShape ruler;
    const SlMark *mark = find_ruler(self, &ruler);
    g_autofree char *length =
        mark && sl_pixel_size_is_known(info->pixel_size)
            ? sl_length_describe(sl_mark_length(&ruler, info->pixel_size), 1, info->pixel_size)
            : NULL;
    g_autofree char *label = g_strdup_printf(_("Length of %s"), mark ? mark->text : "");
    sl_label_show(self->line_label, mark && *mark->text ? label : _("Known length"));
    sl_field_show(self->known_length, length ? length : "");
    gtk_widget_set_visible(GTK_WIDGET(self->known_length), mark != NULL);
    gtk_widget_set_visible(self->line_button, !mark);
}

static void update_colors(SlInputSettings *self, const SlImageInfo *info)
{
    int count = info->is_color || info->shape.c == 1 ? 0 : (int)info->shape.c;
    gtk_widget_set_visible(self->colors_label, count > 0);
    gtk_widget_set_visible(GTK_WIDGET(self->colors), count > 0);
    for (int channel = 0; channel < SL_COMPOSITE_CHANNELS; channel++) {
        GtkWidget **button = &self->color_buttons[channel];
        if (!*button && channel < count) {
            g_autofree char *title = g_strdup_printf(_("Colour of Channel %d"), channel);
            gtk_box_append(self->colors, *button = sl_color_button_new(title));
            g_signal_connect_swapped(*button, "color-set", G_CALLBACK(on_colored), self);
        }
        if (*button)
            gtk_widget_set_visible(*button, channel < count);
        if (channel < count)
            sl_color_button_show(*button, sl_document_get_channel_color(self->document, channel));
    }
}

static void update(SlInputSettings *self)
{
    const SlSource *input = sl_model_get_input(self->document->model);
    if (!input || !gtk_widget_get_mapped(GTK_WIDGET(self)) ||
        sl_opener_is_busy(self->document->opener))
        return;
    const SlImageInfo *info = &input->info;
    const char *axes = sl_model_get_location(self->document->model)->options.axes;
    double seconds = sl_document_get_time_step(self->document);
    g_autofree char *size = describe_pixel_size(info), *letters = sl_source_letters(input);
    g_autofree char *time = g_strconcat(sl_number_format(seconds).text, " s", NULL);
    sl_field_show(self->pixel_size, size);
    sl_field_show(self->axes, axes ? axes : "");
    gtk_entry_set_placeholder_text(GTK_ENTRY(self->axes), letters);
    sl_field_show(self->time_step, seconds > 0 ? time : "");
    gtk_widget_set_visible(self->time_label, info->shape.t > 1);
    gtk_widget_set_visible(GTK_WIDGET(self->time_step), info->shape.t > 1);
    self->is_updating = true;
    for (guint i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (kinds[i].kind == info->kind)
            gtk_drop_down_set_selected(self->kind, i);
    self->is_updating = false;
    update_line(self, info);
    update_colors(self, info);
}

void sl_input_settings_set_document(SlInputSettings *self, SlDocument *document)
{
    self->document = sl_widget_follow(self, document, G_CALLBACK(update), "input-changed",
                                      "opening-changed", "recipe-changed", "tool-changed", NULL);
    g_signal_connect_after(self, "map", G_CALLBACK(update), NULL);
}

static void sl_input_settings_class_init(SlInputSettingsClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    g_type_ensure(SL_TYPE_FIELD);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                SL_RESOURCE_PATH "/ui/input-settings.ui");
    gtk_widget_class_bind_template_child(widget_class, SlInputSettings, pixel_size);
    gtk_widget_class_bind_template_child(widget_class, SlInputSettings, known_length);
    gtk_widget_class_bind_template_child(widget_class, SlInputSettings, axes);
    gtk_widget_class_bind_template_child(widget_class, SlInputSettings, time_step);
    gtk_widget_class_bind_template_child(widget_class, SlInputSettings, line_button);
    gtk_widget_class_bind_template_child(widget_class, SlInputSettings, time_label);
    gtk_widget_class_bind_template_child(widget_class, SlInputSettings, colors_label);
    gtk_widget_class_bind_template_child(widget_class, SlInputSettings, line_label);
    gtk_widget_class_bind_template_child(widget_class, SlInputSettings, error);
    gtk_widget_class_bind_template_child(widget_class, SlInputSettings, kind);
    gtk_widget_class_bind_template_child(widget_class, SlInputSettings, colors);
    gtk_widget_class_bind_template_callback(widget_class, on_pixel_size);
    gtk_widget_class_bind_template_callback(widget_class, on_known_length);
    gtk_widget_class_bind_template_callback(widget_class, on_draw_line);
    gtk_widget_class_bind_template_callback(widget_class, on_axes);
    gtk_widget_class_bind_template_callback(widget_class, on_kind);
    gtk_widget_class_bind_template_callback(widget_class, on_time_step);
}

static void sl_input_settings_init(SlInputSettings *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    g_autoptr(GtkStringList) titles = gtk_string_list_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        gtk_string_list_append(titles, _(kinds[i].title));
    gtk_drop_down_set_model(self->kind, G_LIST_MODEL(titles));
}
