// The members and names under which the structs of certificates cross to Python.
#pragma once

#include "leaveout/certify/interval.hpp"
#include "leaveout/certify/learned_vote.hpp"
#include "leaveout/certify/relaxation.hpp"
#include "leaveout/certify/series.hpp"
#include "leaveout/certify/spaced_sample.hpp"
#include "saving/fields.hpp"

namespace leaveout::saving {

LEAVEOUT_NAMES(certify::ErrorMethod, "auto", "clopper_pearson", "spectral", "hoeffding");
LEAVEOUT_NAMES(certify::IntervalMethod, "auto", "effective_size", "batch_means", "block_bootstrap");
LEAVEOUT_NAMES(certify::VoteMethod, "pac_bayes", "rademacher", "empirical_rademacher");

LEAVEOUT_FIELDS(certify::SpacingOptions, LEAVEOUT_FIELD(confidence_level), LEAVEOUT_FIELD(gap));

LEAVEOUT_FIELDS(certify::SpacedSample, LEAVEOUT_FIELD(rows), LEAVEOUT_FIELD(spacing),
                LEAVEOUT_FIELD(confidence_level), LEAVEOUT_FIELD(guarantee));

LEAVEOUT_FIELDS(certify::ErrorOptions, LEAVEOUT_FIELD(confidence_level), LEAVEOUT_FIELD(method),
                LEAVEOUT_FIELD(gap), LEAVEOUT_FIELD(check_order));

LEAVEOUT_FIELDS(certify::Term, LEAVEOUT_FIELD(name), LEAVEOUT_FIELD(value));

LEAVEOUT_FIELDS(certify::Certificate, LEAVEOUT_FIELD(upper), LEAVEOUT_FIELD(raw_bound),
                LEAVEOUT_FIELD(estimate), LEAVEOUT_FIELD(vacuous), LEAVEOUT_FIELD(reason),
                LEAVEOUT_FIELD(rows_needed), LEAVEOUT_FIELD(terms), LEAVEOUT_FIELD(budget),
                LEAVEOUT_FIELD(method), LEAVEOUT_FIELD(confidence_level), LEAVEOUT_FIELD(n_samples),
                LEAVEOUT_FIELD(block_length), LEAVEOUT_FIELD(effective_size),
                LEAVEOUT_FIELD(guarantee), LEAVEOUT_FIELD(warnings));

LEAVEOUT_FIELDS(certify::IntervalOptions, LEAVEOUT_FIELD(confidence_level), LEAVEOUT_FIELD(method),
                LEAVEOUT_FIELD(block_length), LEAVEOUT_FIELD(n_resamples), LEAVEOUT_FIELD(seed));

LEAVEOUT_FIELDS(certify::ErrorInterval, LEAVEOUT_FIELD(lower), LEAVEOUT_FIELD(upper),
                LEAVEOUT_FIELD(estimate), LEAVEOUT_FIELD(effective_size), LEAVEOUT_FIELD(method),
                LEAVEOUT_FIELD(confidence_level), LEAVEOUT_FIELD(n_samples),
                LEAVEOUT_FIELD(block_length), LEAVEOUT_FIELD(guarantee), LEAVEOUT_FIELD(warnings));

LEAVEOUT_FIELDS(certify::RelaxationLimit, LEAVEOUT_FIELD(relaxation_time),
                LEAVEOUT_FIELD(apparent_time), LEAVEOUT_FIELD(target), LEAVEOUT_FIELD(estimate),
                LEAVEOUT_FIELD(confidence_level), LEAVEOUT_FIELD(n_samples),
                LEAVEOUT_FIELD(curve_times), LEAVEOUT_FIELD(curve_bounds),
                LEAVEOUT_FIELD(guarantee), LEAVEOUT_FIELD(warnings));

LEAVEOUT_FIELDS(certify::TimeEstimate, LEAVEOUT_FIELD(time), LEAVEOUT_FIELD(warnings));

LEAVEOUT_FIELDS(certify::VoteOptions, LEAVEOUT_FIELD(class_size), LEAVEOUT_FIELD(confidence_level),
                LEAVEOUT_FIELD(method), LEAVEOUT_FIELD(margin), LEAVEOUT_FIELD(block_length),
                LEAVEOUT_FIELD(seed), LEAVEOUT_FIELD(check_order));

LEAVEOUT_FIELDS(certify::Committee, LEAVEOUT_FIELD(size), LEAVEOUT_FIELD(most_right));

LEAVEOUT_FIELDS(certify::VoteCertificate, Fields<certify::Certificate>::each(value, visit),
                LEAVEOUT_FIELD(margins), LEAVEOUT_FIELD(divergence), LEAVEOUT_FIELD(committee));

}  // namespace leaveout::saving
