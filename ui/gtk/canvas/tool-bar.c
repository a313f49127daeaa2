#include "ui/gtk/canvas/tool-bar.h"

#include "ui/gtk/document/painting.h"

#define BRUSH_GROWTH 1.3

static const struct {
    const char *title, *hint;
    guint key;
    bool starts_group;
} tools[SL_HAND_COUNT] = {
    {N_("Move"), NULL, GDK_KEY_v, false},
    {N_("Brush"), N_("Paint a few strokes on each class. Keys 1 to 9 choose the class."), GDK_KEY_p,
     true},
    {N_("Eraser"), N_("Drag over the strokes that are wrong."), GDK_KEY_e, false},
    {N_("Seed a Class"), N_("Click a spot whose colour is to be a class."), GDK_KEY_s, false},
    {N_("Ruler"), N_("Drag from end to end."), GDK_KEY_r, true},
    {N_("Angle"), N_("Click the end of one arm, the vertex, then the end of the other."), GDK_KEY_g,
     false},
    {N_("Rectangular Region"), N_("Drag from corner to corner."), GDK_KEY_m, false},
    {N_("Elliptical Region"), N_("Drag from corner to corner."), GDK_KEY_o, false},
    {N_("Polygonal Region"), N_("Click each corner, then the first again."), GDK_KEY_l, false},
    {N_("Arrow"), N_("Drag from the tail to the head."), GDK_KEY_a, true},
    {N_("Text"), N_("Click where the text is to start."), GDK_KEY_t, false},
};

struct _SlToolBar {
    GtkBox parent_instance;
    GtkToggleButton *buttons[SL_HAND_COUNT];
    SlDocument *document;
};

G_DEFINE_FINAL_TYPE(SlToolBar, sl_tool_bar, GTK_TYPE_BOX)

const char *sl_hand_hint(SlHand hand)
{
    return tools[hand].hint ? _(tools[hand].hint) : NULL;
}

/* The keys then act on the picture. */
static void take(SlToolBar *self, SlHand hand)
{
    sl_document_take_tool(self->document, hand);
    gtk_widget_activate_action(GTK_WIDGET(self), "win.focus-picture", NULL);
}

static void on_clicked(SlToolBar *self, GtkToggleButton *button)
{
    for (SlHand hand = 0; hand < SL_HAND_COUNT; hand++)
        if (button == self->buttons[hand])
            take(self, hand);
}

static void update(SlToolBar *self)
{
    for (SlHand hand = 0; hand < SL_HAND_COUNT; hand++)
        gtk_toggle_button_set_active(self->buttons[hand],
                                     hand == sl_toolbox_get(self->document->toolbox).hand);
}

bool sl_tool_bar_take_key(SlToolBar *self, guint key)
{
    SlToolbox *toolbox = self->document->toolbox;
    SlToolSettings settings = sl_toolbox_get(toolbox);
    int painted = sl_toolbox_find_step(toolbox, SL_HAND_BRUSH);
    if (!gtk_widget_get_mapped(GTK_WIDGET(self)))
        return false;
    if (key == GDK_KEY_bracketleft || key == GDK_KEY_bracketright) {
        settings.brush_size = key == GDK_KEY_bracketleft ? floor(settings.brush_size / BRUSH_GROWTH)
                                                         : ceil(settings.brush_size * BRUSH_GROWTH);
        sl_toolbox_set(toolbox, settings);
        return true;
    }
    if (key >= GDK_KEY_1 && key <= GDK_KEY_9 && painted >= 0) {
        sl_document_paint_class(self->document, painted, (int)(key - GDK_KEY_0));
        return true;
    }
    for (SlHand hand = 0; hand < SL_HAND_COUNT; hand++) {
        if (gdk_keyval_to_lower(key) == tools[hand].key) {
            take(self, hand);
            return true;
        }
    }
    return false;
}

void sl_tool_bar_set_document(SlToolBar *self, SlDocument *document)
{
    self->document = sl_widget_follow(self, document, G_CALLBACK(update), "tool-changed", NULL);
    update(self);
}

static void sl_tool_bar_class_init(SlToolBarClass *class)
{
    gtk_widget_class_set_accessible_role(GTK_WIDGET_CLASS(class), GTK_ACCESSIBLE_ROLE_TOOLBAR);
}

static void sl_tool_bar_init(SlToolBar *self)
{
    gtk_orientable_set_orientation(GTK_ORIENTABLE(self), GTK_ORIENTATION_VERTICAL);
    for (SlHand hand = 0; hand < SL_HAND_COUNT; hand++) {
        g_autofree char *name = g_strconcat("tool-", sl_hand_names[hand], NULL);
        g_autofree char *icon = g_strconcat("slicelens-", sl_hand_names[hand], "-symbolic", NULL);
        g_autofree char *tooltip = g_strdup_printf("%s (%c)", _(tools[hand].title),
                                                   g_ascii_toupper((char)tools[hand].key));
        GtkWidget *button = g_object_new(GTK_TYPE_TOGGLE_BUTTON, "name", name, "icon-name", icon,
                                         "tooltip-text", tooltip, "has-frame", FALSE, NULL);
        self->buttons[hand] = GTK_TOGGLE_BUTTON(button);
        sl_widget_set_accessible_name(button, _(tools[hand].title));
        g_signal_connect_swapped(button, "clicked", G_CALLBACK(on_clicked), self);
        if (tools[hand].starts_group)
            gtk_box_append(GTK_BOX(self), gtk_separator_new(GTK_ORIENTATION_HORIZONTAL));
        gtk_box_append(GTK_BOX(self), button);
    }
}
