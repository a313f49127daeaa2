#include "core/data/number.h"
#include "core/io/common/format.h"

#include <math.h>
#include <string.h>

double sl_unit_micrometres(const char *unit)
{
    /* ImageJ writes the micro sign and the angstrom as escapes, or in Latin-1. */
    static const struct {
        double micrometres;
        const char *names[12];
    } units[] = {
        {1e-6, {"pm", "picometer"}},
        {1e-4, {"a", "\u00c5", "\u212b", "\\u00c5", "\\u212b", "\xc5", "angstrom"}},
        {1e-3, {"nm", "nanometer", "nanometre"}},
        {1,
         {"um", "\u00b5m", "\u03bcm", "\\u00b5m", "\\u03bcm", "\xb5m", "micron", "micrometer",
          "micrometre"}},
        {1e3, {"mm", "millimeter", "millimetre"}},
        {1e4, {"cm", "centimeter", "centimetre"}},
        {1e6, {"m", "meter", "metre"}},
    };
    g_autofree char *name = g_strstrip(g_strdup(unit));
    size_t length = strlen(name);
    if (length > 3 && name[length - 1] == 's')
        name[length - 1] = '\0';
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        for (const char *const *known = units[i].names; *known; known++)
            if (g_ascii_strcasecmp(name, *known) == 0)
                return units[i].micrometres;
    return 0;
}

double sl_duration_seconds(double time, const char *unit)
{
    static const struct {
        double seconds;
        const char *names[8];
    } units[] = {
        {1e-12, {"ps", "picosecond"}},
        {1e-9, {"ns", "nsec", "nanosecond"}},
        {1e-6, {"us", "usec", "microsecond", "\u00b5s", "\u03bcs", "\\u00b5s", "\xb5s"}},
        {1e-3, {"ms", "msec", "millisecond", "milliseconds"}},
        {1, {"s", "sec", "secs", "second", "seconds"}},
        {60, {"min", "mins", "minute", "minutes"}},
        {3600, {"h", "hr", "hrs", "hour", "hours"}},
        {86400, {"d", "day", "days"}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        for (const char *const *known = units[i].names; *known; known++)
            if (g_ascii_strcasecmp(unit ? unit : "s", *known) == 0)
                return sl_length_or_unknown(sl_round_digits(time * units[i].seconds, 15));
    return 0;
}

double sl_length_or_unknown(double length)
{
    return isfinite(length) && length > 0 ? length : 0;
}

double sl_round_digits(double value, int digits)
{
    return g_ascii_strtod(sl_number_format_digits(value, digits).text, NULL);
}

double sl_length_micrometres(double length, double unit)
{
    return sl_length_or_unknown(sl_round_digits(length * unit, 15));
}

SlPixelSize sl_pixel_size_of_density(double across, double down)
{
    const double metres_per_inch = 0.0254, metre = sl_unit_micrometres("m");
    if (round(MIN(across, down) * metres_per_inch) <= SL_MAX_PRINT_DPI)
        return (SlPixelSize){0};
    return (SlPixelSize){sl_length_micrometres(1 / across, metre),
                         sl_length_micrometres(1 / down, metre), 0};
}

/* Reads a number and its unit. A number alone keeps the unit that *micrometres holds. */
static double parse_length(const char *text, double *micrometres)
{
    char *unit;
    double number = g_ascii_strtod(text, &unit);
    if (unit[strspn(unit, " ")])
        *micrometres = sl_unit_micrometres(unit);
    return strpbrk(text, "xX") ? 0 : sl_length_micrometres(number, *micrometres);
}

bool sl_pixel_size_parse(const char *text, SlPixelSize *size, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text, ",", -1);
    int count = (int)g_strv_length(parts);
    double lengths[3] = {0};
    double micrometres = 0;
    bool is_valid = count >= 1 && count <= 3;
    for (int i = count - 1; is_valid && i >= 0; i--) {
        lengths[i] = parse_length(parts[i], &micrometres);
        is_valid = lengths[i] > 0;
    }
    if (!is_valid)
        return sl_fail(error, SL_ERROR_USAGE,
                       _("pixel size: \"%s\" is not a length above 0 with its unit, such as "
                         "0.65um or 0.5,0.5,2um"),
                       text);
    if (g_regex_match_simple("^\\s*\\d+,\\d+\\s*[^\\d.,]+$", text, G_REGEX_RAW, 0))
        return sl_fail(error, SL_ERROR_USAGE,
                       _("pixel size: \"%s\" may be one length or two; write a decimal point, or "
                         "a unit after each"),
                       text);
    *size = count == 1 ? (SlPixelSize){lengths[0], lengths[0], lengths[0]}
                       : (SlPixelSize){lengths[0], lengths[1], lengths[2]};
    return true;
}
