#include "solvers/steady/estimate.h"

#include "solvers/norms.h"

// Kinks that the largest error falls faster than this beside, such as the tip of a point source, do not limit it.
#define KINKED_ORDER 3.0

// The reach of a tip: a share of each axis, or a number of the coarser grid's nodes if that is more.
#define TIP_SHARE 0.12
#define TIP_NODES 2.5

PetscErrorCode HjTrackClear(HjTrack *track) {
  PetscFunctionBeginUser;
  PetscCall(VecDestroy(&track->unknowns));
  *track = (HjTrack){.problem = track->problem, .study = track->study, .seconds = track->seconds};
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool IsNearTip(HjGrid grid, const double tip[], size_t node) {
  int index[HJ_MAX_AXES];
  HjBoxGetIndex(grid->dim, &grid->block, node, index);
  for (int a = 0; a < grid->dim; a++) {
    const HjAxis *axis = &grid->axes[a];
    const double distance = axis->is_periodic ? remainder(index[a] - tip[a], axis->num_nodes) : index[a] - tip[a];
    if (fabs(distance) > fmax(TIP_SHARE * axis->num_nodes, TIP_NODES)) return false;
  }
  return true;
}

// Interpolating around the tip of a point source errs at first order, which would hide a solution's higher one.
static PetscErrorCode LeaveOutTips(HjTrack *track) {
  PetscFunctionBeginUser;
  HjGrid grid = track->grid;
  double *values, tip[HJ_MAX_AXES];
  PetscCall(VecGetArray(track->unknowns, &values));
  for (int s = 0; s < track->problem->scalar.num_sources; s++) {
    const double *point = track->problem->scalar.sources[s].point;
    for (int a = 0; point && a < grid->dim; a++) tip[a] = HjAxisLocate(&grid->axes[a], point[a]);
    for (size_t node = 0; point && node < grid->num_local; node++)
      if (IsNearTip(grid, tip, node)) values[node] = NAN;
  }
  PetscCall(VecRestoreArray(track->unknowns, &values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// This uses up the last solution.
static PetscErrorCode MeasureGap(HjTrack *track, const HjSolvedGrid *solved) {
  PetscFunctionBeginUser;
  track->gaps[1] = track->gaps[0];
  track->gaps[0] = (HjGap){0};
  if (track->unknowns)
    PetscCall(HjGapMeasure(track->grid, track->unknowns, solved->grid, solved->unknowns, &track->gaps[0]));
  PetscCall(VecDestroy(&track->unknowns));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjTrackAdd(HjTrack *track, const HjSolvedGrid *solved) {
  PetscFunctionBeginUser;
  if (!solved) PetscFunctionReturn(HjTrackClear(track));
  if (track->study) PetscFunctionReturn(track->study->on_grid(track->study->context, solved));
  const double began = MPI_Wtime();
  PetscCall(MeasureGap(track, solved));
  track->grid = solved->grid;
  PetscCall(PetscObjectReference((PetscObject)solved->unknowns));
  track->unknowns = solved->unknowns;
  track->seconds += MPI_Wtime() - began;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjTrackFinish(HjTrack *track, const HjSolvedGrid *solved, HjSolution *solution) {
  PetscFunctionBeginUser;
  if (track->study) PetscFunctionReturn(HjTrackAdd(track, solved));
  const double began = MPI_Wtime();
  if (track->unknowns && solution->order > 1 && !solved->has_kinks && !HjGridsNest(track->grid, solved->grid))
    PetscCall(LeaveOutTips(track));
  PetscCall(MeasureGap(track, solved));
  solution->estimate.has_kinks = solved->has_kinks && !(HjGapsGetOrder(track->gaps) > KINKED_ORDER);
  solution->error_estimate = HjGapsEstimate(track->gaps, (HjOrders){0, solution->order}, &solution->estimate);
  solution->estimate.seconds = track->seconds + MPI_Wtime() - began;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjTrackArchive(HjTrack *track, HjGrid grid, int num_unknowns, HjArchive archive) {
  PetscFunctionBeginUser;
  bool is_present = track->unknowns;
  HjArchiveAskFor(archive, "coarser_solution", &is_present);
  if (!is_present) PetscFunctionReturn(PETSC_SUCCESS);
  track->grid = grid;
  if (!track->unknowns) PetscCall(HjGridCreateVector(grid, num_unknowns, &track->unknowns));
  PetscCall(HjArchiveVector(archive, "coarser_solution", grid, track->unknowns));
  PetscCall(HjGapArchive(&track->gaps[0], archive, "coarser_gap"));
  PetscFunctionReturn(PETSC_SUCCESS);
}
