// Temporary files and directories that go away however the program ends, short of SIGKILL.
#pragma once

#include "base/base.h"

// From now on SIGINT, SIGTERM and SIGHUP remove all scratch paths before they end the process.
// So do a crash and a library's call of exit(). Two things end it with a message and status 1:
// SIGBUS, which a mapped file that shrank raises, and running out of memory. allocation.c sees
// every malloc() that fails; code that sees mmap() fail calls g_error("out of memory").
void scratch_watch_signals(void);
// From now on every signal that ends the process is treated so, and `restore` is called before any
// such end. It runs in a signal handler.
void scratch_call_before_ending(void (*restore)(void));
// Removes all scratch paths and ends with that message. It allocates nothing.
G_GNUC_NORETURN void scratch_end_out_of_memory(void);

// A new private directory under $TMPDIR. The path stays valid until scratch_remove_all().
const char *scratch_directory(GError **error);
// The same, as a hidden one in `parent`. This also removes those that SIGKILL has left there.
const char *scratch_directory_in(const char *parent, GError **error);
// Whether a running process has one there.
bool scratch_is_used_in(const char *parent);
// A new file beside `path`, open for writing; its name goes to *made. -1 on failure.
int scratch_file_beside(const char *path, const char **made, GError **error);
// Copies a pipe, or standard input for "-", to a new file of the same base name, so that it can be
// read twice. The caller frees the copy's path.
char *scratch_save_input(const char *path, GError **error);
// A file without a name, under $TMPDIR. -1 on failure.
int scratch_anonymous_file(GError **error);

// Whether a real path lies in a scratch directory.
bool scratch_holds(const char *file);

// Hold the lock while creating anything in a scratch directory, or it may outlive a signal.
void scratch_lock(void);
void scratch_unlock(void);

void scratch_remove_all(void);
