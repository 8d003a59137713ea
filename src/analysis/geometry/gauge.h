// The key `gauge` of a problem file: a 3-form on the free directions, by which the bracket is truncated.
#pragma once

#include "analysis/geometry/bracket.h"

/// Give the truncated bracket, or leave `*is_stated` false if the file has no such key.
PetscErrorCode HjReadGauge(const HjGeometry *geometry, HjBivector *truncated, bool *is_stated);
