#include "app/report/dot.h"

#include "app/report/markup.h"
#include "ir/analysis/cfg.h"
#include "ir/analysis/divergence.h"
#include "ir/text/text.h"
#include "support/strings.h"

namespace lockstep::report {
namespace {

bool is_marked(const Instr& instr, const Divergence& divergence) {
  if (instr.op == Op::kIf || instr.op == Op::kSwitch) return divergence.is_divergent_at(instr.src(0).def, &instr);
  return !instr.type.is_void() && divergence.is_divergent(&instr);
}

std::string label_of(const Cfg::Block& block, const Divergence& divergence) {
  std::string rows;
  for (const Instr* instr = block.first; instr != block.last->next(); instr = instr->next()) {
    const std::string text(trim(print_instruction(*instr)));
    rows += cat("\n      <tr><td align=\"left\"", is_marked(*instr, divergence) ? " bgcolor=\"#ffe0b2\">" : ">",
                escape(text), "</td></tr>");
  }
  return cat("<<table cellborder=\"0\" cellspacing=\"0\">", rows, "</table>>");
}

std::string edge_style(const Cfg::Block& from, const Cfg::Block& to) {
  if (from.last->op == Op::kContinue) return " [style=dashed]";
  if (from.last->op != Op::kIf && from.last->op != Op::kSwitch) return "";
  const Region* arm = to.first->region();
  if (from.last->op == Op::kIf) return arm == from.last->regions()[0] ? " [label=then]" : " [label=else]";
  std::vector<std::string> cases;
  for (const uint64_t value : arm->cases) cases.push_back(print_scalar(from.last->src(0).type(), value));
  return cat(" [label=\"", cases.empty() ? "default" : join(cases, ", "), "\"]");
}

std::string draw(const Function& function, size_t number) {
  const Cfg cfg(function);
  const Divergence divergence(function);
  std::string text = cat("  subgraph cluster_", number, " {\n    label=<fn ", escape(function.name), ">\n");
  for (size_t i = 0; i < cfg.blocks().size(); ++i) {
    const Cfg::Block& block = cfg.blocks()[i];
    text += cat("    f", number, "_", i, " [label=", label_of(block, divergence), "]\n");
    for (const uint32_t next : block.successors) {
      text += cat("    f", number, "_", i, " -> f", number, "_", next, edge_style(block, cfg.blocks()[next]), "\n");
    }
  }
  return text + "  }\n";
}

}  // namespace

std::string to_dot(const Shader& shader) {
  std::string text = "digraph shader {\n  label=\"shaded: divergent\"\n  node [shape=plain fontname=monospace]\n";
  for (size_t i = 0; i < shader.functions().size(); ++i) {
    if (shader.functions()[i]->has_body()) text += draw(*shader.functions()[i], i);
  }
  return text + "}\n";
}

}  // namespace lockstep::report
