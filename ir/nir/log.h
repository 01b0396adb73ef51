// What NIR_DEBUG=print writes, as a stream of steps. It keeps only the last print of the shaders seen most recently.
#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace lockstep::nir {

struct Text {
  std::string lines;
  uint32_t first_line = 1;  // In its file.

  // The line of that number in the file, without its indentation; nothing if it is not one of these.
  std::string_view line(uint32_t number) const;
};

struct Step {
  // Some passes print nothing, so the change was made at or before this one.
  std::string pass;
  std::string shader;   // Its stage and its source's hash, as in "fragment-30071175".
  uint32_t number = 0;  // Among the steps of that shader, from 1.
  std::shared_ptr<const Text> before;
  std::shared_ptr<const Text> after;
  bool may_start_anew = false;  // AFTER may be the first print of another compilation of the same source.
  bool has_neighbour = false;   // Another stage of a graphics pipeline is being compiled with it,
  bool may_be_linked = false;   // and was worked on at about this step, or is not in the log.
};

class LogReader {
 public:
  // `next_line` gives each line without its end, and then nothing.
  explicit LogReader(std::function<std::optional<std::string_view>()> next_line);

  std::optional<Step> next();

  uint64_t prints() const { return prints_; }

 private:
  struct Seen {
    std::string key;
    std::string stage;
    std::string name;
    std::string first_pass;
    std::shared_ptr<const Text> last;
    uint32_t steps = 0;
    bool has_neighbour = false;
    bool is_ready_to_link = false;
  };

  bool advance();
  Text read_print();
  std::optional<Step> add_print(std::string pass, Text text);
  void forget_oldest();

  std::function<std::optional<std::string_view>()> next_line_;
  std::optional<std::string_view> line_;
  uint32_t number_ = 0;
  uint64_t prints_ = 0;
  bool saw_link_prepared_ = false;  // Since the last print.
  std::list<Seen> shaders_;         // The latest first.
  size_t bytes_ = 0;
};

}  // namespace lockstep::nir
