#include "solvers/jacobian/patch.h"

#include <float.h>

// Of the grid's nodes. A patch within the first costs too little to be worth shrinking.
#define SMALL_SHARE 0.05
#define GREATEST_SHARE 0.25

// Each run of four nodes in a row of the grid is graded by the binary logarithm of its share of the squared error.
enum { RUN = HJ_HALO_WIDTH + 1, NUM_GRADES = 96 };

// A correction reaches beyond the error that a first-order sweep shows, even against the flow. It falls by this many
// grades per node.
enum { DECAY = 2 };

PetscErrorCode HjPatchCreate(HjGrid grid, HjPatch *patch) {
  PetscFunctionBeginUser;
  const int length = grid->block.count[grid->dim - 1], lead = grid->block.start[grid->dim - 1] % RUN;
  PetscCall(PetscNew(patch));
  HjPatch self = *patch;
  *self = (struct HjPatch_){.grid = grid,
                            .row_length = length,
                            .segments_per_row = HjSegmentCount(length),
                            .runs_per_row = (lead + length + RUN - 1) / RUN,
                            .lead = lead,
                            .num_rows = grid->num_local ? grid->num_local / (size_t)length : 0};
  PetscCall(HjHaloCreate(grid, 1, HJ_HALO_WIDTH, &self->halo));
  PetscCall(PetscCalloc1(self->num_rows * (size_t)self->segments_per_row, &self->spans));
  PetscCall(PetscMalloc1(self->num_rows * (size_t)self->runs_per_row, &self->grades));
  PetscCall(HjGridCreateVector(grid, 1, &self->change));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjPatchDestroy(HjPatch *patch) {
  PetscFunctionBeginUser;
  if (!*patch) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(HjHaloDestroy(&(*patch)->halo));
  PetscCall(PetscFree((*patch)->spans));
  PetscCall(PetscFree((*patch)->grades));
  PetscCall(VecDestroy(&(*patch)->change));
  PetscCall(PetscFree(*patch));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static unsigned char *GetRowGrades(HjPatch patch, size_t row) {
  return patch->grades + row * (size_t)patch->runs_per_row;
}

// As ilogb(), which would cost more than the rest of the choice.
static int GetGrade(double share) {
  uint64_t bits;
  memcpy(&bits, &share, sizeof bits);
  return PetscClipInterval((int)(bits >> (DBL_MANT_DIG - 1)) - DBL_MAX_EXP + NUM_GRADES, 0, NUM_GRADES - 1);
}

// Over the run from node `first` of the row at `offset`. It may reach into another block, or end with the grid.
static double SumSquares(HjPatch patch, const HjView *error, size_t offset, int first) {
  const int last = patch->grid->dim - 1;
  double sum = 0;
  if (first >= 0 && first + RUN <= patch->row_length)
    for (int j = 0; j < RUN; j++) sum += PetscSqr(error->values[offset + (size_t)(first + j)]);
  else {
    const int end = PetscMin(first + RUN, patch->grid->axes[last].num_nodes - patch->grid->block.start[last]);
    for (int j = first; j < end; j++) sum += PetscSqr(*HjViewLocate(error, 0, offset, last, 0, j));
  }
  return sum;
}

// Also add up the `shares` of each grade. A run counts in the block that has its first node.
static PetscErrorCode Grade(HjPatch patch, Vec error, double norm, double shares[]) {
  PetscFunctionBeginUser;
  const double scale = 1 / (norm * norm), *values;
  PetscCall(VecGetArrayRead(error, &values));
  PetscCall(HjHaloExchange(patch->halo, values));
  const HjView view = HjHaloGetView(patch->halo, values);
  unsigned char *grades = patch->grades;
  for (size_t offset = 0; offset < view.size; offset += (size_t)patch->row_length)
    for (int first = -patch->lead, length = patch->row_length; first < length; first += RUN) {
      const double share = scale * SumSquares(patch, &view, offset, first);
      const int grade = GetGrade(share);
      *grades++ = (unsigned char)grade;
      if (first >= 0) shares[grade] += share;
    }
  PetscCall(VecRestoreArrayRead(error, &values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The grades as an array of the shape [outer][count][inner], along one axis.
typedef struct {
  size_t outer, count, inner;
  unsigned char decay;
} Lines;

static void Raise(size_t count, const unsigned char *restrict neighbours, unsigned char decay,
                  unsigned char *restrict grades) {
  for (size_t i = 0; i < count; i++) {
    const unsigned char lowest = (unsigned char)(PetscMax(neighbours[i], decay) - decay);
    grades[i] = PetscMax(grades[i], lowest);
  }
}

static unsigned char *GetEdge(HjPatch patch, Lines lines, size_t outer, int side) {
  return patch->grades + (outer * lines.count + (side == HJ_LOWER ? 0 : lines.count - 1)) * lines.inner;
}

// Carry the grades `num_steps` planes inward from one side.
static void Carry(HjPatch patch, Lines lines, int side, size_t num_steps) {
  const ptrdiff_t inward = side == HJ_LOWER ? (ptrdiff_t)lines.inner : -(ptrdiff_t)lines.inner;
  for (size_t outer = 0; outer < lines.outer; outer++) {
    unsigned char *plane = GetEdge(patch, lines, outer, side);
    if (lines.inner > 1)
      for (size_t step = 0; step < num_steps; step++, plane += inward)
        Raise(lines.inner, plane, lines.decay, plane + inward);
    else // In a register, which is several times as fast.
      for (int step = 0, grade = *plane; step < (int)num_steps; step++) {
        plane += inward;
        grade = PetscMax(grade - lines.decay, *plane);
        *plane = (unsigned char)grade;
      }
  }
}

// Raise the plane on one side by that of the block beyond it, which may be this one.
static PetscErrorCode CarryAcross(HjPatch patch, Lines lines, int axis, int side) {
  PetscFunctionBeginUser;
  HjGrid grid = patch->grid;
  const size_t size = lines.outer * lines.inner;
  const int cut = grid->block.start[axis] + (side == HJ_LOWER ? 0 : grid->block.count[axis]);
  const bool shares_run = axis == grid->dim - 1 && cut % RUN && cut < grid->axes[axis].num_nodes;
  unsigned char *sent, *received;
  PetscCall(PetscCalloc2(size, &sent, size, &received));
  for (size_t outer = 0; outer < lines.outer; outer++)
    memcpy(sent + outer * lines.inner, GetEdge(patch, lines, outer, !side), lines.inner);
  PetscCallMPI(MPI_Sendrecv(sent, (int)size, MPI_UNSIGNED_CHAR, HjGridGetNeighbour(grid, axis, !side), 0, received,
                            (int)size, MPI_UNSIGNED_CHAR, HjGridGetNeighbour(grid, axis, side), 0, grid->comm,
                            MPI_STATUS_IGNORE));
  for (size_t outer = 0; outer < lines.outer; outer++)
    Raise(lines.inner, received + outer * lines.inner, shares_run ? 0 : lines.decay,
          GetEdge(patch, lines, outer, side));
  PetscCall(PetscFree2(sent, received));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Let the grades fall no faster than a correction does, along one axis.
static PetscErrorCode Widen(HjPatch patch, int axis) {
  PetscFunctionBeginUser;
  HjGrid grid = patch->grid;
  const bool is_last = axis == grid->dim - 1;
  Lines lines = {.outer = HjBoxGetOuterSize(&grid->block, axis),
                 .count = (size_t)(is_last ? patch->runs_per_row : grid->block.count[axis]),
                 .decay = is_last ? RUN * DECAY : DECAY};
  lines.inner = patch->num_rows * (size_t)patch->runs_per_row / (lines.outer * lines.count);
  const int num_crossings = PetscMin(grid->num_blocks[axis], 1 + NUM_GRADES / DECAY / HJ_MIN_BLOCK);
  for (int side = 0; side < 2; side++) {
    Carry(patch, lines, side, lines.count - 1);
    for (int k = 0; k < num_crossings; k++) {
      PetscCall(CarryAcross(patch, lines, axis, side));
      Carry(patch, lines, side, PetscMin(lines.count - 1, (size_t)NUM_GRADES / lines.decay));
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The shortest span of whole vectors that covers a segment's nodes of the patch.
static HjSpan Enclose(HjPatch patch, size_t row, HjSpan segment) {
  const unsigned char *grades = GetRowGrades(patch, row);
  int lowest = (patch->lead + segment.first) / RUN, highest = (patch->lead + segment.end - 1) / RUN;
  while (lowest <= highest && grades[lowest] < patch->least) lowest++;
  if (lowest > highest) return (HjSpan){0};
  while (grades[highest] < patch->least) highest--;
  int first = PetscMax(RUN * lowest - patch->lead, segment.first);
  const int num_vectors = (RUN * (highest + 1) - patch->lead - first + HJ_MIN_ROW - 1) / HJ_MIN_ROW;
  const int length = PetscMin(num_vectors * HJ_MIN_ROW, segment.end - segment.first);
  first = PetscMin(first, segment.end - length);
  return (HjSpan){.first = first, .end = first + length};
}

static void SetSpans(HjPatch patch) {
  HjSpan *span = patch->spans;
  patch->size = 0;
  for (size_t row = 0; row < patch->num_rows; row++)
    for (int k = 0; k < patch->segments_per_row; k++, span++) {
      *span = Enclose(patch, row, HjSpanGet(NULL, patch->row_length, patch->segments_per_row, row, k));
      span->place = patch->size;
      patch->size += (size_t)(span->end - span->first);
    }
}

static void CountNodes(HjPatch patch, double sizes[]) {
  size_t counts[NUM_GRADES] = {0};
  for (size_t row = 0; row < patch->num_rows; row++) {
    const unsigned char *grades = GetRowGrades(patch, row);
    for (int run = patch->lead > 0; run < patch->runs_per_row; run++) counts[grades[run]]++;
  }
  for (int grade = 0; grade < NUM_GRADES; grade++) sizes[grade] = RUN * (double)counts[grade];
}

PetscErrorCode HjPatchCover(HjPatch patch, Vec error, double norm, double aim, double *rest) {
  PetscFunctionBeginUser;
  HjGrid grid = patch->grid;
  enum { SHARES, SIZES, NUM_TALLIES };
  double tallies[NUM_TALLIES][NUM_GRADES] = {0};
  PetscCall(Grade(patch, error, norm, tallies[SHARES]));
  for (int a = 0; a < grid->dim && grid->num_local; a++) PetscCall(Widen(patch, a));
  CountNodes(patch, tallies[SIZES]);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, tallies, NUM_TALLIES * NUM_GRADES, MPI_DOUBLE, MPI_SUM, grid->comm));

  // Leave out one grade after another.
  const double room = GREATEST_SHARE * (double)grid->num_global;
  double size = 0, outside = 0;
  int least = 0;
  for (int grade = 0; grade < NUM_GRADES; grade++) size += tallies[SIZES][grade];
  for (; least < NUM_GRADES && size > SMALL_SHARE * (double)grid->num_global; least++) {
    if (size <= room && sqrt(outside + tallies[SHARES][least]) * norm > aim) break;
    size -= tallies[SIZES][least];
    outside += tallies[SHARES][least];
  }
  PetscCall(HjPatchScatter(patch, NULL, patch->change));
  patch->least = least;
  SetSpans(patch);
  *rest = sqrt(outside) * norm;
  PetscFunctionReturn(PETSC_SUCCESS);
}

void HjPatchHold(HjPatch patch, double residual[], const HjLinearisation *jacobian) {
  const HjSpan *span = patch->spans;
  for (size_t row = 0; row < patch->num_rows; row++)
    for (int k = 0; k < patch->segments_per_row; k++, span++)
      for (int j = span->first; j < span->end; j++) {
        if (GetRowGrades(patch, row)[(unsigned)(patch->lead + j) / RUN] >= patch->least) continue;
        const size_t place = span->place + (size_t)(j - span->first);
        if (residual) residual[place] = 0;
        if (!jacobian) continue;
        jacobian->coupling[place] = 1;
        for (size_t side = 0; side < 2 * (size_t)patch->grid->dim; side++)
          jacobian->rates[side * patch->grid->num_local + place] = 0;
      }
}

// From the whole grid if `is_gathering`, and otherwise to it.
static void CopySpans(HjPatch patch, bool is_gathering, const double source[], double target[]) {
  const HjSpan *span = patch->spans;
  for (size_t row = 0; row < patch->grid->num_local; row += (size_t)patch->row_length)
    for (int k = 0; k < patch->segments_per_row; k++, span++) {
      const size_t bytes = (size_t)(span->end - span->first) * sizeof *target, node = row + (size_t)span->first;
      if (!bytes) continue;
      if (!source) memset(target + node, 0, bytes);
      else if (is_gathering) memcpy(target + span->place, source + node, bytes);
      else memcpy(target + node, source + span->place, bytes);
    }
}

static PetscErrorCode Copy(HjPatch patch, bool is_gathering, Vec source, Vec target) {
  PetscFunctionBeginUser;
  const double *from = NULL;
  double *to;
  if (source) PetscCall(VecGetArrayRead(source, &from));
  PetscCall(VecGetArray(target, &to));
  CopySpans(patch, is_gathering, from, to);
  PetscCall(VecRestoreArray(target, &to));
  if (source) PetscCall(VecRestoreArrayRead(source, &from));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjPatchGather(HjPatch patch, Vec whole, Vec part) { return Copy(patch, true, whole, part); }
PetscErrorCode HjPatchScatter(HjPatch patch, Vec part, Vec whole) { return Copy(patch, false, part, whole); }
