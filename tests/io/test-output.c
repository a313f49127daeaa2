/* An output appears whole or not at all. */
#include "tests/io/files.h"

#include <glib/gstdio.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static void assert_text(const char *path, const char *expected)
{
    g_autofree char *text = NULL;
    g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
    g_assert_cmpstr(text, ==, expected);
}

static int count_files_beside(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    int count = 0;
    while (g_dir_read_name(listing))
        count++;
    return count;
}

static SlOutput *start_output(const char *path)
{
    SlOutput *output = sl_output_new(path, NULL);
    g_assert_true(output && sl_output_write_text(output, "new", NULL));
    return output;
}

static void test_commit(void)
{
    g_autofree char *path = save_bytes("commit/out.csv", "old", -1);
    g_assert_no_errno(g_chmod(path, 0640));
    g_autoptr(SlOutput) output = start_output(path);
    assert_text(path, "old");
    g_assert_true(sl_output_commit(output, NULL));
    assert_text(path, "new");
    g_assert_cmpint(count_files_beside(path), ==, 1);
    GStatBuf status;
    g_assert_no_errno(g_stat(path, &status));
    g_assert_cmpuint(status.st_mode & 0777, ==, 0640);
}

static void test_cancel(void)
{
    g_autofree char *path = save_bytes("cancel/out.csv", "old", -1);
    sl_output_free(start_output(path));
    assert_text(path, "old");
    g_assert_cmpint(count_files_beside(path), ==, 1);
}

static void test_kill(void)
{
    g_autofree char *path = save_bytes("kill/out.csv", "old", -1);
    pid_t child = fork();
    if (child == 0) {
        start_output(path);
        _exit(raise(SIGKILL));
    }
    int status = 0;
    g_assert_cmpint(waitpid(child, &status, 0), ==, child);
    g_assert_true(WIFSIGNALED(status));
    assert_text(path, "old");
    g_assert_cmpint(count_files_beside(path), ==, 2);

    /* The next output there clears that away, but not what is still being written. */
    g_autofree char *elsewhere = save_bytes("kill-other/out.csv", "old", -1);
    g_autoptr(SlOutput) living = start_output(path);
    sl_output_free(start_output(elsewhere));
    sl_output_free(start_output(path));
    g_assert_cmpint(count_files_beside(path), ==, 2);
    g_assert_true(sl_output_commit(living, NULL));
    g_assert_cmpint(count_files_beside(path), ==, 1);
}

static void test_link_stays_a_link(void)
{
    g_autofree char *target = save_bytes("link/target.csv", "old", -1);
    g_autofree char *link = sl_test_scratch_path("link/out.csv");
    g_assert_no_errno(symlink("target.csv", link));
    g_autoptr(SlOutput) output = start_output(link);
    g_assert_true(sl_output_commit(output, NULL));
    g_assert_true(g_file_test(link, G_FILE_TEST_IS_SYMLINK));
    assert_text(target, "new");
}

static void test_impossible_paths(void)
{
    const char *const cases[][2] = {{"absent/out.csv", "No such file"}, {"", "Is a directory"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = sl_test_scratch_path(cases[i][0]);
        g_autoptr(GError) error = NULL;
        g_assert_null(sl_output_new(path, &error));
        assert_message(error, path, cases[i][1]);
    }
}

/* A limit on the size of files stands in for a disk that fills, early or at the very end. */
static void test_full_disk(const void *name)
{
    const SlImageInfo info = {.shape = {1, 4, 1, 100, 100}, .pixel_size = {1, 1, 1}};
    g_autofree float *samples = pattern_new(info.shape);
    g_autofree char *path = save_image(name, &info, (SlEncoding){0}, samples);
    g_autoptr(GBytes) whole = load_bytes(path);
    g_free(save_bytes(name, "old", -1));

    struct rlimit usual;
    g_assert_no_errno(getrlimit(RLIMIT_FSIZE, &usual));
    g_assert_true(signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    const rlim_t rooms[] = {10, 50000, g_bytes_get_size(whole) - 1};
    for (size_t i = 0; i < G_N_ELEMENTS(rooms); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_no_errno(setrlimit(RLIMIT_FSIZE, &(struct rlimit){rooms[i], usual.rlim_max}));
        bool done = try_save_image(path, &info, (SlEncoding){0}, samples, &error);
        g_assert_no_errno(setrlimit(RLIMIT_FSIZE, &usual));
        g_assert_false(done);
        assert_message(error, path, "File too large");
        assert_text(path, "old");
        g_assert_cmpint(count_files_beside(path), ==, 1);
    }
    g_assert_true(try_save_image(path, &info, (SlEncoding){0}, samples, NULL));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/output/commit", test_commit);
    g_test_add_func("/output/cancel", test_cancel);
    g_test_add_func("/output/kill", test_kill);
    g_test_add_func("/output/link-stays-a-link", test_link_stays_a_link);
    g_test_add_func("/output/impossible-paths", test_impossible_paths);
    g_test_add_data_func("/output/full-disk/npy", "full-npy/out.npy", test_full_disk);
    g_test_add_data_func("/output/full-disk/tiff", "full-tiff/out.tif", test_full_disk);
    g_test_add_data_func("/output/full-disk/hdf5", "full-hdf5/out.h5", test_full_disk);
    return g_test_run();
}
