//===- cublaslt.cu - Times cuBLASLt's int8 product ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// usage: cublaslt ROWS DEPTH COLUMNS RUNS. It prints the median milliseconds
// from a launch until the device is idle, as our own profile counts them.

#include <cublasLt.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

#define CHECK(call)                                                            \
  if (int status = (call)) {                                                   \
    std::fprintf(stderr, "error: %s gave %d\n", #call, status);                \
    std::exit(1);                                                              \
  }

static void *allocateRandom(size_t bytes) {
  std::vector<char> values(bytes);
  std::generate(values.begin(), values.end(), std::minstd_rand());
  void *buffer = nullptr;
  CHECK(cudaMalloc(&buffer, bytes));
  CHECK(cudaMemcpy(buffer, values.data(), bytes, cudaMemcpyHostToDevice));
  return buffer;
}

static cublasLtMatrixLayout_t describe(cudaDataType type, size_t rows,
                                       size_t columns) {
  cublasLtMatrixLayout_t layout = nullptr;
  CHECK(cublasLtMatrixLayoutCreate(&layout, type, rows, columns, rows));
  return layout;
}

int main(int argc, char **argv) {
  CHECK(argc != 5);
  size_t rows = std::atol(argv[1]), depth = std::atol(argv[2]),
         columns = std::atol(argv[3]);
  size_t workspaceBytes = 32 << 20;
  void *x = allocateRandom(rows * depth), *w = allocateRandom(columns * depth);
  void *y = allocateRandom(4 * rows * columns),
       *workspace = allocateRandom(workspaceBytes);

  // Its matrices are column-major, so the result's transpose is w' x.
  cublasLtHandle_t handle = nullptr;
  cublasLtMatmulDesc_t product = nullptr;
  cublasOperation_t transpose = CUBLAS_OP_T;
  CHECK(cublasLtCreate(&handle));
  CHECK(cublasLtMatmulDescCreate(&product, CUBLAS_COMPUTE_32I, CUDA_R_32I));
  CHECK(cublasLtMatmulDescSetAttribute(product, CUBLASLT_MATMUL_DESC_TRANSA,
                                       &transpose, sizeof transpose));
  auto *wLayout = describe(CUDA_R_8I, depth, columns),
       *xLayout = describe(CUDA_R_8I, depth, rows),
       *yLayout = describe(CUDA_R_32I, columns, rows);

  cublasLtMatmulPreference_t preference = nullptr;
  CHECK(cublasLtMatmulPreferenceCreate(&preference));
  CHECK(cublasLtMatmulPreferenceSetAttribute(
      preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &workspaceBytes,
      sizeof workspaceBytes));
  cublasLtMatmulHeuristicResult_t best = {};
  int found = 0;
  CHECK(cublasLtMatmulAlgoGetHeuristic(handle, product, wLayout, xLayout,
                                       yLayout, yLayout, preference, 1, &best,
                                       &found));
  CHECK(found == 0);

  std::vector<double> times(std::atol(argv[4]));
  int one = 1, zero = 0;
  for (double &time : times) {
    auto start = std::chrono::steady_clock::now();
    CHECK(cublasLtMatmul(handle, product, &one, w, wLayout, x, xLayout, &zero,
                         y, yLayout, y, yLayout, &best.algo, workspace,
                         workspaceBytes, nullptr));
    CHECK(cudaDeviceSynchronize());
    time = std::chrono::duration<double, std::milli>(
               std::chrono::steady_clock::now() - start)
               .count();
  }
  std::sort(times.begin(), times.end());
  std::printf("%f\n", times[times.size() / 2]);
}
