// The coordinates and the time: the box in which a problem is posed.
#include "problem/reader.h"

static PetscErrorCode ReadRange(HjReader *reader, HjEntry entry, HjCoordinate *coordinate) {
  PetscFunctionBeginUser;
  const HjEntry range = HjItemFind(entry.value, "range");
  HjRequire(range.key, entry.key, "'%s' has no range; add range: [0, 1] with its own ends", entry.key->text);
  HjRequire(range.value->kind == HJ_ITEM_LIST && range.value->count == 2, range.value,
            "a range is a list of two ends; write it as in [0, 1.5]");
  PetscCall(HjNamesReadNumber(&reader->names, range.value->entries[0].value, "a range", &coordinate->lower));
  PetscCall(HjNamesReadNumber(&reader->names, range.value->entries[1].value, "a range", &coordinate->upper));
  const double length = coordinate->upper - coordinate->lower;
  HjRequire(length != 0, range.value, "both ends of the range are %g; move them apart", coordinate->lower);
  HjRequire(isfinite(length), range.value, "the length of the range overflows; rescale '%s'", coordinate->name);
  HjRequire(length > 0 || coordinate == &reader->problem->time, range.value,
            "the range runs from %g down to %g; put the lower end first", coordinate->lower, coordinate->upper);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadPoints(HjReader *reader, const HjItem *item, int *num_points) {
  PetscFunctionBeginUser;
  double value;
  PetscCall(HjNamesReadNumber(&reader->names, item, "the number of points", &value));
  const double whole = round(value); // A formula such as 0.3/0.1 misses its integer by a rounding error.
  HjRequire(whole >= 1 && whole <= INT_MAX && fabs(value - whole) <= 1e-12 * whole, item,
            "%.12g is no number of points; give a whole number from 1 to %d", value, INT_MAX);
  *num_points = (int)whole;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadAxis(HjReader *reader, HjEntry entry, HjCoordinate *coordinate) {
  PetscFunctionBeginUser;
  static const char *const keys[] = {"range", "points", "periodic"}, *const unsupported[] = {"stretch", "poles"};
  const bool is_time = coordinate == &reader->problem->time;
  PetscCall(HjEntryRequireMapping(entry, "{range: [0, 1], points: 65}"));
  if (!is_time) PetscCall(HjItemRefuseUnsupported(entry.value, HJ_COUNT(unsupported), unsupported));
  PetscCall(HjItemRequireKeys(entry.value, HJ_COUNT(keys) - is_time, keys));

  PetscCall(ReadRange(reader, entry, coordinate));
  const HjEntry points = HjItemFind(entry.value, "points"), periodic = HjItemFind(entry.value, "periodic");
  if (points.key) PetscCall(ReadPoints(reader, points.value, &coordinate->num_points));
  if (periodic.key) PetscCall(HjEntryReadFlag(periodic, &coordinate->is_periodic));
  HjSamplesAdd(&reader->samples, coordinate->variable, coordinate->lower, coordinate->upper);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static HjCoordinate NameCoordinate(const HjReader *reader, const char *name) {
  return (HjCoordinate){.name = HjReaderKeep(reader, name), .variable = HjNamesFind(&reader->names, name)->formula};
}

PetscErrorCode HjReadDomain(HjReader *reader) {
  PetscFunctionBeginUser;
  HjProblem problem = reader->problem;
  HjAlgebroid *algebroid = &reader->system.algebroid;
  const HjItem *mapping = HjItemFind(reader->root, "coordinates").value;
  HjRequire(mapping->count <= HJ_MAX_RANK, mapping, "more than %d coordinates; reduce the system", HJ_MAX_RANK);
  problem->num_coordinates = algebroid->dim = mapping->count;
  problem->coordinates = HjReaderAllocate(reader, mapping->count, sizeof(HjCoordinate));
  for (int i = 0; i < mapping->count; i++) {
    reader->coordinates[i] = mapping->entries[i].key->text;
    problem->coordinates[i] = NameCoordinate(reader, reader->coordinates[i]);
    algebroid->coordinates[i] = problem->coordinates[i].variable;
    PetscCall(ReadAxis(reader, mapping->entries[i], &problem->coordinates[i]));
  }

  problem->time = NameCoordinate(reader, "t");
  algebroid->time = problem->time.variable;
  if (problem->has_time) PetscCall(ReadAxis(reader, HjItemFind(reader->root, "time"), &problem->time));
  PetscFunctionReturn(PETSC_SUCCESS);
}
