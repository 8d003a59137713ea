// The small part of a grid that holds nearly all of a scalar error, such as a band along kinks.
//
// Its nodes do not depend on how the grid is cut. The kernels work on one span of each segment, which may be empty, and
// a vector on the patch holds the spans one after the other. A span's nodes that are not of the patch are held fixed.
#pragma once

#include "meshes/halo.h"
#include "solvers/stencils/steady.h"

typedef struct HjPatch_ {
  HjGrid grid;
  HjHalo halo;
  int row_length, segments_per_row, runs_per_row;
  int lead; ///< The nodes of a row's first run that lie before the block.
  size_t num_rows;
  unsigned char *grades; ///< Shape [row][run].
  int least;             ///< The patch is the runs of at least this grade.
  HjSpan *spans;         ///< By segment.
  size_t size;           ///< Of all spans on this rank.
  Vec state;             ///< On the whole grid: what surrounds a state on the patch. The caller sets and owns it.
  Vec change;            ///< On the whole grid: zero outside the patch, and free for any use within.
} * HjPatch;

/// Collective. Release with HjPatchDestroy().
PetscErrorCode HjPatchCreate(HjGrid grid, HjPatch *patch);
PetscErrorCode HjPatchDestroy(HjPatch *patch);

/// Cover an error on the grid, whose 2-norm is `norm`, so that `aim` of it lies outside, or else as little as a small
/// patch can leave. `rest` gets a bound on what does lie outside. Collective.
PetscErrorCode HjPatchCover(HjPatch patch, Vec error, double norm, double aim, double *rest);

/// Give the nodes that are held fixed a residual of zero, or the rows of an identity matrix. Either may be NULL.
void HjPatchHold(HjPatch patch, double residual[], const HjLinearisation *jacobian);

/// Copy the patch's nodes out of a vector on the grid, or into it. Scattering NULL gives zeros.
PetscErrorCode HjPatchGather(HjPatch patch, Vec whole, Vec part);
PetscErrorCode HjPatchScatter(HjPatch patch, Vec part, Vec whole);
