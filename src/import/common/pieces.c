#include "pieces.h"

#include "base/limits.h"
#include "base/parallel.h"

enum { PIECE_SIZE = 1 << 18 };

struct job {
	struct import *import;
	Stream *stream;
	Tallies *tallies;
	const struct text_format *format;
	void *importer;

	pthread_mutex_t lock; // guards the stream and what follows
	GString *carried;     // the start of the next piece
	GArray *pieces;       // what became of each
	bool ended;
	GError *error;
};

struct span whole_lines(struct span head)
{
	const char *end = head.size == STREAM_HEAD_SIZE ? memrchr(head.at, '\n', head.size) : NULL;
	return end ? span_between(head.at, end) : head;
}

// The start of the last complete line that begins an item; 0 if only the first does.
static size_t last_boundary(const struct job *job, struct span text)
{
	const char *end = memrchr(text.at, '\n', text.size);
	for (const char *before; end && (before = memrchr(text.at, '\n', (size_t)(end - text.at)));
	     end = before) {
		struct span line = span_between(before + 1, end);
		line.size -= span_ends(line, "\r");
		if (!job->format->starts_item ||
		    job->format->starts_item(job->importer, line,
					     span_between(end + 1, span_end(text))))
			return (size_t)(before + 1 - text.at);
	}
	return 0;
}

// Called with the lock held.
static bool take_piece(struct job *job, GString *text)
{
	g_string_append_len(g_string_truncate(text, 0), job->carried->str,
			    (gssize)job->carried->len);
	size_t cut = 0;
	while (!cut && !job->ended) {
		size_t used = text->len, wanted = MAX(PIECE_SIZE, used);
		ssize_t got = -1;
		if (used > MAX_LINE_BYTES)
			(void)fail(&job->error,
				   "%s: a line or a sample is longer than the limit of %d bytes",
				   stream_name(job->stream), MAX_LINE_BYTES);
		else
			got = stream_read(job->stream,
					  g_string_set_size(text, used + wanted)->str + used,
					  wanted, &job->error);
		g_string_truncate(text, got < 0 ? 0 : used + (size_t)got);
		job->ended = got < (ssize_t)wanted;
		cut = job->ended ? text->len
				 : last_boundary(job, (struct span){ text->str, text->len });
	}
	g_string_append_len(g_string_truncate(job->carried, 0), text->str + cut,
			    (gssize)(text->len - cut));
	import_show_progress(job->import, job->stream, READING_SAMPLES);
	return g_string_truncate(text, cut)->len > 0;
}

static void work(void *data, size_t index, unsigned worker)
{
	(void)index;
	struct job *job = data;
	g_autoptr(GString) text = g_string_new(NULL);
	pthread_mutex_lock(&job->lock);
	while (take_piece(job, text)) {
		unsigned number = job->pieces->len;
		g_array_set_size(job->pieces, number + 1);
		struct piece piece = { .rest = { text->str, text->len }, .is_last = job->ended };
		pthread_mutex_unlock(&job->lock);
		tally_begin_piece(&job->tallies->each[worker], number);
		job->format->parse(job->importer, worker, &piece);
		pthread_mutex_lock(&job->lock);
		g_array_index(job->pieces, struct piece, number) = piece;
		if (piece.too_deep) {
			job->ended = true;
			g_string_truncate(job->carried, 0);
		}
	}
	pthread_mutex_unlock(&job->lock);
}

bool read_pieces(struct import *import, Stream *stream, Tallies *tallies,
		 const struct text_format *format, void *importer, GError **error)
{
	g_autoptr(GString) carried = g_string_new(NULL);
	g_autoptr(GArray) pieces = array_of(struct piece);
	struct job job = { import,  stream, tallies, format, importer, PTHREAD_MUTEX_INITIALIZER,
			   carried, pieces, false,   NULL };
	parallel_for(tallies->count, tallies->count, work, &job);
	if (job.error) {
		g_propagate_error(error, job.error);
		return false;
	}
	uint64_t lines = 0, strange = 0, first = 0;
	for_each_in(const struct piece, piece, pieces) {
		first = strange || !piece->strange_lines ? first : lines + piece->first_strange;
		strange += piece->strange_lines;
		lines += piece->lines;
		if (piece->too_deep)
			return fail(error,
				    "%s:%" PRIu64 ": a stack is deeper than the limit of %d frames",
				    stream_name(stream), lines, MAX_STACK_DEPTH);
	}
	if (!strange)
		return true;
	import_lose(import, DAMAGED);
	g_autofree char *where = g_strdup_printf(":%" PRIu64, first);
	import_tell(import,
		    &(struct concern){ stream_name(stream), (double)strange, (double)lines, where },
		    WARNING "{input}{where}: left out a line that is not %s ({part} such "
			    "of {whole} lines)",
		    format->name);
	return true;
}
