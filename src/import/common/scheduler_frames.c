#include "scheduler_frames.h"

#include "model/names.h"

#include <fnmatch.h>

// The kernel's in_sched_functions() goes by two sections, .sched.text and .spinlock.text. Text and
// archives have only names, so these stand for the functions there that can block, without their
// leading underscores. poll_schedule_timeout() lies elsewhere, but says just as little.
static const char *const scheduler_functions[] = {
	"schedule",
	"schedule_@(idle|loop|preempt_disabled|rtlock|user|timeout*|hrtimeout*)",
	"@(io|poll|preempt)_schedule*",
	"?(dynamic_)cond_resched*",
	"yield?(_to)",
	"?(do_)wait_for_@(common|completion)*",
	"?(out_of_line_)wait_on_bit*",
	"bit_wait*",
	"?(ww_)mutex_lock*",
	"@(rt_mutex|rtlock|rwbase)_*",
	"?(rwsem_|ldsem_|percpu_)down?(_*)",
	"do_nanosleep",
	"hrtimer_nanosleep_restart",
	"usleep_range*",
	"raw_@(spin|read|write)_*lock*",
};

enum frame_role frame_role_of(const Profile *profile, location_id location)
{
	const struct symbol *symbol = location_symbol(profile, location);
	enum image_kind kind = image_kind_of(span_of(profile_image(profile, symbol->image)->path));
	if (kind != IS_KERNEL)
		return kind == IS_MODULE ? FRAME_OF_KERNEL : FRAME_OF_USER;
	if (!symbol->name || !*symbol->name)
		return FRAME_OF_SCHEDULER;
	const char *start = symbol->name + strspn(symbol->name, "_");
	g_autofree char *name = g_strndup(start, strcspn(start, ".")); // as in ".constprop.0"
	for (size_t i = 0; i < G_N_ELEMENTS(scheduler_functions); i++) {
		if (!fnmatch(scheduler_functions[i], name, FNM_EXTMATCH))
			return FRAME_OF_SCHEDULER;
	}
	return FRAME_OF_KERNEL;
}

uint32_t scheduler_depth(const uint8_t *roles, uint32_t depth)
{
	// Whatever the scheduler has called is there to take the sample.
	uint32_t count = 0;
	while (count < depth && roles[count] == FRAME_OF_KERNEL)
		count++;
	if (count == depth || roles[count] != FRAME_OF_SCHEDULER)
		return 0;
	while (count < depth && roles[count] == FRAME_OF_SCHEDULER)
		count++;
	return count;
}
