// What a result's checksums cover: each page of each field, and the problem.
#pragma once

#include "io/checksum.h"
#include "result/layout.h"

/// A field has one checksum for each run of this many values, so that a reader can verify only what it reads.
#define HJ_PAGE_SIZE ((size_t)1 << 12)

static inline size_t HjCountPages(size_t num_values) { return (num_values + HJ_PAGE_SIZE - 1) / HJ_PAGE_SIZE; }

/// Add the shares of a box of a field to `checksums[pages of the field]`.
void HjChecksumBox(const HjLayout *layout, const HjBox *box, const double values[], uint64_t checksums[]);

/// The checksum of the problem and its parameters.
uint64_t HjChecksumOrigin(const HjOrigin *origin);
