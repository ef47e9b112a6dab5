// What is in force in the browser, as words of a command line: the user's own, and those that keys
// have added. An option is one word, with its long name.
#pragma once

#include "../options.h"

typedef GPtrArray Words;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Words, g_ptr_array_unref)

enum page_kind { LIST, BLOCK, TREE, SOURCE, ASSEMBLY };

// Without the options that choose a view. Fails for one that the browser has no place for.
Words *words_of_options(const Options *options, GError **error);
Words *words_copy(const Words *words);

// A name is that of an option or a tag, as in "--by" or "tid:". NULL if no word has it, and else
// the last one's value.
const char *words_value(const Words *words, const char *name);
void words_drop(Words *words, const char *name);
// Both take "" for an option without a value. The second first drops the words of that name.
void words_add(Words *words, const char *name, const char *value);
void words_set(Words *words, const char *name, const char *value);
// The text as one item of a value that is a list. The caller frees it.
char *list_item(const char *text);

// The command that prints a page, without the program's name. `subject` is the value of --row for a
// block, or of -i for a listing, and may be NULL.
Words *words_command(const Words *words, enum page_kind kind, const char *subject);
// Those of a command's words that may change what is read.
Words *words_of_reading(const Words *command);
// Those that are options or tags, and not the page's kind or its inputs.
Words *words_in_force(const Words *command);
// As a shell needs them, and printable. The caller frees the text.
char *words_text(const Words *words);
