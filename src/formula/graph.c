#include "formula/graph.h"

#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/allocate.h"
#include "formula/intern.h"
#include "formula/lookup.h"

enum { INITIAL_CAPACITY = 256, NO_NODE = -1, NOT_A_NUMBER = 2 };

typedef struct {
  HjNode node;
  uint64_t shape; ///< A hash of the formula that ignores node indices, and which variable or parameter is used.
  HjFormula next; ///< In the same bucket.
  int position;   ///< In the last schedule that listed it.
} Entry;

struct HjGraph_ {
  int size, max_size;
  int capacity;         ///< A power of two.
  long long steps_left; ///< Negative once the graph is exhausted.
  Entry *entries;       ///< Shape [capacity].
  HjFormula *buckets;   ///< Shape [capacity].
  int num_oracles;
  HjOracle *oracles;
};

static uint64_t Mix(uint64_t hash, uint64_t word) {
  hash = (hash + word + 1) * UINT64_C(0x9e3779b97f4a7c15);
  return hash ^ (hash >> 29);
}

static uint64_t BitsOf(double value) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

static HjFormula *BucketOf(HjGraph graph, HjNode node) {
  uint64_t hash = Mix(Mix(0, node.op), BitsOf(node.value));
  for (int i = 0; i < 3; i++) hash = Mix(hash, (uint64_t)node.operands[i]);
  return &graph->buckets[hash & (uint64_t)(graph->capacity - 1)];
}

static void AddToBucket(HjGraph graph, HjFormula formula) {
  HjFormula *bucket = BucketOf(graph, graph->entries[formula].node);
  graph->entries[formula].next = *bucket;
  *bucket = formula;
}

static bool Reserve(HjGraph graph, int capacity) {
  Entry *entries = HjResize(graph->entries, capacity, sizeof(Entry));
  if (entries) graph->entries = entries;
  HjFormula *buckets = HjResize(graph->buckets, capacity, sizeof(HjFormula));
  if (!buckets) return false;
  graph->buckets = buckets;
  graph->capacity = capacity;
  for (int i = 0; i < capacity; i++) graph->buckets[i] = NO_NODE;
  for (HjFormula formula = 0; formula < graph->size; formula++) AddToBucket(graph, formula);
  return true;
}

static HjFormula Append(HjGraph graph, HjNode node) {
  if (graph->size >= graph->max_size) graph->steps_left = -1;
  if (HjGraphIsExhausted(graph)) return NOT_A_NUMBER;
  if (graph->size == graph->capacity && !Reserve(graph, 2 * graph->capacity)) return NOT_A_NUMBER;
  uint64_t shape = Mix(0, node.op);
  if (node.op == HJ_OP_NUMBER) shape = Mix(shape, BitsOf(node.value));
  for (int i = 0; i < HjOpGetArity(node.op); i++) shape = Mix(shape, graph->entries[node.operands[i]].shape);
  graph->entries[graph->size] = (Entry){.node = node, .shape = shape};
  AddToBucket(graph, graph->size);
  return graph->size++;
}

static HjFormula FindOrAppend(HjGraph graph, HjNode node) {
  if (!HjGraphSpend(graph, 24)) return NOT_A_NUMBER; // A search misses the cache.
  for (HjFormula formula = *BucketOf(graph, node); formula != NO_NODE; formula = graph->entries[formula].next) {
    const HjNode *known = &graph->entries[formula].node;
    if (known->op == node.op && BitsOf(known->value) == BitsOf(node.value) &&
        memcmp(known->operands, node.operands, sizeof node.operands) == 0)
      return formula;
  }
  return Append(graph, node);
}

HjGraph HjGraphCreate(void) {
  HjGraph graph = HjAllocate(1, sizeof(struct HjGraph_));
  if (!graph || !Reserve(graph, INITIAL_CAPACITY)) {
    HjGraphDestroy(&graph);
    return NULL;
  }
  HjGraphSetLimits(graph, 0, 0);
  HjNumber(graph, 0);   // HJ_ZERO
  HjNumber(graph, 1);   // HJ_ONE
  HjNumber(graph, NAN); // NOT_A_NUMBER
  return graph;
}

void HjGraphDestroy(HjGraph *graph) {
  if (!*graph) return;
  free((*graph)->entries);
  free((*graph)->buckets);
  free((*graph)->oracles);
  free(*graph);
  *graph = NULL;
}

