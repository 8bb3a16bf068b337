#include "shader/decode/instruction.hpp"

namespace sim::shader {

RegisterRange Operand::registers() const {
  if (kind == Kind::sgpr) return {static_cast<u16>(2 * index), static_cast<u16>(2 * dwords)};
  if (kind != Kind::vgpr) return {};
  const unsigned first = RegisterRange::first_vgpr + 2 * index;
  if (is_narrow(type) || widen) return {static_cast<u16>(first + shift / 16), 1};
  return {static_cast<u16>(first), static_cast<u16>(2 * dwords)};
}

std::string Instruction::name() const {
  if (definition != nullptr) return definition->name;
  if (!parts.empty()) return parts[0].name() + " :: " + parts[1].name();
  return "an illegal instruction";
}

}  // namespace sim::shader
