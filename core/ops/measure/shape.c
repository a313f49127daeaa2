/* Crofton's formula: a perimeter is pi times the mean width of the lines that enter the object, and
 * a surface 4 times their mean cross-section. The mean is over the lattice's 4 or 13 directions,
 * each weighted by the share of all directions that are nearest to it (Lehmann and Legland 2012).
 */
#include "core/ops/measure/shape.h"

#include "core/ops/common/volume.h"

/* Directions a side, over an octant. */
#define SAMPLES 128
#define JACOBI_SWEEPS 12

/* Of the step that moves along the axes in the bits of `axes`. Returns its length. */
static double direction_of(const SlShapeScale *scale, int axes, double unit[3])
{
    double square = 0;
    for (int i = 0; i < 3; i++)
        square += (axes >> i & 1) * scale->spacing[i] * scale->spacing[i];
    for (int i = 0; i < 3; i++)
        unit[i] = (axes >> i & 1) * scale->spacing[i] / sqrt(square);
    return sqrt(square);
}

/* Equal steps of z and of the azimuth cut a sphere into equal areas. */
static void share_sphere(double units[7][3], double shares[7])
{
    for (int i = 0; i < SAMPLES; i++) {
        double azimuth = (i + 0.5) / SAMPLES * G_PI / 2, x = cos(azimuth), y = sin(azimuth);
        for (int j = 0; j < SAMPLES; j++) {
            double z = (j + 0.5) / SAMPLES, flat = sqrt(1 - z * z), best = 0;
            int nearest = 0;
            for (int k = 0; k < 7; k++) {
                double cosine = flat * (x * units[k][0] + y * units[k][1]) + z * units[k][2];
                nearest = cosine > best ? k : nearest;
                best = MAX(best, cosine);
            }
            shares[nearest] += 1.0 / (SAMPLES * SAMPLES);
        }
    }
}

SlShapeScale sl_shape_scale(const SlImageInfo *info)
{
    static const int directions[7] = {1, 1, 2, 1, 2, 2, 4};
    SlPixelSize voxel = sl_voxel_size(info);
    SlShapeScale scale = {
        info->shape.z > 1 && !info->has_flat_objects, {voxel.x, voxel.y, voxel.z}, {0}};
    double units[7][3], lengths[7], shares[7] = {0};
    for (int k = 0; k < 7; k++)
        lengths[k] = direction_of(&scale, k + 1, units[k]);
    if (scale.is_solid) {
        share_sphere(units, shares);
    } else {
        shares[0] = atan2(voxel.y, voxel.x) / G_PI;
        shares[1] = 0.5 - shares[0];
        shares[2] = 0.5;
    }
    double cell = voxel.x * voxel.y * (scale.is_solid ? 4 * voxel.z : G_PI);
    for (int k = 0; k < 7; k++)
        scale.per_entry[k] = cell * shares[k] / directions[k] / lengths[k];
    return scale;
}

double sl_shape_boundary(const SlShapeScale *scale, const SlShapeSums *shape)
{
    double boundary = 0;
    for (int k = 0; k < 7; k++)
        boundary += scale->per_entry[k] * (double)shape->sums[SL_SUM_ENTRIES + k];
    return boundary;
}

/* The sums are moved to the voxel nearest the centroid in integers, so no digit is lost. */
static void find_covariance(const SlShapeScale *scale, const SlObject *object,
                            const SlShapeSums *shape, double covariance[3][3])
{
    static const SlShapeSum products[3][3] = {{SL_SUM_XX, SL_SUM_XY, SL_SUM_XZ},
                                              {SL_SUM_XY, SL_SUM_YY, SL_SUM_YZ},
                                              {SL_SUM_XZ, SL_SUM_YZ, SL_SUM_ZZ}};
    double count = (double)object->count, offsets[3];
    uint64_t sums[3] = {(uint64_t)object->x, (uint64_t)object->y, (uint64_t)object->z}, nearest[3];
    for (int i = 0; i < 3; i++) {
        nearest[i] = (uint64_t)llround((double)sums[i] / count);
        offsets[i] = (double)(int64_t)(sums[i] - (uint64_t)object->count * nearest[i]) / count;
    }
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++) {
            uint64_t moved = shape->sums[products[i][j]] - nearest[i] * sums[j] -
                             nearest[j] * sums[i] +
                             (uint64_t)object->count * nearest[i] * nearest[j];
            double own = (double)(int64_t)moved / count - offsets[i] * offsets[j];
            covariance[i][j] = scale->is_solid || (i < 2 && j < 2)
                                   ? own * scale->spacing[i] * scale->spacing[j]
                                   : 0;
        }
}

