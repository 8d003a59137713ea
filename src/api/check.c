// `check`, from the files that it reads to those that it writes.
#include <hamjac.h>

#include "analysis/geometry/carry.h"
#include "analysis/geometry/fields.h"
#include "analysis/geometry/report.h"
#include "base/guard.h"
#include "field/field.h"

/// A system, from a problem file or from a result.
typedef struct {
  HjProblem problem;
  HjStored stored; ///< Of a result, and then the owner of the problem.
} Input;

typedef struct {
  MPI_Comm comm;
  const HjCheckRequest *request;
  Input full, reduced;
  HjFindings *findings;
  HjMorphism *morphism;
  HjPhasePoint place;
  HjListing listing;
} Check;

static PetscErrorCode OpenInput(MPI_Comm comm, const char *path, const char *parameters, Input *input) {
  PetscFunctionBeginUser;
  bool is_result;
  PetscCall(HjIsResultFile(comm, path, &is_result));
  if (!is_result) PetscFunctionReturn(HjProblemReadSystem(comm, path, parameters, &input->problem));
  PetscCall(HjStoredOpen(comm, path, &input->stored));
  input->problem = input->stored.problem;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CloseInput(Input *input) {
  return input->stored.path ? HjStoredClose(&input->stored) : HjProblemDestroy(&input->problem);
}

static PetscErrorCode OpenInputs(Check *check, const char *path) {
  PetscFunctionBeginUser;
  const HjCheckRequest *request = check->request;
  PetscCall(OpenInput(check->comm, path, request->parameters, &check->full));
  PetscCheck(!check->full.stored.path || !request->parameters, check->comm, HJ_ERROR_INPUT,
             "%s is a result, whose parameters are fixed; leave out -set, or give its problem file", path);
  if (request->reduced) PetscCall(OpenInput(check->comm, request->reduced, NULL, &check->reduced));
  if (request->reduced && request->parameters && !check->reduced.stored.path)
    PetscCall(HjShareSettings(check->full.problem, request->parameters, &check->reduced.problem));
  const HjStored *stored[] = {&check->full.stored, &check->reduced.stored};
  const int num_solutions =
      (stored[0]->path && !stored[0]->is_auxiliary) + (stored[1]->path && !stored[1]->is_auxiliary);
  PetscCheck(
      !request->carried || (request->reduced && num_solutions == 1), check->comm, HJ_ERROR_INPUT,
      "-carry needs -reduced, with a result of solve for one of the two systems and a problem file for the other");
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Prepare(Check *check) {
  PetscFunctionBeginUser;
  const HjCheckRequest *request = check->request;
  HjProblem problem = check->full.problem;
  if (request->summary)
    PetscCall(HjFieldsProtect(check->comm, problem->num_fields, problem->field_data, request->summary));
  // The points belong to the grid that is written.
  const int num_points = request->carried && !request->fields ? 0 : request->num_points;
  PetscCall(HjFindingsCreate(check->comm, problem, num_points, request->points, &check->findings));
  HjFindings *findings = check->findings;
  PetscCheck(findings->domain.dim || !request->fields, check->comm, HJ_ERROR_INPUT,
             "%s: fields need a grid of 1 to %d coordinates, each with a range and points; give those, or leave out -o",
             problem->path, HJ_MAX_COORDINATES);
  findings->domain.is_stored = request->fields;
  PetscCall(HjPhasePointRead(&findings->geometry, request->at, &check->place));
  if (request->reduced) PetscCall(HjMorphismCreate(&findings->geometry, check->reduced.problem, &check->morphism));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Carry(const Check *check) {
  PetscFunctionBeginUser;
  const HjCheckRequest *request = check->request;
  const bool is_lift = check->reduced.stored.path && !check->reduced.stored.is_auxiliary;
  const HjStored *source = is_lift ? &check->reduced.stored : &check->full.stored;
  PetscCall(HjCarrySolution(check->comm, check->morphism, source, request->num_points, request->points,
                            request->carried, request->options ? request->options : ""));
  if (request->report) PetscCall(PetscViewerASCIIPrintf(request->report, "\nCarried solution: %s\n", request->carried));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Run(Check *check, const char *path) {
  PetscFunctionBeginUser;
  const HjCheckRequest *request = check->request;
  PetscCall(OpenInputs(check, path));
  const double start = MPI_Wtime();
  PetscCall(Prepare(check));
  PetscCall(HjFindingsDecide(check->findings));
  if (check->morphism) HjMorphismDecide(check->morphism);
  check->listing = HjListFormulas(check->findings, &check->place);
  const HjCheckReport report = {check->findings, check->morphism, &check->place, &check->listing, MPI_Wtime() - start};
  PetscCall(HjRequireMemory(check->comm));
  if (request->report) PetscCall(HjCheckReportPrint(&report, request->report));
  PetscCall(HjRequireMemory(check->comm));
  if (request->fields) PetscCall(HjStoreFindings(check->findings, request->fields, request->options, request->report));
  if (request->summary) PetscCall(HjCheckReportWriteSummary(&report, request->summary));
  if (request->carried) PetscCall(Carry(check));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static HjCheckVerdicts GetVerdicts(const Check *check) {
  const HjFindings *findings = check->findings;
  return (HjCheckVerdicts){.is_lie = HjBracketIsLie(&findings->given),
                           .is_bracket_generating = findings->is_generating,
                           .has_invariant_measure = findings->measure.verdict,
                           .is_hamiltonizable = findings->given.is_hamiltonizable,
                           .is_hamiltonizable_with_gauge = findings->is_hamiltonizable_with_gauge,
                           .is_morphism = check->morphism ? check->morphism->is_morphism : HJ_UNDECIDED,
                           .measure_residual = HjExistenceGetFit(&findings->measure).residual};
}

PetscErrorCode HjCheckProblem(MPI_Comm comm, const char *path, const HjCheckRequest *request,
                              HjCheckVerdicts *verdicts) {
  PetscFunctionBeginUser;
  Check check = {.comm = comm, .request = request};
  const PetscErrorCode status = HjGuard(comm, Run(&check, path));
  if (!status && verdicts) *verdicts = GetVerdicts(&check);
  HjArenaDestroy(&check.listing.arena);
  free(check.morphism);
  PetscCall(HjFindingsDestroy(&check.findings));
  PetscCall(CloseInput(&check.reduced));
  PetscCall(CloseInput(&check.full));
  PetscFunctionReturn(status);
}
