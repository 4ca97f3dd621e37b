#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "engine/core/error.hpp"
#include "engine/formats/text/text_file.hpp"

namespace uvsplat::viewer {

/// Moves values to or from JSON, so that one function describes a part of a file in both
/// directions. Reading throws InputError or an exception of the JSON library.
class Archive {
 public:
  using Json = nlohmann::json;

  Archive(Json& json, bool reads) : json_(json), reads_(reads) {}

  bool reads() const { return reads_; }
  Archive operator[](const char* key) const {
    return {reads_ ? json_.at(key) : json_[key], reads_};
  }

  void check(bool holds, const char* what) const {
    if (reads_ && !holds) throw InputError(std::string(what) + " is out of range");
  }

  template <class Value>
  void value(Value& own) const {
    if (reads_) {
      own = json_.template get<Value>();
    } else {
      json_ = own;
    }
  }

  /// JSON has no infinities and no NaN, so `absent` stands for all of them.
  void number(double& own, double absent = std::numeric_limits<double>::quiet_NaN()) const {
    if (reads_ && json_.is_null()) {
      own = absent;
    } else {
      value(own);
    }
  }

  /// Any bytes.
  void text(std::string& own) const {
    std::string word = quoted_text(own);
    value(word);
    own = unquoted(word);
  }

  template <class Enum>
  void choice(Enum& own, std::initializer_list<std::string_view> names) const {
    std::string name(names.begin()[static_cast<int>(own)]);
    value(name);
    check(std::ranges::count(names, name) == 1, "a choice");
    own = static_cast<Enum>(std::ranges::find(names, name) - names.begin());
  }

  template <class Item, class Transfer>
  void list(std::vector<Item>& items, Transfer&& transfer, const Item& blank = {}) const {
    if (reads_) {
      check(json_.is_array(), "a list");
      items.assign(json_.size(), blank);
    } else {
      json_ = Json::array();
    }
    for (std::size_t i = 0; i < items.size(); ++i) transfer(Archive(json_[i], reads_), items[i]);
  }

  /// What is shared never changes, so this goes through a copy. Null is none.
  template <class Item, class Transfer>
  void shared(std::shared_ptr<const Item>& item, Transfer&& transfer) const {
    if (reads_ ? json_.is_null() : !item) return;
    const auto copy = reads_ ? std::make_shared<Item>() : std::make_shared<Item>(*item);
    transfer(*this, *copy);
    if (reads_) item = copy;
  }

 private:
  Json& json_;
  bool reads_;
};

}  // namespace uvsplat::viewer
