/* What the host knows of the data: an even draw of the samples, and every pixel whose value is too
 * rare for such a draw. Both back ends give the same, so all choices are made on it. */
#pragma once

#include "core/ops/segment/mixture-samples.h"

typedef struct {
    SlPoints points; /* the common ones, then the rare ones */
    int64_t common;
    uint16_t *slots;                         /* of each point */
    bool is_whole;                           /* it has all samples */
    double spreads[SL_MIXTURE_MAX_CHANNELS]; /* from the 1st to the 99th percentile, or above 0 */
    SlSiftSamples sieve;
    SlBuffer is_rare; /* on the device; empty if no pixels were collected */
} SlSurvey;

SlStatus sl_survey_take(SlRun *run, const SlSamples *samples, uint64_t seed, SlSurvey *survey);
void sl_survey_clear(SlSurvey *survey);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SlSurvey, sl_survey_clear)

/* About `wanted` of the points from `first` on, which are pure unless `purity` is NULL. Each cell
 * of the values gives at least one, and more by the root of its count. They keep their total
 * weight. */
SL_MUST_CHECK SlStatus sl_survey_thin(const SlSurvey *survey, int64_t first, const SlPurity *purity,
                                      int64_t wanted, SlPoints *result);

/* Leaves out the samples that the rare points stand for, a few wild ones such as hot pixels, and
 * those that are not pure unless `purity` is NULL. */
SlStatus sl_survey_sift(SlRun *run, const SlSurvey *survey, const SlPurity *purity,
                        SlSamples *samples);
