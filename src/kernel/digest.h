// The 128-bit FNV-1a hash, which names and seals cache entries. It guards against accident; privacy guards against
// intent.
#pragma once

#include <stddef.h>
#include <string.h>

__extension__ typedef unsigned __int128 HjDigest;

#define HJ_EMPTY_DIGEST ((HjDigest)0x6c62272e07bb0142 << 64 | 0x62b821756295c58d)

/// The digest of what `digest` stands for, followed by these bytes.
static inline HjDigest HjDigestAppend(HjDigest digest, size_t size, const void *bytes) {
  const HjDigest prime = (HjDigest)1 << 88 | 0x13b;
  for (size_t i = 0; i < size; i++) digest = (digest ^ ((const unsigned char *)bytes)[i]) * prime;
  return digest;
}

static inline HjDigest HjDigestAppendText(HjDigest digest, const char *text) {
  return HjDigestAppend(digest, strlen(text) + 1, text);
}
