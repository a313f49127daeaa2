#include "core/figure/sheet.h"

#include "core/figure/legend.h"
#include "core/figure/page.h"
#include "core/figure/volume-figure.h"
#include "core/view/camera.h"
#include "core/view/measurements.h"
#include "core/view/volume-levels.h"

/* Strokes thicken in pictures larger than this, which are seen reduced. */
#define OVERLAY_SCALE_SIDE 1024.0
/* Viewers of SVG blur a small picture, so a document gets at least so many pixels a side. */
#define MIN_EMBEDDED_SIDE 1024.0

struct SlSheet {
    SlFigure figure;
    int panels, added;
    SlOutput *output;
    GPtrArray *notes;
    SlLayout layout; /* the first panel decides it */
    SlPage *page;
    SlPixelSize pixel_size; /* of the page, if it has one panel */
};

SlSheet *sl_sheet_new(const SlFigure *figure, int panels, SlOutput *output, GPtrArray *notes)
{
    SlSheet *sheet = g_new(SlSheet, 1);
    *sheet = (SlSheet){.figure = *figure, .panels = panels, .output = output, .notes = notes};
    return sheet;
}

void sl_sheet_free(SlSheet *sheet)
{
    g_clear_pointer(&sheet->page, sl_page_free);
    g_free(sheet);
}

void sl_notes_add_once(GPtrArray *notes, const char *line)
{
    if (!g_ptr_array_find_with_equal_func(notes, line, g_str_equal, NULL))
        g_ptr_array_add(notes, g_strdup(line));
}

static bool check_scene(const SlScene *scene, SlView asked, GError **error)
{
    if (asked.volume.mode != scene->view.volume.mode)
        return sl_fail(error, SL_ERROR_DATA,
                       scene->info.kind == SL_KIND_PROJECTIONS
                           ? _("view: a scan is no volume; reconstruct it first")
                           : _("view: the image has only one slice"));
    if (asked.content.channel != scene->view.content.channel)
        return sl_fail(error, SL_ERROR_DATA, _("channel: the last one is %lld"),
                       (long long)scene->info.shape.c - 1);
    if (asked.content.depth == 0 && asked.content.z > scene->view.content.z &&
        scene->info.shape.z > 1)
        return sl_fail(error, SL_ERROR_DATA, _("slice: the last one is %lld"),
                       (long long)scene->info.shape.z - 1);
    return asked.content.t == scene->view.content.t ||
           sl_fail(error, SL_ERROR_DATA, _("time: the last time point is %lld"),
                   (long long)scene->info.shape.t - 1);
}

SlStatus sl_panel_load(SlPanel *panel, SlEvaluation *evaluation, const SlNode *viewed, SlView view)
{
    SlScene *scene = &panel->scene;
    *scene = sl_scene_choose(viewed, view);
    if (!check_scene(scene, view, &evaluation->error))
        return SL_FAILED;
    SL_BLOCK result = {0};
    if (scene->view.content.show == SL_SHOW_PICTURE)
        SL_TRY(sl_evaluate(evaluation, viewed, sl_scene_viewed_box(scene, viewed), &result));
    SL_TRY(sl_scene_load(scene, evaluation));
    panel->provenance = sl_provenance_ref((result.entry ? result : scene->block).entry->provenance);
    const SlRecord *last = sl_provenance_last(panel->provenance);
    bool is_drawn =
        view.content.overlays && viewed->op && last && sl_key_equal(last->key, viewed->key);
    panel->overlays = sl_scene_overlays(scene, viewed, is_drawn ? last->all : NULL);
    return sl_scene_list_numbers(scene, &panel->numbers);
}

void sl_panel_clear(SlPanel *panel)
{
    sl_scene_clear(&panel->scene);
    g_clear_pointer(&panel->provenance, sl_provenance_unref);
    g_clear_pointer(&panel->overlays, g_array_unref);
    g_clear_pointer(&panel->numbers, g_array_unref);
}

/* Shows the figure's region on so many pixels. Where rounding has changed the proportions, a part
 * of a pixel is cut off rather than left empty. */
static SlViewport frame_region(const SlFigure *figure, SlShape shape, int width, int height)
{
    double across = (double)figure->x.count, down = sl_figure_down(figure);
    return (SlViewport){
        .width = width,
        .height = height,
        .zoom = fmax(across >= down ? width / across : height / down,
                     fmax((width - 0.99) / across, (height - 0.99) / down)),
        .center_x = (double)figure->x.start + (across - 1) / 2,
        .center_y = (double)figure->y.start + (double)(figure->y.count - 1) / 2,
        .image_width = shape.x,
        .image_height = shape.y,
        .stretch = figure->stretch,
    };
}

