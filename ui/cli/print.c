#include "ui/cli/print.h"

#include "core/stream/json.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

bool sl_cli_is_help(const char *word)
{
    return g_str_equal(word, "--help") || g_str_equal(word, "-h");
}

G_GNUC_PRINTF(1, 2)
static void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    /* File names and file contents that are quoted in a message may hold line ends. */
    for (char *c = line; *c; c++)
        if (g_ascii_iscntrl(*c))
            *c = ' ';
    (void)fprintf(stderr, "%s: %s\n", SL_CLI_NAME, line);
}

int sl_cli_fail(const GError *error)
{
    say("%s", error->message);
    return g_error_matches(error, SL_ERROR, SL_ERROR_USAGE) ? SL_EXIT_USAGE : EXIT_FAILURE;
}

void sl_cli_warn(const char *line)
{
    say(_("warning: %s"), line);
}

void sl_cli_tell(const char *subject, const char *line)
{
    say("%s: %s", subject, line);
}

void sl_cli_warn_all(const GPtrArray *lines)
{
    for (guint i = 0; i < lines->len; i++)
        sl_cli_warn(lines->pdata[i]);
}

void sl_cli_announce_backend(const SlEngineOptions *options, const SlEngine *engine)
{
    if (options->backend != SL_BACKEND_AUTO)
        return;
    SlDeviceStatus device = sl_engine_status(engine);
    if (device.is_cuda)
        say(_("back end cuda: GPU %d, %s, is usable"), device.index, device.name);
    else
        say(_("back end cpu: %s"), device.reason);
}

int sl_cli_finish(int status)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    say(_("standard output: %s"), g_strerror(errno));
    return EXIT_FAILURE;
}

void sl_json_set_text(JsonBuilder *json, const char *name, const char *text)
{
    json_builder_set_member_name(json, name);
    if (!text) {
        json_builder_add_null_value(json);
        return;
    }
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    json_builder_add_string_value(json, valid);
}

void sl_json_add_number(JsonBuilder *json, double value)
{
    if (!isfinite(value))
        json_builder_add_null_value(json);
    else if (value == floor(value) && fabs(value) <= 0x1p53)
        json_builder_add_int_value(json, (int64_t)value);
    else
        json_builder_add_double_value(json, value);
}

void sl_json_set_number(JsonBuilder *json, const char *name, double value)
{
    sl_json_add_number(json_builder_set_member_name(json, name), value);
}

void sl_json_set_boolean(JsonBuilder *json, const char *name, bool value)
{
    json_builder_add_boolean_value(json_builder_set_member_name(json, name), value);
}

void sl_json_begin_array(JsonBuilder *json, const char *name)
{
    json_builder_begin_array(json_builder_set_member_name(json, name));
}

void sl_json_print(JsonBuilder *json)
{
    g_autofree char *text = sl_json_format(json);
    printf("%s", text);
}
