#include "figure/layout.h"

#include <math.h>

#include "figure/curves.h"

// In points. With its labels, a figure is about as wide as the text of a one-column paper allows.
#define WIDTH 280.0
#define HEIGHT 200.0
#define MAX_HEIGHT 250.0
#define MAX_ASPECT 3.01 // Of the most slender frame.

static void Include(HjScale *scale, double value) {
  scale->lower = fmin(scale->lower, value);
  scale->upper = fmax(scale->upper, value);
}

static void IncludePoints(HjCanvas *canvas, size_t count, const double x[], const double y[]) {
  for (size_t i = 0; i < count; i++) {
    if (!isfinite(canvas->x.is_log ? log(x[i]) : x[i]) || !isfinite(canvas->y.is_log ? log(y[i]) : y[i])) continue;
    Include(&canvas->x, x[i]);
    Include(&canvas->y, y[i]);
  }
}

static void IncludeCurves(HjCanvas *canvas) {
  const HjChart *chart = canvas->chart;
  for (int i = 0; i < chart->num_curves; i++)
    IncludePoints(canvas, chart->curves[i].count, chart->curves[i].x, chart->curves[i].y);
  for (int i = 0; i < chart->num_guides; i++) {
    double x[2], y[2];
    if (HjSlopeLineGetEnds(chart, &chart->guides[i], x, y)) IncludePoints(canvas, 2, x, y);
  }
}

static void Settle(HjScale *scale, const HjChartAxis *request, double margin) {
  const bool is_given = request->lower != request->upper;
  if (is_given) *scale = (HjScale){.lower = request->lower, .upper = request->upper, .is_log = request->is_log};
  else if (scale->lower > scale->upper) scale->lower = scale->upper = 1;
  HjScalePad(scale, is_given ? 0 : margin);
}

static void WidenTo(HjScale *scale, double length) {
  HjScalePad(scale, fmax(length / (scale->upper - scale->lower) - 1, 0) / 2);
}

HjCanvas HjChartLayOut(const HjChart *chart) {
  HjCanvas canvas = {.chart = chart,
                     .width = WIDTH,
                     .height = HEIGHT,
                     .x = {.lower = INFINITY, .upper = -INFINITY, .is_log = chart->x.is_log},
                     .y = {.lower = INFINITY, .upper = -INFINITY, .is_log = chart->y.is_log}};
  const HjSheet *sheet = chart->field.values ? &chart->field : chart->flow;
  if (sheet->values)
    IncludePoints(&canvas, 2, (double[]){sheet->x[0], sheet->x[sheet->num_x - 1]},
                  (double[]){sheet->y[0], sheet->y[sheet->num_y - 1]});
  else IncludeCurves(&canvas);
  Settle(&canvas.x, &chart->x, sheet->values ? 0 : 0.05);
  Settle(&canvas.y, &chart->y, sheet->values ? 0 : 0.05);

  const bool is_equal = chart->has_equal_scales && !chart->x.is_log && !chart->y.is_log;
  if (is_equal && !sheet->values) {
    WidenTo(&canvas.x, (canvas.y.upper - canvas.y.lower) / 2);
    WidenTo(&canvas.y, (canvas.x.upper - canvas.x.lower) / 2);
  }
  const double aspect = (canvas.y.upper - canvas.y.lower) / (canvas.x.upper - canvas.x.lower);
  if (is_equal && aspect > 1 / MAX_ASPECT && aspect < MAX_ASPECT) {
    canvas.width = fmin(WIDTH, MAX_HEIGHT / aspect);
    canvas.height = canvas.width * aspect;
  }
  canvas.x.end = canvas.width;
  canvas.y.start = canvas.height;
  return canvas;
}
