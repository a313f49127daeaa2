#pragma once

#include "core/data/info.h"

#define SL_COLORMAP_SIZE 256

/* Index 0 is grey. */
int sl_colormap_count(void);
const char *sl_colormap_name(int index);
const char *sl_colormap_title(int index); /* untranslated */

/* Returns -1 and SL_ERROR_USAGE for an unknown name. */
int sl_colormap_find(const char *name, GError **error);

/* Opaque colours as 0xAARRGGBB, from low to high. */
void sl_colormap_fill(int index, uint32_t colors[SL_COLORMAP_SIZE]);

/* The colour of a channel in a composite, at full brightness. */
/* Its own, where `channels` is not NULL and gives one. */
uint32_t sl_channel_color(const SlChannel *channels, int channel);

/* From black to that colour. */
void sl_colormap_fill_tint(uint32_t color, uint32_t colors[SL_COLORMAP_SIZE]);

/* Neighbouring labels get colours that are easy to tell apart. */
uint32_t sl_label_color(uint32_t label);

/* Its own, where `classes` is not NULL and gives one among its `count`; else that of the label. */
uint32_t sl_class_color(const SlChannel *classes, int64_t count, uint32_t number);
