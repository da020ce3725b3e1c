#include "conformal/online/guarantee.hpp"
#include "conformal/online/inputs.hpp"
#include "conformal/online/replay.hpp"
#include "core/checks.hpp"
#include "core/parallel.hpp"

namespace leaveout::conformal {
namespace {

// One step of fewer series takes less time than starting a thread.
constexpr Index kSeriesPerThread = 1024;

void require_room_for_streams(const OnlineOptions& options, Index n_series) {
  core::require_memory(
      static_cast<double>(n_series) * online::Stream::bytes(options.horizon, options.period),
      "the state of these series", "use fewer series, or a shorter horizon or period");
}

}  // namespace

OnlineConformal::OnlineConformal(const OnlineOptions& options, Index n_series)
    : state_(std::make_unique<State>()) {
  online::require_options(options);
  core::require(n_series > 0, "there are ", n_series, " series; give at least one");
  require_room_for_streams(options, n_series);
  state_->options = options;
  state_->streams.assign(n_series, online::Stream(online::Settings(options)));
}

OnlineConformal::OnlineConformal(State state) : state_(std::make_unique<State>(std::move(state))) {}
OnlineConformal::OnlineConformal(const OnlineConformal& other) : OnlineConformal(other.state()) {}
OnlineConformal::OnlineConformal(OnlineConformal&& other) noexcept = default;
OnlineConformal::~OnlineConformal() = default;

OnlineConformal& OnlineConformal::operator=(OnlineConformal other) noexcept {
  state_.swap(other.state_);
  return *this;
}

Matrix OnlineConformal::predict_interval(VectorView predictions, const Execution& execution) {
  online::require_step("prediction", predictions, n_series());
  core::require(n_pending() < options().horizon, "horizon=", options().horizon,
                " lets no more forecasts await their outcomes; call update first, with NaN if the "
                "outcome is unknown");
  Matrix ends = Matrix::uninitialized(n_series(), 2);
  const auto issue = [&](Index begin, Index end, int /*worker*/) {
    for (Index j = begin; j < end; ++j) {
      const online::Band band = state_->streams[j].issue(state_->n_steps, predictions[j]);
      ends(j, 0) = band.lower;
      ends(j, 1) = band.upper;
    }
  };
  if (n_series() <= kSeriesPerThread) {
    issue(0, n_series(), 0);
  } else {
    // Without callbacks nothing can stop the step halfway.
    core::parallel_blocks({.threads = execution.threads}, n_series(), kSeriesPerThread, issue);
  }
  ++state_->n_steps;
  ++state_->n_pending;
  return ends;
}

void OnlineConformal::update(VectorView y) {
  core::require(n_pending() > 0,
                "no forecast awaits an outcome; call predict_interval before each update, with NaN "
                "if the step has no forecast");
  online::require_step("y", y, n_series());
  const Index step = n_steps() - n_pending();
  for (Index j = 0; j < std::ssize(y); ++j) state_->streams[j].observe(step, y[j]);
  --state_->n_pending;
}

void OnlineConformal::warm_start(MatrixView y, MatrixView predictions, const Execution& execution) {
  online::require_history(y, predictions);
  core::require(predictions.cols == n_series(), "predictions has ", predictions.cols,
                " columns but there are ", n_series(), " series; give a column for each");
  core::require(n_pending() == 0,
                "a warm start cannot pass forecasts that await their outcomes; call update for "
                "each of them first");
  require_room_for_streams(options(), n_series());
  // The replay may be cancelled, so it runs on a copy.
  std::vector<online::Stream> streams = state_->streams;
  online::for_columns(execution, n_series(), [&](online::Columns columns, const Execution& inner) {
    const auto some = std::span(streams).subspan(columns.first, columns.count);
    online::replay(some, n_steps(), columns.first, y, predictions, {}, inner);
    for (online::Stream& stream : some) stream.start_count(n_steps() + y.rows);
  });
  state_->streams.swap(streams);
  state_->n_steps += y.rows;
}

const OnlineConformal::State& OnlineConformal::state() const {
  return core::held_by("OnlineConformal", state_);
}

const OnlineOptions& OnlineConformal::options() const { return state().options; }
Index OnlineConformal::n_series() const { return std::ssize(state().streams); }
Index OnlineConformal::n_steps() const { return state().n_steps; }
Index OnlineConformal::n_pending() const { return state().n_pending; }

std::vector<OnlineCoverage> OnlineConformal::coverage() const {
  std::vector<OnlineCoverage> series;
  series.reserve(n_series());
  const Index steps = n_steps();
  for (const online::Stream& stream : state_->streams) series.push_back(stream.coverage(steps));
  return series;
}

Guarantee OnlineConformal::guarantee() const {
  return online::long_run_guarantee(coverage(), options().confidence_level);
}

}  // namespace leaveout::conformal
