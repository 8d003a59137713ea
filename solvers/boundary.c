#include "solvers/boundary.h"

#include "formula/calculus.h"
#include "solvers/sample.h"

HjFormula HjAlongIntegration(HjProblem problem, HjFormula term) {
  return problem->has_time && problem->time.upper < problem->time.lower ? HjNegate(problem->graph, term) : term;
}

// The index of an axis among the problem's coordinates, or -1 for time.
static int GetCoordinate(HjProblem problem, HjGrid grid, int axis) {
  return axis - (grid->dim - problem->num_coordinates);
}

const HjData *HjFaceGetData(HjProblem problem, HjGrid grid, int axis, HjSide side) {
  const int coordinate = GetCoordinate(problem, grid, axis);
  if (coordinate < 0) return side == HJ_LOWER && problem->initial.values ? &problem->initial : NULL;
  // A grid that stops short of a caustic has lost that face.
  const HjCoordinate *range = &problem->coordinates[coordinate];
  const bool is_kept =
      side == HJ_LOWER ? grid->axes[axis].lower == range->lower : grid->axes[axis].upper == range->upper;
  return is_kept && problem->boundary[coordinate][side].values ? &problem->boundary[coordinate][side] : NULL;
}

const char *HjSideGetSuffix(HjSide side) { return side == HJ_LOWER ? "_min" : "_max"; }

HjFormula HjKeepBetweenBounds(HjProblem problem, HjFormula value, bool includes_moving) {
  for (int side = HJ_UPPER; side >= HJ_LOWER; side--) {
    const HjFormula *bound = problem->scalar.bounds[side].values;
    if (bound && (includes_moving || !HjDependsOn(problem->graph, *bound, 1, &problem->time.variable)))
      value = HjBinary(problem->graph, side == HJ_UPPER ? HJ_OP_MIN : HJ_OP_MAX, value, *bound);
  }
  return value;
}

HjFormula HjFormulaOnData(HjProblem problem, const HjData *data, HjFormula formula) {
  for (int c = 0; c < problem->num_unknowns; c++)
    formula = HjSubstitute(problem->graph, formula, 1, &problem->unknowns[c].formula, &data->values[c]);
  return formula;
}

HjFormula HjFaceGetInflow(HjProblem problem, HjGrid grid, int axis, HjSide side, const HjData *data) {
  HjGraph graph = problem->graph;
  HjFormula normal = HJ_ZERO, total = HJ_ZERO;
  for (int a = 0; a < grid->dim; a++) {
    const int coordinate = GetCoordinate(problem, grid, a);
    const HjFormula flow = coordinate < 0 ? HJ_ONE : HjAlongIntegration(problem, problem->section.flow[coordinate]);
    const HjFormula rate = HjDiv(graph, flow, HjNumber(graph, fabs(grid->axes[a].upper - grid->axes[a].lower)));
    total = HjAdd(graph, total, HjAbs(graph, rate));
    if (a == axis) normal = side == HJ_LOWER ? rate : HjNegate(graph, rate);
  }
  const HjFormula share = HjBinary(graph, HJ_OP_RATIO, normal, total);
  return data ? HjFormulaOnData(problem, data, share) : share;
}

HjFormula HjFaceBinds(HjProblem problem, HjGrid grid, int axis, HjSide side) {
  if (problem->equation == HJ_EQUATION_SCALAR || GetCoordinate(problem, grid, axis) < 0) return HJ_ONE;
  const HjFormula inflow = HjFaceGetInflow(problem, grid, axis, side, HjFaceGetData(problem, grid, axis, side));
  return HjBinary(problem->graph, HJ_OP_LESS, HjNumber(problem->graph, HJ_TANGENT_INFLOW), inflow);
}

// Flow along a face seems to enter by as much as the solution's error. Beside data that does enter, a little is
// harmless.
double HjFaceGetInflowTolerance(HjProblem problem, HjGrid grid, int axis, HjSide side, double error) {
  const double most = 3e-2;
  return HjFaceGetData(problem, grid, axis, side) ? most : fmax(1e-6, fmin(error, most));
}

HjFaceKind HjFaceGetKind(HjProblem problem, HjGrid grid, int axis, HjSide side) {
  if (!HjGridHasFace(grid, axis, side)) return HJ_FACE_NONE;
  if (problem->equation == HJ_EQUATION_SECTION || GetCoordinate(problem, grid, axis) < 0) return HJ_FACE_FIXED;
  if (problem->has_time && !HjFaceGetData(problem, grid, axis, side)) return HJ_FACE_LINEAR;
  return HjIsStepped(problem, grid) ? HJ_FACE_FIXED : HJ_FACE_WEAK;
}

