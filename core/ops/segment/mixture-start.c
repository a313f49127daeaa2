#include "core/ops/segment/mixture-start.h"

#define CUSHION_SHARE 1e-6
#define MAX_ROUNDS 20
/* Lloyd's rounds stop when the scatter falls by less than this share. */
#define MIN_GAIN 1e-3
/* The data's range is scaled to this power of two, so that a sum of its squares fits float32. */
#define OFFSET_BITS 58

typedef double Center[SL_MIXTURE_MAX_CHANNELS];

typedef struct {
    const SlSamples *samples;
    int count, channels, classes;
    const float *points;  /* a run of `count` for each channel */
    const float *masses;  /* in the clustering, at most 1 */
    const float *weights; /* in the classes that come of it */
    Center scales;
    float *offsets;           /* of the points; see offset_of() */
    float *distances, *trial; /* squared: to the nearest centre, and to the one at hand */
    int *owners;
    Center centers[SL_MIXTURE_MAX_CLASSES];
} Clustering;

void sl_mixture_set_floors(SlMixtureModel *model, const SlSamples *samples, const SlPoints *points,
                           double share)
{
    const float *weights = sl_points_weights(points);
    double unit_bits = 0;
    for (int channel = 0; channel < model->channels; channel++) {
        const float *values = points->data + channel * points->count;
        double count = 0, sum = 0, squares = 0, first = values[0];
        for (int64_t i = 0; i < points->count; i++) {
            double offset = values[i] - first;
            count += weights[i];
            sum += weights[i] * offset;
            squares += weights[i] * offset * offset;
        }
        double variance = squares / count - pow(sum / count, 2);
        double span = (double)samples->ranges[channel].max - samples->ranges[channel].min;
        if (!(variance > 0))
            variance = span > 0 ? span * span : (first != 0 ? first * first : 1);
        /* The other bounds keep squared distances, and the inverse variance, within float32. */
        model->cushions[channel] = fmax(CUSHION_SHARE * variance, fmax(1e-24 * span * span, 1e-70));
        model->floors[channel] = share * variance;
        unit_bits += log2(variance) / 2;
    }
    model->unit_bits = (int)lround(unit_bits);
}

/* Distances are taken in float32, from the first point and in units that keep them finite. */
static float offset_of(const Clustering *self, int channel, double value)
{
    return (float)((value - self->points[(ptrdiff_t)channel * self->count]) *
                   self->scales[channel]);
}

/* Gives the centre the points that are nearer to it than to the centres before it. */
static void claim_points(Clustering *self, int class)
{
    int count = self->count;
    float *restrict trial = self->trial, *restrict distances = self->distances;
    int *restrict owners = self->owners;
    for (int channel = 0; channel < self->channels; channel++) {
        const float *restrict values = self->offsets + (ptrdiff_t)channel * count;
        float center = offset_of(self, channel, self->centers[class][channel]);
        if (channel == 0)
            memset(trial, 0, count * sizeof *trial);
#pragma omp simd
        for (int i = 0; i < count; i++)
            trial[i] += (values[i] - center) * (values[i] - center);
    }
    for (int i = 0; class == 0 && i < count; i++)
        distances[i] = INFINITY;
#pragma omp simd
    for (int i = 0; i < count; i++) {
        int is_nearer = -(trial[i] < distances[i]);
        owners[i] = (class & is_nearer) | (owners[i] & ~is_nearer);
        distances[i] = trial[i] < distances[i] ? trial[i] : distances[i];
    }
}

static double total_scatter(const Clustering *self)
{
    double scatter = 0;
    for (int i = 0; i < self->count; i++)
        scatter += self->masses[i] * self->distances[i];
    return scatter;
}

/* Each centre is a point drawn by its squared distance from the earlier ones. When none is left,
 * the rest spread over the data's range, to catch values too rare for the pilot. */
static void seed_centers(Clustering *self, uint64_t seed)
{
    double scatter = 0;
    for (int class = 0; class < self->classes; class ++) {
        double share = sl_random_uniform(seed, class), rest = share * scatter;
        int chosen = class == 0 ? (int)(share * self->count) : 0;
        while (class > 0 && chosen < self->count - 1 &&
               (rest -= self->masses[chosen] * self->distances[chosen]) >= 0)
            chosen++;
        for (int channel = 0; channel < self->channels; channel++) {
            SlRange range = self->samples->ranges[channel];
            double first = self->centers[0][channel];
            double farthest = range.max - first >= first - range.min ? range.max : range.min;
            self->centers[class][channel] =
                class == 0 || scatter > 0
                    ? self->points[channel * self->count + chosen]
                    : first + (farthest - first) * class / (self->classes - 1);
        }
        claim_points(self, class);
        scatter = total_scatter(self);
    }
}

