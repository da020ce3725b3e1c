#include "core/resources.hpp"

#include <filesystem>
#include <fstream>
#include <random>

#include "check.hpp"

namespace leaveout::core {
namespace {

using Files = std::initializer_list<std::pair<std::string, std::string>>;

ContainerLimits limits_from(Files files) {
  namespace fs = std::filesystem;
  const fs::path root = fs::temp_directory_path() / join("leaveout-", std::random_device()());
  for (const auto& [name, text] : files) {
    fs::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text << '\n';
  }
  const ContainerLimits limits = read_container_limits(root.string());
  fs::remove_all(root);
  return limits;
}

// Windows allows no colon in the name of a folder.
#ifndef _WIN32
TEST(the_tightest_of_nested_version_2_groups_counts) {
  const ContainerLimits limits = limits_from({
      {"proc/self/cgroup", "0::/pods/a:b/job"},
      {"proc/self/mountinfo",
       "1 0 8:1 / / rw - ext4 disk rw\n"
       "2 1 0:2 / /groups rw shared:4 - cgroup2 none rw,nsdelegate"},
      {"groups/pods/cpu.max", "150000 100000"},
      {"groups/pods/memory.max", "9000000000"},
      {"groups/pods/a:b/cpu.max", "max 100000"},
      {"groups/pods/a:b/memory.max", "5000000000"},
      {"groups/pods/a:b/job/cpu.max", "200000 50000"},
      {"groups/pods/a:b/job/memory.max", "max"},
      {"groups/pods/other/memory.max", "1000"},
  });
  CHECK(limits.cores == 1.5 && limits.bytes == 5e9);
}
#endif

TEST(a_version_1_container_sees_its_group_as_the_top) {
  const ContainerLimits limits = limits_from({
      {"proc/self/cgroup", "5:cpuset:/x\n4:cpu,cpuacct:/box/7/job\n3:memory:/box/7\n0::/"},
      {"proc/self/mountinfo",
       "2 1 0:2 /box/7 /c rw - cgroup cgroup rw,cpu,cpuacct\n"
       "3 1 0:3 /box/7 /m rw - cgroup cgroup rw,memory\n"
       "4 1 0:3 /box/70 /other rw - cgroup cgroup rw,memory"},
      {"c/cpu.cfs_quota_us", "50000"},
      {"c/cpu.cfs_period_us", "100000"},
      {"c/job/cpu.cfs_quota_us", "-1"},
      {"c/job/cpu.cfs_period_us", "100000"},
      {"m/memory.limit_in_bytes", "300000000"},
      {"other/memory.limit_in_bytes", "1000"},
  });
  CHECK(limits.cores == 0.5 && limits.bytes == 3e8);
}

TEST(missing_or_unreadable_files_set_no_limit) {
  const ContainerLimits garbled = limits_from({
      {"proc/self/cgroup", "0::/"},
      {"proc/self/mountinfo", "short\n2 1 0:2 / /g rw - cgroup2 none rw"},
      {"g/cpu.max", "100000 0"},
      {"g/memory.max", ""},
  });
  for (const ContainerLimits& limits : {garbled, limits_from({})}) {
    CHECK(std::isinf(limits.cores) && std::isinf(limits.bytes));
  }
}

TEST(a_container_lowers_the_cores_and_the_memory) {
  CHECK(usable_cores({.cores = 0.2}) == 1);
  CHECK(usable_cores({.cores = 1.5}) == std::min(2, usable_cores({})));
  CHECK(usable_cores({.cores = 1e6}) == usable_cores({}));
  CHECK(memory_budget({.bytes = 1e6}).limit == 1e6);
}

}  // namespace
}  // namespace leaveout::core
