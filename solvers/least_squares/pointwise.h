// Rows a.g + b at the nodes of a grid, where g is a gradient, rotated into as few as the grid has axes.
#pragma once

#include "formula/graph.h"
#include "meshes/grid.h"
#include "solvers/least_squares/rotation.h"
#include "solvers/sample.h"

typedef struct {
  HjGraph graph;
  HjFormula variables[HJ_MAX_AXES]; ///< Of the axes.
  int num_rows;
  const HjFormula *rows; ///< Shape [num_rows][dim + 1]: a, then b.
  bool is_decoupled;     ///< Whether rows that fix g give way to one for each of its components, weighted by how firmly
                         ///< they do.
} HjGradientRows;

/// Evaluate and rotate the rows at each node of this rank's block. `triangles` is NULL or has the shape
/// [node][dim][dim + 1], and `remainders` has [node]. A node at which a row is not finite gets zeros and NaN.
PetscErrorCode HjSampleRows(HjGrid grid, const HjGradientRows *rows, double triangles[], double remainders[]);

/// The same `remainders[count]` alone, at `points[count][stride]`, each of which starts with its `dim` coordinates.
PetscErrorCode HjSampleRemainders(int dim, const HjGradientRows *rows, size_t count, size_t stride,
                                  const double points[], double remainders[]);
