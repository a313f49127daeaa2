/* ImageJ's calibration of values, as Analyze > Calibrate sets it. */
#pragma once

#include "core/data/base.h"

typedef struct {
    bool is_set, clips_at_zero;
    int function; /* by ImageJ's number */
    double coefficients[5];
} SlValueCalibration;

/* True for the one by which ImageJ stores int16, with 32768 added. */
bool sl_calibration_is_signed(const SlValueCalibration *calibration);

/* The value of each stored number of up to 16 bits; NULL for a function that is not known. */
float *sl_calibration_table(const SlValueCalibration *calibration, int bits);
