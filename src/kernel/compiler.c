#include "kernel/compiler.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kernel/sources.h"

#define REMEDY                                                                                                         \
  "set HAMJAC_CC to the name or path of GCC or Clang, without options, or first run "                                  \
  "'hamjac compile' with the same problem, options and cache on a machine that has one"

extern char **environ; // NOLINT(readability-redundant-declaration): only some feature macros declare it.

// Never -ffast-math, which would lose the NaNs that reveal bad input.
static const char *const flags[] = {"-std=gnu11", "-O2",  "-fno-math-errno", "-ffp-contract=fast", "-fPIC",
                                    "-shared",    "-pipe"};

enum { NUM_FLAGS = sizeof flags / sizeof *flags };

static const char *GetCompiler(void) {
  const char *chosen = getenv("HAMJAC_CC");
  return chosen && *chosen ? chosen : hj_build_compiler;
}

HjDigest HjCompilerAppendTo(const HjTarget *target, HjDigest digest) {
  if (target->is_native) digest = HjDigestAppendText(digest, GetCompiler());
  for (int i = 0; i < NUM_FLAGS; i++) digest = HjDigestAppendText(digest, flags[i]);
  return HjTargetAppendTo(target, digest);
}

// A batch system signals every process of a job. A request to stop that this one handles must not end its compiler.
static void BlockStopSignals(posix_spawnattr_t *attributes) {
  static const int numbers[] = {SIGUSR1, SIGTERM};
  sigset_t blocked;
  sigemptyset(&blocked);
  for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
    struct sigaction action;
    if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_DFL) sigaddset(&blocked, numbers[i]);
  }
  posix_spawnattr_setsigmask(attributes, &blocked);
  posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETSIGMASK);
}

static HjCompilation Start(const char *compiler, const HjTarget *target, const HjKernelFiles *files) {
  enum { FIRST_FLAG = 5 };
  const char *arguments[FIRST_FLAG + NUM_FLAGS + HJ_MAX_TARGET_FLAGS + 1] = {compiler, files->source, "-o",
                                                                             files->library, "-lm"};
  memcpy(&arguments[FIRST_FLAG], flags, sizeof flags);
  memcpy(&arguments[FIRST_FLAG + NUM_FLAGS], target->flags, sizeof target->flags);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, files->log, O_WRONLY | O_CREAT | O_TRUNC, 0600);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  BlockStopSignals(&attributes);
  HjCompilation compilation = {.compiler = compiler};
  compilation.error =
      posix_spawnp(&compilation.process, compiler, &actions, &attributes, (char *const *)arguments, environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return compilation;
}

HjCompilation HjCompileBegin(const HjTarget *target, const HjKernelFiles *files) {
  const HjCompilation first = Start(GetCompiler(), target, files);
  return first.error == ENOENT && first.compiler == hj_build_compiler ? Start("cc", target, files) : first;
}

/// Copy the first line of the log that speaks of an error, or else its last line. An empty log leaves `line` alone.
static void FindComplaint(const char *log, int size, char line[]) {
  FILE *file = fopen(log, "r");
  if (!file) return;
  while (fgets(line, size, file) && !strstr(line, "error")) continue;
  line[strcspn(line, "\r\n")] = '\0';
  (void)fclose(file);
}

bool HjCompileEnd(HjCompilation compilation, const HjKernelFiles *files, char message[HJ_MESSAGE_SIZE]) {
  int status = 0, error = compilation.error;
  while (!error && waitpid(compilation.process, &status, 0) < 0)
    if (errno != EINTR) error = errno;
  if (error) {
    (void)snprintf(message, HJ_MESSAGE_SIZE, "Cannot run the C compiler '%s' (%s); " REMEDY, compilation.compiler,
                   strerror(error));
    return false;
  }
  if (status == 0 && access(files->library, F_OK) == 0) return true;
  char complaint[HJ_MESSAGE_SIZE / 2] = "it gave no reason";
  FindComplaint(files->log, sizeof complaint, complaint);
  (void)snprintf(message, HJ_MESSAGE_SIZE, "'%s' could not compile the kernel (%s); " REMEDY, compilation.compiler,
                 complaint);
  return false;
}
