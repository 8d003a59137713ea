#include "solvers/sources/set.h"

#include "formula/evaluate.h"
#include "formula/range.h"
#include "io/text.h"

enum {
  BATCH = 240,
  EXTENT_HALVINGS = 12,
  MAX_HALVINGS = 34, // Of a chord.
  MAX_PIECES = 16,   // Of a chord at one length. With more the bounds say nothing, and the samples decide.
};

// A level this small beside those at a chord's ends counts as zero, so that a wall without thickness is found too.
#define TOUCH 1e-9
// Where the bounds still hold zero after all halvings, this will do. A formula that only jumps there stays above it.
#define LAST_TOUCH 1e-4

struct HjSet_ {
  HjProblem problem;
  int dim;
  HjEvaluator level, range;
  double corners[2 * HJ_MAX_COORDINATES][BATCH]; // The inputs: a point, or the lower and the upper corner of a box.
  double values[2][BATCH];                       // The outputs: the level, or its bounds.
  const double *inputs[2 * HJ_MAX_COORDINATES];
  double *outputs[2];
  HjTuple extent[2]; // The lower and the upper corner of a box around the set's part within the ranges.
  HjTuple branch[2]; // The same around all sets of the branch that it heads: see HjSetsArrange().
  double key;
};

static const double *Evaluate(HjSet set, HjEvaluator evaluator, int count) {
  HjEvaluatorRun(evaluator, (size_t)count, set->inputs, set->outputs);
  return set->values[0];
}

// How far from a face the bounds clear the box, less a margin for the chords that only graze the set.
static double FindExtent(HjSet set, int axis, HjSide side) {
  for (int a = 0; a < set->dim; a++) {
    set->corners[a][0] = set->problem->coordinates[a].lower;
    set->corners[set->dim + a][0] = set->problem->coordinates[a].upper;
  }
  double *front = set->corners[side == HJ_LOWER ? set->dim + axis : axis];
  double cleared = *set->corners[side == HJ_LOWER ? axis : set->dim + axis], step = *front - cleared;
  for (int halvings = 0; halvings < EXTENT_HALVINGS; halvings++) {
    *front = cleared + (step /= 2);
    if (*Evaluate(set, set->range, 1) > 0) cleared = *front;
  }
  return cleared - step;
}

