#include "ui/gtk/document/toolbox.h"

#include "ui/gtk/document/signals.h"

/* The brush starts as this share of the image's width, and at least so many pixels wide. */
#define BRUSH_SHARE (1.0 / 80)
#define MIN_FIRST_BRUSH 3

const char *const sl_hand_names[] = {"move",      "brush",   "eraser",  "seed",  "ruler", "angle",
                                     "rectangle", "ellipse", "polygon", "arrow", "text",  NULL};

struct _SlToolbox {
    GObject parent_instance;
    SlModel *model;
    SlToolSettings settings;
    int notes; /* as last counted */
};

G_DEFINE_FINAL_TYPE(SlToolbox, sl_toolbox, G_TYPE_OBJECT)

SlToolSettings sl_toolbox_get(SlToolbox *self)
{
    return self->settings;
}

void sl_toolbox_set(SlToolbox *self, SlToolSettings settings)
{
    self->settings = settings;
    self->settings.brush_size = CLAMP(round(settings.brush_size), 1, SL_MAX_BRUSH_SIZE);
    g_signal_emit_by_name(self, "tool-changed");
}

void sl_toolbox_take(SlToolbox *self, SlHand hand)
{
    self->settings.hand = hand;
    g_signal_emit_by_name(self, "tool-changed");
}

void sl_toolbox_choose_mark(SlToolbox *self, int mark)
{
    if (mark == self->settings.mark)
        return;
    self->settings.mark = mark;
    g_signal_emit_by_name(self, "tool-changed");
}

void sl_toolbox_ask_for_text(SlToolbox *self)
{
    g_signal_emit_by_name(self, "text-wanted");
}

bool sl_hand_suits(SlHand hand, const SlOp *op)
{
    return hand == SL_HAND_SEED
               ? op->hooks.seeds_key != NULL
               : (hand == SL_HAND_BRUSH || hand == SL_HAND_ERASER) && op->hooks.paint;
}

int sl_toolbox_find_step(SlToolbox *self, SlHand hand)
{
    int found = -1, in_view = sl_model_get_view(self->model).content.step;
    for (int index = 0; index < sl_model_count_steps(self->model); index++) {
        const SlStep *step = sl_model_get_step(self->model, index);
        if (!step->is_bypassed && sl_hand_suits(hand, step->op) && (found < 0 || index <= in_view))
            found = index;
    }
    return found;
}

/* A tool goes with its step, and the choice with any mark that is removed. */
static void on_recipe_changed(SlToolbox *self)
{
    int notes = sl_recipe_count_notes(sl_model_get_recipe(self->model));
    SlHand hand = self->settings.hand;
    if (notes < self->notes)
        sl_toolbox_choose_mark(self, -1);
    self->notes = notes;
    if (hand >= SL_HAND_BRUSH && hand <= SL_HAND_SEED && sl_toolbox_find_step(self, hand) < 0)
        sl_toolbox_take(self, SL_HAND_MOVE);
}

static void on_input_changed(SlToolbox *self)
{
    double width = (double)sl_model_get_input(self->model)->info.shape.x;
    sl_toolbox_set(
        self, (SlToolSettings){SL_HAND_MOVE, 1, fmax(BRUSH_SHARE * width, MIN_FIRST_BRUSH), -1});
}

static void sl_toolbox_finalize(GObject *object)
{
    g_object_unref(SL_TOOLBOX(object)->model);
    G_OBJECT_CLASS(sl_toolbox_parent_class)->finalize(object);
}

static void sl_toolbox_class_init(SlToolboxClass *class)
{
    G_OBJECT_CLASS(class)->finalize = sl_toolbox_finalize;
    sl_signal_add(class, "tool-changed", 0, G_TYPE_NONE);
    sl_signal_add(class, "text-wanted", 0, G_TYPE_NONE);
}

static void sl_toolbox_init(SlToolbox *self)
{
    self->settings = (SlToolSettings){SL_HAND_MOVE, 1, MIN_FIRST_BRUSH, -1};
}

SlToolbox *sl_toolbox_new(SlModel *model)
{
    SlToolbox *self = g_object_new(SL_TYPE_TOOLBOX, NULL);
    self->model = g_object_ref(model);
    sl_signal_listen(self, model, "input-changed", G_CALLBACK(on_input_changed));
    sl_signal_listen(self, model, "recipe-changed", G_CALLBACK(on_recipe_changed));
    return self;
}
