#include "core/recipe/condition.h"

#include "core/data/number.h"

#include <math.h>

#define DIGITS 12

static bool starts_with(const char *text, const char *word)
{
    return g_ascii_strncasecmp(text, word, strlen(word)) == 0;
}

/* Of a name, of && or ||, or of any other character. */
static const char *end_of_token(const char *at)
{
    if (!g_ascii_isalpha(*at))
        return at + 1 + (starts_with(at, "&&") || starts_with(at, "||"));
    while (g_ascii_isalnum(*at) || *at == '_')
        at++;
    return at;
}

static bool is_token(const char *at, const char *end, const char *word)
{
    return (size_t)(end - at) == strlen(word) && starts_with(at, word);
}

/* Those that must all hold. A formula with an alternative outside its brackets is a single one. */
static GPtrArray *split_terms(const char *formula)
{
    GPtrArray *terms = g_ptr_array_new_with_free_func(g_free);
    const char *start = formula;
    int depth = 0;
    for (const char *at = formula, *end; *at; at = end) {
        end = end_of_token(at);
        depth += (*at == '(') - (*at == ')');
        if (depth != 0)
            continue;
        if (*at == '?' || is_token(at, end, "||") || is_token(at, end, "or")) {
            g_ptr_array_set_size(terms, 0);
            g_ptr_array_add(terms, g_strdup_printf("(%s)", formula));
            return terms;
        }
        if (is_token(at, end, "&&") || is_token(at, end, "and")) {
            g_ptr_array_add(terms, g_strstrip(g_strndup(start, at - start)));
            start = end;
        }
    }
    g_ptr_array_add(terms, g_strstrip(g_strdup(start)));
    return terms;
}

/* Narrows the interval if the term compares the column with a number. */
static bool read_bound(const char *term, const char *column, SlInterval *interval)
{
    if (!starts_with(term, column))
        return false;
    const char *sign = term + strlen(column);
    sign += strspn(sign, " ");
    double bound;
    if ((*sign != '<' && *sign != '>') || !sl_number_parse(sign + 1 + (sign[1] == '='), &bound))
        return false;
    if (*sign == '>')
        interval->low = fmax(interval->low, bound);
    else
        interval->high = fmin(interval->high, bound);
    return true;
}

SlInterval sl_condition_interval(const char *formula, const char *column)
{
    SlInterval interval = {-INFINITY, INFINITY};
    g_autoptr(GPtrArray) terms = split_terms(formula);
    for (guint i = 0; i < terms->len; i++)
        read_bound(terms->pdata[i], column, &interval);
    return interval;
}

char *sl_condition_with_interval(const char *formula, const char *column, SlInterval interval)
{
    g_autoptr(GPtrArray) terms = split_terms(formula);
    for (guint i = terms->len; i-- > 0;)
        if (!*(const char *)terms->pdata[i] ||
            read_bound(terms->pdata[i], column, &(SlInterval){0}))
            g_ptr_array_remove_index(terms, i);
    if (isfinite(interval.low))
        g_ptr_array_add(terms, g_strdup_printf("%s >= %s", column,
                                               sl_number_format_digits(interval.low, DIGITS).text));
    if (isfinite(interval.high))
        g_ptr_array_add(terms,
                        g_strdup_printf("%s <= %s", column,
                                        sl_number_format_digits(interval.high, DIGITS).text));
    g_ptr_array_add(terms, NULL);
    return g_strjoinv(" && ", (char **)terms->pdata);
}
