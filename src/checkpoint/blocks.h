// A vector in an archive: the blocks of the ranks that wrote it, one after another, so that each writes one stretch.
// One rank makes each call. Those that return false leave the cause in errno.
#pragma once

#include <stdint.h>

#include "meshes/grid.h"

/// It is stored as it stands here.
typedef struct {
  uint64_t offset;   ///< Of the first block in the file, in bytes.
  uint64_t checksum; ///< Of the values as [component][node of the whole grid], and so the same for any cut.
  int32_t dim, num_components, num_blocks, num_nodes[HJ_MAX_AXES];
  HjBox boxes[]; ///< Shape [num_blocks]; some may be empty.
} HjBlocks;

/// The bytes that the values of all blocks take.
size_t HjBlocksCountBytes(const HjBlocks *blocks);

/// The share in the checksum of `values[component][node]` on any box.
uint64_t HjBlocksSumBox(const HjBlocks *blocks, const HjBox *box, const double values[]);

/// Add to `sum` the share in the checksum of one block, as the file holds it.
bool HjBlocksSumStored(const HjBlocks *blocks, int file, int block, uint64_t *sum);

bool HjBlocksWrite(const HjBlocks *blocks, int file, int block, const double values[]);

/// Gather `values[component][node]` on any box from the blocks that overlap it.
bool HjBlocksRead(const HjBlocks *blocks, int file, const HjBox *box, double values[]);
