#include "core/engine/rows.h"

#include "core/data/number.h"
#include "core/io/text/text.h"

#include <math.h>
#include <string.h>

SlTextRole sl_role_rows(const char *text)
{
    bool is_typed = !text[strspn(text, "0123456789+-.eE,; ")] ||
                    (g_ascii_isdigit(*text) && strchr(text, ',') &&
                     sl_role_numbers(text) != SL_TEXT_FILE && !strchr(text, '/'));
    return is_typed ? SL_TEXT_LITERAL : SL_TEXT_FILE;
}

static SlTable *new_table(const SlRowFormat *format)
{
    const char *names[SL_MAX_ROW_FIELDS + 1] = {NULL};
    for (int i = 0; i < format->count; i++)
        names[i] = format->fields[i].names[0];
    return sl_table_new(names);
}

static bool check_cell(const SlRowField *field, double value, GError **error)
{
    if (field->is_integer && value != floor(value))
        return sl_fail(error, SL_ERROR_DATA, _("%s: %s is not a whole number"), field->names[0],
                       sl_number_format(value).text);
    if (value < field->min)
        return sl_fail(error, SL_ERROR_DATA, _("%s: %s is below the minimum, %s"), field->names[0],
                       sl_number_format(value).text, sl_number_format(field->min).text);
    return value <= field->max ||
           sl_fail(error, SL_ERROR_DATA, _("%s: %s is above the maximum, %s"), field->names[0],
                   sl_number_format(value).text, sl_number_format(field->max).text);
}

static bool add_row(const SlRowFormat *format, SlTable *table, const double *cells, GError **error)
{
    if (table->rows == format->max_rows)
        return sl_fail(error, SL_ERROR_DATA, _("there may be at most %d rows"), format->max_rows);
    for (int i = 0; i < format->count; i++)
        if (!check_cell(&format->fields[i], cells[i], error))
            return false;
    for (int64_t row = 0; format->is_keyed && row < table->rows; row++)
        if (sl_table_row(table, row)[0] == cells[0])
            return sl_fail(error, SL_ERROR_DATA, _("%s %s is listed twice"), table->names[0],
                           sl_number_format(cells[0]).text);
    return sl_table_add_row(table, cells) == SL_OK || sl_fail_for_memory(error);
}

static SlTable *blame_row(const SlRowFormat *format, const SlTable *table, GError **error)
{
    g_prefix_error(error, _("%s: row %d: "), format->key, (int)table->rows + 1);
    return NULL;
}

static bool refuse_layout(const SlTable *table, GError **error)
{
    g_autofree char *names = g_strjoinv(",", table->names);
    return sl_fail(error, SL_ERROR_DATA, _("expected the numbers %s"), names);
}

static bool parse_row(const SlRowFormat *format, SlTable *table, const char *text, GError **error)
{
    g_auto(GStrv) words = g_strsplit(text, ",", format->count + 1);
    int given = (int)g_strv_length(words);
    if (given < format->required || given > format->count)
        return refuse_layout(table, error);
    double cells[SL_MAX_ROW_FIELDS] = {0};
    for (int i = 0; i < format->count; i++) {
        cells[i] = format->fields[i].initial;
        if (i < given && !sl_number_parse(words[i], &cells[i]))
            return sl_fail(error, SL_ERROR_DATA, _("%s: '%s' is not a number"), table->names[i],
                           words[i]);
    }
    return add_row(format, table, cells, error);
}

SlTable *sl_rows_parse(const SlRowFormat *format, const char *text, GError **error)
{
    g_autoptr(SlTable) table = new_table(format);
    g_auto(GStrv) rows = g_strsplit(text, ";", 0);
    for (int i = 0; rows[i]; i++)
        if (*g_strstrip(rows[i]) && !parse_row(format, table, rows[i], error)) {
            if (error && (*error)->code == SL_ERROR_DATA)
                (*error)->code = SL_ERROR_USAGE;
            return blame_row(format, table, error);
        }
    return g_steal_pointer(&table);
}

