barewave_add_test(decode_test barewave)
# For the SDMA encoders, which are private and inline.
target_include_directories(decode_test PRIVATE ${PROJECT_SOURCE_DIR}/driver)
