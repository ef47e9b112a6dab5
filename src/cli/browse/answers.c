#include "answers.h"

#include "../annotate/reading.h"
#include "../commands.h"
#include "../report/report.h"
#include "../terminal.h"
#include "io/scratch.h"

#include <sys/stat.h>

enum { MOST_IDLE_PROFILES = 3 }; // that no answer uses; a later one may

struct reading {
	char *words;
	Task *task; // owns the profile
};

struct Answers {
	BinaryCache *binaries;
	GPtrArray *answers, *readings;
	GHashTable *copies; // the name of a pipe -> the file that holds what it gave
	char *files;        // see describe_files()
	void (*tell_reading)(void);
	GThread *thread; // may be making the last answer's view
};

static void answer_free(Answer *answer)
{
	if (answer->task) {
		answer->task->profile = NULL; // It is a reading's.
		task_free(answer->task);
	}
	g_free(answer->command);
	g_free(answer->in_force);
	g_free(answer);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Answer, answer_free)

static void reading_free(void *data)
{
	struct reading *reading = data;
	task_free(reading->task);
	g_free(reading->words);
	g_free(reading);
}

Answers *answers_new(BinaryCache *binaries)
{
	Answers answers = { binaries, g_ptr_array_new_with_free_func((GDestroyNotify)answer_free),
			    g_ptr_array_new_with_free_func(reading_free),
			    .copies = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
							    g_free) };
	return g_memdup2(&answers, sizeof answers);
}

void answers_free(Answers *answers)
{
	answers_wait(answers);
	g_ptr_array_unref(answers->answers);
	g_ptr_array_unref(answers->readings);
	g_hash_table_unref(answers->copies);
	g_free(answers->files);
	g_free(answers);
}

void answers_announce_reading(Answers *answers, void (*tell)(void))
{
	answers->tell_reading = tell;
}

// A pipe can be read only once, so a copy stands in for it. The caller frees the word.
static char *with_lasting_input(Answers *answers, const char *word, GError **error)
{
	const char *equals = g_str_has_prefix(word, "--baseline=") ? strchr(word, '=') : NULL;
	const char *name = equals ? equals + 1 : word;
	char *copy = g_hash_table_lookup(answers->copies, name);
	struct stat status;
	if (!copy && (!strcmp(name, "-") || (!stat(name, &status) && S_ISFIFO(status.st_mode)))) {
		if (!(copy = scratch_save_input(name, error)))
			return NULL;
		g_hash_table_insert(answers->copies, g_strdup(name), copy);
	}
	return g_strdup_printf("%.*s%s", SPAN_ARG(span_between(word, name)), copy ?: name);
}

// Messages are not to speak of the copies. Frees the text, and returns another.
static char *with_given_names(const Answers *answers, char *text)
{
	GString *message = g_string_new(text);
	GHashTableIter each;
	g_hash_table_iter_init(&each, answers->copies);
	for (void *name, *copy; g_hash_table_iter_next(&each, &name, &copy);)
		g_string_replace(message, copy, strcmp(name, "-") ? name : "standard input", 0);
	g_free(text);
	return g_string_free(message, false);
}

static bool is_listing(const Words *command)
{
	return !strcmp(command->pdata[0], "annotate");
}

static Answer *parse(Answers *answers, const Words *command, GError **error)
{
	g_autoptr(Words) words = words_copy(NULL);
	words_add(words, "opreport-like", "");
	for (unsigned i = is_listing(command); i < command->len; i++) {
		char *word = with_lasting_input(answers, command->pdata[i], error);
		if (!word)
			return NULL;
		g_ptr_array_add(words, word);
	}
	g_ptr_array_add(words, NULL);
	g_autoptr(Answer) answer = g_new0(Answer, 1);
	Task *task = answer->task = task_new(is_listing(command) ? &annotate_usage : &report_usage,
					     (const char **)words->pdata, answers->binaries, error);
	if (!task || !(is_listing(command) ? annotate_request_parse(&answer->listing, task, error)
					   : request_parse(&answer->report, task, error)))
		return NULL;
	answer->report.style.on_screen = answer->listing.style.on_terminal = true;
	need_for_filters(&task->import.needs, &task->query);
	return g_steal_pointer(&answer);
}

// Symbols, calls and labels change no answer that does not ask for them. The rest may.
static bool has_enough(const struct needs *has, const struct needs *wants)
{
	return has->symbols >= wants->symbols && has->calls >= wants->calls &&
	       !(wants->keys & ~has->keys) && !(wants->required_keys & ~has->required_keys) &&
	       has->column_keys == wants->column_keys &&
	       (has->slice == wants->slice || !(wants->keys & BY_TIME)) &&
	       has->addresses == wants->addresses &&
	       has->addresses_for_lines <= wants->addresses_for_lines &&
	       has->lines == wants->lines && has->inlines == wants->inlines &&
	       has->own_files == wants->own_files && has->other_code == wants->other_code &&
	       has->only_my_images == wants->only_my_images;
}