PetscErrorCode HjFacesFill(HjProblem problem, HjGrid grid, HjFace faces[][2]) {
  PetscFunctionBeginUser;
  const int m = problem->num_unknowns;
  HjFormula *formulas;
  PetscCall(PetscMalloc1(m, &formulas));
  for (int a = 0; a < grid->dim; a++)
    for (int side = 0; side < 2; side++) {
      const HjBox box = HjGridGetFace(grid, a, side);
      const HjData *data = HjFaceGetData(problem, grid, a, side);
      const size_t size = HjBoxGetSize(grid->dim, &box);
      if (!data) continue;
      const HjFormula binds = HjFaceBinds(problem, grid, a, side), unbound = HjNumber(problem->graph, NAN);
      for (int c = 0; c < m; c++) formulas[c] = HjIf(problem->graph, binds, data->values[c], unbound);
      PetscCall(PetscMalloc1(size * (size_t)m, &faces[a][side].data));
      PetscCall(HjSample(problem, grid, &box, NULL, m, formulas, faces[a][side].data));
    }
  PetscCall(PetscFree(formulas));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjFacesDestroy(HjFace faces[][2]) {
  PetscFunctionBeginUser;
  for (int a = 0; a < HJ_MAX_AXES; a++)
    for (int side = 0; side < 2; side++) PetscCall(PetscFree(faces[a][side].data));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// One unknown of the blend. Each face's data is carried along the normal, and counts little where it does not bind.
static HjFormula BlendFaces(HjProblem problem, HjGrid grid, int unknown) {
  HjGraph graph = problem->graph;
  HjFormula sum = HJ_ZERO, total = HJ_ZERO;
  for (int a = 0; a < grid->dim; a++)
    for (int side = 0; side < 2; side++) {
      const HjData *data = HjFaceGetData(problem, grid, a, side);
      if (!data) continue;
      const HjAxis *axis = &grid->axes[a];
      const HjFormula x = problem->coordinates[a].variable,
                      face = HjNumber(graph, side == HJ_LOWER ? axis->lower : axis->upper);
      const HjFormula depth = HjDiv(graph, HjSub(graph, x, face), HjNumber(graph, axis->upper - axis->lower));
      const HjFormula trust = HjAdd(graph, HjFaceBinds(problem, grid, a, side), HjNumber(graph, 1e-6));
      const HjFormula weight = HjDiv(graph, HjSubstitute(graph, trust, 1, &x, &face),
                                     HjAdd(graph, HjMul(graph, depth, depth), HjNumber(graph, 1e-3)));
      sum = HjAdd(graph, sum, HjMul(graph, weight, HjSubstitute(graph, data->values[unknown], 1, &x, &face)));
      total = HjAdd(graph, total, weight);
    }
  return HjBinary(graph, HJ_OP_RATIO, sum, total);
}

PetscErrorCode HjExtendData(HjProblem problem, HjGrid grid, Vec state) {
  PetscFunctionBeginUser;
  HjFormula *formulas;
  double *values;
  PetscCall(PetscMalloc1(problem->num_unknowns, &formulas));
  for (int c = 0; c < problem->num_unknowns; c++) {
    if (!problem->initial.values) formulas[c] = BlendFaces(problem, grid, c);
    else formulas[c] = HjFormulaAtTime(problem, problem->initial.values[c], problem->time.lower);
  }
  PetscCall(VecGetArrayWrite(state, &values));
  PetscCall(HjSample(problem, grid, &grid->block, NULL, problem->num_unknowns, formulas, values));
  PetscCall(VecRestoreArrayWrite(state, &values));
  PetscCall(PetscFree(formulas));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjRefuseInflow(HjProblem problem, HjGrid grid, int axis, HjSide side, const char *place) {
  const char *name = HjAxisGetMeaning(problem, grid, axis)->name, *suffix = HjSideGetSuffix(side);
  const HjData *data = HjFaceGetData(problem, grid, axis, side);
  PetscCheck(!data, grid->comm, HJ_ERROR_INPUT,
             "%s: the flow enters through %s%s at %s, where the data of that face points outward and so does not bind; "
             "give data that points inward there",
             HjProblemLocate(problem, data->line), name, suffix, place);
  SETERRQ(grid->comm, HJ_ERROR_INPUT,
          "%s: the flow enters through %s%s (at %s), which has no data; add %s%s under boundary, or change the range",
          HjProblemLocate(problem, HjAxisGetMeaning(problem, grid, axis)->line), name, suffix, place, name, suffix);
}

PetscErrorCode HjNameExtrapolatedFace(HjProblem problem, HjGrid grid, int axis, HjSide side, PetscViewer progress) {
  PetscFunctionBeginUser;
  if (progress)
    PetscCall(PetscViewerASCIIPrintf(
        progress, "Characteristics enter through %s%s, which has no data; S is extrapolated linearly there\n",
        HjAxisGetMeaning(problem, grid, axis)->name, HjSideGetSuffix(side)));
  PetscFunctionReturn(PETSC_SUCCESS);
}
