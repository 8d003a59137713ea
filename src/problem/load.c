// The tree is built from libyaml's events, because its own loader has no limit on nesting.
#include "problem/load.h"

#include <stdbool.h>
#include <yaml.h>

#include "base/allocate.h"
#include "formula/scan.h"
#include "formula/spelling.h"

enum { MAX_DEPTH = 32, MAX_ANCHORS = 1000, MAX_ITEMS = 250000 };

#define OPEN_BRACKET "'%.80s' leaves a '(' open; add the ')', and inside {...} and [...] quote a formula with commas"

/// How much a part of the file holds once its aliases are written out.
typedef struct {
  int num_items, num_bytes;
} Extent;

typedef struct {
  const char *name; ///< NULL for an item without an anchor.
  Extent extent;    ///< Of the file before the item; once that has ended, of the item itself.
  const HjItem *item;
} Anchor;

/// A list or mapping whose end has not been read yet.
typedef struct {
  HjItem *item;
  Anchor anchor;
  bool is_inline;    ///< Written within [...] or {...}.
  const HjItem *key; ///< The one that waits for its value.
} Collection;

typedef struct {
  HjDocument *document;
  const HjItem *root;
  int depth, num_anchors;
  Extent extent;
  Collection open[MAX_DEPTH];
  Anchor anchors[MAX_ANCHORS];
  struct {
    HjItem *item; ///< NULL unless a formula is being put together again.
    char *end;    ///< Of its text.
    int depth;    ///< Of its brackets.
    bool is_value_next;
  } split;
  char *joined; ///< Room for the next such formula.
} Loader;

static HjItem *NewItem(Loader *loader, yaml_mark_t mark) {
  return HjItemCreate(loader->document, (int)mark.line + 1, (int)mark.column + 1);
}

static Anchor BeginAnchor(Loader *loader, const yaml_char_t *name) {
  return (Anchor){.name = name ? HjArenaPrint(&loader->document->arena, "%s", name) : NULL, .extent = loader->extent};
}

static int CountOpenBrackets(const char *text) {
  int depth = 0;
  for (; *text; text++) depth += (*text == '(') - (*text == ')');
  return depth;
}

// Within {...} YAML splits at every comma, which would otherwise surface as a puzzling key.
static PetscErrorCode CheckInline(const HjItem *key, const HjItem *value) {
  PetscFunctionBeginUser;
  if (!key || value->kind != HJ_ITEM_EMPTY || *value->text) PetscFunctionReturn(PETSC_SUCCESS);
  HjRequire(!strchr(key->text, ':'), key, "'%s' has no value; put a space after the colon", key->text);
  HjRequire(!strchr(key->text, '='), key, "'%s' has no value; write ': ' in place of '='", key->text);
  HjRefuse(key,
           "'%s' has no value; inside {...} a comma ends the entry, so quote a key that holds one and write decimals "
           "with a point",
           key->text);
}

