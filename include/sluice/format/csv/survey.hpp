#pragma once

// A line break inside quotes ends no row, so a task cannot tell from its own bytes where its first row
// starts. Each task first works out what its lines do to either state, and the results are chained.

#include <condition_variable>
#include <mutex>

#include "sluice/format/text/dialect_tracker.hpp"
#include "sluice/format/text/spec.hpp"

namespace sluice::detail {

/// How things stand at the start of a line.
struct LineState {
  /// Line breaks since the file's first row.
  std::uint64_t lines = 0;
  bool inside_quotes = false;
  /// An earlier line was too long to follow, so an earlier task fails the job.
  bool lost = false;
};

/// What a run of whole lines does to a LineState.
struct Survey {
  std::uint64_t lines = 0;
  /// Whether it ends inside quotes, if it starts outside and if it starts inside.
  std::array<bool, 2> ends_inside{false, true};
  bool lost = false;

  LineState after(const LineState& before) const {
    return {before.lines + lines, ends_inside[before.inside_quotes ? 1 : 0], before.lost || lost};
  }
  std::string to_text() const {
    return text({ends_inside[0] ? "q" : "-", ends_inside[1] ? "q" : "-", lost ? "x" : "-", lines});
  }
  static Survey from_text(const std::string& saved) {
    if (saved.size() < 4) fail({"the survey of a text file is damaged"});
    return {
        std::strtoull(saved.c_str() + 3, nullptr, 10), {saved[0] == 'q', saved[1] == 'q'}, saved[2] == 'x'};
  }
};

class Surveyor {
 public:
  explicit Surveyor(Syntax syntax) : syntax_(syntax) {}

  void add(Bytes padded) {
    if (syntax_.needs_dialect_tracker()) return add_with<BaseClassifier>(padded, from_outside_, from_inside_);
#if defined(__x86_64__)
    if (best_simd() == Simd::avx512) padded = pass_unquoted_avx512(padded);
    if (best_simd() >= Simd::avx2) return add_avx2(padded);
#endif
    add_with<BaseClassifier>(pass_unquoted<BaseClassifier>(padded), from_outside_.quotes,
                             from_inside_.quotes);
  }
  Survey result() const { return {lines_, {from_outside_.inside(), from_inside_.inside()}}; }

 private:
#if defined(__x86_64__)
  [[SLUICE_DETAIL_AVX2_TEXT, gnu::flatten]] void add_avx2(Bytes padded) {
    add_with<Avx2Classifier>(pass_unquoted<Avx2Classifier>(padded), from_outside_.quotes,
                             from_inside_.quotes);
  }
  [[SLUICE_DETAIL_AVX512_TEXT, gnu::flatten]] Bytes pass_unquoted_avx512(Bytes padded) {
    return pass_unquoted<Avx512Classifier>(padded);
  }
#endif

  /// Counts the lines in the blocks before the first quote, and returns the rest of the text. That starts
  /// with the last such block, which is all that a tracker needs of them.
  template <class Classifier>
  SLUICE_DETAIL_INLINE Bytes pass_unquoted(Bytes padded) {
    const Syntax syntax = syntax_;
    std::uint64_t lines = 0;
    std::uint64_t last_lines = 0;
    std::size_t at = 0;
    for (; at + kMaskBytes <= padded.size(); at += kMaskBytes) {
      const Block block = read_block<Classifier>(padded.data() + at, kMaskBytes, syntax);
      if (block.quotes != 0) break;
      lines += std::exchange(last_lines, static_cast<std::uint64_t>(std::popcount(block.breaks)));
    }
    lines_ += lines;
    return padded.substr(at - std::min(at, kMaskBytes));
  }

  template <class Classifier, class Tracker>
  SLUICE_DETAIL_INLINE void add_with(Bytes padded, Tracker& from_outside, Tracker& from_inside) {
    // Local copies stay in registers.
    const Syntax syntax = syntax_;
    Tracker outside = from_outside;
    Tracker inside = from_inside;
    std::uint64_t lines = 0;
    // The two usually agree after the first quoted cell, and from then on only one is followed.
    const bool agree = outside == inside;
    unsigned ignored = 0;
    for (std::size_t at = 0; at < padded.size(); at += kMaskBytes) {
      const Block block = read_block<Classifier>(padded.data() + at, padded.size() - at, syntax);
      lines += static_cast<std::uint64_t>(std::popcount(block.breaks));
      outside.step(block, ignored);
      if (!agree) inside.step(block, ignored);
    }
    from_outside = outside;
    from_inside = agree ? outside : inside;
    lines_ += lines;
  }

  Syntax syntax_;
  DialectTracker from_outside_{syntax_, false};
  DialectTracker from_inside_{syntax_, true};
  std::uint64_t lines_ = 0;
};

/// Passes each task's LineState on to the next, as the surveys come in. Shared by all threads.
class SurveyChain {
 public:
  /// Adds a task. The start of a file's first task is known.
  void add(bool starts_file) { links_.push_back({.start = {}, .survey = {}, .known = starts_file}); }

  void publish(std::size_t task, const Survey& survey) {
    const std::lock_guard lock(mutex_);
    links_[task].survey = survey;
    links_[task].surveyed = true;
    for (; task + 1 < links_.size() && links_[task].known && links_[task].surveyed && !links_[task + 1].known;
         ++task) {
      links_[task + 1].start = links_[task].survey.after(links_[task].start);
      links_[task + 1].known = true;
    }
    changed_.notify_all();
  }

  bool is_surveyed(std::size_t task) {
    const std::lock_guard lock(mutex_);
    return links_[task].surveyed;
  }

  /// A survey of bytes that are at hand ends within moments, so only a slow store is a reason to suspend.
  LineState wait_for_start(std::size_t task, const StopFlag& stop, bool is_store_slow) {
    const std::chrono::milliseconds patience(is_store_slow ? 0 : 200);
    stop.wait(Wait::for_task, patience, mutex_, changed_, [&] { return links_[task].known; });
    return links_[task].start;
  }

 private:
  struct Link {
    LineState start;
    Survey survey;
    bool known = false;
    bool surveyed = false;
  };

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::vector<Link> links_;
};

}  // namespace sluice::detail
