// Values of the unknowns: at the start, on the faces of the box, and of an exact solution.
#include "formula/calculus.h"
#include "problem/reader.h"

// The names of the unknowns, followed in a section by those of their velocities. Returns how many there are.
static int ListKeys(HjProblem problem, const char *keys[]) {
  int count = 0;
  for (int a = 0; a < problem->num_unknowns; a++) keys[count++] = problem->unknowns[a].name;
  if (problem->equation == HJ_EQUATION_SECTION)
    for (int a = 0; a < problem->num_unknowns; a++) keys[count++] = problem->section.velocities[a].name;
  return count;
}

static PetscErrorCode RefuseDependent(const HjProblemReader *reader, const HjItem *mapping) {
  PetscFunctionBeginUser;
  for (int a = 0; a < reader->system.algebroid.rank; a++) {
    if (!reader->system.is_dependent[a]) continue;
    const HjItem *key = HjItemFind(mapping, reader->velocities[a]).key;
    if (!key) key = HjItemFind(mapping, reader->momenta[a]).key;
    HjRequire(!key, key, "a constraint fixes direction '%s'; give data only for the free ones", reader->directions[a]);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Find whether the data is given as velocities, and refuse keys of the other kind or of neither.
static PetscErrorCode ChooseKind(const HjProblemReader *reader, const HjItem *mapping, int num_keys,
                                 const char *const keys[], bool *is_velocity) {
  PetscFunctionBeginUser;
  PetscCall(RefuseDependent(reader, mapping));
  for (int i = 0; i < mapping->count; i++) {
    const HjItem *key = mapping->entries[i].key;
    int index;
    PetscCall(HjItemChoose(key, "key", num_keys, keys, &index));
    if (i == 0) *is_velocity = index >= reader->problem->num_unknowns;
    HjRequire(*is_velocity == (index >= reader->problem->num_unknowns), key,
              "'%s' and '%s' are mixed; give every momentum or every velocity", mapping->entries[0].key->text,
              key->text);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadValues(HjProblemReader *reader, HjEntry entry, HjData *data) {
  PetscFunctionBeginUser;
  if (!entry.key) PetscFunctionReturn(PETSC_SUCCESS);
  const int num_unknowns = reader->problem->num_unknowns;
  const char *keys[2 * HJ_MAX_RANK] = {NULL};
  const int num_keys = ListKeys(reader->problem, keys);
  PetscCall(HjEntryRequireMapping(entry, HjArenaPrint(&reader->document.arena, "{%s: 0}", keys[0])));
  bool is_velocity = false;
  PetscCall(ChooseKind(reader, entry.value, num_keys, keys, &is_velocity));

  HjFormula given[HJ_MAX_RANK];
  for (int a = 0; a < num_unknowns; a++) {
    const char *key = keys[is_velocity ? num_unknowns + a : a];
    const HjEntry value = HjItemFind(entry.value, key);
    HjRequire(value.key, entry.key, "'%s' gives no '%s'; add it", entry.key->text, key);
    PetscCall(HjNamesReadFormula(&reader->names, value.value, "data", HJ_POSITION, &given[a]));
  }
  *data = (HjData){.line = entry.key->line};
  PetscCall(HjProblemReaderNew(reader, num_unknowns, &data->values));
  if (!is_velocity) PetscCall(PetscArraycpy(data->values, given, num_unknowns));
  else
    HjRequire(HjMotionGetMomenta(&reader->motion, &reader->samples, given, data->values), entry.key,
              "velocities fix the momenta only if the Hamiltonian has degree two and a regular Hessian in them; give "
              "the momenta instead");
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The data of a face need be periodic only there, and those of `initial` only at the start.
static PetscErrorCode RequirePeriodicAt(const HjProblemReader *reader, HjEntry entry, const HjData *data,
                                        HjFormula variable, double place) {
  PetscFunctionBeginUser;
  HjGraph graph = reader->problem->graph;
  for (int a = 0; data->values && a < reader->problem->num_unknowns; a++) {
    const HjFormula there = HjSubstitute(graph, data->values[a], 1, &variable, (HjFormula[]){HjNumber(graph, place)});
    PetscCall(HjRequirePeriodic(reader, entry.key, "the data", 1, &there));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadBoundary(HjProblemReader *reader) {
  PetscFunctionBeginUser;
  HjProblem problem = reader->problem;
  const HjEntry boundary = HjItemFind(reader->root, "boundary");
  PetscCall(HjEntryRequireMapping(boundary, "{x_min: {p_x: 1}}"));
  const int num_faces = 2 * problem->num_coordinates;
  const char *faces[2 * HJ_MAX_RANK + 1];
  for (int face = 0; face < num_faces; face++)
    faces[face] = HjArenaPrint(&reader->document.arena, "%s_%s", reader->coordinates[face / 2],
                               face % 2 == HJ_LOWER ? "min" : "max");
  faces[num_faces] = "all";
  for (int i = 0; i < boundary.value->count; i++)
    PetscCall(HjItemChoose(boundary.value->entries[i].key, "face", num_faces + 1, faces, NULL));

  HjData all = {.values = NULL};
  PetscCall(ReadValues(reader, HjItemFind(boundary.value, "all"), &all));
  all.is_from_all = all.values != NULL;
  PetscCall(HjProblemReaderNew(reader, problem->num_coordinates, &problem->boundary));
  for (int face = 0; face < num_faces; face++) {
    const HjCoordinate *coordinate = &problem->coordinates[face / 2];
    const HjEntry named = HjItemFind(boundary.value, faces[face]);
    HjRequire(!(named.key && coordinate->is_periodic), named.key, "'%s' is periodic and has no faces; remove '%s'",
              coordinate->name, faces[face]);
    HjRequire(!(named.key && coordinate->has_poles), named.key, "'%s' ends at poles and has no faces; remove '%s'",
              coordinate->name, faces[face]);
    HjData *data = &problem->boundary[face / 2][face % 2];
    if (!coordinate->is_periodic && !coordinate->has_poles) *data = all;
    PetscCall(ReadValues(reader, named, data));
    PetscCall(RequirePeriodicAt(reader, named.key ? named : HjItemFind(boundary.value, "all"), data,
                                coordinate->variable, face % 2 == HJ_LOWER ? coordinate->lower : coordinate->upper));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjReadData(HjProblemReader *reader) {
  PetscFunctionBeginUser;
  HjProblem problem = reader->problem;
  const HjEntry initial = HjItemFind(reader->root, "initial"), exact = HjItemFind(reader->root, "exact");
  PetscCall(ReadValues(reader, initial, &problem->initial));
  if (problem->has_time)
    PetscCall(RequirePeriodicAt(reader, initial, &problem->initial, problem->time.variable, problem->time.lower));
  HjRequire(problem->initial.values || !problem->has_time || !reader->needs_grid, HjItemFind(reader->root, "time").key,
            "a problem with 'time' needs values at its start; add 'initial'");
  PetscCall(ReadBoundary(reader));
  // `exact` need not be periodic: it changes no result, and a study may exclude the part where it fails.
  PetscCall(ReadValues(reader, exact, &problem->exact));
  PetscFunctionReturn(PETSC_SUCCESS);
}
