/* Writes values slab by slab, and pictures. The caller commits the output. */
#pragma once

#include "core/data/info.h"
#include "core/io/common/output.h"

typedef enum {
    SL_FILE_PNG, /* a figure, or one slice's values as uint16 */
    SL_FILE_TIFF,
    SL_FILE_NPY,
    SL_FILE_HDF5,
    SL_FILE_PDF, /* these two hold only figures */
    SL_FILE_SVG,
} SlFileType;

/* By the extension, in any letter case. An unknown one is SL_ERROR_USAGE. */
bool sl_file_type_of(const char *path, SlFileType *type, GError **error);

typedef struct SlWriter SlWriter;

/* How values become stored samples. */
typedef struct {
    SlDtype dtype; /* auto, uint8, uint16 or float32 */
    /* For integers, low to high is spread over the whole type and the rest is clipped. If the two
     * are equal, values are only rounded, and one that does not fit is an error. */
    double low, high;
    const char *stamp; /* text for a PNG or a TIFF to carry, or NULL; see stamp.h */
} SlEncoding;

SlWriter *sl_writer_new(SlOutput *output, SlFileType type, const SlImageInfo *info,
                        SlEncoding encoding, GError **error);

/* Adds whole slices in (t, z) order, each as (c, y, x): uint32 for labels, else float32. */
bool sl_writer_append(SlWriter *writer, const void *samples, int64_t slices, GError **error);
bool sl_writer_finish(SlWriter *writer, GError **error);
void sl_writer_free(SlWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlWriter, sl_writer_free)

/* An HDF5 file of ours with a run of the slices. */
typedef struct {
    const char *path; /* from the folder of the file that refers to it */
    int64_t slices;
} SlHdf5Part;

/* A file like the one that a writer makes, but whose values are a virtual data set of the parts. */
bool sl_write_hdf5_joined(SlOutput *output, const SlImageInfo *info, SlEncoding encoding,
                          const SlHdf5Part *parts, int64_t count, GError **error);

/* Opaque pixels in cairo's ARGB32 layout, with no padding between rows. */
bool sl_write_png(SlOutput *output, const uint32_t *pixels, int64_t width, int64_t height,
                  const char *stamp, GError **error);
