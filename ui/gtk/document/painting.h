/* The user's commands on a step that learns from strokes. `index` is such a step. */
#pragma once

#include "core/data/strokes.h"
#include "ui/gtk/document/document.h"

#define SL_MAX_BRUSH_CLASSES 16

/* Takes a tool. One that needs a step adds it, or brings it into view. */
void sl_document_take_tool(SlDocument *self, SlHand hand);

/* True if the frame has the pixels that the step reads, so that it can be painted or clicked. */
bool sl_document_shows_pixels_of(SlDocument *self, int index);

/* The text of its strokes. It is empty while the step has a file of examples, or applies a model.
 */
const char *sl_document_get_strokes(SlDocument *self, int index);
/* They take the place of such a file or model. */
void sl_document_set_strokes(SlDocument *self, int index, const char *strokes);

/* Whether it applies what was learned elsewhere. */
bool sl_document_applies_model(SlDocument *self, int index);
/* Whether all that it lacks is the strokes of two classes. False for any other step. */
bool sl_document_awaits_paint(SlDocument *self, int index);

/* As sl_class_list_parse() gives it, with two classes or more, and all that have strokes. */
GArray *sl_document_list_classes(SlDocument *self, int index);
void sl_document_set_classes(SlDocument *self, int index, const GArray *classes);

/* Takes the brush with this class, which may be the first one after those that there are. */
void sl_document_paint_class(SlDocument *self, int index, int number);
/* With its strokes. The classes after it move up. */
void sl_document_remove_class(SlDocument *self, int index, int number);
