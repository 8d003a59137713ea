// Text in a figure, set as in a paper: "p_theta" is an italic p with a lowered Greek letter, "q1" has a lowered 1, and
// "10^-3" a raised -3. Longer names, such as "total_energy", stay as they are.
#pragma once

#include <cairo.h>

#define HJ_FONT_SIZE 9.0 ///< In points, like all lengths on the page.

double HjLabelMeasure(cairo_t *cairo, const char *text);

/// Write `text`, which may be NULL, with the middle of its height at `y`. `anchor` is the share of its width that lies
/// left of `x`.
void HjLabelDraw(cairo_t *cairo, const char *text, double x, double y, double anchor);

/// The same centred, reading upward.
void HjLabelDrawUpward(cairo_t *cairo, const char *text, double x, double y);
