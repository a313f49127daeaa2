#include "core/data/strokes.h"
#include "core/ops/segment/classifier.h"

#define PREFIX "learned-1:"
#define MAX_SCALE 100

/* The numbers that come first. Those of each class, the edge gains and the terms follow. */
enum {
    DIGEST_LOW,
    DIGEST_HIGH,
    SCALE,
    DEPTH,
    CHANNELS,
    CLASSES,
    HEADER
};
enum {
    NUMBER,
    PAINTED,
    END,
    PER_CLASS
};

SlMixture sl_classifier_mixture(const SlClassifier *classifier)
{
    return (SlMixture){classifier->ends[classifier->classes.count - 1],
                       sl_feature_count(classifier->channels), true, classifier->terms};
}

static size_t count_terms(const SlClassifier *classifier)
{
    SlMixture mixture = sl_classifier_mixture(classifier);
    return (size_t)mixture.classes * sl_mixture_terms(mixture.channels, true);
}

static void swap_if_big_endian(void *words, size_t count)
{
    for (uint32_t *word = words; count > 0; count--, word++)
        *word = GUINT32_TO_LE(*word);
}

char *sl_classifier_format(const SlClassifier *classifier)
{
    const float header[HEADER] = {
        (float)(classifier->digest & 0xffff), (float)(classifier->digest >> 16),
        (float)classifier->features.scale,    (float)classifier->features.depth,
        (float)classifier->channels,          (float)classifier->classes.count};
    g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(float));
    g_array_append_vals(numbers, header, HEADER);
    for (int k = 0; k < classifier->classes.count; k++) {
        const float class[PER_CLASS] = {(float)classifier->classes.numbers[k],
                                        classifier->painted[k], (float)classifier->ends[k]};
        g_array_append_vals(numbers, class, PER_CLASS);
    }
    g_array_append_vals(numbers, classifier->edge_gains, classifier->channels);
    g_array_append_vals(numbers, classifier->terms, (guint)count_terms(classifier));
    swap_if_big_endian(numbers->data, numbers->len);
    g_autofree char *code = g_base64_encode((guchar *)numbers->data, numbers->len * sizeof(float));
    return g_strconcat(PREFIX, code, NULL);
}

static bool is_within(float value, double min, double max)
{
    return value >= min && value <= max;
}

static bool read_numbers(const float *numbers, size_t count, SlClassifier *classifier)
{
    for (size_t i = 0; i < count; i++)
        if (!isfinite(numbers[i]))
            return false;
    if (count < HEADER || !is_within(numbers[DIGEST_LOW], 0, 0xffff) ||
        !is_within(numbers[DIGEST_HIGH], 0, 0xffff) ||
        !is_within(numbers[SCALE], FLT_MIN, MAX_SCALE) || !is_within(numbers[DEPTH], 0, 1) ||
        !is_within(numbers[CHANNELS], 1, SL_MAX_FEATURE_CHANNELS) ||
        !is_within(numbers[CLASSES], 2, SL_MAX_PAINTED_CLASSES))
        return false;
    classifier->digest = (uint32_t)numbers[DIGEST_HIGH] << 16 | (uint32_t)numbers[DIGEST_LOW];
    classifier->features = (SlFeatureParams){numbers[SCALE], numbers[DEPTH]};
    size_t channels = classifier->channels = (int)numbers[CHANNELS];
    size_t classes = classifier->classes.count = (int)numbers[CLASSES];
    size_t before_terms = HEADER + classes * PER_CLASS + channels;
    if (count <= before_terms)
        return false;
    const float *class = numbers + HEADER;
    for (size_t k = 0; k < classes; k++, class += PER_CLASS) {
        int start = k > 0 ? classifier->ends[k - 1] : 0;
        uint32_t before = k > 0 ? classifier->classes.numbers[k - 1] : 0;
        if (!is_within(class[NUMBER], before + 1, SL_MAX_CLASS_NUMBER) ||
            !is_within(class[END], start, start + SL_CLASS_COMPONENTS))
            return false;
        classifier->classes.numbers[k] = (uint32_t) class[NUMBER];
        classifier->painted[k] = floorf(class[PAINTED]);
        classifier->ends[k] = (int)class[END];
    }
    if (count - before_terms != count_terms(classifier))
        return false;
    memcpy(classifier->edge_gains, class, channels * sizeof(float));
    memcpy(classifier->terms, class + channels, (count - before_terms) * sizeof(float));
    return true;
}

SlClassifier *sl_classifier_parse(const char *text, GError **error)
{
    gsize size = 0;
    g_autofree void *numbers =
        g_str_has_prefix(text, PREFIX) ? g_base64_decode(text + strlen(PREFIX), &size) : NULL;
    g_autofree SlClassifier *classifier = g_new0(SlClassifier, 1);
    swap_if_big_endian(numbers, size / sizeof(float));
    if (read_numbers(numbers, size / sizeof(float), classifier))
        return g_steal_pointer(&classifier);
    sl_fail(error, SL_ERROR_USAGE, _("model: this is not what classify saved in a recipe"));
    return NULL;
}
