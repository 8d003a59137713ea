#include "figure/frame.h"

#include <math.h>

#include "figure/contours.h"
#include "figure/label.h"

// In points.
#define TICK_LENGTH 3.5
#define GAP 3.0
#define BAR_WIDTH 10.0
#define RULE_WIDTH 0.6

static double MeasureWidest(cairo_t *cairo, const HjTicks *ticks) {
  double width = 0;
  for (int i = 0; i < ticks->count; i++) width = fmax(width, HjLabelMeasure(cairo, ticks->labels[i]));
  return width;
}

// As many as leave room between their labels.
static void GetTicksOfX(const HjCanvas *canvas, HjTicks *ticks) {
  for (int max_labels = 8; max_labels >= 2; max_labels--) {
    HjScaleGetTicks(&canvas->x, max_labels, ticks);
    if (max_labels * (MeasureWidest(canvas->cairo, ticks) + HJ_FONT_SIZE) <= canvas->width) return;
  }
}

static void GetTicksOfY(const HjCanvas *canvas, HjTicks *ticks) {
  HjScaleGetTicks(&canvas->y, (int)fmin(8, canvas->height / (2 * HJ_FONT_SIZE)), ticks);
}

static void AddLine(cairo_t *cairo, double x, double y, double width, double height) {
  cairo_move_to(cairo, x, y);
  cairo_rel_line_to(cairo, width, height);
}

void HjFrameDrawGrid(const HjCanvas *canvas) {
  HjTicks ticks;
  GetTicksOfX(canvas, &ticks);
  for (int i = 0; i < ticks.count; i++)
    if (ticks.labels[i][0]) AddLine(canvas->cairo, HjScaleGetPlace(&canvas->x, ticks.values[i]), 0, 0, canvas->height);
  GetTicksOfY(canvas, &ticks);
  for (int i = 0; i < ticks.count; i++)
    if (ticks.labels[i][0]) AddLine(canvas->cairo, 0, HjScaleGetPlace(&canvas->y, ticks.values[i]), canvas->width, 0);
  HjColourUseGrey(canvas->cairo, 0.9);
  cairo_set_line_width(canvas->cairo, 0.4);
  cairo_stroke(canvas->cairo);
}

static double GetLength(const HjTicks *ticks, int i) { return ticks->labels[i][0] ? TICK_LENGTH : TICK_LENGTH / 2; }

static void DrawAxisOfX(const HjCanvas *canvas) {
  HjTicks ticks;
  GetTicksOfX(canvas, &ticks);
  const double middle = canvas->height + TICK_LENGTH + GAP + HJ_FONT_SIZE / 2;
  for (int i = 0; i < ticks.count; i++) {
    const double x = HjScaleGetPlace(&canvas->x, ticks.values[i]);
    AddLine(canvas->cairo, x, canvas->height, 0, GetLength(&ticks, i));
    cairo_stroke(canvas->cairo);
    HjLabelDraw(canvas->cairo, ticks.labels[i], x, middle, 0.5);
  }
  HjLabelDraw(canvas->cairo, canvas->chart->x.label, canvas->width / 2, middle + GAP + 1.2 * HJ_FONT_SIZE, 0.5);
}

// Ticks at `places` on an upright edge at `x`, to its left (`side` -1) or right (1). Returns the x beyond the label.
static double DrawUprightAxis(const HjCanvas *canvas, const HjTicks *ticks, const double places[], double x, int side,
                              const char *label) {
  for (int i = 0; i < ticks->count; i++) {
    AddLine(canvas->cairo, x, places[i], side * GetLength(ticks, i), 0);
    cairo_stroke(canvas->cairo);
    HjLabelDraw(canvas->cairo, ticks->labels[i], x + side * (TICK_LENGTH + GAP), places[i], side < 0);
  }
  x += side * (TICK_LENGTH + 2 * GAP + MeasureWidest(canvas->cairo, ticks) + 0.7 * HJ_FONT_SIZE);
  HjLabelDrawUpward(canvas->cairo, label, x, canvas->height / 2);
  return x + side * HJ_FONT_SIZE;
}

static void DrawAxisOfY(const HjCanvas *canvas) {
  HjTicks ticks;
  double places[HJ_MAX_TICKS];
  GetTicksOfY(canvas, &ticks);
  for (int i = 0; i < ticks.count; i++) places[i] = HjScaleGetPlace(&canvas->y, ticks.values[i]);
  DrawUprightAxis(canvas, &ticks, places, 0, -1, canvas->chart->y.label);
}

// All bands are equally tall. An end beyond which there are values is pointed.
static double DrawColourBar(const HjCanvas *canvas, const HjLevels *levels) {
  cairo_t *cairo = canvas->cairo;
  const int count = levels->edges.count;
  const double left = canvas->width + BAR_WIDTH, right = left + BAR_WIDTH;
  const double top = levels->has_above * BAR_WIDTH, bottom = canvas->height - levels->has_below * BAR_WIDTH;
  const HjPlace outline[] = {
      {left, top},   {(left + right) / 2, 0}, {right, top}, {right, bottom}, {(left + right) / 2, canvas->height},
      {left, bottom}};
  double places[HJ_MAX_TICKS];
  for (int i = 0; i < count; i++) places[i] = bottom + (top - bottom) * i / (count - 1);
  cairo_save(cairo);
  for (int i = 0; i < 6; i++) cairo_line_to(cairo, outline[i].x, outline[i].y);
  cairo_clip(cairo);
  for (int edge = -1; edge < count; edge++) {
    cairo_rectangle(cairo, left, 0, BAR_WIDTH, edge < 0 ? canvas->height : places[edge]);
    HjColourUse(cairo, HjLevelsGetColour(levels, edge));
    cairo_fill(cairo);
  }
  cairo_restore(cairo);
  for (int i = 0; i < 6; i++) cairo_line_to(cairo, outline[i].x, outline[i].y);
  cairo_close_path(cairo);
  cairo_stroke(cairo);
  return DrawUprightAxis(canvas, &levels->edges, places, right, 1, canvas->chart->colours.label);
}

// Below the colour bar, level with the label of x.
static void DrawGapKey(const HjCanvas *canvas) {
  const double left = canvas->width + BAR_WIDTH, middle = canvas->height + TICK_LENGTH + 2 * GAP + 1.7 * HJ_FONT_SIZE;
  cairo_rectangle(canvas->cairo, left, middle - BAR_WIDTH / 2, BAR_WIDTH, BAR_WIDTH);
  HjHatchPath(canvas);
  cairo_rectangle(canvas->cairo, left, middle - BAR_WIDTH / 2, BAR_WIDTH, BAR_WIDTH);
  cairo_stroke(canvas->cairo);
  HjLabelDraw(canvas->cairo, canvas->chart->gap_label, left + BAR_WIDTH + GAP, middle, 0);
}

double HjFrameDraw(const HjCanvas *canvas, const HjLevels *levels) {
  HjColourUseGrey(canvas->cairo, 0);
  cairo_set_line_width(canvas->cairo, RULE_WIDTH);
  cairo_rectangle(canvas->cairo, 0, 0, canvas->width, canvas->height);
  cairo_stroke(canvas->cairo);
  DrawAxisOfX(canvas);
  DrawAxisOfY(canvas);
  if (canvas->chart->gap_label) DrawGapKey(canvas);
  HjLabelDraw(canvas->cairo, canvas->chart->title, canvas->width / 2, -1.2 * HJ_FONT_SIZE, 0.5);
  return (levels ? DrawColourBar(canvas, levels) : canvas->width + GAP) + GAP;
}
