#include "runtimes.h"

#include "io/files.h"

#include <unistd.h>

// All but the advice are regular expressions. The switches are sought in the command line and in
// the environment.
static const struct runtime {
	const char *program;
	const char *naming; // the switches that name its functions
	const char *advice;
} runtimes[] = {
	{ "^node(js)?$", "--perf[-_](basic[-_])?prof",
	  "node names JavaScript functions only with --perf-basic-prof, which NODE_OPTIONS may "
	  "hold" },
	{ "^python[0-9.]*t?$", "-X ?perf|PYTHON(PERFSUPPORT|_PERF_JIT_SUPPORT)=[1-9]",
	  "Python names its functions only with -X perf_jit (from 3.13), or -X perf (from 3.12)" },
	{ "^java$", "\\+DumpPerfMapAtExit|perf-?(jvmti|map)",
	  "Java names its methods only with -XX:+PreserveFramePointer "
	  "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit (from 17)" },
};

static bool matches(const char *pattern, const char *text)
{
	return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

static const char *advice_for_program(const char *name, const char *switches)
{
	for (size_t i = 0; i < G_N_ELEMENTS(runtimes); i++) {
		if (matches(runtimes[i].program, base_name(name)))
			return matches(runtimes[i].naming, switches) ? NULL : runtimes[i].advice;
	}
	return NULL;
}

// Returns the words of a script's "#!" line, or NULL.
static char **interpreter_of(const char *program)
{
	char head[256] = "";
	int fd = program ? file_open_regular(program, &(struct stat){ 0 }, NULL) : -1;
	if (fd < 0)
		return NULL;
	bool is_script = read(fd, head, sizeof head - 1) > 0 && g_str_has_prefix(head, "#!");
	close(fd);
	head[strcspn(head, "\n")] = '\0';
	char **words = NULL;
	if (is_script)
		g_shell_parse_argv(head + strlen("#!"), NULL, &words, NULL);
	return words;
}

// Returns the name of the program that `env`, with its options and variables, would run.
static const char *past_env(const char *const *words)
{
	if (strcmp(base_name(*words), "env") != 0)
		return *words;
	for (const char *const *word = words + 1; *word; word++) {
		if (**word != '-' && !strchr(*word, '='))
			return *word;
	}
	return *words;
}

const char *advice_for_command(const char *const *command)
{
	const char *name = past_env(command);
	g_autofree char *program = g_find_program_in_path(name);
	g_auto(GStrv) interpreter = interpreter_of(program);
	g_autoptr(GString) switches = g_string_new(NULL);
	const char *const *lists[] = { command, (const char *const *)interpreter,
				       (const char *const *)environ };
	for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
		for (const char *const *word = lists[i]; word && *word; word++)
			g_string_append_printf(switches, "%s ", *word);
	}
	// A script may be a runtime by its own name, as pyenv's "python3" is.
	const char *advice = advice_for_program(name, switches->str);
	if (advice || !interpreter)
		return advice;
	return advice_for_program(past_env((const char *const *)interpreter), switches->str);
}

const char *advice_for_process(pid_t pid)
{
	g_autoptr(GString) switches = g_string_new(NULL);
	static const char *const lists[] = { "cmdline", "environ" };
	for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
		g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, lists[i]), *text = NULL;
		size_t size = 0;
		g_file_get_contents(path, &text, &size, NULL);
		for (size_t at = 0; at < size; at++)
			g_string_append_c(switches, text[at] ?: ' ');
	}
	g_autofree char *link = g_strdup_printf("/proc/%d/exe", pid);
	g_autofree char *name = g_file_read_link(link, NULL);
	return advice_for_program(name ?: "", switches->str);
}
