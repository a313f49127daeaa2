/* The link between the rows of the table in view and their objects on the picture. A row is an
 * object if it has the columns x and y, or angle and rho; z and t say on which slice and when. */
#pragma once

#include "ui/gtk/document/document.h"

/* Brings the row's slice into view and emits row-chosen. A row below 0 chooses none. */
void sl_document_choose_row(SlDocument *self, const SlTable *table, int64_t row);

/* Chooses the object at a position in the image, or the nearest within `reach` pixels, or none. */
void sl_document_choose_at(SlDocument *self, SlPoint point, double reach);

/* Rows are known by their values, so a choice outlasts a table that is made again. -1 if absent. */
int64_t sl_document_find_chosen_row(SlDocument *self, const SlTable *table);

/* False unless the chosen row is an object on the pixels in view. It may lie on another slice. */
bool sl_document_get_chosen_object(SlDocument *self, SlOverlay *object);
