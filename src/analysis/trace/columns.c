#include "analysis/trace/columns.h"

static bool Has(const HjColumns *self, const char *name) {
  for (int c = 0; c < self->count; c++)
    if (strcmp(self->names[c], name) == 0) return true;
  return false;
}

static int Append(HjColumns *self, const char *name, HjFormula formula) {
  self->names[self->count] = name;
  self->formulas[self->count] = formula;
  return self->count++;
}

// An output may be H or a velocity, under its own name.
static void AddNew(HjColumns *self, const char *name, HjFormula formula) {
  if (!Has(self, name)) Append(self, name, formula);
}

static void AddPrinted(HjColumns *self, const HjDynamics *dynamics) {
  HjProblem problem = dynamics->problem;
  const HjSystem *system = problem->mechanics.system;
  const HjMotion *motion = problem->mechanics.motion;
  for (int row = 0; row < dynamics->action; row++)
    Append(self, HjDynamicsGetName(dynamics, row), dynamics->variables[row]);
  for (int is_dependent = 0; is_dependent < 2; is_dependent++)
    for (int a = 0; a < system->algebroid.rank; a++)
      if (system->is_dependent[a] == is_dependent)
        Append(self, problem->mechanics.velocities[a], motion->velocity.components[a]);
  for (int i = 0; i < problem->num_outputs; i++) AddNew(self, problem->outputs[i].name, problem->mechanics.outputs[i]);
  for (int i = 0; i < problem->num_conserved; i++)
    AddNew(self, problem->conserved[i].name, problem->mechanics.conserved[i]);
  AddNew(self, "H", motion->hamiltonian);
  if (problem->equation == HJ_EQUATION_SCALAR) Append(self, "S", problem->mechanics.action);
  for (int i = 0; i < problem->along.num_columns; i++)
    Append(self, problem->along.columns[i].name, problem->along.columns[i].formula);
}

PetscErrorCode HjColumnsCreate(const HjDynamics *dynamics, bool has_diagnostics, bool has_drift, HjColumns *columns) {
  PetscFunctionBeginUser;
  HjProblem problem = dynamics->problem;
  HjColumns *self = columns;
  const int most = dynamics->action + HJ_MAX_RANK + problem->num_outputs + 2 * problem->num_conserved +
                   problem->along.num_columns + 6;
  *self = (HjColumns){0};
  PetscCall(PetscMalloc2(most, &self->names, most, &self->formulas));
  AddPrinted(self, dynamics);
  self->num_printed = self->count + (has_diagnostics ? 2 + has_drift : 0);
  Append(self, Has(self, "dissipation") ? "dissipation.1" : "dissipation", dynamics->rates[dynamics->work]);
  self->work = Append(self, Has(self, "work") ? "work.1" : "work", dynamics->variables[dynamics->work]);
  self->drift = Append(self, Has(self, "drift") ? "drift.1" : "drift", HJ_ZERO);
  self->hamiltonian = Append(self, "H", problem->mechanics.motion->hamiltonian);
  self->conserved = self->count;
  for (int i = 0; i < problem->num_conserved; i++)
    Append(self, problem->conserved[i].name, problem->mechanics.conserved[i]);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjColumnsDestroy(HjColumns *columns) { return PetscFree2(columns->names, columns->formulas); }
