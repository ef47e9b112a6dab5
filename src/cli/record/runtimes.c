#include "runtimes.h"

#include "io/files.h"

#include <gelf.h>
#include <unistd.h>

// All but the advice are regular expressions. The switches are sought in the command line and in
// the environment.
static const struct runtime {
	const char *program;
	const char *naming;    // the switches that name its functions
	const char *unwinding; // unless one of these is there, stacks need frame pointers
	const char *advice;
} runtimes[] = {
	{ "^node(js)?$", "--perf[-_](basic[-_])?prof", "--perf[-_]prof",
	  "node names JavaScript functions only with --perf-basic-prof, which NODE_OPTIONS may "
	  "hold" },
	{ "^python[0-9.]*t?$", "-X ?perf|PYTHON(PERFSUPPORT|_PERF_JIT_SUPPORT)=[1-9]", "",
	  "Python names its functions only with -X perf_jit (from 3.13), or -X perf (from 3.12)" },
	{ "^java$", "\\+DumpPerfMapAtExit|perf-?(jvmti|map)", "(?!)",
	  "Java names its methods only with -XX:+PreserveFramePointer "
	  "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit (from 17)" },
};

static bool matches(const char *pattern, const char *text)
{
	return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

// Go keeps its unwind tables with the debug data, but always has frame pointers.
static bool is_go_without_unwind_tables(const char *program)
{
	int fd = file_open_regular(program, &(struct stat){ 0 }, NULL);
	if (fd < 0)
		return false;
	elf_version(EV_CURRENT);
	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
	size_t names = 0;
	elf_getshdrstrndx(elf, &names);
	bool is_go = false, has_tables = false;
	GElf_Shdr header;
	for (Elf_Scn *at = NULL; (at = elf_nextscn(elf, at)) && gelf_getshdr(at, &header);) {
		const char *name = elf_strptr(elf, names, header.sh_name) ?: "";
		is_go |= !strcmp(name, ".go.buildinfo");
		has_tables |= g_str_has_suffix(name, "debug_frame");
	}
	elf_end(elf);
	close(fd);
	return is_go && !has_tables;
}

// `program` is a path, or NULL if it is not found.
static struct runtime_needs needs_of_program(const char *name, const char *program,
					     const char *switches)
{
	for (size_t i = 0; i < G_N_ELEMENTS(runtimes); i++) {
		const struct runtime *runtime = &runtimes[i];
		if (matches(runtime->program, base_name(name)))
			return (struct runtime_needs){ !matches(runtime->unwinding, switches),
						       matches(runtime->naming, switches)
							       ? NULL
							       : runtime->advice };
	}
	return (struct runtime_needs){ .frame_pointers =
					       program && is_go_without_unwind_tables(program) };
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

struct runtime_needs needs_of_command(const char *const *command)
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
	struct runtime_needs needs = needs_of_program(name, program, switches->str);
	if (needs.advice || needs.frame_pointers || !interpreter)
		return needs;
	return needs_of_program(past_env((const char *const *)interpreter), NULL, switches->str);
}

struct runtime_needs needs_of_process(pid_t pid)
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
	return needs_of_program(name ?: "", link, switches->str);
}
