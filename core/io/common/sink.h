/* What each format that holds values offers to write.c. */
#pragma once

#include "core/data/info.h"
#include "core/io/common/output.h"
#include "core/io/common/valid-region.h"

/* A shard's run of the slices of a format that is a folder. All 0 for a whole image. */
typedef struct {
    int64_t first_slice, all_slices;
} SlPart;

/* How values become stored samples. */
typedef struct {
    SlDtype dtype; /* auto, uint8, uint16 or float32 */
    /* For integers, low to high is spread over the whole type and the rest is clipped. If the two
     * are equal, values are only rounded, and one that does not fit is an error. */
    double low, high;
    const char *embedded_text; /* for the formats that carry one, or NULL; see embedded-text.h */
    bool has_valid_region;     /* some pixels may be invalid */
    const SlImageInfo *raw;    /* of the intensities behind the result, or NULL; for HDF5 */
    int64_t raw_channel;       /* as in SlSource */
    SlPart part;
} SlEncoding;

typedef struct {
    SlOutput *output;
    SlImageInfo info; /* of the stored numbers. Only `begin` may follow its pointers */
    SlDtype dtype;
    bool is_rescaled;    /* the stored numbers are not the image's values */
    bool channels_last;  /* set by `begin`: slices come as (y, x, c), not (c, y, x) */
    char *embedded_text; /* for the formats that carry one; may be NULL */
    char *meaning;       /* see meaning.h */
    bool is_plain;       /* a reader would assume all that it says */
    bool has_valid_region;
    GBytes *valid;          /* for `finish`: the encoded region; NULL if every pixel is valid */
    const SlImageInfo *raw; /* for `begin` */
    int64_t raw_channel;
    SlPart part;
    void *state;
} SlSink;

/* Sets all that comes from the arguments. */
bool sl_sink_init(SlSink *sink, SlOutput *output, const SlImageInfo *info, SlEncoding encoding,
                  GError **error);
void sl_sink_clear(SlSink *sink); /* all but the state */

/* Adds sink->valid, if any, to the output. */
bool sl_sink_append_valid(const SlSink *sink, GError **error);

typedef struct SlSinkClass {
    bool (*begin)(SlSink *sink, GError **error);
    /* Takes slice `index` of the (t, z) order. NULL to add its bytes to the output. */
    bool (*write_slice)(SlSink *sink, int64_t index, const void *stored, GError **error);
    bool (*finish)(SlSink *sink, GError **error); /* optional */
    GDestroyNotify free_state;
    /* Optional. Takes slices of the raw intensities as float32, in any order and from any thread.
     */
    bool (*write_raw)(SlSink *sink, SlBox box, const float *samples, GError **error);
    SlCheckReplaceable check_folder; /* set if the output is a folder */
} SlSinkClass;

extern const SlSinkClass sl_hdf5_sink;
extern const SlSinkClass sl_npy_sink;
extern const SlSinkClass sl_png_sink;
extern const SlSinkClass sl_tiff_sink;

/* An HDF5 file of ours with a run of the slices. */
typedef struct {
    const char *path; /* from the folder of the file that refers to it */
    int64_t slices;
} SlHdf5Part;

/* A file like the one that a writer makes, but whose values are a virtual data set of the parts. */
bool sl_write_hdf5_joined(SlOutput *output, const SlImageInfo *info, SlEncoding encoding,
                          const SlHdf5Part *parts, int64_t count, GError **error);

/* All of an OME-Zarr but the chunks, which its shards have written. */
bool sl_write_zarr_description(SlOutput *output, const SlImageInfo *info, SlEncoding encoding,
                               GError **error);

/* Opaque pixels in cairo's ARGB32 layout, with no padding between rows. */
bool sl_write_png(SlOutput *output, const uint32_t *pixels, int64_t width, int64_t height,
                  SlPixelSize pixel_size, const char *embedded_text, GError **error);
