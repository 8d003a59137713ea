// Every difference between the PETSc versions that hamjac builds with.
#pragma once

#include <petscsys.h>

#if PETSC_VERSION_LT(3, 19, 0)
#define PETSC_SUCCESS 0
#endif

#if PETSC_VERSION_LT(3, 22, 0)
#define PETSC_CURRENT PETSC_DEFAULT
#endif

/// The cast that MatShellSetOperation() and VecSetOperation() ask for.
#if PETSC_VERSION_LT(3, 24, 0)
#define HJ_OPERATION(function) ((void (*)(void))(function))
#else
#define HJ_OPERATION(function) ((PetscErrorCodeFn *)(function))
#endif

/// A container's destructor is given the pointer itself, or from 3.23 on its address.
#if PETSC_VERSION_LT(3, 23, 0)
#define PetscContainerSetCtxDestroy PetscContainerSetUserDestroy
#define HJ_CONTEXT_ADDRESS(argument) (&(argument))
#else
#define HJ_CONTEXT_ADDRESS(argument) (argument)
#endif
#if PETSC_VERSION_GE(3, 23, 0) && PETSC_VERSION_LT(3, 25, 0)
typedef void **HjContextArgument;
#else
typedef void *HjContextArgument;
#endif

#ifndef PETSC_INT_MAX
#define PETSC_INT_MAX PETSC_MAX_INT
#endif

/// For TSSetMaxTime(), which from 3.22 on reads the times -1, -2 and -3 as PETSC_DETERMINE and its like.
static inline double HjLiteralTime(double time) {
  return PETSC_VERSION_GE(3, 22, 0) && (time == -1 || time == -2 || time == -3) ? nextafter(time, 0) : time;
}
