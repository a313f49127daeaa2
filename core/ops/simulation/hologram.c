/* The weighted Gerchberg-Saxton method (Di Leonardo, Ianni and Ruocco 2007). The pattern is the
 * phase of a sum of waves, one for each trap. Each iteration gives a wave the phase that its trap
 * turned out to have, and more weight if the trap was too dim. */
#include "core/data/number.h"
#include "core/engine/rows.h"
#include "core/ops/common/planes.h"
#include "core/ops/simulation/hologram-mapping.h"
#include "kernels/simulation/kernels.h"

#define MAX_LISTED_TRAPS 2048

enum {
    X,
    Y,
    DEFOCUS,
    INTENSITY,
    CHARGE,
    FIELDS
};

static const SlRowFormat trap_format = {
    .key = "traps",
    .add_label = N_("Add Trap"),
    .fields = {{.names = SL_CHOICES("x"), "x", "px", 0, -1e7, 1e7},
               {.names = SL_CHOICES("y"), "y", "px", 0, -1e7, 1e7},
               {.names = SL_CHOICES("defocus", "z"), "z", N_("waves"), 0, -1e4, 1e4},
               {.names = SL_CHOICES("intensity", "weight"), N_("Intensity"), NULL, 1, 1e-6, 1e6},
               {.names = SL_CHOICES("charge"), N_("Charge"), NULL, 0, -1000, 1000, true, "ℓ"}},
    .count = FIELDS,
    .required = 2,
    .max_rows = MAX_LISTED_TRAPS,
    .holds_points = true,
};

static bool check_traps(const char *text, GError **error)
{
    g_autoptr(SlTable) table = sl_rows_parse(&trap_format, text, error);
    return table != NULL;
}

static bool shows_far_field(const void *data);

#define SIDE_PARAM(P, field, key, name)                                                            \
    P(INTEGER, field, key, .label = (name), .unit = "px", .initial = "auto", .allows_auto = true,  \
      .min = 1, .max = 1 << 15, .slider_min = 16, .slider_max = 2048, .is_logarithmic = true,      \
      .is_advanced = true, .help = N_("Of the modulator; auto is the input's"))

#define PARAMS(P)                                                                                  \
    P(TEXT, traps, "traps", .label = N_("Traps"), .initial = "", .role = sl_role_rows,             \
      .check = check_traps, .placeholder = N_("the input's bright pixels"),                        \
      .help = N_("A table x,y,z in the far field, with an optional intensity and charge: a file, " \
                 "or rows typed as 100,80,0;140,90,2. By default the input's bright pixels"))      \
    P(INTEGER, iterations, "iterations", .label = N_("Iterations"), .initial = "30", .min = 0,     \
      .max = 1000, .slider_min = 0, .slider_max = 100,                                             \
      .help = N_("They even out the traps; 0 is the plain sum of gratings and lenses"))            \
    P(CHOICE, is_far_field, "output", .label = N_("Output"), .initial = "phase",                   \
      .choices = SL_CHOICES("phase", "far-field"),                                                 \
      .help = N_("The pattern in radians, or the share of the light in each pixel"))               \
    P(REAL, focus, "focus", .label = N_("Focus"), .initial = "0", .min = -1e4, .max = 1e4,         \
      .slider_min = -10, .slider_max = 10, .applies = shows_far_field,                             \
      .help = N_("The z of the plane in which the far field is taken"))                            \
    SIDE_PARAM(P, width, "width", N_("Width"))                                                     \
    SIDE_PARAM(P, height, "height", N_("Height"))                                                  \
    P(INTEGER, seed, "seed", .label = N_("Seed"), .initial = "0", .min = 0, .max = UINT32_MAX,     \
      .slider_min = 0, .slider_max = 100, .is_advanced = true,                                     \
      .help = N_("Of the phases that the traps start with"))                                       \
    SL_CHANNEL_PARAM(P)
SL_DECLARE_PARAMS(PARAMS);

static bool shows_far_field(const void *data)
{
    return ((const Params *)data)->is_far_field;
}

