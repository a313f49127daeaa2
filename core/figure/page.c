#include "core/figure/page.h"

#include "core/io/common/file.h"
#include "core/io/write.h"
#include "core/view/viewport.h"

#include <cairo-pdf.h>
#include <cairo-svg.h>
#include <string.h>

/* cairo draws on nothing wider than 32767 pixels. */
#define TILE 16384

struct SlPage {
    SlOutput *output;
    int width, height;
    uint32_t *pixels;
    cairo_t *document;
    GError *error; /* of the document's stream */
};

static const char *name_of(const SlPage *page)
{
    return page->output ? sl_output_path(page->output) : _("figure");
}

static cairo_status_t write_bytes(void *data, const unsigned char *bytes, unsigned int size)
{
    SlPage *page = data;
    return !page->error && sl_output_write(page->output, bytes, size, &page->error)
               ? CAIRO_STATUS_SUCCESS
               : CAIRO_STATUS_WRITE_ERROR;
}

SlPage *sl_page_new(SlOutput *output, int width, int height, GError **error)
{
    const SlFormat *type = &sl_png_format;
    if (output && !sl_format_for_output(sl_output_path(output), &type, error))
        return NULL;
    g_autoptr(SlPage) page = g_new(SlPage, 1);
    *page = (SlPage){.output = output, .width = width, .height = height};
    if (type == &sl_png_format) {
        size_t row_bytes = sizeof *page->pixels * (size_t)width;
        page->pixels = sl_try_allocate(height, row_bytes, name_of(page), error);
        if (!page->pixels)
            return NULL;
        memset(page->pixels, 0xff, row_bytes * (size_t)height);
        return g_steal_pointer(&page);
    }
    cairo_surface_t *surface =
        type == &sl_pdf_format
            ? cairo_pdf_surface_create_for_stream(write_bytes, page, width, height)
            : cairo_svg_surface_create_for_stream(write_bytes, page, width, height);
    page->document = cairo_create(surface);
    cairo_surface_destroy(surface);
    cairo_set_source_rgb(page->document, 1, 1, 1);
    cairo_paint(page->document);
    return g_steal_pointer(&page);
}

void sl_page_free(SlPage *page)
{
    g_clear_pointer(&page->document, cairo_destroy);
    g_clear_error(&page->error);
    g_free(page->pixels);
    g_free(page);
}

bool sl_page_is_vector(const SlPage *page)
{
    return page->document != NULL;
}

void sl_page_take_picture(SlPage *page, uint32_t *pixels, int width, int height,
                          cairo_rectangle_int_t place)
{
    cairo_t *cr = page->document;
    if (!cr) {
        for (int64_t row = 0; row < height; row++)
            memcpy(page->pixels + (place.y + row) * page->width + place.x, pixels + row * width,
                   sizeof *pixels * (size_t)width);
        g_free(pixels);
        return;
    }
    cairo_surface_t *picture = sl_surface_take_pixels(pixels, width, height);
    cairo_save(cr);
    cairo_translate(cr, place.x, place.y);
    cairo_scale(cr, (double)place.width / width, (double)place.height / height);
    cairo_set_source_surface(cr, picture, 0, 0);
    cairo_pattern_set_filter(cairo_get_source(cr), CAIRO_FILTER_NEAREST);
    cairo_paint(cr);
    cairo_restore(cr);
    cairo_surface_destroy(picture);
}

void sl_page_draw(SlPage *page, void (*draw)(cairo_t *cr, const void *data), const void *data)
{
    if (page->document) {
        draw(page->document, data);
        return;
    }
    for (int top = 0; top < page->height; top += TILE) {
        for (int left = 0; left < page->width; left += TILE) {
            cairo_surface_t *tile = cairo_image_surface_create_for_data(
                (unsigned char *)(page->pixels + (int64_t)top * page->width + left),
                CAIRO_FORMAT_ARGB32, MIN(TILE, page->width - left), MIN(TILE, page->height - top),
                4 * page->width);
            cairo_t *cr = cairo_create(tile);
            cairo_translate(cr, -left, -top);
            draw(cr, data);
            cairo_destroy(cr);
            cairo_surface_destroy(tile);
        }
    }
}

static bool check_status(const SlPage *page, cairo_status_t status, GError **error)
{
    if (page->error) {
        g_propagate_error(error, g_error_copy(page->error));
        return false;
    }
    return status == CAIRO_STATUS_SUCCESS ||
           sl_fail(error, SL_ERROR_DATA, _("%s: cannot be drawn: %s"), name_of(page),
                   cairo_status_to_string(status));
}

bool sl_page_finish(SlPage *page, SlPixelSize pixel_size, const char *embedded_text,
                    cairo_surface_t **surface, GError **error)
{
    if (page->document) {
        cairo_surface_t *target = cairo_get_target(page->document);
        cairo_surface_finish(target);
        return check_status(page, cairo_status(page->document), error) &&
               check_status(page, cairo_surface_status(target), error);
    }
    if (page->output)
        return sl_write_png(page->output, page->pixels, page->width, page->height, pixel_size,
                            embedded_text, error);
    *surface = sl_surface_take_pixels(g_steal_pointer(&page->pixels), page->width, page->height);
    if (check_status(page, cairo_surface_status(*surface), error))
        return true;
    g_clear_pointer(surface, cairo_surface_destroy);
    return false;
}
