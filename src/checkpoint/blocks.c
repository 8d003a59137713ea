#include "checkpoint/blocks.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "io/checksum.h"
#include "io/file.h"

_Static_assert(sizeof(HjBlocks) == 56 && sizeof(HjBox) == 56, "The format of checkpoints depends on these.");

// Values per read: few enough to stay in the cache.
#define WINDOW_SIZE ((size_t)1 << 15)

#define WRITE_BYTES ((size_t)8 << 20)

// The part of one stored block that was read last. Short rows would otherwise cost a system call each.
typedef struct {
  int file;
  size_t offset, size; // Of the block: bytes into the file, and values.
  size_t first, count;
  double *values;
} Window;

static size_t CountValues(const HjBlocks *blocks, const HjBox *box) {
  return blocks->num_components * HjBoxGetSize(blocks->dim, box);
}

size_t HjBlocksCountBytes(const HjBlocks *blocks) {
  const HjBox whole = HjBoxOfShape(blocks->dim, blocks->num_nodes);
  return CountValues(blocks, &whole) * sizeof(double);
}

static size_t GetOffset(const HjBlocks *blocks, int block) {
  size_t offset = blocks->offset;
  for (int b = 0; b < block; b++) offset += CountValues(blocks, &blocks->boxes[b]) * sizeof(double);
  return offset;
}

// Where value number `position` of a box, as [component][node], stands among those of an `outer` box around it.
static size_t Locate(int dim, const HjBox *box, size_t position, const HjBox *outer) {
  const size_t size = HjBoxGetSize(dim, box);
  int index[HJ_MAX_AXES];
  HjBoxGetIndex(dim, box, position % size, index);
  return position / size * HjBoxGetSize(dim, outer) + HjBoxGetOffset(dim, outer, index);
}

// The length of the runs of a box's values that have no gap in an `outer` box either.
static size_t MeasureRuns(int dim, const HjBox *box, const HjBox *outer) {
  size_t length = 1;
  for (int d = dim - 1; d >= 0; d--) {
    length *= box->count[d];
    if (box->count[d] < outer->count[d]) break;
  }
  return length;
}

// The share in the checksum of `values[count]`, which are those of a box from number `first` on.
static uint64_t SumPart(const HjBlocks *blocks, const HjBox *box, size_t first, size_t count, const double values[]) {
  const HjBox whole = HjBoxOfShape(blocks->dim, blocks->num_nodes);
  const size_t run_length = MeasureRuns(blocks->dim, box, &whole);
  uint64_t sum = 0;
  for (size_t done = 0; done < count;) {
    const size_t length = PetscMin(run_length - (first + done) % run_length, count - done);
    sum += HjChecksumValues(Locate(blocks->dim, box, first + done, &whole), length, &values[done]);
    done += length;
  }
  return sum;
}

uint64_t HjBlocksSumBox(const HjBlocks *blocks, const HjBox *box, const double values[]) {
  return SumPart(blocks, box, 0, CountValues(blocks, box), values);
}

bool HjBlocksWrite(const HjBlocks *blocks, int file, int block, const double values[]) {
  const size_t offset = GetOffset(blocks, block), size = CountValues(blocks, &blocks->boxes[block]) * sizeof(double);
  for (size_t done = 0; done < size; done += WRITE_BYTES) {
    const size_t length = PetscMin(WRITE_BYTES, size - done);
    if (!HjFileWriteAt(file, offset + done, length, (const char *)values + done)) return false;
    // This sets the disk to work now, so that it is nearly done when the file has been read back.
    (void)posix_fadvise(file, (off_t)(offset + done), (off_t)length, POSIX_FADV_DONTNEED);
  }
  return true;
}

// Release its values with free().
static Window OpenWindow(const HjBlocks *blocks, int file, int block) {
  return (Window){.file = file,
                  .offset = GetOffset(blocks, block),
                  .size = CountValues(blocks, &blocks->boxes[block]),
                  .values = malloc(WINDOW_SIZE * sizeof(double))};
}

static bool MoveWindow(Window *window, size_t first) {
  window->first = first;
  window->count = PetscMin(WINDOW_SIZE, window->size - first);
  return window->values && HjFileReadAt(window->file, window->offset + first * sizeof(double),
                                        window->count * sizeof(double), window->values);
}

bool HjBlocksSumStored(const HjBlocks *blocks, int file, int block, uint64_t *sum) {
  Window window = OpenWindow(blocks, file, block);
  bool is_read = true;
  for (size_t first = 0; first < window.size && is_read; first += window.count) {
    is_read = MoveWindow(&window, first);
    if (is_read) *sum += SumPart(blocks, &blocks->boxes[block], first, window.count, window.values);
  }
  free(window.values);
  return is_read;
}

// Successive calls must go forward in the block.
static bool CopyRun(Window *window, size_t first, size_t count, double values[]) {
  for (size_t next = first; next < first + count;) {
    if (next >= window->first + window->count && !MoveWindow(window, next)) return false;
    const size_t length = PetscMin(window->first + window->count, first + count) - next;
    memcpy(&values[next - first], &window->values[next - window->first], length * sizeof(double));
    next += length;
  }
  return true;
}

static bool ReadOverlap(const HjBlocks *blocks, int file, int block, const HjBox *box, double values[]) {
  const int dim = blocks->dim;
  const HjBox *stored = &blocks->boxes[block];
  const HjBox overlap = HjBoxIntersect(dim, stored, box);
  const size_t size = CountValues(blocks, &overlap);
  if (size == 0) return true;
  const size_t length = PetscMin(MeasureRuns(dim, &overlap, stored), MeasureRuns(dim, &overlap, box));
  Window window = OpenWindow(blocks, file, block);
  bool is_read = true;
  for (size_t done = 0; done < size && is_read; done += length)
    is_read = CopyRun(&window, Locate(dim, &overlap, done, stored), length, &values[Locate(dim, &overlap, done, box)]);
  free(window.values);
  return is_read;
}

bool HjBlocksRead(const HjBlocks *blocks, int file, const HjBox *box, double values[]) {
  for (int block = 0; block < blocks->num_blocks; block++)
    if (!ReadOverlap(blocks, file, block, box, values)) return false;
  return true;
}
