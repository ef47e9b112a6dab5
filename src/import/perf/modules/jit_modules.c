#include "jit_modules.h"

#include "../../common/image_search.h"
#include "io/files.h"
#include "jit_files.h"
#include "jitdump.h"

// A runtime maps its jitdump file and begins to write it within this many nanoseconds.
#define OPENING_TIME ((uint64_t)10 * 1000 * 1000 * 1000)

uint32_t jit_add_map(PerfImages *images, int32_t pid, uint64_t life, uint64_t born)
{
	g_autofree char *path = g_strdup_printf("/tmp/perf-%d.map", pid);
	return perf_images_add(
		images, span_of(path),
		&(struct file_identity){ .generation = life, .start = born, .kind = KIND_JIT_MAP });
}

bool jit_code_may_lie_in(const PerfImages *images, uint32_t module)
{
	const struct perf_image *image = images->modules->all->pdata[module];
	return image->identity.kind == KIND_JIT_MAP ||
	       g_str_has_prefix(image->module.path, "/memfd:");
}

void jit_open_map(PerfImages *images, struct perf_image *image)
{
	struct module *module = &image->module;
	int32_t pid;
	if (!jit_file_is(span_of(module->path), "perf-", ".map", &pid))
		return;
	struct jit_file file = jit_file_find(images, module->path, pid);
	g_autofree char *path = file.path;
	module->base = FROM_BIAS;
	if (!path || file.is_doubtful) {
		module->problem = path ? IMAGE_LATER_JIT_MAP : IMAGE_NO_JIT_MAP;
		return;
	}
	module->binary = finder_open_jit_map(images->finder, path);
	module->problem = module->binary ? IMAGE_FINE : listing_problem(path);
	module->found = g_steal_pointer(&path);
	image->is_where_written = file.is_where_written;
}

bool jit_map_is_stale(const PerfImages *images, const struct perf_image *image)
{
	int32_t pid;
	return image->is_where_written &&
	       jit_file_is(span_of(image->module.path), "perf-", ".map", &pid) &&
	       jit_file_predates(images, image->module.found, pid, image->identity.start);
}

bool jit_is_injected(struct span path)
{
	g_autofree char *copy = span_find(path, "/jitted-") ? span_dup(path) : NULL;
	return copy && g_regex_match_simple("/jitted-[0-9]+-[0-9]+(\\.so)?$", copy, G_REGEX_RAW, 0);
}

uint32_t jit_add_injected(PerfImages *images, struct span path, struct file_identity *identity)
{
	// perf makes up the generation, and leaves out the extension for code that has moved.
	identity->generation = 0;
	identity->kind = KIND_FILE;
	g_autofree char *whole =
		g_strdup_printf("%.*s%s", SPAN_ARG(path), span_ends(path, ".so") ? "" : ".so");
	return perf_images_add(images, span_of(whole), identity);
}

bool jit_is_dump(struct span path)
{
	int32_t pid;
	return jit_file_is(path, "jit-", ".dump", &pid);
}

static bool shares_clock(const Recording *recording, const struct jitdump *dump)
{
	return recording->is_monotonic && recording_has_times(recording) && !dump->counts_cycles;
}

// Where both have one clock, that tells better than the file's date whose file it is.
static bool is_of_other_process(const Recording *recording, const struct jitdump *dump,
				uint64_t mapped, bool is_doubtful)
{
	if (!mapped || !shares_clock(recording, dump))
		return is_doubtful;
	return MAX(mapped, dump->opened) - MIN(mapped, dump->opened) > OPENING_TIME;
}

// perf's own clock runs beside the runtime's, and the opening of the file is dated by both.
static void date_placements(PerfImages *images, const char *path, const struct jitdump *dump,
			    uint64_t mapped, GArray *out)
{
	bool is_exact = shares_clock(images->recording, dump);
	bool is_dated = is_exact ||
			(mapped && recording_has_times(images->recording) && !dump->counts_cycles);
	unsigned undated = 0;
	for_each_in(struct placement, placement, dump->placements) {
		if (!placement->is_shared)
			placement->time = mapped;
		else if (!is_exact)
			placement->time =
				mapped + placement->time - MIN(placement->time, dump->opened);
		if (is_dated || !placement->is_shared)
			g_array_append_vals(out, placement, 1);
		else
			undated++;
	}
	if (undated)
		import_warn(images->import,
			    "%s: %u functions took each other's addresses, and have no names as "
			    "the recording has another clock; record with `perf record -k mono`",
			    path, undated);
}

static bool read_dump(PerfImages *images, const char *file, struct jitdump *dump)
{
	g_autofree char *shown = import_shown_path(images->import, file);
	g_autoptr(GError) error = NULL;
	struct stat status;
	g_autoptr(GBytes) bytes = file_map(file, &status, &error);
	if (!bytes) {
		import_warn(images->import, "%s; its generated code has no names", error->message);
		return false;
	}
	if (!jitdump_parse(bytes, dump)) {
		import_warn(images->import, "%s: not a jitdump file, so its code has no names",
			    shown);
		return false;
	}
	if (dump->damage)
		import_warn(images->import,
			    "%s: cut short or damaged at offset %zu; code that was compiled later "
			    "has no names",
			    shown, dump->damage);
	return true;
}

uint32_t jit_add_dump(PerfImages *images, struct span path, int32_t pid, uint64_t time,
		      GArray *placements)
{
	g_autofree char *recorded = span_dup(path);
	struct jit_file file = jit_file_find(images, recorded, pid);
	g_autofree char *found = file.path;
	g_auto(Jitdump) dump = { 0 };
	if (!found) {
		import_warn(images->import,
			    "%s could not be found; put it beside the recording to name the "
			    "generated code",
			    recorded);
		return NO_ID;
	}
	if (!read_dump(images, found, &dump) || !dump.binary)
		return NO_ID;
	if (is_of_other_process(images->recording, &dump, time, file.is_doubtful)) {
		import_warn(images->import,
			    "%s: not used, as another process with that pid may have written it",
			    recorded);
		return NO_ID;
	}
	date_placements(images, recorded, &dump, time, placements);
	struct file_identity identity = { .generation = images->modules->all->len,
					  .kind = KIND_JIT_DUMP };
	uint32_t index = perf_images_add(images, path, &identity);
	struct module *module = perf_module(images, index);
	module->binary =
		binary_cache_adopt(images->import->binaries, g_steal_pointer(&dump.binary));
	module->found = g_steal_pointer(&found);
	module->base = FROM_BIAS;
	return index;
}
