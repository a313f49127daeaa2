/* The accumulator's maxima propose lines. From the most significant down, each is fitted to its
 * edges, and judged on the stretches that no earlier line has claimed. With k edges on n pixels,
 * where chance puts an edge with probability p, the significance is
 * [k ln(k / np) + (n - k) ln((n - k) / (n - np))] / ln(the number of distinct lines). */
#include "core/ops/detect/line-search.h"

#include "core/ops/common/key-sort.h"
#include "core/ops/common/prominence.h"
#include "kernels/detect/kernels.h"

/* Canny's edges of noise reach 4.5. A proposal may miss some of its line's edges. */
#define MIN_SIGNIFICANCE 5
#define MIN_PROPOSED 3
/* In cells of the accumulator. */
#define PROPOSAL_REACH 4
/* After so many proposals in a row have failed, the weaker ones are not tried. */
#define MAX_FAILURES 2048

/* A window holds the 32 pixels across a line, which passes through this one. */
#define MIDDLE 16
#define WINDOW 32
/* Chance is also measured on the parallels from so many pixels away to the window's end. */
#define FLANK 6
#define MAX_THICKNESS 9
#define FITS 3
/* Fewer than a byte can count. */
#define BATCH_ROWS 128

/* A tangent has rivals with over half its edges at this angle, in radians, to both sides. A longer
 * run of edges is taken to be straight. */
#define TANGENT_TURN 0.12
#define MAX_TANGENT_RUN 200

/* In row `along` of `view`, it passes through the column offset + slope x along. */
typedef struct {
    const SlEdgeBits *view;
    double offset, slope;
} Track;

typedef struct {
    const SlLineSearch *search;
    SlEdgeBits upright, transposed; /* on the host; for steep lines, and for shallow ones */
    double log_lines;
    bool *is_claimed; /* for each row of the track at hand */
    SlLines *lines;
    SL_LIST(SlDirection) normals; /* of those */
} Finder;

static void clear_finder(Finder *self)
{
    g_free(self->upright.words);
    g_free(self->transposed.words);
    g_free(self->is_claimed);
    sl_list_free(&self->normals);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Finder, clear_finder)

static SlStatus fetch_edges(SlRun *run, Finder *self)
{
    const SlVoteLines *vote = self->search->vote;
    SlEdgeBits edges = {NULL, vote->width, vote->height, MIDDLE};
    self->upright = edges;
    self->transposed = (SlEdgeBits){NULL, edges.height, edges.width, MIDDLE};
    int64_t words = sl_edge_word_count(edges);
    SL_SCRATCH marked = {0};
    SL_TRY(sl_buffer_allocate(&marked, run->device, words, sizeof(uint32_t)));
    SL_TRY(SL_ALLOCATE(self->upright.words, words));
    SL_TRY(SL_ALLOCATE_ZEROED(self->transposed.words, sl_edge_word_count(self->transposed)));
    SL_TRY(SL_ALLOCATE(self->is_claimed, MAX(edges.width, edges.height)));
    edges.words = marked.data;
    SL_TRY(SL_KERNEL(run, mark_voters, &(SlMarkVoters){vote->edges, edges}));
    SL_TRY(sl_device_copy(run->device, self->upright.words, edges.words, words * sizeof(uint32_t)));
    int64_t pitch = sl_edge_pitch(self->transposed);
    for (int y = 0; y < edges.height; y++) {
        const uint32_t *row = sl_edge_row(self->upright, y);
        uint32_t *column = sl_edge_row(self->transposed, 0) + y / 32;
        for (int x = 0; x < edges.width; x += 32)
            for (uint32_t bits = row[x / 32]; bits != 0; bits &= bits - 1)
                column[(x + __builtin_ctz(bits)) * pitch] |= 1U << y % 32;
    }
    return SL_OK;
}

static Track track_of(const Finder *self, SlDirection normal, double rho)
{
    if (fabs(normal.cosine) >= fabs(normal.sine))
        return (Track){&self->upright, rho / normal.cosine, -normal.sine / normal.cosine};
    return (Track){&self->transposed, rho / normal.sine, -normal.cosine / normal.sine};
}

