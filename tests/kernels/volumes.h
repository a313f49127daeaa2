/* Random volumes for the kernels that take SlVoxels. */
#pragma once

#include "kernels/runtime/voxels.h"
#include "tests/kernels/trial.h"

typedef struct {
    SlExtent extent;
    int count;
    SlVoxels on_device;
    /* On the host, with no gaps between the slices. */
    double *values;
    bool *is_inside;
} Volume;

typedef struct {
    int x, y, z;
} Place;

/* A plane in even rounds, and a stack in odd ones. */
SlExtent pick_extent(Trial *trial, int most_voxels);

/* Clumps of the whole numbers from 1 to `classes`, among zeros. */
double *pick_classes(Trial *trial, SlExtent extent, int classes);
double *pick_values(Trial *trial, SlExtent extent, double low, double high);

/* Some of the time with a mask, a disc or both. */
Volume upload_volume(Trial *trial, SlExtent extent, double *values, bool holds_labels);

Place place_of(SlExtent extent, int index);

/* -1 beyond the volume. */
int index_near(SlExtent extent, int index, Place step);

void assert_same_labels(const Trial *trial, const uint32_t *actual, const uint32_t *expected,
                        int count);
