// A command line as given, parsed by opreport's own parser against a table of options.
#pragma once

#include "base/base.h"
#include "output/features.h"

// A word that an option takes. One with a colon stands for all that start as it does, up to there.
struct choice {
	const char *word;
	unsigned value;
	features asks; // besides those of the option
};

struct option_row {
	const char *name;
	char letter;          // or 0
	const char *argument; // what the help calls its value; NULL for a flag
	const char *help;
	features asks;
	const struct choice *choices; // ends in zeros; NULL if the value is free
	bool is_list;                 // of choices, with commas between them
	const char *needs;            // the name of an option without which it is refused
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

// What --verbose chooses. The second includes the first.
enum { TELLS_IMAGES = 1, TELLS_SAMPLE_FILES = 3 };

// --jobs, --verbose, --version, --help and --usage, which every command has.
extern const struct option_row common_options[];

typedef struct {
	GHashTable *values;   // an option's long name -> an array of the value of each occurrence
	GPtrArray *rows;      // struct option_row, of all options
	GPtrArray *arguments; // the words that are no options
	bool answered;        // --help, --usage or --version was given, and has been printed
} Options;

// Fails for a word that is none of its option's choices, and for an option without one that it
// needs.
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

// The items of a list option; empty if it was not given. The caller frees the array.
GPtrArray *option_items(const Options *options, const char *name);
// Returns the value of the choice that was made, or for a list the union of the values; or else 0.
unsigned option_choice(const Options *options, const char *name);

// Returns the features that the given options ask for.
features options_ask(const Options *options);
// Returns the first option that asks for any of them, as in "--tree=graph". The caller frees it.
char *option_asking(const Options *options, features wanted);