/* A document keeps every sample, whatever the size of its page. */
static SlViewport frame_for_document(const SlFigure *figure, SlShape shape)
{
    double across = (double)figure->x.count, down = (double)figure->y.count;
    double side = fmax(across, down);
    double zoom = fmin(ceil(MIN_EMBEDDED_SIDE / side), SL_FIGURE_MAX_SIDE / side);
    SlFigure square = *figure;
    square.stretch = 1;
    return frame_region(&square, shape, (int)fmax(1, round(across * zoom)),
                        (int)fmax(1, round(down * zoom)));
}

/* The ramp goes the picture's own way to the screen, so that the two cannot differ. */
static SlStatus paint_color_bar(const SlScene *scene, SlDevice *host, SlColorBar *bar)
{
    *bar = (SlColorBar){.low = scene->view.style.low, .high = scene->view.style.high};
    g_strlcpy(bar->unit, scene->info.unit ? scene->info.unit : "", sizeof bar->unit);
    float values[SL_RAMP_SIZE];
    for (int i = 0; i < SL_RAMP_SIZE; i++)
        values[i] = (float)(bar->low + (bar->high - bar->low) * i / (SL_RAMP_SIZE - 1));
    SlScene ramp = {.info = {.shape = {1, 1, 1, 1, SL_RAMP_SIZE}},
                    .view = scene->view,
                    .block = {values, host, NULL}};
    ramp.view.volume.mode = SL_MODE_SLICE;
    ramp.view.content.channel = 0;
    ramp.view.content.is_composite = false;
    ramp.view.style.has_range = true;
    SlViewport viewport =
        sl_viewport_resolve((SlViewport){.width = SL_RAMP_SIZE, .height = 1}, SL_RAMP_SIZE, 1);
    return sl_scene_paint(&ramp, &viewport, bar->colors);
}

typedef struct {
    cairo_rectangle_int_t place;
    SlViewport viewport;
    double zoom, em; /* the first in pixels of the page to a sample */
    const SlPanel *panel;
    const SlRecipe *recipe;
    SlScaleBar scale_bar;
    const SlColorBar *color_bar;
    const char *caption;
} Marks;

static void draw_on_slice(cairo_t *cr, const Marks *marks)
{
    cairo_rectangle_int_t place = marks->place;
    cairo_save(cr);
    cairo_translate(cr, place.x, place.y);
    sl_overlays_draw(cr, marks->panel->overlays, &marks->viewport,
                     fmax(1, MAX(place.width, place.height) / OVERLAY_SCALE_SIDE));
    const SlScene *scene = &marks->panel->scene;
    SlMarkCanvas canvas = {&marks->viewport, sl_picture_pixel_size(&scene->info), marks->em};
    cairo_rectangle(cr, 0, 0, place.width, place.height);
    cairo_clip(cr);
    sl_numbers_draw(cr, &canvas, marks->panel->numbers);
    sl_marks_draw(cr, &canvas, marks->recipe, scene->info.shape, &scene->view.content);
    cairo_restore(cr);
}

static void draw_marks(cairo_t *cr, const void *data)
{
    const Marks *marks = data;
    cairo_rectangle_int_t place = marks->place;
    if (!sl_scene_is_volume(&marks->panel->scene))
        draw_on_slice(cr, marks);
    if (marks->scale_bar.samples > 0)
        sl_scale_bar_draw(cr, &marks->scale_bar, marks->zoom, place, marks->em);
    if (marks->color_bar)
        sl_color_bar_draw(cr, marks->color_bar, place, marks->em);
    if (marks->caption)
        sl_caption_draw(cr, marks->caption, place, marks->em);
}

static bool start_page(SlSheet *sheet, const SlFigure *figure, GError **error)
{
    if (sl_figure_lay_out(figure, sheet->panels, &sheet->layout, error))
        sheet->page = sl_page_new(sheet->output, sheet->layout.width, sheet->layout.height, error);
    return sheet->page != NULL;
}

static bool has_one_scale(const SlScene *scene)
{
    return !sl_kind_holds_labels(scene->info.kind) && sl_scene_plane_count(scene) == 1 &&
           !scene->view.content.is_composite && !sl_volume_shows_objects(scene) &&
           (scene->view.style.label_style == SL_LABELS_FILL || scene->info.kind != SL_KIND_MASK);
}

static void note_volume(SlSheet *sheet, const SlScene *scene)
{
    SlShrinkage by = scene->volume.reduction;
    g_autofree char *reduced = g_strdup_printf(
        _("the volume does not fit in memory: it is drawn from a copy at 1/%d resolution"),
        MAX(MAX(by.x, by.y), by.z));
    if (!sl_shape_equal(scene->volume.shape, (SlShape){1, scene->info.shape.z, scene->info.shape.c,
                                                       scene->info.shape.y, scene->info.shape.x}))
        sl_notes_add_once(sheet->notes, reduced);
    if (scene->info.pixel_size.x > 0 && !(scene->info.pixel_size.z > 0))
        sl_notes_add_once(sheet->notes,
                          _("the distance between slices is not known: voxels are drawn as cubes"));
}

