#include "terminal.h"

#include "io/files.h"
#include "output/wrapping.h"

#include <errno.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

static unsigned message_width; // 0 for any

void wrap_messages(void)
{
	struct winsize size = { 0 };
	ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
	message_width = size.ws_col;
}

void tell(const char *kind, const char *message)
{
	g_autofree char *escaped = span_escape_unprintable(span_of(message));
	g_autofree char *text = g_strconcat("opreport-like: ", kind, escaped ?: message, NULL);
	Writer *lines = writer_new(-1);
	put_wrapped(lines, text, message_width ?: UINT_MAX);
	fwrite(lines->data, 1, lines->used, stderr);
	writer_free(lines);
}

void tell_notices(const GPtrArray *notices)
{
	for (unsigned i = 0; i < notices->len; i++)
		tell("", notices->pdata[i]);
}

bool is_capable_terminal(int fd)
{
	return isatty(fd) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

bool wants_colour(int fd)
{
	const char *no_colour = g_getenv("NO_COLOR");
	return is_capable_terminal(fd) && !(no_colour && *no_colour);
}

void terminal_size(unsigned *width, unsigned *height)
{
	struct winsize size = { 0 };
	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	*width = size.ws_col ?: 80;
	*height = size.ws_row ?: 24;
}

Progress *terminal_progress(void)
{
	return is_capable_terminal(STDERR_FILENO) ? progress_new(stderr) : NULL;
}

// Colours and the later bytes of a character take no room.
static size_t columns_of(struct span line)
{
	size_t columns = 0;
	bool in_colour = false;
	for (const char *at = line.at; at < span_end(line); at++) {
		in_colour |= *at == '\033';
		columns += !in_colour && (*at & 0xc0) != 0x80;
		in_colour &= *at != 'm';
	}
	return columns;
}

// One line is left for the prompt.
static bool fits_screen(struct span text)
{
	unsigned width, height;
	terminal_size(&width, &height);
	size_t lines = 1;
	for (struct span line; lines <= height && span_take_line(&text, &line);)
		lines += 1 + (MAX(columns_of(line), 1) - 1) / width;
	return lines <= height;
}

// As in git: $PAGER is a shell command, and "cat" or nothing turns paging off.
static const char *pager_command(void)
{
	const char *chosen = g_getenv("PAGER");
	if (chosen)
		return *chosen && strcmp(chosen, "cat") != 0 ? chosen : NULL;
	g_autofree char *less = g_find_program_in_path("less");
	return less ? "less" : NULL;
}

// Whether a shell command only runs less, by any name that links to it.
static bool runs_less(const char *command)
{
	g_auto(GStrv) words = NULL;
	if (strpbrk(command, "|&;<>()`#\n") || !g_shell_parse_argv(command, NULL, &words, NULL))
		return false;
	g_autofree char *found = g_find_program_in_path(words[0]);
	g_autofree char *real = found ? path_resolve("", found) : NULL;
	return !strcmp(base_name(words[0]), "less") || (real && !strcmp(base_name(real), "less"));
}

// A line that the first screen would not show is put a third of the way down, as far as the text
// reaches.
static char *command_showing(const char *command, const Pager *pager)
{
	unsigned width, height;
	terminal_size(&width, &height);
	long top = MIN((long)pager->line + 1 - height / 3, (long)pager->lines + 2 - height);
	return pager->line + 2 >= height && top > 1 && runs_less(command)
		       ? g_strdup_printf("%s +%ld", command, top)
		       : g_strdup(command);
}

static int start_if_long(void *data, struct span first_output)
{
	Pager *pager = data;
	const char *chosen = pager_command();
	if (!chosen || fits_screen(first_output))
		return STDOUT_FILENO;
	g_autofree char *line = command_showing(chosen, pager);
	const char *command[] = { "/bin/sh", "-c", line, NULL };
	// less is to show colours, and leave the report on the screen when it ends.
	g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LESS", "FRX", false);
	int input;
	if (!g_spawn_async_with_pipes(NULL, (char **)command, environment,
				      G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &pager->child, &input,
				      NULL, NULL, NULL))
		return STDOUT_FILENO;
	// Ctrl-C is the pager's now. If it ended us, the shell would take the terminal from under
	// it.
	signal(SIGINT, SIG_IGN);
	return input;
}

void pager_attach(Pager *pager, Writer *out)
{
	*pager = (Pager){ .out = out };
	out->choose_fd = start_if_long;
	out->chooser = pager;
}

bool pager_finish(Pager *pager, GError **error)
{
	enum { CANNOT_RUN = 126, NOT_FOUND = 127, SIGNALLED = 128 }; // as the shell exits
	if (!pager->child)
		return true;
	close(pager->out->fd);
	int ending = 0;
	while (waitpid(pager->child, &ending, 0) < 0 && errno == EINTR)
		continue;
	int status = WIFEXITED(ending) ? WEXITSTATUS(ending) : SIGNALLED + WTERMSIG(ending);
	// Ctrl-C is one way to leave a pager.
	if (!status || status == SIGNALLED + SIGINT)
		return true;
	if (status == CANNOT_RUN || status == NOT_FOUND)
		return fail(error, "cannot run the pager; set PAGER, or give --no-pager");
	return fail(error, "the pager failed with status %d; set PAGER, or give --no-pager",
		    status);
}
