#include "solvers/sources/window.h"

PetscErrorCode HjWindowCreate(HjGrid grid, int margin, HjWindow *window) {
  PetscFunctionBeginUser;
  *window = (HjWindow){.dim = grid->dim, .size = grid->num_local > 0};
  for (int a = grid->dim - 1; a >= 0 && grid->num_local; a--) {
    const HjAxis *axis = &grid->axes[a];
    int start = grid->block.start[a] - margin, end = grid->block.start[a] + grid->block.count[a] + margin;
    if (!axis->is_periodic) {
      start = PetscMax(start, 0);
      end = PetscMin(end, axis->num_nodes);
    }
    window->box.start[a] = start;
    window->box.count[a] = end - start;
    window->strides[a] = window->size;
    window->size *= (size_t)(end - start);
    PetscCall(PetscMalloc2(end - start, &window->nodes[a], end - start, &window->next[a]));
    for (int i = start; i < end; i++) {
      const int node = HjAxisWrap(axis, i);
      window->nodes[a][i - start] = HjAxisGetCoordinate(axis, node);
      window->next[a][i - start] = HjAxisGetCoordinate(axis, node + (axis->is_periodic || node + 1 < axis->num_nodes));
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjWindowDestroy(HjWindow *window) {
  PetscFunctionBeginUser;
  for (int a = 0; a < window->dim; a++) PetscCall(PetscFree2(window->nodes[a], window->next[a]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

size_t HjWindowGetOffset(const HjWindow *window, HjGrid grid, const int index[]) {
  size_t offset = 0;
  for (int a = 0; a < grid->dim; a++)
    offset += (size_t)(grid->block.start[a] + index[a] - window->box.start[a]) * window->strides[a];
  return offset;
}
