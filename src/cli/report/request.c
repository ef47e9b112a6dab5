// Settles what the options, the format and the terminal decide together.
#include "request.h"

#include "../terminal.h"
#include "../values.h"
#include "conflicts.h"
#include "question.h"
#include "usage.h"

#include <math.h>
#include <unistd.h>

// The overview is for a person who asked for nothing in particular.
static bool wants_overview(const Request *request)
{
	return view_asked_for(request->options) == VIEW_SUMMARY &&
	       !(request->style.asked & overview_format.lacks) &&
	       !request->sources.import.as_opreport && isatty(STDOUT_FILENO);
}

static bool choose_format(Request *request, GError **error)
{
	const char *name = option_value(request->options, "format");
	if (option_given(request->options, "xml")) {
		if (name && strcmp(name, "xml") != 0)
			return fail(error, "--xml contradicts --format=%s", name);
		name = "xml";
	}
	if (name)
		request->format = format_named(name);
	else if (request->output && !request->sources.import.as_opreport)
		request->format = format_of_file(request->output);
	else
		request->format = wants_overview(request) ? &overview_format : &text_format;
	if (!request->format) {
		g_autoptr(GString) names = g_string_new(NULL);
		for (const struct format *const *format = formats; *format; format++)
			g_string_append_printf(names, " %s", (*format)->name);
		return fail(error, "--format: \"%s\" is not one of:%s", name, names->str);
	}
	return !request->format->binary || request->output || !isatty(STDOUT_FILENO) ||
	       fail(error, "--format=%s is binary; give -o FILE, or redirect it",
		    request->format->name);
}

// The caller frees it.
static char *printable(const char *text)
{
	return span_escape_unprintable(span_of(text)) ?: g_strdup(text);
}

// The output never depends on the number of threads, so neither does its title.
static char *join_arguments(int argc, const char **argv, bool quoted)
{
	static const char plain[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "%+,-./:=@_";
	g_autoptr(GString) command = g_string_new(NULL);
	for (int i = 1; i < argc; i++) {
		bool needs_quotes = quoted && (!*argv[i] || argv[i][strspn(argv[i], plain)]);
		g_autofree char *word = needs_quotes ? g_shell_quote(argv[i]) : g_strdup(argv[i]);
		if (g_str_has_prefix(argv[i], "--jobs"))
			i += !strchr(argv[i], '=');
		else
			g_string_append_printf(command, "%s ", word);
	}
	return printable(command->str);
}

static GHashTable *given_options(const Options *options)
{
	GHashTable *given = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	g_autofree const char **names =
		(const char **)g_hash_table_get_keys_as_array(options->values, NULL);
	for (const char **name = names; *name; name++) {
		if (option_given(options, *name))
			g_hash_table_insert(given, (char *)*name,
					    printable(option_value(options, *name)));
	}
	g_autoptr(GString) arguments = g_string_new(NULL);
	for (unsigned i = 0; i < options->arguments->len; i++)
		g_string_append_printf(arguments, "%s%s", i ? "," : "",
				       (char *)options->arguments->pdata[i]);
	if (options->arguments->len)
		g_hash_table_insert(given, "", printable(arguments->str));
	return given;
}

static struct style style_of(const Request *request, int argc, const char **argv)
{
	const Options *options = request->options;
	bool has_braces = request->sources.comparison == COMPARE_BRACES;
	struct style style = { .asked = options_ask(options) | (has_braces ? BRACES : 0),
			       .header = !option_given(options, "no-header"),
			       .command = join_arguments(argc, argv, false),
			       .quoted_command = join_arguments(argc, argv, true),
			       .options = given_options(options),
			       .notices = request->notices };
	style.places.search_dirs = option_items(options, "search-dirs");
	style.places.base_dirs = option_items(options, "base-dirs");
	terminal_size(&style.width, &style.height);
	return style;
}

bool request_parse(Request *request, int argc, const char **argv, GError **error)
{
	enum { MOST_GROWTH = 10000 }; // percent
	bool as_opreport = !strcmp(base_name(argv[0]), "opreport");
	struct usage usage = report_usage(as_opreport);
	request->notices = g_ptr_array_new_with_free_func(g_free);
	const Options *options = request->options = options_parse(&usage, argc, argv, error);
	if (!options || options->answered)
		return options != NULL;

	struct query *query = &request->query;
	const char *output = option_value(options, "output-file");
	request->output = g_strcmp0(output, "-") ? output : NULL;
	request->fail_above = NAN;
	request->sources.import.as_opreport = as_opreport;
	if (!sources_parse(&request->sources, options, error))
		return false;
	request->style = style_of(request, argc, argv);
	sources_put_into(&request->sources, query);
	if (!choose_format(request, error) ||
	    !parse_query(query, options, request->format, error) ||
	    !option_percent(options, "fail-above", MOST_GROWTH, &request->fail_above, error))
		return false;
	// The overview takes what a summary takes, so that a command works in a pipe too.
	enum view_kind view = request->format == &overview_format ? VIEW_SUMMARY : query->view;
	if (!check_conflicts(options, request->style.asked, view, query, request->format, error))
		return false;
	request->sources.import.needs = needs_of(query, request->style.asked);
	request->pages = !request->output && !as_opreport && !option_given(options, "no-pager") &&
			 request->format != &overview_format && is_capable_terminal(STDOUT_FILENO);
	return true;
}

void request_clear(Request *request)
{
	sources_clear(&request->sources);
	query_clear(&request->query);
	g_clear_pointer(&request->options, options_free);
	g_clear_pointer(&request->notices, g_ptr_array_unref);
	g_clear_pointer(&request->style.options, g_hash_table_unref);
	g_clear_pointer((GPtrArray **)&request->style.places.search_dirs, g_ptr_array_unref);
	g_clear_pointer((GPtrArray **)&request->style.places.base_dirs, g_ptr_array_unref);
	g_free((char *)request->style.command);
	g_free((char *)request->style.quoted_command);
}
