// What the parts of a chart are drawn on. Lengths are in points, from the frame's upper left corner, with y downward.
#pragma once

#include <cairo.h>

#include "figure/chart.h"
#include "figure/scale.h"

typedef struct {
  double x, y;
} HjPlace;

typedef struct {
  cairo_t *cairo;
  const HjChart *chart;
  double width, height; ///< Of the frame.
  HjScale x, y;
} HjCanvas;

static inline HjPlace HjCanvasGetPlace(const HjCanvas *canvas, double x, double y) {
  return (HjPlace){HjScaleGetPlace(&canvas->x, x), HjScaleGetPlace(&canvas->y, y)};
}
