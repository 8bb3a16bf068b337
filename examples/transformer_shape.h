// The model's sizes, for the kernels and the host.
#pragma once

enum {
  layers = 2,
  width = 64,
  heads = 2,
  head_width = width / heads,
  mlp_width = 160,
  vocabulary = 48,
  context = 8,
};
