/* Frames of whole volumes: filling in, and coarse frames. */
#include "core/view/preview.h"
#include "tests/core/fixtures.h"

#define WIDTH 150
#define HEIGHT 110
#define SIDE 48
#define SLOW_READ_US 30000

static SlRequest request_of(SlSource *input, SlRecipe *recipe, SlViewMode mode)
{
    SlRequest request = {input, recipe, .viewport = {WIDTH, HEIGHT}};
    request.view.content.step = sl_recipe_length(recipe) - 1;
    request.view.volume = sl_volume_view_initial();
    request.view.volume.mode = mode;
    request.view.volume.has_box = false;
    return request;
}

/* The share of the pixels whose colours differ by more than so many levels. */
static double share_apart(cairo_surface_t *a, cairo_surface_t *b, int levels)
{
    const uint8_t *first = cairo_image_surface_get_data(a);
    const uint8_t *second = b ? cairo_image_surface_get_data(b) : NULL;
    int apart = 0;
    for (int pixel = 0; pixel < WIDTH * HEIGHT; pixel++) {
        int most = 0;
        for (int i = 4 * pixel; i < 4 * pixel + 4; i++)
            most = MAX(most, abs(first[i] - (second ? second[i] : first[i] == 255 ? 255 : 0)));
        apart += most > levels;
    }
    return (double)apart / (WIDTH * HEIGHT);
}

/* A ball, in a file that is slow to read. */
typedef struct {
    int64_t slices_read;
    bool is_slow;
} Reading;

static bool read_ball(SlSource *source, SlBox box, float *samples, G_GNUC_UNUSED GError **error)
{
    Reading *reading = source->state;
    for (int64_t z = box.z.start; z < sl_span_end(box.z); z++)
        for (int64_t y = box.y.start; y < sl_span_end(box.y); y++)
            for (int64_t x = 0; x < SIDE; x++)
                *samples++ = (float)(20 - hypot(hypot(x - 23.5, y - 23.5), z - 23.5));
    reading->slices_read += box.z.count;
    if (reading->is_slow)
        g_usleep(SLOW_READ_US);
    return true;
}

static SlSource *new_ball(Reading *reading)
{
    static const SlSourceClass class = {"ball", read_ball, NULL, NULL};
    SlSource *source = sl_source_new(&class, "ball", reading);
    source->info = (SlImageInfo){.shape = {1, SIDE, 1, SIDE, SIDE}, .kind = SL_KIND_VOLUME};
    return source;
}

typedef struct {
    GPtrArray *frames;
    bool stops; /* at the first */
    double progress;
} Watch;

static void keep_frame(SlFrame *frame, void *data)
{
    g_ptr_array_add(((Watch *)data)->frames, frame);
}

static bool is_stopped(void *data, G_GNUC_UNUSED int step)
{
    const Watch *watch = data;
    return watch->stops && watch->frames->len > 0;
}

static void note_progress(void *data, G_GNUC_UNUSED int step, double fraction)
{
    ((Watch *)data)->progress = fraction;
}

static SlFrame *render_watched(SlRenderer *renderer, const SlRequest *request, Watch *watch)
{
    SlPreviews previews = {0};
    return sl_renderer_render_with_preview(renderer, &previews, request,
                                           &(SlMonitor){is_stopped, note_progress, NULL, watch},
                                           keep_frame);
}

