#include "analysis/trace/footing.h"

typedef struct {
  double place[HJ_MAX_AXES];
  double action;   // +inf beyond the box.
  double distance; // In cells.
} Node;

static int CountNodes(const HjFooting *self, int reach) { return (int)PetscPowInt(2 * reach, self->dynamics->dim); }

// The n-th of the nodes that lie within `reach` of the place along each axis.
static Node GetNode(const HjFooting *self, int reach, int n) {
  Node node = {.place = {self->place[HJ_ROW_TIME]}, .action = INFINITY};
  int indices[HJ_MAX_COORDINATES];
  double spacings[HJ_MAX_AXES], sum = 0;
  HjGuideGetSpacings(self->guide, self->place, spacings);
  for (int i = 0, row = HJ_ROW_COORDINATES; i < self->dynamics->dim; i++, row++, n /= 2 * reach) {
    const HjAxis *axis = HjGuideGetAxis(self->guide, row);
    const int index = (int)floor(HjAxisLocate(axis, self->place[row])) + 1 - reach + n % (2 * reach);
    if (!axis->is_periodic && (index < 0 || index >= axis->num_nodes)) return node;
    indices[i] = axis->is_periodic ? HjAxisWrap(axis, index) : index;
    node.place[row] = HjAxisGetCoordinate(axis, index);
    sum += PetscSqr((node.place[row] - self->place[row]) / spacings[row]);
  }
  node.distance = sqrt(sum);
  node.action = HjGuideGetNodeValue(self->guide, indices);
  return node;
}

// March by the distance to the nearest obstacle, which is only an estimate.
static bool IsInSight(const HjFooting *self, const Node *node) {
  for (double gone = 0; gone < node->distance;) {
    double place[HJ_MAX_AXES];
    for (int row = 0; row < self->dynamics->momenta; row++)
      place[row] = self->place[row] + gone / node->distance * (node->place[row] - self->place[row]);
    const double clearance = HjLandmarksGetClearance(self->landmarks, place);
    if (clearance < -1e-6) return false;
    gone += fmin(fmax(clearance, 0) + 0.01, 0.5);
  }
  return true;
}

bool HjFootingIsDivided(const HjFooting *footing) {
  if (HjLandmarksGetClearance(footing->landmarks, footing->place) > footing->dynamics->dim) return false;
  for (int n = 0; n < CountNodes(footing, 1); n++) {
    const Node node = GetNode(footing, 1, n);
    if (isfinite(node.action) && !IsInSight(footing, &node)) return true;
  }
  return false;
}

double HjFootingEstimate(const HjFooting *footing) {
  double least = INFINITY;
  for (int reach = 1; reach <= 2 && isinf(least); reach++)
    for (int n = 0; n < CountNodes(footing, reach); n++) {
      const Node node = GetNode(footing, reach, n);
      const double action = node.action + footing->descent * node.distance;
      if (action < least && IsInSight(footing, &node)) least = action;
    }
  return least;
}

double HjFootingFindNext(const HjFooting *footing, double action, double ceiling, double coordinates[]) {
  double steepest = 0, found = INFINITY;
  for (int reach = 2; reach <= 4 && isinf(found); reach += 2)
    for (int n = 0; n < CountNodes(footing, reach); n++) {
      const Node node = GetNode(footing, reach, n);
      const double slope = (action - node.action) / fmax(node.distance, 0.5);
      if (!(node.action < ceiling && slope > steepest && node.distance > 1e-3) || !IsInSight(footing, &node)) continue;
      steepest = slope;
      found = node.action;
      memcpy(coordinates, node.place + HJ_ROW_COORDINATES, (size_t)footing->dynamics->dim * sizeof(double));
    }
  return found;
}
