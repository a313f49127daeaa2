#include "core/engine/param.h"

#include "core/data/number.h"

#include <math.h>
#include <string.h>

#define FIELD(type, param, params) (*(type *)((char *)(params) + (param)->offset))
#define VALUE(type, param, params) (*(type const *)((const char *)(params) + (param)->offset))

static bool is_auto(const SlParam *param, const char *word)
{
    return param->allows_auto && g_ascii_strcasecmp(word, "auto") == 0;
}

static bool parse_number(const SlParam *param, const char *word, double *number, GError **error)
{
    if (is_auto(param, word)) {
        *number = NAN;
        return true;
    }
    if (!sl_number_parse(word, number))
        return sl_fail(error, SL_ERROR_USAGE,
                       strchr(word, ',') ? _("%s: '%s' is not a number; use a decimal point")
                                         : _("%s: '%s' is not a number"),
                       param->key, word);
    if (param->type == SL_PARAM_INTEGER && *number != floor(*number))
        return sl_fail(error, SL_ERROR_USAGE, _("%s: %s is not a whole number"), param->key, word);
    if (*number < param->min)
        return sl_fail(error, SL_ERROR_USAGE, _("%s: %s is below the minimum, %s"), param->key,
                       word, sl_number_format(param->min).text);
    if (*number > param->max)
        return sl_fail(error, SL_ERROR_USAGE, _("%s: %s is above the maximum, %s"), param->key,
                       word, sl_number_format(param->max).text);
    return true;
}

static int find_word(const char *word, const char *const *words)
{
    for (int i = 0; words[i]; i++)
        if (g_ascii_strcasecmp(word, words[i]) == 0)
            return i;
    return -1;
}

static bool parse_boolean(const SlParam *param, const char *word, bool *value, GError **error)
{
    int index = find_word(word, SL_CHOICES("false", "true", "no", "yes", "off", "on", "0", "1"));
    if (index < 0)
        return sl_fail(error, SL_ERROR_USAGE, _("%s: '%s' is neither true nor false"), param->key,
                       word);
    *value = index % 2 == 1;
    return true;
}

static bool parse_choice(const SlParam *param, const char *word, int *value, GError **error)
{
    int index = find_word(word, param->choices);
    if (index < 0) {
        g_autofree char *choices = g_strjoinv(", ", (char **)param->choices);
        return sl_fail(error, SL_ERROR_USAGE, _("%s: '%s' is not one of %s"), param->key, word,
                       choices);
    }
    *value = index;
    return true;
}

static bool parse_point(const SlParam *param, const char *word, SlPoint *value, GError **error)
{
    SlPoint point = {NAN, NAN};
    if (param->method && g_ascii_strcasecmp(word, param->method) == 0) {
        point = SL_FOUND_POINT;
    } else if (!is_auto(param, word)) {
        g_auto(GStrv) parts = g_strsplit(word, ",", 0);
        if (g_strv_length(parts) != 2 || is_auto(param, parts[0]) || is_auto(param, parts[1]))
            return sl_fail(error, SL_ERROR_USAGE, _("%s: '%s' is not X,Y"), param->key, word);
        if (!parse_number(param, parts[0], &point.x, error) ||
            !parse_number(param, parts[1], &point.y, error))
            return false;
    }
    *value = point;
    return true;
}

static bool parse_text(const SlParam *param, const char *text, char **value, GError **error)
{
    /* A recipe has one step a line. */
    if (strpbrk(text, "\r\n"))
        return sl_fail(error, SL_ERROR_USAGE, _("%s: the text must be on one line"), param->key);
    bool is_literal = !param->role || param->role(text) == SL_TEXT_LITERAL;
    if (is_literal && param->check && !param->check(text, error))
        return false;
    char *copy = g_strdup(text);
    g_free(*value);
    *value = copy;
    return true;
}