// A text that changes when one of the main side's files does. The caller frees it.
static char *describe_files(const Profile *profile)
{
	GString *text = g_string_new(NULL);
	for_each_in(const struct run, run, profile->runs) {
		struct stat status;
		if (run->side == SIDE_MAIN && !stat(run->name, &status) && S_ISREG(status.st_mode))
			g_string_append_printf(
				text, "%s %jd %jd.%ld\n", run->name, (intmax_t)status.st_size,
				(intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
	}
	return g_string_free(text, false);
}

// Returns the task that has read the inputs for such a command.
static Task *read_for(Answers *answers, const Words *command, const Task *asking, GError **error)
{
	g_autoptr(Words) words = words_of_reading(command);
	g_autofree char *text = words_text(words);
	for_each_pointer(const struct reading, reading, answers->readings) {
		if (!strcmp(reading->words, text) &&
		    has_enough(&reading->task->import.needs, &asking->import.needs))
			return reading->task;
	}
	g_autoptr(Answer) reader = parse(answers, command, error);
	g_autoptr(Task) task = reader ? g_steal_pointer(&reader->task) : NULL;
	g_autoptr(Progress) progress = answers->tell_reading ? NULL : terminal_progress();
	if (answers->tell_reading)
		answers->tell_reading();
	if (!task || !task_read(task, progress, error))
		return NULL;
	g_autofree char *files = describe_files(task->profile);
	answers->files = answers->files ?: g_strdup(files);
	if (strcmp(files, answers->files) != 0)
		return fail_null(error,
				 "this step must read the input again, which has changed since "
				 "the start; quit, and browse it anew");
	struct reading reading = { g_steal_pointer(&text), g_steal_pointer(&task) };
	g_ptr_array_add(answers->readings, g_memdup2(&reading, sizeof reading));
	return reading.task;
}

const Profile *answers_read(Answers *answers, const Words *command)
{
	answers_wait(answers);
	g_autoptr(Answer) answer = parse(answers, command, NULL);
	const Task *reader = answer ? read_for(answers, command, answer->task, NULL) : NULL;
	return reader ? reader->profile : NULL;
}

// NULL if there is none.
static Answer *find_answer(Answers *answers, const Words *command)
{
	answers_wait(answers);
	g_autofree char *text = words_text(command);
	for_each_pointer(Answer, answer, answers->answers) {
		if (answer->task->view && !strcmp(answer->command, text))
			return answer;
	}
	return NULL;
}

// Adds an answer that lacks only its view.
static Answer *add_answer(Answers *answers, const Words *command, GError **error)
{
	g_autoptr(Answer) answer = parse(answers, command, error);
	const Task *reader = answer ? read_for(answers, command, answer->task, error) : NULL;
	if (!reader)
		return NULL;
	Task *task = answer->task;
	task->profile = reader->profile;
	answer->listing.style.places = task->places = reader->places;
	for_each_pointer(const char, notice, reader->notices)
		g_ptr_array_add(task->notices, with_given_names(answers, g_strdup(notice)));
	g_autoptr(Words) in_force = words_in_force(command);
	answer->command = words_text(command);
	answer->in_force = words_text(in_force);
	g_ptr_array_add(answers->answers, answer);
	return g_steal_pointer(&answer);
}

Answer *answers_ask(Answers *answers, const Words *command, GError **error)
{
	Answer *answer = find_answer(answers, command);
	if (answer)
		return answer;
	answer = add_answer(answers, command, error);
	if (answer &&
	    (is_listing(command) ? make_annotation_view(answer->task, &answer->listing, error)
				 : make_report_view(answer->task, &answer->report, error)))
		return answer;
	if (error)
		(*error)->message = with_given_names(answers, (*error)->message);
	return NULL;
}

static void *make_view_meanwhile(void *data)
{
	Answer *answer = data;
	make_report_view(answer->task, &answer->report, NULL);
	return NULL;
}

void answers_prepare(Answers *answers, const Words *command)
{
	Answer *answer = find_answer(answers, command) ? NULL : add_answer(answers, command, NULL);
	if (answer)
		answers->thread = g_thread_try_new(NULL, make_view_meanwhile, answer, NULL);
}

void answers_wait(Answers *answers)
{
	if (answers->thread)
		g_thread_join(g_steal_pointer(&answers->thread));
}

unsigned answers_count(const Answers *answers)
{
	return answers->answers->len;
}

void answers_keep(Answers *answers, unsigned count)
{
	if (count < answers->answers->len)
		answers_wait(answers);
	g_ptr_array_set_size(answers->answers, (int)count);
	for (unsigned i = answers->readings->len, idle = 0; i--;) {
		const struct reading *reading = answers->readings->pdata[i];
		bool is_used = false;
		for_each_pointer(const Answer, answer, answers->answers)
			is_used |= answer->task->profile == reading->task->profile;
		if (!is_used && ++idle > MOST_IDLE_PROFILES)
			g_ptr_array_remove_index(answers->readings, i);
	}
}
