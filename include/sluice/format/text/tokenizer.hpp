#pragma once

#include "sluice/format/text/dialect_tracker.hpp"
#include "sluice/format/text/spec.hpp"

namespace sluice::detail {

/// Cuts text into rows and cells, a stride at a time so that the offsets stay in the L1 cache.
class Tokenizer {
 public:
  static constexpr std::size_t kStride = 8 * kKiB;

  explicit Tokenizer(Simd simd = best_simd()) : simd_(simd) {}

  /// Starts at the beginning of a line. A row longer than a stride may keep only its first `cells` cells and
  /// its last ones, so that memory does not grow with it.
  void reset(Syntax syntax, std::size_t cells, bool inside_quotes) {
    syntax_ = syntax;
    kept_cells_ = cells;
    tracker_ = DialectTracker(syntax, inside_quotes);
    scanned_ = rows_ = 0;
    has_seen_quotes_ = false;
    count_ = 1;
    oddities_ = stride_oddities_ = 0;
    const std::size_t bytes = (kStride + cells + 2 * kMaskBytes) * sizeof(std::uint32_t);
    if (separators_.size() < bytes) separators_ = Pages(bytes, Pages::Use::arena);
    separators()[0] = UINT32_MAX;
  }

  /// The bytes that were looked at, from the start of the first row that has not been dropped.
  std::size_t scanned() const { return scanned_; }
  bool inside_quotes() const { return tracker_.inside(); }
  /// Whether the rows of the last scan may have one of the Oddities.
  bool saw(unsigned oddity) const { return (oddities_ & oddity) != 0; }

  /// Looks at the next stride of `padded`, and sets the text and the offsets of the rows that are complete.
  void scan(Bytes padded, TextRows& rows) {
    const std::size_t end = std::min(padded.size(), scanned_ + kStride);
    scan_fastest(padded.data(), end);
    scanned_ = end;
    oddities_ |= stride_oddities_;
    rows.data = padded.data();
    rows.separators = separators();
    rows.starts = starts();
    rows.size = rows_;
    rows.has_escapes = saw(Oddities::kEscapes);
  }

  /// Forgets the complete rows, and returns their size. The next scan's text starts after them.
  std::size_t drop_rows() {
    std::uint32_t* offsets = separators();
    const std::size_t first = starts()[rows_];
    const std::uint32_t size = offsets[first] + 1;
    count_ = std::min(count_ - first, kept_cells_ + 1);
    if (rows_ != 0) {
      for (std::size_t i = 0; i < count_; ++i) offsets[i] = offsets[first + i] - size;
      oddities_ = stride_oddities_;
    }
    rows_ = 0;
    scanned_ -= size;
    return size;
  }

 private:
  std::uint32_t* separators() const { return separators_.as<std::uint32_t>(); }
  std::uint32_t* starts() const { return starts_.as<std::uint32_t>(); }

  void scan_fastest(const char* data, std::size_t end) {
    if (syntax_.needs_dialect_tracker()) return scan_with<BaseClassifier>(data, end, tracker_);
#if defined(__x86_64__)
    if (simd_ == Simd::avx512) return scan_avx512(data, end);
    if (simd_ == Simd::avx2) return scan_avx2(data, end);
#endif
    scan_with<BaseClassifier>(data, end, tracker_.quotes);
  }
#if defined(__x86_64__)
  [[SLUICE_DETAIL_AVX2_TEXT, gnu::flatten]] void scan_avx2(const char* data, std::size_t end) {
    scan_guessing<Avx2Classifier>(data, end);
  }
  [[SLUICE_DETAIL_AVX512_TEXT, gnu::flatten]] void scan_avx512(const char* data, std::size_t end) {
    scan_guessing<Avx512Classifier>(data, end);
  }
#endif

