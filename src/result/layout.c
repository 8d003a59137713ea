#include "result/layout.h"

void HjExtremesInclude(HjExtremes *extremes, size_t count, const double values[]) {
  double least = extremes->least, greatest = extremes->greatest;
  for (size_t i = 0; i < count; i++) {
    if (values[i] < least && isfinite(values[i])) least = values[i];
    if (values[i] > greatest && isfinite(values[i])) greatest = values[i];
  }
  *extremes = (HjExtremes){least, greatest};
}

PetscErrorCode HjExtremesShare(MPI_Comm comm, HjExtremes *extremes) {
  PetscFunctionBeginUser;
  double ends[] = {-extremes->least, extremes->greatest};
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, ends, 2, MPI_DOUBLE, MPI_MAX, comm));
  *extremes = (HjExtremes){-ends[0], ends[1]};
  PetscFunctionReturn(PETSC_SUCCESS);
}

HjBox HjLayoutGetBox(const HjLayout *layout) {
  HjBox box = {0};
  for (int d = 0; d < layout->dim; d++) box.count[d] = layout->axes[d].num_nodes;
  return box;
}

size_t HjLayoutCountNodes(const HjLayout *layout) {
  const HjBox box = HjLayoutGetBox(layout);
  return HjBoxGetSize(layout->dim, &box);
}
