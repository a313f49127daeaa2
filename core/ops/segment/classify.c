#include "core/data/class-list.h"
#include "core/data/strokes.h"
#include "core/ops/common/mask.h"
#include "core/ops/common/planes.h"
#include "core/ops/common/volume.h"
#include "core/ops/segment/class-smoothing.h"
#include "core/ops/segment/examples.h"

static SlTextRole examples_role(const char *text)
{
    return sl_strokes_are_meant(text) ? SL_TEXT_LITERAL : sl_role_image(text);
}

static bool check_examples(const char *text, GError **error)
{
    g_autoptr(GArray) strokes = sl_strokes_parse(text, error);
    if (!strokes)
        g_prefix_error(error, "examples: ");
    return strokes != NULL;
}

static bool check_classes(const char *text, GError **error)
{
    g_autoptr(GArray) list = sl_class_list_parse(text, error);
    if (!list)
        g_prefix_error(error, "classes: ");
    return list != NULL;
}

static bool check_model(const char *text, GError **error)
{
    g_autofree SlClassifier *classifier = *text ? sl_classifier_parse(text, error) : NULL;
    return !*text || classifier;
}

static bool learns(const void *params);

#define PARAMS(P)                                                                                  \
    P(TEXT, examples, "examples", .label = N_("Examples"), .initial = "", .role = examples_role,   \
      .check = check_examples, .is_advanced = true,                                                \
      .help = N_("Strokes, as strokes:CLASS,RADIUS,Z,T,X,Y,X,Y...;CLASS,... or an image of "       \
                 "classes from 1, with 0 where nothing is painted"))                               \
    P(TEXT, classes, "classes", .label = N_("Classes"), .initial = "", .check = check_classes,     \
      .skips_fit = true, .is_advanced = true,                                                      \
      .help = N_("The names and colours of the classes from 1 on, as pore#2f7fc1,grain#f6c445"))   \
    SL_SMOOTH_PARAM(P, "1")                                                                        \
    P(CHOICE, output, "output", .label = N_("Output"), .initial = "labels",                        \
      .choices = SL_CHOICES("labels", "probability", "uncertainty"), .skips_fit = true,            \
      .help = N_("Each pixel's class, the probability of each class, or 1 less the lead of the "   \
                 "likeliest class over the next"))                                                 \
    P(REAL, scale, "scale", .label = N_("Feature scale"), .initial = "1", .min = 0.25, .max = 16,  \
      .slider_min = 0.5, .slider_max = 8, .is_logarithmic = true, .applies = learns,               \
      .help = N_("Multiplies the sizes at which colour and texture are measured; raise it for "    \
                 "coarse textures"))                                                               \
    SL_VOLUME_AXES_PARAM(P)                                                                        \
    P(TEXT, model, "model", .label = N_("Learned model"), .initial = "", .check = check_model,     \
      .is_advanced = true,                                                                         \
      .help = N_("What was learned, which a saved recipe holds. It is applied as it is, unless "   \
                 "there are other examples than it was learned from"))
SL_DECLARE_PARAMS(PARAMS);

typedef struct {
    const SlClassifier *given; /* or NULL */
    const GArray *strokes;     /* or NULL */
    SlFeatureParams features;
    SlClassNumbers classes;
} Setup;

static uint32_t digest_of(const char *examples)
{
    uint32_t digest;
    memcpy(&digest, sl_key_mix_text((SlKey){0}, examples).bytes, sizeof digest);
    return GUINT32_FROM_LE(digest);
}

/* NULL if it is to be learned. */
static SlClassifier *new_given_classifier(const Params *params)
{
    SlClassifier *given = *params->model ? sl_classifier_parse(params->model, NULL) : NULL;
    if (given && *params->examples && given->digest != digest_of(params->examples))
        g_clear_pointer(&given, g_free);
    return given;
}

static bool learns(const void *params)
{
    g_autofree SlClassifier *given = new_given_classifier(params);
    return !given;
}

static bool take_given(const SlNode *node, Setup *setup, GError **error)
{
    SlShape shape = node->info.shape;
    setup->features = setup->given->features;
    setup->classes = setup->given->classes;
    if (setup->given->channels != shape.c)
        return sl_fail(error, SL_ERROR_DATA,
                       _("model: it was learned on %d channels, but the image has %lld"),
                       setup->given->channels, (long long)shape.c);
    return setup->features.depth == 0 || shape.z > 1 ||
           sl_fail(error, SL_ERROR_DATA,
                   _("model: it was learned across the slices of a volume; learn it with axes=xy "
                     "for single images"));
}

/* A preview node has fewer pixels than were painted on. */
static void shrink_strokes(const SlNode *node, GArray *strokes)
{
    SlShape full = node->original->input->info.shape, shape = node->info.shape;
    const double ratios[] = {(double)shape.x / (double)full.x, (double)shape.y / (double)full.y};
    for (guint i = 0; i < strokes->len; i++) {
        SlStroke *stroke = &g_array_index(strokes, SlStroke, i);
        stroke->radius *= ratios[0];
        for (int j = 0; j < 2 * stroke->points; j++)
            stroke->xy[j] = (stroke->xy[j] + 0.5) * ratios[j % 2] - 0.5;
    }
}

