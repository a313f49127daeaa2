#include "core/view/frame.h"

void sl_request_ref(SlRequest *request)
{
    sl_source_ref(request->input);
    sl_recipe_ref(request->recipe);
}

void sl_request_unref(SlRequest *request)
{
    g_clear_pointer(&request->input, sl_source_unref);
    g_clear_pointer(&request->recipe, sl_recipe_unref);
}

void sl_frame_free(SlFrame *frame)
{
    for (int step = 0; step < sl_recipe_length(frame->recipe); step++) {
        g_clear_pointer(&frame->steps[step].findings, sl_findings_unref);
        g_free(frame->steps[step].error);
    }
    g_free(frame->steps);
    g_free(frame->error);
    g_clear_pointer(&frame->surface, cairo_surface_destroy);
    g_clear_pointer(&frame->inset, cairo_surface_destroy);
    g_clear_pointer(&frame->panel_data, sl_panel_data_free);
    g_array_unref(frame->overlays);
    g_clear_pointer(&frame->numbers, g_array_unref);
    sl_recipe_unref(frame->recipe);
    g_free(frame);
}
