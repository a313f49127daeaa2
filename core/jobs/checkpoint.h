/* What became of one input of a batch, or of one shard of a volume. Each is a small file with one
 * writer, which is how processes share a folder without locks. */
#pragma once

#include "core/jobs/digest.h"

typedef struct {
    SlDigest settings, content; /* what the outputs were made with, and from */
    char *input;                /* as it was named */
    char *name;                 /* of the outputs, without their extensions */
    char *error;                /* NULL if it was done */
    /* Arrays of strings. */
    GPtrArray *files, *fingerprints; /* the outputs, by their names in their folder */
    GPtrArray *columns, *values;     /* as "label.count" and "12" */
    GPtrArray *warnings;
} SlReceipt;

SlReceipt *sl_receipt_new(const char *input, SlDigest settings, SlDigest content);
void sl_receipt_free(SlReceipt *receipt);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlReceipt, sl_receipt_free)

/* NULL if it is absent, damaged or of a later version: the work is then done again. */
SlReceipt *sl_receipt_load(const char *path);
bool sl_receipt_save(const SlReceipt *receipt, const char *path, GError **error);

void sl_receipt_add_file(SlReceipt *receipt, const char *path);

/* True if output number `index` lies in the folder as it was written. */
bool sl_receipt_finds_file(const SlReceipt *receipt, guint index, const char *folder);

/* True if the work was done with these settings on this content. `receipt` may be NULL. */
bool sl_receipt_vouches(const SlReceipt *receipt, SlDigest settings, SlDigest content);

/* The message without the name of the input before it. */
const char *sl_receipt_cause(const SlReceipt *receipt, const char *message);

/* Makes the folder and its parents. */
bool sl_make_folder(const char *path, GError **error);
