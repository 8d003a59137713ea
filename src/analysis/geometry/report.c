#include "analysis/geometry/report.h"

#include <math.h>

#include "analysis/geometry/notation.h"
#include "base/allocate.h"
#include "io/text.h"

enum { MAX_FORMULA = 200, MAX_FORMULA_BESIDE_NUMBER = 100, MAX_LONG_LABELS = 4 };

// A large system has thousands of structure functions, each of which takes time to shorten.
enum { MAX_TRIES = 40, MAX_SPELLED = 500 };

static const char *const answers[] = {[HJ_UNDECIDED] = "undecided", [HJ_NO] = "no", [HJ_YES] = "yes"};

static void PrintHeading(const HjGeometry *geometry, FILE *out) {
  HjProblem problem = geometry->problem;
  fprintf(out, "%s%s%s\nCoordinates:", problem->path, *problem->description ? ": " : "", problem->description);
  for (int i = 0; i < geometry->dim; i++) fprintf(out, "%s %s", i ? "," : "", problem->coordinates[i].name);
  fprintf(out, "%s\nFree directions:", geometry->dim ? "" : " none");
  for (int a = 0; a < geometry->rank; a++) fprintf(out, "%s %s", a ? "," : "", HjGeometryGetDirection(geometry, a));
  fputc('\n', out);
}

// Return whether there was anything short enough to print.
static bool PrintItem(const HjCheckReport *report, const HjListed *item, bool may_spell, FILE *out) {
  char text[MAX_FORMULA], number[HJ_NUMBER_SIZE];
  const bool has_value = !isnan(item->value);
  const bool is_short = may_spell && HjSpellFormula(report->findings->geometry.problem, item->label, item->formula,
                                                    has_value ? MAX_FORMULA_BESIDE_NUMBER : MAX_FORMULA, text);
  if (!is_short && !has_value) return false;
  fprintf(out, "  %s", item->label);
  if (is_short) fprintf(out, " = %s", text);
  (void)snprintf(number, sizeof number, "%.15g", item->value);
  if (has_value && !(is_short && strcmp(text, number) == 0)) fprintf(out, " = %s", number);
  fputc('\n', out);
  return true;
}

static void PrintFormulas(const HjCheckReport *report, FILE *out) {
  const HjListing *listing = report->listing;
  static const char *const tensors[] = {"Anchor", "Structure functions"};
  for (int first = 0, next = 0, group = 0; first < listing->count; first = next, group++) {
    const char *heading = listing->items[first].heading;
    if (group < 2 && strcmp(heading, tensors[group]) != 0) {
      fprintf(out, "\n%s\n  all zero\n", tensors[group]);
      continue;
    }
    fprintf(out, "\n%s\n", heading);
    const char *long_labels[MAX_LONG_LABELS];
    int num_long = 0;
    for (; next < listing->count && listing->items[next].heading == heading; next++)
      if (!PrintItem(report, &listing->items[next], num_long < MAX_TRIES && next - first < MAX_SPELLED, out) &&
          num_long++ < MAX_LONG_LABELS)
        long_labels[num_long - 1] = listing->items[next].label;
    for (int k = 0; k < PetscMin(num_long, MAX_LONG_LABELS); k++) fprintf(out, "  %s", long_labels[k]);
    if (num_long > MAX_LONG_LABELS) fprintf(out, " and %d more", num_long - MAX_LONG_LABELS);
    if (num_long) fprintf(out, ": too long; -at with %s gives numbers\n", group < 2 ? "q" : "q and p");
  }
}

static void PrintOutcome(const char *label, HjIdentityTest outcome, FILE *out) {
  fprintf(out, "  %s: %s (defect %.1e)\n", label, answers[outcome.verdict], outcome.defect);
}

static void PrintGrowth(const char *label, const HjFlag *flag, FILE *out) {
  fprintf(out, "  %s (", label);
  for (int k = 0; k < flag->num_layers; k++) fprintf(out, "%s%d", k ? ", " : "", flag->growth[k]);
  fputc(')', out);
}

static void PrintAlgebroid(const HjCheckReport *report, FILE *out) {
  const HjFindings *findings = report->findings;
  const HjVerdict is_lie = HjBracketIsLie(&findings->given);
  fprintf(out, "\nLie algebroid: %s%s\n", answers[is_lie], is_lie == HJ_NO ? ", only skew-symmetric" : "");
  PrintOutcome("the anchor preserves brackets", findings->given.anchor, out);
  PrintOutcome("the Jacobi identity holds", findings->given.jacobi, out);
  fprintf(out, "\nBracket generating: %s\n", answers[findings->is_generating]);
  PrintGrowth("growth vector", &findings->flag, out);
  fprintf(out, " in %d coordinates", findings->geometry.dim);
  if (findings->is_generating == HJ_NO && HjFlagGetRank(&findings->flag) == findings->geometry.dim)
    fprintf(out, "; it ends lower at %.2g%% of the points tried", 100 * findings->flag.share_below);
  fputc('\n', out);
  if (!report->listing->flag.num_layers || isnan(report->listing->flag.share_below)) return;
  PrintGrowth("at the point", &report->listing->flag, out);
  fputc('\n', out);
}

