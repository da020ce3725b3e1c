// The points of a split's distribution. band.hpp defines the words.
//
// A distribution needs one signed score that rises with the label. Around a single prediction that
// is the distance over σ. Around two quantiles it is the label's *place*: from −1 to 1 across the
// band, and beyond it 1 plus the distance over σ·unit. Any unit gives the same ranks and the same
// points, so it may be taken from the scored rows. It only keeps the digits of both parts.
#include <algorithm>
#include <numeric>

#include "conformal/calibration/strata.hpp"
#include "conformal/distribution/held_out.hpp"
#include "conformal/scores/state.hpp"
#include "leaveout/conformal/rounding.hpp"

namespace leaveout::conformal {
namespace {

class BandMaps : public ScoreMaps {
 public:
  BandMaps(const SplitScores& scores, const ModelOutputs& outputs) : score_(scores.score) {
    const Index n_rows = require_outputs(score_, outputs);
    bands_.reserve(n_rows);
    for (Index j = 0; j < n_rows; ++j) {
      bands_.push_back(band_at(score_, outputs, j, scores.typical_size));
    }
  }

  Index rows() const override { return std::ssize(bands_); }
  bool is_known(Index row) const override { return bands_[row].is_known(); }

 protected:
  ConformityScore score_;
  std::vector<OutputBand> bands_;
};

// The greatest multiple of σ that this distance may be.
double most_multiple(const OutputBand& band, double distance) {
  return distance / band.scale * (distance > 0 ? band.doubt : 1 / band.doubt);
}

class DistanceMaps final : public BandMaps {
 public:
  DistanceMaps(const SplitScores& scores, const ModelOutputs& outputs)
      : BandMaps(scores, outputs), is_scaled_(!outputs.noise_scales.empty()) {}

  double point(Index row, double score) const override {
    return from_label_scale(score_, bands_[row].low + bands_[row].scale * score);
  }
  double end(Index row, double score, double sign) const override {
    return from_label_scale(score_, sign * bands_[row].outward_end(sign * score, sign));
  }
  Span scores_of(Index row, double y) const override {
    const OutputBand& band = bands_[row];
    if (!band.is_known()) return {-kInfinity, kInfinity};
    const double distance = to_label_scale(score_, y) - band.low;
    return {-most_multiple(band, band.room - distance), most_multiple(band, distance + band.room)};
  }

  bool is_affine() const override { return score_ == ConformityScore::absolute || !is_scaled_; }
  double base(double score) const override { return from_label_scale(score_, score); }
  Affine affine(Index row) const override {
    const OutputBand& band = bands_[row];
    if (score_ == ConformityScore::absolute) return {band.low, band.scale};
    return {0, from_label_scale(score_, band.low)};
  }

 private:
  bool is_scaled_;
};

// From a label's distances above the high and the low end, as multiples of σ.
double place_of(double from_high, double from_low, double unit) {
  if (from_high > 0) return 1 + from_high / unit;
  if (from_low < 0) return -1 + from_low / unit;
  const double width = from_low - from_high;
  return width > 0 && std::isfinite(width) ? (from_low + from_high) / width : 0;
}

class PlaceMaps final : public BandMaps {
 public:
  PlaceMaps(const SplitScores& scores, const ModelOutputs& outputs, double unit)
      : BandMaps(scores, outputs), unit_(unit) {}

  double point(Index row, double place) const override {
    return inside(row, place) + bands_[row].scale * beyond(place);
  }
  double end(Index row, double place, double sign) const override {
    const double moved = place + sign * kPlaceRounding * (1 + std::abs(place));
    const OutputBand& band = bands_[row];
    return inside(row, moved) + sign * (band.reach(sign * beyond(moved)) + band.room);
  }
  Span scores_of(Index row, double y) const override {
    const OutputBand& band = bands_[row];
    // This is a common tie where most labels are 0. Any room would spread it over the whole band.
    if (y == band.low && y == band.high) return {0, 0};
    const auto farthest = [&](double sign) {
      const auto multiple = [&](double end) {
        return sign * most_multiple(band, sign * (y - end) + band.room);
      };
      const double place = place_of(multiple(band.high), multiple(band.low), unit_);
      return std::isinf(place) ? place : place + sign * kPlaceRounding * (1 + std::abs(place));
    };
    return {farthest(-1), farthest(1)};
  }

 private:
  static constexpr double kPlaceRounding = 8 * std::numeric_limits<double>::epsilon();

  double inside(Index row, double place) const {
    return std::lerp(bands_[row].low, bands_[row].high, (std::clamp(place, -1.0, 1.0) + 1) / 2);
  }
  double beyond(double place) const { return unit_ * (place - std::clamp(place, -1.0, 1.0)); }

  double unit_;
};

Distribution around_quantiles(const SplitScores& scores, const ModelOutputs& outputs,
                              Strata strata) {
  const Vector& from_low = scores.from_low.empty() ? scores.from_high : scores.from_low;
  Vector outside;
  for (Index i = 0; i < std::ssize(from_low); ++i) {
    const double distance = std::max(scores.from_high[i], -from_low[i]);
    if (distance > 0) outside.push_back(distance);
  }
  const double typical = typical_size(outside);
  const double unit = typical > 0 ? typical : 1;
  Vector places(from_low.size());
  std::ranges::transform(scores.from_high, from_low, places.begin(),
                         [&](double high, double low) { return place_of(high, low, unit); });
  return held_out_distribution(Calibration({std::move(places), scores.strata, scores.weights}),
                               std::make_unique<PlaceMaps>(scores, outputs, unit), strata);
}

}  // namespace

Distribution SplitCalibration::predict_distribution(const ModelOutputs& outputs,
                                                    Strata strata) const {
  const SplitScores& scores = state().given;
  const Calibration& signed_scores = state().ranking(Side::upper).first;
  if (scores.score == ConformityScore::quantile) return around_quantiles(scores, outputs, strata);
  return held_out_distribution(signed_scores, std::make_unique<DistanceMaps>(scores, outputs),
                               strata)
      .within({from_label_scale(scores.score, -kInfinity), kInfinity});
}

}  // namespace leaveout::conformal
