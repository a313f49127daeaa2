#include "core/io/text/lines.h"

#include "core/io/common/file.h"
#include "core/io/common/pattern.h"

#include <string.h>

#define ONE_COLUMN '\n'         /* as a separator: it is in no line */
#define FULL_WIDTH_SHIFT 0xfee0 /* from ASCII to its East Asian forms */

/* Upper bounds on what parsing holds, with the allocator's overhead and arrays that double. */
#define BYTES_PER_LINE 160
#define BYTES_PER_CELL 96
#define BYTES_PER_COLUMN 192
#define BYTES_PER_LETTER 12

static void clear_line(void *data)
{
    SlLine *line = data;
    g_free(line->text);
    g_strfreev(line->cells);
}

/* A # starts a comment, but not in a spreadsheet's #DIV/0! or ####, which stand for a number. */
static size_t length_before_comment(const char *text)
{
    const char *mark = strchr(text, '#');
    while (mark && sl_matches("^#([A-Z/0]+[!?]|N/[AD]|NV\\b)", mark))
        mark = strchr(mark + 1, '#');
    bool is_overflow = mark && sl_matches("^#+[,;\\t]", mark) && mark[1] == '#';
    return mark && !is_overflow ? (size_t)(mark - text) : strcspn(text, "\r");
}

static char *plain_line(const char *text)
{
    GString *line = g_string_new(NULL);
    const char *end = text + length_before_comment(text);
    for (const char *at = text; at < end; at = g_utf8_next_char(at)) {
        gunichar letter = g_utf8_get_char(at);
        if (letter > FULL_WIDTH_SHIFT + ' ' && letter <= FULL_WIDTH_SHIFT + '~')
            letter -= FULL_WIDTH_SHIFT;
        GUnicodeType type = g_unichar_type(letter);
        if (type == G_UNICODE_DASH_PUNCTUATION)
            letter = '-'; /* word processors put these for a minus */
        if (type != G_UNICODE_FORMAT)
            g_string_append_unichar(line, type == G_UNICODE_SPACE_SEPARATOR ? ' ' : letter);
    }
    return g_string_free(line, FALSE);
}

static GArray *split_lines(const char *text)
{
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(SlLine));
    g_array_set_clear_func(lines, clear_line);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    char *rest = valid;
    for (int number = 1; rest; number++) {
        g_autofree char *line = plain_line(strsep(&rest, "\n"));
        const char *start = line + strspn(line, " \t,;|\"");
        if (*start && !strchr("%`", *start) && !g_str_has_prefix(start, "//"))
            g_array_append_vals(lines, &(SlLine){number, g_steal_pointer(&line), NULL, 0}, 1);
    }
    return lines;
}

/* True if the line has digits, and nothing but what numbers and separators are made of. */
static bool looks_numeric(const SlLine *line)
{
    const char *text = line->text;
    return strpbrk(text, "0123456789") &&
           !text[strspn(text, "0123456789+-.,eE \t;|\"\u2212\u00b0")];
}

static GStrv split_cells(const char *text, char separator)
{
    g_autoptr(GStrvBuilder) cells = g_strv_builder_new();
    g_autoptr(GString) cell = g_string_new(NULL);
    bool is_quoted = false;
    for (const char *at = text;; at++) {
        bool is_separator = *at == separator || (separator == ' ' && *at == '\t');
        if (*at == '"') {
            is_quoted = !is_quoted;
        } else if (*at && (is_quoted || !is_separator)) {
            g_string_append_c(cell, *at);
        } else {
            if (separator != ' ' || cell->len > 0)
                g_strv_builder_add(cells, g_strstrip(cell->str));
            g_string_truncate(cell, 0);
        }
        if (!*at)
            return g_strv_builder_end(cells);
    }
}

static int count_filled(GStrv cells)
{
    int count = 0;
    for (; *cells; cells++)
        count += **cells != '\0';
    return count;
}

/* The numeric lines, joined. */
static char *numeric_text(const SlLines *lines)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < lines->lines->len; i++)
        if (looks_numeric(sl_line_at(lines, i)))
            g_string_append_printf(text, "%s\n", sl_line_at(lines, i)->text);
    return g_string_free(text, FALSE);
}

/* What tells lines such as "1,5" in one column from the same lines in two. */
typedef struct {
    int rows, rows_with_comma;
    int header_cells;
    bool has_other_rows;
    bool counts_up; /* the parts before the commas could be row numbers */
} CommaClues;

