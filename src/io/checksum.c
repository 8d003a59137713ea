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

uint64_t HjChecksumText(size_t offset, const char *text) {
  uint64_t sum = 0;
  for (size_t i = 0; text[i]; i++) sum += Scramble(offset + i, (unsigned char)text[i]);
  return sum;
}
