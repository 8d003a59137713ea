// The names of a problem: those that it declares, and those that come with its time, equation and directions.
#include "formula/parse.h"
#include "formula/spelling.h"
#include "problem/reader.h"

static PetscErrorCode DeclareKeys(HjProblemReader *reader, const char *key, const char *example, HjNameKind kind) {
  PetscFunctionBeginUser;
  const HjEntry entry = HjItemFind(reader->root, key);
  PetscCall(HjEntryRequireMapping(entry, example));
  PetscCall(HjNamesDeclare(&reader->names, entry.value, kind));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DeclareCoordinates(HjProblemReader *reader) {
  PetscFunctionBeginUser;
  const HjEntry entry = HjItemFind(reader->root, "coordinates");
  reader->axes = entry.value;
  bool is_list_of_names = entry.value->kind == HJ_ITEM_LIST;
  for (int i = 0; i < entry.value->count; i++) is_list_of_names &= entry.value->entries[i].value->kind == HJ_ITEM_TEXT;
  if (is_list_of_names) {
    HjItem *axes = HjItemCreate(&reader->document, entry.value->line, entry.value->column);
    axes->kind = HJ_ITEM_MAPPING;
    for (int i = 0; i < entry.value->count; i++) {
      const HjItem *name = entry.value->entries[i].value;
      HjRequire(i < HJ_MAX_RANK, name, "more than %d coordinates; reduce the system", HJ_MAX_RANK);
      HjRequire(strlen(name->text) <= HJ_MAX_WORD, name, "the name is longer than %d bytes; shorten it", HJ_MAX_WORD);
      HjRequire(!HjItemFind(axes, name->text).key, name, "'%s' is listed twice; keep one of the two", name->text);
      HjItemAppend(axes, (HjEntry){name, HjItemCreate(&reader->document, name->line, name->column)});
    }
    reader->axes = axes;
  } else PetscCall(HjEntryRequireMapping(entry, "{x: {range: [0, 1], points: 65}}"));
  PetscCall(HjNamesDeclare(&reader->names, reader->axes, HJ_NAME_COORDINATE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DeclareDirections(HjProblemReader *reader) {
  PetscFunctionBeginUser;
  const HjEntry frame = HjItemFind(reader->system_entry.value, "frame");
  PetscCall(HjEntryRequireMapping(frame, "{e1: {x: 1}, e2: {y: 1}}"));
  const HjItem *directions = frame.key ? frame.value : reader->axes;
  HjRequire(directions->count > 0, directions, "the system has no direction to move in; give it %s",
            frame.key ? "some under 'frame'" : "'coordinates'");
  HjRequire(directions->count <= HJ_MAX_RANK, directions, "more than %d directions; reduce the system", HJ_MAX_RANK);

  HjArena *arena = &reader->document.arena;
  reader->system.algebroid.rank = directions->count;
  for (int a = 0; a < directions->count; a++) {
    const HjItem *key = directions->entries[a].key;
    reader->directions[a] = key->text;
    reader->momenta[a] = HjArenaPrint(arena, "p_%s", key->text);
    reader->velocities[a] = HjArenaPrint(arena, "v_%s", key->text);
    HjRequire(HjIsName(reader->momenta[a]) && strcmp(key->text, "drift") != 0, key,
              "'%s' cannot name a direction; use letters, digits and '_', and not the word drift", key->text);
    reader->system.momenta[a] = HjNamesReserve(&reader->names, reader->momenta[a], HJ_NAME_MOMENTUM);
    reader->system.velocities[a] = HjNamesReserve(&reader->names, reader->velocities[a], HJ_NAME_VELOCITY);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjReadDeclarations(HjProblemReader *reader) {
  PetscFunctionBeginUser;
  HjNames *names = &reader->names;
  HjNamesReserve(names, "t", HJ_NAME_TIME);
  HjNamesReserve(names, "S", HJ_NAME_ACTION);
  HjNamesReserve(names, "H", HJ_NAME_DEFINITION);
  PetscCall(DeclareCoordinates(reader));
  PetscCall(DeclareKeys(reader, "parameters", "{m: 1, g: 9.81}", HJ_NAME_PARAMETER));
  PetscCall(DeclareKeys(reader, "definitions", "{U: m*g*x}", HJ_NAME_DEFINITION));
  PetscCall(DeclareKeys(reader, "fields", "{c: {file: speed.h5, dataset: c}}", HJ_NAME_FIELD));
  PetscCall(DeclareDirections(reader));
  PetscCall(HjNamesSeal(names));

  HjNamesFind(names, "H")->objection = "'H' can be used only in outputs and conserved; write a definition instead";
  for (int i = 0; i < names->count; i++)
    if (names->names[i].kind == HJ_NAME_FIELD)
      names->names[i].objection = "a field varies over the box and cannot stand in a constant; use a parameter";
  if (!reader->problem->has_time && reader->problem->has_equation)
    HjNamesFind(names, "t")->objection = "a steady problem has no 't'; remove it, or add time: {range: [0, 1]}";
  if (reader->problem->equation != HJ_EQUATION_SCALAR)
    HjNamesFind(names, "S")->objection = "a section has no 'S'; use the momenta, or equation: scalar";
  PetscFunctionReturn(PETSC_SUCCESS);
}
