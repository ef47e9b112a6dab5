#include "options.h"

#include "model/spec.h"

#include <popt.h>
#include <stdio.h>

// The release whose tools we stand in for. Scripts read it from --version to learn which options
// there are.
#define OPROFILE_VERSION "1.4.0"

static const struct choice verbosities[] = {
	{ "all", .value = TELLS_SAMPLE_FILES },   { "debug", .value = TELLS_IMAGES },
	{ "bfd", .value = TELLS_IMAGES },         { "level1", .value = TELLS_IMAGES },
	{ "sfile", .value = TELLS_SAMPLE_FILES }, { "stats", .value = TELLS_IMAGES },
	{ "xml", .value = TELLS_IMAGES },         { 0 },
};

const struct option_row common_options[] = {
	{ "jobs", 0, "N", .help = "threads to use" },
	{ "verbose", 'V', "all", .help = "tell which files were used", .choices = verbosities,
	  .is_list = true },
	{ "version", 'v', NULL, .help = "show the version" },
	{ "help", '?', NULL, .help = "show this help" },
	{ "usage", 0, NULL, .help = "show the options briefly" },
	{ 0 },
};

// popt reports an option by a positive number, which here leads into Options.all.
enum { FIRST_CODE = 1 };

static unsigned kind_of_argument(const struct option_row *row)
{
	if (row->may_lack_value)
		return POPT_ARG_STRING | POPT_ARGFLAG_OPTIONAL;
	return row->argument ? POPT_ARG_STRING : POPT_ARG_NONE;
}

// Returns popt's table, and adds each of its options to `options`.
static const struct poptOption *make_table(Options *options, const struct usage *usage)
{
	GPtrArray *tables = options_new_list(options, (GDestroyNotify)g_array_unref);
	GArray *top = g_array_new(true, true, sizeof(struct poptOption));
	g_ptr_array_add(tables, top);
	for (const struct option_group *group = usage->groups; group->rows; group++) {
		GArray *table = g_array_new(true, true, sizeof(struct poptOption));
		g_ptr_array_add(tables, table);
		for (const struct option_row *row = group->rows; row->name; row++) {
			struct poptOption option = { .longName = row->name,
						     .shortName = row->letter,
						     .argInfo = kind_of_argument(row),
						     .val = FIRST_CODE + (int)options->all->len,
						     .descrip = row->help,
						     .argDescrip = row->argument };
			g_array_append_val(table, option);
			struct command_option added = { row, options_new_list(options, g_free) };
			g_array_append_val(options->all, added);
		}
		struct poptOption included = { .argInfo = POPT_ARG_INCLUDE_TABLE,
					       .arg = table->data,
					       .descrip = group->title };
		g_array_append_val(top, included);
	}
	return (const struct poptOption *)top->data;
}

// Scripts pass unset variables to OProfile's options, which take an empty value for none. For ours,
// such as --baseline, an empty value is a mistake that must not pass in silence.
static bool takes_empty_for_none(const struct option_row *row)
{
	return row->letter || !strcmp(row->name, "session-dir");
}

static void add_value(const struct command_option *option, char *value)
{
	if (value && !*value && takes_empty_for_none(option->row)) {
		g_ptr_array_set_size(option->values, 0);
		g_free(value);
	} else {
		g_ptr_array_add(option->values, value ?: g_strdup(""));
	}
}

// Prints the answer to --help, --usage or --version. Returns whether one of them was given.
static bool answer(const Options *options, const struct usage *usage, poptContext context)
{
	if (option_given(options, "help")) {
		poptPrintHelp(context, stdout, 0);
		fputs(usage->epilogue, stdout);
	} else if (option_given(options, "usage")) {
		poptPrintUsage(context, stdout, 0);
	} else if (option_given(options, "version")) {
		if (options->through_link)
			printf("%s: oprofile " OPROFILE_VERSION " compatible, ", usage->link);
		puts("opreport-like " VERSION);
	} else {
		return false;
	}
	return true;
}

