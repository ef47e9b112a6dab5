#include "habits.h"

#include "import/import.h"

// Through a link, -i is only OProfile's.
static bool is_input(const Options *options, const char *value)
{
	return !options->through_link && import_is_input(value);
}

void take_inputs_as_perf(Options *options)
{
	GPtrArray *values = (GPtrArray *)option_values(options, "include-symbols");
	for (unsigned i = 0; i < values->len;) {
		if (strpbrk(values->pdata[i], "./-") && is_input(options, values->pdata[i]))
			g_ptr_array_add(options->arguments, g_ptr_array_steal_index(values, i));
		else
			i++;
	}
}

bool check_inputs_as_perf(const Options *options, const Profile *profile, GError **error)
{
	const char *value = option_value(options, "include-symbols");
	if (!value || !is_input(options, value) ||
	    (!g_file_test(value, G_FILE_TEST_IS_REGULAR) && strcmp(value, "oprofile_data") != 0))
		return true;
	for_each_pointer(const char, argument, options->arguments) {
		if (import_is_input(argument))
			return true;
	}
	for (symbol_id id = 0; id < profile->symbols->count; id++) {
		if (strstr(profile_symbol(profile, id)->shown, value))
			return true;
	}
	return fail(error, "-i: no function is called %s; to read that file, name it without -i",
		    value);
}
