// The statistics behind the noise mark. Each test returns the chance that noise alone gives a
// difference as large as the one seen, in either direction. 1 means that nothing can be told.
#pragma once

#include "base/base.h"

// Two counts out of two totals, from one distribution.
double chance_of_shares(double count, double total, double base_count, double base_total);

// Two counts of events at one rate, each observed for as long as its `exposure`.
double chance_of_rates(double count, double exposure, double base_count, double base_exposure);

// The values of a side's runs. It starts out zeroed.
struct spread {
	unsigned count;
	double mean, squares; // the sum of the squared distances from the mean
};

void spread_add(struct spread *spread, double value);
// Adds zeros until it has `count` values.
void spread_pad(struct spread *spread, unsigned count);
// The standard deviation between runs, taken from both sides; NAN with one run a side.
double pooled_deviation(struct spread a, struct spread b);
// Two sets of runs with one mean and one spread: Student's t-test.
double chance_of_means(struct spread a, struct spread b);

// One set of values with a mean of 0: the same test, for the differences within pairs.
double chance_of_mean(struct spread values);

// A difference between the means of two sets of runs, and what is known of its noise.
struct difference {
	double size;
	unsigned runs[2];
	double deviation;   // between runs, or NAN
	double sampling[2]; // the variance that sampling alone gives one run of each set, or 0
};

// It must stand out from each kind of noise that is known. With none known, the chance is 0.
double chance_of_difference(struct difference difference);
// The least size whose chance is below `level`.
double least_beyond_noise(struct difference difference, double level);
// About how many runs a side would bring its chance below `level`.
unsigned runs_to_decide(struct difference difference, double level);

// The chance that Student's t with that many degrees of freedom lies further from 0 than `t`.
double student_tails(double t, unsigned degrees);
