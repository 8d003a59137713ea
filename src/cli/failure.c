#include "failure.h"

#include <time.h>

#define PATIENCE_SECONDS 10

enum { EXIT_BAD_INPUT = 2, EXIT_NO_SOLUTION = 3, EXIT_BAD_FILE = 4, EXIT_STOPPED = 75 };

static struct {
  MPI_Comm comm; // Private, so that the meeting cannot match a collective call that other ranks are stuck in.
  char message[2048];
  const char *function;
  char petsc_words[512];
  bool is_stopped;
} failure = {.function = "hamjac"};

static PetscErrorCode KeepFirstMessage(MPI_Comm comm, int line, const char *function, const char *file,
                                       PetscErrorCode code, PetscErrorType type, const char *message, void *context) {
  (void)comm, (void)line, (void)file, (void)context;
  if (failure.message[0]) return code;
  if (type != PETSC_ERROR_INITIAL || !message) (void)PetscErrorMessage(code, &message, NULL);
  (void)snprintf(failure.message, sizeof failure.message, "%s", message ? message : "no message");
  if (function) failure.function = function;
  return code;
}

PetscErrorCode FailureCapture(void) {
  MPI_Comm_dup(MPI_COMM_WORLD, &failure.comm);
  return PetscPushErrorHandler(KeepFirstMessage, NULL);
}

void FailureRelease(void) { MPI_Comm_free(&failure.comm); }

PetscErrorCode FailureRefuse(const char *format, ...) {
  va_list values;
  va_start(values, format);
  (void)vsnprintf(failure.message, sizeof failure.message, format, values);
  va_end(values);
  return PETSC_ERR_USER_INPUT;
}

void FailureNotePetscWord(const char *word) {
  const size_t length = strlen(failure.petsc_words);
  (void)snprintf(failure.petsc_words + length, sizeof failure.petsc_words - length, "%s%s", length ? " " : "", word);
}

void FailureNoteStop(void) { failure.is_stopped = true; }

static int GetExitStatus(PetscErrorCode code) {
  switch (code) {
  case 0: return EXIT_SUCCESS;
  case PETSC_ERR_USER_INPUT:
  case PETSC_ERR_USER:
  case PETSC_ERR_ARG_UNKNOWN_TYPE: return EXIT_BAD_INPUT;
  case PETSC_ERR_SUP:
  case PETSC_ERR_ARG_WRONG:
  case PETSC_ERR_ARG_WRONGSTATE:
  case PETSC_ERR_ARG_OUTOFRANGE:
  case PETSC_ERR_ARG_INCOMP: return failure.petsc_words[0] ? EXIT_BAD_INPUT : EXIT_FAILURE;
  case PETSC_ERR_CONV_FAILED:
  case PETSC_ERR_NOT_CONVERGED:
  case PETSC_ERR_MAT_LU_ZRPVT:
  case PETSC_ERR_MAT_CH_ZRPVT:
  case PETSC_ERR_FP: return EXIT_NO_SOLUTION;
  case PETSC_ERR_FILE_UNEXPECTED:
  case PETSC_ERR_FILE_OPEN:
  case PETSC_ERR_FILE_READ:
  case PETSC_ERR_FILE_WRITE: return EXIT_BAD_FILE;
  default: return EXIT_FAILURE;
  }
}

static void PrintMessage(PetscErrorCode code) {
  const int status = GetExitStatus(code);
  // Some of PETSc's messages run over several lines.
  if (!HjErrorIsShared(code))
    for (char *end = failure.message; (end = strchr(end, '\n'));) *end = ' ';

  if (code == PETSC_ERR_MEM) (void)fprintf(stderr, "hamjac: out of memory; use fewer -points, or more machines\n");
  else if (status == EXIT_FAILURE)
    (void)fprintf(stderr, "hamjac: unexpected error in %s(): %s\n", failure.function, failure.message);
  else if (status == EXIT_BAD_INPUT && !HjErrorIsShared(code) && failure.petsc_words[0])
    (void)fprintf(stderr, "hamjac: PETSc cannot use the options '%s': %s\n", failure.petsc_words, failure.message);
  else (void)fprintf(stderr, "hamjac: %s\n", failure.message);
}

static bool MeetOtherRanks(double seconds) {
  const double began = MPI_Wtime();
  MPI_Request meeting;
  MPI_Ibarrier(failure.comm, &meeting);
  do {
    int is_complete;
    MPI_Test(&meeting, &is_complete, MPI_STATUS_IGNORE);
    if (is_complete) return true;
    nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
  } while (MPI_Wtime() - began < seconds);
  return false;
}

int FailureConclude(PetscErrorCode code) {
  int status = GetExitStatus(code);
  if (!MeetOtherRanks(code ? PATIENCE_SECONDS : INFINITY)) {
    PrintMessage(code);
    MPI_Abort(MPI_COMM_WORLD, status);
  }

  int rank, size;
  MPI_Comm_rank(failure.comm, &rank);
  MPI_Comm_size(failure.comm, &size);
  int speaker = code ? rank : size;
  MPI_Allreduce(MPI_IN_PLACE, &speaker, 1, MPI_INT, MPI_MIN, failure.comm);
  if (speaker == size) return failure.is_stopped ? EXIT_STOPPED : EXIT_SUCCESS;
  if (speaker == rank) PrintMessage(code);
  (void)MPI_Bcast(&status, 1, MPI_INT, speaker, failure.comm);
  return status;
}
