// Each employee beside the name of their department. Both sides are shuffled by the key, so both may be
// larger than memory. Without the second argument of join, Sluice chooses.

#include <sluice/sluice.hpp>
using namespace sluice;

struct Emp {
  std::string ename;
  int deptno;
  SLUICE_RECORD(ename, deptno)
};

struct Dept {
  int deptno;
  std::string dname, addr;
  SLUICE_RECORD(deptno, dname, addr)
};

SLUICE_FIELDS(deptno, dname, ename);

int main(int argc, char** argv) {
  return run_main(argc, argv, "EMP DEPT OUT", [](const Args& args) {
    return read(csv<Emp>(args[0]).columns({1, 7}))
        .key(deptno)
        .join(read(csv<Dept>(args[1])), Join::shuffle)
        .select(dname, ename)
        .write(tsv(args[2]));
  });
}
