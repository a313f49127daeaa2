/* Marks and the numbers of objects, drawn alike in the window and in figures. All have a dark edge,
 * so that they show on any picture. `em` is the size of the letters, in surface pixels. */
#pragma once

#include "core/engine/notes.h"
#include "core/engine/param.h"
#include "core/view/view.h"

/* Whether the mark was drawn on a picture of this size and plane; and also on the slice in view. */
bool sl_mark_fits(const SlMark *mark, SlShape shape, const SlContent *content);
bool sl_mark_is_in_view(const SlMark *mark, SlShape shape, const SlContent *content);

/* Adds the outline to the path, in surface pixels. */
void sl_outline_trace(cairo_t *cr, const SlOutline *outline, const SlViewport *viewport);

/* What the marks are drawn over. */
typedef struct {
    const SlViewport *viewport;
    SlPixelSize pixel_size;
    double em;
} SlMarkCanvas;

/* Rulers and angles are labelled with what they measure, after their text. */
void sl_mark_draw(cairo_t *cr, const SlMarkCanvas *canvas, const SlMarkShape *shape,
                  const char *text);

/* Those of the recipe that are in view. */
void sl_marks_draw(cairo_t *cr, const SlMarkCanvas *canvas, const SlRecipe *recipe, SlShape shape,
                   const SlContent *content);

typedef struct {
    uint32_t label;
    SlPoint at;
} SlObjectNumber;

/* Takes an array of those. */
void sl_numbers_draw(cairo_t *cr, const SlMarkCanvas *canvas, const GArray *numbers);

/* White text with `at` at that share of its width and height. */
void sl_text_draw(cairo_t *cr, const char *text, SlPoint at, SlPoint anchor, double em);

/* Strokes the path in the colour 0xRRGGBB, over a wider dark stroke. */
void sl_stroke_cased(cairo_t *cr, uint32_t color, double width);
