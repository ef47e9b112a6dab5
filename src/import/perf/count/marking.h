// Which marks a recording's samples and records are, for --wall and --off-cpu.
#pragma once

#include "../../common/marks.h"
#include "../format/recording.h"

// NO_MARK if its samples tell nothing of time.
enum mark_kind mark_kind_of_attr(const struct attr *attr);
// The kinds that the recording was set up to hold.
unsigned recording_mark_kinds(const Recording *recording);

static inline bool is_switch_record(uint32_t type)
{
	return type == TYPE_SWITCH || type == TYPE_SWITCH_CPU_WIDE;
}

// Whether a record of that type may be a mark.
static inline bool may_be_mark(uint32_t type)
{
	return is_switch_record(type) || type == TYPE_FORK || type == TYPE_EXIT ||
	       type == TYPE_COMM;
}

// These leave the payer unset. The record must be as long as its header says.
struct mark mark_of_sample(const struct attr *attr, const struct sample *sample, uint64_t time);
struct mark mark_of_record(const Recording *recording, const uint8_t *record);
