#include <sluice/sluice.hpp>

#include "sluice/cli/report_page.hpp"
#include "support/child_process.hpp"
#include "support/tree.hpp"

namespace {

using namespace sluice;
using namespace sluice::test;
using Catch::Matchers::ContainsSubstring;
using Words = std::vector<std::string>;

const std::string kHostile = "<img src=x onerror=alert(1)>&\"'\\\x1b[2J\xff";

Job copy_lines(const Args& args) {
  const Counter seen{kHostile};
  const int most = args.option("top", 1000, "keep this many lines");
  return read(lines(args[0]))
      .filter([seen](const std::string& /*line*/) {
        seen.add(1);
        return true;
      })
      .sort()
      .limit(most)
      .write(lines(args[1]));
}

/// Prints what it was given. It takes its arguments before it asks for its options.
std::vector<Job> echo(const Args& args) {
  std::string seen;
  for (std::size_t i = 0; i < args.size(); ++i) seen += args[i] + "|";
  seen += std::to_string(args.option<int>("n", 7)) + "|";
  seen += args.option<bool>("loud", false) ? "loud|" : "soft|";
  seen += args.option("name", "none") + "|";
  seen += std::to_string(args.option<std::optional<Date>>("day").value_or(Date{2000, 1, 1}).year());
  return {from(Words{seen}).write(lines("-"))};
}

std::vector<Job> show_config(const Args& args) {
  const Config& config = args.config;
  const std::string seen =
      detail::text({config.threads, " ", config.memory, " ", config.temp_dir, " ", config.max_spill, " ",
                    config.max_record, " ", config.overwrite, config.sync, config.stop.stop_possible()});
  return {from(Words{seen}).write(lines("-"))};
}

/// Runs a job while it builds one.
std::vector<Job> eager(const Args& args) {
  read(lines(args.side_file(args[0]))).write(lines(args[1])).run();
  return {};
}

Job slow(const Args& args) {
  const auto dawdle = [](std::int64_t /*number*/) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    return false;
  };
  return from(std::views::iota(std::int64_t{0})).filter(dawdle).write(csv(args[0]));
}

Job parse_numbers(const Args& args) {
  const auto parse = [](std::string_view line) { return std::stoll(std::string(line)); };
  const auto check = [](long long number) {
    return number != 13 ? true : throw std::domain_error("unlucky");
  };
  return read(lines(args[0]).parse<long long>(parse)).filter(check).write(csv(args[1]));
}

int program(int argc, const char* const* argv) {
  if (argc > 1 && std::string_view(argv[1]) == "plain")
    return run_main(argc - 1, argv + 1, "IN OUT", copy_lines);
  return run_main(argc, argv,
                  {{"copy", "IN OUT", "sorts lines", copy_lines},
                   {"echo", "A B", echo},
                   {"many", "A... [B]", echo},
                   {"config", "", show_config},
                   {"slow", "OUT", slow},
                   {"numbers", "IN OUT", parse_numbers},
                   {"eager", "IN OUT", eager}});
}

std::string printed(const Words& words) {
  const Outcome outcome = run_child(words);
  INFO(outcome.err);
  CHECK(outcome.status == 0);
  return outcome.out;
}

struct StageStats {
  int rows_read = 0;
  SLUICE_RECORD(rows_read)
};

struct Runs {
  std::vector<StageStats> earlier_runs;
  SLUICE_RECORD(earlier_runs)
};

struct Stats {
  int rows_written = 0;
  std::uint64_t peak_memory = 0;
  std::map<std::string, int> counters;
  std::vector<StageStats> stages;
  SLUICE_RECORD(rows_written, peak_memory, counters, stages)
};

struct Files {
  TempDir dir;
  std::string in = dir.write("in", "b\nc\na\n");
  std::string out = dir.path("out");
};

}  // namespace

SLUICE_CHILD_PROGRAM(program)