  /// Many files have no quotes, and the loop that does not follow them is much shorter.
  template <class Classifier>
  SLUICE_DETAIL_INLINE void scan_guessing(const char* data, std::size_t end) {
    if (!has_seen_quotes_ && tracker_.quotes.is_at_rest()) {
      const std::size_t count = count_;
      NoQuotesGuess guess;
      scan_with<Classifier>(data, end, guess);
      if (guess.quotes == 0) {
        // The last byte tells whether a quote may open the next stride.
        unsigned ignored = 0;
        tracker_.quotes.step(read_block<Classifier>(data + end - 1, 1, syntax_), ignored);
        return;
      }
      has_seen_quotes_ = true;
      count_ = count;
    }
    scan_with<Classifier>(data, end, tracker_.quotes);
  }

  /// Writes `base` plus the index of each set bit, and then rubbish, to at least `count` places.
  template <class Classifier>
  SLUICE_DETAIL_INLINE static void write_offsets(std::uint64_t bits, std::uint32_t base, int count,
                                                 std::uint32_t* offsets) {
    if constexpr (requires { &Classifier::write_indices; }) {
      Classifier::write_indices(bits, base, count, offsets);
    } else {
      for (std::uint32_t* to = offsets; to < offsets + count; to += 4) {
#pragma GCC unroll 4
        for (int i = 0; i < 4; ++i, bits &= bits - 1) {
          auto offset = base + std::countr_zero(bits);
          asm("" : "+r"(offset));  // Gathering these into a vector is slower than storing each.
          to[i] = offset;
        }
      }
    }
  }

  // Each block writes as many offsets as the fullest block so far, and counts only its own. The loops then
  // run the same number of times nearly always, which the branch predictor learns.
  template <class Classifier, class Tracker>
  SLUICE_DETAIL_INLINE void scan_with(const char* data, std::size_t end, Tracker& tracker) {
    const Syntax syntax = syntax_;
    Tracker quotes = tracker;
    std::uint32_t* const offsets = separators();
    std::uint32_t* next_start = starts() + 1;
    std::size_t count = count_;
    std::uint64_t high = 0;
    unsigned oddities = 0;
    int most_cells = 1;
    int most_rows = 1;
    for (std::size_t at = scanned_; at < end; at += kMaskBytes) {
      const Block block = read_block<Classifier>(data + at, end - at, syntax);
      const std::uint64_t inside = quotes.step(block, oddities);
      if ((block.breaks & inside) != 0) oddities |= Oddities::kQuotedBreaks;
      high |= block.high;
      const std::uint64_t cells = block.separators & ~inside;
      std::uint64_t breaks = block.breaks & ~inside;

      const int row_count = std::popcount(breaks);
      most_rows = std::max(most_rows, row_count);
      int row = 0;
      do {
        next_start[row] = static_cast<std::uint32_t>(count) + std::popcount(cells & ~breaks & (breaks - 1));
        breaks &= breaks - 1;
      } while (++row < most_rows);
      next_start += row_count;

      const int cell_count = std::popcount(cells);
      most_cells = std::max(most_cells, cell_count);
      write_offsets<Classifier>(cells, static_cast<std::uint32_t>(at), most_cells, offsets + count);
      count += static_cast<std::size_t>(cell_count);
    }
    tracker = quotes;
    count_ = count;
    rows_ = static_cast<std::size_t>(next_start - starts() - 1);
    stride_oddities_ = oddities | (high != 0 ? Oddities::kHighBytes : 0);
  }

  [[maybe_unused]] Simd simd_;
  Syntax syntax_;
  DialectTracker tracker_{syntax_, false};
  bool has_seen_quotes_ = false;
  std::size_t kept_cells_ = 0;
  std::size_t scanned_ = 0;
  Pages separators_;
  std::size_t count_ = 1;
  Pages starts_{(kStride + 2 * kMaskBytes) * sizeof(std::uint32_t)};
  std::size_t rows_ = 0;
  unsigned oddities_ = 0;
  unsigned stride_oddities_ = 0;
};

}  // namespace sluice::detail
