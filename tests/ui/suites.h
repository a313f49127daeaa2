/* The suites of test-ui, which are one program because linking each alone is slow. A suite lives in
 * test-NAME.c, is listed in meson.build, and starts as main() would. */
#pragma once

#define SL_SUITES(SUITE)                                                                           \
    SUITE(batch)                                                                                   \
    SUITE(changing)                                                                                \
    SUITE(compare)                                                                                 \
    SUITE(display)                                                                                 \
    SUITE(drag)                                                                                    \
    SUITE(explain)                                                                                 \
    SUITE(history)                                                                                 \
    SUITE(input)                                                                                   \
    SUITE(jobs)                                                                                    \
    SUITE(keyboard)                                                                                \
    SUITE(marks)                                                                                   \
    SUITE(masks)                                                                                   \
    SUITE(measuring)                                                                               \
    SUITE(opening)                                                                                 \
    SUITE(paint)                                                                                   \
    SUITE(publish)                                                                                 \
    SUITE(scan)                                                                                    \
    SUITE(screens)                                                                                 \
    SUITE(simulation)                                                                              \
    SUITE(slow)                                                                                    \
    SUITE(soak)                                                                                    \
    SUITE(steps)                                                                                   \
    SUITE(sweep)                                                                                   \
    SUITE(table)                                                                                   \
    SUITE(teaching)                                                                                \
    SUITE(track)                                                                                   \
    SUITE(volume)                                                                                  \
    SUITE(window)                                                                                  \
    SUITE(workspace)

#define SL_DECLARE_SUITE(name) int sl_suite_##name(int argc, char **argv);
SL_SUITES(SL_DECLARE_SUITE)