static void PrintClaims(const HjFindings *findings, FILE *out) {
  HjProblem problem = findings->geometry.problem;
  if (problem->num_conserved) fputs("\nConserved\n", out);
  for (int i = 0; i < problem->num_conserved; i++)
    PrintOutcome(problem->conserved[i].name, findings->conserved[i], out);
  if (!problem->exact.values) return;
  fputs("\nExact solution\n", out);
  PrintOutcome("satisfies the equation", findings->exact.is_solution, out);
  if (findings->exact.is_solution.verdict != HJ_YES && !problem->scalar.solves_energy)
    fprintf(out, "  its residual reaches %.3e\n", findings->exact.largest_residual);
  PrintOutcome("is a cocycle", findings->exact.is_cocycle, out);
}

static void PrintFits(const HjExistence *existence, FILE *out) {
  if (!existence->num_fits) return;
  fprintf(out, "  %-20s %12s %6s %12s %11s\n", "nodes", "residual", "order", "pointwise", "iterations");
  for (int k = 0; k < existence->num_fits; k++) {
    const HjFit *fit = &existence->fits[k].fit;
    int length = fprintf(out, "  ");
    for (int d = 0; d < existence->grid->dim; d++)
      length += fprintf(out, "%s%d", d ? " x " : "", existence->fits[k].points[d]);
    const double order = HjExistenceGetOrder(existence, k);
    fprintf(out, "%*s %12.6e ", PetscMax(22 - length, 0), "", fit->residual);
    if (isfinite(order)) fprintf(out, "%6.1f", fabs(order) < 0.05 ? 0 : order);
    else fprintf(out, "%6s", "");
    fprintf(out, " %12.6e %11d%s\n", fit->pointwise, fit->iterations,
            fit->has_converged ? "" : " (not converged, so an upper bound)");
  }
}

// `zero` says what u = 0 means, and `unknown` what u is.
static void PrintExistence(const HjExistence *existence, const char *zero, const char *unknown, FILE *out) {
  static const char *const trends[] = {[HJ_UNDECIDED] = "neither falls fast nor stands still; try more -points",
                                       [HJ_NO] = "does not fall, so none is smooth on the whole box",
                                       [HJ_YES] = "vanishes, as far as the grids can tell"};
  static const char *const locally[] = {[HJ_UNDECIDED] = "the commutators do not settle whether there is a",
                                        [HJ_NO] = "the conditions contradict each other, so there is no",
                                        [HJ_YES] = "near each regular point there is a"};
  fprintf(out, "  %s %s (defect %.1e)\n",
          existence->ground == HJ_BY_ZERO ? "it needs no solve:" : locally[existence->local.verdict],
          existence->ground == HJ_BY_ZERO ? zero : unknown, existence->local.defect);
  PrintFits(existence, out);
  const HjFit last = HjExistenceGetFit(existence);
  if (existence->needs_commutators) fputs("  each point alone admits a gradient, but these do not fit together\n", out);
  if (existence->verdict == HJ_UNDECIDED && HjExistenceIsUnbounded(existence))
    fputs("  the fit grows with the grid, so it seems to vanish or blow up somewhere; try a smaller box\n", out);
  else if (existence->verdict == HJ_UNDECIDED && existence->num_fits && !last.has_converged)
    fputs("  the iteration ends before the residual settles; try a larger -ksp_max_it, or a smaller box\n", out);
  else if (existence->ground == HJ_BY_REFINEMENT)
    fprintf(out, "  the residual starts from %.3e and %s\n", last.initial, trends[existence->verdict]);
  if (existence->ground == HJ_BY_FROBENIUS && existence->verdict == HJ_UNDECIDED)
    fputs("  only a grid can tell more; give ranges and -points\n", out);
}

static void PrintMeasure(const HjCheckReport *report, FILE *out) {
  const HjFindings *findings = report->findings;
  HjProblem problem = findings->geometry.problem;
  fprintf(out, "\nInvariant measure: %s\n  sought as exp(sigma(%s))", answers[findings->measure.verdict],
          findings->measure_moves ? "t, q" : "q");
  for (int i = 0; i < problem->num_coordinates; i++) {
    if (findings->volume.powers[i]) fprintf(out, " sin(%s)", problem->coordinates[i].name);
    if (findings->volume.powers[i] && findings->volume.powers[i] != 1) fprintf(out, "^%d", findings->volume.powers[i]);
  }
  fputs(" dq dp\n", out);
  if (findings->is_expanding)
    fputs("  the drift and the forces change that volume at the rate r_0, which sigma would have to offset\n", out);
  if (findings->forces_switch)
    fputs("  the forces switch with p, and a jump, as of dry friction, would destroy it\n", out);
  else PrintExistence(&findings->measure, "sigma = 0", "density", out);
  char numbers[2][HJ_NUMBER_SIZE];
  if (!isnan(report->listing->obstruction) && (report->place->is_given || !problem->num_coordinates))
    fprintf(out, "  the pointwise part at the point: obstruction = %s, obstruction_unit = %s\n",
            HjFormatNumber(report->listing->obstruction + 0.0, numbers[0]),
            HjFormatNumber(report->listing->unit_obstruction + 0.0, numbers[1]));
}

