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
