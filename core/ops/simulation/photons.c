#include "core/data/number.h"
#include "core/engine/rows.h"
#include "core/ops/common/planes.h"
#include "core/ops/common/volume.h"
#include "kernels/point/kernels.h"
#include "kernels/simulation/kernels.h"

extern const SlOp sl_op_threshold;

enum {
    LABEL,
    ABSORPTION,
    SCATTERING,
    ANISOTROPY,
    INDEX,
    FIELDS
};

/* A new row is soft tissue in the near infrared. */
static const SlRowFormat media_format = {
    .key = "media",
    .add_label = N_("Add Medium"),
    .fields = {{.names = SL_CHOICES("label", "class"), N_("Label"), NULL, 1, 0, 1 << 24, true},
               {.names = SL_CHOICES("absorption", "mua", "mu_a"),
                N_("Absorption"),
                "1/mm",
                0.02,
                0,
                1e6,
                .symbol = "µa mm⁻¹"},
               {.names = SL_CHOICES("scattering", "mus", "mu_s"),
                N_("Scattering"),
                "1/mm",
                10,
                0,
                1e6,
                .symbol = "µs mm⁻¹"},
               {.names = SL_CHOICES("anisotropy", "g"),
                N_("Anisotropy"),
                NULL,
                0.9,
                -0.999,
                0.999,
                .symbol = "g"},
               {.names = SL_CHOICES("index", "refractive", "n"),
                N_("Refractive index"),
                NULL,
                1.37,
                1,
                5,
                .symbol = "n"}},
    .count = FIELDS,
    .required = FIELDS,
    .max_rows = SL_MAX_MEDIA - 1,
    .is_keyed = true,
};

static bool check_media(const char *text, GError **error)
{
    g_autoptr(SlTable) table = sl_rows_parse(&media_format, text, error);
    return table != NULL;
}

#define PARAMS(P)                                                                                  \
    P(TEXT, media, "media", .label = N_("Media"), .initial = "", .role = sl_role_rows,             \
      .check = check_media, .placeholder = N_("soft tissue"),                                      \
      .help = N_("A table label,absorption,scattering,anisotropy,index, with coefficients per "    \
                 "mm: a file, or rows typed as 1,0.02,10,0.9,1.37;2,… Label 0 is air unless "    \
                 "listed"))                                                                        \
    P(POINT, source, "source", .label = N_("Source"), .initial = "auto", .allows_auto = true,      \
      .min = -1e7, .max = 1e7, .slider_min = 0, .slider_max = 512,                                 \
      .help = N_("Where the beam enters slice 0; auto is the middle"))                             \
    P(INTEGER, count, "count", .label = N_("Photons"), .initial = "1000000", .min = 2,             \
      .max = 1e10, .slider_min = 1000, .slider_max = 1e7, .is_logarithmic = true,                  \
      .is_resumed = true, .help = N_("Four times as many halve the noise"))                        \
    P(CHOICE, is_absorption, "output", .label = N_("Output"), .initial = "fluence",                \
      .choices = SL_CHOICES("fluence", "absorption"),                                              \
      .help = N_("Per mm², or the energy absorbed per mm³; both for a beam of unit energy"))       \
    P(INTEGER, seed, "seed", .label = N_("Seed"), .initial = "0", .min = 0, .max = UINT32_MAX,     \
      .slider_min = 0, .slider_max = 100, .is_advanced = true,                                     \
      .help = N_("One seed always gives the same paths"))                                          \
    P(REAL, voxel, "voxel-size", .label = N_("Voxel size"), .unit = "mm", .initial = "auto",       \
      .allows_auto = true, .min = 1e-6, .max = 1000, .slider_min = 0.001, .slider_max = 2,         \
      .is_logarithmic = true, .is_advanced = true,                                                 \
      .help = N_("The side of a cubic voxel; auto is the input's calibration"))
SL_DECLARE_PARAMS(PARAMS);

/* Without a table, the result lists the labels up to this one. */
#define MAX_LISTED_LABEL 15
/* A batch is as large as fits this time, but a GPU needs so many photons to be busy. */
#define BATCH_US 40000
#define FIRST_CPU_BATCH 256
#define FIRST_GPU_BATCH (1 << 18)
#define MAX_BATCH (1 << 30)
#define MAX_GROWTH 64

