#include "solvers/quadric.h"

#include <math.h>
#include <stdlib.h>

#include "base/allocate.h"
#include "formula/calculus.h"

enum { NO_POLYNOMIAL = 3, FREE = -1 };

static int Combine(HjOp op, const int degrees[3]) {
  const int greater = degrees[0] > degrees[1] ? degrees[0] : degrees[1];
  switch (op) {
  case HJ_OP_NEGATE:
  case HJ_OP_ADD:
  case HJ_OP_SUBTRACT: return greater;
  case HJ_OP_MULTIPLY: return degrees[0] + degrees[1] < NO_POLYNOMIAL ? degrees[0] + degrees[1] : NO_POLYNOMIAL;
  case HJ_OP_DIVIDE: return degrees[1] ? NO_POLYNOMIAL : degrees[0];
  case HJ_OP_IF: return degrees[0] ? NO_POLYNOMIAL : degrees[1] > degrees[2] ? degrees[1] : degrees[2];
  default: return greater ? NO_POLYNOMIAL : 0;
  }
}

// The degree of a formula in `variables[count]`. `root` gets its outermost square root of them, or HJ_ZERO.
static int GetDegree(HjGraph graph, HjFormula formula, int count, const HjFormula variables[], HjFormula *root) {
  HjFormula *nodes;
  int *degrees = HjAllocate(HjGraphGetSize(graph), sizeof(int));
  *root = HJ_ZERO;
  if (!degrees) return NO_POLYNOMIAL;
  const int num_nodes = HjGraphSchedule(graph, 1, &formula, NULL, &nodes);
  for (int n = 0; n < num_nodes; n++) {
    const HjNode node = HjGraphGetNode(graph, nodes[n]);
    int of_operands[3] = {0};
    for (int k = 0; k < HjOpGetArity(node.op); k++) of_operands[k] = degrees[node.operands[k]];
    degrees[nodes[n]] = Combine(node.op, of_operands);
    for (int k = 0; k < count; k++) degrees[nodes[n]] += nodes[n] == variables[k];
    if (degrees[nodes[n]] && (node.op == HJ_OP_SQRT || node.op == HJ_OP_HYPOT || node.op == HJ_OP_ABS))
      *root = nodes[n];
  }
  const int degree = degrees[formula];
  free(nodes);
  free(degrees);
  return degree;
}

static HjFormula Square(HjGraph graph, HjFormula formula) { // NOLINT(misc-no-recursion): as deep as hypot is long.
  const HjNode node = HjGraphGetNode(graph, formula);
  if (node.op == HJ_OP_SQRT) return node.operands[0];
  if (node.op == HJ_OP_ABS) return Square(graph, node.operands[0]);
  if (node.op == HJ_OP_HYPOT) return HjAdd(graph, Square(graph, node.operands[0]), Square(graph, node.operands[1]));
  return HjMul(graph, formula, formula);
}

static HjFormula SquareWithSign(HjGraph graph, HjFormula a) { return HjMul(graph, a, HjAbs(graph, a)); }

// Replace the node `pair[0]` by `pair[1]`, and the square of a root by what is under it.
static HjFormula Unroot(HjGraph graph, HjFormula formula, const HjFormula operands[], const void *context) {
  const HjFormula *pair = context;
  const HjNode node = HjGraphGetNode(graph, formula);
  if (formula == pair[0]) return pair[1];
  if (!HjOpGetArity(node.op)) return formula;
  if (node.op == HJ_OP_MULTIPLY && operands[0] == operands[1]) return Square(graph, operands[0]);
  return HjCompose(graph, node.op, operands);
}

static HjFormula AtOrigin(HjGraph graph, HjFormula formula, int count, const HjFormula variables[]) {
  return HjSubstitute(graph, formula, count, variables, (HjFormula[HJ_MAX_COORDINATES + 1]){HJ_ZERO});
}

static void FillMatrix(HjGraph graph, HjFormula quadratic, const HjFormula variables[], HjQuadric *quadric) {
  const int n = quadric->dim;
  for (int a = 0; a < n; a++) {
    const HjFormula half = HjMul(graph, HjNumber(graph, 0.5), HjDerivative(graph, quadratic, variables[a]));
    for (int b = 0; b <= a; b++)
      quadric->matrix[a][b] = quadric->matrix[b][a] = HjDerivative(graph, half, variables[b]);
    quadric->matrix[a][n] = quadric->matrix[n][a] = AtOrigin(graph, half, n, variables);
  }
  quadric->matrix[n][n] = AtOrigin(graph, quadratic, n, variables);
}

