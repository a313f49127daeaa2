#include "tests/support/support.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

static char *scratch_folder;

char *sl_test_data_path(const char *relative)
{
    const char *folder = g_getenv("SLICELENS_TEST_DATA");
    g_autofree char *path = folder ? g_build_filename(folder, relative, NULL) : NULL;
    if (path && g_file_test(path, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&path);
    g_test_skip("the public data files are absent; set SLICELENS_TEST_DATA");
    return NULL;
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                        G_GNUC_UNUSED int type, G_GNUC_UNUSED struct FTW *walk)
{
    return remove(path);
}

static void remove_scratch_folder(void)
{
    nftw(scratch_folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    g_free(scratch_folder);
}

char *sl_test_scratch_path(const char *name)
{
    if (!scratch_folder) {
        scratch_folder = g_dir_make_tmp("slicelens-test-XXXXXX", NULL);
        g_assert_nonnull(scratch_folder);
        g_assert_cmpint(atexit(remove_scratch_folder), ==, 0);
    }
    return g_build_filename(scratch_folder, name, NULL);
}