// NULL if the word is none of the row's choices.
static const struct choice *find_choice(const struct option_row *row, const char *word)
{
	for (const struct choice *choice = row->choices; choice->word; choice++) {
		if (!strncmp(word, choice->word, strcspn(choice->word, ":") + 1))
			return choice;
	}
	return NULL;
}

// Returns the words that were given for an option with choices.
static const GPtrArray *chosen_words(const Options *options, const struct option_row *row)
{
	if (row->choices && row->is_list)
		return option_items(options, row->name);
	GPtrArray *words = options_new_list(options, NULL);
	if (row->choices && option_given(options, row->name))
		g_ptr_array_add(words, (char *)option_value(options, row->name));
	return words;
}

static bool refuse_word(const struct option_row *row, const char *word, GError **error)
{
	g_autoptr(GString) list = g_string_new(NULL);
	for (const struct choice *choice = row->choices; choice->word; choice++)
		g_string_append_printf(list, " %s", choice->word);
	return fail(error, "--%s: \"%s\" is not one of:%s", row->name, word, list->str);
}

static bool check_given(const Options *options, GError **error)
{
	for_each_in(const struct command_option, option, options->all) {
		const struct option_row *row = option->row;
		if (row->needs && option_given(options, row->name) &&
		    !option_given(options, row->needs))
			return fail(error, "--%s needs --%s", row->name, row->needs);
		const GPtrArray *words = chosen_words(options, row);
		for (unsigned w = 0; w < words->len; w++) {
			if (!find_choice(row, words->pdata[w]))
				return refuse_word(row, words->pdata[w], error);
		}
	}
	return true;
}

