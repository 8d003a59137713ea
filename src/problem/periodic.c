// Whether formulas meet at the two ends of each periodic axis.
#include "formula/calculus.h"
#include "problem/reader.h"

// A jump below this share of a formula's change along the axis passes, as that of a Gaussian's tails should.
#define TOLERANCE 1e-3

static HjFormula Move(HjGraph graph, HjFormula formula, const HjCoordinate *axis, HjFormula place) {
  return HjSubstitute(graph, formula, 1, &axis->variable, &place);
}

// The share of its change along the axis by which a formula jumps between the ends; 0 if it is periodic.
static double MeasureJump(const HjProblemReader *reader, const HjCoordinate *axis, HjFormula formula) {
  HjGraph graph = reader->problem->graph;
  const HjFormula period = HjNumber(graph, axis->upper - axis->lower);
  const HjFormula shifted = Move(graph, formula, axis, HjAdd(graph, axis->variable, period));
  if (shifted == formula) return 0;

  HjSamples samples = reader->samples;
  for (int i = 0; i < samples.count; i++) // Large momenta would hide the potential.
    if (samples.ranges[i][0] == samples.ranges[i][1]) samples.ranges[i][0] = -(samples.ranges[i][1] = 1);
  const HjFormula at_lower = Move(graph, formula, axis, HjNumber(graph, axis->lower));
  const HjFormula at_upper = Move(graph, formula, axis, HjNumber(graph, axis->upper));
  const double jump = HjSamplesGetGreatest(&samples, HjSub(graph, at_upper, at_lower));
  const double change = fmax(jump, HjSamplesGetGreatest(&samples, HjSub(graph, formula, at_lower)));
  if (!(jump > TOLERANCE * change)) return 0;
  // A formula such as sign(sin(x)) repeats itself, and one of its own jumps lies at the ends.
  return HjSumVanishes(&samples, 2, (HjFormula[]){shifted, HjNegate(graph, formula)}) ? 0 : jump / change;
}

static PetscErrorCode RequireNoJump(const HjItem *item, const char *what, const HjCoordinate *axis, double jump) {
  PetscFunctionBeginUser;
  HjRequire(jump == 0, item,
            "%s is not periodic in '%s': from %s = %g to %g it jumps by %g%% of its change along the axis; make the "
            "ends agree (an offset u wraps as atan2(sin(k*u), cos(k*u))/k, k = 2*pi/period), check the range, or "
            "remove 'periodic'",
            what, axis->name, axis->name, axis->upper, axis->lower, round(1000 * jump) / 10);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjRequirePeriodic(const HjProblemReader *reader, const HjItem *item, const char *what, int count,
                                 const HjFormula formulas[]) {
  PetscFunctionBeginUser;
  for (int i = 0; reader->needs_grid && i < reader->problem->num_coordinates; i++) {
    const HjCoordinate *axis = &reader->problem->coordinates[i];
    for (int k = 0; axis->is_periodic && k < count; k++)
      PetscCall(RequireNoJump(item, what, axis, MeasureJump(reader, axis, formulas[k])));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// 1 for a formula that varies along the axis, and -1 for one that switches there.
static HjFormula FindSwitch(HjGraph graph, HjFormula formula, const HjFormula operands[], const void *variable) {
  const HjFormula switches = HjNumber(graph, -1);
  const HjOp op = HjGraphGetNode(graph, formula).op;
  if (operands[0] == switches || operands[1] == switches || operands[2] == switches) return switches;
  if (formula != *(const HjFormula *)variable && !operands[0] && !operands[1] && !operands[2]) return HJ_ZERO;
  return op == HJ_OP_LESS || op == HJ_OP_LESS_EQUAL || op == HJ_OP_SIGN ? switches : HJ_ONE;
}

// The greatest jump of `formulas[count]`. Layered media are meant to jump, and one interface may lie at the ends.
static double MeasureSmoothJump(const HjProblemReader *reader, const HjCoordinate *axis, int count,
                                const HjFormula formulas[]) {
  double jump = 0;
  for (int k = 0; k < count; k++) {
    HjFormula kind;
    HjRewrite(reader->problem->graph, FindSwitch, &axis->variable, 1, &formulas[k], &kind);
    if (kind == HJ_ONE) jump = fmax(jump, MeasureJump(reader, axis, formulas[k]));
  }
  return jump;
}

PetscErrorCode HjRequirePeriodicMotion(const HjProblemReader *reader) {
  PetscFunctionBeginUser;
  HjProblem problem = reader->problem;
  const HjMotion *motion = &reader->motion;
  for (int i = 0; reader->needs_grid && i < problem->num_coordinates; i++) {
    const HjCoordinate *axis = &problem->coordinates[i];
    if (!axis->is_periodic) continue;
    double jump = MeasureSmoothJump(reader, axis, 1, &motion->hamiltonian);
    // A section feels only the forces, so it allows a potential such as that of a constant torque.
    if (jump > 0 && problem->equation == HJ_EQUATION_SECTION)
      jump = MeasureSmoothJump(reader, axis, motion->num_free, motion->force);
    jump = fmax(jump, MeasureSmoothJump(reader, axis, problem->num_coordinates, motion->flow));
    jump = fmax(jump, MeasureSmoothJump(reader, axis, motion->num_free, motion->applied));
    PetscCall(RequireNoJump(reader->system_entry.key, "the system", axis, jump));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
