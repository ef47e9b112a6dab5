#include "troubles.h"

#include "base/notices.h"

#define FIND_THE_RIGHT_ONE "point --search-dirs at the sources that were built"

void troubles_add(struct troubles *troubles, enum trouble trouble, const char *name, double share)
{
	struct trouble_list *list = &troubles->of[trouble];
	if (list->count < G_N_ELEMENTS(list->first_names))
		list->first_names[list->count] = name;
	list->count++;
	list->share += share;
}

void troubles_check_source(struct troubles *troubles, const SourceFile *text, bool is_withheld,
			   const char *name, uint64_t last_line, double share)
{
	if (!text)
		return troubles_add(troubles,
				    is_withheld ? TROUBLE_WITHHELD_SOURCE : TROUBLE_NO_SOURCE, name,
				    share);
	if (text->doubt != SOURCE_TRUSTED)
		troubles_add(troubles,
			     text->doubt == SOURCE_NEWER ? TROUBLE_NEWER_SOURCE
							 : TROUBLE_OTHER_SOURCE,
			     name, share);
	if (last_line > text->lines->len)
		troubles_add(troubles, TROUBLE_SHORT_SOURCE, name, share);
}

void troubles_tell(const struct troubles *troubles, GPtrArray *notices)
{
	const struct {
		const char *cause, *advice;
	} texts[TROUBLES] = {
		[TROUBLE_NO_SOURCE] = { "source not found or unreadable",
					"give --search-dirs (/ for this machine's own files), with "
					"--base-dirs if it has moved, or --debuginfod" },
		[TROUBLE_WITHHELD_SOURCE] = { WITHHELD_SOURCE ", and so not shown",
					      HOW_TO_ALLOW_SOURCE },
		[TROUBLE_NEWER_SOURCE] = { source_doubt_text(SOURCE_NEWER),
					   "if it was edited, the samples are on the wrong lines" },
		[TROUBLE_OTHER_SOURCE] = { source_doubt_text(SOURCE_DIFFERS), FIND_THE_RIGHT_ONE },
		[TROUBLE_SHORT_SOURCE] = { "shorter than its image's lines say",
					   FIND_THE_RIGHT_ONE },
		[TROUBLE_NO_CODE] = { "no machine code to disassemble",
				      "give --image-path or --vmlinux, or have a JIT write a "
				      "jitdump" },
	};
	for (enum trouble trouble = 0; trouble < TROUBLES; trouble++) {
		const struct trouble_list *list = &troubles->of[trouble];
		struct name_list first = name_list_new(G_N_ELEMENTS(list->first_names));
		while (first.count < MIN(list->count, first.most))
			name_list_add(&first, span_of(list->first_names[first.count]));
		first.count = list->count;
		g_autofree char *names = name_list_finish(&first);
		if (list->count)
			add_notice(notices, WARNING "%s: %s (%s%s of the samples); %s", names,
				   texts[trouble].cause,
				   troubles->with_children ? "on the stacks of up to " : "",
				   share_text(MIN(list->share, 1), 1).text, texts[trouble].advice);
	}
}
