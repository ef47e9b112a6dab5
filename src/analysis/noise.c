#include "analysis/noise.h"

#include <math.h>

// One cell's part of a G-test.
static double deviance(double observed, double expected)
{
	return observed > 0 ? 2 * observed * log(observed / expected) : 0;
}

// Yates's correction moves an observed count half a unit towards the expected one.
static double corrected(double excess)
{
	return fabs(excess) > 0.5 ? excess - copysign(0.5, excess) : 0;
}

// G follows the chi-squared distribution with one degree of freedom.
static double chance_of_g(double g)
{
	return erfc(sqrt(MAX(g, 0) / 2));
}

double chance_of_shares(double count, double total, double base_count, double base_total)
{
	if (count < 0 || base_count < 0 || count > total || base_count > base_total || total == 0 ||
	    base_total == 0)
		return 1;
	double pooled = (count + base_count) / (total + base_total);
	double inside = pooled * total, base_inside = pooled * base_total;
	double outside = total - inside, base_outside = base_total - base_inside;
	double excess = corrected(count - inside);
	if (excess == 0)
		return 1;
	return chance_of_g(deviance(inside + excess, inside) + deviance(outside - excess, outside) +
			   deviance(base_inside - excess, base_inside) +
			   deviance(base_outside + excess, base_outside));
}

double chance_of_rates(double count, double exposure, double base_count, double base_exposure)
{
	if (!(count >= 0 && base_count >= 0 && exposure > 0 && base_exposure > 0))
		return 1;
	double expected = (count + base_count) * exposure / (exposure + base_exposure);
	double base_expected = count + base_count - expected;
	double excess = corrected(count - expected);
	if (excess == 0)
		return 1;
	return chance_of_g(deviance(expected + excess, expected) +
			   deviance(base_expected - excess, base_expected));
}

// Welford's method, which loses no precision when the values are large and close.
void spread_add(struct spread *spread, double value)
{
	double distance = value - spread->mean;
	spread->mean += distance / ++spread->count;
	spread->squares += distance * (value - spread->mean);
}

void spread_pad(struct spread *spread, unsigned count)
{
	if (spread->count == count)
		return;
	double filled = (double)spread->count / count;
	spread->squares += spread->mean * spread->mean * spread->count * (1 - filled);
	spread->mean *= filled;
	spread->count = count;
}

double pooled_deviation(struct spread a, struct spread b)
{
	return a.count + b.count > 2 ? sqrt((a.squares + b.squares) / (a.count + b.count - 2))
				     : NAN;
}

double chance_of_means(struct spread a, struct spread b)
{
	if (!a.count || !b.count || a.count + b.count <= 2 || a.mean == b.mean)
		return 1;
	double error = pooled_deviation(a, b) * sqrt(1.0 / a.count + 1.0 / b.count);
	return student_tails((a.mean - b.mean) / error, a.count + b.count - 2);
}

double chance_of_mean(struct spread values)
{
	if (values.count < 2 || values.mean == 0)
		return 1;
	double error = sqrt(values.squares / (values.count - 1) / values.count);
	return student_tails(values.mean / error, values.count - 1);
}

double chance_of_difference(struct difference difference)
{
	if (difference.size == 0)
		return 1;
	const unsigned *runs = difference.runs;
	struct spread a = { runs[0], difference.size, 0 };
	struct spread b = { runs[1], 0, pow(difference.deviation, 2) * (runs[0] + runs[1] - 2) };
	double variance = difference.sampling[0] / runs[0] + difference.sampling[1] / runs[1];
	return MAX(isnan(difference.deviation) ? 0 : chance_of_means(a, b),
		   variance > 0 ? chance_of_g(pow(difference.size, 2) / variance) : 0);
}

double least_beyond_noise(struct difference difference, double level)
{
	enum { HALVINGS = 50 };
	double low = 0, high = 1e9;
	for (int i = 0; i < HALVINGS; i++) {
		difference.size = (low + high) / 2;
		*(chance_of_difference(difference) < level ? &high : &low) = difference.size;
	}
	return high;
}

unsigned runs_to_decide(struct difference difference, double level)
{
	enum { FEWEST = 3, MOST = 10000 };
	unsigned runs = MAX(MIN(difference.runs[0], difference.runs[1]) + 1, FEWEST);
	for (; runs < MOST; runs += 1 + runs / 10) {
		difference.runs[0] = difference.runs[1] = runs;
		if (chance_of_difference(difference) < level)
			return runs;
	}
	return MOST;
}

// For whole degrees of freedom the distribution is a finite series in the angle whose tangent is
// t / sqrt(degrees). Its terms have the odd powers of the cosine for odd degrees, else the even.
double student_tails(double t, unsigned degrees)
{
	double angle = atan(fabs(t) / sqrt(degrees)), cosine = cos(angle);
	bool odd = degrees % 2;
	double sum = 0, term = odd ? cosine : 1;
	for (unsigned power = odd; power + 2 <= degrees; power += 2) {
		sum += term;
		term *= cosine * cosine * (power + 1) / (power + 2);
	}
	double within = odd ? M_2_PI * (angle + sin(angle) * sum) : sin(angle) * sum;
	return MAX(1 - within, 0);
}
