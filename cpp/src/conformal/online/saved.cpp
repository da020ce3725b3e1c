// Each series is saved as one row of numbers. Their order is part of the saved format.
#include "conformal/online/saved.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "conformal/online/inputs.hpp"
#include "conformal/online/stream.hpp"
#include "conformal/serving/estimator.hpp"
#include "core/checks.hpp"
#include "saving/archive.hpp"

namespace leaveout::conformal {
namespace online {
namespace {

using serving::put;
using serving::Record;

// What a saved number may be.
enum class Range { count, finite, any };

using Visit = std::function<void(double& number, Range range)>;

void visit_all(const Visit& visit, std::span<double> numbers) {
  for (double& number : numbers) visit(number, Range::finite);
}

void visit_each(const Visit& visit, Range range, std::initializer_list<double*> numbers) {
  for (double* number : numbers) visit(*number, range);
}

void visit_fit(const Visit& visit, auto& fit) {
  visit_all(visit, fit.gram);
  visit_all(visit, fit.moments);
  visit_all(visit, fit.coefficients);
}

void visit_stream(Stream& stream, const Visit& visit) {
  Counter& counter = stream.counter;
  Shape& shape = stream.shape;
  for (Tally* tally : {&counter.tally, &stream.start}) {
    visit_each(visit, Range::count,
               {&tally->counted, &tally->missed, &tally->idle, &tally->escaped});
  }
  visit(shape.count, Range::count);
  visit_each(visit, Range::finite,
             {&counter.tilt, &counter.largest_error, &counter.last_y, &counter.last_prediction,
              &shape.last_error, &shape.recent_error, &shape.usual_error, &shape.last_surprise,
              &shape.recent_surprise, &shape.usual_surprise, &shape.unit, &shape.level,
              &shape.level_spread});
  visit_fit(visit, shape.centre_fit);
  visit_fit(visit, shape.spread_fit);
  for (Phase& phase : shape.phases) {
    visit(phase.count, Range::count);
    visit_each(visit, Range::finite, {&phase.error, &phase.surprise});
  }
  for (Step& step : stream.ring) {
    visit_each(visit, Range::any, {&step.prediction, &step.y, &step.band.lower, &step.band.upper});
    double is_net = step.band.is_net ? 1 : 0;
    visit(is_net, Range::count);
    step.band.is_net = is_net != 0;
    Guess& guess = step.guess;
    visit_each(visit, Range::finite,
               {&guess.centre, &guess.spread, &guess.unit, &guess.log_spread});
    visit_all(visit, guess.centre_features);
    visit_all(visit, guess.spread_features);
  }
}

Index count_numbers(Stream stream) {
  Index count = 0;
  visit_stream(stream, [&](double /*number*/, Range /*range*/) { ++count; });
  return count;
}

bool is_within(double number, Range range) {
  if (range == Range::count) return number >= 0 && number <= 0x1p53 && number == std::floor(number);
  return range == Range::any || std::isfinite(number);
}

}  // namespace

Record saved_streams(const OnlineConformal& live) {
  const std::vector<Stream>& streams = live.state().streams;
  const Index width = count_numbers(streams[0]);
  core::require_memory(8.0 * static_cast<double>(live.n_series() * width), "the saved state",
                       "keep fewer series in one object");
  Matrix numbers = Matrix::uninitialized(live.n_series(), width);
  double* next = numbers.data();
  // A visit may write, so it gets a copy.
  for (Stream stream : streams) {
    visit_stream(stream, [&](double number, Range /*range*/) { *next++ = number; });
  }
  Record::Map entries;
  put(entries, "confidence_level", live.options().confidence_level);
  put(entries, "horizon", std::int64_t{live.options().horizon});
  put(entries, "period", std::int64_t{live.options().period});
  put(entries, "n_steps", std::int64_t{live.n_steps()});
  put(entries, "n_pending", std::int64_t{live.n_pending()});
  put(entries, "series", saving::array_of(std::move(numbers), {live.n_series(), width}));
  return {std::move(entries)};
}

OnlineConformal restore_streams(const Record& record) {
  OnlineConformal::State state;
  state.options = {record.at("confidence_level").number(), record.at("horizon").integer(),
                   record.at("period").integer()};
  require_options(state.options);
  state.n_steps = record.at("n_steps").integer();
  state.n_pending = record.at("n_pending").integer();
  core::require_count("n_steps", state.n_steps, 0, Index{1} << 53);
  core::require_count("n_pending", state.n_pending, 0,
                      std::min(state.n_steps, state.options.horizon));
  const saving::Array& numbers = record.at("series").array(saving::Element::f64, 2);
  const Stream blank{Settings(state.options)};
  core::require(numbers.shape[0] > 0 && numbers.shape[1] == count_numbers(blank),
                "the saved series do not suit their horizon and period");
  state.streams.assign(numbers.shape[0], blank);
  const auto* next = static_cast<const double*>(numbers.data);
  bool sound = true;
  for (Stream& stream : state.streams) {
    visit_stream(stream, [&](double& number, Range range) {
      sound = sound && is_within(*next, range);
      number = *next++;
    });
    sound = sound && stream.counter.largest_error >= 0;
  }
  core::require(sound, "a saved series holds an impossible number");
  return OnlineConformal(std::move(state));
}

}  // namespace online

void save_online(const OnlineConformal& live, const std::filesystem::path& path) {
  saving::Record::Map state;
  serving::put(state, "_streams", online::saved_streams(live));
  serving::put(state, "_names", saving::Record{});
  saving::write_archive(serving::make_object("OnlineConformal", std::move(state)), path);
}

OnlineConformal load_online(const std::filesystem::path& path) {
  return serving::open_file(path, [](const saving::Record& record) {
    core::require<serving::Refusal>(serving::kind_of(record) == "OnlineConformal", "holds a ",
                                    serving::kind_of(record),
                                    "; load_online opens only an OnlineConformal");
    return online::restore_streams(serving::state_of(record, "OnlineConformal").at("_streams"));
  });
}

}  // namespace leaveout::conformal
