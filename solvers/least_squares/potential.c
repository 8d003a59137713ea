// Central differences do not see a wave of two nodes. So each row counts once with differences that lean to the left
// and once with those that lean to the right, which comes to a central row and one more per axis with the sixth
// difference. The normal equations are then as stiff at every wavelength as those of first differences, and algebraic
// multigrid on these is the preconditioner.
#include "solvers/least_squares/potential.h"

#include <math.h>
#include <petscksp.h>

#include "meshes/stencil.h"

enum { WIDTH = 7 };
#define TOLERANCE 1e-9

/// Differences at one node of an axis, all from the same nodes.
typedef struct {
  HjStencil slope;
  double ripple[WIDTH]; ///< Half of what the two leaning slopes differ by.
  double weight;        ///< In the integral.
  double gap;           ///< To the next node; 0 if there is none.
} Differences;

typedef struct {
  HjGrid grid;
  Differences *differences[HJ_MAX_AXES]; ///< By global index.
  int *positions[HJ_MAX_AXES];           ///< By global index: the block that holds the node.
  HjBox *blocks;                         ///< By rank, as is the next.
  const PetscInt *starts;
  double *triangles, *remainders;
  double volume, shift;
  HjFitLimits limits;
  Mat rows, stiffness;
  Vec values, weights; ///< Of the rows, and of the nodes.
} System;

// Across a pole the differences stay central, unless the axis is stretched.
static bool Folds(const HjAxis *axis) { return HjAxisHasPoles(axis) && !HjAxisIsStretched(axis); }

static Differences GetDifferences(HjGrid grid, int d, int node) {
  static const double sixth[WIDTH] = {1, -6, 15, -20, 15, -6, 1};
  const HjAxis *axis = &grid->axes[d];
  const HjAxis unfolded = {
      .lower = 0, .upper = axis->upper - axis->lower, .num_nodes = axis->num_nodes, .is_periodic = true};
  const HjAxis *model = Folds(axis) ? &unfolded : axis;
  Differences differences = {.slope = HjAxisGetSlopeStencil(model, HjAxisGetCoordinate(model, node), WIDTH),
                             .weight = fabs(HjGridGetWeight(grid, d, node))};
  const int first = differences.slope.first;
  if (differences.slope.width == WIDTH) {
    const double span = HjAxisGetCoordinate(model, first + WIDTH - 1) - HjAxisGetCoordinate(model, first);
    for (int k = 0; k < WIDTH; k++) differences.ripple[k] = sixth[k] / (10 * span);
  }
  if (axis->is_periodic || node + 1 < axis->num_nodes)
    differences.gap = HjAxisGetCoordinate(axis, node + 1) - HjAxisGetCoordinate(axis, node);
  return differences;
}

