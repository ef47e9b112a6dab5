// Hides where the recorded kernel lay in memory, which would help an attack on it until it reboots.
// The kernel moves to one fixed address, and each module and piece of generated code to a place of
// its own. Distances within each stay, so that the same symbols are hit.
#pragma once

#include "../history/history.h"
#include "base/writer.h"

// No mapping holds this address, nor the one before it.
#define NOWHERE ((uint64_t)0xffff800000001000)

typedef struct KernelLayout KernelLayout;

// The history must be complete, and the kernel's module open if it was hit.
KernelLayout *kernel_layout_new(const History *history);
void kernel_layout_free(KernelLayout *layout);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KernelLayout, kernel_layout_free)

// A new mapping. The anchor is the address of the kernel's _text or _stext, or else 0.
struct kernel_place {
	uint64_t start, size, anchor;
};

struct kernel_place kernel_layout_main(const KernelLayout *layout);
// Takes the old mapping of a module or of generated code.
struct kernel_place kernel_layout_module(KernelLayout *layout, uint64_t start, uint64_t size);
// Returns the new address of one in the kernel while `modules` were mapped, or else NOWHERE.
uint64_t kernel_layout_address(KernelLayout *layout, space_id modules, uint64_t address);
// Writes the lines of a kallsyms listing that describe the recorded kernel, with new addresses.
// `shift` is how far the listing's boot lay from the recorded one.
void kernel_layout_put_listing(KernelLayout *layout, struct span lines, uint64_t shift,
			       Writer *out);
