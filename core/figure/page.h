/* What a figure is drawn on: pixels, or a PDF or SVG document. It starts white. */
#pragma once

#include "core/data/info.h"
#include "core/io/common/output.h"

#include <cairo.h>

typedef struct SlPage SlPage;

/* The output's name says which kind. NULL gives pixels, for sl_page_finish() to hand over. */
SlPage *sl_page_new(SlOutput *output, int width, int height, GError **error);
void sl_page_free(SlPage *page);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlPage, sl_page_free)

bool sl_page_is_vector(const SlPage *page);

/* Takes opaque ARGB32 pixels (g_free). Only a document stretches them to fill `place`. */
void sl_page_take_picture(SlPage *page, uint32_t *pixels, int width, int height,
                          cairo_rectangle_int_t place);

/* `draw` works in the page's coordinates. On a very large page it is called once for each tile. */
void sl_page_draw(SlPage *page, void (*draw)(cairo_t *cr, const void *data), const void *data);

/* Writes the output, a PNG with `embedded_text` in it. Without an output, `surface` gets the
 * pixels. */
bool sl_page_finish(SlPage *page, SlPixelSize pixel_size, const char *embedded_text,
                    cairo_surface_t **surface, GError **error);
