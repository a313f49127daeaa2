/* Opens whatever the user names as an input. */
#pragma once

#include "core/data/source.h"

typedef struct {
    const char
        *dataset;     /* which data set of an HDF5 file, or unit of a FITS file; NULL to find it */
    const char *axes; /* letters of TZCYX, one per stored axis; NULL for the file's own */
    SlPixelSize pixel_size; /* replaces the file's where above 0 */
    const char
        *raw; /* the layout of a file with no header: "100x512x512,uint16[,big][,offset=N]" */
} SlOpenOptions;

/* `name` is a file, a folder of numbered images, or "sample:NAME". `options` may be NULL. */
SlSource *sl_source_open(const char *name, const SlOpenOptions *options, GError **error);

/* The absolute paths of all that the source reads, its flats and darks too, as a set. */
GHashTable *sl_source_list_files(const SlSource *source);

/* Reads "0.65um", "0.5,0.5,2um" or "10 nm". One length serves all three axes. */
bool sl_pixel_size_parse(const char *text, SlPixelSize *size, GError **error);

typedef struct {
    char *path;    /* for SlOpenOptions.dataset */
    char *lengths; /* as stored: "181 x 2 x 640" */
    SlDtype dtype;
} SlDatasetInfo;

/* The images in an HDF5 file, as SlDatasetInfo pointers, for a picker. Empty for any other input.
 */
GPtrArray *sl_list_datasets(const char *path);
