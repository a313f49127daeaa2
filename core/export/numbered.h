/* The numbered files of an output, as a-000.png and on for a.png. They open as one stack, so a run
 * must leave none of another result among them. Their checkpoints lie in .a.png.parts/JOB/. */
#pragma once

#include "core/export/checkpoint.h"

#define SL_JOB_NAME_LETTERS 12

typedef struct {
    char *path;
    SlCheckpoint *checkpoint;
} SlStoredCheckpoint;

/* The folder of parts beside an output, as "out/.a.png.parts". */
char *sl_parts_folder(const char *output, bool is_hidden);

/* The paths of the jobs' folders in it. */
GPtrArray *sl_parts_list_jobs(const char *parts_folder);

/* Adds the SlStoredCheckpoint of one job to an array, which NULL makes. Returns the array. */
GArray *sl_parts_load_checkpoints(const char *job_folder, GArray *stored);

typedef struct SlNumberedFiles SlNumberedFiles;

/* Finds the files that are numbered like the job's image. Fails unless a checkpoint owns each, and
 * the job reads none. It borrows the job. */
SlNumberedFiles *sl_numbered_files_survey(const SlExport *job, GError **error);
void sl_numbered_files_free(SlNumberedFiles *files);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlNumberedFiles, sl_numbered_files_free)

/* Removes those of other results, but not the `names` (a set), which are about to be replaced. */
bool sl_numbered_files_make_way(const SlNumberedFiles *files, GHashTable *names, GError **error);

/* An export's before_commit: saves a checkpoint of the new numbered files, and makes way for them.
 */
bool sl_numbered_files_take_over(void *files, const GPtrArray *outputs, const GPtrArray *findings,
                                 GError **error);

/* After the commit: removes the checkpoints of other results that have no numbered file left. */
void sl_numbered_files_forget_replaced(const SlNumberedFiles *files);
