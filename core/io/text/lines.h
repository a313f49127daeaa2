/* A text as lines of cells, split by the separator that its numbers use. */
#pragma once

#include "core/data/base.h"

typedef struct {
    int number; /* from 1 */
    char *text;
    GStrv cells;
    int length; /* of `cells` */
} SlLine;

typedef struct {
    GArray *lines; /* SlLine; without comments and empty rows */
    char separator;
} SlLines;

/* With `wants_list`, lines such as "1,5" are one number each unless a header says otherwise. */
bool sl_lines_split(const char *text, const char *subject, bool wants_list, SlLines *lines,
                    GError **error);
void sl_lines_clear(SlLines *lines);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SlLines, sl_lines_clear)

static inline SlLine *sl_line_at(const SlLines *lines, guint index)
{
    return &g_array_index(lines->lines, SlLine, index);
}

int sl_line_count_filled(const SlLine *line);
