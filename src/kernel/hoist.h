// What a kernel leaves to its tables: each largest subexpression that depends on no input and on at most one axis,
// and each lookup at the nodes. With one axis, what also depends on the time stays in the loop.
#pragma once

#include <stdbool.h>

#include "kernel/kernel.h"

typedef struct {
  int count;
  HjFormula *formulas;
} HjFormulaList;

/// The subexpressions that the functions of one kernel read from HjTables, in the order of its rows.
typedef struct {
  HjGraph graph;
  int dim;
  HjFormula axis_variables[HJ_MAX_AXES], time;
  HjFormulaList constants, along[HJ_MAX_AXES], fields;
} HjHoisted;

#define HJ_CONSTANT (-1) ///< In place of an axis: it depends on none.
#define HJ_IN_LOOP (-2)  ///< In place of an axis: it depends on an input, or on several axes.
#define HJ_PER_NODE (-3) ///< In place of an axis: it is a lookup that depends on several axes and on no input.

/// A function as it is emitted.
typedef struct {
  HjFormula *outputs; ///< Equal to those of the function, in a form that is cheaper in the loop.
  int *axis_of;       ///< By node: the one axis that it depends on, or one of the three above.
  int num_nodes;
  HjFormula *nodes; ///< Those of the loop and those that it reads from the tables, operands first.
} HjLoopBody;

/// Split a function between the loop and the tables. Release with HjLoopBodyDestroy().
PetscErrorCode HjLoopBodyCreate(const HjHoisted *hoisted, const HjKernelFunction *function, HjLoopBody *body);
PetscErrorCode HjLoopBodyDestroy(HjLoopBody *body);

/// The row of a formula in the table of `axis`, which may be HJ_CONSTANT or HJ_PER_NODE. It is added if it is new.
PetscErrorCode HjHoistedGetRow(HjHoisted *hoisted, int axis, HjFormula formula, int *row);

/// What a kernel's tables hold.
const HjHoisted *HjKernelGetHoisted(HjKernel kernel);

PetscErrorCode HjHoistedDestroy(HjHoisted *hoisted);