TEST_CASE_METHOD(Files, "A job ends with a summary, with nothing under --quiet, or with one message") {
  const Outcome first = run_child({"plain", in, out});
  CHECK(first.status == 0);
  CHECK(read_parts(out) == "a\nb\nc\n");
  CHECK_THAT(first.err,
             ContainsSubstring("Rows read         3\n") && ContainsSubstring("\\x1b[2J\\xff  3\n"));
  CHECK(first.err.find_first_of("\r\x1b") == std::string::npos);

  const Outcome second = run_child({"plain", in, out, "--quiet"});
  CHECK(second.status == 1);
  CHECK(second.err ==
        "plain: the output " + out + " already exists; to replace it, use --overwrite (Config::overwrite)\n");

  const Outcome third = run_child({"--overwrite", "copy", "--top", "2", in, out, "--quiet"});
  CHECK(third.status == 0);
  CHECK((third.out + third.err).empty());
  CHECK(read_parts(out) == "a\nb\n");
}

TEST_CASE("The standard flags reach the config") {
  CHECK(printed({"config"}) == "0 0  0 0 001\n");
  CHECK(printed({"config", "--threads", "3", "--memory=1.5G", "--temp-dir", "/tmp", "--max-spill", "2 MiB",
                 "--max-record", "64kb", "--overwrite", "--sync"}) ==
        "3 1610612736 /tmp 2097152 65536 111\n");
}

TEST_CASE_METHOD(Files, "A run that is given no config follows the flags") {
  CHECK_THAT(run_child({"eager", in, out, "--memory=1M"}).err, ContainsSubstring("the least is 16 MiB"));
  printed({"eager", in, out});
  printed({"eager", dir.write("in", "again\n"), out, "--overwrite"});
  CHECK(read_parts(out) == "again\n");
}

TEST_CASE("A program's own options may stand anywhere") {
  CHECK(printed({"echo", "a", "-"}) == "a|-|7|soft|none|2000\n");
  CHECK(printed({"echo", "--n", "-5", "a", "b", "--name=x=y"}) == "a|b|-5|soft|x=y|2000\n");
  CHECK(printed({"echo", "--loud", "a", "b"}) == "a|b|7|loud|none|2000\n");
  CHECK(printed({"echo", "--loud", "a", "--n", "1", "b", "--day", "1998-09-02"}) == "a|b|1|loud|none|1998\n");
  CHECK(printed({"echo", "--loud", "false", "--n=1", "--n=2", "--name=", "--", "--help", "-b"}) ==
        "--help|-b|2|soft||2000\n");
  CHECK(printed({"many", "--loud", "a", "--n", "1", "b", "c"}) == "a|b|c|1|loud|none|2000\n");
}

TEST_CASE_METHOD(Files,
                 "A user's exception is shown with its step, and with the line that a parser was given") {
  const Outcome parsing = run_child({"numbers", dir.write("words", "1\ntwo\n"), out});
  CHECK(parsing.status == 1);
  CHECK_THAT(parsing.err, ContainsSubstring("stoll") && ContainsSubstring("words, line 2") &&
                              ContainsSubstring("\"two\"") && ContainsSubstring("run_main_test.cpp:"));
  const Outcome filtering = run_child({"numbers", dir.write("numbers", "1\n13\n"), out});
  CHECK_THAT(filtering.err, ContainsSubstring("unlucky\n  in filter at run_main_test.cpp:"));
}

TEST_CASE_METHOD(Files, "--no-optimize turns the optimizer off") {
  CHECK_THAT(printed({"copy", in, out, "--explain"}), ContainsSubstring("Rule top k: "));
  CHECK_THAT(printed({"copy", "--no-optimize", in, out, "--explain"}), !ContainsSubstring("Rule "));
}

