#include "core/io/samples/samples.h"

#include "core/io/common/format.h"
#include "core/io/samples/cone-scan.h"
#include "core/io/samples/phantom.h"
#include "core/io/samples/signals.h"
#include "core/io/samples/specimens.h"

#include <math.h>

#define SIDE 512
#define PLANE ((int64_t)SIDE * SIDE)

static bool read_sample(SlSource *source, SlBox box, float *samples, G_GNUC_UNUSED GError **error)
{
    sl_copy_box(source->state, source->info.shape, box, samples);
    return true;
}

SlSource *sl_sample_source_new(const char *name, SlShape shape, float **samples)
{
    static const SlSourceClass class = {"sample", read_sample, g_free, NULL};
    *samples = g_new0(float, sl_box_samples(sl_box_whole(shape, 0), shape));
    SlSource *source = sl_source_new(&class, name, *samples);
    source->info.shape = shape;
    return source;
}

/* The sum of the four 16-bit parts of SplitMix64's output, each of variance 65536^2 / 12. */
double sl_sample_noise(uint64_t counter)
{
    uint64_t bits = (counter + 1) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    bits ^= bits >> 31;
    uint64_t sum = (bits & 0xffff) + (bits >> 16 & 0xffff) + (bits >> 32 & 0xffff) + (bits >> 48);
    return ((double)sum - 2 * 65535.0) * (sqrt(3) / 65536);
}

static SlSource *picture_new(const char *name, int channels, float **pixels)
{
    SlSource *source = sl_sample_source_new(name, (SlShape){1, 1, channels, SIDE, SIDE}, pixels);
    source->dtype = SL_DTYPE_UINT8;
    sl_source_set_appearance(source, channels == 3);
    return source;
}

static float noisy_byte(double value, double deviation, uint64_t counter)
{
    double noisy = value + deviation * sl_sample_noise(counter);
    return (float)(int)(CLAMP(noisy, 0, 255) + 0.5);
}

/* Lays `top` over `under` for a pixel that is `depth` pixels inside an edge. */
static double paint(double under, double top, double depth)
{
    return under + (top - under) * CLAMP(depth + 0.5, 0, 1);
}

typedef struct {
    double x, y, radius;
} Circle;

static double depth_in(Circle circle, int x, int y)
{
    return circle.radius - sqrt((x - circle.x) * (x - circle.x) + (y - circle.y) * (y - circle.y));
}

static SlSource *shapes_new(const char *name)
{
    /* x cos(degrees) + y sin(degrees) = rho */
    static const struct {
        double degrees, rho;
    } lines[] = {{12, 110}, {-20, 360}, {78, 455}, {-62, -5}, {48, 300}};
    static const struct {
        Circle circle;
        double level;
    } discs[] = {{{340, 290, 60}, 205}, {{160, 310, 40}, 170}, {{270, 56, 32}, 185},
                 {{460, 110, 24}, 225}, {{250, 468, 28}, 160}, {{38, 130, 20}, 215}};
    float *pixels;
    SlSource *source = picture_new(name, 1, &pixels);
    double normals[G_N_ELEMENTS(lines)][2];
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        normals[i][0] = cos(lines[i].degrees * G_PI / 180);
        normals[i][1] = sin(lines[i].degrees * G_PI / 180);
    }
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++) {
            double value = 62 - 0.035 * x - 0.025 * y;
            for (size_t i = 0; i < G_N_ELEMENTS(discs); i++)
                value = paint(value, discs[i].level, depth_in(discs[i].circle, x, y));
            for (size_t i = 0; i < G_N_ELEMENTS(lines); i++)
                value = paint(value, 235,
                              1.25 - fabs(x * normals[i][0] + y * normals[i][1] - lines[i].rho));
            pixels[y * SIDE + x] = noisy_byte(value, 4, y * SIDE + x);
        }
    return source;
}

