// A small test harness. Every TEST runs once for each CPU level that the machine has.
#pragma once

#include <cmath>
#include <limits>
#include <stdexcept>
#include <string>
#include <string_view>

#include "core/checks.hpp"
#include "core/random.hpp"
#include "leaveout/matrix.hpp"

namespace leaveout::test {

inline constexpr double kInf = std::numeric_limits<double>::infinity();

bool add(const char* name, void (*body)());
[[noreturn]] void fail(const char* file, int line, const std::string& what);

// Standard normal values.
Matrix random_matrix(core::Random& random, Index rows, Index cols);
Vector random_vector(core::Random& random, Index size);

inline void check_near(double a, double b, double tolerance, const char* file, int line) {
  if (a != b && !(std::abs(a - b) <= tolerance)) fail(file, line, core::join(a, " is not ", b));
}

// The call must throw InvalidArgument with `text` in its message.
template <class Call>
void check_rejects(const Call& call, std::string_view text, const char* file, int line) {
  try {
    call();
  } catch (const InvalidArgument& error) {
    if (std::string_view(error.what()).find(text) != std::string_view::npos) return;
    fail(file, line, core::join("unexpected message: ", error.what()));
  }
  fail(file, line, "nothing was thrown");
}

}  // namespace leaveout::test

#define TEST(name)                                                   \
  static void name();                                                \
  static const bool name##_added = leaveout::test::add(#name, name); \
  static void name()
#define CHECK(...) ((__VA_ARGS__) ? void() : leaveout::test::fail(__FILE__, __LINE__, #__VA_ARGS__))
#define CHECK_NEAR(a, b, tolerance) leaveout::test::check_near(a, b, tolerance, __FILE__, __LINE__)
#define CHECK_REJECTS(text, ...) \
  leaveout::test::check_rejects([&] { (void)(__VA_ARGS__); }, text, __FILE__, __LINE__)
