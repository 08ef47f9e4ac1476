// The best paid employees of each department; --top says how many.

#include <sluice/sluice.hpp>
using namespace sluice;

struct Emp {
  std::string ename;
  int sal, deptno;
  SLUICE_RECORD(ename, sal, deptno)
};

SLUICE_FIELDS(ename, sal, deptno);

int main(int argc, char** argv) {
  return run_main(argc, argv, "EMP OUT", [](const Args& args) {
    return read(csv<Emp>(args[0]).columns({1, 5, 7}))
        .key(deptno)
        .first_per_key(args.option<std::size_t>("top", 3), desc(sal), ename)
        .sort()
        .write(csv(args[1]));
  });
}
