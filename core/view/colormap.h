#pragma once

#include "core/data/info.h"

#define SL_COLORMAP_SIZE 256
#define SL_MASK_COLOR 0xffffc832U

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

/* Adds the colours of a layer to those of the sum, as far as white. */
void sl_add_light(uint32_t *restrict sum, const uint32_t *restrict layer, size_t count);

/* Neighbouring labels get colours that are easy to tell apart. */
uint32_t sl_label_color(uint32_t label);

/* Its own, where `classes` is not NULL and gives one among its `count`; else that of the label. */
uint32_t sl_class_color(const SlChannel *classes, int64_t count, uint32_t number);
