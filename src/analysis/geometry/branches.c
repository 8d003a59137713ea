#include "analysis/geometry/branches.h"

#include <math.h>
#include <stdlib.h>

#include "formula/calculus.h"
#include "formula/evaluate.h"

enum { MAX_SEARCHES = 60, NUM_ROUNDS = 60, NUM_GUESSES = 32 };
#define SHRINKAGE 0.8 // Of the reach of a search, in each round.
#define TAIL 3.0      // The argument from which exp(-x), tanh(x) and 1/cosh(x) fade into their limits.

// The formula whose sign chooses the node's branch, or zero.
static HjFormula GetSwitch(HjGraph graph, HjNode node) {
  if (node.op == HJ_OP_ABS || node.op == HJ_OP_SIGN) return node.operands[0];
  if (node.op >= HJ_OP_MIN && node.op <= HJ_OP_LESS_EQUAL) return HjSub(graph, node.operands[0], node.operands[1]);
  return HJ_ZERO;
}

// The same for where a smooth peak or step stands out from its tails.
static HjFormula GetPeak(HjGraph graph, HjNode node) {
  if (node.op != HJ_OP_EXP && node.op != HJ_OP_TANH && node.op != HJ_OP_COSH) return HJ_ZERO;
  return HjSub(graph, HjAbs(graph, node.operands[0]), HjNumber(graph, TAIL));
}

bool HjHasBranches(HjGraph graph, int count, const HjFormula formulas[], int num_variables,
                   const HjFormula variables[]) {
  HjFormula *nodes;
  const int num_nodes = HjGraphSchedule(graph, count, formulas, NULL, &nodes);
  bool has_branches = false;
  for (int n = 0; n < num_nodes && !has_branches; n++) {
    const HjNode node = HjGraphGetNode(graph, nodes[n]);
    const HjFormula level = node.op == HJ_OP_LOOKUP ? nodes[n] : GetSwitch(graph, node);
    has_branches = level != HJ_ZERO && HjDependsOn(graph, level, num_variables, variables);
  }
  free(nodes);
  return has_branches;
}

typedef struct {
  double at[HJ_MAX_PHASE];
  double value;
} Guess;

// Return whether the level has one sign at all points, and give the point at which it comes closest to the other.
static bool FindClosest(const HjTrial *trial, HjEvaluator level, Guess *closest) {
  bool has_sign[2] = {false, false};
  closest->value = INFINITY;
  for (int k = 0; k < HJ_TRIAL_POINTS; k++) {
    Guess guess = {0};
    for (int i = 0; i < trial->count; i++) guess.at[i] = trial->points[i][k];
    HjEvaluatorRunAt(level, guess.at, &guess.value);
    if (!isfinite(guess.value)) continue;
    has_sign[guess.value > 0] = true;
    if (fabs(guess.value) < fabs(closest->value)) *closest = guess;
  }
  return has_sign[0] != has_sign[1];
}

// A random search of shrinking reach in q and t. Return whether it finds the other sign.
static bool Cross(HjProblem problem, HjTrial *trial, HjEvaluator level, Guess *best) {
  const double sign = best->value > 0 ? 1 : -1;
  for (int round = 0; round < NUM_ROUNDS && sign * best->value >= 0; round++) {
    for (int k = 0; k < NUM_GUESSES; k++) {
      Guess guess = *best;
      for (int i = 0; i <= trial->dim; i++) {
        const HjCoordinate *coordinate = i < trial->dim ? &problem->coordinates[i] : &problem->time;
        const double next = guess.at[i] + pow(SHRINKAGE, round) * trial->scales[i] * (erand48(trial->seed) - 0.5);
        if (!coordinate->has_range || (next - coordinate->lower) * (next - coordinate->upper) < 0) guess.at[i] = next;
      }
      HjEvaluatorRunAt(level, guess.at, &guess.value);
      if (sign * guess.value < sign * best->value) *best = guess;
    }
  }
  return sign * best->value < 0;
}

// Release `*nodes` with free().
static int ListNodes(HjProblem problem, const HjTrial *trial, HjFormula **nodes) {
  const HjMotion *motion = problem->mechanics.motion;
  HjFormula whole = motion->hamiltonian;
  for (int i = 0; i < trial->dim; i++) whole = HjAdd(trial->graph, whole, motion->flow[i]);
  for (int a = 0; a < trial->rank; a++) whole = HjAdd(trial->graph, whole, motion->force[a]);
  for (int i = 0; i < problem->num_conserved; i++) whole = HjAdd(trial->graph, whole, problem->mechanics.conserved[i]);
  for (int i = 0; i < problem->num_unknowns && problem->exact.values; i++)
    whole = HjAdd(trial->graph, whole, problem->exact.values[i]);
  return HjGraphSchedule(trial->graph, 1, &whole, NULL, nodes);
}

void HjTrialVisitBranches(HjProblem problem, HjTrial *trial) {
  HjFormula *nodes;
  const int num_nodes = ListNodes(problem, trial, &nodes);
  // Only q and t move, and in the first half of the points, whose momenta are of moderate size.
  for (int n = 0, num_searches = 0; n < num_nodes && num_searches < MAX_SEARCHES; n++) {
    const HjNode node = HjGraphGetNode(trial->graph, nodes[n]);
    const HjFormula level = HjAdd(trial->graph, GetSwitch(trial->graph, node), GetPeak(trial->graph, node));
    if (level == HJ_ZERO || !HjDependsOn(trial->graph, level, trial->dim + 1, trial->variables)) continue;
    HjEvaluator evaluator = HjEvaluatorCreate(trial->graph, trial->count, trial->variables, 1, &level);
    Guess guess = {0};
    if (FindClosest(trial, evaluator, &guess)) {
      const int point = HJ_TRIAL_POINTS / 2 - ++num_searches;
      if (Cross(problem, trial, evaluator, &guess))
        for (int i = 0; i <= trial->dim; i++) trial->points[i][point] = guess.at[i];
    }
    HjEvaluatorDestroy(&evaluator);
  }
  free(nodes);
}
