/* The parameters that are edited on the picture: a mask, a rectangle and a point. */
#pragma once

#include "ui/gtk/document/document.h"

/* The mask that is drawn for the step in view, or its rectangle, to be freed; or NULL. */
SlOutline *sl_document_get_outline(SlDocument *self);

/* Also ends the drawing. */
void sl_document_set_outline(SlDocument *self, const char *text);

/* False if there is no such point, or it is `auto` and has not been found yet. */
bool sl_document_get_point(SlDocument *self, SlPoint *point);
void sl_document_set_point(SlDocument *self, SlPoint point);
