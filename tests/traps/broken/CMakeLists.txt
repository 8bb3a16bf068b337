# The trap tests again, with a handler that is read from a file: each fault planted in the handler's
# source must make one of them fail.
add_executable(broken_traps_test handler_from_file.cpp $<TARGET_OBJECTS:traps_test>
                                 $<TARGET_OBJECTS:device_test_main>)
target_link_libraries(broken_traps_test PRIVATE barewave_internal GTest::gmock)
set_target_properties(broken_traps_test PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(broken_traps_test traps_test)

# With `right` changed to `wrong`, the output of `test` on `gpu` must match `symptom`.
function(add_broken_handler name gpu test right wrong symptom)
  add_test(NAME broken_handler.${name}.${gpu} COMMAND ${CMAKE_COMMAND}
    -DLLVM_MC=${BAREWAVE_LLVM_MC} -DLLVM_OBJCOPY=${BAREWAVE_LLVM_OBJCOPY}
    -DTRAP_DIR=${PROJECT_SOURCE_DIR}/trap -DWORK_DIR=${CMAKE_CURRENT_BINARY_DIR}/${name}.${gpu}
    -DBAREWAVE=$<TARGET_FILE:barewave_command> -DPROGRAM=$<TARGET_FILE:broken_traps_test>
    -DCPU=${gpu} -DTEST=${test}/pm4 "-DRIGHT=${right}" "-DWRONG=${wrong}" "-DSYMPTOM=${symptom}"
    -P ${CMAKE_CURRENT_SOURCE_DIR}/run.cmake)
  set_tests_properties(broken_handler.${name}.${gpu} PROPERTIES TIMEOUT 120 LABELS sim)
endfunction()

set(failed "FAILED")
set(rule "status 86")
set(either "FAILED|broken rule: trap-clobber")
set(registers Waves.KeepTheirRegistersThroughTheHandler)

foreach(gpu gfx1151 gfx1201)
  add_broken_handler(intact ${gpu} ${registers} "s_nop 0" "s_nop 1" "PASSED  . 1 test.*status 0")
  add_broken_handler(wrong_code ${gpu} Codes.Abort "], CAUSE_ABORT" "], CAUSE_TRAP" ${failed})
  add_broken_handler(wrong_flag ${gpu} Codes.IllegalInstruction
    "ttmp4, ILLEGAL_INSTRUCTION_BIT" "ttmp4, ILLEGAL_INSTRUCTION_BIT + 1" ${failed})
  add_broken_handler(wrong_record ${gpu} Codes.Trap
    "record RECORD_PC_LOW, ttmp0" "record RECORD_PC_LOW, ttmp1" ${failed})
  add_broken_handler(no_wait_for_doorbell ${gpu} Codes.Abort
    "GET_DOORBELL)\n  wait_for_scalar_results" "GET_DOORBELL)" ${rule})
  add_broken_handler(no_wait_for_record ${gpu} Codes.Abort
    "wait_for_stores   // The record must be there before the interrupt.\n\n  s_mov_b32 m0, ttmp[SAVED_V0]\n  v_mov_b32 v0, m0\n  wait_for_everything"
    "s_mov_b32 m0, ttmp[SAVED_V0]\n  v_mov_b32 v0, m0" ${rule})
  add_broken_handler(clobbered_vgpr ${gpu} ${registers}
    "s_mov_b32 m0, ttmp[SAVED_V0]" "s_mov_b32 m0, 0" ${failed})
  add_broken_handler(clobbered_scc ${gpu} Codes.DebugTrapChangesNothing
    "s_branch leave" "s_mov_b32 ttmp12, 0\n s_branch leave" ${either})
  add_broken_handler(clobbered_workgroup ${gpu} Codes.Trap
    "report:" "report:\n s_mov_b32 ttmp9, 0" ${either})
endforeach()
