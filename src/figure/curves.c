#include "figure/curves.h"

#include <math.h>

#include "figure/colours.h"
#include "figure/label.h"

#define LINE_WIDTH 1.2
#define MARKER_RADIUS 2.4
#define FAR 3e4 // Cairo's coordinates overflow not much further from the page.

static HjPlace GetPlace(const HjCanvas *canvas, const HjCurve *curve, size_t i) {
  return HjCanvasGetPlace(canvas, curve->x[i], curve->y[i]);
}

static bool IsDrawn(HjPlace place) { return isfinite(place.x) && isfinite(place.y); }

bool HjCurveIsDrawnAt(const HjCanvas *canvas, const HjCurve *curve, size_t i) {
  return i < curve->count && IsDrawn(GetPlace(canvas, curve, i));
}

static void AddPolygon(cairo_t *cairo, HjPlace centre, int num_corners, double radius, double first_angle) {
  cairo_new_sub_path(cairo);
  for (int k = 0; k < num_corners; k++) {
    const double angle = first_angle + 2 * M_PI * k / num_corners;
    cairo_line_to(cairo, centre.x + radius * sin(angle), centre.y - radius * cos(angle));
  }
  cairo_close_path(cairo);
}

static void AddMarker(cairo_t *cairo, HjPlace place, int shape) {
  static const struct {
    int num_corners;
    double radius, first_angle;
  } shapes[] = {{24, 1, 0}, {4, 1.25, M_PI_4}, {3, 1.4, 0}, {4, 1.3, 0}, {3, 1.4, M_PI}};
  shape %= (int)(sizeof shapes / sizeof *shapes);
  if (fabs(place.x) < FAR && fabs(place.y) < FAR)
    AddPolygon(cairo, place, shapes[shape].num_corners, MARKER_RADIUS * shapes[shape].radius,
               shapes[shape].first_angle);
}

void HjArrowAdd(cairo_t *cairo, HjPlace place, HjPlace behind, double length) {
  cairo_save(cairo);
  cairo_translate(cairo, place.x, place.y);
  cairo_rotate(cairo, atan2(place.y - behind.y, place.x - behind.x));
  cairo_scale(cairo, length, length);
  cairo_move_to(cairo, 0.55, 0);
  cairo_line_to(cairo, -0.45, 0.36);
  cairo_line_to(cairo, -0.25, 0);
  cairo_line_to(cairo, -0.45, -0.36);
  cairo_close_path(cairo);
  cairo_restore(cairo);
}

// Over a field, a white casing sets the path off.
static void Paint(const HjCanvas *canvas, const HjCurve *curve, bool is_line) {
  static const double patterns[][2] = {{4.5, 3}, {0.1, 2.6}};
  cairo_t *cairo = canvas->cairo;
  const double width = !is_line ? 0 : canvas->chart->num_curves > 30 ? LINE_WIDTH / 2 : LINE_WIDTH;
  cairo_save(cairo);
  if (canvas->chart->field.values) {
    HjColourUseGrey(cairo, 1);
    cairo_set_line_width(cairo, 0.8 * width + 1.2);
    cairo_stroke_preserve(cairo);
  }
  HjColourUse(cairo, HjColourGetFromPalette(curve->colour));
  if (curve->dashes) cairo_set_dash(cairo, patterns[(curve->dashes - 1) % 2], 2, 0);
  cairo_set_line_width(cairo, width);
  if (is_line) cairo_stroke(cairo);
  else cairo_fill(cairo);
  cairo_restore(cairo);
}

// An arrow at the last point, along the last stretch that is long enough to have a direction.
static void AddEnds(const HjCanvas *canvas, const HjCurve *curve) {
  size_t last = curve->count - 1;
  while (last > 0 && !HjCurveIsDrawnAt(canvas, curve, last)) last--;
  const HjPlace end = GetPlace(canvas, curve, last);
  AddMarker(canvas->cairo, GetPlace(canvas, curve, 0), 0);
  for (size_t i = last; i-- > 0 && HjCurveIsDrawnAt(canvas, curve, i) && hypot(end.x, end.y) < FAR;) {
    const HjPlace behind = GetPlace(canvas, curve, i);
    if (hypot(end.x - behind.x, end.y - behind.y) < 2) continue;
    HjArrowAdd(canvas->cairo, end, behind, 7);
    return;
  }
}

