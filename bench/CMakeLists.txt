# `make bench` builds these and runs driver/. `make bench-micro` runs micro/.
add_executable(bench_jobs jobs.cpp)
target_link_libraries(bench_jobs PRIVATE sluice::sluice)
set_target_properties(bench_jobs PROPERTIES OUTPUT_NAME jobs)

foreach(tool generate digest)
  add_executable(bench_${tool} tools/${tool}.cpp)
  target_compile_features(bench_${tool} PRIVATE cxx_std_20)
  set_target_properties(bench_${tool} PROPERTIES OUTPUT_NAME ${tool})
  add_dependencies(bench_jobs bench_${tool})
endforeach()

find_package(benchmark CONFIG QUIET)
file(GLOB micro_sources CONFIGURE_DEPENDS micro/*.cpp)
if(benchmark_FOUND AND micro_sources)
  add_executable(bench_micro ${micro_sources})
  target_link_libraries(bench_micro PRIVATE sluice::compiled benchmark::benchmark_main)
  set_target_properties(bench_micro PROPERTIES OUTPUT_NAME micro)
endif()
