// What a caller may reach inside a solver that is set up.
#include "api/solver.h"

_Static_assert(HJ_MAX_SHAPE == HJ_MAX_AXES, "HjShape must hold any grid");

#define RequireSetUp(solver) HjSolverRequire(solver, (solver)->method.solution, "after HjSolverSetUp()")

#define RequireIndex(index, count)                                                                                     \
  PetscCheck((index) >= 0 && (index) < (count), PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,                             \
             "The " #index " must be from 0 to %d, not %d", (count)-1, index)

PetscErrorCode HjSolverGetSNES(HjSolver solver, SNES *snes) {
  PetscFunctionBeginUser;
  RequireSetUp(solver);
  *snes = solver->method.steady ? HjSteadyGetSNES(solver->method.steady) : NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSolverGetTS(HjSolver solver, TS *ts) {
  PetscFunctionBeginUser;
  RequireSetUp(solver);
  *ts = solver->method.evolution ? HjEvolutionGetTS(solver->method.evolution) : NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSolverGetSolution(HjSolver solver, Vec *unknowns, HjShape *shape) {
  PetscFunctionBeginUser;
  RequireSetUp(solver);
  HjGrid grid = solver->method.solution->grid;
  if (unknowns) *unknowns = solver->method.solution->unknowns;
  if (!shape) PetscFunctionReturn(PETSC_SUCCESS);
  *shape = (HjShape){.num_axes = grid->dim, .num_unknowns = solver->problem->num_unknowns};
  for (int d = 0; d < grid->dim; d++) {
    shape->num_nodes[d] = grid->axes[d].num_nodes;
    shape->start[d] = grid->block.start[d];
    shape->count[d] = grid->block.count[d];
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSolverGetUnknownName(HjSolver solver, int unknown, const char **name) {
  PetscFunctionBeginUser;
  RequireSetUp(solver);
  RequireIndex(unknown, solver->problem->num_unknowns);
  *name = solver->problem->unknowns[unknown].name;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSolverGetCoordinates(HjSolver solver, int axis, double coordinates[]) {
  PetscFunctionBeginUser;
  RequireSetUp(solver);
  HjGrid grid = solver->method.solution->grid;
  RequireIndex(axis, grid->dim);
  for (int i = 0; i < grid->axes[axis].num_nodes; i++) coordinates[i] = HjAxisGetCoordinate(&grid->axes[axis], i);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSolverGetFigures(HjSolver solver, HjFigures *figures) {
  PetscFunctionBeginUser;
  RequireSetUp(solver);
  const HjSolution *solution = solver->method.solution;
  *figures = (HjFigures){.steps = solution->steps,
                         .nonlinear_iterations = solution->nonlinear_iterations,
                         .linear_iterations = solution->linear_iterations,
                         .solve_seconds = solution->solve_seconds,
                         .error_estimate = solution->error_estimate,
                         .error_linf = solution->error_linf,
                         .energy = solution->has_energy ? solution->energy : NAN};
  PetscFunctionReturn(PETSC_SUCCESS);
}
