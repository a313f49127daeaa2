/* What each reader offers to formats.c, and what the readers share. */
#pragma once

#include "core/data/source.h"
#include "core/io/common/datasets.h"
#include "core/io/common/file.h"
#include "core/io/common/open-options.h"

typedef struct SlSinkClass SlSinkClass;

/* All that is known of a format. Messages, file dialogs, MIME types and the table in the docs are
 * made from the list of these in formats.c. */
typedef struct {
    const char *name;        /* as users know it: "TIFF" */
    const char *extensions;  /* in lower case, between spaces: "tif tiff" */
    const char *mime_type;   /* one that starts with SL_OWN_MIME is registered by us */
    const char *reads;       /* Markdown for the docs: the variants that are read */
    const char *calibration; /* and where the pixel size comes from, or NULL */

    /* By content alone, and cheaply. */
    bool (*recognizes)(const SlFile *file);
    /* Optional, for a format that is a folder: the path of the file that describes it, or NULL.
     * The other functions get that file. */
    char *(*find_in_folder)(const char *folder);
    /* Optional: adds the images that options->dataset can choose. A reader that has it follows that
     * option; see datasets.h. */
    void (*list_datasets)(const SlFile *file, GPtrArray *datasets);
    SlSource *(*open)(const SlFile *file, const SlOpenOptions *options, GError **error);
    /* Optional: see embedded-text.h. NULL without an error if the file has none. */
    char *(*read_embedded_text)(const SlFile *file, GError **error);
    bool applies_axes;      /* the reader follows options->axes itself */
    bool is_self_contained; /* it never reads a second file, so listing files needs no opening */
    bool needs_path;        /* so it cannot read an unpacked copy */

    const char *written_as;  /* the extensions that choose it for an output, or NULL */
    const SlSinkClass *sink; /* NULL unless values are written */
} SlFormat;

#define SL_OWN_MIME "application/x-slicelens-"

extern const SlFormat sl_bmp_format;
extern const SlFormat sl_cbf_format;
extern const SlFormat sl_czi_format;
extern const SlFormat sl_dicom_format;
extern const SlFormat sl_dm_format;
extern const SlFormat sl_edf_format;
extern const SlFormat sl_fits_format;
extern const SlFormat sl_hdf5_format;
extern const SlFormat sl_headerless_format;
extern const SlFormat sl_jpeg_format;
extern const SlFormat sl_lif_format;
extern const SlFormat sl_metaimage_format;
extern const SlFormat sl_mrc_format;
extern const SlFormat sl_nd2_format;
extern const SlFormat sl_nifti_format;
extern const SlFormat sl_npy_format;
extern const SlFormat sl_nrrd_format;
extern const SlFormat sl_pdf_format;
extern const SlFormat sl_png_format;
extern const SlFormat sl_svg_format;
extern const SlFormat sl_tiff_format;
extern const SlFormat sl_xradia_format;
extern const SlFormat sl_zarr_format;

/* True if the source is a multi-file OME-TIFF. */
bool sl_tiff_spans_files(const SlSource *source);

bool sl_file_has_bytes(const SlFile *file, int64_t offset, const char *bytes, int size);

/* Sets is_color, and the display range, kind and alpha that follow from it and the source's dtype.
 */
void sl_source_set_appearance(SlSource *source, bool is_color);

/* For a source that shows the model's values in another shape, which is set. It copies the type,
 * the warnings and all of the meaning that does not depend on the axes: a scan's kind, angles and
 * frames are left out, and so are the valid region and the raw intensities. */
void sl_source_take_after(SlSource *source, const SlSource *model);

/* Lets steps read some channels and columns of an array in chunks with these axes. */
void sl_source_offer_parts(SlSource *source, SlReadPart read_part, const SlAxes *chunk);

/* Copies the names and colours of the channels that both have. */
void sl_source_copy_channels(SlSource *source, const SlSource *model);

/* Names three channels from `first` on as the red, green and blue of `name`, which may be "". */
void sl_source_set_color_channels(SlSource *source, int64_t first, const char *name);

/* A time in a unit such as "ms" or "min", or NULL for seconds. 0 unless it is known and above 0. */
double sl_duration_seconds(double time, const char *unit);

/* The length of a unit such as "mm" or "micron" in micrometres; 0 if it is none. */
double sl_unit_micrometres(const char *unit);

/* A picture's density per inch is taken for the sample's only above this. */
#define SL_MAX_PRINT_DPI 2400

/* From pixels per metre; unknown unless they are more than that. */
SlPixelSize sl_pixel_size_of_density(double across, double down);

/* The nearest number of so many decimal digits. */
double sl_round_digits(double value, int digits);

/* 0 unless the length is finite and above 0. */
double sl_length_or_unknown(double length);

/* A length in a unit of so many micrometres, rounded so that 650 nm is the same double as 0.65 um.
 */
double sl_length_micrometres(double length, double unit);

/* True if the angles cover a quarter to a whole turn in radians: as degrees they are no scan. */
bool sl_angles_look_like_radians(const GArray *angles);
void sl_angles_to_degrees(GArray *radians);

/* Copies the degrees if they are finite and one per projection or sinogram row, and else warns
 * that those from `origin` are left out. */
void sl_source_set_angles(SlSource *source, const GArray *degrees, const char *origin);
