#include "core/session/places.h"

#include "core/io/common/file.h"
#include "core/recipe/recipe-file.h"

#define ELSEWHERE "elsewhere"
#define GROUP "Places"
#define KEY_LETTERS 32

struct SlPlaces {
    char *path;
    GKeyFile *known; /* the digest of a name to its file's absolute path, escaped as in a URI */
    bool has_distant_file;
};

static char *state_path(const char *name)
{
    return g_build_filename(g_get_user_state_dir(), "slicelens", "places", name, NULL);
}

SlPlaces *sl_places_load(const char *path, const char *key)
{
    SlPlaces *places = g_new(SlPlaces, 1);
    *places = (SlPlaces){g_canonicalize_filename(path, NULL), g_key_file_new(), false};
    if (key && strlen(key) == KEY_LETTERS && !key[strspn(key, G_CSET_DIGITS "abcdef")]) {
        g_autofree char *stored = state_path(key);
        g_key_file_load_from_file(places->known, stored, G_KEY_FILE_NONE, NULL);
    }
    return places;
}

void sl_places_free(SlPlaces *places)
{
    g_key_file_unref(places->known);
    g_free(places->path);
    g_free(places);
}

static char *recall(const SlPlaces *places, const char *name)
{
    g_autofree char *entry = g_compute_checksum_for_string(G_CHECKSUM_MD5, name, -1);
    g_autofree char *escaped = g_key_file_get_value(places->known, GROUP, entry, NULL);
    return g_uri_unescape_string(escaped, NULL);
}

static char *path_beside(const SlPlaces *places, const char *name)
{
    g_autofree char *folder = g_path_get_dirname(places->path);
    return g_build_filename(folder, name, NULL);
}

static bool lies_in_home(const char *path)
{
    g_autofree char *home = sl_path_resolve(g_get_home_dir()), *folder = g_path_get_dirname(path);
    g_autofree char *real = sl_path_resolve(folder);
    size_t length = strlen(home);
    return g_str_has_prefix(real, home) && (!real[length] || real[length] == G_DIR_SEPARATOR);
}

/* Two files of one name get a folder each, and none is named like a file that is really there. */
static char *name_distant_file(const SlPlaces *places, const char *absolute)
{
    g_autofree char *base = g_path_get_basename(absolute);
    for (int number = 1;; number++) {
        g_autofree char *name = number == 1 ? g_strconcat(ELSEWHERE "/", base, NULL)
                                            : g_strdup_printf(ELSEWHERE "-%d/%s", number, base);
        g_autofree char *taken = recall(places, name), *near = path_beside(places, name);
        if (taken ? g_str_equal(taken, absolute) : !sl_path_is_taken(near))
            return g_steal_pointer(&name);
    }
}

char *sl_places_add(SlPlaces *places, const char *file)
{
    g_autofree char *absolute = g_canonicalize_filename(file, NULL);
    g_autofree char *relative = sl_path_from_file(file, places->path);
    bool is_distant =
        g_path_is_absolute(relative) || (g_str_has_prefix(relative, "../") &&
                                         lies_in_home(absolute) && !lies_in_home(places->path));
    places->has_distant_file |= is_distant;
    char *name = is_distant ? name_distant_file(places, absolute) : g_steal_pointer(&relative);
    g_autofree char *entry = g_compute_checksum_for_string(G_CHECKSUM_MD5, name, -1);
    g_autofree char *escaped = g_uri_escape_string(absolute, "/", FALSE);
    g_key_file_set_value(places->known, GROUP, entry, escaped);
    return name;
}

char *sl_places_find(const SlPlaces *places, const char *name, const char *origin, bool is_input)
{
    g_autofree char *relative =
        g_path_is_absolute(name) ? g_strdup(name) : path_beside(places, name);
    g_autofree char *recalled = origin ? g_strdup(origin) : recall(places, name);
    g_autofree char *base = g_path_get_basename(name);
    g_autofree char *beside =
        is_input || g_str_has_prefix(name, ELSEWHERE "/") ? path_beside(places, base) : NULL;
    const char *candidates[] = {relative, recalled, beside};
    for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++)
        if (candidates[i] && g_file_test(candidates[i], G_FILE_TEST_EXISTS))
            return g_strdup(candidates[i]);
    /* A drive that is not mounted now must not make the next saving forget the place. */
    return g_strdup(recalled && g_str_has_prefix(name, ELSEWHERE) ? recalled : relative);
}

static bool store(const char *name, const char *text, GError **error)
{
    g_autofree char *folder = state_path(NULL), *path = state_path(name);
    g_mkdir_with_parents(folder, 0700);
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, error);
}

/* Equal places get one key, so saving again stores nothing new. With the user's own salt in it, the
 * key does not confirm a guess at a path. */
static char *store_under_key(const char *text, GError **error)
{
    g_autofree char *salt_path = state_path("salt"), *salt = NULL;
    if (!g_file_get_contents(salt_path, &salt, NULL, NULL) &&
        !store("salt", salt = g_uuid_string_random(), error))
        return NULL;
    g_autofree char *key =
        g_compute_hmac_for_string(G_CHECKSUM_SHA256, (const guchar *)salt, strlen(salt), text, -1);
    key[KEY_LETTERS] = '\0';
    return store(key, text, error) ? g_steal_pointer(&key) : NULL;
}

bool sl_places_save(const SlPlaces *places, char **key, GError **error)
{
    g_autofree char *text = g_key_file_to_data(places->known, NULL, NULL);
    *key = *text ? store_under_key(text, places->has_distant_file ? error : NULL) : NULL;
    return *key || !places->has_distant_file;
}
