#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace temper::support {

// Ids are `enum class X : uint32_t {}`, so that indices of unlike things cannot be mixed up.
template <class Id>
constexpr uint32_t index_of(Id id) {
  return static_cast<uint32_t>(id);
}

template <class Id>
constexpr Id kNone = static_cast<Id>(UINT32_MAX);

// Consecutive ids, for range-based loops.
template <class Id>
class IdRange {
 public:
  struct Iterator {
    uint32_t index;
    Id operator*() const { return static_cast<Id>(index); }
    void operator++() { ++index; }
    bool operator==(const Iterator&) const = default;
  };

  IdRange(Id first, size_t size) : first_(index_of(first)), size_(size) {}
  Iterator begin() const { return {first_}; }
  Iterator end() const { return {first_ + size_}; }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  Id operator[](size_t position) const { return static_cast<Id>(first_ + position); }

 private:
  uint32_t first_;
  uint32_t size_;
};

// A vector that only its own kind of id can index.
template <class Id, class T>
class IdVector : public std::vector<T> {
  using Base = std::vector<T>;

 public:
  using Base::Base;
  typename Base::reference operator[](Id id) { return Base::operator[](index_of(id)); }
  typename Base::const_reference operator[](Id id) const { return Base::operator[](index_of(id)); }

  IdRange<Id> ids() const { return {Id{}, this->size()}; }
  Id next_id() const { return static_cast<Id>(this->size()); }
  Id add(T value) {
    this->push_back(std::move(value));
    return static_cast<Id>(this->size() - 1);
  }
};

}  // namespace temper::support
