// The commit, on stores with each mix of abilities.

#include "sluice/storage/local_store.hpp"
#include "support/commit_suite.hpp"
#include "support/faulty_file_system.hpp"
#include "support/memory_store.hpp"
#include "support/temp_dir.hpp"

namespace sluice::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using Fault = CommitSuite::Fault;
using Write = CommitSuite::Write;
using Kind = MemoryStore::Kind;

struct InMemory {
  /// Kills a job at the first moment when its journal is out.
  void die_in_commit(Write write) {
    for (int nth = 1; !store.info(journal); ++nth) {
      suite.run(store, Write::overwrite, CommitSuite::kOld);
      FaultyStore dying(store, Fault::kill, nth, /*spoils_reads=*/false);
      CommitSuite::failure_of([&] { suite.run(dying, write, CommitSuite::kNew); });
      REQUIRE(dying.has_struck());
    }
  }

  Kind kind = GENERATE(Kind::exchanges, Kind::renames, Kind::copies_objects, Kind::renames_objects);
  MemoryStore store{kind};
  CommitSuite suite{store, "mem://bucket/tables"};
  detail::SideFiles side{suite.table(), !store.renames_folders("")};
  std::string journal = side.journal();
};

TEST_CASE_METHOD(InMemory, "Whichever call to a store fails or is the job's last, a table is old or new") {
  CAPTURE(kind);
  for (const Write write : {Write::create, Write::overwrite, Write::replace_parts, Write::single_file}) {
    suite.spoil_each_call(write, Fault::refusal, /*spoils_reads=*/true);
    for (const Fault fault : {Fault::lost_answer, Fault::kill})
      suite.spoil_each_call(write, fault, /*spoils_reads=*/false);
  }
  for (int round = 0; round < 5; ++round) suite.race(4);
}

TEST_CASE_METHOD(TempDir, "The same holds on a disk, with an exchange and without") {
  const auto system = std::make_shared<FaultyFileSystem>();
  system->modern = GENERATE(true, false);
  detail::LocalStore disk{detail::Disk(system)};
  CommitSuite suite(disk, path());
  suite.spoil_each_change();
  suite.race(4);
}

TEST_CASE_METHOD(InMemory, "A job can read and replace a table whose last commit is unfinished") {
  die_in_commit(Write::replace_parts);
  CommitSuite::Run job(store, /*overwrite=*/true);
  const std::vector<detail::InputFile> files = job.list(suite.table());
  suite.stage(job, Write::overwrite, {{"part=z", {"last"}}});
  std::string rows;
  for (const detail::InputFile& file : files) rows += read_up_to(*job.open_stream(file), SIZE_MAX) + " ";
  CHECK(rows == "newer new old ");
  job.commit();
  CHECK(suite.read_path(suite.table()) == "part=z:last ");
  CHECK(suite.leftovers().empty());
}

TEST_CASE_METHOD(InMemory,
                 "A dead job's journal neither brings back a table nor undoes another tool's work") {
  die_in_commit(Write::replace_parts);
  SECTION("the table was removed") {
    store.remove_tree(suite.table());
    CHECK(suite.read_path(suite.table()) == "absent");
    suite.run(store, Write::create, {{"part=z", {"last"}}});
    CHECK(suite.read_path(suite.table()) == "part=z:last ");
    CHECK(suite.leftovers().empty());
  }
  SECTION("a part was replaced") {
    if (!store.renames_folders("")) return;
    store.remove_tree(suite.table() + "/part=a");
    store.make_folder(suite.table() + "/part=a", /*is_private=*/false);
    CHECK_THAT(suite.read_path(suite.table()), ContainsSubstring("remove " + journal));
    CHECK_THROWS_WITH(suite.run(store, Write::replace_parts, {}), ContainsSubstring("remove " + journal));
  }
  SECTION("the journal was tampered with") {
    std::string contents = store.read(input_file(journal, *store.info(journal)));
    store.put(journal, contents.replace(contents.rfind("part=b"), 6, "../../"));
    CHECK_THROWS_WITH(suite.run(store, Write::replace_parts, {}), ContainsSubstring("is damaged"));
  }
}

TEST_CASE_METHOD(InMemory, "A job on another machine lives for as long as its lease is fresh") {
  const std::string other(detail::JobId::kSize, 'a');
  suite.run(store, Write::create, CommitSuite::kOld);
  store.put(side.lease(other), "");
  store.make_folder(side.staging(other), /*is_private=*/true);
  store.put(side.staging(other) + "/1", "rows");
  store.wait(detail::kLeaseLife / 2);
  suite.run(store, Write::overwrite, CommitSuite::kNew);
  CHECK(suite.leftovers().size() == 2);
  store.put(side.claim(other), "");
  store.wait(detail::kLeaseLife);
  suite.run(store, Write::overwrite, CommitSuite::kNew);
  CHECK(suite.leftovers().empty());
}

TEST_CASE("On an object store, a commit fails if its files were swept away before its journal came") {
  MemoryStore store(MemoryStore::Kind::copies_objects);
  const detail::SideFiles side("s3://bucket/table", /*inside=*/true);
  const std::string owner(detail::JobId::kSize, 'a');
  detail::Journal journal{side.journal(), "s3://bucket/table", owner, side.staging(owner)};
  journal.steps.push_back({{side.staging(owner) + "/1", "s3://bucket/table/part-r-00000"}});
  CHECK_THROWS_WITH(detail::Commit(store, journal, /*durable=*/true).publish(),
                    ContainsSubstring("for dead"));
}

TEST_CASE("A key with a doubled slash is refused by name, and not left out") {
  MemoryStore store(MemoryStore::Kind::copies_objects);
  const detail::StopFlag stop;
  store.put("s3://bucket/logs/a", "1");
  store.put("s3://bucket/logs/_temporary//b", "2");
  CHECK(detail::Listing::files_of(store, "s3://bucket/logs", stop).size() == 1);
  store.put("s3://bucket/logs/day=1//c", "3");
  CHECK_THROWS_WITH(detail::Listing::files_of(store, "s3://bucket/logs", stop),
                    ContainsSubstring("day=1//c has a doubled slash"));
}

TEST_CASE_METHOD(InMemory, "A job that was taken for dead does not commit") {
  suite.run(store, Write::create, CommitSuite::kOld);
  const std::string before = suite.read_path(suite.table());
  CommitSuite::Run job(store, /*overwrite=*/true);
  suite.stage(job, Write::overwrite, CommitSuite::kNew);
  for (const std::string& name : suite.leftovers()) {
    if (name.ends_with(".lease")) store.remove_one(detail::join_path(side.folder(), name));
  }
  CHECK_THROWS_WITH(job.commit(), ContainsSubstring("took it for dead"));
  CHECK(suite.read_path(suite.table()) == before);
}

}  // namespace
}  // namespace sluice::test
