// Formulas of the solution: the outputs and the conserved quantities.
#include "mechanics/scalar.h"
#include "problem/reader.h"

enum { MAX_QUANTITIES = 1000 };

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
static PetscErrorCode ReadQuantity(HjProblemReader *reader, HjEntry entry, HjFormula *formula) {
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

HjFormula HjProblemReaderInMomenta(const HjProblemReader *reader, HjFormula formula) {
  return HjMotionEliminateVelocities(&reader->system, &reader->motion, formula);
}

HjFormula HjProblemReaderInUnknowns(const HjProblemReader *reader, HjFormula formula) {
  if (reader->problem->equation == HJ_EQUATION_SECTION) return formula;
  return HjScalarEliminateMomenta(&reader->system.algebroid, &reader->motion, reader->problem->scalar.gradient,
                                  formula);
}

static PetscErrorCode ReadQuantities(HjProblemReader *reader, const char *key, const char *example, int *count,
                                     HjNamedFormula **quantities, HjFormula **in_momenta) {
  PetscFunctionBeginUser;
  const HjEntry mapping = HjItemFind(reader->root, key);
  PetscCall(HjEntryRequireMapping(mapping, example));
  *count = mapping.value->count;
  HjRequire(*count <= MAX_QUANTITIES, mapping.key, "'%s' has more than %d entries; keep fewer", key, MAX_QUANTITIES);
  PetscCall(HjProblemReaderNew(reader, *count, quantities));
  PetscCall(HjProblemReaderNew(reader, *count, in_momenta));
  for (int i = 0; i < *count; i++) {
    const HjEntry entry = mapping.value->entries[i];
    HjFormula formula;
    PetscCall(ReadQuantity(reader, entry, &formula));
    formula = (*in_momenta)[i] = HjProblemReaderInMomenta(reader, formula);
    (*quantities)[i] = (HjNamedFormula){entry.key->text, HjProblemReaderInUnknowns(reader, formula), entry.key->line};
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjReadOutputs(HjProblemReader *reader) {
  PetscFunctionBeginUser;
  HjName *hamiltonian = HjNamesFind(&reader->names, "H");
  hamiltonian->formula = reader->motion.hamiltonian;
  hamiltonian->objection = NULL;

  HjProblem problem = reader->problem;
  PetscCall(ReadQuantities(reader, "outputs", "{speed: abs(v_x)}", &problem->num_outputs, &problem->outputs,
                           &problem->mechanics.outputs));
  PetscCall(ReadQuantities(reader, "conserved", "{total_energy: H}", &problem->num_conserved, &problem->conserved,
                           &problem->mechanics.conserved));
  for (int i = 0; i < reader->names.count; i++) PetscCall(HjNamesDefine(&reader->names, &reader->names.names[i]));
  PetscFunctionReturn(PETSC_SUCCESS);
}
