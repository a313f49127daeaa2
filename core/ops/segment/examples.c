#include "core/ops/segment/examples.h"

#include "core/data/strokes.h"
#include "core/ops/common/planes.h"
#include "kernels/segment/kernels.h"

#define MAX_EXAMPLES 3000 /* of a class */

/* Pixels of one class that follow one another in a slice. */
typedef struct {
    int64_t slice; /* counts through the time points too */
    int32_t first, count;
    int class; /* its index */
} Stretch;

typedef SL_LIST(Stretch) Stretches;

static bool list_classes(const bool *is_used, SlClassNumbers *classes, GError **error)
{
    *classes = (SlClassNumbers){0};
    for (uint32_t number = 1; number <= SL_MAX_CLASS_NUMBER; number++) {
        if (is_used[number] && classes->count == SL_MAX_PAINTED_CLASSES)
            return sl_fail(error, SL_ERROR_DATA, _("examples: there are more than %d classes"),
                           SL_MAX_PAINTED_CLASSES);
        if (is_used[number])
            classes->numbers[classes->count++] = number;
    }
    return classes->count >= 2 ||
           sl_fail(error, SL_ERROR_DATA, _("examples: paint some of at least two classes"));
}

bool sl_stroke_classes(const GArray *strokes, SlClassNumbers *classes, GError **error)
{
    bool is_used[SL_MAX_CLASS_NUMBER + 1] = {0};
    for (guint i = 0; i < strokes->len; i++)
        is_used[g_array_index(strokes, SlStroke, i).number] = true;
    return list_classes(is_used, classes, error);
}

static SlStatus read_slice(SlRun *run, const SlNode *image, int64_t slice, uint8_t *numbers)
{
    SlShape shape = image->info.shape;
    SL_BLOCK block = {0};
    SL_TRY(sl_run_fetch_to_host(run, image, sl_box_slice(shape, slice / shape.z, slice % shape.z),
                                &block));
    const float *values = block.data;
    for (int64_t i = 0; i < sl_plane_pixels(shape); i++) {
        float value = isnan(values[i]) ? 0 : values[i];
        if (value < 0 || value > SL_MAX_CLASS_NUMBER || value != floorf(value))
            return sl_run_fail(run,
                               _("examples: the values must be classes from 1 to %d, and 0 where "
                                 "nothing is painted"),
                               SL_MAX_CLASS_NUMBER);
        numbers[i] = (uint8_t)value;
    }
    return SL_OK;
}

static SlStatus find_numbers(SlRun *run)
{
    SlShape shape = run->node->info.shape;
    bool *is_used = run->fit = g_new0(bool, SL_MAX_CLASS_NUMBER + 1);
    g_autofree uint8_t *numbers = NULL;
    SL_TRY(SL_ALLOCATE(numbers, sl_plane_pixels(shape)));
    for (int64_t slice = 0; slice < shape.t * shape.z; slice++) {
        SL_TRY(read_slice(run, run->node->input, slice, numbers));
        for (int64_t i = 0; i < sl_plane_pixels(shape); i++)
            is_used[numbers[i]] = true;
    }
    return SL_OK;
}

bool sl_image_classes(const SlNode *owner, const SlNode *image, SlClassNumbers *classes,
                      GError **error)
{
    /* With this as its parameter, its keys differ from those of other helpers of classify. */
    static const int purpose = 1;
    static const SlOp survey = {
        .id = "classify", .params_size = sizeof purpose, .fit = find_numbers};
    if (image->info.shape.c > 1)
        return sl_fail(error, SL_ERROR_DATA,
                       _("examples: it must have one channel, with the numbers of the classes"));
    bool is_used[SL_MAX_CLASS_NUMBER + 1];
    SlNode *helper = sl_node_new_helper(owner, &survey, &purpose, image);
    return sl_node_prepare_helper(helper, error) &&
           sl_node_fit(helper, is_used, sizeof is_used, error) &&
           list_classes(is_used, classes, error);
}

