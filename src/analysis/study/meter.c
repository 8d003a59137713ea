#include "analysis/study/meter.h"

#include "analysis/study/rays.h"
#include "base/memory.h"
#include "formula/evaluate.h"
#include "meshes/stencil.h"
#include "solvers/sample.h"

struct HjMeter_ {
  HjStudyTable *table;
  HjFormula excluded;
  double time; // At which levels are measured, or NaN for the whole grid.
  HjRayPoints rays;

  // Of the level that was added last.
  HjGrid grid;
  Vec unknowns;
  double *mask; // Per node: 0, or NaN where it is left out.
};

static bool HasExclusion(HjMeter self) { return self->excluded != HJ_ONE; }

static void ExcludeRays(HjMeter self) {
  HjProblem problem = self->table->problem;
  HjRayPoints *rays = &self->rays;
  HjFormula variables[HJ_MAX_AXES] = {problem->time.variable};
  for (int i = 0; i < problem->num_coordinates; i++) variables[1 + i] = problem->coordinates[i].variable;
  HjEvaluator evaluator =
      HjEvaluatorCreate(problem->graph, 1 + problem->num_coordinates, variables, 1, &self->excluded);
  int kept = 0;
  for (int n = 0; n < rays->count; n++) {
    double level;
    HjEvaluatorRunAt(evaluator, rays->places[n], &level);
    if (!(level > 0)) continue;
    memmove(rays->places[kept], rays->places[n], sizeof *rays->places);
    memmove(rays->momenta[kept++], rays->momenta[n], sizeof *rays->momenta);
  }
  rays->count = kept;
  HjEvaluatorDestroy(&evaluator);
}