static void rotate(double *first, double *second, double cosine, double sine)
{
    double turned = cosine * *first - sine * *second;
    *second = sine * *first + cosine * *second;
    *first = turned;
}

/* Jacobi's method. The eigenvalues end on the diagonal, and their vectors in the columns. */
static void diagonalize(double matrix[3][3], double vectors[3][3])
{
    for (int turn = 0; turn < 3 * JACOBI_SWEEPS; turn++) {
        int p = turn % 3, q = (p + 1) % 3;
        if (fabs(matrix[p][q]) <= 1e-12 * (fabs(matrix[p][p]) + fabs(matrix[q][q])))
            continue;
        double ratio = (matrix[q][q] - matrix[p][p]) / (2 * matrix[p][q]);
        double tangent = copysign(1, ratio) / (fabs(ratio) + sqrt(ratio * ratio + 1));
        double cosine = 1 / sqrt(tangent * tangent + 1), sine = tangent * cosine;
        for (int i = 0; i < 3; i++) {
            rotate(&matrix[i][p], &matrix[i][q], cosine, sine);
            rotate(&vectors[i][p], &vectors[i][q], cosine, sine);
        }
        for (int i = 0; i < 3; i++)
            rotate(&matrix[p][i], &matrix[q][i], cosine, sine);
    }
}

static bool sums_can_wrap(const SlObject *object, const SlShapeSums *shape)
{
    uint32_t width =
        (uint32_t)shape->bounds[SL_BOUND_RIGHT] - ~(uint32_t)shape->bounds[SL_BOUND_LEFT];
    uint32_t height =
        (uint32_t)shape->bounds[SL_BOUND_BOTTOM] - ~(uint32_t)shape->bounds[SL_BOUND_TOP];
    double reach = fmax(MAX(width, height), (double)(object->last_z - object->first_z)) / 2 + 1;
    return (double)object->count * reach * reach >= (double)INT64_MAX;
}

SlEllipsoid sl_shape_ellipsoid(const SlShapeScale *scale, const SlObject *object,
                               const SlShapeSums *shape)
{
    if (sums_can_wrap(object, shape))
        return (SlEllipsoid){NAN, NAN, NAN, NAN, NAN};
    double matrix[3][3], vectors[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, axes[3];
    find_covariance(scale, object, shape, matrix);
    diagonalize(matrix, vectors);
    int major = 0;
    for (int i = 0; i < 3; i++) {
        axes[i] = sqrt((scale->is_solid ? 20 : 16) * fmax(matrix[i][i], 0));
        major = axes[i] > axes[major] ? i : major;
    }
    double second = fmax(axes[(major + 1) % 3], axes[(major + 2) % 3]);
    double third = fmin(axes[(major + 1) % 3], axes[(major + 2) % 3]);
    double x = vectors[0][major], up = -vectors[1][major], z = vectors[2][major];
    double sign = up < 0 || (up == 0 && x < 0) ? -1 : 1, degrees = 180 / G_PI;
    return (SlEllipsoid){axes[major], second, scale->is_solid ? third : second,
                         fmod(atan2(fabs(up), sign * x + 0.0) * degrees, 180),
                         atan2(sign * z, hypot(x, up)) * degrees + 0.0};
}
