/* A projector: the linear map from a slice to its sinogram, and its transpose. Solvers see a scan's
 * geometry only through it. Where the beam diverges or is tilted, the image is the whole volume and
 * a row of the sinogram is a whole view. */
#pragma once

#include "core/engine/run.h"
#include "core/ops/tomography/geometry.h"
#include "kernels/tomography/projection.h"

typedef enum {
    SL_METHOD_AUTO,
    SL_METHOD_DIRECT,
    SL_METHOD_LOG_POLAR,
    SL_METHOD_GRIDDING,
} SlProjectorMethod;

#define SL_PROJECTOR_NAMES SL_CHOICES("auto", "direct", "log-polar", "gridding")
#define SL_PROJECTOR_HELP                                                                          \
    N_("direct interpolates linearly; gridding and log-polar go through FFTs and are sharper; "    \
       "auto takes the fastest")

/* For prepare(). Replaces `auto`, alike on both back ends, and refuses what cannot work. Each pass
 * of the projector takes one of `subsets` parts of the angles. Messages start with `key`. */
bool sl_projector_resolve(SlProjectorMethod *method, const char *key,
                          const SlScanGeometry *geometry, int subsets, GError **error);

SlStatus sl_project(SlDevice *device, SlProjectorMethod method, const SlProjection *job);
SlStatus sl_backproject(SlDevice *device, SlProjectorMethod method, const SlProjection *job);

/* A job for the views `poses` of a volume that has the geometry's depth. Its arrays are left out.
 */
SlConePair sl_cone_pair(const SlScanGeometry *geometry, const SlConeView *poses, int count,
                        double scale);

/* Paths count in pixels. Images are 0 outside the geometry's disc. */
typedef struct {
    SlDevice *device;
    SlProjectorMethod method;
    SlScanGeometry geometry;
    int subsets;                  /* subset m holds the views m, m + subsets, ... */
    SlDirection *host_directions; /* subset after subset */
    SlBuffer directions;          /* the same, or an SlConeView for each */
} SlProjector;

/* It starts with one subset. */
SlStatus sl_projector_init(SlProjector *projector, SlDevice *device, SlProjectorMethod method,
                           const SlScanGeometry *geometry);
void sl_projector_clear(SlProjector *projector);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SlProjector, sl_projector_clear)

SlStatus sl_projector_split(SlProjector *projector, int subsets);

/* The number of views in the subsets before this one. */
int sl_projector_subset_start(const SlProjector *projector, int subset);

/* A subset's rows of a whole sinogram. */
SlSinogram sl_projector_subset_rows(const SlProjector *projector, int subset, SlSinogram whole);

/* A sinogram of a subset's shape in `values`, with no gaps between its rows. */
SlSinogram sl_projector_sinogram(const SlProjector *projector, int subset, float *values);

/* The same for all the views, with a row for each of the detector's. */
SlSinogram sl_projector_lines(const SlProjector *projector, float *values);

/* The pair is an exact transpose, unless the method is log-polar. */
SlStatus sl_projector_forward(const SlProjector *projector, int subset, const float *image,
                              SlSinogram sinogram);
SlStatus sl_projector_transpose(const SlProjector *projector, int subset, SlSinogram sinogram,
                                double scale, float *image);

/* The sums of the matrix's columns, over all views: how much of each pixel is seen. */
SlStatus sl_projector_column_sums(SlProjector *projector, float *image);
