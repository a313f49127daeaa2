/* No step of the training is random or makes a choice, so a little more paint changes the result by
 * a little. */
#include "core/ops/segment/classifier.h"

#include "core/ops/segment/mixture-fit.h"

#define ITERATIONS 6
#define POWER_ITERATIONS 16
/* A class with fewer examples for each feature has one component. */
#define MIN_EXAMPLES_TO_SPLIT 6
/* The mean of either half of a normal distribution, in standard deviations. */
#define HALF_MEAN 0.8
/* Strokes show less than a class has. So each component's covariance gets this share of the mean
 * one within classes, and its variances these shares of those over all examples. */
#define POOLED_SHARE 0.12
#define FINE_CUSHION 0.002
#define COARSE_CUSHION 0.012
#define TEXTURE_CUSHION 0.005
/* An edge is a step of this many standard deviations within classes. */
#define EDGE_STEP 0.7

static double *variance(SlClass *class, int feature)
{
    return &class->covariance[sl_triangle_index(feature, feature)];
}

static void describe(const SlPoints *points, SlClass *class)
{
    for (int i = 0; i < points->channels; i++) {
        const float *row = points->data + i * points->count;
        double sum = 0;
        for (int64_t n = 0; n < points->count; n++)
            sum += row[n];
        class->mean[i] = sum / (double)points->count;
        for (int j = 0; j <= i; j++) {
            const float *other = points->data + j * points->count;
            sum = 0;
#pragma omp simd reduction(+ : sum)
            for (int64_t n = 0; n < points->count; n++)
                sum += (row[n] - class->mean[i]) * (other[n] - class->mean[j]);
            class->covariance[sl_triangle_index(i, j)] = sum / (double)points->count;
        }
    }
    class->weight = 1;
}

/* `within` gets the mean of the classes' means and covariances, and `totals` the variances over all
 * of them. Each class that has a weight counts alike. */
static void pool(const SlMixtureModel *classes, SlClass *within, double *totals)
{
    double count = 0;
    for (int k = 0; k < classes->count; k++)
        count += classes->classes[k].weight;
    for (const SlClass *class = classes->classes; class < classes->classes + classes->count;
         class ++) {
        for (int i = 0; i < classes->channels; i++)
            within->mean[i] += class->mean[i] / count;
        for (int i = 0; i < sl_triangle_index(classes->channels, 0); i++)
            within->covariance[i] += class->covariance[i] / count;
    }
    for (int i = 0; i < classes->channels; i++) {
        totals[i] = *variance(within, i);
        for (int k = 0; k < classes->count; k++)
            totals[i] += classes->classes[k].weight *
                         pow(classes->classes[k].mean[i] - within->mean[i], 2) / count;
    }
}

/* A feature that all examples share, such as the texture of a drawing, must not decide. */
static void set_cushions(SlMixtureModel *model, int channels, const double *totals)
{
    double widest = 1e-60;
    for (int i = 0; i < channels; i++)
        widest = fmax(widest, totals[i]);
    double bits = 0;
    for (int i = 0; i < model->channels; i++) {
        if (i >= model->channels - SL_TEXTURE_FEATURES)
            model->cushions[i] = TEXTURE_CUSHION * fmax(totals[i], 0.02 * pow(widest, 0.25));
        else
            model->cushions[i] =
                (i < channels ? FINE_CUSHION : COARSE_CUSHION) * fmax(totals[i], 1e-6 * widest);
        bits += log2(model->cushions[i] + totals[i]) / 2;
    }
    model->unit_bits = (int)bits;
}

/* Moves the two components apart along the principal axis, taken in units of the cushions. */
static void split(SlMixtureModel *model)
{
    int count = model->channels;
    double axis[SL_MIXTURE_MAX_CHANNELS], next[SL_MIXTURE_MAX_CHANNELS], spread = 0;
    for (int i = 0; i < count; i++)
        axis[i] = 1;
    for (int turn = 0; turn < POWER_ITERATIONS; turn++) {
        spread = 0;
        for (int i = 0; i < count; i++) {
            next[i] = 0;
            for (int j = 0; j < count; j++)
                next[i] += model->classes[0].covariance[sl_triangle_index(MAX(i, j), MIN(i, j))] *
                           axis[j] / sqrt(model->cushions[i] * model->cushions[j]);
            spread = hypot(spread, next[i]);
        }
        for (int i = 0; i < count; i++)
            axis[i] = next[i] / spread;
    }
    model->classes[0].weight = 0.5;
    model->classes[1] = model->classes[0];
    for (int i = 0; i < count; i++) {
        double offset = HALF_MEAN * sqrt(spread * model->cushions[i]) * axis[i];
        model->classes[0].mean[i] -= offset;
        model->classes[1].mean[i] += offset;
    }
}

/* `model` starts with the class as its first component. */
static SlStatus fit_class(SlRun *run, const SlPoints *points, const SlClass *within,
                          SlMixtureModel *model)
{
    for (int i = 0; i < model->channels; i++)
        *variance(model->classes, i) += model->cushions[i];
    model->count = points->count < (int64_t)MIN_EXAMPLES_TO_SPLIT * model->channels ? 1 : 2;
    if (model->count > 1) {
        SlMixtureOutcome outcome;
        split(model);
        SL_TRY(sl_mixture_fit(&(SlMixtureData){run, .points = points}, ITERATIONS, 0, model,
                              &outcome));
    }
    for (int k = 0; k < model->count; k++)
        for (int i = 0; i < sl_triangle_index(model->channels, 0); i++)
            model->classes[k].covariance[i] += POOLED_SHARE * within->covariance[i];
    return SL_OK;
}

SlStatus sl_classifier_train(SlRun *run, const SlPoints *examples, SlClassifier *classifier)
{
    int features = sl_feature_count(classifier->channels), count = classifier->classes.count;
    g_autofree SlMixtureModel *classes = sl_mixture_model_new(count, features, true);
    g_autofree SlMixtureModel *model = sl_mixture_model_new(SL_CLASS_COMPONENTS, features, true);
    for (int k = 0; k < count; k++)
        if (examples[k].count > 0)
            describe(&examples[k], &classes->classes[k]);
    SlClass within = {0};
    double totals[SL_MIXTURE_MAX_CHANNELS] = {0};
    pool(classes, &within, totals);
    set_cushions(model, classifier->channels, totals);
    for (int i = 0; i < classifier->channels; i++)
        classifier->edge_gains[i] =
            (float)(1 / (EDGE_STEP * sqrt(*variance(&within, i) + model->cushions[i])));

    size_t terms = sl_mixture_terms(features, true);
    for (int k = 0, end = 0; k < count; k++) {
        if (examples[k].count > 0) {
            model->classes[0] = classes->classes[k];
            SL_TRY(fit_class(run, &examples[k], &within, model));
            g_autofree float *own = (float *)sl_mixture_model_terms(model, model->unit_bits).terms;
            memcpy(classifier->terms + end * terms, own, model->count * terms * sizeof(float));
            end += model->count;
        }
        classifier->ends[k] = end;
    }
    return SL_OK;
}
