#include "core/ops/segment/partial-volume.h"

#include "core/ops/common/key-sort.h"
#include "kernels/runtime/atomics.h"

#define JUDGED_POINTS 4096
/* About so many pure points, and so many mixed ones, decide the boundaries. */
#define SHARED_POINTS 6000
/* Fewer mixed points, as a share of all or as a number, are no evidence. */
#define MIN_MIXED_SHARE 0.002
#define MIN_MIXED_POINTS 8
/* The gradient of white noise exceeds three times its median at 0.2% of the pixels. */
#define NOISE_STEEPNESS 3
/* Of the steepness of edges. Whatever the noise, flat lies between these. */
#define MIN_FLAT 0.02
#define MAX_FLAT 0.3

/* Shares of the way from one class to another. */
#define CORE 0.15
#define MIDDLE 0.3
#define FIRST_BOUNDARY 0.2
#define BOUNDARY_BINS 60
/* Within two standard deviations of a class, but no further than this, a share is noise. */
#define MAX_NOISE_SHARE 0.25
/* Of a pair's squared distance: the handicap with which the nearer of two collinear pairs wins. */
#define PAIR_PENALTY 0.02

/* In its own standard deviations, and as a multiple of the other class's. */
#define SWALLOWING_DISTANCE 3
#define SWALLOWING_WIDTH 2

#define CLASSES SL_MIXTURE_MAX_CLASSES

typedef struct {
    float steepness; /* without its sign */
    int32_t index;
} Judged;

static uint32_t rising_steepness(const void *item, G_GNUC_UNUSED const void *data)
{
    return sl_float_rank(((const Judged *)item)->steepness);
}

/* An even draw of the common points, the flattest first. */
static SlStatus draw_judged(const SlSurvey *survey, Judged **judged, int64_t *count)
{
    *count = MIN(survey->common, JUDGED_POINTS);
    SL_TRY(SL_ALLOCATE(*judged, MAX(*count, 1)));
    for (int64_t i = 0; i < *count; i++) {
        int64_t first = i * survey->common / *count, end = (i + 1) * survey->common / *count;
        int64_t index = first + (int64_t)(sl_random_uniform(0, i) * (double)(end - first));
        (*judged)[i] = (Judged){fabsf(sl_points_steepness(&survey->points)[index]), (int32_t)index};
    }
    return sl_sort_by_key(*judged, *count, sizeof **judged, rising_steepness, NULL);
}

SlStatus sl_find_purity(const SlSurvey *survey, SlPurity *purity, bool *has_slopes)
{
    g_autofree Judged *judged = NULL;
    int64_t count, mixed = 0;
    SL_TRY(draw_judged(survey, &judged, &count));
    *has_slopes = false;
    if (count < MIN_MIXED_POINTS)
        return SL_OK;
    double median = judged[count / 2].steepness, noise = NOISE_STEEPNESS * median;
    double edges = judged[count - 1 - count / 200].steepness;
    double flat = fmax(CLAMP(MAX_FLAT * edges, median, noise), MIN_FLAT * edges);
    *purity = (SlPurity){(float)flat, (float)fmax(flat, noise)};
    for (int64_t i = 0; i < count; i++)
        mixed += !sl_is_pure(*purity, sl_points_steepness(&survey->points)[judged[i].index]);
    *has_slopes = (double)mixed >= fmax(MIN_MIXED_SHARE * (double)count, MIN_MIXED_POINTS);
    return SL_OK;
}

static bool swallows(const SlClass *wide, const SlClass *narrow, int channels)
{
    double distance = 0, ratio = 0;
    for (int i = 0; i < channels; i++) {
        double variance = wide->covariance[sl_triangle_index(i, i)];
        distance += pow(wide->mean[i] - narrow->mean[i], 2) / variance;
        ratio += log(variance / narrow->covariance[sl_triangle_index(i, i)]) / channels;
    }
    return sqrt(distance) < SWALLOWING_DISTANCE && exp(ratio / 2) > SWALLOWING_WIDTH;
}

bool sl_has_swallowing_class(const SlMixtureModel *model)
{
    for (int a = 0; a < model->count; a++)
        for (int b = 0; b < model->count; b++)
            if (swallows(&model->classes[a], &model->classes[b], model->channels))
                return true;
    return false;
}

/* The classes in the metric of their pooled covariance, where a density is 2^-(squared distance).
 */
typedef struct {
    SlMixture mixture;
    double means[CLASSES][SL_MIXTURE_MAX_CHANNELS];
    double squares[CLASSES][CLASSES]; /* of the distances between them */
    double inverses[CLASSES][CLASSES];
} Metric;

static void free_metric(Metric *metric)
{
    g_free((float *)metric->mixture.terms);
    g_free(metric);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Metric, free_metric)

/* From the mean of class k. */
static void whiten(const SlMixture *mixture, ptrdiff_t k, const float *sample, int64_t stride,
                   double *result)
{
    const float *mean =
                    mixture->terms + k * sl_mixture_terms(mixture->channels, mixture->is_full) + 1,
                *weights = mean + mixture->channels;
    for (int row = 0; row < mixture->channels; row++) {
        result[row] = 0;
        for (int column = mixture->is_full ? 0 : row; column <= row; column++)
            result[row] += *weights++ * ((double)sample[column * stride] - mean[column]);
    }
}

