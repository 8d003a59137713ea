// What S is held to as it evolves: the bounds of a reach-avoid game, and the rule of a tube.
#include "formula/calculus.h"
#include "problem/reader.h"

static const char *const sides[] = {[HJ_LOWER] = "lower", [HJ_UPPER] = "upper"};

static PetscErrorCode ReadBounds(HjProblemReader *reader, HjEntry bounds) {
  PetscFunctionBeginUser;
  HjProblem problem = reader->problem;
  HjRequire(problem->equation == HJ_EQUATION_SCALAR, bounds.key,
            "a section has no 'bounds'; remove them, or use equation: scalar");
  PetscCall(HjEntryRequireMapping(bounds, "{lower: -1, upper: x}"));
  PetscCall(HjItemRequireKeys(bounds.value, HJ_COUNT(sides), sides));
  for (int side = 0; side < HJ_COUNT(sides); side++) {
    const HjEntry entry = HjItemFind(bounds.value, sides[side]);
    if (!entry.key) continue;
    HjData *bound = &problem->scalar.bounds[side];
    *bound = (HjData){.line = entry.key->line};
    PetscCall(HjProblemReaderNew(reader, 1, &bound->values));
    PetscCall(HjNamesReadFormula(&reader->names, entry.value, "a bound", HJ_POSITION, bound->values));
    PetscCall(HjRequirePeriodic(reader, entry.value, "the bound", 1, bound->values));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadTube(HjProblem problem, HjEntry tube) {
  PetscFunctionBeginUser;
  PetscCall(HjEntryReadFlag(tube, &problem->scalar.is_tube));
  if (!problem->scalar.is_tube) PetscFunctionReturn(PETSC_SUCCESS);
  HjRequire(problem->equation == HJ_EQUATION_SCALAR, tube.key,
            "a section has no 'tube'; remove it, or use equation: scalar");
  HjRequire(problem->has_time, tube.key, "a steady problem has no 'tube'; remove it, or add 'time'");
  for (int side = 0; side < HJ_COUNT(sides); side++) {
    const HjData *bound = &problem->scalar.bounds[side];
    HjRequire(!bound->values || !HjDependsOn(problem->graph, *bound->values, 1, &problem->time.variable), tube.key,
              "'tube' cannot be used with the %s bound on line %d, which moves with t; remove 'tube', and state the "
              "target as the upper bound",
              sides[side], bound->line);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjReadBounds(HjProblemReader *reader) {
  PetscFunctionBeginUser;
  const HjEntry bounds = HjItemFind(reader->root, "bounds"), tube = HjItemFind(reader->root, "tube");
  if (bounds.key) PetscCall(ReadBounds(reader, bounds));
  if (tube.key) PetscCall(ReadTube(reader->problem, tube));
  PetscFunctionReturn(PETSC_SUCCESS);
}
