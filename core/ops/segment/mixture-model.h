/* The parameters of a Gaussian mixture, in double on the host. */
#pragma once

#include "core/data/table.h"
#include "core/engine/hooks.h"
#include "kernels/segment/mixture.h"

#define SL_MAX_COVARIANCES (SL_MIXTURE_MAX_CHANNELS * (SL_MIXTURE_MAX_CHANNELS + 1) / 2)

typedef struct {
    double weight, mean[SL_MIXTURE_MAX_CHANNELS];
    double covariance[SL_MAX_COVARIANCES]; /* the lower triangle, row by row */
    double bias;                           /* see has_biases */
    bool is_held;                          /* the M step leaves its mean */
} SlClass;

/* One block of memory: free it with g_free(). */
typedef struct {
    int count, channels;
    bool is_full;
    bool is_tied; /* the M step gives all classes their pooled covariance */
    /* Pixels are classified with the pooled covariance, and with each class's bias in place of the
     * logarithm of its weight. */
    bool has_biases;
    int unit_bits; /* about log2 of the volume that the data fill; it keeps float32 levels small */
    /* An estimated variance gets the first added, and is raised to the second. */
    double cushions[SL_MIXTURE_MAX_CHANNELS], floors[SL_MIXTURE_MAX_CHANNELS];
    SlClass classes[];
} SlMixtureModel;

static inline int sl_triangle_index(int row, int column)
{
    return row * (row + 1) / 2 + column;
}

SlMixtureModel *sl_mixture_model_new(int count, int channels, bool is_full);

static inline size_t sl_mixture_model_size(const SlMixtureModel *model)
{
    return sizeof *model + model->count * sizeof(SlClass);
}

/* What the kernels take, with densities 2^`bits` times the true ones. Free its terms with g_free().
 */
SlMixture sl_mixture_model_terms(const SlMixtureModel *model, int bits);

/* The same for the classes with their biases and their pooled covariance. */
SlMixture sl_mixture_model_pooled_terms(const SlMixtureModel *model);

/* The M step, from the sums that mixture_moments gave for `terms`. */
void sl_mixture_model_update(SlMixtureModel *model, const float *terms, const double *sums);

/* The number of samples behind those sums, and the mean of their log densities, where the terms
 * had the model's unit_bits. */
double sl_mixture_sample_count(const SlMixtureModel *model, const double *sums);
double sl_mixture_log_likelihood(const SlMixtureModel *model, const double *sums);

/* By rising mean, summed over the channels. */
void sl_mixture_model_sort(SlMixtureModel *model);

/* Columns class, weight, mean_I, variance_I and, if full, covariance_I_J for I < J; and bias if it
 * has them. NULL for lack of memory. */
SlTable *sl_mixture_model_to_table(const SlMixtureModel *model);
SlMixtureModel *sl_mixture_model_from_table(const SlTable *table, int channels, bool is_full,
                                            const char *subject, GError **error);

/* For display, from a table that sl_mixture_model_to_table() made. Nothing is checked. */
SlGaussians *sl_mixture_table_to_gaussians(const SlTable *table, int channels);
