// The stacks as the page holds them. They tell lines, owners and times apart, so that the page can
// add up any part of the samples by itself.
#pragma once

#include "analysis/page_places.h"

// The samples of one stack in one context. A comparison shows no single run, so there one context
// stands for all those of its side that are alike.
struct portion {
	context_id context;
	struct amount amount;
};

// Stacks are sorted, and each has only the frames in which it differs from the one before. One that
// -i leaves out has no frames at all.
struct page_stack {
	uint32_t shared, added; // how many frames, from the outermost on
	uint32_t portion_count;
	const place_id *frames; // those that are added
	const struct portion *portions;
};

typedef struct PageStacks PageStacks;

// Without `keeps_stacks` the result is empty.
PageStacks *page_stacks_new(const PagePlaces *places, bool keeps_stacks);
void page_stacks_free(PageStacks *stacks);

bool page_stacks_are_empty(const PageStacks *stacks);
// Whether more than that many of them differ in their frames.
bool page_stacks_exceed(const PageStacks *stacks, uint32_t count);

// Calls `visit` for each stack in order, until it returns false. They are sorted on the way.
typedef bool page_stack_visitor(void *data, const struct page_stack *stack);
void page_stacks_visit(const PageStacks *stacks, page_stack_visitor *visit, void *data);
