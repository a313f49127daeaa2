/* Most proposals fail, and change nothing for those after them. So a batch is judged at once, and
 * then only those again that looked at edges which an earlier one of the batch has claimed. */
#include "kernels/detect/cpu/circle-fit.h"
#include "kernels/runtime/cpu/cpu.h"

#define PROPOSALS_EACH 32

typedef struct {
    SlCircle circle, seen;
    double reach; /* 0 if it failed */
} Verdict;

static Verdict judge(const SlChooseCircles *job, void *memory, SlCircle circle)
{
    SlNearbyEdges nearby = sl_nearby_edges(job->edges, memory, job->most_radius, circle);
    if (sl_circle_count(&nearby, circle) < job->proposal_share * sl_thin_ring_pixels(circle.radius))
        return (Verdict){circle, nearby.seen, 0};
    double reach = sl_circle_fit(&nearby, &circle);
    if (circle.score < job->threshold || circle.radius < job->least_radius ||
        circle.radius > job->most_radius)
        return (Verdict){circle, nearby.seen, 0};
    double clutter = sl_circle_clutter(&nearby, circle, reach);
    bool stands_out =
        circle.score > clutter && circle.score >= clutter + job->threshold * (1 - clutter);
    return (Verdict){circle, nearby.seen, stands_out ? reach : 0};
}

static bool looked_at_any(Verdict verdict, const Verdict *claims, int count)
{
    for (int i = 0; i < count; i++) {
        SlCircle other = claims[i].circle;
        double dx = verdict.seen.x - other.x, dy = verdict.seen.y - other.y;
        double touching = verdict.seen.radius + other.radius + claims[i].reach + 1;
        if (dx * dx + dy * dy <= touching * touching)
            return true;
    }
    return false;
}

/* Moves the verdicts that hold to the front, and returns their number. */
static int settle(const SlChooseCircles *job, void *memory, const SlCircle *proposals,
                  Verdict *verdicts, int count)
{
    int held = 0;
    for (int i = 0; i < count; i++) {
        Verdict verdict = looked_at_any(verdicts[i], verdicts, held)
                              ? judge(job, memory, proposals[i])
                              : verdicts[i];
        if (verdict.reach == 0)
            continue;
        SlNearbyEdges nearby =
            sl_nearby_edges(job->edges, memory, job->most_radius, verdict.circle);
        sl_circle_claim(&nearby, verdict.circle, verdict.reach);
        verdicts[held++] = verdict;
    }
    return held;
}

SlStatus sl_choose_circles(SlDevice *host, const SlChooseCircles *job)
{
    SL_SCRATCH memory = {0};
    SL_SCRATCH storage = {0};
    SL_TRY(sl_cpu_allocate_per_thread(&memory, host, sl_nearby_bytes(job->most_radius), 1));
    int batch = host->threads == 1 ? 1 : PROPOSALS_EACH * host->threads;
    SL_TRY(sl_buffer_allocate(&storage, host, batch, sizeof(Verdict)));
    Verdict *verdicts = storage.data;
    int64_t kept = 0;
    for (int64_t first = 0; first < *job->count; first += batch) {
        if (sl_device_is_cancelled(host))
            return SL_CANCELLED;
        const SlCircle *proposals = job->circles + first;
        int count = *job->count - first < batch ? (int)(*job->count - first) : batch;
        SL_PARALLEL_FOR(host, 4)
        for (int i = 0; i < count; i++)
            verdicts[i] = judge(job, sl_cpu_own_part(&memory), proposals[i]);
        int held = settle(job, memory.data, proposals, verdicts, count);
        for (int i = 0; i < held; i++)
            job->circles[kept++] = verdicts[i].circle;
    }
    *job->count = kept;
    return SL_OK;
}
