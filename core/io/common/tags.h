/* An instrument's metadata as a tree, whether the file has it as XML or in a binary form. The
 * functions that look things up take NULL for a tag, so calls can be chained. */
#pragma once

#include "core/data/info.h"

#define SL_MAX_TAG_DEPTH 200

typedef struct SlTag SlTag;
struct SlTag {
    char *name;
    char *text;    /* may be NULL */
    double number; /* NaN unless the file has it in binary */
    SlSpan bytes;  /* where an array lies in the file */
    SlTag *first, *last, *next;
};

/* Takes the name. Without a parent it makes a root. */
SlTag *sl_tag_add(SlTag *parent, char *name);
void sl_tag_free(SlTag *root);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlTag, sl_tag_free)

/* Fails unless there is memory for the tags that so many bytes of a file can hold. */
bool sl_tags_check_memory(int64_t bytes, const char *path, GError **error);

/* Adds elements and attributes alike. After an error the tags before it are there. */
bool sl_tag_add_xml(SlTag *root, const char *xml, int64_t size, const char *path, GError **error);

/* A path is as "Scaling/Items", and "" is the tag itself. */
const SlTag *sl_tag_find(const SlTag *tag, const char *path);

/* The first child of the tag at the path; and the first from `tag` on that has the name. */
const SlTag *sl_tag_first(const SlTag *tag, const char *path);
const SlTag *sl_tag_seek(const SlTag *tag, const char *name);

/* The child whose `key` has this text. */
const SlTag *sl_tag_with(const SlTag *tag, const char *key, const char *text);

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define SL_FOR_EACH_TAG(child, tag, path)                                                          \
    for (const SlTag *child = sl_tag_first(tag, path); child; child = child->next)
/* NOLINTEND(bugprone-macro-parentheses) */

/* "" if there is none. */
const char *sl_tag_text(const SlTag *tag, const char *path);

/* `otherwise` unless it is finite; for an integer also unless it is whole and below 2^53. */
double sl_tag_number(const SlTag *tag, const char *path, double otherwise);
int64_t sl_tag_integer(const SlTag *tag, const char *path, int64_t otherwise);
