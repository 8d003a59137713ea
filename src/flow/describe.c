#include "flow/caustic.h"

#include "io/text.h"

// To four digits of the range, so that a place that is zero but for the error of the search reads as 0.
static double Round(const HjCoordinate *coordinate, double x) {
  const double unit = 1e-3 * pow(10, floor(log10(coordinate->upper - coordinate->lower)));
  return unit * round(x / unit) + 0.0; // The sum turns -0 into 0.
}

void HjDescribeCaustic(HjProblem problem, const HjCaustic *caustic, char text[], size_t size) {
  char place[HJ_MESSAGE_SIZE / 2] = "";
  if (problem->has_time) HjAppend(place, sizeof place, "t = %.4g", caustic->time);
  for (int i = 0; i < problem->num_coordinates; i++)
    HjAppend(place, sizeof place, "%s%s = %.10g", *place ? ", " : "", problem->coordinates[i].name,
             Round(&problem->coordinates[i], caustic->place[i]));
  (void)snprintf(text, size,
                 "Characteristics %s at %s, and no section exists beyond that caustic; end the %s before it",
                 problem->has_time ? "cross" : "cross or turn back", place, problem->has_time ? "time range" : "box");
  const bool has_constraints = problem->mechanics.motion->num_free < problem->mechanics.system->algebroid.rank;
  if (!has_constraints) HjAppend(text, size, ", or use equation: scalar for the viscosity solution");
}
