#include "core/io/text/text.h"
#include "core/ops/common/apply-stencil.h"
#include "core/ops/common/filtering.h"
#include "core/ops/common/planes.h"
#include "kernels/filter/kernels.h"

#define MAX_KERNEL_WEIGHTS (1 << 26)

enum {
    EXTENT_SAME,
    EXTENT_FULL
};

static SlTextRole kernel_role(const char *text)
{
    if (sl_preset_find(text) != SL_PRESET_NONE || sl_stencil_is_typed(text))
        return SL_TEXT_LITERAL;
    return sl_role_numbers(text);
}

static bool check_kernel(const char *text, GError **error)
{
    if (sl_preset_find(text) != SL_PRESET_NONE)
        return true;
    g_autofree SlStencil *stencil = sl_stencil_parse(text, error);
    return stencil != NULL;
}

static bool has_size(const void *params);
static bool has_angle(const void *params);
static bool has_wavelength(const void *params);
static bool has_border(const void *params);

#define PARAMS(P)                                                                                  \
    P(TEXT, kernel, "kernel", .label = N_("Kernel"), .initial = "box", .choices = SL_PRESET_NAMES, \
      .role = kernel_role, .check = check_kernel,                                                  \
      .help = N_("A preset, rows of numbers as 1,2,1;2,4,2, an image, or a .txt or .csv file"))    \
    P(INTEGER, size, "size", .label = N_("Size"), .initial = "9", .min = 1, .max = 2047,           \
      .slider_min = 1, .slider_max = 101, .is_length = true, .applies = has_size,                  \
      .help = N_("The side of box, the diameter of disc or the length of motion"))                 \
    P(REAL, angle, "angle", .label = N_("Angle"), .initial = "0", .min = -360, .max = 360,         \
      .slider_min = -180, .slider_max = 180, .unit = "°", .applies = has_angle,                    \
      .help = N_("The direction of motion, sobel, gabor or emboss, counter-clockwise from x"))     \
    P(REAL, wavelength, "wavelength", .label = N_("Wavelength"), .initial = "8", .min = 2,         \
      .max = 512, .slider_min = 2, .slider_max = 64, .is_logarithmic = true, .is_length = true,    \
      .applies = has_wavelength, .help = N_("The period of the stripes that gabor picks out"))     \
    P(BOOLEAN, normalize, "normalize", .label = N_("Normalize"), .initial = "false",               \
      .help = N_("Divide the kernel by its sum, which keeps the brightness"))                      \
    P(CHOICE, border, "border", .label = N_("Border"), .initial = "reflect",                       \
      .choices = SL_BORDER_NAMES, .is_advanced = true, .applies = has_border,                      \
      .help = SL_BORDER_HELP)                                                                      \
    P(CHOICE, extent, "extent", .label = N_("Extent"), .initial = "same",                          \
      .choices = SL_CHOICES("same", "full"), .is_advanced = true,                                  \
      .help = N_("full gives every position where kernel and image overlap, with zeros outside"))
SL_DECLARE_PARAMS(PARAMS);

/* One of the two pointers is set. */
typedef struct {
    int width, height;
    const SlStencil *stencil;
    const SlNode *image;
    int depth;
} Kernel;

static SlPreset preset_of(const void *params)
{
    return sl_preset_find(((const Params *)params)->kernel);
}

static bool has_size(const void *params)
{
    return preset_of(params) <= SL_PRESET_MOTION;
}

static bool has_angle(const void *params)
{
    SlPreset preset = preset_of(params);
    return preset == SL_PRESET_MOTION || preset == SL_PRESET_SOBEL || preset == SL_PRESET_GABOR ||
           preset == SL_PRESET_EMBOSS;
}

static bool has_wavelength(const void *params)
{
    return preset_of(params) == SL_PRESET_GABOR;
}

static bool has_border(const void *params)
{
    return ((const Params *)params)->extent == EXTENT_SAME;
}

