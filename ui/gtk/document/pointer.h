/* The pixel that the user points at, and its values. It emits pointed when the position changes,
 * probed when the values do, and picked (an SlProbe) with the answer to sl_pointer_pick(). */
#pragma once

#include "ui/gtk/document/scheduler.h"

#define SL_TYPE_POINTER (sl_pointer_get_type())
G_DECLARE_FINAL_TYPE(SlPointer, sl_pointer, SL, POINTER, GObject)

typedef struct {
    bool is_set;
    bool is_on_side; /* in the picture beside the frame's */
    bool is_from_keys;
    SlPoint at;
} SlPointerPosition;

SlPointer *sl_pointer_new(SlModel *model, SlScheduler *scheduler);

SlPointerPosition sl_pointer_get_position(SlPointer *self);
void sl_pointer_move(SlPointer *self, SlPointerPosition position);

/* Asks for a pixel's values. A later question may replace this one. */
void sl_pointer_probe(SlPointer *self, int64_t x, int64_t y);
SlProbe sl_pointer_get_probe(SlPointer *self);

/* The same for a click: no probe replaces it. */
void sl_pointer_pick(SlPointer *self, int64_t x, int64_t y);
