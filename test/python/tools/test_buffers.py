"""Programs whose buffers are easy to mix up, against NumPy."""

import numpy as np
import pytest
from tool_runner import ENGINES, assert_same, run_text

pytestmark = pytest.mark.parametrize("engine", [f"--engine={name}" for name in ENGINES])
T = "tensor<4xi32>"
X = np.array([1, 2, 3, 4], np.int32)
Y = np.array([10, -20, 30, -40], np.int32)


def test_results_that_are_inputs_constants_or_repeated(tmp_path, engine):
    model = f"""
      func.func @main(%x: {T}, %none: tensor<0x3xf32>) -> ({T}, {T}, {T}, {T}, tensor<0x3xf32>) {{
        %c = arith.constant dense<7> : {T}
        %y = arith.muli %x, %x : {T}
        return %x, %y, %y, %c, %none : {T}, {T}, {T}, {T}, tensor<0x3xf32>
      }}"""
    none = np.zeros((0, 3), np.float32)
    assert_same(run_text(tmp_path, model, [X, none], engine), [X, X * X, X * X, X * 0 + 7, none])


def test_loop_that_swaps_its_tensors(tmp_path, engine):
    model = f"""
      func.func @main(%x: {T}, %y: {T}) -> ({T}, {T}, {T}) {{
        %c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %c5 = arith.constant 5 : index
        %r:3 = scf.for %i = %c0 to %c5 step %c1 iter_args(%a = %x, %b = %y, %c = %x) -> ({T}, {T}, {T}) {{
          %sum = arith.addi %a, %c : {T}
          scf.yield %b, %a, %sum : {T}, {T}, {T}
        }}
        return %r#0, %r#1, %r#2 : {T}, {T}, {T}
      }}"""
    assert_same(run_text(tmp_path, model, [X, Y], engine), [Y, X, 4 * X + 2 * Y])


def test_loop_that_fills_rows_in_place(tmp_path, engine):
    model = f"""
      func.func @main(%x: {T}) -> tensor<3x4xi32> {{
        %c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %c3 = arith.constant 3 : index
        %empty = tensor.empty() : tensor<3x4xi32>
        %r:2 = scf.for %i = %c0 to %c3 step %c1 iter_args(%row = %x, %all = %empty) -> ({T}, tensor<3x4xi32>) {{
          %next = arith.muli %row, %x : {T}
          %more = tensor.insert_slice %row into %all[%i, 0] [1, 4] [1, 1] : {T} into tensor<3x4xi32>
          scf.yield %next, %more : {T}, tensor<3x4xi32>
        }}
        return %r#1 : tensor<3x4xi32>
      }}"""
    assert_same(run_text(tmp_path, model, [X], engine), [np.stack([X, X**2, X**3])])


def test_while_with_a_branch(tmp_path, engine):
    """Collatz steps on the first element, counted in a second tensor."""
    model = f"""
      func.func @main(%x: {T}, %y: {T}) -> ({T}, {T}) {{
        %c0 = arith.constant 0 : index
        %one = arith.constant 1 : i32
        %ones = arith.constant dense<1> : {T}
        %threes = arith.constant dense<3> : {T}
        %r:2 = scf.while (%a = %y, %n = %x) : ({T}, {T}) -> ({T}, {T}) {{
          %first = tensor.extract %a[%c0] : {T}
          %more = arith.cmpi ne, %first, %one : i32
          scf.condition(%more) %n, %a : {T}, {T}
        }} do {{
        ^bb0(%n: {T}, %a: {T}):
          %first = tensor.extract %a[%c0] : {T}
          %odd = arith.trunci %first : i32 to i1
          %next = scf.if %odd -> {T} {{
            %0 = arith.muli %a, %threes : {T}
            %1 = arith.addi %0, %ones : {T}
            scf.yield %1 : {T}
          }} else {{
            %0 = arith.shrsi %a, %ones : {T}
            scf.yield %0 : {T}
          }}
          %count = arith.addi %n, %ones : {T}
          scf.yield %next, %count : {T}, {T}
        }}
        return %r#0, %r#1 : {T}, {T}
      }}"""
    a, count = Y, X
    while a[0] != 1:
        a, count = 3 * a + 1 if a[0] % 2 else a >> 1, count + 1
    assert_same(run_text(tmp_path, model, [X, Y], engine), [count, a])