/* From then on the phases stay, and the weights settle quickly (Kim and others 2019). */
#define FREE_ITERATIONS 15
/* With more traps than this, two FFTs cost less than the sums. */
#define MAX_SUMMED_TRAPS 48
#define MAX_EXPONENT 1.5
#define MIN_EXPONENT 0.05
/* Of a weight's logarithm in one iteration. */
#define MAX_SHORTFALL 1.4

static bool check_places(const SlTable *traps, SlShape shape, GError **error)
{
    for (int64_t row = 0; row < traps->rows; row++) {
        const double *cells = sl_table_row(traps, row);
        if (cells[X] < -0.5 || cells[X] > (double)shape.x - 0.5 || cells[Y] < -0.5 ||
            cells[Y] > (double)shape.y - 0.5)
            return sl_fail(error, SL_ERROR_DATA,
                           _("traps: %s,%s is outside the far field, which runs from 0,0 to %d,%d "
                             "with the optical axis at %d,%d"),
                           sl_number_format(cells[X]).text, sl_number_format(cells[Y]).text,
                           (int)shape.x - 1, (int)shape.y - 1, (int)shape.x / 2, (int)shape.y / 2);
    }
    return true;
}

static bool prepare(SlNode *node, GError **error)
{
    const Params *params = node->params;
    SlShape shape = node->info.shape;
    sl_node_set_grid(node, params->width == SL_AUTO_INTEGER ? shape.x : params->width,
                     params->height == SL_AUTO_INTEGER ? shape.y : params->height);
    sl_node_set_channels(node, 1);
    node->info.is_spectrum = params->is_far_field;
    if (!params->is_far_field) {
        node->info.black = -SL_PI;
        node->info.white = SL_PI;
        node->info.unit = "rad";
    }
    const SlTable *traps = sl_node_read_rows(node, &trap_format, params->traps, error);
    node->prepared = traps;
    return traps && check_places(traps, node->info.shape, error);
}

typedef struct {
    double intensity; /* as asked for */
    double weight, shortfall;
    double cosine, sine; /* of its wave's phase */
    double power;        /* its share of the light */
} Beam;

typedef struct {
    SlRun *run;
    SL_LIST(SlTrap) traps;
    Beam *beams;
    SlComplex *coefficients;
    double *overlaps;
    SlBuffer device_traps, device_coefficients, waves;
    bool is_on_grid;
    double exponent; /* of the weights' correction */
    SlSuperpose job;
} Design;

static void clear_design(Design *design)
{
    sl_list_free(&design->traps);
    g_free(design->beams);
    g_free(design->coefficients);
    g_free(design->overlaps);
    sl_buffer_release(&design->device_traps);
    sl_buffer_release(&design->device_coefficients);
    sl_buffer_release(&design->waves);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Design, clear_design)

/* They keep their offsets from the middle, where the modulator has another size. */
static SlStatus find_bright_pixels(Design *design, int64_t slice)
{
    SlRun *run = design->run;
    const SlImageInfo *input = &run->node->input->info;
    int64_t pixels = sl_plane_pixels(input->shape);
    int width = (int)input->shape.x, height = (int)input->shape.y;
    SL_SCRATCH gray = {0};
    SL_SCRATCH copy = {0};
    const float *plane;
    SlRange range;
    SL_TRY(sl_gray_plane(run, input, run->input + slice * input->shape.c * pixels, &gray, &plane));
    SL_TRY(sl_run_find_range(run, plane, pixels, &range));
    if (range.not_finite > 0)
        return sl_run_fail(run, _("the image has values that are not finite"));
    SL_TRY(sl_run_bring_to_host(run, (const void **)&plane, pixels, &copy));
    double level = ((double)range.min + range.max) / 2;
    for (int64_t i = 0; i < pixels; i++) {
        if (!(plane[i] > level))
            continue;
        int x = (int)(i % width) - width / 2, y = (int)(i / width) - height / 2;
        if (x < -(design->job.width / 2) || 2 * x >= design->job.width ||
            y < -(design->job.height / 2) || 2 * y >= design->job.height)
            return sl_run_fail(run, _("a bright pixel lies outside the far field; raise width and "
                                      "height, or put crop first"));
        SL_TRY(SL_LIST_ADD(&design->traps, (SlTrap){(float)x, (float)y, 0, 0}));
    }
    design->is_on_grid = design->traps.count > MAX_SUMMED_TRAPS;
    return design->traps.count > 0
               ? SL_OK
               : sl_run_fail(run, _("the image has no bright pixels; set traps"));
}