TEST_CASE_METHOD(Files, "Wrong usage exits with 2 before anything is written") {
  const std::vector<std::pair<Words, std::string>> cases{
      {{}, "a command is missing"},
      {{"cpy"}, "the commands are copy, echo"},
      {{"plain", in}, "the argument OUT is missing"},
      {{"copy", in, out, "more"}, "unexpected argument \"more\""},
      {{"copy", in, out, "--tpo", "1"}, "unknown option --tpo"},
      {{"copy", "--overwirte", in, out}, "unknown option --overwirte"},
      {{"copy", "--tpo", "1", "--loud", in, out}, "unknown option --"},
      {{"eager", in, out, "--tpo=1"}, "unknown option --tpo"},
      {{"copy", in, out, "-x"}, "unknown option -x"},
      {{"copy", in, out, "--top", "ten"}, "--top cannot be \"ten\""},
      {{"copy", in, out, "--top", "99999999999"}, "--top cannot be"},
      {{"copy", in, out, "--top"}, "--top needs a value"},
      {{"copy", in, out, "--threads", "0"}, "--threads needs"},
      {{"copy", in, out, "--threads=2x"}, "--threads needs"},
      {{"copy", in, out, "--memory", "lots"}, "--memory needs a size"},
      {{"copy", in, out, "--memory", "-1G"}, "--memory needs a size"},
      {{"copy", in, out, "--memory", "99999999999T"}, "--memory needs a size"},
      {{"copy", in, out, "--stats", "--quiet"}, "--stats needs a value"},
      {{"copy", in, out, "--overwrite=no"}, "--overwrite takes no value"},
      {{"copy", in, out, "--stats", dir.path("./in")}, "would replace the argument"},
      {{"copy", in, out, "--stats", dir.path("x"), "--report", dir.path("x")}, "both name"},
      {{"echo", "a", "b", "--loud", "c"}, "unexpected argument \"c\""},
  };
  for (const auto& [words, message] : cases) {
    const Outcome outcome = run_child(words);
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.err, ContainsSubstring(message) && ContainsSubstring("usage: "));
    CHECK(tree_of(dir.path()) == Tree{{"in", "b\nc\na\n"}});
  }
}

TEST_CASE_METHOD(Files, "--help and --explain write nothing") {
  CHECK_THAT(printed({"plain", "--help"}),
             ContainsSubstring("usage: plain [OPTIONS] IN OUT\n") &&
                 ContainsSubstring("--top VALUE           keep this many lines (default: 1000)\n") &&
                 ContainsSubstring("--max-spill SIZE"));
  CHECK_THAT(printed({"-h"}),
             ContainsSubstring("copy IN OUT           sorts lines\n") && ContainsSubstring("--loud\n"));
  CHECK_THAT(printed({"eager", in, out, "--threads", "x", "--help"}),
             ContainsSubstring("job eager") && !ContainsSubstring("--loud"));
  CHECK_THAT(printed({"copy", in, out, "--explain"}), ContainsSubstring(in) && ContainsSubstring("sort"));
  CHECK_THAT(printed({"eager", in, out, "--explain"}), ContainsSubstring(out));
  CHECK(names_in(dir.path()) == Names{"in"});
}

TEST_CASE_METHOD(Files, "--stats has the runs that the program made as it built its jobs") {
  std::string stats = printed({"eager", dir.write("two", "a\nb\n"), out, "--stats", "-"});
  std::erase(stats, '\n');
  const Runs found = read(jsonl<Runs>(dir.write("stats.jsonl", stats))).one();
  REQUIRE(found.earlier_runs.size() == 1);
  CHECK(found.earlier_runs[0].rows_read == 2);
}

TEST_CASE_METHOD(Files, "--stats is JSON, and --report keeps paths and names as text") {
  const std::string stats = dir.write("stats.json", "stale");
  printed({"copy", dir.write(kHostile.substr(0, kHostile.find('\\')), "b\na\n"), out, "--stats", stats,
           "--report", dir.path("new/run.html")});
  std::string one_line = read_file(stats);
  std::erase(one_line, '\n');
  const Stats found = read(jsonl<Stats>(dir.write("stats.jsonl", one_line))).one();
  CHECK(found.rows_written == 2);
  CHECK(found.peak_memory > 0);
  CHECK(found.counters.at("<img src=x onerror=alert(1)>&\"'\\\x1b[2J\\xff") == 2);
  CHECK(found.stages.at(0).rows_read == 2);
  CHECK_THAT(read_file(dir.path("new/run.html")),
             ContainsSubstring("&#60;img src=x") && !ContainsSubstring("<img") &&
                 ContainsSubstring("run_main_test.cpp:") && ContainsSubstring("class='task "));

  const Outcome refused = run_child({"copy", in, dir.path("second"), "--stats", in + "/stats.json"});
  CHECK(refused.status == 1);
  CHECK_FALSE(std::filesystem::exists(dir.path("second")));
}

