#include "readout/rough.h"

#include <stdbool.h>

#include "meshes/lagrange.h"

#define MARGIN 2 // Of NaN around the values, so that a difference which lacks a node is NaN.
#define PADDED_WIDTH (HJ_MAX_STENCIL_WIDTH + 2 * MARGIN)

// The difference of the nodes from `v` on.
static double Differ(const double *v, int degree) {
  switch (degree) {
  case 1: return v[1] - v[0];
  case 2: return v[2] - 2 * v[1] + v[0];
  case 3: return v[3] - v[0] - 3 * (v[2] - v[1]);
  default: return v[4] + v[0] - 4 * (v[3] + v[1]) + 6 * v[2];
  }
}

// ENO: from a cell, take in the node on the smoother side, for as long as the differences shrink.
static HjLineWindow Grow(const double v[], int first) {
  double last = Differ(&v[first], 1);
  int degree = 1;
  for (; degree < 4; degree++) {
    const double left = Differ(&v[first - 1], degree + 1), right = Differ(&v[first], degree + 1);
    const bool goes_left = fabs(left) < fabs(right) || !isfinite(right);
    const double next = goes_left ? left : right;
    // A bend is trusted if the other side confirms it, or clearly holds the kink.
    const bool is_trusted = degree == 1 && isfinite(left * right)
                                ? left * right > 0 || 3 * fabs(next) < fabs(left + right)
                                : fabs(next) <= 0.5 * fabs(last);
    if (!is_trusted) break;
    first -= goes_left;
    last = next;
  }
  return (HjLineWindow){first, degree + 1};
}

// Harten's subcell resolution (1989): a kink within the cell lies where the parabolas from its two sides meet. Returns
// no nodes if the cell has none.
static HjLineWindow ResolveKink(const double v[], int first, double share) {
  const double *cell = &v[first];
  const double before = Differ(cell - 1, 2), after = Differ(cell, 2), bend = before + after;
  const double left_bend = Differ(cell - 2, 2), right_bend = Differ(cell + 1, 2);
  if (!(fabs(bend) > 4 * (fabs(left_bend) + fabs(right_bend)) && fabs(bend) > 0.7 * (fabs(before) + fabs(after))))
    return (HjLineWindow){0};
  const double left = cell[0] + share * (Differ(cell - 1, 1) + (share + 1) / 2 * left_bend);
  const double right = cell[1] + (share - 1) * (Differ(cell + 1, 1) + (share - 2) / 2 * right_bend);
  return (HjLineWindow){bend * (left - right) > 0 ? first - 2 : first + 1, 3};
}

HjLineWindow HjChooseWindow(int count, const double values[], size_t stride, double place) {
  if (count == 1) return (HjLineWindow){0, 1};
  double padded[PADDED_WIDTH], *v = &padded[MARGIN];
  for (int i = 0; i < PADDED_WIDTH; i++) padded[i] = NAN;
  for (int i = 0; i < count; i++) v[i] = values[i * stride];
  const int first = place < 1 ? 0 : place < count - 1 ? (int)place : count - 2;
  const HjLineWindow side = ResolveKink(v, first, place - first);
  if (side.count) return side;
  const bool has_left = isfinite(v[first]), has_right = isfinite(v[first + 1]);
  if (has_left && has_right) return Grow(v, first);
  if (has_left == has_right || place == first + has_left) return (HjLineWindow){first + has_left, 1};
  const int beside = has_left ? first - 1 : first + 1;
  return isfinite(Differ(&v[beside], 1)) ? Grow(v, beside) : (HjLineWindow){first + has_right, 1};
}
