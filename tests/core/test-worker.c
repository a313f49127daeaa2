/* The worker thread, as the window sees it. */
#include "core/session/worker.h"
#include "tests/core/fixtures.h"
#include "tests/support/support.h"

#define ENDLESS "em center=60 iterations=100000 subsets=40"
#define DEADLINE_S 60

typedef struct {
    SlWorker *worker;
    SlSource *input;
    SlFrame *finished;
    int partial_frames;
} Client;

static void on_frame(SlFrame *frame, void *data)
{
    Client *client = data;
    client->partial_frames += frame->is_partial;
    if (!frame->is_partial)
        g_clear_pointer(&client->finished, sl_frame_free);
    if (frame->is_partial)
        sl_frame_free(frame);
    else
        client->finished = frame;
}

static bool start(Client *client, SlBackend backend)
{
    g_autoptr(SlEngine) probe = open_engine(backend, 0);
    if (!probe)
        return false;
    client->input = new_blobs((SlShape){1, 1, 1, 120, 128});
    client->worker = sl_worker_new(&(SlEngineOptions){.backend = backend},
                                   &(SlWorkerCallbacks){.frame = on_frame}, client);
    return true;
}

static void stop(Client *client)
{
    g_clear_pointer(&client->worker, sl_worker_free);
    g_clear_pointer(&client->input, sl_source_unref);
    g_clear_pointer(&client->finished, sl_frame_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Client, stop)

static uint64_t request(Client *client, const char *words)
{
    g_autoptr(SlRecipe) recipe = recipe_of(words);
    SlRequest wanted = {.input = client->input,
                        .recipe = recipe,
                        .view.content.step = sl_recipe_length(recipe) - 1,
                        .viewport = {200, 100}};
    return sl_worker_request(client->worker, &wanted);
}

static void wait_for(Client *client, uint64_t generation, int partial_frames)
{
    int64_t deadline = g_get_monotonic_time() + (int64_t)DEADLINE_S * G_USEC_PER_SEC;
    while (client->partial_frames < partial_frames ||
           (generation > 0 && (!client->finished || client->finished->generation != generation))) {
        g_assert_cmpint(g_get_monotonic_time(), <, deadline);
        if (!g_main_context_iteration(NULL, FALSE))
            g_usleep(1000);
    }
}

static void test_the_latest_request_wins(SlBackend backend)
{
    g_auto(Client) client = {0};
    if (!start(&client, backend))
        return;
    request(&client, ENDLESS);
    wait_for(&client, 0, 2);
    for (int i = 0; i < 20; i++)
        request(&client, ENDLESS " epsilon=0.02");
    wait_for(&client, request(&client, "gaussian sigma=3"), 0);
    const SlFrame *frame = client.finished;
    g_assert_cmpstr(frame->error, ==, NULL);
    g_assert_cmpstr(sl_recipe_step(frame->recipe, 0)->op->id, ==, "gaussian");
    g_assert_cmpint(cairo_image_surface_get_width(frame->surface), ==, 200);
    g_assert_cmpint(frame->steps[0].findings->diagnostics.ran_on_cuda, ==,
                    backend == SL_BACKEND_CUDA);
}

static void test_a_failing_step_shows_the_one_before(SlBackend backend)
{
    g_auto(Client) client = {0};
    if (!start(&client, backend))
        return;
    wait_for(&client, request(&client, "gaussian reconstruct center=500 gmm"), 0);
    const SlFrame *frame = client.finished;
    g_assert_nonnull(strstr(frame->steps[1].error, "center"));
    g_assert_cmpint(frame->view.content.step, ==, 0);
    g_assert_nonnull(frame->surface);
}

/* For the thread sanitizer above all: every call of the interface, against a busy worker. */
static void test_calls_in_any_order(SlBackend backend)
{
    g_auto(Client) client = {0};
    if (!start(&client, backend))
        return;
    static const char *const steps[] = {"gaussian", "median threshold label", "gmm", ENDLESS};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(SlRecipe) blur = recipe_of("gaussian");
    g_autofree char *path = sl_test_scratch_path("out.tif");
    for (int i = 0; i < 400; i++) {
        int choice = g_rand_int_range(random, 0, 8);
        if (choice < 4)
            request(&client, steps[choice]);
        else if (choice == 4)
            sl_worker_probe(client.worker, i % 100, 7);
        else if (choice == 5)
            sl_worker_export(
                client.worker,
                &(SlExport){.input = client.input, .recipe = blur, .image_path = path});
        else if (choice == 6)
            sl_worker_cancel(client.worker);
        sl_source_unref(client.input);
        client.input = new_blobs((SlShape){1, 1 + i % 3, 1, 40, 64});
        g_main_context_iteration(NULL, FALSE);
        g_usleep(g_rand_int_range(random, 0, 5000));
    }
    wait_for(&client, request(&client, "gaussian sigma=3"), 0);
    g_assert_cmpstr(client.finished->error, ==, NULL);
    g_assert_cmpint(client.finished->info.shape.x, ==, 64);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add_on_each_backend("/latest-request-wins", test_the_latest_request_wins);
    add_on_each_backend("/failing-step", test_a_failing_step_shows_the_one_before);
    add_on_each_backend("/calls-in-any-order", test_calls_in_any_order);
    return g_test_run();
}