static SlStatus list_traps(Design *design, int64_t slice)
{
    const SlTable *listed = design->run->prepared;
    int axis_x = design->job.width / 2, axis_y = design->job.height / 2;
    if (listed->rows == 0)
        SL_TRY(find_bright_pixels(design, slice));
    for (int64_t row = 0; row < listed->rows; row++) {
        const double *cells = sl_table_row(listed, row);
        SL_TRY(SL_LIST_ADD(&design->traps,
                           (SlTrap){(float)(cells[X] - axis_x), (float)(cells[Y] - axis_y),
                                    (float)cells[DEFOCUS], (int)cells[CHARGE]}));
    }
    SL_TRY(SL_ALLOCATE_ZEROED(design->beams, design->traps.count));
    uint64_t seed = (uint64_t)((const Params *)design->run->params)->seed;
    for (int64_t i = 0; i < design->traps.count; i++) {
        double intensity = listed->rows > 0 ? sl_table_row(listed, i)[INTENSITY] : 1;
        double angle = 2 * SL_PI * sl_random_uniform(seed, (uint64_t)i);
        design->beams[i] = (Beam){intensity, sqrt(intensity), 0, cos(angle), sin(angle), 0};
    }
    return SL_OK;
}

static SlStatus upload_traps(Design *design)
{
    SlRun *run = design->run;
    SlSuperpose *job = &design->job;
    int64_t count = job->count = (int)design->traps.count;
    SL_TRY(SL_ALLOCATE(design->coefficients, count));
    SL_TRY(SL_ALLOCATE(design->overlaps, 2 * count));
    SL_TRY(sl_buffer_upload(&design->device_traps, run->device, design->traps.items, count,
                            sizeof(SlTrap)));
    SL_TRY(sl_buffer_allocate(&design->device_coefficients, run->device, count, sizeof(SlComplex)));
    job->traps = design->device_traps.data;
    job->coefficients = design->device_coefficients.data;
    job->overlaps = design->overlaps;
    if (design->is_on_grid)
        return SL_OK;
    SL_TRY(sl_buffer_allocate(&design->waves, run->device, count * (job->width + job->height),
                              sizeof(SlComplex)));
    job->waves = design->waves.data;
    return SL_KERNEL(run, tabulate_waves, job);
}

/* Writes the pattern, and finds the power in each trap. */
static SlStatus superpose(Design *design)
{
    SlRun *run = design->run;
    const SlSuperpose *job = &design->job;
    double largest = 0, pixels = (double)job->width * job->height;
    for (int i = 0; i < job->count; i++)
        largest = MAX(largest, design->beams[i].weight);
    for (int i = 0; i < job->count; i++) {
        Beam *beam = &design->beams[i];
        beam->weight = MAX(beam->weight / largest, 1e-12);
        design->coefficients[i] =
            sl_complex((float)(beam->weight * beam->cosine), (float)(beam->weight * beam->sine));
    }
    SL_TRY(sl_device_copy(run->device, design->device_coefficients.data, design->coefficients,
                          (size_t)job->count * sizeof(SlComplex)));
    SL_TRY(design->is_on_grid ? SL_KERNEL(run, superpose_on_grid, job)
                              : SL_KERNEL(run, superpose, job));
    for (int64_t i = 0; i < job->count; i++) {
        double re = design->overlaps[2 * i] / pixels, im = design->overlaps[2 * i + 1] / pixels;
        design->beams[i].power = MAX(re * re + im * im, 1e-60);
    }
    return SL_OK;
}

