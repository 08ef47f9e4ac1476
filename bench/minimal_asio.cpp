// The yardstick for compile time: one coroutine and one channel.

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/experimental/concurrent_channel.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/use_awaitable.hpp>

namespace asio = boost::asio;
using Channel = asio::experimental::concurrent_channel<void(boost::system::error_code, int)>;

asio::awaitable<void> pass_through(Channel& channel, int& result) {
  co_await channel.async_send(boost::system::error_code{}, 0, asio::use_awaitable);
  result = co_await channel.async_receive(asio::use_awaitable);
}

int main() {
  asio::thread_pool pool(2);
  Channel channel(pool, 1);
  int result = 1;
  asio::co_spawn(pool, pass_through(channel, result), asio::detached);
  pool.join();
  return result;
}
