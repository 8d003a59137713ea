#include "readout/readout.h"

#include "formula/calculus.h"
#include "formula/evaluate.h"

#define MAX_INPUTS (HJ_MAX_AXES + HJ_MAX_RANK + HJ_MAX_COORDINATES)

// A point on an obstacle's outline, but for round-off, is not in it.
#define OUTLINE_TOLERANCE 1e-12

struct HjReadout_ {
  const HjStored *stored;
  bool is_scalar;
  int num_formulas, num_points;
  HjFormula *formulas;
  int num_fields, fields[HJ_MAX_RANK]; // Those in use.
  int slope_axes;                      // The same for the slopes of S, as bits.
  HjEvaluator evaluator, obstacles;
  const double *rows[MAX_INPUTS];
  double inputs[MAX_INPUTS][HJ_READOUT_SIZE]; // The point, the fields, and the slopes.
  double clearances[HJ_READOUT_SIZE];
  bool is_outside[HJ_READOUT_SIZE];
};

static bool IsUsed(HjReadout self, HjFormula variable) {
  for (int i = 0; i < self->num_formulas; i++)
    if (HjDependsOn(self->stored->problem->graph, self->formulas[i], 1, &variable)) return true;
  return false;
}

// S is always the first, since it tells where paths arrive.
static int ListInputs(HjReadout self, HjFormula variables[]) {
  const HjStored *stored = self->stored;
  for (int f = 0; f < stored->layout.num_fields && self->num_fields < HJ_MAX_RANK; f++) {
    if (!self->is_scalar && !IsUsed(self, stored->fields[f].formula)) continue;
    variables[self->num_fields] = stored->fields[f].formula;
    self->fields[self->num_fields++] = f;
  }
  int count = self->num_fields;
  for (int i = 0; self->is_scalar && i < stored->problem->num_coordinates; i++) {
    if (!IsUsed(self, stored->problem->scalar.gradient[i])) continue;
    variables[count++] = stored->problem->scalar.gradient[i];
    self->slope_axes |= 1 << (stored->layout.has_time + i);
  }
  return count;
}

PetscErrorCode HjReadoutCreate(const HjStored *stored, int count, const HjFormula formulas[], HjReadout *readout) {
  PetscFunctionBeginUser;
  PetscCall(PetscNew(readout));
  HjReadout self = *readout;
  HjProblem problem = stored->problem;
  const int dim = stored->layout.dim;
  self->stored = stored;
  self->is_scalar = !stored->is_auxiliary && problem->equation == HJ_EQUATION_SCALAR;
  self->num_formulas = count;
  PetscCall(PetscMalloc1(count, &self->formulas));
  PetscCall(PetscArraycpy(self->formulas, formulas, count));
  HjFormula variables[MAX_INPUTS];
  PetscCall(PetscArraycpy(variables, stored->axis_variables, dim));
  const int num_inputs = dim + ListInputs(self, variables + dim);
  for (int i = 0; i < MAX_INPUTS; i++) self->rows[i] = self->inputs[i];
  self->evaluator = HjEvaluatorCreate(problem->graph, num_inputs, variables, count, formulas);
  if (!self->is_scalar || !problem->scalar.num_obstacles) PetscFunctionReturn(PETSC_SUCCESS);
  HjFormula clearance = problem->scalar.obstacles[0].level;
  for (int i = 1; i < problem->scalar.num_obstacles; i++)
    clearance = HjMin(problem->graph, clearance, problem->scalar.obstacles[i].level);
  self->obstacles = HjEvaluatorCreate(problem->graph, dim, variables, 1, &clearance);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjReadoutDestroy(HjReadout *readout) {
  PetscFunctionBeginUser;
  HjReadout self = *readout;
  if (!self) PetscFunctionReturn(PETSC_SUCCESS);
  HjEvaluatorDestroy(&self->evaluator);
  HjEvaluatorDestroy(&self->obstacles);
  PetscCall(PetscFree(self->formulas));
  PetscCall(PetscFree(*readout));
  PetscFunctionReturn(PETSC_SUCCESS);
}

bool HjReadoutAddPoint(HjReadout readout, const double point[HJ_MAX_AXES], char message[]) {
  HjInterpolant interpolant = readout->stored->interpolant;
  const int dim = readout->stored->layout.dim, index = readout->num_points++;
  double inside[HJ_MAX_AXES];
  memcpy(inside, point, sizeof inside);
  readout->is_outside[index] = !HjInterpolantMoveTo(interpolant, inside);
  if (readout->is_outside[index]) return false;
  for (int d = 0; d < dim; d++) readout->inputs[d][index] = inside[d];
  double slopes[HJ_MAX_AXES] = {0};
  int next = dim;
  for (int i = 0; i < readout->num_fields; i++)
    readout->inputs[next++][index] =
        HjInterpolantGetValueAndSlopes(interpolant, readout->fields[i], readout->slope_axes, slopes, message);
  for (int d = 0; d < dim; d++)
    if (readout->slope_axes >> d & 1) readout->inputs[next++][index] = slopes[d];
  return true;
}

void HjReadoutFinish(HjReadout readout, double *const values[]) {
  HjEvaluatorRun(readout->evaluator, readout->num_points, readout->rows, values);
  if (readout->obstacles)
    HjEvaluatorRun(readout->obstacles, readout->num_points, readout->rows, (double *[]){readout->clearances});
  const double *first_field = readout->inputs[readout->stored->layout.dim];
  for (int k = 0; k < readout->num_points; k++) {
    const bool is_unreached =
        readout->is_scalar && (isinf(first_field[k]) || readout->clearances[k] < -OUTLINE_TOLERANCE);
    for (int i = 0; i < readout->num_formulas && (is_unreached || readout->is_outside[k]); i++)
      values[i][k] =
          !readout->is_outside[k] && readout->formulas[i] == readout->stored->fields[0].formula ? INFINITY : NAN;
  }
  readout->num_points = 0;
}
