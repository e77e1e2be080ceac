#pragma once

#include <span>

namespace temper::source {

// Calls visit(run) for each run of neighbours that have the same key.
template <class T, class Key, class Visit>
void for_each_run(std::span<T> items, const Key& key, const Visit& visit) {
  while (!items.empty()) {
    size_t size = 1;
    while (size < items.size() && key(items[size]) == key(items[0])) ++size;
    visit(items.first(size));
    items = items.subspan(size);
  }
}

}  // namespace temper::source