bool HjQuadricFind(HjGraph graph, HjFormula hamiltonian, int dim, const HjFormula variables[], HjQuadric *quadric) {
  HjFormula quadratic, root, unused, linear, extended[HJ_MAX_COORDINATES + 1];
  HjRewrite(graph, Unroot, (HjFormula[]){HJ_ZERO, HJ_ZERO}, 1, &hamiltonian, &quadratic);
  *quadric = (HjQuadric){.dim = dim, .has_root = GetDegree(graph, quadratic, dim, variables, &root) > 2};
  if (quadric->has_root) {
    for (int a = 0; a <= dim; a++) extended[a] = a < dim ? variables[a] : HjVariable(graph);
    if (root == HJ_ZERO) return false;
    HjRewrite(graph, Unroot, (HjFormula[]){root, extended[dim]}, 1, &quadratic, &linear);
    if (GetDegree(graph, linear, dim + 1, extended, &unused) > 1) return false;
    const HjFormula speed = HjDerivative(graph, linear, extended[dim]);
    quadratic = HjMul(graph, SquareWithSign(graph, speed), Square(graph, root));
    if (GetDegree(graph, quadratic, dim, variables, &unused) > 2) return false;
    for (int a = 0; a < dim; a++) quadric->drift[a] = HjDerivative(graph, linear, variables[a]);
    quadric->drift[dim] = AtOrigin(graph, linear, dim + 1, extended);
  }
  FillMatrix(graph, quadratic, variables, quadric);
  return true;
}

bool HjSplitAtCorner(HjGraph graph, HjFormula hamiltonian, int dim, const HjFormula variables[], HjFormula branches[2],
                     HjFormula *factor) {
  HjFormula *nodes, corner = HJ_ZERO, linear, unused;
  const int num_nodes = HjGraphSchedule(graph, 1, &hamiltonian, NULL, &nodes);
  for (int n = num_nodes - 1; n >= 0 && corner == HJ_ZERO; n--) {
    const HjOp op = HjGraphGetNode(graph, nodes[n]).op;
    if ((op == HJ_OP_ABS || op == HJ_OP_MIN || op == HJ_OP_MAX) && HjDependsOn(graph, nodes[n], dim, variables))
      corner = nodes[n];
  }
  free(nodes);
  if (corner == HJ_ZERO) return false;
  const HjNode node = HjGraphGetNode(graph, corner);
  const HjFormula z = HjVariable(graph);
  const HjFormula sides[] = {node.operands[0],
                             node.op == HJ_OP_ABS ? HjNegate(graph, node.operands[0]) : node.operands[1]};
  HjRewrite(graph, Unroot, (HjFormula[]){corner, z}, 1, &hamiltonian, &linear);
  for (int k = 0; k < 2; k++) branches[k] = HjSubstitute(graph, linear, 1, &z, &sides[k]);
  *factor = HjDerivative(graph, node.op == HJ_OP_MIN ? HjNegate(graph, linear) : linear, z);
  return GetDegree(graph, linear, 1, &z, &unused) == 1 && !HjDependsOn(graph, *factor, dim, variables);
}

static HjFormula AtMost(HjGraph graph, HjFormula a, HjFormula b) { return HjBinary(graph, HJ_OP_LESS_EQUAL, a, b); }
static HjFormula Less(HjGraph graph, HjFormula a, HjFormula b) { return HjBinary(graph, HJ_OP_LESS, a, b); }

// Where `is_free`, minimise over one slope, which stops the motion along its axis; zero must then stand for that slope.
// Returns whether the control is strong enough for that.
static HjFormula Eliminate(HjGraph graph, int axis, HjFormula is_free, HjQuadric *quadric) {
  const HjQuadric old = *quadric;
  const HjFormula pivot = HjIf(graph, is_free, old.matrix[axis][axis], HJ_ZERO), drift = old.drift[axis];
  const HjFormula need = HjBinary(graph, HJ_OP_RATIO, HjMul(graph, drift, drift), pivot);
  const HjFormula spare = HjIf(graph, is_free, HjSub(graph, HJ_ONE, need), HJ_ONE);
  for (int a = 0; a <= old.dim; a++) {
    if (a == axis) continue;
    const HjFormula share = HjIf(graph, pivot, HjDiv(graph, old.matrix[a][axis], pivot), HJ_ZERO);
    quadric->drift[a] = HjSub(graph, old.drift[a], HjMul(graph, share, drift));
    for (int b = 0; b <= a; b++) {
      const HjFormula rest = HjSub(graph, old.matrix[a][b], HjMul(graph, share, old.matrix[axis][b]));
      if (b != axis) quadric->matrix[a][b] = quadric->matrix[b][a] = HjMul(graph, spare, rest);
    }
  }
  if (old.has_root) return AtMost(graph, HJ_ZERO, spare);
  return HjIf(graph, pivot, HJ_ONE, HjBinary(graph, HJ_OP_EQUAL, old.matrix[axis][old.dim], HJ_ZERO));
}

// A way to choose the slopes: for each axis FREE or an HjSide, as a formula.
typedef struct {
  HjFormula sides[HJ_MAX_COORDINATES];
  HjFormula value; // Of H with those slopes, least over the free ones.
} Candidate;

