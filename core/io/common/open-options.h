/* What the user may say about an input, beside its name. */
#pragma once

#include "core/data/info.h"

/* All zero leaves everything to the file. */
typedef struct {
    const char *dataset;    /* the name or number of a data set, scene or page */
    const char *axes;       /* letters of TZCYX, one per stored axis */
    SlPixelSize pixel_size; /* replaces the file's where above 0 */
    const char *raw;        /* a file with no header: "100x512x512,uint16[,big][,offset=N]" */
    double default_spacing; /* between slices, where the file gives none */
    const char *kind;       /* static, as sl_kind_name() gives it */
    const char *recorded;   /* a recipe's open record: it adds what is not set and fits the input */
} SlOpenOptions;

/* Sets "dataset", "axes", "pixel-size", "raw" or "kind" from the user's text, which it may keep. A
 * pixel size of one length leaves the file's slice spacing. */
bool sl_open_options_set(SlOpenOptions *options, const char *key, const char *text, GError **error);

/* As sl_open_options_set() takes it; NULL if no pixel size is set. */
char *sl_open_options_pixel_size(const SlOpenOptions *options);

/* Reads "0.65um", "0.5,0.5,2um" or "10 nm". One length serves all three axes. */
bool sl_pixel_size_parse(const char *text, SlPixelSize *size, GError **error);
