// The CPUs that a kernel can be built for.
#pragma once

#include <stdbool.h>

#include "kernel/digest.h"

enum { HJ_MAX_TARGETS = 4, HJ_MAX_TARGET_FLAGS = 3 };

typedef struct {
  const char *name;
  const char *flags[HJ_MAX_TARGET_FLAGS + 1]; ///< The last is NULL.
  bool is_native;                             ///< It suits the CPU that compiles it, and no other.
  bool is_supported;                          ///< By this CPU.
} HjTarget;

/// This CPU itself, and then the families of its architecture from the fastest to the oldest. Returns their number.
int HjTargetsList(HjTarget targets[HJ_MAX_TARGETS]);

/// Add to a digest what tells this target's code from that of any other.
HjDigest HjTargetAppendTo(const HjTarget *target, HjDigest digest);
