// The parameters of a problem, and the settings that override them.
#include "problem/reader.h"

PetscErrorCode HjReadParameters(HjProblemReader *reader, const char *settings) {
  PetscFunctionBeginUser;
  HjDocument *document = reader->names.document;
  const HjItem *mapping = HjItemFind(reader->root, "parameters").value;
  const char **parameters;
  PetscCall(HjProblemReaderNew(reader, mapping->count, &parameters));
  for (int i = 0; i < mapping->count; i++) parameters[i] = mapping->entries[i].key->text;

  // A setting replaces the parameter's text, so that those which depend on it follow.
  const HjItem *changes;
  PetscCall(HjItemSplitSettings(HjItemFromOption(document, "-set", settings ? settings : ""), &changes));
  for (int i = 0; i < changes->count; i++) {
    const HjEntry change = changes->entries[i];
    PetscCall(HjItemChoose(change.key, "parameter", mapping->count, parameters, NULL));
    HjNamesFind(&reader->names, change.key->text)->value = change.value;
  }

  HjProblem problem = reader->problem;
  problem->num_parameters = mapping->count;
  PetscCall(HjProblemReaderNew(reader, mapping->count, &problem->parameters));
  for (int i = 0; i < mapping->count; i++) {
    HjName *name = HjNamesFind(&reader->names, parameters[i]);
    PetscCall(HjNamesDefine(&reader->names, name));
    problem->parameters[i] = (HjNamedFormula){name->text, name->formula, name->key->line};
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
