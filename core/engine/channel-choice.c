#include "core/engine/channel-choice.h"

static bool parse_number(const char *text, gint64 *number)
{
    return g_ascii_string_to_signed(text, 10, 0, SL_MAX_SIDE, number, NULL);
}

bool sl_channel_check(const char *text, GError **error)
{
    return g_ascii_strcasecmp(text, "auto") == 0 || g_ascii_strcasecmp(text, "mean") == 0 ||
           parse_number(text, NULL) ||
           sl_fail(error, SL_ERROR_USAGE, _("channel: \"%s\" is not auto, mean or a number from 0"),
                   text);
}

bool sl_channel_resolve(const SlParam *param, const void *params, const SlImageInfo *image,
                        int64_t *channel, GError **error)
{
    const char *text = sl_param_text(param, params);
    gint64 number = 0;
    bool is_mixed = !parse_number(text, &number) && image->shape.c > 1 &&
                    (image->is_color || g_ascii_strcasecmp(text, "mean") == 0);
    if (number >= image->shape.c)
        return sl_fail(error, SL_ERROR_DATA, _("channel: the last one is %lld"),
                       (long long)image->shape.c - 1);
    *channel = is_mixed ? SL_MIXED_CHANNELS : number;
    return true;
}

static char *describe(const SlImageInfo *image, int64_t channel)
{
    if (channel == SL_MIXED_CHANNELS)
        return g_strdup(image->is_color ? _("on the luminance") : _("on the mean of the channels"));
    const char *name = image->channels ? image->channels[channel].name : NULL;
    return name ? g_strdup_printf(_("on channel %lld, %s"), (long long)channel, name)
                : g_strdup_printf(_("on channel %lld"), (long long)channel);
}

void sl_findings_add_channel(SlFindings *findings, const SlImageInfo *image, int64_t channel)
{
    if (image->shape.c == 1)
        return;
    if (channel != SL_MIXED_CHANNELS) {
        sl_findings_add_value(findings, "channel", (double)channel, SL_MERGE_SAME);
        sl_findings_add_hint(findings, (SlHint){"channel", .value = {(double)channel}});
    }
    g_autofree char *own = findings->diagnostics.reading;
    g_autofree char *taken = describe(image, channel);
    findings->diagnostics.reading = g_strjoin("; ", taken, own, NULL);
}
