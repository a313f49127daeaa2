/* Undo and redo of the input, the steps and the display. Going to another step, slice or zoom is no
 * edit, but each edit comes back as it was seen. */
#pragma once

#include "ui/gtk/document/document.h"

bool sl_document_can_undo(SlDocument *self);
bool sl_document_can_redo(SlDocument *self);
void sl_document_undo(SlDocument *self);
void sl_document_redo(SlDocument *self);

/* The edits from a beginning to the next end or beginning make one entry. */
void sl_document_begin_gesture(SlDocument *self);
void sl_document_end_gesture(SlDocument *self);
