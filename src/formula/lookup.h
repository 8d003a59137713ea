// Functions of a point that are given by data and not by a formula, as nodes of a graph.
#pragma once

#include <stdint.h>

#include "base/sizes.h"
#include "formula/graph.h"

enum { HJ_MAX_ARGUMENTS = 2 * HJ_MAX_COORDINATES };

typedef enum {
  HJ_QUERY_VALUE,    ///< At a point: the value, or a derivative.
  HJ_QUERY_LEAST,    ///< A bound on the value in a box. The arguments are its lower corner, then its upper one.
  HJ_QUERY_GREATEST, ///< The same from above.
} HjQueryKind;

typedef struct {
  HjQueryKind kind;
  int orders[HJ_MAX_COORDINATES]; ///< Of the derivative along each axis, up to 15.
} HjQuery;

/// The function itself. `answer` takes `arguments[argument][count]`.
typedef struct {
  int dim;
  void *context;
  void (*answer)(void *context, const HjQuery *query, int count, const double *const arguments[], double values[]);
} HjOracle;

/// An HJ_OP_LOOKUP node, taken apart.
typedef struct {
  int oracle; ///< Its number in the graph.
  HjQuery query;
  int num_arguments;
  HjFormula arguments[HJ_MAX_ARGUMENTS];
} HjLookup;

/// Give the number of a new oracle. Its context must outlive every evaluation.
int HjGraphAddOracle(HjGraph graph, HjOracle oracle);
HjOracle HjGraphGetOracle(HjGraph graph, int number);

HjFormula HjLookupCompose(HjGraph graph, const HjLookup *lookup);
HjLookup HjLookupDecompose(HjGraph graph, HjNode node);

/// The first `count` members of an HJ_OP_LIST, in which HJ_ZERO stands for any number of zeros.
void HjListGetMembers(HjGraph graph, HjFormula list, int count, HjFormula members[]);

/// A lookup without its arguments, as one integer that is exact as a double too.
int64_t HjLookupEncode(const HjLookup *lookup);
HjLookup HjLookupDecode(int64_t code);
