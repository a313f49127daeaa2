/* The parameter `channel` of the steps that work on a single one. */
#pragma once

#include "core/engine/node.h"

/* The row of a parameter table. The engine puts what it comes to in node->channel, reports that as
 * the value `channel`, and the window sets it to the channel in view. */
#define SL_CHANNEL_PARAM(P)                                                                        \
    P(TEXT, channel, "channel", .label = N_("Channel"), .initial = "auto", .is_channel = true,     \
      .is_advanced = true, .choices = SL_CHOICES("auto", "mean"), .check = sl_channel_check,       \
      .help =                                                                                      \
          N_("A number from 0, or mean; auto takes the luminance of colours, or else channel 0"))

bool sl_channel_check(const char *text, GError **error);

/* A channel of the image, or SL_MIXED_CHANNELS. */
bool sl_channel_resolve(const SlParam *param, const void *params, const SlImageInfo *image,
                        int64_t *channel, GError **error);

/* Says which channel of the image was taken, if it has several. */
void sl_findings_add_channel(SlFindings *findings, const SlImageInfo *image, int64_t channel);
