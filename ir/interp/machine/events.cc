#include "ir/interp/machine/events.h"

#include <algorithm>

#include "ir/pipeline.h"
#include "support/strings.h"

namespace lockstep::interp {
namespace {

struct Record {
  const PipelineOp* entry;
  Variable variable;
};

Record record_of(const PipelineOp& entry, Storage storage, std::span<const PipelineOp::Parameter> operands) {
  std::vector<DataType> fields;
  const auto add = [&](std::string_view name, DataType field) {
    field.name = name;
    field.stride = kEventCellStride;
    field.offset = static_cast<uint32_t>(fields.size() * kOperandStride);
    fields.push_back(std::move(field));
  };
  for (const PipelineOp::Parameter& operand : operands) add(operand.name, DataType::of(operand.type));
  if (entry.payload != PipelineOp::Payload::kNone)
    add("payload", DataType::array(DataType::of(kI32), kMaxPayloadCells));
  DataType all = DataType::array(DataType::structure(std::move(fields)), 0);
  all.stride = kEventStride;
  const std::string_view name = info(entry.op).name;
  return {&entry,
          {.name = cat(name, storage == Storage::kInput ? "_answer" : ""),
           .storage = storage,
           .type = std::move(all),
           .builtin = std::string(name)}};
}

std::vector<Record> all_records() {
  constexpr PipelineOp::Parameter kOfVertex[] = {{"stream", kI32}, {"starts_strip", kBool}};
  constexpr PipelineOp::Parameter kOfEnd[] = {{"happens", kBool}};
  constexpr PipelineOp::Parameter kAnswer[] = {{"accepted", kBool}};
  std::vector<Record> records;
  for (const PipelineOp& entry : pipeline_ops()) {
    if (!is_recorded(entry.op)) continue;
    std::span<const PipelineOp::Parameter> operands = entry.parameters;
    if (operands.empty())
      operands = entry.op == Op::kEmitVertex ? std::span(kOfVertex).first(2) : std::span(kOfEnd).first(1);
    records.push_back(record_of(entry, Storage::kOutput, operands));
    if (entry.payload != PipelineOp::Payload::kNone) records.push_back(record_of(entry, Storage::kInput, kAnswer));
  }
  return records;
}

}  // namespace

bool is_recorded(Op op) {
  return op != Op::kEndPrimitive && op != Op::kBeginInterlock && op != Op::kEndInterlock && op != Op::kForeign;
}

std::vector<const Variable*> event_variables(Stage stage) {
  static const std::vector<Record> kRecords = all_records();
  static const Variable kCount{
      .name = "events", .storage = Storage::kOutput, .type = DataType::of(kI32), .builtin = "events"};
  std::vector<const Variable*> variables;
  for (const Record& record : kRecords) {
    if (std::ranges::contains(record.entry->stages, stage)) variables.push_back(&record.variable);
  }
  if (!variables.empty()) variables.push_back(&kCount);
  return variables;
}

}  // namespace lockstep::interp
