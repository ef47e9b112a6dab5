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

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the tables read best in this order.
struct option_row {
	const char *name;
	char letter;          // or 0
	const char *argument; // what the help calls its value; NULL for a flag
	const char *help;
	features asks;
	const struct choice *choices; // ends in zeros; NULL if the value is free
	bool is_list;                 // of choices, with commas between them
	bool may_lack_value;          // which then is "". Only "=" gives it one.
	const char *needs;            // the name of an option without which it is refused
};

// Lists of rows and of groups end in an entry of zeros.
struct option_group {
	const char *title;
	const struct option_row *rows;
};

struct usage {
	const char *link; // the name of OProfile's tool that the command stands in for
	const char *synopsis;
	const struct option_group *groups;
	const char *epilogue; // printed after the options by --help
	bool takes_command; // options end at the first argument, as the rest are another program's
};

// The synopsis of the commands that read profiles.
#define TAKES_INPUTS "[OPTION...] [INPUT | PROFILE-SPEC]..."

// What --verbose chooses. The second includes the first.
enum { TELLS_IMAGES = 1, TELLS_SAMPLE_FILES = 3 };

// --jobs, --verbose, --version, --help and --usage, which every command has.
extern const struct option_row common_options[];

struct command_option {
	const struct option_row *row;
	GPtrArray *values; // of each occurrence
};

// Owns every list that the functions below return.
typedef struct {
	char **words;         // the whole command line, and then NULL
	bool through_link;    // the program was run by the name of OProfile's tool
	GArray *all;          // struct command_option, whether given or not
	GPtrArray *arguments; // the words that are no options
	bool answered;        // --help, --usage or --version was given, and has been printed
	GPtrArray *lists;
} Options;

// Fails for a word that is none of its option's choices, and for an option without one that it
// needs.
Options *options_parse(const struct usage *usage, const char **words, GError **error);
void options_free(Options *options);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Options, options_free)

// An empty list that is freed with the options.
GPtrArray *options_new_list(const Options *options, GDestroyNotify free_item);
// Takes over a text, to be freed with the options, and returns it.
const char *options_keep(const Options *options, char *text);

// The values of every occurrence of an option; empty if it was not given.
const GPtrArray *option_values(const Options *options, const char *name);

// As in opreport, of a repeated option the last one counts. NULL if it was not given.
const char *option_value(const Options *options, const char *name);

static inline bool option_given(const Options *options, const char *name)
{
	return option_value(options, name) != NULL;
}

// The items of a list option; empty if it was not given.
GPtrArray *option_items(const Options *options, const char *name);
// A number from 0 to `most`, maybe with "%" behind it. If not given, *number stays as it is.
bool option_percent(const Options *options, const char *name, double most, double *number,
		    GError **error);
// Returns the value of the choice that was made, or for a list the union of the values; or else 0.
unsigned option_choice(const Options *options, const char *name);

// Returns the features that the given options ask for.
features options_ask(const Options *options);
// Returns the first option that asks for any of them, as in "--tree=graph". The caller frees it.
char *option_asking(const Options *options, features wanted);