static double square_between(const double *a, const double *b, int channels)
{
    double square = 0;
    for (int i = 0; i < channels; i++)
        square += (a[i] - b[i]) * (a[i] - b[i]);
    return square;
}

static Metric *new_metric(const SlMixtureModel *model)
{
    Metric *metric = g_new0(Metric, 1);
    metric->mixture = sl_mixture_model_pooled_terms(model);
    ptrdiff_t terms = sl_mixture_terms(model->channels, model->is_full);
    for (int a = 0; a < model->count; a++) {
        whiten(&metric->mixture, 0, metric->mixture.terms + a * terms + 1, 1, metric->means[a]);
        for (int b = 0; b < a; b++) {
            double square = square_between(metric->means[a], metric->means[b], model->channels);
            metric->squares[a][b] = metric->squares[b][a] = square;
            metric->inverses[a][b] = metric->inverses[b][a] = square > 0 ? 1 / square : 0;
        }
    }
    return metric;
}

/* A point lies `share` of the way from its nearest class to another, which is itself if the point
 * lies towards none. */
typedef struct {
    int near, far;
    double share;
} Place;

static Place locate(const Metric *metric, const SlPoints *points, int64_t index)
{
    double point[SL_MIXTURE_MAX_CHANNELS], squares[CLASSES], best = -INFINITY;
    whiten(&metric->mixture, 0, points->data + index, points->count, point);
    int near = 0;
    squares[0] = square_between(point, metric->means[0], metric->mixture.channels);
    for (int k = 1; k < metric->mixture.classes; k++) {
        squares[k] = square_between(point, metric->means[k], metric->mixture.channels);
        near = squares[k] < squares[near] ? k : near;
    }
    Place place = {near, near, 0};
    for (int k = 0; k < metric->mixture.classes; k++) {
        double apart = metric->squares[near][k], along = (squares[near] - squares[k] + apart) / 2;
        double share = along * metric->inverses[near][k],
               explained = share * along - PAIR_PENALTY * apart;
        if (share > 0 && explained > best) {
            best = explained;
            place = (Place){near, k, share};
        }
    }
    return place;
}

/* The lower quartile of the steepness in each class's core; infinite if it has none. */
static void find_core_steepness(const Judged *judged, const Place *places, int64_t count,
                                float *quartiles)
{
    int64_t totals[CLASSES] = {0}, seen[CLASSES] = {0};
    for (int k = 0; k < CLASSES; k++)
        quartiles[k] = INFINITY;
    for (int64_t i = 0; i < count; i++)
        totals[places[i].near] += places[i].share < CORE;
    for (int64_t i = 0; i < count; i++)
        if (places[i].share < CORE && seen[places[i].near]++ == totals[places[i].near] / 4)
            quartiles[places[i].near] = judged[i].steepness;
}

SlStatus sl_find_sloped_share(const SlSurvey *survey, const SlMixtureModel *pure, double *share)
{
    g_autofree Judged *judged = NULL;
    g_autofree Place *places = NULL;
    g_autoptr(Metric) metric = new_metric(pure);
    int64_t count;
    SL_TRY(draw_judged(survey, &judged, &count));
    SL_TRY(SL_ALLOCATE(places, MAX(count, 1)));
    for (int64_t i = 0; i < count; i++)
        places[i] = locate(metric, &survey->points, judged[i].index);
    float cores[CLASSES];
    find_core_steepness(judged, places, count, cores);
    int halfway[CLASSES][CLASSES] = {{0}}, sloped[CLASSES][CLASSES] = {{0}};
    for (int64_t i = 0; i < count; i++) {
        int a = MIN(places[i].near, places[i].far), b = MAX(places[i].near, places[i].far);
        if (places[i].share < MIDDLE)
            continue;
        halfway[a][b]++;
        sloped[a][b] += sl_points_steepness(&survey->points)[judged[i].index] >
                        NOISE_STEEPNESS * MIN(cores[a], cores[b]);
    }
    *share = 0;
    for (int a = 0; a < pure->count; a++)
        for (int b = a + 1; b < pure->count; b++)
            if (sloped[a][b] >= fmax(MIN_MIXED_SHARE * (double)count, MIN_MIXED_POINTS))
                *share = fmax(*share, (double)sloped[a][b] / halfway[a][b]);
    return SL_OK;
}

/* Of the points that are nearest to one class and lie towards another. */
typedef struct {
    double lent;                    /* the part of them that belongs to the other */
    double bins[BOUNDARY_BINS / 2]; /* by their shares, from a half down to FIRST_BOUNDARY */
} Side;

typedef struct {
    Side sides[CLASSES][CLASSES];
    double volumes[CLASSES]; /* of the mixed points */
} Account;

#define BIN_WIDTH ((1 - 2 * FIRST_BOUNDARY) / BOUNDARY_BINS)

