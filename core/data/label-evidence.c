#include "core/data/label-evidence.h"

void sl_label_evidence_add(SlLabelEvidence *evidence, const float *samples, int64_t rows,
                           int64_t width)
{
    for (const float *row = samples; row < samples + rows * width; row += width) {
        for (int64_t x = 1; x < width; x++) {
            bool is_inside = row[x - 1] > 0 && row[x] > 0;
            evidence->equal += is_inside && row[x - 1] == row[x];
            evidence->unequal += is_inside && row[x - 1] != row[x];
        }
    }
}
