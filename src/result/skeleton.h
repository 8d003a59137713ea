// A result file without the values of its fields and without a status.
#pragma once

#include "result/layout.h"

/// Build the bytes of the file in memory, where HDF5 cannot meet a full disk. The fields get their space when the file
/// is next opened in parallel. Returns NULL if memory runs out. Release with free().
void *HjSkeletonCreate(const HjLayout *layout, const HjOrigin *origin, size_t *size);
