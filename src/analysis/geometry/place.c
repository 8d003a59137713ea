#include "analysis/geometry/place.h"

#include <math.h>

#include "problem/reader.h"

static PetscErrorCode TurnIntoMomenta(const HjGeometry *geometry, const double velocities[], HjPhasePoint *place) {
  PetscFunctionBeginUser;
  HjProblem problem = geometry->problem;
  double *momenta = &place->values[HjTrialMomentum(&geometry->trial, 0)];
  HjFormula given[HJ_MAX_RANK], formulas[HJ_MAX_RANK];
  int num_velocities = 0, num_momenta = 0;
  for (int a = 0; a < geometry->rank; a++) {
    given[a] = HjNumber(geometry->graph, velocities[a]);
    num_velocities += !isnan(velocities[a]);
    num_momenta += !isnan(momenta[a]);
  }
  if (!num_velocities) PetscFunctionReturn(PETSC_SUCCESS);
  MPI_Comm comm = problem->reader->document.comm;
  PetscCheck(num_velocities == geometry->rank && !num_momenta, comm, HJ_ERROR_INPUT,
             "-at: give the velocity of every free direction, or momenta alone");
  PetscCheck(HjMotionGetMomenta(problem->mechanics.motion, problem->mechanics.samples, given, formulas), comm,
             HJ_ERROR_INPUT, "-at: velocities do not fix the momenta under this Hamiltonian; give the momenta");
  HjTrialEvaluateAt(&geometry->trial, place->values, geometry->rank, formulas, momenta);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjPhasePointRead(const HjGeometry *geometry, const char *text, HjPhasePoint *place) {
  PetscFunctionBeginUser;
  HjProblem problem = geometry->problem;
  const HjTrial *trial = &geometry->trial;
  const char *names[HJ_MAX_PHASE + HJ_MAX_RANK];
  double values[HJ_MAX_PHASE + HJ_MAX_RANK];
  for (int i = 0; i < geometry->dim; i++) names[i] = problem->coordinates[i].name;
  names[HjTrialTime(trial)] = "t";
  names[HjTrialAction(trial)] = "S";
  for (int a = 0; a < geometry->rank; a++) {
    const int direction = problem->mechanics.motion->directions[a];
    names[HjTrialMomentum(trial, a)] = problem->mechanics.momenta[direction];
    names[trial->count + a] = problem->mechanics.velocities[direction];
  }
  PetscCall(HjProblemReadValues(problem, "-at", text ? text : "", trial->count + geometry->rank, names, values));
  place->is_given = text;
  memcpy(place->values, values, trial->count * sizeof *values);
  double *time = &place->values[HjTrialTime(trial)];
  if (text && isnan(*time)) *time = problem->has_time && problem->time.has_range ? problem->time.lower : 0;
  PetscCall(TurnIntoMomenta(geometry, &values[trial->count], place));
  PetscFunctionReturn(PETSC_SUCCESS);
}