static void DrawCurve(const HjCanvas *canvas, const HjCurve *curve) {
  cairo_t *cairo = canvas->cairo;
  for (size_t i = 0; i < curve->count; i++) {
    const HjPlace place = GetPlace(canvas, curve, i);
    if (IsDrawn(place)) cairo_line_to(cairo, fmin(fmax(place.x, -FAR), FAR), fmin(fmax(place.y, -FAR), FAR));
    else cairo_new_sub_path(cairo);
  }
  Paint(canvas, curve, true);
  for (size_t i = 0; i < curve->count; i++)
    if (curve->has_markers || (!HjCurveIsDrawnAt(canvas, curve, i - 1) && !HjCurveIsDrawnAt(canvas, curve, i + 1)))
      AddMarker(cairo, GetPlace(canvas, curve, i), curve->has_markers ? curve->colour : 0);
  if (curve->is_path && curve->count) AddEnds(canvas, curve);
  cairo_set_fill_rule(cairo, CAIRO_FILL_RULE_WINDING);
  Paint(canvas, curve, false);
}

bool HjSlopeLineGetEnds(const HjChart *chart, const HjSlopeLine *guide, double x[2], double y[2]) {
  if (guide->curve >= chart->num_curves) return false;
  const HjCurve *curve = &chart->curves[guide->curve];
  double greatest = 0, factor = INFINITY;
  x[0] = INFINITY;
  for (size_t i = 0; i < curve->count; i++) {
    if (!isfinite(log(curve->x[i]) + log(curve->y[i]))) continue;
    x[0] = fmin(x[0], curve->x[i]);
    greatest = fmax(greatest, curve->x[i]);
  }
  if (greatest <= x[0]) return false;
  x[1] = fmin(greatest, fmax(2 * x[0], sqrt(x[0] * greatest)));
  for (size_t i = 0; i < curve->count; i++)
    if (curve->x[i] <= 1.01 * x[1] && curve->y[i] > 0)
      factor = fmin(factor, curve->y[i] / pow(curve->x[i] / x[0], guide->slope));
  y[0] = factor / pow(greatest / x[0], 0.08 * fmax(fabs(guide->slope), 1));
  y[1] = y[0] * pow(x[1] / x[0], guide->slope);
  return true;
}

static void DrawGuide(const HjCanvas *canvas, const HjSlopeLine *guide) {
  cairo_t *cairo = canvas->cairo;
  double x[2], y[2];
  if (!HjSlopeLineGetEnds(canvas->chart, guide, x, y)) return;
  const HjPlace from = HjCanvasGetPlace(canvas, x[0], y[0]), to = HjCanvasGetPlace(canvas, x[1], y[1]);
  cairo_save(cairo);
  HjColourUseGrey(cairo, 0.35);
  cairo_set_line_width(cairo, 0.8);
  cairo_set_dash(cairo, (double[]){4, 2.5}, 2, 0);
  cairo_move_to(cairo, from.x, from.y);
  cairo_line_to(cairo, to.x, to.y);
  cairo_stroke(cairo);
  HjLabelDraw(cairo, guide->label, (from.x + to.x) / 2, (from.y + to.y) / 2 + HJ_FONT_SIZE, guide->slope > 0 ? 0 : 1);
  cairo_restore(cairo);
}

void HjCurvesDraw(const HjCanvas *canvas) {
  for (int i = 0; i < canvas->chart->num_guides; i++) DrawGuide(canvas, &canvas->chart->guides[i]);
  for (int i = 0; i < canvas->chart->num_curves; i++) DrawCurve(canvas, &canvas->chart->curves[i]);
}

void HjCurveDrawSample(const HjCanvas *canvas, const HjCurve *curve, HjPlace start, double length) {
  cairo_move_to(canvas->cairo, start.x, start.y);
  cairo_rel_line_to(canvas->cairo, length, 0);
  Paint(canvas, curve, true);
  if (curve->has_markers) AddMarker(canvas->cairo, (HjPlace){start.x + length / 2, start.y}, curve->colour);
  Paint(canvas, curve, false);
}
