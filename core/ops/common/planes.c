#include "core/ops/common/planes.h"
#include "kernels/point/kernels.h"

void sl_node_set_grid(SlNode *node, int64_t width, int64_t height)
{
    SlImageInfo old = node->info;
    node->info = (SlImageInfo){.shape = old.shape,
                               .is_color = old.is_color,
                               .channels = old.channels,
                               .unit = old.unit,
                               .time_step = old.time_step,
                               .black = old.black,
                               .white = old.white};
    node->info.shape.x = width;
    node->info.shape.y = height;
    node->moves_pixels = true;
}

void sl_node_forget_range(SlNode *node)
{
    node->info.black = node->info.white = 0;
    node->info.unit = NULL;
}

void sl_node_set_channels(SlNode *node, int64_t channels)
{
    node->info.shape.c = channels;
    node->info.is_color = false;
    node->info.channels = NULL;
    sl_node_forget_range(node);
}

SlStatus sl_mix_to_gray(SlRun *run, const SlImageInfo *info, const float *slice, int64_t pixels,
                        float *result)
{
    static const float luminance[] = {0.2125F, 0.7154F, 0.0721F}; /* ITU-R BT.709 */
    int channels = info->is_color ? 3 : (int)info->shape.c;
    g_autofree float *weights = NULL;
    SL_TRY(SL_ALLOCATE(weights, channels));
    for (int i = 0; i < channels; i++)
        weights[i] = info->is_color ? luminance[i] : 1.0F / (float)channels;
    return SL_KERNEL(run, mix_planes, &(SlMixPlanes){slice, result, pixels, channels, weights});
}

SlStatus sl_gray_plane(SlRun *run, const SlImageInfo *info, const float *slice, SlBuffer *scratch,
                       const float **plane)
{
    *plane = slice;
    if (info->shape.c == 1)
        return SL_OK;
    int64_t pixels = sl_plane_pixels(info->shape), channel = run->node->channel;
    if (channel != SL_MIXED_CHANNELS && info->shape.c == run->node->input->info.shape.c) {
        *plane = slice + channel * pixels;
        return SL_OK;
    }
    if (!scratch->data)
        SL_TRY(sl_buffer_allocate(scratch, run->device, pixels, sizeof(float)));
    *plane = scratch->data;
    return sl_mix_to_gray(run, info, slice, pixels, scratch->data);
}

void sl_node_leave_frame(SlNode *node)
{
    node->info.is_spectrum = false;
    node->info.polar = (SlPolarOrigin){0};
    node->info.flats = node->info.darks = NULL;
    node->moves_pixels = true;
}
