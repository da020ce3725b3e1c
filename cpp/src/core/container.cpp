// /proc/self/cgroup names the process's group in each hierarchy, and /proc/self/mountinfo says
// where a hierarchy's folders are. Version 2 has one hierarchy, and version 1 has one for each
// controller. A container often sees only its own part, mounted as if it were the whole.
#include "core/container.hpp"

#include <algorithm>
#include <fstream>
#include <locale>
#include <sstream>
#include <vector>

namespace leaveout::core {
namespace {

bool lists(const std::string& names, const std::string& name) {
  return ("," + names + ",").find("," + name + ",") != std::string::npos;
}

// Each line is "number:controllers:path". Version 2 has the empty name for its controller.
std::string own_group(const std::string& root, const std::string& controller) {
  std::ifstream file(root + "/proc/self/cgroup");
  std::string number;
  std::string controllers;
  std::string path;
  while (std::getline(file, number, ':') && std::getline(file, controllers, ':') &&
         std::getline(file, path)) {
    if (lists(controllers, controller)) return path;
  }
  return {};
}

// The folders of the process's group and of those above it, as far as they are mounted. A line is
// "id parent device group folder options... - type source controllers".
std::vector<std::string> group_folders(const std::string& root, const std::string& controller) {
  const std::string group = own_group(root, controller);
  std::vector<std::string> folders;
  std::ifstream file(root + "/proc/self/mountinfo");
  for (std::string line; std::getline(file, line);) {
    std::istringstream words(line);
    std::string skipped;
    std::string top;
    std::string folder;
    std::string type;
    std::string controllers;
    words >> skipped >> skipped >> skipped >> top >> folder;
    while (words && skipped != "-") words >> skipped;
    words >> type >> skipped >> controllers;
    const bool wanted =
        controller.empty() ? type == "cgroup2" : type == "cgroup" && lists(controllers, controller);
    if (top == "/") top.clear();
    if (!wanted || group.empty() || !(group + "/").starts_with(top + "/")) continue;
    const std::string mount = root + folder;
    for (std::string below = group.substr(top.size());; below.erase(below.rfind('/'))) {
      folders.push_back(mount + below);
      if (below.find('/') == std::string::npos) break;
    }
  }
  return folders;
}

// The number at this position in a file, or 0. "No limit" is written as "max" or as −1.
double read_number(const std::string& path, int position = 0) {
  std::ifstream file(path);
  file.imbue(std::locale::classic());
  double number = 0;
  for (int k = 0; k <= position; ++k) file >> number;
  return file ? std::max(number, 0.0) : 0;
}

void tighten(double& limit, double amount, double unit = 1) {
  if (amount > 0 && unit > 0) limit = std::min(limit, amount / unit);
}

}  // namespace

ContainerLimits read_container_limits(const std::string& root) {
  ContainerLimits limits;
  for (const std::string& folder : group_folders(root, "")) {
    tighten(limits.cores, read_number(folder + "/cpu.max"), read_number(folder + "/cpu.max", 1));
    tighten(limits.bytes, read_number(folder + "/memory.max"));
  }
  for (const std::string& folder : group_folders(root, "cpu")) {
    tighten(limits.cores, read_number(folder + "/cpu.cfs_quota_us"),
            read_number(folder + "/cpu.cfs_period_us"));
  }
  for (const std::string& folder : group_folders(root, "memory")) {
    tighten(limits.bytes, read_number(folder + "/memory.limit_in_bytes"));
  }
  return limits;
}

}  // namespace leaveout::core
