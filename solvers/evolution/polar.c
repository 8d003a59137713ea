#include "solvers/evolution/polar.h"

#include "domain/poles.h"
#include "meshes/fourier.h"

// The rings around the poles of one axis that need the filter, on this rank. Their values are laid out as
// [node of the turned axes][line], where a line has one unknown on one ring at one node of the other axes. The filter
// is real and even, so that two lines of a ring can be the two parts of one complex line.
typedef struct {
  int polar, num_turned, turned[HJ_MAX_AXES];
  HjFourier fouriers[HJ_MAX_AXES];
  size_t num_modes, num_lines; // Complex lines.
  size_t *nodes;               // Shape [num_modes]. With `lines`, it adds up to a place in the state.
  size_t (*lines)[2];          // A line without a partner is its own.
  double *gains;               // Shape [num_modes][num_lines], over the number of modes.
  double *pace;                // By polar node of the block.
  double *memory;
  HjComplexArray values, work;
} Caps;

struct HjPolarFilter_ {
  HjProblem problem;
  HjGrid grid;
  int order;
  Caps caps[HJ_MAX_AXES];
};

static HjSide GetNearerPole(const HjAxis *axis, int node) {
  return 2 * HjAxisGetCoordinate(axis, node) < axis->lower + axis->upper ? HJ_LOWER : HJ_UPPER;
}

// The greatest wavenumber that a ring leaves alone. The first ring keeps the modes below the scheme's order, and the
// others the same shortest wave.
static double GetLimit(HjPolarFilter self, const HjAxis *axis, int node) {
  const int first = GetNearerPole(axis, node) == HJ_LOWER ? 0 : axis->num_nodes - 1;
  return (self->order + 3) / 2.0 * HjAxisGetRadius(axis, node) / HjAxisGetRadius(axis, first);
}

// The rate of change of a mode under the upwind differences, per unit speed of the azimuth. WENO's weights may choose
// differences of any order, for which the first stands.
static double GetWavenumber(HjPolarFilter self, const Caps *caps, const double twists[], size_t mode) {
  const int order = self->problem->equation == HJ_EQUATION_SCALAR ? 1 : self->order;
  double wave = 0, damping = 0;
  for (int k = caps->num_turned - 1; k >= 0; k--) {
    const HjAxis *axis = &self->grid->axes[caps->turned[k]];
    const double x = 2 * M_PI * (double)(mode % (size_t)axis->num_nodes) / axis->num_nodes, y = 1 - cos(x);
    const double rate = twists[caps->turned[k]] / HjAxisGetSpacing(axis);
    wave += rate * sin(x) * (1 + (order > 1 ? y / 3 : 0) + (order > 3 ? 2 * y * y / 15 : 0));
    damping += fabs(rate) * (order == 1 ? y : order == 3 ? y * y / 3 : 2 * y * y * y / 15);
    mode /= (size_t)axis->num_nodes;
  }
  return hypot(wave, damping);
}

// Split the block into the turned axes, and the others with one node of the polar axis.
static void SplitBlock(HjGrid grid, const Caps *caps, HjBox *turned, HjBox *others) {
  *turned = *others = grid->block;
  for (int a = 0; a < grid->dim; a++)
    (HjAxesFindPolar(grid->dim, grid->axes, a) == caps->polar ? others : turned)->count[a] = 1;
  others->count[caps->polar] = 1;
}

static size_t Locate(HjGrid grid, const HjBox *part, size_t offset) {
  int index[HJ_MAX_AXES];
  HjBoxGetIndex(grid->dim, part, offset, index);
  return HjBoxGetOffset(grid->dim, &grid->block, index);
}

// `first` is the ring's first complex line, and is moved past its last.
static void AddRing(HjPolarFilter self, Caps *caps, const HjBox *ring, const double twists[], size_t *first) {
  HjGrid grid = self->grid;
  const size_t size = HjBoxGetSize(grid->dim, ring), count = size * (size_t)self->problem->num_unknowns;
  const size_t end = *first + (count + 1) / 2;
  for (size_t k = 0; k < count + count % 2; k++) {
    const size_t line = PetscMin(k, count - 1);
    caps->lines[*first + k / 2][k % 2] = line / size * grid->num_local + Locate(grid, ring, line % size);
  }
  const double limit = GetLimit(self, &grid->axes[caps->polar], ring->start[caps->polar]);
  for (size_t mode = 0; mode < caps->num_modes; mode++) {
    const double gain = limit / fmax(limit, GetWavenumber(self, caps, twists, mode)) / (double)caps->num_modes;
    for (size_t line = *first; line < end; line++) caps->gains[mode * caps->num_lines + line] = gain;
  }
  *first = end;
}

