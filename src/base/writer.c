#include "base/writer.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

enum { FILE_BUFFER = 1 << 18, MEMORY_BUFFER = 256, WORTH_A_WRITE = 1 << 14 };

Writer *writer_new(int fd)
{
	// Writers of different threads share no cache line, as `used` changes all the time.
	Writer *out = cache_aligned_new(1, sizeof *out);
	out->fd = fd;
	out->size = fd < 0 ? MEMORY_BUFFER : FILE_BUFFER;
	out->data = g_malloc(out->size);
	return out;
}

void writer_free(Writer *out)
{
	g_free(out->data);
	free(out);
}

static void write_all(Writer *out, const char *bytes, size_t size)
{
	for (size_t done = 0; done < size && !out->failure;) {
		ssize_t written = write(out->fd, bytes + done, size - done);
		if (written >= 0)
			done += (size_t)written;
		else if (errno == EAGAIN) // Whoever gave us the stream has made it non-blocking.
			poll(&(struct pollfd){ .fd = out->fd, .events = POLLOUT }, 1, -1);
		else if (errno != EINTR)
			out->failure = errno;
	}
}

void writer_flush(Writer *out)
{
	if (out->choose_fd)
		out->fd = out->choose_fd(out->chooser, (struct span){ out->data, out->used });
	out->choose_fd = NULL;
	write_all(out, out->data, out->used);
	out->used = 0;
}

void put_large(Writer *out, const void *bytes, size_t size)
{
	if (out->fd < 0 || out->choose_fd || size < WORTH_A_WRITE)
		return put_bytes(out, bytes, size);
	writer_flush(out);
	write_all(out, bytes, size);
}

void writer_make_room(Writer *out, size_t size)
{
	if (out->fd >= 0)
		writer_flush(out);
	if (size > out->size - out->used) {
		out->size = MAX(out->size * 2, out->used + size);
		out->data = g_realloc(out->data, out->size);
	}
}

struct span decimal_digits(char room[MOST_DIGITS], int64_t number)
{
	char *end = room + MOST_DIGITS, *at = end;
	uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
	do
		*--at = (char)('0' + rest % 10);
	while (rest /= 10);
	if (number < 0)
		*--at = '-';
	return span_between(at, end);
}

size_t put_number(Writer *out, int64_t number)
{
	char room[MOST_DIGITS];
	struct span digits = decimal_digits(room, number);
	put_bytes(out, digits.at, digits.size);
	return digits.size;
}

void put_hex(Writer *out, uint64_t number, unsigned least_digits)
{
	char room[2 * sizeof number], *end = room + sizeof room, *at = end;
	for (; number || at > end - least_digits; number /= 16)
		*--at = "0123456789abcdef"[number % 16];
	put_bytes(out, at, (size_t)(end - at));
}

size_t put_format(Writer *out, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	put_text(out, text);
	return strlen(text);
}

void put_markup(Writer *out, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *text = g_markup_vprintf_escaped(format, arguments);
	va_end(arguments);
	put_text(out, text);
}
