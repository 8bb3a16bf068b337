# Run as a script: see add_broken_handler.

string(SUBSTRING ${CPU} 0 5 isa)
file(READ ${TRAP_DIR}/handler.inc intact)
string(REPLACE "${RIGHT}" "${WRONG}" broken "${intact}")
if(broken STREQUAL intact)
  message(FATAL_ERROR "handler.inc no longer has: ${RIGHT}")
endif()
file(COPY ${TRAP_DIR}/${isa}.s ${TRAP_DIR}/record.inc DESTINATION ${WORK_DIR})
file(WRITE ${WORK_DIR}/handler.inc "${broken}")

set(SOURCE ${WORK_DIR}/${isa}.s)
set(OUTPUT ${WORK_DIR}/handler)
include(${TRAP_DIR}/assemble.cmake)

set(ENV{BAREWAVE_TEST_HANDLER_FILE} ${OUTPUT}.bin)
execute_process(COMMAND ${BAREWAVE} sim --gpu ${CPU} -- ${PROGRAM} --gtest_filter=${TEST}
                OUTPUT_VARIABLE output ERROR_VARIABLE output RESULT_VARIABLE status)
string(APPEND output "status ${status}")
if(NOT output MATCHES "${SYMPTOM}")
  message(FATAL_ERROR "Expected \"${SYMPTOM}\" in:\n${output}")
endif()
