#include "core/data/number.h"
#include "core/engine/validity.h"
#include "core/ops/common/planes.h"
#include "kernels/point/kernels.h"

/* Of unit vectors. Below it, noise would be amplified over a hundred times. */
#define MIN_DETERMINANT 0.01
/* For stains=auto: the pixels judged, and how many times the eosin the DAB must be. */
#define JUDGED_PIXELS 65536
#define DAB_EXCESS 3

typedef struct {
    int count;
    double vectors[3][3]; /* each stain's optical density in red, green and blue */
    const char *names[3];
    int shown; /* the first so many get a channel */
} Stains;

/* Ruifrok and Johnston's vectors, and for hdab Landini's, as in scikit-image. */
static const struct {
    const char *name;
    Stains stains;
} presets[] = {
    {"he",
     {3,
      {{0.65, 0.70, 0.29}, {0.07, 0.99, 0.11}, {0.27, 0.57, 0.78}},
      {N_("Haematoxylin"), N_("Eosin")},
      2}},
    {"hed",
     {3,
      {{0.65, 0.70, 0.29}, {0.07, 0.99, 0.11}, {0.27, 0.57, 0.78}},
      {N_("Haematoxylin"), N_("Eosin"), "DAB"},
      3}},
    {"hdab", {2, {{0.650, 0.704, 0.286}, {0.268, 0.570, 0.776}}, {N_("Haematoxylin"), "DAB"}, 2}},
};

static bool read_vectors(const char *text, Stains *stains, GError **error)
{
    g_auto(GStrv) words = g_strsplit_set(text, ",; \t()[]", 0);
    int count = 0;
    bool is_valid = true;
    for (char **word = words; is_valid && *word; word++) {
        if (!**word)
            continue;
        is_valid = count < 9 && sl_number_parse(*word, &stains->vectors[count / 3][count % 3]);
        count++;
    }
    stains->count = stains->shown = count / 3;
    return (is_valid && (count == 6 || count == 9)) ||
           sl_fail(error, SL_ERROR_USAGE,
                   _("stains: '%s' is neither he, hed nor hdab, nor two or three vectors as "
                     "R,G,B;R,G,B"),
                   text);
}

static void cross(const double *a, const double *b, double *result)
{
    for (int i = 0; i < 3; i++)
        result[i] = a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3];
}

static void normalize(double *vector)
{
    double length = hypot(hypot(vector[0], vector[1]), vector[2]);
    for (int i = 0; i < 3; i++)
        vector[i] /= length;
}

/* With two stains, the third vector is at right angles to both. */
static bool parse_stains(const char *text, Stains *stains, float matrix[3][3], GError **error)
{
    *stains = (Stains){0};
    for (size_t i = 0; i < G_N_ELEMENTS(presets); i++)
        if (g_ascii_strcasecmp(text, presets[i].name) == 0)
            *stains = presets[i].stains;
    if (stains->count == 0 && !read_vectors(text, stains, error))
        return false;
    double(*vectors)[3] = stains->vectors, rows[3][3], determinant = 0;
    if (stains->count == 2)
        cross(vectors[0], vectors[1], vectors[2]);
    for (int k = 0; k < 3; k++)
        normalize(vectors[k]);
    for (int k = 0; k < 3; k++)
        cross(vectors[(k + 1) % 3], vectors[(k + 2) % 3], rows[k]);
    for (int i = 0; i < 3; i++)
        determinant += vectors[0][i] * rows[0][i];
    if (!(fabs(determinant) >= MIN_DETERMINANT))
        return sl_fail(error, SL_ERROR_USAGE,
                       _("stains: their colours are too alike to be told apart"));
    for (int i = 0; i < 9; i++)
        matrix[i / 3][i % 3] = (float)(rows[i / 3][i % 3] / determinant / G_LN10);
    return true;
}

static bool is_auto(const char *text)
{
    return g_ascii_strcasecmp(text, "auto") == 0;
}

static bool check_stains(const char *text, GError **error)
{
    Stains stains;
    float matrix[3][3];
    return is_auto(text) || parse_stains(text, &stains, matrix, error);
}

#define PARAMS(P)                                                                                  \
    P(TEXT, stains, "stains", .label = N_("Stains"), .initial = "auto",                            \
      .choices = SL_CHOICES("auto", "he", "hdab", "hed"), .check = check_stains,                   \
      .help = N_("Haematoxylin with eosin, with DAB or with both; or optical densities as "        \
                 "R,G,B;R,G,B. auto is hdab where DAB far outweighs eosin, and else he"))          \
    P(REAL, white, "white", .label = N_("White"), .initial = "auto", .allows_auto = true,          \
      .min = 1e-30, .max = 1e30, .slider_min = 1, .slider_max = 255, .is_advanced = true,          \
      .help = N_("The value of an empty slide; auto is the top of the data's scale"))
SL_DECLARE_PARAMS(PARAMS);

/* The end of the smallest usual scale that holds the values: 1, 255, 1023, 4095 and so on. Floats
 * may overshoot it a little. */
static SlStatus fit_white(SlRun *run)
{
    double *white = run->fit = g_new(double, 1);
    SlShape shape = run->node->input->info.shape;
    SL_BLOCK slice = {0};
    SlRange range;
    SlBox box = sl_box_slice(shape, 0, shape.z / 2);
    SL_TRY(sl_run_fetch(run, run->node->input, box, &slice));
    SL_TRY(sl_run_find_range(run, slice.data, sl_box_samples(box, shape), &range));
    for (*white = 1; range.max > 1.25 * *white;)
        *white = *white == 1 ? 255 : 4 * *white + 3;
    return SL_OK;
}

