#include "meshes/box.h"

#include "base/error.h"

HjBox HjBoxOfShape(int dim, const int count[]) {
  HjBox box = {0};
  for (int d = 0; d < dim; d++) box.count[d] = count[d];
  return box;
}

HjBox HjBoxIntersect(int dim, const HjBox *a, const HjBox *b) {
  HjBox overlap = {0};
  for (int d = 0; d < dim; d++) {
    const int end = PetscMin(a->start[d] + a->count[d], b->start[d] + b->count[d]);
    overlap.start[d] = PetscMax(a->start[d], b->start[d]);
    overlap.count[d] = PetscMax(end - overlap.start[d], 0);
  }
  return overlap;
}

size_t HjBoxGetSize(int dim, const HjBox *box) { return HjBoxGetOuterSize(box, dim); }

size_t HjBoxGetOuterSize(const HjBox *box, int axis) {
  size_t size = 1;
  for (int d = 0; d < axis; d++) size *= (size_t)box->count[d];
  return size;
}

size_t HjBoxGetInnerSize(int dim, const HjBox *box, int axis) {
  size_t size = 1;
  for (int d = axis + 1; d < dim; d++) size *= (size_t)box->count[d];
  return size;
}

void HjBoxGetIndex(int dim, const HjBox *box, size_t offset, int index[]) {
  for (int d = dim - 1; d >= 0; d--) {
    index[d] = box->start[d] + (int)(offset % (size_t)box->count[d]);
    offset /= (size_t)box->count[d];
  }
}

size_t HjBoxGetOffset(int dim, const HjBox *box, const int index[]) {
  size_t offset = 0;
  for (int d = 0; d < dim; d++) offset = offset * (size_t)box->count[d] + (size_t)(index[d] - box->start[d]);
  return offset;
}

HjBox HjBoxGetRun(int dim, const HjBox *box, size_t offset, size_t limit) {
  HjBox run;
  HjBoxGetIndex(dim, box, offset, run.start);
  for (int d = 0; d < dim; d++) run.count[d] = 1;
  size_t stride = 1;
  for (int d = dim - 1; d >= 0 && stride <= limit; d--) {
    // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): a box that holds `offset` has no empty axis.
    run.count[d] = (int)PetscMin(limit / stride, (size_t)(box->start[d] + box->count[d] - run.start[d]));
    if (run.count[d] < box->count[d]) break;
    stride *= box->count[d];
  }
  return run;
}
