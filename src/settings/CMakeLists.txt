add_library(settings INTERFACE)
target_link_libraries(settings INTERFACE base_json)
