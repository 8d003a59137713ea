// A problem's formulas, evaluated at the nodes of a grid.
#pragma once

#include "meshes/grid.h"
#include "problem/problem.h"

/// The coordinate of the problem, or its time, that an axis of the grid stands for.
const HjCoordinate *HjAxisGetMeaning(HjProblem problem, HjGrid grid, int axis);

/// Whether the problem has a time that is no axis of the grid.
bool HjIsStepped(HjProblem problem, HjGrid grid);

/// A formula at one time, or the formula itself if `time` is NaN.
HjFormula HjFormulaAtTime(HjProblem problem, HjFormula formula, double time);

/// Variables with a value at each node of a box.
typedef struct {
  int count;
  const HjFormula *variables;
  const double *values; ///< Shape [count][nodes of the box].
} HjNodeVariables;

/// Evaluate `formulas[count]` into `values[count][nodes of the box]`. `fields` may be NULL.
PetscErrorCode HjSample(HjProblem problem, HjGrid grid, const HjBox *box, const HjNodeVariables *fields, int count,
                        const HjFormula formulas[], double values[]);

/// Evaluate one formula of the `variables` of the axes, in any graph, on this rank's block.
PetscErrorCode HjSampleAtNodes(HjGrid grid, HjGraph graph, const HjFormula variables[], HjFormula formula,
                               double values[]);

/// The values of data on this rank's block, shape [unknown][node], at a time as for HjFormulaAtTime().
PetscErrorCode HjSampleData(HjProblem problem, HjGrid grid, const HjData *data, double time, double values[]);

/// Write "x = 0.5, y = 1" for the node stored at `offset` in a box.
void HjDescribeNode(HjProblem problem, HjGrid grid, const HjBox *box, size_t offset, char text[], size_t size);

/// Refuse `values[count][nodes of the box]` unless all are finite, naming `what` and its line in the file. Collective.
PetscErrorCode HjRequireFinite(HjProblem problem, HjGrid grid, const HjBox *box, int count, const double values[],
                               const char *what, int line);

/// The greatest of `values[count][nodes of the box]` over all ranks, or -inf, and a description of its node. NaN counts
/// as infinity. Collective.
PetscErrorCode HjLocateGreatest(HjProblem problem, HjGrid grid, const HjBox *box, int count, const double values[],
                                double *greatest, char place[], size_t place_size);

/// The same for the largest magnitude in a vector, which is overwritten. Collective.
PetscErrorCode HjLocateLargest(HjProblem problem, HjGrid grid, Vec vector, double *largest, char place[],
                               size_t place_size);
