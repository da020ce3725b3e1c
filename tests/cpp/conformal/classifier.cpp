#include "leaveout/conformal/classifier.hpp"

#include <algorithm>

#include "check.hpp"
#include "conformal/kernel_sets/class_posterior.hpp"
#include "conformal/serving/classifier.hpp"
#include "serving/mutations.hpp"

namespace {

using namespace leaveout;
using namespace leaveout::conformal;

// Three classes that the first two columns tell apart. The last two columns are one-hot.
struct Classes {
  explicit Classes(Index n) : x(n, 5) {
    core::Random random(3);
    for (Index i = 0; i < n; ++i) {
      labels.push_back(i % 3);
      for (Index j = 0; j < 3; ++j) x(i, j) = random.normal() + (j == i % 3 ? 2 : 0);
      x(i, 3 + random.below(2)) = 1;
    }
  }

  Matrix x;
  std::vector<Index> labels;
  std::vector<Index> variables = {0, 1, 2, 3, 3};
};

TEST(the_gradient_of_the_class_posterior_is_that_of_its_value) {
  const Classes data(36);
  const Pilot pilot =
      prepare_pilot(data.x, Vector(data.labels.begin(), data.labels.end()), data.variables);
  const PointMap map = fit_point_map(pilot);
  CHECK(map.whitener.rows() == 3);
  ClassPosterior posterior(map, pilot.x, data.labels, {.threads = 1});
  core::Random random(0);
  Vector parameters = prior_class_parameters(map);
  for (double& parameter : parameters) parameter += 0.4 * random.normal();
  Vector gradient(parameters.size());
  Vector unused(parameters.size());
  posterior.evaluate(parameters, gradient);
  for (Index k = 0; k < std::ssize(parameters); ++k) {
    const auto moved_by = [&](double step) {
      Vector moved = parameters;
      moved[k] += step;
      return posterior.evaluate(moved, unused);
    };
    CHECK_NEAR(gradient[k], (moved_by(1e-5) - moved_by(-1e-5)) / 2e-5, 1e-5);
  }
}

TEST(a_class_pilot_leaves_a_number_of_scores_that_wastes_no_level) {
  for (const auto& [n, scored] : std::vector<std::pair<Index, Index>>{
           {19, 19}, {25, 19}, {100, 59}, {150, 99}, {420, 219}, {500, 299}, {4000, 3099}}) {
    CHECK(std::ranges::count(draw_class_pilot(n), 0) == scored);
  }
}

TEST(the_default_classifier_refuses_what_it_cannot_fit_or_answer) {
  Classes data(12);
  const Classifier model = fit_classifier(data.x, data.labels);
  const std::vector<Index> strata(12);
  CHECK_REJECTS("fitted without strata", model.p_values(data.x, {strata}));
  CHECK_REJECTS("fitted on 5", model.predict_set(data.x.view().block(0, 0, 12, 4)));
  CHECK_REJECTS("holds a name twice", serving::make_classifier(model, {.classes = {1, 2, 1}}));
  CHECK_REJECTS("none to fit", fit_classifier(data.x, data.labels, {ClassifierMethod::local}));
  CHECK_REJECTS("limit of 20000",
                draw_classifier_roles(std::vector<Index>(20'001), {ClassifierMethod::exact}));
  data.labels[0] = 4;
  CHECK_REJECTS("no row of class 3", fit_classifier(data.x, data.labels));
}

TEST(a_damaged_classifier_gets_an_error_or_an_answer) {
  const Classes data(30);
  for (const ClassifierMethod method : {ClassifierMethod::exact, ClassifierMethod::local}) {
    const Classifier model =
        fit_classifier(data.x, data.labels, {.method = method}, std::vector<Index>(30));
    const saving::Record record = serving::make_classifier(model, {});
    test::open_and_classify(record);
    const Index refusals = test::count_refusals(record, 120, 0, test::open_and_classify);
    CHECK(refusals > 30 && refusals < 120);
  }
}

}  // namespace
