// A profile that was loaded once, with everything in it, gives the answers that separate runs give.
#include "compiled.h"
#include "unit.h"

#include "../../src/cli/commands.h"
#include "../../src/cli/report/request.h"
#include "io/scratch.h"

enum { QUESTIONS = 80 };

#define FIXTURE(name) "fixtures/" name // Tests run at the top of the tree.

// A question takes one choice from each list. The empty ones make the plainer questions likelier.
static const char *const views[] = {
	"",
	"-l",
	"-l",
	"-c",
	"-c",
	"--tree=top-down",
	"--tree=graph",
	"-l --children",
	"--by=cpu",
	"--by=thread",
	"--by=process",
	"--by=command,symbol",
	"--by=image",
	"--by=time",
	"--by=time,symbol",
	"--by=label:route",
	"-c --by=label:tenant,symbol",
};
static const char *const views_of_lines[] = { "--by=line", "--by=file", "-d -g", "-c --by=line" };
static const char *const format_options[] = {
	"", "", "--format=csv", "--format=json", "--format=folded", "--format=dot"
};
static const char *const other_options[] = { "",
					     "",
					     "",
					     "",
					     "-t 10",
					     "--separate=tid",
					     "--merge=all",
					     "--global-percent",
					     "--weight=samples" };

#define pick(random, list) (list)[g_rand_int_range(random, 0, G_N_ELEMENTS(list))]

static uint32_t pick_below(GRand *random, uint32_t count)
{
	return (uint32_t)g_rand_int_range(random, 0, (int32_t)count);
}

static void append_quoted(GString *command, const char *start, const char *value)
{
	g_autofree char *word = g_strconcat(start, value, NULL), *quoted = g_shell_quote(word);
	g_string_append_printf(command, " %s", quoted);
}

// Goes by a label that some sample has.
static void append_tag(GString *command, GRand *random, const Profile *profile)
{
	struct labels labels =
		profile_context(profile, pick_below(random, profile->contexts->count))->labels;
	if (!labels.count)
		return;
	const struct label *label = &labels.each[pick_below(random, (uint32_t)labels.count)];
	if (label->key == KEY_TIME)
		return; // That tag acts during the import.
	if (label->key == KEY_NAMED) {
		g_autofree char *start = g_strdup_printf("label:%s=", label->name);
		append_quoted(command, start, label->text);
	} else if (label->key == KEY_COMMAND) {
		append_quoted(command,
			      g_rand_boolean(random) ? "comm:" : "comm-exclude:", label->text);
	} else {
		g_string_append_printf(command, " %s:%d", label_keys[label->key].stored, label->id);
	}
}

static void append_filter(GString *command, GRand *random, const Profile *profile)
{
	static const char *const filters[] = { "--include-symbols=", "--exclude-symbols=",
					       "--focus=", "--ignore=", "--hide=" };
	struct record record =
		records_get(profile->records, pick_below(random, profile->records->count));
	if (record.depth)
		append_quoted(
			command, pick(random, filters),
			location_symbol(profile, record.frames[pick_below(random, record.depth)])
				->shown);
}

// Returns NULL if its options do not go together. Each of them must exist.
static Task *parse(Request *request, const char *command, BinaryCache *binaries)
{
	g_auto(GStrv) words = NULL;
	g_assert_true(g_shell_parse_argv(command, NULL, &words, NULL));
	g_autoptr(GError) error = NULL;
	g_autoptr(Task) task = task_new(&report_usage, (const char **)words, binaries, &error);
	g_assert_no_error(error);
	return request_parse(request, task, &error) ? g_steal_pointer(&task) : NULL;
}

// Returns what the request prints, or NULL if it is refused. The caller frees the text.
static char *answer(Request *request, const Task *task, const Profile *profile)
{
	request->style.notices = NULL; // They speak of what was read.
	g_autoptr(GError) error = NULL;
	g_autoptr(View) view =
		profile ? view_new(profile, &task->query, task->notices, &error) : NULL;
	if (!view || (request->format->check && !request->format->check(view, &error)))
		return NULL;
	g_autoptr(Writer) out = writer_new(-1);
	request->format->write(out, view, &request->style);
	return g_strndup(out->data, out->used);
}

// Returns whether the question has an answer.
static bool answers_alike(const Profile *loaded, const char *command)
{
	g_autoptr(BinaryCache) binaries = binary_cache_new();
	Request request = { 0 };
	g_autoptr(Task) task = parse(&request, command, binaries);
	if (!task)
		return false;
	g_autoptr(GError) error = NULL;
	const Profile *own = task_read(task, NULL, &error) ? task->profile : NULL;
	// A run refuses to go by a label that its input lacks. To a loaded profile it is one more
	// that no sample has.
	if (!own && task->import.needs.required_keys)
		return false;
	g_autofree char *expected = answer(&request, task, own),
			*got = answer(&request, task, loaded);
	if (g_strcmp0(got, expected) != 0)
		g_error("%s\ngives, run alone:\n%s\nand once loaded:\n%s", command, expected, got);
	return expected != NULL;
}

