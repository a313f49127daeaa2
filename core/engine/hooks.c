#include "core/engine/hooks.h"

SlGaussians *sl_gaussians_new(int count, int channels)
{
    size_t numbers = (size_t)channels * (size_t)(1 + channels);
    SlGaussians *gaussians = g_malloc0(
        sizeof *gaussians + (size_t)count * (sizeof(SlGaussian) + numbers * sizeof(double)));
    gaussians->count = count;
    gaussians->channels = channels;
    double *next = (double *)&gaussians->components[count];
    for (int k = 0; k < count; k++, next += numbers)
        gaussians->components[k] = (SlGaussian){.mean = next, .covariance = next + channels};
    return gaussians;
}
