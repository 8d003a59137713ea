// Compiled kernels on disk, in $HAMJAC_CACHE, else $XDG_CACHE_HOME/hamjac, else ~/.cache/hamjac.
//
// An entry is KEY-TARGET.so, with its source beside it as KEY-TARGET.c. The key is a digest of the source, the flags
// and, for the native target, the compiler's name and the CPU's features. Entries are built aside and published whole,
// so any number of jobs may share a folder. They end with a digest of their contents, so a damaged one is never run.
#pragma once

#include <limits.h>
#include <stdbool.h>

#include "base/error.h"

typedef struct {
  char path[PATH_MAX];     ///< Of the shared library.
  char workshop[PATH_MAX]; ///< The folder in which it was built, or empty.
} HjCacheEntry;

/// Load the library of this source with dlopen(); NULL with a message if that fails. It is the cached one for this CPU,
/// else a new one, else the best one that HjCacheStock() left. Where the cache cannot be written, or is not private, a
/// new one is in a temporary folder.
void *HjCacheOpen(const char *source, HjCacheEntry *entry, char message[HJ_MESSAGE_SIZE]);

/// See that the cache holds this source's library for every target. Return false with a message if it cannot.
bool HjCacheStock(const char *source, char message[HJ_MESSAGE_SIZE]);

/// Load an entry that another process of this node has opened and not yet released; NULL with a message if that fails.
void *HjCacheLoad(const HjCacheEntry *entry, char message[HJ_MESSAGE_SIZE]);

/// Remove what is temporary, after HjCacheOpen() has succeeded or failed. Loaded libraries stay valid.
void HjCacheRelease(const HjCacheEntry *entry);
