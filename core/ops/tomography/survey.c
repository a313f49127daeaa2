#include "core/ops/tomography/survey.h"

#include "core/engine/run.h"
#include "core/ops/tomography/contrast.h"
#include "core/ops/tomography/fan-center.h"
#include "core/ops/tomography/fan-roll.h"
#include "core/ops/tomography/upright.h"

/* Detector rows that are averaged. */
#define BAND_ROWS 4
#define MIN_ROWS_FOR_ROLL 16
/* Pixels between the highest and the lowest band. A smaller lean does less harm than resampling. */
#define MIN_LEAN 0.6
/* The reversed angles must match this much better. */
#define DIRECTION_MARGIN 1.05
/* A correction of more degrees than this may have met the end of its search, and is repeated. */
#define SETTLED_ROLL 2
#define ROLL_ROUNDS 4

extern const SlOp sl_op_minus_log, sl_op_paganin, sl_op_remove_stripes;

enum {
    ASK_CONTRAST,
    ASK_TURN,
    ASK_FAN_TURN,
    ASK_CENTER,
    ASK_ROLL
};

/* No padding, since its bytes go into the key. */
typedef struct {
    int64_t subject, first_row;
    double spread, tilt, center, center_row;
    SlKey angles;
} Question;

/* See SlScanGeometry. */
typedef struct {
    double center, roll;
    bool is_doubtful;
} Axis;

typedef union {
    SlContrast contrast;
    SlTurn turn;
    SlCenter center;
    SlRollCorrection correction;
} Answer;

static int64_t count_rows(const SlNode *scan)
{
    return scan->info.shape.z > 1 ? scan->info.shape.y : 1;
}

static int64_t count_views(const SlNode *scan)
{
    return scan->info.shape.z > 1 ? scan->info.shape.z : scan->info.shape.y;
}

/* The mean sinogram of a band and all channels. A value that is not finite counts as the one before
 * it. */
static SlStatus read_band(SlRun *run, int64_t first_row, float *means)
{
    const SlNode *scan = run->node->input;
    SlShape shape = scan->info.shape;
    SlBox box = sl_box_whole(shape, 0);
    int64_t rows = MIN(count_rows(scan), BAND_ROWS), views = count_views(scan);
    if (shape.z > 1)
        box.y = (SlSpan){first_row, rows};
    SL_BLOCK block = {0};
    SL_TRY(sl_run_fetch_to_host(run, scan, box, &block));
    int64_t layers = shape.c * rows;
    for (int64_t line = 0; line < views * layers; line++) {
        const float *values = (const float *)block.data + line * shape.x;
        float *row = means + (shape.z > 1 ? line / layers : line % views) * shape.x;
        float value = 0, weight = 1 / (float)layers;
        for (int64_t x = 0; x < shape.x; x++) {
            value = sl_is_finite(values[x]) ? values[x] : value;
            row[x] += weight * value;
        }
    }
    return SL_OK;
}

static SlStatus answer_question(SlRun *run)
{
    const Question *question = run->params;
    int bins = (int)run->node->info.shape.x, views = (int)count_views(run->node);
    Answer *answer = run->fit = g_new0(Answer, 1);
    if (question->subject == ASK_ROLL)
        return sl_fan_roll_find(run, run->prepared, &answer->correction);
    SL_SCRATCH band = {0};
    SL_TRY(sl_buffer_allocate(&band, sl_run_host(run), (int64_t)views * bins, sizeof(float)));
    memset(band.data, 0, band.bytes);
    SL_TRY(read_band(run, question->first_row, band.data));
    if (question->subject == ASK_CONTRAST)
        return sl_contrast_find(band.data, views, bins, &answer->contrast);
    if (question->subject == ASK_TURN)
        return sl_turn_find(sl_run_host(run), band.data, views, bins, &answer->turn);
    if (question->subject == ASK_CENTER)
        return sl_fan_center_find(sl_run_host(run), band.data, run->prepared, &answer->center);
    answer->turn = sl_turn_find_at_seam(band.data, views, bins);
    return SL_OK;
}