static SlStencil *read_stencil(SlNode *node, const char *path, GError **error)
{
    const char *text = sl_node_read_text(node, "kernel", path, error);
    g_autoptr(SlTable) table = text ? sl_table_parse(text, path, error) : NULL;
    if (!table)
        return NULL;
    if (table->rows == 0) {
        sl_fail(error, SL_ERROR_DATA, _("kernel: %s holds no numbers"), path);
        return NULL;
    }
    SlStencil *stencil = sl_stencil_new(table->columns, (int)table->rows);
    if (!stencil) {
        sl_fail_for_memory(error);
        return NULL;
    }
    memcpy(stencil->weights, sl_table_row(table, 0), table->cells.count * sizeof(double));
    return stencil;
}

static bool open_kernel_image(SlNode *node, const char *text, Kernel *kernel, GError **error)
{
    if (*text != '@' && !strpbrk(text, "./:") && !g_file_test(text, G_FILE_TEST_EXISTS)) {
        g_autofree char *presets = g_strjoinv(", ", (char **)SL_PRESET_NAMES);
        return sl_fail(error, SL_ERROR_DATA, _("kernel: '%s' is neither a file nor one of %s"),
                       text, presets);
    }
    kernel->image = sl_node_open_image(node, "kernel", text, error);
    if (!kernel->image)
        return false;
    SlShape shape = kernel->image->info.shape;
    if (shape.t > 1 || sl_plane_pixels(shape) * shape.z > MAX_KERNEL_WEIGHTS ||
        (shape.z > 1 && node->info.shape.z == 1)) {
        g_autofree char *size = sl_shape_describe(shape);
        return sl_fail(error, SL_ERROR_DATA,
                       _("kernel: %s is %s, but must be one plane of at most 8192 x 8192, or for a "
                         "volume a stack no larger in all"),
                       text, size);
    }
    kernel->depth = (int)shape.z;
    kernel->width = (int)shape.x;
    kernel->height = (int)shape.y;
    return true;
}

static SlStencil *literal_stencil(const Params *params, GError **error)
{
    if (preset_of(params) == SL_PRESET_NONE)
        return sl_stencil_parse(params->kernel, error);
    return sl_stencil_from_preset(
        preset_of(params), (SlPresetShape){(int)params->size, params->angle, params->wavelength});
}

static bool find_kernel(SlNode *node, Kernel *kernel, GError **error)
{
    const Params *params = node->params;
    SlTextRole role = kernel_role(params->kernel);
    if (role == SL_TEXT_IMAGE)
        return open_kernel_image(node, params->kernel, kernel, error);
    SlStencil *stencil = role == SL_TEXT_FILE ? read_stencil(node, params->kernel, error)
                                              : literal_stencil(params, error);
    if (!stencil)
        return preset_of(params) != SL_PRESET_NONE && sl_fail_for_memory(error);
    *kernel =
        (Kernel){stencil->width, stencil->height, sl_node_keep(node, stencil, g_free), NULL, 1};
    return true;
}

static bool prepare(SlNode *node, GError **error)
{
    const Params *params = node->params;
    Kernel *kernel = sl_node_allocate(node, 1, sizeof *kernel);
    node->prepared = kernel;
    if (!find_kernel(node, kernel, error))
        return false;
    if (!params->normalize &&
        !(kernel->stencil && fabs(sl_stencil_sum(kernel->stencil) - 1) < 0.01))
        sl_node_forget_range(node);
    if (params->extent == EXTENT_FULL) {
        SlImageInfo input = node->info;
        sl_node_set_grid(node, input.shape.x + kernel->width - 1,
                         input.shape.y + kernel->height - 1);
        node->info.shape.z += kernel->depth - 1;
        node->info.pixel_size = input.pixel_size;
    }
    return true;
}

