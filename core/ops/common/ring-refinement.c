/* Gauss-Newton on the sum of (image - profile(radius))^2. The profile follows each change, so a
 * pixel's derivative counts only as it differs from the mean of its ring. */
#include "core/ops/common/host-grid.h"
#include "core/ops/common/ring-fit.h"

/* The centre's x and y, then the lean. */
#define UNKNOWNS 4
#define SETTLED 0.003
/* The greatest change of scale across the image that a lean may make. */
#define MAX_LEAN 0.25
/* Pixels. A ring crosses squares of both colours, and most spots lie in one. */
#define SQUARE 16

typedef struct {
    double count, sum, derivatives[UNKNOWNS];
    double black_sum; /* over the black squares of a chessboard */
} Ring;

typedef struct {
    const SlRingImage *image;
    SlRingGeometry geometry;
    int count;
    Ring *rings;
    float *profile;
} Profile;

static void clear_profile(Profile *self)
{
    g_free(self->rings);
    g_free(self->profile);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Profile, clear_profile)

/* Its radius plus 1, so that each ring has one before it. */
static inline double locate(const Profile *self, int x, int y, double derivatives[UNKNOWNS])
{
    const SlRingGeometry *geometry = &self->geometry;
    double u = x - geometry->center.x, v = y - geometry->center.y, down = v * self->image->aspect;
    double plain = sqrt(u * u + down * down) + 1e-9,
           gain = 1 + geometry->lean_x * u + geometry->lean_y * v;
    double inverse = 1 / (plain * gain), radius = plain * plain * inverse;
    derivatives[0] = -u * inverse;
    derivatives[1] = -down * self->image->aspect * inverse;
    derivatives[2] = -radius * u;
    derivatives[3] = -radius * v;
    return radius + 1;
}

static double reach_of(const SlRingImage *image, SlPoint center)
{
    return hypot(fmax(center.x, image->width - center.x),
                 fmax(center.y, image->height - center.y) * fmax(image->aspect, 1));
}

static SlStatus make_profile(Profile *self, int blur, SlRingFit *fit)
{
    const SlRingImage *image = self->image;
    self->geometry = fit->geometry;
    self->count = (int)(reach_of(image, self->geometry.center) / (1 - 2 * MAX_LEAN)) + 4;
    SL_TRY(SL_ALLOCATE_ZEROED(self->rings, self->count));
    SL_TRY(SL_ALLOCATE(self->profile, self->count));
    double squares = 0, pixels = 0, explained = 0, agreed = 0, rings = 0, derivatives[UNKNOWNS];
    for (int y = 0; y < image->height; y++)
        for (int x = 0; x < image->width; x++) {
            double value = image->values[(int64_t)y * image->width + x];
            if (isnan(value))
                continue;
            Ring *ring = &self->rings[(int)(locate(self, x, y, derivatives) + 0.5)];
            ring->count++;
            ring->sum += value;
            ring->black_sum += (x / SQUARE + y / SQUARE) % 2 * value;
            for (int i = 0; i < UNKNOWNS; i++)
                ring->derivatives[i] += derivatives[i];
            squares += value * value;
        }
    for (int k = 0; k < self->count; k++) {
        Ring *ring = &self->rings[k];
        self->profile[k] = (float)(ring->sum / ring->count);
        for (int i = 0; i < UNKNOWNS; i++)
            ring->derivatives[i] /= ring->count;
        explained += ring->count > 0 ? ring->sum * ring->sum / ring->count : 0;
        agreed += 4 * ring->black_sum * (ring->sum - ring->black_sum) / fmax(ring->count, 1);
        rings += ring->count > 0;
        pixels += ring->count;
    }
    fit->share = squares > 0 ? explained / squares : 0;
    fit->agreed = squares > 0 ? agreed / squares * pixels / rings : 0;
    return sl_grid_blur(self->profile, (SlExtent){self->count, 1, 1}, (const int[]){blur, 0, 0});
}

static void find_step(const Profile *self, int unknowns, double step[UNKNOWNS])
{
    const SlRingImage *image = self->image;
    double equations[UNKNOWNS][SL_MAX_UNKNOWNS + 1] = {{0}}, derivatives[UNKNOWNS];
    for (int y = 0; y < image->height; y++)
        for (int x = 0; x < image->width; x++) {
            double radius = locate(self, x, y, derivatives);
            int k = (int)(radius + 0.5);
            const float *near = self->profile + k;
            double slope = (near[1] - near[-1]) / 2, off = radius - k;
            double rest = image->values[(int64_t)y * image->width + x] - (near[0] + off * slope);
            if (isnan(rest))
                continue;
            for (int i = 0; i < unknowns; i++) {
                derivatives[i] = slope * (derivatives[i] - self->rings[k].derivatives[i]);
                equations[i][SL_MAX_UNKNOWNS] += derivatives[i] * rest;
                for (int j = 0; j <= i; j++)
                    equations[i][j] += derivatives[i] * derivatives[j];
            }
        }
    for (int i = 0; i < unknowns; i++)
        for (int j = 0; j < i; j++)
            equations[j][i] = equations[i][j];
    sl_solve_normal_equations(equations, unknowns, step);
}

SlStatus sl_refine_rings(const SlRingImage *details, bool leans, int blur, int iterations,
                         SlRingFit *fit)
{
    SlRingFit trial = *fit;
    double side = MAX(details->width, details->height);
    for (int i = 0; i <= iterations; i++) {
        g_auto(Profile) profile = {.image = details};
        SL_TRY(make_profile(&profile, blur, &trial));
        if (i == 0 || trial.share > fit->share * 0.995)
            *fit = trial;
        double step[UNKNOWNS] = {0};
        if (i < iterations)
            find_step(&profile, leans ? UNKNOWNS : 2, step);
        SlRingGeometry *next = &trial.geometry;
        *next = (SlRingGeometry){{next->center.x + step[0], next->center.y + step[1]},
                                 next->lean_x + step[2],
                                 next->lean_y + step[3]};
        double reach = reach_of(details, next->center);
        if (hypot(step[0], step[1]) + hypot(step[2], step[3]) * reach * reach < SETTLED ||
            !(reach < 8 * side * fmax(details->aspect, 1) &&
              hypot(next->lean_x, next->lean_y) * reach < MAX_LEAN))
            break;
    }
    return SL_OK;
}