// What to give in place of one of `perf report`'s options, or NULL if the word is none of them.
static const char *instead_of_perfs(const char *word)
{
	static const char *const advice[][2] = {
		{ "--input", "the file, without an option" },
		{ "--stdio", "--format=text or --no-pager" },
		{ "--no-children", "--symbols" },
		{ "--call-graph", "--callgraph or --tree=KIND" },
		{ "--percent-limit", "--threshold" },
		{ "--pid", "pid:LIST" },
		{ "--tid", "tid:LIST" },
		{ "--cpu", "cpu:LIST" },
		{ "--comms", "comm:GLOBS" },
		{ "--dsos", "lib-image:GLOBS" },
		{ "--time", "time:START-END" },
		{ "--symfs", "--root" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(advice); i++) {
		if (span_is((struct span){ word, strcspn(word, "=") }, advice[i][0]))
			return advice[i][1];
	}
	return NULL;
}

static bool read_words(Options *options, const struct usage *usage, poptContext context,
		       GError **error)
{
	int code;
	while ((code = poptGetNextOpt(context)) >= FIRST_CODE) {
		const struct command_option *option =
			&g_array_index(options->all, struct command_option, code - FIRST_CODE);
		char *value = poptGetOptArg(context);
		// popt takes the next word for an optional value too, so that is put back.
		const char *last = poptBadOption(context, 0);
		if (option->row->may_lack_value && value && *last != '-') {
			poptStuffArgs(context, (const char *[]){ value, NULL });
			g_clear_pointer(&value, g_free);
		}
		bool is_missing = option->row->may_lack_value && value && !*value;
		add_value(option, value);
		if (is_missing)
			return fail(error, "--%s= needs a value", option->row->name);
	}
	if (code != -1) {
		const char *word = poptBadOption(context, POPT_BADOPTION_NOALIAS);
		const char *advice = options->through_link ? NULL : instead_of_perfs(word);
		return fail(error, "%s: %s; %s%s", word, poptStrerror(code),
			    advice ? "that is perf's, so give " : "see --help", advice ?: "");
	}
	for (const char *argument; (argument = poptGetArg(context));)
		g_ptr_array_add(options->arguments, g_strdup(argument));
	options->answered = answer(options, usage, context);
	return options->answered || check_given(options, error);
}

Options *options_parse(const struct usage *usage, const char **words, GError **error)
{
	g_autoptr(Options) options = g_new0(Options, 1);
	options->words = g_strdupv((char **)words);
	options->through_link = !strcmp(base_name(words[0]), usage->link);
	options->all = array_of(struct command_option);
	options->lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	options->arguments = options_new_list(options, g_free);
	unsigned flags =
		POPT_CONTEXT_NO_EXEC | (usage->takes_command ? POPT_CONTEXT_POSIXMEHARDER : 0);
	poptContext context = poptGetContext(NULL, (int)g_strv_length(options->words), words,
					     make_table(options, usage), flags);
	poptSetOtherOptionHelp(context, usage->synopsis);
	bool valid = read_words(options, usage, context, error);
	poptFreeContext(context);
	return valid ? g_steal_pointer(&options) : NULL;
}

void options_free(Options *options)
{
	g_strfreev(options->words);
	g_array_unref(options->all);
	g_ptr_array_unref(options->lists);
	g_free(options);
}

GPtrArray *options_new_list(const Options *options, GDestroyNotify free_item)
{
	GPtrArray *list = g_ptr_array_new_with_free_func(free_item);
	g_ptr_array_add(options->lists, list);
	return list;
}

const char *options_keep(const Options *options, char *text)
{
	g_ptr_array_add(options_new_list(options, g_free), text);
	return text;
}

// NULL if the command has no such option.
static const struct command_option *find_option(const Options *options, const char *name)
{
	for_each_in(const struct command_option, option, options->all) {
		if (!strcmp(option->row->name, name))
			return option;
	}
	return NULL;
}

const GPtrArray *option_values(const Options *options, const char *name)
{
	static const GPtrArray none = { NULL, 0 };
	const struct command_option *option = find_option(options, name);
	return option ? option->values : &none;
}

const char *option_value(const Options *options, const char *name)
{
	const GPtrArray *values = option_values(options, name);
	return values->len ? values->pdata[values->len - 1] : NULL;
}

GPtrArray *option_items(const Options *options, const char *name)
{
	GPtrArray *items = options_new_list(options, g_free);
	split_list(option_value(options, name) ?: "", items);
	return items;
}

bool option_percent(const Options *options, const char *name, double most, double *number,
		    GError **error)
{
	const char *value = option_value(options, name);
	if (!value)
		return true;
	char *end;
	*number = g_ascii_strtod(value, &end);
	return (end != value && (!*end || !strcmp(end, "%")) && *number >= 0 && *number <= most) ||
	       fail(error, "--%s: \"%s\" is not a number from 0 to %g", name, value, most);
}

// Returns the union of the values and features of what was chosen.
static struct choice sum_of_choices(const Options *options, const struct option_row *row)
{
	struct choice sum = { 0 };
	const GPtrArray *words = chosen_words(options, row);
	for (unsigned i = 0; i < words->len; i++) {
		const struct choice *choice = find_choice(row, words->pdata[i]);
		sum.value |= choice->value;
		sum.asks |= choice->asks;
	}
	return sum;
}

unsigned option_choice(const Options *options, const char *name)
{
	const struct command_option *option = find_option(options, name);
	return option ? sum_of_choices(options, option->row).value : 0;
}

static features asked_by(const Options *options, const struct option_row *row)
{
	return option_given(options, row->name) ? row->asks | sum_of_choices(options, row).asks : 0;
}

features options_ask(const Options *options)
{
	features asked = 0;
	for_each_in(const struct command_option, option, options->all)
		asked |= asked_by(options, option->row);
	return asked;
}

char *option_asking(const Options *options, features wanted)
{
	for_each_in(const struct command_option, option, options->all) {
		const struct option_row *row = option->row;
		if (!(asked_by(options, row) & wanted))
			continue;
		return row->asks & wanted ? g_strconcat("--", row->name, NULL)
					  : g_strconcat("--", row->name, "=",
							option_value(options, row->name), NULL);
	}
	return NULL;
}
