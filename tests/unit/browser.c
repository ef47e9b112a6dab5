// Wherever random keys lead, the screen has the figures that the browser's command prints.
#include "unit.h"

#include "../../src/cli/annotate/reading.h"
#include "../../src/cli/browse/browser.h"
#include "../../src/cli/commands.h"
#include "../../src/cli/report/report.h"
#include "io/scratch.h"
#include "io/unpack.h"

enum { STOPS = 40, WIDTH = 400 }; // so wide that no column gives way

static Task *parse(const char *command, BinaryCache *binaries)
{
	g_auto(GStrv) words = NULL;
	g_assert_true(g_shell_parse_argv(command, NULL, &words, NULL));
	bool is_listing = !strcmp(words[1], "annotate");
	Task *task = task_new(is_listing ? &annotate_usage : &report_usage,
			      (const char **)words + is_listing, binaries, NULL);
	g_assert_nonnull(task);
	return task;
}

static void print_listing(Writer *out, Task *task)
{
	AnnotateRequest request = { 0 };
	g_assert_true(annotate_request_parse(&request, task, NULL) &&
		      read_for_annotation(task, &request, NULL));
	request.style.on_terminal = true;
	request.style.colour = false;
	request.style.width = WIDTH;
	request.style.places = task->places;
	struct listing_text text = { .out = out };
	const Table *table = task->view->table;
	g_autoptr(AssemblyListing) assembly =
		request.assembly ? assembly_listing_new(table, &request.style, task->notices, NULL)
				 : NULL;
	if (assembly)
		assembly_listing_show(&text, assembly);
	else
		g_assert_true(show_hot_source(&text, table, &request.style, task->notices, NULL));
}

static void print_report(Writer *out, Task *task)
{
	Request request = { 0 };
	g_assert_true(request_parse(&request, task, NULL) && task_read(task, NULL, NULL) &&
		      make_report_view(task, &request, NULL));
	request.style.on_screen = true;
	request.style.width = WIDTH;
	request.format->write(out, task->view, &request.style);
}

// Frees the text, and returns it with single blanks and without the marks of folds. The column of
// images goes too, and what tells namesakes apart: both depend on which other lines are shown.
static char *figures_and_names(char *text)
{
	g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
	long end = 0;
	for (char **line = lines; *line && **line != '\033'; line++) {
		const char *function = strstr(*line, "  function");
		const char *image = function ? strstr(function, "  image") : NULL;
		end = image ? image - *line : end;
		if (end && g_utf8_strlen(*line, -1) > end && !g_str_has_suffix(*line, "[self]"))
			*g_utf8_offset_to_pointer(*line, end) = '\0';
	}
	g_free(text);
	text = g_strjoinv("\n", lines);
	static const char *const rules[][2] = { { "(?m)^[-+] |(?<=[|`]-) |(?<=\\w)[<(].*| #\\d+",
						  "" },
						{ " +", " " },
						{ "(?m)^ | $", "" } };
	for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
		g_autoptr(GRegex) regex = g_regex_new(rules[i][0], 0, 0, NULL);
		g_autofree char *before = text;
		text = g_regex_replace(regex, before, -1, 0, rules[i][1], 0, NULL);
	}
	return text;
}

// A run of its own, which shares nothing with the browser. The caller frees the text.
static char *printed_by(const char *command)
{
	g_autoptr(BinaryCache) binaries = binary_cache_new();
	g_autoptr(Task) task = parse(command, binaries);
	g_autoptr(Writer) out = writer_new(-1);
	(g_str_has_prefix(command, "opreport-like annotate") ? print_listing : print_report)(out,
											     task);
	return figures_and_names(g_strndup(out->data, out->used));
}

// Returns how many lines it has compared. They must stand in the same order.
static unsigned compare(Browser *browser, unsigned height, GHashTable *texts)
{
	g_autoptr(Writer) out = writer_new(-1);
	uint32_t selected = browser_draw(browser, out, WIDTH, height, false);
	g_assert_true(selected == NO_ID || selected < height - 2);
	g_autofree char *screen = figures_and_names(g_strndup(out->data, out->used));
	g_autofree char *command = browser_command(browser);
	if (!g_hash_table_contains(texts, command))
		g_hash_table_insert(texts, g_strdup(command), printed_by(command));
	const char *text = g_hash_table_lookup(texts, command);
	g_auto(GStrv) lines = g_strsplit(screen, "\n", 0), printed = g_strsplit(text, "\n", 0);
	g_assert_cmpuint(g_strv_length(lines), ==, height + 1);
	unsigned count = 0;
	for (char **line = lines, **next = printed; **line != '\033'; line++) {
		if (!strpbrk(*line, G_CSET_DIGITS) || g_str_has_prefix(*line, "Left out"))
			continue;
		while (*next && strcmp(*line, *next) != 0)
			next++;
		if (!*next++)
			g_error("%s\nprints:\n%s\nwhich lacks \"%s\" of the screen:\n%s", command,
				text, *line, screen);
		count++;
	}
	return count;
}

