#include "checkpoint/record.h"

PetscErrorCode HjRecordPass(HjRecord *record, HjArchive archive) {
  PetscFunctionBeginUser;
  PetscCall(HjArchiveText(archive, "run/problem_path", &record->problem_path));
  PetscCall(HjArchiveText(archive, "run/problem", &record->problem));
  PetscCall(HjArchiveText(archive, "run/parameters", &record->parameters));
  PetscCall(HjArchiveText(archive, "run/solver_options", &record->solver_options));
  PetscCall(HjArchiveText(archive, "run/result_path", &record->result_path));
  PetscCall(HjArchiveText(archive, "run/guess_path", &record->guess_path));
  PetscCall(HjArchiveText(archive, "run/options", &record->options));
  PetscCall(HjArchiveInteger(archive, "run/order", &record->order));
  PetscCall(HjArchiveInteger(archive, "run/snapshots", &record->snapshots));
  PetscCall(HjArchiveInteger(archive, "run/time_points", &record->time_points));
  PetscCall(HjArchiveFlag(archive, "run/spacetime", &record->is_spacetime));
  for (int d = 0; d < HJ_MAX_COORDINATES; d++) {
    char name[32];
    PetscCall(PetscSNPrintf(name, sizeof name, "run/points/%d", d));
    PetscCall(HjArchiveInteger(archive, name, &record->points[d]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjRecordClear(HjRecord *record) {
  PetscFunctionBeginUser;
  PetscCall(PetscFree(record->problem_path));
  PetscCall(PetscFree(record->problem));
  PetscCall(PetscFree(record->parameters));
  PetscCall(PetscFree(record->solver_options));
  PetscCall(PetscFree(record->result_path));
  PetscCall(PetscFree(record->guess_path));
  PetscCall(PetscFree(record->options));
  PetscFunctionReturn(PETSC_SUCCESS);
}
