#include "core/io/text/grid.h"

#include "core/io/common/pattern.h"
#include "core/io/text/cells.h"
#include "core/io/text/lines.h"
#include "core/io/text/text.h"

#include <string.h>

/* "1.5x", "about 1.5", "NaN" or "#DIV/0!": more likely a faulty number than a name. */
#define FAULTY_NUMBER                                                                              \
    "^(\\+|-|\u2212|\ufffd|[(~<>=])?(\\.?\\d|(?i:nan|inf|infinity|n/?a)$)|^#|^\\S+ -?[\\d.,]*\\d$"

#define DIGITS_AND_MARKS "^[^A-Za-z ]*\\d[^A-Za-z ]*$"

#define UNIT                                                                                       \
    "^([[(].*|-+|%|\u00b0|px|pixels?|(n|u|\u00b5|m|c)m|deg(rees?)?|rad(ians?)?|a\\.?u\\.?)$"

static int count_numbers(const SlLine *line)
{
    int count = 0;
    for (GStrv cell = line->cells; *cell; cell++)
        count += sl_cell_is_number(*cell);
    return count;
}

static const char *cell_at(const SlLine *line, int column)
{
    return column < line->length ? line->cells[column] : "";
}

/* A column of remarks or names has a heading, words beside numbers, and no number of its own. */
static bool is_text_column(const SlLines *lines, const bool *has_numbers, int column)
{
    bool has_heading = false;
    bool has_words = false;
    for (guint i = 0; i < lines->lines->len; i++) {
        const char *cell = cell_at(sl_line_at(lines, i), column);
        if (!*cell)
            continue;
        if (has_numbers[i] && (!has_heading || sl_cell_is_number(cell) ||
                               (!strchr(cell, ' ') && sl_matches(FAULTY_NUMBER, cell))))
            return false;
        has_heading |= !has_numbers[i];
        has_words |= has_numbers[i];
    }
    return has_words;
}

static void remove_cell(SlLine *line, int column)
{
    if (column >= line->length)
        return;
    int length = line->length--;
    g_free(line->cells[column]);
    memmove(line->cells + column, line->cells + column + 1, (length - column) * sizeof(char *));
}

static void remove_text_columns(const SlLines *lines)
{
    guint count = lines->lines->len;
    g_autofree bool *has_numbers = g_new0(bool, count + 1);
    int widest[2] = {0}; /* of the lines without numbers, and with */
    for (guint i = 0; i < count; i++) {
        has_numbers[i] = count_numbers(sl_line_at(lines, i)) > 0;
        widest[has_numbers[i]] = MAX(widest[has_numbers[i]], sl_line_at(lines, i)->length);
    }
    for (int column = MIN(widest[0], widest[1]) - 1; column >= 0; column--)
        if (is_text_column(lines, has_numbers, column))
            for (guint i = 0; i < count; i++)
                remove_cell(sl_line_at(lines, i), column);
}

static bool is_integer(const char *cell, int64_t number)
{
    return g_ascii_string_to_signed(cell, 10, number, number, NULL, NULL);
}

/* True if the line's cells are 0, 1, 2 and so on, as pandas names columns. */
static bool numbers_columns(const SlLine *line)
{
    for (int column = 0; column < line->length; column++)
        if (!is_integer(line->cells[column], column))
            return false;
    return true;
}

static bool has_only_units(const SlLine *line)
{
    for (GStrv cell = line->cells; *cell; cell++)
        if (**cell && !sl_matches(UNIT, *cell))
            return false;
    return true;
}

/* R and pandas number the rows in a first column, whose heading is empty or left out. */
static void remove_row_numbers(const SlLines *lines)
{
    guint count = lines->lines->len, first = count;
    int64_t last =
        count > 0 ? g_ascii_strtoll(cell_at(sl_line_at(lines, count - 1), 0), NULL, 10) : 0;
    if (last < 1 || last > count)
        return;
    while (first > 0 &&
           is_integer(cell_at(sl_line_at(lines, first - 1), 0), last - (count - first)))
        first--;
    int64_t start = last + 1 - (count - first);
    if (first == 0 || count - first < 2 || start < 0 || start > 1)
        return;
    SlLine *header = sl_line_at(lines, first - 1);
    if (first > 1 && has_only_units(header))
        return; /* the header is above it, and names the first column too */
    bool is_unnamed = g_str_equal(cell_at(header, 0), "Unnamed: 0");
    bool is_blank = is_unnamed || !*cell_at(header, 0);
    if (sl_line_count_filled(header) - is_unnamed !=
            sl_line_count_filled(sl_line_at(lines, first)) - 1 ||
        !(is_blank || *sl_line_at(lines, first)->text == '"'))
        return;
    for (guint i = first - is_blank; i < count; i++)
        remove_cell(sl_line_at(lines, i), 0);
    if (is_blank && numbers_columns(header))
        g_array_remove_index(lines->lines, first - 1);
}

static bool is_row(const SlLine *line)
{
    int numbers = count_numbers(line);
    return numbers > 0 && numbers == sl_line_count_filled(line);
}

/* True for what is more likely a mistyped row than a title or a header, which must not be skipped
 * in silence. Headings such as "Column 1, Column 2" have no number beside them. */
static bool is_faulty_row(const SlLine *line, int columns)
{
    int numbers = count_numbers(line);
    if (columns > 1 && 2 * numbers > sl_line_count_filled(line))
        return true;
    if (sl_line_count_filled(line) != columns)
        return false;
    for (GStrv cell = line->cells; *cell; cell++)
        if ((sl_matches(FAULTY_NUMBER, *cell) && (columns == 1 || !strchr(*cell, ' '))) ||
            sl_matches(DIGITS_AND_MARKS, *cell))
            return true;
    return false;
}

