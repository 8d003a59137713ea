// What fixes the solution of a steady scalar problem: sources and obstacles, or the conditions of a cell problem.
#include "formula/calculus.h"
#include "formula/evaluate.h"
#include "problem/reader.h"

enum { MAX_ENTRIES = 10000 };

// A point is a list, a number where there is one coordinate, or a mapping from the coordinates' names.
static PetscErrorCode ReadPoint(HjProblemReader *reader, const HjItem *item, double point[]) {
  PetscFunctionBeginUser;
  const int dim = reader->problem->num_coordinates;
  const bool is_named = item->kind == HJ_ITEM_MAPPING;
  const HjItem *list = is_named ? item : HjItemAsList(item);
  if (is_named) PetscCall(HjItemRequireKeys(item, dim, reader->coordinates));
  HjRequire(list->count == dim, item, "the point has %d coordinate%s and the problem %d; list one number for each",
            list->count, list->count == 1 ? "" : "s", dim);
  for (int i = 0; i < dim; i++) {
    const HjCoordinate *axis = &reader->problem->coordinates[i];
    const HjItem *number = is_named ? HjItemFind(item, axis->name).value : list->entries[i].value;
    PetscCall(HjNamesReadNumber(&reader->names, number, "the place of a source", &point[i]));
    if (!axis->has_range) continue;
    const double length = axis->upper - axis->lower, slack = HJ_ROUNDING * length;
    if (axis->is_periodic) point[i] -= length * floor((point[i] - axis->lower) / length);
    HjRequire(point[i] >= axis->lower - slack && point[i] <= axis->upper + slack, number,
              "the source at %s = %g lies outside the range [%g, %g]; move it, or widen the range", axis->name,
              point[i], axis->lower, axis->upper);
    point[i] = fmin(fmax(point[i], axis->lower), axis->upper);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadSource(HjProblemReader *reader, const HjItem *item, HjArrivalSource *source) {
  PetscFunctionBeginUser;
  static const char *const keys[] = {"at", "where", "S"};
  HjRequire(item->kind == HJ_ITEM_MAPPING, item, "a source is {at: [0, 0], S: 0} or {where: FORMULA, S: 0}");
  PetscCall(HjItemRequireKeys(item, HJ_COUNT(keys), keys));
  const HjEntry at = HjItemFind(item, "at"), where = HjItemFind(item, "where"), value = HjItemFind(item, "S");
  HjRequire(at.key || where.key, item, "the source has no place; add at: [POINT] or where: FORMULA");
  HjRequire(!(at.key && where.key), where.key, "the source has an 'at' too; start each source with its own '-'");
  source->line = item->line;
  if (value.key) PetscCall(HjNamesReadFormula(&reader->names, value.value, "a source", HJ_POSITION, &source->value));
  if (where.key) {
    PetscCall(HjNamesReadSet(&reader->names, where.value, "a source", HJ_POSITION, &source->region));
    PetscFunctionReturn(PETSC_SUCCESS);
  }

  HjGraph graph = reader->problem->graph;
  const int dim = reader->problem->num_coordinates;
  PetscCall(HjProblemReaderNew(reader, dim, &source->point));
  PetscCall(ReadPoint(reader, at.value, source->point));
  HjFormula numbers[HJ_MAX_RANK];
  for (int i = 0; i < dim; i++) numbers[i] = HjNumber(graph, source->point[i]);
  source->value = HjSubstitute(graph, source->value, dim, reader->system.algebroid.coordinates, numbers);
  HjRequire(isfinite(HjEvaluateConstant(graph, source->value)), value.value,
            "S is not finite at the source; give a number");
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FindList(const HjProblemReader *reader, const char *key, const char *in_time,
                               const HjItem **list) {
  PetscFunctionBeginUser;
  const HjEntry entry = HjItemFind(reader->root, key);
  *list = HjItemAsList(entry.value);
  HjRequire(entry.value->text[0] != '-', entry.value, "'%s' is a list; put a space after the '-' of each entry", key);
  HjRequire((*list)->count <= MAX_ENTRIES, entry.key, "more than %d %s; state them as a region of a field", MAX_ENTRIES,
            key);
  if ((*list)->count == 0) PetscFunctionReturn(PETSC_SUCCESS);
  HjRequire(reader->problem->equation == HJ_EQUATION_SCALAR, entry.key,
            "a section has no '%s'; remove them, or use equation: scalar", key);
  HjRequire(!reader->problem->has_time, entry.key, "'%s' belong to a steady problem; remove 'time', or %s", key,
            in_time);
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The cell problem needs an equation that a constant added to S leaves alone, and no data that would fix that constant.
static PetscErrorCode RequireCellProblem(const HjProblemReader *reader) {
  PetscFunctionBeginUser;
  HjProblem problem = reader->problem;
  const HjItem *energy = HjItemFind(reader->root, "energy").value;
  HjRequire(!problem->has_time, energy,
            "'energy: solve' belongs to a steady problem; remove 'time', or give a constant");
  HjRequire(HjEvaluateConstant(problem->graph, problem->scalar.friction) == 0, energy,
            "with friction every energy has a solution, so 'energy: solve' does not apply; give a constant");
  HjRequire(!HjDependsOn(problem->graph, reader->motion.hamiltonian, 1, &problem->mechanics.action), energy,
            "the Hamiltonian uses S, so 'energy: solve' does not apply; give a constant");
  static const char *const keys[] = {"sources", "boundary", "bounds"};
  for (int i = 0; i < HJ_COUNT(keys); i++) {
    const HjEntry entry = HjItemFind(reader->root, keys[i]);
    HjRequire(entry.value->count == 0, entry.key,
              "'energy: solve' finds an S of zero mean, which '%s' would contradict; remove one of the two", keys[i]);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Where H is least at p = 0 and zero there, no path costs anything.
static PetscErrorCode RequireEnergy(const HjProblemReader *reader) {
  PetscFunctionBeginUser;
  HjProblem problem = reader->problem;
  HjGraph graph = problem->graph;
  const int dim = problem->num_coordinates;
  HjSamples samples = reader->samples;
  if (HjItemFind(reader->root, "energy").key || samples.count + dim > HJ_MAX_SAMPLED)
    PetscFunctionReturn(PETSC_SUCCESS);
  for (int i = 0; i < dim; i++) HjSamplesAdd(&samples, problem->scalar.gradient[i], 0, 0);
  const double sizes[] = {0, 1e-20, 1e-10, 1, 1e10}; // In any units, a drift shows at some small gradient.
  for (int k = 0; k < HJ_COUNT(sizes); k++) {
    HjFormula gradient[HJ_MAX_RANK];
    for (int i = 0; i < dim; i++) gradient[i] = HjMul(graph, HjNumber(graph, sizes[k]), problem->scalar.gradient[i]);
    const int signs = HjSamplesGetSigns(
        &samples, HjSubstitute(graph, problem->scalar.hamiltonian, dim, problem->scalar.gradient, gradient));
    if (k == 0 ? signs != HJ_SIGN_ZERO : signs & HJ_SIGN_NEGATIVE) PetscFunctionReturn(PETSC_SUCCESS);
  }
  HjRefuse(HjItemFind(reader->root, "sources").key,
           "without 'energy' nothing moves, and S would be constant; give it, as in energy: 1 for travel times with "
           "H = c*|p|, or energy: 1/2 for H = |p|^2/2");
}

PetscErrorCode HjReadSources(HjProblemReader *reader) {
  PetscFunctionBeginUser;
  HjProblem problem = reader->problem;
  const HjItem *sources, *obstacles;
  PetscCall(FindList(reader, "sources", "state them in 'initial'", &sources));
  problem->scalar.num_sources = sources->count;
  PetscCall(HjProblemReaderNew(reader, sources->count, &problem->scalar.sources));
  for (int i = 0; i < sources->count; i++)
    PetscCall(ReadSource(reader, sources->entries[i].value, &problem->scalar.sources[i]));

  PetscCall(FindList(reader, "obstacles", "write bounds: {lower: -FORMULA}", &obstacles));
  problem->scalar.num_obstacles = obstacles->count;
  PetscCall(HjProblemReaderNew(reader, obstacles->count, &problem->scalar.obstacles));
  for (int i = 0; i < obstacles->count; i++) {
    const HjItem *item = obstacles->entries[i].value;
    HjRegion *obstacle = &problem->scalar.obstacles[i];
    obstacle->line = item->line;
    PetscCall(HjNamesReadSet(&reader->names, item, "an obstacle", HJ_POSITION, &obstacle->level));
  }
  if (sources->count && reader->needs_grid) PetscCall(RequireEnergy(reader));
  if (problem->scalar.solves_energy) PetscCall(RequireCellProblem(reader));
  PetscFunctionReturn(PETSC_SUCCESS);
}
