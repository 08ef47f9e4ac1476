#pragma once

#include "sluice/plan/positions.hpp"
#include "sluice/plan/sorting.hpp"

namespace sluice::detail {

/// Whether two different rows of this shape can be equal in the sort's order.
SLUICE_DETAIL_COLD inline bool can_tie(const Shape& shape, const SortSpec& sort) {
  if (!sort.codec.encoder) return false;
  if (!shape.unique_by) return true;
  const auto rising = [](Bytes id) { return id.substr(id.starts_with('-') ? 1 : 0); };
  for (const std::string& unique : *shape.unique_by) {
    if (std::ranges::find(sort.ids, rising(unique), rising) == sort.ids.end()) return true;
  }
  return false;
}

class SortNode final : public Node {
 public:
  SortNode(Where where, const NodePtr& input, SortSpec sort)
      : Node({"sort", where}, {input}, {true, input->shape.parts, input->shape.unique_by}),
        spec(std::move(sort)),
        has_ties(can_tie(input->shape, spec)) {}

  bool observes_order(std::size_t /*input*/, bool /*observed*/) const override { return has_ties; }

  SLUICE_DETAIL_COLD Flow lower(Planner& planner, Use& use) const override {
    const Flow input = planner.lower(use.inputs[0]);
    if (!is_sorted(input)) return sort(planner, input, spec.codec);
    Flow flow = change_positions(input, std::nullopt);
    flow.lanes[0].port->label = {"sort, already in order", label.where};
    return flow;
  }

  /// A row that goes straight to a sink is encoded once, as its output.
  SLUICE_DETAIL_COLD std::optional<Flow> lower_encoded(Planner& planner, Use& use,
                                                       const EncoderPtr& encoder) const override {
    if (!spec.codec.encoder) return std::nullopt;
    const Flow input = planner.lower(use.inputs[0]);
    if (is_sorted(input)) return std::nullopt;
    return sort(planner, input, {encoder, nullptr});
  }

  const SortSpec spec;
  const bool has_ties;

 private:
  bool is_sorted(const Flow& flow) const { return flow.sorted && flow.grouped_by == spec.ids; }

  SLUICE_DETAIL_COLD Flow sort(Planner& planner, const Flow& input, const RecordCodec& codec) const {
    const InletSpec inlet{.key = {spec.key},
                          .value = codec.encoder,
                          .part_in_key = shape.parts != nullptr,
                          .in_order = has_ties};
    Flow flow = read_sorted(planner, {"merge for sort", label.where},
                            shuffle_rows(planner, input, label, inlet), codec.decoder, spec.key);
    flow.grouped_by = spec.ids;
    flow.sorted = true;
    return flow;
  }
};

SLUICE_DETAIL_COLD SLUICE_DETAIL_API NodePtr sort_node(Where where, const NodePtr& input, SortSpec spec) {
  return share<Node>(new SortNode(where, input, std::move(spec)));
}

}  // namespace sluice::detail
