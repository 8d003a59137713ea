#include "failure.h"
#include "options.h"

static PetscErrorCode Refuse(const Invocation *invocation) {
  return FailureRefuse("the command '%s' is not available in version %s; see 'hamjac -help'", invocation->command->name,
                       HjGetVersion());
}

const Command check_command = {.name = "check", .help = "Not available yet.", .run = Refuse};