static const SlOp survey_op = {
    .id = "survey",
    .params_size = sizeof(Question),
    .region = sl_region_pointwise,
    .fit = answer_question,
};

/* The scan without the filters that move nothing, so that dragging their sliders asks nothing anew.
 */
static const SlNode *unfiltered(const SlNode *scan)
{
    if (scan->op == &sl_op_remove_stripes || scan->op == &sl_op_paganin)
        return unfiltered(scan->input);
    const SlNode *input = scan->op == &sl_op_minus_log ? unfiltered(scan->input) : scan->input;
    if (input == scan->input)
        return scan;
    SlNode *logarithm = sl_node_new_helper(scan, &sl_op_minus_log, NULL, input);
    return sl_node_prepare_helper(logarithm, NULL) ? logarithm : scan;
}

/* `height` is a share of the detector's, and 0.5 stands for the central row. `geometry` may be
 * NULL.
 */
static int64_t band_start(const SlNode *scan, const SlScanGeometry *geometry, double height)
{
    double last = (double)MAX(count_rows(scan) - BAND_ROWS, 0);
    double central =
        geometry ? CLAMP(geometry->center_row - (BAND_ROWS - 1) / 2.0, 0, last) : last / 2;
    return (int64_t)(central + (2 * height - 1) * (height < 0.5 ? central : last - central) + 1e-9);
}

static bool ask(const SlNode *scan, int subject, double height, const SlScanGeometry *geometry,
                Answer *answer, GError **error)
{
    Question question = {subject, band_start(scan, geometry, height), 0, 0, 0, 0, {{0}}};
    if (subject == ASK_ROLL) {
        question.center = geometry->center;
        question.center_row = geometry->center_row;
    }
    if (subject == ASK_CENTER || subject == ASK_ROLL) {
        question.spread = geometry->spread;
        question.tilt = geometry->tilt != 0;
        question.angles = sl_key_mix(question.angles, geometry->angles.degrees,
                                     geometry->angles.count * sizeof(double));
    }
    SlNode *helper = sl_node_new_helper(scan, &survey_op, &question, scan);
    helper->prepared = geometry;
    return sl_node_prepare_helper(helper, error) &&
           sl_node_fit(helper, answer, sizeof *answer, error);
}

bool sl_survey_counts(SlNode *node, bool *is_counts, GError **error)
{
    Answer answer;
    if (!ask(unfiltered(node->input), ASK_CONTRAST, 0.5, NULL, &answer, error))
        return false;
    *is_counts = answer.contrast.signal == SL_SIGNAL_COUNTS;
    return true;
}

bool sl_survey_angles(SlNode *node, const char *text, SlScanGeometry *geometry, GError **error)
{
    SlAngles *angles = &geometry->angles;
    const SlImageInfo *info = &node->input->info;
    int64_t views = count_views(node->input);
    if (info->angles || !sl_angles_are_auto(text))
        return sl_angles_resolve(node, text, info->angles, views, angles, error);
    if (info->unmatched_angles > 0)
        return sl_fail(error, SL_ERROR_DATA,
                       _("angles: the file has %lld angles for %lld projections; give the right "
                         "ones, as in angles=0:360 or angles=FILE"),
                       (long long)info->unmatched_angles, (long long)views);
    Answer answer;
    bool is_planar = sl_geometry_is_planar(geometry);
    if (!ask(unfiltered(node->input), is_planar ? ASK_TURN : ASK_FAN_TURN, 0.5, geometry, &answer,
             error))
        return false;
    if (!is_planar && answer.turn == SL_TURN_UNCLEAR)
        return sl_fail(error, SL_ERROR_DATA,
                       _("angles: the scan has none, and the data show no full turn; give them, as "
                         "in angles=0:200 or angles=FILE"));
    text = answer.turn == SL_TURN_FULL     ? "0:360"
           : answer.turn == SL_TURN_CLOSED ? "0:360:closed"
                                           : "";
    if (!sl_angles_resolve(node, text, NULL, views, angles, error))
        return false;
    if (*text)
        angles->origin = _("found in the data");
    return true;
}

