// Scratch space, pipes and outputs on the local disk.

#include "sluice/storage/disk.hpp"
#include "sluice/storage/partition_folder.hpp"
#include "sluice/storage/success_file.hpp"
#include "storage/local.hpp"

using namespace sluice;
using namespace sluice::test;

TEST_CASE_METHOD(Local, "Scratch space is private, has no name and outlives its storage") {
  system->modern = GENERATE(true, false);
  const int next_fd = ::dup(0);
  ::close(next_fd);
  const auto scratch = storage()->create_scratch();
  scratch->write_at(5, "spill");
  scratch->discard(0, 5);
  std::string bytes(5, ' ');
  scratch->read_at(5, bytes.data(), 5);
  CHECK(bytes == "spill");
  FileStatus status{};
  REQUIRE(::fstat(next_fd, &status) == 0);
  CHECK((status.st_mode & 0777) == 0600);
  CHECK(status.st_nlink == 0);
  CHECK(names_in(dir.path()).empty());
}

TEST_CASE_METHOD(Local, "A FIFO is streamed from a writer to a reader") {
  const std::string path = fifo();
  const std::string sent(300000, 'x');
  const auto run = storage();
  Output& output = file(*run, "fifo");
  const std::jthread writer([&] { put(output, {}, sent); });
  const auto source = run->open_stream(run->list(path).at(0));
  std::string received;
  std::string piece(9999, ' ');
  while (const std::size_t count = source->read(piece.data(), piece.size())) received.append(piece, 0, count);
  CHECK(received == sent);
  CHECK(names_in(dir.path()) == Names{"fifo"});
}

TEST_CASE_METHOD(Local, "A wait on a pipe ends with the run") {
  const std::string path = fifo();
  const auto run = storage();
  Output& output = file(*run, "fifo");
  const InputFile input = run->list(path).at(0);
  const auto stopper = stop_soon();
  char byte = 0;
  SECTION("for a writer") { CHECK_THROWS_AS(run->open_stream(input)->read(&byte, 1), Cancelled); }
  SECTION("for a reader") { CHECK_THROWS_AS(output.create({}), Cancelled); }
  SECTION("for room") {
    const auto idle = run->open_stream(input);
    CHECK_THROWS_AS(put(output, {}, std::string(4 * kMiB, 'x')), Cancelled);
  }
}

TEST_CASE_METHOD(Local, "A closed pipe raises no signal") {
  const auto run = storage();
  auto reader = run->open_stream(run->list(fifo()).at(0));
  const auto sink = file(*run, "fifo").create({});
  reader.reset();
  CHECK_THROWS_AS(sink->write("x"), OutputClosed);
}

TEST_CASE_METHOD(Local, "Parts are numbered in each folder by lane and task") {
  auto run = storage();
  Output& output = run->add_output({dir.path("a/b/out/"), false, ".gz", "marker"});
  put(output, {"k=1", 2, 0, {}}, "third");
  put(output, {"k=1", 0, 10, {}}, "second");
  put(output, {"k=1", 0, 9, {}}, "first");
  output.create({"k=1", 1, 0, {}})->write("abandoned");
  put(output, {"k=2/j=3", 5, 5, {}}, "nested");
  put(output, {"", 0, 0, 100000}, "last");
  put(output, {"", 1, 0, 7}, "seventh");
  CHECK_FALSE(fs::exists(dir.path("a/b/out")));
  run->commit();
  run.reset();
  CHECK(names_in(dir.path("a/b")) == Names{"out"});
  CHECK(tree_of(dir.path("a/b/out")) == Tree{{"_SUCCESS", "marker"},
                                             {"k=1/part-r-00000.gz", "first"},
                                             {"k=1/part-r-00001.gz", "second"},
                                             {"k=1/part-r-00002.gz", "third"},
                                             {"k=2/j=3/part-r-00000.gz", "nested"},
                                             {"part-r-000007.gz", "seventh"},
                                             {"part-r-100000.gz", "last"}});
  CHECK(part_name(99999, 99999, "") == "part-r-99999");
}

