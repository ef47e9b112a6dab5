// A command line as given, parsed by opreport's own parser against a table of options.
#pragma once

#include "base/base.h"

struct option_row {
	const char *name;
	char letter;          // or 0
	const char *argument; // what the help calls its value; NULL for a flag
	const char *help;
};

// Lists of rows and of groups end in an entry of zeros.
struct option_group {
	const char *title;
	const struct option_row *rows;
};

struct usage {
	const char *synopsis;
	const struct option_group *groups;
	const char *epilogue; // printed after the options by --help
	const char *version;  // the line that --version prints
};

// The release of OProfile whose tools we stand in for.
#define OPROFILE_VERSION "1.4.0"

// --jobs, --verbose, --version, --help and --usage, which every command has.
extern const struct option_row common_options[];

typedef struct {
	GHashTable *values;   // an option's long name -> an array of the value of each occurrence
	GPtrArray *arguments; // the words that are no options
	bool answered;        // --help, --usage or --version was given, and has been printed
} Options;

Options *options_parse(const struct usage *usage, int argc, const char **argv, GError **error);
void options_free(Options *options);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Options, options_free)

// The values of every occurrence of an option; empty if it was not given.
const GPtrArray *option_values(const Options *options, const char *name);

// As in opreport, of a repeated option the last one counts. NULL if it was not given.
const char *option_value(const Options *options, const char *name);

static inline bool option_given(const Options *options, const char *name)
{
	return option_value(options, name) != NULL;
}
