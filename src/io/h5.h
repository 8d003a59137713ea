// Attributes and boxes in HDF5. Like HDF5's own calls, these fail harmlessly when given the handle of a failed call.
#pragma once

#include <hdf5.h>

#include "meshes/grid.h"

/// File access properties that keep to the format of HDF5 1.8, the first with checksums on its metadata and with
/// attributes above 64 KB. Also turns off HDF5's tracebacks. Release with H5Pclose().
hid_t HjH5CreateAccess(void);

/// A file in memory, where HDF5 cannot meet a full disk. Release with H5Fclose().
hid_t HjH5CreateInMemory(void);

/// The bytes of such a file, or NULL. Release with free().
void *HjH5CopyImage(hid_t file, size_t *size);

/// A single number is stored as a scalar.
bool HjH5WriteNumbers(hid_t object, const char *name, hid_t type, size_t count, const void *values);

/// Fails unless the attribute has exactly `count` values.
bool HjH5ReadNumbers(hid_t object, const char *name, hid_t type, size_t count, void *values);

bool HjH5WriteText(hid_t object, const char *name, const char *text);

/// Returns NULL on failure. Release with free().
char *HjH5ReadText(hid_t object, const char *name);

/// The dataspaces for moving a box of a dataset, which may be empty, to or from memory.
typedef struct {
  hid_t memory, file;
} HjH5Selection;

HjH5Selection HjH5Select(hid_t dataset, int dim, const HjBox *box);
void HjH5SelectionClose(HjH5Selection selection);

/// A dataspace with the shape of a box. Release with H5Sclose().
hid_t HjH5CreateSpace(int dim, const HjBox *box);

/// Select a box in a dataspace. An empty one selects nothing.
void HjH5SelectIn(hid_t space, int dim, const HjBox *box);

/// A dataset of doubles with the shape of a box. It has no fill value and no times. Release with H5Dclose().
hid_t HjH5CreateDataset(hid_t group, const char *name, int dim, const HjBox *box);
