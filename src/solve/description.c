#include "solve/description.h"

#include <ctype.h>

#include "io/text.h"

// An option belongs to a solver if a part of its name is one of the first, and changes only what is printed if a part
// is one of the second.
static const char *const solver_parts[] = {"ts", "snes", "ksp", "pc", NULL};
static const char *const printing_parts[] = {"monitor", "view", "reason", "rate", NULL};

PetscErrorCode HjListParameters(HjProblem problem, char **list) {
  PetscFunctionBeginUser;
  size_t size = 1;
  for (int i = 0; i < problem->num_parameters; i++) size += strlen(problem->parameters[i].name) + 2 + HJ_NUMBER_SIZE;
  PetscCall(PetscCalloc1(size, list));
  for (int i = 0; i < problem->num_parameters; i++) {
    const HjNamedFormula *parameter = &problem->parameters[i];
    char value[HJ_NUMBER_SIZE];
    HjFormatNumber(HjGraphGetNode(problem->graph, parameter->formula).value, value);
    HjAppend(*list, size, "%s%s=%s", i ? "," : "", parameter->name, value);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool HasPart(const char *name, const char *const parts[]) {
  for (const char *start = name; *start; start += strspn(start, "_")) {
    const size_t length = strcspn(start, "_");
    for (const char *const *part = parts; *part; part++)
      if (strlen(*part) == length && strncmp(start, *part, length) == 0) return true;
    start += length;
  }
  return false;
}

// PETSc's rule, by which -1 and -.5 are values.
static bool IsName(const char *word) { return word[0] == '-' && isalpha((unsigned char)word[1]); }

// The options are taken from PETSc's list, since looking one up would mark it as used.
static PetscErrorCode ListSolverOptions(char **list) {
  PetscFunctionBeginUser;
  char *all, *rest;
  PetscCall(PetscOptionsGetAll(NULL, &all));
  const size_t size = strlen(all) + 2;
  PetscCall(PetscCalloc1(size, list));
  bool is_listed = false;
  for (char *word = strtok_r(all, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
    if (IsName(word)) {
      PetscCall(PetscStrtolower(word));
      is_listed = HasPart(word + 1, solver_parts) && !HasPart(word + 1, printing_parts);
    }
    if (is_listed) HjAppend(*list, size, "%s%s", !**list ? "" : IsName(word) ? "\n" : " ", word);
  }
  PetscCall(PetscFree(all));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjRecordDescribe(HjProblem problem, const HjSettings *settings, HjRecord *record) {
  PetscFunctionBeginUser;
  PetscCall(PetscStrallocpy(problem->path, &record->problem_path));
  PetscCall(PetscStrallocpy(problem->text, &record->problem));
  PetscCall(HjListParameters(problem, &record->parameters));
  PetscCall(ListSolverOptions(&record->solver_options));
  record->order = settings->order;
  record->snapshots = settings->snapshots;
  record->is_spacetime = settings->is_spacetime;
  if (settings->is_spacetime)
    record->time_points = settings->time_points ? settings->time_points : problem->time.num_points;
  for (int d = 0; d < PetscMin(problem->num_coordinates, HJ_MAX_COORDINATES); d++)
    record->points[d] = settings->points[d] ? settings->points[d] : problem->coordinates[d].num_points;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AddSolverOptions(const char *list) {
  PetscFunctionBeginUser;
  char *lines, *rest;
  PetscCall(PetscStrallocpy(list, &lines));
  for (char *name = strtok_r(lines, "\n", &rest); name; name = strtok_r(NULL, "\n", &rest)) {
    char *value = name + strcspn(name, " ");
    if (*value) *value++ = '\0';
    PetscBool is_given;
    PetscCall(PetscOptionsHasName(NULL, NULL, name, &is_given));
    if (!is_given) PetscCall(PetscOptionsSetValue(NULL, name, *value ? value : NULL));
  }
  PetscCall(PetscFree(lines));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjRecordApply(MPI_Comm comm, const HjRecord *record, const char *container, HjProblem *problem,
                             HjSettings *settings) {
  PetscFunctionBeginUser;
  PetscCall(HjProblemParseStored(comm, record->problem_path, record->problem, record->parameters, container, problem));
  PetscCall(AddSolverOptions(record->solver_options));
  settings->order = record->order;
  settings->snapshots = record->snapshots;
  settings->is_spacetime = record->is_spacetime;
  settings->time_points = record->time_points;
  PetscCall(PetscArraycpy(settings->points, record->points, HJ_MAX_COORDINATES));
  PetscFunctionReturn(PETSC_SUCCESS);
}
