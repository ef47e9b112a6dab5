// Settles what the options, the format and the terminal decide together.
#include "request.h"

#include "../terminal.h"
#include "conflicts.h"
#include "pitfalls.h"
#include "question.h"

#include <math.h>
#include <unistd.h>

// The overview is for a person who asked for nothing in particular.
static bool wants_overview(const Request *request, const Options *options)
{
	return request->style.on_screen && view_asked_for(options) == VIEW_SUMMARY &&
	       !(request->style.asked & overview_format.lacks);
}

static bool choose_format(Request *request, const Options *options, GError **error)
{
	const char *name = option_value(options, "format");
	if (option_given(options, "xml")) {
		if (name && strcmp(name, "xml") != 0)
			return fail(error, "--xml contradicts --format=%s", name);
		name = "xml";
	}
	request->style.on_screen = !name && !option_given(options, "output-file") &&
				   !options->through_link && isatty(STDOUT_FILENO);
	if (name)
		request->format = format_named(name);
	else if (request->output && !options->through_link)
		request->format = format_of_file(request->output);
	else
		request->format =
			wants_overview(request, options) ? &overview_format : &text_format;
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

static const char *printable(const Options *options, const char *text)
{
	return options_keep(options, span_escape_unprintable(span_of(text)) ?: g_strdup(text));
}

// The command line, as titles repeat it. It leaves out --jobs, so that the output is the same with
// any number of threads.
static const char *join_arguments(const Options *options, bool quoted)
{
	g_autoptr(GString) command = g_string_new(NULL);
	for (char **at = options->words + 1; *at; at++) {
		g_autofree char *word = quoted ? shell_word(*at) : g_strdup(*at);
		if (!g_str_has_prefix(*at, "--jobs"))
			g_string_append_printf(command, "%s ", word);
		else if (!strchr(*at, '=') && at[1])
			at++; // its value
	}
	return printable(options, command->str);
}

static GHashTable *given_options(const Options *options)
{
	GHashTable *given = g_hash_table_new(g_str_hash, g_str_equal);
	g_ptr_array_add(options_new_list(options, (GDestroyNotify)g_hash_table_unref), given);
	for_each_in(const struct command_option, option, options->all) {
		const char *name = option->row->name, *value = option_value(options, name);
		if (value)
			g_hash_table_insert(given, (char *)name, (char *)printable(options, value));
	}
	g_autoptr(GString) arguments = g_string_new(NULL);
	for (unsigned i = 0; i < options->arguments->len; i++)
		g_string_append_printf(arguments, "%s%s", i ? "," : "",
				       (char *)options->arguments->pdata[i]);
	if (options->arguments->len)
		g_hash_table_insert(given, "", (char *)printable(options, arguments->str));
	return given;
}

static struct style style_of(const Task *task)
{
	const Options *options = task->options;
	bool has_braces = task->query.comparison == COMPARE_BRACES;
	struct style style = { .asked = options_ask(options) | (has_braces ? BRACES : 0),
			       .header = !option_given(options, "no-header"),
			       .command = join_arguments(options, false),
			       .quoted_command = join_arguments(options, true),
			       .options = given_options(options),
			       .notices = task->notices };
	terminal_size(&style.width, &style.height);
	return style;
}

bool request_parse(Request *request, Task *task, GError **error)
{
	enum { MOST_GROWTH = 10000 }; // percent
	const Options *options = task->options;
	struct query *query = &task->query;
	const char *output = option_value(options, "output-file");
	request->output = g_strcmp0(output, "-") ? output : NULL;
	request->fail_above = NAN;
	if (!task_parse(task, error))
		return false;
	request->style = style_of(task);
	if (!choose_format(request, options, error) ||
	    !parse_query(query, options, request->format, error) ||
	    !option_percent(options, "fail-above", MOST_GROWTH, &request->fail_above, error))
		return false;
	// The overview takes what a summary takes, so that a command works in a pipe too.
	enum view_kind view = request->format == &overview_format ? VIEW_SUMMARY : query->view;
	if (!check_conflicts(options, request->style.asked, view, query, request->format, error))
		return false;
	for (enum side side = 0; query->comparison && side < SIDES; side++)
		drop_backups(task->specs[side], task->notices);
	task->import.as_opreport = options->through_link;
	task->import.needs = needs_of(query, request->style.asked);
	request->pages = !request->output && !options->through_link &&
			 !option_given(options, "no-pager") &&
			 request->format != &overview_format && is_capable_terminal(STDOUT_FILENO);
	return true;
}
