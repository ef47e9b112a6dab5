// The registers that samples carry, on the architectures whose stacks can be unwound.
#pragma once

#include "recording.h"
#include "symbols/unwind.h"

// The top of an AArch64 return address may hold its signature.
#define AARCH64_ADDRESS_MASK (((uint64_t)1 << 48) - 1)

// Whether the event's samples carry a copy of the stack, to be unwound.
static inline bool attr_copies_stacks(const struct attr *attr)
{
	return attr->fields & SAMPLE_REGS_USER && attr->fields & SAMPLE_STACK_USER;
}

// Whether such copies can be unwound on the recording's architecture.
bool can_unwind(const Recording *recording, const struct attr *attr);
// Sets up the unwinding of a sample's copy, and tells which bits of a pc are its address.
// Fails if the sample has no registers, or those of another architecture.
bool sample_unwind_state(const Recording *recording, const struct attr *attr,
			 const struct sample *sample, struct unwind_state *state,
			 uint64_t *address_mask);

// Whether the event's samples carry AArch64's link register to complete a chain of frame pointers.
bool attr_has_link_register(const Recording *recording, const struct attr *attr);
// Returns the address in that register, or 0 if this sample has none.
uint64_t sample_link_register(const struct attr *attr, const struct sample *sample);
