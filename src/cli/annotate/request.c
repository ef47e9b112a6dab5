#include "request.h"

#include "../commands.h"
#include "../terminal.h"
#include "io/files.h"

#include <unistd.h>

#define TERMINAL_THRESHOLD 0.5 // percent

// Scripts on a terminal ask for it, as they do for a report.
static const struct choice text_only[] = { { "text", .value = 0 }, { 0 } };

static const struct option_row showing[] = {
	{ "source", 's', NULL, .help = "source files with samples" },
	{ "assembly", 'a', NULL,
	  .help = "instructions with samples; with -s, source between them" },
	{ "children", 0, NULL, .help = "add the samples that passed through each line" },
	{ "inline", 0, NULL, .help = "list inlined functions on their own" },
	{ "output-dir", 'o', "DIR", .help = "write a file here for each source file" },
	{ "format", 0, "text", .help = "on a terminal too, the text that a pipe gets",
	  .choices = text_only },
	{ "demangle", 'D', "STYLE", .help = "none, normal, smart or short",
	  .choices = demanglings },
	{ "objdump", 0, "PROGRAM", .help = "disassemble with this program" },
	{ "objdump-params", 0, "WORDS", .help = "further arguments for objdump" },
	{ "no-pager", 0, NULL, .help = "do not page long output on a terminal" },
	{ 0 },
};

static const struct option_row choosing[] = {
	{ "threshold", 't', "PERCENT",
	  .help = "leave out functions below this share; in a pipe's source, files" },
	{ "include-symbols", 'i', "NAMES", .help = "count only these symbols" },
	{ "exclude-symbols", 'e', "NAMES", .help = "leave out these symbols" },
	{ "include-file", 0, "GLOBS", .help = "show only these source files" },
	{ "exclude-file", 0, "GLOBS", .help = "leave out these source files" },
	{ "exclude-dependent", 'x', NULL, .help = "leave out libraries and the kernel" },
	{ "focus", 0, "REGEX", .help = "keep samples with such a frame" },
	{ "ignore", 0, "REGEX", .help = "drop samples with such a frame" },
	{ "hide", 0, "REGEX", .help = "take such frames out of stacks" },
	{ "my-code", 0, "GLOBS", .help = "charge samples to the innermost line of your own code",
	  .may_lack_value = true },
	{ "merge", 'm', "LIST", .help = "add up by cpu,tid,tgid,unitmask,all", .choices = merges,
	  .is_list = true },
	{ "separate", 0, "LIST", .help = "a column for each tid, tgid or cpu",
	  .choices = separations, .is_list = true },
	{ "wall", 0, NULL, .help = "weigh stacks by their threads' time, running or not" },
	{ "off-cpu", 0, NULL, .help = "weigh stacks by the time that they spent switched out" },
	{ 0 },
};

static const struct option_row finding[] = {
	{ "search-dirs", 'd', "DIRS", .help = "look for source files here" },
	{ "base-dirs", 'b', "DIRS", .help = "cut these from the front of their names first" },
	{ 0 },
};

static const struct option_group groups[] = {
	{ "What to show:", showing },    { "Which samples to count:", choosing },
	{ "Finding sources:", finding }, { "Finding samples and names:", source_options },
	{ "Other:", common_options },    { 0 },
};

static const char epilogue[] =
	"\nExamples:\n"
	"  opreport-like annotate parse                   the hot lines of one function\n"
	"  opreport-like annotate --my-code               the lines that libraries work for\n"
	"  opreport-like annotate --children -i main      what each call in main costs\n"
	"  opreport-like annotate -as -i parse            one function, with its instructions\n"
	"  opreport-like annotate -b /build -d ~/src bug.tar.zst\n"
	"\nSee opreport-like-annotate(1) for the rest.\n";

const struct usage annotate_usage = { "opannotate", TAKES_INPUTS, groups, .epilogue = epilogue };

