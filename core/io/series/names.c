#include "core/io/series/names.h"

#include "core/io/common/pattern.h"

#include <string.h>

#define DIGITS "0123456789"

static bool is_sign(const char *name, const char *at)
{
    return (*at == '-' || *at == '+') && g_ascii_isdigit(at[1]) &&
           (at == name || strchr("/_ =([", at[-1]));
}

/* The length of the number that starts at `at`, or 0. */
static size_t number_length(const char *name, const char *at, bool reads_reals)
{
    const char *end = at + (reads_reals && is_sign(name, at));
    end += strspn(end, DIGITS);
    if (reads_reals && end > at && *end == '.' && g_ascii_isdigit(end[1]))
        end += 1 + strspn(end + 1, DIGITS);
    return (size_t)(end - at);
}

char *sl_name_pattern(const char *name, bool reads_reals)
{
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    g_autofree char *composed = g_utf8_normalize(valid, -1, G_NORMALIZE_NFC);
    g_autofree char *lower = g_utf8_strdown(composed, -1);
    GString *pattern = g_string_new(NULL);
    for (const char *at = lower; *at;) {
        size_t padding = strspn(at, " "), length = number_length(lower, at + padding, reads_reals);
        g_string_append_c(pattern, length > 0 ? '#' : *at);
        at += length > 0 ? padding + length : 1;
    }
    g_string_replace(pattern, ".tiff", ".tif", 0);
    g_string_replace(pattern, ".jpeg", ".jpg", 0);
    return g_string_free(pattern, FALSE);
}

bool sl_name_has_sign(const char *name)
{
    for (const char *at = name; *at; at++)
        if (is_sign(name, at))
            return true;
    return false;
}

bool sl_name_has_decimals(const char *name)
{
    for (const char *at = name; *at; at++)
        if (g_ascii_isdigit(at[0]) && at[1] == '.' && g_ascii_isdigit(at[2]))
            return true;
    return false;
}

/* Reads the next number of a name; false if there is none. */
static bool next_number(const char *name, const char **at, bool reads_reals, long double *number)
{
    size_t length = 0;
    while (**at && (length = number_length(name, *at, reads_reals)) == 0)
        ++*at;
    long double digits = 0, divisor = **at == '-' ? -1 : 1, base = 1;
    for (const char *end = *at + length; *at < end; ++*at) {
        if (g_ascii_isdigit(**at)) {
            digits = 10 * digits + (**at - '0');
            divisor *= base;
        }
        base = **at == '.' ? 10 : base;
    }
    *number = digits / divisor;
    return length > 0;
}

SlNameChange sl_names_compare(const char *from, const char *to, bool reads_reals)
{
    SlNameChange change = {0};
    const char *first = strrchr(from, '/'), *second = strrchr(to, '/');
    long double before, after;
    for (int place = 0; next_number(from, &first, reads_reals, &before) &&
                        next_number(to, &second, reads_reals, &after);
         place++) {
        change.step = change.step != 0 ? change.step : after - before;
        change.counters |= (uint64_t)(after != before) << MIN(place, 63);
    }
    return change;
}

static const char *skip_numbers(const char *name, int count, long double *last)
{
    const char *at = name;
    for (int i = 0; i < count; i++)
        next_number(name, &at, false, last);
    return at;
}

long double sl_name_counter(const char *path, int place)
{
    long double number = 0;
    skip_numbers(strrchr(path, '/'), place + 1, &number);
    return number;
}

char sl_name_axis(const char *path, int place)
{
#define WORD(words) "(?i)[^a-z](" words ")[-_= ]?\\d+$"
    const char *name = strrchr(path, '/');
    g_autofree char *start =
        g_strndup(name, skip_numbers(name, place + 1, &(long double){0}) - name);
    if (sl_matches(WORD("t|tp|tm|time|timepoint"), start))
        return 'T';
    if (sl_matches(WORD("z|zs|slice|plane"), start))
        return 'Z';
    return sl_matches(WORD("c|ch|chn|chan|channel|(?<=_)w"), start) ? 'C' : '\0';
}
