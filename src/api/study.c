// A convergence study: solving its levels in turn, and keeping its files up to date.
#include "analysis/study/files.h"
#include "analysis/study/meter.h"
#include "analysis/study/pacing.h"
#include "analysis/study/report.h"
#include "api/summary.h"
#include "base/guard.h"
#include "formula/scan.h"
#include "result/layout.h"
#include "solve/plan.h"

// Drawing takes longer than a small level, so the figure waits until the work since the last one has taken this long.
#define FIGURE_SECONDS 0.25

struct HjStudy_ {
  HjSolver solver;
  HjFormula excluded;
  char *folder; // May be NULL.
  HjStudyTable table;
  HjMeter meter; // NULL until it is set up.
  HjStudyRequest request;
  HjMethod ready; // From the set-up, for the first solve.
  HjPacing pacing;

  const char *status;
  HjCaustic caustic;
  double setup_seconds, solve_seconds;
  double level_began, figure_drawn; // On the wall clock.
};

static bool IsStepped(HjStudy self) { return HjSettingsAreStepped(self->solver->problem, &self->solver->settings); }

PetscErrorCode HjStudyCreate(HjSolver solver, int num_levels, HjStudy *study) {
  PetscFunctionBeginUser;
  *study = NULL;
  HjSolverRequire(solver, solver->problem && !solver->method.solution && !solver->checkpoints,
                  "with a solver that has read its problem, and is not set up");
  PetscCheck(num_levels >= 2 && num_levels <= HJ_MAX_STUDY_LEVELS, solver->comm, HJ_ERROR_INPUT,
             "-levels must be from 2 to %d, not %d", HJ_MAX_STUDY_LEVELS, num_levels);
  PetscCall(PetscNew(study));
  HjStudy self = *study;
  self->solver = solver;
  self->excluded = HJ_ONE;
  self->status = HJ_STATUS_FAILED;
  self->setup_seconds = solver->setup_seconds;
  self->table.problem = solver->problem;
  self->table.order = solver->settings.order;
  self->table.num_levels = num_levels;
  self->table.num_fields = solver->problem->num_unknowns + solver->problem->scalar.solves_energy;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjStudyDestroy(HjStudy *study) {
  PetscFunctionBeginUser;
  if (!*study) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(HjMethodDestroy(&(*study)->ready));
  PetscCall(HjMeterDestroy(&(*study)->meter));
  PetscCall(PetscFree((*study)->folder));
  PetscCall(PetscFree(*study));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ExcludeOne(HjStudy study, const char *formula) {
  PetscFunctionBeginUser;
  HjProblem problem = study->solver->problem;
  HjFormula level, value;
  PetscCall(HjProblemReadSet(problem, "-exclude", formula, HJ_FORMULA_POSITION, &level));
  PetscCall(HjProblemReadFormula(problem, "-exclude", formula, HJ_FORMULA_POSITION, &value));
  // They differ for a comparison, whose level would take in the nodes on the edge of a strict one.
  if (level != value) level = HjSub(problem->graph, HJ_ONE, value);
  study->excluded = HjMin(problem->graph, study->excluded, level);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjStudyExclude(HjStudy study, const char *formulas) {
  PetscFunctionBeginUser;
  HjSolverRequire(study->solver, !study->meter, "before HjStudySetUp()");
  char *copy;
  PetscCall(PetscStrallocpy(formulas, &copy));
  PetscErrorCode code = PETSC_SUCCESS;
  for (char *item = copy, *next; item && !code; item = next) {
    char *end = item + HjScanItem(item);
    next = *end ? end + 1 : NULL;
    *end = '\0';
    code = HjGuard(study->solver->comm, ExcludeOne(study, item));
  }
  PetscCall(PetscFree(copy));
  PetscFunctionReturn(code);
}

PetscErrorCode HjStudySetFolder(HjStudy study, const char *folder) {
  PetscFunctionBeginUser;
  HjSolverRequire(study->solver, !study->meter, "before HjStudySetUp()");
  PetscCall(PetscFree(study->folder));
  PetscCall(PetscStrallocpy(folder, &study->folder));
  PetscFunctionReturn(PETSC_SUCCESS);
}

const char *const *HjStudyGetFileNames(void) { return hj_study_file_names; }

static PetscErrorCode PlanLevels(HjStudy self) {
  PetscFunctionBeginUser;
  HjSolver solver = self->solver;
  HjStudyTable *table = &self->table;
  PetscCall(HjSettingsGetAxes(solver->comm, solver->problem, &solver->settings, &table->dim, table->levels[0].axes));
  for (int k = 1; k < table->num_levels; k++)
    for (int a = 0; a < table->dim; a++) {
      const HjAxis *coarser = &table->levels[k - 1].axes[a];
      PetscCheck(coarser->num_nodes < INT_MAX / 2, solver->comm, HJ_ERROR_INPUT,
                 "Level %d would have more points on an axis than can be counted; use fewer -levels or -points", k + 1);
      table->levels[k].axes[a] = HjAxisWithCells(coarser, 2 * HjAxisCountCells(coarser));
    }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static HjSettings GetSettings(HjStudy self, int level) {
  const HjAxis *axes = self->table.levels[level].axes;
  HjSettings settings = {
      .order = self->table.order, .is_spacetime = self->solver->settings.is_spacetime, .study = &self->request};
  if (settings.is_spacetime) settings.time_points = axes++->num_nodes;
  for (int i = 0; i < self->solver->problem->num_coordinates; i++) settings.points[i] = axes[i].num_nodes;
  return settings;
}

// A caustic would shorten each level's box in its own way.
static PetscErrorCode CreateMethod(HjStudy self, int level, HjMethod *method) {
  PetscFunctionBeginUser;
  HjSolver solver = self->solver;
  const HjSettings settings = GetSettings(self, level);
  const double began = MPI_Wtime();
  PetscCall(HjMethodCreate(solver->comm, solver->problem, &settings, method));
  self->setup_seconds += MPI_Wtime() - began - method->solution->solve_seconds;
  self->solve_seconds += method->solution->solve_seconds;
  self->caustic = method->solution->caustic;
  if (!self->caustic.is_found) PetscFunctionReturn(PETSC_SUCCESS);
  char crossing[HJ_MESSAGE_SIZE];
  HjDescribeCaustic(solver->problem, &self->caustic, crossing, sizeof crossing);
  self->status = HJ_STATUS_CAUSTIC;
  SETERRQ(solver->comm, HJ_ERROR_NO_SOLUTION, "%s. A study needs a section that is valid everywhere", crossing);
}

static PetscErrorCode DropTolerances(PetscViewer progress) {
  PetscFunctionBeginUser;
  static const char *const prefixes[] = {"", "coarse_"};
  static const char *const names[] = {
      "snes_rtol", "snes_atol", "snes_stol", "snes_convergence_test", "ksp_rtol", "ksp_atol", "ksp_convergence_test",
      "ts_rtol",   "ts_atol",
  };
  for (size_t p = 0; p < PETSC_STATIC_ARRAY_LENGTH(prefixes); p++)
    for (size_t n = 0; n < PETSC_STATIC_ARRAY_LENGTH(names); n++) {
      char name[64];
      PetscBool is_given;
      PetscCall(PetscSNPrintf(name, sizeof name, "-%s%s", prefixes[p], names[n]));
      PetscCall(PetscOptionsHasName(NULL, NULL, name, &is_given));
      if (is_given) PetscCall(PetscOptionsClearValue(NULL, name));
      if (is_given && progress)
        PetscCall(
            PetscViewerASCIIPrintf(progress, "Ignoring %s: a study keeps other errors below that in space\n", name));
    }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Publish(HjStudy self) {
  PetscFunctionBeginUser;
  if (self->solver->settings.progress) PetscCall(HjStudyPrintLevel(&self->table, self->solver->settings.progress));
  if (!self->folder || self->table.num_done == self->table.num_levels) PetscFunctionReturn(PETSC_SUCCESS);
  const bool has_figure = MPI_Wtime() - self->figure_drawn > FIGURE_SECONDS; // Only the first rank draws.
  PetscCall(HjStudyFilesWrite(self->solver->comm, self->folder, &self->table, has_figure));
  if (has_figure) self->figure_drawn = MPI_Wtime();
  PetscFunctionReturn(PETSC_SUCCESS);
}

// With the time since the clock was last started.
static PetscErrorCode AddLevel(HjStudy self, const HjSolvedGrid *solved) {
  PetscFunctionBeginUser;
  double *seconds = &self->table.levels[self->table.num_done].seconds;
  *seconds = MPI_Wtime() - self->level_began;
  PetscCallMPI(MPI_Bcast(seconds, 1, MPI_DOUBLE, 0, self->solver->comm));
  PetscCall(HjMeterAddLevel(self->meter, solved));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Solve a level in `method`, which is created unless it is ready. The caller destroys it, also after a failure.
static PetscErrorCode Solve(HjStudy self, int level, HjMethod *method) {
  PetscFunctionBeginUser;
  if (!method->solution) PetscCall(CreateMethod(self, level, method));
  self->level_began = MPI_Wtime();
  PetscCall(HjMethodSolve(method, NULL, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SolveSteady(HjStudy self, int level) {
  PetscFunctionBeginUser;
  HjMethod method = {0};
  const PetscErrorCode status = Solve(self, level, &method);
  PetscCall(HjMethodDestroy(&method));
  PetscFunctionReturn(status);
}

static bool IsLevel(const HjStudyLevel *level, HjGrid grid) {
  for (int a = 0; a < grid->dim; a++)
    if (level->axes[a].num_nodes != grid->axes[a].num_nodes) return false;
  return true;
}

// The steady solver passes through most levels on its way to the finest. One that it has skipped is solved by itself.
static PetscErrorCode TakeGrid(void *context, const HjSolvedGrid *solved) {
  PetscFunctionBeginUser;
  HjStudy self = context;
  HjStudyTable *table = &self->table;
  int level = table->num_done;
  while (level < table->num_levels && !IsLevel(&table->levels[level], solved->grid)) level++;
  if (level == table->num_levels) PetscFunctionReturn(PETSC_SUCCESS);
  const double spent = MPI_Wtime() - self->level_began;
  if (level > table->num_done) PetscCall(SolveSteady(self, level - 1));
  self->level_began = MPI_Wtime() - spent;
  PetscCall(AddLevel(self, solved));
  PetscCall(Publish(self));
  self->solve_seconds += spent;
  self->level_began = MPI_Wtime();
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Step(HjStudy self, int level, double steps, HjMethod *method) {
  PetscFunctionBeginUser;
  const HjCoordinate *time = &self->solver->problem->time;
  self->request.longest_step = fabs(time->upper - time->lower) / steps;
  PetscCall(Solve(self, level, method));
  self->solve_seconds += MPI_Wtime() - self->level_began;
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Solve the coarsest level again, with twice the steps of the run that `method` holds, and compare the two. One more
// step keeps them from sharing times, and with those the errors at a switch.
static PetscErrorCode HalveSteps(HjStudy self, HjMethod *method, HjNorms errors[]) {
  PetscFunctionBeginUser;
  HjMethod before = *method;
  *method = (HjMethod){0};
  const PetscErrorCode status = Step(self, 0, 2.0 * before.solution->steps + 1, method);
  if (!status) PetscCall(HjMeterCompare(self->meter, before.solution->unknowns, method->solution->unknowns, errors));
  PetscCall(HjMethodDestroy(&before));
  PetscFunctionReturn(status);
}

static PetscErrorCode MeasureTimeError(HjStudy self, HjMethod *method) {
  PetscFunctionBeginUser;
  self->pacing.order = method->solution->time_order;
  if (!self->pacing.first_steps) self->pacing.first_steps = method->solution->steps;
  PetscCall(HalveSteps(self, method, self->pacing.errors));
  if (!HjPacingIsInDoubt(&self->table)) PetscFunctionReturn(PETSC_SUCCESS);
  HjNorms errors[HJ_MAX_STUDY_FIELDS];
  PetscCall(HalveSteps(self, method, errors));
  HjPacingCheckOrder(&self->pacing, &self->table, errors);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode StepNextLevel(HjStudy self, double steps) {
  PetscFunctionBeginUser;
  HjMethod *method = &self->ready;
  const int level = self->table.num_done;
  PetscCall(Step(self, level, steps, method));
  self->table.levels[level].steps = method->solution->steps;
  PetscCall(AddLevel(self, &(HjSolvedGrid){.grid = method->solution->grid, .unknowns = method->solution->unknowns}));
  const PetscErrorCode status = level == 0 ? MeasureTimeError(self, method) : PETSC_SUCCESS;
  if (status) self->table.num_done = 0; // Its error may be in time.
  PetscCall(status);
  PetscCall(HjMethodDestroy(method));
  HjPacingAssess(&self->pacing, &self->table);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode StepAllLevels(HjStudy self) {
  PetscFunctionBeginUser;
  HjStudyTable *table = &self->table;
  PetscViewer progress = self->solver->settings.progress;
  for (double steps = 1; table->num_done < table->num_levels;) {
    PetscCall(StepNextLevel(self, steps));
    steps = HjPacingGetRestart(&self->pacing, table);
    if (steps > 0) {
      table->num_done = 0;
      if (progress)
        PetscCall(
            PetscViewerASCIIPrintf(progress, "  The error in time shows; starting again with %.0f steps\n", steps));
    } else {
      PetscCall(Publish(self));
      steps = HjPacingGetNextSteps(&self->pacing, table);
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetUp(HjStudy study) {
  PetscFunctionBeginUser;
  HjSolver solver = study->solver;
  PetscCheck(!solver->settings.snapshots, solver->comm, HJ_ERROR_INPUT,
             "-snapshots does not apply to a study, which measures a run at the end of its time; leave it out");
  const int finest = study->table.num_levels - 1;
  study->request = (HjStudyRequest){.on_grid = TakeGrid, .context = study, .longest_step = INFINITY};
  PetscCall(PlanLevels(study));
  const HjSettings settings = GetSettings(study, finest);
  PetscCall(HjPlanCheck(solver->comm, solver->problem, &settings));
  PetscCall(DropTolerances(solver->settings.progress));
  PetscCall(CreateMethod(study, IsStepped(study) ? 0 : finest, &study->ready));
  if (study->folder) PetscCall(HjStudyFilesPrepare(solver->comm, study->folder));
  const double began = MPI_Wtime();
  PetscCall(HjMeterCreate(&study->table, study->excluded, &study->meter));
  study->solve_seconds += MPI_Wtime() - began;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjStudySetUp(HjStudy study) {
  HjSolver solver = study->solver;
  HjSolverRequire(solver, !study->meter && !study->ready.solution, "once");
  return HjGuard(solver->comm, SetUp(study));
}

static PetscErrorCode Run(HjStudy study) {
  PetscFunctionBeginUser;
  HjSolver solver = study->solver;
  HjStudyTable *table = &study->table;
  PetscViewer progress = solver->settings.progress;
  if (progress)
    PetscCall(PetscViewerASCIIPrintf(progress, "Studying %s at order %d on %d levels\n", solver->problem->path,
                                     table->order, table->num_levels));
  study->figure_drawn = MPI_Wtime();
  const PetscErrorCode status =
      IsStepped(study) ? StepAllLevels(study) : Solve(study, table->num_levels - 1, &study->ready);
  // The levels before one that has no solution are still of use.
  if (status && (status != HJ_ERROR_NO_SOLUTION || !table->num_done)) PetscFunctionReturn(status);
  PetscCall(HjMethodDestroy(&study->ready));
  if (progress) PetscCall(HjStudyPrintTable(table, progress));
  if (study->folder) PetscCall(HjStudyFilesWrite(solver->comm, study->folder, table, true));
  if (!status) study->status = HJ_STATUS_SOLVED;
  PetscFunctionReturn(status);
}

PetscErrorCode HjStudyRun(HjStudy study) {
  HjSolver solver = study->solver;
  HjSolverRequire(solver, study->meter && study->ready.solution, "once, after HjStudySetUp()");
  return HjGuard(solver->comm, Run(study));
}

PetscErrorCode HjStudyGetErrors(HjStudy study, int unknown, int level, double errors[3], double orders[3]) {
  PetscFunctionBeginUser;
  const HjStudyTable *table = &study->table;
  PetscCheck(unknown >= 0 && unknown < table->problem->num_unknowns && level >= 0 && level < table->num_done,
             study->solver->comm, HJ_ERROR_INPUT, "The study has no unknown %d on a level %d that is done", unknown,
             level);
  const HjStudyRow row = HjStudyTableGetRow(table, HjStudyTableGetReference(table, unknown), unknown, level);
  for (int norm = 0; norm < HJ_NUM_NORMS; norm++) {
    errors[norm] = row.is_extrapolated ? NAN : row.errors.of[norm];
    orders[norm] = row.is_extrapolated ? NAN : row.orders.of[norm];
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjStudyWriteSummary(HjStudy study, const char *path) {
  PetscFunctionBeginUser;
  HjJson json;
  PetscCall(HjSummaryOpen(study->solver, study->status, path, &json));
  HjJsonAddNumber(json, "setup_seconds", study->setup_seconds);
  HjJsonAddNumber(json, "solve_seconds", study->solve_seconds);
  HjSummaryAddCaustic(json, study->solver->problem, &study->caustic);
  HjStudyAddToJson(&study->table, json);
  PetscCall(HjJsonClose(&json));
  PetscFunctionReturn(PETSC_SUCCESS);
}