// Each leaves the browser on a page, with no question open.
static const char *const gestures[] = {
	"\n", "\n",    "j\n", "jj\n", "g\n", "G\n", "k\n", "\177", "\177\177", "\177\177\177",
	"j",  "jjj",   "G",   "a",    "a",   "a\n", "l",   "t",    "t",        "j ",
	"s",  "s",     "e",   "m",    "i",   "w",   "f",   "F",    "jh",       "H",
	"+",  "T\n",   "bl",  "bi",   "bs",  "bf",  "bt",  "bm\n", "c jj\n",   "/a\n",
	"n",  "?\177",
};

static void walk(const char *arguments)
{
	g_autofree char *start = g_strconcat("opreport-like --browse ", arguments, NULL);
	g_autoptr(BinaryCache) binaries = binary_cache_new();
	g_autoptr(Task) task = parse(start, binaries);
	g_autoptr(Words) words = words_of_options(task->options, NULL);
	g_autoptr(Browser) browser = browser_new(words, false, binaries, NULL, NULL);
	g_assert_nonnull(browser);
	g_autoptr(GRand) random = g_rand_new_with_seed(g_str_hash(g_test_get_path()));
	g_autoptr(GHashTable) texts =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	unsigned compared = 0, stops = g_test_thorough() ? 25 * STOPS : STOPS;
	for (unsigned stop = 0; stop < stops; stop++) {
		for (const char *key =
			     gestures[g_rand_int_range(random, 0, G_N_ELEMENTS(gestures))];
		     *key; key++) {
			g_assert_true(browser_press(browser, *key));
			g_autoptr(Writer) out = writer_new(-1);
			browser_draw(browser, out, (unsigned)g_rand_int_range(random, 1, 100),
				     (unsigned)g_rand_int_range(random, 1, 30), true);
		}
		compared += compare(browser, (unsigned)g_rand_int_range(random, 8, 30), texts);
		// Filters pile up until little is left.
		for (int i = 0; stop % 10 == 9 && i < 30; i++)
			browser_press(browser, BACKSPACE);
	}
	g_assert_cmpuint(compared, >, 2 * (size_t)stops);
	g_assert_cmpuint(g_hash_table_size(texts), >=, 3);
	g_clear_pointer(&browser, browser_free);
	scratch_remove_all();
}

// It is read many times, so it is unpacked first.
static void walk_session(const char *fixture)
{
	g_autofree char *path = g_strdup_printf("fixtures/%s.tar.xz", fixture);
	g_autoptr(Stream) stream = stream_open(path, path, NULL);
	const char *directory = stream ? stream_unpack(stream, NULL) : NULL;
	g_assert_nonnull(directory);
	g_autofree char *archive = g_strdup_printf("archive:%s/%s", directory, base_name(fixture));
	walk(archive);
}

TEST(browser, on_an_archive_with_source)
{
	walk("archive:fixtures/guide/stock.tar.xz");
}

TEST(browser, on_a_recording)
{
	walk("-p fixtures/perf/root.tar.xz fixtures/perf/fp-pie.data.xz");
}

TEST(browser, on_a_comparison)
{
	walk("--baseline=archive:fixtures/guide/before.tar.xz archive:fixtures/guide/after.tar.xz");
}

TEST(browser, on_a_session_with_threads)
{
	walk_session("threads");
}

TEST(browser, on_a_session_with_two_events)
{
	walk_session("opreport/events");
}

TEST(browser, on_a_pasted_report)
{
	walk("fixtures/expected/callgraph-indexer.txt");
}

TEST(browser, on_a_pasted_report_of_perf)
{
	walk("fixtures/perf/report-children.txt");
}

TEST(browser, on_a_pprof_file_with_times)
{
	walk("fixtures/stored/0.5.0/slices.pb.gz");
}

TEST(browser, on_odd_names)
{
	const char *stacks =
		"main;it's;a,b;f(int, long) 600\nmain;it's;f(char) 100\nmain;x #2;$HOME `x` 200\n"
		"main;x;a.*;-l 90\nmain;x;a\\,b;image:x;[odd] 10\nmain;x;x;a,b;x 7\n";
	g_autofree char *path = g_strconcat(scratch_directory(NULL), "/stacks", NULL);
	g_assert_true(g_file_set_contents(path, stacks, -1, NULL));
	walk(path);
}
