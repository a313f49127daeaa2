/* The driver of iterative reconstruction. It takes a solver through the slices and channels, and
 * publishes, cancels and resumes. A solver sees only its projector and the vector kernels. */
#pragma once

#include "core/ops/tomography/fbp.h"
#include "core/ops/tomography/scan.h"
#include "core/ops/tomography/sinogram-statistics.h"
#include "kernels/tomography/solver.h"

typedef enum {
    /* With these an iteration continues, so the cache keeps them. A solver need not have all. */
    SL_SOLVER_IMAGE,
    SL_SOLVER_PREVIOUS,
    SL_SOLVER_DUAL,
    SL_SOLVER_MULTIPLIERS,
    SL_SOLVER_STATE_COUNT,
    /* start() fills these anew, or they are scratch. */
    SL_SOLVER_GAINS = SL_SOLVER_STATE_COUNT,
    SL_SOLVER_ASCENT,
    SL_SOLVER_NEXT_IMAGE,
    SL_SOLVER_NEXT_DUAL,
    SL_SOLVER_SINOGRAM,
    SL_SOLVER_FILTERED,
    SL_SOLVER_TABLES,
    SL_SOLVER_ROW_SUMS, /* a double for each view */
    SL_SOLVER_BUFFER_COUNT,
} SlSolverBuffer;

/* The work on one channel of one slice, or of the volume. Each solver's own struct starts with
 * this. */
typedef struct {
    SlRun *run;
    int64_t z, channel;
    SlSinogram measured;
    SlRange range;         /* of the measurements */
    SlProjector projector; /* on the slice's grid, which start() may widen */
    SlBuffer buffers[SL_SOLVER_BUFFER_COUNT];
} SlSolver;

typedef struct {
    size_t size;        /* of the solver's struct */
    const char *figure; /* the table's column beside `iteration`; NULL for no table */
    /* Allocates buffers, and writes the first image, in values per pixel. */
    SlStatus (*start)(SlSolver *solver);
    /* Makes the iteration of that index, and writes each view's part of the figure into the row
     * sums. It must not depend on how many will follow. */
    SlStatus (*iterate)(SlSolver *solver, int64_t index);
} SlSolverClass;

/* As sl_scan_prepare(). It refuses a volume that must be solved whole and would not fit. */
SlScan *sl_solver_prepare(SlNode *node, SlScanSettings settings, GError **error);

SlRegion sl_solver_region(const SlNode *node, SlBox wanted);

/* The run() of a step that was prepared so. */
SlStatus sl_solve(SlRun *run, const SlSolverClass *class, int64_t iterations);

static inline float *sl_solver_array(const SlSolver *solver, SlSolverBuffer which)
{
    return solver->buffers[which].data;
}

static inline int64_t sl_solver_pixels(const SlSolver *solver)
{
    const SlScanGeometry *grid = &solver->projector.geometry;
    return (int64_t)grid->size * grid->size * sl_geometry_depth(grid);
}

/* For start(), before it allocates: widens the grid so that it holds a disc of that radius. */
void sl_solver_widen(SlSolver *solver, int radius);

/* For start(). The buffer holds that many floats, which are zeros if asked. */
SlStatus sl_solver_allocate(SlSolver *solver, SlSolverBuffer which, int64_t count, bool is_zeroed);

/* A job that copies `source`, or ones for NULL, onto the solver's disc. */
SlMapDisc sl_solver_map(const SlSolver *solver, const float *source, SlSolverBuffer result);

/* Runs such a job on each slice. Its mask has the slices of the result, or one for all. */
SlStatus sl_solver_apply_map(const SlSolver *solver, SlMapDisc job, bool masks_each_slice);

/* For the start() of a solver with a prior. Widens the grid so that it holds the sample, allocates
 * what sl_solver_step() needs, and makes the image a filtered back-projection. */
SlStatus sl_solver_begin_from_fbp(SlSolver *solver, const SlSinogramStatistics *statistics,
                                  SlRampFilter filter);

/* Completes the job with the solver's buffers, and runs it `rounds` times from `origin`. The image
 * gets the result. */
SlStatus sl_solver_step(SlSolver *solver, SlTvStep job, SlSolverBuffer origin, int rounds);