static guint find_first_row(const SlLines *lines)
{
    guint row = 0;
    while (row < lines->lines->len && !is_row(sl_line_at(lines, row)))
        row++;
    if (row == lines->lines->len)
        return row;
    int columns = sl_line_count_filled(sl_line_at(lines, row));
    return row > 0 && is_faulty_row(sl_line_at(lines, row - 1), columns) ? row - 1 : row;
}

/* Spreadsheets pad a table with empty columns; `margin` of them come before it. */
typedef struct {
    guint first_row;
    int margin, columns;
    SlNotation notation;
} Grid;

static bool is_header(const SlLines *lines, const SlLine *line, const Grid *grid)
{
    int length = line->length;
    if (length < grid->margin + grid->columns ||
        (lines->separator == ' ' && length > grid->columns))
        return false;
    int names = 0;
    int units = 0;
    for (int column = 0; column < grid->columns; column++) {
        names += *line->cells[grid->margin + column] != '\0';
        units += sl_matches(UNIT, line->cells[grid->margin + column]);
    }
    /* A column of row numbers may have no name. */
    return names > units && names >= grid->columns - (grid->columns > 2);
}

/* From the nearest line above the rows that names their columns. */
static GStrv find_names(const SlLines *lines, const Grid *grid)
{
    const SlLine *header = NULL;
    for (guint i = grid->first_row; !header && i-- > 0;)
        if (is_header(lines, sl_line_at(lines, i), grid))
            header = sl_line_at(lines, i);
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (int column = 0; column < grid->columns; column++)
        g_strv_builder_add(names, header ? header->cells[grid->margin + column] : "");
    return g_strv_builder_end(names);
}

static bool parse_row(const SlLine *line, const Grid *grid, SlTable *table, GError **error)
{
    int length = line->length;
    if (sl_line_count_filled(line) > grid->columns || length < grid->margin + grid->columns)
        return sl_fail(error, SL_ERROR_DATA,
                       ngettext("expected %d number, as in the first row, but found \"%s\"",
                                "expected %d numbers, as in the first row, but found \"%s\"",
                                grid->columns),
                       grid->columns, sl_excerpt(line->text).text);
    g_autofree double *row = g_new(double, grid->columns);
    for (int column = 0; column < grid->columns; column++)
        if (!sl_cell_parse(line->cells[grid->margin + column], grid->notation, &row[column], error))
            return false;
    return sl_table_add_row(table, row) == SL_OK ||
           sl_fail(error, SL_ERROR_MEMORY, _("not enough memory"));
}

static SlTable *parse_rows(const SlLines *lines, guint first_row, const char *subject,
                           GError **error)
{
    Grid grid = {first_row,
                 G_MAXINT,
                 sl_line_count_filled(sl_line_at(lines, first_row)),
                 {.prefers_comma = lines->separator == ';'}};
    for (guint i = first_row; i < lines->lines->len; i++) {
        GStrv cells = sl_line_at(lines, i)->cells;
        for (int column = 0; cells[column]; column++) {
            sl_notation_learn(&grid.notation, cells[column]);
            grid.margin = *cells[column] ? MIN(grid.margin, column) : grid.margin;
        }
    }
    g_auto(GStrv) names = find_names(lines, &grid);
    g_autoptr(SlTable) table = sl_table_new((const char *const *)names);
    for (guint i = first_row; i < lines->lines->len; i++)
        if (!parse_row(sl_line_at(lines, i), &grid, table, error)) {
            g_prefix_error(error, _("%s: line %d: "), subject, sl_line_at(lines, i)->number);
            return NULL;
        }
    return g_steal_pointer(&table);
}

SlTable *sl_grid_parse(const char *text, const char *subject, bool wants_list, GError **error)
{
    g_auto(SlLines) lines = {0};
    if (!sl_lines_split(text, subject, wants_list, &lines, error))
        return NULL;
    remove_row_numbers(&lines);
    remove_text_columns(&lines);
    guint count = lines.lines->len;
    guint first_row = find_first_row(&lines);
    /* A square below such a line is what pandas writes without an index. */
    if (count > 3 && (guint)sl_line_at(&lines, 0)->length == count - 1 &&
        numbers_columns(sl_line_at(&lines, 0))) {
        sl_fail(
            error, SL_ERROR_DATA,
            _("%s: line %d may number the columns; remove it, or write its numbers as 0.0, 1.0"),
            subject, sl_line_at(&lines, 0)->number);
        return NULL;
    }
    if (first_row < count)
        return parse_rows(&lines, first_row, subject, error);
    if (count == 0)
        sl_fail(error, SL_ERROR_DATA, _("%s: there are no numbers in it"), subject);
    else
        sl_fail(error, SL_ERROR_DATA, _("%s: line %d: \"%s\" is not a row of numbers"), subject,
                sl_line_at(&lines, count - 1)->number,
                sl_excerpt(sl_line_at(&lines, count - 1)->text).text);
    return NULL;
}

SlTable *sl_table_parse(const char *text, const char *subject, GError **error)
{
    return sl_grid_parse(text, subject, false, error);
}

GArray *sl_grid_as_list(const SlTable *table, const char *subject, GError **error)
{
    if (table->rows == 1 || table->columns == 1)
        return g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(double)), table->cells.items,
                                   (guint)table->cells.count);
    sl_fail(error, SL_ERROR_DATA,
            _("%s: expected one column or one row of numbers, but found %d columns"), subject,
            table->columns);
    return NULL;
}

GArray *sl_number_list_parse(const char *text, const char *subject, GError **error)
{
    g_autoptr(SlTable) table = sl_grid_parse(text, subject, true, error);
    return table ? sl_grid_as_list(table, subject, error) : NULL;
}
