#include "addresses.h"

#include "model/names.h"
#include "symbols/binary.h"

uint64_t code_address(const Profile *profile, location_id id)
{
	const struct symbol *symbol = location_symbol(profile, id);
	const struct image *image = profile_image(profile, symbol->image);
	uint64_t address = profile_location(profile, id)->address;
	if (symbol->name || !image->binary || !profile_count_kind(profile, RUN_SESSION))
		return address;
	enum image_kind kind = image_kind_of(span_of(image->path));
	if (kind == IS_PROGRAM || kind == IS_LIBRARY)
		binary_address_of_offset(image->binary, address, &address);
	return address;
}
