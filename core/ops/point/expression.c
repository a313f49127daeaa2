#include "core/ops/common/formula.h"
#include "core/ops/common/mask.h"
#include "core/ops/common/planes.h"
#include "kernels/point/kernels.h"

static bool check_formula(const char *text, GError **error)
{
    g_autoptr(GArray) terms = sl_formula_parse(text, error);
    return terms != NULL;
}

static bool uses(const void *params, SlTermKind kind, int uniform);

#define USES(name, kind, uniform)                                                                  \
    static bool uses_##name(const void *params)                                                    \
    {                                                                                              \
        return uses(params, kind, uniform);                                                        \
    }
USES(a, SL_TERM_UNIFORM, 0)
USES(b, SL_TERM_UNIFORM, 1)
USES(c, SL_TERM_UNIFORM, 2)
USES(d, SL_TERM_UNIFORM, 3)
USES(other, SL_TERM_OTHER, 0)

#define SLIDER(P, name)                                                                            \
    P(REAL, name, #name, .label = #name, .initial = "1", .min = -FLT_MAX, .max = FLT_MAX,          \
      .slider_min = -2, .slider_max = 2, .applies = uses_##name,                                   \
      .help = N_("A number for the formula"))

#define PARAMS(P)                                                                                  \
    P(TEXT, formula, "formula", .label = N_("Formula"), .initial = "a * v",                        \
      .check = check_formula, .help = N_("The new value of each pixel, written as in C"))          \
    SLIDER(P, a)                                                                                   \
    SLIDER(P, b)                                                                                   \
    SLIDER(P, c)                                                                                   \
    SLIDER(P, d)                                                                                   \
    P(TEXT, other, "other", .label = N_("Other image"), .initial = "", .role = sl_role_image,      \
      .applies = uses_other, .help = N_("The image that w reads"))
SL_DECLARE_PARAMS(PARAMS);

typedef struct {
    const GArray *terms;
    const SlNode *other; /* or NULL */
} Setup;

static bool uses(const void *params, SlTermKind kind, int uniform)
{
    g_autoptr(GArray) terms = sl_formula_parse(((const Params *)params)->formula, NULL);
    return terms && sl_formula_uses(terms, kind, uniform);
}

static bool prepare(SlNode *node, GError **error)
{
    const Params *params = node->params;
    GArray *terms = sl_formula_parse(params->formula, error);
    if (!terms)
        return false;
    Setup *setup = sl_node_allocate(node, 1, sizeof *setup);
    node->prepared = setup;
    setup->terms = sl_node_keep(node, terms, (GDestroyNotify)g_array_unref);
    sl_node_forget_range(node);
    if (!sl_formula_uses(terms, SL_TERM_OTHER, 0))
        return true;
    if (!*params->other)
        return sl_fail(error, SL_ERROR_DATA, _("other: give the image that w stands for"));
    setup->other = sl_node_open_aligned(node, "other", params->other, error);
    if (!setup->other)
        return false;
    int64_t channels = setup->other->info.shape.c;
    return channels == 1 || channels == node->info.shape.c ||
           sl_fail(error, SL_ERROR_DATA, _("other: it has %d channels, but the image has %d"),
                   (int)channels, (int)node->info.shape.c);
}

static SlRegion region(const SlNode *node, SlBox wanted)
{
    bool looks_around = sl_formula_uses(((const Setup *)node->prepared)->terms, SL_TERM_AT, 0);
    return looks_around ? sl_region_planes(node, wanted) : sl_region_pointwise(node, wanted);
}

static const char *why_not_on_cuda(void)
{
    return sl_cuda_has_compiler() ? NULL : _("the GPU's compiler, NVRTC, was not found");
}

/* A slider reaches the next power of ten, so a typed value widens it. */
static void hint_slider(SlRun *run, const char *key, double value)
{
    double reach = fabs(value) > 2 ? pow(10, ceil(log10(fabs(value)))) : 2;
    sl_run_hint(run, key, value, -reach, reach);
}

static SlStatus run_expression(SlRun *run)
{
    const Params *params = run->params;
    const Setup *setup = run->prepared;
    SlShape shape = run->node->info.shape;
    SlBox box = run->region.output;
    SL_BLOCK other = {0};
    int64_t other_stride;
    SL_TRY(sl_fetch_aligned(run, "other", box, &other, &other_stride));
    SlExpression job = {
        .data =
            {
                .source = run->input,
                .other = other.data,
                .result = run->output,
                .other_slice_stride = other_stride,
                .other_channel_stride =
                    setup->other && setup->other->info.shape.c > 1 ? box.y.count * shape.x : 0,
                .width = (int)shape.x,
                .height = (int)box.y.count,
                .channels = (int)shape.c,
                .slices = (int)box.z.count,
                .first_y = (int)box.y.start,
                .first_z = (int)box.z.start,
                .uniforms = {(float)params->a, (float)params->b, (float)params->c, (float)params->d,
                             (float)box.t, (float)shape.x, (float)shape.y},
            },
        .terms = &g_array_index(setup->terms, SlTerm, 0),
        .term_count = (int)setup->terms->len,
    };
    SlKey digest = sl_key_mix((SlKey){0}, job.terms, job.term_count * sizeof(SlTerm));
    memcpy(job.digest, digest.bytes, sizeof job.digest);
    for (int i = 0; i < SL_SLIDERS; i++)
        hint_slider(run, param_table[1 + i].key, sl_param_number(&param_table[1 + i], params));
    return SL_KERNEL(run, expression, &job);
}

const SlOp sl_op_expression = {
    .id = "expression",
    .version = 1,
    .family = SL_FAMILY_FILTER,
    .title = N_("Expression"),
    .summary = N_("Computes each pixel from a formula of your own"),
    .keywords = SL_KEYWORDS(
        {N_("math, arithmetic, image calculator, add, subtract, multiply, divide, invert, clip"),
         NULL}),
    .help =
        N_("v is the pixel and w that of the other image. x, y, z, t and channel are its position, "
           "width and height the image's size, and a, b, c and d the sliders. at(dx, dy) is the "
           "pixel at that offset, rounded, or the nearest one inside. pi, nan and inf are "
           "known.\n\n"
           "The operators are C's, with its precedence, on float32: 1 / 2 is 0.5. The bit "
           "operators take whole parts. ^ is refused, since it is no power; use pow or xor. "
           "The functions are abs, min, max, clamp, isnan, isfinite, floor, ceil, round, trunc, "
           "rint, sqrt, cbrt, pow, hypot, fmod, copysign, exp, exp2, expm1, log, log2, log10, "
           "log1p, erf, erfc, tgamma, and sin, cos, tan, atan2 and their inverse and hyperbolic "
           "forms, in radians.\n\n"
           "A formula may have 2000 characters, 500 terms and 32 levels of nesting. On a GPU "
           "it is compiled once, and moving a slider does not compile it again. Without NVRTC "
           "it runs on the CPU, and says so."),
    SL_OP_PARAMS,
    .inputs = {{"other", sl_input_aligned}},
    .suits_objects = true,
    .nan_rule = SL_NAN_SPREADS,
    .tolerance = {.error = 1e-6},
    .why_not_on_cuda = why_not_on_cuda,
    .prepare = prepare,
    .region = region,
    .run = run_expression,
};
