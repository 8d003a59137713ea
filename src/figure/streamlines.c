#include "figure/streamlines.h"

#include <math.h>
#include <stdlib.h>

#include "figure/colours.h"
#include "figure/curves.h"

// In points on the page.
#define STEP 0.75
#define CELL 1.5      // Of the map of what is drawn.
#define SEED_GAP 11.0 // A line starts no nearer to another.
#define END_GAP 4.5   // And ends where it comes this near.
#define MIN_LENGTH 20.0
#define MAX_STEPS 2000 // Each way from the seed.

typedef struct {
  float distance; // To the nearest finished line, up to SEED_GAP.
  int line, step; // The last visit by a line being followed.
} Cell;

typedef struct {
  const HjCanvas *canvas;
  int num_columns, num_rows, num_lines;
  HjPlace places[2 * MAX_STEPS + 1]; // Of one line, with its seed in the middle.
  Cell cells[];
} Map;

// The interval of `nodes[count]` that holds x, and the share of it that lies below x; -1 if there is none.
static int Locate(int count, const double nodes[], double x, double *share) {
  if (!(x >= nodes[0] && x <= nodes[count - 1])) return -1;
  int low = 0;
  for (int high = count - 1; high - low > 1;) {
    const int middle = (low + high) / 2;
    if (nodes[middle] <= x) low = middle;
    else high = middle;
  }
  *share = (x - nodes[low]) / (nodes[low + 1] - nodes[low]);
  return low;
}

static double GetRate(const HjScale *scale) { return (scale->end - scale->start) / (scale->upper - scale->lower); }

// A unit vector on the page, or NaN where the flow is unknown or at rest.
static HjPlace GetDirection(const HjCanvas *canvas, HjPlace place) {
  const HjSheet *flow = canvas->chart->flow;
  const double rates[] = {GetRate(&canvas->x), GetRate(&canvas->y)};
  double u = 0, v = 0, velocity[2];
  const int i = Locate(flow->num_x, flow->x, canvas->x.lower + (place.x - canvas->x.start) / rates[0], &u);
  const int j = Locate(flow->num_y, flow->y, canvas->y.lower + (place.y - canvas->y.start) / rates[1], &v);
  if (i < 0 || j < 0) return (HjPlace){NAN, NAN};
  for (int c = 0; c < 2; c++) {
    const double *low = &flow[c].values[(size_t)j * flow->num_x + i], *high = low + flow->num_x;
    velocity[c] = rates[c] * ((1 - v) * ((1 - u) * low[0] + u * low[1]) + v * ((1 - u) * high[0] + u * high[1]));
  }
  const double speed = hypot(velocity[0], velocity[1]);
  return (HjPlace){velocity[0] / speed, velocity[1] / speed};
}

static Cell *GetCell(Map *map, HjPlace place) {
  const double column = floor(place.x / CELL), row = floor(place.y / CELL);
  const bool is_inside = column >= 0 && column < map->num_columns && row >= 0 && row < map->num_rows;
  return is_inside ? &map->cells[(int)row * map->num_columns + (int)column] : NULL;
}

static HjPlace Move(HjPlace place, HjPlace direction, double length) {
  return (HjPlace){place.x + length * direction.x, place.y + length * direction.y};
}

// Go from the seed with the flow (`sense` 1) or against it (-1), until the line meets the frame, another line, itself,
// or a sharp turn as at a sink or a kink. Returns the index of its end.
static int Follow(Map *map, int sense) {
  int index = MAX_STEPS;
  for (; abs(index - MAX_STEPS) < MAX_STEPS; index += sense) {
    const HjPlace here = map->places[index], first = GetDirection(map->canvas, here);
    const HjPlace middle = GetDirection(map->canvas, Move(here, first, sense * STEP / 2));
    const HjPlace next = Move(here, middle, sense * STEP);
    Cell *cell = GetCell(map, next);
    if (!cell || cell->distance < END_GAP || first.x * middle.x + first.y * middle.y < 0.95) break;
    if (cell->line == map->num_lines && abs(cell->step - index) > 4 * CELL / STEP) break;
    *cell = (Cell){cell->distance, map->num_lines, index};
    map->places[index + sense] = next;
  }
  return index;
}

static void Occupy(Map *map, HjPlace place) {
  const int reach = (int)(SEED_GAP / CELL) + 1;
  for (int j = -reach; j <= reach; j++)
    for (int i = -reach; i <= reach; i++) {
      Cell *cell = GetCell(map, (HjPlace){place.x + i * CELL, place.y + j * CELL});
      if (cell) cell->distance = fminf(cell->distance, (float)(CELL * sqrt(i * i + j * j)));
    }
}

// Over a field the line is white, with a faint rim that shows it on the lightest colours.
static void Paint(const HjCanvas *canvas, double width) {
  cairo_t *cairo = canvas->cairo;
  if (canvas->chart->field.values) {
    cairo_set_source_rgba(cairo, 0, 0, 0, 0.22);
    cairo_set_line_width(cairo, width + 0.6);
    cairo_stroke_preserve(cairo);
  }
  HjColourUseGrey(cairo, canvas->chart->field.values ? 1 : 0.3);
  cairo_set_line_width(cairo, width);
  if (width > 0) cairo_stroke(cairo);
  else cairo_fill(cairo);
}

static void TrySeed(Map *map, HjPlace seed) {
  const Cell *cell = GetCell(map, seed);
  if (!cell || cell->distance < SEED_GAP) return;
  map->num_lines++;
  map->places[MAX_STEPS] = seed;
  const int last = Follow(map, 1), first = Follow(map, -1), middle = (first + last) / 2;
  if ((last - first) * STEP < MIN_LENGTH) return;
  cairo_t *cairo = map->canvas->cairo;
  for (int i = first; i < last; i += 2) {
    cairo_line_to(cairo, map->places[i].x, map->places[i].y);
    Occupy(map, map->places[i]);
  }
  cairo_line_to(cairo, map->places[last].x, map->places[last].y);
  Paint(map->canvas, 0.55);
  HjArrowAdd(cairo, map->places[middle], map->places[middle - 2], 4.5);
  Paint(map->canvas, 0);
}

bool HjStreamlinesDraw(const HjCanvas *canvas) {
  const int num_columns = (int)ceil(canvas->width / CELL), num_rows = (int)ceil(canvas->height / CELL);
  Map *map = calloc(1, sizeof *map + (size_t)num_columns * num_rows * sizeof(Cell));
  if (!map) return false;
  map->canvas = canvas;
  map->num_columns = num_columns;
  map->num_rows = num_rows;
  for (int i = 0; i < num_columns * num_rows; i++) map->cells[i].distance = SEED_GAP;
  // Seeds go outward from the centre in rings, so that each new line starts just beside an earlier one.
  for (int ring = 1; ring * CELL < hypot(canvas->width, canvas->height) / 2; ring++)
    for (int k = 0; k < 3 * ring; k++) {
      const double angle = 2 * M_PI * k / (3 * ring);
      TrySeed(map,
              Move((HjPlace){canvas->width / 2, canvas->height / 2}, (HjPlace){cos(angle), sin(angle)}, ring * CELL));
    }
  free(map);
  return true;
}
