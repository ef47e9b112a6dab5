// What samples carry besides their code and their event: a thread, a CPU, or any name and value
// that an input gives them. Rows, columns and tags can go by each.
#pragma once

#include "base/interner.h"
#include "model/times.h"

#define ANY (-1) // as an id: not recorded, or not told apart

// In the order in which they nest. A new key needs a row in `label_keys`, and an importer that sets
// it.
enum key { KEY_TIME, KEY_COMMAND, KEY_PROCESS, KEY_THREAD, KEY_CPU, KEY_STATE, KEY_NAMED, KEYS };

// Sets of keys.
enum {
	BY_TIME = 1 << KEY_TIME,
	BY_COMMAND = 1 << KEY_COMMAND,
	BY_PROCESS = 1 << KEY_PROCESS,
	BY_THREAD = 1 << KEY_THREAD,
	BY_CPU = 1 << KEY_CPU,
	BY_STATE = 1 << KEY_STATE,
	BY_NAMED = 1 << KEY_NAMED, // the labels that have a name of their own, as in a pprof file
	BY_NAMES_OF_THREADS =
		BY_COMMAND | BY_PROCESS | BY_THREAD, // rows by any of these show a command
	BY_IDS = BY_PROCESS | BY_THREAD | BY_CPU,
	BY_ALL_LABELS = (1 << KEYS) - 1,
};

// How a key is spelled.
struct label_key {
	const char *word;   // in --by, and in messages
	const char *stored; // in pprof files, and in the names and the JSON of classes
	const char *title;  // of its column, and in the JSON of rows; a slice has two
	const char *prefix; // before an id in a row's label; NULL if the values are no ids
	unsigned width;     // of its column
	const char *advice; // on how to get it
};

// By enum key, without KEY_NAMED.
extern const struct label_key label_keys[KEY_NAMED];

// What a thread was doing. Only --wall and --off-cpu tell.
enum state { NO_STATE, STATE_RUNNING, STATE_PREEMPTED, STATE_WAITING, STATES };
// The texts of such labels, which need not be the profile's own. NULL for NO_STATE.
extern const char *const state_words[STATES];
enum state state_named(const char *word);

// The text is a list of values for split_list().
enum { LABEL_LIST = 1 };

// Its bytes are compared, so it has no padding. In a profile the strings are the profile's own.
struct label {
	uint32_t key;         // enum key
	int32_t id;           // an id or an enum state; of KEY_NAMED, LABEL_LIST or 0
	const char *name;     // of KEY_NAMED; else NULL
	const char *text;     // the value where that is no id; else NULL
	const char *unit;     // if `text` is a number: its unit, which may be empty; else NULL
	struct stretch slice; // the value of KEY_TIME; else zeros
};

static inline struct label label_of_state(enum state state)
{
	return (struct label){ KEY_STATE, (int32_t)state, .text = state_words[state] };
}

// In order of key, and then of name. No two have the same of both.
struct labels {
	const struct label *each;
	size_t count;
};

// Returns NULL if there is none. `name` is NULL unless the key is KEY_NAMED.
const struct label *labels_find(struct labels labels, enum key key, const char *name);

static inline int32_t label_id(struct labels labels, enum key key)
{
	const struct label *label = labels_find(labels, key, NULL);
	return label ? label->id : ANY;
}

static inline const char *label_command(struct labels labels)
{
	const struct label *label = labels_find(labels, KEY_COMMAND, NULL);
	return label ? label->text : NULL;
}

// Its end is 0 if there is none.
static inline struct stretch label_slice(struct labels labels)
{
	const struct label *label = labels_find(labels, KEY_TIME, NULL);
	return label ? label->slice : (struct stretch){ 0, 0 };
}

enum state label_state(struct labels labels);

// Returns the set of their keys.
unsigned labels_keys(struct labels labels);

// Adds those of the labels that have one of the keys to a table without values, and returns the id
// of that set. Of named labels, only those in `names` are taken, unless that is NULL.
uint32_t labels_add(Interner *table, struct labels labels, unsigned keys, const GPtrArray *names);

static inline struct labels labels_in(const Interner *table, uint32_t id)
{
	return (struct labels){ interner_key(table, id),
				interner_key_size(table, id) / sizeof(struct label) };
}

// Equal results of one table are equal in all their bytes.
static inline struct labels labels_narrow(Interner *table, struct labels labels, unsigned keys,
					  const GPtrArray *names)
{
	return labels_in(table, labels_add(table, labels, keys, names));
}

// Returns the values of a named label, as texts. The caller frees them.
GPtrArray *label_values(const struct label *label);

// Takes a set of names, and says for a message which labels there are. The caller frees the text.
char *describe_label_names(GHashTable *names);

// The labels that most inputs have, in a form that is quick to fill in.
struct thread {
	const char *command; // NULL if it is not known
	int32_t pid, tid, cpu;
	enum state state;
	struct stretch slice; // its end is 0 if there is none
};

// The result lies in `room`.
struct labels labels_of_thread(struct thread thread, struct label room[KEYS]);
