// The columns of a traced path: those that are printed, and after them those that only the report reads.
#pragma once

#include "analysis/trace/dynamics.h"

typedef struct {
  int count, num_printed;
  const char **names;
  HjFormula *formulas;                     ///< In the variables of a phase point. The first are t and the coordinates.
  int work, drift, hamiltonian, conserved; ///< Where these are. The drift has no formula.
} HjColumns;

/// Release with HjColumnsDestroy().
PetscErrorCode HjColumnsCreate(const HjDynamics *dynamics, bool has_diagnostics, bool has_drift, HjColumns *columns);
PetscErrorCode HjColumnsDestroy(HjColumns *columns);
