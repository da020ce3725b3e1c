#include "check.hpp"

#include <cstdio>
#include <utility>
#include <vector>

#include "core/machine.hpp"
#include "leaveout/execution.hpp"

namespace leaveout::test {
namespace {

std::vector<std::pair<std::string_view, void (*)()>>& tests() {
  static std::vector<std::pair<std::string_view, void (*)()>> all;
  return all;
}

}  // namespace

bool add(const char* name, void (*body)()) {
  tests().emplace_back(name, body);
  return true;
}

void fail(const char* file, int line, const std::string& what) {
  throw std::runtime_error(core::join(file, ":", line, ": ", what));
}

Matrix random_matrix(core::Random& random, Index rows, Index cols) {
  const Vector values = random_vector(random, rows * cols);
  return Matrix(MatrixView(values.data(), rows, cols));
}

Vector random_vector(core::Random& random, Index size) {
  Vector values(size);
  for (double& value : values) value = random.normal();
  return values;
}

}  // namespace leaveout::test

// An argument keeps only the tests whose names contain it. A second, 0 or 1, keeps every other
// run of those, so that two processes can share them.
int main(int argc, char** argv) {
  using namespace leaveout;
  int passed = 0;
  int failed = 0;
  int runs = 0;
  for (int level = 0; level <= static_cast<int>(core::best_cpu_level()); ++level) {
    core::set_cpu_level(static_cast<core::CpuLevel>(level));
    for (const auto& [name, body] : test::tests()) {
      if (argc > 1 && name.find(argv[1]) == std::string_view::npos) continue;
      if (argc > 2 && runs++ % 2 != argv[2][0] - '0') continue;
      try {
        body();
        ++passed;
      } catch (const std::exception& error) {
        std::puts(core::join("FAILED ", name, " at ", cpu_level(), ": ", error.what()).c_str());
        ++failed;
      }
    }
  }
  std::printf("%d passed, %d failed\n", passed, failed);
  return failed == 0 && passed > 0 ? 0 : 1;
}
