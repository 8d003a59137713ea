#include "formula/evaluate.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/allocate.h"
#include "formula/lookup.h"
#include "formula/operations.h"
#include "formula/rounding.h"

/// An operation on slots, each of which holds one block of values. A lookup has its operands in the next Question.
typedef struct {
  HjOp op;
  int operands[3], result;
} Instruction;

typedef struct {
  HjOracle oracle;
  HjLookup lookup; ///< Its arguments are slots.
} Question;

struct HjEvaluator_ {
  int num_inputs, num_outputs, num_instructions, num_questions, num_slots;
  Instruction *instructions;
  Question *questions;
  int *output_slots;
  double (*slots)[HJ_BLOCK];  ///< The inputs come first.
  double (*bounds)[HJ_BLOCK]; ///< On the rounding errors of the slots, if they are wanted.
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

typedef struct {
  HjGraph graph;
  bool has_bounds; ///< Constants are then computed like the rest, for their errors.
  int num_nodes;
  HjFormula *nodes;
  Plan *plans; ///< By formula.
} Draft;

/// Return how many there are. Those of a lookup are the members of its list.
static int GetOperands(HjGraph graph, HjNode node, HjFormula operands[HJ_MAX_ARGUMENTS]) {
  memcpy(operands, node.operands, sizeof node.operands);
  if (node.op != HJ_OP_LOOKUP) return node.op == HJ_OP_LIST ? 0 : HjOpGetArity(node.op);
  const HjLookup lookup = HjLookupDecompose(graph, node);
  memcpy(operands, lookup.arguments, sizeof lookup.arguments);
  return lookup.num_arguments;
}

static Question Ask(HjGraph graph, HjNode node) {
  const HjLookup lookup = HjLookupDecompose(graph, node);
  return (Question){HjGraphGetOracle(graph, lookup.oracle), lookup};
}

/// Compute the nodes that depend on no input, and count the readers of the operands of the rest, and their lookups.
static int FoldConstants(const Draft *draft) {
  Plan *plans = draft->plans;
  int num_lookups = 0;
  for (int n = 0; n < draft->num_nodes; n++) {
    const HjNode node = HjGraphGetNode(draft->graph, draft->nodes[n]);
    HjFormula operands[HJ_MAX_ARGUMENTS];
    const int arity = GetOperands(draft->graph, node, operands);
    Plan *plan = &plans[draft->nodes[n]];
    for (int i = 0; i < arity; i++) plan->is_varying |= draft->has_bounds || plans[operands[i]].is_varying;
    if (plan->is_varying) {
      for (int i = 0; i < arity; i++) plans[operands[i]].num_readers++;
      num_lookups += node.op == HJ_OP_LOOKUP;
    } else if (node.op == HJ_OP_LOOKUP) {
      const Question question = Ask(draft->graph, node);
      const double *arguments[HJ_MAX_ARGUMENTS];
      for (int i = 0; i < arity; i++) arguments[i] = &plans[operands[i]].value;
      question.oracle.answer(question.oracle.context, &question.lookup.query, 1, arguments, &plan->value);
    } else if (arity > 0) {
      HjOpApply(node.op, 1, &plans[operands[0]].value, &plans[operands[1]].value, &plans[operands[2]].value,
                &plan->value);
    } else {
      plan->value = node.op == HJ_OP_VARIABLE ? NAN : node.value;
    }
  }
  return num_lookups;
}

/// Give every varying node an instruction, whose slot is used again once its last reader has run.
static void WriteInstructions(const Draft *draft, HjEvaluator self) {
  int num_spare = 0, *spare = HjAllocate(draft->num_nodes, sizeof(int));
  for (int n = 0; n < draft->num_nodes && spare; n++) {
    Plan *plan = &draft->plans[draft->nodes[n]];
    if (!plan->is_varying || plan->has_slot) continue;
    plan->has_slot = true;
    plan->slot = num_spare > 0 ? spare[--num_spare] : self->num_slots++;
    const HjNode node = HjGraphGetNode(draft->graph, draft->nodes[n]);
    Instruction *instruction = &self->instructions[self->num_instructions++];
    *instruction = (Instruction){.op = node.op, .result = plan->slot};
    int *slots = instruction->operands;
    if (node.op == HJ_OP_LOOKUP) {
      self->questions[self->num_questions] = Ask(draft->graph, node);
      slots = self->questions[self->num_questions++].lookup.arguments;
    }
    HjFormula operands[HJ_MAX_ARGUMENTS];
    const int arity = GetOperands(draft->graph, node, operands);
    for (int i = 0; i < arity; i++) {
      Plan *operand = &draft->plans[operands[i]];
      slots[i] = operand->slot;
      if (--operand->num_readers == 0 && operand->is_varying) spare[num_spare++] = operand->slot;
    }
  }
  free(spare);
}

static void Prepare(const Draft *draft, const HjFormula inputs[], const HjFormula outputs[], HjEvaluator self) {
  Plan *plans = draft->plans;
  for (int n = 0; n < draft->num_nodes; n++) plans[draft->nodes[n]] = (Plan){.is_varying = false};
  for (int i = 0; i < self->num_inputs; i++) plans[inputs[i]] = (Plan){.is_varying = true, .has_slot = true, .slot = i};
  for (int i = 0; i < self->num_outputs; i++) plans[outputs[i]].num_readers++;
  self->questions = HjAllocate(FoldConstants(draft), sizeof(Question));
  for (int n = 0; n < draft->num_nodes; n++) {
    Plan *plan = &plans[draft->nodes[n]];
    if (plan->is_varying || plan->num_readers == 0) continue;
    plan->has_slot = true;
    plan->slot = self->num_slots++;
  }
  WriteInstructions(draft, self);
  for (int i = 0; i < self->num_outputs; i++) self->output_slots[i] = plans[outputs[i]].slot;

  self->slots = HjAllocate((size_t)(1 + draft->has_bounds) * self->num_slots, sizeof *self->slots);
  if (!self->slots) return;
  if (draft->has_bounds) self->bounds = self->slots + self->num_slots;
  for (int n = 0; n < draft->num_nodes; n++) {
    const Plan *plan = &plans[draft->nodes[n]];
    if (plan->is_varying || !plan->has_slot) continue;
    for (int i = 0; i < HJ_BLOCK; i++) self->slots[plan->slot][i] = plan->value;
    for (int i = 0; i < HJ_BLOCK && self->bounds; i++) self->bounds[plan->slot][i] = fabs(plan->value);
  }
}

static HjEvaluator Create(Draft draft, int num_inputs, const HjFormula inputs[], int num_outputs,
                          const HjFormula outputs[]) {
  HjEvaluator self = HjAllocate(1, sizeof(struct HjEvaluator_));
  if (!self) return MakeStandIn(num_outputs);
  draft.num_nodes = HjGraphSchedule(draft.graph, num_outputs, outputs, NULL, &draft.nodes);
  self->num_inputs = self->num_slots = num_inputs;
  self->num_outputs = num_outputs;
  self->instructions = HjAllocate(draft.num_nodes, sizeof(Instruction));
  self->output_slots = HjAllocate(num_outputs, sizeof(int));
  draft.plans = HjResize(NULL, HjGraphGetSize(draft.graph), sizeof(Plan));
  if (draft.plans) Prepare(&draft, inputs, outputs, self);
  free(draft.plans);
  free(draft.nodes);
  if (self->slots) return self;
  HjEvaluatorDestroy(&self);
  return MakeStandIn(num_outputs);
}

HjEvaluator HjEvaluatorCreate(HjGraph graph, int num_inputs, const HjFormula inputs[], int num_outputs,
                              const HjFormula outputs[]) {
  return Create((Draft){.graph = graph}, num_inputs, inputs, num_outputs, outputs);
}

HjEvaluator HjEvaluatorCreateWithBounds(HjGraph graph, int num_inputs, const HjFormula inputs[], int num_outputs,
                                        const HjFormula outputs[]) {
  HjEvaluator self = Create((Draft){.graph = graph, .has_bounds = true}, num_inputs, inputs, num_outputs, outputs);
  return IsStandIn(self) ? MakeStandIn(2 * num_outputs) : self;
}

void HjEvaluatorDestroy(HjEvaluator *evaluator) {
  HjEvaluator self = *evaluator;
  *evaluator = NULL;
  if (!self || IsStandIn(self)) return;
  free(self->instructions);
  free(self->questions);
  free(self->output_slots);
  free(self->slots);
  free(self);
}

static void Answer(HjEvaluator self, const Question *question, int count, double values[]) {
  const double *arguments[HJ_MAX_ARGUMENTS];
  for (int i = 0; i < question->lookup.num_arguments; i++) arguments[i] = self->slots[question->lookup.arguments[i]];
  question->oracle.answer(question->oracle.context, &question->lookup.query, count, arguments, values);
}

static void Bound(HjEvaluator self, const Instruction *instruction, int count) {
  HjRounded operands[3];
  for (int k = 0; k < 3; k++)
    operands[k] = (HjRounded){self->slots[instruction->operands[k]], self->bounds[instruction->operands[k]]};
  HjOpBound(instruction->op, count, operands, self->slots[instruction->result], self->bounds[instruction->result]);
}

static void RunBlock(HjEvaluator self, int count) {
  const Question *question = self->questions;
  for (int n = 0; n < self->num_instructions; n++) {
    const Instruction *instruction = &self->instructions[n];
    const int *operands = instruction->operands;
    if (instruction->op == HJ_OP_LOOKUP) Answer(self, question++, count, self->slots[instruction->result]);
    else
      HjOpApply(instruction->op, count, self->slots[operands[0]], self->slots[operands[1]], self->slots[operands[2]],
                self->slots[instruction->result]);
    if (self->bounds) Bound(self, instruction, count);
  }
}

void HjEvaluatorRun(HjEvaluator evaluator, size_t count, const double *const inputs[], double *const outputs[]) {
  if (IsStandIn(evaluator)) {
    for (int i = 0; i < CountOutputs(evaluator); i++) FillWithNaN(count, outputs[i]);
    return;
  }
  const int num_outputs = evaluator->num_outputs, *slots = evaluator->output_slots;
  for (size_t start = 0; start < count; start += HJ_BLOCK) {
    const size_t length = count - start < HJ_BLOCK ? count - start : HJ_BLOCK, bytes = length * sizeof(double);
    for (int i = 0; i < evaluator->num_inputs; i++) memcpy(evaluator->slots[i], inputs[i] + start, bytes);
    for (int i = 0; evaluator->bounds && i < evaluator->num_inputs; i++)
      HjOpApply(HJ_OP_ABS, (int)length, evaluator->slots[i], NULL, NULL, evaluator->bounds[i]);
    RunBlock(evaluator, (int)length);
    for (int i = 0; i < num_outputs; i++) memcpy(outputs[i] + start, evaluator->slots[slots[i]], bytes);
    for (int i = 0; evaluator->bounds && i < num_outputs; i++)
      memcpy(outputs[num_outputs + i] + start, evaluator->bounds[slots[i]], bytes);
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
    for (int start = 0; start < count[last]; start += HJ_BLOCK) {
      const int length = count[last] - start < HJ_BLOCK ? count[last] - start : HJ_BLOCK;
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
