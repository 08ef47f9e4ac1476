#pragma once

// How a pipeline starts: read, from and concat.

#include "sluice/dsl/any_range.hpp"
#include "sluice/dsl/emit.hpp"
#include "sluice/dsl/pipeline.hpp"

namespace sluice {
namespace detail {

template <class T, class Range>
class RangeSource final : public Source {
 public:
  explicit RangeSource(Range range) : range_(std::move(range)) {}

  std::string describe() const override { return "a range"; }
  SLUICE_DETAIL_COLD std::unique_ptr<Scan> open(const RunContext& run) const override {
    return std::unique_ptr<Scan>(new RangeScan(*this, run));
  }
  /// A view that computes its rows is not asked for them twice.
  static constexpr bool kHoldsRows = [] {
    if constexpr (Container<Range> || Divisible<Range>) {
      return std::same_as<decltype(*detail::begin_of(std::declval<const Range&>())), const T&>;
    } else {
      return false;
    }
  }();

  SLUICE_DETAIL_COLD std::uint64_t fingerprint() const override {
    std::uint64_t hash = 0;
    if constexpr (kHoldsRows) {
      Buffer stored;
      for (const T& row : std::as_const(range_)) {
        stored.clear();
        save_record(row, stored);
        hash = hash_words(hash, hash_bytes(stored.view()));
      }
    }
    return hash;
  }

 private:
  class RangeScan final : public Scan {
   public:
    RangeScan(const RangeSource& source, const RunContext& run) : source_(source) {
      if constexpr (Divisible<Range>) {
        constexpr std::size_t least_rows = 64;
        const std::size_t split = run.config.internals.split_bytes;
        size_ = static_cast<std::size_t>(std::size(std::as_const(source.range_)));
        task_rows_ = split != 0 ? split / std::max<std::size_t>(sizeof(T), 16) + 1
                                : std::max(size_ / (8 * run.limits.threads) + 1, least_rows);
      }
    }

    std::size_t tasks() const override { return (size_ + task_rows_ - 1) / task_rows_; }
    std::optional<std::uint64_t> bytes() const override { return std::nullopt; }
    std::optional<std::uint64_t> estimated_rows() const override {
      return Divisible<Range> ? std::optional<std::uint64_t>(size_) : std::nullopt;
    }
    bool may_hold_locks() const override { return !Divisible<Range>; }

    void read(Worker& worker, Operator& next) override {
      BatchBuilder<T> out(next);
      const Emit<T> emit(out);
      if constexpr (Divisible<Range>) {
        const std::size_t first = worker.task * task_rows_;
        auto at = detail::begin_of(std::as_const(source_.range_)) + static_cast<std::ptrdiff_t>(first);
        for (std::size_t left = std::min(task_rows_, size_ - first); left != 0; --left, ++at) {
          worker.run.stop.check();
          emit(*at);
        }
      } else {
        source_.read_whole(emit, worker.run.stop);
      }
      out.flush();
    }

   private:
    const RangeSource& source_;
    std::size_t size_ = 1;
    std::size_t task_rows_ = 1;
  };

  void read_whole(const Emit<T>& emit, const StopFlag& stop) const {
    const auto send_all = [&](auto&& range) {
      for (auto&& element : range) {
        stop.check();
        emit(std::forward<decltype(element)>(element));
      }
    };
    if constexpr (Rereadable<const Range>) {
      send_all(std::as_const(range_));
    } else if constexpr (Rereadable<Range> && std::copy_constructible<Range>) {
      // Reading such a view changes it, and other runs may be reading it too.
      send_all(Range(range_));
    } else {
      if (used_.exchange(true))
        fail({"the range given to from can be read only once; add .cache() to use it again"});
      send_all(range_);
    }
  }

