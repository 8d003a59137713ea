#include "formula/evaluate.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formula/memory.h"
#include "formula/operations.h"

/// Points per block: enough to hide the dispatch, few enough for the slots to stay in the first-level cache.
enum { BLOCK = 120 };

/// An operation on slots, each of which holds one block of values.
typedef struct {
  HjOp op;
  int operands[3], result;
} Instruction;

struct HjEvaluator_ {
  int num_inputs, num_outputs, num_instructions, num_slots;
  Instruction *instructions;
  int *output_slots;
  double (*slots)[BLOCK]; ///< The inputs come first.
};

/// What is known of a node while an evaluator is prepared.
typedef struct {
  bool is_varying, has_slot;
  int slot;
  int num_readers; ///< The instructions not yet written, and the outputs, that need it.
  double value;    ///< If it does not vary.
} Plan;

/// Compute the nodes that depend on no input, and count the readers of the operands of the rest.
static void FoldConstants(HjGraph graph, int num_nodes, const HjFormula nodes[], Plan plans[]) {
  for (int n = 0; n < num_nodes; n++) {
    const HjNode node = HjGraphGetNode(graph, nodes[n]);
    const HjFormula *operands = node.operands;
    const int arity = HjOpGetArity(node.op);
    Plan *plan = &plans[nodes[n]];
    for (int i = 0; i < arity; i++) plan->is_varying |= plans[operands[i]].is_varying;
    if (plan->is_varying) {
      for (int i = 0; i < arity; i++) plans[operands[i]].num_readers++;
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
  int num_spare = 0, *spare = HjAllocateOrAbort(num_nodes, sizeof(int));
  for (int n = 0; n < num_nodes; n++) {
    Plan *plan = &plans[nodes[n]];
    if (!plan->is_varying || plan->has_slot) continue;
    plan->has_slot = true;
    plan->slot = num_spare > 0 ? spare[--num_spare] : self->num_slots++;
    const HjNode node = HjGraphGetNode(graph, nodes[n]);
    Instruction instruction = {.op = node.op, .result = plan->slot};
    for (int i = 0; i < HjOpGetArity(node.op); i++) {
      Plan *operand = &plans[node.operands[i]];
      instruction.operands[i] = operand->slot;
      if (--operand->num_readers == 0 && operand->is_varying) spare[num_spare++] = operand->slot;
    }
    self->instructions[self->num_instructions++] = instruction;
  }
  free(spare);
}

HjEvaluator HjEvaluatorCreate(HjGraph graph, int num_inputs, const HjFormula inputs[], int num_outputs,
                              const HjFormula outputs[]) {
  HjFormula *nodes;
  const int num_nodes = HjGraphSchedule(graph, num_outputs, outputs, NULL, &nodes);
  HjEvaluator self = HjAllocateOrAbort(1, sizeof(struct HjEvaluator_));
  self->num_inputs = self->num_slots = num_inputs;
  self->num_outputs = num_outputs;
  self->instructions = HjAllocateOrAbort(num_nodes, sizeof(Instruction));
  self->output_slots = HjAllocateOrAbort(num_outputs, sizeof(int));

  Plan *plans = HjAllocateOrAbort(HjGraphGetSize(graph), sizeof(Plan));
  for (int i = 0; i < num_inputs; i++) plans[inputs[i]] = (Plan){.is_varying = true, .has_slot = true, .slot = i};
  for (int i = 0; i < num_outputs; i++) plans[outputs[i]].num_readers++;
  FoldConstants(graph, num_nodes, nodes, plans);
  for (int n = 0; n < num_nodes; n++) {
    Plan *plan = &plans[nodes[n]];
    if (plan->is_varying || plan->num_readers == 0) continue;
    plan->has_slot = true;
    plan->slot = self->num_slots++;
  }
  WriteInstructions(self, graph, num_nodes, nodes, plans);
  for (int i = 0; i < num_outputs; i++) self->output_slots[i] = plans[outputs[i]].slot;

  self->slots = HjAllocateOrAbort(self->num_slots, sizeof *self->slots);
  for (int n = 0; n < num_nodes; n++) {
    const Plan *plan = &plans[nodes[n]];
    if (plan->is_varying || !plan->has_slot) continue;
    for (int i = 0; i < BLOCK; i++) self->slots[plan->slot][i] = plan->value;
  }
  free(plans);
  free(nodes);
  return self;
}

void HjEvaluatorDestroy(HjEvaluator *evaluator) {
  if (!*evaluator) return;
  free((*evaluator)->instructions);
  free((*evaluator)->output_slots);
  free((*evaluator)->slots);
  free(*evaluator);
  *evaluator = NULL;
}

static void RunBlock(HjEvaluator self, int count) {
  for (int n = 0; n < self->num_instructions; n++) {
    const Instruction *instruction = &self->instructions[n];
    const int *operands = instruction->operands;
    HjOpApply(instruction->op, count, self->slots[operands[0]], self->slots[operands[1]], self->slots[operands[2]],
              self->slots[instruction->result]);
  }
}

void HjEvaluatorRun(HjEvaluator evaluator, size_t count, const double *const inputs[], double *const outputs[]) {
  for (size_t start = 0; start < count; start += BLOCK) {
    const size_t length = count - start < BLOCK ? count - start : BLOCK, bytes = length * sizeof(double);
    for (int i = 0; i < evaluator->num_inputs; i++) memcpy(evaluator->slots[i], inputs[i] + start, bytes);
    RunBlock(evaluator, (int)length);
    for (int i = 0; i < evaluator->num_outputs; i++)
      memcpy(outputs[i] + start, evaluator->slots[evaluator->output_slots[i]], bytes);
  }
}

void HjEvaluatorRunAt(HjEvaluator evaluator, const double inputs[], double outputs[]) {
  for (int i = 0; i < evaluator->num_inputs; i++) evaluator->slots[i][0] = inputs[i];
  RunBlock(evaluator, 1);
  for (int i = 0; i < evaluator->num_outputs; i++) outputs[i] = evaluator->slots[evaluator->output_slots[i]][0];
}

double HjEvaluateConstant(HjGraph graph, HjFormula formula) {
  HjEvaluator evaluator = HjEvaluatorCreate(graph, 0, NULL, 1, &formula);
  const double value = evaluator->slots[evaluator->output_slots[0]][0];
  HjEvaluatorDestroy(&evaluator);
  return value;
}
