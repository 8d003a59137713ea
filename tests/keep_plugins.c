// Linked into the sanitizers' build. Open MPI's plugins then stay loaded, so that their leaks can be told from ours.
#include <dlfcn.h>

int dlclose(void *handle) {
  (void)handle;
  return 0;
}