static double log2_density(const SlMixture *mixture, ptrdiff_t k, const SlPoints *points,
                           int64_t index)
{
    double z[SL_MIXTURE_MAX_CHANNELS];
    double density = mixture->terms[k * sl_mixture_terms(mixture->channels, mixture->is_full)];
    whiten(mixture, k, points->data + index, points->count, z);
    for (int i = 0; i < mixture->channels; i++)
        density -= z[i] * z[i];
    return density;
}

/* A pure point is shared by its posterior probabilities under `classes`. Where that is NULL, the
 * point is mixed, and is shared by its place. */
static void add_point(Account *account, const Metric *metric, const SlMixture *classes,
                      const SlPoints *points, int64_t index, double weight)
{
    Place place = locate(metric, points, index);
    double lent = place.share;
    if (classes && place.far != place.near) {
        double lead = log2_density(classes, place.near, points, index) -
                      log2_density(classes, place.far, points, index);
        lent = lead < 30 ? 1 / (1 + exp2(lead)) : 0;
    } else if (!classes) {
        double apart = 2 * SL_LN_2 * metric->squares[place.near][place.far];
        if (lent < MAX_NOISE_SHARE && lent * lent * apart < 4)
            lent = 0;
        account->volumes[place.near] += weight * (1 - lent);
        account->volumes[place.far] += weight * lent;
    }
    Side *side = &account->sides[place.near][place.far];
    side->lent += weight * lent;
    int bin = (int)(fmax(0.5 - place.share, 0) / BIN_WIDTH);
    if (bin < BOUNDARY_BINS / 2)
        side->bins[bin] += weight;
}

/* The share of the way from `a` to `b` at which their boundary settles what they owe each other. */
static double find_boundary(const Account *account, int a, int b)
{
    double debt = account->sides[a][b].lent - account->sides[b][a].lent, moved = 0;
    const Side *debtor = debt > 0 ? &account->sides[a][b] : &account->sides[b][a];
    double rest = fabs(debt);
    for (int bin = 0; bin < BOUNDARY_BINS / 2 && rest > 0; bin++) {
        if (debtor->bins[bin] > 0)
            moved = bin + fmin(rest / debtor->bins[bin], 1);
        rest -= debtor->bins[bin];
    }
    return 0.5 - copysign(moved * BIN_WIDTH, debt);
}

/* The biases can place one boundary fewer than there are classes. Those are the boundaries between
 * the nearest classes, along a minimum spanning tree. */
static void set_biases(const Account *account, const Metric *metric, SlMixtureModel *model)
{
    bool is_placed[CLASSES] = {true};
    model->classes[0].bias = 0;
    for (int placed = 1; placed < model->count; placed++) {
        int from = 0, to = 0;
        for (int a = 0; a < model->count; a++)
            for (int b = 0; is_placed[a] && b < model->count; b++)
                if (!is_placed[b] &&
                    (to == 0 || metric->squares[a][b] < metric->squares[from][to])) {
                    from = a;
                    to = b;
                }
        double lead = (2 * find_boundary(account, from, to) - 1) * metric->squares[from][to];
        model->classes[to].bias = model->classes[from].bias - SL_LN_2 * lead;
        is_placed[to] = true;
    }
    model->has_biases = true;
}

SlStatus sl_share_edges(const SlSurvey *survey, SlPurity purity, SlMixtureModel *model)
{
    const SlPoints *points = &survey->points;
    const float *steepness = sl_points_steepness(points), *weights = sl_points_weights(points);
    SlMixture classes = sl_mixture_model_terms(model, model->unit_bits);
    g_autofree float *terms = (float *)classes.terms;
    g_autofree Account *account = NULL;
    SL_TRY(SL_ALLOCATE_ZEROED(account, 1));
    g_autoptr(Metric) metric = new_metric(model);
    /* Of the mixed points and of the pure ones. */
    double totals[2] = {0};
    int64_t counts[2] = {0}, waits[2] = {0};
    for (int64_t i = 0; i < points->count; i++) {
        bool is_pure = sl_is_pure(purity, steepness[i]);
        totals[is_pure] += weights[i];
        counts[is_pure] += i < survey->common;
    }
    const int64_t steps[] = {1 + counts[0] / SHARED_POINTS, 1 + counts[1] / SHARED_POINTS};
    for (int64_t i = 0; i < points->count; i++) {
        bool is_pure = sl_is_pure(purity, steepness[i]), is_rare = i >= survey->common;
        if (weights[i] == 0 || (!is_rare && --waits[is_pure] > 0))
            continue;
        waits[is_pure] = steps[is_pure];
        add_point(account, metric, is_pure ? &classes : NULL, points, i,
                  weights[i] * (double)(is_rare ? 1 : steps[is_pure]));
    }
    double mixed = DBL_MIN;
    for (int k = 0; k < model->count; k++)
        mixed += account->volumes[k];
    for (int k = 0; k < model->count; k++)
        model->classes[k].weight =
            (totals[1] * model->classes[k].weight + totals[0] * (account->volumes[k] / mixed)) /
            (totals[0] + totals[1]);
    /* The new weights pool another covariance, with which the biases will be used. */
    g_autoptr(Metric) pooled = new_metric(model);
    set_biases(account, pooled, model);
    return SL_OK;
}