static void move_centers(Clustering *self)
{
    double members[SL_MIXTURE_MAX_CLASSES] = {0};
    Center sums[SL_MIXTURE_MAX_CLASSES] = {{0}};
    for (int i = 0; i < self->count; i++) {
        double mass = self->masses[i];
        members[self->owners[i]] += mass;
        for (int channel = 0; channel < self->channels; channel++)
            sums[self->owners[i]][channel] += mass * self->points[channel * self->count + i];
    }
    for (int class = 0; class < self->classes; class ++)
        for (int channel = 0; channel < self->channels && members[class] > 0; channel++)
            self->centers[class][channel] = sums[class][channel] / members[class];
}

static double cluster(Clustering *self, uint64_t seed)
{
    seed_centers(self, seed);
    double scatter = INFINITY;
    for (int round = 0; round < MAX_ROUNDS; round++) {
        double before = scatter;
        move_centers(self);
        for (int class = 0; class < self->classes; class ++)
            claim_points(self, class);
        scatter = total_scatter(self);
        if (scatter >= (1 - MIN_GAIN) * before)
            break;
    }
    return scatter;
}

static void describe_clusters(const Clustering *self, SlMixtureModel *model)
{
    double members[SL_MIXTURE_MAX_CLASSES] = {0}, total = 0;
    for (int point = 0; point < self->count; point++) {
        members[self->owners[point]] += self->weights[point];
        total += self->weights[point];
    }
    for (int k = 0; k < model->count; k++) {
        SlClass *class = &model->classes[k];
        *class = (SlClass){.weight = fmax(members[k] / total, 1e-6 / self->count)};
        for (int i = 0; i < self->channels; i++) {
            class->mean[i] = self->centers[k][i];
            class->covariance[sl_triangle_index(i, i)] = model->cushions[i] + model->floors[i];
        }
    }
    for (int point = 0; point < self->count; point++) {
        int k = self->owners[point];
        SlClass *class = &model->classes[k];
        for (int i = 0; i < self->channels; i++)
            for (int j = model->is_full ? 0 : i; j <= i; j++)
                class->covariance[sl_triangle_index(i, j)] +=
                    (self->points[i * self->count + point] - class->mean[i]) *
                    (self->points[j * self->count + point] - class->mean[j]) *
                    self->weights[point] / members[k];
    }
}

/* One power of two serves all channels, unless they have scales. */
static void choose_scales(Clustering *self, const double *units)
{
    double span = FLT_MIN;
    for (int channel = 0; channel < self->channels; channel++) {
        SlRange range = self->samples->ranges[channel];
        self->scales[channel] = units ? 1 / units[channel] : 1;
        double low = range.min, high = range.max;
        for (int i = 0; i < self->count; i++) {
            low = MIN(low, self->points[channel * self->count + i]);
            high = MAX(high, self->points[channel * self->count + i]);
        }
        span = fmax(span, (high - low) * self->scales[channel]);
    }
    for (int channel = 0; channel < self->channels; channel++)
        self->scales[channel] = ldexp(self->scales[channel], OFFSET_BITS - ilogb(span));
}

void sl_mixture_start(SlMixtureModel *model, const SlKMeans *method)
{
    int channels = model->channels, count = (int)method->points->count;
    g_autofree float *numbers = g_new0(float, (size_t)(channels + 3) * count);
    g_autofree int *owners = g_new0(int, count);
    Clustering clustering = {
        .samples = method->samples,
        .count = count,
        .channels = channels,
        .classes = model->count,
        .masses = numbers,
        .distances = numbers + count,
        .trial = numbers + 2 * (ptrdiff_t)count,
        .offsets = numbers + 3 * (ptrdiff_t)count,
        .points = method->points->data,
        .weights = sl_points_weights(method->points),
        .owners = owners,
    };
    float heaviest = 0;
    for (int i = 0; i < count; i++)
        heaviest = MAX(heaviest, clustering.weights[i]);
    for (int i = 0; i < count; i++)
        numbers[i] = method->is_weighted ? clustering.weights[i] / heaviest : 1;
    choose_scales(&clustering, method->scales);
    for (int channel = 0; channel < channels; channel++)
        for (int i = channel * count; i < (channel + 1) * count; i++)
            clustering.offsets[i] = offset_of(&clustering, channel, clustering.points[i]);

    double min_scatter = INFINITY;
    for (int trial = 0; trial < method->trials; trial++) {
        double scatter = cluster(&clustering, sl_random_bits(method->seed, trial));
        if (trial == 0 || scatter < min_scatter)
            describe_clusters(&clustering, model);
        min_scatter = fmin(min_scatter, scatter);
    }
}
