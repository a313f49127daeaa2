/* Safe use of the HDF5 library: one lock, handles that close themselves, errors as messages. */
#pragma once

#include "core/data/info.h"

#include <hdf5.h>

/* Names that our writer and our reader share. */
#define SL_HDF5_EXCHANGE "/exchange"
#define SL_HDF5_ENERGY "measurement/instrument/monochromator/energy"
#define SL_HDF5_DISTANCE "measurement/instrument/sample/detector_distance"
#define SL_HDF5_AXES "axes"
#define SL_HDF5_IS_COLOR "is_color"
#define SL_HDF5_IS_SINOGRAM "is_sinogram"       /* y is the angle, whatever the rank */
#define SL_HDF5_PIXEL_SIZE "element_size_um"    /* z, y, x, as Fiji and ilastik read it */
#define SL_HDF5_HAS_SPACING "has_slice_spacing" /* 0 if that z only fills its place */
#define SL_HDF5_RECIPE "slicelens_recipe"       /* of the root; see embedded-text.h */
#define SL_HDF5_MEANING "slicelens"             /* see meaning.h */
#define SL_HDF5_VALID "/slicelens/valid"        /* bytes; see valid-region.h */
#define SL_HDF5_RAW "/slicelens/raw"            /* the intensities behind a result */
#define SL_HDF5_RAW_CHANNEL "chosen_channel"

/* Held around every call into the library, and declared before any handle. It may be nested. */
typedef GRecMutex SlHdf5Lock;
SlHdf5Lock *sl_hdf5_lock(void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlHdf5Lock, g_rec_mutex_unlock)
#define SL_HDF5_LOCK_SCOPE() G_GNUC_UNUSED g_autoptr(SlHdf5Lock) hdf5_lock = sl_hdf5_lock()

/* A handle of any type; negative where a call failed. */
typedef hid_t SlHid;
void sl_hdf5_close(SlHid id);
/* NOLINTNEXTLINE(readability-non-const-parameter): GLib writes the signature */
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(SlHid, sl_hdf5_close, H5I_INVALID_HID)

/* Reports the library's last error as "subject: what: cause". Call it straight after the failure.
 */
bool sl_hdf5_fail(const char *subject, const char *what, GError **error);

/* A list of file access properties that takes no file locks, which many network drives refuse. */
SlHid sl_hdf5_file_access(void);
SlHid sl_hdf5_open_file(const char *path, GError **error);

/* A list of data set access properties that looks for external files beside the HDF5 file. */
SlHid sl_hdf5_dataset_access(void);

/* If a link on the way leads nowhere, the message names its target. */
SlHid sl_hdf5_open_dataset(SlHid file, const char *subject, const char *path, GError **error);

void sl_hdf5_select(SlHid space, H5S_seloper_t operation, int rank, const SlSpan *spans);

/* A space with the lengths of the spans, for their samples in memory. */
SlHid sl_hdf5_packed_space(int rank, const SlSpan *spans);

/* NULL unless sl_hdf5_texts() gives one string. */
char *sl_hdf5_text_attribute(SlHid object, const char *name);

/* The strings of an attribute or, for a `name` of NULL, of a data set. Empty if there are none. */
GStrv sl_hdf5_texts(SlHid object, const char *name);

/* The group that holds the object at `path`. */
SlHid sl_hdf5_open_parent(SlHid file, const char *path);

/* Returns how many numbers the attribute has, or 0 if they are more than `capacity`. */
int sl_hdf5_number_attribute(SlHid object, const char *name, double *values, int capacity);

/* The file that holds an object, which after an external link is not the one opened. */
char *sl_hdf5_holder_path(SlHid object);
