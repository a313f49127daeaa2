/* Convolution kernels that come from a name or from typed numbers. */
#pragma once

#include "core/data/base.h"

/* Row after row, as it is written and before convolution flips it. Free with g_free(). */
typedef struct SlStencil {
    int width, height;
    double weights[];
} SlStencil;

/* In the order of SlPreset. */
#define SL_PRESET_NAMES                                                                            \
    SL_CHOICES("box", "disc", "motion", "sharpen", "sobel", "laplacian", "gabor", "emboss")

typedef enum {
    SL_PRESET_BOX,
    SL_PRESET_DISC,
    SL_PRESET_MOTION,
    SL_PRESET_SHARPEN,
    SL_PRESET_SOBEL,
    SL_PRESET_LAPLACIAN,
    SL_PRESET_GABOR,
    SL_PRESET_EMBOSS,
    SL_PRESET_NONE,
} SlPreset;

typedef struct {
    int size;
    double angle; /* degrees, counter-clockwise on screen */
    double wavelength;
} SlPresetShape;

/* This and sl_stencil_from_preset() return NULL for lack of memory. */
SlStencil *sl_stencil_new(int width, int height);
double sl_stencil_sum(const SlStencil *stencil);

SlPreset sl_preset_find(const char *name);
SlStencil *sl_stencil_from_preset(SlPreset preset, SlPresetShape shape);

/* True for a text that is meant as numbers, whether or not it is well formed. */
bool sl_stencil_is_typed(const char *text);

/* Reads "1,2,1;2,4,2", "[1 2 1; 2 4 2]" or "[[1, 2], [3, 4]]". A weight may be a fraction. */
SlStencil *sl_stencil_parse(const char *text, GError **error);
