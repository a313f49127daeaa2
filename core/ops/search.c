#include "core/ops/search.h"

#include "core/ops/registry.h"

#include <string.h>

typedef enum {
    FIT_NONE,
    FIT_SUMMARY,   /* each typed word starts a word anywhere, the summary included */
    FIT_SCATTERED, /* each starts a word of the names or keywords: "threshold_otsu" */
    FIT_WORDS,     /* each starts a word of one phrase */
    FIT_PREFIX,    /* the text starts a phrase */
    FIT_EXACT,
} Fit;

typedef struct {
    const char *words;
    const char *letters; /* see letters_of() */
} Query;

/* In lower case and without separators, so that "Top-hat", "top hat" and "tophat" are equal. */
static char *letters_of(const char *text)
{
    g_auto(GStrv) words = g_str_tokenize_and_fold(text, NULL, NULL);
    return g_strjoinv("", words);
}

/* Also appends the phrase to `vocabulary`. */
static Fit fit_phrase(Query query, const char *phrase, GString *vocabulary)
{
    g_autofree char *letters = letters_of(phrase);
    g_string_append_printf(vocabulary, " %s %s", phrase, letters);
    if (g_str_equal(letters, query.letters))
        return FIT_EXACT;
    if (g_str_has_prefix(letters, query.letters))
        return FIT_PREFIX;
    return g_str_match_string(query.words, phrase, TRUE) ? FIT_WORDS : FIT_NONE;
}

/* Of an untranslated list of phrases with commas between them, and of its translation. */
static Fit fit_phrases(Query query, const char *list, GString *vocabulary)
{
    const char *translation = _(list);
    g_autofree char *both = g_strjoin(",", list, translation == list ? NULL : translation, NULL);
    g_auto(GStrv) phrases = g_strsplit(both, ",", 0);
    Fit best = FIT_NONE;
    for (char **phrase = phrases; *phrase; phrase++) {
        Fit fit = fit_phrase(query, *phrase, vocabulary);
        best = MAX(best, fit);
    }
    return best;
}

/* At an equal fit a name beats a keyword. Where keywords tie, the text means none of their
 * settings. */
static void offer(SlOpMatch *match, Fit fit, bool is_name, const char *settings)
{
    int rank = 2 * (int)fit + is_name;
    if (fit != FIT_NONE && rank > match->rank)
        *match = (SlOpMatch){match->op, settings, fit == FIT_EXACT, rank};
    else if (rank == match->rank && settings != match->settings)
        match->settings = NULL;
}

static void offer_vocabulary(SlOpMatch *match, Query query, GString *vocabulary,
                             const char *settings)
{
    const SlOp *op = match->op;
    const char *family = sl_family_title(op->family);
    g_autofree char *all =
        g_strjoin(" ", vocabulary->str, op->summary, _(op->summary), family, _(family), NULL);
    if (g_str_match_string(query.words, vocabulary->str, TRUE))
        offer(match, FIT_SCATTERED, false, settings);
    else if (g_str_match_string(query.words, all, TRUE))
        offer(match, FIT_SUMMARY, false, settings);
}

static SlOpMatch match_op(Query query, const SlOp *op)
{
    SlOpMatch match = {.op = op};
    g_autoptr(GString) general = g_string_new(NULL);
    offer(&match, fit_phrase(query, op->id, general), true, NULL);
    offer(&match, fit_phrases(query, op->title, general), true, NULL);
    /* A family's name lists its members before others whose keywords merely start so. */
    g_autoptr(GString) unused = g_string_new(NULL);
    if (fit_phrases(query, sl_family_title(op->family), unused) == FIT_EXACT)
        offer(&match, FIT_PREFIX, true, NULL);
    for (const SlKeyword *keyword = op->keywords; keyword && keyword->phrases; keyword++)
        if (!keyword->settings)
            offer(&match, fit_phrases(query, keyword->phrases, general), false, NULL);
    offer_vocabulary(&match, query, general, NULL);

    for (const SlKeyword *keyword = op->keywords; keyword && keyword->phrases; keyword++) {
        if (!keyword->settings)
            continue;
        g_autoptr(GString) vocabulary = g_string_new(general->str);
        offer(&match, fit_phrases(query, keyword->phrases, vocabulary), false, keyword->settings);
        offer_vocabulary(&match, query, vocabulary, keyword->settings);
    }
    return match;
}

static int compare_ranks(const void *a, const void *b)
{
    return ((const SlOpMatch *)b)->rank - ((const SlOpMatch *)a)->rank;
}

GArray *sl_op_search(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    /* Of a qualified name such as skimage.filters.sobel, only the last part counts. */
    const char *dot = strrchr(valid, '.');
    const char *words = dot && g_ascii_isalpha(dot[1]) ? dot + 1 : valid;
    g_autofree char *letters = letters_of(words);
    GArray *matches = g_array_new(FALSE, FALSE, sizeof(SlOpMatch));
    for (int i = 0; i < sl_op_count(); i++) {
        SlOpMatch match = match_op((Query){words, letters}, sl_op_get(i));
        if (match.rank > 0)
            g_array_append_val(matches, match);
    }
    g_array_sort(matches, compare_ranks); /* stable, so ties keep the registry's order */
    return matches;
}

char *sl_op_match_format(const SlOpMatch *match)
{
    return g_strjoin(" ", match->op->id, match->settings, NULL);
}

static void clear_setting(void *setting)
{
    g_free(((SlSetting *)setting)->key);
}

GArray *sl_settings_split(const char *settings)
{
    GArray *list = g_array_new(FALSE, FALSE, sizeof(SlSetting));
    g_array_set_clear_func(list, clear_setting);
    g_autofree char **words = g_strsplit(settings ? settings : "", " ", 0);
    for (char **word = words; *word; word++) {
        char *value = *word + strcspn(*word, "=");
        if (*value)
            *value++ = '\0';
        g_array_append_vals(list, &(SlSetting){*word, value}, 1);
    }
    return list;
}