/* `numbers` are those of the pixels in `span` of the slice. */
static SlStatus add_stretches(Stretches *stretches, SlClassifier *classifier, int64_t slice,
                              const uint8_t *numbers, SlSpan span)
{
    for (int64_t start = 0, end; start < span.count; start = end) {
        static const uint8_t unpainted[64];
        end = start + (int64_t)sizeof unpainted;
        if (end <= span.count && memcmp(numbers + start, unpainted, sizeof unpainted) == 0)
            continue;
        for (end = start + 1; end < span.count && numbers[end] == numbers[start];)
            end++;
        for (int k = 0; k < classifier->classes.count; k++)
            if (classifier->classes.numbers[k] == numbers[start])
                SL_TRY(SL_LIST_ADD(stretches, (Stretch){slice, (int32_t)(span.start + start),
                                                        (int32_t)(end - start), k}));
    }
    return SL_OK;
}

static SlStatus trace_image(SlRun *run, SlClassifier *classifier, Stretches *stretches)
{
    const SlNode *image = sl_node_input(run->node, "examples");
    SlShape shape = image->info.shape;
    SlSpan all = {0, sl_plane_pixels(shape)};
    g_autofree uint8_t *numbers = NULL;
    SL_TRY(SL_ALLOCATE(numbers, all.count));
    for (int64_t slice = 0; slice < shape.t * shape.z; slice++) {
        SL_TRY(read_slice(run, image, slice, numbers));
        SL_TRY(add_stretches(stretches, classifier, slice, numbers, all));
    }
    return SL_OK;
}

static bool share_slice(const SlStroke *a, const SlStroke *b)
{
    return a->z == b->z && a->t == b->t;
}

/* The strokes from `first` on that lie on its slice. */
static SlStatus trace_slice(SlRun *run, const SlStroke *first, const SlStroke *end,
                            SlClassifier *classifier, Stretches *stretches)
{
    SlShape shape = run->node->info.shape;
    SlBox box = {0};
    for (const SlStroke *stroke = first; stroke < end; stroke++) {
        SlBox own = {.y = sl_stroke_rows(stroke, shape.y)};
        if (share_slice(stroke, first) && own.y.count > 0)
            box = box.y.count > 0 ? sl_box_union(box, own) : own;
    }
    if (box.y.count == 0 || first->z >= shape.z || first->t >= shape.t)
        return SL_OK;
    g_autofree uint8_t *numbers = NULL;
    SL_TRY(SL_ALLOCATE_ZEROED(numbers, box.y.count * shape.x));
    for (const SlStroke *stroke = first; stroke < end; stroke++)
        if (share_slice(stroke, first))
            sl_stroke_paint(stroke, shape.x, box.y, numbers);
    return add_stretches(stretches, classifier, first->t * shape.z + first->z, numbers,
                         (SlSpan){box.y.start * shape.x, box.y.count * shape.x});
}

static SlStatus trace_strokes(SlRun *run, const GArray *strokes, SlClassifier *classifier,
                              Stretches *stretches)
{
    const SlStroke *all = (const SlStroke *)strokes->data, *end = all + strokes->len;
    for (const SlStroke *stroke = all; stroke < end; stroke++) {
        const SlStroke *earliest = all;
        while (!share_slice(earliest, stroke))
            earliest++;
        if (earliest == stroke)
            SL_TRY(trace_slice(run, stroke, end, classifier, stretches));
    }
    return SL_OK;
}

/* One pixel is taken at random from each of as many equal parts of a class's paint. */
typedef struct {
    int64_t painted, wanted; /* in all */
    int64_t passed, taken;   /* so far */
} Sampler;

static int64_t next_example(const Sampler *sampler)
{
    int64_t start = sampler->taken * sampler->painted / sampler->wanted;
    int64_t end = (sampler->taken + 1) * sampler->painted / sampler->wanted;
    return start + (int64_t)(sl_random_bits(0, sampler->taken) % (uint64_t)(end - start));
}

/* The chosen pixels of one slice. */
typedef struct {
    int64_t slice, count;
    int32_t *places;
    int *classes;
} Choice;

