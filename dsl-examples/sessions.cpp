// Sessions from a click log: a user's session ends after a pause of more than --gap minutes. A user's clicks
// are streamed, so they need not fit in memory.

#include <sluice/sluice.hpp>
using namespace sluice;

struct Click {
  std::string user;
  Timestamp at;
  std::string page;
  SLUICE_RECORD(user, at, page)
};

struct Session {
  std::string user;
  Timestamp start, end;
  int clicks = 0;
  SLUICE_RECORD(user, start, end, clicks)
};

SLUICE_FIELDS(user, at);

int main(int argc, char** argv) {
  return run_main(argc, argv, "CLICKS OUT", [](const Args& args) {
    const std::chrono::minutes gap(args.option<int>("gap", 30));
    const auto cut_at_pauses = [gap](const std::string& visitor, auto&& clicks, auto&& emit) {
      Session session;
      for (const Click& click : clicks) {
        if (session.clicks == 0 || click.at - session.end > gap) {
          if (session.clicks != 0) emit(session);
          session = {visitor, click.at, click.at, 0};
        }
        session.end = click.at;
        ++session.clicks;
      }
      emit(session);
    };
    return read(csv<Click>(args[0]))
        .key(user)
        .sort_within(at)
        .flat_map_groups<Session>(cut_at_pauses)
        .write(csv(args[1]));
  });
}
