#pragma once

#include <set>

#include <aws/core/utils/HashingUtils.h>
#include <aws/s3/model/DeleteObjectRequest.h>
#include <aws/s3/model/DeleteObjectsRequest.h>
#include <aws/s3/model/HeadObjectRequest.h>
#include <aws/s3/model/ListMultipartUploadsRequest.h>
#include <aws/s3/model/ListObjectsV2Request.h>

#include "sluice/storage/cloud/s3_input.hpp"
#include "sluice/storage/cloud/s3_output.hpp"

namespace sluice::detail {

/// Paths start with s3://. It asks nothing of the keys outside a path that it cannot do without, so a policy
/// may allow only a prefix.
class S3Store final : public Store {
 public:
  S3Store(const LocalStorageOptions& options, const StopFlag& stop, S3Sizes sizes = {})
      : uploads_(clients_, options, stop, sizes) {}

  bool renames_folders(Path /*path*/) override { return false; }
  std::string resolve(Path path) override {
    const std::string whole = join_path(root_of(path), key_of(path));
    return whole.substr(0, whole.find_last_not_of('/') + 1);
  }

  std::optional<FileInfo> info(Path given) override {
    const std::string path = resolve(given);
    const ::Aws::S3::S3Client& client = clients_.of(path);
    if (is_root(path)) return FileInfo{FileInfo::Kind::folder};
    auto head = client.HeadObject(request_for<s3::HeadObjectRequest>(path));
    const int status = status_of(head);
    std::optional<FileInfo> object;
    // Without the right to list the whole bucket, an absent key is refused too.
    if (status != kNotFound && status != kForbidden) {
      const s3::HeadObjectResult found = checked(std::move(head), "read", path);
      object = file_info(found.GetContentLength(), found.GetLastModified(), found.GetETag());
      // Some tools stand an empty object in for a folder.
      if (object->size != 0 || is_hidden_name(name_of(path))) return object;
    }
    // A page may be empty and still not be the last.
    for (s3::ListObjectsV2Request request = list_request(path, "").WithMaxKeys(1);;) {
      auto inside = client.ListObjectsV2(request);
      if (status != kForbidden && status_of(inside) == kForbidden) return object;
      const s3::ListObjectsV2Result page = checked(std::move(inside), "read", path);
      if (!page.GetContents().empty()) return FileInfo{FileInfo::Kind::folder};
      if (!page.GetIsTruncated()) return object;
      request.SetContinuationToken(page.GetNextContinuationToken());
    }
  }

  StoreEntries list(Path folder, Path prefix) override {
    return entries_of(list_request(folder, prefix).WithDelimiter("/"), folder);
  }
  std::optional<StoreEntries> list_tree(Path folder) override {
    return entries_of(list_request(folder, ""), folder);
  }

  /// One request finds all the names that start alike.
  StoreEntries find_among(Path folder, std::span<const std::string> names) override {
    std::vector<std::string> starts;
    for (const std::string& name : names) {
      const auto alike = std::ranges::find(starts, name[0], [](const std::string& each) { return each[0]; });
      // MinIO refuses a prefix that is only dots.
      if (alike == starts.end() || name[0] == '.') {
        starts.push_back(name);
      } else {
        alike->erase(std::ranges::mismatch(*alike, name).in1, alike->end());
      }
    }
    std::vector<StoreEntries> listed(starts.size());
    for_each_at_once(starts.size(), starts.size(),
                     [&](std::size_t i) { listed[i] = list(folder, starts[i]); });
    StoreEntries found;
    for (const StoreEntries& entries : listed) {
      for (const StoreEntry& entry : entries) {
        if (std::ranges::count(names, entry.name) != 0) found.push_back(entry);
      }
    }
    return found;
  }

  std::unique_ptr<RandomAccessFile> open(const InputFile& file) override {
    return std::make_unique<S3Input>(clients_.of(file.path), file, uploads_.stop);
  }
  std::unique_ptr<ByteSink> create(Path path, Path label, bool /*durable*/) override {
    return std::make_unique<S3Output>(uploads_, path, label);
  }
  std::size_t buffer_bytes() const override { return S3Sizes::kPart; }

  void remove(std::span<const std::string> paths) override {
    std::vector<std::string> keys;
    for (const std::string& path : paths) {
      keys.push_back(key_of(path));
      // Some tools write an empty object for each folder.
      if (is_partition_name(name_of(path))) keys.push_back(key_of(path) + "/");
    }
    if (!paths.empty()) remove_keys(paths[0], keys);
  }

  void remove_tree(Path path) override {
    abort_uploads(path);
    std::vector<std::string> keys{key_of(path)};
    for (const StoreEntry& entry : entries_of(list_request(path, ""), path))
      keys.push_back(key_of(join_path(path, entry.name)) + (entry.info->is_folder() ? "/" : ""));
    remove_keys(path, keys);
  }

  bool put_if_absent(Path path, Bytes contents) override {
    auto outcome = clients_.of(path).PutObject(put_request(path, contents).WithIfNoneMatch("*"));
    if (status_of(outcome) == kPreconditionFailed || status_of(outcome) == kConflict) return false;
    checked(std::move(outcome), "write", path);
    return true;
  }

