#pragma once

#include <malloc.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "sluice/base/kernel_text.hpp"
#include "sluice/runtime/limits.hpp"
#include "sluice/runtime/memory_pool.hpp"

namespace sluice::detail {

inline constexpr std::size_t kLeastMemory = 16 * kMiB;
/// Half is for a thread's records in flight and its buffers of fixed size, and half for its operators.
inline constexpr std::size_t kThreadMemory = 16 * kMiB;

/// With pieces of 2 MiB and a delay of 50 ms, these many bring 2.5 GB a second.
inline constexpr std::size_t kMostFetchers = 64;
/// A task of a Parquet scan computes for 15 ms or more, after a wait for its footer and one for its columns.
inline constexpr std::size_t kMostWorkersForACore = 8;

/// Reads a limit from the folder of one cgroup. Gives 0 for none.
using CgroupReader = std::size_t (*)(const std::string& folder);

inline std::size_t number_in(const std::string& folder, Bytes file) {
  return static_cast<std::size_t>(
      std::max(std::strtoll(kernel_text(text({folder, "/", file})).c_str(), nullptr, 10), 0LL));
}

/// The least limit that a controller has on the process's cgroups and those above them. `groups` has a line
/// such as `3:cpuacct,cpu:/a/b` for each hierarchy of version 1, and `0::/a/b` for version 2.
SLUICE_DETAIL_COLD inline std::size_t cgroup_limit(Bytes groups, Bytes root, Bytes controller,
                                                   CgroupReader read, std::size_t limit) {
  while (!groups.empty()) {
    Bytes line = groups.substr(0, groups.find('\n'));
    groups.remove_prefix(std::min(line.size() + 1, groups.size()));
    line.remove_prefix(line.find(':') + 1);
    const Bytes controllers = line.substr(0, line.find(':'));
    if (!controllers.empty() &&
        text({",", controllers, ","}).find(text({",", controller, ","})) == Bytes::npos)
      continue;
    // A hierarchy is mounted under its controllers' names in either order, and each name is a link to that.
    const std::string mount = controllers.empty() ? std::string(root) : text({root, "/", controller});
    for (Bytes group = line.substr(line.find(':') + 1);; group = group.substr(0, group.rfind('/'))) {
      if (const std::size_t set = read(text({mount, group})); set != 0) limit = std::min(limit, set);
      if (group.find('/') == Bytes::npos) break;
    }
  }
  return limit;
}

inline std::size_t memory_quota(const std::string& folder) {
  return std::max(number_in(folder, "memory.max"), number_in(folder, "memory.limit_in_bytes"));
}

/// Version 2 has the quota and the period in one file, and version 1 in two.
SLUICE_DETAIL_API std::size_t core_quota(const std::string& folder) {
  const std::string both = kernel_text(folder + "/cpu.max");
  const std::size_t quota = number_in(folder, both.empty() ? "cpu.cfs_quota_us" : "cpu.max");
  const std::size_t period = both.empty() ? number_in(folder, "cpu.cfs_period_us")
                                          : std::strtoull(&both[both.find(' ') + 1], nullptr, 10);
  return period == 0 ? 0 : (quota + period - 1) / period;
}

SLUICE_DETAIL_COLD SLUICE_DETAIL_API std::size_t machine_memory() {
  const auto installed = static_cast<std::size_t>(::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE));
  return cgroup_limit(kernel_text("/proc/self/cgroup"), "/sys/fs/cgroup", "memory", memory_quota, installed);
}

SLUICE_DETAIL_COLD SLUICE_DETAIL_API std::size_t cores_allowed(Bytes groups, Bytes root, std::size_t cores) {
  return cgroup_limit(groups, root, "cpu", core_quota, cores);
}

SLUICE_DETAIL_COLD inline std::size_t usable_cores() {
  cpu_set_t cores;
  const auto count = static_cast<std::size_t>(::sched_getaffinity(0, sizeof cores, &cores) == 0
                                                  ? CPU_COUNT(&cores)
                                                  : ::sysconf(_SC_NPROCESSORS_ONLN));
  return cores_allowed(kernel_text("/proc/self/cgroup"), "/sys/fs/cgroup", count);
}

