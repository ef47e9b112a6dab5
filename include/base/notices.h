// Warnings and notes for the user, gathered as strings in an array and told at the end.
#pragma once

#include "base/span.h"

#define WARNING "warning: "
#define NOTE "note: "

// Appends a notice, made printable, unless the array has it already. The format starts with
// WARNING or NOTE.
void add_notice(GPtrArray *notices, const char *format, ...) G_GNUC_PRINTF(2, 3);

// A list as notices give it, which names only the first few: "a, b and 3 more".
struct name_list {
	GString *text;
	unsigned count, most;
};

struct name_list name_list_new(unsigned most);
void name_list_add(struct name_list *list, struct span name);
// Ends the list, and returns its text for the caller to free. `count` may have been raised by names
// that were not added.
char *name_list_finish(struct name_list *list);

// Less than this share of the samples is not worth a notice that most profiles would draw.
#define WORTH_TELLING 0.05

struct share_text {
	char text[32];
};

// A share as notices give it, such as "12.50%". One that is too small for two decimals is "under
// 0.01%", so that only nothing at all reads as "0.00%".
struct share_text share_text(double part, double whole);
