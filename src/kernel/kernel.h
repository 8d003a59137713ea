// Formulas as vectorised machine code: emitted as C, compiled with a stencil file, cached and loaded.
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "formula/graph.h"
#include "kernel/tables.h"

typedef struct HjKernel_ *HjKernel;

/// A pointwise function. The stencil file declares it, and the emitted code defines it, as
///
///     HJ_INLINE void name(const HjTables *tables, const int index[], const Lanes inputs[], Lanes outputs[]);
///
/// It evaluates HJ_LANES neighbours along the last axis, of which the first is at `index[HJ_DIM]` of the tables.
/// An input may be the variable of an axis, and then takes its place. A variable that is neither is NaN.
typedef struct {
  const char *name; ///< Ours, never the user's.
  int num_inputs, num_outputs;
  const HjFormula *inputs, *outputs;
} HjKernelFunction;

typedef struct {
  const char *stencil_file; ///< An embedded source, by its path from the top of the repository.
  const char *stencil_text; ///< If set, the text of `stencil_file`, which then need not be embedded.
  const char *defines;      ///< Lines of `#define` for it, or NULL. HJ_DIM is added, and kernel/lanes.h gives HJ_LANES.
  int max_lanes;            ///< HJ_LANES is the CPU's vector width, halved until it is at most this.
  int dim;
  const HjFormula *axis_variables; ///< Shape [dim].
  HjFormula time; ///< A variable that is the same at all nodes and is set by HjTablesSetTime(), or HJ_ZERO.
  int num_functions;
  const HjKernelFunction *functions;
} HjKernelRecipe;

/// Load the kernel from the cache, compiling it first if need be. The graph must outlive it. Collective, with the
/// same recipe on every rank.
PetscErrorCode HjKernelCreate(MPI_Comm comm, HjGraph graph, const HjKernelRecipe *recipe, HjKernel *kernel);
PetscErrorCode HjKernelDestroy(HjKernel *kernel);

/// For `hamjac compile`: from now on, HjKernelCreate() also caches a build for each family of CPUs, and fails unless
/// the cache keeps them. A machine that cannot compile loads the best of these that it can run.
void HjKernelSetPortable(bool is_portable);

/// The address of an object that the stencil file exports, usually a struct of function pointers.
PetscErrorCode HjKernelGetSymbol(HjKernel kernel, const char *name, const void **address);

/// Fill the tables for the nodes `coordinates[axis][count[axis]]`. A count may be 0. The lanes of a vector that
/// reaches beyond the last node may be read, and mean nothing.
PetscErrorCode HjTablesCreate(HjKernel kernel, const int count[], const double *const coordinates[], HjTables *tables);
PetscErrorCode HjTablesDestroy(HjTables *tables);

/// Refill the tables that depend on the recipe's `time`, which is 0 at first.
void HjTablesSetTime(const HjTables *tables, double time);
