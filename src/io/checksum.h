// Checksums that do not depend on how the values are divided among ranks. They are part of the file formats.
#pragma once

#include <stddef.h>
#include <stdint.h>

/// The share in a checksum of `values[count]`, which stand at `offset` among all that it covers. Shares add up.
uint64_t HjChecksumValues(size_t offset, size_t count, const double values[]);

/// The same for a text, each of whose bytes counts as one value.
uint64_t HjChecksumText(size_t offset, const char *text);
