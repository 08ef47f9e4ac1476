// A job awaited inside an Asio program. The job has threads of its own, so the program's one thread stays
// free for other work: here, a heartbeat.

#include <iostream>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>

#include <sluice/asio.hpp>
#include <sluice/sluice.hpp>
using namespace sluice;
namespace asio = boost::asio;

asio::awaitable<void> deduplicate(std::string input, std::string output) {
  const Job job = read(lines(input)).distinct().sort().write(lines(output));
  const Config config{.threads = 2};
  const Report report = co_await async_run(job, config);
  std::cout << "kept " << report.rows_written << " of " << report.rows_read << " lines\n";
}

void beat(asio::steady_timer& timer) {
  timer.expires_after(std::chrono::seconds(1));
  timer.async_wait([&timer](boost::system::error_code stopped) {
    if (stopped) return;
    std::cout << "still working\n";
    beat(timer);
  });
}

int main(int argc, char** argv) try {
  if (argc != 3) {
    std::cerr << "usage: asio_service TEXT OUT\n";
    return 2;
  }
  asio::io_context context;
  asio::steady_timer heartbeat(context);
  beat(heartbeat);
  asio::co_spawn(context, deduplicate(argv[1], argv[2]), [&context](const std::exception_ptr& failure) {
    context.stop();
    if (failure) std::rethrow_exception(failure);
  });
  context.run();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
