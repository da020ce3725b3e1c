#include "levelset/draws.hpp"

#include "core/parallel.hpp"
#include "kernels/tiles.hpp"

namespace leaveout::levelset {

Draws draw_shared(const Ball& ball, const Chains& warm, Index count, std::uint64_t seed,
                  const Execution& execution) {
  constexpr Index kBranches = 8;
  const Index d = ball.dimension();
  const Index rounds = core::ceil_div(count, kChains);
  Draws draws{Matrix(rounds * d, kChains), Vector(rounds * kChains)};
  const auto run_branch = [&](Index branch, int, const Execution& inner) {
    Chains chains = warm.branch(kNoRow, core::Random(seed, 1 + branch), inner);
    const Index end = (branch + 1) * rounds / kBranches;
    for (Index round = branch * rounds / kBranches; round < end; ++round) {
      chains.advance(inner);
      std::copy_n(chains.thetas().data, d * kChains, draws.thetas.row(round * d).data());
      for (Index c = 0; c < kChains; ++c) {
        draws.excesses[round * kChains + c] = chains.losses()[c] - ball.least_loss;
      }
    }
  };
  core::parallel_polling(execution, kBranches, run_branch, "sampling");
  const double greatest = std::ranges::max(draws.excesses);
  for (const double excess : draws.excesses) {
    draws.weights.push_back(std::exp(warm.beta() * (excess - greatest)));
  }
  return draws;
}

std::vector<Estimate> estimate_rows(const Draws& draws, const Grid& grid, MatrixView rows,
                                    std::span<const LeftOut> left_out) {
  const Index d = rows.cols;
  std::vector<Weighing> weighings(rows.rows, Weighing(grid.size()));
  Matrix margins(rows.rows, kChains);
  const auto probabilities = kernels::logistic().probabilities;
  std::array<Index, kChains> shells{};
  PerChain losses{};
  for (Index first = 0; first < std::ssize(draws.weights); first += kChains) {
    kernels::tiles().product(rows.data, rows.stride, rows.rows, d, false,
                             draws.thetas.row(first / kChains * d).data(), kChains, margins.data());
    const double* const excesses = &draws.excesses[first];
    if (left_out.empty()) {
      probabilities(margins.data(), rows.rows * kChains, 1, nullptr);
      for (Index c = 0; c < kChains; ++c) shells[c] = grid.shell(excesses[c]);
    }
    for (Index r = 0; r < rows.rows; ++r) {
      if (!left_out.empty()) {
        probabilities(margins.row(r).data(), kChains, left_out[r].sign, losses.data());
        for (Index c = 0; c < kChains; ++c) {
          shells[c] = grid.shell(excesses[c] - losses[c] - left_out[r].drop);
        }
      }
      for (Index c = 0; c < kChains; ++c) {
        weighings[r].add(shells[c], c, draws.weights[first + c], margins(r, c));
      }
    }
  }
  std::vector<Estimate> estimates(rows.rows);
  for (Index r = 0; r < rows.rows; ++r) estimates[r] = weighings[r].estimate(!left_out.empty());
  return estimates;
}

Estimate estimate_afresh(const Ball& ball, Chains chains, const Grid& grid, Index row,
                         LeftOut left_out, double enough, Index most_draws,
                         const Execution& execution) {
  constexpr Index kRoundsPerCheck = 16;
  const Index d = ball.dimension();
  const double middle = grid.units()[grid.size() / 2];
  Weighing weighing(grid.size());
  PerChain margins{};
  for (Index round = 1;; ++round) {
    chains.advance(execution);
    kernels::tiles().product(ball.rows.row(row).data(), d, 1, d, false, chains.thetas().data,
                             kChains, margins.data());
    for (double& margin : margins) margin *= left_out.sign;
    kernels::logistic().probabilities(margins.data(), kChains, 1, nullptr);
    for (Index c = 0; c < kChains; ++c) {
      const double excess = chains.losses()[c] - ball.least_loss - left_out.drop;
      const double weight = std::exp(std::clamp(chains.beta() * (excess - middle), -300.0, 300.0));
      weighing.add(grid.shell(excess), c, weight, margins[c]);
    }
    if (round % kRoundsPerCheck != 0) continue;
    const Estimate estimate = weighing.estimate(true);
    if (estimate.effective_size >= enough || round * kChains >= most_draws) return estimate;
  }
}

}  // namespace leaveout::levelset
