/* The chosen row of the table in view, and its object on the picture. A row is an object if it has
 * columns with the roles x and y, or angle and rho. It emits row-chosen. */
#pragma once

#include "ui/gtk/document/pointer.h"

#define SL_TYPE_ROW_CHOICE (sl_row_choice_get_type())
G_DECLARE_FINAL_TYPE(SlRowChoice, sl_row_choice, SL, ROW_CHOICE, GObject)

SlRowChoice *sl_row_choice_new(SlModel *model, SlScheduler *scheduler, SlPointer *pointer);

/* Brings the row's slice into view. A row below 0 chooses none. */
void sl_row_choice_set(SlRowChoice *self, const SlTable *table, int64_t row);

/* Chooses the object at a position in the image, or the nearest within `reach` pixels, or none. */
void sl_row_choice_set_at(SlRowChoice *self, SlPoint point, double reach);

/* Rows are known by their values, so a choice outlasts a table that is made again. -1 if absent. */
int64_t sl_row_choice_find(SlRowChoice *self, const SlTable *table);

/* False unless the chosen row is an object on the pixels in view. It may lie on another slice. */
bool sl_row_choice_get_object(SlRowChoice *self, SlOverlay *object);

/* The same in the picture of a volume: its centre in voxels, and its radius in their widths. */
bool sl_row_choice_get_ball(SlRowChoice *self, SlVector *center, double *radius);

/* False unless a label or a class is chosen. A click chooses one also without a table. */
bool sl_row_choice_get_label(SlRowChoice *self, uint32_t *label);
