#include "ui/cli/progress.h"

#include "core/jobs/time-estimate.h"

#include <stdio.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"
#define BAR_WIDTH 30
#define DRAW_EVERY_US 100000

SlCliProgress sl_cli_progress_start(void)
{
    return (SlCliProgress){.is_shown = isatty(STDERR_FILENO), .start_us = g_get_monotonic_time()};
}

void sl_cli_progress_show(SlCliProgress *progress, double fraction)
{
    int64_t now = g_get_monotonic_time();
    if (fraction < progress->fraction / 2)
        progress->start_us = now;
    progress->fraction = fraction = CLAMP(fraction, 0, 1);
    if (!progress->is_shown || now - progress->drawn_us < DRAW_EVERY_US)
        return;
    progress->drawn_us = now;
    g_autofree char *bar = g_strnfill((gsize)(fraction * BAR_WIDTH), '#');
    g_autofree char *left = sl_time_left_describe(progress->start_us, fraction);
    (void)fprintf(stderr, ERASE_LINE "[%-*s] %3d%%  %s", BAR_WIDTH, bar, (int)(100 * fraction),
                  left ? left : "");
}

void sl_cli_progress_erase(const SlCliProgress *progress)
{
    if (progress->is_shown)
        (void)fputs(ERASE_LINE, stderr);
}
