// Paths from their starts to rows of numbers, a bundle at a time, on one rank.
#pragma once

#include "analysis/trace/columns.h"
#include "analysis/trace/guide.h"
#include "analysis/trace/starts.h"

enum { HJ_FREE_PATHS = 64 }; ///< The most in a bundle without a guide.

typedef struct {
  size_t index; ///< Of its start.
  int num_rows;
  double *rows; ///< The caller's, with room for the shape [samples + 1][columns].
  HjFortune fortune;
} HjPath;

typedef struct {
  const HjStarts *starts;
  const HjColumns *columns;
  HjGuide guide; ///< NULL to follow Hamilton's equations.
  int samples;
} HjTracerRecipe;

typedef struct HjPathTracer_ *HjPathTracer;

/// What the recipe names must outlive it. Collective. Release with HjPathTracerDestroy(), also after a failure.
PetscErrorCode HjPathTracerCreate(MPI_Comm comm, const HjTracerRecipe *recipe, HjPathTracer *tracer);
PetscErrorCode HjPathTracerDestroy(HjPathTracer *tracer);

/// Fill `paths[count]`, whose indices and rows are set. The rows are in the order of the integration.
PetscErrorCode HjPathTracerRun(HjPathTracer tracer, int count, HjPath paths[]);
