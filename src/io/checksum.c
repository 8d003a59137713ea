#include "io/checksum.h"

#include <string.h>

// The output function of SplitMix64. The offset enters it, so that a sum of these notices misplaced and zeroed words.
static uint64_t Scramble(size_t offset, uint64_t word) {
  word += (offset + 1) * UINT64_C(0x9e3779b97f4a7c15);
  word = (word ^ (word >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
  word = (word ^ (word >> 27)) * UINT64_C(0x94d049bb133111eb);
  return word ^ (word >> 31);
}

uint64_t HjChecksumValues(size_t offset, size_t count, const double values[]) {
  uint64_t sum = 0;
  for (size_t i = 0; i < count; i++) {
    uint64_t word;
    memcpy(&word, &values[i], sizeof word);
    sum += Scramble(offset + i, word);
  }
  return sum;
}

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
  uint64_t sum = 0;
  size_t offset = 0;
  for (const char *c = origin->problem; *c; c++) sum += Scramble(offset++, (unsigned char)*c);
  for (const char *c = origin->parameters; *c; c++) sum += Scramble(offset++, (unsigned char)*c);
  return sum;
}