/* The rows of `rows` in which low < offset + slope x row < high. */
static SlSpan rows_between(double offset, double slope, double low, double high, SlSpan rows)
{
    double first = (double)rows.start, last = (double)sl_span_end(rows) - 1;
    if (slope == 0)
        return offset > low && offset < high ? rows : (SlSpan){0};
    first = fmax(first, floor(((slope > 0 ? low : high) - offset) / slope) + 1);
    last = fmin(last, ceil(((slope > 0 ? high : low) - offset) / slope) - 1);
    return first <= last ? (SlSpan){(int64_t)first, (int64_t)(last - first) + 1} : (SlSpan){0};
}

static SlSpan rows_of(Track track)
{
    return rows_between(track.offset, track.slope, -0.5, track.view->width - 0.5,
                        (SlSpan){0, track.view->height});
}

/* Reads the pixels across a track, in the rows that rows_of() gives. */
typedef struct {
    Track track;
    const uint32_t *words; /* from the word before the first row */
    int64_t pitch;
} Reader;

static Reader reader_of(Track track)
{
    return (Reader){track, sl_edge_row(*track.view, 0) - 1, sl_edge_pitch(*track.view)};
}

static inline int column_at(Track track, int64_t row)
{
    return (int)(track.offset + track.slope * (double)row + 1.5) - 1;
}

static inline uint32_t window_at(const Reader *reader, int64_t row)
{
    int first = column_at(reader->track, row) + 32 - MIDDLE;
    const uint32_t *words = reader->words + row * reader->pitch + first / 32;
    return (uint32_t)((words[0] | (uint64_t)words[1] << 32) >> first % 32);
}

/* Sets is_claimed, and returns the number of rows that are not. */
static int64_t mark_claims(Finder *self, Track track, SlSpan rows)
{
    double reach = fmax(self->search->min_distance, 2);
    double min_cosine = cos(CLAMP(self->search->min_angle, 1, 90) * SL_PI / 180);
    double length = hypot(1, track.slope);
    int64_t free_rows = rows.count;
    memset(self->is_claimed + rows.start, false, (size_t)rows.count);
    for (int64_t i = 0; i < self->lines->count && free_rows > 0; i++) {
        SlDirection normal = self->normals.items[i];
        double across = track.view == &self->upright ? normal.cosine : normal.sine;
        double along = track.view == &self->upright ? normal.sine : normal.cosine;
        if (fabs(across - along * track.slope) < min_cosine * length)
            continue;
        SlSpan near = rows_between(across * track.offset - self->lines->items[i].rho,
                                   across * track.slope + along, -reach, reach, rows);
        for (int64_t row = near.start; row < sl_span_end(near); row++) {
            free_rows -= !self->is_claimed[row];
            self->is_claimed[row] = true;
        }
    }
    return free_rows;
}

/* The edges on each of the parallels in the window. `is_claimed` may be NULL. Byte j of `lanes`
 * counts bit 8 j + k, so a dense window costs no more than an empty one. */
static void count_parallels(Track track, SlSpan rows, const bool *is_claimed, int counts[WINDOW])
{
    Reader reader = reader_of(track);
    memset(counts, 0, WINDOW * sizeof *counts);
    for (int64_t start = rows.start; start < sl_span_end(rows); start += BATCH_ROWS) {
        uint32_t windows[BATCH_ROWS] = {0};
        for (int64_t row = start; row < MIN(start + BATCH_ROWS, sl_span_end(rows)); row++)
            if (!is_claimed || !is_claimed[row])
                windows[row - start] = window_at(&reader, row);
        for (int k = 0; k < 8; k++) {
            uint32_t lanes = 0;
#pragma omp simd reduction(+ : lanes)
            for (int i = 0; i < BATCH_ROWS; i++)
                lanes += windows[i] >> k & 0x01010101;
            for (int j = 0; j < 4; j++)
                counts[8 * j + k] += (int)(lanes >> 8 * j & 0xff);
        }
    }
}

