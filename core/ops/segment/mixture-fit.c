/* The acceleration is SQUAREM (Varadhan and Roland 2008): from two iterations it extrapolates along
 * their path, and a third steadies the result, which is kept only if it is likelier. */
#include "core/ops/segment/mixture-fit.h"

#include "core/ops/segment/mixture-start.h"
#include "kernels/segment/kernels.h"

/* The fit has converged when so many cycles in a row have each gained less. */
#define CALM_CYCLES 2
#define MIN_GAIN 1e-6
#define CYCLE 3
/* The longest leap starts as the first, and changes by the second. */
#define FIRST_LEAP 4
#define LEAP_GROWTH 4

#define STARTS 8
#define TRIAL_ITERATIONS 6
#define WINNER_ITERATIONS 15
/* The pilot is too small to rank starts whose likelihoods are closer than the first; closer than
 * the second, they are the same fit. So many of them are compared on so many points. */
#define PILOT_ERROR 0.03
#define SAME_FIT 2e-4
#define FINALISTS 3
#define FINAL_POINTS 16384
/* Of a channel's spread. A narrower class could shrink onto one heavy point of the pilot. */
#define MIN_PILOT_DEVIATION (1.0 / 256)

/* The E step, and the M step if asked for. `likelihood` is that of the model before. If it is not
 * finite, the model stays as it is. */
static SlStatus step(const SlMixtureData *data, SlMixtureModel *model, bool updates,
                     double *likelihood)
{
    SlMixture mixture = sl_mixture_model_terms(model, model->unit_bits);
    g_autofree float *terms = (float *)mixture.terms;
    g_autofree double *sums =
        g_new0(double, model->count *sl_mixture_terms(model->channels, model->is_full) + 1);
    const SlSamples *samples = data->samples;
    const SlPoints *points = data->points;
    if (samples)
        SL_TRY(SL_KERNEL(data->run, mixture_moments,
                         &(SlMixtureMoments){mixture, samples->data, samples->count, sums}));
    if (points)
        sl_add_weighted_moments(&(SlMixtureMoments){mixture, points->data, points->count, sums},
                                sl_points_weights(points));
    *likelihood = sl_mixture_log_likelihood(model, sums);
    if (updates && isfinite(*likelihood))
        sl_mixture_model_update(model, terms, sums);
    return SL_OK;
}

static SlStatus sure_step(const SlMixtureData *data, SlMixtureModel *model, bool updates,
                          double *likelihood)
{
    SL_TRY(step(data, model, updates, likelihood));
    return isfinite(*likelihood)
               ? SL_OK
               : sl_run_fail(data->run, _("the classes lie too far from the data to be fitted"));
}

static SlStatus iterate(const SlMixtureData *data, int64_t max_iterations, double tolerance,
                        SlMixtureModel *model, SlMixtureOutcome *outcome)
{
    double likelihood = -INFINITY;
    while (outcome->iterations < max_iterations && !outcome->has_converged) {
        double before = likelihood;
        SL_TRY(sure_step(data, model, true, &likelihood));
        SL_TRY(sl_run_progress(data->run, (double)outcome->iterations++ / (double)max_iterations));
        outcome->has_converged = fabs(likelihood - before) < tolerance;
    }
    return SL_OK;
}

static double variance_of(const SlClass *class, int channel)
{
    return class->covariance[sl_triangle_index(channel, channel)];
}

/* The coordinates in which the path is extrapolated: for each class the logarithms of its weight
 * and variances, its means and its correlations. In `scales`, if given, are the sizes of a unit
 * along each, by the information that a sample has on it. */
