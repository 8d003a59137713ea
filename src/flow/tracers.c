#include "flow/tracers.h"

#include "flow/stepper.h"
#include "flow/switches.h"

// A tracer has blown up when the time it has left is this small a share of its age, and nothing else is fast enough to
// avert that.
#define BLOW_UP_SHARE 1e-4
#define BLOW_UP_LEAD 10

#define OUTSIDE 1e-6         // How far past a face a tracer has left the box, rather than run along the face.
#define LEAST_COLLISION 4e-2 // In shares of the speeds. Less may be the error of taking a step as straight.
#define AT_REST 1e-9         // The share of its starting speed at which a steady tracer has reached a sink.
#define LONGEST_STEADY 256   // In the parameter: some 30 times across the box, or round a closed path.
#define STIFF 300            // The stiffness from which implicit steps are cheaper.

// Where neighbouring characteristics leave the section, as near a sink, errors alone lead to a blow-up. So a crossing
// counts only if it stays the same with finer steps, and with the momenta of the data scaled up and down a little.
#define NUDGE 5e-5
#define AGREEMENT 1e-2
static const HjAccuracy ROUGH = {.tolerance = 1e-5, .longest_step = 1}, FINE = {.tolerance = 1e-7, .longest_step = 0.2};

struct HjTracers_ {
  const HjFlow *flow;
  const HjRiccati *riccati;
  const HjSources *sources;
  HjSwitches switches;
  HjStepper steppers[2];                      // By stiffness. The stiff one is made on demand.
  HjLanes *seeds, *previous, *state, *inside; // States. `inside` ends the last step at the face, if it passed one.
};

typedef struct {
  bool is_moving[HJ_TRACERS];
  HjFate fates[HJ_TRACERS];
  HjLanes first_speeds;
  double (*clear)[2]; // Of the finding, or NULL.
  bool is_stiff;      // Whether any tracer has turned out to be.
} Run;