static SlRegion region(const SlNode *node, SlBox wanted)
{
    const Params *params = node->params;
    const Kernel *kernel = node->prepared;
    if (params->extent == EXTENT_FULL) {
        SlRegion planes = sl_region_planes(node, wanted);
        planes.input.z = sl_span_grow(wanted.z, kernel->depth - 1, 0, node->input->info.shape.z);
        return planes;
    }
    SlBox input = wanted;
    input.z = sl_filter_span(wanted.z, kernel->depth / 2, node->info.shape.z, params->border);
    input.y = sl_filter_span(wanted.y, kernel->height / 2, node->info.shape.y, params->border);
    return (SlRegion){input, wanted, wanted};
}

/* A grey picture is often saved with three equal channels. */
static SlStatus fetch_weights(SlRun *run, const SlNode *image, SlStencil *stencil)
{
    SlShape shape = image->info.shape;
    SL_BLOCK block = {0};
    SL_TRY(sl_run_fetch_to_host(run, image, sl_box_whole(shape, 0), &block));
    int64_t count = sl_plane_pixels(shape);
    for (int64_t z = 0; z < shape.z; z++) {
        const float *samples = (const float *)block.data + z * shape.c * count;
        for (int64_t channel = 1; channel < (image->info.is_color ? 3 : shape.c); channel++)
            if (memcmp(samples, samples + channel * count, count * sizeof(float)) != 0)
                return sl_run_fail(run, _("kernel: its channels differ; give a grey image"));
        for (int64_t i = 0; i < count; i++)
            stencil->weights[z * count + i] = samples[i];
    }
    return SL_OK;
}

static SlStatus load_weights(SlRun *run, SlStencil *stencil)
{
    const Params *params = run->params;
    const Kernel *kernel = run->prepared;
    int count = stencil->width * stencil->height;
    if (kernel->image)
        SL_TRY(fetch_weights(run, kernel->image, stencil));
    else
        memcpy(stencil->weights, kernel->stencil->weights, count * sizeof(double));
    double sum = sl_stencil_sum(stencil), magnitude = 0;
    for (int i = 0; i < count; i++)
        magnitude += fabs(stencil->weights[i]);
    if (!(magnitude <= FLT_MAX))
        return sl_run_fail(run, _("kernel: a weight is missing or not finite"));
    if (params->normalize && fabs(sum) <= FLT_EPSILON * magnitude)
        return sl_run_fail(run, _("normalize: the kernel's weights sum to 0"));
    for (int i = 0; params->normalize && i < count; i++)
        stencil->weights[i] /= sum;
    return SL_OK;
}

/* `stencil` holds the kernel's planes one below the other, and `planes` is the job within them. */
static SlStatus convolve_volume(SlRun *run, const SlStencil *stencil, SlFilter planes, int before)
{
    const Kernel *kernel = run->prepared;
    SlShape shape = run->node->input->info.shape;
    SlRange range;
    SL_TRY(sl_run_find_range(run, run->input, sl_box_samples(run->region.input, shape), &range));
    if (range.not_finite > 0)
        return sl_run_fail(
            run, _("kernel: a stack as kernel needs finite data; put remove-outliers first"));
    int count = stencil->width * stencil->height;
    g_autofree float *weights = NULL;
    SL_TRY(SL_ALLOCATE(weights, count));
    for (int i = 0; i < count; i++)
        weights[i] = (float)stencil->weights[count - 1 - i];
    SL_SCRATCH response = {0};
    SlFilterAxis z =
        sl_filter_axis(run->region.input.z, run->region.output.z, kernel->depth, before);
    return SL_KERNEL(run, filter_volume,
                     &(SlVolumeFilter){planes.source, planes.result, (int)shape.c, planes.x,
                                       planes.y, z, planes.border, weights, &response});
}