static void fill_in(SlBackend backend, size_t memory, int reduction)
{
    g_autoptr(SlEngine) engine = open_engine(backend, memory);
    if (!engine)
        return;
    Reading reading = {.is_slow = true};
    g_autoptr(SlSource) input = new_ball(&reading);
    g_autoptr(SlRecipe) recipe = recipe_of("threshold value=0 fraction");
    g_autoptr(GPtrArray) frames = g_ptr_array_new_with_free_func((GDestroyNotify)sl_frame_free);
    g_auto(SlRenderer) renderer = {.engine = engine};
    SlRequest request = request_of(input, recipe, SL_MODE_SURFACE);
    Watch watch = {frames, .stops = true};
    request.view.content.step = SL_STEP_INPUT;
    g_assert_null(render_watched(&renderer, &request, &watch));
    const SlFrame *first = frames->pdata[0];
    g_assert_true(first->is_partial && first->filled > 0 && first->filled < 1);
    g_assert_cmpfloat(watch.progress, ==, first->filled);

    watch.stops = reading.is_slow = false;
    g_autoptr(SlFrame) whole = render_watched(&renderer, &request, &watch);
    g_assert_true(!whole->is_partial && whole->filled == 1);
    g_assert_cmpint(whole->reduction, ==, reduction);
    g_assert_cmpint(reading.slices_read, ==, SIDE); /* it went on where it had stopped */
    request.view.volume.camera.orientation.azimuth += 40;
    sl_frame_free(render_watched(&renderer, &request, &watch));
    g_assert_cmpint(reading.slices_read, ==, SIDE);

    /* The mask is a ball of radius 20 in a box whose diagonal spans the picture's height. */
    request.view.content.step = 1;
    g_autoptr(SlFrame) mask = render_watched(&renderer, &request, &watch);
    double radius = 20 * HEIGHT / (SIDE * sqrt(3));
    g_assert_cmpfloat_with_epsilon(
        share_apart(mask->surface, NULL, 20) * WIDTH * HEIGHT / (G_PI * radius * radius), 1, 0.04);
    g_autoptr(SlEngine) roomy = open_engine(backend, 0);
    g_auto(Result) expected = compute(roomy, input, recipe, NULL);
    g_assert_cmpint(mask->steps[1].findings->results.table->rows, ==,
                    expected.findings->results.table->rows);
    SlProbe probe = sl_renderer_probe(&renderer, WIDTH / 2, HEIGHT / 2);
    SlVector from = sl_vector_advance(probe.voxel, (SlVector){1, 1, 1}, -23.5);
    g_assert_true(probe.count == 1 && probe.values[0] == 1);
    g_assert_cmpfloat_with_epsilon(sqrt(sl_vector_dot(from, from)), 20, 1.5);
    g_assert_cmpint(sl_renderer_probe(&renderer, 2, 2).count, ==, 0);
}

static void test_filling_in(SlBackend backend)
{
    fill_in(backend, 0, 1);
}

static void test_smaller_copy(SlBackend backend)
{
    fill_in(backend, (size_t)1 << 20, 2);
}

static void test_coarse_frame_comes_first(void)
{
    g_autoptr(SlEngine) engine = open_engine(SL_BACKEND_CPU, 0);
    Reading reading = {0};
    g_autoptr(SlSource) input = new_ball(&reading);
    g_autoptr(SlRecipe) recipe = recipe_of("");
    g_autoptr(GPtrArray) frames = g_ptr_array_new_with_free_func((GDestroyNotify)sl_frame_free);
    SlRequest request = request_of(input, recipe, SL_MODE_MAXIMUM);
    g_autoptr(SlFrame) plain = sl_render_frame(engine, &request, NULL);
    g_auto(SlRenderer) renderer = {.engine = engine, .us_per_ray = 12};
    g_autoptr(SlFrame) fine = render_watched(&renderer, &request, &(Watch){.frames = frames});
    g_assert_cmpuint(frames->len, ==, 1);
    const SlFrame *coarse = frames->pdata[0];
    g_assert_true(coarse->is_partial && coarse->coarseness == 3);
    g_assert_cmpfloat(share_apart(coarse->surface, fine->surface, 0), >, 0.01);
    g_assert_cmpfloat(share_apart(coarse->surface, fine->surface, 40), <, 0.05);
    g_assert_cmpfloat(share_apart(fine->surface, plain->surface, 0), ==, 0);

    g_ptr_array_set_size(frames, 0);
    renderer.us_per_ray = 12;
    g_assert_null(render_watched(&renderer, &request, &(Watch){frames, .stops = true}));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add_on_each_backend("/filling-in", test_filling_in);
    add_on_each_backend("/smaller-copy", test_smaller_copy);
    g_test_add_func("/coarse", test_coarse_frame_comes_first);
    return g_test_run();
}