bool sl_param_parse(const SlParam *param, const char *text, void *params, GError **error)
{
    g_autofree char *word = g_strstrip(g_strdup(text));
    double number = NAN;
    switch (param->type) {
    case SL_PARAM_REAL:
    case SL_PARAM_INTEGER:
        if (!parse_number(param, word, &number, error))
            return false;
        if (param->type == SL_PARAM_REAL)
            FIELD(double, param, params) = number;
        else
            FIELD(int64_t, param, params) = isnan(number) ? SL_AUTO_INTEGER : (int64_t)number;
        return true;
    case SL_PARAM_BOOLEAN:
        return parse_boolean(param, word, &FIELD(bool, param, params), error);
    case SL_PARAM_CHOICE:
        return parse_choice(param, word, &FIELD(int, param, params), error);
    case SL_PARAM_POINT:
        return parse_point(param, word, &FIELD(SlPoint, param, params), error);
    case SL_PARAM_TEXT:
        break;
    }
    return parse_text(param, word, &FIELD(char *, param, params), error);
}

char *sl_param_format(const SlParam *param, const void *params)
{
    double number = sl_param_number(param, params);
    switch (param->type) {
    case SL_PARAM_REAL:
        return g_strdup(isnan(number) ? "auto" : sl_number_format(number).text);
    case SL_PARAM_INTEGER:
        return isnan(number) ? g_strdup("auto") : g_strdup_printf("%lld", (long long)number);
    case SL_PARAM_BOOLEAN:
        return g_strdup(number != 0 ? "true" : "false");
    case SL_PARAM_CHOICE:
        return g_strdup(param->choices[(int)number]);
    case SL_PARAM_POINT: {
        SlPoint point = sl_param_point(param, params);
        if (isnan(point.x))
            return g_strdup(sl_point_is_found(point) ? param->method : "auto");
        return g_strdup_printf("%s,%s", sl_number_format(point.x).text,
                               sl_number_format(point.y).text);
    }
    case SL_PARAM_TEXT:
        break;
    }
    return g_strdup(sl_param_text(param, params));
}

double sl_param_number(const SlParam *param, const void *params)
{
    switch (param->type) {
    case SL_PARAM_REAL:
        return VALUE(double, param, params);
    case SL_PARAM_INTEGER: {
        int64_t value = VALUE(int64_t, param, params);
        return value == SL_AUTO_INTEGER ? NAN : (double)value;
    }
    case SL_PARAM_BOOLEAN:
        return VALUE(bool, param, params);
    case SL_PARAM_CHOICE:
        return VALUE(int, param, params);
    default:
        return NAN;
    }
}

SlPoint sl_param_point(const SlParam *param, const void *params)
{
    return VALUE(SlPoint, param, params);
}

const char *sl_param_text(const SlParam *param, const void *params)
{
    return VALUE(char *, param, params);
}

SlTextRole sl_param_role(const SlParam *param, const void *params)
{
    return param->role ? param->role(sl_param_text(param, params)) : SL_TEXT_LITERAL;
}

bool sl_param_applies(const SlParam *param, const void *params)
{
    return !param->applies || param->applies(params);
}

const char *sl_param_type_name(const SlParam *param)
{
    static const char *const names[] = {
        [SL_PARAM_REAL] = "real",       [SL_PARAM_INTEGER] = "integer",
        [SL_PARAM_BOOLEAN] = "boolean", [SL_PARAM_CHOICE] = "choice",
        [SL_PARAM_POINT] = "point",     [SL_PARAM_TEXT] = "text",
    };
    return names[param->type];
}

SlTextRole sl_role_image(const char *text)
{
    return *text ? SL_TEXT_IMAGE : SL_TEXT_LITERAL;
}

SlTextRole sl_role_file(const char *text)
{
    return *text ? SL_TEXT_FILE : SL_TEXT_LITERAL;
}

SlTextRole sl_role_numbers(const char *text)
{
    g_autofree char *name = g_ascii_strdown(text, -1);
    bool is_text = g_str_has_suffix(name, ".txt") || g_str_has_suffix(name, ".csv") ||
                   g_str_has_suffix(name, ".tsv");
    return is_text ? SL_TEXT_FILE : sl_role_image(text);
}
