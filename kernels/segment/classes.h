/* From the features of pixels to classes that agree with their neighbours. */
#pragma once

#include "kernels/segment/mixture.h"

typedef enum {
    SL_PAIR_DISTANCE,    /* |first - second| */
    SL_PAIR_FOURTH_ROOT, /* of the first, which is not negative */
    SL_PAIR_KEEP_GAPS,   /* the first, or NaN where the second is not finite */
} SlPairRule;

typedef struct {
    const float *first, *second;
    float *result; /* may be either */
    int64_t count;
    SlPairRule rule;
} SlCombinePair;

SL_INLINE float sl_combine_pair(SlPairRule rule, float first, float second)
{
    if (rule == SL_PAIR_DISTANCE)
        return fabsf(first - second);
    if (rule == SL_PAIR_FOURTH_ROOT)
        return sqrtf(sqrtf(first));
    return sl_is_finite(second) ? first : NAN;
}

/* result[plane count + i] = source[plane pixels + places[i]]. */
typedef struct {
    const float *source;
    const int32_t *places;
    float *result;
    int64_t pixels, count;
    int planes;
} SlGatherPixels;

SL_INLINE float sl_gathered_at(const SlGatherPixels *job, int64_t index)
{
    return job->source[index / job->count * job->pixels + job->places[index % job->count]];
}

/* The evidence of one pixel against a class is limited to this, in natural logarithms. */
#define SL_SCORE_FLOOR 4.0F

/* A class's score is ln(its probability / the greatest), at least -SL_SCORE_FLOOR. All scores are 0
 * where the posteriors are NaN. */
typedef struct {
    const float *posteriors; /* a plane per component */
    float *scores;           /* a plane per class */
    int64_t pixels;
    int classes;
    int ends[SL_MIXTURE_MAX_CLASSES]; /* of each class's components, which follow one another */
} SlScoreClasses;

SL_INLINE float sl_class_probability(const SlScoreClasses *job, int k, int64_t pixel)
{
    float sum = 0;
    for (int component = k > 0 ? job->ends[k - 1] : 0; component < job->ends[k]; component++)
        sum += job->posteriors[component * job->pixels + pixel];
    return sum;
}

SL_INLINE void sl_score_pixel(const SlScoreClasses *job, int64_t pixel)
{
    const float min_ratio = 0.018315639F; /* exp(-SL_SCORE_FLOOR) */
    float greatest = 0;
    for (int k = 0; k < job->classes; k++)
        greatest = sl_maxf(sl_class_probability(job, k, pixel), greatest);
    for (int k = 0; k < job->classes; k++) {
        float ratio = greatest > 0 ? sl_class_probability(job, k, pixel) / greatest : 1;
        job->scores[k * job->pixels + pixel] = ratio <= min_ratio ? -SL_SCORE_FLOOR
                                               : ratio < 1        ? logf(ratio)
                                                                  : 0;
    }
}

/* What a boundary costs at each pixel: strength / (1 + the sum over the channels of |gain times the
 * forward gradient|^2). It is 0 beside a pixel that is not finite, and -1 at one. */
typedef struct {
    const float *guide;
    float *result;
    int width, height, channels;
    float strength;
    float gains[SL_MIXTURE_MAX_CHANNELS];
} SlBoundaryCosts;

SL_INLINE float sl_boundary_cost(const SlBoundaryCosts *job, int x, int y)
{
    int64_t pixels = (int64_t)job->width * job->height;
    const float *at = job->guide + (int64_t)y * job->width + x;
    float squares = 0;
    for (int channel = 0; channel < job->channels; channel++, at += pixels) {
        if (!sl_is_finite(*at))
            return -1;
        float across = (at[x + 1 < job->width ? 1 : 0] - *at) * job->gains[channel];
        float down = (at[y + 1 < job->height ? job->width : 0] - *at) * job->gains[channel];
        squares += across * across + down * down;
    }
    return sl_is_finite(squares) ? job->strength / (1 + squares) : 0;
}

/* Takes a plane s towards the u that minimises the sum of (u - s)^2 / 2 + cost |grad u|, by the
 * accelerated primal-dual method of Chambolle and Pock (2011). */
typedef struct {
    const float *scores, *costs;
    float *result;
    int width, height, iterations;
} SlSmoothScores;

