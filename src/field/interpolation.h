// A field between its samples.
//
// The value is that of the polynomial through six samples per axis, kept within the range of the cell's corners. That
// range is widened where second differences exceed fourth ones, which they do at a smooth peak and not at a jump.
// The result is continuous, and treats all axes and both directions alike. Beyond the box it is constant.
#pragma once

#include "formula/lookup.h"

/// The `answer` of an HjOracle whose context is an HjField.
void HjFieldAnswer(void *context, const HjQuery *query, int count, const double *const arguments[], double values[]);
