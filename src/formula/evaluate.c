#include "formula/evaluate.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/allocate.h"
#include "formula/lookup.h"
#include "formula/operations.h"

/// Points per block: enough to hide the dispatch, few enough for the slots to stay in the first-level cache.
enum { BLOCK = 120 };

/// An operation on slots, each of which holds one block of values.
typedef struct {
  HjOp op;
  int num_operands, operands[HJ_MAX_ARGUMENTS], result;
  HjOracle oracle; ///< Of a lookup, as is the query.
  HjQuery query;
} Instruction;

struct HjEvaluator_ {
  int num_inputs, num_outputs, num_instructions, num_slots;
  Instruction *instructions;
  int *output_slots;
  double (*slots)[BLOCK]; ///< The inputs come first.
};

// Without memory for an evaluator, its handle is an odd number that says how many outputs to fill with NaN.
static HjEvaluator MakeStandIn(int num_outputs) {
  return (HjEvaluator)(2 * (uintptr_t)num_outputs + 1); // NOLINT(performance-no-int-to-ptr)
}
static bool IsStandIn(HjEvaluator self) { return (uintptr_t)self % 2; }
static int CountOutputs(HjEvaluator stand_in) { return (int)((uintptr_t)stand_in / 2); }

static void FillWithNaN(size_t count, double values[]) {
  for (size_t i = 0; i < count; i++) values[i] = NAN;
}

/// What is known of a node while an evaluator is prepared.
typedef struct {
  bool is_varying, has_slot;
  int slot;
  int num_readers; ///< The instructions not yet written, and the outputs, that need it.
  double value;    ///< If it does not vary.
} Plan;

/// A node as an instruction whose operands are still nodes. Those of a lookup are the members of its list.
static Instruction Describe(HjGraph graph, HjNode node) {
  Instruction instruction = {.op = node.op, .num_operands = node.op == HJ_OP_LIST ? 0 : HjOpGetArity(node.op)};
  memcpy(instruction.operands, node.operands, (size_t)instruction.num_operands * sizeof(HjFormula));
  if (node.op != HJ_OP_LOOKUP) return instruction;
  const HjLookup lookup = HjLookupDecompose(graph, node);
  instruction.num_operands = lookup.num_arguments;
  memcpy(instruction.operands, lookup.arguments, sizeof lookup.arguments);
  instruction.oracle = HjGraphGetOracle(graph, lookup.oracle);
  instruction.query = lookup.query;
  return instruction;
}

/// Compute the nodes that depend on no input, and count the readers of the operands of the rest.
static void FoldConstants(HjGraph graph, int num_nodes, const HjFormula nodes[], Plan plans[]) {
  for (int n = 0; n < num_nodes; n++) {
    const HjNode node = HjGraphGetNode(graph, nodes[n]);
    const Instruction instruction = Describe(graph, node);
    const HjFormula *operands = instruction.operands;
    const int arity = instruction.num_operands;
    Plan *plan = &plans[nodes[n]];
    for (int i = 0; i < arity; i++) plan->is_varying |= plans[operands[i]].is_varying;
    if (plan->is_varying) {
      for (int i = 0; i < arity; i++) plans[operands[i]].num_readers++;
    } else if (node.op == HJ_OP_LOOKUP) {
      const double *arguments[HJ_MAX_ARGUMENTS];
      for (int i = 0; i < arity; i++) arguments[i] = &plans[operands[i]].value;
      instruction.oracle.answer(instruction.oracle.context, &instruction.query, 1, arguments, &plan->value);
    } else if (arity > 0) {
      HjOpApply(node.op, 1, &plans[operands[0]].value, &plans[operands[1]].value, &plans[operands[2]].value,
                &plan->value);
    } else {
      plan->value = node.op == HJ_OP_VARIABLE ? NAN : node.value;
    }
  }
}

