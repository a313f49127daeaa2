#include "ui/gtk/canvas/keys.h"

#include "ui/gtk/canvas/volume-tool.h"

#include <math.h>

#define KEY_PAN 48
#define KEY_DEGREES 5
#define LONG_STEP 16

typedef struct {
    SlStage *stage;
    const GPtrArray *tools;
    int dx, dy;    /* of an arrow */
    SlToolKey key; /* of any other */
} Binding;

/* The middle of the view, until something on this canvas is pointed at. */
static SlPoint pointed_pixel(SlStage *stage)
{
    SlPointerPosition pointer = sl_pointer_get_position(stage->document->pointer);
    if (pointer.is_set && pointer.is_on_side == stage->is_side && sl_stage_holds(stage, pointer.at))
        return pointer.at;
    SlViewport viewport = sl_stage_viewport(stage);
    return (SlPoint){fmax(floor(viewport.center_x), 0), fmax(floor(viewport.center_y), 0)};
}

static bool offer_to_tools(const Binding *binding, SlToolKey key, SlPoint pixel)
{
    for (guint i = 0; i < binding->tools->len; i++) {
        SlTool *tool = binding->tools->pdata[i];
        if (tool->methods->take_key && sl_tool_suits_picture(tool) &&
            tool->methods->take_key(tool, key, pixel))
            return true;
    }
    return false;
}

static gboolean on_pan(G_GNUC_UNUSED GtkWidget *widget, G_GNUC_UNUSED GVariant *none, void *data)
{
    const Binding *binding = data;
    if (sl_stage_shows_volume(binding->stage))
        sl_stage_turn_by(binding->stage, binding->dx * KEY_DEGREES, binding->dy * KEY_DEGREES);
    else
        sl_stage_pan_by(binding->stage, -binding->dx * KEY_PAN, -binding->dy * KEY_PAN);
    return TRUE;
}

static gboolean on_point(G_GNUC_UNUSED GtkWidget *widget, G_GNUC_UNUSED GVariant *none, void *data)
{
    const Binding *binding = data;
    SlStage *stage = binding->stage;
    if (!stage->picture.texture)
        return FALSE;
    SlPoint from = pointed_pixel(stage), to = {from.x + binding->dx, from.y + binding->dy};
    to = sl_stage_holds(stage, to) ? to : from;
    offer_to_tools(binding, SL_TOOL_KEY_MOVE, to);
    sl_pointer_move(stage->document->pointer, (SlPointerPosition){true, stage->is_side, true, to});
    if (!stage->is_side)
        sl_pointer_probe(stage->document->pointer, (int64_t)to.x, (int64_t)to.y);
    return TRUE;
}

static gboolean on_tool_key(GtkWidget *widget, G_GNUC_UNUSED GVariant *none, void *data)
{
    const Binding *binding = data;
    SlStage *stage = binding->stage;
    if (!stage->picture.texture)
        return FALSE;
    SlPoint pixel = pointed_pixel(stage);
    if (!offer_to_tools(binding, binding->key, pixel)) {
        if (binding->key != SL_TOOL_KEY_CLICK || stage->is_side)
            return FALSE;
        sl_row_choice_set_at(stage->document->row_choice, pixel,
                             LONG_STEP / sl_stage_viewport(stage).zoom);
    }
    gtk_widget_queue_draw(widget);
    return TRUE;
}

static void bind_key(GtkEventController *shortcuts, guint key, GdkModifierType modifiers,
                     GtkShortcutFunc handler, Binding binding)
{
    GtkShortcutAction *action =
        gtk_callback_action_new(handler, g_memdup2(&binding, sizeof binding), g_free);
    gtk_shortcut_controller_add_shortcut(
        GTK_SHORTCUT_CONTROLLER(shortcuts),
        gtk_shortcut_new(gtk_keyval_trigger_new(key, modifiers), action));
}

void sl_keys_attach(SlStage *stage, const GPtrArray *tools)
{
    static const struct {
        guint key;
        int dx, dy;
    } arrows[] = {
        {GDK_KEY_Left, -1, 0}, {GDK_KEY_Right, 1, 0}, {GDK_KEY_Up, 0, -1}, {GDK_KEY_Down, 0, 1}};
    static const struct {
        guint key;
        GdkModifierType modifiers;
        SlToolKey meaning;
    } others[] = {
        {GDK_KEY_space, 0, SL_TOOL_KEY_CLICK},
        {GDK_KEY_Return, 0, SL_TOOL_KEY_CONFIRM},
        {GDK_KEY_Home, 0, SL_TOOL_KEY_START},
        {GDK_KEY_End, 0, SL_TOOL_KEY_END},
        {GDK_KEY_Delete, 0, SL_TOOL_KEY_DELETE},
        {GDK_KEY_BackSpace, 0, SL_TOOL_KEY_DELETE},
        {GDK_KEY_Left, GDK_CONTROL_MASK, SL_TOOL_KEY_LEFT},
        {GDK_KEY_Right, GDK_CONTROL_MASK, SL_TOOL_KEY_RIGHT},
    };
    GtkEventController *shortcuts = gtk_shortcut_controller_new();
    for (size_t i = 0; i < G_N_ELEMENTS(arrows); i++) {
        Binding arrow = {stage, tools, .dx = arrows[i].dx, .dy = arrows[i].dy};
        bind_key(shortcuts, arrows[i].key, 0, on_pan, arrow);
        bind_key(shortcuts, arrows[i].key, GDK_SHIFT_MASK, on_point, arrow);
        arrow.dx *= LONG_STEP;
        arrow.dy *= LONG_STEP;
        bind_key(shortcuts, arrows[i].key, GDK_SHIFT_MASK | GDK_CONTROL_MASK, on_point, arrow);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        bind_key(shortcuts, others[i].key, others[i].modifiers, on_tool_key,
                 (Binding){stage, tools, .key = others[i].meaning});
    gtk_widget_add_controller(stage->widget, shortcuts);
}
