#include "options.h"

#include "failure.h"

// PETSc reads these when it finishes, or only notes them.
static const char *const final_options[] = {"-citations",    "-get_total_flops",
                                            "-log",          "-log_view_memory",
                                            "-malloc_dump",  "-malloc_view",
                                            "-memory_view",  "-mpidump",
                                            "-nox",          "-nox_warning",
                                            "-options_left", "-options_view",
                                            "-x_virtual",    NULL};

// An option with one of these in its name may be read during the solve, as is -sub_pc_type.
static const char *const solver_marks[] = {"snes_", "ksp_",    "pc_",   "mat",     "vec_",
                                           "sf_",   "viewer_", "draw_", "ts_view", NULL};

// Offered for a near miss.
static const char *const common_options[] = {"-ksp_atol",
                                             "-ksp_converged_reason",
                                             "-ksp_gmres_restart",
                                             "-ksp_max_it",
                                             "-ksp_monitor",
                                             "-ksp_rtol",
                                             "-ksp_type",
                                             "-ksp_view",
                                             "-log_view",
                                             "-memory_view",
                                             "-options_file",
                                             "-options_left",
                                             "-pc_type",
                                             "-snes_atol",
                                             "-snes_converged_reason",
                                             "-snes_max_it",
                                             "-snes_monitor",
                                             "-snes_rtol",
                                             "-snes_stol",
                                             "-snes_type",
                                             "-snes_view",
                                             "-sub_ksp_type",
                                             "-sub_pc_type",
                                             "-ts_atol",
                                             "-ts_dt",
                                             "-ts_max_steps",
                                             "-ts_monitor",
                                             "-ts_rtol",
                                             "-ts_type",
                                             "-ts_view",
                                             NULL};

PetscErrorCode OptionGetText(const char *name, const char **text) {
  *text = NULL;
  return PetscOptionsFindPair(NULL, NULL, name, text, NULL);
}

PetscErrorCode OptionGetFlag(const char *name, bool *flag) {
  PetscFunctionBeginUser;
  PetscBool is_set = PETSC_FALSE;
  PetscCall(PetscOptionsGetBool(NULL, NULL, name, &is_set, NULL));
  *flag = is_set;
  PetscFunctionReturn(0);
}

PetscErrorCode OptionGetCounts(const char *name, int capacity, int counts[], int *num_counts) {
  PetscFunctionBeginUser;
  const char *text;
  double values[MAX_COUNTS];
  *num_counts = 0;
  PetscCall(OptionGetText(name, &text));
  if (text && capacity > 1 && strchr(text, 'x') && !text[strspn(text, "0123456789 x")])
    PetscCall(FailureRefuse("%s %s: separate the numbers with commas", name, text));
  if (text) PetscCall(HjEvaluateList(PETSC_COMM_WORLD, name, text, capacity, values, num_counts));
  for (int i = 0; i < *num_counts; i++) {
    const double nearest = round(values[i]);
    const bool is_whole = fabs(values[i] - nearest) <= 1e-12 * nearest; // Let 1/0.1 pass.
    if (!is_whole || nearest < 1 || nearest > INT_MAX)
      PetscFunctionReturn(
          FailureRefuse("%s %s: expected a whole number from 1 to %d, not %g", name, text, INT_MAX, values[i]));
    counts[i] = (int)nearest;
  }
  PetscFunctionReturn(0);
}

static const char *FindNearMiss(const Command *command, const char *word) {
  const char *names[MAX_OPTIONS + sizeof common_options / sizeof *common_options];
  int count = 0;
  for (const Option *option = command->options; option->name; option++) names[count++] = option->name;
  for (const char *const *name = common_options; *name; name++) names[count++] = *name;
  if (WordIsAmong(word, common_options)) return NULL;

  char bare[PETSC_MAX_OPTION_NAME]; // --order=3 stands for -order.
  if (word[1] == '-') word++;
  (void)snprintf(bare, sizeof bare, "%.*s", (int)strcspn(word, "="), word);
  return HjSuggestName(bare, count, names);
}

static bool IsForSolver(const char *word) {
  for (const char *const *mark = solver_marks; *mark; mark++)
    if (strstr(word, *mark)) return true;
  return false;
}

