// From the text of a YAML file to its items, with aliases and merge keys resolved and repeated keys refused.
#pragma once

#include "problem/document.h"

/// Read `document->text`, which is moved past a byte-order mark. The items live in the document's arena.
PetscErrorCode HjDocumentLoad(HjDocument *document, const HjItem **root);