static bool open_examples(SlNode *node, Setup *setup, GError **error)
{
    const Params *params = node->params;
    /* The widest blur would leave an even picture, whose features are rounding errors. */
    int64_t side = MAX(node->info.shape.x, node->info.shape.y);
    if (!node->original && params->scale > 1 && params->scale * SL_WIDEST_FEATURE > (double)side)
        return sl_fail(error, SL_ERROR_DATA,
                       _("scale: its features would be larger than the image"));
    /* A model holds float32, and must give the same features. */
    setup->features =
        (SlFeatureParams){(float)params->scale, (float)sl_voxel_aspect(node, params->axes)};
    if (examples_role(params->examples) == SL_TEXT_LITERAL) {
        GArray *strokes = sl_strokes_parse(params->examples, NULL);
        setup->strokes = sl_node_keep(node, strokes, (GDestroyNotify)g_array_unref);
        if (node->original)
            shrink_strokes(node, strokes);
        return sl_stroke_classes(strokes, &setup->classes, error);
    }
    const SlNode *image = sl_node_open_aligned(node, "examples", params->examples, error);
    if (image && image->info.shape.z != node->info.shape.z)
        return sl_fail(error, SL_ERROR_DATA,
                       _("examples: it has one slice, but the image has %lld; give a stack that is "
                         "0 in the slices that are not painted"),
                       (long long)node->info.shape.z);
    if (image && node->original)
        setup->classes = ((const Setup *)node->original->prepared)->classes;
    return image && (node->original || sl_image_classes(node, image, &setup->classes, error));
}

static void describe_result(SlNode *node, SlClassNumbers classes)
{
    const Params *params = node->params;
    GArray *list = sl_node_keep(node, sl_class_list_parse(params->classes, NULL),
                                (GDestroyNotify)g_array_unref);
    guint count = classes.numbers[classes.count - 1] + 1;
    g_array_set_size(list, MAX(list->len, count));
    sl_node_set_channels(node, params->output == SL_CLASSES_PROBABILITY ? classes.count : 1);
    node->valid = sl_valid_where_finite(node->valid, node->input, SL_MIXED_CHANNELS);
    if (params->output == SL_CLASSES_LABELS) {
        node->info.kind = SL_KIND_CLASSES;
        node->info.class_count = count;
        node->info.classes = (const SlChannel *)list->data;
        return;
    }
    node->info.white = 1;
    if (params->output != SL_CLASSES_PROBABILITY)
        return;
    SlChannel *channels = sl_node_allocate(node, classes.count, sizeof *channels);
    for (int k = 0; k < classes.count; k++)
        channels[k] = g_array_index(list, SlChannel, classes.numbers[k]);
    node->info.channels = channels;
}

static bool prepare(SlNode *node, GError **error)
{
    if (node->info.shape.c > SL_MAX_FEATURE_CHANNELS)
        return sl_fail(error, SL_ERROR_DATA, _("the image has more than %d channels"),
                       SL_MAX_FEATURE_CHANNELS);
    Setup *setup = sl_node_allocate(node, 1, sizeof *setup);
    node->prepared = setup;
    setup->given = sl_node_keep(node, new_given_classifier(node->params), g_free);
    if (setup->given ? !take_given(node, setup, error) : !open_examples(node, setup, error))
        return false;
    const SlNode *features = sl_features_new(node, setup->features, error);
    if (!features)
        return false;
    sl_node_use_upstream(node, "features", features);
    describe_result(node, setup->classes);
    return true;
}

static SlBox features_box(const SlNode *node, G_GNUC_UNUSED SlShape shape, SlRegion region)
{
    const Setup *setup = node->prepared;
    return sl_class_smoothing_region(node, region.output, ((const Params *)node->params)->smooth,
                                     setup->features.depth)
        .input;
}

/* It reads its input only through the features. */
static SlRegion region(const SlNode *node, SlBox wanted)
{
    SlRegion boxes = sl_region_planes(node, wanted);
    boxes.input = (SlBox){0};
    return boxes;
}

static SlStatus train(SlRun *run, SlClassifier *classifier, SlPoints *examples)
{
    SL_TRY(sl_gather_examples(run, ((const Setup *)run->prepared)->strokes, classifier, examples));
    int shown = 0;
    for (int k = 0; k < classifier->classes.count; k++)
        shown += examples[k].count > 0;
    if (shown < 2)
        return sl_run_fail(run, _("examples: fewer than two classes are painted on the image"));
    for (int k = 0; k < classifier->classes.count; k++)
        if (examples[k].count == 0)
            sl_findings_add_note(run->findings, _("class %u has no paint on the image"),
                                 classifier->classes.numbers[k]);
    return sl_classifier_train(run, examples, classifier);
}