  /// All come from one folder.
  void move_files(std::span<const FileMove> moves) override {
    constexpr std::size_t copies_at_once = 16;
    std::map<std::string, std::uint64_t, std::less<>> sizes;
    const std::string prefix(moves.size() == 1 ? name_of(moves[0].from) : "");
    for (const StoreEntry& entry : list(folder_of(moves[0].from), prefix))
      sizes[entry.name] = entry.info->size;
    for_each_at_once(moves.size(), copies_at_once, [&](std::size_t i) {
      const auto size = sizes.find(name_of(moves[i].from));
      if (size == sizes.end()) fail_io("read", moves[i].from, ENOENT);
      const S3Object source{moves[i].from, size->second};
      join_objects(clients_, {&source, 1}, moves[i].to, uploads_.sizes);
    });
  }

 private:
  static FileInfo file_info(std::int64_t size, const ::Aws::Utils::DateTime& changed,
                            const std::string& tag) {
    // A listing may have milliseconds that a HEAD lacks.
    return {.size = static_cast<std::uint64_t>(size),
            .changed = changed.Seconds() * 1'000'000'000,
            .version = tag};
  }

  static std::string folder_key(Bytes folder) {
    const std::string key = key_of(folder);
    return key.empty() || key.ends_with('/') ? key : key + "/";
  }
  static s3::ListObjectsV2Request list_request(Bytes folder, const std::string& prefix) {
    return s3::ListObjectsV2Request().WithBucket(bucket_of(folder)).WithPrefix(folder_key(folder) + prefix);
  }

  StoreEntries entries_of(s3::ListObjectsV2Request request, Path folder) {
    const std::size_t start = folder_key(folder).size();
    StoreEntries entries;
    const auto add = [&](const std::string& key, const FileInfo& info) {
      const bool is_folder = key.ends_with('/');
      if (key.size() <= start + (is_folder ? 1 : 0)) return;
      entries.push_back({key.substr(start, key.size() - start - (is_folder ? 1 : 0)),
                         is_folder ? FileInfo{FileInfo::Kind::folder} : info});
    };
    for (;;) {
      const s3::ListObjectsV2Result page =
          checked(clients_.of(folder).ListObjectsV2(request), "list", folder);
      for (const s3::Object& object : page.GetContents())
        add(object.GetKey(), file_info(object.GetSize(), object.GetLastModified(), object.GetETag()));
      for (const s3::CommonPrefix& inner : page.GetCommonPrefixes()) add(inner.GetPrefix(), {});
      if (!page.GetIsTruncated()) return entries;
      request.SetContinuationToken(page.GetNextContinuationToken());
    }
  }

  /// `path` is any in their bucket.
  void remove_keys(Path path, std::span<const std::string> keys) {
    constexpr std::size_t most_in_request = 1000;
    const ::Aws::S3::S3Client& client = clients_.of(path);
    if (keys.size() == 1) {
      checked(client.DeleteObject(s3::DeleteObjectRequest().WithBucket(bucket_of(path)).WithKey(keys[0])),
              "remove", path);
      return;
    }
    for (std::size_t first = 0; first < keys.size(); first += most_in_request) {
      s3::Delete batch = s3::Delete().WithQuiet(true);
      for (const std::string& key : keys.subspan(first, std::min(most_in_request, keys.size() - first)))
        batch.AddObjects(s3::ObjectIdentifier().WithKey(key));
      auto request = s3::DeleteObjectsRequest().WithBucket(bucket_of(path)).WithDelete(std::move(batch));
      // Older stores insist on this checksum, which the SDK no longer sends.
      using Hashing = ::Aws::Utils::HashingUtils;
      request.SetAdditionalCustomHeaderValue(
          "content-md5", Hashing::Base64Encode(Hashing::CalculateMD5(request.SerializePayload())));
      request.SetChecksumAlgorithm(s3::ChecksumAlgorithm::CRC32);
      const s3::DeleteObjectsResult result = checked(client.DeleteObjects(request), "remove", path);
      for (const s3::Error& error : result.GetErrors())
        fail_request("remove", join_path(root_of(path), error.GetKey()), 0,
                     error.GetCode() + ": " + error.GetMessage());
    }
  }

  /// The parts of a dead job's uploads show in no listing, but cost room. A policy need not allow this.
  void abort_uploads(Path folder) {
    const ::Aws::S3::S3Client& client = clients_.of(folder);
    const auto listed = client.ListMultipartUploads(
        s3::ListMultipartUploadsRequest().WithBucket(bucket_of(folder)).WithPrefix(folder_key(folder)));
    if (!listed.IsSuccess()) return;
    for (const s3::MultipartUpload& upload : listed.GetResult().GetUploads()) {
      client.AbortMultipartUpload(s3::AbortMultipartUploadRequest()
                                      .WithBucket(bucket_of(folder))
                                      .WithKey(upload.GetKey())
                                      .WithUploadId(upload.GetUploadId()));
    }
  }

  S3Clients clients_;
  S3Uploads uploads_;
};

inline bool register_s3_store() noexcept {
  make_cloud_store = [](const LocalStorageOptions& options, const StopFlag& stop) -> std::unique_ptr<Store> {
    return std::make_unique<S3Store>(options, stop);
  };
  return true;
}
inline const bool kS3Registered = register_s3_store();

}  // namespace sluice::detail
