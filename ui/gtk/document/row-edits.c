#include "ui/gtk/document/row-edits.h"

#include "ui/gtk/document/edits.h"

#include <math.h>

#define GOLDEN_ANGLE 2.399963

const SlRowFormat *sl_document_get_row_format(SlDocument *self, int step)
{
    const SlStep *found = sl_model_get_step(self->model, step);
    return found ? found->op->hooks.rows : NULL;
}

SlTable *sl_document_get_rows(SlDocument *self, int step, int max_rows)
{
    const SlRowFormat *format = sl_document_get_row_format(self, step);
    if (!format)
        return NULL;
    const SlStep *found = sl_model_get_step(self->model, step);
    const char *text = sl_param_text(sl_op_find_param(found->op, format->key, NULL), found->params);
    const SlFindings *findings = sl_scheduler_get_findings(self->scheduler, step);
    g_autoptr(SlTable) rows = NULL;
    if (*text && sl_role_rows(text) == SL_TEXT_LITERAL)
        rows = sl_rows_parse(format, text, NULL);
    else if (findings && findings->results.table)
        rows = sl_table_ref(findings->results.table);
    return rows && rows->rows > 0 && rows->rows <= max_rows ? g_steal_pointer(&rows) : NULL;
}

static bool set_rows(SlDocument *self, int step, const SlTable *rows, GError **error)
{
    const SlRowFormat *format = sl_document_get_row_format(self, step);
    g_autofree char *text = sl_rows_format(format, rows);
    return sl_document_set_param(self, step, format->key, text, error);
}

bool sl_document_set_cells(SlDocument *self, int step, const SlTable *rows, int64_t row, int first,
                           const double *values, int count, GError **error)
{
    g_autoptr(SlTable) copy = sl_table_copy(rows, 0, rows->rows);
    if (!copy)
        return sl_fail_for_memory(error);
    memcpy(copy->cells.items + row * copy->columns + first, values, (size_t)count * sizeof *values);
    return set_rows(self, step, copy, error);
}

void sl_document_remove_row(SlDocument *self, int step, const SlTable *rows, int64_t row)
{
    g_autoptr(SlTable) rest = sl_table_copy(rows, 0, row);
    if (rest && sl_table_append(rest, rows, row + 1, rows->rows - row - 1) == SL_OK)
        set_rows(self, step, rest, NULL);
}

/* On a spiral about the middle, so that it seldom lands on another. */
static void place_point(SlDocument *self, int step, int64_t number, double *cells)
{
    const SlStepReport *report = sl_scheduler_get_report(self->scheduler, step);
    SlShape shape = report ? report->shape : (SlShape){0};
    double reach = 0.2 + 0.2 * fmod(0.618 * (double)number, 1),
           turn = GOLDEN_ANGLE * (double)number;
    cells[0] = floor((double)shape.x * (0.5 + reach * cos(turn)));
    cells[1] = floor((double)shape.y * (0.5 + reach * sin(turn)));
}

static bool has_key(const SlTable *rows, double key)
{
    for (int64_t row = 0; row < rows->rows; row++)
        if (sl_table_row(rows, row)[0] == key)
            return true;
    return false;
}

void sl_document_add_row(SlDocument *self, int step, const SlTable *rows)
{
    const SlRowFormat *format = sl_document_get_row_format(self, step);
    g_autoptr(SlTable) more =
        rows ? sl_table_copy(rows, 0, rows->rows) : sl_rows_parse(format, "", NULL);
    if (!more)
        return;
    g_autofree double *cells = g_new0(double, more->columns);
    for (int i = 0; i < format->count; i++)
        cells[i] = format->fields[i].initial;
    if (format->holds_points)
        place_point(self, step, more->rows, cells);
    while (format->is_keyed && has_key(more, cells[0]))
        cells[0]++;
    if (sl_table_add_row(more, cells) == SL_OK)
        set_rows(self, step, more, NULL);
}
