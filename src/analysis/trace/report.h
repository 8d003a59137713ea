// What is said about traced paths: how they end, and how well they keep the graph, the energy balance and `conserved`.
#pragma once

#include "analysis/trace/paths.h"

typedef struct HjTraceReport_ *HjTraceReport;

/// What the recipe names must outlive it. Release with HjTraceReportDestroy().
PetscErrorCode HjTraceReportCreate(const HjTracerRecipe *recipe, HjTraceReport *report);
PetscErrorCode HjTraceReportDestroy(HjTraceReport *report);

/// Count in a path of this rank. They come in the order of their starts.
void HjTraceReportAdd(HjTraceReport report, const HjPath *path);

/// Write the cause if a lone path cannot begin, and return the error that it calls for, or else 0.
PetscErrorCode HjTraceReportRefuseStart(HjTraceReport report, char message[]);

/// Print to `file` of rank 0, unless it is NULL. Raise an error for paths that fail or meet a caustic. Collective.
PetscErrorCode HjTraceReportConclude(MPI_Comm comm, HjTraceReport report, FILE *file);