TEST_CASE_METHOD(Local, "What must not be replaced is refused at the start") {
  write_folder("out", "old");
  write_folder("annotated", "old");
  dir.write("annotated/notes.txt", "mine");
  dir.write("photos/cat.jpg", "mine");
  dir.write("plain", "mine");
  fs::create_directory_symlink("out", dir.path("link"));
  const Tree before = tree_of(dir.path());
  CHECK_THROWS_WITH(folder(*storage(), "out"), ContainsSubstring("--overwrite"));
  CHECK_THROWS_WITH(file(*storage(), "plain"), ContainsSubstring("--overwrite"));
  CHECK_THROWS_WITH(folder(*storage(), "photos"), ContainsSubstring("choose another path"));
  CHECK_THROWS_WITH(folder(*storage(true), "photos"), ContainsSubstring("not a job's output"));
  CHECK_THROWS_WITH(folder(*storage(true), "out/.."), ContainsSubstring("not a job's output"));
  CHECK_THROWS_WITH(folder(*storage(true), "annotated"), ContainsSubstring("notes.txt"));
  CHECK_THROWS_WITH(folder(*storage(true), "plain"), ContainsSubstring("not a folder"));
  CHECK_THROWS_WITH(file(*storage(true), "out"), ContainsSubstring("is a folder"));
  CHECK_THROWS_WITH(folder(*storage(true), "plain/out"), ContainsSubstring("Not a directory"));
  {
    const auto run = storage(true);
    folder(*run, "out");
    folder(*run, "out2");
    folder(*run, "new/inner");
    CHECK_THROWS_WITH(folder(*run, "./link/"), ContainsSubstring("the same path"));
    CHECK_THROWS_WITH(file(*run, "link/rejects"), ContainsSubstring("inside another"));
    CHECK_THROWS_WITH(folder(*run, "new"), ContainsSubstring("inside another"));
  }
  CHECK(tree_of(dir.path()) == before);
}

TEST_CASE_METHOD(Local, "An output that is a mount point is refused at the start") {
  // A bind mount has its parent's device, so only statx tells.
  struct BindMounts final : FaultyFileSystem {
    int extended_status(int /*fd*/, const char* path, ExtendedStatus& out) override {
      out.stx_attributes = name_of(path).starts_with("mounted") ? kMountRootAttribute : 0;
      return 0;
    }
  };
  const auto is_named = ContainsSubstring("it is a mount point");
  CHECK_THROWS_WITH(storage()->add_output({"/proc", false, "", ""}), is_named);
  system = std::make_shared<BindMounts>();
  fs::create_directory(dir.path("mounted"));
  dir.write("mounted.csv", "old");
  const bool overwrite = GENERATE(true, false);
  CHECK_THROWS_WITH(folder(*storage(overwrite), "mounted"), is_named);
  CHECK_THROWS_WITH(file(*storage(overwrite), "mounted.csv"), is_named);
  write_folder("mounted/out", "new");
  CHECK(read_parts(dir.path("mounted/out")) == "new");
}

TEST_CASE_METHOD(Local, "An output that is replaced keeps its group") {
  write_folder("out", "old");
  const gid_t other_group = ::getegid() + 1;
  if (::chown(dir.path("out").c_str(), ::geteuid(), other_group) != 0)
    SKIP("this user cannot give a file to another group");
  write_folder("out", "new", true);
  struct stat status{};
  REQUIRE(::stat(dir.path("out").c_str(), &status) == 0);
  CHECK(status.st_gid == other_group);
}

TEST_CASE_METHOD(Local, "An output is replaced through its link, and keeps its mode") {
  const std::string name(255, 'n');
  fs::create_directory_symlink(name, dir.path("link"));
  write_folder("link", "old");
  fs::permissions(dir.path(name), fs::perms::owner_all);
  write_folder("link", "new", true);
  CHECK(tree_of(dir.path()) ==
        Tree{{"link", "-> " + name}, {name + "/_SUCCESS", "marker"}, {name + "/part-r-00000", "new"}});
  CHECK(fs::status(dir.path(name)).permissions() == fs::perms::owner_all);
}

TEST_CASE_METHOD(Local, "Of two runs to one path, the later commit is refused or replaces") {
  system->modern = GENERATE(true, false);
  const bool overwrite = GENERATE(true, false);
  auto slow = storage(overwrite);
  put(folder(*slow, "other"), {}, "slow");
  put(folder(*slow, "out"), {}, "slow");
  write_folder("out", "fast");
  if (overwrite) {
    slow->commit();
  } else {
    CHECK_THROWS_WITH(slow->commit(), ContainsSubstring("already exists"));
  }
  slow.reset();
  CHECK(read_parts(dir.path("out")) == (overwrite ? "slow" : "fast"));
  CHECK(names_in(dir.path()) == (overwrite ? Names{"other", "out"} : Names{"out"}));
}