PetscErrorCode HjTracersCreate(const HjFlow *flow, const HjRiccati *riccati, const HjSources *sources,
                               HjTracers *tracers) {
  PetscFunctionBeginUser;
  PetscCall(PetscNew(tracers));
  HjTracers self = *tracers;
  *self = (struct HjTracers_){.flow = flow, .riccati = riccati, .sources = sources};
  const int size = flow->size;
  PetscCall(PetscMalloc4(size, &self->seeds, size, &self->previous, size, &self->state, size, &self->inside));
  PetscCall(HjSwitchesCreate(flow, &self->switches));
  PetscCall(HjStepperCreate(flow, riccati, false, &self->steppers[0]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjTracersDestroy(HjTracers *tracers) {
  PetscFunctionBeginUser;
  HjTracers self = *tracers;
  for (int s = 0; s < 2; s++) PetscCall(HjStepperDestroy(&self->steppers[s]));
  PetscCall(HjSwitchesDestroy(&self->switches));
  PetscCall(PetscFree4(self->seeds, self->previous, self->state, self->inside));
  PetscCall(PetscFree(*tracers));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static int CountMoving(const Run *run) {
  int count = 0;
  for (int i = 0; i < HJ_TRACERS; i++) count += run->is_moving[i];
  return count;
}

static double GetSpeed(const HjFlow *flow, const HjLanes gauges[], int lane) {
  double speed = 0;
  for (int a = flow->first_axis; a < flow->dim; a++) speed += fabs(gauges[HJ_GAUGE_VELOCITY + a][lane]);
  return speed;
}

// The share of its last step that a tracer spent in the box, and the face by which it left, as 2 * axis + side, or -1.
static int FindExit(HjTracers self, int lane, double *share) {
  int face = -1;
  *share = 1;
  for (int a = self->flow->first_axis; a < self->flow->dim; a++)
    for (int side = 0; side < 2 && !self->flow->is_periodic[a]; side++) {
      const double from = HjDepth(side, self->previous[a][lane]), to = HjDepth(side, self->state[a][lane]);
      if (!(to < -OUTSIDE)) continue;
      const double share_inside = from > 0 ? from / (from - to) : 0;
      if (share_inside >= *share) continue;
      *share = share_inside;
      face = 2 * a + side;
    }
  return face;
}

// Mark the tracers that leave through a face where its data enters.
static void FindCollisions(HjTracers self, const HjSource *source, const int exits[], const HjLanes gauges[],
                           Run *run) {
  const HjLanes *velocity = NULL;
  for (int i = 0; i < HJ_TRACERS; i++) {
    if (exits[i] != 2 * source->axis + (int)source->side) continue;
    if (!velocity) velocity = HjBatchMapApply(source->velocity, self->inside);
    const double in = HjFlowGetInflow(self->flow, velocity, i, source->axis, source->side);
    const double out = -HjFlowGetInflow(self->flow, gauges + HJ_GAUGE_VELOCITY, i, source->axis, source->side);
    run->fates[i].crosses = HjSourceEnters(self->flow, source, velocity, i) && out > 0 && in + out > LEAST_COLLISION;
  }
}

static void NoteDirection(HjTracers self, const HjLanes gauges[], int lane, Run *run) {
  for (int a = 1; a < self->flow->dim; a++)
    for (int side = 0; side < 2; side++)
      if (HjFlowGetInflow(self->flow, gauges + HJ_GAUGE_VELOCITY, lane, a, side) < -OUTSIDE)
        run->clear[a][side] = fmin(run->clear[a][side], HjDepth(side, self->inside[a][lane]));
}

// Update a tracer's fate after a step, and return whether there is more to learn from it.
static bool Judge(HjTracers self, const HjLanes gauges[], int lane, Run *run) {
  HjFate *fate = &run->fates[lane];
  const double age = self->inside[0][lane] - fate->start[0], convergence = gauges[HJ_GAUGE_CONVERGENCE][lane];
  if (!isfinite(convergence)) return false;
  for (int a = 0; a < self->flow->dim; a++) fate->end[a] = self->inside[a][lane];
  fate->danger = fmax(fate->danger, age * gauges[HJ_GAUGE_SQUEEZE][lane]);
  if (age * convergence * BLOW_UP_SHARE > 1 && convergence > BLOW_UP_LEAD * gauges[HJ_GAUGE_BACKGROUND][lane]) {
    fate->end[0] += 1 / gauges[HJ_GAUGE_SQUEEZE][lane];
    fate->crosses = !self->flow->problem->has_time || fate->end[0] <= 1;
    return false;
  }
  run->is_stiff |= gauges[HJ_GAUGE_STIFFNESS][lane] > STIFF;
  if (run->clear) NoteDirection(self, gauges, lane, run);
  const bool is_stuck = !(self->state[0][lane] > self->previous[0][lane]);
  return !fate->crosses && !is_stuck && GetSpeed(self->flow, gauges, lane) > AT_REST * run->first_speeds[lane];
}

static void JudgeStep(HjTracers self, Run *run) {
  HjLanes shares = {0};
  int exits[HJ_TRACERS];
  for (int i = 0; i < HJ_TRACERS; i++) exits[i] = run->is_moving[i] ? FindExit(self, i, &shares[i]) : -1;
  HjStatesBlend(self->flow, self->previous, self->state, shares, self->inside);
  const HjLanes *gauges = HjBatchMapApply(self->riccati->gauges, self->inside);
  for (int s = 0; s < self->sources->count; s++) FindCollisions(self, &self->sources->list[s], exits, gauges, run);
  for (int i = 0; i < HJ_TRACERS; i++)
    if (run->is_moving[i]) run->is_moving[i] = Judge(self, gauges, i, run) && exits[i] < 0;
}

// Put the tracers on their seeds, with the momenta and their slopes scaled.
static void Launch(HjTracers self, double factor, Run *run) {
  const HjFlow *flow = self->flow;
  for (int k = 0; k < flow->size; k++)
    for (int i = 0; i < HJ_TRACERS; i++) self->state[k][i] = self->seeds[k][i] * (k < flow->dim ? 1 : factor);
  const HjLanes *gauges = HjBatchMapApply(self->riccati->gauges, self->state);
  for (int i = 0; i < HJ_TRACERS; i++) {
    run->fates[i] = (HjFate){0};
    for (int a = 0; a < flow->dim; a++) run->fates[i].start[a] = self->seeds[a][i];
    run->first_speeds[i] = flow->problem->has_time ? 0 : GetSpeed(flow, gauges, i);
    run->is_moving[i] &= isfinite(gauges[HJ_GAUGE_CONVERGENCE][i]) != 0;
    run->is_stiff |= run->is_moving[i] && gauges[HJ_GAUGE_STIFFNESS][i] > STIFF;
  }
}

// Follow the tracers of a run that are moving. Once any is stiff, the steps are implicit.
static PetscErrorCode Integrate(HjTracers self, HjAccuracy accuracy, double factor, Run *run) {
  PetscFunctionBeginUser;
  const double longest = self->flow->problem->has_time ? INFINITY : LONGEST_STEADY;
  HjStepper stepper = NULL;
  double parameter = 0;
  bool is_changed = true;
  Launch(self, factor, run);
  // The bound on the steps gives up on a batch that makes no headway.
  for (int step = 0; CountMoving(run) && parameter < longest && step < 4000 + 50 * parameter; step++) {
    HjStepper *suited = &self->steppers[run->is_stiff];
    if (!*suited) PetscCall(HjStepperCreate(self->flow, self->riccati, run->is_stiff, suited));
    if (stepper != *suited) {
      stepper = *suited;
      is_changed = true;
      PetscCall(HjStepperStart(stepper, accuracy, run->is_moving, self->state));
    }
    double length;
    const int num_moving = CountMoving(run);
    PetscCall(PetscArraycpy(self->previous, self->state, self->flow->size));
    PetscCall(HjStepperAdvance(stepper, is_changed, &length));
    if (length == 0) break;
    parameter += length;
    is_changed = HjSwitchesApply(self->switches, self->previous, self->state);
    JudgeStep(self, run);
    is_changed |= CountMoving(run) < num_moving;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool IsSameCrossing(const HjFlow *flow, const HjFate *fate, const HjFate *other) {
  bool is_same = fate->crosses && other->crosses;
  for (int a = 0; a < flow->dim; a++) {
    const double scale = a == 0 ? fate->end[0] - fate->start[0] : 1;
    is_same &= fabs(fate->end[a] - other->end[a]) <= AGREEMENT * scale;
  }
  return is_same;
}

// Replace each crossing by the mean of the two nudged ones, or by a fate without danger if the three disagree.
static PetscErrorCode Confirm(HjTracers self, HjFate fates[]) {
  PetscFunctionBeginUser;
  Run down = {0}, up = {0};
  for (int i = 0; i < HJ_TRACERS; i++) down.is_moving[i] = fates[i].crosses;
  PetscCall(Integrate(self, FINE, 1 - NUDGE, &down));
  for (int i = 0; i < HJ_TRACERS; i++) up.is_moving[i] = IsSameCrossing(self->flow, &fates[i], &down.fates[i]);
  PetscCall(Integrate(self, FINE, 1 + NUDGE, &up));
  for (int i = 0; i < HJ_TRACERS; i++) {
    if (!fates[i].crosses) continue;
    fates[i].crosses = IsSameCrossing(self->flow, &fates[i], &up.fates[i]);
    fates[i].danger = 0;
    for (int a = 0; a < self->flow->dim; a++) fates[i].end[a] = (down.fates[i].end[a] + up.fates[i].end[a]) / 2;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjTracersFollow(HjTracers tracers, const HjSource *source, const HjLanes points[], HjFinding *finding) {
  PetscFunctionBeginUser;
  const HjFlow *flow = tracers->flow;
  Run run = {.clear = flow->problem->has_time ? NULL : finding->clear};
  PetscCall(PetscArraycpy(tracers->seeds, HjBatchMapApply(source->state, points), flow->size));
  const HjLanes *velocity = HjBatchMapApply(source->velocity, points);
  for (int i = 0; i < HJ_TRACERS; i++) run.is_moving[i] = HjSourceEnters(flow, source, velocity, i);
  PetscCall(Integrate(tracers, ROUGH, 1, &run));
  // Once a crossing is certain, further ones only sharpen it.
  if (!finding->worst.crosses) PetscCall(Confirm(tracers, run.fates));
  for (int i = 0; i < HJ_TRACERS; i++) HjFindingAdd(flow, source, run.fates[i], finding);
  PetscFunctionReturn(PETSC_SUCCESS);
}
