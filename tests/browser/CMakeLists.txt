add_executable(browser_tests report_job.cpp)
target_link_libraries(browser_tests PRIVATE sluice::compiled)
add_test(NAME browser
  COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/report_test.py $<TARGET_FILE:browser_tests>)
set_tests_properties(browser PROPERTIES LABELS browser TIMEOUT 300)