typedef struct {
    const SlTable *media;
    SlPixelSize voxel; /* mm */
    SlPoint source;
} Setup;

static bool find_voxel(SlNode *node, SlPixelSize *voxel, GError **error)
{
    double typed = ((const Params *)node->params)->voxel;
    SlPixelSize known = node->info.pixel_size;
    if (!isnan(typed))
        node->info.pixel_size = (SlPixelSize){1000 * typed, 1000 * typed, 1000 * typed};
    else if (!(known.x > 0) || (node->info.shape.z > 1 && !(known.z > 0)))
        return sl_fail(error, SL_ERROR_DATA,
                       _("the size of a voxel is not known; give it, as with --pixel-size "
                         "0.1,0.1,0.1mm, or set voxel-size"));
    SlPixelSize size = sl_voxel_size(&node->info);
    *voxel = (SlPixelSize){size.x / 1000, size.y / 1000, size.z / 1000};
    return true;
}

static bool prepare(SlNode *node, GError **error)
{
    const Params *params = node->params;
    SlShape shape = node->info.shape;
    if (shape.c > 1)
        return sl_fail(error, SL_ERROR_DATA,
                       _("its input has several channels; put a segmentation or channel first"));
    Setup *setup = sl_node_allocate(node, 1, sizeof *setup);
    node->prepared = setup;
    SlPoint last = {(double)shape.x - 1, (double)shape.y - 1};
    setup->source = isnan(params->source.x) ? (SlPoint){last.x / 2, last.y / 2} : params->source;
    if (fabs(2 * setup->source.x - last.x) > last.x + 1 ||
        fabs(2 * setup->source.y - last.y) > last.y + 1)
        return sl_fail(error, SL_ERROR_DATA,
                       _("source: it misses the volume, which runs from 0,0 to %d,%d"), (int)last.x,
                       (int)last.y);
    sl_node_set_channels(node, 1);
    node->info.kind = SL_KIND_VOLUME;
    node->info.unit = params->is_absorption ? "1/mm³" : "1/mm²";
    node->info.class_count = 0;
    node->info.classes = NULL;
    setup->media = sl_node_read_rows(node, &media_format, params->media, error);
    return setup->media && find_voxel(node, &setup->voxel, error);
}

enum {
    TRACKS,
    SUMS,
    STATE_COUNT
};

typedef struct {
    SlRun *run;
    double rows[SL_MAX_MEDIA][FIELDS]; /* by rising label */
    int count;
    double unit; /* the kernels' length, in mm */
    SlBuffer media, voxels, state[STATE_COUNT];
    SlTracePhotons job;
} Simulation;

