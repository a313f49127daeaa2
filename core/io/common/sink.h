/* What each format that holds values offers to write.c. */
#pragma once

#include "core/data/info.h"
#include "core/io/common/output.h"

typedef struct {
    SlOutput *output;
    SlImageInfo info;
    SlDtype dtype;
    bool is_rescaled;   /* the stored numbers are not the image's values */
    bool channels_last; /* set by `begin`: slices come as (y, x, c), not (c, y, x) */
    char *stamp;        /* for the formats that carry one; may be NULL */
    void *state;
} SlSink;

typedef struct {
    bool (*begin)(SlSink *sink, GError **error);
    /* Takes slice `index` of the (t, z) order. NULL to add its bytes to the output. */
    bool (*write_slice)(SlSink *sink, int64_t index, const void *stored, GError **error);
    bool (*finish)(SlSink *sink, GError **error); /* optional */
    GDestroyNotify free_state;
} SlSinkClass;

extern const SlSinkClass sl_hdf5_sink;
extern const SlSinkClass sl_npy_sink;
extern const SlSinkClass sl_png_sink;
extern const SlSinkClass sl_tiff_sink;
