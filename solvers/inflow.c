#include "solvers/inflow.h"

#include "formula/calculus.h"
#include "solvers/boundary.h"
#include "solvers/sample.h"

enum { SCALAR_ITERATIONS = 6 };

// Values on this rank's part of a face, each of shape [unknown][node].
typedef struct {
  HjLevel level;
  int axis;
  HjSide side;
  HjBox box;
  size_t size;
  double spacing;     // From the face to the next node, with its sign.
  double *value;      // Of the state.
  double *difference; // The state's normal derivative, times the spacing.
  double *slope;      // The normal derivative, as far as it is known.
  double *update;     // Newton's correction to it, and then, once per node, the speed along the axis.
} Face;

// At the scheme's order: near a tangent point two roots lie close, and a cruder slope would lead to the wrong one.
static void Measure(Face *face, const double state[]) {
  HjGrid grid = face->level->grid;
  const HjAxis *axis = &grid->axes[face->axis];
  const int m = face->level->num_unknowns, node = face->box.start[face->axis];
  const size_t count = (size_t)m * face->size;
  const HjStencil stencil =
      HjAxisGetSlopeStencil(axis, HjAxisGetCoordinate(axis, node), face->level->scheme->order + 1);
  memset(face->slope, 0, count * sizeof *face->slope);
  for (int k = 0; k < stencil.width; k++) {
    HjGridCopyPlane(grid, m, state, face->axis, stencil.first + k, face->value);
    for (size_t i = 0; i < count; i++) face->slope[i] += stencil.weights[k] * face->value[i];
  }
  HjGridCopyPlane(grid, m, state, face->axis, node, face->value);
  for (size_t i = 0; i < count; i++) face->difference[i] = face->slope[i] * face->spacing;
}

// A residual on a face: the unknowns are the data, whose derivatives along the face are known.
static HjFormula FormResidual(const Face *face, const HjFormula normal[], int unknown) {
  HjProblem problem = face->level->scheme->problem;
  HjGraph graph = problem->graph;
  HjGrid grid = face->level->grid;
  const HjData *data = HjFaceGetData(problem, grid, face->axis, face->side);
  const int first = grid->dim - problem->num_coordinates;
  HjFormula slopes[HJ_MAX_AXES] = {HJ_ZERO}, residual;
  for (int a = 0; a < grid->dim; a++)
    slopes[a] = a == face->axis
                    ? normal[unknown]
                    : HjDerivative(graph, data->values[unknown], HjAxisGetMeaning(problem, grid, a)->variable);
  if (problem->equation == HJ_EQUATION_SCALAR)
    residual = HjSubstitute(graph, problem->scalar.hamiltonian, problem->num_coordinates, problem->scalar.gradient,
                            slopes + first);
  else {
    residual = HjNegate(graph, problem->section.force[unknown]);
    for (int a = first; a < grid->dim; a++)
      residual = HjAdd(graph, residual, HjMul(graph, problem->section.flow[a - first], slopes[a]));
  }
  return HjFormulaOnData(problem, data, first ? HjAdd(graph, slopes[0], residual) : residual);
}

static PetscErrorCode SolveForSlopes(Face *face) {
  PetscFunctionBeginUser;
  HjProblem problem = face->level->scheme->problem;
  const int m = problem->num_unknowns;
  HjFormula *normal, *formulas;
  PetscCall(PetscMalloc2(m, &normal, m + 1, &formulas));
  for (int c = 0; c < m; c++) {
    normal[c] = HjVariable(problem->graph);
    const HjFormula residual = FormResidual(face, normal, c);
    formulas[m] = HjDerivative(problem->graph, residual, normal[c]);
    formulas[c] = HjDiv(problem->graph, residual, formulas[m]);
  }
  for (int k = 0; k < (problem->equation == HJ_EQUATION_SCALAR ? SCALAR_ITERATIONS : 1); k++) {
    PetscCall(HjSample(problem, face->level->grid, &face->box, &(HjFields){m, normal, face->slope}, m + 1, formulas,
                       face->update));
    for (size_t i = 0; i < (size_t)m * face->size; i++) face->slope[i] -= face->update[i];
  }
  PetscCall(PetscFree2(normal, formulas));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// `typical` is the difference between neighbours that a solution of this size might have.
static bool IsSound(const Face *face, size_t node, double typical) {
  HjProblem problem = face->level->scheme->problem;
  const HjFace *data = &face->level->block.faces[face->axis][face->side];
  for (size_t i = node; i < (size_t)problem->num_unknowns * face->size; i += face->size) {
    const double scale = fabs(face->difference[i]) + typical;
    if (isnan(data->data[i]) || !(fabs(face->slope[i] * face->spacing - face->difference[i]) <= 2 * scale))
      return false;
    if (data->kind != HJ_FACE_WEAK) continue;
    // A scalar problem's data binds if the state has it, and the root is that of an entering characteristic.
    const double direction = problem->has_time ? problem->time.upper - problem->time.lower : 1;
    return fabs(face->value[i] - data->data[i]) <= 0.05 * scale &&
           fabs(face->update[i] * face->spacing) <= 1e-9 * scale &&
           face->update[face->size + node] * direction * face->spacing > 0;
  }
  return true;
}

static PetscErrorCode FindOnFace(HjLevel level, const double state[], int axis, HjSide side, double typical) {
  PetscFunctionBeginUser;
  HjGrid grid = level->grid;
  const int inward = side == HJ_LOWER ? 1 : -1;
  Face face = {.level = level,
               .axis = axis,
               .side = side,
               .box = HjGridGetFace(grid, axis, side),
               .spacing = inward * HjAxisGetSpacing(&grid->axes[axis])};
  face.size = HjBoxGetSize(grid->dim, &face.box);
  const size_t count = (size_t)level->num_unknowns * face.size;
  PetscCall(PetscMalloc3(count, &face.value, count, &face.difference, count + face.size, &face.update));
  if (!level->inflow[axis][side]) PetscCall(PetscMalloc1(count, &level->inflow[axis][side]));
  face.slope = level->inflow[axis][side];

  Measure(&face, state);
  PetscCall(SolveForSlopes(&face));
  for (size_t node = 0; node < face.size; node++) {
    const double factor = IsSound(&face, node, typical / grid->axes[axis].num_nodes) ? face.spacing : NAN;
    for (size_t i = node; i < count; i += face.size) face.slope[i] *= factor;
  }
  PetscCall(PetscFree3(face.value, face.difference, face.update));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjLevelFindInflowSlopes(HjLevel level, Vec state) {
  PetscFunctionBeginUser;
  if (level->scheme->order == 1) PetscFunctionReturn(PETSC_SUCCESS);
  const double *values;
  double size;
  PetscCall(VecNorm(state, NORM_2, &size));
  PetscCall(VecGetArrayRead(state, &values));
  for (int a = 0; a < level->grid->dim; a++)
    for (int side = 0; side < 2; side++)
      if (level->block.faces[a][side].data)
        PetscCall(FindOnFace(level, values, a, side, size / sqrt((double)level->grid->num_global)));
  PetscCall(VecRestoreArrayRead(state, &values));
  PetscFunctionReturn(PETSC_SUCCESS);
}