/* The extrapolated result, and the two components of the dual. */
typedef struct {
    float *ahead, *across, *down;
    float primal_step, dual_step, momentum;
} SlSmoothingState;

/* The state before the first step, in three planes that start as the scores, 0 and 0. */
SL_INLINE SlSmoothingState sl_smoothing_start(float *planes, int64_t pixels)
{
    SlSmoothingState state = {NULL, planes + pixels, planes + 2 * pixels, 1, 1 / 8.0F, 1};
    state.ahead = planes;
    return state;
}

/* Before each iteration. */
SL_INLINE void sl_smoothing_advance(SlSmoothingState *state)
{
    state->primal_step *= state->momentum;
    state->dual_step /= state->momentum;
    state->momentum = 1 / sqrtf(1 + 0.7F * state->primal_step);
}

/* `right` and `below` are offsets to the neighbours, or 0 at the border, where the dual stays 0. */
SL_INLINE void sl_smoothing_dual(const SlSmoothScores *job, const SlSmoothingState *state,
                                 int64_t at, int right, int below)
{
    float own = state->ahead[at], cost = sl_maxf(job->costs[at], 0);
    float across = state->across[at] + state->dual_step * (state->ahead[at + right] - own);
    float down = state->down[at] + state->dual_step * (state->ahead[at + below] - own);
    float shrink = cost / sl_maxf(sqrtf(across * across + down * down), sl_maxf(cost, 1e-12F));
    state->across[at] = across * shrink;
    state->down[at] = down * shrink;
}

/* `inflow` is the dual across at the pixel to the left, plus that down at the pixel above. */
SL_INLINE void sl_smoothing_primal(const SlSmoothScores *job, const SlSmoothingState *state,
                                   int64_t at, float inflow)
{
    float pull = job->scores[at] + state->across[at] + state->down[at] - inflow;
    float change = (pull - job->result[at]) * (state->primal_step / (1 + state->primal_step));
    job->result[at] += change;
    state->ahead[at] = job->result[at] + state->momentum * change;
}

typedef enum {
    SL_CLASSES_LABELS,      /* uint32; 0 where there are no data, and NaN in the others */
    SL_CLASSES_PROBABILITY, /* a plane per class: the softmax of the scores */
    SL_CLASSES_UNCERTAINTY, /* 1 less the lead of the likeliest class over the next */
    SL_CLASSES_COLOR,       /* a plane per channel */
} SlClassOutput;

typedef struct {
    const float *scores;
    const float *costs;  /* negative where there are no data */
    const float *colors; /* `channels` for each class, or NULL */
    void *result;
    int64_t pixels;
    int classes, channels;
    SlClassOutput output;
    uint32_t numbers[SL_MIXTURE_MAX_CLASSES];
} SlChooseClasses;

SL_INLINE void sl_choose_class(const SlChooseClasses *job, int64_t pixel)
{
    const float *scores = job->scores + pixel;
    float *result = (float *)job->result + pixel;
    bool has_data = job->costs[pixel] >= 0;
    int best = 0;
    float greatest = -FLT_MAX, second = -FLT_MAX, total = 0;
    for (int k = 0; k < job->classes; k++) {
        float score = scores[k * job->pixels];
        best = score > greatest ? k : best;
        second = sl_maxf(sl_minf(score, greatest), second);
        greatest = sl_maxf(score, greatest);
    }
    if (job->output == SL_CLASSES_LABELS) {
        ((uint32_t *)job->result)[pixel] = has_data ? job->numbers[best] : 0;
        return;
    }
    if (job->output == SL_CLASSES_COLOR) {
        for (int channel = 0; channel < job->channels; channel++)
            result[channel * job->pixels] =
                has_data ? job->colors[best * job->channels + channel] : NAN;
        return;
    }
    for (int k = 0; k < job->classes; k++)
        total += expf(scores[k * job->pixels] - greatest);
    if (job->output == SL_CLASSES_UNCERTAINTY)
        *result = has_data ? 1 - (1 - expf(second - greatest)) / total : NAN;
    for (int k = 0; job->output == SL_CLASSES_PROBABILITY && k < job->classes; k++)
        result[k * job->pixels] = has_data ? expf(scores[k * job->pixels] - greatest) / total : NAN;
}