PetscErrorCode HjSetCreate(HjProblem problem, HjFormula level, HjSet *set) {
  PetscFunctionBeginUser;
  PetscCall(PetscNew(set));
  HjSet self = *set;
  self->problem = problem;
  HjGraph graph = problem->graph;
  const int dim = self->dim = problem->num_coordinates;
  HjFormula variables[2 * HJ_MAX_COORDINATES];
  HjRange box[HJ_MAX_COORDINATES], range;
  HjFormula point[HJ_MAX_COORDINATES];
  for (int a = 0; a < dim; a++) {
    point[a] = problem->coordinates[a].variable;
    box[a].low = variables[a] = HjVariable(graph);
    box[a].high = variables[dim + a] = HjVariable(graph);
  }
  range = HjFindRange(graph, level, dim, point, box);
  self->level = HjEvaluatorCreate(graph, dim, point, 1, &level);
  self->range = HjEvaluatorCreate(graph, 2 * dim, variables, 2, (HjFormula[]){range.low, range.high});
  for (int k = 0; k < 2 * dim; k++) self->inputs[k] = self->corners[k];
  for (int k = 0; k < 2; k++) self->outputs[k] = self->values[k];
  for (int a = 0; a < dim; a++)
    for (HjSide side = HJ_LOWER; side <= HJ_UPPER; side++) self->extent[side][a] = FindExtent(self, a, side);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSetDestroy(HjSet *set) {
  PetscFunctionBeginUser;
  if (!*set) PetscFunctionReturn(PETSC_SUCCESS);
  HjEvaluatorDestroy(&(*set)->level);
  HjEvaluatorDestroy(&(*set)->range);
  PetscCall(PetscFree(*set));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSetSplit(HjGraph graph, HjFormula level, int *count, HjFormula **parts) {
  PetscFunctionBeginUser;
  const int first = *count;
  PetscCall(PetscRealloc((size_t)(first + 1) * sizeof level, parts));
  (*parts)[(*count)++] = level;
  for (int i = first; i < *count && *count - first < HjGraphGetSize(graph);) {
    const HjNode node = HjGraphGetNode(graph, (*parts)[i]);
    if (node.op != HJ_OP_MIN) {
      i++;
      continue;
    }
    PetscCall(PetscRealloc((size_t)(*count + 1) * sizeof level, parts));
    (*parts)[i] = node.operands[0];
    (*parts)[(*count)++] = node.operands[1];
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The part of a chord from `start` on, as a share of its length.
typedef struct {
  int chord;
  double start;
  double level; // At its middle, once that is tested.
} Piece;

typedef struct {
  HjSet set;
  HjChord *chords;
  double tolerances[BATCH], least_ends[BATCH];
  int num_pieces;
  Piece pieces[BATCH * MAX_PIECES]; // Ordered by chord.
} Search;

static double Interpolate(const HjChord *chord, int axis, double share) {
  return chord->ends[0][axis] + share * (chord->ends[1][axis] - chord->ends[0][axis]);
}

static void TestEnds(Search *search, int count) {
  HjSet set = search->set;
  for (int end = 0; end < 2; end++) {
    for (int a = 0; a < set->dim; a++)
      for (int i = 0; i < count; i++) set->corners[a][i] = search->chords[i].ends[end][a];
    const double *levels = Evaluate(set, set->level, count);
    for (int i = 0; i < count; i++) {
      search->chords[i].is_cut |= levels[i] <= 0;
      if (end == 0 || levels[i] < search->least_ends[i]) search->least_ends[i] = levels[i];
      if (end == 0 || TOUCH * levels[i] > search->tolerances[i]) search->tolerances[i] = TOUCH * levels[i];
    }
  }
  search->num_pieces = 0;
  for (int i = 0; i < count; i++)
    if (!search->chords[i].is_cut) search->pieces[search->num_pieces++] = (Piece){.chord = i};
}

// Drop the pieces that the bounds clear.
static void Sift(Search *search, double length) {
  HjSet set = search->set;
  int num_kept = 0;
  for (int first = 0; first < search->num_pieces; first += BATCH) {
    const int count = PetscMin(BATCH, search->num_pieces - first);
    const Piece *pieces = search->pieces + first;
    for (int a = 0; a < set->dim; a++)
      for (int i = 0; i < count; i++) {
        const HjChord *chord = &search->chords[pieces[i].chord];
        const double from = Interpolate(chord, a, pieces[i].start),
                     to = Interpolate(chord, a, pieces[i].start + length);
        set->corners[a][i] = PetscMin(from, to);
        set->corners[set->dim + a][i] = PetscMax(from, to);
      }
    const double *lows = Evaluate(set, set->range, count);
    for (int i = 0; i < count; i++)
      if (!(lows[i] > search->tolerances[pieces[i].chord])) search->pieces[num_kept++] = pieces[i];
  }
  search->num_pieces = num_kept;
}

static void TestMiddles(Search *search, double length, double leniency) {
  HjSet set = search->set;
  for (int first = 0; first < search->num_pieces; first += BATCH) {
    const int count = PetscMin(BATCH, search->num_pieces - first);
    Piece *pieces = search->pieces + first;
    for (int a = 0; a < set->dim; a++)
      for (int i = 0; i < count; i++)
        set->corners[a][i] = Interpolate(&search->chords[pieces[i].chord], a, pieces[i].start + length / 2);
    const double *levels = Evaluate(set, set->level, count);
    for (int i = 0; i < count; i++) {
      pieces[i].level = levels[i];
      search->chords[pieces[i].chord].is_cut |= levels[i] <= leniency * search->tolerances[pieces[i].chord];
    }
  }
}

// Of too many pieces, the lowest goes on with its neighbours if the level dips there, as at a wall of one sample.
static void Halve(Search *search, double length) {
  Piece *pieces = search->pieces;
  int num_kept = 0;
  for (int first = 0, end; first < search->num_pieces; first = end) {
    const int chord = pieces[first].chord;
    int lowest = first;
    for (end = first; end < search->num_pieces && pieces[end].chord == chord; end++)
      if (pieces[end].level < pieces[lowest].level) lowest = end;
    const bool dips = pieces[lowest].level < search->least_ends[chord] / 2;
    for (int n = first; n < end && !search->chords[chord].is_cut; n++)
      if (2 * (end - first) <= MAX_PIECES || (dips && abs(n - lowest) <= 1)) pieces[num_kept++] = pieces[n];
  }
  search->num_pieces = 2 * num_kept;
  for (int n = search->num_pieces - 1; n >= 0; n--)
    pieces[n] = (Piece){.chord = pieces[n / 2].chord, .start = pieces[n / 2].start + n % 2 * length / 2};
}

static double GetLevel(HjSet set, const HjTuple point) {
  for (int a = 0; a < set->dim; a++) set->corners[a][0] = point[a];
  return *Evaluate(set, set->level, 1);
}

// The diagonal of the box around some chords, from its lower corner.
static HjChord Enclose(int dim, int count, const HjChord chords[]) {
  HjChord box = {.is_cut = false};
  for (int a = 0; a < dim; a++) {
    double low = INFINITY, high = -INFINITY;
    for (int i = 0; i < count; i++) {
      low = PetscMin(low, PetscMin(chords[i].ends[0][a], chords[i].ends[1][a]));
      high = PetscMax(high, PetscMax(chords[i].ends[0][a], chords[i].ends[1][a]));
    }
    box.ends[0][a] = low;
    box.ends[1][a] = high;
  }
  return box;
}

static bool MayTouch(HjSet set, int count, const HjChord chords[]) {
  const HjChord box = Enclose(set->dim, count, chords);
  for (int a = 0; a < set->dim; a++)
    for (int end = 0; end < 2; end++) set->corners[end * set->dim + a][0] = box.ends[end][a];
  return !(*Evaluate(set, set->range, 1) > 0);
}

void HjSetCut(HjSet set, int count, HjChord chords[]) {
  Search search;
  search.set = set;
  for (int first = 0; first < count; first += BATCH) {
    search.chords = chords + first;
    if (!MayTouch(set, PetscMin(BATCH, count - first), search.chords)) continue;
    TestEnds(&search, PetscMin(BATCH, count - first));
    for (int halvings = 0; halvings < MAX_HALVINGS && search.num_pieces; halvings++) {
      const double length = ldexp(1, -halvings);
      Sift(&search, length);
      TestMiddles(&search, length, halvings < MAX_HALVINGS - 1 ? 1 : LAST_TOUCH / TOUCH);
      Halve(&search, length);
    }
  }
}

// Breadth first, halving along one axis after another.
bool HjSetFindPoint(HjSet set, const HjChord *box, HjTuple point) {
  enum { MAX_PARTS = 512 };
  HjChord parts[MAX_PARTS];
  int axes[MAX_PARTS];
  parts[0] = *box;
  axes[0] = 0;
  const double tolerance = TOUCH * GetLevel(set, point);
  const int widest = 16 << set->dim; // With more parts waiting, the bounds say nothing.
  for (int i = 0, count = 1; i < count && count - i <= widest; i++) {
    if (!MayTouch(set, 1, &parts[i])) continue;
    HjTuple middle = {0};
    for (int a = 0; a < set->dim; a++) middle[a] = Interpolate(&parts[i], a, 0.5);
    if (GetLevel(set, middle) <= tolerance) {
      memcpy(point, middle, sizeof middle);
      return true;
    }
    for (int end = 0; end < 2 && count < MAX_PARTS; end++, count++) {
      parts[count] = parts[i];
      parts[count].ends[end][axes[i]] = middle[axes[i]];
      axes[count] = (axes[i] + 1) % set->dim;
    }
  }
  return false;
}

static bool IsClearOf(int dim, HjTuple box[2], const HjChord *chord) {
  for (int a = 0; a < dim; a++) {
    const double from = chord->ends[0][a], to = chord->ends[1][a];
    if (PetscMax(from, to) < box[HJ_LOWER][a] || PetscMin(from, to) > box[HJ_UPPER][a]) return true;
  }
  return false;
}

static void CutNearChords(HjSet set, int count, HjChord chords[]) {
  HjChord near[BATCH];
  int places[BATCH], num_near = 0;
  for (int i = 0; i < count; i++) {
    if (chords[i].is_cut || IsClearOf(set->dim, set->extent, &chords[i])) continue;
    places[num_near] = i;
    near[num_near++] = chords[i];
  }
  HjSetCut(set, num_near, near);
  for (int n = 0; n < num_near; n++) chords[places[n]].is_cut = near[n].is_cut;
}

static int CompareKeys(const void *a, const void *b) {
  const double first = (*(const HjSet *)a)->key, second = (*(const HjSet *)b)->key;
  return (first > second) - (first < second);
}

// NOLINTBEGIN(misc-no-recursion): each call has half the sets.
// A k-d tree in place: the middle set heads those on either side of it, which are split along the next axis.
static void Arrange(int count, HjSet sets[], int axis) {
  if (!count) return;
  for (int k = 0; k < count; k++) sets[k]->key = sets[k]->extent[HJ_LOWER][axis] + sets[k]->extent[HJ_UPPER][axis];
  qsort((void *)sets, (size_t)count, sizeof(HjSet), CompareKeys);
  HjSet head = sets[count / 2];
  memcpy(head->branch, head->extent, sizeof head->branch);
  for (int k = 0; k < count; k++)
    for (int a = 0; a < head->dim; a++) {
      head->branch[HJ_LOWER][a] = PetscMin(head->branch[HJ_LOWER][a], sets[k]->extent[HJ_LOWER][a]);
      head->branch[HJ_UPPER][a] = PetscMax(head->branch[HJ_UPPER][a], sets[k]->extent[HJ_UPPER][a]);
    }
  Arrange(count / 2, sets, (axis + 1) % head->dim);
  Arrange((count - 1) / 2, sets + count / 2 + 1, (axis + 1) % head->dim);
}

static void CutByBranch(int num_sets, const HjSet sets[], const HjChord *box, int count, HjChord chords[]) {
  HjSet head = num_sets ? sets[num_sets / 2] : NULL;
  if (!head || IsClearOf(head->dim, head->branch, box)) return;
  if (!IsClearOf(head->dim, head->extent, box)) CutNearChords(head, count, chords);
  CutByBranch(num_sets / 2, sets, box, count, chords);
  CutByBranch((num_sets - 1) / 2, sets + num_sets / 2 + 1, box, count, chords);
}
// NOLINTEND(misc-no-recursion)

void HjSetsArrange(int count, HjSet sets[]) { Arrange(count, sets, 0); }

void HjSetsCut(int num_sets, const HjSet sets[], int count, HjChord chords[]) {
  for (int first = 0; first < count && num_sets; first += BATCH) {
    const int size = PetscMin(BATCH, count - first);
    const HjChord box = Enclose(sets[0]->dim, size, chords + first);
    CutByBranch(num_sets, sets, &box, size, chords + first);
  }
}

// The state of HjSetMark(). Its boxes count from the start of the window.
typedef struct {
  HjSet set;
  const HjWindow *window;
  unsigned char *marks;
  int line;
  char *message;
  int num_boxes, num_cells;
  HjBox *boxes;       // A stack of those that are still to be bounded.
  HjBox cells[BATCH]; // Single nodes, whose cells the bounds have not decided.
  HjChord chords[BATCH];
} Scan;

static size_t GetOffset(const HjWindow *window, const int index[]) {
  size_t offset = 0;
  for (int a = 0; a < window->dim; a++) offset += (size_t)index[a] * window->strides[a];
  return offset;
}

static void MarkEdges(Scan *scan, int axis) {
  const HjWindow *window = scan->window;
  size_t offsets[BATCH];
  int count = 0;
  for (int i = 0; i < scan->num_cells; i++) {
    const int *index = scan->cells[i].start;
    offsets[count] = GetOffset(window, index);
    const bool has_next = index[axis] + 1 < window->box.count[axis];
    if (!has_next ||
        (scan->marks[offsets[count]] | scan->marks[offsets[count] + window->strides[axis]]) & HJ_MARK_INSIDE)
      continue;
    HjChord *chord = &scan->chords[count++];
    for (int a = 0; a < window->dim; a++) chord->ends[0][a] = chord->ends[1][a] = window->nodes[a][index[a]];
    chord->ends[1][axis] = window->next[axis][index[axis]];
    chord->is_cut = false;
  }
  HjSetCut(scan->set, count, scan->chords);
  for (int i = 0; i < count; i++) scan->marks[offsets[i]] |= (unsigned char)(scan->chords[i].is_cut << axis);
}

static void FailAtNode(const Scan *scan, const int index[]) {
  HjProblem problem = scan->set->problem;
  char place[HJ_MESSAGE_SIZE / 2] = "";
  if (scan->message[0]) return;
  for (int a = 0; a < scan->window->dim; a++)
    HjAppend(place, sizeof place, "%s%s = %g", a ? ", " : "", problem->coordinates[a].name,
             scan->window->nodes[a][index[a]]);
  HjFail(scan->message, "%s: the formula of the set is not a number at %s; guard it with max() or if()",
         HjProblemLocate(problem, scan->line), place);
}

static void MarkCells(Scan *scan) {
  HjSet set = scan->set;
  for (int a = 0; a < set->dim; a++)
    for (int i = 0; i < scan->num_cells; i++) set->corners[a][i] = scan->window->nodes[a][scan->cells[i].start[a]];
  const double *levels = Evaluate(set, set->level, scan->num_cells);
  for (int i = 0; i < scan->num_cells; i++) {
    const size_t offset = GetOffset(scan->window, scan->cells[i].start);
    scan->marks[offset] |= HJ_MARK_NEAR | (levels[i] <= 0 ? HJ_MARK_INSIDE : 0);
    if (isnan(levels[i])) FailAtNode(scan, scan->cells[i].start);
  }
  for (int a = 0; a < set->dim; a++) MarkEdges(scan, a);
  scan->num_cells = 0;
}

static void MarkInside(Scan *scan, const HjBox *box) {
  const int last = scan->window->dim - 1;
  unsigned char *corner = scan->marks + GetOffset(scan->window, box->start);
  int index[HJ_MAX_COORDINATES] = {0};
  do {
    unsigned char *row = corner + GetOffset(scan->window, index);
    for (int j = 0; j < box->count[last]; j++) row[j] |= HJ_MARK_INSIDE;
  } while (HjIndexAdvance(last, box->count, index));
}

static void Divide(Scan *scan, const HjBox *box) {
  int axis = 0;
  for (int a = 1; a < scan->window->dim; a++) axis = box->count[a] > box->count[axis] ? a : axis;
  if (box->count[axis] == 1) {
    scan->cells[scan->num_cells++] = *box;
    if (scan->num_cells == BATCH) MarkCells(scan);
    return;
  }
  HjBox *halves = scan->boxes + scan->num_boxes;
  scan->num_boxes += 2;
  halves[0] = halves[1] = *box;
  halves[0].count[axis] /= 2;
  halves[1].start[axis] += halves[0].count[axis];
  halves[1].count[axis] -= halves[0].count[axis];
}

// The coordinates start over at a periodic seam.
static void GetExtent(const HjWindow *window, const HjBox *box, int axis, double *low, double *high) {
  const double *nodes = window->nodes[axis] + box->start[axis], *next = window->next[axis] + box->start[axis];
  *low = nodes[0];
  *high = next[0];
  for (int i = 1; i < box->count[axis]; i++) {
    *low = PetscMin(*low, nodes[i]);
    *high = PetscMax(*high, next[i]);
  }
}

static void BoundBoxes(Scan *scan) {
  HjSet set = scan->set;
  const int count = PetscMin(BATCH, scan->num_boxes);
  HjBox boxes[BATCH];
  double bounds[2][BATCH];
  scan->num_boxes -= count;
  memcpy(boxes, scan->boxes + scan->num_boxes, (size_t)count * sizeof *boxes);
  for (int a = 0; a < set->dim; a++)
    for (int i = 0; i < count; i++)
      GetExtent(scan->window, &boxes[i], a, &set->corners[a][i], &set->corners[set->dim + a][i]);
  Evaluate(set, set->range, count);
  memcpy(bounds, set->values, sizeof bounds);
  for (int i = 0; i < count; i++) {
    if (bounds[HJ_UPPER][i] <= 0) MarkInside(scan, &boxes[i]);
    else if (!(bounds[HJ_LOWER][i] > 0) || isnan(bounds[HJ_UPPER][i])) Divide(scan, &boxes[i]);
  }
}

// NOLINTNEXTLINE(readability-non-const-parameter): the scan writes to them.
PetscErrorCode HjSetMark(HjSet set, const HjWindow *window, int line, unsigned char marks[], char message[]) {
  PetscFunctionBeginUser;
  if (!window->size) PetscFunctionReturn(PETSC_SUCCESS);
  Scan scan = {.set = set, .window = window, .marks = marks, .line = line, .message = message, .num_boxes = 1};
  // Each depth of halving leaves at most two batches on the stack.
  const int depth = (int)log2((double)window->size) + window->dim + 1;
  PetscCall(PetscCalloc1(2 * BATCH * depth, &scan.boxes));
  PetscCall(PetscArraycpy(scan.boxes[0].count, window->box.count, window->dim));
  while (scan.num_boxes) BoundBoxes(&scan);
  MarkCells(&scan);
  PetscCall(PetscFree(scan.boxes));
  PetscFunctionReturn(PETSC_SUCCESS);
}