static void flatten(const SlMixtureModel *model, double *point, double *scales)
{
    const double *start = point;
    for (const SlClass *class = model->classes; class < model->classes + model->count; class ++) {
        double root = sqrt(class->weight);
        if (scales)
            scales[point - start] = root;
        *point++ = log(class->weight);
        for (int i = 0; i < model->channels; i++) {
            double deviation = sqrt(variance_of(class, i));
            if (scales)
                scales[point - start] = root / deviation;
            *point++ = class->mean[i];
            for (int j = model->is_full ? 0 : i; j <= i; j++) {
                if (scales)
                    scales[point - start] = i == j ? root / G_SQRT2 : root;
                *point++ = i == j ? log(variance_of(class, i))
                                  : class->covariance[sl_triangle_index(i, j)] /
                                        (deviation * sqrt(variance_of(class, j)));
            }
        }
    }
}

static void unflatten(const double *point, SlMixtureModel *model)
{
    double total = 0;
    for (SlClass *class = model->classes; class < model->classes + model->count; class ++) {
        total += class->weight = exp(*point++);
        for (int i = 0; i < model->channels; i++) {
            class->mean[i] = *point++;
            int others = model->is_full ? i : 0;
            double variance = fmax(exp(point[others]), fmax(model->cushions[i], model->floors[i]));
            class->covariance[sl_triangle_index(i, i)] = variance;
            for (int j = 0; j < others; j++)
                class->covariance[sl_triangle_index(i, j)] =
                    point[j] * sqrt(variance) * sqrt(variance_of(class, j));
            point += others + 1;
        }
    }
    for (int k = 0; k < model->count; k++)
        model->classes[k].weight /= total;
}

/* `path` has three points and the scales, each of `length`. The first is replaced by the leap,
 * whose size is returned; at 1 it ends on the third. */
static double extrapolate(double *path, int length, double longest)
{
    const double *first = path + length, *second = first + length, *scales = second + length;
    double strides = 0, bends = 0;
    for (int i = 0; i < length; i++) {
        strides += pow(scales[i] * (first[i] - path[i]), 2);
        bends += pow(scales[i] * (second[i] - 2 * first[i] + path[i]), 2);
    }
    double leap = fmax(fmin(sqrt(strides / bends), longest), 1);
    for (int i = 0; i < length; i++)
        path[i] += leap * (2 * (first[i] - path[i]) + leap * (second[i] - 2 * first[i] + path[i]));
    return leap;
}

static SlStatus accelerate(const SlMixtureData *data, int64_t max_iterations, SlMixtureModel *model,
                           SlMixtureOutcome *outcome)
{
    ptrdiff_t length = (ptrdiff_t)model->count * sl_mixture_terms(model->channels, model->is_full);
    size_t size = sl_mixture_model_size(model);
    g_autofree double *path = g_new0(double, 4 * length);
    g_autofree SlMixtureModel *trial = g_memdup2(model, size);
    double longest = FIRST_LEAP, reached = -INFINITY;
    for (int calm = 0; !outcome->has_converged && outcome->iterations + CYCLE <= max_iterations;) {
        double likelihood, after_leap;
        flatten(model, path, path + 3 * length);
        for (int i = 1; i <= 2; i++) {
            SL_TRY(sure_step(data, model, true, &likelihood));
            flatten(model, path + i * length, NULL);
        }
        double leap = extrapolate(path, (int)length, longest);
        unflatten(path, trial);
        SL_TRY(step(data, trial, true, &after_leap));
        if (isfinite(after_leap) && after_leap >= likelihood) {
            memcpy(model, trial, size);
            likelihood = after_leap;
            longest *= leap >= longest ? LEAP_GROWTH : 1;
        } else {
            longest = fmax(leap / LEAP_GROWTH, 1);
        }
        calm = likelihood - reached < MIN_GAIN ? calm + 1 : 0;
        reached = likelihood;
        outcome->iterations += CYCLE;
        outcome->has_converged = calm == CALM_CYCLES;
        SL_TRY(sl_run_progress(data->run, (double)outcome->iterations / (double)max_iterations));
    }
    return SL_OK;
}

SlStatus sl_mixture_fit(const SlMixtureData *data, int64_t max_iterations, double tolerance,
                        SlMixtureModel *model, SlMixtureOutcome *outcome)
{
    *outcome = (SlMixtureOutcome){0};
    if (isnan(tolerance))
        SL_TRY(accelerate(data, max_iterations, model, outcome));
    SL_TRY(iterate(data, max_iterations, tolerance, model, outcome));
    return sure_step(data, model, false, &outcome->likelihood);
}