/* Until all are there, a class's features have room for `wanted` each. */
static SlStatus fetch_examples(SlRun *run, const Choice *choice, const Sampler *samplers,
                               SlPoints *examples)
{
    const SlNode *node = sl_node_input(run->node, "features");
    SlShape shape = node->info.shape;
    SL_BLOCK features = {0};
    SL_SCRATCH places = {0};
    SL_SCRATCH gathered = {0};
    SL_SCRATCH copy = {0};
    SL_TRY(sl_run_fetch(run, node,
                        sl_box_slice(shape, choice->slice / shape.z, choice->slice % shape.z),
                        &features));
    SL_TRY(sl_buffer_upload(&places, run->device, choice->places, choice->count, sizeof(int32_t)));
    SL_TRY(sl_buffer_allocate(&gathered, run->device, shape.c * choice->count, sizeof(float)));
    SL_TRY(SL_KERNEL(run, gather_pixels,
                     &(SlGatherPixels){features.data, places.data, gathered.data,
                                       sl_plane_pixels(shape), choice->count, (int)shape.c}));
    const void *words = gathered.data;
    SL_TRY(sl_run_bring_to_host(run, &words, shape.c * choice->count, &copy));
    const float *values = words;
    for (int64_t i = 0; i < choice->count; i++) {
        SlPoints *points = &examples[choice->classes[i]];
        bool has_data = true;
        for (int64_t c = 0; c < shape.c; c++) {
            has_data &= sl_is_finite(values[c * choice->count + i]);
            points->data[c * samplers[choice->classes[i]].wanted + points->count] =
                values[c * choice->count + i];
        }
        points->count += has_data;
    }
    return SL_OK;
}

static SlStatus sample(SlRun *run, const Stretches *stretches, Sampler *samplers, int classes,
                       SlPoints *examples)
{
    g_autofree int32_t *places = NULL;
    g_autofree int *owners = NULL;
    SL_TRY(SL_ALLOCATE(places, (int64_t)classes * MAX_EXAMPLES));
    SL_TRY(SL_ALLOCATE(owners, (int64_t)classes * MAX_EXAMPLES));
    Choice choice = {.places = places, .classes = owners};
    for (int64_t i = 0; i < stretches->count; i++) {
        const Stretch *stretch = &stretches->items[i];
        Sampler *sampler = &samplers[stretch->class];
        for (; sampler->taken < sampler->wanted &&
               next_example(sampler) < sampler->passed + stretch->count;
             sampler->taken++) {
            places[choice.count] =
                stretch->first + (int32_t)(next_example(sampler) - sampler->passed);
            owners[choice.count++] = stretch->class;
        }
        sampler->passed += stretch->count;
        choice.slice = stretch->slice;
        if (choice.count > 0 && (i + 1 == stretches->count || stretch[1].slice != choice.slice)) {
            SL_TRY(fetch_examples(run, &choice, samplers, examples));
            choice.count = 0;
        }
    }
    return SL_OK;
}

SlStatus sl_gather_examples(SlRun *run, const GArray *strokes, SlClassifier *classifier,
                            SlPoints *examples)
{
    SL_LOCAL Stretches stretches = {0};
    SL_TRY(strokes ? trace_strokes(run, strokes, classifier, &stretches)
                   : trace_image(run, classifier, &stretches));
    Sampler samplers[SL_MAX_PAINTED_CLASSES] = {0};
    for (int64_t i = 0; i < stretches.count; i++)
        samplers[stretches.items[i].class].painted += stretches.items[i].count;
    int classes = classifier->classes.count, features = sl_feature_count(classifier->channels);
    for (int k = 0; k < classes; k++) {
        classifier->painted[k] = (float)samplers[k].painted;
        samplers[k].wanted = MIN(samplers[k].painted, MAX_EXAMPLES);
        SL_TRY(sl_points_allocate(&examples[k], features, MAX(samplers[k].wanted, 1)));
        examples[k].count = 0;
    }
    SL_TRY(sample(run, &stretches, samplers, classes, examples));
    for (SlPoints *points = examples; points < examples + classes; points++) {
        for (int64_t c = 1; c < features; c++)
            memmove(points->data + c * points->count,
                    points->data + c * samplers[points - examples].wanted,
                    (size_t)points->count * sizeof(float));
        for (int64_t i = 0; i < points->count; i++)
            sl_points_weights(points)[i] = 1;
    }
    return SL_OK;
}
