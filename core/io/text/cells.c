#include "core/io/text/cells.h"

#include "core/data/number.h"

#include <string.h>

#define DIGITS "0123456789"

/* True if the number starts as 1,234 or 12,345,678 does, with no `mark` further on. */
static bool is_grouped(const char *text, char mark)
{
    text += strcspn(text, DIGITS ".,");
    size_t lead = strspn(text, DIGITS);
    if (lead < 1 || lead > 3 || *text == '0')
        return false;
    for (text += lead; *text == mark; text += 4)
        if (strspn(text + 1, DIGITS) != 3)
            return false;
    return !strchr(text, mark) && !strpbrk(text, "eE");
}

/* Reads the cell with `decimal` as its decimal mark, and the other one between thousands. */
static bool parse_with(const char *cell, char decimal, double *value)
{
    const char thousands[] = {decimal == '.' ? ',' : '.', '\0'};
    if (strchr(cell, *thousands) && !is_grouped(cell, *thousands))
        return false;
    g_autoptr(GString) plain = g_string_new(cell);
    g_string_replace(plain, thousands, "", 0);
    if (g_str_has_suffix(plain->str, "\u00b0"))
        g_string_truncate(plain, plain->len - strlen("\u00b0"));
    return sl_number_parse(g_strdelimit(plain->str, ",", '.'), value);
}

bool sl_cell_is_number(const char *cell)
{
    double value;
    return parse_with(cell, '.', &value) || parse_with(cell, ',', &value);
}

void sl_notation_learn(SlNotation *notation, const char *cell)
{
    double value;
    bool suits_point = parse_with(cell, '.', &value);
    bool suits_comma = parse_with(cell, ',', &value);
    notation->has_decimal_point |= suits_point && !suits_comma;
    notation->has_decimal_comma |= suits_comma && !suits_point;
}

bool sl_cell_parse(const char *cell, SlNotation notation, double *value, GError **error)
{
    double by_point = 0;
    double by_comma = 0;
    bool suits_point = parse_with(cell, '.', &by_point);
    bool suits_comma = parse_with(cell, ',', &by_comma);
    if (!*cell)
        return sl_fail(error, SL_ERROR_DATA, _("a cell is empty"));
    if (!suits_point && !suits_comma)
        return sl_fail(error, SL_ERROR_DATA, _("\"%s\" is not a number"), sl_excerpt(cell).text);

    bool uses_comma = suits_comma;
    if (suits_point && suits_comma && by_point != by_comma) {
        bool has_comma = strchr(cell, ',') != NULL;
        if (notation.has_decimal_point != notation.has_decimal_comma)
            uses_comma = notation.has_decimal_comma;
        else if (!notation.has_decimal_point && (!has_comma || notation.prefers_comma))
            uses_comma = has_comma;
        else
            return sl_fail(error, SL_ERROR_DATA,
                           _("\"%s\" may be %s or %s; write it as one of these"), cell,
                           sl_number_format(by_point).text, sl_number_format(by_comma).text);
    }
    *value = uses_comma ? by_comma : by_point;
    return true;
}

SlExcerpt sl_excerpt(const char *text)
{
    SlExcerpt excerpt;
    g_strlcpy(excerpt.text, text, sizeof excerpt.text);
    const char *end;
    g_utf8_validate(excerpt.text, -1, &end);
    excerpt.text[end - excerpt.text] = '\0';
    return excerpt;
}
