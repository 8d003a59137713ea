// A parameter sweep: groups of ranks each solve one problem file for their share of the values.
//
//     mpirun -n 4 ./sweep PROBLEM RANKS_PER_SOLVE K1=0.1 K1=0.2 K1=0.3 ...
//
// Setting number i goes into sweep-i.h5. One that fails is reported, and the sweep goes on.
#include <hamjac.h>

enum { MESSAGE_SIZE = 1024 };

// In place of PETSc's traceback.
static PetscErrorCode KeepMessage(MPI_Comm comm, int line, const char *function, const char *file, PetscErrorCode code,
                                  PetscErrorType type, const char *message, void *kept) {
  (void)comm, (void)line, (void)function, (void)file;
  if (type == PETSC_ERROR_INITIAL && message) (void)snprintf(kept, MESSAGE_SIZE, "%s", message);
  return code;
}

static PetscErrorCode Solve(HjSolver solver, const char *problem, const char *setting, const char *result) {
  PetscFunctionBeginUser;
  PetscCall(HjSolverReadProblem(solver, problem, setting));
  PetscCall(HjSolverSetResult(solver, result, setting));
  PetscCall(HjSolverSetUp(solver));
  PetscCall(HjSolverSolve(solver));
  PetscCall(HjSolverFinish(solver));
  PetscFunctionReturn(0);
}

static PetscErrorCode Report(MPI_Comm group, HjSolver solver, const char *setting) {
  PetscFunctionBeginUser;
  Vec unknowns;
  HjShape shape;
  HjFigures figures;
  PetscReal largest;
  PetscCall(HjSolverGetSolution(solver, &unknowns, &shape));
  PetscCall(HjSolverGetFigures(solver, &figures));
  PetscCall(VecNorm(unknowns, NORM_INFINITY, &largest));
  PetscCall(PetscPrintf(group, "%s: largest unknown %.10f, error about %.0e\n", setting, (double)largest,
                        figures.error_estimate));
  PetscFunctionReturn(0);
}

static PetscErrorCode TrySetting(MPI_Comm group, const char *problem, const char *setting, int number) {
  PetscFunctionBeginUser;
  char result[32], message[MESSAGE_SIZE] = "";
  HjSolver solver;
  PetscCall(PetscSNPrintf(result, sizeof result, "sweep-%d.h5", number));
  PetscCall(HjSolverCreate(group, &solver));

  PetscCall(PetscPushErrorHandler(KeepMessage, message));
  const PetscErrorCode code = Solve(solver, problem, setting, result);
  PetscCall(PetscPopErrorHandler());
  if (HjErrorIsShared(code)) {
    PetscCall(PetscPrintf(group, "%s: failed: %s\n", setting, message));
  } else {
    PetscCheck(!code, PETSC_COMM_SELF, code, "%s", message);
    PetscCall(Report(group, solver, setting));
  }
  PetscCall(HjSolverDestroy(&solver));
  PetscFunctionReturn(0);
}

int main(int argc, char **argv) {
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  const int group_size = argc > 3 ? (int)strtol(argv[2], NULL, 10) : 0;
  PetscCheck(group_size > 0, PETSC_COMM_WORLD, PETSC_ERR_USER_INPUT, "Usage: sweep PROBLEM RANKS_PER_SOLVE SETTING...");

  int rank, size;
  MPI_Comm group;
  PetscCallMPI(MPI_Comm_rank(PETSC_COMM_WORLD, &rank));
  PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &size));
  PetscCallMPI(MPI_Comm_split(PETSC_COMM_WORLD, rank / group_size, rank, &group));
  const int num_groups = (size + group_size - 1) / group_size;
  for (int i = rank / group_size; i < argc - 3; i += num_groups) PetscCall(TrySetting(group, argv[1], argv[3 + i], i));

  PetscCallMPI(MPI_Comm_free(&group));
  PetscCall(PetscFinalize());
  return 0;
}