typedef struct {
    SlMixtureModel *model;
    double likelihood;
    int number;
} Start;

typedef struct {
    Start all[STARTS];
} Starts;

static void clear_starts(Starts *starts)
{
    for (int i = 0; i < STARTS; i++)
        g_free(starts->all[i].model);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Starts, clear_starts)

static int compare_starts(const void *first, const void *second)
{
    const Start *a = first, *b = second;
    if (a->likelihood != b->likelihood)
        return a->likelihood > b->likelihood ? -1 : 1;
    return a->number - b->number;
}

static double lightest(const SlMixtureModel *model)
{
    double weight = 1;
    for (int k = 0; k < model->count; k++)
        weight = fmin(weight, model->classes[k].weight);
    return weight;
}

/* Puts the finalists first, and returns their number. The one with the rarest class is among them,
 * since such a class adds less to the likelihood than the pilot's error. */
static int choose_finalists(Start *starts)
{
    qsort(starts, STARTS, sizeof *starts, compare_starts);
    int count = 1;
    double least_weight = lightest(starts[0].model);
    for (int i = 1; i < STARTS && starts[i].likelihood > starts[0].likelihood - PILOT_ERROR; i++) {
        double weight = lightest(starts[i].model);
        bool is_new = starts[i].likelihood < starts[count - 1].likelihood - SAME_FIT;
        if ((is_new && count < FINALISTS - 1) || weight < least_weight / 2) {
            Start chosen = starts[i];
            count = MIN(count + 1, FINALISTS);
            starts[i] = starts[count - 1];
            starts[count - 1] = chosen;
            least_weight = fmin(least_weight, weight);
        }
    }
    return count;
}

/* The pilot has each cell by the root of its count. Starts that count its points alike find rare
 * classes, and those that weigh them tell large classes apart. */
SlStatus sl_mixture_search(SlRun *run, const SlMixtureSearch *search, SlMixtureModel *model)
{
    const SlSurvey *survey = search->survey;
    SlMixtureData data = {run, .points = search->pilot};
    SlMixtureOutcome outcome;
    g_auto(Starts) starts = {0};
    for (int i = 0; i < STARTS; i++) {
        SlMixtureModel *trial = starts.all[i].model =
            g_memdup2(model, sl_mixture_model_size(model));
        for (int channel = 0; channel < model->channels; channel++)
            trial->floors[channel] = fmax(model->floors[channel],
                                          pow(MIN_PILOT_DEVIATION * survey->spreads[channel], 2));
        sl_mixture_start(trial,
                         &(SlKMeans){search->samples, search->pilot,
                                     sl_random_bits(search->seed, i), 1, .is_weighted = i % 2 == 0,
                                     .scales = i % 4 < 2 ? NULL : survey->spreads});
        SL_TRY(sl_mixture_fit(&data, TRIAL_ITERATIONS, NAN, trial, &outcome));
        starts.all[i] = (Start){trial, outcome.likelihood, i};
    }
    int finalists = choose_finalists(starts.all);
    g_auto(SlPoints) whole = {0};
    if (finalists > 1)
        SL_TRY(sl_survey_thin(survey, 0, search->purity, FINAL_POINTS, &whole));
    for (int i = 0; i < finalists; i++) {
        Start *start = &starts.all[i];
        SL_TRY(sl_mixture_fit(&data, WINNER_ITERATIONS, NAN, start->model, &outcome));
        if (finalists > 1)
            SL_TRY(sl_mixture_fit(&(SlMixtureData){run, .points = &whole}, 1, 0, start->model,
                                  &outcome));
        start->likelihood = outcome.likelihood;
    }
    qsort(starts.all, finalists, sizeof *starts.all, compare_starts);
    memcpy(model->classes, starts.all[0].model->classes, model->count * sizeof(SlClass));
    return SL_OK;
}
