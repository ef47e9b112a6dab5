#include "deferred.h"

#include "base/interner.h"

struct waiting_sample {
	uint64_t cookie, position;
	struct span text;
};

struct Deferred {
	pthread_mutex_t lock; // guards all that follows
	Interner *texts;      // owns the spans below
	Interner *frames;     // cookie -> struct span
	GArray *samples;
};

Deferred *deferred_new(void)
{
	Deferred *deferred = g_new(Deferred, 1);
	*deferred =
		(Deferred){ PTHREAD_MUTEX_INITIALIZER, interner_new(0),
			    interner_new(sizeof(struct span)), array_of(struct waiting_sample) };
	return deferred;
}

void deferred_free(Deferred *deferred)
{
	interner_free(deferred->texts);
	interner_free(deferred->frames);
	g_array_unref(deferred->samples);
	g_free(deferred);
}

static struct span keep_text(Deferred *deferred, struct span text)
{
	uint32_t id = interner_add(deferred->texts, text.at, text.size);
	return (struct span){ interner_key(deferred->texts, id), text.size };
}

void deferred_add_sample(Deferred *deferred, uint64_t cookie, uint64_t position, struct span sample)
{
	hold_lock(&deferred->lock);
	struct waiting_sample waiting = { cookie, position, keep_text(deferred, sample) };
	g_array_append_val(deferred->samples, waiting);
}

void deferred_add_frames(Deferred *deferred, uint64_t cookie, struct span frames)
{
	hold_lock(&deferred->lock);
	struct span *kept = interner_put(deferred->frames, &cookie, sizeof cookie);
	*kept = keep_text(deferred, frames);
}

static int compare_positions(const void *left, const void *right)
{
	const struct waiting_sample *a = left, *b = right;
	return COMPARE(a->position, b->position);
}

void deferred_join(Deferred *deferred, void (*take)(void *data, struct span sample), void *data)
{
	g_autoptr(GString) text = g_string_new(NULL);
	g_array_sort(deferred->samples, compare_positions);
	for_each_in(const struct waiting_sample, sample, deferred->samples) {
		g_string_append_len(g_string_truncate(text, 0), sample->text.at,
				    (gssize)sample->text.size);
		// There are no frames if the recording ended before the thread left the kernel.
		const struct span *frames =
			interner_put(deferred->frames, &sample->cookie, sizeof sample->cookie);
		g_string_append_len(text, frames->at, (gssize)frames->size);
		take(data, (struct span){ text->str, text->len });
	}
}
