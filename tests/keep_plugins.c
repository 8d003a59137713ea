// Linked into the sanitizers' build. Open MPI's plugins then stay loaded, so that their leaks can be told from ours.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)
#endif
#include <dlfcn.h>
#include <link.h>
#include <string.h>

int dlclose(void *handle) {
  struct link_map *library;
  if (dlinfo(handle, RTLD_DI_LINKMAP, &library) != 0 || strstr(library->l_name, "/lib/")) return 0;
  int (*unload)(void *);
  *(void **)&unload = dlsym(RTLD_NEXT, "dlclose"); // A kernel must go, since tests damage its file.
  return unload(handle);
}
