// The model's random weights, and a plain CPU version of it to compare with.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <random>
#include <vector>

#include "transformer_shape.h"

using Vector = std::vector<float>;

inline Vector random_weights(std::size_t count, float least = -0.3F, float most = 0.3F) {
  static std::minstd_rand random;
  Vector weights(count);
  for (float& weight : weights) weight = std::uniform_real_distribution(least, most)(random);
  return weights;
}

struct Layer {
  Vector attention_gain = random_weights(width, 0.5F, 1.5F);
  Vector query = random_weights(width * width);
  Vector key = random_weights(width * width);
  Vector value = random_weights(width * width);
  Vector output = random_weights(width * width);
  Vector mlp_gain = random_weights(width, 0.5F, 1.5F);
  Vector gate = random_weights(mlp_width * width);
  Vector up = random_weights(mlp_width * width);
  Vector down = random_weights(width * mlp_width);
};

struct Weights {
  Vector tokens = random_weights(vocabulary * width);
  Vector positions = random_weights(context * width);
  std::array<Layer, layers> stack;
  Vector final_gain = random_weights(width, 0.5F, 1.5F);
  Vector classifier = random_weights(vocabulary * width);
};

class HostModel {
 public:
  explicit HostModel(const Weights& weights) : weights_(weights) {}

  /// The logits of the token that follows.
  Vector decode(std::size_t token, std::size_t position) {
    Vector x(width);
    for (std::size_t i = 0; i < width; ++i) {
      x[i] = weights_.tokens[token * width + i] + weights_.positions[position * width + i];
    }
    for (std::size_t index = 0; index < layers; ++index) {
      const Layer& layer = weights_.stack[index];
      Vector normed = rms_norm(x, layer.attention_gain);
      keys_[index].push_back(matvec(layer.key, normed));
      values_[index].push_back(matvec(layer.value, normed));
      add(x,
          matvec(layer.output, attend(matvec(layer.query, normed), keys_[index], values_[index])));

      normed = rms_norm(x, layer.mlp_gain);
      Vector gate = matvec(layer.gate, normed);
      const Vector up = matvec(layer.up, normed);
      for (std::size_t i = 0; i < mlp_width; ++i) gate[i] *= up[i] / (1 + std::exp(-gate[i]));
      add(x, matvec(layer.down, gate));
    }
    return matvec(weights_.classifier, rms_norm(x, weights_.final_gain));
  }

 private:
  static float dot(const float* a, const float* b, std::size_t length) {
    return std::inner_product(a, a + length, b, 0.0F);
  }

  static void add(Vector& x, const Vector& y) {
    std::ranges::transform(x, y, x.begin(), std::plus());
  }

  static Vector rms_norm(Vector x, const Vector& gain) {
    const float scale =
        1 / std::sqrt(dot(x.data(), x.data(), width) / static_cast<float>(width) + 1e-5F);
    for (std::size_t i = 0; i < width; ++i) x[i] *= scale * gain[i];
    return x;
  }

  static Vector matvec(const Vector& matrix, const Vector& x) {
    Vector out(matrix.size() / x.size());
    for (std::size_t row = 0; row < out.size(); ++row) {
      out[row] = dot(&matrix[row * x.size()], x.data(), x.size());
    }
    return out;
  }

  static Vector attend(const Vector& query, const std::vector<Vector>& keys,
                       const std::vector<Vector>& values) {
    Vector out(width);
    for (std::size_t head = 0; head < width; head += head_width) {
      Vector shares(keys.size());
      std::ranges::transform(keys, shares.begin(), [&](const Vector& key) {
        return std::exp(dot(&query[head], &key[head], head_width) /
                        std::sqrt(static_cast<float>(head_width)));
      });
      const float total = std::accumulate(shares.begin(), shares.end(), 0.0F);
      for (std::size_t past = 0; past < keys.size(); ++past) {
        for (std::size_t i = head; i < head + head_width; ++i)
          out[i] += shares[past] / total * values[past][i];
      }
    }
    return out;
  }

  const Weights& weights_;
  std::array<std::vector<Vector>, layers> keys_;
  std::array<std::vector<Vector>, layers> values_;
};
