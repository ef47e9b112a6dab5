// The user's terminal: messages, colour, its size, and the pager.
#pragma once

#include "base/progress.h"
#include "base/writer.h"

// From now on, messages are broken at blanks to fit standard error, if that is a terminal.
void wrap_messages(void);
// One message on standard error, behind the program's name and `kind`.
void tell(const char *kind, const char *message);
// Tells each notice once.
void tell_notices(const GPtrArray *notices);

bool is_capable_terminal(int fd);
bool wants_colour(int fd);
// Of standard output; 80 by 24 if it does not say.
void terminal_size(unsigned *width, unsigned *height);
// NULL unless standard error is a terminal.
Progress *terminal_progress(void);

typedef struct {
	Writer *out;
	GPid child;           // 0 unless the pager runs
	unsigned line, lines; // less opens so that this one, from 0, of so many is in view
} Pager;

// From now on, if what is written to standard output through `out` is more than a screenful, it
// goes through $PAGER.
void pager_attach(Pager *pager, Writer *out);
// Waits until the user has left the pager. Fails if it could not be run, or failed.
bool pager_finish(Pager *pager, GError **error);