// Set the value. Returns whether the least exists. `headings` get the velocity, times a positive number.
static HjFormula FormValue(HjGraph graph, HjQuadric quadric, const HjFormula slopes[][2], Candidate *candidate,
                           HjFormula headings[]) {
  const int n = quadric.dim;
  HjFormula z[HJ_MAX_COORDINATES + 1], exists = HJ_ONE, square = HJ_ZERO, linear = HJ_ZERO;
  z[n] = HJ_ONE;
  for (int a = 0; a < n; a++) {
    const HjFormula side = candidate->sides[a], is_free = Less(graph, side, HJ_ZERO);
    z[a] = HjIf(graph, is_free, HJ_ZERO, HjIf(graph, side, slopes[a][HJ_UPPER], slopes[a][HJ_LOWER]));
    if (is_free != HJ_ZERO) exists = HjIf(graph, Eliminate(graph, a, is_free, &quadric), exists, HJ_ZERO);
  }
  for (int a = 0; a <= n; a++) {
    headings[a] = quadric.matrix[a][n];
    for (int b = 0; b < n; b++) headings[a] = HjAdd(graph, headings[a], HjMul(graph, quadric.matrix[a][b], z[b]));
    square = HjAdd(graph, square, HjMul(graph, headings[a], z[a]));
    linear = HjAdd(graph, linear, HjMul(graph, quadric.drift[a], z[a]));
  }
  const HjFormula root = HjSqrt(graph, HjIf(graph, AtMost(graph, square, HJ_ZERO), HJ_ZERO, square));
  for (int a = 0; a < n; a++)
    headings[a] = HjAdd(graph, headings[a], HjMul(graph, quadric.drift[a], HjIf(graph, root, root, HJ_ONE)));
  candidate->value = quadric.has_root ? HjAdd(graph, root, linear) : square;
  return exists;
}

// Its value is -inf unless its velocity comes from those sides.
static Candidate FormCandidate(HjGraph graph, const HjQuadric *quadric, const HjFormula slopes[][2],
                               const int sides[]) {
  Candidate candidate = {0};
  HjFormula headings[HJ_MAX_COORDINATES + 1] = {HJ_ZERO};
  for (int a = 0; a < quadric->dim; a++) candidate.sides[a] = HjNumber(graph, sides[a]);
  const HjFormula exists = FormValue(graph, *quadric, slopes, &candidate, headings), none = HjNumber(graph, -INFINITY);
  candidate.value = HjIf(graph, exists, candidate.value, none);
  for (int a = 0; a < quadric->dim; a++) {
    if (sides[a] == FREE) continue;
    const HjFormula is_wrong =
        sides[a] == HJ_LOWER ? Less(graph, headings[a], HJ_ZERO) : Less(graph, HJ_ZERO, headings[a]);
    candidate.value = HjIf(graph, is_wrong, none, candidate.value);
  }
  return candidate;
}

// The greatest of those that have the given `sides` from axis `num_open` on.
// NOLINTNEXTLINE(misc-no-recursion): once per axis.
static Candidate FindGreatest(HjGraph graph, const HjQuadric *quadric, const HjFormula slopes[][2], int num_open,
                              int sides[]) {
  if (!num_open) return FormCandidate(graph, quadric, slopes, sides);
  Candidate greatest = {0};
  for (int side = FREE; side <= HJ_UPPER; side++) {
    sides[num_open - 1] = side;
    const Candidate next = FindGreatest(graph, quadric, slopes, num_open - 1, sides);
    if (side == FREE) greatest = next;
    const HjFormula wins = Less(graph, greatest.value, next.value);
    for (int a = 0; a < num_open; a++) greatest.sides[a] = HjIf(graph, wins, next.sides[a], greatest.sides[a]);
    greatest.value =
        quadric->dim > 2 ? HjIf(graph, wins, next.value, greatest.value) : HjMax(graph, greatest.value, next.value);
  }
  return greatest;
}

// With many candidates the value is formed anew from the sides that win, so that derivatives need not go through all.
HjFormula HjQuadricUpwind(HjGraph graph, const HjQuadric *quadric, const HjFormula slopes[][2]) {
  int sides[HJ_MAX_COORDINATES] = {0};
  HjFormula headings[HJ_MAX_COORDINATES + 1] = {HJ_ZERO};
  Candidate greatest = FindGreatest(graph, quadric, slopes, quadric->dim, sides);
  if (quadric->dim > 2) FormValue(graph, *quadric, slopes, &greatest, headings);
  return greatest.value;
}

bool HjQuadricIsEikonal(HjGraph graph, const HjQuadric *quadric, HjFormula weights[]) {
  const int n = quadric->dim;
  for (int a = 0; a < n; a++) {
    weights[a] = quadric->matrix[a][a];
    if (quadric->drift[a] != HJ_ZERO) return false;
    for (int b = a + 1; b <= n; b++)
      if (quadric->matrix[a][b] != HJ_ZERO) return false;
  }
  const HjFormula level = HjNegate(graph, quadric->drift[n]);
  weights[n] = HjSub(graph, SquareWithSign(graph, level), quadric->matrix[n][n]);
  return true;
}