/* Five bands of a warped wave, like the layers of an agate. */
static SlSource *mixture_new(const char *name)
{
    static const double colors[][3] = {
        {38, 66, 96}, {48, 152, 146}, {238, 228, 204}, {236, 178, 84}, {204, 84, 66}};
    static const double borders[] = {-0.95, -0.25, 0.3, 0.95};
    const double pixels_per_unit = 50; /* across a border, roughly */
    float *pixels;
    SlSource *source = picture_new(name, 3, &pixels);
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++) {
            float u = (float)x / 80 + 0.7F * sinf((float)y / 61 + 0.6F);
            float v = (float)y / 74 + 0.8F * sinf((float)x / 83 + 2.1F);
            double level = sinf(1.3F * u + 0.4F) + 0.8F * sinf(1.5F * v + 0.5F * u);
            for (int c = 0; c < 3; c++) {
                double value = colors[0][c];
                for (size_t i = 0; i < G_N_ELEMENTS(borders); i++)
                    value = paint(value, colors[i + 1][c], (level - borders[i]) * pixels_per_unit);
                int64_t index = c * PLANE + (int64_t)y * SIDE + x;
                pixels[index] = noisy_byte(value, 11, index);
            }
        }
    return source;
}

/* The frequency r / (2 SIDE) cycles per pixel stays below the Nyquist limit into the corners. */
static SlSource *zone_plate_new(const char *name)
{
    float *pixels;
    SlSource *source = picture_new(name, 1, &pixels);
    source->dtype = SL_DTYPE_FLOAT32;
    double middle = (SIDE - 1) / 2.0;
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++) {
            double squared = (x - middle) * (x - middle) + (y - middle) * (y - middle);
            *pixels++ = (float)(127.5 + 127.5 * cos(G_PI * squared / (2 * SIDE)));
        }
    return source;
}

static const struct {
    SlSample sample;
    SlSource *(*generate)(const char *name);
} samples[] = {
    {{"phantom", N_("Head phantom"), N_("The modified Shepp-Logan phantom")}, sl_phantom_new},
    {{"scan", N_("Raw scan"), N_("Noisy projections of a head phantom, with flats and darks")},
     sl_phantom_scan_new},
    {{"cone", N_("Cone-beam scan"),
      N_("A lab scanner's projections of a ball with pores and beads")},
     sl_cone_scan_new},
    {{"shapes", N_("Lines and circles"), N_("Five lines and six discs on a noisy ground")},
     shapes_new},
    {{"mixture", N_("Colour mixture"), N_("Five noisy colours in winding bands")}, mixture_new},
    {{"zone-plate", N_("Zone plate"), N_("Rings that grow finer outwards, for trying filters")},
     zone_plate_new},
    {{"rings", N_("Powder rings"), N_("A diffraction pattern of LaB6, with gaps and a beam stop")},
     sl_powder_rings_new},
    {{"range-doppler", N_("Range-Doppler map"), N_("Six radar targets in uneven noise, for CFAR")},
     sl_range_doppler_new},
    {{"contact-map", N_("Contact map"), N_("Domains behind uneven coverage, for balancing")},
     sl_contact_map_new},
    {{"hologram", N_("Hologram"), N_("A phase pattern whose spectrum shows five optical traps")},
     sl_hologram_new},
    {{"cells", N_("Cells"), N_("Touching nuclei under uneven light, and a marker in some")},
     sl_cells_new},
    {{"pores", N_("Porous rod"), N_("A noisy volume of a rod in air, with round pores")},
     sl_pores_new},
    {{"skin", N_("Skin"), N_("A labelled volume of layers and blood vessels, for light transport")},
     sl_skin_new},
};

int sl_sample_count(void)
{
    return G_N_ELEMENTS(samples);
}

const SlSample *sl_sample_get(int index)
{
    return &samples[index].sample;
}

SlSource *sl_sample_open(const char *name, GError **error)
{
    const char *bare = name;
    if (g_str_has_prefix(name, SL_SAMPLE_PREFIX))
        bare += sizeof SL_SAMPLE_PREFIX - 1;
    g_autofree char *full_name = g_strconcat(SL_SAMPLE_PREFIX, bare, NULL);
    g_autoptr(GString) known = g_string_new(NULL);
    for (int i = 0; i < sl_sample_count(); i++) {
        if (g_str_equal(bare, samples[i].sample.name))
            return samples[i].generate(full_name);
        g_string_append_printf(known, "%s%s", i ? ", " : "", samples[i].sample.name);
    }
    sl_fail(error, SL_ERROR_USAGE, _("%s: no such sample; there are %s"), full_name, known->str);
    return NULL;
}