// Returns the number of rings that need the filter.
static size_t SetPace(HjPolarFilter self, Caps *caps, const double twists[]) {
  HjGrid grid = self->grid;
  double frequency = 0;
  for (int k = 0; k < caps->num_turned; k++)
    frequency += fabs(twists[caps->turned[k]]) / HjAxisGetSpacing(&grid->axes[caps->turned[k]]);
  // A step that suits the frequency speed / spacing also suits any mode whose rate of change is this many times that.
  const double fastest = (self->order == 1 ? 1.05 : 1.25) * frequency;
  // A frame that turns with the azimuth adds one to the wavenumber.
  const HjAxis *axis = &grid->axes[caps->polar];
  const double frame = axis->odd[HJ_LOWER] || axis->odd[HJ_UPPER];
  size_t num_rings = 0;
  for (int i = 0; i < grid->block.count[caps->polar]; i++) {
    caps->pace[i] = fmin(1, (GetLimit(self, axis, grid->block.start[caps->polar] + i) + frame) / fastest);
    num_rings += caps->pace[i] < 1;
  }
  return num_rings;
}

static PetscErrorCode CreateCaps(HjPolarFilter self, int polar, Caps *caps) {
  PetscFunctionBeginUser;
  HjGrid grid = self->grid;
  double twists[2][HJ_MAX_AXES];
  for (int side = 0; side < 2; side++) HjPoleFindTwists(self->problem, polar, side, twists[side]);
  caps->polar = polar;
  for (int a = 0; a < grid->dim; a++) {
    if (HjAxesFindPolar(grid->dim, grid->axes, a) != polar) continue;
    PetscCall(HjFourierCreate(grid->axes[a].num_nodes, &caps->fouriers[caps->num_turned]));
    caps->turned[caps->num_turned++] = a;
  }
  HjBox turned, ring;
  SplitBlock(grid, caps, &turned, &ring);
  PetscCall(PetscMalloc1(grid->block.count[polar], &caps->pace));
  const size_t lines_per_ring = (HjBoxGetSize(grid->dim, &ring) * (size_t)self->problem->num_unknowns + 1) / 2;
  caps->num_lines = SetPace(self, caps, twists[HJ_LOWER]) * lines_per_ring;
  caps->num_modes = HjBoxGetSize(grid->dim, &turned);

  const size_t size = caps->num_modes * caps->num_lines;
  PetscCall(PetscMalloc4(caps->num_modes, &caps->nodes, caps->num_lines, &caps->lines, size, &caps->gains, 4 * size + 1,
                         &caps->memory));
  caps->values = (HjComplexArray){caps->memory, caps->memory + size};
  caps->work = (HjComplexArray){caps->memory + 2 * size, caps->memory + 3 * size};
  for (size_t node = 0; node < caps->num_modes; node++) caps->nodes[node] = Locate(grid, &turned, node);
  size_t first = 0;
  for (int i = 0; i < grid->block.count[polar]; i++, ring.start[polar]++)
    if (caps->pace[i] < 1)
      AddRing(self, caps, &ring, twists[GetNearerPole(&grid->axes[polar], ring.start[polar])], &first);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjPolarFilterCreate(HjProblem problem, HjGrid grid, int order, HjPolarFilter *filter) {
  PetscFunctionBeginUser;
  *filter = NULL;
  for (int a = 0; a < grid->dim && grid->num_local; a++) {
    if (!HjAxisHasPoles(&grid->axes[a])) continue;
    if (!*filter) {
      PetscCall(PetscNew(filter));
      **filter = (struct HjPolarFilter_){.problem = problem, .grid = grid, .order = order};
    }
    PetscCall(CreateCaps(*filter, a, &(*filter)->caps[a]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjPolarFilterDestroy(HjPolarFilter *filter) {
  PetscFunctionBeginUser;
  for (int a = 0; *filter && a < HJ_MAX_AXES; a++) {
    Caps *caps = &(*filter)->caps[a];
    for (int k = 0; k < caps->num_turned; k++) PetscCall(HjFourierDestroy(&caps->fouriers[k]));
    PetscCall(PetscFree(caps->pace));
    PetscCall(PetscFree4(caps->nodes, caps->lines, caps->gains, caps->memory));
  }
  PetscCall(PetscFree(*filter));
  PetscFunctionReturn(PETSC_SUCCESS);
}

const double *HjPolarFilterGetPace(HjPolarFilter filter, int axis) {
  const int polar = HjAxesFindPolar(filter->grid->dim, filter->grid->axes, axis);
  return polar < 0 ? NULL : filter->caps[polar].pace;
}

// Transform along every turned axis, and exchange the two parts, so that doing so again is the inverse.
static void Transform(Caps *caps) {
  size_t outer = 1, inner = caps->num_modes * caps->num_lines;
  for (int k = 0; k < caps->num_turned; k++) {
    inner /= (size_t)caps->fouriers[k].length;
    HjFourierTransform(&caps->fouriers[k], outer, inner, &caps->values, &caps->work);
    outer *= (size_t)caps->fouriers[k].length;
  }
  caps->values = (HjComplexArray){caps->values.imaginary, caps->values.real};
}

// What a stage gives without the rate of change.
static inline double GetRest(const double state[], const HjStage *stage, size_t place) {
  const double base = stage->base ? stage->base[place] : 0;
  return stage->state_weight * state[place] + stage->base_weight * (base - state[place]);
}

static void FilterCaps(Caps *caps, bool is_tube, const double state[], const HjStage *stage) {
  for (int part = 0; part < 2; part++) {
    double *change = part ? caps->values.imaginary : caps->values.real;
    for (size_t node = 0; node < caps->num_modes; node++)
      for (size_t line = 0; line < caps->num_lines; line++) {
        const size_t place = caps->nodes[node] + caps->lines[line][part];
        *change++ = stage->out[place] - GetRest(state, stage, place);
      }
  }
  Transform(caps);
  for (size_t i = 0; i < caps->num_modes * caps->num_lines; i++) {
    caps->values.real[i] *= caps->gains[i];
    caps->values.imaginary[i] *= caps->gains[i];
  }
  Transform(caps);
  for (int part = 0; part < 2; part++) {
    const double *change = part ? caps->values.imaginary : caps->values.real;
    for (size_t node = 0; node < caps->num_modes; node++)
      for (size_t line = 0; line < caps->num_lines; line++, change++) {
        const size_t place = caps->nodes[node] + caps->lines[line][part];
        stage->out[place] = GetRest(state, stage, place) + (is_tube && *change > 0 ? 0 : *change);
      }
  }
}

static void ReportError(HjGrid grid, const Caps *caps, const double state[], const HjStage *stage,
                        HjStageReport *report) {
  for (size_t line = 0; line < caps->num_lines; line++)
    for (int part = 0; part <= (caps->lines[line][0] != caps->lines[line][1]); part++) {
      double *greatest = &report->error[caps->lines[line][part] / grid->num_local];
      for (size_t node = 0; node < caps->num_modes; node++) {
        const size_t place = caps->nodes[node] + caps->lines[line][part];
        const double error = fabs(HJ_EMBEDDED_ERROR(stage->base[place], state[place], stage->out[place]));
        *greatest = PetscMax(*greatest, error);
        report->summed_error += error;
      }
    }
}

void HjPolarFilterApply(HjPolarFilter filter, const double state[], const HjStage *stage, HjStageReport *report) {
  for (int a = 0; a < filter->grid->dim; a++)
    if (filter->caps[a].num_lines) FilterCaps(&filter->caps[a], filter->problem->scalar.is_tube, state, stage);
  for (int a = 0; a < filter->grid->dim && stage->is_last; a++)
    ReportError(filter->grid, &filter->caps[a], state, stage, report);
}
