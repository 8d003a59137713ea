// Plain evaluation of formulas, without a compiler.
#pragma once

#include <stddef.h>

#include "formula/graph.h"

typedef struct HjEvaluator_ *HjEvaluator;

/// Prepare `outputs[num_outputs]` as functions of the variables `inputs[num_inputs]`. Any other variable is NaN.
/// If memory runs out, every output is NaN.
HjEvaluator HjEvaluatorCreate(HjGraph graph, int num_inputs, const HjFormula inputs[], int num_outputs,
                              const HjFormula outputs[]);

/// The same for HjEvaluatorRun() alone, with as many outputs again: the bounds of rounding.h on the first.
HjEvaluator HjEvaluatorCreateWithBounds(HjGraph graph, int num_inputs, const HjFormula inputs[], int num_outputs,
                                        const HjFormula outputs[]);
void HjEvaluatorDestroy(HjEvaluator *evaluator);

/// Evaluate at `count` points, one operation at a time over blocks of points. Shapes: [num_inputs][count] and
/// [num_outputs][count].
void HjEvaluatorRun(HjEvaluator evaluator, size_t count, const double *const inputs[], double *const outputs[]);

/// Evaluate at one point. Shapes: [num_inputs] and [num_outputs].
void HjEvaluatorRunAt(HjEvaluator evaluator, const double inputs[], double outputs[]);

/// Evaluate at every combination of `coordinates[axis][count[axis]]`, for the variables `axes[dim]`. The last axis of
/// `values` is contiguous.
void HjEvaluateOnGrid(HjGraph graph, int dim, const HjFormula axes[], const int count[],
                      const double *const coordinates[], HjFormula formula, double values[]);

/// The value of a formula of numbers and parameters.
double HjEvaluateConstant(HjGraph graph, HjFormula formula);
