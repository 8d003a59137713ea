// Compiled kernels on disk, in $HAMJAC_CACHE, else $XDG_CACHE_HOME/hamjac, else ~/.cache/hamjac.
//
// An entry is KEY.so, with its source beside it as KEY.c. The key is a digest of the source, the compiler's name and
// flags, and the CPU's features. Entries are built aside and published by rename, so any number of jobs may share a
// folder, and they end with a digest of their contents, so a damaged one is rebuilt and never run.
#pragma once

#include <limits.h>
#include <stdbool.h>

#include "base/error.h"

typedef struct {
  char path[PATH_MAX];     ///< Of the shared library.
  char workshop[PATH_MAX]; ///< The folder in which it was built, or empty.
} HjCacheEntry;

/// Load the library of this source with dlopen(), compiling it if need be; NULL with a message if that fails. Where the
/// cache cannot be written, or is not the user's own, the library is in a private temporary folder.
void *HjCacheOpen(const char *source, HjCacheEntry *entry, char message[HJ_MESSAGE_SIZE]);

/// Load an entry that another process of this node has opened and not yet released; NULL with a message if that fails.
void *HjCacheLoad(const HjCacheEntry *entry, char message[HJ_MESSAGE_SIZE]);

/// Remove what is temporary, after HjCacheOpen() has succeeded or failed. Loaded libraries stay valid.
void HjCacheRelease(const HjCacheEntry *entry);
