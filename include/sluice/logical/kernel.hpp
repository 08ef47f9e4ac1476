#pragma once

// All that the untyped engine knows of a user's types and functions. The steps in dsl/ implement these.

#include <optional>
#include <span>
#include <vector>

#include "sluice/hash/state_type.hpp"
#include "sluice/hash/table_keys.hpp"
#include "sluice/runtime/batch_builder.hpp"
#include "sluice/runtime/column_mask.hpp"
#include "sluice/runtime/context.hpp"
#include "sluice/spill/entry.hpp"

namespace sluice::detail {

/// Makes each worker's own Product, which sends its rows to `next`. It outlives them.
template <class Product>
class Kernel : public Interface {
 public:
  virtual std::unique_ptr<Product> start(Worker& worker, Operator& next) const = 0;
  /// Whether a user's code may hold a lock while rows go on, as a function that emits may.
  virtual bool may_hold_locks() const { return false; }
};
template <class Product>
using KernelPtr = std::shared_ptr<const Kernel<Product>>;

template <class Product, class Implementation, class Setup>
class KernelOf final : public Kernel<Product> {
 public:
  explicit KernelOf(Setup setup) : setup_(std::move(setup)) {}
  SLUICE_DETAIL_COLD std::unique_ptr<Product> start(Worker& worker, Operator& next) const override {
    return std::unique_ptr<Product>(new Implementation(setup_, worker, next));
  }
  bool may_hold_locks() const override {
    return requires { requires Implementation::kMayHoldLocks; };
  }

 private:
  Setup setup_;
};

struct NoSetup {};

/// A kernel whose products are `Implementation(setup, worker, next)`.
template <class Product, class Implementation, class Setup = NoSetup>
SLUICE_DETAIL_COLD KernelPtr<Product> make_kernel(Setup setup = {}) {
  return share<Kernel<Product>>(new KernelOf<Product, Implementation, Setup>(std::move(setup)));
}

/// The text of each part of a key, or nothing for a null.
using KeyTexts = std::vector<std::optional<std::string>>;

/// Each reader takes one part, and moves past it.
KeyTexts read_key_texts(Bytes key,
                        std::initializer_list<std::optional<std::string> (*)(const char*&)> readers);

/// Encodes keys, and can show one to a person.
class KeyCodec : public Encoder {
 public:
  virtual KeyTexts texts(Bytes padded_key) const = 0;
  /// Gives the keys as tables take them, with no bytes in between. False if it has no quick way for some row.
  virtual bool pack(const Batch& /*batch*/, PackedKey* /*keys*/) const { return false; }

  SLUICE_DETAIL_COLD std::string describe(Bytes key) const {
    std::string out;
    const char* separator = "";
    for (const auto& part : texts(key))
      out += text({std::exchange(separator, ", "), part ? Bytes(*part) : "null"});
    return out;
  }
};
using KeyCodecPtr = std::shared_ptr<const KeyCodec>;

/// Something that makes rows. Its caller sets their tags and flushes them.
class RowMaker : public Interface {
 public:
  /// For the rows that it makes from now on. The tag need not last.
  virtual void set_tag(const Tag& tag) = 0;
  virtual void flush() = 0;
};

/// The base of a RowMaker whose rows are of type T.
template <class Base, class T>
class Making : public Base {
 public:
  void set_tag(const Tag& tag) final { out_.copy_tag(tag); }
  void flush() final { out_.flush(); }

 protected:
  explicit Making(Operator& next) : out_(next) {}
  BatchBuilder<T> out_;
};

/// The edge from bytes to typed rows.
class Decoder : public RowMaker {
 public:
  /// Makes one row of a key and a value, or of a join's two sides, where an absent one has null data.
  virtual void add(Bytes first, Bytes second) = 0;
};

class JoinDecoder : public Decoder {
 public:
  /// Joins each left row with the stored right row of the same index. It keeps no reference to either.
  virtual void pair(const Batch& left, const Bytes* right) = 0;
  /// The same the other way round. The results take the tags of the batch.
  virtual void pair(const Bytes* left, const Batch& right) = 0;
};

/// How records of one type pass through a shuffle, with only the columns that the mask has.
struct RecordCodec {
  std::size_t row_size = 0;
  /// Null when the decoder finds the whole record in the key.
  EncoderPtr (*encoder)(const ColumnMask& columns) = nullptr;
  KernelPtr<Decoder> (*decoder)(const ColumnMask& columns) = nullptr;
};

/// The columns of each side that a join's results must have.
struct JoinColumns {
  ColumnMask left;
  ColumnMask right;
};

/// What a group step makes of one key's entries.
class GroupFunction : public RowMaker {
 public:
  /// There is a cursor for each input of the step, then one for each of its `sorted_values`.
  virtual void run(Bytes key, std::span<GroupCursor* const> cursors) = 0;
};

/// The base of a GroupFunction that passes on some of its rows as they are.
class PassingGroupFunction : public GroupFunction {
 public:
  void set_tag(const Tag& tag) final { decoder_->set_tag(tag); }
  void flush() final { decoder_->flush(); }

 protected:
  explicit PassingGroupFunction(std::unique_ptr<Decoder> decoder) : decoder_(std::move(decoder)) {}
  std::unique_ptr<Decoder> decoder_;
};

/// Folds rows into states that an untyped table holds. As an Encoder it gives the stored state of each row
/// alone. Shared by all threads.
class Combiner : public Encoder {
 public:
  virtual StateType state_type() const = 0;
  /// Constructs the states with these indices.
  virtual void create(void* const* states, std::span<const std::uint8_t> which) const = 0;
  /// Adds each row to its state. Returns the heap memory of the rows, if the states could keep it.
  virtual std::size_t add(const Batch& batch, void* const* states) const = 0;
  virtual void save(const void* state, Buffer& out) const = 0;
  virtual std::size_t heap_bytes_of(const void* state) const = 0;
};

/// Whether a right row's time is near enough to a left row's. Both are padded keys.
class Tolerance : public Interface {
 public:
  virtual bool allows(Bytes left_time, Bytes right_time) const = 0;
};

}  // namespace sluice::detail
