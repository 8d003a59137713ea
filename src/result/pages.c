#include "result/pages.h"

#include <string.h>

void HjChecksumBox(const HjLayout *layout, const HjBox *box, const double values[], uint64_t checksums[]) {
  const int dim = layout->dim;
  const HjBox whole = HjLayoutGetBox(layout);
  const size_t size = HjBoxGetSize(dim, box), row_length = box->count[dim - 1];
  for (size_t done = 0; done < size;) {
    int index[HJ_MAX_AXES];
    HjBoxGetIndex(dim, box, done, index);
    const size_t offset = HjBoxGetOffset(dim, &whole, index);
    const size_t count = PetscMin(row_length - done % row_length, HJ_PAGE_SIZE - offset % HJ_PAGE_SIZE);
    checksums[offset / HJ_PAGE_SIZE] += HjChecksumValues(offset, count, &values[done]);
    done += count;
  }
}

uint64_t HjChecksumOrigin(const HjOrigin *origin) {
  return HjChecksumText(0, origin->problem) + HjChecksumText(strlen(origin->problem), origin->parameters);
}