static void ask_questions(const Profile *loaded, const char *start, bool of_lines)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(g_str_hash(g_test_get_path()));
	unsigned answered = 0, count = of_lines ? QUESTIONS / 4 : QUESTIONS;
	for (unsigned i = 0; i < count; i++) {
		g_autoptr(GString) command = g_string_new(start);
		g_string_append_printf(command, " %s",
				       of_lines ? pick(random, views_of_lines)
						: pick(random, views));
		g_string_append_printf(command, " %s", pick(random, format_options));
		g_string_append_printf(command, " %s", pick(random, other_options));
		for (uint32_t tags = pick_below(random, 3); tags; tags--)
			append_tag(command, random, loaded);
		if (!pick_below(random, 3))
			append_filter(command, random, loaded);
		answered += answers_alike(loaded, command->str);
	}
	g_assert_cmpuint(answered, >, count / 5);
}

static void load_once_and_ask(const char *arguments, bool has_lines)
{
	g_autofree char *start = g_strconcat("opreport-like ", arguments, NULL);
	g_autoptr(BinaryCache) binaries = binary_cache_new();
	g_autoptr(Task) task = parse(&(Request){ 0 }, start, binaries);
	g_assert_nonnull(task);
	struct import_options *options = &task->import;
	options->needs = (struct needs){ .symbols = true,
					 .calls = true,
					 .addresses = true,
					 .keys = BY_ALL_LABELS,
					 .most_slices = SLICES_OF_SEARCH };
	g_assert_true(task_read(task, NULL, NULL));
	Profile *loaded = task->profile;
	ask_questions(loaded, start, false);
	if (has_lines) {
		g_autoptr(Concerns) concerns = concerns_new(task->notices);
		options->concerns = concerns;
		options->needs.lines = true;
		g_assert_true(import_add_lines(loaded, options, task->notices, NULL));
		ask_questions(loaded, start, true);
	}
	scratch_remove_all();
}

TEST(questions, of_a_recording)
{
	load_once_and_ask("-p " FIXTURE("perf/root.tar.xz") " " FIXTURE("perf/fp-pie.data.xz"),
			  false);
}

TEST(questions, of_an_archive_with_lines)
{
	load_once_and_ask("archive:" FIXTURE("guide/before.tar.xz"), true);
}

TEST(questions, of_a_session)
{
	const char *directory = scratch_directory(NULL);
	g_autofree char *unpack = g_strconcat(
		"python3 -m tarfile -e " FIXTURE("threads.tar.xz") " ", directory, NULL);
	g_autofree char *session = g_strconcat("archive:", directory, "/threads", NULL);
	g_assert_true(shell(".", unpack));
	load_once_and_ask(session, true);
}

TEST(questions, of_a_pprof_file_with_labels)
{
	load_once_and_ask(FIXTURE("stored/0.3.0/labels.pb.gz"), false);
}

TEST(questions, of_a_pprof_file_with_threads)
{
	load_once_and_ask(FIXTURE("stored/0.1.0/threads.pb.gz"), false);
}

TEST(questions, of_a_pasted_report)
{
	load_once_and_ask(FIXTURE("expected/callgraph-threads.txt"), false);
}

TEST(questions, of_a_perf_report_that_is_cut_short)
{
	const char *text = "# Samples: 1K of event 'cycles'\n"
			   "# Event count (approx.): 1000\n"
			   "# Children      Self  Command  Shared Object  Symbol\n"
			   "    50.00%     2.00%  server   server         [.] main\n"
			   "    40.00%    30.00%  worker   libwork.so     [.] hash\n"
			   "    35.00%    25.00%  server   libwork.so     [.] parse\n"
			   "    20.00%     1.00%  worker   worker         [.] main\n"
			   "    10.00%    10.00%  backup   libwork.so     [.] store\n";
	g_autofree char *path = g_strconcat(scratch_directory(NULL), "/report.txt", NULL);
	g_assert_true(g_file_set_contents(path, text, -1, NULL));
	load_once_and_ask(path, false);
}

TEST(questions, of_script_text_with_many_threads)
{
	static const char *const commands[] = { "server", "worker", "backup" };
	static const char *const functions[] = { "parse", "hash", "store", "scan", "emit" };
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	g_autoptr(GString) text = g_string_new(NULL);
	for (unsigned i = 0; i < 300; i++) {
		uint32_t process = pick_below(random, 3), thread = pick_below(random, 3),
			 cpu = pick_below(random, 4);
		g_string_append_printf(text, "%s %u/%u [%03u] %u.000000: 1000 cycles:\n",
				       commands[process], 100 * (process + 1),
				       100 * (process + 1) + thread, cpu, i + 1);
		for (uint32_t depth = pick_below(random, 4); depth; depth--) {
			uint32_t function = pick_below(random, G_N_ELEMENTS(functions));
			g_string_append_printf(text, "\t%x %s+0x0 (/usr/lib/libwork.so)\n",
					       0x1000 * (function + 1), functions[function]);
		}
		g_string_append_printf(text, "\t500 main+0x0 (/usr/bin/%s)\n\n", commands[process]);
	}
	g_autofree char *path = g_strconcat(scratch_directory(NULL), "/script.txt", NULL);
	g_assert_true(g_file_set_contents(path, text->str, -1, NULL));
	load_once_and_ask(path, false);
}
