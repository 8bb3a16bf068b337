// Decoding what the encoders produce gives back their input, over streams of random packets.

#include <gtest/gtest.h>

#include <map>
#include <random>

#include <barewave/aql.hpp>
#include <barewave/decode.hpp>
#include <barewave/pm4.hpp>

#include "packets/sdma.hpp"

namespace barewave {
namespace {

using Dwords = std::vector<std::uint32_t>;

struct Expected {
  std::string name;
  std::map<std::string, std::uint64_t> fields;
  std::string phrase;  ///< Part of the summary.
  Dwords registers;
};

class RoundTrip : public testing::Test {
 public:
  /// The ends of the range come up often.
  std::uint32_t between(std::uint32_t least, std::uint32_t most) {
    if (random() % 4 == 0) return random() % 2 == 0 ? least : most;
    return std::uniform_int_distribution(least, most)(random);
  }
  bool coin() { return between(0, 1) == 1; }
  std::uint32_t dword() { return between(0, ~0U); }
  std::uint64_t qword() { return random(); }
  std::uint64_t address(std::uint64_t alignment) { return random() / alignment * alignment; }
  Extent items() { return {between(1, ~0U), between(1, ~0U), between(1, ~0U)}; }

  Dwords some_dwords() {
    Dwords dwords(between(1, 16));
    for (auto& value : dwords) value = dword();
    return dwords;
  }

  Expected add_pm4(pm4::Stream& stream);
  Expected add_aql(Dwords& stream);
  Expected add_sdma(Dwords& stream);

