#include "kernel_layout.h"

#define MEGABYTE ((uint64_t)1 << 20)
// No kernel lies at these addresses, so nobody takes them for real ones.
#define NEW_ANCHOR ((uint64_t)0xffffffff01000000)
#define FIRST_MODULE ((uint64_t)0xffff900000000000)
#define MODULE_ROOM (4096 * MEGABYTE)
#define LARGEST_MODULE (256 * MEGABYTE)
// Some recordings let the kernel's mapping run from 0, or to the end of memory. Distances from the
// kernel to all that lies there would give its place away, so only this much around it is kept.
#define MOST_BEFORE_ANCHOR (16 * MEGABYTE)
#define LARGEST_KERNEL (1024 * MEGABYTE)
#define ASSUMED_KERNEL (128 * MEGABYTE)
// Where the rest of such a mapping goes, counted from the end of what is kept.
#define SPARE_ROOM MEGABYTE

struct KernelLayout {
	const History *history;
	Interner *starts;    // a module's old start -> its number
	uint64_t first, end; // the old addresses of the kernel that keep their distances
	uint64_t to_new;     // is added to those
	struct kernel_place place;
};

// Returns the recorded address of a fixed point in the kernel, or 0 if none is known.
static uint64_t find_anchor(const PerfImages *images, const Binary *binary, bool *is_named)
{
	uint64_t address = images->anchor_address;
	*is_named = address || (binary && binary_anchor(binary, images->anchor, &address));
	return *is_named || !binary ? address : binary_symbol(binary, 0)->address;
}

KernelLayout *kernel_layout_new(const History *history)
{
	KernelLayout *layout = g_new(KernelLayout, 1);
	*layout = (KernelLayout){ .history = history, .starts = interner_new(0) };
	const struct mapping *old = &history->kernel;
	if (!old->end)
		return layout;
	const struct module *kernel = perf_module(history->images, old->module);
	bool is_named;
	uint64_t anchor = find_anchor(history->images, kernel->binary, &is_named);
	// Without an anchor, a vmlinux gives names only at its own addresses, which are no secret.
	uint64_t new_anchor =
		!is_named && kernel->binary && !kernel->is_listing ? anchor : NEW_ANCHOR;
	bool has_end = old->end - anchor <= LARGEST_KERNEL;
	uint64_t before = anchor > old->start ? MIN(anchor - old->start, MOST_BEFORE_ANCHOR) : 0;
	uint64_t after = !anchor ? 0 : has_end ? old->end - anchor : ASSUMED_KERNEL;
	layout->first = anchor - before;
	layout->end = anchor + after;
	layout->to_new = new_anchor - anchor;
	layout->place = (struct kernel_place){ new_anchor - before, before + after + 2 * SPARE_ROOM,
					       is_named ? new_anchor : 0 };
	return layout;
}

void kernel_layout_free(KernelLayout *layout)
{
	interner_free(layout->starts);
	g_free(layout);
}

struct kernel_place kernel_layout_main(const KernelLayout *layout)
{
	return layout->place;
}

struct kernel_place kernel_layout_module(KernelLayout *layout, uint64_t start, uint64_t size)
{
	uint32_t number = interner_add(layout->starts, &start, sizeof start);
	// Old recordings let a module reach to the end of memory, which tells where it starts.
	return (struct kernel_place){ FIRST_MODULE + number * MODULE_ROOM,
				      MIN(size, LARGEST_MODULE), 0 };
}

static bool is_kept(const KernelLayout *layout, uint64_t address)
{
	return address - layout->first < layout->end - layout->first;
}

static bool is_kernel_itself(const KernelLayout *layout, const struct mapping *mapping)
{
	const struct perf_image *image =
		layout->history->images->modules->all->pdata[mapping->module];
	return image->identity.kind == KIND_KERNEL;
}

uint64_t kernel_layout_address(KernelLayout *layout, space_id modules, uint64_t address)
{
	const struct mapping *mapping = history_kernel_mapping(layout->history, modules, address);
	if (!mapping)
		return NOWHERE;
	uint64_t offset = address + mapping->to_offset;
	if (!is_kernel_itself(layout, mapping))
		return kernel_layout_module(layout, address - offset, 0).start +
		       MIN(offset, LARGEST_MODULE - 1);
	return (is_kept(layout, offset) ? offset : layout->end + SPARE_ROOM) + layout->to_new;
}

void kernel_layout_put_listing(KernelLayout *layout, struct span lines, uint64_t shift, Writer *out)
{
	const History *history = layout->history;
	space_id modules = history_moment(history_task(history, KERNEL_TASK), UINT64_MAX)->space;
	// A listing of another boot says nothing of modules, and shows that by lying elsewhere.
	uint64_t to_new = layout->to_new + (shift ? 2 * MEGABYTE : 0);
	for (struct span line; span_take_line(&lines, &line);) {
		uint64_t address;
		if (!span_to_number(span_take_word(&line), 16, &address) || !address)
			continue;
		const struct mapping *mapping = maps_find(history->maps, modules, address);
		if (!span_ends(span_trim(line), "]") && is_kept(layout, address - shift))
			address += to_new - shift;
		else if (!shift && mapping && !is_kernel_itself(layout, mapping))
			address = kernel_layout_address(layout, modules, address);
		else
			continue;
		put_format(out, "%016" PRIx64 "%.*s\n", address, SPAN_ARG(line));
	}
	// A symbol reaches to the next one, which may have been left out.
	put_format(out, "%016" PRIx64 " d _end\n", layout->end + to_new);
}