void HjGraphSetLimits(HjGraph graph, int num_nodes, long long num_steps) {
  graph->max_size = num_nodes ? graph->size + num_nodes : INT_MAX;
  graph->steps_left = num_steps ? num_steps : LLONG_MAX;
}

bool HjGraphIsExhausted(HjGraph graph) { return graph->steps_left < 0 || HjIsOutOfMemory(); }

bool HjGraphSpend(HjGraph graph, long long num_steps) {
  if (graph->steps_left >= 0) graph->steps_left -= num_steps;
  return graph->steps_left >= 0;
}

int HjGraphGetSize(HjGraph graph) { return graph->size; }

HjNode HjGraphGetNode(HjGraph graph, HjFormula formula) { return graph->entries[formula].node; }

int HjGraphAddOracle(HjGraph graph, HjOracle oracle) {
  HjOracle *oracles = HjResize(graph->oracles, graph->num_oracles + 1, sizeof oracle);
  if (!oracles) return graph->num_oracles; // No lookup of it can be made any more.
  graph->oracles = oracles;
  graph->oracles[graph->num_oracles] = oracle;
  return graph->num_oracles++;
}

HjOracle HjGraphGetOracle(HjGraph graph, int number) { return graph->oracles[number]; }

int HjOpGetArity(HjOp op) { return (op >= HJ_OP_NEGATE) + (op >= HJ_OP_ADD) + (op >= HJ_OP_IF); }

// This needs no marks to be cleared, so a small formula is cheap to list however large its graph.
static bool IsListed(HjGraph graph, HjFormula formula, int count, const HjFormula nodes[]) {
  const int position = graph->entries[formula].position;
  return position < count && nodes[position] == formula;
}

int HjGraphSchedule(HjGraph graph, int num_roots, const HjFormula roots[], const bool is_leaf[], HjFormula **nodes) {
  *nodes = HjResize(NULL, graph->size, sizeof(HjFormula));
  HjFormula *path = HjResize(NULL, graph->size, sizeof(HjFormula));
  int count = 0;
  for (int root = 0; root < num_roots && *nodes && path; root++) {
    int depth = 0;
    if (!IsListed(graph, roots[root], count, *nodes)) path[depth++] = roots[root];
    while (depth > 0) {
      const HjFormula formula = path[depth - 1];
      const HjNode *node = &graph->entries[formula].node;
      const int arity = is_leaf && is_leaf[formula] ? 0 : HjOpGetArity(node->op);
      int ready = 0;
      while (ready < arity && IsListed(graph, node->operands[ready], count, *nodes)) ready++;
      if (ready < arity) {
        path[depth++] = node->operands[ready];
      } else {
        graph->entries[formula].position = count;
        (*nodes)[count++] = formula;
        depth--;
      }
    }
  }
  free(path);
  HjGraphSpend(graph, 2LL * count + 16);
  return count;
}

HjFormula HjNumber(HjGraph graph, double value) {
  // There is one zero and one NaN, whatever their signs.
  return FindOrAppend(graph, (HjNode){.op = HJ_OP_NUMBER, .value = isnan(value) ? NAN : value + 0.0});
}

HjFormula HjParameter(HjGraph graph, double value) {
  return Append(graph, (HjNode){.op = HJ_OP_PARAMETER, .value = value});
}

HjFormula HjVariable(HjGraph graph) { return Append(graph, (HjNode){.op = HJ_OP_VARIABLE}); }

HjFormula HjIntern(HjGraph graph, HjOp op, HjFormula a, HjFormula b, HjFormula c) {
  return FindOrAppend(graph, (HjNode){.op = op, .operands = {a, b, c}});
}

// A kernel's source must not depend on what else has made nodes, such as the text of a parameter's value or the search
// for caustics. So indices order only the variables and parameters in which two formulas of one shape first differ.
bool HjPrecedes(HjGraph graph, HjFormula a, HjFormula b) {
  while (HjGraphSpend(graph, 1)) {
    const Entry *first = &graph->entries[a], *second = &graph->entries[b];
    if (first->node.op != second->node.op) return first->node.op < second->node.op;
    if (first->shape != second->shape) return first->shape < second->shape;
    int i = 0;
    while (i < 3 && first->node.operands[i] == second->node.operands[i]) i++;
    if (i == 3) break;
    a = first->node.operands[i];
    b = second->node.operands[i];
  }
  return a < b;
}
