/* ScanImage writes a page for each channel of each frame. Its settings are lines of "KEY = VALUE":
 * in the description up to version 5, and since then in the Software tag. */
#include "core/io/common/format.h"
#include "core/io/common/pattern.h"
#include "core/io/formats/tiff/tiff-description.h"

#include <math.h>
#include <string.h>

#define SETTING(keys) "\\.(?:" keys ") *= *([^\\r\\n]*)"
#define IS_ON(keys) "\\.(?:" keys ") *= *(?:true|1)"
#define CHANNELS SETTING("channelsSave|hChannels\\.channelSave")
#define SLICES SETTING("stackNumSlices|numberOfZSlices|hStackManager\\.(?:actualN|n)umSlices")
#define IS_FAST IS_ON("fastZEnable|hFastZ\\.enable") "|\\.stackMode *= *'fast'"

static double number(const char *pattern, const char *text)
{
    g_autofree char *value = sl_match_group(pattern, text);
    return value ? g_ascii_strtod(value, NULL) : 0;
}

static int64_t count(const char *pattern, const char *text)
{
    g_autofree char *value = sl_match_group(pattern, text);
    return sl_tiff_parse_count(value, 0);
}

/* Listed, as "[1;2]", or in version 3 switched on one by one. */
static int64_t count_channels(const char *text)
{
    g_autofree char *list = sl_match_group(CHANNELS, text);
    if (!list)
        return count(SETTING("numberOfChannelsSave"), text);
    int64_t channels = 0;
    for (const char *at = list; *at; at++)
        channels += g_ascii_isdigit(at[0]) && !g_ascii_isdigit(at[1]);
    return channels;
}

/* The frames in which the focus flies back lie between the volumes. */
static void add_volumes(SlTiffDescription *description, const char *text, int64_t frames)
{
    int64_t period = count(SETTING("numFramesPerVolumeWithFlyback"), text);
    if (period < description->z)
        period = description->z +
                 count(SETTING("fastZNumDiscardFrames|hFastZ\\.numDiscardFlybackFrames"), text);
    description->t = (frames - description->z) / period + 1;
    description->time_step *= (double)period;
    for (int64_t t = 0; t < description->t; t++)
        g_array_append_vals(description->runs,
                            &(SlTiffRun){.t = t,
                                         .directory = t * period * description->c,
                                         .count = description->z * description->c},
                            1);
}

void sl_tiff_describe_scanimage(const SlTiff *tiff, SlTiffDescription *description)
{
    const char *text = sl_tiff_text_tag(tiff, TIFFTAG_SOFTWARE);
    if (!g_str_has_prefix(text, "SI."))
        text = sl_tiff_text_tag(tiff, TIFFTAG_IMAGEDESCRIPTION);
    if (!g_str_has_prefix(text, "SI.") && !strstr(text, "scanimage.SI") &&
        !strstr(text, "state.acq."))
        return;
    int64_t channels = count_channels(text), frames = tiff->pages->len / MAX(channels, 1);
    if (channels == 0 || frames == 0 || frames > SL_TIFF_MAX_COUNT)
        return;
    int64_t slices = sl_matches("hStackManager\\.enable *= *false", text) ? 1 : count(SLICES, text);
    bool is_fast = sl_matches(IS_FAST, text);
    description->c = channels;
    description->z =
        slices > 1 && slices <= frames && (is_fast || frames % slices == 0) ? slices : 1;
    description->t = frames / description->z;
    description->time_step = sl_duration_seconds(
        number(SETTING("scanFramePeriod"), text) *
            fmax(number(SETTING("logAverageFactor|loggingAverageFactor"), text), 1),
        NULL);
    description->pixel_size.z = sl_length_micrometres(
        fabs(number(SETTING("(?:actualS|s)tackZStepSize|zStepSize"), text)), 1);
    description->runs = g_array_new(FALSE, FALSE, sizeof(SlTiffRun));
    if (is_fast && description->z > 1) {
        add_volumes(description, text, frames);
        return;
    }
    /* A slow stack takes all frames of one slice before it moves on. */
    g_strlcpy(description->order, "CTZ", sizeof description->order);
    g_array_append_vals(description->runs, &(SlTiffRun){.count = -1}, 1);
}
