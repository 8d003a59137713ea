#include "interrupt.h"

#include <time.h>

static volatile sig_atomic_t is_signalled;
static double launch;

// MPI_Wtime() is not there before MPI has started.
static double GetSeconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void NoteSignal(int number) {
  (void)number;
  is_signalled = 1;
}

void InterruptListen(bool heeds_termination) {
  const struct sigaction action = {.sa_handler = NoteSignal, .sa_flags = SA_RESTART};
  sigaction(SIGUSR1, &action, NULL);
  if (heeds_termination) sigaction(SIGTERM, &action, NULL);
}

void InterruptStart(void) {
  launch = GetSeconds();
  InterruptListen(false);
}

void InterruptAddTo(HjSchedule *schedule) {
  schedule->launch = MPI_Wtime() - (GetSeconds() - launch);
  schedule->stop_flag = &is_signalled;
}
