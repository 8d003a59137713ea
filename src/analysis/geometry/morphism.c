#include "analysis/geometry/morphism.h"

#include "base/allocate.h"
#include "formula/calculus.h"
#include "io/text.h"
#include "problem/reader.h"

PetscErrorCode HjShareSettings(HjProblem full, const char *settings, HjProblem *reduced) {
  PetscFunctionBeginUser;
  HjProblem unset = *reduced;
  HjDocument *document = &full->reader->document;
  const HjItem *mapping;
  PetscCall(HjItemSplitSettings(HjItemFromOption(document, "-set", settings), &mapping));
  const char *shared = "";
  for (int i = 0; i < unset->num_parameters; i++) {
    const char *name = unset->parameters[i].name;
    if (!HjItemFind(mapping, name).key) continue;
    char value[HJ_NUMBER_SIZE];
    HjFormatNumber(HjGraphGetNode(full->graph, HjNamesFind(&full->reader->names, name)->formula).value, value);
    shared = HjArenaPrint(&document->arena, "%s%s=%s,", shared, name, value);
  }
  const PetscErrorCode status = HjProblemParseSystem(document->comm, unset->path, unset->text, shared, reduced);
  PetscCall(HjProblemDestroy(&unset));
  PetscFunctionReturn(status);
}

/// How formulas of the reduced problem become those of the full one.
typedef struct {
  HjGraph target;
  int count;
  const HjFormula *variables, *images;
} Import;

static HjFormula ImportNode(HjGraph graph, HjFormula formula, const HjFormula operands[], const void *context) {
  const Import *import = context;
  const HjNode node = HjGraphGetNode(graph, formula);
  if (node.op == HJ_OP_NUMBER) return HjNumber(import->target, node.value);
  if (node.op == HJ_OP_PARAMETER) return HjParameter(import->target, node.value);
  if (node.op != HJ_OP_VARIABLE) return HjCompose(import->target, node.op, operands);
  for (int i = 0; i < import->count; i++)
    if (formula == import->variables[i]) return import->images[i];
  return HjVariable(import->target);
}

static void PullBack(const HjMorphism *morphism, int count, const HjFormula formulas[], HjFormula results[]) {
  const HjTrial *trial = &morphism->reduced.trial;
  const Import import = {morphism->full->graph, trial->count, trial->variables, morphism->images.at};
  HjRewrite(trial->graph, ImportNode, &import, count, formulas, results);
}

