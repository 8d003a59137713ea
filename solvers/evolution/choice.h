// The type of TS that the user asks for, with this project's defaults and PETSc's options.
#pragma once

#include "solvers/evolution/implicit.h"

typedef struct {
  TSType name;
  bool is_fused, is_explicit;
} HjStepType;

/// Read -ts_type, and refuse a type that does not suit the scheme of this order. Collective.
PetscErrorCode HjStepTypeRead(MPI_Comm comm, int order, HjStepType *type);

typedef struct {
  TS ts;
  HjImplicit implicit; ///< NULL for an explicit type.
  bool is_fused;
  bool is_adaptive;  ///< Under PETSc's error control.
  bool has_own_step; ///< From the user.
  double longest;    ///< No step may exceed it.
} HjChoice;

/// Read PETSc's options. Collective. Release with HjChoiceDestroy(), also after a failure.
PetscErrorCode HjChoiceCreate(HjRate rate, HjChoice *choice);
PetscErrorCode HjChoiceDestroy(HjChoice *choice);

/// Refuse a type or an option under which PETSc remembers more of earlier steps than a checkpoint holds. Collective.
PetscErrorCode HjChoiceRequireResumable(const HjChoice *choice);
