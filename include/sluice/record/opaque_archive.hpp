#pragma once

// Real Cereal archives, for the types that the record archive has no direct code for: variants, smart
// pointers, chrono types and so on. Each value gets a new archive, so no state spans records.

#include <cereal/cereal.hpp>

#include "sluice/base/buffer.hpp"
#include "sluice/base/message.hpp"

namespace sluice::detail {

[[noreturn]] SLUICE_DETAIL_COLD inline void fail_damaged_record() {
  fail({"a stored record is damaged, or its load does not read what its save wrote"});
}

class OpaqueOutput : public cereal::OutputArchive<OpaqueOutput, cereal::AllowEmptyClassElision> {
 public:
  explicit OpaqueOutput(Buffer& out) : OutputArchive(this), out_(out) {}
  void put(const void* data, std::size_t size) { out_.append({static_cast<const char*>(data), size}); }

 private:
  Buffer& out_;
};

class OpaqueInput : public cereal::InputArchive<OpaqueInput, cereal::AllowEmptyClassElision> {
 public:
  explicit OpaqueInput(Bytes bytes) : InputArchive(this), rest_(bytes) {}
  Bytes rest() const { return rest_; }
  void take(void* data, std::size_t size) {
    if (size > rest_.size()) fail_damaged_record();
    rest_.remove_prefix(rest_.copy(static_cast<char*>(data), size));
  }

 private:
  Bytes rest_;
};

template <class T>
  requires std::is_arithmetic_v<T>
void save(OpaqueOutput& archive, const T& value) {
  archive.put(&value, sizeof value);
}
template <class T>
  requires std::is_arithmetic_v<T>
void load(OpaqueInput& archive, T& value) {
  if constexpr (std::is_same_v<T, bool>) {
    char byte = 0;
    archive.take(&byte, 1);
    value = byte != 0;
  } else {
    archive.take(&value, sizeof value);
  }
}

template <class T>
void save(OpaqueOutput& archive, const cereal::BinaryData<T>& block) {
  archive.put(block.data, block.size);
}
template <class T>
void load(OpaqueInput& archive, cereal::BinaryData<T>& block) {
  archive.take(block.data, block.size);
}

template <class T>
void save(OpaqueOutput& archive, const cereal::SizeTag<T>& tag) {
  archive(tag.size);
}
template <class T>
void load(OpaqueInput& archive, cereal::SizeTag<T>& tag) {
  archive(tag.size);
  // Cereal would allocate whatever a damaged size says.
  if (tag.size > archive.rest().size()) fail_damaged_record();
}

template <class T>
void save(OpaqueOutput& archive, const cereal::NameValuePair<T>& pair) {
  archive(pair.value);
}
template <class T>
void load(OpaqueInput& archive, cereal::NameValuePair<T>& pair) {
  archive(pair.value);
}

}  // namespace sluice::detail

CEREAL_SETUP_ARCHIVE_TRAITS(sluice::detail::OpaqueInput, sluice::detail::OpaqueOutput)
