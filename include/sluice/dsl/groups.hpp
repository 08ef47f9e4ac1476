#pragma once

// The steps that see each key's rows: map_groups, flat_map_groups, first_per_key, distinct and expect_unique.

#include "sluice/dsl/emit.hpp"
#include "sluice/dsl/group_range.hpp"
#include "sluice/dsl/key.hpp"
#include "sluice/dsl/record_codec.hpp"
#include "sluice/logical/first_rows.hpp"

namespace sluice::detail {

/// The key that a group function is given: the value itself for one part, and a row for any other number.
template <class KeyRow, bool... IsDescending>
class GroupKey {
 public:
  SLUICE_DETAIL_INLINE const auto& read(Bytes key) {
    // Instantiating this refuses a key that holds a view, which could not be read back.
    static_cast<void>(&heap_bytes<KeyRow>);
    read_key_columns<IsDescending...>(key.data(), row_, std::make_index_sequence<sizeof...(IsDescending)>());
    if constexpr (sizeof...(IsDescending) == 1) {
      return detail::get<0>(row_);
    } else {
      return row_;
    }
  }

 private:
  KeyRow row_;
};

template <class T, class... Selectors>
GroupKey<Row<Column<NameOf<Selectors>, Selected<Selectors, T>>...>, kDescends<Selectors>...> group_key_of(
    const KeyBy<Selectors...>&);

template <class T, class Key>
using GroupKeyOf = decltype(group_key_of<T>(std::declval<Key>()));

/// Calls `function(key, rows...)` or, if it emits, `function(key, rows..., emit)`.
template <class Key, class Out, bool Emits, class Function, class... Sides>
class UserGroupFunction final : public Making<GroupFunction, Out> {
 public:
  /// Even one that does not emit may wait, for the memory of a large record that it reads.
  static constexpr bool kMayHoldLocks = true;

  UserGroupFunction(const Function& function, Worker& worker, Operator& next)
      : Making<GroupFunction, Out>(next), function_(function), worker_(worker) {}

  void run(Bytes key, std::span<GroupCursor* const> cursors) override {
    call(key, cursors, std::index_sequence_for<Sides...>());
  }

 private:
  template <std::size_t... Index>
  void call(Bytes key, std::span<GroupCursor* const> cursors, std::index_sequence<Index...> /*indices*/) {
    (std::get<Index>(rows_).open(*cursors[Index], worker_), ...);
    std::tuple<GroupView<Sides>...> groups(GroupView<Sides>(&std::get<Index>(rows_))...);
    Emit<Out> emit(this->out_);
    if constexpr (Emits) {
      function_(key_.read(key), std::get<Index>(groups)..., emit);
    } else {
      emit(function_(key_.read(key), std::get<Index>(groups)...));
    }
  }

