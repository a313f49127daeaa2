/* The tool in hand and its settings. None of them is an edit. It emits tool-changed, and
 * text-wanted when the chosen mark needs its text typed. */
#pragma once

#include "ui/gtk/document/model.h"

#define SL_TYPE_TOOLBOX (sl_toolbox_get_type())
G_DECLARE_FINAL_TYPE(SlToolbox, sl_toolbox, SL, TOOLBOX, GObject)

typedef enum {
    SL_HAND_MOVE,
    SL_HAND_BRUSH,
    SL_HAND_ERASER,
    SL_HAND_SEED,
    SL_HAND_RULER,
    SL_HAND_ANGLE,
    SL_HAND_RECTANGLE,
    SL_HAND_ELLIPSE,
    SL_HAND_POLYGON,
    SL_HAND_ARROW,
    SL_HAND_TEXT,
    SL_HAND_COUNT,
} SlHand;

/* NULL-terminated, in that order. */
extern const char *const sl_hand_names[];

typedef struct {
    SlHand hand;
    int brush_class;   /* from 1 */
    double brush_size; /* its diameter in the image's pixels */
    int mark;          /* the chosen one among the recipe's notes, or -1 */
} SlToolSettings;

#define SL_MAX_BRUSH_SIZE 200

SlToolbox *sl_toolbox_new(SlModel *model);

SlToolSettings sl_toolbox_get(SlToolbox *self);
void sl_toolbox_set(SlToolbox *self, SlToolSettings settings);
void sl_toolbox_take(SlToolbox *self, SlHand hand);
void sl_toolbox_choose_mark(SlToolbox *self, int mark);
void sl_toolbox_ask_for_text(SlToolbox *self);

/* The step that the brush or the seeds are for: the last one up to the step in view, or else the
 * first after it. -1 if there is none. */
int sl_toolbox_find_step(SlToolbox *self, SlHand hand);

/* Whether that hand works on steps of the operation. */
bool sl_hand_suits(SlHand hand, const SlOp *op);
