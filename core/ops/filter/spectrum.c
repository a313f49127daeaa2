#include "core/ops/common/planes.h"
#include "kernels/filter/kernels.h"

#define PARAMS(P)                                                                                  \
    P(CHOICE, output, "output", .label = N_("Output"), .initial = "log",                           \
      .choices = SL_CHOICES("log", "magnitude", "power"), .help = N_("ln(1 + |F|), |F| or |F|²"))  \
    P(CHOICE, is_windowed, "window", .label = N_("Window"), .initial = "none",                     \
      .choices = SL_CHOICES("none", "hann"),                                                       \
      .help = N_("hann fades the image's borders, which otherwise draw a bright cross"))           \
    SL_CHANNEL_PARAM(P)
SL_DECLARE_PARAMS(PARAMS);

static bool prepare(SlNode *node, G_GNUC_UNUSED GError **error)
{
    sl_node_set_grid(node, node->info.shape.x, node->info.shape.y);
    sl_node_set_channels(node, 1);
    node->info.is_spectrum = true;
    return true;
}

static SlStatus run_spectrum(SlRun *run)
{
    const Params *params = run->params;
    const SlImageInfo *input = &run->node->input->info;
    int width = (int)input->shape.x, height = (int)input->shape.y;
    int64_t pixels = sl_plane_pixels(input->shape);
    SlRange range;
    SL_TRY(sl_run_find_range(run, run->input, sl_box_samples(run->region.input, input->shape),
                             &range));
    if (range.not_finite > 0)
        return sl_run_fail(run, _("the image has values that are not finite"));

    SL_SCRATCH gray = {0};
    SL_SCRATCH tapered = {0};
    SL_TRY(sl_buffer_allocate(&tapered, run->device, pixels, sizeof(float)));
    float fade = params->is_windowed ? 1 : 0;
    SlTaper taper = {NULL, tapered.data, width, height, width, height, 0, fade, fade, false};
    for (int64_t z = 0; z < run->region.output.z.count; z++) {
        SL_TRY(sl_gray_plane(run, input, run->input + z * input->shape.c * pixels, &gray,
                             &taper.source));
        SL_TRY(SL_KERNEL(run, taper, &taper));
        SlSpectrum job = {tapered.data, (float *)run->output + z * pixels, width, height,
                          params->output};
        SL_TRY(SL_KERNEL(run, spectrum, &job));
    }
    return SL_OK;
}

const SlOp sl_op_spectrum = {
    .id = "spectrum",
    .version = 2,
    .version_1_settings = "channel=mean",
    .family = SL_FAMILY_FILTER,
    .title = N_("Spectrum"),
    .summary = N_("Shows the spatial frequencies of a plane"),
    .keywords = SL_KEYWORDS({N_("FFT, FFT2, DFT, Fourier transform"), NULL},
                            {N_("power spectrum, PSD"), "output=power"},
                            {N_("amplitude spectrum, magnitude spectrum"), "output=magnitude"}),
    .help = N_("F is numpy.fft.fftshift(numpy.fft.fft2(plane)), unscaled. Frequency 0 lies at the "
               "pixel (width / 2, height / 2), rounded down, and a column k further on is k cycles "
               "across the image."),
    SL_OP_PARAMS,
    .nan_rule = SL_NAN_REFUSED,
    .tolerance = {.error = 1e-3},
    .prepare = prepare,
    .region = sl_region_planes,
    .run = run_spectrum,
};
