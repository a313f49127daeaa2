/* Undo and redo of the input, the steps and the display. Going to another step, slice or zoom is no
 * edit, but each edit comes back as it was seen. It emits history-changed. */
#pragma once

#include "ui/gtk/document/model.h"

#define SL_TYPE_HISTORY (sl_history_get_type())
G_DECLARE_FINAL_TYPE(SlHistory, sl_history, SL, HISTORY, GObject)

SlHistory *sl_history_new(SlModel *model);

bool sl_history_can_undo(SlHistory *self);
bool sl_history_can_redo(SlHistory *self);
void sl_history_undo(SlHistory *self);
void sl_history_redo(SlHistory *self);

/* The edits from a beginning to the next end or beginning make one entry. */
void sl_history_begin_gesture(SlHistory *self);
void sl_history_end_gesture(SlHistory *self);

/* Before an input that may prove unreadable: keeps the state, unless one is kept already. Undo and
 * redo drop it. */
void sl_history_keep_fallback(SlHistory *self);
void sl_history_drop_fallback(SlHistory *self);

/* Returns to the kept state as if nothing had been opened since. False if there is none. */
bool sl_history_fall_back(SlHistory *self);