static void PrintBracket(const HjFindings *findings, const HjBracketFindings *bracket, FILE *out) {
  HjProblem problem = findings->geometry.problem;
  PrintExistence(&bracket->factor, "the bracket is Lie, and f = 1", "conformal factor", out);
  if (bracket->factor.verdict == HJ_YES && findings->is_unforced.verdict != HJ_YES) {
    static const char *const effects[] = {[HJ_UNDECIDED] = "which only another bracket could absorb",
                                          [HJ_NO] = "which leave no invariant measure",
                                          [HJ_YES] = "which preserve the bracket"};
    fprintf(out, "  the motion also has a drift or forces, %s\n", effects[bracket->is_hamiltonizable]);
  }
  for (int i = 0; i < problem->num_conserved; i++) {
    const HjRole *role = &bracket->roles[i];
    if (role->is_casimir.verdict == HJ_YES) fprintf(out, "  %s is a Casimir function\n", problem->conserved[i].name);
    else if (role->is_momentum.verdict != HJ_UNDECIDED)
      fprintf(out, "  %s is %s momentum map (defect %.1e)\n", problem->conserved[i].name,
              role->is_momentum.verdict == HJ_YES ? "a" : "no", role->is_momentum.defect);
  }
  if (bracket->num_momenta)
    PrintOutcome("closed on the level sets of the conserved momenta, with f = 1", bracket->level_sets, out);
}

static void PrintHamiltonization(const HjFindings *findings, FILE *out) {
  fprintf(out, "\nHamiltonizable as given: %s\n", answers[findings->given.is_hamiltonizable]);
  PrintBracket(findings, &findings->given, out);
  static const char *const gauges[] = {
      [HJ_GAUGE_NONE] = "a", [HJ_GAUGE_STATED] = "the stated", [HJ_GAUGE_FOUND] = "the found"};
  fprintf(out, "\nHamiltonizable after %s truncation: %s\n", gauges[findings->gauge],
          answers[findings->is_hamiltonizable_with_gauge]);
  if (findings->gauge != HJ_GAUGE_NONE) PrintBracket(findings, &findings->truncated, out);
  else if (findings->geometry.rank < 3) fputs("  below rank 3 there is no 3-form\n", out);
  else if (findings->given.factor.verdict == HJ_YES) fputs("  the bracket needs none\n", out);
  else fputs("  one is found only in rank 3 with a kinetic energy; state one under 'gauge'\n", out);
}

static void PrintMorphism(const HjMorphism *morphism, FILE *out) {
  fprintf(out, "\nHamiltonian morphism to %s: %s\n", morphism->reduced.problem->path, answers[morphism->is_morphism]);
  PrintOutcome("maps fibres linearly to fibres", morphism->is_linear, out);
  PrintOutcome("preserves the bracket", morphism->keeps_bracket, out);
  PrintOutcome("preserves H", morphism->keeps_energy, out);
  PrintOutcome("maps motions to motions", morphism->keeps_motion, out);
  if (morphism->has_lifted_exact)
    PrintOutcome("its 'exact' lifts to a solution", morphism->lifted_exact.is_solution, out);
}

PetscErrorCode HjCheckReportPrint(const HjCheckReport *report, PetscViewer viewer) {
  PetscFunctionBeginUser;
  char *text = NULL;
  size_t size;
  FILE *out = open_memstream(&text, &size);
  PetscCheck(out, PETSC_COMM_SELF, PETSC_ERR_MEM, "Out of memory for the report");
  PrintHeading(&report->findings->geometry, out);
  PrintFormulas(report, out);
  PrintAlgebroid(report, out);
  PrintClaims(report->findings, out);
  PrintMeasure(report, out);
  PrintHamiltonization(report->findings, out);
  if (report->morphism) PrintMorphism(report->morphism, out);
  if (fclose(out) != 0) HjSetOutOfMemory(true);
  // In pieces, since PETSc's buffer for one call is small.
  enum { PIECE = 1000 };
  for (size_t start = 0; start < size && !HjIsOutOfMemory(); start += PIECE) {
    char piece[PIECE + 1];
    (void)snprintf(piece, sizeof piece, "%.*s", PIECE, text + start);
    PetscCall(PetscViewerASCIIPrintf(viewer, "%s", piece));
  }
  free(text);
  PetscFunctionReturn(PETSC_SUCCESS);
}