static const SlOp white_op = {.id = "unmix", .fit = fit_white};

/* Unmixes pixels of the middle slice into all three stains. Its parameter is the white level. */
static SlStatus fit_dab(SlRun *run)
{
    bool *has_dab = run->fit = g_new(bool, 1);
    SlShape shape = run->node->input->info.shape;
    int64_t pixels = sl_plane_pixels(shape);
    SL_BLOCK slice = {0};
    SL_SCRATCH copy = {0};
    SL_TRY(sl_run_fetch(run, run->node->input, sl_box_slice(shape, 0, shape.z / 2), &slice));
    const void *on_host = slice.data;
    SL_TRY(sl_run_bring_to_host(run, &on_host, 3 * pixels, &copy));
    const float *planes = on_host;
    float color[3], amounts[3];
    SlUnmix job = {.source = color,
                   .result = amounts,
                   .pixels = 1,
                   .stains = 3,
                   .white = *(const float *)run->params};
    parse_stains("hed", &(Stains){0}, job.matrix, NULL);
    double eosin = 0, dab = 0;
    for (int64_t i = 0; i < pixels; i += sl_divide_up(pixels, JUDGED_PIXELS) | 1) {
        for (int c = 0; c < 3; c++)
            color[c] = planes[c * pixels + i];
        sl_unmix_pixel(&job, 0);
        eosin += fmax(amounts[1], 0); /* NaN adds nothing */
        dab += fmax(amounts[2], 0);
    }
    *has_dab = dab > DAB_EXCESS * eosin;
    return SL_OK;
}

static const SlOp dab_op = {.id = "unmix", .params_size = sizeof(float), .fit = fit_dab};

static uint32_t color_of(const double *densities)
{
    uint32_t color = 0;
    for (int i = 0; i < 3; i++)
        color = color << 8 | (uint32_t)lround(255 * CLAMP(pow(10, -0.6 * densities[i]), 0, 1));
    return color;
}

static bool prepare(SlNode *node, GError **error)
{
    const Params *params = node->params;
    SlUnmix *job = sl_node_allocate(node, 1, sizeof *job);
    node->prepared = job;
    Stains stains;
    double white = params->white;
    if (!node->info.is_color && node->info.shape.c != 3)
        return sl_fail(error, SL_ERROR_DATA,
                       _("it needs a colour image, with red, green and blue"));
    sl_node_blank_input(node);
    if (isnan(white) && node->info.white > 0)
        white = node->info.white;
    if (isnan(white) && !sl_node_fit(sl_node_new_helper(node, &white_op, NULL, node->input), &white,
                                     sizeof white, error))
        return false;
    job->white = (float)white;
    const char *chosen = params->stains;
    if (is_auto(chosen)) {
        bool has_dab;
        if (!sl_node_fit(sl_node_new_helper(node, &dab_op, &job->white, node->input), &has_dab,
                         sizeof has_dab, error))
            return false;
        chosen = has_dab ? "hdab" : "he";
    }
    if (!parse_stains(chosen, &stains, job->matrix, error))
        return false;
    job->stains = stains.shown;
    SlChannel *channels = sl_node_allocate(node, 3, sizeof *channels);
    for (int k = 0; k < stains.shown; k++)
        channels[k] =
            (SlChannel){stains.names[k] ? _(stains.names[k]) : NULL, color_of(stains.vectors[k])};
    sl_node_set_channels(node, stains.shown);
    node->info.channels = channels;
    node->info.unit = "OD";
    node->moves_pixels = true; /* so the stains are the raw intensities of later steps */
    return true;
}

static SlStatus run_unmix(SlRun *run)
{
    SlUnmix job = *(const SlUnmix *)run->prepared;
    SlShape shape = run->node->input->info.shape;
    job.pixels = run->region.output.y.count * shape.x;
    sl_run_hint(run, "white", job.white, job.white / 2, job.white);
    for (int64_t z = 0; z < run->region.output.z.count; z++) {
        job.source = run->input + z * shape.c * job.pixels;
        job.result = (float *)run->output + z * job.stains * job.pixels;
        SL_TRY(SL_KERNEL(run, unmix, &job));
    }
    return SL_OK;
}

const SlOp sl_op_unmix = {
    .id = "unmix",
    .version = 1,
    .family = SL_FAMILY_FILTER,
    .title = N_("Unmix stains"),
    .summary = N_("Gives a channel for each stain of a bright-field image"),
    .keywords = SL_KEYWORDS({N_("colour deconvolution, color deconvolution, separate stains, "
                                "histology, haematoxylin, hematoxylin, eosin"),
                             NULL},
                            {N_("DAB, immunohistochemistry, IHC"), "stains=hdab"}),
    .help =
        N_("Each channel is the optical density that its stain adds, log10(white / value) along "
           "that stain's unit vector, and at least 0. That is skimage.color.separate_stains up to "
           "a scale: he and hed with hed_from_rgb, and hdab with hdx_from_rgb.\n\n"
           "Later steps take the stains as the raw intensities, so measure gives each object's "
           "mean_K of each stain K."),
    SL_OP_PARAMS,
    .nan_rule = SL_NAN_SPREADS,
    .tolerance = {.error = 1e-5},
    .prepare = prepare,
    .region = sl_region_pointwise,
    .run = run_unmix,
};