static SlStatus run_convolve(SlRun *run)
{
    const Params *params = run->params;
    const Kernel *kernel = run->prepared;
    g_autofree SlStencil *stencil = sl_stencil_new(kernel->width, kernel->height * kernel->depth);
    SL_TRY(stencil ? load_weights(run, stencil) : SL_OUT_OF_MEMORY);

    bool is_full = params->extent == EXTENT_FULL;
    int left = (kernel->width - 1) / (is_full ? 1 : 2);
    int top = (kernel->height - 1) / (is_full ? 1 : 2);
    SlShape shape = run->node->info.shape;
    SlFilter job = {
        .source = run->input,
        .result = run->output,
        .planes = run->region.output.z.count * shape.c,
        .x = {(int)run->node->input->info.shape.x, (int)shape.x, kernel->width, left},
        .y = sl_filter_axis(run->region.input.y, run->region.output.y, kernel->height, top),
        .border = is_full ? SL_BORDER_CONSTANT : (SlBorder)params->border,
    };
    if (kernel->depth > 1)
        return convolve_volume(run, stencil, job, (kernel->depth - 1) / (is_full ? 1 : 2));
    return sl_convolve(run, stencil, job);
}

static SlStencil *new_stencil(const void *data, bool is_as_applied, int max_side)
{
    const Params *params = data;
    if (kernel_role(params->kernel) != SL_TEXT_LITERAL ||
        (has_size(params) && params->size > max_side))
        return NULL;
    g_autofree SlStencil *stencil = literal_stencil(params, NULL);
    if (!stencil)
        return NULL;
    double sum = is_as_applied && params->normalize ? sl_stencil_sum(stencil) : 1;
    if (sum == 0)
        return NULL;
    for (int i = 0; i < stencil->width * stencil->height; i++)
        stencil->weights[i] /= sum;
    return g_steal_pointer(&stencil);
}

static SlFilterLayout layout(const SlNode *node)
{
    const Params *params = node->params;
    bool is_full = params->extent == EXTENT_FULL;
    return (SlFilterLayout){.border = is_full ? SL_BORDER_CONSTANT : params->border,
                            .is_full = is_full};
}

static const SlFilterHooks filter_hooks = {
    .stencil = new_stencil,
    .layout = layout,
    .weights_key = "kernel",
};

const SlOp sl_op_convolve = {
    .id = "convolve",
    .version = 1,
    .family = SL_FAMILY_FILTER,
    .title = N_("Convolve"),
    .summary = N_("Applies a preset, a typed kernel or a point spread function"),
    .keywords = SL_KEYWORDS(
        {N_("convolution, linear filter, custom kernel"), NULL},
        {N_("mean filter, box blur, uniform filter, moving average"), "kernel=box"},
        {N_("disc blur, disk blur, defocus"), "kernel=disc"}, {N_("motion blur"), "kernel=motion"},
        {N_("sharpen, sharpening"), "kernel=sharpen"},
        {N_("Sobel, gradient, derivative"), "kernel=sobel"},
        {N_("Laplacian, Laplace"), "kernel=laplacian"},
        {N_("Gabor, texture filter"), "kernel=gabor"}, {N_("emboss, shadows"), "kernel=emboss"}),
    .help = N_("Equals scipy.ndimage.convolve on each plane, or scipy.signal.convolve with "
               "extent=full. The kernel is of any size; a stack convolves a volume in three "
               "dimensions. A product of a row and a column runs as two passes, a small kernel "
               "directly, and a large one or a stack through the FFT.\n\n"
               "box, disc, motion, sharpen and emboss keep the brightness. sobel is eight times "
               "the slope along its angle. gabor is one octave wide and passes stripes of its "
               "wavelength at full height."),
    SL_OP_PARAMS,
    .inputs = {{"kernel", sl_input_whole}},
    .nan_rule = SL_NAN_SPREADS,
    .tolerance = {.error = 1e-5},
    .hooks.filter = &filter_hooks,
    .prepare = prepare,
    .region = region,
    .run = run_convolve,
};