static void clear_simulation(Simulation *simulation)
{
    sl_buffer_release(&simulation->media);
    sl_buffer_release(&simulation->voxels);
    for (int i = 0; i < STATE_COUNT; i++)
        sl_buffer_release(&simulation->state[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Simulation, clear_simulation)

static int compare_labels(const void *first, const void *second)
{
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

static SlStatus list_default_media(Simulation *simulation, int64_t voxels)
{
    SlRun *run = simulation->run;
    SlRange range = {0, 1, 0};
    if (sl_kind_holds_labels(run->node->input->info.kind))
        SL_TRY(sl_run_find_range(run, run->input, voxels, &range));
    for (int label = 1; label <= (int)CLAMP(range.max, 1, MAX_LISTED_LABEL); label++) {
        double *row = simulation->rows[simulation->count++];
        for (int i = 0; i < FIELDS; i++)
            row[i] = i == LABEL ? label : media_format.fields[i].initial;
    }
    sl_findings_add_note(run->findings, _("no media are given, so all but label 0 is soft tissue"));
    return SL_OK;
}

static SlStatus list_media(Simulation *simulation, int64_t voxels)
{
    static const SlColumn columns[] = {{"label", SL_CELL_INTEGER, .role = SL_COLUMN_LABEL},
                                       {.name = "absorption"},
                                       {.name = "scattering"},
                                       {.name = "anisotropy"},
                                       {.name = "index"}};
    static const double air[FIELDS] = {[INDEX] = 1};
    SlRun *run = simulation->run;
    const SlTable *given = ((const Setup *)run->prepared)->media;
    if (given->rows == 0)
        SL_TRY(list_default_media(simulation, voxels));
    for (int64_t row = 0; row < given->rows; row++)
        memcpy(simulation->rows[simulation->count++], sl_table_row(given, row), sizeof air);
    sl_run_begin_volume_table(run, columns, FIELDS);
    bool lists_zero = false;
    for (int i = 0; i < simulation->count; i++) {
        lists_zero |= simulation->rows[i][LABEL] == 0;
        SL_TRY(sl_run_add_row(run, 0, simulation->rows[i], FIELDS));
    }
    if (!lists_zero)
        memcpy(simulation->rows[simulation->count++], air, sizeof air);
    qsort(simulation->rows, (size_t)simulation->count, sizeof air, compare_labels);
    return SL_OK;
}

static SlStatus assign_media(Simulation *simulation, int64_t voxels)
{
    SlRun *run = simulation->run;
    float labels[SL_MAX_MEDIA], unknown;
    SlMedium media[SL_MAX_MEDIA];
    for (int i = 0; i < simulation->count; i++) {
        const double *row = simulation->rows[i];
        labels[i] = (float)row[LABEL];
        media[i] = sl_medium(row[ABSORPTION] * simulation->unit, row[SCATTERING] * simulation->unit,
                             row[ANISOTROPY], row[INDEX]);
    }
    SL_SCRATCH list = {0};
    SL_TRY(sl_buffer_upload(&list, run->device, labels, simulation->count, sizeof *labels));
    SL_TRY(
        sl_buffer_upload(&simulation->media, run->device, media, simulation->count, sizeof *media));
    SL_TRY(sl_buffer_allocate(&simulation->voxels, run->device, voxels, sizeof(uint8_t)));
    SL_TRY(SL_KERNEL(run, assign_media,
                     &(SlAssignMedia){run->input, list.data, simulation->voxels.data, voxels,
                                      simulation->count, simulation->count - 1, &unknown}));
    if (isnan(unknown) || ((const Setup *)run->prepared)->media->rows == 0)
        return SL_OK;
    return sl_run_fail(run,
                       unknown == floorf(unknown)
                           ? _("media: there is no row for label %s")
                           : _("its input holds %s, which is no label; put a segmentation first"),
                       sl_number_format_digits(unknown, 8).text);
}

/* The beam keeps clear of the walls, along which it would belong to neither voxel. */
static void place_beam(double position, int64_t length, float size, int *voxel, float *offset)
{
    *voxel = (int)CLAMP(floor(position + 0.5), 0, (double)length - 1);
    *offset = (float)CLAMP(position + 0.5 - *voxel, 1e-3, 1 - 1e-3) * size;
}

static SlStatus aim(Simulation *simulation)
{
    SlRun *run = simulation->run;
    const Setup *setup = run->prepared;
    SlShape shape = run->node->info.shape;
    SlTracePhotons *job = &simulation->job;
    *job = (SlTracePhotons){
        .voxels = simulation->voxels.data,
        .media = simulation->media.data,
        .width = (int)shape.x,
        .height = (int)shape.y,
        .depth = (int)shape.z,
        .size_x = (float)(setup->voxel.x / simulation->unit),
        .size_y = (float)(setup->voxel.y / simulation->unit),
        .size_z = (float)(setup->voxel.z / simulation->unit),
        .seed = sl_random_bits((uint64_t)((const Params *)run->params)->seed,
                               (uint64_t)run->region.output.t),
        .tracks = simulation->state[TRACKS].data,
        .sums = simulation->state[SUMS].data,
    };
    place_beam(setup->source.x, shape.x, job->size_x, &job->source_x, &job->offset_x);
    place_beam(setup->source.y, shape.y, job->size_y, &job->source_y, &job->offset_y);
    uint8_t first;
    SL_TRY(sl_device_copy(run->device, &first,
                          job->voxels + job->source_y * shape.x + job->source_x, sizeof first));
    double index = simulation->rows[first][INDEX];
    job->weight = (float)(1 - pow((index - 1) / (index + 1), 2));
    sl_findings_add_hint(run->findings, (SlHint){"source",
                                                 {setup->source.x, setup->source.y},
                                                 0,
                                                 (double)MAX(shape.x, shape.y) - 1});
    return SL_OK;
}

static SlStatus begin_sums(Simulation *simulation, int64_t voxels)
{
    SlRun *run = simulation->run;
    const int64_t counts[] = {[TRACKS] = voxels, [SUMS] = 2 * (int64_t)SL_FATE_COUNT};
    for (int i = 0; i < STATE_COUNT; i++) {
        SlBuffer *sums = &simulation->state[i];
        SL_TRY(sl_buffer_allocate(sums, run->device, counts[i], sizeof(uint64_t)));
        SL_TRY(
            run->earlier.state
                ? sl_device_copy(run->device, sums->data, run->earlier.state[i].data, sums->bytes)
                : SL_KERNEL(run, mix_planes,
                            &(SlMixPlanes){sums->data, sums->data, 2 * counts[i], 0, NULL}));
    }
    return SL_OK;
}

static double standard_error(double mean, double mean_square, double count)
{
    return sqrt(fmax(mean_square - mean * mean, 0) / fmax(count - 1, 1));
}

/* A photon leaves once at most. So what it loses on the way varies as much as what it takes out. */
static void report_shares(const Simulation *simulation, const uint64_t *sums)
{
    static const char *const names[][2] = {{"reflected", "reflected_error"},
                                           {"transmitted", "transmitted_error"},
                                           {"escaped", "escaped_error"},
                                           {"absorbed", "absorbed_error"}};
    SlFindings *findings = simulation->run->findings;
    double count = (double)simulation->job.first, weight = simulation->job.weight;
    double shares[4], errors[4], left = 0, left_square = 0;
    for (int fate = 0; fate < SL_FATE_STOPPED; fate++) {
        double square = (double)sums[SL_FATE_COUNT + fate] / SL_WEIGHT_SCALE / count;
        shares[fate] = (double)sums[fate] / SL_WEIGHT_SCALE / count;
        errors[fate] = standard_error(shares[fate], square, count);
        left += shares[fate];
        left_square += square;
    }
    shares[SL_FATE_REFLECTED] += 1 - weight;
    shares[3] = weight - left < 1e-12 ? 0 : weight - left;
    errors[3] = shares[3] > 0 ? standard_error(left, left_square, count) : 0;
    g_array_set_size(findings->results.values, 0);
    for (int i = 0; i < 4; i++) {
        sl_findings_add_value(findings, names[i][0], shares[i], SL_MERGE_SAME);
        sl_findings_add_value(findings, names[i][1], errors[i], SL_MERGE_SAME);
    }
    sl_findings_add_value(findings, "specular", 1 - weight, SL_MERGE_SAME);
    sl_findings_add_value(findings, "photons", count, SL_MERGE_SAME);
}

static SlStatus write_result(const Simulation *simulation, const uint64_t *sums, int64_t voxels)
{
    SlRun *run = simulation->run;
    SlPixelSize voxel = ((const Setup *)run->prepared)->voxel;
    bool is_absorption = ((const Params *)run->params)->is_absorption;
    const SlTracePhotons *job = &simulation->job;
    double scale = (is_absorption ? 1 : simulation->unit) / SL_TRACK_SCALE /
                   (voxel.x * voxel.y * voxel.z * (double)job->first);
    report_shares(simulation, sums);
    return SL_KERNEL(run, scale_tracks,
                     &(SlScaleTracks){job->tracks, job->voxels, is_absorption ? job->media : NULL,
                                      run->output, voxels, scale});
}

/* The sums are integers, so the sizes of the batches, which follow the clock, change no result. */
static SlStatus trace(Simulation *simulation, int64_t voxels, uint64_t *sums)
{
    SlRun *run = simulation->run;
    SlTracePhotons *job = &simulation->job;
    int64_t wanted = ((const Params *)run->params)->count;
    double smallest = run->device->is_cuda ? FIRST_GPU_BATCH : FIRST_CPU_BATCH, batch = smallest;
    job->first = run->earlier.state ? run->earlier.iterations : 0;
    for (bool has_shown = false; job->first < wanted;) {
        int64_t start = g_get_monotonic_time();
        job->count = MIN((int64_t)batch, wanted - job->first);
        SL_TRY(SL_KERNEL(run, trace_photons, job));
        SL_TRY(sl_device_copy(run->device, sums, job->sums, simulation->state[SUMS].bytes));
        job->first += job->count;
        double growth = fmin(BATCH_US / (double)(g_get_monotonic_time() - start + 1), MAX_GROWTH);
        batch = CLAMP(batch * growth, smallest, MAX_BATCH);
        SL_TRY(sl_run_progress(run, (double)job->first / (double)wanted));
        bool ends_soon = (double)(wanted - job->first) < batch;
        if (!ends_soon && (has_shown ? sl_run_should_publish(run) : sl_run_may_publish(run))) {
            SL_TRY(write_result(simulation, sums, voxels));
            SL_TRY(sl_run_publish(run));
            has_shown = true;
        }
    }
    return SL_OK;
}

static SlStatus run_photons(SlRun *run)
{
    SlPixelSize voxel = ((const Setup *)run->prepared)->voxel;
    int64_t voxels = sl_box_samples(run->region.output, run->node->info.shape);
    g_auto(Simulation) simulation = {run, .unit = fmax(fmax(voxel.x, voxel.y), voxel.z)};
    uint64_t sums[2 * SL_FATE_COUNT] = {0};
    SL_TRY(list_media(&simulation, voxels));
    SL_TRY(assign_media(&simulation, voxels));
    SL_TRY(begin_sums(&simulation, voxels));
    SL_TRY(aim(&simulation));
    SL_TRY(trace(&simulation, voxels, sums));
    SL_TRY(write_result(&simulation, sums, voxels));
    double stopped = (double)sums[SL_FATE_STOPPED] / SL_WEIGHT_SCALE / (double)simulation.job.first;
    if (stopped > 0)
        sl_findings_add_note(run->findings,
                             _("%s%% of the light was still under way after two million steps, and "
                               "counts as absorbed"),
                             sl_number_format_digits(100 * stopped, 2).text);
    return sl_run_may_keep_state(run, simulation.state[TRACKS].bytes)
               ? sl_run_keep_state(run, simulation.state, STATE_COUNT)
               : SL_OK;
}

const SlOp sl_op_photons = {
    .id = "photons",
    .version = 1,
    .family = SL_FAMILY_SIMULATION,
    .title = N_("Light transport"),
    .summary = N_("Traces photons through the media of a labelled volume"),
    .keywords = SL_KEYWORDS(
        {N_("Monte Carlo, photon migration, fluence, tissue optics, radiative transfer"), NULL},
        {N_("absorbed energy, light dose"), "output=absorption"}),
    .help =
        N_("A pencil beam enters slice 0 along z, and air surrounds the volume. Each label has "
           "an absorption and a scattering coefficient, the anisotropy g of a Henyey-Greenstein "
           "phase function, and a refractive index. Light is reflected and refracted at the "
           "faces of voxels by Fresnel's equations, so a slanted surface acts as a staircase. "
           "Without media, all but label 0 is soft tissue: 0.02, 10, 0.9 and 1.37.\n\n"
           "The values reflected (specular included), transmitted, escaped (through the sides) "
           "and absorbed are shares of the beam, and add up to 1. Each has a standard error, "
           "such as reflected_error. The table lists the media. Raising the count continues "
           "from the last result, and both back ends give the same bits."),
    SL_OP_PARAMS,
    .expects = SL_KIND_MASK,
    .needs = &sl_op_threshold,
    .nan_rule = SL_NAN_BACKGROUND,
    .example = "photons voxel-size=0.002 count=200",
    .hooks.spans_decades = true,
    .hooks.rows = &media_format,
    .prepare = prepare,
    .region = sl_region_volume,
    .run = run_photons,
};
