#include "domain/domain.h"

#include "domain/poles.h"

// A turn across a pole is half a period if it is this close to it, in periods.
#define TURN_TOLERANCE 1e-3

// How far crossing a pole moves a coordinate, as a share of its range.
static double GetTurn(HjProblem problem, const double twists[], int coordinate) {
  return M_PI * fabs(twists[coordinate]) /
         (problem->coordinates[coordinate].upper - problem->coordinates[coordinate].lower);
}

static void FindSymmetry(HjProblem problem, int polar, HjAxis *axis) {
  const int n = problem->num_coordinates;
  double twists[HJ_MAX_RANK];
  HjPoleFindTwists(problem, polar, HJ_LOWER, twists);
  for (int i = 0; i < n; i++)
    if (twists[i] != 0 && problem->coordinates[i].is_periodic) axis->turned |= HJ_AXIS_BIT(n, i);
  for (int side = 0; side < 2 && problem->equation == HJ_EQUATION_SECTION; side++)
    axis->odd[side] = HjPoleFindOdd(problem, polar, side, axis->turned);
}

void HjProblemGetAxes(HjProblem problem, HjAxis axes[]) {
  for (int i = 0; i < problem->num_coordinates; i++) {
    const HjCoordinate *coordinate = &problem->coordinates[i];
    axes[i] = (HjAxis){.lower = coordinate->lower,
                       .upper = coordinate->upper,
                       .num_nodes = coordinate->num_points,
                       .is_periodic = coordinate->is_periodic};
    if (coordinate->is_stretched)
      axes[i].stretch = (HjStretch){problem->graph,
                                    coordinate->stretch,
                                    coordinate->stretch_variable,
                                    coordinate->lower,
                                    coordinate->upper - coordinate->lower,
                                    {0, 1}};
    if (coordinate->has_poles) FindSymmetry(problem, i, &axes[i]);
  }
}

int HjProblemFindEulerAngle(HjProblem problem, const HjAxis axes[]) {
  for (int i = 0; i < problem->num_coordinates; i++)
    if (axes[i].turned & (axes[i].turned - 1)) return i;
  return -1;
}

static PetscErrorCode ValidateTurns(MPI_Comm comm, HjProblem problem, const HjAxis axes[], int polar, HjSide side) {
  PetscFunctionBeginUser;
  const int n = problem->num_coordinates;
  const char *name = problem->coordinates[polar].name;
  double twists[HJ_MAX_RANK];
  HjPoleFindTwists(problem, polar, side, twists);
  for (int i = 0; i < n; i++) {
    const HjCoordinate *other = &problem->coordinates[i];
    const bool is_turned = axes[polar].turned & HJ_AXIS_BIT(n, i);
    if (!is_turned && twists[i] == 0) continue;
    PetscCheck(is_turned && fabs(GetTurn(problem, twists, i) - 0.5) < TURN_TOLERANCE && !other->is_stretched, comm,
               HJ_ERROR_INPUT,
               "%s: %s jumps where a path crosses a pole of %s, so it must be periodic and unstretched, and jump by "
               "half its range at both poles, as an Euler angle with the range [0, 2*pi] does; use such angles",
               HjProblemLocate(problem, other->line), other->name, name);
    PetscCheck(
        axes[i].num_nodes % 2 == 0, comm, HJ_ERROR_INPUT,
        "%s: %s has %d points, but needs an even number so that its nodes face each other across the poles of %s; "
        "use %d here or in -points",
        HjProblemLocate(problem, other->line), other->name, axes[i].num_nodes, name, axes[i].num_nodes + 1);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ValidateData(MPI_Comm comm, HjProblem problem, const HjAxis axes[], int polar, HjSide side,
                                   const HjData *data) {
  PetscFunctionBeginUser;
  const HjCoordinate *coordinate = &problem->coordinates[polar];
  PetscCheck(!data->values || HjPoleIsRegular(problem, polar, side, &axes[polar], data), comm, HJ_ERROR_INPUT,
             "%s: this data or its velocity has no single value at the pole %s = %.4f, where no section then exists; "
             "give a field that is smooth on the sphere, or end the range of %s short of the poles and remove 'poles'",
             HjProblemLocate(problem, data->line), coordinate->name,
             side == HJ_LOWER ? coordinate->lower : coordinate->upper, coordinate->name);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjValidatePoles(MPI_Comm comm, HjProblem problem, const HjAxis axes[]) {
  PetscFunctionBeginUser;
  for (int polar = 0; polar < problem->num_coordinates; polar++)
    for (int side = 0; side < 2 && HjAxisHasPoles(&axes[polar]); side++) {
      PetscCall(ValidateTurns(comm, problem, axes, polar, side));
      if (problem->equation != HJ_EQUATION_SECTION) continue;
      if (problem->has_time) PetscCall(ValidateData(comm, problem, axes, polar, side, &problem->initial));
      for (int face = 0; face < 2 * problem->num_coordinates; face++)
        PetscCall(ValidateData(comm, problem, axes, polar, side, &problem->boundary[face / 2][face % 2]));
    }
  PetscFunctionReturn(PETSC_SUCCESS);
}