@pytest.mark.parametrize("steps", [1, 2, 5])
def test_states_that_feed_each_other(tmp_path, engine, steps):
    model = f"""
      func.func @main(%x: {T}, %a: {T} {{qnn.state = dense<[5, 6, 7, 8]> : {T}}},
                      %b: {T} {{qnn.state = dense<100> : {T}}}) -> ({T}, {T}, {T}) {{
        %sum = arith.addi %b, %x : {T}
        return %a, %sum, %a : {T}, {T}, {T}
      }}"""
    a, b = X + 4, X * 0 + 100
    for _ in range(steps - 1):
        a, b = b + X, a
    assert_same(run_text(tmp_path, model, [X], engine, f"--steps={steps}"), [a])


def test_strided_copies_through_a_call(tmp_path, engine):
    model = """
      func.func private @join(%a: tensor<2x2x3xui8>, %b: tensor<2x3x3xui8>) -> tensor<2x5x3xui8> {
        %0 = tensor.concat dim(1) %a, %b : (tensor<2x2x3xui8>, tensor<2x3x3xui8>) -> tensor<2x5x3xui8>
        return %0 : tensor<2x5x3xui8>
      }
      func.func @net(%x: tensor<2x5x6xui8>) -> (tensor<2x5x3xui8>, tensor<12xui8>) {
        %a = tensor.extract_slice %x[0, 1, 0] [2, 2, 3] [1, 2, 2] : tensor<2x5x6xui8> to tensor<2x2x3xui8>
        %b = tensor.extract_slice %x[0, 2, 3] [2, 3, 3] [1, 1, 1] : tensor<2x5x6xui8> to tensor<2x3x3xui8>
        %0 = call @join(%a, %b) : (tensor<2x2x3xui8>, tensor<2x3x3xui8>) -> tensor<2x5x3xui8>
        %shape = arith.constant dense<12> : tensor<1xindex>
        %1 = tensor.reshape %a(%shape) : (tensor<2x2x3xui8>, tensor<1xindex>) -> tensor<12xui8>
        return %0, %1 : tensor<2x5x3xui8>, tensor<12xui8>
      }"""
    x = np.arange(190, 250, dtype=np.uint8).reshape(2, 5, 6)
    a, b = x[:, 1::2, ::2], x[:, 2:, 3:]
    assert_same(run_text(tmp_path, model, [x], engine), [np.concatenate([a, b], 1), a.ravel()])


def test_empty_tensors(tmp_path, engine):
    model = """
      func.func @main(%past: tensor<2x0x2xi32>, %x: tensor<2x1x2xi32>)
          -> (tensor<2x1x2xi32>, tensor<2x0x2xi32>, tensor<2x0x2xi32>, tensor<2x1x0xi32>) {
        %0 = tensor.concat dim(1) %past, %x : (tensor<2x0x2xi32>, tensor<2x1x2xi32>) -> tensor<2x1x2xi32>
        %1 = arith.addi %past, %past : tensor<2x0x2xi32>
        %2 = qnn.constant dense<> : tensor<2x1x0xi32>
        return %0, %past, %1, %2 : tensor<2x1x2xi32>, tensor<2x0x2xi32>, tensor<2x0x2xi32>, tensor<2x1x0xi32>
      }"""
    x = X.reshape(2, 1, 2)
    past = x[:, :0]
    assert_same(run_text(tmp_path, model, [past, x], engine), [x, past, past, x[:, :, :0]])
