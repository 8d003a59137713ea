// A figure with one pair of axes, described as plain data and saved as PNG, SVG or PDF. One rank makes these calls; for
// `message`, see HjFail().
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
  const char *label;
  bool is_log;
  double lower, upper; ///< If they are equal, the axis spans what is drawn.
} HjChartAxis;

/// Points joined by lines. One that is not finite, or not positive on a log axis, is left out and breaks the line.
typedef struct {
  const char *label; ///< In the legend; NULL for none.
  size_t count;
  const double *x, *y;
  int colour;       ///< 0, 1, ... into a palette that repeats. It also chooses the markers' shape.
  int dashes;       ///< 0 for a solid line, 1 for dashes, 2 for dots.
  bool has_markers; ///< At every point.
  bool is_path;     ///< It gets a dot at its start and an arrow at its end.
} HjCurve;

/// A grey line y = c x^slope in a log-log chart. It is put just below the end of a curve that has the least x.
typedef struct {
  const char *label; ///< Written beside it.
  double slope;
  int curve;
} HjSlopeLine;

/// Values at the nodes of a rectangle's grid, whose coordinates increase.
typedef struct {
  int num_x, num_y;
  const double *x, *y;
  const double *values; ///< Shape [num_y][num_x]; NULL if there is nothing to draw.
} HjSheet;

/// Texts are UTF-8 and may be NULL. In a word such as "p_x" or "h^5", the part after the mark is lowered or raised.
typedef struct {
  const char *title;
  HjChartAxis x, y;
  bool has_equal_scales; ///< A circle then looks like one, unless a field's frame would be too slender.
  int num_curves, num_guides;
  const HjCurve *curves;
  const HjSlopeLine *guides;

  HjSheet field;         ///< Drawn as filled contours. Where it is not finite, it is hatched.
  HjChartAxis colours;   ///< The field's colour bar.
  bool has_zero_line;    ///< Where the field changes its sign.
  const char *gap_label; ///< What the hatching means; NULL if there is none.
  HjSheet flow[2];       ///< The components of a vector field on one grid, drawn as streamlines.

  int pixels; ///< The width of a PNG; 0 gives 300 dots per inch.
} HjChart;

/// Whether `path` ends in .png, .svg or .pdf.
bool HjChartHasFormat(const char *path);
bool HjChartHasPixels(const char *path);

/// The file appears whole or not at all.
bool HjChartSave(const HjChart *chart, const char *path, char message[]);
