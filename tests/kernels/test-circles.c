#include "kernels/detect/kernels.h"
#include "tests/kernels/trial.h"

/* For arrays that kernels read 16 bytes at a time. */
static void *upload_aligned(Trial *trial, const void *items, size_t bytes)
{
    return to_device(trial, items, (int64_t)bytes / 16, 16);
}

static SlEdgeBits mark_edges(Trial *trial, const float *values, int width, int height, int margin)
{
    SlMarkVoters job = {UPLOAD(trial, values, (int64_t)width * height),
                        {NULL, width, height, margin}};
    job.edges.words = new_output(trial, sl_edge_word_count(job.edges), sizeof(uint32_t));
    RUN(trial, mark_voters, &job);
    return job.edges;
}

/* Any offsets will do for a ring. Round 0 has enough for every bit that a real ring can set. */
static void test_votes(Trial *trial)
{
    bool is_full = trial->round == 0;
    int width = is_full ? 40 : pick_length(trial, 1200), height = pick_length(trial, 20);
    int margin = is_full ? 1 : pick_length(trial, 70), pixels = width * height;
    float *values = ZEROS(trial, float, pixels);
    for (int i = 0; i < pixels; i++)
        values[i] = (const float[]){255, -1e-9F, 0, NAN}[pick(trial, 0, is_full ? 1 : 3)];
    SlVoteCircles job = {.edges = mark_edges(trial, values, width, height, margin)};
    job.votes =
        (SlCircleVotes){NULL, width, height, is_full ? 1 : pick_length(trial, SL_MAX_RINGS)};
    int groups = 2 * job.votes.rings + 1;
    for (int group = 0; group < groups; group++)
        job.starts[group + 1] = job.starts[group] + 4 * (is_full ? 2400 : pick_length(trial, 12));
    for (int ring = 0; ring < job.votes.rings; ring++)
        job.gains[ring] = (float)pick_real(trial, 0.01, 1);

    SlRingTap *taps = ZEROS(trial, SlRingTap, job.starts[groups]);
    int *expected = ZEROS(trial, int, (int64_t)job.votes.rings *pixels);
    for (int group = 0, tap = 0; tap < job.starts[groups]; tap++) {
        int dx = pick(trial, -margin, margin), dy = pick(trial, -margin, margin);
        taps[tap] = sl_ring_tap(job.edges, dx, dy);
        group += tap == job.starts[group + 1];
        for (int ring = MAX(group - 1, 0) / 2; ring <= MIN(group / 2, job.votes.rings - 1); ring++)
            for (int y = MAX(-dy, 0); y < MIN(height - dy, height); y++)
                for (int x = MAX(-dx, 0); x < MIN(width - dx, width); x++)
                    expected[ring * pixels + y * width + x] +=
                        fabsf(values[(y + dy) * width + x + dx]) > 0;
    }
    int64_t cells = sl_vote_pitch(job.votes) * height * job.votes.rings;
    const float *best = noise(trial, pixels, 0, 9);
    job.taps = upload_aligned(trial, taps, job.starts[groups] * sizeof *taps);
    job.votes.counts = new_output(trial, cells / 8, 16);
    job.best = UPLOAD(trial, best, pixels);
    RUN(trial, vote_circles, &job);

    job.votes.counts = FETCH(trial, job.votes.counts, cells);
    double *raised = ZEROS(trial, double, pixels);
    for (int i = 0; i < pixels; i++) {
        raised[i] = best[i];
        for (int ring = 0; ring < job.votes.rings; ring++) {
            int count = sl_vote_row(job.votes, ring, i / width)[i % width];
            g_assert_cmpint(count, ==, expected[ring * pixels + i]);
            raised[i] = fmax(raised[i], job.gains[ring] * (float)count);
        }
    }
    assert_close(trial, FETCH(trial, job.best, pixels), raised, pixels, 0);
}

static bool is_center(SlCircleVotes votes, int ring, int threshold, int x, int y)
{
    int own = sl_vote_row(votes, ring, y)[x];
    for (int row = MAX(y - 2, 0); row < MIN(y + 3, votes.height); row++)
        for (int column = MAX(x - 2, 0); column < MIN(x + 3, votes.width); column++)
            if (sl_vote_row(votes, ring, row)[column] > own)
                return false;
    return own > threshold;
}