static int compare_counts(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

/* The median, since another line may be one of them. */
static double flank_count(const int *counts)
{
    int sorted[MIDDLE - FLANK];
    memcpy(sorted, counts, sizeof sorted);
    qsort(sorted, G_N_ELEMENTS(sorted), sizeof *sorted, compare_counts);
    int middles = sorted[(MIDDLE - FLANK - 1) / 2] + sorted[(MIDDLE - FLANK) / 2];
    return middles / 2.0;
}

static double significance(const Finder *self, double edges, double pixels, double chance)
{
    double excess = edges - chance, misses = pixels - edges;
    /* Pearson's statistic bounds it from above, and needs no logarithm. */
    if (!(excess > 0) ||
        excess * excess * pixels < MIN_PROPOSED * self->log_lines * chance * (pixels - chance))
        return 0;
    double missed = misses > 0 ? misses * log(misses / (pixels - chance)) : 0;
    return (edges * log(edges / chance) + missed) / self->log_lines;
}

typedef struct {
    double edges, chance, significance;
} Verdict;

static Verdict judge(Finder *self, Track track)
{
    SlSpan rows = rows_of(track);
    double pixels = (double)mark_claims(self, track, rows);
    int counts[WINDOW];
    count_parallels(track, pixels > 0 ? rows : (SlSpan){0}, self->is_claimed, counts);
    double flanks = fmax(flank_count(counts + 1), flank_count(counts + MIDDLE + FLANK));
    double chance = fmax(self->search->density * pixels, flanks);
    return (Verdict){counts[MIDDLE], chance, significance(self, counts[MIDDLE], pixels, chance)};
}

/* The middle of the run of edges that touches the line, from the window's; NaN if there is none, or
 * if it is so wide that it runs across. */
static double middle_of_run(uint32_t window)
{
    int sides = (int)(window >> (MIDDLE + 1) & 1) - (int)(window >> (MIDDLE - 1) & 1);
    int low = window >> MIDDLE & 1 ? MIDDLE : MIDDLE + sides, high = low;
    if (!(window >> low & 1))
        return NAN;
    while (high - low < MAX_THICKNESS && window >> (low - 1) & 1)
        low--;
    while (high - low < MAX_THICKNESS && window >> (high + 1) & 1)
        high++;
    return high - low < MAX_THICKNESS ? (low + high) / 2.0 - MIDDLE : NAN;
}

/* Least squares, over the unclaimed rows. A row counts only beside another that has an edge, so
 * that clutter far along a short line cannot turn it. */
static Track fit(const Finder *self, Track track)
{
    SlSpan rows = rows_of(track);
    Reader reader = reader_of(track);
    double count = 0, sum_row = 0, sum_column = 0, squares = 0, products = 0, before = NAN;
    for (int64_t row = rows.start; row < sl_span_end(rows); row++) {
        uint32_t window = self->is_claimed[row] ? 0 : window_at(&reader, row);
        double own =
            window >> (MIDDLE - 1) & 7 ? column_at(track, row) + middle_of_run(window) : NAN;
        if (fabs(own - before) <= 1.5) {
            double along = (double)row - 0.5, across = (own + before) / 2;
            count++;
            sum_row += along;
            sum_column += across;
            squares += along * along;
            products += along * across;
        }
        before = own;
    }
    double slope =
        (count * products - sum_row * sum_column) / (count * squares - sum_row * sum_row);
    if (count < 4 || !(fabs(slope - track.slope) < 0.2))
        return track;
    return (Track){track.view, (sum_column - slope * sum_row) / count, slope};
}

/* The stretch with the most rows that have an edge within a pixel, less those that have none. */
static SlSpan best_run(Track track)
{
    SlSpan rows = rows_of(track), best = {0};
    Reader reader = reader_of(track);
    for (int64_t row = rows.start, start = row, sum = 0, most = 0; row < sl_span_end(rows); row++) {
        sum += window_at(&reader, row) >> (MIDDLE - 1) & 7 ? 1 : -1;
        if (sum < 0) {
            sum = 0;
            start = row + 1;
        } else if (sum > most) {
            most = sum;
            best = (SlSpan){start, row + 1 - start};
        }
    }
    return best;
}

/* A run of length l on a circle means a radius of about l^2 / 20. */
static bool is_tangent(const Finder *self, Track track, Verdict verdict)
{
    SlSpan run = best_run(track);
    if (run.count > MAX_TANGENT_RUN)
        return false;
    double pivot = (double)run.start + (double)(run.count - 1) / 2, rivals = 0;
    double reach = (double)run.count * (1 + TANGENT_TURN * (double)run.count / 10);
    for (int side = -1; side <= 1; side += 2) {
        double slope = tan(atan(track.slope) + side * TANGENT_TURN);
        Track turned = {track.view, track.offset + (track.slope - slope) * pivot, slope};
        SlSpan rows = rows_between(-pivot, 1, -reach, reach, rows_of(turned));
        int counts[WINDOW], most = 0;
        count_parallels(turned, rows, NULL, counts);
        for (int i = 0; i < WINDOW; i++)
            most = MAX(most, counts[i]);
        rivals += (most - self->search->density * (double)rows.count) / 2;
    }
    return 2 * rivals > verdict.edges - verdict.chance;
}

static double round_to(double value, double steps)
{
    return round(value * steps) / steps + 0.0; /* the sum turns -0 into 0 */
}

static SlStatus accept(Finder *self, Track track)
{
    int counts[WINDOW];
    count_parallels(track, rows_of(track), NULL, counts);
    double turn = atan(track.slope) * 180 / SL_PI;
    SlLine line = {round_to(track.view == &self->upright ? -turn : 90 + turn, 1e4),
                   round_to(track.offset / hypot(1, track.slope), 1e3), counts[MIDDLE]};
    if (line.angle >= 90)
        line = (SlLine){round_to(line.angle - 180, 1e4), 0 - line.rho, line.votes};
    double radians = line.angle * SL_PI / 180;
    SL_TRY(SL_LIST_ADD(&self->normals, (SlDirection){cos(radians), sin(radians)}));
    return SL_LIST_ADD(self->lines, line);
}

/* Returns whether it is a line. The fit of a thin one may lose a few edges to rounding. */
static bool examine(Finder *self, Track *track)
{
    Verdict proposed = judge(self, *track);
    if (proposed.significance < MIN_PROPOSED)
        return false;
    Track fitted = *track;
    for (int i = 0; i < FITS; i++) {
        Track before = fitted;
        fitted = fit(self, before);
        if (fabs(fitted.offset - before.offset) +
                fabs(fitted.slope - before.slope) * before.view->height <
            0.5)
            break;
        mark_claims(self, fitted, rows_of(fitted));
    }
    Verdict verdict = judge(self, fitted);
    if (verdict.edges >= 0.75 * proposed.edges)
        *track = fitted;
    if (proposed.significance > verdict.significance)
        verdict = proposed;
    return verdict.significance >= MIN_SIGNIFICANCE && !is_tangent(self, *track, verdict);
}

static Track track_of_cell(const Finder *self, SlMaximum cell)
{
    const SlVoteLines *vote = self->search->vote;
    return track_of(self, vote->directions[cell.x], cell.y - vote->offset);
}

/* Each cell's value becomes its significance. */
static SlStatus propose(SlRun *run, const Finder *self, SlMaxima *cells)
{
    const SlVoteLines *vote = self->search->vote;
    double density = self->search->density;
    SlPeakSearch search = {vote->votes,
                           vote->angles,
                           2 * vote->offset + 1,
                           PROPOSAL_REACH,
                           (int)fmin(self->search->min_distance, PROPOSAL_REACH),
                           .threshold = 0};
    SL_TRY(sl_find_maxima(run, &search, (float)(MIN_PROPOSED * self->log_lines / -log(density)),
                          cells));
    int64_t kept = 0;
    for (int64_t i = 0; i < cells->count; i++) {
        SlMaximum cell = cells->items[i];
        Track track = track_of_cell(self, cell);
        double length = (double)rows_of(track).count * sqrt(1 + track.slope * track.slope);
        double pixels = fmax(length, cell.value);
        cell.value = (float)significance(self, cell.value, pixels, density * pixels);
        if (cell.value >= MIN_PROPOSED)
            cells->items[kept++] = cell;
    }
    cells->count = kept;
    return sl_sort_by_falling_value(cells->items, kept, sizeof *cells->items);
}

static uint32_t falling_votes(const void *item, G_GNUC_UNUSED const void *data)
{
    return ~(uint32_t)((const SlLine *)item)->votes;
}

SlStatus sl_find_lines(SlRun *run, const SlLineSearch *search, SlLines *lines)
{
    lines->count = 0;
    if (!(search->density > 0 && search->density < 1))
        return SL_OK;
    g_auto(Finder) self = {search, .log_lines = log(SL_PI * pow(search->vote->offset, 2)),
                           .lines = lines};
    SL_LOCAL SlMaxima cells = {0};
    SL_TRY(propose(run, &self, &cells));
    if (cells.count > 0)
        SL_TRY(fetch_edges(run, &self));
    for (int64_t i = 0, failures = 0; i < cells.count && failures < MAX_FAILURES; i++) {
        Track track = track_of_cell(&self, cells.items[i]);
        failures = examine(&self, &track) ? 0 : failures + 1;
        if (failures == 0)
            SL_TRY(accept(&self, track));
        if (sl_device_is_cancelled(run->device))
            return SL_CANCELLED;
    }
    return sl_sort_by_key(lines->items, lines->count, sizeof *lines->items, falling_votes, NULL);
}
