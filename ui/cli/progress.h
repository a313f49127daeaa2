/* A bar with the time left, on stderr if that is a terminal. */
#pragma once

#include "core/data/base.h"

typedef struct {
    bool is_shown;
    int64_t start_us, drawn_us;
    double fraction;
} SlCliProgress;

SlCliProgress sl_cli_progress_start(void);

/* A fraction that falls far back starts the clock again: it is the next pass over the data. */
void sl_cli_progress_show(SlCliProgress *progress, double fraction);

/* Before any other output. */
void sl_cli_progress_erase(const SlCliProgress *progress);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SlCliProgress, sl_cli_progress_erase)
