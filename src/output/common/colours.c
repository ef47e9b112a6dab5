#include "colours.h"

#include <math.h>

static unsigned blend(unsigned from, unsigned to, double part)
{
	part = part > 0 ? MIN(part, 1) : 0;
	unsigned colour = 0;
	for (int shift = 0; shift < 24; shift += 8)
		colour |= (unsigned)lround((from >> shift & 255) * (1 - part) +
					   (to >> shift & 255) * part)
			  << shift;
	return colour;
}

unsigned cost_colour(double share)
{
	double heat = 2 * sqrt(MAX(share, 0));
	return heat < 1 ? blend(0xfffbf0, 0xfdc472, heat) : blend(0xfdc472, 0xf0614d, heat - 1);
}

unsigned change_colour(double change)
{
	return blend(0xeeeeee, change > 0 ? 0xf0614d : 0x5b9bea, sqrt(fabs(change)));
}

unsigned name_colour(const char *name)
{
	return blend(0xf47c5c, 0xfbd35f, (double)(g_str_hash(name) * 2654435761U >> 24) / 255);
}
