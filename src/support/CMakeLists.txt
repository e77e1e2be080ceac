temper_layer(support LIBRARIES TBB::tbb)
target_link_libraries(temper_support PUBLIC
  fmt::fmt absl::flat_hash_map absl::flat_hash_set absl::function_ref absl::strings)
