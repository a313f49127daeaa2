#include "ui/cli/picture-flags.h"

#include "core/data/number.h"
#include "core/io/write.h"
#include "core/view/colormap.h"
#include "ui/cli/options.h"

#include <string.h>

static bool parse_range(const char *text, SlView *view, GError **error)
{
    g_auto(GStrv) ends = g_strsplit(text, ",", 0);
    view->style.has_range =
        g_strv_length(ends) == 2 && sl_number_parse(ends[0], &view->style.low) &&
        sl_number_parse(ends[1], &view->style.high) && view->style.low < view->style.high;
    return view->style.has_range ||
           sl_fail(error, SL_ERROR_USAGE, _("--range: '%s' is not LO,HI with LO below HI"), text);
}

static bool parse_positive(const char *flag, const char *text, double *value, GError **error)
{
    return !text || (sl_number_parse(text, value) && *value > 0) ||
           sl_fail(error, SL_ERROR_USAGE, _("%s: '%s' is not a number above 0"), flag, text);
}

/* Sets the choice's index plus `first`, if there is a text. */
static bool parse_named(const char *flag, const char *text, const char *const *names, int first,
                        int *value, GError **error)
{
    int choice = text ? sl_cli_parse_choice(flag, text, names, error) : 0;
    *value = text ? first + choice : 0;
    return choice >= 0;
}

static bool parse_view(const SlCliPictureFlags *given, SlView *view, GError **error)
{
    int show, plane, labels;
    if (!parse_named("--show", given->show, SL_CHOICES("result", "picture"), SL_SHOW_RESULT, &show,
                     error) ||
        !parse_named("--plane", given->plane, sl_plane_names, 0, &plane, error) ||
        !parse_named("--labels", given->labels, sl_label_style_names, 0, &labels, error))
        return false;
    *view = (SlView){.content.z = SL_MIDDLE_SLICE,
                     .content.show = (SlShow)show,
                     .content.plane = (SlPlane)plane,
                     .style.label_style = (SlLabelStyle)labels,
                     .content.overlays = given->overlays != NULL,
                     .style.has_numbers = given->numbers != NULL,
                     .style.is_log = given->log != NULL,
                     .style.trims = given->auto_contrast != NULL,
                     .content.is_composite = given->composite != NULL};
    if (given->colormap) {
        view->style.colormap = sl_colormap_find(given->colormap, error);
        if (view->style.colormap < 0)
            return sl_cli_blame("--colormap", error);
    }
    return sl_cli_parse_index("--channel", given->channel, &view->content.channel, error) &&
           sl_cli_parse_index("--time", given->time, &view->content.t, error) &&
           sl_cli_parse_index("--at", given->at, &view->content.z, error) &&
           parse_positive("--gamma", given->gamma, &view->style.gamma, error) &&
           (!given->range || parse_range(given->range, view, error));
}

static bool parse_size(const char *text, SlFigure *figure, GError **error)
{
    g_auto(GStrv) sides = g_strsplit_set(text, "xX", 2);
    int64_t size[2] = {0};
    for (int i = 0; sides[i]; i++)
        if ((*sides[i] || (i == 1 && size[0] == 0)) &&
            !sl_cli_parse_integer("--size", sides[i], 1, SL_FIGURE_MAX_SIDE, &size[i], error))
            return false;
    figure->width = (int)size[0];
    figure->height = (int)size[1];
    return true;
}

static bool parse_region(const char *text, SlFigure *figure, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text, ",", 0);
    int64_t *fields[] = {&figure->x.start, &figure->y.start, &figure->x.count, &figure->y.count};
    if (g_strv_length(parts) != G_N_ELEMENTS(fields))
        return sl_fail(error, SL_ERROR_USAGE, _("--region: '%s' is not X,Y,WIDTH,HEIGHT"), text);
    for (int i = 0; parts[i]; i++)
        if (!sl_cli_parse_integer("--region", parts[i], i / 2, SL_MAX_SIDE, fields[i], error))
            return false;
    return true;
}

static bool parse_scale_bar(const char *text, SlFigure *figure, GError **error)
{
    figure->has_scale_bar = true;
    figure->bar_is_in_pixels = g_str_has_suffix(text, "px");
    g_autofree char *count = g_strndup(text, strcspn(text, "p"));
    SlPixelSize length = {0};
    bool is_valid = figure->bar_is_in_pixels
                        ? parse_positive("", count, &length.x, NULL)
                        : g_ascii_strcasecmp(text, "auto") == 0 ||
                              (!strchr(text, ',') && sl_pixel_size_parse(text, &length, NULL));
    figure->bar_length = length.x;
    return is_valid ||
           sl_fail(error, SL_ERROR_USAGE,
                   _("--scale-bar: '%s' is not auto or a length such as 2.5um or 50px"), text);
}

static bool parse_figure(const SlCliPictureFlags *given, SlFigure *figure, GError **error)
{
    if (given->size && given->scale)
        return sl_fail(error, SL_ERROR_USAGE, _("--scale: give either this or --size"));
    figure->has_color_bar = given->color_bar != NULL;
    return (!given->size || parse_size(given->size, figure, error)) &&
           parse_positive("--scale", given->scale, &figure->scale, error) &&
           (!given->region || parse_region(given->region, figure, error)) &&
           (!given->scale_bar || parse_scale_bar(given->scale_bar, figure, error));
}

static void note_idle_flags(const SlCliPictureFlags *given, const SlFormat *type, SlDtype dtype,
                            bool is_measured, GPtrArray *notes)
{
    bool is_slice = type == &sl_png_format || type == &sl_pdf_format || type == &sl_svg_format;
    bool is_figure = is_slice && (type != &sl_png_format || dtype != SL_DTYPE_UINT16);
    if (!is_slice && !is_measured &&
        (given->show || given->channel || given->time || given->plane || given->at))
        g_ptr_array_add(
            notes,
            g_strdup(
                _("--show, --channel, --time, --plane and --at only affect a PNG, PDF or SVG")));
    if (!is_figure && (given->colormap || given->overlays || given->size || given->scale ||
                       given->region || given->scale_bar || given->color_bar || given->gamma ||
                       given->log || given->auto_contrast || given->composite || given->labels ||
                       given->numbers || given->volume.view))
        g_ptr_array_add(
            notes, g_strdup(_("the flags for figures only affect an 8-bit PNG, a PDF or an SVG")));
}

bool sl_cli_parse_picture(const SlCliPictureFlags *given, SlExport *job, GPtrArray *notes,
                          GError **error)
{
    const SlFormat *type = &sl_npy_format;
    if (job->image_path && !sl_format_for_output(job->image_path, &type, error))
        return false;
    note_idle_flags(given, type, job->dtype, job->measurements_path != NULL, notes);
    int numbering;
    if (!parse_named("--numbered", given->numbered, SL_CHOICES("slices", "times", "sweep"),
                     SL_NUMBER_SLICES, &numbering, error))
        return false;
    job->numbering = (SlNumbering)numbering;
    if (!parse_view(given, &job->view, error) || !sl_cli_parse_volume(&given->volume, job, error))
        return false;
    if (job->view.volume.mode != SL_MODE_SLICE &&
        (given->plane || given->at || given->overlays || given->numbers))
        g_ptr_array_add(
            notes, g_strdup(_("--plane, --at, --overlays and --numbers only affect --view slice")));
    return parse_figure(given, &job->figure, error);
}