static PetscErrorCode Tabulate(System *system) {
  PetscFunctionBeginUser;
  HjGrid grid = system->grid;
  int num_ranks = 1;
  for (int d = 0; d < grid->dim; d++) num_ranks *= grid->num_blocks[d];
  PetscCall(PetscMalloc1(num_ranks, &system->blocks));
  for (int rank = 0; rank < num_ranks; rank++) system->blocks[rank] = HjGridGetBlock(grid, rank);
  for (int d = 0, stride = num_ranks; d < grid->dim; d++) {
    stride /= grid->num_blocks[d];
    PetscCall(
        PetscMalloc2(grid->axes[d].num_nodes, &system->differences[d], grid->axes[d].num_nodes, &system->positions[d]));
    for (int position = 0; position < grid->num_blocks[d]; position++) {
      const HjBox *block = &system->blocks[(size_t)position * stride];
      for (int node = block->start[d]; node < block->start[d] + block->count[d]; node++) {
        system->positions[d][node] = position;
        system->differences[d][node] = GetDifferences(grid, d, node);
      }
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// PETSc's index of the node that `origin` becomes if it moves to `node` along one axis, perhaps beyond its ends.
static PetscInt Locate(const System *system, const int origin[], int axis, int node) {
  HjGrid grid = system->grid;
  int index[HJ_MAX_AXES];
  memcpy(index, origin, sizeof index);
  index[axis] = node;
  if (node < 0 || node >= grid->axes[axis].num_nodes) HjAxesWrapNode(grid->dim, grid->axes, axis, index);
  int rank = 0;
  for (int d = 0; d < grid->dim; d++) rank = rank * grid->num_blocks[d] + system->positions[d][index[d]];
  return system->starts[rank] + (PetscInt)HjBoxGetOffset(grid->dim, &system->blocks[rank], index);
}

static const double *GetTriangle(const System *system, size_t node) {
  return &system->triangles[node * system->grid->dim * (system->grid->dim + 1)];
}

// The squared length of one column of a node's rows.
static double SquareColumn(int dim, const double triangle[], int column) {
  double sum = 0;
  for (int k = 0; k < dim; k++) sum += PetscSqr(triangle[k * (dim + 1) + column]);
  return sum;
}

static PetscErrorCode Weigh(System *system, HjFit *fit) {
  PetscFunctionBeginUser;
  HjGrid grid = system->grid;
  enum { VOLUME, POINTWISE, REDUCIBLE, STIFFNESS, NUM_SUMS = STIFFNESS + HJ_MAX_AXES };
  double sums[NUM_SUMS] = {0}, *weights;
  PetscCall(VecGetArray(system->weights, &weights));
  for (size_t node = 0; node < grid->num_local; node++) {
    int index[HJ_MAX_AXES];
    HjBoxGetIndex(grid->dim, &grid->block, node, index);
    double weight = weights[node] = !isnan(system->remainders[node]);
    if (weight == 0) continue;
    for (int d = 0; d < grid->dim; d++) weight *= system->differences[d][index[d]].weight;
    weights[node] = weight;
    sums[VOLUME] += weight;
    sums[POINTWISE] += weight * PetscSqr(system->remainders[node]);
    sums[REDUCIBLE] += weight * SquareColumn(grid->dim, GetTriangle(system, node), grid->dim);
    for (int d = 0; d < grid->dim; d++)
      sums[STIFFNESS + d] += weight * SquareColumn(grid->dim, GetTriangle(system, node), d) /
                             PetscSqr(grid->axes[d].upper - grid->axes[d].lower);
  }
  PetscCall(VecRestoreArray(system->weights, &weights));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, sums, NUM_SUMS, MPI_DOUBLE, MPI_SUM, grid->comm));
  system->volume = sums[VOLUME];
  // A small share of the stiffness of the softest wave makes the preconditioner definite.
  double softest = INFINITY, stiffest = 0;
  for (int d = 0; d < grid->dim; d++) {
    if (sums[STIFFNESS + d] > 0) softest = fmin(softest, sums[STIFFNESS + d]);
    stiffest = fmax(stiffest, sums[STIFFNESS + d]);
  }
  if (stiffest > 0) system->shift = 1e-2 * fmax(softest, 1e-8 * stiffest) / (double)grid->num_global;
  fit->pointwise = sqrt(sums[POINTWISE] / sums[VOLUME]);
  fit->initial = fit->residual = sqrt((sums[POINTWISE] + sums[REDUCIBLE]) / sums[VOLUME]);
  fit->has_converged = sums[REDUCIBLE] <= PetscSqr(TOLERANCE) * sums[POINTWISE];
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The 2 dim rows of a node, from `row` on, and their right sides.
static PetscErrorCode SetRows(const System *system, const int index[], const double triangle[], double weight,
                              PetscInt row, double values[]) {
  PetscFunctionBeginUser;
  const int dim = system->grid->dim;
  const double root = sqrt(weight);
  PetscInt columns[HJ_MAX_AXES][WIDTH];
  for (int d = 0; d < dim; d++) {
    const Differences *differences = &system->differences[d][index[d]];
    const double size = root * sqrt(SquareColumn(dim, triangle, d));
    double ripple[WIDTH];
    for (int k = 0; k < differences->slope.width; k++) {
      columns[d][k] = Locate(system, index, d, differences->slope.first + k);
      ripple[k] = size * differences->ripple[k];
    }
    PetscCall(MatSetValues(system->rows, 1, &(PetscInt){row + dim + d}, differences->slope.width, columns[d], ripple,
                           ADD_VALUES));
  }
  for (int r = 0; r < dim; r++, triangle += dim + 1) {
    values[r] = -root * triangle[dim];
    for (int d = r; d < dim; d++) {
      const HjStencil *slope = &system->differences[d][index[d]].slope;
      double entries[WIDTH];
      for (int k = 0; k < slope->width; k++) entries[k] = root * triangle[d] * slope->weights[k];
      PetscCall(MatSetValues(system->rows, 1, &(PetscInt){row + r}, slope->width, columns[d], entries, ADD_VALUES));
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Springs to a node's neighbours, which share its stiffness along each axis.
static PetscErrorCode SetSprings(const System *system, const int index[], const double triangle[], double weight) {
  PetscFunctionBeginUser;
  HjGrid grid = system->grid;
  PetscInt ends[2] = {Locate(system, index, 0, index[0])};
  PetscCall(MatSetValue(system->stiffness, ends[0], ends[0], system->shift, ADD_VALUES));
  for (int d = 0; d < grid->dim; d++) {
    const Differences *line = system->differences[d];
    const double gaps[] = {line[HjAxisWrap(&grid->axes[d], index[d] - 1)].gap, line[index[d]].gap};
    const double share = weight * SquareColumn(grid->dim, triangle, d) / ((gaps[0] != 0) + (gaps[1] != 0));
    for (int side = 0; side < 2; side++) {
      if (gaps[side] == 0) continue;
      const double spring = share / PetscSqr(gaps[side]), entries[] = {spring, -spring, -spring, spring};
      ends[1] = Locate(system, index, d, index[d] + 2 * side - 1);
      PetscCall(MatSetValues(system->stiffness, 2, ends, 2, ends, entries, ADD_VALUES));
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// `lengths[period]` bound the entries of the rows, and repeat.
static PetscErrorCode CreateMatrix(HjGrid grid, int period, const int lengths[], Mat *matrix) {
  PetscFunctionBeginUser;
  const PetscInt num_columns = (PetscInt)grid->num_local, num_rows = period * num_columns;
  const PetscInt num_others = (PetscInt)grid->num_global - num_columns;
  PetscInt *own, *others;
  PetscCall(PetscMalloc2(num_rows, &own, num_rows, &others));
  for (PetscInt row = 0; row < num_rows; row++) {
    own[row] = PetscMin(lengths[row % period], num_columns);
    others[row] = PetscMin(lengths[row % period], num_others);
  }
  PetscCall(
      MatCreateAIJ(grid->comm, num_rows, num_columns, PETSC_DETERMINE, PETSC_DETERMINE, 0, own, 0, others, matrix));
  PetscCall(MatSetOption(*matrix, MAT_IGNORE_ZERO_ENTRIES, PETSC_TRUE));
  PetscCall(MatSetOption(*matrix, MAT_USE_INODES, PETSC_FALSE));
  PetscCall(PetscFree2(own, others));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Assemble(System *system) {
  PetscFunctionBeginUser;
  HjGrid grid = system->grid;
  const int dim = grid->dim, period = 2 * dim;
  int lengths[2 * HJ_MAX_AXES] = {0};
  for (int r = 0; r < period; r++) lengths[r] = r < dim ? (dim - r) * (WIDTH - 1) + 1 : WIDTH;
  PetscCall(CreateMatrix(grid, period, lengths, &system->rows));
  PetscCall(CreateMatrix(grid, 1, (int[]){2 * dim + 1}, &system->stiffness));
  PetscCall(MatCreateVecs(system->rows, NULL, &system->values));
  PetscCall(VecGetOwnershipRanges(system->weights, &system->starts));
  PetscInt row;
  double *values;
  const double *weights;
  PetscCall(VecGetOwnershipRange(system->values, &row, NULL));
  PetscCall(VecZeroEntries(system->values));
  PetscCall(VecGetArray(system->values, &values));
  PetscCall(VecGetArrayRead(system->weights, &weights));
  for (size_t node = 0; node < grid->num_local; node++, row += period) {
    int index[HJ_MAX_AXES] = {0};
    HjBoxGetIndex(dim, &grid->block, node, index);
    PetscCall(SetRows(system, index, GetTriangle(system, node), weights[node], row, &values[node * period]));
    PetscCall(SetSprings(system, index, GetTriangle(system, node), weights[node]));
  }
  PetscCall(VecRestoreArrayRead(system->weights, &weights));
  PetscCall(VecRestoreArray(system->values, &values));
  const Mat matrices[] = {system->rows, system->stiffness};
  for (int k = 0; k < 2; k++) PetscCall(MatAssemblyBegin(matrices[k], MAT_FINAL_ASSEMBLY));
  for (int k = 0; k < 2; k++) PetscCall(MatAssemblyEnd(matrices[k], MAT_FINAL_ASSEMBLY));
  PetscCall(MatSetOption(system->stiffness, MAT_SPD, PETSC_TRUE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateSolver(const System *system, KSP *ksp) {
  PetscFunctionBeginUser;
  Mat normal;
  PC pc;
  PetscCall(MatCreateNormal(system->rows, &normal));
  PetscCall(KSPCreate(system->grid->comm, ksp));
  PetscCall(KSPSetOperators(*ksp, normal, system->stiffness));
  PetscCall(MatDestroy(&normal));
  PetscCall(KSPSetType(*ksp, KSPCG));
  PetscCall(KSPSetNormType(*ksp, KSP_NORM_NATURAL));
  PetscCall(KSPSetTolerances(*ksp, TOLERANCE, system->limits.resolution * sqrt(system->volume), PETSC_CURRENT,
                             system->limits.iterations));
  PetscCall(KSPGetPC(*ksp, &pc));
#if defined(PETSC_HAVE_HYPRE)
  PetscCall(PCSetType(pc, PCHYPRE));
#else
  PetscCall(PCSetType(pc, PCGAMG));
  PetscCall(PCGAMGSetThreshold(pc, (PetscReal[]){0.05}, 1)); // So that it coarsens along the short rings at a pole.
#endif
  PetscCall(KSPSetFromOptions(*ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Solve(const System *system, Vec potential, HjFit *fit) {
  PetscFunctionBeginUser;
  KSP ksp;
  Vec right_side;
  KSPConvergedReason reason;
  PetscInt iterations;
  double length, sum, least, greatest;
  PetscCall(CreateSolver(system, &ksp));
  PetscCall(VecDuplicate(potential, &right_side));
  PetscCall(MatMultTranspose(system->rows, system->values, right_side));
  PetscCall(KSPSolve(ksp, right_side, potential));
  PetscCall(KSPGetConvergedReason(ksp, &reason));
  PetscCall(KSPGetIterationNumber(ksp, &iterations));
  PetscCall(VecDestroy(&right_side));
  PetscCall(KSPDestroy(&ksp));
  fit->iterations = (int)iterations;
  fit->has_converged = reason > 0;

  PetscCall(VecDot(potential, system->weights, &sum));
  PetscCall(VecShift(potential, -sum / system->volume));
  PetscCall(VecMin(potential, NULL, &least));
  PetscCall(VecMax(potential, NULL, &greatest));
  fit->spread = greatest - least;
  PetscCall(VecScale(system->values, -1));
  PetscCall(MatMultAdd(system->rows, potential, system->values, system->values));
  PetscCall(VecNorm(system->values, NORM_2, &length));
  fit->residual = hypot(fit->pointwise, length / sqrt(system->volume));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjFitPotential(HjGrid grid, const HjGradientRows *rows, HjFitLimits limits, Vec potential, HjFit *fit) {
  PetscFunctionBeginUser;
  System system = {.grid = grid, .limits = limits};
  *fit = (HjFit){0};
  PetscCall(VecZeroEntries(potential));
  PetscCall(VecDuplicate(potential, &system.weights));
  PetscCall(PetscMalloc2(grid->num_local * grid->dim * (grid->dim + 1), &system.triangles, grid->num_local,
                         &system.remainders));
  PetscCall(HjSampleRows(grid, rows, system.triangles, system.remainders));
  PetscCall(Tabulate(&system));
  PetscCall(Weigh(&system, fit));
  // The right side may be all rounding errors, which no iteration can lessen.
  system.limits.resolution = fmax(limits.resolution, 1e-12 * fit->initial);
  if (system.shift == 0) fit->has_converged = true;
  if (!fit->has_converged && isfinite(fit->initial)) {
    PetscCall(Assemble(&system));
    PetscCall(Solve(&system, potential, fit));
  }
  for (int d = 0; d < grid->dim; d++) PetscCall(PetscFree2(system.differences[d], system.positions[d]));
  PetscCall(PetscFree(system.blocks));
  PetscCall(PetscFree2(system.triangles, system.remainders));
  PetscCall(MatDestroy(&system.rows));
  PetscCall(MatDestroy(&system.stiffness));
  PetscCall(VecDestroy(&system.values));
  PetscCall(VecDestroy(&system.weights));
  PetscFunctionReturn(PETSC_SUCCESS);
}

double HjFitEstimateBytes(HjGrid grid) {
  const double dim = grid->dim, entries = dim * (dim + 1) * (WIDTH - 1) / 2 + dim * (WIDTH + 1) + 6 * (2 * dim + 1);
  return (double)grid->num_local *
         (entries * (sizeof(double) + sizeof(PetscInt)) + (dim * (dim + 7) + 12) * sizeof(double));
}
