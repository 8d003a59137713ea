// A stored solution, carried along a Hamiltonian morphism to the grid of the other system.
#pragma once

#include "analysis/geometry/morphism.h"
#include "readout/stored.h"

/// The problem of `source` is one of the two of the morphism. A solution of the reduced one is lifted. One of the full
/// problem must be the same all along each fibre of the map, which must keep some coordinates and drop the rest.
/// `points[count]` overrides the target's points, and the result at `path` records `options`. Collective.
PetscErrorCode HjCarrySolution(MPI_Comm comm, const HjMorphism *morphism, const HjStored *source, int count,
                               const int points[], const char *path, const char *options);
