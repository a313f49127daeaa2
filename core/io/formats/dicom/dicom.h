/* DICOM (PS3.5 and PS3.10): what a file says about its pixels, and series of files. */
#pragma once

#include "core/data/source.h"
#include "core/io/common/file.h"

#define SL_DICOM_TEXT_SIZE 128

/* What may differ between the frames of one file. Lengths are millimetres. */
typedef struct {
    double slope, intercept; /* value = slope * stored + intercept */
    double position[3];      /* of the first pixel; the first is NaN if it is not given */
} SlDicomFrame;

typedef struct {
    int descriptor[3]; /* the length, or 0 for 65536; the value of entry 0; the bits of an entry */
    GBytes *tables[3]; /* red, green and blue, in this machine's byte order */
} SlDicomPalette;

typedef struct {
    char series[SL_DICOM_TEXT_SIZE], description[SL_DICOM_TEXT_SIZE];
    char syntax[SL_DICOM_TEXT_SIZE], photometric[SL_DICOM_TEXT_SIZE];
    bool is_big_endian, has_lookup_table;
    double instance, frame_count;
    int rows, columns, samples, is_planar;
    int bits_allocated, bits_stored, high_bit, is_signed;
    double spacing[2];     /* between rows, and between columns */
    double orientation[6]; /* the directions of a row and a column */
    double slice_thickness, slice_spacing;
    double frame_time;   /* of a cine loop, in milliseconds */
    double trigger_time; /* since the heartbeat or the start, in milliseconds; NaN if not given */
    char clock_time[SL_DICOM_TEXT_SIZE]; /* of the acquisition, as HHMMSS.FFFFFF */
    SlDicomFrame shared;
    GArray *frames;     /* SlDicomFrame; empty unless the file describes each frame */
    SlFile *pixel_file; /* the file, or a copy of its pixels */
    SlSpan
        pixels; /* in bytes of that; empty if there are none, and UINT32_MAX long if compressed */
    bool has_words, has_reals; /* the pixels' type is OW; or OF or OD */
    SlDicomPalette palette;
} SlDicomHeader;

bool sl_dicom_recognize(const SlFile *file);

/* Clear the header whether this fails or not. Unless pixels are wanted, it may have no pixel_file.
 */
bool sl_dicom_header_read(const SlFile *file, bool wants_pixels, SlDicomHeader *header,
                          GError **error);
void sl_dicom_header_clear(SlDicomHeader *header);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SlDicomHeader, sl_dicom_header_clear)

/* As stored; auto for a size that no type has. */
SlDtype sl_dicom_dtype(const SlDicomHeader *header);

SlDicomFrame sl_dicom_frame(const SlDicomHeader *header, int64_t index);

/* A slice of a series, or a frame of a file. */
typedef struct {
    int64_t index;
    double height; /* along the normal of the plane, in millimetres; NaN if unknown */
    double x, y;   /* of its first pixel along the rows and columns, in pixels */
    double orientation[6];
} SlDicomSlice;

SlDicomSlice sl_dicom_slice(const SlDicomHeader *header, int64_t frame, int64_t index);

/* The distances between neighbouring slices. */
typedef struct {
    bool is_known;         /* there are two slices or more */
    double min, mean, max; /* `min` is 0 if heights are unknown or repeat unevenly */
    int64_t volumes;       /* how often each height occurs, if there are several heights; else 1 */
} SlDicomSteps;

/* Sorts SlDicomSlice by height, unless `min` becomes 0. Slices of one height go to one volume after
 * another, by their indices. */
SlDicomSteps sl_dicom_sort_slices(GArray *slices);

/* Sets the source's z spacing if the steps are even, and else warns. */
void sl_dicom_set_depth(SlSource *source, SlDicomSteps steps);

/* Takes a source whose slices are these, sorted. Where their first pixels do not lie above each
 * other, as with a tilted gantry, it returns a wider one in which they are shifted into place. */
SlSource *sl_dicom_unshear(SlSource *source, const GArray *slices, SlDicomSteps steps);