static PetscErrorCode Count(Loader *loader, const HjItem *place, Extent extent) {
  PetscFunctionBeginUser;
  loader->extent.num_items += extent.num_items;
  loader->extent.num_bytes += extent.num_bytes;
  HjRequire(loader->extent.num_items <= MAX_ITEMS, place,
            "the file holds more than %d keys and values, counting what its aliases repeat; use definitions or fields",
            MAX_ITEMS);
  HjRequire(loader->extent.num_bytes <= 2 * HJ_MAX_FILE_BYTES, place,
            "aliases expand the file beyond %d MB; use definitions instead", 2 * HJ_MAX_FILE_BYTES >> 20);
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Hand a finished item to the collection that it stands in.
static PetscErrorCode Place(Loader *loader, const HjItem *item, Anchor anchor) {
  PetscFunctionBeginUser;
  if (anchor.name) {
    HjRequire(loader->num_anchors < MAX_ANCHORS, item, "more than %d anchors; use definitions instead", MAX_ANCHORS);
    const Extent own = {loader->extent.num_items - anchor.extent.num_items,
                        loader->extent.num_bytes - anchor.extent.num_bytes};
    loader->anchors[loader->num_anchors++] = (Anchor){anchor.name, own, item};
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

// Within [...] and {...} YAML ends a text at a comma, even between the brackets of hypot(x, y). The pieces that follow
// are added to the item until its brackets close. In a mapping they come as keys, each with an empty value.
static void AddPiece(Loader *loader, const char *text) {
  loader->split.end += sprintf(loader->split.end, "%s%s", *loader->split.item->text ? "," : "", text);
  loader->joined = loader->split.end + 1;
  loader->split.depth += CountOpenBrackets(text);
}

static void BeginSplitFormula(Loader *loader, HjItem *item) {
  const char *text = item->text;
  item->text = loader->split.end = loader->joined;
  loader->split.item = item;
  AddPiece(loader, text);
}

static PetscErrorCode ContinueSplitFormula(Loader *loader, const yaml_event_t *event) {
  PetscFunctionBeginUser;
  const bool is_plain = event->type == YAML_SCALAR_EVENT && event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
  HjRequire(is_plain && (event->data.scalar.length == 0) == loader->split.is_value_next, loader->split.item,
            OPEN_BRACKET, loader->split.item->text);
  if (!loader->split.is_value_next) AddPiece(loader, (const char *)event->data.scalar.value);
  if (loader->open[loader->depth - 1].item->kind == HJ_ITEM_MAPPING) loader->split.is_value_next ^= true;
  if (loader->split.depth <= 0 && !loader->split.is_value_next) memset(&loader->split, 0, sizeof loader->split);
  PetscFunctionReturn(PETSC_SUCCESS);
}

// A tag asks the reader to construct something, and one that is dropped would change the meaning.
static PetscErrorCode RequirePlainTag(const HjItem *item, const yaml_char_t *tag) {
  PetscFunctionBeginUser;
  static const char prefix[] = "tag:yaml.org,2002:", *const types[] = {"str", "int", "float", "bool", "map", "seq"};
  const char *text = (const char *)tag;
  bool is_plain = !text;
  for (int i = 0; i < HJ_COUNT(types) && !is_plain; i++)
    is_plain = strncmp(text, prefix, strlen(prefix)) == 0 && strcmp(text + strlen(prefix), types[i]) == 0;
  HjRequire(is_plain, item,
            "'!' starts a YAML tag, and a problem file has none; remove it, and write 1 - a for 'not a'");
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadScalar(Loader *loader, const yaml_event_t *event) {
  PetscFunctionBeginUser;
  HjItem *item = NewItem(loader, event->start_mark);
  const char *text = item->text = HjArenaPrint(&loader->document->arena, "%s", event->data.scalar.value);
  HjRequire(strlen(text) == event->data.scalar.length, item, "the text holds a null character; remove it");
  const bool is_null = !*text || strcmp(text, "~") == 0 || strcmp(text, "null") == 0;
  const bool is_plain = event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
  item->kind = is_null && is_plain ? HJ_ITEM_EMPTY : HJ_ITEM_TEXT;
  PetscCall(RequirePlainTag(item, event->data.scalar.tag));
  const Anchor anchor = BeginAnchor(loader, event->data.scalar.anchor);
  PetscCall(Count(loader, item, (Extent){1, (int)event->data.scalar.length}));
  const Collection *parent = loader->depth > 0 ? &loader->open[loader->depth - 1] : NULL;
  const bool may_be_split = parent && parent->is_inline && (parent->key || parent->item->kind == HJ_ITEM_LIST);
  if (may_be_split && is_plain && !anchor.name && CountOpenBrackets(text) > 0) BeginSplitFormula(loader, item);
  PetscCall(Place(loader, item, anchor));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadAlias(Loader *loader, const yaml_event_t *event) {
  PetscFunctionBeginUser;
  const char *name = (const char *)event->data.alias.anchor;
  int i = loader->num_anchors - 1;
  while (i >= 0 && strcmp(loader->anchors[i].name, name) != 0) i--;
  HjRequire(i >= 0, NewItem(loader, event->start_mark),
            "'*%s' names no anchor that ends before it; mark a value with '&%s', or remove the '*'", name, name);
  PetscCall(Count(loader, NewItem(loader, event->start_mark), loader->anchors[i].extent));
  PetscCall(Place(loader, loader->anchors[i].item, (Anchor){.name = NULL}));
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
    collection->anchor = BeginAnchor(loader, event->data.mapping_start.anchor);
    PetscCall(RequirePlainTag(item, event->data.mapping_start.tag));
    collection->is_inline = event->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE;
  } else {
    item->kind = HJ_ITEM_LIST;
    collection->anchor = BeginAnchor(loader, event->data.sequence_start.anchor);
    PetscCall(RequirePlainTag(item, event->data.sequence_start.tag));
    collection->is_inline = event->data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
  }
  PetscCall(Count(loader, item, (Extent){.num_items = 1}));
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
  HjEntry **sorted;
  PetscCall(HjArenaNew(&mapping->document->arena, mapping->count, &sorted));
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

static PetscErrorCode Merge(HjItem *mapping, const HjItem *source) {
  PetscFunctionBeginUser;
  HjRequire(source->kind == HJ_ITEM_MAPPING, source, "'<<' merges only keys with values; give it an alias of those");
  for (int i = 0; i < source->count; i++) HjItemAppend(mapping, source->entries[i]);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FinishMapping(HjItem *mapping) {
  PetscFunctionBeginUser;
  const int num_own = mapping->count;
  const HjEntry merge = HjItemFind(mapping, "<<");
  if (merge.value->kind == HJ_ITEM_LIST) {
    for (int i = 0; i < merge.value->count; i++) PetscCall(Merge(mapping, merge.value->entries[i].value));
  } else if (merge.key) PetscCall(Merge(mapping, merge.value));
  PetscCall(RemoveRepeats(mapping, num_own));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Close(Loader *loader) {
  PetscFunctionBeginUser;
  PetscCheck(loader->depth > 0, PETSC_COMM_SELF, PETSC_ERR_LIB, "libyaml ended a collection that it never began");
  const Collection collection = loader->open[--loader->depth];
  if (collection.item->kind == HJ_ITEM_MAPPING) PetscCall(FinishMapping(collection.item));
  PetscCall(Place(loader, collection.item, collection.anchor));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadEvent(Loader *loader, const yaml_event_t *event) {
  if (loader->split.item) return ContinueSplitFormula(loader, event);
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

static PetscErrorCode RunOutOfMemory(void) {
  HjSetOutOfMemory(true);
  return PETSC_ERR_MEM;
}

// YAML reads "m = 2" and "m:2" as plain text, and stumbles only over the line after.
static PetscErrorCode RequireColonAndSpace(HjDocument *document, int line) {
  PetscFunctionBeginUser;
  const char *source = HjItemGetSource(HjItemCreate(document, line, 1));
  const int indent = (int)strspn(source, " "), length = HjScanName(source + indent);
  const char *sign = source + indent + length + strspn(source + indent + length, " ");
  const bool is_slip = sign[0] == '=' ? sign[1] != '=' : sign[0] == ':' && !strchr(" \t\r\n", sign[1]);
  HjRequire(!length || !is_slip, HjItemCreate(document, line, indent + 1),
            "'%.*s' is not read as a key; put a colon and a space after it", length, source + indent);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RefuseSyntax(Loader *loader, const yaml_parser_t *parser) {
  PetscFunctionBeginUser;
  if (parser->error == YAML_MEMORY_ERROR) PetscCall(RunOutOfMemory());
  HjRequire(parser->error != YAML_READER_ERROR, HjDocumentPointAt(loader->document, parser->problem_offset),
            "%s; save the file as plain text in UTF-8", parser->problem);
  const HjItem *place = NewItem(loader, parser->problem_mark);
  HjRequire(*HjItemGetSource(place) != '\t', place, "YAML allows no tab here; indent with spaces");
  HjRequire(*HjItemGetSource(place) != '`', place,
            "YAML allows no '`' here; remove the Markdown fence around the text");
  const char *source = HjItemGetSource(place);
  const bool is_in_value =
      loader->depth > 0 && (loader->open[loader->depth - 1].key || loader->open[loader->depth - 1].is_inline);
  HjRequire(!(is_in_value && source[0] == '-' && source[1] == ' '), place,
            "YAML takes '- ' for the start of a list; remove the space after a minus sign that begins a formula");
  const HjItem *start = NewItem(loader, parser->context_mark);
  HjRequire(!parser->context || *HjItemGetSource(start) != '|', start,
            "YAML takes '|' for the start of a block of text; write abs(x) for an absolute value");
  HjRequire(!loader->split.item, loader->split.item, OPEN_BRACKET, loader->split.item->text);
  PetscCall(RequireColonAndSpace(loader->document, parser->context ? start->line : PetscMax(place->line - 1, 1)));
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
    PetscCall(HjIsOutOfMemory() ? PETSC_ERR_MEM : status);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Drop a byte-order mark, which our columns must not count, and make plain the no-break spaces of text pasted from a
// page, which YAML takes for letters.
static PetscErrorCode Clean(HjDocument *document) {
  PetscFunctionBeginUser;
  static const char mark[] = "\xEF\xBB\xBF", space[] = "\xC2\xA0";
  const char *source = document->text + (strncmp(document->text, mark, strlen(mark)) == 0 ? strlen(mark) : 0);
  char *text;
  PetscCall(HjArenaNew(&document->arena, strlen(source) + 1, &text));
  for (char *next = text; *source; next++) {
    const bool is_space = source[0] == space[0] && source[1] == space[1];
    *next = (char)(is_space ? ' ' : *source);
    source += 1 + is_space;
  }
  document->text = text;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjDocumentLoad(HjDocument *document, const HjItem **root) {
  PetscFunctionBeginUser;
  const size_t length = strlen(document->text);
  HjRequire(length <= HJ_MAX_FILE_BYTES, HjItemCreate(document, 1, 1),
            "the file is larger than %d MB; move repeated parts into definitions, and tables into fields",
            HJ_MAX_FILE_BYTES >> 20);
  PetscCall(Clean(document));
  Loader loader = {.document = document};
  PetscCall(HjArenaNew(&document->arena, 2 * (length + 1), &loader.joined));

  yaml_parser_t parser;
  if (!yaml_parser_initialize(&parser)) PetscCall(RunOutOfMemory());
  yaml_parser_set_input_string(&parser, (const unsigned char *)document->text, strlen(document->text));
  yaml_parser_set_encoding(&parser, YAML_UTF8_ENCODING);
  const PetscErrorCode status = ReadEvents(&loader, &parser);
  yaml_parser_delete(&parser);
  PetscCall(status);
  *root = loader.root ? loader.root : HjItemCreate(document, 1, 1);
  PetscFunctionReturn(PETSC_SUCCESS);
}
