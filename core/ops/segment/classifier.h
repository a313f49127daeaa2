/* What classify learns: a small Gaussian mixture over the features for each class. */
#pragma once

#include "core/ops/segment/mixture-samples.h"
#include "core/ops/segment/pixel-features.h"

#define SL_CLASS_COMPONENTS 2
#define SL_MAX_PAINTED_CLASSES 16 /* whose components fill an SlMixture */
#define SL_MAX_COMPONENT_TERMS ((SL_MIXTURE_MAX_CHANNELS + 1) * (SL_MIXTURE_MAX_CHANNELS + 2) / 2)

/* The numbers of some classes, rising. */
typedef struct {
    int count;
    uint32_t numbers[SL_MAX_PAINTED_CLASSES];
} SlClassNumbers;

typedef struct {
    uint32_t digest; /* of the text of the examples */
    SlFeatureParams features;
    int channels; /* of the image */
    SlClassNumbers classes;
    float painted[SL_MAX_PAINTED_CLASSES]; /* pixels */
    int ends[SL_MAX_PAINTED_CLASSES];      /* of each class's components */
    float edge_gains[SL_MAX_FEATURE_CHANNELS];
    float terms[SL_MIXTURE_MAX_CLASSES * SL_MAX_COMPONENT_TERMS]; /* as in SlMixture */
} SlClassifier;

/* Sets the ends, gains and terms from the features of each class's examples. A class without any
 * gets no component. */
SlStatus sl_classifier_train(SlRun *run, const SlPoints *examples, SlClassifier *classifier);

SlMixture sl_classifier_mixture(const SlClassifier *classifier);

/* As text that gives back the same bits: "learned-1:" and little-endian float32 in Base64. */
char *sl_classifier_format(const SlClassifier *classifier);
/* Free it with g_free(). */
SlClassifier *sl_classifier_parse(const char *text, GError **error);
