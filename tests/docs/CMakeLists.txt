set(check_manual ${CMAKE_CURRENT_SOURCE_DIR}/check_manual.py ${PROJECT_BINARY_DIR}/bin)

add_test(NAME docs.ExamplesRunAndLinksLeadSomewhere COMMAND ${check_manual})
set_tests_properties(docs.ExamplesRunAndLinksLeadSomewhere PROPERTIES TIMEOUT 300)

file(GLOB faulty_pages faulty/*.md)
add_test(NAME docs.EachKindOfFaultIsNoticed COMMAND ${check_manual} ${faulty_pages})
set_tests_properties(docs.EachKindOfFaultIsNoticed PROPERTIES PASS_REGULAR_EXPRESSION "3 pages, 3 examples, 5 problems")