static bool check_options(const AnnotateRequest *request, const Task *task, GError **error)
{
	const Options *options = task->options;
	bool assembly = request->assembly;
	GPtrArray *merged = option_items(options, "merge");
	g_autofree char *directory =
		request->output_directory ? path_resolve("", request->output_directory) : NULL;
	const struct {
		bool broken;
		const char *message;
	} rules[] = {
		{ request->style.as_opannotate && !assembly && !option_given(options, "source"),
		  "you must specify at least --source or --assembly" },
		{ assembly && request->output_directory,
		  "--output-dir is meaningless with --assembly" },
		{ assembly && (option_given(options, "include-file") ||
			       option_given(options, "exclude-file")),
		  "--include-file and --exclude-file are meaningless with --assembly" },
		{ !assembly && (option_given(options, "objdump") ||
				has_any(request->style.objdump.parameters)),
		  "--objdump and --objdump-params are meaningless without --assembly" },
		{ !g_strcmp0(request->style.objdump.program, ""), "--objdump needs a program" },
		{ option_given(options, "base-dirs") && !option_given(options, "search-dirs"),
		  "--base-dirs is useless unless you specify --search-dirs" },
		{ g_ptr_array_find_with_equal_func(merged, "lib", g_str_equal, NULL) ||
			  g_ptr_array_find_with_equal_func(merged, "library", g_str_equal, NULL),
		  "--merge=lib is meaningless here, as applications are always merged" },
		{ task->query.comparison != COMPARE_NONE,
		  "{ } { } compares reports; annotate shows one profile" },
		{ !g_strcmp0(directory, "/"), "--output-dir=/ would overwrite the sources" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
		if (rules[i].broken)
			return fail(error, "%s", rules[i].message);
	}
	return true;
}

// As in opannotate, they are cut at commas and at blanks.
static GPtrArray *objdump_parameters(const Options *options)
{
	GPtrArray *words = options_new_list(options, g_free);
	const GPtrArray *items = option_items(options, "objdump-params");
	for (unsigned i = 0; i < items->len; i++) {
		struct span rest = span_of(items->pdata[i]);
		for (struct span word; (word = span_take_word(&rest)).size;)
			g_ptr_array_add(words, span_dup(word));
	}
	return words;
}

static const char *printable_command(const Options *options)
{
	g_autofree char *words = g_strjoinv(" ", options->words);
	g_autofree char *text = g_strconcat(words, " ", NULL);
	return options_keep(options, printable_line(span_of(text)));
}

static void parse_style(AnnotateRequest *request, const Options *options)
{
	bool as_opannotate = options->through_link;
	bool is_watched = !as_opannotate && !request->output_directory && isatty(STDOUT_FILENO);
	request->pages = is_watched && is_capable_terminal(STDOUT_FILENO) &&
			 !option_given(options, "no-pager");
	request->style = (struct annotation_style){
		.command = printable_command(options),
		.as_opannotate = as_opannotate,
		.on_terminal = is_watched && !option_given(options, "format"),
		.colour = wants_colour(STDOUT_FILENO),
		.has_threshold = option_given(options, "threshold"),
		.include_files = option_items(options, "include-file"),
		.exclude_files = option_items(options, "exclude-file"),
		.with_source = option_given(options, "source"),
		.objdump = { option_value(options, "objdump"), objdump_parameters(options) },
	};
	unsigned height;
	terminal_size(&request->style.width, &height);
}

// A word such as "time::now" is neither a tag nor an image.
static void take_plain_functions(AnnotateRequest *request, const Options *options)
{
	request->functions = options_new_list(options, g_free);
	for (unsigned i = 0; !options->through_link && i < options->arguments->len; i++) {
		const char *word = options->arguments->pdata[i];
		if (g_str_has_prefix(word + strcspn(word, ":"), "::") &&
		    !g_file_test(word, G_FILE_TEST_EXISTS)) {
			g_ptr_array_add(request->functions, g_strdup(word));
			g_ptr_array_remove_index(options->arguments, i--);
		}
	}
}

bool annotate_request_parse(AnnotateRequest *request, Task *task, GError **error)
{
	const Options *options = task->options;
	request->assembly = option_given(options, "assembly");
	request->output_directory = option_value(options, "output-dir");
	parse_style(request, options);
	take_plain_functions(request, options);
	if (!task_parse(task, error) || !check_options(request, task, error))
		return false;

	struct query *query = &task->query;
	query->view = VIEW_ROWS;
	query->keys = (struct row_keys){ GRAIN_SYMBOL, 0 };
	// A function waits only in what it calls, which --my-code charges to it already.
	query->children =
		option_given(options, "children") || (task->import.wall && !query->my_code);
	query->inlines = query->my_code || option_given(options, "inline");
	struct annotation_style *style = &request->style;
	style->short_names = query->short_names || !option_given(options, "demangle");
	style->demangling = task->import.demangling;
	style->threshold =
		style->on_terminal && !style->has_threshold ? TERMINAL_THRESHOLD : query->threshold;
	// A listing of source applies the threshold itself, and may do so to files.
	if (!request->assembly)
		query->threshold = 0;
	query_add_parts(query, 0);

	struct import_options *import = &task->import;
	import->as_companion = options->through_link;
	import->needs = (struct needs){
		.symbols = true,
		.addresses = true,
		.lines = !request->assembly,
		.inlines = query->inlines,
		.inlines_later = !request->assembly && (query->children || style->on_terminal),
		.calls = query->children || query_filters_stacks(query),
	};
	need_labels(&import->needs, query);
	// Stripped code reads best function by function, from a session too.
	if (request->assembly && import->unnamed == UNNAMED_BY_INPUT)
		import->unnamed = UNNAMED_FUNCTIONS;
	return true;
}
