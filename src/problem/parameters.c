// The parameters of a problem, and the settings that override them.
#include "problem/reader.h"

// The length of a setting, which ends at the first comma outside brackets.
static size_t MeasureSetting(const char *text) {
  size_t length = 0;
  for (int depth = 0; text[length] && (text[length] != ',' || depth > 0); length++)
    depth += (text[length] == '(') - (text[length] == ')');
  return length;
}

// A setting replaces the parameter's text, so that those which depend on it follow.
static PetscErrorCode ApplySetting(HjReader *reader, const HjItem *setting, int count, const char *const parameters[]) {
  PetscFunctionBeginUser;
  const char *equals = strchr(setting->text, '=');
  HjRequire(equals, setting, "'%s' has no '='; write settings as in a=1.5,b=2*pi", setting->text);
  const HjItem *name = HjItemWithText(setting, setting->text, equals - setting->text);
  PetscCall(HjItemChoose(name, "parameter", count, parameters, NULL));
  HjNamesFind(&reader->names, name->text)->value = HjItemWithText(setting, equals + 1, strlen(equals + 1));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjReadParameters(HjReader *reader, const char *settings) {
  PetscFunctionBeginUser;
  HjDocument *document = reader->names.document;
  const HjItem *mapping = HjItemFind(reader->root, "parameters").value;
  const char **parameters = (const char **)HjArenaAllocate(&document->arena, mapping->count, sizeof(char *));
  for (int i = 0; i < mapping->count; i++) parameters[i] = mapping->entries[i].key->text;

  const HjItem *command_line = HjItemCreate(document, 0, 0);
  for (const char *rest = settings ? settings : ""; *rest;) {
    const size_t length = MeasureSetting(rest);
    const HjItem *setting = HjItemWithText(command_line, rest, length);
    if (*setting->text) PetscCall(ApplySetting(reader, setting, mapping->count, parameters));
    rest += length + (rest[length] == ',');
  }

  HjProblem problem = reader->problem;
  problem->num_parameters = mapping->count;
  problem->parameters = HjReaderAllocate(reader, mapping->count, sizeof(HjNamedFormula));
  for (int i = 0; i < mapping->count; i++) {
    HjName *name = HjNamesFind(&reader->names, parameters[i]);
    PetscCall(HjNamesDefine(&reader->names, name));
    problem->parameters[i] = (HjNamedFormula){HjReaderKeep(reader, name->text), name->formula, name->key->line};
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
