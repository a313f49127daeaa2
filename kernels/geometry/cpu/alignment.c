#include "kernels/geometry/kernels.h"
#include "kernels/runtime/cpu/cpu.h"

#define PIECES 32

SL_VECTORIZED static void sum_piece(const SlAlignmentSums *job, int piece, double *result)
{
    double sums[SL_ALIGNMENT_SUMS] = {0};
    for (int64_t i = piece * job->points / PIECES; i < (piece + 1) * job->points / PIECES; i++)
        sl_add_alignment_point(job, i, sums);
    memcpy(result, sums, sizeof sums);
}

SlStatus sl_cpu_alignment_sums(SlDevice *device, const SlAlignmentSums *job)
{
    double partial[PIECES][SL_ALIGNMENT_SUMS];
    SL_PARALLEL_FOR(device, 1)
    for (int piece = 0; piece < PIECES; piece++)
        sum_piece(job, piece, partial[piece]);
    for (int i = 0; i < SL_ALIGNMENT_SUMS; i++) {
        job->sums[i] = 0;
        for (int piece = 0; piece < PIECES; piece++)
            job->sums[i] += partial[piece][i];
    }
    return sl_cpu_outcome(device);
}
