// The tree is built from libyaml's events, because its own loader has no limit on nesting.
#include "problem/load.h"

#include <stdbool.h>
#include <yaml.h>

#include "problem/spelling.h"

enum { MAX_DEPTH = 32, MAX_ANCHORS = 1000, MAX_MERGED_ENTRIES = 100000 };

/// A list or mapping whose end has not been read yet.
typedef struct {
  HjItem *item;
  const char *anchor;
  bool is_inline;    ///< Written within [...] or {...}.
  const HjItem *key; ///< The one that waits for its value.
} Collection;

typedef struct {
  HjDocument *document;
  const HjItem *root;
  int depth, num_anchors, num_merged_entries;
  Collection open[MAX_DEPTH];
  struct {
    const char *name;
    const HjItem *item;
  } anchors[MAX_ANCHORS];
} Loader;

static HjItem *NewItem(Loader *loader, yaml_mark_t mark) {
  return HjItemCreate(loader->document, (int)mark.line + 1, (int)mark.column + 1);
}

static const char *CopyAnchor(Loader *loader, const yaml_char_t *anchor) {
  return anchor ? HjArenaPrint(&loader->document->arena, "%s", anchor) : NULL;
}

static bool HasOpenBracket(const char *text) {
  int depth = 0;
  for (; *text; text++) depth += (*text == '(') - (*text == ')');
  return depth > 0;
}

// Within [...] and {...} YAML splits at every comma, which would otherwise surface as a puzzling key or count.
static PetscErrorCode CheckInline(const HjItem *key, const HjItem *value) {
  PetscFunctionBeginUser;
  HjRequire(!HasOpenBracket(value->text), value,
            "'%s' leaves a '(' open; inside {...} and [...] a comma ends the value, so put the formula in quotes",
            value->text);
  if (!key || value->kind != HJ_ITEM_EMPTY || *value->text) PetscFunctionReturn(PETSC_SUCCESS);
  HjRequire(!strchr(key->text, ':'), key, "'%s' has no value; put a space after the colon", key->text);
  HjRefuse(key,
           "'%s' has no value; inside {...} a comma ends the entry, so quote a key that holds one and write decimals "
           "with a point",
           key->text);
}

