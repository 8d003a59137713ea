// Formulas of the solution: the outputs and the conserved quantities.
#include "mechanics/scalar.h"
#include "problem/reader.h"

static bool IsAlreadyColumn(HjProblem problem, const HjName *name) {
  if (name->kind & HJ_POSITION) return true;
  for (int a = 0; a < problem->num_unknowns; a++) {
    if (strcmp(name->text, problem->unknowns[a].name) == 0) return true;
    if (problem->equation == HJ_EQUATION_SECTION && strcmp(name->text, problem->section.velocities[a].name) == 0)
      return true;
  }
  return false;
}

// The key becomes a dataset and a column. It may be a reserved name only to store that very quantity, as in H: H.
static PetscErrorCode ReadQuantity(HjReader *reader, HjEntry entry, HjFormula *formula) {
  PetscFunctionBeginUser;
  PetscCall(HjRequireName(entry.key));
  PetscCall(HjNamesReadFormula(&reader->names, entry.value, "an output", HJ_ANY_VARIABLE, formula));
  const HjName *name = HjNamesFind(&reader->names, entry.key->text);
  if (name) {
    HjRequire(!IsAlreadyColumn(reader->problem, name), entry.key, "the result already has '%s'; choose another name",
              name->text);
    HjRequire(name->key || (!name->objection && name->formula == *formula), entry.key,
              "'%s' is reserved; choose another name", name->text);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static HjFormula InUnknowns(const HjReader *reader, HjFormula formula) {
  formula = HjMotionEliminateVelocities(&reader->system, &reader->motion, formula);
  if (reader->problem->equation == HJ_EQUATION_SECTION) return formula;
  return HjScalarEliminateMomenta(&reader->system.algebroid, &reader->motion, reader->problem->scalar.gradient,
                                  formula);
}

PetscErrorCode HjReadOutputs(HjReader *reader) {
  PetscFunctionBeginUser;
  HjName *hamiltonian = HjNamesFind(&reader->names, "H");
  hamiltonian->formula = reader->motion.hamiltonian;
  hamiltonian->objection = NULL;

  HjProblem problem = reader->problem;
  const HjEntry outputs = HjItemFind(reader->root, "outputs");
  PetscCall(HjEntryRequireMapping(outputs, "{speed: abs(v_x)}"));
  problem->num_outputs = outputs.value->count;
  problem->outputs = HjReaderAllocate(reader, problem->num_outputs, sizeof(HjNamedFormula));
  for (int i = 0; i < problem->num_outputs; i++) {
    const HjEntry entry = outputs.value->entries[i];
    HjFormula formula;
    PetscCall(ReadQuantity(reader, entry, &formula));
    problem->outputs[i] =
        (HjNamedFormula){HjReaderKeep(reader, entry.key->text), InUnknowns(reader, formula), entry.key->line};
  }

  const HjEntry conserved = HjItemFind(reader->root, "conserved");
  PetscCall(HjEntryRequireMapping(conserved, "{total_energy: H}"));
  for (int i = 0; i < conserved.value->count; i++)
    PetscCall(ReadQuantity(reader, conserved.value->entries[i], &(HjFormula){HJ_ZERO}));

  for (int i = 0; i < reader->names.count; i++) PetscCall(HjNamesDefine(&reader->names, &reader->names.names[i]));
  PetscFunctionReturn(PETSC_SUCCESS);
}