  const Function& function_;
  Worker& worker_;
  Key key_;
  std::tuple<GroupRows<Sides>...> rows_;
};

/// A pipeline's rows, by its key and in the order of its `sort_within`, after that of `order`.
template <class T, class K, bool P>
SLUICE_DETAIL_COLD GroupSpec grouped_rows(const Pipeline<T, K, P>& input, KernelPtr<GroupFunction> function,
                                          EncoderPtr order = nullptr) {
  const K& key = Access::key(input);
  const GroupInput rows{.key = key_codec<T>(key.selectors()),
                        .order = {std::move(order), key.within},
                        .value = record_encoder<T>()};
  GroupSpec spec{.inputs = {rows}, .ids = key.ids, .function = std::move(function)};
  std::erase(spec.inputs[0].order, nullptr);
  return spec;
}

template <class T, class K, bool P, class Function>
auto map_groups_step(const Pipeline<T, K, P>& input, Function function, Where where) {
  using Key = GroupKeyOf<T, K>;
  using Out =
      Owned<decltype(std::as_const(function)(std::declval<Key&>().read({}), std::declval<GroupView<T>&>()))>;
  auto kernel =
      make_kernel<GroupFunction, UserGroupFunction<Key, Out, false, Function, T>>(std::move(function));
  return unkeyed<Out, P>(
      group_node({"map_groups", where}, {Access::node(input)}, grouped_rows(input, std::move(kernel))));
}

template <class Out, class T, class K, bool P, class Function>
auto flat_map_groups_step(const Pipeline<T, K, P>& input, Function function, Where where) {
  auto kernel = make_kernel<GroupFunction, UserGroupFunction<GroupKeyOf<T, K>, Out, true, Function, T>>(
      std::move(function));
  return unkeyed<Out, P>(
      group_node({"flat_map_groups", where}, {Access::node(input)}, grouped_rows(input, std::move(kernel))));
}

template <class T, class K, bool P, class... Selectors>
auto first_per_key_step(const Pipeline<T, K, P>& input, std::uint64_t count,
                        const std::tuple<Selectors...>& order, Label label) {
  GroupSpec spec = grouped_rows(input, first_rows(count, record_decoder<T>()), key_codec<T>(order));
  spec.keep = count;
  spec.result_ids = spec.ids;
  spec.one_result_per_key = count <= 1;
  return Access::make<Pipeline<T, K, P>>(group_node(std::move(label), {Access::node(input)}, std::move(spec)),
                                         Access::key(input).without_order());
}

/// What a sink shows of a row, as one key.
struct ShownColumns {
  template <class T>
  std::string operator()(const T& row) const {
    Buffer key;
    for_each_column(&row, [&](const char* /*name*/, const auto* value) {
      key.put(value != nullptr);
      if (value != nullptr) KeyWriter<>(key).write(*value);
    });
    return std::string(key.view());
  }
};

template <HidesAbsentSide T, class K, bool P>
auto distinct_step(const Pipeline<T, K, P>& input, Where where) {
  const auto keyed = key_step(unkeyed<T, P>(Access::node(input)), std::tuple<ShownColumns>(), where);
  return followed_by(input, Access::node(first_per_key_step(keyed, 1, std::tuple<>(), {"distinct", where})));
}

/// The rows are read back from their keys, so which of several equal ones is kept makes no difference.
template <class T, class K, bool P>
auto distinct_step(const Pipeline<T, K, P>& input, Where where) {
  const KeyIds ids{kWholeRecordId};
  const GroupSpec spec{.inputs = {{.key = key_or_record_codec<T>(NoKey())}},
                       .ids = ids,
                       .function = first_rows(1, record_decoder<T, true>()),
                       .sequence = Sequence::any,
                       .keep = 1,
                       .result_ids = ids,
                       .one_result_per_key = true};
  return followed_by(input, group_node({"distinct", where}, {Access::node(input)}, spec));
}

class OnlyRow final : public PassingGroupFunction {
 public:
  struct Setup {
    KernelPtr<Decoder> decoder;
    KeyCodecPtr key;
    Label label;
  };
  OnlyRow(const Setup& setup, Worker& worker, Operator& next)
      : PassingGroupFunction(setup.decoder->start(worker, next)), setup_(setup) {}

  void run(Bytes key, std::span<GroupCursor* const> cursors) override {
    row_.assign_padded(cursors[0]->next()->value);
    if (cursors[0]->next() != nullptr)
      fail({setup_.label.title(), " found the key ", excerpt(setup_.key->describe(key)), " more than once"});
    decoder_->add(key, row_.view());
  }

 private:
  const Setup& setup_;
  Buffer row_;
};

template <class T, class K, bool P>
auto expect_unique_step(const Pipeline<T, K, P>& input, Where where) {
  if constexpr (K::kSize == 0) refuse<T, void, Refusal::unique_without_key>();
  const Label label{"expect_unique", where};
  GroupSpec spec = grouped_rows(input, nullptr);
  spec.inputs[0].order.clear();
  spec.function =
      make_kernel<GroupFunction, OnlyRow>(OnlyRow::Setup{record_decoder<T>(), spec.inputs[0].key, label});
  spec.sequence = Sequence::any;
  spec.result_ids = spec.ids;
  spec.one_result_per_key = true;
  return followed_by(input, group_node(label, {Access::node(input)}, std::move(spec)));
}

}  // namespace sluice::detail
