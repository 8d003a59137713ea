// The positions of all nodes of a result, in an HDF5 file of their own, for the XDMF file to refer to.
//
// In a rectilinear mesh, XDMF takes the contiguous axis for X, and that is our last. Only a curvilinear mesh shows the
// coordinates in their order, and it needs each of them at every node. These arrays compress to almost nothing.
#pragma once

#include "result/layout.h"

#define HJ_NUM_MESH_AXES 3
#define HJ_NODES_DATASET "nodes"

/// The bytes of a file whose dataset has three axes of nodes, and one of X, Y and Z. Where there are two coordinates,
/// the first axis has one node, and Z is zero. Returns NULL if memory runs out. Release with free().
void *HjNodesCreateImage(const HjLayout *layout, size_t *size);
