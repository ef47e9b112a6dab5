// annotate from end to end: import, listing, output; then messages and the exit status.
#include "../commands.h"
#include "../destination.h"
#include "../terminal.h"
#include "analysis/view.h"
#include "base/notices.h"
#include "request.h"

#include <errno.h>

typedef struct {
	Profile *profile;
	char *archive_root;
	View *view;
	// One of these is made.
	SourceListing *source;
	AssemblyListing *assembly;
} Annotation;

static void annotation_clear(Annotation *annotation)
{
	g_clear_pointer(&annotation->source, source_listing_free);
	g_clear_pointer(&annotation->assembly, assembly_listing_free);
	g_clear_pointer(&annotation->view, view_free);
	g_clear_pointer(&annotation->profile, profile_free);
	g_free(annotation->archive_root);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Annotation, annotation_clear)

static bool has_selected_samples(const Table *table)
{
	for (row_id row = 0; row < rows_count(table->rows); row++) {
		if (!row_at(table->rows, row)->excluded && row_sides(table->totals, row))
			return true;
	}
	return false;
}

static bool annotate(AnnotateRequest *request, BinaryCache *binaries, Annotation *annotation,
		     GPtrArray *notices, GError **error)
{
	g_autoptr(Progress) progress = terminal_progress();
	request->sources.import.archive_root = &annotation->archive_root;
	annotation->profile = sources_read(&request->sources, binaries, progress, notices, error);
	if (!annotation->profile)
		return false;
	request->style.places.root = annotation->archive_root ?: request->style.places.root;
	unsigned enough = HOLDS_SAMPLE_ADDRESSES | (request->assembly ? 0 : HOLDS_SAMPLE_LINES);
	if (!profile_holds(annotation->profile, enough))
		return fail(error,
			    "annotate needs the address%s of each sample, which this input lacks; "
			    "use the recording itself",
			    request->assembly ? "" : " or line");
	annotation->view = view_new(annotation->profile, &request->query, notices, error);
	if (!annotation->view)
		return false;
	const Table *table = annotation->view->table;
	if (!has_selected_samples(table))
		return fail(error, "no symbol with samples is selected");
	if (!table_shown(table)->len)
		add_notice(notices, NOTE "no symbol reaches --threshold");
	if (request->assembly)
		annotation->assembly = assembly_listing_new(table, &request->style, notices, error);
	else
		annotation->source = source_listing_new(table, &request->style, notices, error);
	return annotation->assembly || annotation->source;
}

// Scripts look for this line of opannotate's.
static void tell_unreadable_as_opannotate(const SourceListing *listing)
{
	for (unsigned i = 0; i < source_listing_count(listing); i++) {
		struct listed_source file = source_listing_file(listing, i);
		if (!file.found)
			fprintf(stderr, "opannotate (warning): unable to open for reading: %s\n",
				file.name);
	}
}

static bool write_files(const AnnotateRequest *request, const SourceListing *listing,
			GError **error)
{
	for (unsigned i = 0; i < source_listing_count(listing); i++) {
		g_autofree char *path = g_build_filename(
			request->output_directory, source_listing_file(listing, i).path, NULL);
		g_autofree char *directory = g_path_get_dirname(path);
		if (g_mkdir_with_parents(directory, 0777))
			return fail(error, "cannot make %s: %s", directory, g_strerror(errno));
		g_auto(Destination) destination = { 0 };
		if (!destination_open(&destination, path, error))
			return false;
		source_listing_write_file(destination.out, listing, i);
		if (!destination_finish(&destination, error))
			return false;
	}
	return true;
}

static bool print(const AnnotateRequest *request, const Annotation *annotation, GError **error)
{
	g_auto(Destination) destination = { 0 };
	if (!destination_open(&destination, NULL, error))
		return false;
	Pager pager = { 0 };
	if (request->pages)
		pager_attach(&pager, destination.out);
	if (annotation->assembly)
		assembly_listing_write(destination.out, annotation->assembly);
	else
		source_listing_write(destination.out, annotation->source);
	bool written = destination_finish(&destination, error);
	return pager_finish(&pager, written ? error : NULL) && written;
}

int run_annotate(int argc, const char **argv, BinaryCache *binaries, GError **error)
{
	g_auto(AnnotateRequest) request = { 0 };
	if (!annotate_request_parse(&request, argc, argv, error))
		return EXIT_FAILURE;
	if (request.options->answered)
		return EXIT_SUCCESS;
	g_autoptr(GPtrArray) notices = g_ptr_array_new_with_free_func(g_free);
	g_auto(Annotation) annotation = { 0 };
	bool done = annotate(&request, binaries, &annotation, notices, error) &&
		    (request.output_directory ? write_files(&request, annotation.source, error)
					      : print(&request, &annotation, error));
	// These come last, where a long listing does not push them off the screen.
	if (annotation.source && request.style.as_opannotate)
		tell_unreadable_as_opannotate(annotation.source);
	tell_notices(notices);
	return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
