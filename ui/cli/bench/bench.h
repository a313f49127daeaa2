/* Times whole steps and chains as users get them, and checks what they computed. */
#pragma once

#include "core/data/source.h"
#include "core/engine/engine.h"
#include "core/view/volume-view.h"

typedef enum {
    SL_BENCH_GRAY,       /* a tiled picture with 1% noise */
    SL_BENCH_BYTES,      /* the same without noise, as whole numbers */
    SL_BENCH_COLOR,      /* the same in three channels */
    SL_BENCH_PHOTO,      /* that, half as wide */
    SL_BENCH_VOLUME,     /* the grey picture's samples as 16 slices */
    SL_BENCH_POROUS,     /* a cube an eighth as wide, of smooth waves; half of it lies above 0 */
    SL_BENCH_GRAINS,     /* such a cube with separate balls above 0.5; 6000 in a side of 512 */
    SL_BENCH_ROCK,       /* a cube a quarter as wide, of a noisy rod with pores */
    SL_BENCH_SMALL_ROCK, /* half that side */
    SL_BENCH_RADIOGRAPH, /* the grey picture, as a projection with a pixel size and a beam */
    SL_BENCH_EDGES,      /* half as wide, with 3% of its pixels set */
    SL_BENCH_SLICE,      /* the grey picture, half as wide */
    SL_BENCH_SINOGRAM,   /* of that width, with three quarters as many angles */
    SL_BENCH_SCAN,       /* eight such rows */
    SL_BENCH_COUNTS,     /* as many such rows as bins, as uint16 counts with flats and darks */
    SL_BENCH_POWER,      /* exponential noise */
    SL_BENCH_VECTORS,    /* the same, four times as high and an eighth as wide */
    SL_BENCH_SERIES,     /* twice as many time points as the side, each of 32 x 32 with 64 dots */
    SL_BENCH_SLICES,     /* the same as the slices of a stack */
    SL_BENCH_DOTS,       /* half as high as the picture, with a dot in each 2 x 2 pixels */
    SL_BENCH_CONE,       /* square cone-beam views of balls; see sl_bench_cone_side() */
    SL_BENCH_SMALL_CONE, /* half as many of half that side */
    SL_BENCH_MEDIUM,     /* 60 x 60 x 60 voxels of 1 mm, all of label 1 */
    SL_BENCH_INPUT_COUNT,
} SlBenchInput;

typedef enum {
    SL_BENCH_STEP,    /* the evaluator, with the step's input cached */
    SL_BENCH_LIVE,    /* the worker, from a change to the finished 1920 x 1080 surface */
    SL_BENCH_PREVIEW, /* the same, but to the first surface, whether reduced or not */
    SL_BENCH_STREAM,  /* the slabs of an export, from host memory to host memory */
    SL_BENCH_GROWTH,  /* an export without its files, against that of a tenth of the input */
    SL_BENCH_PAIR,    /* the projector of the first step, and its transpose */
} SlBenchMode;

typedef struct {
    const char *name;
    SlBenchInput input;
    /* Words. SIDE stands for the picture's side, ANGLES for a sinogram's, CENTER for its middle,
     * AXIS for that of the input, KERNEL for a file of random weights, and BOXES for one of boxes.
     * PHOTONS is 1e7 for a side of 4096, and a sixteenth of that for half the side.
     */
    const char *steps;
    /* The parameter that grows by `increment` each time, or by a stroke; NULL to rerun the last
     * step. */
    const char *moving;
    double increment;
    int moving_step;
    int kernel_side, box_count;
    int divisor; /* iterations or slices that the time is shared among; 0 for 1 */
    SlBenchMode mode;
    /* For the floor, which takes the input as read once and the result as written once. */
    int passes;          /* how often that is; 0 for once */
    double operations;   /* floating-point, for each sample of the input */
    double bin_width;    /* where the result's rows are histograms of the values computed; else 0 */
    SlViewMode view;     /* of a live case; where no parameter moves, the camera does */
    const char *columns; /* costly ones of a step's table that are in view; or NULL */
} SlBenchCase;

int sl_bench_case_count(void);
const SlBenchCase *sl_bench_case(int index);

/* A case of any words, on an input that suits them. It borrows them. */
bool sl_bench_case_from_words(const char *words, SlBenchCase *bench);

/* 1024 for a picture of 4096, and a quarter of that for half the picture. */
int sl_bench_cone_side(int side);

SlSource *sl_bench_rock(int side, GError **error);

/* Every input has a side that follows from `side`. `picture` is tiled; NULL takes a sample. */
SlSource *sl_bench_input(SlBenchInput input, int side, SlSource *picture, GError **error);

typedef struct {
    SlEngine *engine;
    SlEngine *reference; /* the CPU, which each result must agree with; NULL for no check */
    int side;
    int64_t most_runs;       /* 0 leaves that to the case */
    const char *folder;      /* gets inputs, weights and results as .npy; or NULL */
    double bytes_per_second; /* read and written by a copy; 0 until it is measured */
} SlBench;

/* Milliseconds. */
typedef struct {
    double ms;     /* the median, or for a surface the 95th percentile */
    double spread; /* between the quartiles */
    double floor;  /* of a step, or for growth ten times the time of a tenth; else NaN */
} SlBenchTimes;

/* False if the host's memory cannot hold the case's input and result. */
bool sl_bench_fits(const SlBench *setup, const SlBenchCase *bench);

/* A result that is wrong is an error. */
bool sl_bench_time(SlBench *setup, const SlBenchCase *bench, SlSource *input, SlBenchTimes *times,
                   GError **error);