/* The centre in the middle, near both ends, and between. */
static const double heights[] = {0.5, 0.1, 0.9, 0.3, 0.7};
#define BANDS ((int)G_N_ELEMENTS(heights))

typedef struct {
    SlCenter centers[BANDS];
    double rises[BANDS]; /* rows above the middle one */
    int count;
} Bands;

static bool add_bands(const SlNode *scan, const SlScanGeometry *geometry, int count, Bands *bands,
                      GError **error)
{
    for (int64_t rows = count_rows(scan); bands->count < count; bands->count++) {
        Answer answer;
        double height = heights[bands->count];
        if (!ask(scan, ASK_CENTER, height, geometry, &answer, error))
            return false;
        bands->centers[bands->count] = answer.center;
        bands->rises[bands->count] =
            geometry->aspect * (geometry->center_row - (double)(MIN(rows, BAND_ROWS) - 1) / 2 -
                                (double)band_start(scan, geometry, height));
    }
    return true;
}

static bool are_upright(const Bands *bands)
{
    for (int i = 0; i < bands->count; i++)
        if (!bands->centers[i].is_matched ||
            fabs(bands->centers[i].position - bands->centers[0].position) > MIN_LEAN / 2)
            return false;
    return true;
}

/* Fits a line to the centres that were matched. It counts only if three or more lie close to it,
 * and lean by more than `min_lean` and their own scatter. */
static bool fit_lean(const Bands *bands, double min_lean, Axis *axis)
{
    double count = 0, rise = 0, position = 0, lowest = INFINITY, highest = -INFINITY;
    for (int i = 0; i < bands->count; i++) {
        if (!bands->centers[i].is_matched)
            continue;
        count++;
        rise += bands->rises[i];
        position += bands->centers[i].position;
        lowest = fmin(lowest, bands->rises[i]);
        highest = fmax(highest, bands->rises[i]);
    }
    if (count < 3)
        return false;
    rise /= count;
    position /= count;
    double moment = 0, inertia = 0, scatter = 0;
    for (int i = 0; i < bands->count; i++) {
        double lever = bands->centers[i].is_matched ? bands->rises[i] - rise : 0;
        moment += lever * (bands->centers[i].position - position);
        inertia += lever * lever;
    }
    double slope = moment / inertia;
    for (int i = 0; i < bands->count; i++) {
        SlCenter own = bands->centers[i];
        double miss = own.position - position - slope * (bands->rises[i] - rise);
        scatter += own.is_matched ? miss * miss / (count - 2) + own.spread * own.spread / count : 0;
    }
    if (!(fabs(slope) * (highest - lowest) > fmax(min_lean, 5 * sqrt(scatter))))
        return false;
    *axis = (Axis){position - slope * rise, atan(slope) * 180 / SL_PI, scatter > 0.25};
    return true;
}

/* The sample may not reach the middle rows. */
static Axis take_best_band(const Bands *bands, double roll)
{
    int best = 0;
    for (int i = 1; i < bands->count && !sl_center_is_sure(bands->centers[0]); i++)
        if (bands->centers[i].is_matched &&
            (!bands->centers[best].is_matched ||
             bands->centers[i].spread < bands->centers[best].spread))
            best = i;
    double lean = bands->rises[best] * tan(roll * SL_PI / 180);
    return (Axis){bands->centers[best].position - lean, roll,
                  !sl_center_is_sure(bands->centers[best])};
}

static bool find_axis(const SlNode *scan, const SlScanGeometry *geometry, double roll,
                      double min_lean, Axis *axis, GError **error)
{
    int64_t rows = count_rows(scan);
    bool seeks_roll = isnan(roll) && rows >= MIN_ROWS_FOR_ROLL;
    Bands bands = {0};
    if (!add_bands(scan, geometry, seeks_roll ? 3 : 1, &bands, error))
        return false;
    bool wants_more = rows > BAND_ROWS && (!sl_center_is_sure(bands.centers[0]) ||
                                           (seeks_roll && !(min_lean > 0 && are_upright(&bands))));
    if (wants_more && !add_bands(scan, geometry, BANDS, &bands, error))
        return false;
    if (!seeks_roll || !fit_lean(&bands, min_lean, axis))
        *axis = take_best_band(&bands, isnan(roll) ? 0 : roll);
    return true;
}