/* A few traps answer a change of their weights so strongly that the usual exponent of 1 makes them
 * swing. So it follows the secant: how much of the last shortfall the last correction has left. */
static void reweigh(Design *design, int64_t iteration)
{
    int64_t count = design->job.count;
    double mean = 0, kept = 0, before = 1e-9 * (double)count;
    for (int64_t i = 0; i < count; i++)
        mean += design->beams[i].power / design->beams[i].intensity / (double)count;
    for (int64_t i = 0; i < count; i++) {
        Beam *beam = &design->beams[i];
        double shortfall = log(mean * beam->intensity / beam->power) / 2;
        shortfall = CLAMP(shortfall, -MAX_SHORTFALL, MAX_SHORTFALL);
        kept += shortfall * beam->shortfall;
        before += beam->shortfall * beam->shortfall;
        beam->shortfall = shortfall;
    }
    design->exponent /= fmax(1 - kept / before, 0.5);
    design->exponent = CLAMP(design->exponent, MIN_EXPONENT, MAX_EXPONENT);
    for (int64_t i = 0; i < count; i++) {
        Beam *beam = &design->beams[i];
        beam->weight *= exp(design->exponent * beam->shortfall);
        double re = design->overlaps[2 * i], im = design->overlaps[2 * i + 1];
        double modulus = sqrt(re * re + im * im);
        if (iteration < FREE_ITERATIONS && modulus > 0) {
            beam->cosine = re / modulus;
            beam->sine = im / modulus;
        }
    }
}

static SlStatus finish_image(const Design *design)
{
    const Params *params = design->run->params;
    const SlSuperpose *job = &design->job;
    SlFarField far = {job->phase, job->phase, job->width, job->height, params->focus};
    return params->is_far_field ? SL_KERNEL(design->run, far_field, &far) : SL_OK;
}

static SlStatus report(const Design *design, int64_t z)
{
    SlRun *run = design->run;
    int axis_x = design->job.width / 2, axis_y = design->job.height / 2;
    const SlTable *listed = run->prepared;
    double total = 0, low = INFINITY, high = 0;
    for (int64_t i = 0; i < design->traps.count; i++) {
        const Beam *beam = &design->beams[i];
        SlTrap trap = design->traps.items[i];
        double row[] = {trap.x + (double)axis_x, trap.y + (double)axis_y, 0, 1, 0, beam->power};
        if (listed->rows > 0)
            memcpy(row, sl_table_row(listed, i), FIELDS * sizeof *row);
        SL_TRY(sl_run_add_row(run, z, row, G_N_ELEMENTS(row)));
        total += beam->power;
        low = fmin(low, beam->power / beam->intensity);
        high = fmax(high, beam->power / beam->intensity);
    }
    sl_findings_add_value(run->findings, "traps", (double)design->traps.count, SL_MERGE_SAME);
    sl_findings_add_value(run->findings, "efficiency", total, SL_MERGE_SAME);
    sl_findings_add_value(run->findings, "uniformity", 2 * low / (high + low), SL_MERGE_SAME);
    return SL_OK;
}

/* Traps within a pixel and a quarter of a wave share their light, which then counts twice. */
static void note_crowding(SlRun *run)
{
    const SlTable *traps = run->prepared;
    for (int64_t i = 0; i < traps->rows; i++)
        for (int64_t j = 0; j < i; j++) {
            const double *a = sl_table_row(traps, i), *b = sl_table_row(traps, j);
            if (fabs(a[X] - b[X]) < 1 && fabs(a[Y] - b[Y]) < 1 &&
                fabs(a[DEFOCUS] - b[DEFOCUS]) < 0.25 && a[CHARGE] == b[CHARGE]) {
                sl_findings_add_note(run->findings,
                                     _("traps %d and %d overlap, so the efficiency is overstated"),
                                     (int)j + 1, (int)i + 1);
                return;
            }
        }
}

