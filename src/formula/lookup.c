#include "formula/lookup.h"

enum { NUM_KINDS = 3, NUM_ORDERS = 16 };

int64_t HjLookupEncode(const HjLookup *lookup) {
  int64_t code = (int64_t)lookup->oracle * NUM_KINDS + lookup->query.kind;
  for (int axis = 0; axis < HJ_MAX_COORDINATES; axis++) code = code * NUM_ORDERS + lookup->query.orders[axis];
  return code;
}

HjLookup HjLookupDecode(int64_t code) {
  HjLookup lookup = {0};
  for (int axis = HJ_MAX_COORDINATES - 1; axis >= 0; axis--, code /= NUM_ORDERS)
    lookup.query.orders[axis] = (int)(code % NUM_ORDERS);
  lookup.query.kind = (HjQueryKind)(code % NUM_KINDS);
  lookup.oracle = (int)(code / NUM_KINDS);
  return lookup;
}

HjFormula HjLookupCompose(HjGraph graph, const HjLookup *lookup) {
  HjFormula list = HJ_ZERO;
  for (int i = lookup->num_arguments - 1; i >= 0; i--) list = HjBinary(graph, HJ_OP_LIST, lookup->arguments[i], list);
  return HjBinary(graph, HJ_OP_LOOKUP, HjNumber(graph, (double)HjLookupEncode(lookup)), list);
}

void HjListGetMembers(HjGraph graph, HjFormula list, int count, HjFormula members[]) {
  for (int i = 0; i < count; i++) {
    const HjNode node = HjGraphGetNode(graph, list);
    members[i] = node.operands[0];
    list = node.operands[1];
  }
}

HjLookup HjLookupDecompose(HjGraph graph, HjNode node) {
  HjLookup lookup = HjLookupDecode((int64_t)HjGraphGetNode(graph, node.operands[0]).value);
  lookup.num_arguments = HjGraphGetOracle(graph, lookup.oracle).dim * (lookup.query.kind == HJ_QUERY_VALUE ? 1 : 2);
  HjListGetMembers(graph, node.operands[1], lookup.num_arguments, lookup.arguments);
  return lookup;
}
