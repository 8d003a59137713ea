#include "figure/contours.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define HATCH_SPACING 4.0

typedef struct {
  int i, j;
} Node;

// The nodes whose value is finite and above a level, or for a level of NaN those whose value is not finite.
typedef struct {
  const HjCanvas *canvas;
  const HjSheet *field;
  double level;
  bool *is_outlined; // By node: whether the outline has crossed the edge to its left.
} Region;

static Node Add(Node a, Node b) { return (Node){a.i + b.i, a.j + b.j}; }

static bool IsOnSheet(const HjSheet *field, Node node) {
  return node.i >= 0 && node.i < field->num_x && node.j >= 0 && node.j < field->num_y;
}

static size_t GetOffset(const HjSheet *field, Node node) { return (size_t)node.j * field->num_x + node.i; }

static double GetValue(const Region *region, Node node) {
  return region->field->values[GetOffset(region->field, node)];
}

static bool Contains(const Region *region, Node node) {
  if (!IsOnSheet(region->field, node)) return false;
  const double value = GetValue(region, node);
  return isfinite(value) ? value > region->level : isnan(region->level);
}

// The colours run on beneath the hatching, which begins halfway between nodes.
static void AddCrossing(const Region *region, Node inner, Node outer) {
  const HjSheet *field = region->field;
  if (!IsOnSheet(field, outer)) outer = inner;
  const double from = GetValue(region, inner), to = GetValue(region, outer);
  const double share = isnan(region->level)         ? 0.5
                       : isfinite(to) && to != from ? (region->level - from) / (to - from)
                                                    : 1;
  const HjPlace place =
      HjCanvasGetPlace(region->canvas, field->x[inner.i] + share * (field->x[outer.i] - field->x[inner.i]),
                       field->y[inner.j] + share * (field->y[outer.j] - field->y[inner.j]));
  cairo_line_to(region->canvas->cairo, place.x, place.y);
}

// Whether the region joins two opposite corners of a cell, if it holds neither of the others.
static bool HoldsCentre(const Region *region, Node a, Node b) {
  return GetValue(region, a) + GetValue(region, b) + GetValue(region, (Node){a.i, b.j}) +
             GetValue(region, (Node){b.i, a.j}) >
         4 * region->level;
}

// Marching squares: go from one edge that leaves the region to the next, until back at the first.
static void AddLoop(const Region *region, Node start) {
  Node inner = start, outward = {-1, 0};
  cairo_new_sub_path(region->canvas->cairo);
  do {
    if (outward.i < 0) region->is_outlined[GetOffset(region->field, inner)] = true;
    AddCrossing(region, inner, Add(inner, outward));
    const Node along = {-outward.j, outward.i}, ahead = Add(inner, along), across = Add(ahead, outward);
    if (Contains(region, across) && (Contains(region, ahead) || HoldsCentre(region, inner, across))) {
      inner = across;
      outward = (Node){-along.i, -along.j};
    } else if (Contains(region, ahead)) inner = ahead;
    else outward = along;
  } while (inner.i != start.i || inner.j != start.j || outward.i >= 0);
  cairo_close_path(region->canvas->cairo);
}

static void AddOutline(const Region *region) {
  const HjSheet *field = region->field;
  memset(region->is_outlined, 0, (size_t)field->num_x * field->num_y);
  for (Node node = {0, 0}; node.j < field->num_y; node.j++) {
    bool was_inside = false;
    for (node.i = 0; node.i < field->num_x; node.i++) {
      const bool is_inside = Contains(region, node);
      if (is_inside && !was_inside && !region->is_outlined[GetOffset(field, node)]) AddLoop(region, node);
      was_inside = is_inside;
    }
  }
}

void HjHatchPath(const HjCanvas *canvas) {
  cairo_t *cairo = canvas->cairo;
  if (!cairo_has_current_point(cairo)) return;
  cairo_save(cairo);
  HjColourUseGrey(cairo, 0.9);
  cairo_fill_preserve(cairo);
  cairo_clip(cairo);
  double left, top, right, bottom;
  cairo_clip_extents(cairo, &left, &top, &right, &bottom);
  for (int i = 0; i * HATCH_SPACING < right - left + bottom - top; i++) {
    cairo_move_to(cairo, left + i * HATCH_SPACING, top);
    cairo_rel_line_to(cairo, top - bottom, bottom - top);
  }
  HjColourUseGrey(cairo, 0.55);
  cairo_set_line_width(cairo, 0.4);
  cairo_stroke(cairo);
  cairo_restore(cairo);
}

// The outline also runs along the frame, where it is cut off.
static void DrawZeroLine(Region *region) {
  cairo_t *cairo = region->canvas->cairo;
  const double width = 2;
  cairo_save(cairo);
  cairo_rectangle(cairo, width / 2, width / 2, region->canvas->width - width, region->canvas->height - width);
  cairo_clip(cairo);
  region->level = 0;
  AddOutline(region);
  HjColourUseGrey(cairo, 1);
  cairo_set_line_width(cairo, 0.9 * width);
  cairo_stroke_preserve(cairo);
  HjColourUseGrey(cairo, 0);
  cairo_set_line_width(cairo, 0.45 * width);
  cairo_stroke(cairo);
  cairo_restore(cairo);
}

// Each band is painted over all higher ground, so that no seam shows between two.
bool HjContoursDraw(const HjCanvas *canvas, const HjLevels *levels) {
  const HjSheet *field = &canvas->chart->field;
  Region region = {.canvas = canvas, .field = field, .is_outlined = malloc((size_t)field->num_x * field->num_y)};
  if (!region.is_outlined) return false;
  cairo_set_fill_rule(canvas->cairo, CAIRO_FILL_RULE_EVEN_ODD);
  for (int edge = -1; edge < levels->edges.count - !levels->has_above; edge++) {
    if (edge == 0 && !levels->has_below) continue;
    region.level = edge < 0 ? -INFINITY : levels->edges.values[edge];
    AddOutline(&region);
    HjColourUse(canvas->cairo, HjLevelsGetColour(levels, edge));
    cairo_fill(canvas->cairo);
  }
  if (canvas->chart->has_zero_line) DrawZeroLine(&region);
  region.level = NAN;
  AddOutline(&region);
  HjHatchPath(canvas);
  free(region.is_outlined);
  return true;
}
