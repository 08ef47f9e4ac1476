#pragma once

#include <stdexcept>
#include <string>

namespace sluice {

/// The base of every error that the library raises.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Thrown by a parser, a user's included, to say why one row cannot be read. The source adds the file and
/// line, then fails the job or sends the row to its rejects.
class BadRow : public Error {
 public:
  using Error::Error;
};

/// The job was stopped through `Config::stop`.
class Cancelled : public Error {
 public:
  Cancelled() : Error("the job was stopped") {}
};

namespace detail {

/// The reader of an output pipe has gone. The run ends without an error.
class OutputClosed : public Error {
 public:
  OutputClosed() : Error("the output pipe was closed") {}
};

}  // namespace detail
}  // namespace sluice
