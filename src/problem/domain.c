// The coordinates and the time: the box in which a problem is posed.
#include "formula/evaluate.h"
#include "problem/reader.h"

static PetscErrorCode ReadRange(HjProblemReader *reader, HjEntry entry, HjCoordinate *coordinate) {
  PetscFunctionBeginUser;
  const HjEntry range = HjItemFind(entry.value, "range");
  coordinate->has_range = range.key;
  if (!range.key && !reader->needs_grid) PetscFunctionReturn(PETSC_SUCCESS);
  HjRequire(range.key, entry.key, "'%s' has no range; add range: [0, 1] with its own ends", entry.key->text);
  HjRequire(range.value->kind == HJ_ITEM_LIST && range.value->count == 2, range.value,
            "a range is a list of two ends; write it as in [0, 1.5]");
  PetscCall(HjNamesReadNumber(&reader->names, range.value->entries[0].value, "a range", &coordinate->lower));
  PetscCall(HjNamesReadNumber(&reader->names, range.value->entries[1].value, "a range", &coordinate->upper));
  const double length = coordinate->upper - coordinate->lower;
  HjRequire(length != 0, range.value, "both ends of the range are %g; move them apart", coordinate->lower);
  HjRequire(isfinite(length), range.value, "the length of the range overflows; rescale '%s'", coordinate->name);
  HjRequire(fabs(length) > HJ_ROUNDING * fabs(coordinate->lower), range.value,
            "the range is too short for its distance from zero, so its nodes would coincide; shift '%s'",
            coordinate->name);
  HjRequire(length > 0 || coordinate == &reader->problem->time, range.value,
            "the range runs from %g down to %g; put the lower end first", coordinate->lower, coordinate->upper);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadPoints(HjProblemReader *reader, const HjItem *item, int *num_points) {
  PetscFunctionBeginUser;
  double value;
  PetscCall(HjNamesReadNumber(&reader->names, item, "the number of points", &value));
  const double whole = round(value); // A formula such as 0.3/0.1 misses its integer by a rounding error.
  HjRequire(whole >= 1 && whole <= INT_MAX && fabs(value - whole) <= 1e-12 * whole, item,
            "%.12g is no number of points; give a whole number from 1 to %d", value, INT_MAX);
  *num_points = (int)whole;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadStretch(HjProblemReader *reader, const HjItem *item, HjCoordinate *coordinate) {
  PetscFunctionBeginUser;
  enum { NUM_INTERVALS = 4096 };
  HjGraph graph = reader->problem->graph;
  coordinate->is_stretched = true;
  coordinate->stretch_variable = HjVariable(graph);
  HjName s = {.text = "s", .kind = HJ_NAME_DEFINITION, .formula = coordinate->stretch_variable};
  reader->names.locals = &s;
  reader->names.num_locals = 1;
  PetscCall(HjNamesReadFormula(&reader->names, item, "a stretch, which is a formula in s,", HJ_CONSTANT,
                               &coordinate->stretch));

  double *uniform;
  PetscCall(HjProblemReaderNew(reader, (size_t)2 * (NUM_INTERVALS + 1), &uniform));
  double *mapped = uniform + NUM_INTERVALS + 1;
  for (int i = 0; i <= NUM_INTERVALS; i++) uniform[i] = (double)i / NUM_INTERVALS;
  HjEvaluator evaluator = HjEvaluatorCreate(graph, 1, &coordinate->stretch_variable, 1, &coordinate->stretch);
  HjEvaluatorRun(evaluator, NUM_INTERVALS + 1, (const double *[]){uniform}, &mapped);
  HjEvaluatorDestroy(&evaluator);
  HjRequire(fabs(mapped[0]) <= 1e-10 && fabs(mapped[NUM_INTERVALS] - 1) <= 1e-10, item,
            "the stretch runs from %.12g to %.12g; scale it so that it is 0 at s = 0 and 1 at s = 1", mapped[0],
            mapped[NUM_INTERVALS]);
  for (int i = 0; i < NUM_INTERVALS; i++)
    HjRequire(mapped[i + 1] > mapped[i], item,
              "the stretch does not increase at s = %.3g, so nodes would meet or cross; weaken it", uniform[i]);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool HasLength(const HjCoordinate *coordinate, double length) {
  return !coordinate->has_range || fabs(coordinate->upper - coordinate->lower - length) <= 1e-9 * length;
}

static PetscErrorCode ReadPoles(HjProblemReader *reader, const HjItem *item, HjCoordinate *polar) {
  PetscFunctionBeginUser;
  HjProblem problem = reader->problem;
  PetscCall(HjItemChoose(item, "azimuth", problem->num_coordinates, reader->coordinates, &polar->azimuth));
  const HjCoordinate *azimuth = &problem->coordinates[polar->azimuth];
  HjRequire(azimuth != polar, item, "'%s' cannot be its own azimuth; name the angle around the poles", polar->name);
  HjRequire(!polar->is_periodic, item, "'%s' ends at its poles; remove its 'periodic'", polar->name);
  HjRequire(azimuth->is_periodic || !azimuth->has_range, item, "the azimuth '%s' is not periodic; add periodic: true",
            azimuth->name);
  HjRequire(HasLength(polar, PETSC_PI), item, "'%s' does not run from pole to pole; give it the range [0, pi]",
            polar->name);
  HjRequire(HasLength(azimuth, 2 * PETSC_PI), item, "the azimuth '%s' is not one turn; give it the range [0, 2*pi]",
            azimuth->name);
  HjRequire(!azimuth->is_stretched, item,
            "the azimuth '%s' needs evenly spaced nodes, which face each other across a pole; remove its 'stretch'",
            azimuth->name);
  for (const HjCoordinate *other = problem->coordinates; other < polar; other++)
    HjRequire(!other->has_poles || other->azimuth != polar->azimuth, item,
              "'%s' is already the azimuth of '%s'; give each sphere its own", azimuth->name, other->name);
  polar->has_poles = true;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadAxis(HjProblemReader *reader, HjEntry entry, HjCoordinate *coordinate) {
  PetscFunctionBeginUser;
  static const char *const keys[] = {"range", "points", "periodic", "stretch", "poles"};
  const bool is_time = coordinate == &reader->problem->time;
  HjRequire(entry.value->kind != HJ_ITEM_TEXT || strcmp(entry.key->text, "points") != 0, entry.key,
            "'points' does not belong here; indent it under its coordinate");
  PetscCall(HjEntryRequireMapping(entry, "{range: [0, 1], points: 65}"));
  PetscCall(HjItemRequireKeys(entry.value, is_time ? 2 : HJ_COUNT(keys), keys));
  coordinate->line = entry.key->line;

  PetscCall(ReadRange(reader, entry, coordinate));
  const HjEntry points = HjItemFind(entry.value, "points"), periodic = HjItemFind(entry.value, "periodic");
  if (points.key) PetscCall(ReadPoints(reader, points.value, &coordinate->num_points));
  if (periodic.key) PetscCall(HjEntryReadFlag(periodic, &coordinate->is_periodic));
  const HjEntry stretch = HjItemFind(entry.value, "stretch");
  if (stretch.key) PetscCall(ReadStretch(reader, stretch.value, coordinate));
  if (coordinate->has_range) HjSamplesAdd(&reader->samples, coordinate->variable, coordinate->lower, coordinate->upper);
  else HjSamplesAddUnbounded(&reader->samples, coordinate->variable);
  if (!coordinate->has_range && !is_time) coordinate->lower = -(coordinate->upper = INFINITY);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static HjCoordinate NameCoordinate(const HjProblemReader *reader, const char *name) {
  return (HjCoordinate){.name = name, .variable = HjNamesFind(&reader->names, name)->formula};
}

PetscErrorCode HjReadDomain(HjProblemReader *reader) {
  PetscFunctionBeginUser;
  HjProblem problem = reader->problem;
  HjAlgebroid *algebroid = &reader->system.algebroid;
  const HjItem *mapping = reader->axes;
  HjRequire(mapping->count <= HJ_MAX_RANK, mapping, "more than %d coordinates; reduce the system", HJ_MAX_RANK);
  problem->num_coordinates = algebroid->dim = mapping->count;
  PetscCall(HjProblemReaderNew(reader, mapping->count, &problem->coordinates));
  for (int i = 0; i < mapping->count; i++) {
    reader->coordinates[i] = mapping->entries[i].key->text;
    problem->coordinates[i] = NameCoordinate(reader, reader->coordinates[i]);
    algebroid->coordinates[i] = problem->coordinates[i].variable;
    PetscCall(ReadAxis(reader, mapping->entries[i], &problem->coordinates[i]));
  }
  for (int i = 0; i < mapping->count; i++) {
    const HjEntry poles = HjItemFind(mapping->entries[i].value, "poles");
    if (poles.key) PetscCall(ReadPoles(reader, poles.value, &problem->coordinates[i]));
  }

  problem->time = NameCoordinate(reader, "t");
  algebroid->time = problem->time.variable;
  if (problem->has_time) PetscCall(ReadAxis(reader, HjItemFind(reader->root, "time"), &problem->time));
  else if (!problem->has_equation) HjSamplesAddUnbounded(&reader->samples, problem->time.variable);
  PetscFunctionReturn(PETSC_SUCCESS);
}
