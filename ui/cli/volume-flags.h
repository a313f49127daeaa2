/* The flags that make a figure of a whole volume. */
#pragma once

#include "core/export/export.h"

typedef struct {
    const char *view, *azimuth, *elevation, *zoom, *focus, *level, *opacity, *hide, *class_zero;
    const char *clip, *cut, *crosshair, *box, *turntable;
} SlCliVolumeFlags;

/* Rows for a command's table of flags. */
/* clang-format off */
#define SL_CLI_VOLUME_FLAGS(given)                                                                 \
    {"--view", "slice|ortho|max|surface|volume", N_("Figure: a slice, or the whole volume"),       \
     &(given).view, NULL},                                                                         \
    {"--azimuth", "DEGREES", N_("Volume: the camera's angle about z (default: 30)"),               \
     &(given).azimuth, NULL},                                                                      \
    {"--elevation", "DEGREES", N_("Volume: its angle above the slices (default: 25)"),             \
     &(given).elevation, NULL},                                                                    \
    {"--zoom", "FACTOR", N_("Volume: at 1 it fits from every side"), &(given).zoom, NULL},         \
    {"--focus", "X,Y,Z", N_("Volume: the voxel in the middle of the picture"),                     \
     &(given).focus, NULL},                                                                        \
    {"--level", "VALUE", N_("Volume: the value of the surface (default: Otsu's threshold)"),       \
     &(given).level, NULL},                                                                        \
    {"--opacity", "A,B,...", N_("Volume: from 0 to 1, at equal steps through the range"),          \
     &(given).opacity, NULL},                                                                      \
    {"--hide", "N,M,...", N_("Volume: leave out these labels or classes"), &(given).hide, NULL},   \
    {"--class-zero", NULL, N_("Volume: also show class 0"), &(given).class_zero, NULL},            \
    {"--clip", "SHARE", N_("Volume: cut away so much of its front, from 0 to 1"),                  \
     &(given).clip, NULL},                                                                         \
    {"--cut", "AZIMUTH,ELEVATION", N_("Volume: the side that is cut (default: the camera's)"),     \
     &(given).cut, NULL},                                                                          \
    {"--crosshair", "X,Y,Z", N_("Volume: the voxel where the slices of ortho meet"),               \
     &(given).crosshair, NULL},                                                                    \
    {"--box", NULL, N_("Volume: draw its box and axes, or the crosshair"), &(given).box, NULL},    \
    {"--turntable", "N", N_("Volume: so many numbered files through a full turn"),                 \
     &(given).turntable, NULL}
/* clang-format on */

/* Sets the volume's part of the job's view, and the numbering of a turntable. */
bool sl_cli_parse_volume(const SlCliVolumeFlags *given, SlExport *job, GError **error);
