/* The flags that say how a result is shown in a figure. */
#pragma once

#include "core/export/export.h"
#include "ui/cli/volume-flags.h"

typedef struct {
    const char *range, *colormap, *overlays, *show, *channel, *time;
    const char *gamma, *log, *auto_contrast, *composite, *labels, *numbers, *plane, *at;
    const char *size, *scale, *region, *scale_bar, *color_bar, *numbered;
    SlCliVolumeFlags volume;
} SlCliPictureFlags;

/* Rows for a command's table of flags. */
/* clang-format off */
#define SL_CLI_PICTURE_FLAGS(given)                                                                \
    {"--range", "LO,HI", N_("Black and white of a figure, or the ends of --dtype"),                \
     &(given).range, NULL},                                                                        \
    {"--colormap", "NAME", N_("Figure: the colour map"), &(given).colormap, NULL},                 \
    {"--overlays", NULL, N_("Figure: draw the lines and points found"), &(given).overlays, NULL},  \
    {"--show", "result|picture", N_("Figure: the last step's image, or the picture it read"),      \
     &(given).show, NULL},                                                                         \
    {"--channel", "N", N_("Figure: the channel, from 0"), &(given).channel, NULL},                 \
    {"--time", "N", N_("Figure: the time point, from 0"), &(given).time, NULL},                    \
    {"--plane", "xy|xz|yz", N_("Figure: the cut through a stack"), &(given).plane, NULL},          \
    {"--at", "N", N_("Figure: the slice, row or column of that cut"), &(given).at, NULL},          \
    {"--gamma", "G", N_("Figure: brightness is the level to this power"), &(given).gamma, NULL},   \
    {"--log", NULL, N_("Figure: logarithmic brightness"), &(given).log, NULL},                     \
    {"--auto-contrast", NULL, N_("Figure: clip the darkest and brightest pixels"),                 \
     &(given).auto_contrast, NULL},                                                                \
    {"--composite", NULL, N_("Figure: all channels, each in a colour"), &(given).composite, NULL}, \
    {"--labels", "fill|tint|outline", N_("Figure: labels alone, or over their picture"),           \
     &(given).labels, NULL},                                                                       \
    {"--numbers", NULL, N_("Figure: write each object's number on it"), &(given).numbers, NULL},   \
    {"--size", "WIDTHxHEIGHT", N_("Figure: its pixels or points; one side may be left out"),       \
     &(given).size, NULL},                                                                         \
    {"--scale", "FACTOR", N_("Figure: pixels per sample (default: 1)"), &(given).scale, NULL},     \
    {"--region", "X,Y,WIDTH,HEIGHT", N_("Figure: only this part"), &(given).region, NULL},         \
    {"--scale-bar", "LENGTH|auto", N_("Figure: a bar, as 10um or 50px"), &(given).scale_bar, NULL},\
    {"--color-bar", NULL, N_("Figure: a colour bar"), &(given).color_bar, "--colorbar"},           \
    {"--numbered", "slices|times|sweep", N_("One file for each, as a-000.png for -o a.png"),       \
     &(given).numbered, NULL},                                                                     \
    SL_CLI_VOLUME_FLAGS((given).volume)
/* clang-format on */

/* Sets the view, figure and numbering of a job that has its image path and dtype. */
bool sl_cli_parse_picture(const SlCliPictureFlags *given, SlExport *job, GPtrArray *notes,
                          GError **error);
