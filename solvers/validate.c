#include "solvers/validate.h"

#include "solvers/boundary.h"
#include "solvers/sample.h"

// Evaluate formulas one at a time, which keeps the memory small, and refuse any that is not finite.
static PetscErrorCode RequireFinite(HjProblem problem, HjGrid grid, const HjBox *box, double time, int count,
                                    const HjFormula formulas[], const char *what, int line) {
  PetscFunctionBeginUser;
  double *values;
  PetscErrorCode status = PETSC_SUCCESS;
  char subject[128];
  PetscCall(PetscSNPrintf(subject, sizeof subject, isnan(time) ? "%s" : "%s at t = %.6g", what, time));
  PetscCall(PetscMalloc1(HjBoxGetSize(grid->dim, box), &values));
  for (int k = 0; k < count && !status; k++) {
    PetscCall(
        HjSample(problem, grid, box, NULL, 1, (HjFormula[]){HjFormulaAtTime(problem, formulas[k], time)}, values));
    status = HjRequireFinite(problem, grid, box, 1, values, subject, line);
  }
  PetscCall(PetscFree(values));
  PetscFunctionReturn(status);
}

// A formula that is 0 where the largest parts of the system without the solution are all finite, and NaN elsewhere.
// Parts behind an if(), min() or max() may be guarded by it, and are left out.
static PetscErrorCode FormFiniteTest(HjProblem problem, HjFormula *test) {
  PetscFunctionBeginUser;
  HjGraph graph = problem->graph;
  const int size = HjGraphGetSize(graph);
  bool *varies, *is_needed;
  PetscCall(PetscCalloc2(size, &varies, size, &is_needed));
  for (int c = 0; c < problem->num_unknowns; c++) varies[problem->unknowns[c].formula] = true;
  if (problem->equation == HJ_EQUATION_SCALAR) {
    for (int i = 0; i < problem->num_coordinates; i++) varies[problem->scalar.gradient[i]] = true;
    is_needed[problem->scalar.hamiltonian] = true;
  } else {
    for (int i = 0; i < problem->num_coordinates; i++) is_needed[problem->section.flow[i]] = true;
    for (int c = 0; c < problem->num_unknowns; c++) is_needed[problem->section.force[c]] = true;
    is_needed[problem->section.hamiltonian] = true;
  }
  for (HjFormula formula = 0; formula < size; formula++) {
    const HjNode node = HjGraphGetNode(graph, formula);
    for (int k = 0; k < HjOpGetArity(node.op); k++) varies[formula] |= varies[node.operands[k]];
  }

  *test = HJ_ZERO;
  for (HjFormula formula = size - 1; formula >= 0; formula--) {
    const HjNode node = HjGraphGetNode(graph, formula);
    if (!is_needed[formula]) continue;
    if (!varies[formula]) {
      const HjFormula is_finite = HjBinary(graph, HJ_OP_LESS, HjAbs(graph, formula), HjNumber(graph, INFINITY));
      *test = HjIf(graph, is_finite, *test, HjNumber(graph, NAN));
    } else if (node.op != HJ_OP_IF && node.op != HJ_OP_MIN && node.op != HJ_OP_MAX)
      for (int k = 0; k < HjOpGetArity(node.op); k++) is_needed[node.operands[k]] = true;
  }
  PetscCall(PetscFree2(varies, is_needed));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ValidateSystem(HjProblem problem, HjGrid grid, const HjBox *box, double time) {
  PetscFunctionBeginUser;
  HjFormula test;
  PetscCall(FormFiniteTest(problem, &test));
  const char *what = problem->mechanics.motion->is_lagrangian
                         ? "the mass matrix is singular, or a formula of the system or its derivative"
                         : "a formula of the system, or its derivative,";
  PetscCall(RequireFinite(problem, grid, box, time, 1, &test, what, problem->system_line));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The greatest value of a formula on a box, over all ranks, and its place.
static PetscErrorCode FindGreatest(HjProblem problem, HjGrid grid, const HjBox *box, const HjNodeVariables *fields,
                                   HjFormula formula, double *greatest, char place[HJ_MESSAGE_SIZE / 2]) {
  PetscFunctionBeginUser;
  const size_t size = HjBoxGetSize(grid->dim, box);
  double *values;
  PetscCall(PetscMalloc1(size, &values));
  PetscCall(HjSample(problem, grid, box, fields, 1, &formula, values));
  PetscCall(HjLocateGreatest(problem, grid, box, 1, values, greatest, place, HJ_MESSAGE_SIZE / 2));
  PetscCall(PetscFree(values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Where a face's data binds on an edge, it gives the flow through the other face of that edge.
static PetscErrorCode ValidateEdges(HjProblem problem, HjGrid grid, int axis, HjSide side) {
  PetscFunctionBeginUser;
  HjGraph graph = problem->graph;
  const HjData *data = HjFaceGetData(problem, grid, axis, side);
  const HjFormula binds = HjFaceBinds(problem, grid, axis, side);
  for (int a = 0; a < grid->dim; a++)
    for (int s = 0; s < 2; s++) {
      if (a == axis || !HjAxisHasFaces(&grid->axes[a]) || HjFaceGetData(problem, grid, a, s)) continue;
      HjBox edge = HjGridGetFace(grid, axis, side);
      const HjBox other = HjGridGetFace(grid, a, s);
      edge.start[a] = other.start[a];
      edge.count[a] = other.count[a];
      double greatest;
      char place[HJ_MESSAGE_SIZE / 2];
      PetscCall(FindGreatest(problem, grid, &edge, NULL,
                             HjMul(graph, binds, HjFaceGetInflow(problem, grid, a, s, data)), &greatest, place));
      if (greatest > sqrt(HJ_TANGENT_INFLOW)) PetscCall(HjRefuseInflow(problem, grid, a, s, place));
    }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Everything on a face is finite. For a section's data, raise `greatest_inflow` to that of HjFaceGetInflow().
static PetscErrorCode ValidateFace(HjProblem problem, HjGrid grid, int axis, HjSide side, double time,
                                   double *greatest_inflow) {
  PetscFunctionBeginUser;
  const HjBox face = HjGridGetFace(grid, axis, side);
  const HjData *data = HjFaceGetData(problem, grid, axis, side);
  // A march checks the system where paths go, which need not be the whole face.
  if (!problem->scalar.num_sources && !problem->scalar.num_obstacles)
    PetscCall(ValidateSystem(problem, grid, &face, time));
  if (!data) PetscFunctionReturn(PETSC_SUCCESS);
  const char *what = data == &problem->initial ? "the initial data" : "the boundary data";
  PetscCall(RequireFinite(problem, grid, &face, time, problem->num_unknowns, data->values, what, data->line));
  if (problem->equation == HJ_EQUATION_SCALAR) PetscFunctionReturn(PETSC_SUCCESS);

  double greatest;
  char place[HJ_MESSAGE_SIZE / 2];
  const HjFormula inflow = HjFormulaAtTime(problem, HjFaceGetInflow(problem, grid, axis, side, data), time);
  PetscCall(RequireFinite(problem, grid, &face, time, 1, &inflow, "the velocity of the data", data->line));
  PetscCall(FindGreatest(problem, grid, &face, NULL, inflow, &greatest, place));
  *greatest_inflow = fmax(*greatest_inflow, greatest);
  PetscFunctionReturn(PETSC_SUCCESS);
}

// A face that a section's file names must let something in. When stepping, look at ever more times until it does.
static PetscErrorCode ValidateFaceOverTime(HjProblem problem, HjGrid grid, int axis, HjSide side) {
  PetscFunctionBeginUser;
  enum { NUM_TIMES = 200 };
  const HjData *data = HjFaceGetData(problem, grid, axis, side);
  const bool must_enter = data && !data->is_from_all && problem->equation == HJ_EQUATION_SECTION;
  const bool is_stepped = HjIsStepped(problem, grid);
  double greatest = 0;
  for (int k = 0; k == 0 || (is_stepped && must_enter && greatest <= HJ_TANGENT_INFLOW && k < NUM_TIMES); k++) {
    const double share = fmod(k * 0.6180339887, 1),
                 time = problem->time.lower + share * (problem->time.upper - problem->time.lower);
    PetscCall(ValidateFace(problem, grid, axis, side, is_stepped ? time : NAN, &greatest));
  }
  PetscCheck(!must_enter || greatest > HJ_TANGENT_INFLOW, grid->comm, HJ_ERROR_INPUT,
             "%s: nothing enters through %s%s, since the velocity of its data never points inward; give the data on "
             "the face where the flow enters, or check its sign",
             HjProblemLocate(problem, data->line), HjAxisGetMeaning(problem, grid, axis)->name, HjSideGetSuffix(side));
  if (data && !is_stepped && problem->equation == HJ_EQUATION_SECTION)
    PetscCall(ValidateEdges(problem, grid, axis, side));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjValidateFormulas(HjProblem problem, HjGrid grid, double time) {
  PetscFunctionBeginUser;
  PetscCall(ValidateSystem(problem, grid, &grid->block, time));
  for (int side = 0; side < 2; side++) {
    const HjData *bound = &problem->scalar.bounds[side];
    if (bound->values)
      PetscCall(RequireFinite(problem, grid, &grid->block, time, 1, bound->values, "the bound", bound->line));
    for (int a = 0; a < grid->dim; a++)
      if (HjAxisHasFaces(&grid->axes[a])) PetscCall(ValidateFace(problem, grid, a, side, time, &(double){0}));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjValidateData(HjProblem problem, HjGrid grid) {
  PetscFunctionBeginUser;
  for (int a = 0; a < grid->dim; a++)
    for (int side = 0; side < 2 && HjAxisHasFaces(&grid->axes[a]); side++)
      PetscCall(ValidateFaceOverTime(problem, grid, a, side));
  if (!problem->has_time && problem->initial.values)
    PetscCall(RequireFinite(problem, grid, &grid->block, NAN, problem->num_unknowns, problem->initial.values,
                            "the first guess", problem->initial.line));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FindInflow(HjProblem problem, HjGrid grid, const double state[], int axis, HjSide side,
                                 double *greatest, char place[HJ_MESSAGE_SIZE / 2]) {
  PetscFunctionBeginUser;
  const HjBox face = HjGridGetFace(grid, axis, side);
  const size_t size = HjBoxGetSize(grid->dim, &face);
  const int m = problem->num_unknowns;
  HjFormula *variables;
  double *values;
  PetscCall(PetscMalloc2(m, &variables, size * (size_t)m, &values));
  for (int c = 0; c < m; c++) variables[c] = problem->unknowns[c].formula;
  if (size) HjGridCopyPlane(grid, m, state, axis, face.start[axis], values);

  // Leave out the nodes where data binds, be it another face's on an edge.
  HjFormula inflow = HjFaceGetInflow(problem, grid, axis, side, NULL);
  for (int a = 0; a < grid->dim; a++)
    for (int s = 0; s < 2; s++) {
      if (!HjFaceGetData(problem, grid, a, s)) continue;
      const HjFormula end = HjNumber(problem->graph, s == HJ_LOWER ? grid->axes[a].lower : grid->axes[a].upper);
      const HjFormula is_there =
          HjBinary(problem->graph, HJ_OP_EQUAL, HjAxisGetMeaning(problem, grid, a)->variable, end);
      inflow = HjIf(problem->graph, HjMul(problem->graph, is_there, HjFaceBinds(problem, grid, a, s)), HJ_ZERO, inflow);
    }
  PetscCall(FindGreatest(problem, grid, &face, &(HjNodeVariables){m, variables, values}, inflow, greatest, place));
  PetscCall(PetscFree2(variables, values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjFindStrayInflow(HjProblem problem, HjGrid grid, Vec state, double error, HjStrayInflow *stray) {
  PetscFunctionBeginUser;
  const double *values;
  stray->is_found = false;
  PetscCall(VecGetArrayRead(state, &values));
  for (int face = 0; face < 2 * grid->dim && !stray->is_found; face++) {
    double greatest;
    stray->axis = face / 2;
    stray->side = face % 2;
    if (!HjAxisHasFaces(&grid->axes[stray->axis])) continue;
    PetscCall(FindInflow(problem, grid, values, stray->axis, stray->side, &greatest, stray->place));
    stray->is_found = greatest > HjFaceGetInflowTolerance(problem, grid, stray->axis, stray->side, error);
  }
  PetscCall(VecRestoreArrayRead(state, &values));
  PetscFunctionReturn(PETSC_SUCCESS);
}