static CommaClues gather_comma_clues(const SlLines *lines)
{
    g_autoptr(GRegex) decimal = g_regex_new(
        "^\\s*(\\+|-|\u2212)?\\d+(,\\d+)?([eE][+-]?\\d+)?(\u00b0)?\\s*$", G_REGEX_RAW, 0, NULL);
    CommaClues clues = {.counts_up = true};
    int64_t first = 0;
    for (guint i = 0; i < lines->lines->len; i++) {
        const SlLine *line = sl_line_at(lines, i);
        if (looks_numeric(line)) {
            int64_t whole = g_ascii_strtoll(line->text, NULL, 10);
            first = clues.rows == 0 ? whole : first;
            clues.counts_up &= (first == 0 || first == 1) && whole == first + clues.rows;
            clues.has_other_rows |= !g_regex_match(decimal, line->text, 0, NULL);
            clues.rows_with_comma += strchr(line->text, ',') != NULL;
            clues.rows++;
        } else if (clues.rows == 0) {
            g_auto(GStrv) cells = split_cells(line->text, ',');
            clues.header_cells = count_filled(cells);
        }
    }
    return clues;
}

static bool choose_separator(SlLines *lines, const char *subject, bool wants_list, GError **error)
{
    g_autofree char *numbers = numeric_text(lines);
    const char *mark = strpbrk(numbers, ";|");
    if (!*numbers) { /* every row has words too */
        const char *last = lines->lines->len ? sl_line_at(lines, lines->lines->len - 1)->text : "";
        const char *candidate = ";\t|, ";
        while (candidate[1] && !strchr(last, *candidate))
            candidate++;
        lines->separator = *candidate;
        return true;
    }
    lines->separator = ',';
    if (mark) {
        lines->separator = *mark;
    } else if (sl_matches("[\\d.\"\xb0][ \\t]+[^\\s,]", numbers) &&
               !sl_matches(",[ \\t]", numbers)) {
        lines->separator = sl_matches("\\d[ ]+\\S", numbers) || !strchr(numbers, '\t') ? ' ' : '\t';
    } else if (!strchr(numbers, ',')) {
        lines->separator = ONE_COLUMN;
    }
    if (lines->separator != ',')
        return true;

    CommaClues clues = gather_comma_clues(lines);
    if (clues.has_other_rows || (clues.header_cells == 2 && clues.rows_with_comma == clues.rows))
        return true;
    /* No second column has leading zeros, and no table starts with a column of nothing but 0. */
    bool has_fractions = sl_matches(",0\\d", numbers) ||
                         (clues.rows > 1 && !sl_matches("(?m)^[^,\\n]*[1-9]", numbers) &&
                          sl_matches(",(\\d\\d|[2-9])", numbers));
    if (!wants_list && !has_fractions && clues.rows > 2 && clues.rows_with_comma == clues.rows &&
        !sl_matches("(?m)[0-46-9]\\s*$", numbers))
        return sl_fail(error, SL_ERROR_DATA,
                       _("%s: the commas may be decimal marks or part two columns; write decimal "
                         "points, or semicolons between the columns"),
                       subject);
    if (has_fractions || (wants_list && clues.rows_with_comma < clues.rows)) {
        lines->separator = ONE_COLUMN;
    } else if (wants_list && clues.rows > 1) {
        if (clues.counts_up)
            return sl_fail(error, SL_ERROR_DATA,
                           _("%s: the commas may be decimal marks or follow row numbers; write one "
                             "number a line, with decimal points"),
                           subject);
        lines->separator = ONE_COLUMN;
    }
    return true;
}

static int64_t estimate_bytes(const char *text)
{
    int64_t bytes = 0, cells = 0, columns = 0;
    for (const char *at = text; *at; at++) {
        bool ends_line = *at == '\n' && at > text && at[-1] != '\n';
        /* A letter beyond ASCII may be a wide form of a separator. */
        bool ends_cell =
            strchr(",;|\t", *at) || (*at == ' ' && at[1] != ' ') || (*at & 0xc0) == 0xc0;
        bytes += BYTES_PER_LETTER + (ends_line ? BYTES_PER_LINE : 0) +
                 (ends_line || ends_cell ? BYTES_PER_CELL : 0);
        cells = ends_line ? 0 : cells + ends_cell;
        columns = MAX(columns, cells);
    }
    return bytes + columns * BYTES_PER_COLUMN;
}

bool sl_lines_split(const char *text, const char *subject, bool wants_list, SlLines *lines,
                    GError **error)
{
    if (!sl_check_memory(estimate_bytes(text), 1, subject, error))
        return false;
    lines->lines = split_lines(text);
    if (!choose_separator(lines, subject, wants_list, error))
        return false;
    for (guint i = 0; i < lines->lines->len; i++) {
        SlLine *line = sl_line_at(lines, i);
        line->cells = split_cells(line->text, lines->separator);
        line->length = (int)g_strv_length(line->cells);
    }
    return true;
}

void sl_lines_clear(SlLines *lines)
{
    g_clear_pointer(&lines->lines, g_array_unref);
}

int sl_line_count_filled(const SlLine *line)
{
    return count_filled(line->cells);
}