/// Give every varying node an instruction, whose slot is used again once its last reader has run.
static void WriteInstructions(HjEvaluator self, HjGraph graph, int num_nodes, const HjFormula nodes[], Plan plans[]) {
  int num_spare = 0, *spare = HjAllocate(num_nodes, sizeof(int));
  for (int n = 0; n < num_nodes && spare; n++) {
    Plan *plan = &plans[nodes[n]];
    if (!plan->is_varying || plan->has_slot) continue;
    plan->has_slot = true;
    plan->slot = num_spare > 0 ? spare[--num_spare] : self->num_slots++;
    Instruction instruction = Describe(graph, HjGraphGetNode(graph, nodes[n]));
    instruction.result = plan->slot;
    for (int i = 0; i < instruction.num_operands; i++) {
      Plan *operand = &plans[instruction.operands[i]];
      instruction.operands[i] = operand->slot;
      if (--operand->num_readers == 0 && operand->is_varying) spare[num_spare++] = operand->slot;
    }
    self->instructions[self->num_instructions++] = instruction;
  }
  free(spare);
}

static void Prepare(HjEvaluator self, HjGraph graph, const HjFormula inputs[], const HjFormula outputs[], int num_nodes,
                    const HjFormula nodes[], Plan plans[]) {
  for (int n = 0; n < num_nodes; n++) plans[nodes[n]] = (Plan){.is_varying = false};
  for (int i = 0; i < self->num_inputs; i++) plans[inputs[i]] = (Plan){.is_varying = true, .has_slot = true, .slot = i};
  for (int i = 0; i < self->num_outputs; i++) plans[outputs[i]].num_readers++;
  FoldConstants(graph, num_nodes, nodes, plans);
  for (int n = 0; n < num_nodes; n++) {
    Plan *plan = &plans[nodes[n]];
    if (plan->is_varying || plan->num_readers == 0) continue;
    plan->has_slot = true;
    plan->slot = self->num_slots++;
  }
  WriteInstructions(self, graph, num_nodes, nodes, plans);
  for (int i = 0; i < self->num_outputs; i++) self->output_slots[i] = plans[outputs[i]].slot;

  self->slots = HjAllocate(self->num_slots, sizeof *self->slots);
  for (int n = 0; n < num_nodes && self->slots; n++) {
    const Plan *plan = &plans[nodes[n]];
    if (plan->is_varying || !plan->has_slot) continue;
    for (int i = 0; i < BLOCK; i++) self->slots[plan->slot][i] = plan->value;
  }
}

HjEvaluator HjEvaluatorCreate(HjGraph graph, int num_inputs, const HjFormula inputs[], int num_outputs,
                              const HjFormula outputs[]) {
  HjEvaluator self = HjAllocate(1, sizeof(struct HjEvaluator_));
  if (!self) return MakeStandIn(num_outputs);
  HjFormula *nodes;
  const int num_nodes = HjGraphSchedule(graph, num_outputs, outputs, NULL, &nodes);
  self->num_inputs = self->num_slots = num_inputs;
  self->num_outputs = num_outputs;
  self->instructions = HjAllocate(num_nodes, sizeof(Instruction));
  self->output_slots = HjAllocate(num_outputs, sizeof(int));
  Plan *plans = HjResize(NULL, HjGraphGetSize(graph), sizeof(Plan));
  if (plans) Prepare(self, graph, inputs, outputs, num_nodes, nodes, plans);
  free(plans);
  free(nodes);
  if (self->slots) return self;
  HjEvaluatorDestroy(&self);
  return MakeStandIn(num_outputs);
}

void HjEvaluatorDestroy(HjEvaluator *evaluator) {
  HjEvaluator self = *evaluator;
  *evaluator = NULL;
  if (!self || IsStandIn(self)) return;
  free(self->instructions);
  free(self->output_slots);
  free(self->slots);
  free(self);
}