static PetscErrorCode ReadImage(const HjMorphism *morphism, HjEntry map, const char *name, HjFormula *image) {
  PetscFunctionBeginUser;
  HjProblemReader *reader = morphism->full->problem->reader;
  const HjEntry entry = HjItemFind(map.value, name);
  const HjName *namesake = HjNamesFind(&reader->names, name);
  if (entry.key) {
    PetscCall(HjNamesReadFormula(&reader->names, entry.value, "the reduction",
                                 HJ_POSITION | HJ_NAME_MOMENTUM | HJ_NAME_VELOCITY, image));
  } else {
    HjRequire(namesake && !namesake->objection && namesake->kind != HJ_NAME_PARAMETER,
              map.key ? map.key : reader->system_entry.key,
              "nothing here goes to '%s' of %s; give its formula under the key 'reduction'", name,
              morphism->reduced.problem->path);
    *image = namesake->formula;
  }
  *image = HjProblemReaderInMomenta(reader, *image);
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The images of the momenta, which hold those of the velocities so far.
static PetscErrorCode ApplyLegendre(HjMorphism *morphism, const HjItem *key) {
  PetscFunctionBeginUser;
  const HjGeometry *reduced = &morphism->reduced;
  const HjMotion *motion = reduced->problem->mechanics.motion;
  const int first = HjTrialMomentum(&reduced->trial, 0);
  HjFormula momenta[HJ_MAX_RANK];
  HjRequire(HjMotionGetMomenta(motion, reduced->problem->mechanics.samples, motion->momenta, momenta), key,
            "velocities do not fix the momenta of %s; give those instead", reduced->problem->path);
  PullBack(morphism, reduced->rank, momenta, &morphism->images.at[first]);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjMorphismCreate(HjGeometry *full, HjProblem reduced, HjMorphism **morphism) {
  PetscFunctionBeginUser;
  HjMorphism *self = *morphism = HjAllocate(1, sizeof *self);
  if (!self) PetscFunctionReturn(PETSC_ERR_MEM);
  self->full = full;
  HjGeometrySetUp(reduced, &self->reduced);
  const HjTrial *trial = &self->reduced.trial;
  HjProblemReader *reader = full->problem->reader;
  PetscCheck(!reduced->num_fields, reader->document.comm, HJ_ERROR_INPUT,
             "%s: a reduced problem cannot have 'fields'; write them as formulas", reduced->path);
  const HjEntry map = HjItemFind(reader->root, "reduction");
  PetscCall(HjEntryRequireMapping(map, "{r: hypot(x, y), p_r: ...}"));

  const char *keys[2 * HJ_MAX_RANK];
  const int *directions = reduced->mechanics.motion->directions;
  const HjItem *velocity = NULL;
  for (int a = 0; a < trial->rank && !velocity; a++)
    velocity = HjItemFind(map.value, reduced->mechanics.velocities[directions[a]]).key;
  for (int i = 0; i < trial->dim; i++) keys[i] = reduced->coordinates[i].name;
  for (int a = 0; a < trial->rank; a++)
    keys[trial->dim + a] = (velocity ? reduced->mechanics.velocities : reduced->mechanics.momenta)[directions[a]];
  PetscCall(HjItemRequireKeys(map.value, trial->dim + trial->rank, keys));
  for (int k = 0; k < trial->dim + trial->rank; k++)
    PetscCall(ReadImage(self, map, keys[k], &self->images.at[k + (k >= trial->dim)]));
  self->images.at[HjTrialTime(trial)] = full->problem->time.variable;
  self->images.at[HjTrialAction(trial)] = full->problem->mechanics.action;
  if (velocity) PetscCall(ApplyLegendre(self, velocity));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static HjIdentityTest JudgeLinearity(const HjMorphism *morphism) {
  HjTrial *trial = &morphism->full->trial;
  const int dim = morphism->reduced.dim, count = HjTrialAction(&morphism->reduced.trial);
  HjPhaseVector rates = morphism->images;
  for (int k = 0; k < 2; k++) {
    HjPhaseVector direction = {{HJ_ZERO}};
    for (int i = HjTrialMomentum(trial, 0); i < HjTrialAction(trial); i++)
      direction.at[i] = HjTrialDraw(trial, trial->scales[i]);
    HjTrialDifferentiate(trial, &direction, count - k * dim, &rates.at[k ? dim : 0], &rates.at[k ? dim : 0]);
  }
  return HjTrialVanish(trial, count, rates.at);
}

static HjIdentityTest JudgeBracket(HjMorphism *morphism) {
  HjGeometry *full = morphism->full, *reduced = &morphism->reduced;
  HjPhaseVector covectors[2], gradients[2];
  for (int k = 0; k < 2; k++) {
    covectors[k] = HjGeometryDrawCovector(reduced, true);
    HjFormula function = HjDot(reduced->graph, reduced->trial.count, covectors[k].at, reduced->trial.variables);
    PullBack(morphism, 1, &function, &function);
    gradients[k] = HjTrialGradient(&full->trial, function);
  }
  HjFormula bracket = HjBivectorPair(&reduced->trial, &reduced->given, &covectors[0], &covectors[1]);
  PullBack(morphism, 1, &bracket, &bracket);
  bracket = HjSub(full->graph, bracket, HjBivectorPair(&full->trial, &full->given, &gradients[0], &gradients[1]));
  return HjTrialVanish(&full->trial, 1, &bracket);
}

// This covers the cocycle too: the drift and the forces.
static HjIdentityTest JudgeMotion(const HjMorphism *morphism) {
  const HjGeometry *full = morphism->full;
  const int count = HjTrialAction(&morphism->reduced.trial);
  HjPhaseVector rates, flow;
  HjTrialDifferentiate(&full->trial, &full->flow, count, morphism->images.at, rates.at);
  PullBack(morphism, count, morphism->reduced.flow.at, flow.at);
  HjAddMultiple(full->graph, count, HjNumber(full->graph, -1), flow.at, rates.at);
  return HjTrialVanish(&full->trial, count, rates.at);
}

bool HjMorphismLift(const HjMorphism *morphism, const HjFormula reduced_momenta[], HjFormula momenta[]) {
  const HjGeometry *full = morphism->full;
  const HjSamples *samples = full->problem->mechanics.samples;
  if (full->rank != morphism->reduced.rank) return false;
  HjMatrix matrix = {.size = full->rank};
  HjFormula right_side[HJ_MAX_RANK];
  for (int a = 0; a < full->rank; a++) {
    const HjFormula image = morphism->images.at[HjTrialMomentum(&morphism->reduced.trial, a)];
    if (!HjSplitAffine(samples, image, full->rank, full->problem->mechanics.motion->momenta, matrix.entries[a],
                       &right_side[a]))
      return false;
    right_side[a] = HjSub(full->graph, reduced_momenta[a], right_side[a]);
  }
  HjFactors factors;
  if (!HjFactorRegular(samples, &matrix, &factors)) return false;
  HjFactorsSolve(&factors, right_side, momenta);
  return true;
}

static void JudgeLiftedExact(HjMorphism *morphism) {
  HjProblem reduced = morphism->reduced.problem;
  if (!reduced->exact.values || reduced->equation != morphism->full->problem->equation) return;
  HjFormula values[HJ_MAX_RANK];
  PullBack(morphism, reduced->num_unknowns, reduced->exact.values, values);
  morphism->has_lifted_exact = reduced->equation == HJ_EQUATION_SCALAR || HjMorphismLift(morphism, values, values);
  if (morphism->has_lifted_exact) morphism->lifted_exact = HjJudgeSolution(morphism->full, values);
}

void HjMorphismDecide(HjMorphism *morphism) {
  const HjGeometry *full = morphism->full;
  HjFormula energy;
  PullBack(morphism, 1, &morphism->reduced.problem->mechanics.motion->hamiltonian, &energy);
  energy = HjSub(full->graph, energy, full->problem->mechanics.motion->hamiltonian);
  morphism->is_linear = JudgeLinearity(morphism);
  morphism->keeps_bracket = JudgeBracket(morphism);
  morphism->keeps_energy = HjTrialVanish(&full->trial, 1, &energy);
  morphism->keeps_motion = JudgeMotion(morphism);
  morphism->is_morphism = HjVerdictBoth(HjVerdictBoth(morphism->is_linear.verdict, morphism->keeps_bracket.verdict),
                                        HjVerdictBoth(morphism->keeps_energy.verdict, morphism->keeps_motion.verdict));
  if (morphism->is_morphism == HJ_YES) JudgeLiftedExact(morphism);
}