// Hand a finished item to the collection that it stands in.
static PetscErrorCode Place(Loader *loader, const HjItem *item, const char *anchor) {
  PetscFunctionBeginUser;
  if (anchor) {
    HjRequire(loader->num_anchors < MAX_ANCHORS, item, "more than %d anchors; use definitions instead", MAX_ANCHORS);
    loader->anchors[loader->num_anchors].name = anchor;
    loader->anchors[loader->num_anchors++].item = item;
  }
  if (loader->depth == 0) {
    HjRequire(!loader->root || item->kind == HJ_ITEM_EMPTY, item,
              "a second document starts here; remove the '---' above, or keep one problem per file");
    if (!loader->root) loader->root = item;
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  Collection *parent = &loader->open[loader->depth - 1];
  if (parent->item->kind == HJ_ITEM_MAPPING && !parent->key) {
    HjRequire(*item->text, item, "a key must be text; write it without [...] or {...}");
    HjRequire(strlen(item->text) <= HJ_MAX_WORD, item, "the key is longer than %d bytes; shorten it", HJ_MAX_WORD);
    parent->key = item;
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  if (parent->is_inline) PetscCall(CheckInline(parent->key, item));
  HjItemAppend(parent->item, (HjEntry){parent->key, item});
  parent->key = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadScalar(Loader *loader, const yaml_event_t *event) {
  PetscFunctionBeginUser;
  HjItem *item = NewItem(loader, event->start_mark);
  const char *text = item->text = HjArenaPrint(&loader->document->arena, "%s", event->data.scalar.value);
  HjRequire(strlen(text) == event->data.scalar.length, item, "the text holds a null character; remove it");
  const bool is_null = !*text || strcmp(text, "~") == 0 || strcmp(text, "null") == 0;
  item->kind = is_null && event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE ? HJ_ITEM_EMPTY : HJ_ITEM_TEXT;
  PetscCall(Place(loader, item, CopyAnchor(loader, event->data.scalar.anchor)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadAlias(Loader *loader, const yaml_event_t *event) {
  PetscFunctionBeginUser;
  const char *name = (const char *)event->data.alias.anchor;
  int i = loader->num_anchors - 1;
  while (i >= 0 && strcmp(loader->anchors[i].name, name) != 0) i--;
  HjRequire(i >= 0, NewItem(loader, event->start_mark),
            "'*%s' names no anchor that ends before it; mark a value with '&%s', or remove the '*'", name, name);
  PetscCall(Place(loader, loader->anchors[i].item, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Open(Loader *loader, const yaml_event_t *event) {
  PetscFunctionBeginUser;
  HjItem *item = NewItem(loader, event->start_mark);
  HjRequire(loader->depth < MAX_DEPTH, item, "the file nests more than %d deep; check its brackets", MAX_DEPTH);
  Collection *collection = &loader->open[loader->depth++];
  *collection = (Collection){.item = item};
  if (event->type == YAML_MAPPING_START_EVENT) {
    item->kind = HJ_ITEM_MAPPING;
    collection->anchor = CopyAnchor(loader, event->data.mapping_start.anchor);
    collection->is_inline = event->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE;
  } else {
    item->kind = HJ_ITEM_LIST;
    collection->anchor = CopyAnchor(loader, event->data.sequence_start.anchor);
    collection->is_inline = event->data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static int CompareKeys(const void *a, const void *b) {
  const HjEntry *first = *(HjEntry *const *)a, *second = *(HjEntry *const *)b;
  const int order = strcmp(first->key->text, second->key->text);
  return order ? order : (first > second) - (first < second);
}

// Keep the first entry under each key. Those beyond `num_own` were merged in, and give way without complaint.
static PetscErrorCode RemoveRepeats(HjItem *mapping, int num_own) {
  PetscFunctionBeginUser;
  HjEntry **sorted = HjArenaAllocate(&mapping->document->arena, mapping->count, sizeof(HjEntry *));
  for (int i = 0; i < mapping->count; i++) sorted[i] = &mapping->entries[i];
  qsort((void *)sorted, mapping->count, sizeof(HjEntry *), CompareKeys);
  for (int i = 1; i < mapping->count; i++) {
    const HjItem *earlier = sorted[i - 1]->key, *key = sorted[i]->key;
    if (strcmp(earlier->text, key->text) != 0) continue;
    HjRequire(sorted[i] >= mapping->entries + num_own, key, "'%s' is already given on line %d; keep one of the two",
              key->text, earlier->line);
    sorted[i]->value = NULL;
  }
  int num_kept = 0;
  for (int i = 0; i < mapping->count; i++) {
    const HjEntry entry = mapping->entries[i];
    if (entry.value && strcmp(entry.key->text, "<<") != 0) mapping->entries[num_kept++] = entry;
  }
  mapping->count = num_kept;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Merge(Loader *loader, HjItem *mapping, const HjItem *source) {
  PetscFunctionBeginUser;
  HjRequire(source->kind == HJ_ITEM_MAPPING, source, "'<<' merges only keys with values; give it an alias of those");
  loader->num_merged_entries += source->count + 1;
  HjRequire(loader->num_merged_entries <= MAX_MERGED_ENTRIES, mapping,
            "merge keys copy more than %d entries; use fewer of them", MAX_MERGED_ENTRIES);
  for (int i = 0; i < source->count; i++) HjItemAppend(mapping, source->entries[i]);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FinishMapping(Loader *loader, HjItem *mapping) {
  PetscFunctionBeginUser;
  const int num_own = mapping->count;
  const HjEntry merge = HjItemFind(mapping, "<<");
  if (merge.value->kind == HJ_ITEM_LIST) {
    for (int i = 0; i < merge.value->count; i++) PetscCall(Merge(loader, mapping, merge.value->entries[i].value));
  } else if (merge.key) PetscCall(Merge(loader, mapping, merge.value));
  PetscCall(RemoveRepeats(mapping, num_own));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Close(Loader *loader) {
  PetscFunctionBeginUser;
  PetscCheck(loader->depth > 0, PETSC_COMM_SELF, PETSC_ERR_LIB, "libyaml ended a collection that it never began");
  const Collection collection = loader->open[--loader->depth];
  if (collection.item->kind == HJ_ITEM_MAPPING) PetscCall(FinishMapping(loader, collection.item));
  PetscCall(Place(loader, collection.item, collection.anchor));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadEvent(Loader *loader, const yaml_event_t *event) {
  switch (event->type) {
  case YAML_SCALAR_EVENT: return ReadScalar(loader, event);
  case YAML_ALIAS_EVENT: return ReadAlias(loader, event);
  case YAML_MAPPING_START_EVENT:
  case YAML_SEQUENCE_START_EVENT: return Open(loader, event);
  case YAML_MAPPING_END_EVENT:
  case YAML_SEQUENCE_END_EVENT: return Close(loader);
  default: return PETSC_SUCCESS;
  }
}

// To YAML a no-break space is a letter, and the syntax error that follows from one may show a line later.
static PetscErrorCode RefuseNoBreakSpace(const HjItem *error) {
  PetscFunctionBeginUser;
  HjDocument *document = error->document;
  const char *space = strstr(HjItemGetSource(HjItemCreate(document, error->line - 1, 1)), "\xC2\xA0");
  if (!space) PetscFunctionReturn(PETSC_SUCCESS);
  const HjItem *place = HjDocumentPointAt(document, space - document->text);
  HjRequire(place->line > error->line, place, "this is a no-break space, which YAML does not skip; type a plain one");
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RefuseSyntax(Loader *loader, const yaml_parser_t *parser) {
  PetscFunctionBeginUser;
  PetscCheck(parser->error != YAML_MEMORY_ERROR, PETSC_COMM_SELF, PETSC_ERR_MEM, "Out of memory in libyaml");
  HjRequire(parser->error != YAML_READER_ERROR, HjDocumentPointAt(loader->document, parser->problem_offset),
            "%s; save the file as plain text in UTF-8", parser->problem);
  const HjItem *place = NewItem(loader, parser->problem_mark);
  HjRequire(*HjItemGetSource(place) != '\t', place, "YAML allows no tab here; indent with spaces");
  HjRequire(*HjItemGetSource(place) != '`', place,
            "YAML allows no '`' here; remove the Markdown fence around the text");
  PetscCall(RefuseNoBreakSpace(place));
  const char *context = parser->context ? HjArenaPrint(&loader->document->arena, " %s from line %zu", parser->context,
                                                       parser->context_mark.line + 1)
                                        : "";
  HjRefuse(place, "not valid YAML: %s%s; check the indentation, brackets and quotes, and quote text that holds ': '",
           parser->problem, context);
}

static PetscErrorCode ReadEvents(Loader *loader, yaml_parser_t *parser) {
  PetscFunctionBeginUser;
  for (bool is_done = false; !is_done;) {
    yaml_event_t event;
    if (!yaml_parser_parse(parser, &event)) PetscCall(RefuseSyntax(loader, parser));
    is_done = event.type == YAML_STREAM_END_EVENT;
    const PetscErrorCode status = ReadEvent(loader, &event);
    yaml_event_delete(&event);
    PetscCall(status);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjDocumentLoad(HjDocument *document, const HjItem **root) {
  PetscFunctionBeginUser;
  // libyaml would skip the mark too, but the columns of our own messages must not count it.
  static const char byte_order_mark[] = "\xEF\xBB\xBF";
  if (strncmp(document->text, byte_order_mark, strlen(byte_order_mark)) == 0) document->text += strlen(byte_order_mark);

  yaml_parser_t parser;
  PetscCheck(yaml_parser_initialize(&parser), PETSC_COMM_SELF, PETSC_ERR_MEM, "Out of memory in libyaml");
  yaml_parser_set_input_string(&parser, (const unsigned char *)document->text, strlen(document->text));
  yaml_parser_set_encoding(&parser, YAML_UTF8_ENCODING);
  Loader loader = {.document = document};
  const PetscErrorCode status = ReadEvents(&loader, &parser);
  yaml_parser_delete(&parser);
  PetscCall(status);
  *root = loader.root ? loader.root : HjItemCreate(document, 1, 1);
  PetscFunctionReturn(PETSC_SUCCESS);
}
