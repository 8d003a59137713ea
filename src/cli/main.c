// The hamjac command: start MPI, pick the command, run it, and end with one exit status on all ranks.
#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "failure.h"
#include "help.h"
#include "interrupt.h"
#include "job.h"

extern char **environ;

static const char *const help_words[] = {"-help", "--help", "-h", NULL};
static const char *const version_words[] = {"-version", "--version", NULL};

// Open MPI gives all lone processes the same scratch folder, and the first to end removes it under the others.
static void SeparateScratchFolder(void) {
  const char *parent = getenv("TMPDIR");
  char folder[PETSC_MAX_PATH_LEN];
  struct timespec now;
  (void)timespec_get(&now, TIME_UTC);
  (void)snprintf(folder, sizeof folder, "%s/ompi.%d-%ld", parent && *parent ? parent : "/tmp", (int)getpid(),
                 now.tv_nsec);
  setenv("OMPI_MCA_orte_top_session_dir", folder, 0);
}

// A lone Open MPI process spends a third of a second looking for a network and starting a daemon. Skip that, unless a
// launcher started this process or the user has made either choice.
static void ShortenLoneStart(void) {
  static const char *const signs[] = {"OMPI_COMM_WORLD_", "PMI_",         "PMIX_",
                                      "SLURM_STEP",       "OMPI_MCA_pml", "OMPI_MCA_ess"};
  for (char **variable = environ; *variable; variable++)
    for (size_t i = 0; i < sizeof signs / sizeof *signs; i++)
      if (strncmp(*variable, signs[i], strlen(signs[i])) == 0) return;
  setenv("OMPI_MCA_pml", "ob1", 0);
  setenv("OMPI_MCA_btl", "self", 0);
  setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
  SeparateScratchFolder();
}

static const Command *FindCommand(const char *word) {
  for (const Command *const *command = commands; *command; command++)
    if (strcmp(word, (*command)->name) == 0) return *command;
  return NULL;
}

static PetscErrorCode RefuseCommand(const char *word) {
  const char *names[NUM_COMMANDS];
  int count = 0;
  for (; commands[count]; count++) names[count] = commands[count]->name;
  const char *near_miss = HjSuggestName(word, count, names);
  if (near_miss) return FailureRefuse("unknown command '%s'; did you mean '%s'?", word, near_miss);
  return FailureRefuse(
      "unknown command '%s'; begin with a command, as in 'hamjac solve PROBLEM', or see 'hamjac -help'", word);
}

static bool HasAny(const Words *words, const char *const list[]) {
  for (int i = 0; i < words->count; i++)
    if (WordIsAmong(words->items[i], list)) return true;
  return false;
}

static PetscErrorCode Run(int argc, char **argv, Invocation *invocation) {
  PetscCall(FailureCapture());
  if (argc < 2) return FailureRefuse("no command; try 'hamjac solve PROBLEM', or see 'hamjac -help'");
  const Command *command = invocation->command = FindCommand(argv[1]);
  const int first = command ? 2 : 1;
  PetscCall(WordsRead(argc - first, argv + first, &invocation->words));

  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (HasAny(&invocation->words, help_words) || strcmp(argv[1], "help") == 0) {
    if (rank == 0) HelpPrint(command);
    return 0;
  }
  if (HasAny(&invocation->words, version_words)) {
    if (rank == 0) HelpPrintVersion();
    return 0;
  }

  if (!command) return RefuseCommand(argv[1]);
  PetscCall(InvocationSort(invocation));
  PetscCall(InvocationStartPetsc(invocation, argv[0]));
  return command->run(invocation);
}

int main(int argc, char **argv) {
  InterruptStart();
  // A write beyond `ulimit -f` then fails with a message, like any other, and leaves no file behind.
  (void)signal(SIGXFSZ, SIG_IGN);

  // MPI outlives PETSc on both sides, so that the ranks can agree on a failure in PETSc's start or finish.
  ShortenLoneStart();
  int thread_support;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &thread_support);

  Invocation invocation = {0};
  int status = FailureConclude(Run(argc, argv, &invocation));
  if (PetscInitializeCalled) {
    (void)JobRelease(); // There is something to release only after a failure, which has been told.
    const PetscErrorCode code = PetscFinalize();
    if (status == EXIT_SUCCESS) status = FailureConclude(code);
  }
  WordsFree(&invocation.words);
  FailureRelease();
  MPI_Finalize();
  return status;
}
