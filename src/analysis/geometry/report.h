// What `check` has found, for people and for scripts.
#pragma once

#include "analysis/geometry/listing.h"
#include "analysis/geometry/morphism.h"

typedef struct {
  const HjFindings *findings;
  const HjMorphism *morphism; ///< NULL without a reduced system.
  const HjPhasePoint *place;
  const HjListing *listing;
  double seconds; ///< Of all the work but reading and writing.
} HjCheckReport;

/// Both are collective. (report.c, summary.c)
PetscErrorCode HjCheckReportPrint(const HjCheckReport *report, PetscViewer viewer);
PetscErrorCode HjCheckReportWriteSummary(const HjCheckReport *report, const char *path);
