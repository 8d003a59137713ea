#include "kernel/hoist.h"

#include <math.h>
#include <stdlib.h>

#include "formula/calculus.h"
#include "formula/lookup.h"

enum { MAX_ROOT_POWER = 16 }; ///< Half-integer powers up to this one cost less as products than by pow().

static bool IsLookupAtNodes(const HjHoisted *hoisted, HjNode node, const int axis_of[]) {
  if (node.op != HJ_OP_LOOKUP) return false;
  const HjLookup lookup = HjLookupDecompose(hoisted->graph, node);
  for (int i = 0; i < lookup.num_arguments; i++)
    if (axis_of[lookup.arguments[i]] < HJ_CONSTANT) return false;
  return true;
}

/// Give `axis_of` for every node of the graph. Release with PetscFree().
static PetscErrorCode FindAxes(const HjHoisted *hoisted, const HjKernelFunction *function, int **axis_of) {
  PetscFunctionBeginUser;
  const int size = HjGraphGetSize(hoisted->graph);
  int *axes;
  bool *uses_time;
  PetscCall(PetscMalloc1(size, &axes));
  PetscCall(PetscCalloc1(size, &uses_time));
  uses_time[hoisted->time] = hoisted->time != HJ_ZERO;
  for (HjFormula formula = 0; formula < size; formula++) axes[formula] = HJ_CONSTANT;
  for (int axis = 0; axis < hoisted->dim; axis++) axes[hoisted->axis_variables[axis]] = axis;
  for (int i = 0; i < function->num_inputs; i++) axes[function->inputs[i]] = HJ_IN_LOOP;
  for (HjFormula formula = 0; formula < size; formula++) {
    const HjNode node = HjGraphGetNode(hoisted->graph, formula);
    for (int i = 0; i < HjOpGetArity(node.op); i++) {
      const int axis = axes[node.operands[i]];
      uses_time[formula] |= uses_time[node.operands[i]];
      if (axis != HJ_CONSTANT && axis != axes[formula])
        axes[formula] = axes[formula] == HJ_CONSTANT && axis != HJ_PER_NODE ? axis : HJ_IN_LOOP;
    }
    // The table of an only axis is as large as the grid, and refilling it is much slower than the loop.
    if (uses_time[formula] && hoisted->dim == 1 && axes[formula] == 0) axes[formula] = HJ_IN_LOOP;
    if (axes[formula] == HJ_IN_LOOP && !uses_time[formula] && IsLookupAtNodes(hoisted, node, axes))
      axes[formula] = HJ_PER_NODE;
  }
  PetscCall(PetscFree(uses_time));
  *axis_of = axes;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// In the loop, multiply by the reciprocal of a divisor that can be hoisted, and take x^1.5 as x sqrt(x).
static HjFormula Cheapen(HjGraph graph, HjFormula formula, const HjFormula operands[], const void *context) {
  const int *axis_of = context;
  const HjNode node = HjGraphGetNode(graph, formula);
  if (axis_of[formula] != HJ_IN_LOOP || node.op == HJ_OP_VARIABLE) return formula;
  if (node.op == HJ_OP_DIVIDE && axis_of[node.operands[1]] >= HJ_CONSTANT)
    return HjMul(graph, operands[0], HjDiv(graph, HJ_ONE, operands[1]));

  const HjNode exponent = HjGraphGetNode(graph, operands[1]);
  const double size = fabs(exponent.value);
  if (node.op == HJ_OP_POWER && exponent.op == HJ_OP_NUMBER && size < MAX_ROOT_POWER && size - floor(size) == 0.5) {
    const HjFormula whole = HjBinary(graph, HJ_OP_POWER, operands[0], HjNumber(graph, floor(size)));
    const HjFormula power = HjMul(graph, whole, HjSqrt(graph, operands[0]));
    return exponent.value > 0 ? power : HjDiv(graph, HJ_ONE, power);
  }
  return HjCompose(graph, node.op, operands);
}

PetscErrorCode HjLoopBodyCreate(const HjHoisted *hoisted, const HjKernelFunction *function, HjLoopBody *body) {
  PetscFunctionBeginUser;
  int *axis_of;
  PetscCall(FindAxes(hoisted, function, &axis_of));
  PetscCall(PetscMalloc1(function->num_outputs, &body->outputs));
  HjRewrite(hoisted->graph, Cheapen, axis_of, function->num_outputs, function->outputs, body->outputs);
  PetscCall(PetscFree(axis_of));

  PetscCall(FindAxes(hoisted, function, &body->axis_of));
  const int size = HjGraphGetSize(hoisted->graph);
  bool *is_hoisted;
  PetscCall(PetscMalloc1(size, &is_hoisted));
  for (HjFormula formula = 0; formula < size; formula++)
    is_hoisted[formula] =
        body->axis_of[formula] != HJ_IN_LOOP && HjGraphGetNode(hoisted->graph, formula).op != HJ_OP_LIST;
  body->num_nodes = HjGraphSchedule(hoisted->graph, function->num_outputs, body->outputs, is_hoisted, &body->nodes);
  PetscCall(PetscFree(is_hoisted));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjLoopBodyDestroy(HjLoopBody *body) {
  PetscFunctionBeginUser;
  PetscCall(PetscFree(body->outputs));
  PetscCall(PetscFree(body->axis_of));
  free(body->nodes);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjHoistedGetRow(HjHoisted *hoisted, int axis, HjFormula formula, int *row) {
  PetscFunctionBeginUser;
  HjFormulaList *list = axis == HJ_CONSTANT   ? &hoisted->constants
                        : axis == HJ_PER_NODE ? &hoisted->fields
                                              : &hoisted->along[axis];
  for (*row = 0; *row < list->count; ++*row)
    if (list->formulas[*row] == formula) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscRealloc((list->count + 1) * sizeof(HjFormula), &list->formulas));
  list->formulas[list->count++] = formula;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjHoistedDestroy(HjHoisted *hoisted) {
  PetscFunctionBeginUser;
  PetscCall(PetscFree(hoisted->constants.formulas));
  PetscCall(PetscFree(hoisted->fields.formulas));
  for (int axis = 0; axis < hoisted->dim; axis++) PetscCall(PetscFree(hoisted->along[axis].formulas));
  PetscFunctionReturn(PETSC_SUCCESS);
}
