/* Zarr 2 and 3 in folders, and the OME conventions on them. */
#pragma once

#include "core/io/common/chunked.h"
#include "core/io/common/codecs.h"
#include "core/io/common/format.h"
#include "core/io/common/json-tree.h"

/* In the attributes of a store of ours: an object with the texts "meaning" and "recipe". */
#define SL_ZARR_OWN "slicelens"
/* In its first level: a folder with a valid region for each run of slices, named "FIRST-COUNT". */
#define SL_ZARR_VALID ".valid"

/* A group or an array. */
typedef struct {
    char *folder;
    int version;
    JsonNode *array;      /* its description; NULL for a group */
    JsonNode *attributes; /* or NULL */
} SlZarrNode;

/* The path of the file that describes the folder, or NULL. */
char *sl_zarr_find_description(const char *folder);

/* `node` starts as {0}, and is cleared also after a failure. */
bool sl_zarr_node_load(const char *folder, SlZarrNode *node, GError **error);
void sl_zarr_node_clear(SlZarrNode *node);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SlZarrNode, sl_zarr_node_clear)

/* An array that can be opened. */
typedef struct {
    char *name; /* for --dataset */
    char *folder;
    JsonNode *attributes; /* of the group that describes it, or NULL */
    JsonNode *multiscale; /* in these, or NULL */
    int64_t level;
    bool is_labels;
} SlZarrImage;

/* The store's own image with its levels, then the images in its groups, then their lower levels. */
GArray *sl_zarr_list_images(const char *folder, GError **error);

/* A member of the OME attributes, which since 0.5 lie in one of their own. */
JsonNode *sl_zarr_ome(JsonNode *attributes, const char *path);

/* Sets the rank, which may exceed SL_MAX_RANK, and the lengths. SL_DTYPE_AUTO unless it holds real
 * numbers. */
SlStorage sl_zarr_describe(const SlZarrNode *node, SlAxes *axes);

/* `axes` are those, with their letters. */
SlSource *sl_zarr_open_array(const SlZarrNode *node, const SlAxes *axes, const char *name,
                             GError **error);

/* Where the chunks lie and how they are packed. Axes count as the description lists them. */
typedef struct {
    char *folder;
    int rank;
    int order[SL_MAX_RANK]; /* the axes of a chunk's samples, the slowest first */
    char separator;
    bool has_prefix; /* keys start with "c" */
    bool is_compressed, has_checksum;
    SlCodec codec;
    int64_t per_shard[SL_MAX_RANK]; /* chunks along each axis; all 0 without shards */
    bool index_is_first, index_has_checksum;
} SlZarrPacking;

/* Sets the layout's functions and data. Every file in the array's folder counts as read. */
bool sl_zarr_attach_chunks(const SlZarrPacking *packing, SlChunkLayout *layout, GError **error);

extern const SlSinkClass sl_zarr_sink;
