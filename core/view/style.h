/* How values become colours. No part of a style changes what is computed. */
#pragma once

#include <stdbool.h>

#define SL_MAX_GAMMA 10

/* A composite shows this many channels at most. */
#define SL_COMPOSITE_CHANNELS 6

/* How labels and masks are shown: alone, or over the picture that they were found in. */
typedef enum {
    SL_LABELS_FILL,
    SL_LABELS_TINT,
    SL_LABELS_OUTLINE,
} SlLabelStyle;

/* NULL-terminated, in the order of the enumeration. */
extern const char *const sl_label_style_names[];

typedef struct {
    bool is_set;
    double low, high;
} SlChannelRange;

typedef struct {
    bool has_range; /* else the image's natural range, or the slice's minimum to maximum */
    double low, high;
    bool trims;   /* an automatic range leaves out the darkest and brightest 0.1% */
    int colormap; /* an index; colour images and labels have their own colours */
    double gamma; /* brightness = level^gamma; 0 counts as 1 */
    bool is_log;
    unsigned hidden_channels;                             /* of a composite, as bits */
    SlChannelRange channel_ranges[SL_COMPOSITE_CHANNELS]; /* of the channels not in view */
    SlLabelStyle label_style;
    bool has_numbers;       /* objects are shown with their numbers */
    bool shows_uncertainty; /* painted classes turn magenta where they are unsure */
} SlStyle;

/* Makes the range of every channel automatic. */
void sl_style_forget_ranges(SlStyle *style);

/* Ignores the ranges of the channels that are not in view. */
bool sl_style_equal(const SlStyle *a, const SlStyle *b);

/* As in SlRender; 0 unless the style is logarithmic. Needs the range. */
double sl_style_log_ratio(const SlStyle *style);

/* Where a value lies in the colour map, from 0 to 1. Needs the range. */
double sl_style_level(const SlStyle *style, double value);