PetscErrorCode HjMeterCreate(HjStudyTable *table, HjFormula excluded, HjMeter *meter) {
  PetscFunctionBeginUser;
  HjProblem problem = table->problem;
  const bool is_stepped = problem->has_time && table->dim == problem->num_coordinates;
  PetscCall(PetscNew(meter));
  HjMeter self = *meter;
  self->table = table;
  self->excluded = excluded;
  self->time = is_stepped ? problem->time.upper : NAN;
  if (problem->equation == HJ_EQUATION_SECTION) PetscCall(HjRayPointsTrace(problem, is_stepped, &self->rays));
  ExcludeRays(self);
  table->num_points = self->rays.count;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Forget(HjMeter self) {
  PetscFunctionBeginUser;
  PetscCall(HjLargeFree(&self->mask));
  PetscCall(VecDestroy(&self->unknowns));
  PetscCall(HjGridDestroy(&self->grid));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjMeterDestroy(HjMeter *meter) {
  PetscFunctionBeginUser;
  if (*meter) PetscCall(Forget(*meter));
  PetscCall(PetscFree(*meter));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FindMask(HjMeter self) {
  PetscFunctionBeginUser;
  HjProblem problem = self->table->problem;
  HjGrid grid = self->grid;
  const HjFormula excluded = HjFormulaAtTime(problem, self->excluded, self->time);
  PetscCall(HjLargeAllocate(grid->num_local * sizeof(double), &self->mask));
  if (!HasExclusion(self)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(HjSample(problem, grid, &grid->block, NULL, 1, &excluded, self->mask));
  int has_nodes = false;
  for (size_t node = 0; node < grid->num_local; node++) {
    has_nodes |= self->mask[node] > 0;
    self->mask[node] = self->mask[node] > 0 ? 0 : NAN;
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &has_nodes, 1, MPI_INT, MPI_LOR, grid->comm));
  PetscCheck(has_nodes, grid->comm, HJ_ERROR_INPUT,
             "-exclude leaves out every node; it names the set where its comparison holds, or where it is <= 0");
  PetscFunctionReturn(PETSC_SUCCESS);
}

// This uses up the difference.
static PetscErrorCode MeasureDifference(HjMeter self, Vec *difference, HjNorms norms[]) {
  PetscFunctionBeginUser;
  const int m = self->table->problem->num_unknowns;
  const size_t size = self->grid->num_local;
  double *values;
  PetscCall(VecGetArray(*difference, &values));
  for (int c = 0; c < m && HasExclusion(self); c++)
    for (size_t node = 0; node < size; node++) values[(size_t)c * size + node] += self->mask[node];
  PetscCall(HjNormsMeasure(self->grid->comm, m, size, values, norms));
  PetscCall(VecRestoreArray(*difference, &values));
  PetscCall(VecDestroy(difference));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjMeterCompare(HjMeter meter, Vec one, Vec other, HjNorms norms[]) {
  PetscFunctionBeginUser;
  Vec difference;
  PetscCall(VecDuplicate(other, &difference));
  PetscCall(VecWAXPY(difference, -1, other, one));
  PetscCall(MeasureDifference(meter, &difference, norms));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The exact solution may be anything at nodes that are left out, or that no path reaches.
static PetscErrorCode SampleExact(HjMeter self, const double unknowns[], double exact[]) {
  PetscFunctionBeginUser;
  HjProblem problem = self->table->problem;
  HjGrid grid = self->grid;
  const int m = problem->num_unknowns;
  PetscCall(HjSampleData(problem, grid, &problem->exact, self->time, exact));
  for (size_t i = 0; i < (size_t)m * grid->num_local; i++)
    if (!isfinite(exact[i]) && !isfinite(unknowns[i] + self->mask[i % grid->num_local])) exact[i] = 0;
  PetscCall(HjRequireFinite(problem, grid, &grid->block, m, exact, "the exact solution", problem->exact.line));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CompareExact(HjMeter self, HjNorms norms[]) {
  PetscFunctionBeginUser;
  Vec error;
  const double *unknowns;
  double *exact;
  PetscCall(VecDuplicate(self->unknowns, &error));
  PetscCall(VecGetArrayRead(self->unknowns, &unknowns));
  PetscCall(VecGetArrayWrite(error, &exact));
  const PetscErrorCode status = SampleExact(self, unknowns, exact);
  PetscCall(VecRestoreArrayWrite(error, &exact));
  PetscCall(VecRestoreArrayRead(self->unknowns, &unknowns));
  PetscCall(VecAXPY(error, -1, self->unknowns));
  PetscCall(MeasureDifference(self, &error, norms));
  PetscFunctionReturn(status);
}

// This rank's part of an interpolated value, over the axes from `axis` on.
static double SumOwnNodes(HjGrid grid, const HjStencil stencils[], int axis, const double values[]) {
  if (axis == grid->dim) return *values;
  const size_t stride = HjBoxGetInnerSize(grid->dim, &grid->block, axis);
  double sum = 0;
  for (int k = 0; k < stencils[axis].width; k++) {
    const int index = HjAxisWrap(&grid->axes[axis], stencils[axis].first + k) - grid->block.start[axis];
    if (index >= 0 && index < grid->block.count[axis])
      sum += stencils[axis].weights[k] * SumOwnNodes(grid, stencils, axis + 1, values + (size_t)index * stride);
  }
  return sum;
}

// The stencils are wider than any scheme's, so that the error of interpolating stays out of the way.
static PetscErrorCode CompareRays(HjMeter self, HjNorms norms[]) {
  PetscFunctionBeginUser;
  HjProblem problem = self->table->problem;
  HjGrid grid = self->grid;
  const int m = problem->num_unknowns, first = 1 + problem->num_coordinates - grid->dim;
  // A point costs as much as 8^dim nodes, so with many axes only some are taken.
  const int stride = grid->dim > 4 ? 1 << (grid->dim - 4) : 1, count = (self->rays.count + stride - 1) / stride;
  const double *unknowns;
  double *errors;
  PetscCall(PetscCalloc1(m * count, &errors));
  PetscCall(VecGetArrayRead(self->unknowns, &unknowns));
  for (int n = 0; n < count && grid->num_local; n++) {
    HjStencil stencils[HJ_MAX_AXES] = {0};
    for (int a = 0; a < grid->dim; a++)
      stencils[a] =
          HjAxisGetValueStencil(&grid->axes[a], self->rays.places[(size_t)n * stride][first + a], HJ_MAX_STENCIL_WIDTH);
    for (int c = 0; c < m; c++)
      errors[c * count + n] = SumOwnNodes(grid, stencils, 0, unknowns + (size_t)c * grid->num_local);
  }
  PetscCall(VecRestoreArrayRead(self->unknowns, &unknowns));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, errors, m * count, MPI_DOUBLE, MPI_SUM, grid->comm));
  for (int c = 0; c < m; c++)
    for (int n = 0; n < count; n++) errors[c * count + n] -= self->rays.momenta[(size_t)n * stride][c];
  PetscCall(HjNormsMeasure(grid->comm, m, (size_t)count, errors, norms));
  PetscCall(PetscFree(errors));
  self->table->num_points = count;
  PetscFunctionReturn(PETSC_SUCCESS);
}

// This uses up the coarser level's solution.
static PetscErrorCode CompareCoarser(HjMeter self, const HjSolvedGrid *solved, HjStudyLevel *coarser) {
  PetscFunctionBeginUser;
  HjNorms *norms = coarser->errors[HJ_AGAINST_FINER];
  PetscCall(HjSubtractFiner(self->grid, self->unknowns, solved->grid, solved->unknowns));
  PetscCall(MeasureDifference(self, &self->unknowns, norms));
  const double gap = fabs(solved->energy - coarser->energy);
  norms[self->table->problem->num_unknowns] = (HjNorms){{gap, gap, gap}};
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Nothing is compared with the finest level later, so that needs no copy.
static PetscErrorCode Keep(HjMeter self, const HjSolvedGrid *solved) {
  PetscFunctionBeginUser;
  HjGrid grid = solved->grid;
  PetscCall(Forget(self));
  PetscCall(HjGridCreate(grid->comm, grid->dim, self->table->levels[self->table->num_done].axes, &self->grid));
  if (self->table->num_done == self->table->num_levels - 1) {
    self->unknowns = solved->unknowns;
    PetscCall(PetscObjectReference((PetscObject)self->unknowns));
  } else {
    PetscCall(VecDuplicate(solved->unknowns, &self->unknowns));
    PetscCall(VecCopy(solved->unknowns, self->unknowns));
  }
  PetscCall(FindMask(self));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjMeterAddLevel(HjMeter meter, const HjSolvedGrid *solved) {
  PetscFunctionBeginUser;
  HjStudyTable *table = meter->table;
  HjStudyLevel *level = &table->levels[table->num_done];
  const int m = table->problem->num_unknowns;
  if (table->num_done) PetscCall(CompareCoarser(meter, solved, level - 1));
  PetscCall(Keep(meter, solved));
  HjNorms sizes[HJ_MAX_RANK];
  PetscCall(HjNormsMeasureVector(meter->grid, m, meter->unknowns, sizes));
  for (int c = 0; c < m; c++) level->sizes[c] = sizes[c].of[HJ_NORM_LINF];
  level->energy = solved->energy;
  level->sizes[m] = fabs(solved->energy);
  level->algebraic_error = solved->algebraic_error;
  if (table->problem->exact.values) PetscCall(CompareExact(meter, level->errors[HJ_AGAINST_EXACT]));
  if (meter->rays.count) PetscCall(CompareRays(meter, level->errors[HJ_AGAINST_CHARACTERISTICS]));
  table->num_done++;
  PetscFunctionReturn(PETSC_SUCCESS);
}
