/* What ImageJ, OME, tifffile and microscope makers say about a TIFF's pages. */
#pragma once

#include "core/io/formats/tiff/tiff-file.h"

/* Consecutive planes that lie in consecutive directories of one file. */
#define SL_TIFF_MAX_COUNT 2000000 /* planes that a description may claim */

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
    bool is_imagej, is_ome, is_lsm;
    bool is_color;
    int images;              /* of OME, such as stage positions */
    bool has_value_function; /* ImageJ shows other values than those stored */
    bool is_offset_signed;   /* ImageJ's int16, stored with 32768 added */
    int64_t t, z, c;         /* planes along each axis; all 0 if not stated */
    char order[4];           /* of these three letters, the fastest first */
    GArray *runs;            /* SlTiffRun; NULL if the pages are in that order */
    GPtrArray *other_files;  /* paths; NULL if there are none */
    char *missing_metadata;  /* the path of a file that should describe this one */
    double unit, unit_y;     /* micrometres in ImageJ's unit of resolution; 0 if none */
    SlPixelSize pixel_size;
    double time_step;
    GArray *channels;     /* OME's SlChannel, which own their names; NULL if there are none */
    int64_t scanned_rows; /* above 0: the rows below are an electron microscope's data bar */
} SlTiffDescription;

/* The first page is current. */
SlTiffDescription sl_tiff_describe(const SlTiff *tiff);
void sl_tiff_description_clear(SlTiffDescription *description);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SlTiffDescription, sl_tiff_description_clear)

/* Where a plane of the (t, z, c) order comes in the description's order. */
int64_t sl_tiff_stored_plane(const SlTiffDescription *description, int64_t plane);

/* The SlTiffPlace of each plane in (t, z, c) order; NULL unless each has one. */
GArray *sl_tiff_description_map(const SlTiffDescription *description, const SlTiff *tiff);

/* The parts of sl_tiff_describe. */
void sl_tiff_describe_ome(const SlTiff *tiff, const char *xml, SlTiffDescription *description);
void sl_tiff_describe_scale(const SlTiff *tiff, SlTiffDescription *description);
int64_t sl_tiff_parse_count(const char *text, int64_t absent);
