// Figures of results. Part of hamjac.h.
#pragma once

#include <petscsys.h>
#include <stdbool.h>

/// How values are laid out along an axis or the colour bar.
typedef struct {
  double lower, upper; ///< If they are equal, the range is chosen.
  bool is_log;
  const char *label; ///< NULL for the name of what is shown.
} HjPlotScale;

/// What to draw. Zeros and NULL give the defaults. Lists have commas between their items.
typedef struct {
  const char *result; ///< A result file. It may be NULL if there are `paths`.
  const char *field;  ///< A stored field, or a formula as in `outputs`. A line plot takes a list.
  const char *x, *y;  ///< Axes of the result, or columns of the paths. Where `y` is no axis, it is like `field`.
  const char *at;     ///< "t=1,z=0.5": where the slice cuts the other axes.
  bool has_streamlines;
  const char *paths;  ///< A list of CSV files, as `trace` prints them.
  const char *labels; ///< A list of their names in the legend.
  const char *title;
  HjPlotScale x_scale, y_scale, colours;
  bool has_equal_scales;
  int pixels; ///< The width of a PNG.
} HjPlotRequest;

/// Draw a figure as PNG, SVG or PDF, by the ending of `figure_path`. The file appears whole or not at all. `warnings`,
/// which may be NULL, hears of a result that is partial.
PetscErrorCode HjPlot(MPI_Comm comm, const HjPlotRequest *request, const char *figure_path, FILE *warnings);
