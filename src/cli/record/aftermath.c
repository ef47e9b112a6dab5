#include "aftermath.h"

#include "../commands.h"
#include "../terminal.h"
#include "base/notices.h"
#include "symbols/binary.h"

#include <errno.h>
#include <unistd.h>

bool keep_recording(const char *made, const char *output, GError **error)
{
	g_autofree char *old = g_strconcat(output, ".old", NULL);
	struct stat status;
	bool is_free = stat(output, &status) || !status.st_size || !rename(output, old);
	if (is_free && !rename(made, output))
		return true;
	const char *cause = g_strerror(errno);
	g_autofree char *spare = g_strdup_printf("%s.%d", output, getpid());
	if (rename(made, spare))
		return fail(error, "cannot write %s: %s", output, cause);
	return fail(error, "cannot %s %s: %s; the new recording is %s",
		    is_free ? "write" : "make a backup of", output, cause, spare);
}

// perf links a file into its cache where it can, and cp(1) would then overwrite both.
static bool replace_links_by_copies(const Profile *profile, BinaryCache *binaries)
{
	g_autoptr(Finder) finder = finder_new(binaries, &(struct search_places){ 0 }, NULL);
	bool done = true;
	for (image_id id = 0; finder && id < profile->images->count; id++) {
		const Binary *binary = profile_image(profile, id)->binary;
		const char *build_id = binary ? binary_build_id(binary) : NULL;
		g_autofree char *path =
			build_id ? finder_in_perf_cache(finder, build_id, "elf") : NULL;
		struct stat status;
		if (!path || stat(path, &status) || status.st_nlink < 2)
			continue;
		g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
		done &= file && g_file_set_contents_full(path, g_mapped_file_get_contents(file),
							 (gssize)g_mapped_file_get_length(file),
							 G_FILE_SET_CONTENTS_CONSISTENT,
							 (int)(status.st_mode & 0777), NULL);
	}
	return done;
}

void cache_images(const Profile *profile, BinaryCache *binaries)
{
	g_autoptr(GPtrArray) files = g_ptr_array_new();
	for (image_id id = 0; id < profile->images->count; id++) {
		const Binary *binary = profile_image(profile, id)->binary;
		if (binary && binary_file(binary) && binary_build_id(binary))
			g_ptr_array_add(files, (char *)binary_file(binary));
	}
	if (!files->len)
		return;
	g_ptr_array_add(files, NULL);
	g_autofree char *list = g_strjoinv(",", (char **)files->pdata);
	const char *command[] = { "perf", "buildid-cache", "--add", list, NULL };
	g_autofree char *said = NULL;
	int ending;
	if (!g_spawn_sync(NULL, (char **)command, NULL,
			  G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, NULL, &said,
			  &ending, NULL) ||
	    ending || strstr(said, "Couldn't add") || !replace_links_by_copies(profile, binaries))
		tell(WARNING,
		     "not all images could be copied into perf's cache, ~/.debug, so their "
		     "names last only until they are rebuilt");
}

static bool count_samples(Task *task, const char *path, const char *output, GError **error)
{
	task->import.needs = (struct needs){ .symbols = true, .calls = true };
	if (!task_parse(task, error) || !task_read(task, NULL, error))
		return false;
	// What is wrong with the recording itself, such as lost samples, no later report can mend.
	g_autofree char *about_it = g_strconcat(WARNING, path, ": ", NULL);
	for_each_pointer(const char, notice, task->notices) {
		if (g_str_has_prefix(notice, about_it))
			tell("", notice);
	}
	int64_t samples = 0;
	for (context_id id = 0; id < task->profile->contexts->count; id++)
		samples += task->profile->totals[id].samples.samples;
	g_autofree char *text =
		g_strdup_printf("recorded %" PRId64 " samples in %s", samples, output);
	tell("", text);
	return true;
}

void review_recording(const char *output, bool wall, bool overview, BinaryCache *binaries)
{
	// With a directory, no name is taken for an option or a tag.
	g_autofree char *path = g_strconcat(g_path_is_absolute(output) ? "" : "./", output, NULL);
	const char *words[] = { "opreport-like", path, wall && overview ? "--wall" : NULL, NULL };
	// Standard output is the command's.
	dup2(STDERR_FILENO, STDOUT_FILENO);
	g_autoptr(GError) error = NULL;
	g_autoptr(Task) task = task_new(&report_usage, words, binaries, &error);
	if (task && (overview ? run_report(task, &error) == EXIT_SUCCESS
			      : count_samples(task, path, output, &error)))
		cache_images(task->profile, binaries);
	if (error)
		tell(WARNING, error->message);
}