static void LookUp(HjEvaluator self, const Instruction *instruction, int count) {
  const double *arguments[HJ_MAX_ARGUMENTS];
  for (int i = 0; i < instruction->num_operands; i++) arguments[i] = self->slots[instruction->operands[i]];
  instruction->oracle.answer(instruction->oracle.context, &instruction->query, count, arguments,
                             self->slots[instruction->result]);
}

static void RunBlock(HjEvaluator self, int count) {
  for (int n = 0; n < self->num_instructions; n++) {
    const Instruction *instruction = &self->instructions[n];
    const int *operands = instruction->operands;
    if (instruction->op == HJ_OP_LOOKUP) LookUp(self, instruction, count);
    else
      HjOpApply(instruction->op, count, self->slots[operands[0]], self->slots[operands[1]], self->slots[operands[2]],
                self->slots[instruction->result]);
  }
}

void HjEvaluatorRun(HjEvaluator evaluator, size_t count, const double *const inputs[], double *const outputs[]) {
  if (IsStandIn(evaluator)) {
    for (int i = 0; i < CountOutputs(evaluator); i++) FillWithNaN(count, outputs[i]);
    return;
  }
  for (size_t start = 0; start < count; start += BLOCK) {
    const size_t length = count - start < BLOCK ? count - start : BLOCK, bytes = length * sizeof(double);
    for (int i = 0; i < evaluator->num_inputs; i++) memcpy(evaluator->slots[i], inputs[i] + start, bytes);
    RunBlock(evaluator, (int)length);
    for (int i = 0; i < evaluator->num_outputs; i++)
      memcpy(outputs[i] + start, evaluator->slots[evaluator->output_slots[i]], bytes);
  }
}

void HjEvaluatorRunAt(HjEvaluator evaluator, const double inputs[], double outputs[]) {
  if (IsStandIn(evaluator)) {
    FillWithNaN(CountOutputs(evaluator), outputs);
    return;
  }
  for (int i = 0; i < evaluator->num_inputs; i++) evaluator->slots[i][0] = inputs[i];
  RunBlock(evaluator, 1);
  for (int i = 0; i < evaluator->num_outputs; i++) outputs[i] = evaluator->slots[evaluator->output_slots[i]][0];
}

void HjEvaluateOnGrid(HjGraph graph, int dim, const HjFormula axes[], const int count[],
                      const double *const coordinates[], HjFormula formula, double values[]) {
  HjEvaluator evaluator = HjEvaluatorCreate(graph, dim, axes, 1, &formula);
  const int last = dim - 1;
  size_t num_rows = 1;
  for (int axis = 0; axis < last; axis++) num_rows *= (size_t)count[axis];
  if (IsStandIn(evaluator)) {
    FillWithNaN(num_rows * (size_t)count[last], values);
    return;
  }
  for (size_t row = 0; row < num_rows; row++)
    for (int start = 0; start < count[last]; start += BLOCK) {
      const int length = count[last] - start < BLOCK ? count[last] - start : BLOCK;
      size_t rest = row;
      for (int axis = last - 1; axis >= 0; rest /= (size_t)count[axis--]) {
        const double coordinate = coordinates[axis][rest % (size_t)count[axis]];
        for (int i = 0; i < length; i++) evaluator->slots[axis][i] = coordinate;
      }
      memcpy(evaluator->slots[last], coordinates[last] + start, (size_t)length * sizeof(double));
      RunBlock(evaluator, length);
      memcpy(values, evaluator->slots[evaluator->output_slots[0]], (size_t)length * sizeof(double));
      values += length;
    }
  HjEvaluatorDestroy(&evaluator);
}

double HjEvaluateConstant(HjGraph graph, HjFormula formula) {
  HjEvaluator evaluator = HjEvaluatorCreate(graph, 0, NULL, 1, &formula);
  double value = NAN;
  HjEvaluatorRunAt(evaluator, &value, &value); // It has no input.
  HjEvaluatorDestroy(&evaluator);
  return value;
}
