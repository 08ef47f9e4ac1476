#pragma once
// What the cases in mistakes.cpp share. It is compiled once, and must have no error of its own.

#include <sluice/sluice.hpp>
using namespace sluice;

struct Emp {
  int id;
  std::string name;
  int deptno;
  SLUICE_RECORD(id, name, deptno)
};

struct Dept {
  int deptno;
  std::string name, addr;
  SLUICE_RECORD(deptno, name, addr)
};

struct Unserializable {
  int id;
};

template <class T>
struct Holder {
  int id;
  T value;
  SLUICE_RECORD(id, value)
};

SLUICE_FIELDS(id, name, deptno, addr, salary, total, value);

inline auto emps() { return read(csv<Emp>("emp")); }
inline auto depts() { return read(csv<Dept>("dept")); }