// The outer SNES and KSP have read their common options by now, so a word that resembles one is a slip.
static bool MayBeReadInSolve(const Command *command, const char *word) {
  const bool is_outer = strstr(word, "-snes_") == word || strstr(word, "-ksp_") == word;
  return IsForSolver(word) && !(is_outer && FindNearMiss(command, word));
}

static bool MayBeReadInSetUp(const Command *command, const char *word) {
  return strstr(word, "ts_") && !FindNearMiss(command, word);
}

static PetscErrorCode Refuse(const Command *command, const char *word) {
  if (strcmp(word, "-o") == 0)
    return FailureRefuse("option -o does not apply to %s; keep what it prints with '> FILE'", command->name);
  const char *near_miss = FindNearMiss(command, word);
  if (near_miss) return FailureRefuse("unknown option %s; did you mean %s?", word, near_miss);
  if ((IsForSolver(word) || strstr(word, "-ts_") == word) && command->petsc_help)
    return FailureRefuse(
        "option %s is unknown, or does not apply to the solvers in use; -snes_view or -ts_view shows them", word);
  return FailureRefuse("option %s is unknown, or does not apply to %s; see 'hamjac %s -help'", word, command->name,
                       command->name);
}

// Only words that the user gave to this run count: a .petscrc may hold options for other programs.
static PetscErrorCode FindUnused(const Invocation *invocation, Moment moment, int *index) {
  PetscFunctionBeginUser;
  PetscInt num_left;
  char **names, **values;
  PetscCall(PetscOptionsLeftGet(NULL, &num_left, &names, &values));
  *index = -1;
  for (int i = 0; i < invocation->words.count && *index < 0; i++) {
    const char *word = invocation->words.items[i];
    if (invocation->roles[i] != ROLE_PETSC_OPTION || WordIsAmong(word, final_options)) continue;
    if (moment != AFTER_WORK && MayBeReadInSolve(invocation->command, word)) continue;
    if (moment == BEFORE_SET_UP && MayBeReadInSetUp(invocation->command, word)) continue;
    for (PetscInt left = 0; left < num_left; left++)
      if (strcasecmp(word + 1, names[left]) == 0) *index = i;
  }
  PetscCall(PetscOptionsLeftRestore(NULL, &num_left, &names, &values));
  PetscFunctionReturn(0);
}

PetscErrorCode OptionsRefuseUnused(const Invocation *invocation, Moment moment) {
  PetscFunctionBeginUser;
  int index;
  PetscCall(FindUnused(invocation, moment, &index));
  // Rank 0 decides, since a rank without nodes may never read an option of its block's solver.
  PetscCallMPI(MPI_Bcast(&index, 1, MPI_INT, 0, PETSC_COMM_WORLD));
  if (index >= 0) PetscCall(Refuse(invocation->command, invocation->words.items[index]));
  PetscFunctionReturn(0);
}

static bool StartsWith(const char *word, const char *start) { return strncasecmp(word, start, strlen(start)) == 0; }

PetscErrorCode OptionsRefuseIdle(const Invocation *invocation, HjSolver solver) {
  PetscFunctionBeginUser;
  HjSolverMethod method;
  PetscCall(HjSolverGetMethod(solver, &method));
  for (int i = 0; i < invocation->words.count; i++) {
    const char *word = invocation->words.items[i];
    if (invocation->roles[i] != ROLE_PETSC_OPTION) continue;
    if (method == HJ_NEWTON && StartsWith(word, "-ts_"))
      PetscCall(FailureRefuse("option %s does not apply, since this solve takes no time steps; leave it out", word));
    const bool is_explicit = method == HJ_FUSED_STEPS || method == HJ_EXPLICIT_STEPS;
    if (is_explicit && (StartsWith(word, "-snes_") || StartsWith(word, "-ksp_") || StartsWith(word, "-pc_") ||
                        StartsWith(word, "-sub_")))
      PetscCall(FailureRefuse("option %s does not apply, since explicit time steps solve no equations; leave it out "
                              "(-ts_monitor follows the steps), or choose an implicit -ts_type",
                              word));
  }
  PetscFunctionReturn(0);
}