static bool suit_figure(SlSheet *sheet, const SlScene *scene, SlFigure *figure, SlScaleBar *bar,
                        GError **error)
{
    *figure = sheet->figure;
    if (figure->has_color_bar && !has_one_scale(scene)) {
        sl_notes_add_once(sheet->notes,
                          _("labels, composites and colour images get no colour bar"));
        figure->has_color_bar = false;
    }
    double pixel_size = scene->info.pixel_size.x;
    if (figure->has_scale_bar && figure->bar_length == 0 && pixel_size == 0)
        sl_notes_add_once(sheet->notes, _("the pixel size is unknown: the scale bar is in pixels"));
    if (sl_scene_is_volume(scene)) {
        note_volume(sheet, scene);
        return sl_figure_resolve_volume(figure, scene, sheet->panels, error);
    }
    double stretch = scene->view.content.plane != SL_PLANE_XY && pixel_size > 0
                         ? scene->info.pixel_size.y / pixel_size
                         : 0;
    return sl_figure_resolve(figure, scene->info.shape, stretch > 0 ? stretch : 1, error) &&
           (!figure->has_scale_bar || sl_scale_bar_choose(figure, pixel_size, bar, error));
}

/* These two set the marks' scale, and give the viewport to paint. */
static SlViewport frame_slice(SlSheet *sheet, const SlScene *scene, const SlFigure *figure,
                              Marks *marks)
{
    if (sheet->panels == 1)
        sheet->pixel_size = (SlPixelSize){
            scene->info.pixel_size.x * (double)figure->x.count / marks->place.width,
            scene->info.pixel_size.y * (double)figure->y.count / marks->place.height, 0};
    marks->viewport =
        frame_region(figure, scene->info.shape, marks->place.width, marks->place.height);
    marks->zoom = marks->viewport.zoom;
    return sl_page_is_vector(sheet->page) ? frame_for_document(figure, scene->info.shape)
                                          : marks->viewport;
}

static SlViewport frame_volume(SlSheet *sheet, const SlScene *scene, Marks *marks)
{
    int width = marks->place.width, height = marks->place.height;
    int enlargement =
        sl_page_is_vector(sheet->page) ? (int)ceil(MIN_EMBEDDED_SIDE / MAX(width, height)) : 1;
    SlViewport painted = {.width = enlargement * width, .height = enlargement * height};
    marks->zoom = sl_pane_layout(&scene->info, &scene->view.volume, painted.width, painted.height)
                      .panes[0]
                      .zoom /
                  enlargement;
    double side = scene->info.pixel_size.x / marks->zoom;
    if (sheet->panels == 1)
        sheet->pixel_size = (SlPixelSize){side, side, 0};
    return painted;
}

SlStatus sl_sheet_add(SlSheet *sheet, SlEvaluation *evaluation, SlPanel *panel, const char *caption)
{
    SlScene *scene = &panel->scene;
    SlFigure figure;
    Marks marks = {.panel = panel, .recipe = sl_plan_recipe(evaluation->plan), .caption = caption};
    if (!suit_figure(sheet, scene, &figure, &marks.scale_bar, &evaluation->error) ||
        (!sheet->page && !start_page(sheet, &figure, &evaluation->error)))
        return SL_FAILED;
    marks.em = sheet->layout.em;
    marks.place = sl_layout_place(&sheet->layout, sheet->added++, &figure);
    bool is_volume = sl_scene_is_volume(scene);
    SlViewport painted =
        is_volume ? frame_volume(sheet, scene, &marks) : frame_slice(sheet, scene, &figure, &marks);
    if (is_volume && figure.has_scale_bar &&
        !sl_scale_bar_choose_at(&figure, scene->info.pixel_size.x, marks.zoom, marks.place.width,
                                &marks.scale_bar, &evaluation->error))
        return SL_FAILED;
    scene->volume.is_antialiased = true;
    g_autofree uint32_t *pixels =
        g_try_malloc_n((size_t)painted.width * (size_t)painted.height, sizeof *pixels);
    SL_TRY(pixels ? sl_scene_paint(scene, &painted, pixels) : SL_OUT_OF_MEMORY);
    sl_page_take_picture(sheet->page, g_steal_pointer(&pixels), painted.width, painted.height,
                         marks.place);
    SlColorBar color_bar;
    if (figure.has_color_bar) {
        SL_TRY(paint_color_bar(scene, evaluation->engine->cpu, &color_bar));
        marks.color_bar = &color_bar;
    }
    sl_page_draw(sheet->page, draw_marks, &marks);
    return SL_OK;
}

bool sl_sheet_finish(SlSheet *sheet, const char *embedded_text, cairo_surface_t **surface,
                     GError **error)
{
    return sl_page_finish(sheet->page, sheet->pixel_size, embedded_text, surface, error);
}
