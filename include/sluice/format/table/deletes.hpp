#pragma once

// Turns each kind of delete into the numbers of a data file's deleted rows, so that the scan knows only one.

#include <unordered_set>

#include "sluice/format/table/deleted_rows.hpp"
#include "sluice/format/table/parquet_rows.hpp"

namespace sluice::detail {

/// Keeps what was made for the last few keys. Tasks that ask for the same one share the work.
template <class Key, class Value>
class RecentValues {
 public:
  template <class Make>
  std::shared_ptr<const Value> get(const Key& key, std::size_t most, Make make) {
    std::unique_lock lock(mutex_);
    auto known = std::ranges::find_if(entries_, [&](const auto& entry) { return entry->key == key; });
    if (known == entries_.end()) {
      if (entries_.size() >= most) entries_.pop_front();
      known = entries_.insert(entries_.end(), std::make_shared<Entry>(key));
    }
    const std::shared_ptr<Entry> entry = *known;
    lock.unlock();
    const std::lock_guard making(entry->mutex);
    if (!entry->value) entry->value = make();
    return entry->value;
  }

 private:
  struct Entry {
    explicit Entry(Key wanted) : key(std::move(wanted)) {}
    const Key key;
    std::mutex mutex;
    std::shared_ptr<const Value> value;
  };

  std::mutex mutex_;
  std::deque<std::shared_ptr<Entry>> entries_;
};

/// Says what a plan knows of each of its files. Any thread may call it.
class TableFiles {
 public:
  explicit TableFiles(TablePlan plan) : plan_(std::move(plan)) {}

  DataFile data_file(std::size_t index, const InputFile& input, const RunContext& run) {
    const TableFile& file = plan_.files[index];
    DataFile data{.schema = &plan_.schema};
    for (const auto& [name, value] : file.constants) data.constants.push_back({name, value});
    if (file.deletes.empty()) return data;
    const auto deleted =
        deleted_.get(index, run.limits.workers, [&] { return find_deleted(file, input, data, run); });
    data.next_deleted = [deleted](std::int64_t row) {
      return deleted->next(static_cast<std::uint64_t>(row));
    };
    return data;
  }

 private:
  struct PositionDelete {
    std::string file_path;
    std::int64_t pos = 0;
    SLUICE_RECORD(file_path, pos)
  };
  struct KeySet {
    Reservation reservation;
    std::unordered_set<std::string> keys;
  };
  using Places = std::vector<std::uint32_t>;

  std::shared_ptr<DeletedRows> find_deleted(const TableFile& file, const InputFile& input, DataFile data,
                                            const RunContext& run) {
    auto deleted = std::make_shared<DeletedRows>(input.path, run);
    // The equality deletes, by the columns that they compare.
    std::map<std::vector<std::string>, Places> by_key;
    for (const std::uint32_t place : file.deletes) {
      const DeleteFile& each = plan_.deletes[place];
      if (each.kind == DeleteFile::Kind::vector) {
        reading_as("a deletion vector",
                   each.path.empty() ? text({"the log's entry for ", input.path}) : each.path,
                   [&] { add_deletion_vector(each, *deleted, run); });
      } else if (each.kind == DeleteFile::Kind::positions) {
        for_each_parquet_row<PositionDelete>(logged_file(each.path, each.size), run,
                                             [&](const PositionDelete& row) {
                                               if (row.file_path == file.logged_path)
                                                 deleted->add(static_cast<std::uint64_t>(row.pos));
                                             });
      } else {
        by_key[column_names(field_type_for(each.key).parts)].push_back(place);
      }
    }
    for (const auto& [names, files] : by_key) {
      const Places& places = files;
      const auto set = key_sets_.get(places, by_key.size(), [&] { return load_keys(places, run); });
      data.schema = &plan_.deletes[places[0]].key;
      std::uint64_t row = 0;
      for_each_key(input, data, run, [&](const std::string& key) {
        if (set->keys.contains(key)) deleted->add(row);
        ++row;
      });
    }
    return deleted;
  }

  std::shared_ptr<KeySet> load_keys(const Places& places, const RunContext& run) const {
    constexpr std::size_t bytes_per_entry = 96;
    auto set = std::make_shared<KeySet>();
    std::size_t bytes = 0;
    for (const std::uint32_t place : places) {
      const DeleteFile& file = plan_.deletes[place];
      for_each_key(
          logged_file(file.path, file.size), {.schema = &file.key}, run, [&](const std::string& key) {
            if (set->keys.insert(key).second)
              reserve_for_deletes(set->reservation, bytes += bytes_per_entry + key.size(), file.path, run);
          });
    }
    return set;
  }

  /// A key is the text of its columns, which stays the same when their types are widened. Nulls are equal.
  static void for_each_key(const InputFile& file, const DataFile& data, const RunContext& run,
                           const std::function<void(const std::string&)>& visit) {
    using Cell = std::optional<std::string>;
    std::vector<FieldType> cells;
    for (const TableColumn& column : data.schema->parts) {
      cells.push_back(field_type_of<Cell, Settable>());
      cells.back().name = column.name;
    }
    const FieldType record = record_of(std::move(cells));
    std::string key;
    for_each_parquet_row(file, record, data, run, [&](const char* row) {
      key.clear();
      for (std::size_t i = 0; i < record.parts.size(); ++i) {
        const Cell& cell = *reinterpret_cast<const Cell*>(row + record.parts[i].offset);
        std::array<char, kMaxVarint> size{};
        key.append(size.data(), put_varint(size.data(), cell ? cell->size() + 1 : 0));
        if (cell) key += *cell;
      }
      visit(key);
    });
  }

  TablePlan plan_;
  RecentValues<std::size_t, DeletedRows> deleted_;
  RecentValues<Places, KeySet> key_sets_;
};

}  // namespace sluice::detail
