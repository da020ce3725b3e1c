// From a learner's answers on subsamples to the candidates of a vote.
#pragma once

#include <concepts>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "leaveout/errors.hpp"
#include "leaveout/execution.hpp"
#include "leaveout/voting/subsamples.hpp"

namespace leaveout::voting {

inline constexpr Index kAbstained = -1;

// The distinct answers, in the order in which they were first seen.
struct Nominations {
  // For each candidate, the first subsample that gave it and how many did.
  std::vector<Index> subsamples;
  std::vector<Index> counts;
  Index n_abstentions = 0;
};

// `labels` has one value for each subsample: equal for equal answers, or kAbstained. Throws
// InvalidArgument if every subsample abstained.
Nominations nominate(std::span<const Index> labels);

namespace detail {

void for_each_task(const Execution& execution, Index tasks, const std::function<void(Index)>& body,
                   std::string_view stage);

template <class T>
struct Unwrapped {
  using Type = T;
};
template <class T>
struct Unwrapped<std::optional<T>> {
  using Type = T;
};

template <class Learn>
using AnswerOf =
    typename Unwrapped<std::remove_cvref_t<std::invoke_result_t<const Learn&, Rows>>>::Type;

// Fits every subsample and moves the candidates into `candidates`.
template <class Learn, class Answer>
Nominations retrieve(const Subsamples& subsamples, const Learn& learn, bool merge,
                     const Execution& execution, std::vector<Answer>& candidates) {
  constexpr bool kComparable = std::totally_ordered<Answer>;
  if (merge && !kComparable) {
    throw InvalidArgument("discrete=true needs answers that compare with < and ==");
  }
  std::vector<std::optional<Answer>> answers(subsamples.count());
  const auto fit = [&](Index b) { answers[b] = learn(Rows(subsamples.rows(b))); };
  for_each_task(execution, subsamples.count(), fit, "fitting");

  std::vector<Index> labels(answers.size());
  for (Index b = 0; b < subsamples.count(); ++b) labels[b] = answers[b] ? b : kAbstained;
  if constexpr (kComparable) {
    const auto before = [&](Index a, Index b) { return answers[a] < answers[b]; };
    std::map<Index, Index, decltype(before)> seen(before);
    for (Index b = 0; merge && b < subsamples.count(); ++b) {
      if (!answers[b]) continue;
      // NaN equals nothing, itself included, and would break the order.
      if (const auto& same = answers[b]; same != answers[b]) {
        throw InvalidArgument("an answer contains NaN; return std::nullopt to abstain");
      }
      labels[b] = seen.try_emplace(b, b).first->second;
    }
  }
  Nominations nominations = nominate(labels);
  for (const Index b : nominations.subsamples) {
    if (auto& answer = answers[b]) candidates.push_back(std::move(*answer));
  }
  return nominations;
}

}  // namespace detail
}  // namespace leaveout::voting