/* A heading may go on with a unit, as "absorption (1/mm)" and "x_px" do. A prime marks another
 * quantity: mus' is the reduced scattering coefficient. */
static bool is_heading(const char *heading, const char *name)
{
    size_t length = strlen(name);
    return g_ascii_strncasecmp(heading, name, length) == 0 && strchr(" ([/_", heading[length]) &&
           !strstr(heading, "prime") && !strstr(heading, "reduced");
}

/* Without headings the columns are taken in order. */
static int find_column(const SlTable *file, const SlRowFormat *format, int field)
{
    if (!*file->names[file->columns - 1])
        return field < file->columns ? field : -1;
    for (const char *const *name = format->fields[field].names; *name; name++) {
        int column = sl_table_find(file, *name);
        for (int i = 0; column < 0 && i < file->columns; i++)
            column = is_heading(file->names[i], *name) ? i : -1;
        if (column >= 0)
            return column;
    }
    return -1;
}

/* Optical coefficients are as often listed per centimetre. */
static double divisor_of(const SlRowField *field, const char *heading)
{
    return g_strcmp0(field->unit, "1/mm") == 0 && strstr(heading, "cm") ? 10 : 1;
}

static SlTable *take_columns(const SlRowFormat *format, const SlTable *file, GError **error)
{
    g_autoptr(SlTable) table = new_table(format);
    if (!*file->names[file->columns - 1] && file->columns > format->count) {
        refuse_layout(table, error);
        return blame_row(format, table, error);
    }
    int columns[SL_MAX_ROW_FIELDS];
    for (int i = 0; i < format->count; i++) {
        columns[i] = find_column(file, format, i);
        if (columns[i] < 0 && i < format->required) {
            sl_fail(error, SL_ERROR_DATA, _("%s: there is no column %s"), format->key,
                    table->names[i]);
            return NULL;
        }
    }
    for (int64_t row = 0; row < file->rows; row++) {
        double cells[SL_MAX_ROW_FIELDS] = {0};
        for (int i = 0; i < format->count; i++)
            cells[i] = columns[i] < 0 ? format->fields[i].initial
                                      : sl_table_row(file, row)[columns[i]] /
                                            divisor_of(&format->fields[i], file->names[columns[i]]);
        if (!add_row(format, table, cells, error))
            return blame_row(format, table, error);
    }
    return g_steal_pointer(&table);
}

static SlTable *read_file(SlNode *node, const SlRowFormat *format, const char *path, GError **error)
{
    const char *text = sl_node_read_text(node, format->key, path, error);
    g_autoptr(SlTable) file = text ? sl_table_parse(text, path, error) : NULL;
    if (text && !file)
        g_prefix_error(error, "%s: ", format->key);
    return file ? take_columns(format, file, error) : NULL;
}

const SlTable *sl_node_read_rows(SlNode *node, const SlRowFormat *format, const char *text,
                                 GError **error)
{
    SlTable *table = sl_role_rows(text) == SL_TEXT_LITERAL ? sl_rows_parse(format, text, error)
                                                           : read_file(node, format, text, error);
    return table ? sl_node_keep(node, table, (GDestroyNotify)sl_table_unref) : NULL;
}

char *sl_rows_format(const SlRowFormat *format, const SlTable *table)
{
    GString *text = g_string_new(NULL);
    for (int64_t row = 0; row < table->rows; row++) {
        const double *cells = sl_table_row(table, row);
        int count = format->count;
        while (count > format->required && cells[count - 1] == format->fields[count - 1].initial)
            count--;
        for (int i = 0; i < count; i++) {
            if (text->len > 0)
                g_string_append_c(text, i > 0 ? ',' : ';');
            g_string_append(text, sl_number_format(cells[i]).text);
        }
    }
    return g_string_free(text, FALSE);
}
