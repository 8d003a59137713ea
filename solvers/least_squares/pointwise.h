// Rows a.g + b at the nodes of a grid, where g is a gradient, rotated into as few as the grid has axes.
#pragma once

#include "formula/graph.h"
#include "meshes/grid.h"

typedef struct {
  HjGraph graph;
  HjFormula variables[HJ_MAX_AXES]; ///< Of the axes.
  int num_rows;
  const HjFormula *rows; ///< Shape [num_rows][dim + 1]: a, then b.
  bool is_decoupled;     ///< Whether rows that fix g give way to one for each of its components, weighted by how firmly
                         ///< they do.
} HjGradientRows;

/// Rotate `rows[num_rows][dim + 1]` so that each starts further right than the one before, which keeps the sum of the
/// squares of a.g + b. Those that have an a come first, and `*rank` counts them. Return the size of the rest, which no
/// g can lessen. If that is a single row, it has the sign of the determinant of all.
double HjRotateRows(int num_rows, int dim, double rows[], int *rank);

/// Evaluate and rotate the rows at each node of this rank's block. `triangles` is NULL or has the shape
/// [node][dim][dim + 1], and `remainders` has [node]. A node at which a row is not finite gets zeros and NaN.
PetscErrorCode HjSampleRows(HjGrid grid, const HjGradientRows *rows, double triangles[], double remainders[]);

/// The same `remainders[count]` alone, at `points[count][stride]`, each of which starts with its `dim` coordinates.
PetscErrorCode HjSampleRemainders(int dim, const HjGradientRows *rows, size_t count, size_t stride,
                                  const double points[], double remainders[]);

/// Evaluate one formula of the `variables` of the axes, shape [node].
PetscErrorCode HjSampleAtNodes(HjGrid grid, HjGraph graph, const HjFormula variables[], HjFormula formula,
                               double values[]);
