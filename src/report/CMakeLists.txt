temper_layer(report USES profile dwarf LIBRARIES nlohmann_json::nlohmann_json ZLIB::ZLIB)

# Sets VARIABLE to the contents of some files in page/, one after another.
function(read_page_files variable)
  foreach(name IN LISTS ARGN)
    file(READ page/${name} text)
    string(APPEND contents "${text}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/${name})
  endforeach()
  set(${variable} "${contents}" PARENT_SCOPE)
endfunction()

read_page_files(page_html index.html)
read_page_files(page_style style.css)
read_page_files(page_scripts
  common.js code_map.js heatmap.js charts.js table.js graph.js inspector.js main.js)
configure_file(page/page_sources.h.in page_sources.h @ONLY)
target_include_directories(temper_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
