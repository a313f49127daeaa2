/* What ImageJ, OME, tifffile and microscope makers say about a TIFF's pages. */
#pragma once

#include "core/io/formats/tiff/tiff-calibration.h"
#include "core/io/formats/tiff/tiff-file.h"

/* The planes that a description may claim. It keeps the product of three counts within 64 bits. */
#define SL_TIFF_MAX_COUNT 2000000

/* Consecutive planes that lie in consecutive directories of one file. */
typedef struct {
    int64_t t, z, c; /* of the first plane */
    int64_t directory;
    int64_t count; /* negative for all that remain */
    int file;
} SlTiffRun;

typedef struct {
    int file; /* 0 for the one opened, else from 1 into other_files */
    int64_t directory;
} SlTiffPlace;

typedef struct {
    bool is_imagej, is_ome, is_lsm, is_metamorph;
    bool is_color;
    bool has_thin_pages; /* they are the rows of one picture, and their columns its channels */
    bool flags_gaps;     /* see SL_GAPS_FLAGGED */
    bool has_no_length;  /* the resolution is not that of the sample */
    SlValueCalibration values;
    char *value_unit;
    int64_t positions;      /* of an LSM's stage, whose pages follow one another; else 0 */
    int64_t t, z, c;        /* planes along each axis; all 0 if not stated */
    char order[4];          /* of these three letters, the fastest first */
    GArray *runs;           /* SlTiffRun; NULL if the pages are in that order */
    GPtrArray *other_files; /* paths; NULL if there are none */
    char *missing_metadata; /* the path of a file that should describe this one */
    double unit, unit_y;    /* micrometres in ImageJ's unit of resolution; 0 if none */
    SlPixelSize pixel_size;
    double time_step;
    GArray *channels;     /* OME's SlChannel, which own their names; NULL if there are none */
    int64_t scanned_rows; /* above 0: the rows below are an electron microscope's data bar */
} SlTiffDescription;

/* The first page is current. `image` chooses among those of OME-XML, or is -1 for the first that
 * the file holds. They are added to `datasets`, unless that is NULL. */
SlTiffDescription sl_tiff_describe(const SlTiff *tiff, int64_t image, GPtrArray *datasets);
void sl_tiff_description_clear(SlTiffDescription *description);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SlTiffDescription, sl_tiff_description_clear)

/* Where a plane of the (t, z, c) order comes in the description's order. */
int64_t sl_tiff_stored_plane(const SlTiffDescription *description, int64_t plane);

/* The SlTiffPlace of each plane in (t, z, c) order; NULL unless each has one. */
GArray *sl_tiff_description_map(const SlTiffDescription *description, const SlTiff *tiff);

/* The parts of sl_tiff_describe. */
void sl_tiff_describe_ome(const SlTiff *tiff, const char *xml, int64_t image, GPtrArray *datasets,
                          SlTiffDescription *description);
void sl_tiff_describe_metamorph(const SlTiff *tiff, SlTiffDescription *description);
void sl_tiff_describe_scanimage(const SlTiff *tiff, SlTiffDescription *description);
void sl_tiff_describe_scale(const SlTiff *tiff, SlTiffDescription *description);
int64_t sl_tiff_parse_count(const char *text, int64_t absent);
