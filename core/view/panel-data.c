#include "core/view/panel-data.h"

#include <math.h>

static void clear_picture(SlSidePicture *picture)
{
    g_clear_pointer(&picture->surface, cairo_surface_destroy);
    g_clear_pointer(&picture->overlays, g_array_unref);
}

void sl_panel_data_free(SlPanelData *panel_data)
{
    g_clear_pointer(&panel_data->profile, sl_table_unref);
    sl_measurements_clear(&panel_data->measurements);
    clear_picture(&panel_data->reference);
    clear_picture(&panel_data->counterpart);
    g_free(panel_data->mapping);
    g_free(panel_data->mixture.samples);
    g_free(panel_data->mixture.gaussians);
    g_free(panel_data->response);
    g_free(panel_data);
}

void sl_view_profile_line(const SlView *view, SlShape shape, SlPoint ends[2])
{
    const double *own = view->panes.profile;
    double right = (double)shape.x - 1, bottom = (double)shape.y - 1;
    bool fits = fmax(own[0], own[2]) <= right && fmax(own[1], own[3]) <= bottom &&
                (own[0] != own[2] || own[1] != own[3]);
    ends[0] = fits ? (SlPoint){own[0], own[1]} : (SlPoint){round(0.1 * right), round(bottom / 2)};
    ends[1] = fits ? (SlPoint){own[2], own[3]} : (SlPoint){round(0.9 * right), round(bottom / 2)};
}