/* With the shifts of its views undone, and that roll about that centre. */
static const SlNode *steadied(const SlNode *node, const SlScanGeometry *geometry, Axis axis)
{
    SlScanGeometry turned = *geometry;
    turned.center = axis.center;
    turned.roll = axis.roll;
    return sl_turn_upright(unfiltered(node->input), &turned);
}

/* A tilt's sign already says how the sample turns. */
bool sl_survey_direction(SlNode *node, const SlScanGeometry *geometry, bool *is_reversed,
                         GError **error)
{
    *is_reversed = false;
    if (geometry->spread == 0 || geometry->tilt != 0)
        return true;
    SlScanGeometry reversed = *geometry;
    const SlNode *scan = steadied(node, geometry, (Axis){0});
    if (!sl_angles_reverse(node, &reversed.angles, error))
        return false;
    /* The sample may not reach the central row, or be the same from all sides there. */
    for (int band = 0; band < (count_rows(scan) > BAND_ROWS ? BANDS : 1); band++) {
        Answer given, other;
        double height = heights[(BANDS - band) % BANDS];
        if (!ask(scan, ASK_CENTER, height, geometry, &given, error) ||
            !ask(scan, ASK_CENTER, height, &reversed, &other, error))
            return false;
        *is_reversed =
            other.center.is_matched && other.center.score > DIRECTION_MARGIN * given.center.score;
        if (*is_reversed ||
            (given.center.is_matched && given.center.score > DIRECTION_MARGIN * other.center.score))
            break;
    }
    return true;
}

/* The centres of several rows miss the roll where the sample is round, like a ball. */
static bool correct_in_source_plane(const SlNode *node, const SlScanGeometry *geometry, Axis *axis,
                                    GError **error)
{
    for (int round = 0; round < ROLL_ROUNDS; round++) {
        SlScanGeometry upright = *geometry;
        upright.center = axis->center;
        Answer answer;
        if (!ask(steadied(node, geometry, *axis), ASK_ROLL, 0.5, &upright, &answer, error))
            return false;
        axis->roll += answer.correction.roll;
        axis->center += answer.correction.center;
        if (fabs(answer.correction.roll) < SETTLED_ROLL)
            break;
    }
    return true;
}

bool sl_survey_axis(SlNode *node, SlScanGeometry *geometry, bool *is_doubtful, GError **error)
{
    if (isnan(geometry->roll) && count_rows(node->input) < MIN_ROWS_FOR_ROLL)
        geometry->roll = 0;
    if (!isnan(geometry->center) && !isnan(geometry->roll))
        return true;
    Axis found, rest;
    if (!find_axis(steadied(node, geometry, (Axis){0}), geometry, geometry->roll, MIN_LEAN, &found,
                   error))
        return false;
    /* A row of a rolled detector cuts the sample obliquely, so its two halves mirror each other
     * only roughly. Upright they do. */
    if (found.roll != 0) {
        if (!find_axis(steadied(node, geometry, found), geometry, isnan(geometry->roll) ? NAN : 0,
                       0, &rest, error))
            return false;
        found = (Axis){rest.center, found.roll + rest.roll, rest.is_doubtful};
    }
    if (isnan(geometry->roll) && geometry->spread > 0 && geometry->tilt == 0 &&
        !correct_in_source_plane(node, geometry, &found, error))
        return false;
    /* Rounded, so that typing what is shown gives the same slice. */
    if (isnan(geometry->roll))
        geometry->roll = round(200 * found.roll) / 200 + 0.0;
    if (isnan(geometry->center)) {
        geometry->center = CLAMP(round(20 * found.center) / 20, 0, geometry->bins - 1);
        *is_doubtful = found.is_doubtful;
    }
    return true;
}
