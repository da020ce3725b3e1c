// Results that a const object works out on demand and keeps, for any number of threads.
//
// Neither class holds a lock, since a child process could inherit it locked. A result is published
// by one atomic write and never changes or leaves afterwards. Threads that ask at the same moment
// may each work it out, so it must not depend on who asks.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "leaveout/matrix.hpp"

namespace leaveout::core {

// One result.
template <class Value>
class Lazy {
 public:
  Lazy() = default;
  Lazy(const Lazy&) = delete;
  Lazy& operator=(const Lazy&) = delete;
  ~Lazy() { delete value_.load(); }

  template <class Make>
  const Value& get(const Make& make) const {
    const Value* known = value_.load();
    if (known != nullptr) return *known;
    std::unique_ptr<const Value> made(new Value(make()));
    return value_.compare_exchange_strong(known, made.get()) ? *made.release() : *known;
  }

 private:
  mutable std::atomic<const Value*> value_ = nullptr;
};

// Results by key, until they fill the room.
template <class Value>
class Memo {
 public:
  using Key = std::array<Index, 4>;

  explicit Memo(Index room_bytes) : room_(room_bytes), buckets_(room_bytes > 0 ? kBuckets : 1) {}
  Memo(const Memo&) = delete;
  Memo& operator=(const Memo&) = delete;
  ~Memo() {
    for (const auto& bucket : buckets_) {
      for (const Node* node = bucket.load(); node != nullptr;) {
        delete std::exchange(node, node->next);
      }
    }
  }

  // Null if the key has no result.
  const Value* find(const Key& key) const {
    for (const Node* node = bucket_of(key).load(); node != nullptr; node = node->next) {
      if (node->key == key) return &node->value;
    }
    return nullptr;
  }

  // Moves from `value`, which holds `bytes` outside itself, and returns its new place. Without
  // room, leaves it as it is and returns null.
  const Value* keep(const Key& key, Value& value, Index bytes) const {
    bytes += sizeof(Node);
    if (room_.fetch_sub(bytes) < bytes) {
      room_ += bytes;
      return nullptr;
    }
    std::atomic<const Node*>& bucket = bucket_of(key);
    auto* node = new Node{key, std::move(value), bucket.load()};
    while (!bucket.compare_exchange_weak(node->next, node)) {
    }
    return &node->value;
  }

  // The key's result, made if need be. `spare` holds it if there is no room.
  template <class Make>
  const Value& get(const Key& key, Value& spare, const Make& make) const {
    if (const Value* known = find(key)) return *known;
    spare = make();
    const Value* kept = keep(key, spare, spare.bytes());
    return kept != nullptr ? *kept : spare;
  }

 private:
  static constexpr std::size_t kBuckets = 512;

  struct Node {
    Key key;
    Value value;
    const Node* next;
  };

  std::atomic<const Node*>& bucket_of(const Key& key) const {
    std::uint64_t hash = 0;
    for (const Index part : key) hash = (hash + part) * 0x9e3779b97f4a7c15;
    return buckets_[(hash >> 32) % buckets_.size()];
  }

  mutable std::atomic<Index> room_;
  mutable std::vector<std::atomic<const Node*>> buckets_;
};

template <class T>
Index bytes_of(const std::vector<T>& values) {
  return static_cast<Index>(values.capacity() * sizeof(T));
}

}  // namespace leaveout::core