TEST_CASE_METHOD(Local, "Several outputs commit or roll back together, whichever call fails") {
  system->modern = GENERATE(true, false);
  const Tree before{{"file", "old"}, {"out/_SUCCESS", ""}, {"out/part-r-00009", "old"}};
  const Tree after{{"a/b/fresh", "3"},
                   {"a/more/_SUCCESS", "marker"},
                   {"file", "2"},
                   {"out/_SUCCESS", "marker"},
                   {"out/k=1/part-r-00000", "1"}};
  int failures = 0;
  for (std::uint64_t nth = 1; system->calls + 1 >= nth; ++nth) {
    CAPTURE(nth, system->modern);
    for (const std::string& name : names_in(dir.path())) fs::remove_all(dir.path(name));
    for (const auto& [name, bytes] : before) dir.write(name, bytes);
    system->calls = 0;
    system->fail_call(nth, EIO);
    try {
      const auto run = storage(true);
      put(folder(*run, "out"), {"k=1", 0, 0, {}}, "1");
      put(file(*run, "file"), {}, "2");
      put(file(*run, "a/b/fresh"), {}, "3");
      folder(*run, "a/more");
      run->commit();
    } catch (const Error& error) {
      ++failures;
      REQUIRE_THAT(error.what(), ContainsSubstring(dir.path()) && ContainsSubstring("Input/output error"));
      REQUIRE(tree_of(dir.path()) == before);
      continue;
    }
    REQUIRE(tree_of(dir.path()) == after);
  }
  CHECK(failures > 50);
}

TEST_CASE_METHOD(Local, "A commit that can be neither finished nor undone is finished by the next run") {
  write_folder("out", "old");
  system->modern = false;
  system->fault = [&](Bytes call, std::uint64_t /*number*/) {
    return call == "rename" && !fs::exists(dir.path("out")) ? EIO : 0;
  };
  CHECK_THROWS_WITH(write_folder("out", "new", true), ContainsSubstring("may have its new rows"));
  system->fault = nullptr;
  CHECK(listed("out") == Paths{"out/part-r-00000"});
  CHECK_THROWS_WITH(write_folder("out", "newer"), ContainsSubstring("already exists"));
  CHECK(tree_of(dir.path()) == Tree{{"out/_SUCCESS", "marker"}, {"out/part-r-00000", "new"}});
}

TEST_CASE_METHOD(Local, "Data is synced before it replaces an output, and always on request") {
  std::string order;
  system->fault = [&](Bytes call, std::uint64_t /*number*/) {
    if (call == "sync" || call == "rename") order += call[0];
    return 0;
  };
  // The part and the marker, their names, their folder, the commit, and the folder that holds the output.
  const std::string durable = "ssrrsrs";
  write_folder("out", "1");
  CHECK(std::exchange(order, "") == "rrr");
  write_folder("out", "2", true);
  CHECK(std::exchange(order, "") == durable);
  const auto run = make_local_storage({"", false, true, system}, stop);
  put(folder(*run, "synced"), {}, "3");
  run->commit();
  CHECK(order == durable);
}

TEST_CASE("Each partition value has a folder name of its own") {
  CHECK(partition_folder("addr", "NEW YORK") == "addr=NEW%20YORK");
  CHECK(partition_folder("k", "N/A") == "k=N%2FA");
  CHECK(partition_folder("k", "N%2FA") == "k=N%252FA");
  CHECK(partition_folder("k", "x=y") == "k=x%3Dy");
  CHECK(partition_folder("k", "") == "k=%5F%5FEMPTY%5F%5F");
  CHECK(partition_folder("k", "__EMPTY__") == "k=__EMPTY__");
  CHECK(partition_folder("città", "Zürich") == "città=Zürich");
  CHECK(partition_folder("k", "Z\xfcrich") == "k=Z%FCrich");
  CHECK(partition_folder("k", "a._COPYING_") == "k=a._COPYING%5F");
  CHECK(partition_folder("k", std::nullopt) == "k=__HIVE_DEFAULT_PARTITION__");
  CHECK(partition_folder("k", kNullPartition) == "k=%5F_HIVE_DEFAULT_PARTITION__");
  CHECK(partition_folder("k", "NULL") == "k=%4EULL");
  CHECK(partition_folder("_id", "-1.5") == "%5Fid=-1.5");
  Names names;
  for (std::size_t size = 0; size < 300; ++size) {
    for (const char c : {'x', '/'}) {
      const std::string name = partition_folder(std::string(300, 'k'), std::string(size + 1, c));
      CHECK(name.size() <= 255);
      names.insert(name);
    }
  }
  CHECK(names.size() == 600);
}