static SlStatus fit_classify(SlRun *run)
{
    const Setup *setup = run->prepared;
    if (setup->given) {
        run->fit = g_memdup2(setup->given, sizeof *setup->given);
        return SL_OK;
    }
    SlClassifier *classifier = run->fit = g_new0(SlClassifier, 1);
    classifier->digest = digest_of(((const Params *)run->params)->examples);
    classifier->features = setup->features;
    classifier->channels = (int)run->node->input->info.shape.c;
    classifier->classes = setup->classes;
    SlPoints examples[SL_MAX_PAINTED_CLASSES] = {0};
    SlStatus status = train(run, classifier, examples);
    for (int k = 0; k < SL_MAX_PAINTED_CLASSES; k++)
        sl_points_clear(&examples[k]);
    return status;
}

static SlStatus run_classify(SlRun *run)
{
    const Params *params = run->params;
    const SlClassifier *classifier = run->fit;
    SlClassSmoothing method = {.strength = params->smooth,
                               .depth = classifier->features.depth,
                               .mixture = sl_classifier_mixture(classifier),
                               .scoring.classes = classifier->classes.count,
                               .choice.output = params->output,
                               .edge_channels = classifier->channels};
    memcpy(method.scoring.ends, classifier->ends, sizeof classifier->ends);
    memcpy(method.choice.numbers, classifier->classes.numbers, sizeof classifier->classes.numbers);
    memcpy(method.edge_gains, classifier->edge_gains, sizeof classifier->edge_gains);
    const SlNode *node = sl_node_input(run->node, "features");
    SlBox box = features_box(run->node, node->info.shape, run->region);
    SL_BLOCK features = {0};
    SL_TRY(sl_run_fetch(run, node, box, &features));
    return sl_smooth_classes(run, &method, features.data, box.z);
}

/* An earlier result as the examples belongs to each input. */
static bool is_tied_to_input(const void *params)
{
    return *((const Params *)params)->examples != '@' && learns(params);
}

static char *format_model(SlNode *node, GError **error)
{
    g_autofree SlClassifier *classifier = g_new(SlClassifier, 1);
    return sl_node_fit(node, classifier, sizeof *classifier, error)
               ? sl_classifier_format(classifier)
               : NULL;
}

static const SlNode *new_uncertainty(const SlNode *node)
{
    Params params = *(const Params *)node->params;
    params.output = SL_CLASSES_UNCERTAINTY;
    SlNode *helper = sl_node_new_helper(node, node->op, &params, node->input);
    return sl_node_prepare_helper(helper, NULL) ? helper : NULL;
}

static const SlPaintHooks paint_hooks = {
    .examples_key = "examples",
    .classes_key = "classes",
    .model_key = "model",
    .is_tied_to_input = is_tied_to_input,
    .format_model = format_model,
    .uncertainty = new_uncertainty,
};

const SlOp sl_op_classify = {
    .id = "classify",
    .version = 1,
    .family = SL_FAMILY_SEGMENT,
    .title = N_("Paint to segment"),
    .summary = N_("Learns classes from a few brush strokes"),
    .keywords = SL_KEYWORDS(
        {N_("pixel classification, trainable segmentation, Weka, ilastik, scribbles, brush, "
            "supervised, texture segmentation"),
         NULL},
        {N_("class probabilities"), "output=probability"}),
    .help = N_(
        "Learns from up to 3000 painted pixels of each of 2 to 16 classes, and classifies every "
        "pixel. Classes keep the numbers of their examples, and 0 marks pixels without data. The "
        "probabilities have a channel for each painted class, by rising number.\n\n"
        "The features are each channel blurred at sigma 0.7, 2 and 5, and the local strength of "
        "three bands of detail in the grey image. More than 9 channels are taken at sigma 0.7 "
        "alone. In a volume the blurs also cross slices, up to a sigma of 2 slices. Each class is "
        "a mixture of two Gaussians with full covariances.\n\n"
        "Smoothing denoises each class's log-probability by total variation within the slice, "
        "which costs less at the image's edges. In a volume the slices before and after add their "
        "evidence.\n\n"
        "A saved recipe holds what was learned as model, so it applies to other files without "
        "their being painted. They need the same channels, brightness and magnification."),
    SL_OP_PARAMS,
    .inputs = {{"features", features_box}, {"examples", NULL}},
    .nan_rule = SL_NAN_LEFT_OUT,
    .nan_remark = "gives the sample label 0",
    .example = "classify examples=strokes:1,2,0,0,1,1,14,2;2,2,0,0,6,7,15,12",
    .tolerance = {.error = 2e-3, .flipped = 2e-3},
    .preview = SL_PREVIEW_SAMPLES,
    .hooks.paint = &paint_hooks,
    .prepare = prepare,
    .region = region,
    .fit = fit_classify,
    .run = run_classify,
};
