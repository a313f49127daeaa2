#include "core/io/meaning/gaps.h"

/* The gaps between modules are 7 to 38 pixels wide, and fewer after binning. */
#define MIN_GAP_WIDTH 3
#define BAD_PIXEL (-2)
/* An Eiger 16M has 18 million. */
#define MAX_FRAME_PIXELS (1 << 25)

/* True if, away from both edges, some neighbouring lines hold nothing but the flag. */
static bool has_band(const float *frame, float flag, int64_t lines, int64_t line_step,
                     int64_t length, int64_t step)
{
    for (int64_t line = 0, width = 0; line < lines; line++) {
        int64_t flagged = 0;
        while (flagged < length && frame[line * line_step + flagged * step] == flag)
            flagged++;
        if (flagged < length && width >= MIN_GAP_WIDTH && width < line)
            return true;
        width = flagged == length ? width + 1 : 0;
    }
    return false;
}

/* Only in 32 bits: a band of 65535 or 255 may be saturation. */
static bool shows_gaps(SlSource *source)
{
    SlShape shape = source->info.shape;
    if ((source->dtype != SL_DTYPE_INT32 && source->dtype != SL_DTYPE_UINT32) || shape.c > 1 ||
        shape.y * shape.x > MAX_FRAME_PIXELS)
        return false;
    g_autofree float *frame = g_try_new(float, shape.y *shape.x);
    if (!frame || !sl_source_read_values(source, sl_box_slice(shape, 0, 0), frame, NULL))
        return false;
    for (int64_t i = 0; i < shape.y * shape.x; i++)
        if (frame[i] < BAD_PIXEL)
            return false;
    float flag = source->dtype == SL_DTYPE_INT32 ? -1 : (float)UINT32_MAX;
    return has_band(frame, flag, shape.y, shape.x, shape.x, 1) ||
           has_band(frame, flag, shape.x, 1, shape.y, shape.x);
}

void sl_source_find_gaps(SlSource *source)
{
    if (!source->gaps && !source->states_meaning && shows_gaps(source))
        source->gaps = SL_GAPS_FLAGGED;
    SlSource *frames[] = {source->info.flats, source->info.darks};
    for (size_t i = 0; i < G_N_ELEMENTS(frames); i++)
        if (frames[i])
            frames[i]->gaps = MAX(frames[i]->gaps, source->gaps);
}
