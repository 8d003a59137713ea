// What the process knows of its batch system: when it was launched, and whether it has been told to stop.
#pragma once

#include <hamjac.h>

/// Call it first of all. It starts the clock of -walltime, and notes SIGUSR1, which would otherwise end the process.
void InterruptStart(void);

/// Call it once PETSc has started and dropped its own handlers. A run with checkpoints `heeds_termination` too; any
/// other is ended by SIGTERM, and goes on after SIGUSR1, since it has nothing to gain from stopping.
void InterruptListen(bool heeds_termination);

/// Fill in the launch and the flag that the signals raise.
void InterruptAddTo(HjSchedule *schedule);
