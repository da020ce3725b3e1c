// Tail probabilities and their inverses. Each upper bound is rounded upwards.
#pragma once

namespace leaveout::core {

// Narrows [low, high] to where `holds` turns from false to true, and returns the end where it does.
template <class Predicate>
double bisect(double low, double high, const Predicate& holds) {
  for (int step = 0; step < 200; ++step) {
    const double middle = 0.5 * (low + high);
    if (middle <= low || middle >= high) break;
    (holds(middle) ? high : low) = middle;
  }
  return high;
}

// The largest p with kl(q, p) <= limit, between Bernoulli laws.
double kl_upper(double q, double limit);

// The p at which `errors` or fewer in `rows` have probability delta. Counts may be fractional.
double clopper_pearson_upper(double errors, double rows, double delta);

// The same for a reversible chain whose spectral gap is 1 − λ. It is 1 if no smaller
// mean can be ruled out.
double spectral_upper(double rate, double rows, double gap, double delta);

// The probability of `errors` or fewer in `rows`, if each row errs with probability p.
double binomial_at_most(double errors, double rows, double p);

// A bound on the probability that `rows` independent values in [0, 1], whose mean is p, sum to
// `total` or less. It is the smaller of Hoeffding's and Bentkus's.
double hoeffding_bentkus(double total, double rows, double p);

// The size that a standard normal or Student's t exceeds with probability delta.
double normal_critical_value(double delta);
double student_critical_value(double degrees, double delta);

}  // namespace leaveout::core
