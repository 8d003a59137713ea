// A chart while it is put together from what the user asked for. Every rank reads the request; rank 0 reads the values.
#pragma once

#include "figure/chart.h"
#include "hamjac.h"
#include "problem/arena.h"
#include "readout/stored.h"

typedef struct {
  int count;
  const char **items;
} HjList;

typedef struct {
  MPI_Comm comm;
  int rank;
  const HjPlotRequest *request;
  HjArena arena; ///< Holds all that the chart points to.
  HjChart chart;

  // Of a result, if there is one.
  HjStored stored;
  bool has_contours;
  int axes[2];               ///< Across and, with contours, upward.
  double point[HJ_MAX_AXES]; ///< Where the slice cuts the other axes.
  HjList fields;
} HjSketch;

/// Cut a text, which may be NULL, at the commas outside parentheses, and trim the blanks.
HjList HjSketchSplit(HjSketch *sketch, const char *text);

void HjSketchAddCurve(HjSketch *sketch, HjCurve curve);
