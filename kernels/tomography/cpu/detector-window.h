/* What the projectors on the CPU share. */
#pragma once

#include "kernels/tomography/detector-window.h"
#include "kernels/tomography/projection.h"

/* The first sample of a line that lies in the disc; the last is as far from the other end. */
int sl_cpu_disc_start(int line, int lines, int length, int radius);

/* sl_window_sample() for all the samples of a row. */
void sl_cpu_cut_window(const SlSinogram *sinogram, int row, SlDetectorWindow window,
                       float *samples);
