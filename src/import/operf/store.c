// Turns the file that perf wrote into a recording for a session. The work is that of an archive,
// of whose contents only the programs and their debug files are left out.
#include "import/operf.h"

#include "base/limits.h"
#include "import/contents.h"
#include "io/compressor.h"
#include "io/files.h"
#include "io/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static bool cannot_write(const char *path, int cause, GError **error)
{
	return fail(error, "cannot write %s: %s", path, g_strerror(cause));
}

static bool store_text(const char *directory, const char *name, const char *text, GError **error)
{
	g_autofree char *path = g_build_filename(directory, name, NULL);
	return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0666, error);
}

// The copy is dated as the end of the recording, which tells what files can have been part of it.
static bool store_samples(const char *directory, const struct pack_entry *entry, const char *raw,
			  bool is_private, GError **error)
{
	g_autofree char *path = g_build_filename(directory, RECORDING_SAMPLES ".zst", NULL);
	g_autoptr(Stream) in = stream_open(entry->file, NULL, error);
	if (!in)
		return false;
	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, is_private ? 0600 : 0666),
	    cause = 0;
	if (fd < 0)
		return cannot_write(path, errno, error);
	// Scripts record with sudo, and report without. If this fails, the file stays root's.
	uint64_t user;
	if (is_private && !geteuid() &&
	    span_to_number(span_of(g_getenv("SUDO_UID") ?: ""), 10, &user))
		(void)!fchown(fd, (uid_t)user, (gid_t)-1);
	g_autoptr(Compressor) out = compressor_new(fd, COMPRESSION_ZSTD, g_get_num_processors());
	char block[1 << 16];
	ssize_t size = 0;
	while (!cause && (size = stream_read(in, block, sizeof block, error)) > 0)
		cause = compressor_put(out, (struct span){ block, (size_t)size });
	cause = compressor_finish(out);
	struct stat status;
	if (!stat(raw, &status))
		futimens(fd, (struct timespec[]){ status.st_atim, status.st_mtim });
	cause = close(fd) ? errno : cause;
	return size >= 0 && (!cause || cannot_write(path, cause, error));
}

// The whole listing takes megabytes. Names come out the same from the functions that were hit, the
// kernel's markers, and the lines at which code gives way to data.
static bool store_kallsyms(const char *directory, const struct pack_entry *entry,
			   const Profile *profile, GError **error)
{
	g_autoptr(GBytes) listing = file_read(entry->file, error);
	if (!listing)
		return false;
	static const char *const markers[] = { "_text", "_stext", "_etext", "_einittext", "_end" };
	g_autoptr(GHashTable) wanted = g_hash_table_new(g_str_hash, g_str_equal);
	for (size_t i = 0; i < G_N_ELEMENTS(markers); i++)
		g_hash_table_add(wanted, (char *)markers[i]);
	for (symbol_id id = 0; id < profile->symbols->count; id++)
		g_hash_table_add(wanted, (char *)(profile_symbol(profile, id)->name ?: ""));
	g_autoptr(GString) kept = g_string_new(NULL);
	bool follows_code = true;
	for (struct span text = span_of_bytes(listing), line; span_take_line(&text, &line);) {
		struct span rest = line;
		span_take_word(&rest);
		struct span type = span_take_word(&rest);
		bool is_code = type.size && strchr("tTwW", *type.at);
		g_autofree char *name = span_dup(span_take_word(&rest));
		if (g_hash_table_contains(wanted, name) || (follows_code && !is_code))
			g_string_append_printf(kept, "%.*s\n", SPAN_ARG(line));
		follows_code = is_code;
	}
	return store_text(directory, RECORDING_KALLSYMS, kept->str, error);
}

// The maps and dumps of generated code lie in /tmp, and would not last.
static bool store_generated_code(const char *directory, const GPtrArray *items, GError **error)
{
	g_autoptr(GPtrArray) entries = g_ptr_array_new();
	g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);
	for_each_pointer(struct content, content, items) {
		if (content->kind != CONTENT_GENERATED_CODE)
			continue;
		g_autofree char *place = content->entry.place;
		content->entry.place = g_strconcat("/", base_name(place), NULL);
		if (g_hash_table_add(places, content->entry.place))
			g_ptr_array_add(entries, &content->entry);
	}
	return !entries->len || pack_write(&(Pack){ .path = directory }, entries, error);
}

// The user knows nothing of the file that perf wrote.
static void rename_input(GPtrArray *notices, const char *file)
{
	for (unsigned i = 0; i < notices->len; i++) {
		GString *text = g_string_new(notices->pdata[i]);
		g_string_replace(text, file, "the recording", 0);
		g_free(notices->pdata[i]);
		notices->pdata[i] = g_string_free(text, false);
	}
}

Profile *operf_recording_store(const OperfRecording *recording, const char *file,
			       const char *directory, BinaryCache *binaries, GPtrArray *notices,
			       GError **error)
{
	g_autoptr(Contents) contents = contents_new(false, false);
	g_autoptr(Concerns) concerns = concerns_new(notices);
	g_autoptr(Profile) profile = profile_new();
	g_autoptr(Spec) spec = spec_new();
	spec_add_value(spec, TAG_INPUT, file);
	const char *vmlinux = operf_recording_vmlinux(recording);
	struct import_options options = { .needs = { .symbols = true,
						     .calls = recording->callgraph },
					  .jobs = MIN(g_get_num_processors(), MAX_JOBS),
					  .vmlinux = vmlinux,
					  .kallsyms = vmlinux ? KALLSYMS : NULL,
					  .may_be_empty = true,
					  .by_operf = true,
					  .binaries = binaries,
					  .concerns = concerns,
					  .contents = contents };
	bool done = import_side(profile, SIDE_MAIN, spec, &options, notices, error);
	rename_input(notices, file);
	g_autoptr(GPtrArray) items = contents_finish(contents);
	for_each_pointer(const struct content, content, items) {
		if (done && content->kind == CONTENT_PROFILE)
			done = store_samples(directory, &content->entry, file,
					     recording->is_private, error);
		if (done && content->kind == CONTENT_KERNEL_SYMBOLS)
			done = store_kallsyms(directory, &content->entry, profile, error);
	}
	g_autofree char *description = operf_recording_describe(recording);
	if (!done || !store_generated_code(directory, items, error) ||
	    !store_text(directory, RECORDING_DESCRIPTION, description, error))
		return NULL;
	return g_steal_pointer(&profile);
}
