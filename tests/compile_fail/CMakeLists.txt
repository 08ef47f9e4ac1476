add_test(NAME compile_fail COMMAND_EXPAND_LISTS
  COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/check.py
    --compiler ${CMAKE_CXX_COMPILER}
    --include "$<TARGET_PROPERTY:sluice::sluice,INTERFACE_INCLUDE_DIRECTORIES>"
    --built-in ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES})
set_tests_properties(compile_fail PROPERTIES LABELS compile_fail RUN_SERIAL ON TIMEOUT 600)