static SlStatus design_slice(SlRun *run, int64_t slice)
{
    SlShape shape = run->node->info.shape;
    SlSpan slices = run->region.output.z;
    int64_t iterations = ((const Params *)run->params)->iterations;
    g_auto(Design) design = {run, .exponent = 1,
                             .job = {(int)shape.x, (int)shape.y,
                                     .phase = (float *)run->output + slice * shape.x * shape.y}};
    SL_TRY(list_traps(&design, slice));
    SL_TRY(upload_traps(&design));
    int64_t start = g_get_monotonic_time();
    SL_TRY(superpose(&design));
    bool is_slow = (g_get_monotonic_time() - start) * iterations > 50000;
    for (int64_t done = 0; done < iterations; done++) {
        SL_TRY(sl_run_progress(run, (double)(slice * iterations + done) /
                                        (double)(slices.count * iterations)));
        if (slices.count == 1 &&
            (is_slow && done == 0 ? sl_run_may_publish(run) : sl_run_should_publish(run))) {
            SL_TRY(finish_image(&design));
            SL_TRY(sl_run_publish(run));
        }
        reweigh(&design, done);
        SL_TRY(superpose(&design));
    }
    SL_TRY(finish_image(&design));
    return report(&design, slices.start + slice);
}

static SlStatus run_hologram(SlRun *run)
{
    static const SlColumn columns[] = {
        {"x", .unit = SL_UNIT_PIXELS, .role = SL_COLUMN_X},
        {"y", .unit = SL_UNIT_PIXELS, .role = SL_COLUMN_Y},
        {.name = "defocus"},
        {.name = "intensity"},
        {"charge", .type = SL_CELL_INTEGER},
        {.name = "power"},
    };
    sl_run_begin_table(run, columns, G_N_ELEMENTS(columns));
    note_crowding(run);
    for (int64_t slice = 0; slice < run->region.output.z.count; slice++)
        SL_TRY(design_slice(run, slice));
    return SL_OK;
}

static SlMapping *map_hologram(const SlNode *node, G_GNUC_UNUSED const SlFindings *findings)
{
    return sl_hologram_mapping_new(node->info.shape, !shows_far_field(node->params));
}

static const SlNode *other_output(const SlNode *node)
{
    if (!shows_far_field(node->params))
        return sl_far_field_of(node);
    Params params = *(const Params *)node->params;
    params.is_far_field = false;
    SlNode *phase = sl_node_new_helper(node, node->op, &params, node->input);
    return sl_node_prepare_helper(phase, NULL) ? phase : NULL;
}

const SlOp sl_op_hologram = {
    .id = "hologram",
    .version = 1,
    .family = SL_FAMILY_SIMULATION,
    .title = N_("Hologram"),
    .summary = N_("Finds the phase pattern that focuses a laser into traps"),
    .keywords = SL_KEYWORDS({N_("optical tweezers, spatial light modulator, SLM, Gerchberg-Saxton, "
                                "kinoform, computer-generated hologram"),
                             NULL}),
    .help =
        N_("Superposes a grating and a lens for each trap, keeps the phase, and evens out the "
           "traps by weighted Gerchberg-Saxton iterations. The modulator is evenly lit. The far "
           "field is laid out as spectrum does, so x and y are its pixels and the optical axis "
           "lies at (width / 2, height / 2). z is the lens's phase, in waves, at the rim of the "
           "largest circle on the modulator. A charge opens a trap into a vortex ring. Bright "
           "pixels are those above the middle of the input's range.\n\n"
           "The phase runs from -π to π, which a PNG holds as the levels 0 to 255. The table "
           "gives each trap's power, as a share of the light. The value efficiency is their sum, "
           "and uniformity is 1 - (max - min) / (max + min) of power over intensity."),
    SL_OP_PARAMS,
    .nan_rule = SL_NAN_REFUSED,
    .example = "hologram iterations=3",
    /* Where the waves cancel, and at -pi, rounding turns the phase. */
    .tolerance = {.error = 5e-3, .flipped = 5e-3},
    .hooks.rows = &trap_format,
    .hooks.mapping = map_hologram,
    .hooks.counterpart = other_output,
    .hooks.iterations_key = "iterations",
    .prepare = prepare,
    .region = sl_region_planes,
    .run = run_hologram,
};
