// Lines of opreport's that scripts look for. Unlike notices, they are printed at once, word for
// word, and on the stream where opreport prints them.
#include "listing.h"

#include "io/files.h"

#include <stdio.h>

static void print_path(FILE *out, const char *before, const char *path, const char *after)
{
	g_autofree char *escaped = span_escape_unprintable(span_of(path));
	fprintf(out, "%s%s%s\n", before, escaped ?: path, after);
}

void oprofile_tell_session_dir(const struct import *import, const char *directory)
{
	const struct import_options *options = import->options;
	if (!(options->as_opreport || options->as_companion) || options->session_dir)
		return;
	// opreport gives the real working directory, where GLib would give $PWD.
	g_autofree char *here = path_resolve("", ".");
	g_autofree char *absolute = g_canonicalize_filename(directory, here);
	print_path(stderr, "Using ", absolute,
		   options->as_opreport ? "/samples/ for samples directory."
					: "/samples/ for session-dir");
}

void listing_print_as_opreport(const Listing *listing)
{
	const struct import *import = listing->import;
	unsigned count = listing->files->len + listing->recordings->len;
	if (!import->options->as_opreport || !import->options->lists_sample_files || !count)
		return;
	g_autofree char *archive = import_shown_path(import, listing->images->archive ?: "");
	print_path(stdout, "Archive: ", archive, "");
	printf("Matched sample files: %u\n", count);
	for_each_in(const struct listed_file, file, listing->files) {
		g_autofree char *shown = import_shown_path(import, file->path);
		print_path(stdout, "", shown, "");
	}
	for_each_in(const struct listed_recording, recording, listing->recordings) {
		g_autofree char *shown = import_shown_path(import, recording->directory);
		print_path(stdout, "", shown, "");
	}
	fflush(stdout);
}
