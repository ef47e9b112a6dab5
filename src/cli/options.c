#include "options.h"

#include "model/spec.h"

#include <popt.h>
#include <stdio.h>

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

// popt reports an option by a positive number, which here leads into `rows`.
enum { FIRST_CODE = 1 };

// Returns popt's table. `rows` gets each option in turn, and `tables` owns the memory.
static const struct poptOption *make_table(const struct usage *usage, GPtrArray *rows,
					   GPtrArray *tables)
{
	GArray *top = g_array_new(true, true, sizeof(struct poptOption));
	g_ptr_array_add(tables, top);
	for (const struct option_group *group = usage->groups; group->rows; group++) {
		GArray *table = g_array_new(true, true, sizeof(struct poptOption));
		g_ptr_array_add(tables, table);
		for (const struct option_row *row = group->rows; row->name; row++) {
			struct poptOption option = { .longName = row->name,
						     .shortName = row->letter,
						     .argInfo = row->argument ? POPT_ARG_STRING
									      : POPT_ARG_NONE,
						     .val = FIRST_CODE + (int)rows->len,
						     .descrip = row->help,
						     .argDescrip = row->argument };
			g_array_append_val(table, option);
			g_ptr_array_add(rows, (void *)row);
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

static void add_value(Options *options, const struct option_row *row, char *value)
{
	GPtrArray *values = g_hash_table_lookup(options->values, row->name);
	if (value && !*value && takes_empty_for_none(row)) {
		g_ptr_array_set_size(values, 0);
		g_free(value);
	} else {
		g_ptr_array_add(values, value ?: g_strdup(""));
	}
}

static void answer(Options *options, const struct usage *usage, poptContext context)
{
	options->answered = true;
	if (option_given(options, "help")) {
		poptPrintHelp(context, stdout, 0);
		fputs(usage->epilogue, stdout);
	} else if (option_given(options, "usage")) {
		poptPrintUsage(context, stdout, 0);
	} else if (option_given(options, "version")) {
		puts(usage->version);
	} else {
		options->answered = false;
	}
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

// Returns the words that were given for an option with choices. The caller frees the array.
static GPtrArray *chosen_words(const Options *options, const struct option_row *row)
{
	if (row->choices && row->is_list)
		return option_items(options, row->name);
	GPtrArray *words = g_ptr_array_new();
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
	for (unsigned i = 0; i < options->rows->len; i++) {
		const struct option_row *row = options->rows->pdata[i];
		if (row->needs && option_given(options, row->name) &&
		    !option_given(options, row->needs))
			return fail(error, "--%s needs --%s", row->name, row->needs);
		g_autoptr(GPtrArray) words = chosen_words(options, row);
		for (unsigned w = 0; w < words->len; w++) {
			if (!find_choice(row, words->pdata[w]))
				return refuse_word(row, words->pdata[w], error);
		}
	}
	return true;
}

Options *options_parse(const struct usage *usage, int argc, const char **argv, GError **error)
{
	GPtrArray *rows = g_ptr_array_new();
	g_autoptr(GPtrArray) tables = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
	poptContext context = poptGetContext(NULL, argc, argv, make_table(usage, rows, tables),
					     POPT_CONTEXT_NO_EXEC);
	poptSetOtherOptionHelp(context, usage->synopsis);
	Options *options = g_new(Options, 1);
	*options = (Options){ g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
						    (GDestroyNotify)g_ptr_array_unref),
			      rows, g_ptr_array_new_with_free_func(g_free), false };
	for (unsigned i = 0; i < rows->len; i++)
		g_hash_table_insert(options->values,
				    (char *)((const struct option_row *)rows->pdata[i])->name,
				    g_ptr_array_new_with_free_func(g_free));
	int code;
	while ((code = poptGetNextOpt(context)) >= FIRST_CODE)
		add_value(options, rows->pdata[code - FIRST_CODE], poptGetOptArg(context));
	for (const char *argument; (argument = poptGetArg(context));)
		g_ptr_array_add(options->arguments, g_strdup(argument));
	if (code == -1) {
		answer(options, usage, context);
		if (!options->answered && !check_given(options, error))
			g_clear_pointer(&options, options_free);
	} else {
		(void)fail(error, "%s: %s; see --help",
			   poptBadOption(context, POPT_BADOPTION_NOALIAS), poptStrerror(code));
		g_clear_pointer(&options, options_free);
	}
	poptFreeContext(context);
	return options;
}

void options_free(Options *options)
{
	g_hash_table_unref(options->values);
	g_ptr_array_unref(options->rows);
	g_ptr_array_unref(options->arguments);
	g_free(options);
}

const GPtrArray *option_values(const Options *options, const char *name)
{
	static const GPtrArray none = { NULL, 0 };
	return g_hash_table_lookup(options->values, name) ?: &none;
}

const char *option_value(const Options *options, const char *name)
{
	const GPtrArray *values = option_values(options, name);
	return values->len ? values->pdata[values->len - 1] : NULL;
}

GPtrArray *option_items(const Options *options, const char *name)
{
	GPtrArray *items = g_ptr_array_new_with_free_func(g_free);
	split_list(option_value(options, name) ?: "", items);
	return items;
}

// Returns the union of the values and features of what was chosen.
static struct choice sum_of_choices(const Options *options, const struct option_row *row)
{
	struct choice sum = { 0 };
	g_autoptr(GPtrArray) words = chosen_words(options, row);
	for (unsigned i = 0; i < words->len; i++) {
		const struct choice *choice = find_choice(row, words->pdata[i]);
		sum.value |= choice->value;
		sum.asks |= choice->asks;
	}
	return sum;
}

unsigned option_choice(const Options *options, const char *name)
{
	for (unsigned i = 0; i < options->rows->len; i++) {
		const struct option_row *row = options->rows->pdata[i];
		if (!strcmp(row->name, name))
			return sum_of_choices(options, row).value;
	}
	return 0;
}

static features asked_by(const Options *options, const struct option_row *row)
{
	return option_given(options, row->name) ? row->asks | sum_of_choices(options, row).asks : 0;
}

features options_ask(const Options *options)
{
	features asked = 0;
	for (unsigned i = 0; i < options->rows->len; i++)
		asked |= asked_by(options, options->rows->pdata[i]);
	return asked;
}

char *option_asking(const Options *options, features wanted)
{
	for (unsigned i = 0; i < options->rows->len; i++) {
		const struct option_row *row = options->rows->pdata[i];
		if (!(asked_by(options, row) & wanted))
			continue;
		return row->asks & wanted ? g_strconcat("--", row->name, NULL)
					  : g_strconcat("--", row->name, "=",
							option_value(options, row->name), NULL);
	}
	return NULL;
}