  mutable Range range_;
  mutable std::atomic<bool> used_{false};
};

template <class T>
SLUICE_DETAIL_COLD std::vector<ColumnRef> named_fields() {
  std::vector<ColumnRef> fields;
  if constexpr (Composite<T>) {
    save_fields(kBlank<T>, [&](const char* name, const auto& field) {
      if (name != nullptr) add_column({name, offset_in(kBlank<T>, field), sizeof field}, fields);
    });
  }
  return fields;
}

template <class First, class... Rest>
auto concat_step(const std::tuple<First, Rest...>& inputs, Where where) {
  using T = typename First::Record;
  if constexpr (!(std::same_as<T, typename Rest::Record> && ...))
    refuse<First, std::tuple<Rest...>, Refusal::concat_types>();
  const auto nodes = [](const auto&... each) { return std::vector<NodePtr>{Access::node(each)...}; };
  NodePtr node = concat_node(where, std::apply(nodes, inputs), record_codec<T>());
  if constexpr ((std::same_as<First, Rest> && ...)) {
    return ValueDigest::given(followed_by(std::get<0>(inputs), std::move(node)), where, inputs);
  } else {
    return ValueDigest::given(unkeyed<T, false>(std::move(node)), where, inputs);
  }
}

template <class T>
concept PipelineOrNothing = AnyPipeline<T> || std::same_as<T, Omitted>;

}  // namespace detail

/// Starts a pipeline from a source such as `csv<T>(path)`.
template <detail::SourceDescription Description>
auto read(const Description& source, detail::Where where = detail::Where::current()) {
  using T = typename Description::Record;
  detail::ScanSpec spec{make_source(source), detail::Prunable<T> ? sizeof(T) : 0, detail::named_fields<T>};
  if constexpr (requires { reads_new_files_only(source); })
    spec.new_files_only = reads_new_files_only(source);
  auto rows = detail::unkeyed<T, false>(detail::scan_node(where, std::move(spec)));
  if constexpr (requires { source.sluice_arguments(); }) {
    return detail::ValueDigest::given(std::move(rows), where, source.sluice_arguments());
  } else {
    return rows;
  }
}

/// Only says what is wrong with `read(csv(path))`.
template <detail::SinkDescription<int> Description>
  requires(!detail::SourceDescription<Description>)
auto read(const Description& /*sink*/) {
  static_assert(detail::kNever<Description>,
                "A source needs the type of its records, as in csv<Row>(path); without one it is a sink.");
  return detail::unkeyed<detail::Mistake, false>({});
}

/// Starts a pipeline from any range. It owns a container, and borrows what a view refers to.
template <detail::AnyRange Range>
auto from(Range range, detail::Where where = detail::Where::current()) {
  using T = detail::RecordOf<Range>;
  using Source = detail::RangeSource<T, Range>;
  // The values of a view are taken before it is moved.
  Dataset<T> values;
  if constexpr (!Source::kHoldsRows) values = detail::ValueDigest::given(values, where, range);
  auto source = detail::share<detail::Source>(new Source(std::move(range)));
  return detail::ValueDigest::given(detail::unkeyed<T, false>(detail::scan_node(where, {std::move(source)})),
                                    where, values);
}

template <std::copy_constructible T>
auto from(std::initializer_list<T> values, detail::Where where = detail::Where::current()) {
  return from(std::vector<T>(values), where);
}

template <std::copy_constructible T, std::size_t Size>
auto from(T (&values)[Size], detail::Where where = detail::Where::current()) {
  return from(std::vector<std::remove_const_t<T>>(values, values + Size), where);
}

/// The rows of each pipeline in turn. It keeps their key if all have the same.
template <detail::AnyPipeline First, SLUICE_DETAIL_TYPES(detail::PipelineOrNothing)>
auto concat(const First& first, SLUICE_DETAIL_PARAMETERS) {
  return detail::concat_step(std::tuple_cat(std::tuple<First>(first), SLUICE_DETAIL_GIVEN), where);
}

template <detail::AnyPipeline... Many>
  requires(sizeof...(Many) > detail::kLocatedArguments + 1)
auto concat(const Many&... pipelines) {
  return detail::concat_step(std::tuple<Many...>(pipelines...), {});
}

/// The same for a number of pipelines that is known only at run time.
template <class T>
Dataset<T> concat(const std::vector<Dataset<T>>& pipelines, detail::Where where = detail::Where::current()) {
  std::vector<detail::NodePtr> nodes;
  nodes.reserve(pipelines.size());
  for (const Dataset<T>& pipeline : pipelines) nodes.push_back(detail::Access::node(pipeline));
  return detail::ValueDigest::given(
      detail::unkeyed<T, false>(detail::concat_node(where, std::move(nodes), detail::record_codec<T>())),
      where, pipelines);
}

}  // namespace sluice
