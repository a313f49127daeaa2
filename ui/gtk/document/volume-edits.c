#include "ui/gtk/document/volume-edits.h"

#include "core/data/number.h"
#include "core/ops/registry.h"
#include "core/view/camera.h"
#include "ui/gtk/document/edits.h"

#include <math.h>

static bool needs_slice(const SlView *view)
{
    return view->panes.explains || view->panes.has_profile ||
           view->content.compare != SL_COMPARE_OFF;
}

static void follow_slice(SlView *view, const SlFrame *frame)
{
    SlVolumePoint *crosshair = &view->volume.crosshair;
    SlShape shape = frame->info.shape;
    SlPlane plane = frame->view.content.plane;
    /* The frame has the shape of the cut. */
    SlImageInfo info = {.shape = plane == SL_PLANE_XY ? shape
                                 : plane == SL_PLANE_XZ
                                     ? (SlShape){1, shape.y, 1, shape.z, shape.x}
                                     : (SlShape){1, shape.y, 1, shape.x, shape.z}};
    SlVolumeSpace space = sl_volume_space(&info);
    *crosshair = (SlVolumePoint){true, sl_space_crosshair(&space, &view->volume)};
    *(plane == SL_PLANE_XY   ? &crosshair->at.z
      : plane == SL_PLANE_XZ ? &crosshair->at.y
                             : &crosshair->at.x) = (double)frame->view.content.z;
}

static void follow_crosshair(SlView *view, const SlFrame *frame)
{
    SlVolumeSpace space = sl_volume_space(&frame->info);
    view->content.plane = SL_PLANE_XY;
    sl_content_choose_slice(&view->content, (int64_t)sl_space_crosshair(&space, &view->volume).z,
                            frame->info.shape.z);
}

void sl_view_follow_mode(SlView *view, const SlView *before, const SlFrame *frame)
{
    bool was_slice = before->volume.mode == SL_MODE_SLICE;
    if (was_slice && view->volume.mode != SL_MODE_SLICE) {
        view->panes.explains = view->panes.has_profile = false;
        view->content.compare = SL_COMPARE_OFF;
    } else if (needs_slice(view)) {
        view->volume.mode = SL_MODE_SLICE;
    }
    if (!frame || !frame->has_volume || view->volume.mode == before->volume.mode)
        return;
    if (frame->view.volume.mode == SL_MODE_SLICE && view->content.z != SL_MIDDLE_SLICE)
        follow_slice(view, frame);
    else if (frame->view.volume.mode == SL_MODE_ORTHO && view->volume.mode == SL_MODE_SLICE)
        follow_crosshair(view, frame);
}

void sl_document_show_slice(SlDocument *self)
{
    SlView before = sl_model_get_view(self->model), view = before;
    if (before.volume.mode == SL_MODE_SLICE)
        return;
    view.volume.mode = SL_MODE_SLICE;
    sl_view_follow_mode(&view, &before, sl_scheduler_get_frame(self->scheduler));
    sl_model_set_view(self->model, view);
}

void sl_document_clip(SlDocument *self, double share)
{
    SlView view = sl_model_get_view(self->model);
    if (view.volume.clip == 0)
        view.volume.plane = view.volume.camera.orientation;
    view.volume.clip = CLAMP(share, 0, 1);
    sl_model_set_view(self->model, view);
}

/* The result is centred on the volume, in cubes of its shortest side. */
static void choose_resliced_slice(SlView *view, const SlImageInfo *info)
{
    SlVolumeSpace space = sl_volume_space(info);
    SlVector normal = sl_orientation_axes(view->volume.plane).forward;
    double side = fmin(fmin(space.voxel.x, space.voxel.y), space.voxel.z);
    double length = sl_box_length_along(sl_space_sides(&space), normal);
    double depth =
        sl_vector_dot(sl_space_to_true(&space, sl_space_crosshair(&space, &view->volume)), normal);
    view->content.plane = SL_PLANE_XY;
    sl_content_choose_slice(&view->content, (int64_t)fmax((length / 2 + depth) / side, 0), 0);
}

void sl_document_reslice(SlDocument *self)
{
    const SlFrame *frame = sl_scheduler_get_frame(self->scheduler);
    if (!frame || !frame->has_volume)
        return;
    SlImageInfo info = frame->info;
    SlView view = sl_model_get_view(self->model);
    g_autoptr(SlRecipe) recipe = sl_recipe_copy(sl_model_get_recipe(self->model));
    g_autoptr(GError) error = NULL;
    int index = view.content.step + 1;
    SlStep *step = sl_recipe_insert(recipe, index, sl_op_find("reslice", NULL), &error);
    if (!step ||
        !sl_step_set(step, "azimuth", sl_number_format(view.volume.plane.azimuth).text, &error) ||
        !sl_step_set(step, "elevation", sl_number_format(view.volume.plane.elevation).text,
                     &error)) {
        sl_notifier_report(self->notifier, _("Could Not Add the Step"), error->message);
        return;
    }
    choose_resliced_slice(&view, &info);
    view.volume.mode = SL_MODE_SLICE;
    sl_model_set_view(self->model, view);
    sl_model_set_recipe(self->model, recipe, index);
}

void sl_document_set_hidden(SlDocument *self, uint32_t label, bool is_hidden)
{
    SlView view = sl_model_get_view(self->model);
    if (sl_volume_look_set_hidden(&view.volume.look, label, is_hidden))
        sl_model_set_view(self->model, view);
    else
        sl_notifier_tell(self->notifier, _("No more objects can be hidden"));
}

bool sl_document_hide_chosen(SlDocument *self)
{
    uint32_t label;
    if (!sl_mode_casts_rays(sl_model_get_view(self->model).volume.mode) ||
        !sl_row_choice_get_label(self->row_choice, &label))
        return false;
    sl_document_set_hidden(self, label, true);
    sl_row_choice_set(self->row_choice, NULL, -1);
    return true;
}