SLUICE_DETAIL_API void stop_malloc_keeping_large_blocks() {
#ifdef M_MMAP_THRESHOLD
  ::mallopt(M_MMAP_THRESHOLD, static_cast<int>(kUsualRecord));
  ::mallopt(M_TRIM_THRESHOLD, static_cast<int>(2 * kUsualRecord));
#endif
}

SLUICE_DETAIL_API void return_freed_memory() {
#ifdef M_TRIM_THRESHOLD
  ::malloc_trim(0);
#endif
}

/// A worker holds an input, an output and a spill file, and a little over for jobs with several outputs.
SLUICE_DETAIL_COLD inline std::size_t threads_by_descriptors() {
  constexpr std::size_t reserved = 16;
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  return (std::max<std::size_t>(files.rlim_cur, reserved + 5) - reserved) / 5;
}

SLUICE_DETAIL_COLD SLUICE_DETAIL_API Limits plan_limits(const Config& config, ExecutionTarget target) {
  Limits limits;
  const std::size_t memory = limits.memory =
      config.memory != 0 ? config.memory : std::max(machine_memory() / 2, kLeastMemory);
  if (memory < kLeastMemory) {
    fail({"a memory budget of ", size_text(memory), " is too small to work in; the least is ",
          size_text(kLeastMemory)});
  }

  // A large record is held several times over: read, parsed, joined, encoded, sorted and written.
  const std::size_t affordable_record = std::clamp(memory / 32, 2 * kMiB, 1024 * kMiB);
  if (config.max_record > 1024 * kMiB) fail({"the limit on a record cannot be over 1 GiB"});
  if (config.max_record > affordable_record) {
    fail({"a memory budget of ", size_text(memory), " is too small for records of ",
          size_text(config.max_record), "; the least is ", size_text(32 * config.max_record)});
  }
  limits.max_record = config.max_record != 0 ? config.max_record : std::min(affordable_record, 64 * kMiB);

  const std::size_t cached = std::min(cached_memory().used(), memory / 2);
  const std::size_t wanted = config.threads != 0 ? config.threads : usable_cores();
  limits.threads = std::min(
      {wanted, std::max<std::size_t>((memory - cached) / kThreadMemory, 2), threads_by_descriptors()});

  // This stays free for the records in flight. The first two workers have the 32 MiB above the budget.
  const std::size_t for_later_threads = (std::max<std::size_t>(limits.threads, 2) - 2) * kThreadMemory / 2;
  const std::size_t in_flight = std::max(memory / 8, for_later_threads);

  // What the threads leave of that is for spare pages, and then for more workers.
  limits.spare_bytes =
      std::min({memory / 32, limits.threads * 2 * kThreadMemory, in_flight - for_later_threads});
  const std::size_t for_more_workers = in_flight - for_later_threads - limits.spare_bytes;

  // Each fetcher has a file open. On a cluster a task is a process, and Hadoop reads ahead.
  limits.workers = limits.threads;
  if (!target.is_cluster()) {
    const std::size_t spare_threads = threads_by_descriptors() - limits.threads;
    limits.fetchers = std::min(spare_threads / 2 * 5, kMostFetchers);
    limits.workers += std::min(
        {(kMostWorkersForACore - 1) * limits.threads, spare_threads / 2, for_more_workers / kThreadMemory});
  }

  limits.pool_bytes = memory - in_flight - cached;
  // On a cluster a task is small, and with more of the budget left for its sorted runs it seldom spills.
  const std::size_t most_for_one = target.is_cluster() ? memory / 4 : 1024 * kMiB;
  limits.worker_bytes = std::min((limits.pool_bytes - memory / 8) / limits.threads, most_for_one);
  limits.table_bytes =
      config.internals.broadcast_bytes != 0 ? config.internals.broadcast_bytes : limits.pool_bytes / 2;
  return limits;
}

}  // namespace sluice::detail
