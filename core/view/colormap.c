#include "core/view/colormap.h"

#include <math.h>

#define OPAQUE 0xff000000U
#define MAX_ANCHORS 9

/* Straight lines between evenly spaced colours. Viridis, magma, inferno and plasma follow the maps
 * by Nathaniel Smith, Stefan van der Walt and Eric Firing (CC0). */
static const struct {
    const char *name, *title;
    int count;
    uint32_t anchors[MAX_ANCHORS];
} maps[] = {
    /* clang-format off */
    {"gray", N_("Grey"), 2, {0x000000, 0xffffff}},
    {"inverted", N_("Inverted"), 2, {0xffffff, 0x000000}},
    {"viridis", N_("Viridis"), 9,
     {0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725}},
    {"magma", N_("Magma"), 9,
     {0x000004, 0x1d1147, 0x51127c, 0x832681, 0xb73779, 0xe75263, 0xfc8961, 0xfec488, 0xfcfdbf}},
    {"inferno", N_("Inferno"), 9,
     {0x000004, 0x210c4a, 0x57106e, 0x8a226a, 0xbc3754, 0xe45a31, 0xf98e09, 0xf9cb35, 0xfcffa4}},
    {"plasma", N_("Plasma"), 9,
     {0x0d0887, 0x4c02a1, 0x7e03a8, 0xaa2395, 0xcc4778, 0xe66c5c, 0xf89540, 0xfdc527, 0xf0f921}},
    {"blue-red", N_("Blue to Red"), 5, {0x1b3f94, 0x6fa3d6, 0xf4f4f4, 0xe58a6c, 0x9c1127}},
    /* clang-format on */
};

int sl_colormap_count(void)
{
    return G_N_ELEMENTS(maps);
}

const char *sl_colormap_name(int index)
{
    return maps[index].name;
}

const char *sl_colormap_title(int index)
{
    return maps[index].title;
}

int sl_colormap_find(const char *name, GError **error)
{
    if (g_ascii_strcasecmp(name, "grey") == 0)
        return 0;
    g_autoptr(GString) names = g_string_new(NULL);
    for (int i = 0; i < sl_colormap_count(); i++) {
        if (g_ascii_strcasecmp(name, maps[i].name) == 0)
            return i;
        g_string_append_printf(names, "%s%s", i > 0 ? ", " : "", maps[i].name);
    }
    sl_fail(error, SL_ERROR_USAGE, _("'%s' is not one of %s"), name, names->str);
    return -1;
}

static uint32_t blend(uint32_t from, uint32_t to, double share)
{
    uint32_t color = OPAQUE;
    for (int shift = 0; shift < 24; shift += 8)
        color |=
            (uint32_t)lround((1 - share) * (from >> shift & 0xff) + share * (to >> shift & 0xff))
            << shift;
    return color;
}

void sl_colormap_fill(int index, uint32_t colors[SL_COLORMAP_SIZE])
{
    int last = maps[index].count - 1;
    for (int level = 0; level < SL_COLORMAP_SIZE; level++) {
        double position = (double)level * last / (SL_COLORMAP_SIZE - 1);
        int below = MIN((int)position, last - 1);
        colors[level] =
            blend(maps[index].anchors[below], maps[index].anchors[below + 1], position - below);
    }
}

uint32_t sl_channel_color(const SlChannel *channels, int channel)
{
    if (channels && channels[channel].color)
        return OPAQUE | channels[channel].color;
    /* Green and magenta come first: they add up to white, and the colour-blind tell them apart. */
    static const uint32_t colors[] = {0x00ff00, 0xff00ff, 0x0080ff, 0xffb000, 0xff0000, 0x00ffff};
    return OPAQUE | colors[channel % (int)G_N_ELEMENTS(colors)];
}

void sl_colormap_fill_tint(uint32_t color, uint32_t colors[SL_COLORMAP_SIZE])
{
    for (int level = 0; level < SL_COLORMAP_SIZE; level++)
        colors[level] = blend(0, color, level / (SL_COLORMAP_SIZE - 1.0));
}

void sl_add_light(uint32_t *restrict sum, const uint32_t *restrict layer, size_t count)
{
    uint8_t *to = (uint8_t *)sum;
    const uint8_t *from = (const uint8_t *)layer;
    for (size_t i = 0; i < count * sizeof *sum; i++)
        to[i] = (uint8_t)MIN(to[i] + from[i], UINT8_MAX);
}

uint32_t sl_label_color(uint32_t label)
{
    /* The first few differ in lightness too, for colour-blind readers. */
    static const uint32_t first[] = {0x14161c, 0x2f7fc1, 0xf6c445, 0xd8523c,
                                     0x52c2a0, 0x9b6bd3, 0xf2f2f2, 0x8a6240};
    static const uint32_t wheel[] = {0xf04545, 0xf0f045, 0x45f045, 0x45f0f0,
                                     0x4545f0, 0xf045f0, 0xf04545};
    if (label < G_N_ELEMENTS(first))
        return OPAQUE | first[label];
    /* Steps of the golden angle never return near a recent hue. */
    double hue = 6 * fmod(label * 0.6180339887498949, 1);
    uint32_t pure = blend(wheel[(int)hue], wheel[(int)hue + 1], hue - floor(hue));
    return blend(pure, label % 2 ? 0xffffff : 0x000000, 0.15 * (label % 3));
}

uint32_t sl_class_color(const SlChannel *classes, int64_t count, uint32_t number)
{
    return classes && number < count && classes[number].color ? OPAQUE | classes[number].color
                                                              : sl_label_color(number);
}
