#pragma once

#include <coroutine>
#include <exception>
#include <iterator>
#include <memory>
#include <optional>
#include <ranges>
#include <type_traits>
#include <utility>

#include "sluice/base/coroutine_fault.hpp"

namespace sluice {

/// The result of a coroutine that gives values with `co_yield`. It is a range that can be read once.
template <class T>
  requires std::is_object_v<T>
class Generator {
 public:
  class promise_type {
   public:
    Generator get_return_object() { return Generator(Handle::from_promise(*this)); }
    static std::suspend_always initial_suspend() noexcept { return {}; }
    static std::suspend_always final_suspend() noexcept { return {}; }
    /// A temporary lasts until the coroutine resumes.
    std::suspend_always yield_value(const T& value) noexcept {
      value_ = std::addressof(value);
      return {};
    }
    /// Anything else that a T can be made from, such as a std::string_view for a std::string.
    template <class Value>
      requires(std::constructible_from<T, Value> && !std::convertible_to<Value, T>)
    std::suspend_always yield_value(Value&& value) {
      value_ = std::addressof(made_.emplace(std::forward<Value>(value)));
      return {};
    }
#if SLUICE_DETAIL_DESTROYS_AWAITED_TWICE
    [[deprecated(
        "this g++ destroys a struct twice if it is made inside co_yield; put it in a variable first")]]
    std::suspend_always yield_value(T&& value) noexcept
      requires(std::is_aggregate_v<T> && !std::is_trivially_destructible_v<T>)
    {
      return yield_value(std::as_const(value));
    }
#endif
    static void return_void() noexcept {}
    void unhandled_exception() noexcept { failure_ = std::current_exception(); }
    template <class Awaitable>
    void await_transform(Awaitable&&) = delete;

   private:
    friend Generator;
    const T* value_ = nullptr;
    std::optional<T> made_;
    std::exception_ptr failure_;
  };

 private:
  using Handle = std::coroutine_handle<promise_type>;

 public:
  class iterator {
   public:
    using iterator_category = std::input_iterator_tag;
    using value_type = T;
    using difference_type = std::ptrdiff_t;
    using reference = const T&;
    using pointer = const T*;

    iterator() = default;
    const T& operator*() const { return *coroutine_.promise().value_; }
    iterator& operator++() {
      coroutine_.resume();
      if (coroutine_.promise().failure_) std::rethrow_exception(coroutine_.promise().failure_);
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t /*end*/) const { return coroutine_.done(); }

   private:
    friend Generator;
    explicit iterator(Handle coroutine) : coroutine_(coroutine) {}
    Handle coroutine_;
  };

  Generator(Generator&& other) noexcept : coroutine_(std::exchange(other.coroutine_, nullptr)) {}
  Generator& operator=(Generator&& other) noexcept {
    std::swap(coroutine_, other.coroutine_);
    return *this;
  }
  ~Generator() {
    if (coroutine_) coroutine_.destroy();
  }

  /// Runs to the first value, or else stays at the current one.
  iterator begin() {
    iterator first(coroutine_);
    return coroutine_.promise().value_ == nullptr && !coroutine_.done() ? ++first : first;
  }
  std::default_sentinel_t end() const { return {}; }

 private:
  explicit Generator(Handle coroutine) : coroutine_(coroutine) {}

  Handle coroutine_;
};

}  // namespace sluice

template <class T>
inline constexpr bool std::ranges::enable_view<sluice::Generator<T>> = true;
