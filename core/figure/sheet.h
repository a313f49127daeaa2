/* Draws a figure: one panel, or a contact sheet of several. */
#pragma once

#include "core/engine/evaluate.h"
#include "core/figure/figure.h"
#include "core/io/common/output.h"
#include "core/view/scene.h"

typedef struct SlSheet SlSheet;

/* For an `output` named .png, .pdf or .svg, or for NULL. `notes` collects lines for the user. */
SlSheet *sl_sheet_new(const SlFigure *figure, int panels, SlOutput *output, GPtrArray *notes);
void sl_sheet_free(SlSheet *sheet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlSheet, sl_sheet_free)

/* What a figure shows of a step: the scene with its pixels, and what the steps found there. */
typedef struct {
    SlScene scene;
    SlProvenance *provenance;
    GArray *overlays, *numbers;
} SlPanel;

/* Unlike a frame, it fails on a channel or a time point that the image lacks. */
SlStatus sl_panel_load(SlPanel *panel, SlEvaluation *evaluation, const SlNode *viewed, SlView view);

void sl_panel_clear(SlPanel *panel);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SlPanel, sl_panel_clear)

/* Draws the next panel. `caption` may be NULL. */
SlStatus sl_sheet_add(SlSheet *sheet, SlEvaluation *evaluation, SlPanel *panel,
                      const char *caption);

/* Writes the output, a PNG with `embedded_text` in it. Without an output, `surface` gets the
 * pixels. */
bool sl_sheet_finish(SlSheet *sheet, const char *embedded_text, cairo_surface_t **surface,
                     GError **error);

/* Adds a copy of the line unless `notes` has it. */
void sl_notes_add_once(GPtrArray *notes, const char *line);
