#pragma once

#include "sluice/base/buffer.hpp"
#include "sluice/spill/run_store.hpp"

namespace sluice::detail {

/// Writes entries, given in order, as one run: to memory if the pool has room for it, and else to disk.
class RunWriter {
 public:
  /// `plain_bytes` is at least the sum of `stored_size` over the entries to come. `staging` is a buffer to
  /// reuse.
  SLUICE_DETAIL_COLD RunWriter(RunStore& store, Worker& worker, std::uint64_t plain_bytes, Buffer& staging)
      : worker_(worker),
        staging_(staging),
        block_bytes_(store.block_bytes),
        flush_bytes_(flush_size(worker)) {
    // Of two blocks in a row at least one is full, since only a large entry ends a block early.
    const std::uint64_t most = plain_bytes + 2 * (plain_bytes / block_bytes_ + 1) * kBlockHeader;
    run_->slot = worker.index;
    if (store.try_reserve(*run_, most)) {
      run_->memory = Pages(most, Pages::Use::arena);
      start_ = run_->memory.data();
      limit_ = start_ + most;
    } else {
      run_->file = store.disk.file_of(worker.index);
      run_->file_offset = run_->file->reserve(most);
      stage({}, flush_bytes_ + 2 * block_bytes_ + kBlockHeader);
    }
    at_ = start_;
  }

  SLUICE_DETAIL_INLINE void add(const Entry& entry) {
    const std::size_t size = stored_size(entry.key.size(), entry.value.size());
    ++entries_;
    plain_bytes_ += size;
    if (at_ >= block_limit_ || size > block_bytes_) [[unlikely]]
      start_block(entry, size);
    const auto value_size = static_cast<std::uint64_t>(entry.value.size());
    char* at = at_;
    __builtin_prefetch(at + 1024, 1);
    __builtin_prefetch(at + 1088, 1);
    if (is_narrow(entry.key.size(), value_size) && last_key_.data() != nullptr &&
        equal_padded(last_key_, entry.key)) {
      store(at, kSameKey | value_size << 8);
      at += kSameKeyHeader;
    } else {
      at = put_key(put_entry_header(at, entry.key.size(), value_size, entry.group_size, entry.part_size),
                   entry.key);
    }
    at_ = copy_padded(at, entry.value);
  }

  /// Null if nothing was added.
  SLUICE_DETAIL_COLD std::shared_ptr<SortedRun> finish() {
    if (entries_ == 0) return nullptr;
    run_->shared_prefix = common_prefix(run_->key_of(run_->marks.front()), last_key_);
    end_block();
    if (run_->file) {
      write_out(static_cast<std::size_t>(at_ - start_));
      staging_.reset(flush_bytes_ + 4 * block_bytes_);
    } else {
      run_->bytes = static_cast<std::uint64_t>(at_ - start_);
    }
    run_->entries = entries_;
    run_->plain_bytes = plain_bytes_;
    run_->marks.shrink_to_fit();
    run_->mark_keys.shrink_to_fit();
    return std::move(run_);
  }

 private:
  static constexpr std::size_t kMaxMarks = 1024;

  static std::size_t flush_size(const Worker& worker) {
    return std::min<std::size_t>(SpillFile::kAlignment, worker.allowance / 4);
  }

  SLUICE_DETAIL_INLINE char* put_key(char* at, Bytes key) {
    last_key_ = {at, key.size()};
    return copy_padded(at, key);
  }

  /// Starts the buffer again with `kept`, which may lie in it, and room for more.
  void stage(Bytes kept, std::size_t room) {
    if (!kept.empty()) std::memmove(staging_.data(), kept.data(), kept.size());
    staging_.truncate(kept.size());
    staging_.reserve(kept.size() + room);
    start_ = staging_.data();
    at_ = staging_.end();
    limit_ = start_ + staging_.capacity();
  }

  [[gnu::noinline]] void start_block(const Entry& first, std::size_t size) {
    worker_.run.stop.check();
    const std::size_t needed = std::max(size, 2 * block_bytes_) + kBlockHeader;
    if (block_ != nullptr) end_block();
    const Bytes staged(start_, static_cast<std::size_t>(at_ - start_));
    if (run_->file && (staged.size() >= flush_bytes_ || needed > static_cast<std::size_t>(limit_ - at_))) {
      const std::size_t whole = staged.size() / flush_bytes_ * flush_bytes_;
      write_out(whole);
      stage(staged.substr(whole), needed);
    }
    if (blocks_++ % mark_stride_ == 0) add_mark(first);
    block_ = at_;
    at_ += kBlockHeader;
    block_limit_ = at_ + block_bytes_;
    last_key_ = {};
  }

  void add_mark(const Entry& first) {
    if (run_->marks.size() == kMaxMarks) {
      run_->thin_marks();
      mark_stride_ *= 2;
    }
    run_->add_mark(first, run_->bytes + static_cast<std::uint64_t>(at_ - start_));
  }

  void end_block() {
    const Bytes payload(block_ + kBlockHeader, static_cast<std::size_t>(at_ - block_) - kBlockHeader);
    store(block_, static_cast<std::uint32_t>(payload.size()));
    store(block_ + 4, run_->file ? block_checksum(payload) : 0U);
    run_->largest_block = std::max(run_->largest_block, kBlockHeader + payload.size());
  }

  void write_out(std::size_t size) {
    const Bytes blocks(start_, size);
    if (blocks.empty()) return;
    const std::uint64_t offset = run_->file_offset + run_->bytes;
    run_->bytes += blocks.size();
    run_->file->write(offset, blocks, worker_.run.config.max_spill);
    worker_.totals.bytes_spilled += blocks.size();
  }

  Worker& worker_;
  Buffer& staging_;
  std::size_t block_bytes_;
  std::size_t flush_bytes_;
  std::shared_ptr<SortedRun> run_ = std::make_shared<SortedRun>();
  char* start_ = nullptr;
  char* limit_ = nullptr;
  char* at_ = nullptr;
  char* block_ = nullptr;
  char* block_limit_ = nullptr;
  Bytes last_key_;
  std::uint64_t entries_ = 0;
  std::uint64_t plain_bytes_ = 0;
  std::uint64_t blocks_ = 0;
  std::uint64_t mark_stride_ = 1;
};

}  // namespace sluice::detail
