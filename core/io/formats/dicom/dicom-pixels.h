/* The frames of one DICOM file as grey or RGB samples, not yet rescaled. */
#pragma once

#include "core/io/common/raw.h"
#include "core/io/formats/dicom/dicom-compressed.h"

typedef enum {
    SL_DICOM_GRAY,
    SL_DICOM_RGB,
    SL_DICOM_PALETTE,
    SL_DICOM_YBR,
    SL_DICOM_YBR_422,
} SlDicomModel;

typedef struct {
    SlShape shape; /* of what is read */
    SlDtype dtype;

    const SlFile *file;
    const SlDicomHeader *header;
    SlDicomModel model;
    SlRawLayout layout;
    SlDicomFragments fragments; /* empty unless the pixels are compressed */
    float *palette;             /* the reds, the greens, then the blues */
    int64_t palette_length;
} SlDicomPixels;

/* The header must outlive it. Clear it whether this fails or not. */
bool sl_dicom_pixels_init(SlDicomPixels *self, const SlDicomHeader *header, GError **error);
void sl_dicom_pixels_clear(SlDicomPixels *self);

/* Fills `samples` as (c, y, x). */
bool sl_dicom_pixels_read(const SlDicomPixels *self, int64_t frame, SlSpan rows, float *samples,
                          GError **error);