static void test_centers(Trial *trial)
{
    SlCircleVotes votes = {NULL, pick_length(trial, 600), pick_length(trial, 30),
                           pick_length(trial, SL_MAX_RINGS)};
    int64_t cells = sl_vote_pitch(votes) * votes.height * votes.rings;
    votes.counts = ZEROS(trial, uint16_t, cells);
    for (int64_t i = 0; i < cells; i++)
        votes.counts[i] = (uint16_t)(1000 * pick(trial, 0, 40));
    SlFindCenters job = {votes, .capacity = pick_length(trial, 2000),
                         .counts = ZEROS(trial, int, votes.rings)};
    job.votes.counts = upload_aligned(trial, votes.counts, cells * sizeof *votes.counts);
    job.centers = ZEROS(trial, SlMaximum, (int64_t)job.capacity * votes.rings);
    for (int ring = 0; ring < votes.rings; ring++)
        job.thresholds[ring] = ring % 5 == 4 ? UINT16_MAX : (uint16_t)(1000 * pick(trial, 30, 40));
    RUN(trial, find_centers, &job);

    for (int ring = 0; ring < votes.rings; ring++) {
        bool *is_unlisted = ZEROS(trial, bool, (int64_t)votes.width *votes.height);
        int expected = 0;
        for (int i = 0; i < votes.width * votes.height; i++)
            expected += is_unlisted[i] =
                is_center(votes, ring, job.thresholds[ring], i % votes.width, i / votes.width);
        g_assert_cmpint(MIN(job.counts[ring], job.capacity + 1), ==,
                        MIN(expected, job.capacity + 1));
        for (int i = 0; expected <= job.capacity && i < expected; i++) {
            SlMaximum center = job.centers[ring * job.capacity + i];
            g_assert_true(is_unlisted[center.y * votes.width + center.x]);
            is_unlisted[center.y * votes.width + center.x] = false;
            g_assert_cmpfloat(center.value, ==, sl_vote_row(votes, ring, center.y)[center.x]);
        }
    }
}

#define SIDE 160
#define DRAWN 40
#define PROPOSALS_EACH 8

/* Rings that cross and repeat, each proposed several times, so that claims decide much. */
static int64_t choose_among_crowd(int threads, guint32 seed, SlCircle *circles)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    SlEdgeBits edges = {NULL, SIDE, SIDE, 1};
    g_autofree uint32_t *words = edges.words = g_new0(uint32_t, sl_edge_word_count(edges));
    int64_t count = (int64_t)DRAWN * PROPOSALS_EACH;
    for (int i = 0; i < DRAWN; i++) {
        SlCircle drawn = {g_rand_int_range(random, 0, SIDE), g_rand_int_range(random, 0, SIDE),
                          g_rand_int_range(random, 4, 25), 0};
        for (int y = 0; y < SIDE; y++)
            for (int x = 0; x < SIDE; x++)
                if (fabs(hypot(x - drawn.x, y - drawn.y) - drawn.radius) < 0.5)
                    sl_edge_row(edges, y)[x / 32] |= 1U << x % 32;
        for (int each = 0; each < PROPOSALS_EACH; each++)
            circles[each * DRAWN + i] =
                (SlCircle){drawn.x + g_rand_int_range(random, -2, 3), drawn.y,
                           drawn.radius + g_rand_int_range(random, -1, 2), 0};
    }
    SlDevice *host = sl_cpu_open(threads);
    SlChooseCircles job = {edges, circles, &count, 3, 26, 0.4, 0.3};
    g_assert_cmpint(sl_choose_circles(host, &job), ==, SL_OK);
    sl_device_close(host);
    return count;
}

/* One thread takes the proposals strictly one after another. */
static void test_choice_in_batches(void)
{
    for (guint32 seed = 1; seed <= 10; seed++) {
        SlCircle in_turn[DRAWN * PROPOSALS_EACH], in_batches[DRAWN * PROPOSALS_EACH];
        int64_t count = choose_among_crowd(1, seed, in_turn);
        g_assert_cmpint(count, >, DRAWN / 2);
        g_assert_cmpint(count, <=, DRAWN);
        g_assert_cmpint(choose_among_crowd(3, seed, in_batches), ==, count);
        g_assert_cmpmem(in_batches, count * sizeof(SlCircle), in_turn, count * sizeof(SlCircle));
    }
}

void add_circles_tests(void)
{
    add_trials("/circles/votes", 30, test_votes);
    add_trials("/circles/centers", 30, test_centers);
    g_test_add_func("/circles/choice-in-batches", test_choice_in_batches);
}