TEST_CASE("The report shows edges, skew and hot keys") {
  detail::TraceData trace;
  trace.stages.resize(2);
  trace.stages[1].hot_keys.push_back({"</code>" + kHostile, 0.425});
  trace.edges.push_back({0, 1, 1234567, 3 << 20});
  for (const std::uint64_t rows : {10, 10, 10, 90}) trace.tasks.push_back({1, 0, false, 0, 1, rows});
  const Report report;
  CHECK_THAT(detail::ReportPage(report, trace).render("job", "job", {{1, 100}}, 100),
             ContainsSubstring("1,234,567 rows, 3 MiB") && ContainsSubstring("3.0&times;") &&
                 ContainsSubstring("42.5%") && ContainsSubstring("&#60;/code&#62;") &&
                 !ContainsSubstring("<img"));
}

TEST_CASE("A progress line gives rows, speed, spill and time left within the width") {
  detail::StageTrace stage;
  stage.name = "sort\né";
  stage.rows_in = 1500000;
  stage.bytes_in = 50000000;
  stage.bytes_expected = 200000000;
  stage.bytes_spilled = 1536;
  const std::string figures = "25%  1,500,000 rows  25.0 MB/s  spill 1.5 KiB  6.0 s left  ";
  CHECK(detail::progress_line(stage, 2, 80) == figures + "sort\\x0aé");
  CHECK(detail::progress_line(stage, 2, figures.size() + 5) == figures + "so...");
  stage.prepared = 10;
  CHECK(detail::progress_line(stage, 12, 80).starts_with(figures));
  stage.merge_passes = 2;
  CHECK(detail::progress_line(stage, 2, 80) == "merge pass 2  spill 1.5 KiB  sort\\x0aé");
}

TEST_CASE_METHOD(Files, "A terminal shows progress, which is erased before the last message") {
  const int terminal = ::posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
  REQUIRE(terminal >= 0);
  REQUIRE(::unlockpt(terminal) == 0);
  std::array<char, 256> buffer{};
  REQUIRE(::ptsname_r(terminal, buffer.data(), buffer.size()) == 0);
  Child child({"slow", out}, {.err = buffer.data()});
  std::string screen;
  const auto shows = [&](std::string_view words) {
    return eventually([&] {
      screen.append(buffer.data(), std::max<ssize_t>(::read(terminal, buffer.data(), buffer.size()), 0));
      return screen.find(words) != std::string::npos;
    });
  };
  CHECK(shows(" rows  0.0 MB/s  spill 0 B  read a range > filter"));
  // The count moves within the one task, by batches of 128 slow rows.
  CHECK(shows("8 rows  "));
  child.send(SIGINT);
  CHECK(shows("\x1b[Jjob: the job was stopped"));
  CHECK(child.wait().status == 130);
  ::close(terminal);
}

TEST_CASE_METHOD(Files, "run_main puts the signal handlers back") {
  const auto handlers = [] {
    std::vector<void (*)(int)> all;
    for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ}) {
      struct sigaction action{};
      ::sigaction(number, nullptr, &action);
      all.push_back(action.sa_handler);
    }
    return all;
  };
  const auto before = handlers();
  const std::vector<const char*> argv{"job", in.c_str(), out.c_str(), "--quiet"};
  CHECK(run_main(4, argv.data(), "IN OUT", [&](const Args& args) {
          CHECK(handlers() != before);
          return copy_lines(args);
        }) == 0);
  CHECK(handlers() == before);
  // The library alone installs none.
  CHECK(read(lines(in)).filter([&](const std::string& /*line*/) { return handlers() == before; }).count() ==
        3);
}