  std::mt19937_64 random{1};
};

constexpr int streams = 200;
constexpr int packets_per_stream = 12;

void check(const std::vector<Packet>& packets, const std::vector<Expected>& expected) {
  SCOPED_TRACE(to_string(packets));
  ASSERT_EQ(packets.size(), expected.size());
  for (std::size_t i = 0; i < packets.size(); ++i) {
    const Packet& packet = packets[i];
    ASSERT_EQ(packet.name, expected[i].name);
    ASSERT_EQ(packet.problem, "");
    ASSERT_NE(packet.summary.find(expected[i].phrase), std::string::npos) << expected[i].phrase;
    for (const auto& [field, value] : expected[i].fields) {
      ASSERT_EQ(packet.find(field), value) << packet.name << '.' << field;
    }
    Dwords written;
    for (const auto& write : packet.registers) {
      written.push_back(static_cast<std::uint32_t>(write.value));
    }
    ASSERT_EQ(written, expected[i].registers);
  }
}

Expected RoundTrip::add_pm4(pm4::Stream& stream) {
  const std::uint64_t place = address(8);
  switch (random() % 11) {
    case 0: {
      const std::uint32_t first = between(0x204, 0x240);
      const Dwords values = some_dwords();
      stream.set_sh_reg(static_cast<pm4::Register>(first), values);
      return {"SET_SH_REG", {{"offset", first}}, "", values};
    }
    case 1: {
      const std::uint32_t offset = between(0, 0x3fff);
      const std::uint32_t value = dword();
      stream.set_uconfig_reg(0xc000 + offset, value);
      return {"SET_UCONFIG_REG", {{"offset", offset}}, "", {value}};
    }
    case 2: {
      const Extent size = items();
      const std::uint32_t lanes = coin() ? 32 : 64;
      stream.dispatch_direct(size, lanes);
      return {"DISPATCH_DIRECT",
              {{"x", size.x}, {"y", size.y}, {"z", size.z}},
              "wave" + std::to_string(lanes)};
    }
    case 3: {
      const std::uint32_t caches = dword() & static_cast<std::uint32_t>(pm4::Caches::all);
      stream.acquire_mem(static_cast<pm4::Caches>(caches));
      return {"ACQUIRE_MEM", {{"gcr_control", caches}, {"base", 0}}};
    }
    case 4: {
      const std::uint32_t data = between(1, 3);
      const std::uint32_t write_back = between(0, 2);
      const pm4::Release release{place,
                                 qword(),
                                 static_cast<pm4::Release::Data>(data),
                                 static_cast<pm4::Release::WriteBack>(write_back),
                                 coin(),
                                 dword()};
      stream.release_mem(release);
      constexpr std::array phrases{"EVENT: [", "write back L2;", "write back metadata, L2;"};
      return {"RELEASE_MEM",
              {{"address", place},
               {"data", release.value},
               {"data_sel", data},
               {"int_sel", release.interrupt ? 2 : 3},
               {"interrupt_context", release.interrupt_context}},
              phrases.at(write_back)};
    }
    case 5: {
      const std::uint32_t compare = between(1, 6);
      const std::uint32_t value = dword();
      const std::uint32_t mask = dword();
      stream.wait_reg_mem(place + 4, static_cast<pm4::Compare>(compare), value, mask);
      return {"WAIT_REG_MEM",
              {{"address", place + 4}, {"function", compare}, {"reference", value}, {"mask", mask}},
              "until ["};
    }
    case 6: stream.cs_partial_flush(); return {"EVENT_WRITE", {}, "CS_PARTIAL_FLUSH"};
    case 7: {
      Expected expected{"WRITE_DATA", {{"address", place}}, "] = "};
      const Dwords data = some_dwords();
      for (std::size_t i = 0; i < data.size(); ++i) {
        expected.fields["data" + std::to_string(i)] = data[i];
      }
      stream.write_data(place, data);
      return expected;
    }
    case 8:
      stream.copy_clock(place);
      return {"COPY_DATA", {{"destination", place}}, "] = GPU clock (64 bits)"};
    case 9: {
      const std::uint32_t dwords = between(1, 0xfffff);
      stream.indirect_buffer(place, dwords);
      return {"INDIRECT_BUFFER", {{"address", place}, {"dwords", dwords}, {"valid", 1}}, "run "};
    }
    default: {
      // A run of one-dword NOPs would decode as one packet.
      const std::uint32_t dwords = between(2, 40);
      stream.nop(dwords);
      return {"NOP", {}, std::to_string(dwords) + " dwords"};
    }
  }
}

Expected RoundTrip::add_aql(Dwords& stream) {
  const std::uint32_t acquire = between(0, 2);
  const std::uint32_t release = between(0, 2);
  const aql::Ordering ordering{coin(), static_cast<aql::Scope>(acquire),
                               static_cast<aql::Scope>(release)};
  const std::uint64_t signal = address(64);
  Expected expected{.fields = {{"barrier", ordering.barrier},
                               {"acquire_scope", acquire},
                               {"release_scope", release},
                               {"completion_signal", signal}}};
  aql::Packet packet;
  if (const auto kind = random() % 3; kind == 0) {
    const Extent group{between(1, 16), between(1, 8), between(1, 8)};
    const aql::Dispatch dispatch{items(),     group,       dword(), dword(),
                                 address(64), address(16), signal,  ordering};
    packet = aql::encode(dispatch);
    expected.name = "KERNEL_DISPATCH";
    expected.fields.insert({{"grid_size_x", dispatch.items.x},
                            {"grid_size_y", dispatch.items.y},
                            {"grid_size_z", dispatch.items.z},
                            {"workgroup_size_x", group.x},
                            {"workgroup_size_y", group.y},
                            {"workgroup_size_z", group.z},
                            {"private_segment_size", dispatch.scratch_bytes},
                            {"group_segment_size", dispatch.lds_bytes},
                            {"kernel_object", dispatch.descriptor_address},
                            {"kernarg_address", dispatch.argument_address}});
  } else if (kind == 1) {
    aql::Barrier barrier{.any = coin(), .completion_signal = signal, .ordering = ordering};
    for (std::size_t i = 0; i < barrier.signals.size(); ++i) {
      expected.fields["dep_signal" + std::to_string(i)] = barrier.signals[i] = address(64);
    }
    packet = aql::encode(barrier);
    expected.name = barrier.any ? "BARRIER_OR" : "BARRIER_AND";
  } else {
    const aql::Pm4Buffer buffer{address(4), between(1, 0xfffff), signal, ordering};
    packet = aql::encode(buffer);
    expected.name = "PM4_BUFFER";
    expected.fields.insert({{"address", buffer.address}, {"dwords", buffer.dwords}});
  }
  stream.insert(stream.end(), packet.dwords.begin(), packet.dwords.end());
  return expected;
}

Expected RoundTrip::add_sdma(Dwords& stream) {
  const auto append = [&](std::span<const std::uint32_t> packet) {
    stream.insert(stream.end(), packet.begin(), packet.end());
  };
  const std::uint64_t place = address(4);
  const std::uint32_t value = dword();
  switch (random() % 5) {
    case 0: {
      const std::uint64_t from = qword();
      const std::uint32_t bytes = between(1, sdma::max_packet_bytes);
      append(sdma::copy(place + 1, from, bytes));
      return {"COPY_LINEAR",
              {{"destination", place + 1}, {"source", from}, {"count", bytes - 1}},
              std::to_string(bytes) + " byte"};
    }
    case 1: {
      const std::uint32_t bytes = 4 * between(1, sdma::max_packet_bytes / 4);
      // The driver sends neither this packet nor the poll, so they are spelled out.
      append(Dwords{0x8000000B, arch::low_dword(place), arch::high_dword(place), value, bytes - 4});
      return {
          "CONST_FILL", {{"address", place}, {"data", value}}, std::to_string(bytes) + " bytes"};
    }
    case 2: {
      const bool system = coin();
      append(sdma::fence(place, value, system));
      return {"FENCE", {{"address", place}, {"data", value}, {"system", system}}};
    }
    case 3:
      append(Dwords{0xB0000008, arch::low_dword(place), arch::high_dword(place), value, ~0U,
                    0x0FFF0004});
      return {"POLL_REGMEM", {{"address", place}, {"reference", value}}, "] == "};
    default: {
      using enum sdma::CacheAction;
      const bool invalidates = coin();
      append(sdma::cache_control(invalidates ? write_back_and_invalidate : write_back));
      return {"GCR", {}, invalidates ? "L2; invalidate scalar, vector, L1, L2" : "back scalar, L2"};
    }
  }
}

TEST_F(RoundTrip, Pm4) {
  for (int round = 0; round < streams && !HasFailure(); ++round) {
    pm4::Stream stream;
    std::vector<Expected> expected(packets_per_stream);
    for (Expected& packet : expected) packet = add_pm4(stream);
    check(decode_pm4(stream.dwords(), round % 2 == 0 ? Family::gfx11 : Family::gfx12), expected);
  }
}

TEST_F(RoundTrip, Aql) {
  for (int round = 0; round < streams && !HasFailure(); ++round) {
    Dwords stream;
    std::vector<Expected> expected(packets_per_stream);
    for (Expected& packet : expected) packet = add_aql(stream);
    check(decode_aql(stream), expected);
  }
}

TEST_F(RoundTrip, Sdma) {
  for (int round = 0; round < streams && !HasFailure(); ++round) {
    Dwords stream;
    std::vector<Expected> expected(packets_per_stream);
    for (Expected& packet : expected) packet = add_sdma(stream);
    check(decode_sdma(stream), expected);
  }
}

}  // namespace
}  // namespace barewave
