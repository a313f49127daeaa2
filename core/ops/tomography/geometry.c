#include "core/ops/tomography/geometry.h"

/* A voxel lies u = x cos + y sin across the beam and v = z up the axis. The roll turns (u, v). */
SlViewMatrix sl_geometry_matrix(const SlScanGeometry *geometry, SlDirection direction)
{
    double cosine = cos(geometry->roll * SL_PI / 180), sine = sin(geometry->roll * SL_PI / 180);
    return (SlViewMatrix){{
        {cosine * direction.cosine, cosine * direction.sine, sine, geometry->center},
        {sine * direction.cosine, sine * direction.sine, -cosine, (geometry->rows - 1) / 2.0},
        {0, 0, 0, 1},
    }};
}

SlPoint sl_view_project(const SlViewMatrix *view, double x, double y, double z)
{
    double image[3];
    for (int i = 0; i < 3; i++)
        image[i] = view->m[i][0] * x + view->m[i][1] * y + view->m[i][2] * z + view->m[i][3];
    return (SlPoint){image[0] / image[2], image[1] / image[2]};
}

double sl_geometry_reach(const SlScanGeometry *geometry)
{
    return fmax(geometry->center, geometry->bins - 1 - geometry->center) + 0.5;
}

/* The slab is a cylinder about the axis, so one view stands for all. */
SlSpan sl_geometry_rows(const SlScanGeometry *geometry, SlSpan slices)
{
    SlViewMatrix view = sl_geometry_matrix(geometry, (SlDirection){1, 0});
    double reach = sl_geometry_reach(geometry), first = INFINITY, last = -INFINITY;
    for (int corner = 0; corner < 8; corner++) {
        double slice = (double)(corner & 4 ? sl_span_end(slices) - 1 : slices.start);
        double row =
            sl_view_project(&view, corner & 1 ? reach : -reach, corner & 2 ? reach : -reach,
                            (geometry->rows - 1) / 2.0 - slice)
                .y;
        first = fmin(first, row);
        last = fmax(last, row);
    }
    int64_t start = (int64_t)CLAMP(floor(first), 0, geometry->rows - 1);
    return (SlSpan){start, (int64_t)CLAMP(ceil(last), 0, geometry->rows - 1) - start + 1};
}

double sl_path_length(const SlNode *node)
{
    const SlImageInfo *full = &(node->original ? node->original : node)->input->info;
    double widening = (double)full->shape.x / (double)node->input->info.shape.x;
    return widening * (full->pixel_size.x > 0 ? full->pixel_size.x * 1e-4 : 1);
}
