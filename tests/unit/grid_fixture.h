// What the tests on grids share: values by global index, and assertions on which all ranks agree.
#pragma once

#include "meshes/grid.h"
#include "testing.h"

/// Collective, so that no rank leaves a test alone.
#define ASSERT_SMALL(error, bound) AssertSmall(error, bound, __LINE__)

typedef double Field(HjGrid grid, int component, const int index[]);

/// The larger of an error so far and the size of a difference. NaN counts as infinity.
static double Worst(double error, double difference) {
  return isnan(difference) ? INFINITY : fmax(error, fabs(difference));
}

static void AssertSmall(double error, double bound, int line) {
  MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_DOUBLE, MPI_MAX, PETSC_COMM_WORLD);
  if (!(error <= bound)) fail_msg("line %d: the error %g exceeds %g", line, error, bound);
}

static inline double GetCoordinate(HjGrid grid, const int index[], int axis) {
  const HjAxis *line = &grid->axes[axis];
  return line->lower + (line->upper - line->lower) * index[axis] / (line->num_nodes - !line->is_periodic);
}

/// A number in (-1, 1) that belongs to the node alone, and repeats along periodic axes.
static inline double Noise(HjGrid grid, int component, const int index[]) {
  int number = component;
  for (int a = 0; a < grid->dim; a++) {
    const int num_nodes = grid->axes[a].num_nodes;
    number = number * num_nodes + (index[a] + num_nodes) % num_nodes;
  }
  return fmod(1e4 * sin(number + 1), 1);
}

static Vec CreateField(HjGrid grid, int num_components, Field *field) {
  Vec vector;
  double *values;
  CALL(HjGridCreateVector(grid, num_components, &vector));
  CALL(VecGetArrayWrite(vector, &values));
  for (size_t node = 0; node < grid->num_local; node++) {
    int index[HJ_MAX_AXES];
    HjBoxGetIndex(grid->dim, &grid->block, node, index);
    for (int c = 0; c < num_components; c++) values[c * grid->num_local + node] = field(grid, c, index);
  }
  CALL(VecRestoreArrayWrite(vector, &values));
  return vector;
}

/// The largest difference between two vectors. Both are destroyed.
static inline double ConsumeDifference(Vec first, Vec second) {
  double largest;
  CALL(VecAXPY(first, -1, second));
  CALL(VecNorm(first, NORM_1, &largest));
  if (isfinite(largest)) CALL(VecNorm(first, NORM_INFINITY, &largest));
  CALL(VecDestroy(&first));
  CALL(VecDestroy(&second));
  return Worst(0, largest);
}
